"""Terms that sum a function of the number of shared partners over ties, gaps or all dyads."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT
from tiewise.engine.tables import of_partners_on_dyads, of_partners_on_gaps, of_partners_on_ties, table_data
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Count, Counts, one_of, vector
from tiewise.terms.base import ONE_MODE, Term
from tiewise.terms.degrees import observed_degrees
from tiewise.terms.ends import BOTH
from tiewise.terms.geometric import Weights, _Geometric, tabulated
from tiewise.terms.statistics import Change, Statistics

# On which side of each member of the pair a shared partner stands.
_SIDES = {"OTP": (OUT, IN), "ITP": (IN, OUT), "OSP": (OUT, OUT), "ISP": (IN, IN)}
_KERNELS = {"esp": of_partners_on_ties, "dsp": of_partners_on_dyads, "nsp": of_partners_on_gaps}
Orientation = Annotated[str, one_of(*_SIDES)]


def of_partners(
    net: Network, pairs: str, orientation: str, names: Sequence[str], weights: Weights
) -> Statistics:
    """The sum of ``weights`` of the number of shared partners, over ties (esp), dyads (dsp) or gaps (nsp)."""
    table = tabulated(weights, max(net.n_nodes - 2, 0))
    n_pairs = net.n_nodes * (net.n_nodes - 1) // (1 if net.directed else 2)
    return Statistics(
        names,
        Change(_KERNELS[pairs], table_data(table, *_SIDES[orientation if net.directed else "OTP"])),
        empty=0.0 if pairs == "esp" else n_pairs * table[0],
        lower=0.0,
        upper=n_pairs * table.max(axis=0),
        monotone=pairs != "nsp" and bool((np.diff(table, axis=0) >= 0).all()),
    )


def _typed(name: str, net: Network, orientation: str) -> str:
    return f"{name}.{orientation}" if net.directed else name


class _Partners(Term, keywords=["triad", "closure", "shared partners"]):
    d: Counts
    type: Orientation = "OTP"

    def bind(self, net: Network) -> Statistics:
        wanted = vector(self.d)
        names = [f"{_typed(self.name, net, self.type)}{d}" for d in wanted]
        return of_partners(net, self.name, self.type, names, lambda counts: counts[:, None] == wanted)


class esp(_Partners, aliases=["desp"], applies_to=ONE_MODE, instead="b1dsp, b2dsp or cycle(4)"):
    """The number of ties whose ends have exactly ``d`` shared partners.

    In a directed network ``type`` says what makes k a partner of the pair (i, j): OTP i→k→j, ITP j→k→i,
    OSP i→k←j, or ISP i←k→j.

    >>> tw.summary_stats(flomarriage, "esp(0:2)").to_dict()
    {'esp0': 12.0, 'esp1': 7.0, 'esp2': 1.0}
    """


class dsp(_Partners, aliases=["ddsp"]):
    """The number of dyads, tied or not, with exactly ``d`` shared partners. See ``esp`` for ``type``.

    >>> tw.summary_stats(flomarriage, "dsp(1:2)").to_dict()
    {'dsp1': 39.0, 'dsp2': 4.0}
    """


class nsp(_Partners, aliases=["dnsp"]):
    """The number of dyads without a tie that have exactly ``d`` shared partners. See ``esp`` for ``type``.

    >>> tw.summary_stats(flomarriage, "nsp(1:2)").to_dict()
    {'nsp1': 32.0, 'nsp2': 3.0}
    """


class _GeometricPartners(_Geometric, keywords=["triad", "closure", "curved", "geometrically weighted"]):
    pairs: ClassVar[str]
    cutoff: Count = 30
    type: Orientation = "OTP"

    def bind(self, net: Network) -> Statistics:
        tabulate, decay = partial(of_partners, net, self.pairs, self.type), self._fixed_decay()
        name = _typed(self.name, net, self.type)
        if decay is None:
            reach = np.sort(observed_degrees(net, BOTH))[-2:].min()
            stem = _typed(self.pairs, net, self.type)
            return self._curved(tabulate, stem, name, self.cutoff, reach, net.n_nodes - 2)
        return self._weighted(tabulate, f"{name}.fixed.{spell(decay)}", decay)


class gwesp(_GeometricPartners, aliases=["dgwesp"], applies_to=ONE_MODE, instead="gwb1dsp or gwb2dsp"):
    """Geometrically weighted edgewise shared partners: closure, with each further partner of a tie worth less.

    The larger the ``decay``, the nearer it comes to counting triangles. See ``esp`` for ``type``.

    >>> tw.summary_stats(mesa, "gwesp(0.25, fixed=TRUE)").round(4).to_dict()
    {'gwesp.fixed.0.25': 131.7582}
    """

    pairs = "esp"


class gwdsp(_GeometricPartners, aliases=["dgwdsp"]):
    """Geometrically weighted dyadwise shared partners: two-paths, with each further one of a pair worth less.

    >>> tw.summary_stats(flomarriage, "gwdsp(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwdsp.fixed.0.5': 44.57}
    """

    pairs = "dsp"


class gwnsp(_GeometricPartners, aliases=["dgwnsp"]):
    """Geometrically weighted shared partners of the dyads without a tie: ``gwdsp`` minus ``gwesp``.

    >>> tw.summary_stats(flomarriage, "gwnsp(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwnsp.fixed.0.5': 36.18}
    """

    pairs = "nsp"

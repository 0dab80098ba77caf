"""Terms that sum a function of the number of shared partners over ties, gaps or all dyads."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, degree, has_tie, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, inline, int64, outline
from tiewise.engine.tables import (
    add_row,
    add_step,
    after_table,
    of_partners_in_mode,
    of_partners_on_dyads,
    of_partners_on_gaps,
    of_partners_on_ties,
    table_data,
)
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Count, Counts, one_of, vector
from tiewise.terms.base import BIPARTITE, ONE_MODE, Term
from tiewise.terms.ceilings import OF_HEAD, OF_TAIL, Ceiling, steepest_rise
from tiewise.terms.degrees import observed_degrees
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.geometric import DECAY, _Geometric, listed_counts
from tiewise.terms.homophily import _Within
from tiewise.terms.statistics import Change, Statistics
from tiewise.terms.weights import Weights, at_least, exactly, never_falls, tabulated

# On which side of each member of the pair a shared partner stands.
_SIDES = {"OTP": (OUT, IN), "ITP": (IN, OUT), "OSP": (OUT, OUT), "ISP": (IN, IN)}
_KERNELS = {"esp": of_partners_on_ties, "dsp": of_partners_on_dyads, "nsp": of_partners_on_gaps}
# What a pair counts for when it has a tie, and when it has none.
_SHARES = {"esp": (1, 0), "dsp": (1, 1), "nsp": (0, 1)}
Orientation = Annotated[str, one_of(*_SIDES, "RTP")]


@inline
def _is_mutual(graph: Graph, a: int, b: int) -> Any:
    return has_tie(graph, a, b) & has_tie(graph, b, a)


@outline
def _mutual_partners(graph: Graph, a: int, b: int) -> Any:
    if degree(graph, a, OUT) > degree(graph, b, OUT):
        a, b = b, a
    listed, count = neighbours(graph, a, OUT), 0
    for k in range(degree(graph, a, OUT)):
        count += _is_mutual(graph, b, int64(listed[k])) & has_tie(graph, int64(listed[k]), a)
    return count


@Kernel
def _of_mutual_partners(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    with_tie, without = after_table(data)[0], after_table(data)[1]
    if with_tie != without:
        add_row(data, _mutual_partners(graph, i, j), with_tie - without, out)
    if not has_tie(graph, j, i):
        return
    for own, partner in ((i, j), (j, i)):
        listed = neighbours(graph, partner, OUT)
        for k in range(degree(graph, partner, OUT)):
            other = int64(listed[k])
            if other != own and has_tie(graph, other, partner):
                ties = has_tie(graph, own, other) + has_tie(graph, other, own)
                share = ties * with_tie + (2 - ties) * without
                if share:
                    add_step(data, _mutual_partners(graph, own, other) - tied, share, out)


def _partners_bound(
    table: Floats, pairs: str, sides: tuple[int, int], coef: Floats, ceiling: Ceiling
) -> None:
    with_tie, without = _SHARES[pairs]
    on_ties = (with_tie - without) * (table @ coef)
    ceiling.add_constant(on_ties[0])
    # A two-path between the ends gives a partner to the new tie, and to at most each of its own two ties.
    ceiling.per_path += 3 * steepest_rise(on_ties)
    for side, other_side in (sides, sides[::-1]):
        partner = OF_HEAD if side == OUT else OF_TAIL
        ceiling.by_degree[partner, 1 - other_side] += without * steepest_rise(table @ coef) * ceiling.degrees


def of_partners(
    net: Network, pairs: str, orientation: str, names: Sequence[str], weights: Weights
) -> Statistics:
    """The sum of ``weights`` of the number of shared partners, over ties (esp), dyads (dsp) or gaps (nsp)."""
    table = tabulated(weights, max(net.n_nodes - 2, 0))
    n_pairs = net.n_nodes * (net.n_nodes - 1) // (1 if net.directed else 2)
    if net.directed and orientation == "RTP":
        source = Change(_of_mutual_partners, table_data(table, OUT, IN, np.array(_SHARES[pairs], float)))
    else:
        sides = _SIDES[orientation if net.directed else "OTP"]
        bound = partial(_partners_bound, table, pairs, sides)
        source = Change(_KERNELS[pairs], table_data(table, *sides), bound, far=() if pairs == "esp" else None)
    return Statistics(
        names,
        source,
        empty=0.0 if pairs == "esp" else n_pairs * table[0],
        lower=0.0,
        upper=n_pairs * table.max(axis=0),
        monotone=pairs != "nsp" and never_falls(table),
    )


def _most_shared(net: Network, ends: Ends) -> int:
    """No observed pair has more partners than the second largest degree."""
    return int(np.sort(observed_degrees(net, ends))[-2:].min())


def _typed(name: str, net: Network, orientation: str) -> str:
    return f"{name}.{orientation}" if net.directed else name


class _Partners(Term, keywords=["triad", "closure", "shared partners"]):
    d: Counts
    type: Orientation = "OTP"

    def bind(self, net: Network) -> Statistics:
        wanted = vector(self.d)
        names = [f"{_typed(self.name, net, self.type)}{d}" for d in wanted]
        return of_partners(net, self.name, self.type, names, exactly(wanted))


class esp(_Partners, aliases=["desp"], applies_to=ONE_MODE, instead="b1dsp, b2dsp or cycle(4)"):
    """The number of ties whose ends have exactly ``d`` shared partners.

    In a directed network ``type`` says what makes k a partner of the pair (i, j): OTP i→k→j, ITP j→k→i,
    RTP i↔k↔j, OSP i→k←j, or ISP i←k→j.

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
            stem = _typed(self.pairs, net, self.type)
            listed = listed_counts(tabulate, stem, self.cutoff, _most_shared(net, BOTH), net.n_nodes - 2)
            return DECAY.curved(tabulate, name, self.decay, listed)
        return tabulate([f"{name}.fixed.{spell(decay)}"], DECAY.at(decay))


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


class _ClosedTies(_Within, applies_to=ONE_MODE, instead="b1dsp or b2dsp", keywords=["triad", "closure"]):
    orientation: ClassVar[str]

    def count(self, net: Network) -> Statistics:
        return of_partners(net, "esp", self.orientation, [self.name], at_least([1]))


class transitiveties(_ClosedTies):
    """The number of ties i→j that have a two-path i→k→j beside them. See ``triangle`` for the options.

    >>> tw.summary_stats(samplike, "transitiveties").to_dict()
    {'transitiveties': 69.0}
    """

    orientation = "OTP"


class cyclicalties(_ClosedTies):
    """The number of ties i→j that have a two-path j→k→i back. See ``triangle`` for the options.

    >>> tw.summary_stats(samplike, "cyclicalties").to_dict()
    {'cyclicalties': 62.0}
    """

    orientation = "ITP"


def of_mode_partners(net: Network, ends: Ends, names: Sequence[str], weights: Weights) -> Statistics:
    """The sum of ``weights`` of the number of shared partners, over the pairs within one mode."""
    table, size = tabulated(weights, ends.most_degree(net)), len(net.ids[ends.nodes(net)])
    source = Change(of_partners_in_mode, table_data(table, OUT, IN, np.array([ends.head], float)))
    empty, lower, upper = (size * (size - 1) // 2 * row for row in (table[0], table.min(0), table.max(0)))
    return Statistics(names, source, empty, lower, upper, monotone=never_falls(table))


class _ModePartners(Term, applies_to=BIPARTITE, instead="dsp", keywords=["closure", "shared partners"]):
    ends: ClassVar[Ends]
    d: Counts

    def bind(self, net: Network) -> Statistics:
        wanted = vector(self.d)
        return of_mode_partners(net, self.ends, [f"{self.name}{d}" for d in wanted], exactly(wanted))


class b1dsp(_ModePartners):
    """The number of pairs of first-mode nodes with exactly ``d`` shared partners.

    >>> tw.summary_stats(davis, "b1dsp(0:2)").to_dict()
    {'b1dsp0': 14.0, 'b1dsp1': 44.0, 'b1dsp2': 49.0}
    """

    ends = TAIL


class b2dsp(_ModePartners):
    """The number of pairs of second-mode nodes with exactly ``d`` shared partners.

    >>> tw.summary_stats(davis, "b2dsp(0:2)").to_dict()
    {'b2dsp0': 25.0, 'b2dsp1': 9.0, 'b2dsp2': 15.0}
    """

    ends = HEAD


class _GeometricModePartners(
    _Geometric,
    applies_to=BIPARTITE,
    instead="gwdsp",
    keywords=["closure", "curved", "geometrically weighted"],
):
    ends: ClassVar[Ends]
    cutoff: Count = 30

    def bind(self, net: Network) -> Statistics:
        tabulate, decay = partial(of_mode_partners, net, self.ends), self._fixed_decay()
        if decay is None:
            reach, most = _most_shared(net, self.ends), self.ends.most_degree(net)
            listed = listed_counts(tabulate, self.name.removeprefix("gw"), self.cutoff, reach, most)
            return DECAY.curved(tabulate, self.name, self.decay, listed)
        return tabulate([f"{self.name}.fixed.{spell(decay)}"], DECAY.at(decay))


class gwb1dsp(_GeometricModePartners):
    """Geometrically weighted shared partners of the pairs of first-mode nodes.

    >>> tw.summary_stats(davis, "gwb1dsp(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwb1dsp.fixed.0.5': 185.26}
    """

    ends = TAIL


class gwb2dsp(_GeometricModePartners):
    """Geometrically weighted shared partners of the pairs of second-mode nodes.

    >>> tw.summary_stats(davis, "gwb2dsp(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwb2dsp.fixed.0.5': 96.63}
    """

    ends = HEAD

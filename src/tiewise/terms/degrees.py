"""Terms that sum a function of degree over the nodes."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.special import comb

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, is_directed
from tiewise.engine.graph import degree as degree_of
from tiewise.engine.jit import Graph, Kernel, Numbers, common
from tiewise.engine.tables import of_degrees, of_degrees_by_group, table_data
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Count, Counts, vector
from tiewise.terms.attributes import Factor
from tiewise.terms.base import DIRECTED, SYMMETRIC, UNDIRECTED, Term
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.geometric import Weights, _Geometric, tabulated
from tiewise.terms.statistics import Change, Statistics


def of_degree(
    net: Network, ends: Ends, names: Sequence[str], weights: Weights, by: Factor | None = None
) -> Statistics:
    """The sum of ``weights`` of degree over the nodes at ``ends``. With ``by``, each level has its own sums."""
    table = tabulated(weights, ends.most_degree(net))
    if by is None:
        sizes = np.array([len(net.ids[ends.nodes(net)])])
        source = Change(of_degrees, table_data(table, *ends))
    else:
        sizes = np.bincount(by.codes + 1, minlength=len(by.levels) + 1)[1:]
        source = Change(of_degrees_by_group, table_data(table, *ends, by.codes.astype(float)))
    empty, lower, upper = (np.outer(sizes, row).ravel() for row in (table[0], table.min(0), table.max(0)))
    return Statistics(names, source, empty, lower, upper, monotone=bool((np.diff(table, axis=0) >= 0).all()))


def observed_degrees(net: Network, ends: Ends) -> Ints:
    return np.bincount(net.ties[:, list(ends)].ravel(), minlength=net.n_nodes)


class _OfDegree(Term, keywords=["degree"]):
    ends: ClassVar[Ends]


class _Degree(_OfDegree):
    d: Counts

    def bind(self, net: Network) -> Statistics:
        wanted = vector(self.d)
        return of_degree(net, self.ends, [f"{self.name}{d}" for d in wanted], lambda d: d[:, None] == wanted)


class degree(_Degree, applies_to=SYMMETRIC, instead="idegree or odegree"):
    """The number of nodes with each of the degrees ``d``.

    >>> tw.summary_stats(mesa, "degree(0:2)").to_dict()
    {'degree0': 57.0, 'degree1': 51.0, 'degree2': 30.0}
    """

    ends = BOTH


class idegree(_Degree, applies_to=DIRECTED, instead="degree"):
    """The number of nodes with each of the in-degrees ``d``.

    >>> tw.summary_stats(samplike, "idegree(2)").to_dict()
    {'idegree2': 3.0}
    """

    ends = HEAD


class odegree(_Degree, applies_to=DIRECTED, instead="degree"):
    """The number of nodes with each of the out-degrees ``d``.

    >>> tw.summary_stats(samplike, "odegree(5)").to_dict()
    {'odegree5': 7.0}
    """

    ends = TAIL


@common
@Kernel
def _isolates(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    for node in (i, j):
        out[0] -= degree_of(graph, node, OUT) + is_directed(graph) * degree_of(graph, node, IN) == tied


class isolates(Term, keywords=["degree"]):
    """The number of nodes without ties.

    >>> tw.summary_stats(mesa, "isolates").to_dict()
    {'isolates': 57.0}
    """

    def bind(self, net: Network) -> Statistics:
        return Statistics(["isolates"], Change(_isolates), empty=net.n_nodes, lower=0, upper=net.n_nodes)


class _Stars(_OfDegree):
    k: Counts

    def bind(self, net: Network) -> Statistics:
        sizes = vector(self.k)
        names = [f"{self.name}{k}" for k in sizes]
        return of_degree(net, self.ends, names, lambda d: np.round(comb(d[:, None], sizes)))


class kstar(_Stars, applies_to=SYMMETRIC, instead="istar or ostar"):
    """The number of stars with ``k`` ties: a node and ``k`` of its neighbours.

    >>> tw.summary_stats(flomarriage, "kstar(2:3)").to_dict()
    {'kstar2': 47.0, 'kstar3': 34.0}
    """

    ends = BOTH


class istar(_Stars, applies_to=DIRECTED, instead="kstar"):
    """The number of in-stars: a node and ``k`` ties that it receives.

    >>> tw.summary_stats(samplike, "istar(2)").to_dict()
    {'istar2': 233.0}
    """

    ends = HEAD


class ostar(_Stars, applies_to=DIRECTED, instead="kstar"):
    """The number of out-stars: a node and ``k`` ties that it sends.

    >>> tw.summary_stats(samplike, "ostar(2)").to_dict()
    {'ostar2': 178.0}
    """

    ends = TAIL


class _Popularity(_OfDegree):
    def bind(self, net: Network) -> Statistics:
        return of_degree(net, self.ends, [self.name], lambda d: d[:, None] ** 1.5)


class degree1_5(_Popularity, name="degree1.5", applies_to=SYMMETRIC, instead="idegree1.5 or odegree1.5"):
    """The sum of the degrees, each raised to 3/2. A positive coefficient concentrates ties on few nodes.

    >>> tw.summary_stats(flomarriage, "degree1.5").round(2).to_dict()
    {'degree1.5': 71.53}
    """

    ends = BOTH


class idegree1_5(_Popularity, name="idegree1.5", applies_to=DIRECTED, instead="degree1.5"):
    """The sum of the in-degrees, each raised to 3/2. A positive coefficient makes the popular more popular.

    >>> tw.summary_stats(samplike, "idegree1.5").round(2).to_dict()
    {'idegree1.5': 214.65}
    """

    ends = HEAD


class odegree1_5(_Popularity, name="odegree1.5", applies_to=DIRECTED, instead="degree1.5"):
    """The sum of the out-degrees, each raised to 3/2. A positive coefficient makes the active more active.

    >>> tw.summary_stats(samplike, "odegree1.5").round(2).to_dict()
    {'odegree1.5': 196.94}
    """

    ends = TAIL


class _GeometricDegree(_Geometric, keywords=["degree", "curved", "geometrically weighted"]):
    ends: ClassVar[Ends]
    cutoff: Count = 30

    def bind(self, net: Network) -> Statistics:
        tabulate, decay = partial(of_degree, net, self.ends), self._fixed_decay()
        if decay is None:
            reach = observed_degrees(net, self.ends).max(initial=0)
            return self._curved(
                tabulate, self.name, self.name, self.cutoff, reach, self.ends.most_degree(net)
            )
        return self._weighted(tabulate, f"{self.name.removesuffix('ree')}.fixed.{spell(decay)}", decay)


class gwdegree(
    _GeometricDegree, applies_to=UNDIRECTED, instead="gwidegree, gwodegree, gwb1degree or gwb2degree"
):
    """Geometrically weighted degrees: each further tie of a node adds less than the one before.

    A positive coefficient means more even degrees, and a negative one a few hubs.

    >>> tw.summary_stats(mesa, "gwdegree(0.5, fixed=TRUE)").round(4).to_dict()
    {'gwdeg.fixed.0.5': 199.5657}
    """

    ends = BOTH


class gwidegree(_GeometricDegree, applies_to=DIRECTED, instead="gwdegree"):
    """Geometrically weighted in-degrees. A positive coefficient means that ties are received more evenly.

    >>> tw.summary_stats(samplike, "gwidegree(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwideg.fixed.0.5': 28.31}
    """

    ends = HEAD


class gwodegree(_GeometricDegree, applies_to=DIRECTED, instead="gwdegree"):
    """Geometrically weighted out-degrees. A positive coefficient means that ties are sent more evenly.

    >>> tw.summary_stats(samplike, "gwodegree(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwodeg.fixed.0.5': 29.24}
    """

    ends = TAIL

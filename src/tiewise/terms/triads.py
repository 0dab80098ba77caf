"""Terms that count triangles."""

from typing import Any, ClassVar

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, count_shared, is_directed
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, common, int64
from tiewise.errors import DataError
from tiewise.terms.arguments import Attribute, Flag, Levels, Text
from tiewise.terms.base import DIRECTED, ONE_MODE, UNDIRECTED, Term
from tiewise.terms.ceilings import Ceiling
from tiewise.terms.dyadic import dyadic_covariate, of_matrix
from tiewise.terms.homophily import _Within, matched_factor, within
from tiewise.terms.partners import of_partners
from tiewise.terms.paths import two_paths
from tiewise.terms.reciprocity import undirected_view
from tiewise.terms.statistics import Change, Derived, Statistics, View
from tiewise.terms.weights import at_least


@common
@Kernel
def _triples(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    if data[0]:
        out[0] = count_shared(graph, i, OUT, j, IN)
    if data[0] and is_directed(graph):
        out[0] += count_shared(graph, i, OUT, j, OUT) + count_shared(graph, i, IN, j, IN)
    if data[1] and is_directed(graph):
        out[0] += count_shared(graph, i, IN, j, OUT)


def _triples_bound(coef: Floats, ceiling: Ceiling) -> None:
    ceiling.per_path += max(coef[0], 0)


def triples(name: str, transitive: bool = True, cyclic: bool = True) -> Statistics:
    source = Change(_triples, np.array([transitive, cyclic], float), _triples_bound, far=())
    return Statistics([name], source, lower=0, monotone=True)


class _Triples(_Within, keywords=["triad", "closure"]):
    transitive: ClassVar[bool] = True
    cyclic: ClassVar[bool] = True

    def count(self, net: Network) -> Statistics:
        return triples(self.name, self.transitive, self.cyclic)


class triangle(_Triples, aliases=["triangles"], applies_to=ONE_MODE, instead="cycle(4)"):
    """The number of triangles. In a directed network it is ``ttriple`` plus ``ctriple``.

    ``attr`` counts only those whose nodes share a level of an attribute, and ``diff`` then counts each level apart.
    On all but small networks it tends to make a model degenerate; ``gwesp`` is the usual remedy.

    >>> tw.summary_stats(mesa, "triangle").to_dict()
    {'triangle': 62.0}
    """


class ttriple(_Triples, aliases=["ttriad"], applies_to=DIRECTED, instead="triangle"):
    """The number of transitive triples i→j, j→k, i→k, which biologists call feed-forward loops.

    See ``triangle`` for the options.

    >>> tw.summary_stats(samplike, "ttriple").to_dict()
    {'ttriple': 154.0}
    """

    cyclic = False


class ctriple(_Triples, aliases=["ctriad"], applies_to=DIRECTED, instead="triangle"):
    """The number of cyclic triples i→j, j→k, k→i. See ``triangle`` for the options.

    >>> tw.summary_stats(samplike, "ctriple").to_dict()
    {'ctriple': 39.0}
    """

    transitive = False


class localtriangle(Term, applies_to=ONE_MODE, keywords=["triad", "closure", "dyadic covariate"]):
    """The number of triangles whose nodes are all near each other. ``x``, given as for ``edgecov``, says who is.

    >>> tw.summary_stats(flomarriage, "localtriangle('flobusiness')").to_dict()
    {'localtriangle.flobusiness': 0.0}
    """

    x: Any
    attrname: Text | None = None

    def bind(self, net: Network) -> Statistics:
        label, near = dyadic_covariate(net, self.x, self.attrname)
        if not np.array_equal(near != 0, near.T != 0):
            raise DataError(f"{label!r} must be symmetric, since it says which nodes are near each other.")
        view = View(of_matrix("near", net, near), net.n_nodes, net.directed)
        return triples(f"localtriangle.{label}").seen_in(view)


@Combiner
def _closed_share(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    width = int64(data[0])
    for k in range(width):
        closed = inputs[k]
        out[k] = 100 * closed / (inputs[width + k] - 2 * closed) if closed else 0.0


class tripercent(Term, applies_to=UNDIRECTED, keywords=["triad", "closure", "clustering"]):
    """Of the triads with two or three ties, the percentage with three, or 0 if there are none.

    See ``triangle`` for the options.

    >>> tw.summary_stats(flomarriage, "tripercent").round(2).to_dict()
    {'tripercent': 7.32}
    """

    attr: Attribute | None = None
    diff: Flag = False
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        factor = matched_factor(net, self.attr, self.diff, self.levels)
        closed, paths = (within(net, count(self.name), factor, self.diff) for count in (triples, two_paths))
        source = Derived(_closed_share, np.array([closed.width], float), (closed, paths), of_totals=True)
        return Statistics(closed.names, source, lower=0, upper=100)


class simmelian(Term, applies_to=DIRECTED, instead="triangle", keywords=["triad", "closure", "reciprocity"]):
    """The number of triads in which all six ties are present.

    >>> tw.summary_stats(samplike, "simmelian").to_dict()
    {'simmelian': 8.0}
    """

    def bind(self, net: Network) -> Statistics:
        return triples(self.name).seen_in(undirected_view(net, mutual_only=True))


class simmelianties(Term, applies_to=DIRECTED, instead="transitiveties", keywords=simmelian.keywords):
    """The number of ties that lie in a triad in which all six ties are present.

    >>> tw.summary_stats(samplike, "simmelianties").to_dict()
    {'simmelianties': 32.0}
    """

    def bind(self, net: Network) -> Statistics:
        pairs = of_partners(net, "esp", "OTP", [self.name], lambda counts: 2 * at_least([1])(counts))
        return pairs.seen_in(undirected_view(net, mutual_only=True))

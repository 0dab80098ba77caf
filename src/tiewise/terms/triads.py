"""Terms that count small configurations: mutual pairs, two-paths and triangles."""

from typing import ClassVar

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, count_shared, degree, has_tie, is_directed
from tiewise.engine.jit import Graph, Kernel, Numbers, common
from tiewise.terms.base import DIRECTED, ONE_MODE, Term
from tiewise.terms.statistics import Change, Statistics


@common
@Kernel
def _mutual(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = has_tie(graph, j, i)


class mutual(Term, applies_to=DIRECTED, keywords=["reciprocity"]):
    """The number of pairs tied in both directions.

    >>> tw.summary_stats(samplike, "mutual").to_dict()
    {'mutual': 28.0}
    """

    def bind(self, net: Network) -> Statistics:
        return Statistics(["mutual"], Change(_mutual), lower=0, upper=net.n_dyads / 2, monotone=True)


@common
@Kernel
def _two_paths(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = degree(graph, i, IN) + degree(graph, j, OUT) - 2 * has_tie(graph, j, i)


class twopath(Term, keywords=["triad", "degree"]):
    """The number of two-paths i→k→j with i and j distinct. In an undirected network it equals ``kstar(2)``.

    >>> tw.summary_stats(samplike, "twopath").to_dict()
    {'twopath': 378.0}
    """

    def bind(self, net: Network) -> Statistics:
        return Statistics([self.name], Change(_two_paths), lower=0, monotone=True)


@common
@Kernel
def _triples(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    if data[0]:
        out[0] = count_shared(graph, i, OUT, j, IN)
    if data[0] and is_directed(graph):
        out[0] += count_shared(graph, i, OUT, j, OUT) + count_shared(graph, i, IN, j, IN)
    if data[1] and is_directed(graph):
        out[0] += count_shared(graph, i, IN, j, OUT)


class _Triples(Term, keywords=["triad", "closure"]):
    transitive: ClassVar[bool] = True
    cyclic: ClassVar[bool] = True

    def bind(self, net: Network) -> Statistics:
        source = Change(_triples, np.array([self.transitive, self.cyclic], float))
        return Statistics([self.name], source, lower=0, monotone=True)


class triangle(_Triples, aliases=["triangles"], applies_to=ONE_MODE, instead="cycle(4)"):
    """The number of triangles. In a directed network it is ``ttriple`` plus ``ctriple``.

    On all but small networks it tends to make a model degenerate; ``gwesp`` is the usual remedy.

    >>> tw.summary_stats(mesa, "triangle").to_dict()
    {'triangle': 62.0}
    """


class ttriple(_Triples, aliases=["ttriad"], applies_to=DIRECTED, instead="triangle"):
    """The number of transitive triples i→j, j→k, i→k, which biologists call feed-forward loops.

    >>> tw.summary_stats(samplike, "ttriple").to_dict()
    {'ttriple': 154.0}
    """

    cyclic = False


class ctriple(_Triples, aliases=["ctriad"], applies_to=DIRECTED, instead="triangle"):
    """The number of cyclic triples i→j, j→k, k→i.

    >>> tw.summary_stats(samplike, "ctriple").to_dict()
    {'ctriple': 39.0}
    """

    transitive = False

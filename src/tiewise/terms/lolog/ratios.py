"""The terms of R's lolog that are a ratio of two counts."""

from collections.abc import Sequence

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.graph import OUT, degree, neighbours
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, int64
from tiewise.terms.base import UNDIRECTED
from tiewise.terms.dyadic import per_tie
from tiewise.terms.lolog.base import _LologTerm
from tiewise.terms.paths import threetrail, two_paths
from tiewise.terms.statistics import Change, Derived, Statistics
from tiewise.terms.triads import triples


@Combiner
def _quotient(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    width = int64(data[0])
    above, below = data[1], data[2 + width]
    for k in range(width):
        above += data[2 + k] * inputs[k]
        below += data[3 + width + k] * inputs[k]
    out[0] = above / below if below else 0.0


def _ratio(name: str, counts: Sequence[Statistics], above: list[int], below: list[int]) -> Statistics:
    """``above`` and ``below`` each hold a constant and then a weight for every count."""
    source = Derived(_quotient, np.array([len(counts), *above, *below], float), (*counts,), of_totals=True)
    return Statistics([name], source, empty=above[0] / below[0] if below[0] else 0.0)


class clustering(_LologTerm, applies_to=UNDIRECTED, keywords=["lolog", "closure"]):
    """The share of the two-paths that a tie closes, or 0 if there are none.

    >>> tw.lolog_stats(flomarriage, "clustering").round(3).to_dict()
    {'clustering': 0.191}
    """

    def bind(self, net: Network) -> Statistics:
        return _ratio(self.name, [triples("closed"), two_paths("paths")], [0, 3, 0], [0, 0, 1])


@Kernel
def _possible_partners(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = min(degree(graph, i, OUT), degree(graph, j, OUT)) - tied
    for own, partner in ((i, j), (j, i)):
        listed, count = neighbours(graph, own, OUT), degree(graph, own, OUT)
        for k in range(count):
            out[0] += listed[k] != partner and degree(graph, int64(listed[k]), OUT) > count - tied


class transitivity(_LologTerm, applies_to=UNDIRECTED, keywords=["lolog", "closure"]):
    """Clustering that allows for unequal degrees: the ties' shared partners over the most that their ends' degrees
    allow, with 1 added to both sums.

    >>> tw.lolog_stats(flomarriage, "transitivity").round(3).to_dict()
    {'transitivity': 0.333}
    """

    def bind(self, net: Network) -> Statistics:
        possible = Statistics(["possible"], Change(_possible_partners))
        return _ratio(self.name, [triples("closed"), possible], [1, 3, 0], [1, 0, 1])


class degreeCrossProd(_LologTerm, applies_to=UNDIRECTED, keywords=["lolog", "degree"]):
    """The mean over ties of the product of their ends' degrees.

    >>> tw.lolog_stats(flomarriage, "degreeCrossProd").to_dict()
    {'degreeCrossProd': 10.5}
    """

    def bind(self, net: Network) -> Statistics:
        counts = [threetrail().bind(net), two_paths("paths"), per_tie("edges", 1)]
        return _ratio(self.name, counts, [0, 1, 2, 1], [0, 0, 0, 1])

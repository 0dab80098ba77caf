"""Terms that depend on the order in which a network grew."""

import math

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, count_shared, degree, is_directed
from tiewise.engine.jit import Graph, Kernel, Numbers
from tiewise.terms.arguments import Direction, Positive
from tiewise.terms.base import ONE_MODE, UNDIRECTED
from tiewise.terms.ceilings import OF_EARLIER, TOTAL, Ceiling
from tiewise.terms.lolog.base import _LologTerm
from tiewise.terms.statistics import Change, Statistics

SIDES = {"out": OUT, "in": IN, "undirected": TOTAL}
_ENTERING, _NODES, _TIES, _K, _SIDE = range(5)


class OrderedKernel(Kernel):
    """A kernel whose sum depends on the order of the ties. Its data start with a clock, which holds the entering node
    and the numbers of nodes and ties so far, and which is zero unless the network is growing."""


@OrderedKernel
def _attachment(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    earlier = j if i == data[_ENTERING] else i
    count = degree(graph, earlier, OUT if data[_SIDE] == OUT else IN)
    if data[_SIDE] == TOTAL and is_directed(graph):
        count += degree(graph, earlier, OUT)
    total = data[_K] * data[_NODES] + 2 * data[_TIES]
    out[0] = math.log((data[_K] + count) / total) if data[_NODES] else math.nan


class preferentialAttachment(
    _LologTerm, applies_to=ONE_MODE, keywords=["lolog", "degree", "order-dependent"]
):
    """Attachment to popular nodes. Each tie adds ``log((k + d) / (k t + 2 m))``, where d is the degree of the end that
    entered first, and t and m count the nodes and ties so far. A coefficient of 1 is linear attachment.

    ``direction`` says which degree counts in a directed network. The term has no observed value, so a fit needs an
    auxiliary statistic for it, such as ``star(2)``.

    >>> tw.simulate_lolog(mesa, "edges + preferentialAttachment", [0, 1], 5, "stats", seed=1).shape
    (5, 2)
    """

    k: Positive = 1
    direction: Direction = "in"

    def bind(self, net: Network) -> Statistics:
        data = np.array([0, 0, 0, self.k, SIDES[self.direction]], float)
        return Statistics([self.name], Change(_attachment, data, self._bound))

    def _bound(self, coef: Floats, ceiling: Ceiling) -> None:
        ceiling.by_degree[OF_EARLIER, SIDES[self.direction]] += coef[0] * np.log(self.k + ceiling.degrees)
        ceiling.dilutions.append((coef[0], self.k))


@OrderedKernel
def _shared_share(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    possible = max(1, min(degree(graph, i, OUT), degree(graph, j, OUT)))
    out[0] = math.log(data[_K] + count_shared(graph, i, OUT, j, OUT) / possible) if data[_NODES] else math.nan


class sharedNbrs(_LologTerm, applies_to=UNDIRECTED, keywords=["lolog", "closure", "order-dependent"]):
    """Closure relative to what is possible. Each tie adds ``log(k + s / d)``, where s counts its ends' shared partners
    and d is the smaller of their degrees, or 1.

    The term has no observed value, so a fit needs an auxiliary statistic for it, such as ``triangles``.

    >>> tw.simulate_lolog(mesa, "edges + sharedNbrs", [-5, 3], 5, "stats", seed=1).shape
    (5, 2)
    """

    k: Positive = 1

    def bind(self, net: Network) -> Statistics:
        return Statistics([self.name], Change(_shared_share, np.array([0, 0, 0, self.k], float), self._bound))

    def _bound(self, coef: Floats, ceiling: Ceiling) -> None:
        ceiling.add_constant(coef[0] * math.log(self.k))
        ceiling.per_share.append((max(coef[0], 0), self.k))

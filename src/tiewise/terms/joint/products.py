"""Statistics that are sums of products of two units' values. Every term that holds an attribute is one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.graph import OUT, degree, is_directed, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, inline, int64
from tiewise.engine.pointers import shift
from tiewise.terms.joint.neighbourhoods import Neighbourhoods
from tiewise.terms.statistics import Change, Statistics

# Which pairs (i, j) a sum of a_i b_j runs over: j = i; j in the neighbourhood of i, or outside it, and the
# reverse; ties; or ties, each divided by the degree of i.
UNIT, WITHIN, BEYOND, TIES, SCALED = range(5)
_N, _WEIGHT, _BOTH_WAYS, _CONSTANT = range(4)
HEADER = 4
# X, Y, a covariate, or None for ones.
Factor = int | Floats | None


@dataclass(frozen=True, eq=False)
class Product:
    """Each tie adds ``constant + weight * (a_i - centre) * (b_j - centre)``.

    With ``both_ways``, as always in an undirected network, it adds the product with i and j exchanged too.
    """

    over: int
    a: Factor
    b: Factor
    weight: float = 1.0
    both_ways: bool = False
    centre: float = 0.0
    constant: float = 0.0

    @cached_property
    def variables(self) -> list[int]:
        return [factor for factor in (self.a, self.b) if isinstance(factor, int)]

    @property
    def is_additive(self) -> bool:
        """Whether a tie adds something for its tail and something for its head."""
        return self.over == TIES and (self.a is None or self.b is None)

    def factors(self, values: Floats) -> list[Floats]:
        return [
            np.ones(values.shape[1]) if f is None else (values[f] if isinstance(f, int) else f) - self.centre
            for f in (self.a, self.b)
        ]

    def by_end(self, values: Floats, directed: bool) -> Floats:
        """What a tie adds for each tail and for each head, if that is all it adds."""
        a, b = self.factors(values)
        ends = self.weight * np.array([a, 0 * a] if self.b is None else [0 * b, b])
        return ends + ends[::-1] if self.both_ways or not directed else ends

    def unit_slopes(self, variable: int, values: Floats, neighbourhoods: Neighbourhoods) -> Floats:
        """What one more of a variable adds at each unit, in a sum that ties play no part in."""
        other = self.factors(values)[self.variables[0] == variable]
        if self.over == UNIT:
            return other
        within = neighbourhoods.around(other)
        return within if self.over == WITHIN else 2 * other.sum() - within

    def statistics(self, name: str, values: Floats, neighbourhoods: Neighbourhoods) -> Statistics:
        """As a statistic of the ties, at these values. Its data end with the two factors, for a chain to renew."""
        if self.over < TIES:
            first = self.variables[0]
            total = values[first] @ self.unit_slopes(first, values, neighbourhoods)
            return Statistics([name], Change(no_change), empty=float(total), independent=True, keys=())
        factors = self.factors(values)
        data = np.concatenate([[values.shape[1], self.weight, self.both_ways, self.constant], *factors])
        if self.over == SCALED:
            return Statistics([name], Change(_of_means, data))
        return Statistics([name], Change(_of_products, data), independent=True, keys=(*factors,))


@Kernel
def no_change(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    pass


@Kernel
def _of_products(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    a, b = shift(data, HEADER), shift(data, HEADER + int64(data[_N]))
    total = a[i] * b[j]
    if data[_BOTH_WAYS] or not is_directed(graph):
        total += a[j] * b[i]
    out[0] = data[_CONSTANT] + data[_WEIGHT] * total


@inline
def _rise_of_mean(graph: Graph, i: int, j: int, tied: int, b: Numbers) -> Any:
    listed, total, count = neighbours(graph, i, OUT), -tied * b[j], degree(graph, i, OUT) - tied
    for k in range(count + tied):
        total += b[listed[k]]
    return (b[j] - total / count) / (count + 1) if count else b[j]


@Kernel
def _of_means(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    a, b = shift(data, HEADER), shift(data, HEADER + int64(data[_N]))
    if a[i]:
        out[0] = a[i] * _rise_of_mean(graph, i, j, tied, b)
    if a[j] and not is_directed(graph):
        out[0] += a[j] * _rise_of_mean(graph, j, i, tied, b)

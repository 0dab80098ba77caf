"""Sums over pairs whose log-odds are a number for the tail plus one for the head, in time linear in the units.

Numbers for ends are arrays by (side, unit). An undirected network has one side.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from tiewise.arrays import Flags, Floats, Ints

MOST_NODES = 256


class Curvature(NamedTuple):
    """A matrix over ends, as its main diagonal part and a function that multiplies columns by the rest."""

    diagonal: Floats
    rest: Callable[[Floats], Floats]

    def times(self, columns: Floats) -> Floats:
        return np.asarray(self.diagonal[:, None] * columns + self.rest(columns))


class Pairs:
    """Listed pairs, in the order of their tails. Ends are numbered side after side."""

    def __init__(self, dyads: Ints, n_sides: int, n: int) -> None:
        self.size = n_sides * n
        self.tails, self.heads = dyads[:, 0].astype(np.intp), dyads[:, 1].astype(np.intp) + (n_sides - 1) * n
        self._starts = np.searchsorted(self.tails, np.arange(self.size + 1))

    def of(self, ends: Floats) -> Floats:
        return np.asarray(ends[self.tails] + ends[self.heads])

    def by_end(self, values: Floats) -> Floats:
        """Each end's sum over its pairs."""
        return 0.0 + np.bincount(self.tails, values, self.size) + np.bincount(self.heads, values, self.size)

    def columns_by_end(self, values: Floats) -> Floats:
        return np.asarray(self._incidence @ values)

    @cached_property
    def _incidence(self) -> Any:
        ends, count = np.column_stack([self.tails, self.heads]).ravel(), len(self.tails)
        return sparse.csc_array((np.ones(2 * count), ends, 2 * np.arange(count + 1)), (self.size, count))

    def curvature(self, weights: Floats) -> Curvature:
        upper = sparse.csr_array((weights, self.heads, self._starts), (self.size, self.size))
        lower = upper.T
        return Curvature(self.by_end(weights), lambda columns: upper @ columns + lower @ columns)


@cache
def _chebyshev(count: int) -> tuple[Floats, Floats]:
    """The nodes, and the matrix that takes values at them to coefficients."""
    angles = np.pi * (np.arange(count) + 0.5) / count
    transform = np.cos(np.outer(np.arange(count), angles)) * 2 / count
    transform[0] /= 2
    return np.cos(angles), transform


class AllPairs:
    """Every pair of distinct ``active`` ends.

    The logistic function is smooth, so a short Chebyshev series in each end gives its sums to twelve digits.
    """

    def __init__(self, ends: Floats, active: Flags) -> None:
        low, high = (
            np.where(active, sign * ends, np.inf).min(axis=1, keepdims=True) * sign for sign in (1, -1)
        )
        low, high = (low, high) if active.any(axis=1).all() else (0 * ends[:, :1],) * 2
        reach, middle = max(float((high - low).max()) / 2, 1e-14), (high + low) / 2
        count = min(math.ceil(28 / math.asinh(math.pi / reach)), MOST_NODES)
        nodes, self._transform = _chebyshev(count)
        self._basis = np.polynomial.chebyshev.chebvander(
            np.where(active, ends - middle, 0) / reach, count - 1
        )
        self._basis *= active[:, :, None]
        self._grid = middle[0] + middle[-1] + reach * (nodes[:, None] + nodes)
        self._own, self._has_own = ends[0] + ends[-1], active[0] & active[-1]

    def _across(self, function: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
        """Multiplies by the matrix of this function of each pair's log-odds."""
        basis, series = self._basis, self._transform @ function(self._grid) @ self._transform.T
        own = np.where(self._has_own, function(self._own), 0)[:, None]

        def times(columns: Floats) -> Floats:
            others = columns.reshape(*basis.shape[:2], -1)[::-1]
            return np.reshape(basis @ (series @ (basis[::-1].mT @ others)) - own * others, columns.shape)

        return times

    def _sums(self, function: Callable[[Floats], Floats]) -> Floats:
        return self._across(function)(np.ones(self._basis.shape[:2]).ravel())

    def log_normaliser(self) -> float:
        return float(self._sums(lambda eta: np.logaddexp(0, eta)).sum() / 2)

    def expected_degrees(self) -> Floats:
        return self._sums(expit)

    def curvature(self) -> Curvature:
        def variance(eta: Floats) -> Floats:
            return np.asarray(expit(eta) * expit(-eta))

        return Curvature(self._sums(variance), self._across(variance))


def solve(curvature: Curvature, columns: Floats, tolerance: float) -> Floats:
    """By conjugate gradients, all columns at once. Ends without curvature stay at zero."""
    diagonal = curvature.diagonal[:, None]
    scales = np.divide(1, diagonal, where=diagonal > 1e-12, out=np.zeros_like(diagonal))
    found, left = np.zeros_like(columns), columns.copy()
    direction = scales * left
    size = np.einsum("ij,ij->j", left, direction)
    goal = tolerance**2 * size + 1e-22
    for _ in range(500):
        if not (moving := size > goal).any():
            break
        pushed = curvature.times(direction)
        length = moving * size / np.einsum("ij,ij->j", direction, pushed).clip(min=1e-300)
        found += length * direction
        left -= length * pushed
        scaled = scales * left
        size, before = np.einsum("ij,ij->j", left, scaled), size
        direction = scaled + moving * size / before.clip(min=1e-300) * direction
    return found

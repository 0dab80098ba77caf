"""Sums over pairs whose log-odds are a number for the tail plus one for the head, in time linear in the units.

Numbers for ends are arrays by (side, unit). An undirected network has one side.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from tiewise.arrays import Flags, Floats
from tiewise.engine.jit import F64s, F64Table, Routine

MOST_NODES = 256


class Curvature(NamedTuple):
    """A matrix over ends, as its main diagonal part and a function that multiplies columns by the rest."""

    diagonal: Floats
    rest: Callable[[Floats], Floats]

    def times(self, columns: Floats) -> Floats:
        return np.asarray(self.diagonal[:, None] * columns + self.rest(columns))

    @classmethod
    def mean(cls, many: Sequence[Self]) -> Self:
        diagonals, rests = zip(*many, strict=True)
        return cls(np.mean(diagonals, axis=0), lambda x: np.asarray(sum(f(x) for f in rests) / len(many)))

    def solve(self, columns: Floats, tolerance: float) -> Floats:
        """By conjugate gradients, all columns at once. Ends without curvature stay at zero."""
        diagonal = self.diagonal[:, None]
        scales = np.divide(1, diagonal, where=diagonal > 1e-12, out=np.zeros_like(diagonal))
        found, left = np.zeros_like(columns), columns.copy()
        direction = scales * left
        size = np.einsum("ij,ij->j", left, direction)
        goal = tolerance**2 * size + 1e-22
        for _ in range(500):
            if not (moving := size > goal).any():
                break
            pushed = self.times(direction)
            length = moving * size / np.einsum("ij,ij->j", direction, pushed).clip(min=1e-300)
            found += length * direction
            left -= length * pushed
            scaled = scales * left
            size, before = np.einsum("ij,ij->j", left, scaled), size
            direction = scaled + moving * size / before.clip(min=1e-300) * direction
        return found


@Routine
def _chebyshev_basis(points: F64s, scales: F64s, out: F64Table) -> None:
    for i in range(len(points)):
        before, value = scales[i] * points[i], scales[i]
        for k in range(out.shape[1]):
            out[i, k] = value
            before, value = value, 2 * points[i] * value - before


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
        points, basis = np.where(active, ends - middle, 0) / reach, np.empty((ends.size, count))
        _chebyshev_basis(points.ravel(), active.ravel() * 1.0, basis)
        self._basis = basis.reshape(*ends.shape, count)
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

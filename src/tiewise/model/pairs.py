"""A list of pairs of units, with the sums that lead from pairs to their ends and back."""

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.jit import F64s, F64Table, I32Table, Routine, buffer


class Pairs:
    """Ends are numbered side after side. A unit has two sides in a directed network, and otherwise one."""

    def __init__(self, dyads: Ints, n_sides: int, n: int) -> None:
        self.size = n_sides * n
        self._ends = buffer(
            dyads + np.array([0, self.size - n], np.int32) if n_sides > 1 else dyads, np.int32
        )

    def of(self, ends: Floats) -> Floats:
        """For each pair, its tail's number plus its head's."""
        out = np.empty(len(self._ends))
        _of_ends(self._ends, np.ascontiguousarray(ends), out)
        return out

    def degrees(self) -> Floats:
        return np.bincount(self._ends.ravel(), minlength=self.size) * 1.0

    def by_end(self, values: Floats) -> Floats:
        """Each end's sum over its pairs, of numbers or of rows."""
        out = np.zeros((self.size, *values.shape[1:]))
        routine = _sum_numbers if values.ndim == 1 else _sum_rows
        routine(self._ends, np.ascontiguousarray(values), out)
        return out

    def across(self, weights: Floats, rows: Floats) -> Floats:
        """Each end's weighted sum, over its pairs, of the other end's row."""
        out = np.zeros(rows.shape)
        _across(self._ends, weights, np.ascontiguousarray(rows), out)
        return out


@Routine
def _of_ends(ends: I32Table, numbers: F64s, out: F64s) -> None:
    for k in range(len(ends)):
        out[k] = numbers[ends[k, 0]] + numbers[ends[k, 1]]


@Routine
def _sum_numbers(ends: I32Table, numbers: F64s, out: F64s) -> None:
    for k in range(len(ends)):
        out[ends[k, 0]] += numbers[k]
        out[ends[k, 1]] += numbers[k]


@Routine
def _sum_rows(ends: I32Table, rows: F64Table, out: F64Table) -> None:
    for k in range(len(ends)):
        tail, head = np.uint32(ends[k, 0]), np.uint32(ends[k, 1])
        for column in range(rows.shape[1]):
            out[tail, column] += rows[k, column]
            out[head, column] += rows[k, column]


@Routine
def _across(ends: I32Table, weights: F64s, rows: F64Table, out: F64Table) -> None:
    for k in range(len(ends)):
        tail, head, weight = np.uint32(ends[k, 0]), np.uint32(ends[k, 1]), weights[k]
        for column in range(rows.shape[1]):
            out[tail, column] += weight * rows[head, column]
            out[head, column] += weight * rows[tail, column]

"""A configuration as one regression: a row for each random value of x or y, and for each near pair."""

import copy
from typing import Self

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.estimators.logistic import whitening
from tiewise.sampling.joint.configuration import Configuration

# Stands for an infinite effect. Those found later are smaller, since the pairs of earlier ones are already decided.
DECIDED, LEAST_DECIDED = 1e9, 1e3


class Regression:
    """Far pairs enter by their ends, which are numbered side after side.

    Attributes
    ----------
    decided
        For each end, its effect if that is infinite, and otherwise 0.
    near_open
        1 for each near pair with no such end. Degrees count only the ties of open pairs.
    """

    def __init__(self, state: Configuration) -> None:
        self.model = model = state.model
        population, self.near, self._far_ties = model.population, model.near_pairs, state.far_ties
        self.units = [
            (population.variables[v], state.values[v].copy(), state.unit_rows(v)) for v in population.random
        ]
        self.rows, self.tied = state.near_rows(), state.tied.copy()
        self.far_rows = model.far_rows(state.values).reshape(self.near.size, -1)
        self.decided, self.near_open = np.zeros(self.near.size), np.ones(len(self.tied))
        self.far_degrees = state.far_degrees.ravel()
        self.degrees = self.far_degrees + self.near.by_end(self.tied)

    @property
    def active(self) -> Flags:
        return np.asarray(self.decided == 0)

    def given(self, decided: Floats) -> Self:
        """The same rows, with these infinite effects."""
        if np.array_equal(decided, self.decided):
            return self
        new, far = copy.copy(self), self.model.pairs(self._far_ties)
        new.near_open, far_open = (1.0 * (pairs.of(np.abs(decided)) == 0) for pairs in (self.near, far))
        new.decided, new.far_degrees = decided, far.by_end(far_open)
        new.degrees = new.far_degrees + self.near.by_end(self.tied * new.near_open)
        return new

    def screened(self) -> Self:
        """The effect of an end that has none of its possible ties is minus infinity, and with all, infinity."""
        data, size = self, DECIDED
        while self.model.has_degrees:
            others = data.active.reshape(self.model.n_sides, -1)[::-1]
            most = (
                (others.sum(axis=1, keepdims=True) - others).ravel()
                if self.model.has_far_pairs
                else self.near.by_end(data.near_open)
            )
            found = data.active * np.where(data.degrees == 0, -1, data.degrees == most)
            if not found.any():
                break
            data, size = data.given(data.decided + size * found), max(size / 20, 2 * LEAST_DECIDED)
        return data

    def basis(self) -> Floats:
        """Coefficients in which the columns are orthonormal. Raises ``Collinear``."""
        sample = [rows for _, _, rows in self.units] + [self.rows]
        if self.model.has_far_pairs:
            # Any few far pairs for each unit span the rows of all.
            n, rows = self.model.net.n_nodes, self.far_rows
            heads = np.random.default_rng(0).integers(n, size=8 * n)
            drawn = np.column_stack([np.tile(np.arange(n), 8), heads])
            drawn = drawn[(drawn[:, 0] != drawn[:, 1]) & ~self.model.place_among_near(drawn)[1]]
            sample.append(rows[drawn[:, 0]] + rows[drawn[:, 1] + len(rows) - n])
        return whitening(np.vstack(sample))

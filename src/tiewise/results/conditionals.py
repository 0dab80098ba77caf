"""The log-odds of ties given the rest of the observed network, in pieces of bounded size."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.pool import Pool
from tiewise.engine.program import State
from tiewise.model.design import Design
from tiewise.model.dyads import PIECE, Classes, dyads_in_pieces, random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.results.record import Record
from tiewise.terms.statistics import keys_of

# An average visits every dyad, or class of alike dyads, up to this many. Past it, far dyads are sampled.
MOST_VISITED = 30_000_000
N_SAMPLED, N_BATCHES = 2_000_000, 20
MOST_TWO_PATHS = 10_000_000


class Rows(NamedTuple):
    """Dyads' log-odds, and the gradient of those in every parameter. For a linear one it is its change statistic."""

    log_odds: Floats
    gradient: Floats


class Piece(NamedTuple):
    """Rows, and how many dyads each stands for. Sampled pieces have a ``batch`` from 1 up."""

    rows: Rows
    weights: Floats
    batch: int


class Conditionals:
    def __init__(self, fit: Record) -> None:
        fit.process.require("conditionals")
        self.net, self.space = fit.network, fit.process.model.space
        self.linear = fit.process.model.at(fit.estimate.theta)
        self.evaluator = Evaluator(self.net, self.linear.blocks, fold=True)
        self.observed = self.evaluator.state(self.net.ties)
        self._penalty = fit.process.penalty(fit.estimate.theta)
        self._length = max(1, min(PIECE // 4, 8 * PIECE // len(self.linear.coef)))
        self._classes = Classes(
            self.net, keys_of([*self.linear.blocks, *self.space.bounds, *self.space.frozen])
        )
        self._bounds = Evaluator(self.net, self.space.bounds) if self.space.bounds else None

    def of_changes(self, changes: Floats, tied: Flags | bool = False, state: State | None = None) -> Rows:
        log_odds = Design(changes, changes[:, 0], changes[:, 0]).log_odds(self.linear.coef)
        if self._penalty:
            without = (state or self.observed).totals[self.evaluator.slots] - changes * np.reshape(
                tied, (-1, 1)
            )
            log_odds -= self._penalty(without + changes) - self._penalty(without)
        return Rows(log_odds, changes @ self.linear.jacobian)

    def of_dyads(self, dyads: Ints, ties: Ints | None = None) -> Iterator[tuple[slice, Rows]]:
        """Given the rest of the observed network, or of one with other ``ties``."""
        state = self.observed if ties is None else self.evaluator.state(ties)
        keys = self.net.keys(self.net.ties if ties is None else ties)
        bounded = self._bounds and self._bounds.state(self.net.ties if ties is None else ties)
        for start in range(0, len(dyads), self._length):
            place = slice(start, start + self._length)
            tied = np.isin(self.net.keys(dyads[place]), keys) if self._penalty else False
            rows = self.of_changes(self.evaluator.changes(state, dyads[place]), tied, state)
            if self._bounds and bounded:
                # A dyad keeps its state if the other one would break a bound.
                excess = self._bounds.changes(bounded, dyads[place]).sum(axis=1)
                rows.log_odds[excess != 0] = -np.inf * excess[excess != 0]
            yield place, rows

    @property
    def is_sampled(self) -> bool:
        count = min(len(self._classes) ** 2, self.net.n_dyads)
        return self.space.candidates is None and not isinstance(self.net, Pool) and count > MOST_VISITED

    def pieces(self, rng: np.random.Generator) -> Iterator[Piece]:
        """The dyads that are free and observed. A negative weight takes back dyads that another piece counted."""
        for dyads, weights, batch in self._weighted_dyads(rng):
            free = self.space.is_free(dyads)
            weights = np.broadcast_to(weights, len(dyads))[free].astype(float)
            for place, rows in self.of_dyads(dyads[free]):
                yield Piece(rows, weights[place], batch)

    def _weighted_dyads(self, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints | float, int]]:
        yield self.net.unobserved, -1.0, 0
        if isinstance(self.net, Pool):
            yield from ((dyads, 1.0, 0) for dyads in dyads_in_pieces(self.net))
        elif self.space.candidates is not None:
            yield self.space.candidates, 1.0, 0
        elif not self.is_sampled:
            for cells in self._classes.cells():
                yield self._classes.example(*cells), self._classes.n_dyads(*cells), 0
        else:
            near = self._near_keys()
            yield np.column_stack(np.divmod(near, self.net.n_nodes)), 1.0, 0
            count = math.ceil(N_SAMPLED / N_BATCHES)
            for batch in range(1, N_BATCHES + 1):
                dyads = random_dyads(self.net, count, rng)
                keys = self.net.keys(dyads)
                far = np.searchsorted(near, keys) == np.searchsorted(near, keys, "right")
                yield dyads[far], self.net.n_dyads / (count * N_BATCHES), batch

    def _near_keys(self) -> Ints:
        """Loops, and dyads within two steps. They are few, and under dependence they hold much of the probability."""
        from scipy.sparse import csr_array

        n, (tails, heads) = self.net.n_nodes, np.vstack([self.net.ties, self.net.ties[:, ::-1]]).T
        near = csr_array((np.ones(len(tails), bool), (tails, heads)), shape=(n, n))
        if self.net.bipartite is None and (np.bincount(tails) ** 2).sum() <= MOST_TWO_PATHS:
            near = near + near @ near
        pairs = np.column_stack(near.nonzero())
        loops = np.arange(n * self.net.loops) * (n + 1)
        return np.union1d(self.net.keys(pairs[pairs[:, 0] != pairs[:, 1]]), loops)

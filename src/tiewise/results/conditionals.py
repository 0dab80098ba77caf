"""The log-odds of ties given the rest of the observed network, in pieces of bounded size."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.pool import Pool
from tiewise.engine.graph import has_tie, is_directed
from tiewise.engine.jit import F64s, I32Table, Routine, buffer, int64
from tiewise.engine.pointers import pointer
from tiewise.engine.program import Program, State, cell_of, evaluate, weigh
from tiewise.model.design import N_BATCHES, Design, Designer, TooManyRows
from tiewise.model.dyads import PIECE
from tiewise.model.evaluator import Evaluator
from tiewise.results.record import Record

# An average visits every dyad, or class of alike dyads, up to this many. Past it, those without a tie are sampled.
MOST_VISITED, N_SAMPLED = 30_000_000, 2_000_000


@Routine
def _read_probabilities(
    program: Program, state: State, coef: F64s, log_odds: F64s, p: F64s, dyads: I32Table, out: F64s
) -> None:
    """``log_odds`` and ``p`` are what the folded statistics alone give each cell, which is all for most dyads."""
    graph = pointer(state.graphs)
    for k in range(len(dyads)):
        i, j, more = int64(dyads[k, 0]), int64(dyads[k, 1]), 0.0
        if program.n_stepped:
            i, j = (i, j) if is_directed(graph) else (min(i, j), max(i, j))
            evaluate(program, state, i, j, has_tie(graph, i, j))
            more = weigh(program, state, coef)
        cell = cell_of(program, i, j)
        out[k] = 1 / (1 + math.exp(-log_odds[cell] - more)) if more else p[cell]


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
        self._penalty = fit.process.penalty(fit.estimate.theta)
        self._length = max(1, min(PIECE // 4, 8 * PIECE // len(self.linear.coef)))
        self._bounds = Evaluator(self.net, self.space.bounds) if self.space.bounds else None
        self._independent = fit.process.model.independent and not self._penalty

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.net, self.linear.blocks, fold=True)

    @cached_property
    def observed(self) -> State:
        return self.evaluator.state(self.net.ties)

    def _given(self, ties: Ints | None) -> Ints:
        """The ties that dyads are conditioned on: the observed ones by default, and none if none matter."""
        return self.net.ties[:0] if self._independent else self.net.ties if ties is None else ties

    def of_changes(self, changes: Floats, tied: Flags | bool = False, state: State | None = None) -> Rows:
        log_odds = Design(changes, changes[:, 0], changes[:, 0]).log_odds(self.linear.coef)
        if self._penalty:
            without = (state or self.observed).totals[self.evaluator.slots] - changes * np.reshape(
                tied, (-1, 1)
            )
            log_odds -= self._penalty(without + changes) - self._penalty(without)
        return Rows(log_odds, changes @ self.linear.jacobian)

    def probabilities(self, dyads: Ints, ties: Ints | None = None) -> Floats:
        """Those of :meth:`of_dyads`, for dyads either way round. Plain models need no rows of changes for them."""
        out, evaluator = np.empty(len(dyads)), self.evaluator
        if (
            self._penalty
            or self._bounds
            or type(evaluator) is not Evaluator
            or np.isinf(self.linear.coef).any()
        ):
            for place, rows in self.of_dyads(dyads, ties):
                out[place] = expit(rows.log_odds)
            return out
        program, state = evaluator.program, evaluator.state(self._given(ties))
        shown, folded = np.split(self.linear.coef[np.argsort(evaluator.columns)], [program.n_shown])
        table = program.rows @ folded
        for start in range(0, len(dyads), 4 * PIECE):
            place = slice(start, start + 4 * PIECE)
            _read_probabilities(
                program, state, shown, table, expit(table), buffer(dyads[place], np.int32), out[place]
            )
        return out

    def of_dyads(self, dyads: Ints, ties: Ints | None = None) -> Iterator[tuple[slice, Rows]]:
        """Given the rest of the observed network, or of one with other ``ties``."""
        ties, dyads = self._given(ties), self.net.oriented(dyads)
        state, bounded = self.evaluator.state(ties), self._bounds and self._bounds.state(ties)
        keys = self.net.keys(ties) if self._penalty else ties[:0]
        for start in range(0, len(dyads), self._length):
            place = slice(start, start + self._length)
            tied = np.isin(self.net.keys(dyads[place]), keys) if self._penalty else False
            rows = self.of_changes(self.evaluator.changes(state, dyads[place]), tied, state)
            if self._bounds and bounded:
                # A dyad keeps its state if the other one would break a bound.
                excess = self._bounds.changes(bounded, dyads[place]).sum(axis=1)
                rows.log_odds[excess != 0] = -np.inf * excess[excess != 0]
            yield place, rows

    @cached_property
    def _designer(self) -> Designer:
        return Designer(self.space, self.linear.blocks)

    @property
    def is_sampled(self) -> bool:
        is_listed = self.space.candidates is not None or isinstance(self.net, Pool)
        return not is_listed and self._designer.n_evaluations > MOST_VISITED

    def pieces(self, rng: np.random.Generator) -> Iterator[Piece]:
        """The dyads that are free and observed. A negative weight takes back dyads that another piece counted."""
        for design, batch in self._designs(rng):
            for start in range(0, len(design.rows), self._length):
                rows, trials, ties = (
                    a[start : start + self._length] for a in (design.rows, design.trials, design.ties)
                )
                sides = [(False, trials - ties), (True, ties)] if self._penalty else [(False, trials)]
                yield from (Piece(self.of_changes(rows, tied), weights, batch) for tied, weights in sides)

    def _designs(self, rng: np.random.Generator) -> Iterator[tuple[Design, int]]:
        if self.is_sampled:
            design = self._designer.sampled(self.net.ties, N_SAMPLED, rng, N_BATCHES)
            batches = np.asarray(design.batches)
            return ((design.where(batches == k), k) for k in range(N_BATCHES + 1))
        with suppress(TooManyRows):
            return iter([(self._designer.full(self._given(None)), 0)])
        return ((design, 0) for design in self._designer.pieces(self._given(None)))

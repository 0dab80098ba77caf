"""The dyads as a logistic regression: each distinct row of change statistics once, with its counts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.special import expit, log_expit

from tiewise.arrays import Flags, Floats, Ints
from tiewise.engine.dyads import Distinct, group_changes, index_rows
from tiewise.engine.jit import buffer
from tiewise.engine.program import State
from tiewise.errors import DataError
from tiewise.model.dyads import PIECE, Classes
from tiewise.model.evaluator import Evaluator
from tiewise.model.nearness import Nearness, Weighted
from tiewise.model.space import Space
from tiewise.model.special import Specialised
from tiewise.model.survey import Survey
from tiewise.terms.statistics import Statistics, keys_of, marked_dyads

MOST_VALUES = 150_000_000
# Past either of these, a design is a sample of the dyads.
MOST_DYADS, MOST_ROWS = 300_000_000, 6_000_000
SAMPLED_DYADS, N_BATCHES = 3_000_000, 16
# Dyads, how many trials each stands for, and how many ties.
Piece = tuple[Ints, Floats | Ints | float, float]


class TooManyRows(DataError):
    """A design would pass a limit."""


@dataclass(frozen=True)
class Design:
    """If it is a sample, ``batches`` is 0 for exact rows, and numbers the independent draws of the rest."""

    rows: Floats
    trials: Floats
    ties: Floats
    batches: Ints | None = None

    @classmethod
    def mean(cls, designs: Sequence[Design]) -> Design:
        if len(designs) == 1:
            return designs[0]
        whole = cls.joined(designs)
        return replace(whole, trials=whole.trials / len(designs), ties=whole.ties / len(designs))

    @classmethod
    def joined(cls, designs: Sequence[Design]) -> Design:
        whole = cls(*map(np.concatenate, zip(*((d.rows, d.trials, d.ties) for d in designs), strict=True)))
        if all(d.batches is None for d in designs):
            return whole
        batches = [np.zeros(len(d.rows), np.int8) if d.batches is None else d.batches for d in designs]
        return replace(whole, batches=np.concatenate(batches))

    def where(self, kept: Flags) -> Design:
        if kept.all():
            return self
        batches = None if self.batches is None else self.batches[kept]
        return Design(self.rows[kept], self.trials[kept], self.ties[kept], batches)

    def sampling_cov(self, values: Floats) -> Floats:
        """The covariance that sampling gives to the sum of ``values``, which has a row for each of the design's."""
        if self.batches is None:
            return np.zeros((values.shape[1],) * 2)
        sums = np.array([np.bincount(self.batches, column, N_BATCHES + 1)[1:] for column in values.T])
        return N_BATCHES * np.cov(sums).reshape(len(sums), len(sums))

    def log_odds(self, coef: Floats) -> Floats:
        """Of each row. An infinite coefficient counts only where its statistic changes."""
        finite = np.isfinite(coef)
        pull = self.rows[:, ~finite] @ np.sign(coef[~finite])
        return np.where(pull == 0, self.rows @ np.where(finite, coef, 0), np.copysign(np.inf, pull))

    def loglik(self, log_odds: Floats) -> float:
        return float(self.ties @ log_expit(log_odds) + (self.trials - self.ties) @ log_expit(-log_odds))

    def loglik_se(self, log_odds: Floats) -> float:
        """Only dyads without a tie are ever sampled."""
        return float(np.sqrt(self.sampling_cov((self.trials * log_expit(-log_odds))[:, None]).item()))

    def residuals(self, log_odds: Floats) -> Floats:
        """Ties minus expected ties, in a form that keeps its digits when a probability nears 1."""
        return self.ties * expit(-log_odds) - (self.trials - self.ties) * expit(log_odds)

    def variances(self, log_odds: Floats) -> Floats:
        return self.trials * expit(log_odds) * expit(-log_odds)


class Designer(Specialised):
    """Builds the design of any network in a space, over the dyads that are observed and free to toggle."""

    def __init__(self, space: Space, blocks: Sequence[Statistics]) -> None:
        self.space, self.blocks, self.width = space, blocks, sum(block.width for block in blocks)
        self.evaluator = Evaluator(space.net, [*blocks, *space.bounds, *space.frozen], fold=True)
        self.classes = Classes(space.net, keys_of(self.evaluator.blocks))

    @property
    def n_evaluations(self) -> int:
        """How many dyads a full design has to look at, or the same work."""
        return self._nearness.work if self._nearness else self._n_cells

    @property
    def _n_cells(self) -> int:
        candidates = self.space.candidates
        return min(len(self.classes) ** 2, self.space.net.n_dyads) if candidates is None else len(candidates)

    @cached_property
    def _nearness(self) -> Nearness | None:
        if self.space.candidates is not None:
            return None
        return Nearness.if_quicker(self.space, self.evaluator.blocks, self._n_cells)

    def best(self, ties: Ints, seed: int) -> Design:
        """The full design, or a large sample if that would pass a limit."""
        with suppress(TooManyRows):
            return self.full(ties)
        count = min(SAMPLED_DYADS, MOST_VALUES // (4 * self.width + 1))
        return self.sampled(ties, count, np.random.default_rng(seed), N_BATCHES)

    def full(self, ties: Ints) -> Design:
        if self.n_evaluations > MOST_DYADS:
            raise TooManyRows(_too_large(f"{self.n_evaluations:,} dyads", MOST_DYADS))
        pieces = chain(self._observed(ties), [(self.space.unobserved, -1.0, 0.0)], self._everything(ties))
        return self._of(self.evaluator.state(ties), pieces, MOST_ROWS)

    def pieces(self, ties: Ints) -> Iterator[Design]:
        """Designs whose sums are the full design's, for when that would not fit in memory."""
        state = self.evaluator.state(ties)
        extra = [*self._observed(ties), (self.space.unobserved, -1.0, 0.0)]
        for dyads, trials, n_ties in chain(extra, self._everything(ties)):
            rows, ones = self.evaluator.changes(state, dyads), np.ones(len(dyads))
            yield Design(rows[:, : self.width], trials * ones, n_ties * ones).where(
                rows[:, self.width :].sum(axis=1) == 0
            )

    def sampled(self, ties: Ints, count: int, rng: np.random.Generator, n_batches: int = 1) -> Design:
        """Every tie, and about ``count`` dyads that stand for the others. Its error is known from ``N_BATCHES``."""
        net, state, blocks = self.space.net, self.evaluator.state(ties), self.evaluator.blocks
        keys = [key for block in blocks if block.independent for key in block.keys or ()]
        dependent = not all(block.independent for block in blocks)
        survey = Survey(net, ties, state.graphs[0], keys, dependent, count, n_batches)

        # A sparse covariate's dyads decide its coefficient, and a sample would hardly meet them.
        marked = marked_dyads(blocks, net.directed)
        marked = marked[~np.isin(net.keys(marked), net.keys(np.vstack([ties, net.unobserved])))]
        skipped = net.keys(np.vstack([marked, net.unobserved]))

        def untied(parts: list[Weighted], share: float) -> Iterator[Piece]:
            for dyads, weights in parts:
                kept = ~np.isin(net.keys(dyads), skipped)
                yield dyads[kept], share * weights[kept], 0.0

        tied = [(dyads, 1.0, 1.0) for dyads, _, _ in self._observed(ties)] + [(marked, 1.0, 0.0)]
        designs = [self._of(state, chain(tied, untied(survey.listed(), 1)))]
        designs += [self._of(state, untied(survey.draw(rng), 1 / n_batches)) for _ in range(n_batches)]
        batches = np.arange(len(designs), dtype=np.int8).repeat([len(design.rows) for design in designs])
        return replace(Design.joined(designs), batches=batches)

    def _observed(self, ties: Ints) -> list[Piece]:
        net = self.space.net
        return [(ties[~net.is_among(ties, net.unobserved)], 0.0, 1.0)]

    def _everything(self, ties: Ints) -> Iterator[Piece]:
        if self.space.candidates is not None:
            yield self.space.candidates, 1.0, 0.0
        elif self._nearness:
            yield from ((dyads, counts, 0.0) for dyads, counts in self._nearness.groups(ties))
        else:
            for cells in self.classes.cells():
                yield self.classes.example(*cells), self.classes.n_dyads(*cells), 0.0

    def _of(self, state: State, pieces: Iterable[Piece], most_rows: int = MOST_VALUES) -> Design:
        tally = _Tally(self.evaluator, state, most_rows)
        for piece in pieces:
            tally.add(*piece)
        rows, (trials, n_ties) = tally.seen.rows[: tally.count, self.evaluator.columns], tally.sums
        kept = (trials[: tally.count] > 0) & ~rows[:, self.width :].any(axis=1)
        return Design(rows[:, : self.width], trials[: tally.count], n_ties[: tally.count]).where(kept)


class _Tally:
    def __init__(self, evaluator: Evaluator, state: State, most_rows: int) -> None:
        self.program, self.state, self.width = evaluator.program, state, len(evaluator.columns)
        self.seen = Distinct(np.empty((0, self.width)), np.empty(0, np.int32))
        self.sums = np.zeros((2, 0))
        self.count, self.most_rows = 0, min(most_rows, MOST_VALUES // max(self.width, 1))

    def add(self, dyads: Ints, trials: Floats | Ints | float, ties: float) -> None:
        done = 0
        while done < len(dyads):
            piece = buffer(dyads[done : done + PIECE], np.int32)
            groups = np.empty(len(piece), np.int32)
            taken, self.count = group_changes(self.program, self.state, piece, self.seen, self.count, groups)
            for sums, amount in zip(self.sums, (trials, ties), strict=True):
                np.add.at(
                    sums, groups[:taken], np.broadcast_to(amount, len(dyads))[done : done + taken] * 1.0
                )
            if taken < len(piece):
                self._grow()
            done += taken

    def _grow(self) -> None:
        if self.count >= self.most_rows:
            raise TooManyRows(_too_large(f"over {self.count:,} distinct dyads", self.most_rows))
        size = min(max(1024, 4 * self.count), self.most_rows + 1)
        self.seen = enlarged(self.seen, size)
        self.sums = np.pad(self.sums, [(0, 0), (0, size - self.count)])


def enlarged(full: Distinct, size: int) -> Distinct:
    """The same set, with room for ``size`` rows."""
    rows = np.empty((size, full.rows.shape[1]))
    rows[: len(full.rows)] = full.rows
    seen = Distinct(rows, np.full(1 << (2 * size - 1).bit_length(), -1, np.int32))
    index_rows(seen, len(full.rows))
    return seen


def _too_large(what: str, limit: int) -> str:
    return (
        f"This model's regression would have {what}; the limit is {limit:,}. "
        "Round continuous attributes to fewer distinct values, or fit part of the network."
    )

"""The dyads as a logistic regression: each distinct row of change statistics once, with its counts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.special import expit, log_expit

from tiewise.arrays import Flags, Floats, Ints
from tiewise.engine.dyads import Distinct, group_changes, index_rows
from tiewise.engine.jit import buffer
from tiewise.engine.program import State
from tiewise.errors import DataError
from tiewise.model.dyads import PIECE, Classes, random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.model.special import Specialised
from tiewise.terms.statistics import Statistics, keys_of

MOST_VALUES = 150_000_000
MOST_DYADS = 2_000_000_000
# Dyads, how many trials each stands for, and how many ties.
Piece = tuple[Ints, Floats | Ints | float, float]


@dataclass(frozen=True)
class Design:
    rows: Floats
    trials: Floats
    ties: Floats

    @classmethod
    def mean(cls, designs: Sequence["Design"]) -> "Design":
        if len(designs) == 1:
            return designs[0]
        whole = cls.joined(designs)
        return cls(whole.rows, whole.trials / len(designs), whole.ties / len(designs))

    @classmethod
    def joined(cls, designs: Sequence["Design"]) -> "Design":
        return cls(*map(np.concatenate, zip(*((d.rows, d.trials, d.ties) for d in designs), strict=True)))

    def where(self, kept: Flags) -> "Design":
        return self if kept.all() else Design(self.rows[kept], self.trials[kept], self.ties[kept])

    def log_odds(self, coef: Floats) -> Floats:
        """Of each row. An infinite coefficient counts only where its statistic changes."""
        finite = np.isfinite(coef)
        pull = self.rows[:, ~finite] @ np.sign(coef[~finite])
        return np.where(pull == 0, self.rows @ np.where(finite, coef, 0), np.copysign(np.inf, pull))

    def loglik(self, log_odds: Floats) -> float:
        return float(self.ties @ log_expit(log_odds) + (self.trials - self.ties) @ log_expit(-log_odds))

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
        """How many dyads a full design has to look at."""
        candidates = self.space.candidates
        return min(len(self.classes) ** 2, self.space.net.n_dyads) if candidates is None else len(candidates)

    def full(self, ties: Ints) -> Design:
        if self.n_evaluations > MOST_DYADS:
            raise DataError(_too_large(f"{self.n_evaluations:,} dyads", MOST_DYADS))
        unobserved = self.space.unobserved
        return self._of(ties, [*self._observed(ties), (unobserved, -1.0, 0.0)], self._everything())

    def pieces(self, ties: Ints) -> Iterator[Design]:
        """Designs whose sums are the full design's, for when that would not fit in memory."""
        state = self.evaluator.state(ties)
        extra = [*self._observed(ties), (self.space.unobserved, -1.0, 0.0)]
        for dyads, trials, n_ties in chain(extra, self._everything()):
            rows, ones = self.evaluator.changes(state, dyads), np.ones(len(dyads))
            yield Design(rows[:, : self.width], trials * ones, n_ties * ones).where(
                rows[:, self.width :].sum(axis=1) == 0
            )

    def sampled(self, ties: Ints, count: int, rng: np.random.Generator) -> Design:
        """Every tie, and ``count`` random dyads that stand for the others."""
        net = self.space.net
        dyads = random_dyads(net, count, rng)
        dyads = dyads[~np.isin(net.keys(dyads), net.keys(np.vstack([ties, net.unobserved])))]
        pieces = [(dyads, 1.0, 1.0) for dyads, _, _ in self._observed(ties)]
        return self._of(ties, pieces, [(dyads, net.n_dyads / count, 0.0)])

    def _observed(self, ties: Ints) -> list[Piece]:
        net = self.space.net
        return [(ties[~np.isin(net.keys(ties), net.keys(net.unobserved))], 0.0, 1.0)]

    def _everything(self) -> Iterator[Piece]:
        if self.space.candidates is not None:
            yield self.space.candidates, 1.0, 0.0
            return
        for cells in self.classes.cells():
            yield self.classes.example(*cells), self.classes.n_dyads(*cells), 0.0

    def _of(self, ties: Ints, *sources: Iterable[Piece]) -> Design:
        tally = _Tally(self.evaluator, self.evaluator.state(ties))
        for source in sources:
            for piece in source:
                tally.add(*piece)
        rows, (trials, n_ties) = tally.seen.rows[: tally.count, self.evaluator.columns], tally.sums
        kept = (trials[: tally.count] > 0) & ~rows[:, self.width :].any(axis=1)
        return Design(rows[:, : self.width], trials[: tally.count], n_ties[: tally.count]).where(kept)


class _Tally:
    def __init__(self, evaluator: Evaluator, state: State) -> None:
        self.program, self.state, self.width = evaluator.program, state, len(evaluator.columns)
        self.seen = Distinct(np.empty((0, self.width)), np.empty(0, np.int32))
        self.sums = np.zeros((2, 0))
        self.count = 0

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
        if self.count * self.width >= MOST_VALUES:
            raise DataError(_too_large(f"over {self.count:,} distinct dyads", MOST_VALUES // self.width))
        size = min(max(1024, 4 * self.count), MOST_VALUES // max(self.width, 1) + 1)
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

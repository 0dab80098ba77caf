"""One Markov chain: a network, its statistics and its own random stream."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.moves import NEEDS_ROOM, OUT_OF_BOUNDS, RAN_AWAY
from tiewise.engine.proposals import N_GUESSES
from tiewise.engine.random import new_stream
from tiewise.engine.walker import FROZEN, GAP, N_COUNTERS, PASSED_OVER, RECORDED, STEPS_LEFT, TIES, Walker
from tiewise.model.evaluator import grown, padded
from tiewise.sampling.moves import Move
from tiewise.sampling.plan import Plan
from tiewise.sampling.sample import Sample

SECONDS_PER_CALL = 0.02


class ChainTrouble(Exception):
    """The chains gave no usable sample. ``statistics`` says where they were."""

    def __init__(self, statistics: Floats) -> None:
        self.statistics = statistics


class RanAway(ChainTrouble):
    """A network passed the limit on ties, or went out of reach."""


class Stuck(ChainTrouble):
    """The chains move too slowly to be averaged."""


class OutOfBounds(ChainTrouble):
    """A chain does not return to the bounds at which its draws count."""


class Improper(ChainTrouble):
    """The weights of valued networks sum to infinity, for the reason ``fault``."""

    def __init__(self, statistics: Floats, fault: str) -> None:
        super().__init__(statistics)
        self.fault = fault


class TooSlow(Stuck):
    """Chains of limited effort spent it without a usable sample. No other coefficients are worth trying."""

    def __init__(self, sample: Sample) -> None:
        super().__init__(sample.mean)
        self.sample = sample


def attempt[R](task: Callable[..., R], *arguments: Any) -> R | ChainTrouble:
    """Every chain runs to its own end, so that what follows a failure does not depend on the threads."""
    try:
        return task(*arguments)
    except ChainTrouble as trouble:
        return trouble


class Chain:
    def __init__(self, plan: Plan, ties: Ints, seed: np.random.SeedSequence) -> None:
        counters, credit = padded(np.zeros(N_COUNTERS, np.int64)), padded(np.zeros(N_GUESSES))
        toggles = padded(np.zeros(4 * plan.space.net.n_nodes + 12 if plan.space.keeps else 0, np.int32))
        self.walker = Walker(np.empty((0, 2), np.int32), counters, new_stream(seed), toggles, credit)
        self.load(plan, ties)

    def load(self, plan: Plan, ties: Ints) -> None:
        self.plan, self.state = plan, plan.evaluator.state(ties)
        self._budget = 1000
        self.list_ties()

    def list_ties(self) -> None:
        """Rebuild the walker's list, which sweeps do not keep."""
        ties = self.ties()[:, :2].astype(np.int32, copy=False)
        free = self.plan.space.is_free(ties)
        listed = np.concatenate([ties[~free], ties[free], np.zeros((2 * len(ties) + 64, 2), np.int32)])
        self.walker = self.walker._replace(ties=listed)
        self.walker.counters[[TIES, FROZEN, GAP]] = len(ties), len(ties) - free.sum(), 0

    def ties(self) -> Ints:
        return self.plan.evaluator.ties(self.state)

    @property
    def n_free_ties(self) -> int:
        return int(self.walker.counters[TIES] - self.walker.counters[FROZEN])

    @property
    def statistics(self) -> Floats:
        return self.state.totals[self.plan.slots]

    def advance(self, move: Move, count: int, interval: int, check: Callable[[], None]) -> Floats:
        """The statistics after each of ``count`` intervals.

        The engine works in short calls, between which ``check`` may interrupt. Their length follows the clock,
        and does not affect the draws.
        """
        out = np.empty((count, len(self.state.totals)))
        counters, program = self.walker.counters, self.plan.evaluator.program
        counters[[STEPS_LEFT, RECORDED, PASSED_OVER]] = interval, 0, 0
        while counters[RECORDED] < count:
            check()
            started = time.perf_counter()
            status = move.routine(
                program, self.state, move.target, move.guide, self.walker, out, interval, self._budget
            )
            pace = SECONDS_PER_CALL / max(time.perf_counter() - started, 1e-6)
            if pace < 1 or counters[RECORDED] < count:
                self._budget = min(1 + int(self._budget * min(pace, 4)), 1 << 19)
            if status == RAN_AWAY:
                raise RanAway(self.statistics)
            if status == OUT_OF_BOUNDS:
                raise OutOfBounds(self.statistics)
            if status == NEEDS_ROOM:
                self._make_room()
        return out[:, self.plan.slots]

    def _make_room(self) -> None:
        ties = self.walker.ties
        if 2 * self.walker.counters[TIES] + 8 >= len(ties):
            self.walker = self.walker._replace(ties=np.concatenate([ties, ties]))
        else:
            # The table of values cannot be lengthened in place.
            evaluator = self.plan.evaluator
            self.state = grown(evaluator.state(self.ties()) if evaluator.valued else self.state)

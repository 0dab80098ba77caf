"""Many short chains from one network."""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.walker import CURSOR, FROZEN, REMOVING, TIES
from tiewise.model.space import Space
from tiewise.sampling.chain import Chain
from tiewise.sampling.moves import choose_move, useful_guesses
from tiewise.sampling.plan import Plan
from tiewise.sampling.sampler import MOST_PENALTY, MOST_TIES
from tiewise.terms.statistics import Statistics


class Bursts:
    """Chains of ``steps`` proposals. They are not tuned, so that every network meets the same chain."""

    def __init__(self, space: Space, blocks: Sequence[Statistics], coef: Floats, steps: int) -> None:
        self.plan, self.steps = Plan(space, blocks), steps
        shares = useful_guesses(space.net) * [2, 2, 1, 0]
        target = self.plan.target(coef, MOST_PENALTY, MOST_TIES)
        self.move = choose_move(self.plan, target, shares / shares.sum(), space.net.n_edges)

    def network(self, ties: Ints, seed: np.random.SeedSequence) -> Ints:
        """Where one chain ends."""
        chain = Chain(self.plan, ties, seed)
        chain.advance(self.move, 1, self.steps, lambda: None)
        return chain.ties()

    def drifts(self, ties: Ints, count: int, seed: np.random.SeedSequence) -> Floats:
        """For each chain, its last statistics minus those of ``ties``."""
        chain, rng = Chain(self.plan, ties, seed), np.random.default_rng(seed)
        state, walker, start = chain.state, chain.walker, chain.statistics
        live = (state.graphs, state.totals, walker.ties, walker.counters)
        saved = [array.copy() for array in live]
        queue = walker.ties.view(np.int64)[walker.counters[FROZEN] : walker.counters[TIES], 0]
        drifts = np.empty((count, len(start)))
        for row in drifts:
            chain.state, chain.walker = state, walker
            for array, original in zip(live, saved, strict=True):
                array[...] = original
            # A chain is only as good as stationary if what it carries is random too.
            rng.shuffle(queue)
            walker.counters[REMOVING] = rng.integers(2)
            walker.counters[CURSOR] = 0 if self.move.keeps_queue else rng.integers(len(self.move.guide))
            row[:] = chain.advance(self.move, 1, self.steps, lambda: None)[0] - start
        return np.where(np.abs(drifts) > 1e-11 * np.abs(start), drifts, 0)

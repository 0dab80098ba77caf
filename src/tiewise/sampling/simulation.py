"""Nearly independent networks from a model at given coefficients."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.independent import draw_boxes
from tiewise.engine.jit import buffer
from tiewise.engine.random import new_stream
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.model.dyads import PIECE
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.model.special import Specialised
from tiewise.sampling.chain import OutOfBounds, RanAway, Stuck
from tiewise.sampling.plan import Plan
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import MOST_TIES, N_CHAINS, Sampler
from tiewise.terms.statistics import Statistics

# A trial run of this effective size finds the spacing, and is the burn-in.
TRIAL_SIZE = 60
# Draws this many correlation times apart have a correlation of about 0.05.
SPACING = 1.5
# Under limited effort, draws move closer until this many cost about what one sample may.
USUAL_DRAWS = 100
FEW_DRAWS = 10
# With more dyads to visit than this, a chain gives a sparse network sooner.
MOST_VISITED = 5_000_000


@dataclass(frozen=True)
class Simulation(Specialised):
    """A distribution, and how to draw from it. ``interval`` and ``burnin`` adapt unless they are given."""

    space: Space
    blocks: Sequence[Statistics]
    coef: Floats
    seed: np.random.SeedSequence
    runner: Runner
    interval: int | None = None
    burnin: int | None = None
    most_ties: int = MOST_TIES
    effort: float = math.inf

    @property
    def is_independent(self) -> bool:
        binary = self.space.reference is None
        return binary and self.space.independent and all(block.independent for block in self.blocks)

    @property
    def is_direct(self) -> bool:
        """A direct draw skips from tie to tie if every term is folded, and otherwise visits every dyad."""
        if not self.is_independent or self.space.net.n_dyads <= MOST_VISITED:
            return self.is_independent
        return self._plan.n_candidates <= MOST_VISITED or not self._plan.evaluator.program.n_shown

    @cached_property
    def _plan(self) -> Plan:
        return Plan(self.space, self.blocks)

    def statistics(self, count: int) -> Floats:
        """One row a draw."""
        if self.is_direct:
            return np.array(self.observe(count, Evaluator(self.space.net, self.blocks, fold=True).totals))
        with self._chains(count) as (sampler, interval):
            return np.concatenate(sampler.draw(math.ceil(count / sampler.n_chains), interval))[:count]

    def observe[R](self, count: int, look: Callable[[Ints], R]) -> list[R]:
        """What ``look`` makes of each draw's ties. It runs as the runner's tasks do, several at once."""
        if self.is_direct:
            draw = self._direct_drawer()
            batches = np.array_split(np.array(self.seed.spawn(count), object), min(count, 4 * N_CHAINS))
            seen = self.runner.spread(lambda seeds: [look(draw(seed)) for seed in seeds], batches)
        else:
            with self._chains(count) as (sampler, interval):
                seen = sampler.observe(math.ceil(count / sampler.n_chains), interval, look)
        return [result for batch in seen for result in batch][:count]

    @contextmanager
    def _chains(self, count: int) -> Iterator[tuple[Sampler, int]]:
        # Each chain has to burn in, which is most of the work of a few draws.
        n_chains = 2 if count <= FEW_DRAWS else None
        sampler = Sampler(self.space, self.seed, self.runner, self.most_ties, None, self.effort, n_chains)
        # Independent dyads are promised as independent draws, however they are made.
        interval, burnin = (None, None) if self.is_independent else (self.interval, self.burnin)
        with self.explained():
            self.runner.report("Simulating: burning in")
            sampler.aim(self.blocks, self.coef, burnin)
            if burnin is None or interval is None:
                sampler.sample(TRIAL_SIZE * sampler.n_chains / N_CHAINS)
            spacing = SPACING * min(1, sampler.affordable / USUAL_DRAWS)
            interval = interval or math.ceil(spacing * sampler.correlation_time)
            if burnin is None:
                sampler.aim(self.blocks, self.coef)
            self.runner.report("Simulating")
            yield sampler, interval

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the chains' troubles into errors for the user."""
        try:
            yield
        except RanAway:
            raise self._too_many_ties() from None
        except Stuck:
            raise ConvergenceError(
                "At these coefficients the chains move too slowly to give independent networks, which is a sign "
                "of a nearly degenerate model. To draw from them regardless, give both burnin= and interval=."
            ) from None
        except OutOfBounds:
            raise ConvergenceError(
                "No network was found that meets the constraints and the infinite coefficients. Relax one of them."
            ) from None

    def _too_many_ties(self) -> DegeneracyError:
        return DegeneracyError(f"A simulated network passed {self.most_ties:,} ties. Check the coefficients.")

    def _direct_drawer(self) -> Callable[[np.random.SeedSequence], Ints]:
        plan, net = self._plan, self.space.net
        target, program = plan.target(self.coef, 0.0, self.most_ties), plan.evaluator.program
        kept = net.ties[~self.space.is_free(net.ties)]
        pieces, shared = (
            _in_pieces(plan.boxes, visits_all=program.n_shown > 0),
            plan.evaluator.state(kept[:0]),
        )

        def draw(seed: np.random.SeedSequence) -> Ints:
            # Only stepped terms write to the state, so without any the threads can share one.
            state = plan.evaluator.state(kept[:0]) if program.n_shown else shared
            stream, found, total = new_stream(seed), [kept], len(kept)
            out = np.empty((2 * net.n_edges + 1024, 2), np.int32)
            for boxes in pieces:
                self.runner.check()
                count = draw_boxes(program, state, target, plan.members, boxes, trial := stream.copy(), out)
                if (total := total + count) > self.most_ties:
                    raise self._too_many_ties()
                if count > len(out):
                    out = np.empty((count, 2), np.int32)
                    draw_boxes(program, state, target, plan.members, boxes, stream, out)
                found.append(out[:count].copy())
                stream = trial
            return np.concatenate(found)

        return draw


def _in_pieces(boxes: Ints, visits_all: bool) -> list[Ints]:
    """Cut boxes into strips of tails, and group those into pieces that each take a moment to draw."""
    work = 8 * PIECE if visits_all else 200 * PIECE
    height = np.maximum(1, work // boxes[:, 3].clip(min=1))
    counts = -(-boxes[:, 1] // height)
    strips, height = np.repeat(boxes, counts, axis=0), np.repeat(height, counts)
    above = (np.arange(len(strips)) - np.repeat(counts.cumsum() - counts, counts)) * height
    strips[:, 0] += above
    strips[:, 1] = np.minimum(height, strips[:, 1] - above)
    piece_of = (strips[:, 1] * strips[:, 3].clip(min=1).astype(np.int64)).cumsum() // work
    return [buffer(piece, np.int32) for piece in np.split(strips, np.flatnonzero(np.diff(piece_of)) + 1)]

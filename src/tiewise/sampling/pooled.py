"""Draw from a pool: its networks are independent, so each has chains of its own, and their statistics add up."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.evaluator import observed_totals
from tiewise.model.pooled import PooledSpace, columns_of
from tiewise.sampling.chain import ChainTrouble, attempt
from tiewise.sampling.pieces import Piece, is_open, pieces_of
from tiewise.sampling.runner import SECONDS_TO_WAKE, Runner
from tiewise.sampling.sample import correlation_times
from tiewise.sampling.sampler import MOST_TIES, N_CHAINS, SECONDS_PER_PROPOSAL, Sampler, ties_allowed
from tiewise.sampling.simulation import Simulation
from tiewise.terms.statistics import Statistics
from tiewise.terms.summed import shares

# Up to this many pieces are balanced by their own correlation times. More are dealt proposals by their ties.
MOST_BALANCED = 40
LEAST_TO_BALANCE, LONGEST_LOOK = 120, 256
# The ties that may be held at once, while the pieces' draws wait to be put together.
MOST_HELD = 2_000_000


class PooledSampler(Sampler, serves=PooledSpace):
    """Proposals are dealt out among the pieces, in proportion to the time that each needs to forget its state."""

    space: PooledSpace

    def __init__(
        self,
        space: PooledSpace,
        seed: np.random.SeedSequence,
        runner: Runner,
        most_ties: int = MOST_TIES,
        interval: int | None = None,
        effort: float = math.inf,
        n_chains: int | None = None,
    ) -> None:
        self.space, self.runner, self.most_ties, self.interval = space, runner, most_ties, interval
        self._seed, self.effort, self.n_chains = seed, effort, n_chains or N_CHAINS
        self._blocks: Sequence[Statistics] = ()
        self._pieces: list[Piece] = []
        self._samplers: list[Sampler] = []
        self.restart()

    def restart(self) -> None:
        for sampler in self._samplers:
            sampler.restart()
        self.correlation_time = 4.0 * max(self.space.net.n_edges, 16 * len(self.space.parts))

    def _sampler_of(self, piece: Piece, seed: np.random.SeedSequence) -> Sampler:
        # One network that runs away would hide in the total.
        watching = self.most_ties <= ties_allowed(self.space.net)
        most_ties = ties_allowed(self.space.net.parts[piece.part]) if watching else self.most_ties
        return Sampler(
            piece.space, seed, self.runner, most_ties + piece.space.net.n_edges, n_chains=self.n_chains
        )

    def aim(self, blocks: Sequence[Statistics], coef: Floats, burnin: int | None = None) -> None:
        if not self._pieces:
            self._pieces = pieces_of(self.space, blocks, coef)
            self._samplers = [
                *map(self._sampler_of, self._pieces, self._seed.spawn(len(self._pieces)), strict=True)
            ]
            # Formation may start without a new tie, so its share goes by the old ones too.
            self._balanced = np.array(
                [
                    max(sampler.correlation_time, 8 * piece.space.net.n_edges * (piece.side == "formation"))
                    for piece, sampler in zip(self._pieces, self._samplers, strict=True)
                ]
            )
        # The shares change only before a burn-in, so that every sample comes from one chain's rule.
        self._times: Floats = self._balanced / self._balanced.max(initial=0)
        if blocks != self._blocks:
            self._bind(blocks)
        steps = math.ceil(3 * self.correlation_time) if burnin is None else burnin
        self._deal(steps, lambda k, own: methodcaller("aim", self._own[k], coef[self._columns[k]], own))

    def _bind(self, blocks: Sequence[Statistics]) -> None:
        """The pool's statistics are the observed ones, plus how far each piece has moved from where it began."""
        bound, pool = [piece.bound(blocks) for piece in self._pieces], self.space.net
        self._blocks, self._own, self._columns = blocks, [own for own, _ in bound], [at for _, at in bound]
        self._observed = observed_totals(pool, blocks)
        nets = (piece.space.net for piece in self._pieces)
        self._origins = [observed_totals(net, own) for net, own in zip(nets, self._own, strict=True)]

    def _summed(self, values: Mapping[int, Floats], shape: tuple[int, ...]) -> Floats:
        totals = np.tile(self._observed, (*shape, 1))
        for k, own in values.items():
            totals[..., self._columns[k]] += own - self._origins[k]
        return totals

    def _deal(
        self, steps: int, order: Callable[[int, int], Callable[[Sampler], Any]], draws: int = 1
    ) -> dict[int, Any]:
        """Call on each piece's sampler the ``order`` for its number and its share of the steps."""
        dues = np.ceil(steps * self._times / self._times.sum())
        turns = [(sampler, order(k, int(dues[k]))) for k, sampler in enumerate(self._samplers)]
        if len(turns) < (count := N_CHAINS * self.runner.n_threads):
            done = [_taken(turns)]
        else:
            batches = [[turns[k] for k in batch] for batch in np.array_split(np.arange(len(turns)), count)]
            seconds = draws * steps * self.n_chains * SECONDS_PER_PROPOSAL / count
            done = self.runner.spread(_taken, batches, max(seconds, SECONDS_TO_WAKE))
        self._samplers = [sampler for batch in done for sampler, _ in batch]
        outcomes = [outcome for batch in done for _, outcome in batch]
        for k, outcome in enumerate(outcomes):
            if isinstance(outcome, ChainTrouble):
                raise type(outcome)(self._summed({k: outcome.statistics}, ()))
        return dict(enumerate(outcomes))

    def _burn(self, steps: int) -> None:
        self._deal(steps, lambda k, own: methodcaller("_burn", own))

    @property
    def _n_ties(self) -> int:
        return sum(sampler._n_ties for sampler in self._samplers)

    @property
    def statistics(self) -> Floats:
        return self._summed(dict(enumerate(s.statistics for s in self._samplers)), (self.n_chains,))

    def draw(self, count: int, interval: int) -> Floats:
        draws = self._deal(interval, lambda k, own: methodcaller("draw", count, own), count)
        if len(draws) <= MOST_BALANCED and count * self.n_chains >= LEAST_TO_BALANCE:
            slowest = [correlation_times(own[:, :LONGEST_LOOK]).max(initial=0.25) for own in draws.values()]
            self._balanced = self._times * np.sqrt(np.clip(slowest, 1, 16))
        return self._summed(draws, (self.n_chains, count))

    def observe[R](self, count: int, interval: int, look: Callable[[Ints], R]) -> list[list[R]]:
        seen: list[list[R]] = [[] for _ in range(self.n_chains)]
        at_once = max(1, MOST_HELD // (self.space.net.n_edges + 100 * len(self._pieces)) // self.n_chains)

        def of_chain(drawn: Mapping[int, list[list[Ints]]], length: int, chain: int) -> None:
            for draw in range(length):
                seen[chain].append(look(self._united([own[chain][draw] for own in drawn.values()])))

        for length in np.diff([*range(0, count, at_once), count]).tolist():
            drawn = self._deal(interval, partial(_ties_drawn, length), length)
            self.runner.map(partial(of_chain, drawn, length), range(self.n_chains))
        return seen

    def _united(self, drawn: Sequence[Ints]) -> Ints:
        ties = [part.ties for part in self.space.net.parts]
        for piece, own in zip(self._pieces, drawn, strict=True):
            ties[piece.part] = piece.merged(ties[piece.part], own)
        return self.space.net.united(ties)


def _taken[R](
    turns: Sequence[tuple[Sampler, Callable[[Sampler], R]]],
) -> list[tuple[Sampler, R | ChainTrouble]]:
    return [(sampler, attempt(order, sampler)) for sampler, order in turns]


def _ties_drawn(count: int, k: int, interval: int) -> Callable[[Sampler], list[list[Ints]]]:
    return methodcaller("observe", count, interval, lambda ties: ties)


class PooledSimulation(Simulation, serves=PooledSpace):
    space: PooledSpace

    @property
    def is_direct(self) -> bool:
        return self.is_independent

    def _direct_drawer(self) -> Callable[[np.random.SeedSequence], Ints]:
        pool, drawers = self.space.net, {}
        for k in (k for k, part in enumerate(self.space.parts) if is_open(part)):
            own = shares(self.blocks, k)
            coef = self.coef[columns_of(self.blocks, own)]
            part = Simulation(
                self.space.parts[k], own, coef, self.seed, self.runner, most_ties=self.most_ties
            )
            drawers[k] = part._direct_drawer()

        def draw(seed: np.random.SeedSequence) -> Ints:
            seeds = seed.spawn(len(pool.parts))
            return pool.united(
                [drawers[k](seeds[k]) if k in drawers else p.ties for k, p in enumerate(pool.parts)]
            )

        return draw

"""Draw from a pool: its networks are independent, so each has chains of its own, and their statistics add up."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.evaluator import Evaluator
from tiewise.model.pooled import PooledSpace, columns_of
from tiewise.sampling.chain import ChainTrouble
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import MOST_TIES, N_CHAINS, Sampler, ties_allowed
from tiewise.sampling.simulation import Simulation
from tiewise.terms.statistics import Statistics
from tiewise.terms.summed import shares

R = TypeVar("R")


def _open_parts(space: PooledSpace) -> list[int]:
    """Those in which something can change."""
    return [k for k, part in enumerate(space.parts) if part.n_observed + len(part.unobserved)]


class PooledSampler(Sampler, serves=PooledSpace):
    """Proposals are dealt out among the networks in proportion to the ties that each has to renew."""

    space: PooledSpace

    def __init__(
        self,
        space: PooledSpace,
        seed: np.random.SeedSequence,
        runner: Runner,
        most_ties: int = MOST_TIES,
        interval: int | None = None,
        effort: float = math.inf,
        n_chains: int = N_CHAINS,
    ) -> None:
        self.space, self.runner, self.interval, self.n_chains = space, runner, interval, n_chains
        self.effort = effort
        # A sampler that watches for runaways must do so in each network, which one alone would hide.
        watching = most_ties <= ties_allowed(space.net)
        seeds, spaces = seed.spawn(len(space.parts)), {k: space.parts[k] for k in _open_parts(space)}
        self._parts = {
            k: Sampler(
                part, seeds[k], runner, ties_allowed(part.net) if watching else most_ties, n_chains=n_chains
            )
            for k, part in spaces.items()
        }
        work = {k: sampler.correlation_time for k, sampler in self._parts.items()}
        self._first_time = sum(work.values())
        self._dues = {k: own / self._first_time for k, own in work.items()}
        self._blocks: Sequence[Statistics] = ()
        self.restart()

    def restart(self) -> None:
        self.correlation_time = self._first_time
        for sampler in self._parts.values():
            sampler.restart()

    def aim(self, blocks: Sequence[Statistics], coef: Floats, burnin: int | None = None) -> None:
        if blocks != self._blocks:
            self._blocks, self._own = blocks, [shares(blocks, k) for k in range(len(self.space.parts))]
            self._columns = [columns_of(blocks, own) for own in self._own]
            self._fixed = np.zeros(len(coef))
            for k, part in enumerate(self.space.net.parts):
                if k not in self._parts:
                    self._fixed[self._columns[k]] += Evaluator(part, self._own[k]).totals(part.ties)
        steps = math.ceil(3 * self.correlation_time) if burnin is None else burnin
        self._deal(steps, lambda k, own: self._parts[k].aim(self._own[k], coef[self._columns[k]], own))

    def _deal(self, steps: int, task: Callable[[int, int], R]) -> list[R]:
        """Run a task on each open part, with its share of the steps."""

        def attempt(k: int) -> R | ChainTrouble:
            try:
                return task(k, math.ceil(steps * self._dues[k]))
            except ChainTrouble as trouble:
                return trouble

        if len(self._parts) < max(self.runner.n_threads, N_CHAINS):
            outcomes = [*map(attempt, self._parts)]
        else:
            batches = np.array_split([*self._parts], min(len(self._parts), 4 * self.runner.n_threads))
            done = self.runner.map(lambda batch: [*map(attempt, batch.tolist())], batches)
            outcomes = [outcome for batch in done for outcome in batch]
        for k, outcome in zip(self._parts, outcomes, strict=True):
            if isinstance(outcome, ChainTrouble):
                totals, part = (
                    Evaluator(self.space.net, self._blocks).totals(self.space.net.ties),
                    self.space.parts[k],
                )
                totals[self._columns[k]] += outcome.statistics - Evaluator(part.net, self._own[k]).totals(
                    part.net.ties
                )
                raise type(outcome)(totals)
        return outcomes  # type: ignore[return-value]

    def _burn(self, steps: int) -> None:
        self._deal(steps, lambda k, own: self._parts[k]._burn(own))

    @property
    def _n_ties(self) -> int:
        return sum(sampler._n_ties for sampler in self._parts.values())

    @property
    def statistics(self) -> Floats:
        return self._summed([sampler.statistics for sampler in self._parts.values()], (self.n_chains,))

    def _summed(self, values: Sequence[Floats], shape: tuple[int, ...]) -> Floats:
        totals = np.tile(self._fixed, (*shape, 1))
        for k, own in zip(self._parts, values, strict=True):
            totals[..., self._columns[k]] += own
        return totals

    def draw(self, count: int, interval: int) -> Floats:
        draws = self._deal(interval, lambda k, own: self._parts[k].draw(count, own))
        return self._summed(draws, (self.n_chains, count))

    def observe(self, count: int, interval: int, look: Callable[[Ints], R]) -> list[list[R]]:
        pool, seen = self.space.net, list[list[R]]([] for _ in range(self.n_chains))
        at_once = max(1, 2_000_000 // (self._n_ties + 100 * len(self._parts)) // self.n_chains)

        def of_chain(drawn: dict[int, list[list[Ints]]], length: int, chain: int) -> None:
            for draw in range(length):
                ties = [drawn[k][chain][draw] if k in drawn else p.ties for k, p in enumerate(pool.parts)]
                seen[chain].append(look(pool.united(ties)))

        for length in np.diff([*range(0, count, at_once), count]).tolist():
            found = self._deal(interval, partial(self._ties_drawn, length))
            drawn = dict(zip(self._parts, found, strict=True))
            self.runner.map(partial(of_chain, drawn, length), range(self.n_chains))
        return seen

    def _ties_drawn(self, count: int, k: int, interval: int) -> list[list[Ints]]:
        return self._parts[k].observe(count, interval, lambda ties: ties)


class PooledSimulation(Simulation, serves=PooledSpace):
    space: PooledSpace

    def _direct_drawer(self) -> Callable[[np.random.SeedSequence], Ints]:
        pool, drawers = self.space.net, {}
        for k in _open_parts(self.space):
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

"""Several chains that tune themselves, burn in, and draw until their sample is worth a given size."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.proposals import BY_ODDS, N_GUESSES
from tiewise.engine.walker import TUNING
from tiewise.model.space import Space
from tiewise.model.special import Specialised
from tiewise.sampling.chain import Chain, ChainTrouble, OutOfBounds, RanAway, Stuck, TooSlow, attempt
from tiewise.sampling.moves import Move, choose_move, useful_guesses
from tiewise.sampling.plan import Plan
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import Sample
from tiewise.sampling.valued.plan import ValuedPlan
from tiewise.terms.statistics import Statistics

N_CHAINS = 4
MOST_TIES = 50_000_000
DRAWS_PER_CORRELATION_TIME = 4
# A chain is stuck if it takes longer to forget its state than to replace its ties this many times.
MOST_RENEWALS = 4000
# A kind of guess that earns less than this costs more to evaluate than it brings.
PROVING_SHARE = 0.12
LEAST_SHARE = 0.15
# A given interval is kept until the draws would crowd the memory.
MOST_UNTHINNED = 200_000
MOST_PENALTY = 40.0
# The proposals that a chain may spend before its correlation time is first measured.
FIRST_STAGE = 1e7
# Roughly, for the runner to judge what is worth a thread or a cluster.
SECONDS_PER_PROPOSAL = 1e-7
# However slow the chains, limited effort does not settle for a smaller effective size.
LEAST_USABLE = 16
LARGE_NODES, LARGE_TIES = 2000, 5000
# Past this many nodes and ties, two chains save more in burning in than four gain on more cores.
MOST_FOR_ALL_CHAINS = 25_000


def ties_allowed(net: Network) -> int:
    """More ties than this, in a model fitted to ``net``, mean that a chain has run away."""
    # A model that misses the number of zeros spreads the same total over more dyads.
    count = net.n_edges if net.response is None else int(np.abs(net.valued(net.ties)[:, 2]).sum())
    return min(4 * count + min(len(net.unobserved), 20 * count) + 200, MOST_TIES)


def is_large(net: Network) -> bool:
    """Whether samples of the usual sizes would take minutes."""
    return net.n_nodes >= LARGE_NODES and net.n_edges >= LARGE_TIES


def usual_effort(net: Network) -> float:
    """For models whose chains are often slow. It gives a network of 500 ties some 20 million proposals a sample."""
    return 6e7 * math.sqrt(max(net.n_edges, 500))


class Sampler(Specialised):
    """Chains over a space, which start at its network and persist from one set of coefficients to the next.

    Attributes
    ----------
    correlation_time
        The latest estimate of how many proposals are worth one independent draw.
    effort
        A sample ends early once its effective size times its proposals comes to this. So chains that are a
        hundred times slower get ten times the proposals, and give a tenth of the size.
    reach
        If given, a chain has run away once a statistic has moved this far, and by a quarter of its size.
    """

    reach: Floats | None = None
    least_size = LEAST_USABLE

    def __init__(
        self,
        space: Space,
        seed: np.random.SeedSequence,
        runner: Runner,
        most_ties: int = MOST_TIES,
        interval: int | None = None,
        effort: float = math.inf,
        n_chains: int | None = None,
    ) -> None:
        self.space, self.runner, self.most_ties, self.interval = space, runner, most_ties, interval
        self._seed, self.effort = seed, effort
        self.n_chains = n_chains or (
            2 if space.net.n_nodes + space.net.n_edges > MOST_FOR_ALL_CHAINS else N_CHAINS
        )
        self._plan: Plan | None = None
        self._useful = useful_guesses(space.net)
        self._proven = np.arange(N_GUESSES) == BY_ODDS
        self._shares = 1.0 * self._proven
        self._penalty, self._queues_kept = 2.0, True
        self.restart()

    def restart(self) -> None:
        """Go back to the space's own network."""
        self.chains: list[Chain] = []
        self.correlation_time = 4.0 * max(int(self.space.is_free(self.space.net.ties).sum()), 16)

    def aim(self, blocks: Sequence[Statistics], coef: Floats, burnin: int | None = None) -> None:
        """Turn to a distribution, and burn in. The proposal is tuned only while burning in."""
        is_new = self._plan is None or self._plan.blocks != blocks
        if is_new:
            self._plan = (ValuedPlan if self.space.reference else Plan)(self.space, blocks)
            for chain in self.chains:
                chain.load(self._plan, chain.ties())
        plan, is_new = self._plan, is_new or not self.chains
        assert plan is not None
        self.chains = self.chains or [
            Chain(plan, self.space.net.ties, s) for s in self._seed.spawn(self.n_chains)
        ]
        self._coef = coef
        if is_new:
            self._home = self.statistics.mean(axis=0)
        if burnin is None and self.space.net.n_nodes >= LARGE_NODES:
            self._settle()
        times = min(3, self.affordable / (4 * N_CHAINS))
        self._burn(math.ceil(times * self.correlation_time) if burnin is None else burnin)

    @property
    def affordable(self) -> float:
        """The effective size that the effort allows."""
        return max(self.least_size, math.sqrt(self.effort / self.correlation_time))

    def _settle(self) -> None:
        """Run until no statistic moves further than a random walk would. A large network may start hundreds of
        standard deviations away, which no fixed number of correlation times undoes."""
        spent = 0
        while spent < MOST_RENEWALS / 8 * (size := max(self._n_ties, self.space.net.n_nodes / 4)):
            interval = math.ceil(max(size / 6, spent / 40))
            self._burn(3 * interval)
            draws = self.draw(16, interval)
            spent += 19 * interval
            jitter = (np.diff(draws, 2, axis=1) ** 2).mean(axis=(0, 1)) / 2
            if ((draws[:, -1] - draws[:, 0]).mean(axis=0) ** 2 <= 3**2 * 15 * jitter / len(draws)).all():
                break
        self.correlation_time = max(self.correlation_time, 2 * self._n_ties)

    def _burn(self, steps: int) -> None:
        # Every kind of guess is tried again, at a share that it must beat to stay.
        trial = np.maximum(self._shares, PROVING_SHARE / 2 * self._useful)
        self._prepare(trial / trial.sum())
        for length in filter(None, [steps // 3, steps - steps // 3]):
            n_ties = self._n_ties
            for chain in self.chains:
                chain.walker.counters[TUNING] = 1
            self.draw(1, length)
            self._tune()
            if not 0.5 < (self._n_ties + 1) / (n_ties + 1) < 2:
                self._prepare(self._shares)

    def _prepare(self, shares: Floats) -> None:
        plan = self.chains[0].plan
        if not self._queues_kept:
            for chain in self.chains:
                chain.list_ties()
        self._shares, target = shares, plan.target(self._coef, self._penalty, self.most_ties)
        if isinstance(plan, ValuedPlan):
            self._move: Move = plan.move(self._coef, target, shares, [chain.ties() for chain in self.chains])
        else:
            self._move = choose_move(plan, target, shares, self._n_ties)
        self._queues_kept = self._move.keeps_queue

    def _tune(self) -> None:
        """Share the guesses out by how much the long-lived ties, which slow a chain down, owe to each kind."""
        credit = sum(chain.walker.credit for chain in self.chains) + 20 * self._shares
        for chain in self.chains:
            chain.walker.credit[:] = chain.walker.counters[TUNING] = 0
        # A kind that once mattered stays: the rare ties that need it may be absent just now.
        self._proven |= credit > PROVING_SHARE * credit.sum()
        shares = np.maximum(credit / credit.sum(), LEAST_SHARE) * self._proven
        self._shares[:] = shares / shares.sum()

    @property
    def statistics(self) -> Floats:
        """Where the chains are now, one row each."""
        return np.array([chain.statistics for chain in self.chains])

    @property
    def _n_ties(self) -> int:
        return sum(chain.n_free_ties for chain in self.chains) // len(self.chains)

    def _each[R](self, task: Callable[[Move, Chain], R], steps: float) -> list[R]:
        """``task`` may be copied to another process, so it should not hold the sampler."""
        while True:
            own = partial(attempt, task, self._move)
            outcomes = self.runner.advance(own, self.chains, steps * SECONDS_PER_PROPOSAL)
            troubles = [outcome for outcome in outcomes if isinstance(outcome, ChainTrouble)]
            if not troubles:
                return cast(list[R], outcomes)
            if not isinstance(troubles[0], OutOfBounds) or self._penalty > MOST_PENALTY:
                raise troubles[0]
            self._penalty += 1
            self._prepare(self._shares)

    def draw(self, count: int, interval: int) -> Floats:
        """Statistics as (chain, draw, statistic)."""
        if self.reach is None:
            return self._draw(count, interval)
        reach, parts = np.maximum(self.reach, np.abs(self._home) / 4), []
        stretch = math.ceil(max(8 * self._n_ties, 50_000) / interval)
        for first in range(0, count, stretch):
            parts.append(self._draw(min(stretch, count - first), interval))
            if (strayed := (np.abs(self.statistics - self._home) > reach).any(axis=1)).any():
                raise RanAway(self.statistics[strayed.argmax()])
        return np.concatenate(parts, axis=1)

    def _draw(self, count: int, interval: int) -> Floats:
        check = self.runner.check
        return np.stack(
            self._each(lambda move, chain: chain.advance(move, count, interval, check), count * interval)
        )

    def observe[R](self, count: int, interval: int, look: Callable[[Ints], R]) -> list[list[R]]:
        """For each chain, what ``look`` makes of the ties of ``count`` draws. It runs in the chain's task."""
        check = self.runner.check

        def task(move: Move, chain: Chain) -> list[R]:
            seen = []
            for _ in range(count):
                chain.advance(move, 1, interval, check)
                seen.append(look(chain.ties()))
            return seen

        # A look is taken to cost as much as ten thousand proposals.
        return self._each(task, count * (interval + 10_000))

    def sample(self, size: float, earlier: Sample | None = None, least_draws: int = 0) -> Sample:
        """Draw, or add to an ``earlier`` sample, until the slowest statistic's effective size is ``size``."""
        spacing = max(self.correlation_time / DRAWS_PER_CORRELATION_TIME, self._n_ties / 2, 4)
        interval = earlier.interval if earlier else self.interval or math.ceil(spacing)
        draws = earlier.draws if earlier else np.empty((self.n_chains, 0, self.statistics.shape[1]))
        burnt = 3 * self.correlation_time if earlier is None else np.inf
        while True:
            draws_each = max(1, self.correlation_time / interval)
            if self.effort < math.inf and not self.interval:
                least_draws = min(
                    least_draws, int(min(draws_each, DRAWS_PER_CORRELATION_TIME) * self.affordable)
                )
            wanted = max(1.05 * min(size, self.affordable) * draws_each, least_draws) / self.n_chains
            # Approach a large sample in stages, since the time that sets its length is itself an estimate.
            more = min(
                max(wanted - draws.shape[1], draws.shape[1] / 8, 8),
                max(3 * draws.shape[1], min(256, FIRST_STAGE / interval + 8)),
            )
            draws = np.concatenate([draws, self.draw(math.ceil(more), interval)], axis=1)
            sample = Sample(draws, interval)
            self.correlation_time = sample.slowest * interval
            if self.correlation_time > self.effort / LEAST_USABLE**2:
                raise TooSlow(sample)
            if self.correlation_time > max(MOST_RENEWALS * max(self._n_ties, 50), 100 * (self.interval or 0)):
                raise Stuck(sample.mean)
            if burnt < 2 * self.correlation_time:
                dropped = min(math.ceil((3 * self.correlation_time - burnt) / interval), draws.shape[1] // 2)
                draws, burnt = draws[:, dropped:], burnt + dropped * interval
                self._burn(math.ceil(self.correlation_time / 2))
            elif sample.size >= min(size, self.affordable) and len(sample.flat) >= least_draws:
                return sample
            may_thin = self.interval is None or len(sample.flat) > max(MOST_UNTHINNED, 2 * least_draws)
            if may_thin and sample.slowest > 3 * DRAWS_PER_CORRELATION_TIME:
                draws, interval = draws[:, 1 - draws.shape[1] % 2 :: 2], 2 * interval

"""The two samples from which a likelihood's slope and curvature follow."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import geometric_mean
from typing import NamedTuple, Protocol, Self

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Linear
from tiewise.model.space import Space
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import Sample
from tiewise.sampling.sampler import Sampler, ties_allowed
from tiewise.terms.statistics import Statistics


class Samples(NamedTuple):
    """The slope is the mean of ``given`` minus that of ``free``, and the information the reverse in covariance."""

    free: Sample
    given: Sample  # with the observed dyads held: simply the observed statistics if all dyads are observed


class Likelihood(Protocol):
    """All that Monte Carlo estimation and path sampling ask of a family. Sizes are effective sample sizes."""

    def aim(self, linear: Linear, like: Sequence[Samples] = ()) -> None:
        """Burn in at new coefficients, expecting to mix as in the samples ``like``, or else as lately."""

    def sample(self, size: float, earlier: Samples | None = None, least_draws: int = 0) -> Samples:
        """Draw, or add to earlier samples at the same coefficients. Raises ``ChainTrouble`` if that fails."""

    def restart(self) -> None:
        """Go back to the observed network."""


class NetworkLikelihood:
    """The face-value likelihood of one binary network."""

    def __init__(
        self,
        space: Space,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        most_ties: int = 0,
        effort: float = math.inf,
        n_estimated: int = 0,
    ) -> None:
        self._samplers = [
            Sampler(part, own_seed, runner, max(most_ties, ties_allowed(space.net)), interval, effort)
            for part, own_seed in zip(filter(None, [space, space.given]), seed.spawn(2), strict=False)
        ]
        for sampler in self._samplers:
            # The inverse of a covariance needs more draws than it has rows.
            sampler.least_size = max(sampler.least_size, 4 * n_estimated)

        @lru_cache(1)
        def observed(blocks: tuple[Statistics, ...]) -> Sample:
            return Sample.exactly(observed_totals(space.net, blocks))

        self._observed: Callable[[tuple[Statistics, ...]], Sample] = observed

    def given(self, statistics: Floats) -> Self:
        """Take these statistics as the observed ones."""
        self._observed = lambda _: Sample.exactly(statistics)
        return self

    def aim(self, linear: Linear, like: Sequence[Samples] = ()) -> None:
        self._blocks = linear.blocks
        for part, sampler in enumerate(self._samplers):
            if like:
                times = [samples[part].slowest * samples[part].interval for samples in like]
                sampler.correlation_time = geometric_mean(times)
            sampler.aim(linear.blocks, linear.coef)

    def sample(self, size: float, earlier: Samples | None = None, least_draws: int = 0) -> Samples:
        free, *given = (
            sampler.sample(size, earlier[part] if earlier else None, least_draws)
            for part, sampler in enumerate(self._samplers)
        )
        return Samples(free, given[0] if given else self._observed(self._blocks))

    def glimpse(self, linear: Linear, count: int, interval: int) -> Samples:
        """Go on at new coefficients for ``count`` draws a chain, without waiting for the chains to settle."""
        for sampler in self._samplers:
            sampler.aim(linear.blocks, linear.coef, count * interval // 3)
        free, *given = (Sample(sampler.draw(count, interval), interval) for sampler in self._samplers)
        return Samples(free, given[0] if given else self._observed(linear.blocks))

    def ties(self) -> Ints:
        """Of the first free chain."""
        return self._samplers[0].chains[0].ties()

    def tether(self, reach: Floats | None) -> None:
        """From now on, a free chain has run away if a statistic strays this far from where the chains are."""
        self._samplers[0].reach = reach

    def gather(self, leader: int) -> None:
        """Put every free chain where one of them is."""
        self.place(self._samplers[0].chains[leader].ties())

    def place(self, ties: Ints) -> None:
        """Put every free chain at a network. Each keeps its own random stream."""
        for chain in self._samplers[0].chains:
            chain.load(chain.plan, ties)

    def restart(self) -> None:
        for sampler in self._samplers:
            sampler.restart()

"""The sample that diagnostics read, and the ways in which a family can draw one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators.likelihood import Likelihood
from tiewise.model.model import Linear, Model
from tiewise.sampling.chain import ChainTrouble, RanAway
from tiewise.sampling.sample import Sample
from tiewise.sampling.sampler import N_CHAINS, Sampler

MOST_WATCHED = 400


@dataclass(frozen=True)
class Trace:
    """Statistics drawn at an estimate, and the values that they should match.

    Attributes
    ----------
    free
        The draws. An ``interval`` of 0 means that they are independent.
    given
        The observed values, as one draw, or draws of them where part of the data is imputed.
    trouble
        Why the draws stop short of a usable sample, if they do.
    """

    names: Sequence[str]
    free: Sample
    given: Sample
    trouble: Literal["", "ran away", "stuck"] = ""

    @property
    def deviations(self) -> Floats:
        """Simulated minus observed, as (chain, draw, statistic)."""
        return self.free.draws - self.given.mean

    def estimated(self, model: Model, theta: Floats) -> Trace:
        """From the model's statistics to those that the estimate matches: one for each free parameter."""
        free = ~model.offsets & np.isfinite(theta)
        projection = model.at(theta).jacobian[:, free]
        drawn, given = (Sample(part.draws @ projection, part.interval) for part in (self.free, self.given))
        return replace(self, names=[*np.array(model.names, object)[free]], free=drawn, given=given)


def of_independent(names: Sequence[str], free: Floats, given: Floats) -> Trace:
    """Rows of independent draws, dealt into chains."""
    chains = free[: len(free) // N_CHAINS * N_CHAINS].reshape(N_CHAINS, -1, free.shape[1])
    return Trace(names, Sample(chains), Sample(given[None]))


def of_likelihood(linear: Linear, likelihood: Likelihood, size: int) -> Trace:
    """Raises ``ChainTrouble`` if the chains give no usable sample."""
    likelihood.aim(linear)
    return Trace(linear.names, *likelihood.sample(size, None, size))


def of_trouble(linear: Linear, sampler: Sampler, observed: Floats, trouble: ChainTrouble) -> Trace:
    """Watch fresh chains leave the observed network, for as long as they last."""
    ran_away = isinstance(trouble, RanAway)
    interval = max(int(sampler.correlation_time * (0.05 if ran_away else 25)), 1)
    draws = [np.tile(observed, (sampler.n_chains, 1, 1))]
    with suppress(ChainTrouble):
        sampler.aim(linear.blocks, linear.coef, burnin=0)
        while len(draws) < MOST_WATCHED:
            draws.append(sampler.draw(1, interval))
    draws.append(sampler.statistics[:, None])
    sample = Sample(np.concatenate(draws, axis=1), interval)
    return Trace(linear.names, sample, Sample.exactly(observed), "ran away" if ran_away else "stuck")

"""What a fit can ask of any family whose networks have weights exponential in their statistics."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.pool import Pool
from tiewise.estimators.likelihood import Likelihood, NetworkLikelihood
from tiewise.model.evaluator import observed_totals
from tiewise.results import traces
from tiewise.results.process import Ability, Draws, Process
from tiewise.sampling.chain import ChainTrouble
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import Sampler, ties_allowed


@dataclass(frozen=True)
class Exponential(Process):
    """Its ties have conditional probabilities, its unobserved dyads can be imputed, and it is drawn by chains.

    A family that changes the weights overrides ``draws``, ``likelihood``, ``sampler`` and ``penalty``.
    """

    def obstacle(self, ability: Ability) -> str:
        space = self.model.space
        is_bounded_pool = bool(space.bounds) and isinstance(space.net, Pool)
        if ability == "conditionals" and (space.keeps or is_bounded_pool):
            return (
                f"Under the constraints {space.label}, a tie cannot always change on its own, so it has no "
                "probability given the rest of the network. predict() simulates tie probabilities instead."
            )
        if ability == "refit" and type(self).refit is Process.refit:
            return super().obstacle(ability)
        if ability == "refit" and (space.keeps or space.observation):
            return f"Under the constraints {space.label}, dyads cannot be held out. Compare by gof() instead."
        return ""

    def likelihood(self, seed: np.random.SeedSequence, runner: Runner) -> Likelihood:
        return NetworkLikelihood(self.model.space, seed, runner, None)

    def sampler(self, seed: np.random.SeedSequence, runner: Runner) -> Sampler:
        return Sampler(self.model.space, seed, runner, ties_allowed(self.model.net))

    def imputations(self, theta: Floats, seed: np.random.SeedSequence, runner: Runner) -> Draws:
        """Networks in which only what was not observed changes."""
        space = self.model.space
        given = replace(self, model=replace(self.model, space=space.given or space.only(space.unobserved)))
        return given.draws(theta, seed, runner, None, None)

    def observations[R](
        self,
        theta: Floats,
        count: int,
        look: Callable[[Any], R],
        seed: np.random.SeedSequence,
        runner: Runner,
    ) -> list[R]:
        if self.model.space.given is None:
            return super().observations(theta, count, look, seed, runner)
        return self.imputations(theta, seed, runner).observe(count, look)

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> traces.Trace:
        model, linear = self.model, self.model.at(theta)
        if model.independent:
            return super().trace(theta, size, seed, runner)
        try:
            trace = traces.of_likelihood(linear, self.likelihood(seed, runner), size)
        except ChainTrouble as trouble:
            observed = observed_totals(model.net, linear.blocks)
            trace = traces.of_trouble(linear, self.sampler(seed, runner), observed, trouble)
        return trace.estimated(model, theta)

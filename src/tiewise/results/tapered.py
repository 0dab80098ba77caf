"""A tapered ERGM as a fit sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.storage import saved_as
from tiewise.errors import listing
from tiewise.estimators.likelihood import Likelihood, NetworkLikelihood
from tiewise.model.model import Model
from tiewise.model.taper import Taper, held
from tiewise.results import traces
from tiewise.results.exponential import Exponential
from tiewise.results.process import Ability
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import usual_effort
from tiewise.sampling.simulation import Simulation


@dataclass(frozen=True)
class _Draws:
    """A simulation without the columns of its penalty."""

    simulation: Simulation
    n_hidden: int

    def observe[R](self, count: int, look: Callable[[Ints], R]) -> list[R]:
        return self.simulation.observe(count, look)

    def statistics(self, count: int) -> Floats:
        values = self.simulation.statistics(count)
        return values[:, : values.shape[1] - self.n_hidden]


class _Penalised(Exponential):
    def likelihood(self, seed: np.random.SeedSequence, runner: Runner) -> Likelihood:
        """Diagnostics should see more than the fit did."""
        return NetworkLikelihood(
            self.model.space, seed, runner, None, effort=4 * usual_effort(self.model.net)
        )


@saved_as("tapered")
@dataclass(frozen=True)
class Tapered(Exponential):
    taper: Taper
    family = "Tapered ERGM"

    @cached_property
    def penalised(self) -> Model:
        return self.taper.applied(self.model)

    @property
    def independent(self) -> bool:
        return self.penalised.independent

    def tapering(self) -> pd.DataFrame:
        tau, centre = self.taper.tau[self.taper.on], self.taper.centre[self.taper.on]
        columns = {"tau": tau, "centre": centre, "r": (tau * np.abs(centre).clip(min=1)) ** -0.5}
        return pd.DataFrame(columns, np.array(self.model.names, object)[self.taper.on])

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> _Draws:
        linear = self.penalised.at(whole := held(theta, self.penalised))
        simulation = Simulation(
            self.model.space,
            linear.blocks,
            linear.coef,
            seed,
            runner,
            interval,
            burnin,
            effort=usual_effort(self.model.net),
        )
        return _Draws(simulation, len(whole) - len(theta))

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> traces.Trace:
        if self.independent:
            return super().trace(theta, size, seed, runner)
        return _Penalised(self.penalised).trace(held(theta, self.penalised), size, seed, runner)

    def obstacle(self, ability: Ability) -> str:
        curved = [
            block.parameters[0]
            for block, place in self.model.parts()
            if block.curve and self.taper.on[place].any()
        ]
        if ability == "conditionals" and curved:
            return (
                f"Conditional tie probabilities are not computed where a curved term is tapered ({listing(curved)}). "
                "Fit again with the decay fixed at its estimate. predict() simulates tie probabilities as it is."
            )
        return super().obstacle(ability)

    def penalty(self, theta: Floats) -> Callable[[Floats], Floats]:
        jacobian = self.model.at(theta).jacobian
        return lambda statistics: self.taper.penalty(statistics @ jacobian)

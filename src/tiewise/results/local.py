"""Fits with local dependence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.partition import Partition
from tiewise.data.storage import saved_as
from tiewise.errors import DataError, listing, suggestion
from tiewise.estimators.estimate import Estimate
from tiewise.model.evaluator import Evaluator
from tiewise.model.local import BETWEEN, WITHIN, between_data, joined_model
from tiewise.model.model import Model
from tiewise.results import predictions
from tiewise.results.contrasts import Contrast
from tiewise.results.exponential import Exponential
from tiewise.results.fit import Fit
from tiewise.results.pooled.fit import PooledFit
from tiewise.results.pooled.process import Pooled
from tiewise.results.process import Ability, Process
from tiewise.results.traces import Trace
from tiewise.sampling.local import LocalDraws
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import Sample
from tiewise.sampling.simulation import Simulation

_OBSTACLES: dict[Ability, str] = {
    "conditionals": "",
    "averages": "Effects within and between blocks are averaged over different dyads. Use each fit's .within instead.",
}


@saved_as("local dependence")
@dataclass(frozen=True)
class LocalDependence(Process):
    """``within`` is bound to the pool of blocks and ``between`` to the network. ``found`` blocks were estimated."""

    partition: Partition
    within: Model
    between: Model
    found: bool
    family = "Locally dependent ERGM"

    @classmethod
    def from_recipe(cls, blocks: str, within: Model, between: Model, found: bool) -> Self:
        partition = Partition(between.net, blocks)
        return cls(joined_model(partition, within, between), partition, within, between, found)

    def recipe(self) -> dict[str, Any]:
        models = {"within": self.within, "between": self.between}
        return {"blocks": self.partition.attribute, **models, "found": self.found}

    def factors(self, theta: Floats) -> list[tuple[Model, Floats]]:
        return list(zip((self.within, self.between), np.split(theta, [len(self.within.names)]), strict=True))

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> LocalDraws:
        sides = [
            Simulation(model.space, *model.at(own)[:2], own_seed, runner, interval, burnin)
            for (model, own), own_seed in zip(self.factors(theta), seed.spawn(2), strict=True)
        ]
        return LocalDraws(self.partition, *sides)

    def obstacle(self, ability: Ability) -> str:
        return _OBSTACLES.get(ability, super().obstacle(ability))

    def colour(self) -> str:
        return self.partition.attribute

    def mismatch(self, other: Process) -> str:
        if not isinstance(other, LocalDependence):
            return (
                "only one of the two has blocks that were estimated, and its likelihood does not pay for them. "
                "Compare their goodness of fit instead."
            ) * self.found
        same = np.array_equal(self.partition.codes, other.partition.codes)
        return (
            "its blocks differ from model 1's. Fit both with the same blocks=, or compare their goodness of fit."
        ) * (not same)

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> Trace:
        """The chains within blocks, and beside each of their draws a direct one of the ties between."""
        (_, inside), (_, across) = self.factors(theta)
        chains, ties = Pooled(self.within).trace(inside, size, seed, runner), self.model.net.ties
        shape, draws = chains.free.draws.shape[:2], self.draws(theta, seed, runner, None, None)
        observed = Evaluator(self.model.net, draws.between.blocks).totals(
            ties[~self.partition.is_inside(ties)]
        )
        drawn = Sample(draws.between_statistics(shape[0] * shape[1]).reshape(*shape, -1))
        direct = Trace([], drawn, Sample.exactly(observed)).estimated(self.between, across)
        free, given = (
            replace(first, draws=np.dstack([first.draws, second.draws]))
            for first, second in ((chains.free, direct.free), (chains.given, direct.given))
        )
        names = np.array(self.model.names, object)[~self.model.offsets & np.isfinite(theta)]
        return Trace([*names], free, given, chains.trouble)


@saved_as("local fit")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LocalFit(Fit):
    """A fit with local dependence. Its simulations, goodness of fit and predictions keep the blocks as they are."""

    process: LocalDependence
    within_estimate: Estimate
    certainty: Floats
    bias: Floats | float = 0.0

    @property
    def corrected(self) -> pd.Series:
        """The coefficients less the bias that finding the blocks gives them."""
        return self.coef - self.bias

    @property
    def formula(self) -> str:
        return f"{WITHIN}(~{self.process.within.formula}) + {BETWEEN}(~{self.process.between.formula})"

    @property
    def blocks(self) -> pd.DataFrame:
        """By node id: the ``block``, and the ``probability`` of it under the block model, or 1 if it was given."""
        labels = self.network.attribute(self.process.partition.attribute).array
        return pd.DataFrame({"block": labels, "probability": self.certainty}, self.network.ids.rename("id"))

    def _side(self, process: Process, estimate: Estimate, prefix: str) -> dict[str, Any]:
        n_obs, infinite = process.model.space.n_observed, self.infinite.items()
        return {
            **{name: getattr(self, name) for name in ("method", "likelihood", "seed", "settings")},
            "process": process,
            "estimate": estimate,
            "n_obs": n_obs,
            "n_bic": n_obs,
            "infinite": {name.removeprefix(prefix): why for name, why in infinite if name.startswith(prefix)},
        }

    @cached_property
    def within(self) -> PooledFit:
        """The fit to the blocks alone, as a sample of networks. It has ``gof_by_network``, for one."""
        return PooledFit(**self._side(Pooled(self.process.within), self.within_estimate, f"{WITHIN}~"))

    def _between_on(self, model: Model) -> Fit:
        theta, first = self.process.factors(self.estimate.theta)[1][1], self.within.df
        estimate = Estimate(theta, self.estimate.cov[first:, first:])
        return Fit(**self._side(Exponential(model), estimate, f"{BETWEEN}~"))

    @cached_property
    def _between(self) -> Fit:
        """For averages over the dyads between blocks."""
        net, constraint = between_data(self.process.partition, self.process.within.net)
        return self._between_on(Model.bind(net, self.process.between.formula, constraint))

    def _prefixed(self, within: Any, between: Any) -> Any:
        return pd.concat([within.add_prefix(f"{WITHIN}~", axis=0), between.add_prefix(f"{BETWEEN}~", axis=0)])

    def vif(self) -> pd.Series:
        """Variance inflation factors, among the terms within blocks and among those between."""
        factors: pd.Series = self._prefixed(self.within.vif(), self._between_on(self.process.between).vif())
        return factors

    def marginal_effects(self, level: float = 0.95, *, progress: bool = True) -> pd.DataFrame:
        """As for any fit. A term's effect and ``baseline`` are averages over the dyads of its own side."""
        within, between = (
            fit.marginal_effects(level, progress=progress) for fit in (self.within, self._between)
        )
        frame: pd.DataFrame = self._prefixed(within, between)
        frame.attrs["dyads"] = (
            f"{within.attrs['dyads']} within blocks, whose baseline is {self.within.baseline:.3g}, or "
            f"{between.attrs['dyads']} between them, whose baseline is {self._between.baseline:.3g}"
        )
        return frame

    def _side_of(self, names: Sequence[str]) -> str:
        for name in names:
            if not str(name).startswith((f"{WITHIN}~", f"{BETWEEN}~")):
                hint = suggestion(f"{WITHIN}~{name}", self.coef.index)
                raise DataError(f"{name!r} is none of the coefficients {listing(self.coef.index, 30)}.{hint}")
        if len(sides := {name.partition("~")[0] for name in names}) != 1:
            raise DataError(
                "A dyad is within a block or between two, so name the coefficients of one side only."
            )
        return sides.pop()

    def moderation(
        self,
        term: str,
        by: str,
        at: Sequence[float] | None = None,
        *,
        interaction: str | None = None,
        level: float = 0.95,
    ) -> Contrast:
        """As for any fit, over the dyads of the side that the terms belong to."""
        side = self._side_of([term, by, interaction or by])
        term, by, product = (name.partition("~")[2] for name in (term, by, interaction or ""))
        fit = self.within if side == WITHIN else self._between
        return fit.moderation(term, by, at, interaction=product or None, level=level)

    def probability(self, scenarios: predictions.Scenarios, level: float = 0.95) -> pd.DataFrame:
        """As for any fit. The scenarios name coefficients of one side, whose ``edges`` is 1 unless it is given."""
        frame = predictions.scenario_frame(scenarios)
        if (edges := f"{self._side_of([*frame])}~edges") in self.coef.index:
            frame = frame.assign(**{edges: frame[edges].fillna(1) if edges in frame else 1})
        return super().probability(frame, level)

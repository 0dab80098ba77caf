"""The result of fitting a joint model: a fit that also knows of outcomes and of units' effects."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.data.messages import check_choice
from tiewise.data.storage import saved_as
from tiewise.errors import DataError, NotApplicableError
from tiewise.estimators.joint.point import Point
from tiewise.estimators.joint.regression import LEAST_DECIDED, Regression
from tiewise.options import check_between, check_count
from tiewise.results import predictions
from tiewise.results.fit import Fit
from tiewise.results.joint.predictions import OfTies, OfUnits, Predictions
from tiewise.results.joint.process import Joint
from tiewise.results.joint.spillover import Intervention
from tiewise.results.process import Output
from tiewise.sampling.joint.chains import JointDraws
from tiewise.sampling.joint.configuration import Configuration
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.reading import FormulaLike

Target = Literal["x", "y", "z"]


@saved_as("joint fit")
class JointFit(Fit):
    """A fitted joint model. ``interval`` and ``burnin`` count sweeps, each of which draws every variable once."""

    process: Joint
    _has_conditionals = True

    @property
    def bias(self) -> pd.Series:
        """The mean of the bootstrap's refits minus the estimate, or NaN."""
        return self._for_free(np.nan if self.process.bias is None else self.process.bias, "bias")

    @property
    def corrected(self) -> pd.Series:
        """The estimates less any bootstrap bias. Intervals and tests are centred on these, and draws made at them."""
        return self.coef - self.bias.fillna(0).to_numpy()

    @property
    def unit_effects(self) -> pd.DataFrame:
        """The effects of ``degrees`` by id: ``degree``, or ``out`` and ``in`` with the last finite ``in`` at 0."""
        effects = self.process.effects
        if effects is None:
            raise NotApplicableError(
                "This model has no effects of units. Add the term `degrees`, with random ties."
            )
        shown = np.where(np.abs(effects) < LEAST_DECIDED, effects, np.copysign(np.inf, effects))
        return pd.DataFrame(
            shown.T, self.network.ids.rename("id"), ["out", "in"] if self.network.directed else ["degree"]
        )

    @property
    def df(self) -> int:
        """The number of finite estimates, the units' effects included."""
        if self.process.effects is None:
            return super().df
        return super().df + int(np.isfinite(self.unit_effects.to_numpy()).sum()) - self.network.directed

    @property
    def null_deviance(self) -> float:
        """With every coefficient and effect at zero."""
        model = self.process.model
        return -2 * Point(Regression(Configuration(model)), np.zeros(len(model.terms)), None).loglik

    def simulate(
        self,
        nsim: int = 1,
        output: Output = "network",
        monitor: FormulaLike | None = None,
        *,
        interval: int | None = None,
        burnin: int | None = None,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Any:
        """Draw networks, each with its own x and y, or their statistics. See :func:`tiewise.simulate_iglm`."""
        with Runner(n_jobs, progress) as runner:
            theta, root = self.estimate.theta, seed_sequence(seed)
            return self.process.simulate(theta, nsim, output, monitor, interval, burnin, root, runner)

    def predict(
        self,
        dyads: Iterable[Any] | None = None,
        *,
        target: Target | None = None,
        node: Any = None,
        sample: int | None = None,
        conditional: bool | None = None,
        level: float | None = None,
        nsim: int = 1000,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Means of the ties (``source``, ``target``, ``p``) or of an attribute (``id``, ``observed``, ``mean``).

        Parameters
        ----------
        target
            ``"x"``, ``"y"``, or ``"z"`` for the ties. The default is the ties, or y if they are fixed.
        dyads, node, sample
            For ties: pairs of ids, the id of a node, or a number of random dyads. The default is every dyad.
        conditional
            By default all else is held as observed. ``False`` averages over ``nsim`` simulated populations.
        seed
            The default is the fit's own, so that one fit gives one answer.
        """
        population = self.process.model.population
        target = ("y" if population.fix_z else "z") if target is None else target
        check_choice("target", target, Target)
        if {"x": population.x.fixed, "y": False, "z": population.fix_z}[target]:
            raise NotApplicableError(
                f"This model holds {target} fixed, so it does not predict it. Use target='y'."
            )
        if target != "z" and any(choice is not None for choice in (dyads, node, sample)):
            raise DataError(f"dyads=, node= and sample= choose ties, so leave them out to predict {target}.")
        source = self, self.process, self.estimate.theta
        wanted: Predictions = (
            OfTies(
                *source,
                predictions.chosen_dyads(
                    self.network, dyads, node, sample, self.seed if seed is None else seed
                ),
            )
            if target == "z"
            else OfUnits(*source, "xy".index(target))
        )
        return self._predicted(wanted, conditional, level, nsim, seed, n_jobs, progress)

    def _conditional(self, wanted: Predictions, level: float | None) -> pd.DataFrame:
        return wanted.conditional(level)

    def _simulated(self, wanted: Predictions, draws: JointDraws, nsim: int) -> pd.DataFrame:
        return wanted.marginal(draws, nsim)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """What one more unit of each statistic multiplies the odds of a tie or of a binary value by, given all else."""
        population = self.process.model.population
        if others := [v for v in population.variables if v.family != "binomial" and not v.fixed]:
            raise NotApplicableError(
                f"{others[0].column} is {others[0].family}, so its terms' coefficients are not log-odds. "
                "spillover() gives effects on the scale of the outcome."
            )
        return super().odds_ratios(level)

    def spillover(
        self,
        units: Iterable[Any] | None = None,
        value: float = 1,
        baseline: float | None = None,
        *,
        hold_ties: bool = True,
        level: float = 0.95,
        nsim: int = 400,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """The expected change in the sum of the outcomes when the x of chosen units is set to ``value``.

        Parameters
        ----------
        units
            Their ids. The default is all. The other units keep their observed x.
        baseline
            The x that they are compared at. The default is their observed one.
        hold_ties
            Whether the ties stay as observed, or respond too.

        Returns
        -------
        DataFrame
            ``direct`` is what each chosen unit's own x does to its own y while all else stays as at baseline.
            ``spillover`` is the rest of the ``total``, and falls on the chosen units and on the others. Each has
            an ``effect``, its ``se`` and interval, and ``per_unit``, which divides it by the ``units`` concerned.
        """
        check_between(0, 1, level=level)
        check_count(16, nsim=nsim)
        if self.process.model.population.x.column is None:
            raise NotApplicableError("This model has no predictor to set. Fit it with x=.")
        if not isinstance(value, Real) or not isinstance(baseline, Real | None):
            raise DataError("value= and baseline= each take one number.")
        ids = self.network.ids if units is None else [units] if np.isscalar(units) else list(units)
        if not len(ids) or any(isinstance(id, bool | np.bool_) for id in ids):
            raise DataError("units= takes one or more node ids. For a mask, give net.ids[mask].")
        chosen = np.isin(np.arange(self.network.n_nodes), self.network.positions(ids))
        with Runner(n_jobs, progress) as runner:
            worlds = Intervention(self.process.corrected, chosen, value, baseline, hold_ties)
            theta = self.corrected.to_numpy()
            return worlds.table(theta, self.estimate, nsim, level, seed_sequence(seed), runner)

"""The means of a joint model's ties or attributes: given all else, or over simulated populations."""

import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from tiewise.arrays import Floats, Ints
from tiewise.errors import NotApplicableError
from tiewise.estimators.joint.point import conditional_mean
from tiewise.options import check_between
from tiewise.results.joint.process import Joint
from tiewise.results.record import Record
from tiewise.sampling.joint.chains import Chain, JointDraws
from tiewise.sampling.joint.configuration import Configuration


@dataclass(frozen=True)
class Predictions:
    fit: Record

    @property
    def process(self) -> Joint:
        assert isinstance(self.fit.process, Joint)
        return self.fit.process

    def _predictors(self, state: Configuration) -> tuple[Floats, Floats]:
        """The slopes in the coefficients, and the linear predictors."""
        raise NotImplementedError

    def _mean(self, eta: Floats) -> Floats:
        raise NotImplementedError

    def _frame(self, means: Floats) -> pd.DataFrame:
        raise NotImplementedError

    def conditional(self, level: float | None) -> pd.DataFrame:
        """An interval is found on the linear predictor, and centred as those of the coefficients are."""
        rows, eta = self._predictors(Configuration(self.process.model))
        frame = self._frame(self._mean(eta))
        if level is None:
            return frame
        check_between(0, 1, level=level)
        error = np.sqrt(((rows @ self.fit.estimate.cov) * rows).sum(axis=1))
        centre = eta + rows @ (self.fit.corrected - self.fit.coef).to_numpy()
        low, high, lower, upper = (
            self._mean(centre + sign * size * error)
            for size in (1e-4, ndtri((1 + level) / 2))
            for sign in (-1, 1)
        )
        return frame.assign(se=(high - low) / 2e-4, lower=lower, upper=upper)

    def marginal(self, draws: JointDraws, nsim: int) -> pd.DataFrame:
        # Each chain has its own sum, so that the order of threads does not matter.
        sums, lock = [np.zeros(1) for _ in draws.chains], threading.Lock()

        def add(chain: Chain) -> None:
            own = self._mean(self._predictors(chain)[1])
            with lock:
                sums[chain.number] = sums[chain.number] + own

        draws.visit(nsim, add)
        return self._frame(np.asarray(sum(sums)) / nsim)


@dataclass(frozen=True)
class OfUnits(Predictions):
    variable: int

    def _predictors(self, state: Configuration) -> tuple[Floats, Floats]:
        rows, law = state.unit_rows(self.variable), self.process.law(self.fit.estimate.theta)
        eta = rows @ law.coef
        if len(law.taper):
            gaps = 2 * (state.statistics - law.centre) + (1 - 2 * state.values[self.variable, :, None]) * rows
            eta -= rows * gaps @ law.taper
        return rows, eta

    def _mean(self, eta: Floats) -> Floats:
        return conditional_mean(self.process.model.population.variables[self.variable], eta)

    def _frame(self, means: Floats) -> pd.DataFrame:
        net, column = self.fit.network, self.process.model.population.variables[self.variable].column
        return pd.DataFrame({"id": net.ids, "observed": net.attribute(str(column)).to_numpy(), "mean": means})


@dataclass(frozen=True)
class OfTies(Predictions):
    """A tie that the model holds fixed has its observed state."""

    dyads: Ints

    def conditional(self, level: float | None) -> pd.DataFrame:
        if level is not None and self.process.effects is not None:
            raise NotApplicableError(
                "The effects of `degrees` have no standard errors, so neither do tie probabilities. Leave out level=."
            )
        return super().conditional(level)

    def _predictors(self, state: Configuration) -> tuple[Floats, Floats]:
        model, effects, net = self.process.model, self.process.effects, self.fit.network
        dyads = self.dyads if net.directed else np.sort(self.dyads, axis=1)
        rows = state.pair_rows(dyads)
        eta = rows @ self.fit.estimate.theta + model.offsets_of(dyads)
        if effects is not None:
            eta += model.pairs(dyads).of(effects.ravel())
        if model.population.fix_z_alocal:
            observed = np.where(np.isin(net.keys(dyads), net.keys(net.ties)), np.inf, -np.inf)
            eta = np.where(model.population.overlaps(dyads), eta, observed)
        return rows, eta

    def _mean(self, eta: Floats) -> Floats:
        return np.asarray(expit(eta))

    def _frame(self, means: Floats) -> pd.DataFrame:
        return self.fit.network.named(self.dyads).assign(p=means)

"""The means of a joint model's ties or attributes: given all else, or over simulated populations."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from tiewise.arrays import Floats, Ints
from tiewise.errors import NotApplicableError
from tiewise.estimators.joint.point import conditional_mean
from tiewise.model.pairs import Pairs
from tiewise.options import check_between
from tiewise.results.joint.process import Joint
from tiewise.results.record import Record
from tiewise.sampling.joint.chains import Chain, JointDraws
from tiewise.sampling.joint.configuration import Configuration


@dataclass(frozen=True)
class Predictions:
    fit: Record
    process: Joint
    coef: Floats

    def _predictors(self, state: Configuration) -> Floats:
        raise NotImplementedError

    def _rows(self, state: Configuration) -> Floats:
        """The predictors' slopes in the coefficients."""
        raise NotImplementedError

    def _mean(self, eta: Floats) -> Floats:
        raise NotImplementedError

    def _frame(self, means: Floats) -> pd.DataFrame:
        raise NotImplementedError

    def conditional(self, level: float | None) -> pd.DataFrame:
        """An interval is found on the linear predictor, and centred as those of the coefficients are."""
        state = Configuration(self.process.model)
        eta = self._predictors(state)
        frame = self._frame(self._mean(eta))
        if level is None:
            return frame
        check_between(0, 1, level=level)
        rows = self._rows(state)
        error = self.fit.estimate.errors_of(rows)
        centre = eta + rows @ (self.fit.corrected - self.fit.coef).to_numpy()
        low, high, lower, upper = (
            self._mean(centre + sign * size * error)
            for size in (1e-4, self.fit.estimate.reach(level))
            for sign in (-1, 1)
        )
        return frame.assign(se=(high - low) / 2e-4, lower=lower, upper=upper)

    def marginal(self, draws: JointDraws, nsim: int) -> pd.DataFrame:
        drawn_from = replace(self, process=self.process.corrected, coef=self.fit.corrected.to_numpy())
        # Each chain has its own sum, so that the order of threads does not matter.
        sums, lock = [np.zeros(1) for _ in draws.chains], threading.Lock()

        def add(chain: Chain) -> None:
            own = self._mean(drawn_from._predictors(chain))
            with lock:
                sums[chain.number] = sums[chain.number] + own

        draws.visit(nsim, add)
        return self._frame(np.asarray(sum(sums)) / nsim)


@dataclass(frozen=True)
class OfUnits(Predictions):
    variable: int

    def _rows(self, state: Configuration) -> Floats:
        return state.unit_rows(self.variable)

    def _predictors(self, state: Configuration) -> Floats:
        rows, law = self._rows(state), self.process.law(self.coef)
        eta = rows @ law.coef
        if len(law.taper):
            gaps = 2 * (state.statistics - law.centre) + (1 - 2 * state.values[self.variable, :, None]) * rows
            eta -= rows * gaps @ law.taper
        return eta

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

    @cached_property
    def _oriented(self) -> Ints:
        return self.dyads if self.fit.network.directed else np.sort(self.dyads, axis=1)

    @cached_property
    def _fixed_parts(self) -> tuple[Floats, Ints, Pairs]:
        """What no draw changes: the offsets with the units' effects, which dyads are near, and the pairs."""
        model, effects, net, dyads = (
            self.process.model,
            self.process.effects,
            self.fit.network,
            self._oriented,
        )
        pairs, offsets = model.pairs(dyads), model.offsets_of(dyads)
        if effects is not None:
            offsets += pairs.of(effects.ravel())
        if model.population.fix_z_alocal:
            observed = np.where(net.is_among(dyads, net.ties), np.inf, -np.inf)
            offsets = np.where(model.population.overlaps(dyads), offsets, observed)
        return offsets, np.flatnonzero(model.place_among_near(dyads)[1]), pairs

    def _rows(self, state: Configuration) -> Floats:
        return state.pair_rows(self._oriented)

    def _predictors(self, state: Configuration) -> Floats:
        offsets, near, pairs = self._fixed_parts
        eta = pairs.of((state.model.far_rows(state.values) @ self.coef).ravel())
        eta[near] = state.pair_rows(self._oriented[near]) @ self.coef
        return eta + offsets

    def _mean(self, eta: Floats) -> Floats:
        return np.asarray(expit(eta))

    def _frame(self, means: Floats) -> pd.DataFrame:
        return self.fit.network.named(self.dyads).assign(p=means)

"""Maximum likelihood by Newton's method, where the likelihood is a sum over each dyad's values."""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.errors import ConvergenceError, DataError, NoEstimateError
from tiewise.estimators import verdicts
from tiewise.estimators.alternatives import FOR_VALUES
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.logistic import Collinear, whitening
from tiewise.model.model import Model
from tiewise.model.valued.existence import Existence
from tiewise.model.valued.summation import Derivatives, Summation
from tiewise.sampling.runner import Runner

MOST_ITERATIONS = 400


@dataclass
class ExactSearch:
    """Fits the blocks of a model that ``summation`` holds, which are those marked in ``used``."""

    model: Model
    summation: Summation
    used: list[bool]
    theta: Floats
    runner: Runner

    def __post_init__(self) -> None:
        blocks = self.model.at(self.theta).blocks
        self.columns = np.repeat(self.used, [block.width for block in blocks])
        self.own = self.model.per_parameter(self.used)
        self.names = np.array(self.model.names, object)

    def run(self) -> tuple[Estimate, dict[str, str]]:
        """The estimate, and why any of its coefficients are infinite."""
        infinite = self._find_infinite()
        free = self.own & ~self.model.offsets & np.isfinite(self.theta)
        self._start(linear := free & ~self.model.shapes)
        if self.model.shapes[free].any():
            self._climb(linear)
        while True:
            cov, loglik = self._climb(free)
            exhausted = self.summation.is_exhausted
            if exhausted or not self.summation.refined(self._coef(self.theta)):
                break
        if fault := Existence(self.model.space, self.summation.blocks).fault(self._coef(self.theta)):
            raise NoEstimateError(
                f"No estimate exists: the data lead to coefficients where, {fault}. {FOR_VALUES}"
            )
        if exhausted:
            raise NoEstimateError(
                "No estimate exists: the likelihood keeps rising towards coefficients at which huge values take "
                f"over, and no distribution exists. {FOR_VALUES}"
            )
        return Estimate(self.theta, cov, loglik=loglik), infinite

    def _coef(self, theta: Floats) -> Floats:
        return self.model.at(theta).coef[self.columns]

    def _jacobian(self, chosen: Flags) -> Floats:
        return self.model.at(self.theta).jacobian[np.ix_(self.columns, chosen)]

    def _find_infinite(self) -> dict[str, str]:
        """Set to infinity each coefficient whose statistic is as small, or as large, as it can be."""
        (least, most), observed = self.summation.extremes(), self.summation.observed
        slack = 1e-11 * np.abs(observed) + 1e-11 * np.abs(self.summation.weights).max(axis=(0, 1), initial=0)
        signs = (observed >= most - slack) * 1 - (observed <= least + slack)
        coef, names = self._coef(self.theta), np.array(self.model.at(self.theta).names)[self.columns]
        for k in np.flatnonzero(np.isinf(coef) & (np.sign(coef) != signs) & (least < most)):
            raise DataError(
                f"The coefficient {coef[k]} of {names[k]} rules out the observed network. Give a finite value."
            )
        plain = self.own & self.model.per_parameter([block.curve is None for block in self.model.blocks])
        places, reasons = np.flatnonzero(plain & ~self.model.offsets), {}
        for place, k in zip(
            places, np.nonzero(self._jacobian(plain & ~self.model.offsets).T)[1], strict=True
        ):
            if signs[k] and least[k] < most[k]:
                why = f"its statistic is the {'largest' if signs[k] > 0 else 'smallest'} possible"
                if not self.summation.reference.discrete:
                    raise verdicts.no_finite_estimate([names[k]], signs[[k]], why)
                self.theta[place], reasons[names[k]] = signs[k] * np.inf, why
        return reasons

    def _basis(self, chosen: Flags) -> Floats:
        """Directions of about one standard error, if every dyad were distributed as the data are in all."""
        summation, shares = self.summation, self.summation.shares()
        centred = summation.features - summation.features[shares.argmax()]
        root = np.linalg.qr(np.sqrt(shares)[:, None] * (centred - shares @ centred), mode="r")
        rows = (root @ summation.weights @ self._jacobian(chosen)).reshape(
            len(summation.counts) * len(root), -1
        )
        try:
            return whitening(rows, np.repeat(summation.counts, len(root)), tolerance=1e-10)
        except Collinear as found:
            raise verdicts.unidentified([*self.names[chosen]], found.relation) from None

    def _start(self, chosen: Flags) -> None:
        """Match the log-weights to the data's distribution by least squares, if that beats where we are."""
        if not chosen.any():
            return
        summation, shares, basis = self.summation, self.summation.shares(), self._basis(chosen)
        centred = summation.features - shares @ summation.features
        wanted = (shares * (np.log(shares) - summation.grid.log_weights)) @ centred
        theta = self.theta.copy()
        theta[chosen] += basis @ basis.T @ (summation.total(wanted) @ self._jacobian(chosen))
        self.theta = max(self.theta, theta, key=lambda at: summation.derivatives(self._coef(at)).loglik)

    def _climb(self, chosen: Flags) -> tuple[Floats, float]:
        """Damped Newton steps. Where the estimate escapes, they stay long while the likelihood gains nothing."""
        here = self.summation.derivatives(self._coef(self.theta))
        if not chosen.any():
            return np.zeros((0, 0)), here.loglik
        basis, damping, idle = self._basis(chosen), 0.0, 0
        for _ in range(MOST_ITERATIONS):
            self.runner.report("Summing over each dyad's values")
            projection = self._jacobian(chosen) @ basis
            values, vectors = np.linalg.eigh(projection.T @ here.information @ projection)
            values, slope = values.clip(min=1e-15 * max(values[-1], 1)), here.slope @ projection @ vectors
            gain = slope @ (slope / values)
            if gain < 1e-9:
                idle += 1
                self._check_settled(chosen, basis @ vectors, values, slope / values, last=idle > 3)
                if gain < 1e-18 or idle > 3:
                    root = basis @ vectors / np.sqrt(values)
                    return root @ root.T, here.loglik
            theta = self.theta.copy()
            theta[chosen] += basis @ vectors @ (slope / (values + damping))
            there = self.summation.derivatives(self._coef(theta))
            if self._is_no_worse(there, here):
                self.theta, here, damping = theta, there, damping / 8 * (gain > 1e-3)
            else:
                damping = max(5 * damping, values[0], 1e-6)
        raise ConvergenceError(
            f"Newton's method did not settle in {MOST_ITERATIONS} steps. Simplify the model."
        )

    def _is_no_worse(self, there: Derivatives, here: Derivatives) -> bool:
        sizes = np.abs(np.nan_to_num(self._coef(self.theta), posinf=0, neginf=0) * self.summation.observed)
        return there.loglik >= here.loglik - 1e-12 * (sizes.sum() + abs(here.loglik))

    def _check_settled(
        self, chosen: Flags, axes: Floats, curvatures: Floats, step: Floats, last: bool
    ) -> None:
        summation, names = self.summation, [*self.names[chosen]]
        spans = np.ptp(summation.features[summation.shares() >= summation.shares().mean() / 1e3], axis=0)
        reaches = (summation.weights * spans[:, None]) @ self._jacobian(chosen)

        def main_part(direction: Floats) -> Floats:
            sizes = np.abs(direction) * np.abs(reaches).max(axis=(0, 1))
            return np.where(sizes > 1e-4 * sizes.max(), direction, 0)

        if last and np.abs(reaches @ (axes @ step)).max() > 0.3:
            why = "no network goes further in that direction than the observed one does"
            raise verdicts.no_finite_estimate(names, main_part(axes @ step), why)
        if curvatures[0] < 1e-14 * max(curvatures[-1], 1):
            raise verdicts.unidentified(names, main_part(axes[:, 0]))

"""Keep parameters such as a decay within their range, and say when the data do not determine one."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators import verdicts
from tiewise.estimators.logistic import Collinear, whitening
from tiewise.estimators.screening import Problem

LONGEST_STEP = 0.5
MOST_PUSHES = 4
MOST_STEPS = 300


class Shapes:
    """The free parameters that enter a model non-linearly. Vectors of steps run over all the free ones."""

    def __init__(self, problem: Problem) -> None:
        model, self.free = problem.model, problem.free
        self.names, self.marked = problem.names(self.free), model.shapes[self.free]
        self.lower = model.of_curves("lower", -np.inf)[self.free]
        self.upper = model.of_curves("upper", np.inf)[self.free]
        self.any = bool(self.marked.any())
        self._pushes = np.zeros(len(self.names), int)
        self._steps = 0

    def basis(self, rows: Floats, weights: Floats | float, theta: Floats) -> Floats:
        try:
            return whitening(rows, weights)
        except Collinear as found:
            involved = np.flatnonzero(self.marked & (found.relation != 0))
            if not len(involved):
                raise verdicts.unidentified(self.names, found.relation) from None
            raise self._verdict(
                involved[0], theta, "the counts in this network do not vary enough to tell"
            ) from None

    def limited(self, theta: Floats, step: Floats, cov: Floats) -> Floats:
        """The best step for the other parameters, given that the shapes move a little and stay in range."""
        now, reach = theta[self.free], np.where(np.isfinite(self.upper - self.lower), LONGEST_STEP, np.inf)
        allowed = step.clip(np.maximum(self.lower - now, -reach), np.minimum(self.upper - now, reach))
        held = allowed != step
        self._pushes += held & (np.abs(allowed) < 1e-3)
        self._steps += 1
        for k in np.flatnonzero(self._pushes >= MOST_PUSHES):
            side = "upper" if step[k] > 0 else "lower"
            raise self._verdict(
                k,
                theta,
                f"the likelihood keeps rising as it reaches its {side} limit, {round(now[k], 6) + 0:.3g}",
            )
        if self._steps > MOST_STEPS:
            raise self._verdict(int(self.marked.argmax()), theta, "the likelihood is nearly flat in it")
        step = step + cov[:, held] @ np.linalg.solve(cov[np.ix_(held, held)], (allowed - step)[held])
        return (now + step).clip(self.lower, self.upper) - now

    def check_spread(self, theta: Floats, cov: Floats, near: bool) -> None:
        """Near the maximum, a shape whose interval spans its whole range has not been estimated."""
        errors = np.sqrt(cov.diagonal())
        for k in np.flatnonzero(near & (4 * errors > self.upper - self.lower)):
            raise self._verdict(
                k, theta, f"its standard error is about {errors[k]:.2g}, so any value fits as well"
            )

    def _verdict(self, k: int | np.integer, theta: Floats, reason: str) -> Exception:
        return verdicts.unidentified_shape(self.names[k], reason, round(theta[self.free][k], 2))

    def allow(self, theta: Floats) -> bool:
        return bool(((self.lower <= theta[self.free]) & (theta[self.free] <= self.upper)).all())

    def adrift(self, theta: Floats, cov: Floats) -> Exception:
        """The verdict on a search that never settled although its chains behaved. It blames the shape that is
        fewest standard errors from a limit."""
        now = theta[self.free]
        margins = np.minimum(now - self.lower, self.upper - now) / np.sqrt(cov.diagonal())
        k = int(np.argmin(np.where(self.marked, margins.clip(max=1e300), np.inf)))
        return self._verdict(
            k, theta, "it trades off against its coefficient along a ridge with no clear top"
        )

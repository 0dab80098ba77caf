"""The uncertainty of a pseudo-likelihood estimate, from simulated populations.

Each of the units' effects rests on few ties, which has three consequences. The other estimates are biased, by
several standard errors if there are many units. The fitted effects are more spread than the true ones. And the
bias rises with the coefficients, so removing it also removes part of the variance. The bootstrap allows for each.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.errors import NoEstimateError
from tiewise.estimators.joint.point import Information, Point
from tiewise.estimators.joint.pseudolikelihood import Solution, maximise
from tiewise.estimators.joint.regression import Regression
from tiewise.estimators.joint.shrinking import shrunk_effects
from tiewise.estimators.logistic import Separated
from tiewise.sampling.joint.chains import Chain, JointDraws
from tiewise.sampling.runner import Runner

# From coefficients, effects, and an interval and burn-in that adapt if they are None.
Simulator = Callable[[Floats, Floats | None, int | None, int | None], JointDraws]

# The last step of a refit may be this many standard errors long, over this many ends. What it leaves is far shorter.
REFIT_TOLERANCE, REFIT_ENDS = 0.7, 400
PILOT_REFITS = 20
# The expected information is a mean over this many populations, or fewer if their pairs would fill the memory.
INFORMATION_DRAWS, MOST_PAIRS_HELD = 16, 20_000_000


class Spread(NamedTuple):
    cov: Floats
    statistics: Floats  # of the draws
    settled: bool
    bias: Floats | None = None
    n_failed: int = 0

    def drifts(self, observed: Floats) -> Floats:
        """How far the draws' means are from the data, in standard deviations."""
        means = self.statistics.mean(axis=0)
        return np.abs(means - observed) / (self.statistics.std(axis=0) + 1e-9 * (1 + np.abs(means)))


def godambe(found: Solution, simulate: Simulator, count: int) -> Spread:
    """The inverse information on both sides of the covariance of the score."""
    draws, observed = (
        simulate(found.coef, found.effects, None, None),
        Point(found.data, found.coef, found.effects),
    )
    draws.interval, influence = _halved(draws.interval), _influence(observed.information())

    def look(chain: Chain) -> tuple[Floats, Floats]:
        drawn = Regression(chain).given(found.data.decided)
        return influence(Point(drawn, found.coef, found.effects, observed)), chain.statistics

    steps, statistics = _collect(draws, count, look)
    return Spread(steps.T @ steps / count, statistics, draws.settled)


def bootstrap(found: Solution, simulate: Simulator, count: int) -> Spread:
    """The bias of the estimate, and the covariance of the estimate less that bias.

    A few refits give a first correction, and the rest are drawn at the corrected coefficients.
    """
    pilot = simulate(found.coef, effects := shrunk_effects(found, found.coef), None, None)
    pilot.interval = interval = _halved(pilot.interval)
    coef = found.coef - _refits(found, found.coef, effects, pilot, PILOT_REFITS).bias
    draws = simulate(coef, effects := shrunk_effects(found, coef), interval, 8 * interval)
    return _refits(found, coef, effects, draws, count)._replace(settled=pilot.settled)


def _refits(found: Solution, coef: Floats, effects: Floats | None, draws: JointDraws, count: int) -> Spread:
    """A refit's error is a part that is linear in the score, whose mean is zero, plus a remainder.

    To second order, the covariance between the two is what correcting the bias takes away, so it is left out.
    """
    like = Point(found.data.given(0 * found.data.decided), coef, effects)
    held = np.clip(MOST_PAIRS_HELD // (len(found.data.rows) + 1), 4, min(INFORMATION_DRAWS, count // 4))
    informations = draws.visit(
        held, lambda chain: Point(Regression(chain), coef, effects, like).information()
    )
    influence = _influence(Information.mean(informations))

    def look(chain: Chain) -> tuple[Floats, Floats, Floats]:
        truth = Point(Regression(chain), coef, effects, like)
        linear = influence(truth)
        return linear, _refit(truth, found.basis, draws.runner) - coef - linear, chain.statistics

    linear, remainders, statistics = _collect(draws, count, look)
    kept = _succeeded(remainders)
    cov = np.atleast_2d(np.cov(linear[kept].T) + np.cov(remainders[kept].T))
    return Spread(cov, statistics, draws.settled, remainders[kept].mean(axis=0), count - int(kept.sum()))


def _halved(interval: int) -> int:
    """Squares and products forget about twice as fast as the statistics themselves."""
    return math.ceil(interval / 2)


def _collect(draws: JointDraws, count: int, look: Callable[[Chain], Sequence[Floats]]) -> list[Floats]:
    return [np.array(column) for column in zip(*draws.visit(count, look), strict=True)]


def _influence(information: Information) -> Callable[[Point], Floats]:
    """The step in the coefficients that a point's score calls for."""
    of_coef, mixed, of_effects = information
    if of_effects is None or mixed is None:
        return lambda point: np.linalg.solve(of_coef, point.score)
    absorbed = of_effects.solve(mixed, 1e-6)
    left = of_coef - mixed.T @ absorbed
    return lambda point: np.linalg.solve(left, point.score - point.effect_score @ absorbed)


def _refit(truth: Point, basis: Floats, runner: Runner) -> Floats:
    """NaN if there is no finite estimate."""
    start, degrees, tolerance = truth, truth.data.degrees, REFIT_TOLERANCE
    if truth.data.model.has_degrees:
        tolerance *= math.sqrt(max(1, len(degrees) / REFIT_ENDS))
        expected = (degrees - truth.effect_score).clip(min=0)
        start = Point(
            truth.data.screened(), truth.coef, truth.effects + np.log((degrees + 0.1) / (expected + 0.1))
        )
    try:
        return maximise(start, basis, tolerance, lambda _: runner.check()).coef
    except Separated:
        return np.full(len(truth.coef), np.nan)


def _succeeded(refits: Floats) -> Flags:
    kept = np.isfinite(refits).all(axis=1)
    if kept.mean() < 0.5:
        raise NoEstimateError(
            f"{(~kept).sum()} of {len(refits)} populations simulated from the fit have no finite estimate, so the "
            "bootstrap gives no standard errors. Use fewer terms, or errors='hessian' for the estimate alone."
        )
    return np.asarray(kept)

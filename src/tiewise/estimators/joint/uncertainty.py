"""The uncertainty of a pseudo-likelihood estimate, from populations simulated at it."""

from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import NoEstimateError
from tiewise.estimators.joint.pseudolikelihood import Regression, Solution
from tiewise.estimators.logistic import Separated
from tiewise.sampling.joint.chains import Chain, JointDraws

# The last step of a refit may be this many standard errors long. What it leaves is far shorter.
REFIT_TOLERANCE = 0.7


class Spread(NamedTuple):
    cov: Floats
    statistics: Floats  # of the draws
    bias: Floats | None = None
    n_failed: int = 0


def godambe(found: Solution, data: Regression, basis: Floats, draws: JointDraws, count: int) -> Spread:
    """The inverse information on both sides of the covariance of the score."""
    effects = np.zeros(data.near.size) if found.effects is None else found.effects.ravel()
    observed = data.at(found.coef, effects)
    absorbed = observed.absorbed() if found.effects is not None else None

    def look(chain: Chain) -> tuple[Floats, Floats]:
        point = Regression(chain, data.decided).at(found.coef, effects, observed)
        return point.score - (0 if absorbed is None else point.effect_score @ absorbed), chain.statistics

    scores, statistics = map(np.array, zip(*draws.visit(count, look), strict=True))
    return Spread(found.cov @ (scores.T @ scores / count) @ found.cov, statistics)


def bootstrap(found: Solution, data: Regression, basis: Floats, draws: JointDraws, count: int) -> Spread:
    """The covariance of refits, and their bias, which units' effects make as large as a standard error."""
    effects = np.zeros(data.near.size) if found.effects is None else found.effects.ravel()

    def look(chain: Chain) -> tuple[Floats, Floats]:
        drawn = Regression(chain)
        start = effects + np.log((drawn.degrees + 0.1) / (data.degrees + 0.1)) * (found.effects is not None)
        try:
            coef = drawn.maximise(
                drawn.at(found.coef, start), basis, REFIT_TOLERANCE, draws.runner.check
            ).coef
        except Separated:
            coef = np.full(len(found.coef), np.nan)
        return coef - found.coef, chain.statistics

    gaps, statistics = map(np.array, zip(*draws.visit(count, look), strict=True))
    gaps = gaps[np.isfinite(gaps).all(axis=1)]
    if len(gaps) < count / 2:
        raise NoEstimateError(
            f"{count - len(gaps)} of {count} populations simulated from the fit have no finite estimate, so the "
            "bootstrap gives no standard errors. Use fewer terms, or errors='hessian' for the estimate alone."
        )
    return Spread(np.atleast_2d(np.cov(gaps.T)), statistics, gaps.mean(axis=0), count - len(gaps))

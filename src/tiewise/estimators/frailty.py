"""Estimate a frailty ERGM by matching statistics, averaged over the nodes' effects, to the observed ones.

Given the effects the model is an exponential family, so the slope of an expected statistic in a coefficient, or in
the effects' standard deviation, is a covariance among chains that share their effects.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.estimators.estimate import Estimate
from tiewise.sampling.chain import ChainTrouble
from tiewise.sampling.frailty import FrailtyDraws
from tiewise.sampling.runner import Runner

# The slope in a variance cannot be measured at zero, so draws are made from here up.
LEAST_VARIANCE = 0.01
FEW_EFFECTS, DRAWS_PER_CHAIN = 10, 8
# A step moves the statistics at most this many of their standard deviations given the effects.
LONGEST_STEP, LONGEST_VARIANCE_STEP = 6.0, 0.25
MOST_SETBACKS = 6


class _Step(NamedTuple):
    step: Floats
    distance: float  # in standard errors
    reach: float
    cov: Floats
    mc_variance: Floats


def _newton(clusters: Floats, theta: Floats, observed: Floats, bends: Floats) -> _Step:
    """A variance that would fall below zero stops there, and its statistic is left unmatched."""
    width, plain = len(theta), len(theta) - len(bends)
    statistics, n_ties = clusters[..., :width], clusters[..., -1]
    centred = (clusters - clusters.mean(axis=1, keepdims=True))[..., :-1]
    n_chains, length = clusters.shape[1:3]
    within = np.einsum("kcdi,kcdj->kij", centred[..., :width], centred) / ((n_chains - 1) * length)
    own_slopes = np.dstack([within[..., :plain], within[..., width:] / (2 * np.sqrt(theta[plain:]))])
    slopes, means = own_slopes.mean(axis=0), statistics.mean(axis=(1, 2))
    gap, spread = observed - means.mean(axis=0), np.cov(statistics.reshape(-1, width).T)
    # Draws differ in density, which bends the statistics as uneven degrees do. One network cannot show that part.
    gap[plain:] += bends / 2 * n_ties.var() / max(n_ties.mean(), 1) ** 2
    inverse, free = np.linalg.inv(slopes), np.ones(width, bool)
    step = inverse @ gap
    while (below := free & (np.arange(width) >= plain) & (theta + step < 0)).any():
        free &= ~below
        step = np.where(free, 0, -theta)
        step[free] = np.linalg.solve(slopes[np.ix_(free, free)], (gap - slopes @ step)[free])
    moved = slopes @ step
    distance, reach = (
        float(np.sqrt(moved @ np.linalg.solve(m, moved))) for m in (spread, within.mean(axis=0)[:, :width])
    )
    noise = ((means + own_slopes @ step) @ inverse.T).var(axis=0, ddof=1) / len(means)
    return _Step(step, distance, reach, inverse @ spread @ inverse.T + np.diag(noise), noise)


def estimate(
    draws: Callable[[Floats], FrailtyDraws],
    start: pd.Series,
    observed: Floats,
    bends: Floats,
    nsim: int,
    max_iterations: int,
    runner: Runner,
) -> Estimate:
    """Few sets of effects serve until the estimate is near, and then ``nsim``.

    ``bends`` holds the second derivative of each variance's statistic in the share of ties kept at random.
    """
    theta = last = start.to_numpy()
    count, setbacks, variances = FEW_EFFECTS, 0, slice(-len(bends), None)
    for iteration in range(1, max_iterations + 1):
        try:
            found = _newton(draws(theta).clusters(count, DRAWS_PER_CHAIN), theta, observed, bends)
        except ChainTrouble, np.linalg.LinAlgError:
            if (setbacks := setbacks + 1) == MOST_SETBACKS:
                raise DegeneracyError(
                    "The model is degenerate: near the data, simulated networks fill up with ties or stop changing. "
                    "Use geometrically weighted terms with a small decay, and no terms of degree beside frailties.",
                    pd.Series(last, start.index),
                ) from None
            theta, count = (theta + last) / 2, FEW_EFFECTS
            continue
        runner.reached = pd.Series(theta, start.index)
        runner.report(f"Iteration {iteration}: {found.distance:.2f} standard errors from the estimate")
        is_near = found.distance**2 < 0.6 + 1.5 * len(theta) / count
        if is_near and count == nsim:
            label = f"sandwich, from {nsim} sets of effects"
            return Estimate(theta + found.step, found.cov, label, found.mc_variance, iterations=iteration)
        share = np.abs(found.step[variances]) / np.maximum(LONGEST_VARIANCE_STEP, theta[variances] / 2)
        last, theta = theta, theta + found.step / max(1, found.reach / LONGEST_STEP, *share)
        theta[variances] = theta[variances].clip(min=LEAST_VARIANCE)
        count = nsim if is_near else min(nsim, FEW_EFFECTS + iteration)
    raise ConvergenceError(
        f"Estimation did not converge in {max_iterations} iterations. Terms of degree compete with frailties, so "
        "leave those out, or go on with tw.resume().",
        pd.Series(theta, start.index),
    )

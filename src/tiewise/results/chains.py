"""The numbers that tell whether chains have mixed, and whether they centre on the data."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr
lazy from arviz_stats.base import array_stats

from tiewise.arrays import Floats
from tiewise.results.traces import Trace
from tiewise.sampling.sample import variance_of_mean, varies

COLUMNS = ["observed", "mean", "sd", "t_ratio", "z", "p", "ess", "rhat", "geweke", "autocorrelation"]


def measures(trace: Trace, slack: float) -> pd.DataFrame:
    """``slack`` is the estimate's own Monte Carlo variance, as a share of its sampling variance. It moves the
    simulated means off the data by that share of their variance, so the moment test allows for it."""
    frame = pd.DataFrame(np.nan, pd.Index(trace.names, name="statistic"), COLUMNS)
    # A frozen chain would otherwise pass for a perfect one.
    moving = varies(trace.free.draws)
    frame["observed"], frame["mean"] = trace.given.mean, trace.free.mean
    frame["sd"] = trace.free.flat.std(axis=0) * moving
    draws = trace.deviations[:, :, moving]
    if trace.trouble == "ran away" or not moving.any():
        return frame
    gap, spread = draws.mean(axis=(0, 1)), draws.var(axis=(0, 1))
    z = gap / np.sqrt(variance_of_mean(draws) + variance_of_mean(trace.given.draws)[moving] + slack * spread)
    by_statistic = np.moveaxis(draws, 2, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {
            "t_ratio": gap / np.sqrt(spread),
            "z": z,
            "p": 2 * ndtr(-np.abs(z)),
            "ess": array_stats.ess(by_statistic, method="mean"),
            "rhat": array_stats.rhat(by_statistic),
            "geweke": _geweke(draws),
            "autocorrelation": autocorrelation(draws, 1),
        }
    frame.loc[moving, [*columns]] = np.column_stack([*columns.values()])
    return frame


def autocorrelation(draws: Floats, lag: int) -> Floats:
    centred = draws - draws.mean(axis=(0, 1))
    products = centred[:, lag:] * centred[:, : centred.shape[1] - lag]
    return products.mean(axis=(0, 1)) / np.where(varies(draws), centred.var(axis=(0, 1)), np.nan)


def _geweke(draws: Floats) -> Floats:
    """The z of the chains' first tenth against their last half, each as precise as draws of that half are."""
    length = draws.shape[1]
    early, late = draws[:, : max(length // 10, 1)], draws[:, length // 2 :]
    variance = variance_of_mean(late) * (1 + late.shape[1] / early.shape[1])
    return (early.mean(axis=(0, 1)) - late.mean(axis=(0, 1))) / np.sqrt(variance)


def moment_test(trace: Trace, slack: float) -> tuple[float, int, float]:
    """The chi-square, degrees of freedom and p of all simulated means being the observed values.

    The statistics are rotated to be uncorrelated at lags 0 and 1, so that each direction has one speed of
    mixing and their means are nearly independent.
    """
    moving = varies(trace.free.draws)
    if trace.trouble or not moving.any():
        return np.nan, 0, np.nan
    centre, scale = trace.free.mean[moving], trace.free.flat.std(axis=0)[moving]
    free, given = ((part.draws[:, :, moving] - centre) / scale for part in (trace.free, trace.given))
    variances, axes = np.linalg.eigh(_products(free, free))
    whiten = axes[:, variances > 1e-10] / np.sqrt(variances[variances > 1e-10])
    lagged = whiten.T @ _products(free[:, 1:], free[:, :-1]) @ whiten
    rotation = whiten @ np.linalg.eigh(lagged + lagged.T)[1]
    free, given = free @ rotation, given @ rotation
    noise = variance_of_mean(free) + variance_of_mean(given) + slack
    statistic = float((given.mean(axis=(0, 1)) ** 2 / noise).sum())
    return statistic, len(noise), float(chdtrc(len(noise), statistic))


def _products(a: Floats, b: Floats) -> Floats:
    return np.tensordot(a, b, ((0, 1), (0, 1))) / (a.shape[0] * a.shape[1])

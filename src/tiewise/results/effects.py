"""Average marginal effects."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tiewise.arrays import Floats, Ints
from tiewise.options import check_between
from tiewise.results.averages import average, slope_sums, tested
from tiewise.results.conditionals import Piece
from tiewise.results.record import Record
from tiewise.sampling.runner import Runner


def effect_places(fit: Record) -> Ints:
    """The parameters that have an effect: not the intercept, offsets or decays."""
    model = fit.process.model
    return np.flatnonzero(~model.offsets & ~model.shapes & (np.array(model.names, object) != "edges"))


def marginal_effects(fit: Record, level: float, runner: Runner) -> pd.DataFrame:
    check_between(0, 1, level=level)
    theta, listed = fit.estimate.theta, effect_places(fit)
    places = listed[fit.free[listed]]
    binary = np.ones(len(places), bool)

    def sums(piece: Piece) -> Floats:
        changes = piece.rows.gradient[:, places]
        np.logical_and(binary, ((changes == 0) | (changes == 1)).all(axis=0), out=binary)
        differences = np.zeros((len(places), 1 + len(theta)))
        differences[binary] = _difference_sums(piece, theta, places[binary])
        return np.vstack(
            [slope_sums(piece.rows, piece.weights, theta, np.eye(len(theta))[places]), differences]
        )

    found, dyads = average(fit, sums, runner)
    (ame, discrete), (se, discrete_se) = (
        np.split(found.values, 2),
        np.split(found.errors(fit.estimate.cov), 2),
    )
    columns = tested("ame", ame, se, level, fit.estimate)
    values = np.full((len(listed), len(columns) + 4), np.nan)
    values[fit.free[listed], :-2] = np.vstack(
        [*columns.values(), np.where(binary, [discrete, discrete_se], np.nan)]
    ).T
    values[:, -2] = fit.baseline
    values[:, -1] = values[:, 0] / values[:, -2]
    names = [fit.process.model.names[k] for k in listed]
    frame = pd.DataFrame(values, names, [*columns, "discrete", "discrete_se", "baseline", "relative"])
    frame.attrs["dyads"] = dyads
    return frame


def _difference_sums(piece: Piece, theta: Floats, places: Ints) -> Floats:
    """The probability with each change statistic at 1 minus that at 0, summed, and the gradient of the sum."""
    (log_odds, gradient), weights = piece.rows, piece.weights
    without = log_odds[:, None] - gradient[:, places] * theta[places]
    off, on = expit(without), expit(without + theta[places])
    spread_on = on * (1 - on)
    gradients = (spread_on - off * (1 - off)).T @ (gradient * weights[:, None])
    gradients[np.arange(len(places)), places] = weights @ spread_on
    return np.column_stack([weights @ (on - off), gradients])

"""Logistic regression that does not care about its columns' units, and knows when no estimate exists."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.design import Design

# Exact relations leave about 1e-15 after rounding; timestamps beside an intercept leave about 1e-10.
RANK_TOLERANCE = 1e-12
MOST_ITERATIONS = 200


class Regression(NamedTuple):
    coef: Floats
    basis: (
        Floats  # its columns are one standard error long and uncorrelated: the covariance is basis @ basis.T
    )
    loglik: float


class Collinear(Exception):
    """``rows @ relation`` is zero."""

    def __init__(self, relation: Floats) -> None:
        self.relation = relation


class Separated(Exception):
    """The likelihood rises for ever along ``direction``."""

    def __init__(self, direction: Floats) -> None:
        self.direction = direction


def whitening(rows: Floats, weights: Floats | float = 1.0, tolerance: float = RANK_TOLERANCE) -> Floats:
    """A basis in which the weighted columns are orthonormal."""
    width = rows.shape[1]
    weighted = np.vstack([rows * np.sqrt(np.reshape(weights, (-1, 1))), np.zeros((width, width))])
    peaks = np.abs(weighted).max(axis=0, initial=0)
    scales = np.where(peaks > 0, peaks, 1)
    triangle = np.linalg.qr(weighted / scales, mode="r")
    lengths = np.where(peaks > 0, np.linalg.norm(triangle, axis=0), 1)
    triangle, scales = triangle / lengths, scales * lengths

    def is_deficient(count: int) -> bool:
        return count > 0 and bool(np.linalg.svd(triangle[:count, :count], compute_uv=False)[-1] < tolerance)

    if is_deficient(width):
        count = bisect_left(range(width + 1), True, key=is_deficient)
        relation = np.linalg.svd(triangle[:count, :count])[2][-1]
        relation[np.abs(relation) < 1e-7] = 0
        raise Collinear(np.pad(relation, (0, width - count)) / scales)
    return np.linalg.inv(triangle) / scales[:, None]


def regress(design: Design, offset: Floats | float = 0.0, tilt: Floats | None = None) -> Regression:
    """Maximise the likelihood by Newton's method, whitening again at each step.

    Where ties and non-ties are separated, the steps keep moving some log-odds by about one while the
    likelihood gains nothing. That step is the direction in which the estimate escapes. ``tilt`` is added to the
    sufficient statistics.
    """
    basis = whitening(design.rows, design.trials)
    rows, offset = design.rows @ basis, np.broadcast_to(offset, len(design.rows))
    if not basis.size:
        return Regression(np.zeros(0), basis, design.loglik(offset))
    share = (design.ties.sum() + 0.5) / (design.trials.sum() + 1)
    start = rows.T @ (design.trials * (np.log(share / (1 - share)) - offset))
    coef, log_odds = basis @ start, offset + rows @ start
    tilt = np.zeros(len(coef)) if tilt is None else tilt
    loglik = design.loglik(log_odds) + tilt @ coef
    for _ in range(MOST_ITERATIONS):
        values, vectors = np.linalg.eigh(rows.T @ (rows * design.variances(log_odds)[:, None]))
        turn = vectors / np.sqrt(values.clip(min=max(1e-14 * values[-1], 1e-100)))
        basis, rows = basis @ turn, rows @ turn
        step = rows.T @ design.residuals(log_odds) + tilt @ basis
        moves = rows @ step
        longest = np.abs(moves).max()
        if step @ step < 1e-9 and longest > 0.3:
            raise Separated(_without_dust(basis @ step, design.rows))
        if longest < 1e-8 or step @ step < 1e-22:
            break
        length = min(1, max(10, np.abs(log_odds).max()) / longest)
        for part in length * 0.5 ** np.arange(60):
            trial = coef + part * (basis @ step)
            if (reached := design.loglik(log_odds + part * moves) + tilt @ trial) >= loglik - 1e-12 * abs(
                loglik
            ):
                break
        coef, log_odds, loglik = trial, log_odds + part * moves, reached
    else:
        raise Separated(_without_dust(basis @ step, design.rows))
    return Regression(coef, basis, float(loglik))


def _without_dust(direction: Floats, rows: Floats) -> Floats:
    sizes = np.abs(direction) * np.abs(rows).max(axis=0)
    return np.where(sizes > 1e-5 * sizes.max(), direction, 0)


def check_interior(differences: Floats) -> None:
    """Raise unless zero lies strictly inside the convex hull of the rows.

    It does exactly when a regression in which every row is a non-tie has an estimate.
    """
    regress(Design(differences, np.ones(len(differences)), np.zeros(len(differences))))

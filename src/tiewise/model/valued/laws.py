"""The distributions of many dyads' values, each a sum over one grid.

A dyad's log-weight at a point is the grid's own, plus the dyad's *slopes* times the point's *features*.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.jit import F64s, F64Table, I64s, Routine, buffer, inline
from tiewise.model.design import Designer
from tiewise.model.space import Space
from tiewise.model.valued.grid import Grid
from tiewise.terms.statistics import Statistics
from tiewise.terms.valued.forms import Form, forms_of, weights_of

# Stretches of the grid whose log-weight is this far below the best add nothing in double precision.
NEGLIGIBLE = 70.0
# About this many points are summed between two chances to interrupt.
POINTS_AT_ONCE = 1 << 23


class Factors(NamedTuple):
    """Dyad-independent statistics. In each group of ``counts`` dyads, a value adds its forms times ``weights``."""

    forms: list[Form]
    weights: Floats  # by group, form and statistic
    counts: Floats

    @classmethod
    def of(cls, space: Space, blocks: Sequence[Statistics]) -> Factors:
        """Over the dyads that are free and observed."""
        forms, binary = factored(blocks)
        design = Designer(space, binary).full(space.net.ties[:0])
        shape = len(design.rows), len(forms), sum(block.width for block in blocks)
        return cls(forms, design.rows.reshape(shape), design.trials)


def factored(blocks: Sequence[Statistics]) -> tuple[list[Form], list[Statistics]]:
    """The forms that the blocks use, and form by form the binary blocks that weigh them."""
    forms = forms_of(blocks)
    return forms, [weights_of(block, form) for form in forms for block in blocks]


def slopes_of(weights: Floats, coef: Floats) -> tuple[Floats, Floats]:
    """From the finite coefficients, and the *pulls* of the infinite ones, whose best points alone are possible."""
    finite = np.isfinite(coef)
    return weights @ np.where(finite, coef, 0), weights[..., ~finite] @ np.sign(coef[~finite])


class Moments(NamedTuple):
    """For each dyad, the logarithm of its total weight, and the mean and covariance of the features."""

    log_total: F64s
    mean: F64Table
    cov: F64Table


class _Laws(NamedTuple):
    features: F64Table
    log_weights: F64Table  # one row for all dyads, or one for each
    knots: I64s
    slopes: F64Table
    pulls: F64Table


@inline
def _along(directions: F64Table, g: int, features: F64Table, k: int) -> Any:
    total = 0.0
    for r in range(directions.shape[1]):
        total += directions[g, r] * features[k, r]
    return total


@inline
def _log_weight(laws: _Laws, g: int, k: int, least_pull: float) -> Any:
    if _along(laws.pulls, g, laws.features, k) < least_pull:
        return -math.inf
    return laws.log_weights[min(g, len(laws.log_weights) - 1), k] + _along(laws.slopes, g, laws.features, k)


@Routine
def _sum_over_grid(laws: _Laws, at_knots: F64s, scratch: F64s, out: Moments) -> None:
    features, knots, width = laws.features, laws.knots, laws.features.shape[1]
    for g in range(len(laws.slopes)):
        least_pull, top, mode = -math.inf, -math.inf, 0
        for n in range(len(knots) if laws.pulls.shape[1] else 0):
            least_pull = max(least_pull, _along(laws.pulls, g, features, knots[n]) - 1e-9)
        for n in range(len(knots)):
            at_knots[n] = _log_weight(laws, g, knots[n], least_pull)
        for n in range(len(knots)):
            top = max(top, at_knots[n])
        floor, count = top - NEGLIGIBLE, 0
        for n in range(len(knots)):
            after = min(n + 1, len(knots) - 1)
            if max(at_knots[n], at_knots[after]) > floor:
                for k in range(knots[n], max(knots[after], knots[n] + 1)):
                    weight = at_knots[n] if k == knots[n] else _log_weight(laws, g, k, least_pull)
                    scratch[2 * count], scratch[2 * count + 1] = k, weight
                    if weight >= top:
                        top, mode = weight, k
                    count += 1
        # Sums are taken about the mode, lest large values cost the variances their digits.
        total = 0.0
        for place in range(count):
            k, weight = int(scratch[2 * place]), math.exp(scratch[2 * place + 1] - top)
            total += weight
            for r in range(width):
                first = weight * (features[k, r] - features[mode, r])
                out.mean[g, r] += first
                for s in range(r + 1):
                    out.cov[g, r * width + s] += first * (features[k, s] - features[mode, s])
        out.log_total[g] = top + math.log(total)
        for r in range(width):
            out.mean[g, r] /= total
            for s in range(r + 1):
                spread = out.cov[g, r * width + s] / total - out.mean[g, r] * out.mean[g, s]
                out.cov[g, r * width + s] = out.cov[g, s * width + r] = spread
        for r in range(width):
            out.mean[g, r] += features[mode, r]


def moments(
    grid: Grid, features: Floats, slopes: Floats, pulls: Floats, extra: Floats | None = None
) -> Moments:
    """The slopes and pulls are of the first features. ``extra`` adds a log-weight for each dyad and point."""
    count, (n_points, width) = len(slopes), features.shape
    knots = grid.knots if extra is None else np.arange(n_points)
    pulls = pulls if pulls.any() else pulls[:, :0]
    out = Moments(np.empty(count), np.zeros((count, width)), np.zeros((count, width * width)))
    at_knots, scratch, step = np.empty(len(knots)), np.empty(2 * n_points), max(1, POINTS_AT_ONCE // n_points)
    for start in range(0, count, step):
        piece = slice(start, start + step)
        log_weights = grid.log_weights[None] if extra is None else grid.log_weights + extra[piece]
        laws = _Laws(
            buffer(features, float),
            buffer(log_weights, float),
            buffer(knots, np.int64),
            buffer(slopes[piece], float),
            buffer(pulls[piece], float),
        )
        _sum_over_grid(laws, at_knots, scratch, Moments(*(part[piece] for part in out)))
    return out._replace(cov=out.cov.reshape(count, width, width))

"""Points at which a sum stands for the sum or integral over all that a reference allows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import DataError
from tiewise.model.references import Reference
from tiewise.terms.valued.forms import Form

MOST_POINTS = 1 << 23
N_LEVELS = 6
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(8)
_WHOLE_EDGES = np.unique(np.r_[np.arange(32), np.geomspace(32, 2**40, 400).round()])


class Grid(NamedTuple):
    """``log_weights`` are the reference's, with those of the quadrature. Between two ``knots`` all is smooth."""

    values: Floats
    log_weights: Floats
    knots: Ints


def grid_of(reference: Reference, forms: Sequence[Form], seen: Floats, level: int) -> Grid:
    """Each level reaches twice as far past the values ``seen`` as the last, and is finer if values are continuous."""
    jumps = np.array([0.0, *(jump for form in forms for jump in form.jumps if np.isfinite(jump))])
    largest = np.abs(seen).max(initial=0)
    reach = (
        math.ceil(largest + (8 * math.sqrt(largest) + 14 if reference.factor else 8 * largest + 40)) << level
    )
    low, high = (end if np.isfinite(end) else math.copysign(reach, end) for end in reference.limits)
    if not reference.discrete:
        values, widths = _quadrature(
            low, high, np.r_[jumps, _spread_over(seen, 16 << level)], 16 << 2 * level
        )
        return Grid(values, reference.log_weights(values) + np.log(widths), _with_ends(values, values[::8]))
    if high - low >= MOST_POINTS:
        raise DataError(
            f"The sum over each dyad's values would have {high - low:,.0f} terms; the limit is {MOST_POINTS:,}. "
            "Count in larger units, or take logarithms and use reference='StdNormal'."
        )
    values = np.arange(low, high + 1)
    knots = np.r_[low + np.arange(math.sqrt(high - low)) ** 2, (jumps[:, None] + [-1, 0, 1]).ravel()]
    return Grid(values, reference.log_weights(values), _with_ends(values, knots))


def _spread_over(seen: Floats, count: int) -> Floats:
    """Breaks that resolve the data, and the tails just beyond them, however narrow they are beside the range."""
    if not len(seen):
        return seen
    beyond = np.ptp(seen) * 2.0 ** np.arange(-4, 6, 16 / count)
    return np.r_[np.quantile(seen, np.linspace(0, 1, count)), seen.min() - beyond, seen.max() + beyond]


def _quadrature(low: float, high: float, breaks: Floats, count: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre panels, which shrink towards the lower end, where a fractional power is steep."""
    graded = low + (high - low) / count * 0.25 ** np.arange(12)
    edges = np.unique(np.r_[np.linspace(low, high, count + 1), graded, breaks.clip(low, high)])
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (1 + _NODES)).ravel(), (halves * _NODE_WEIGHTS).ravel()


def _with_ends(values: Floats, knots: Floats) -> Ints:
    return np.unique(np.r_[0, np.searchsorted(values, knots).clip(max=len(values) - 1), len(values) - 1])


def tabulated(forms: Sequence[Form], values: Floats) -> Floats:
    """Each form at each value, less what it is at zero."""
    return np.reshape([form(values) - form([0.0]) for form in forms], (len(forms), len(values))).T.copy()


def bin_edges(reference: Reference) -> Floats:
    """Bins that widen away from zero. A discrete zero has its own."""
    low, high = reference.limits
    if reference.discrete:
        centre = min(max(low, 0), high)
        return np.unique((centre + np.r_[-_WHOLE_EDGES, _WHOLE_EDGES]).clip(low, high + 1))
    return np.linspace(low, high, 65) if np.isfinite(high) else np.sinh(np.linspace(-20, 20, 641))

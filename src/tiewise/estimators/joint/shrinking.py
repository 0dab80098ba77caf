"""Effects of units that are as spread as the true ones. The fitted effects hold each degree's noise as well."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators.joint.pairs import Curvature
from tiewise.estimators.joint.point import Point
from tiewise.estimators.joint.pseudolikelihood import Solution

LEAST_KEPT = 0.05


def shrunk_effects(found: Solution, coef: Floats) -> Floats | None:
    """The best effects at ``coef`` under a ridge towards their mean, by (side, unit). All are finite.

    A degree's squared residual about a common effect is its noise plus the spread of the true effects. The ridge
    keeps the square root of the second's share, and so leaves the effects with that spread.
    """
    if found.effects is None:
        return None
    data, shape = found.data.given(0 * found.data.decided), found.effects.shape
    active = found.data.active.reshape(shape)
    level = (found.effects * active).sum(axis=1, keepdims=True) / active.sum(axis=1, keepdims=True).clip(
        min=1
    )
    alike = _ridged(Point(data, coef, level + np.zeros(shape)), np.full(shape[0], 1e6))
    residuals, noise = alike.effect_score.reshape(shape), alike.of_effects.diagonal.reshape(shape)
    kept = np.sqrt(
        (1 - noise.sum(axis=1) / (residuals**2).sum(axis=1).clip(min=1e-9)).clip(min=LEAST_KEPT**2)
    )
    return _ridged(alike, (1 / kept - 1) * noise.mean(axis=1)).effects.reshape(shape)


def _ridged(point: Point, ridges: Floats) -> Point:
    """Maximise over the effects, less a penalty on their squared gaps from each side's mean."""
    weights = ridges.repeat(len(point.effects) // len(ridges))[:, None]

    def means(column: Floats) -> Floats:
        sides = column.reshape(len(ridges), -1)
        return sides.mean(axis=1).repeat(sides.shape[1])[:, None]

    def with_penalty(plain: Curvature) -> Curvature:
        return Curvature(plain.diagonal + weights[:, 0], lambda x: plain.rest(x) - weights * means(x))

    for _ in range(30):
        slope = point.effect_score[:, None] - weights * (point.effects[:, None] - means(point.effects))
        step = with_penalty(point.of_effects).solve(slope, 1e-4)[:, 0]
        point = Point(point.data, point.coef, point.effects + step / max(1, np.abs(step).max()))
        if np.abs(step).max() < 0.03:
            break
    return point

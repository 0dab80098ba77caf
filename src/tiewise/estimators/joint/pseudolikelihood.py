"""Maximise a joint model's pseudo-likelihood by Newton's method, or say why it has no maximum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, FormulaError, NoEstimateError
from tiewise.estimators import verdicts
from tiewise.estimators.joint.point import Point
from tiewise.estimators.joint.regression import Regression
from tiewise.estimators.logistic import Collinear, Separated
from tiewise.model.joint import JointModel
from tiewise.sampling.joint.configuration import Configuration
from tiewise.sampling.runner import Runner

MOST_ITERATIONS = 80


class Solution(NamedTuple):
    """``cov`` is the inverse information of the coefficients, with the units' effects estimated too."""

    data: Regression
    basis: Floats
    coef: Floats
    effects: Floats | None
    cov: Floats
    loglik: float
    iterations: int


class _Absorbed(Collinear):
    """The units' effects can stand in for this combination of terms."""


def estimate(
    model: JointModel, runner: Runner, init: Floats | None = None, max_iterations: int = MOST_ITERATIONS
) -> Solution:
    """Start from ``init`` where it is finite, unless the usual start is better."""
    if not model.terms:
        raise FormulaError("degrees alone leaves the outcome out of the model. Add attribute_y.")
    runner.report("Maximising the pseudo-likelihood")
    data = Regression(Configuration(model)).screened()

    def watch(point: Point) -> None:
        runner.reached = pd.Series(point.coef, model.names)
        runner.check()

    try:
        basis = data.basis()
        return maximise(_start(data, basis, init), basis, 1e-6, watch, max_iterations)
    except _Absorbed as found:
        names = " and ".join(np.array(model.names)[found.relation != 0])
        raise NoEstimateError(
            f"The units' effects in `degrees` can stand in for {names}, which is therefore not identified. They "
            "absorb the overall density and every effect of a sender or receiver. Leave out one such term."
        ) from None
    except Collinear as found:
        if np.count_nonzero(found.relation) > 1:
            raise verdicts.unidentified(model.names, found.relation) from None
        raise NoEstimateError(
            f"{model.names[int(np.flatnonzero(found.relation)[0])]} is not identified: no random x, y or tie "
            "changes it. Leave it out, or check neighborhood=, fix_x=, fix_z= and fix_z_alocal=."
        ) from None
    except Separated as found:
        if not found.direction.any():
            raise NoEstimateError(
                "No finite estimate exists: the degrees decide some of the ties, so units' effects run to infinity "
                "together. Leave out `degrees`, or the units with fewest ties."
            ) from None
        why = "some values of x, y or the ties are predicted perfectly"
        raise verdicts.no_finite_estimate(model.names, found.direction, why) from None


def _start(data: Regression, basis: Floats, init: Floats | None) -> Point:
    """Where every conditional mean is near its variable's average, as far as the terms allow."""
    model, n = data.model, data.model.net.n_nodes
    density = (data.degrees.sum() / 2 + 0.5) / (model.n_random_pairs + 1)
    level, effects = np.log(density / (1 - density)), None
    if model.has_degrees:
        effects, level = level / 2 + np.log((data.degrees + 0.5) / (data.degrees.mean() + 0.5)), 0.0
    far_level = np.full(data.near.size, level - model.population.offset_nonoverlap)
    blocks = [(data.rows, level - model.near_offsets), (2 * data.far_rows * model.has_far_pairs, far_level)]
    for variable, values, rows in data.units:
        blocks.append(
            (rows, np.full(n, np.log(values.mean() + 0.1) if variable.family == "poisson" else 0.0))
        )
    rows, wanted = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    guess = basis @ np.linalg.lstsq(rows @ basis, wanted)[0]
    guesses = [guess, 0 * guess, *([] if init is None else [np.where(np.isfinite(init), init, guess)])]
    return max((Point(data, coef, effects) for coef in guesses), key=lambda point: point.loglik)


def maximise(
    point: Point,
    basis: Floats,
    tolerance: float,
    watch: Callable[[Point], None],
    max_iterations: int = MOST_ITERATIONS,
) -> Solution:
    """Go on until a step is ``tolerance`` standard errors long. Raises ``Separated``."""
    data, rough = point.data, tolerance > 1e-3
    bounded = [data.rows, data.far_rows, *(rows for v, _, rows in data.units if v.family != "normal")]
    for iteration in range(1, max_iterations + 1):
        watch(point)
        step, shift, cov, gain = _newton(point, basis, 0.02 if rough else 1e-9, iteration == 1 and not rough)
        longest = max(np.abs(moves).max(initial=0) for moves in (shift, *(rows @ step for rows in bounded)))
        if gain < tolerance**2 and longest < 0.3:
            effects = _anchored(data, point.effects + shift) if data.model.has_degrees else None
            return Solution(data, basis, point.coef + step, effects, cov, point.loglik + gain / 2, iteration)
        if gain < 1e-9 and longest >= 0.3:
            break
        for part in min(1, 6 / (longest + 1e-300)) * 0.5 ** np.arange(40):
            trial = Point(data, point.coef + part * step, point.effects + part * shift)
            if trial.loglik >= point.loglik - 1e-10 * abs(point.loglik):
                break
        point = trial
    else:
        # Past the usual limit, only an estimate on its way to infinity is still moving.
        if max_iterations < MOST_ITERATIONS:
            message = (
                f"The estimate was still moving after {max_iterations} iterations. Raise max_iterations=."
            )
            raise ConvergenceError(message, pd.Series(point.coef, data.model.names))
    sizes = np.abs(step) * np.linalg.norm(np.linalg.inv(basis), axis=0)
    raise Separated(np.where(sizes > max(1e-3 * sizes.max(initial=0), 1e-3), step, 0))


def _newton(
    point: Point, basis: Floats, tolerance: float, screen: bool
) -> tuple[Floats, Floats, Floats, float]:
    """The steps in coefficients and effects, the inverse information, and the squared length of the step.

    The effects are eliminated by conjugate gradients, so no matrix over units is formed.
    """
    score, (whole, mixed, of_effects) = point.score @ basis, point.information()
    information = whole = basis.T @ whole @ basis
    gain, solved = 0.0, np.zeros((len(point.effects), len(score) + 1))
    if of_effects is not None:
        mixed, slope = mixed @ basis, point.effect_score
        solved = of_effects.solve(np.column_stack([mixed, slope]), tolerance)
        information, score = whole - mixed.T @ solved[:, :-1], score - slope @ solved[:, :-1]
        gain = float(slope @ solved[:, -1])
    values, vectors = np.linalg.eigh((information + information.T) / 2)
    if screen and of_effects is not None and values[0] < 1e-9 * np.abs(whole).max():
        relation = basis @ vectors[:, 0]
        sizes = np.abs(relation) * np.linalg.norm(np.linalg.inv(basis), axis=0)
        raise _Absorbed(np.where(sizes > 1e-4 * sizes.max(), relation, 0))
    inverse = vectors / values.clip(min=1e-15 * values.max(initial=1e-100)) @ vectors.T
    step = inverse @ score
    return basis @ step, solved[:, -1] - solved[:, :-1] @ step, basis @ inverse @ basis.T, gain + step @ score


def _anchored(data: Regression, effects: Floats) -> Floats:
    """By (side, unit). Out-effects can rise as in-effects fall, so the last finite in-effect is put at 0."""
    sides, active = (values.reshape(data.model.n_sides, -1) for values in (effects, data.active))
    if data.model.net.directed and active[1].any():
        return np.asarray(sides + active * sides[1][active[1]][-1] * np.array([[1], [-1]]))
    return sides

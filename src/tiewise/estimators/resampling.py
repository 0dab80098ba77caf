"""The temporal bootstrap: draw whole time steps with replacement, and maximise the pseudo-likelihood again.

A resample is only a weight for each step. Its maximum lies near the estimate, so a quasi-Newton search that starts
from the steps' Hessians there needs a handful of passes over the dyads. What it cannot settle goes to the full
regression, which also knows when there is no maximum.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from tiewise.arrays import Floats, Ints
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.logistic import Collinear, Separated, regress
from tiewise.estimators.screening import Problem, local_design
from tiewise.model.design import Design
from tiewise.model.pooled import PooledDesigner, PooledSpace
from tiewise.sampling.runner import Runner

# From this many steps, the bootstrap's t intervals were measured to cover as they claim.
LEAST_STEPS = 10
MOST_PASSES = 25
# A search has settled when its next step moves no log-odds by more than this.
TOLERANCE = 1e-4


def n_distinct(steps: int) -> int:
    """How many different resamples there are."""
    return math.comb(2 * steps - 1, steps)


class _Step:
    """One time step's regression, in coordinates that start at the estimate."""

    def __init__(self, design: Design, offset: Floats) -> None:
        self.design, self.offset = design, offset
        self.columns = np.ascontiguousarray(design.rows.T)
        self.hessian = (self.columns * design.variances(offset)) @ design.rows
        self.first_score = self.columns @ design.residuals(offset)
        self.reach = np.abs(self.columns).max(axis=1, initial=0)

    def score(self, point: Floats) -> Floats:
        p = expit(point @ self.columns + self.offset)
        return self.columns @ (self.design.ties - self.design.trials * p)


def _refit(steps: Sequence[_Step], weights: Ints) -> Floats:
    """The move from the estimate, or NaN if the resample has no maximum."""
    drawn = [(int(weight), step) for weight, step in zip(weights, steps, strict=True) if weight]
    hessian = sum(w * step.hessian for w, step in drawn)
    score = sum(w * step.first_score for w, step in drawn)
    reach, point = np.max([step.reach for _, step in drawn], axis=0), np.zeros(len(steps[0].reach))
    if np.linalg.eigvalsh(hessian)[0] > 1e-4:
        inverse = np.linalg.inv(hessian)
        for _ in range(MOST_PASSES):
            move = inverse @ score
            if reach @ np.abs(move) < TOLERANCE:
                return point + move
            point = point + move
            score, last = sum(w * step.score(point) for w, step in drawn), score
            if not (curvature := move @ (last - score)) > 1e-3 * move @ hessian @ move:
                break
            turn = np.eye(len(point)) - np.outer(move, last - score) / curvature
            inverse = turn @ inverse @ turn.T + np.outer(move, move) / curvature
    designs = [Design(s.design.rows, w * s.design.trials, w * s.design.ties) for w, s in drawn]
    try:
        return regress(Design.joined(designs), np.concatenate([step.offset for _, step in drawn])).coef
    except Collinear, Separated:
        return np.full(len(point), np.nan)


def bootstrap(
    problem: Problem, found: Estimate, basis: Floats, count: int, rng: np.random.Generator, runner: Runner
) -> Estimate:
    """``replicates`` holds the usable refits. The covariance has the factor S / (S - 1), for S steps."""
    model, theta = problem.model, found.theta
    assert isinstance(model.space, PooledSpace)
    steps = []
    for design in PooledDesigner(model.space, model.at(theta).blocks).by_part(model.net.ties):
        local, offset = local_design(model, design, theta, problem.free)
        steps += [_Step(replace(local, rows=local.rows @ basis), offset)] * bool(len(offset))
    size = len(steps)
    resamples, which = np.unique(rng.multinomial(size, [1 / size] * size, count), axis=0, return_inverse=True)

    def refit(weights: Ints) -> Floats:
        runner.check()
        return _refit(steps, weights)

    runner.report(f"Temporal bootstrap: {len(resamples):,} refits")
    seconds = math.inf if len(problem.design.rows) >= 20_000 else 0
    moves = np.array(runner.spread(refit, resamples, seconds))[which.ravel()]
    usable = theta[problem.free] + moves[np.isfinite(moves).all(axis=1)] @ basis.T
    cov = np.full_like(found.cov, np.nan)
    if len(usable) > 1 and size > 1:
        cov = np.atleast_2d(np.cov(usable.T)) * size / (size - 1)
    note = f"Of {count:,} resamples, {len(resamples):,} are distinct and {count - len(usable):,} unusable."
    errors = f"temporal bootstrap, with t on {size - 1} degrees of freedom"
    return replace(found, cov=cov, errors=errors, replicates=usable, df=size - 1, notes=[note])

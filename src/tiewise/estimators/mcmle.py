"""Monte Carlo maximum likelihood.

Newton steps on small samples, inside a trust region, get close. A step that lowers the likelihood or sends the
chains away is taken back. The large sample is spent once, at the end, and grows until the Monte Carlo error is
the stated share of the standard error.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats
from tiewise.errors import DegeneracyError
from tiewise.estimators import verdicts
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.likelihood import Likelihood, Samples
from tiewise.estimators.logistic import Collinear, Separated, check_interior
from tiewise.estimators.point import Point
from tiewise.estimators.screening import Problem
from tiewise.estimators.shapes import Shapes
from tiewise.model.evaluator import observed_totals
from tiewise.sampling.chain import ChainTrouble, Improper, RanAway, Stuck, TooSlow
from tiewise.sampling.runner import Runner

NAME = "Monte Carlo MLE"
# Distances are in standard errors. From this near, reweighting a sample is as good as drawing anew.
NEAR = 0.35
# A curved model is reweighted along its tangent only, which biases a longer step.
NEAR_IF_CURVED = 0.1
NEAR_IF_GOOD_START = 0.6
FIRST_RADIUS = 3.0
MOST_SETBACKS = 8
# A step that ends this far away has crossed into other networks altogether.
LEAP = 20.0
# The last sample also gives the standard errors, so it may not be smaller than this.
LEAST_SIZE, LEAST_DRAWS = 250, 1600


@dataclass(frozen=True)
class Controls:
    precision: float = 0.03
    samplesize: int = 0
    max_iterations: int = 60
    # A start that is known to be good deserves the large sample at once, and reweighting from further off.
    good_start: bool = False
    # If not 0, the chains come from being held at the data. They may leave it this many times.
    escapes: int = 0


def estimate(
    problem: Problem, init: Floats | None, likelihood: Likelihood, controls: Controls, runner: Runner
) -> Estimate:
    if not problem.free.any():
        return Estimate(problem.theta, np.zeros((0, 0)))
    start = start_of(problem, init)
    shapes = problem.model.shapes
    try:
        begun = replace(problem, baseline=np.where(shapes, start, problem.baseline))
        return _Search(begun, likelihood, controls, runner).run(start)
    except DegeneracyError:
        if controls.escapes or (start[shapes] == problem.theta[shapes]).all():
            raise
    # Shapes are held at first, so a given decay at which the model is degenerate is never left.
    likelihood.restart()
    return _Search(problem, likelihood, controls, runner).run(problem.theta)


def start_of(problem: Problem, init: Floats | None) -> Floats:
    """``init`` where it is finite, and elsewhere the screened problem's own start."""
    start = problem.theta if init is None else np.where(problem.free & np.isfinite(init), init, problem.theta)
    bounds = problem.model.of_curves("lower", -np.inf), problem.model.of_curves("upper", np.inf)
    return np.where(problem.free, start.clip(*bounds), start)


class _Search:
    def __init__(self, problem: Problem, likelihood: Likelihood, controls: Controls, runner: Runner) -> None:
        self.problem, self.likelihood, self.controls, self.runner = problem, likelihood, controls, runner
        self.shapes = Shapes(problem)
        # Shapes mean nothing until their terms' weights are roughly right, so they are held at first.
        self.moving: Flags = problem.linear
        self.basis = problem.basis
        self.path: list[Point] = []
        self.radius = FIRST_RADIUS
        self.iterations = self.setbacks = 0
        self.worst: Floats | None = None
        self.leapt, self.most_size = False, math.inf
        self.least_size = max(24 + 2 * int(problem.free.sum()), LEAST_SIZE * controls.good_start)

    def run(self, theta: Floats) -> Estimate:
        size: float = self.least_size
        while self.iterations < self.controls.max_iterations:
            self.iterations += 1
            try:
                if self._accepts(point := self._visit(theta, size)) and (found := self._finish(point)):
                    return found
            except TooSlow:
                raise
            except ChainTrouble as trouble:
                self._set_back(theta, trouble)
            if not self.path:
                theta = self.problem.baseline
                continue
            point = self.path[-1]
            self.runner.report(
                f"Iteration {self.iterations}: {point.distance:.2f} standard errors from the estimate"
            )
            theta = self._step_from(point)
            # The noise in a step should stay well below the distance that is left after it.
            left = max(point.distance / 3, self._near / 1.5)
            size = max(self.least_size, 1.5 * int(self.moving.sum()) / left**2)
        raise self._failure(
            f"the estimate was still moving after {self.iterations} iterations", self.setbacks > 2
        )

    @property
    def _near(self) -> float:
        near = NEAR_IF_CURVED if self.shapes.any else NEAR_IF_GOOD_START if self.controls.good_start else NEAR
        # Where samples are dear, their own noise would keep the search from ever seeming near.
        return max(near, min(1, 2 * math.sqrt(self.moving.sum() / self.most_size)))

    def _visit(self, theta: Floats, size: float) -> Point:
        self.likelihood.aim(self.problem.model.at(theta))
        samples = self.likelihood.sample(size, None, self.controls.samplesize)
        self.most_size = samples.free.size if samples.free.size < size else math.inf
        return self._point(theta, samples)

    def _point(self, theta: Floats, samples: Samples) -> Point:
        return Point(theta, samples, self.problem.model.at(theta).jacobian[:, self.moving] @ self.basis)

    def _accepts(self, point: Point) -> bool:
        """Add a point to the path unless the likelihood fell on the way to it, by the trapezoid rule."""
        if not self.path and point.distance > FIRST_RADIUS and (point.theta != self.problem.baseline).any():
            self.likelihood.restart()
            self.path.append(self._visit(self.problem.baseline, self.least_size))
        if self.path:
            last = self.path[-1]
            step = self._step_between(last, point.theta)
            gain = step @ (last.slope + point.slope) / 2
            if gain < -0.5:
                self.leapt |= point.distance > LEAP
                raise ChainTrouble(point.samples.free.mean)
            if point.distance < last.distance - 0.3 * self.radius:
                self.radius *= 1.6
        self.path.append(point)
        self.runner.reached = pd.Series(point.theta, self.problem.model.names)[self.problem.free]
        return True

    def _set_back(self, theta: Floats, trouble: ChainTrouble) -> None:
        has_left, escapes = isinstance(trouble, RanAway | Stuck), self.controls.escapes
        self.setbacks += (
            math.ceil(MOST_SETBACKS / escapes) if has_left and escapes else 1 + 2 * isinstance(trouble, Stuck)
        )
        self.worst = trouble.statistics
        self.leapt |= has_left
        if has_left or not escapes:
            self.likelihood.restart()
        if self.path and self.path[-1].theta is theta:
            self.path.pop()
        if self.setbacks >= MOST_SETBACKS:
            raise self._failure(_cause(trouble), degenerate=True)
        if self.path and self.iterations > 1:
            last = self.path[-1]
            step = self._step_between(last, theta)
            self.radius = min(self.radius, np.sqrt(step @ self._metric(last) @ step)) / 2.5

    def _step_between(self, point: Point, theta: Floats) -> Floats:
        return np.linalg.solve(self.basis, theta[self.moving] - point.theta[self.moving])

    @staticmethod
    def _metric(point: Point) -> Floats:
        # A sample in which something hardly varied would otherwise call for an enormous step.
        return point.curvature(0.03 * min(1, point.distance) ** 2 + 1e-8)

    def _step_from(self, point: Point) -> Floats:
        cov = np.linalg.inv(self._metric(point))
        step = cov @ point.slope
        step = self.basis @ step * min(1, self.radius / math.sqrt(step @ point.slope + 1e-300))
        if self.shapes.any and (self.moving == self.problem.free).all():
            step = self.shapes.limited(point.theta, step, self.basis @ cov @ self.basis.T)
        theta = point.theta.copy()
        theta[self.moving] += step
        return theta

    def _finish(self, point: Point) -> Estimate | None:
        """Grow the sample at a point for as long as the estimate seems near, up to the precision asked for."""
        if point.distance < 1 and (self.moving != self.problem.free).any():
            point = self._release_shapes(point)
        size: float = max(LEAST_SIZE, 8 * int(self.moving.sum()))
        while point.distance**2 < self._near**2 + 0.5 * self.moving.sum() / point.samples.free.size:
            self.runner.report(f"Iteration {self.iterations}: near the estimate, drawing the final sample")
            samples = self.likelihood.sample(size, point.samples, max(LEAST_DRAWS, self.controls.samplesize))
            point = self.path[-1] = self._point(point.theta, samples)
            self._check_existence(point)
            summit = point.summit() if point.distance < 2 * self._near else None
            if summit is None:
                break
            step, cov = summit[0], self.basis @ summit[1] @ self.basis.T
            self.shapes.check_spread(point.theta, cov, near=True)
            mc_variance = point.mc_variance(step, self.basis @ summit[1])
            excess = (mc_variance / cov.diagonal()).max() / self.controls.precision**2
            theta = point.theta.copy()
            theta[self.moving] += self.basis @ step
            if not self.shapes.allow(theta) or point.distance > 1.5 * self._near:
                break
            # Chains of limited effort may give less than was asked for.
            if excess <= 1 or samples.free.size < size:
                widening = np.sqrt(1 + mc_variance / cov.diagonal())
                total = cov * np.outer(widening, widening)
                found = Estimate(theta, total, mc_variance=mc_variance, iterations=self.iterations)
                return replace(found, correlation_time=samples.free.slowest * samples.free.interval)
            size = samples.free.size * min(4, 1.05 * excess)
        return None

    def _release_shapes(self, point: Point) -> Point:
        self.moving, self.leapt = self.problem.free, False
        draws = point.samples.free.flat - point.samples.free.mean
        jacobian = self.problem.model.at(point.theta).jacobian[:, self.moving]
        self.basis = self.shapes.basis(draws @ jacobian, 1 / len(draws), point.theta)
        self.path = [self._point(earlier.theta, earlier.samples) for earlier in self.path]
        return self.path[-1]

    def _check_existence(self, point: Point) -> None:
        """An estimate on its way to infinity also brings the simulated statistics near the observed ones.
        It exists only if networks were drawn on every side of the observed one."""
        if not self.problem.doubt:
            return
        differences = [visited.free.reshape(-1, len(self.basis)) for visited in self.path]
        rows = np.unique(np.vstack(differences).round(7), axis=0)
        names = self.problem.names(self.moving)
        try:
            check_interior(rows)
        except Collinear as found:
            raise verdicts.unidentified(names, _in_parameters(self.basis, found.relation), True) from None
        except Separated as found:
            why = "no simulated network goes further in that direction than the observed one does"
            raise verdicts.no_finite_estimate(
                names, _in_parameters(self.basis, found.direction), why
            ) from None

    def _failure(self, cause: str, degenerate: bool) -> Exception:
        model = self.problem.model
        has_tried = self.setbacks >= MOST_SETBACKS or self.iterations >= Controls.max_iterations
        if has_tried and not self.leapt and self.path and (self.moving & model.shapes).any():
            last = self.path[-1]
            return self.shapes.adrift(
                last.theta, self.basis @ np.linalg.inv(self._metric(last)) @ self.basis.T
            )
        theta = self.path[-1].theta if self.path else self.problem.baseline
        observed = observed_totals(model.net, model.at(theta).blocks)
        simulated = self.path[-1].samples.free.mean if self.path and not degenerate else self.worst
        return verdicts.failure(
            model, theta, observed, observed if simulated is None else simulated, cause, degenerate
        )


def _in_parameters(basis: Floats, direction: Floats) -> Floats:
    moved = basis @ direction
    sizes = np.abs(moved) * np.linalg.norm(np.linalg.inv(basis), axis=0)
    return np.where(sizes > 1e-4 * sizes.max(), moved, 0)


def _cause(trouble: ChainTrouble) -> str:
    if isinstance(trouble, Improper):
        return f"the data lead to coefficients where, {trouble.fault}"
    if isinstance(trouble, RanAway):
        return "each time the coefficients approach the data, simulated networks fill up with ties"
    if isinstance(trouble, Stuck):
        return "near the data, the chains linger in very different networks and do not mix"
    return "each time the coefficients approach the data, simulated networks jump to ones far from it"

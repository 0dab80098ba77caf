"""Maximum likelihood with the normalising constant summed over every network, for tiny ones."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from tiewise.arrays import Flags, Floats
from tiewise.errors import ConvergenceError, DataError, NoEstimateError, listing
from tiewise.estimators import verdicts
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.logistic import Collinear, whitening
from tiewise.estimators.screening import Problem
from tiewise.estimators.shapes import Shapes
from tiewise.model.model import Model
from tiewise.sampling.census import Census
from tiewise.sampling.runner import Runner
from tiewise.terms.statistics import Statistics, names_of

MOST_ITERATIONS = 1000
# In standard errors.
LONGEST_STEP = 3.0


class _Distribution(NamedTuple):
    """Groups of networks: the derivatives of their log-weights in the parameters, and their probabilities."""

    rows: Floats
    chances: Floats
    log_total: float

    @property
    def mean(self) -> Floats:
        return self.chances @ self.rows

    @property
    def centred(self) -> Floats:
        return self.rows - self.mean


class _Likelihood:
    """The networks that agree with the observed dyads, as a share of all."""

    def __init__(self, model: Model, theta: Floats, runner: Runner) -> None:
        self.model, space = model, model.space
        # Weighted sums at a decay that is no special number tell apart all the counts that they weigh.
        generic = np.clip(0.7, model.of_curves("lower", -np.inf), model.of_curves("upper", np.inf))
        points = [theta, np.where(model.shapes, generic, theta)] if model.shapes.any() else [theta]
        blocks = list(dict.fromkeys(block for point in points for block in model.at(point).blocks))
        self.censuses = [
            Census(part, blocks, runner) for part in (space, space.given or space.only(space.unobserved))
        ]
        free, given = (census.counts.sum() for census in self.censuses)
        self.at_zero = 0.0 if space.independent else np.log(given / free)

        @lru_cache(1)
        def totals(blocks: tuple[Statistics, ...]) -> list[Floats]:
            free, given = (census.totals(blocks) for census in self.censuses)
            return [free - given[0], given - given[0]]

        self._totals = totals

    def at(self, theta: Floats, chosen: Flags) -> list[_Distribution]:
        blocks, coef, jacobian = self.model.at(theta)
        infinite, tables = np.isinf(coef), self._totals(blocks)
        pulls = [table[:, infinite] @ np.sign(coef[infinite]) for table in tables]
        found = []
        for census, table, pull in zip(self.censuses, tables, pulls, strict=True):
            allowed = pull >= pulls[0].max() - 1e-9 * np.ptp(pulls[0])
            if not allowed.any():
                names = np.array(names_of(blocks))[infinite]
                raise DataError(
                    f"The infinite coefficient of {listing(names)} rules out the observed network. Give a finite value."
                )
            log_weights = table[allowed] @ np.where(infinite, 0, coef) + np.log(census.counts[allowed])
            total = logsumexp(log_weights)
            found.append(
                _Distribution(table[allowed] @ jacobian[:, chosen], np.exp(log_weights - total), total)
            )
        return found


def estimate(problem: Problem, start: Floats | None, runner: Runner) -> Estimate:
    """Fit the linear parameters with any decays held, and then all together."""
    model, theta = problem.model, problem.baseline.copy()
    if start is not None:
        theta = np.where(problem.free & np.isfinite(start), start, theta)
    theta = theta.clip(model.of_curves("lower", -np.inf), model.of_curves("upper", np.inf))
    likelihood, shapes = _Likelihood(model, theta, runner), Shapes(problem)
    found = _maximise(problem, likelihood, theta, problem.linear, None)
    return _maximise(problem, likelihood, found.theta, problem.free, shapes) if shapes.any else found


def _maximise(
    problem: Problem, likelihood: _Likelihood, theta: Floats, chosen: Flags, shapes: Shapes | None
) -> Estimate:
    """Newton's method, in coordinates in which the statistics have unit variance."""
    names, (free, given) = problem.names(chosen), likelihood.at(theta, chosen)
    for _ in range(MOST_ITERATIONS):
        try:
            basis = (
                shapes.basis(free.centred, free.chances, theta)
                if shapes
                else whitening(free.centred, free.chances)
            )
        except Collinear as found:
            raise verdicts.unidentified(names, found.relation, bool(problem.model.space.label)) from None
        lost = given.centred @ basis
        kept, turn = np.linalg.eigh(np.eye(len(names)) - lost.T @ (lost * given.chances[:, None]))
        # Away from the estimate, unobserved dyads can make the information indefinite.
        basis = basis @ turn / np.sqrt(np.abs(kept).clip(min=1e-8))
        slope, loglik = (given.mean - free.mean) @ basis, given.log_total - free.log_total
        step, distance = basis @ slope, float(np.linalg.norm(slope))
        if distance < 3e-5:
            _check_finite(names, step, free)
        if shapes:
            shapes.check_spread(theta, basis @ basis.T, near=distance < 0.1)
        if distance < (1e-6 if shapes else 1e-8):
            if kept.min(initial=1) < 1e-7:
                raise _hidden(names, basis[:, 0], free)
            return Estimate(theta, basis @ basis.T, loglik=loglik - likelihood.at_zero)
        step *= min(1, LONGEST_STEP / distance)
        step = shapes.limited(theta, step, basis @ basis.T) if shapes else step
        for length in 0.5 ** np.arange(60):
            trial = theta.copy()
            trial[chosen] += length * step
            free, given = likelihood.at(trial, chosen)
            if given.log_total - free.log_total >= loglik - 1e-13 * (1 + abs(loglik)):
                break
        theta = trial
    raise ConvergenceError(
        f"The exact likelihood has no clear maximum in {listing(names)}. Simplify the model."
    )


def _involved(direction: Floats, free: _Distribution) -> Floats:
    sizes = np.abs(direction) * np.ptp(free.rows[free.chances > 1e-25], axis=0)
    return np.where(sizes > 1e-3 * sizes.max(), direction, 0)


def _check_finite(names: list[str], step: Floats, free: _Distribution) -> None:
    """A step that gains nothing, yet changes some networks' odds a lot, is on its way to infinity."""
    if np.ptp(free.rows[free.chances > 1e-25] @ step) > 0.3:
        why = "the observed statistics are as extreme in that direction as any network's"
        raise verdicts.no_finite_estimate(names, _involved(step, free), why)


def _hidden(names: list[str], direction: Floats, free: _Distribution) -> NoEstimateError:
    involved = [name for name, size in zip(names, _involved(direction, free), strict=True) if size]
    return NoEstimateError(
        f"The observed dyads do not identify {listing(involved)}: only unobserved ones bear on it. Leave it out."
    )

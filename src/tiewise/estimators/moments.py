"""The method of moments for a model with exact draws, generalised where there are more statistics than parameters.

Each iteration draws networks with their scores. Regressing the statistics on the score gives their gradient, and a
mean from which the score's part of the noise is gone. The step is Gauss-Newton's, within a trusted region.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tiewise.arrays import Flags, Floats
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.estimators.estimate import Estimate
from tiewise.sampling.growth import Exploded, Grower
from tiewise.sampling.runner import Runner

# Distances are in standard deviations of the statistics. A last step this short is linear, and from further than
# FAR a small sample shows the way.
NEAR, FAR = 0.25, 1.5
# The draws behind the standard errors: as many as this much work buys, between these limits.
WORK, LEAST_DRAWS, MOST_DRAWS = 6e7, 400, 2000
# The search has stalled if this many iterations in a row come no nearer than this share of the best distance.
PATIENCE, PROGRESS = 12, 0.9


@dataclass(frozen=True)
class Controls:
    precision: float = 0.05
    samplesize: int = 0
    max_iterations: int = 100


@dataclass(frozen=True)
class Equations:
    """The ``matched`` statistics' means are to equal ``observed``, by moving the ``free`` coefficients.

    ``names``, ``observed`` and ``counts`` are of the matched statistics. Counts grow about exponentially with the
    coefficients, and so are compared by their logarithms.
    """

    grower: Grower
    free: Flags
    matched: Flags
    parameters: Sequence[str]
    names: Sequence[str]
    observed: Floats
    counts: Flags

    @property
    def most_ties(self) -> int:
        """A draw with more is given up."""
        return 6 * self.grower.net.n_edges + 2000


@dataclass(frozen=True, eq=False)
class Point:
    """What a sample says of the equations near ``coef``.

    Attributes
    ----------
    basis
        Directions in the free coefficients that the score finds uncorrelated and of one size. Steps are in these.
    gradient, noise
        Of the means: in those directions, and their Monte Carlo covariance.
    """

    equations: Equations
    coef: Floats
    size: int
    work: float
    mean: Floats
    cov: Floats
    basis: Floats
    gradient: Floats
    noise: Floats

    @cached_property
    def whitener(self) -> Floats:
        # A statistic that no draw changed is not known to be constant.
        variances = self.cov.diagonal()
        floor = np.where(variances > 0, 1e-10 * variances, (1 + np.abs(self.equations.observed)) / self.size)
        return _inverse_root(self.cov + np.diag(floor)).T

    def gap(self, mean: Floats) -> Floats:
        """How far the data are from a mean, on this point's scales."""
        observed, logged = self.equations.observed, self.equations.counts & (mean > 0) & (self.mean > 0)
        ratios = np.divide(observed, mean, out=np.ones(len(mean)), where=logged)
        return self.whitener @ np.where(logged, self.mean * np.log(ratios), observed - mean)

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        left, values, right = np.linalg.svd(self.whitener @ self.gradient, full_matrices=False)
        return left, values.clip(min=1e-12), right

    @cached_property
    def distance(self) -> float:
        """The part of the gap that the coefficients can close, to first order."""
        return float(np.linalg.norm(self._factors[0].T @ self.gap(self.mean)))

    def step(self, radius: float) -> Floats:
        """Levenberg and Marquardt's: the best that is no longer than ``radius``."""
        left, values, right = self._factors
        pull = values * (left.T @ self.gap(self.mean))

        def damped(log_damping: float) -> Floats:
            return pull / (values**2 + math.exp(log_damping))

        if np.linalg.norm(damped(-80)) <= radius:
            return right.T @ damped(-80)
        # Importing it would add a tenth to every start-up.
        from scipy.optimize import brentq

        return right.T @ damped(brentq(lambda x: np.linalg.norm(damped(x)) - radius, -80, 80))

    def moved(self, step: Floats) -> Floats:
        coef = self.coef.copy()
        coef[self.equations.free] += self.basis @ step
        return coef

    @cached_property
    def influence(self) -> Floats:
        """How the estimate follows the whitened statistics."""
        left, values, right = self._factors
        return self.basis @ (right.T / values) @ left.T

    @property
    def variance(self) -> Floats:
        return self.influence @ self.influence.T

    @property
    def mc_variance(self) -> Floats:
        through = self.influence @ self.whitener
        return through @ self.noise @ through.T


def _inverse_root(matrix: Floats) -> Floats:
    scales = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    values, vectors = np.linalg.eigh(matrix / np.outer(scales, scales))
    return vectors / np.sqrt(values.clip(min=1e-13)) / scales[:, None]


def measure(
    equations: Equations, coef: Floats, size: int, seed: np.random.SeedSequence, runner: Runner
) -> Point:
    """Raises ``Exploded``."""
    grower, free = equations.grower, equations.free
    draws = grower.draw(grower.rules(coef, equations.most_ties), size, seed, runner, lambda draw: draw[:4])
    statistics, scores, information, work = (np.array(column) for column in zip(*draws, strict=True))
    statistics, basis = (
        statistics[:, equations.matched],
        _inverse_root(information.mean(axis=0)[free][:, free]),
    )
    scores = scores[:, free] @ basis
    centred, centred_scores = statistics - statistics.mean(axis=0), scores - scores.mean(axis=0)
    # The scores' variance is now known to be the identity, so slopes on them are covariances with them.
    slopes = np.linalg.lstsq(centred_scores, centred, rcond=1e-4)[0]
    residuals = centred - centred_scores @ slopes
    unexplained = residuals.T @ residuals / (size - len(basis) - 1)
    mean, cov = statistics.mean(axis=0) - scores.mean(axis=0) @ slopes, slopes.T @ slopes + unexplained
    return Point(equations, coef, size, work.mean(), mean, cov, basis, slopes.T, unexplained / size)


def estimate(
    equations: Equations,
    starts: Sequence[Floats],
    controls: Controls,
    seed: np.random.SeedSequence,
    runner: Runner,
) -> tuple[Estimate, Floats | None]:
    """Search from the first of ``starts`` whose draws do not explode.

    With more statistics than coefficients, it also returns the combinations of them that the estimate matches.
    """
    small = 40 + 4 * len(equations.names)

    def sample(coef: Floats, size: int) -> Point | None:
        try:
            return measure(equations, coef, size, seed.spawn(1)[0], runner)
        except Exploded:
            return None

    point = next(filter(None, (sample(coef, small) for coef in starts)), None)
    if point is None:
        raise DegeneracyError(
            f"Even without its dependent terms, the model grows over {equations.most_ties:,} ties. "
            "Add an edges term, or check offset_coef=."
        )
    search = _Search(point, point, max(point.distance, 1.0))
    for iteration in range(1, controls.max_iterations + 1):
        point = search.point
        runner.report(f"Iteration {iteration}: {point.distance:.2f} standard deviations from the data")
        wanted = _final_size(point, controls)
        if (
            point.distance < NEAR + 2 * math.sqrt(len(point.basis) / point.size) / 2
            and point.size >= 0.8 * wanted
        ):
            spare = len(point.mean) > len(point.basis)
            return _conclude(point, iteration), point.influence @ point.whitener if spare else None
        if search.stalled >= PATIENCE:
            raise _no_root(search, iteration)
        size = small if point.distance > FAR else min(wanted, 6 * point.size)
        step = point.step(search.radius)
        search = search.after(step, sample(point.moved(step), max(size, small, controls.samplesize)))
    raise _no_root(search, controls.max_iterations)


@dataclass(frozen=True)
class _Search:
    point: Point
    best: Point
    radius: float
    stalled: int = 0
    explosions: int = 0

    def after(self, step: Floats, trial: Point | None) -> "_Search":
        point, length = self.point, float(np.linalg.norm(step))
        if trial is None:
            return replace(self, radius=length / 3, stalled=self.stalled + 1, explosions=self.explosions + 1)
        before, now = (float(np.linalg.norm(point.gap(each.mean))) for each in (point, trial))
        foreseen = float(np.linalg.norm(point.gap(point.mean) - point.whitener @ point.gradient @ step))
        noise = math.sqrt(np.trace(point.whitener @ (point.noise + trial.noise) @ point.whitener.T))
        if now > before + 2 * min(noise, 0.5):
            return replace(self, radius=length / 3, stalled=self.stalled + 1)
        faithful = before - now + noise > 0.5 * (before - foreseen)
        radius = max(self.radius, 2 * length) if faithful else length / 1.5
        best = trial if trial.distance < self.best.distance else self.best
        progressed = trial.distance < PROGRESS * self.best.distance or trial.size > self.best.size
        return _Search(trial, best, radius, 0 if progressed else self.stalled + 1, self.explosions)


def _final_size(point: Point, controls: Controls) -> int:
    share = (point.mc_variance.diagonal() / point.variance.diagonal()).max()
    affordable = np.clip(WORK / max(point.work, 1), LEAST_DRAWS, MOST_DRAWS)
    return int(
        max(affordable, 20 * len(point.mean), controls.samplesize, point.size * share / controls.precision**2)
    )


def _conclude(point: Point, iterations: int) -> Estimate:
    spare, notes = len(point.mean) - len(point.basis), []
    if spare:
        misfit = max(float((point.gap(point.mean) ** 2).sum()) - point.distance**2, 0)
        notes.append(
            f"There are more statistics than coefficients, so not all can be matched. Hansen's test of what is left: "
            f"chi-square {misfit:.2f} on {spare} df, p = {chdtrc(spare, misfit):.2g}."
        )
    return Estimate(
        point.moved(point.step(np.inf)),
        point.variance + point.mc_variance,
        f"sandwich, from {point.size:,} draws",
        point.mc_variance.diagonal(),
        iterations=iterations,
        notes=notes,
    )


def _no_root(search: _Search, iterations: int) -> ConvergenceError:
    best, equations = search.best, search.best.equations
    sd = np.sqrt(best.cov.diagonal())
    table = pd.DataFrame({"observed": equations.observed, "simulated": best.mean, "sd": sd}, equations.names)
    table["t_ratio"] = (table["simulated"] - table["observed"]) / table["sd"]
    coef = pd.Series(best.coef[: len(equations.parameters)], equations.parameters)
    return ConvergenceError(f"No root after {iterations}\n{table}\n{coef}", coef, table)

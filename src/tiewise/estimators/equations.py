"""A growth model's moment equations, and what one sample says of them.

Every draw comes with its score. Regressing the statistics on the score gives their gradient, and a mean from which
the score's part of the noise is gone. Along a ridge the statistics hardly move, and that regression would need
thousands of draws, so some draws *probe* a short way along it.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.optimize import brentq

from tiewise.arrays import Flags, Floats
from tiewise.sampling.growth import Exploded, Grower
from tiewise.sampling.runner import Runner

# In standard deviations of the statistics for each of the score: a ridge rises less than the first, and the second
# stands in for any rise that is less still.
RIDGE, LEAST_RISE = 0.35, 0.04
MOST_PROBES, LONGEST_PROBE, PROBE_DRAWS = 4, 16.0, 150
MOST_LOG_ODDS = 1.5
# Distances are in standard deviations of the statistics. A last step from NEAR is linear. From FAR a small sample
# shows the way, and from REMOTE a tiny one, with relative errors as the guide.
NEAR, FAR, REMOTE = 0.25, 1.5, 8.0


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

    @cached_property
    def limits(self) -> Floats:
        """So is a long one in which a count passes these. Its cost follows two-paths, which outgrow its ties."""
        limits = np.full(len(self.matched), np.inf)
        limits[self.matched] = np.where(self.counts, 30 * self.observed + self.most_ties, np.inf)
        return limits


@dataclass(frozen=True, eq=False)
class Point:
    """The equations near ``coef``, from draws of the matched ``statistics`` that each took ``work``.

    Attributes
    ----------
    basis
        Directions in the free coefficients that the score finds uncorrelated and of one size. Steps are in these.
    gradient, noise
        Of the means: in those directions, and their Monte Carlo covariance.
    typical
        The change statistic that a free coefficient of a count usually multiplies, and 0 for the others.
    tolerance
        A relative error that counts as much as a standard deviation does. Far from the data, it keeps the statistics
        that vary least from deciding every step.
    """

    equations: Equations
    coef: Floats
    statistics: Floats
    work: float
    mean: Floats
    cov: Floats
    basis: Floats
    gradient: Floats
    noise: Floats
    typical: Floats
    tolerance: float = 0.0

    @property
    def size(self) -> int:
        return len(self.statistics)

    def _differences(self, mean: Floats) -> Floats:
        observed, logged = self.equations.observed, self.equations.counts & (self.mean > 0)
        ratios = np.divide(observed, np.maximum(mean, 1e-9 * observed), out=np.ones(len(mean)), where=logged)
        return np.where(logged, self.mean * np.log(ratios), observed - mean)

    @cached_property
    def _sizes(self) -> Floats:
        observed, logged = self.equations.observed, self.equations.counts & (self.mean > 0)
        return np.where(logged, self.mean, np.abs(observed) + np.sqrt(self.cov.diagonal()) + 1e-100)

    @cached_property
    def relative_error(self) -> float:
        return float(np.linalg.norm(self._differences(self.mean) / self._sizes))

    @cached_property
    def whitener(self) -> Floats:
        # A statistic that no draw changed is not known to be constant.
        variances = self.cov.diagonal()
        floor = np.where(variances > 0, 1e-10 * variances, (1 + np.abs(self.equations.observed)) / self.size)
        return _inverse_root(self.cov + np.diag(floor + (self.tolerance * self._sizes) ** 2)).T

    def gap(self, mean: Floats) -> Floats:
        """How far the data are from a mean, on this point's scales."""
        return self.whitener @ self._differences(mean)

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        left, values, right = np.linalg.svd(self.whitener @ self.gradient, full_matrices=False)
        return left, values.clip(min=1e-12), right

    @cached_property
    def distance(self) -> float:
        """The part of the gap that the coefficients can close, to first order."""
        return float(np.linalg.norm(self._factors[0].T @ self.gap(self.mean)))

    def steps_left(self, gap: Floats) -> float:
        """The length of the step that would close a gap. Unlike the gap's own, it sees progress along a ridge."""
        left, values, _ = self._factors
        return float(np.linalg.norm(left.T @ gap / values.clip(min=LEAST_RISE)))

    def probes(self, reach: float) -> list[Floats]:
        """Along each ridge, a change in the free coefficients of up to 0.7 standard errors.

        Far from the data, a few draws must show the ridge's slope, so there it is as long as ``reach``.
        """
        _, values, right = self._factors
        lengths = np.minimum(0.7 / values, LONGEST_PROBE).clip(min=reach * (self.distance > REMOTE))
        return [self.basis @ right[k] * lengths[k] for k in np.flatnonzero(values < RIDGE)[-MOST_PROBES:]]

    def limited(self, step: Floats) -> Floats:
        """Shortened until no count's coefficient moves the log-odds by much. The score is blind to what lies further,
        such as a plateau on which every node has a tie."""
        return step / max(1, np.abs(self.basis @ step * self.typical).max() / MOST_LOG_ODDS)

    def step(self, radius: float) -> Floats:
        """Levenberg and Marquardt's: the best that is no longer than ``radius``."""
        left, values, right = self._factors
        pull = values * (left.T @ self.gap(self.mean))

        def damped(log_damping: float) -> Floats:
            return pull / (values**2 + math.exp(log_damping))

        if np.linalg.norm(damped(-80)) <= radius:
            return right.T @ damped(-80)
        return right.T @ damped(brentq(lambda x: np.linalg.norm(damped(x)) - radius, -80, 80))

    def straight_step(self, radius: float) -> Floats:
        """Newton's, shortened. It closes every gap in proportion, where :meth:`step` leans on the coefficients that
        move the statistics most, and those are the ones that make draws explode."""
        step = self.step(np.inf)
        return step * min(1, radius / max(float(np.linalg.norm(step)), 1e-300))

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
    def misfit(self) -> float:
        """The squared length of the part of the gap that no coefficients can close."""
        return max(float((self.gap(self.mean) ** 2).sum()) - self.distance**2, 0)

    def mc_variance(self, misfit: float = 0.0) -> Floats:
        """From the noise in the means. A ``misfit`` lets in that of the gradient and the weights too."""
        left, values, right = self._factors
        widening = np.sqrt(1 + misfit / values.clip(min=RIDGE) ** 2)
        through = self.basis @ (right.T * widening / values) @ left.T @ self.whitener
        return through @ self.noise @ through.T


def _inverse_root(matrix: Floats) -> Floats:
    scales = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    values, vectors = np.linalg.eigh(matrix / np.outer(scales, scales))
    return vectors / np.sqrt(values.clip(min=1e-13)) / scales[:, None]


def measure(
    equations: Equations,
    coef: Floats,
    size: int,
    probes: Sequence[Floats],
    seed: np.random.SeedSequence,
    runner: Runner,
) -> Point:
    """Draw ``size`` networks at ``coef``, and some more a probe's length to either side of it.

    Raises ``Exploded`` if one of the former does.
    """
    grower, free = equations.grower, equations.free

    def draw(shift: Floats | float, count: int) -> list[Floats]:
        shifted = coef.copy()
        shifted[free] += shift
        rules = grower.rules(shifted, equations.most_ties)
        statistics, scores, information, work = zip(
            *grower.draw(rules, count, seed.spawn(1)[0], runner, lambda each: each[:4], equations.limits),
            strict=True,
        )
        matched, mean_information = np.array(statistics)[:, equations.matched], np.mean(information, axis=0)
        return [matched, np.array(scores)[:, free], mean_information[free][:, free], np.array(work)]

    statistics, scores, information, work = draw(0.0, size)
    basis = _inverse_root(information)
    # With the identity as the scores' variance, a statistic's slopes on them are its gradient.
    groups = [np.hstack([scores @ basis, statistics])]
    # A ridge's standard error is only as precise as its probe, so a large sample gives each probe a full share.
    each_side = max(3, size // (4 * max(len(probes), 1)), min(size // 4, PROBE_DRAWS) * (size > PROBE_DRAWS))
    for probe in probes:
        with suppress(Exploded):
            sides = [(sign, draw(sign * probe, each_side)) for sign in (1, -1)]
            rows = [
                np.hstack([(side[1] + sign * information @ probe) @ basis, side[0]]) for sign, side in sides
            ]
            groups.append(np.vstack(rows))
    slopes, unexplained = _regressed(groups, len(basis))
    plain = statistics.mean(axis=0)
    mean = plain - scores.mean(axis=0) @ basis @ slopes
    # A count with a long tail is far from linear in the score, and a few draws could correct it to below zero.
    mean = np.where(equations.counts & (mean < plain / 2), plain, mean)
    cov = slopes.T @ slopes + unexplained
    inverse_means = np.zeros(len(coef))
    inverse_means[equations.matched] = equations.counts / np.where(plain > 0, plain, np.inf)
    typical = information.diagonal() * inverse_means[free]
    return Point(
        equations, coef, statistics, work.mean(), mean, cov, basis, slopes.T, unexplained / size, typical
    )


def _regressed(groups: list[Floats], n_scores: int) -> tuple[Floats, Floats]:
    """The slopes of the statistics on the scores within groups of draws, and the first group's residual covariance."""
    causes, effects = np.hsplit(np.vstack([group - group.mean(axis=0) for group in groups]), [n_scores])
    slopes = np.linalg.lstsq(causes, effects, rcond=1e-4)[0]
    residuals = (effects - causes @ slopes)[: len(groups[0])]
    return slopes, residuals.T @ residuals / (len(residuals) - n_scores - 1)

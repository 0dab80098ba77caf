"""The pseudo-likelihood of a joint model: one regression over units and pairs, with any effects of units."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln

from tiewise.arrays import Floats
from tiewise.estimators.joint.pairs import AllPairs, Curvature, solve
from tiewise.estimators.logistic import Collinear, Separated, whitening
from tiewise.sampling.joint.configuration import Configuration
from tiewise.terms.joint.population import Variable

MOST_ITERATIONS = 80
# Stands for an infinite effect. Those found later are smaller, since the pairs of earlier ones are already decided.
DECIDED, LEAST_DECIDED = 1e9, 1e3


def conditional_mean(variable: Variable, eta: Floats) -> Floats:
    return np.asarray({"binomial": expit, "poisson": np.exp, "normal": np.asarray}[variable.family](eta))


def _logistic(eta: Floats) -> tuple[Floats, Floats, Floats]:
    """The log-normaliser, mean and variance, from one exponential."""
    small = np.exp(-np.abs(eta))
    large = 1 / (1 + small)
    return np.maximum(eta, 0) - np.log(large), np.maximum(small, eta > 0) * large, small * large * large


def _conditional(variable: Variable, scaled: Floats, eta: Floats) -> tuple[float, Floats, Floats]:
    """The log-likelihood of a variable's values, and its slope and curvature in each predictor."""
    if variable.family == "normal":
        gaps, scale = scaled * variable.scale - eta, variable.scale
        loglik = -(gaps @ gaps / scale + len(eta) * np.log(2 * np.pi * scale)) / 2
        return loglik, gaps / scale, np.full(len(eta), 1 / scale)
    if variable.family == "poisson":
        mean = np.exp(eta.clip(max=300))
        return scaled @ eta - mean.sum() - gammaln(scaled + 1).sum(), scaled - mean, mean
    normaliser, mean, variance = _logistic(eta)
    return scaled @ eta - normaliser.sum(), scaled - mean, variance


class Solution(NamedTuple):
    """``cov`` is the inverse information of the coefficients, with the units' effects estimated too."""

    coef: Floats
    effects: Floats | None
    cov: Floats
    loglik: float
    iterations: int


class Regression:
    """The rows of one configuration. Far pairs enter as all pairs less the near ones."""

    def __init__(self, state: Configuration, decided: Floats | None = None) -> None:
        self.model = model = state.model
        population, self.near = model.population, model.near_pairs
        self.units = [
            (population.variables[v], state.values[v].copy(), state.unit_rows(v)) for v in population.random
        ]
        self.rows, self.tied = state.near_rows(), state.tied.copy()
        self.far_rows = model.far_rows(state.values).reshape(self.near.size, -1)
        self.far_degrees, self.near_open = state.far_degrees.ravel(), np.ones(len(self.tied))
        self.degrees = self.far_degrees + self.near.by_end(self.tied)
        self.decided = np.zeros(self.near.size)
        if decided is not None:
            self._decide(decided, state)
        elif model.has_degrees:
            self._find_decided(state)
        self.active = self.decided == 0

    def _decide(self, effects: Floats, state: Configuration) -> None:
        """Give ends these infinite effects, and leave out their pairs."""
        if effects.any():
            self.decided, far = self.decided + effects, self.model.pairs(state.far_ties)
            self.near_open, far_open = (1.0 * (p.of(np.abs(self.decided)) == 0) for p in (self.near, far))
            self.far_degrees = far.by_end(far_open)
            self.degrees = self.far_degrees + self.near.by_end(self.tied * self.near_open)

    def _find_decided(self, state: Configuration) -> None:
        """The effect of an end that has none of its possible ties is minus infinity, and with all, infinity."""
        size = DECIDED
        while True:
            active = (self.decided == 0) * 1.0
            others = active.reshape(self.model.n_sides, -1)[::-1]
            most = (
                (others.sum(axis=1, keepdims=True) - others).ravel()
                if self.model.has_far_pairs
                else self.near.by_end(self.near_open)
            )
            found = active * np.where(self.degrees == 0, -1, self.degrees == most)
            if not found.any():
                return
            self._decide(size * found, state)
            size = max(size / 20, 2 * LEAST_DECIDED)

    def at(self, coef: Floats, effects: Floats, like: "Point | None" = None) -> "Point":
        """``like`` is a point with the same decided ends, whose sums over far pairs may serve again."""
        return Point(self, coef, np.where(self.active, effects, self.decided), like)

    def basis(self) -> Floats:
        """Coefficients in which the columns are orthonormal. Raises ``Collinear``."""
        sample = [rows for _, _, rows in self.units] + [self.rows]
        if self.model.has_far_pairs:
            # Any few far pairs for each unit span the rows of all.
            n, rows = self.model.net.n_nodes, self.far_rows
            drawn = np.column_stack(
                [np.tile(np.arange(n), 8), np.random.default_rng(0).integers(n, size=8 * n)]
            )
            drawn = drawn[(drawn[:, 0] != drawn[:, 1]) & ~self.model.place_among_near(drawn)[1]]
            sample.append(rows[drawn[:, 0]] + rows[drawn[:, 1] + len(rows) - n])
        return whitening(np.vstack(sample))

    def start(self, basis: Floats) -> "Point":
        """Where every conditional mean is near its variable's average, as far as the terms allow."""
        model, n = self.model, self.model.net.n_nodes
        density = (self.degrees.sum() / 2 + 0.5) / (model.n_random_pairs + 1)
        level, effects = np.log(density / (1 - density)), np.zeros(self.near.size)
        if model.has_degrees:
            effects, level = level / 2 + np.log((self.degrees + 0.5) / (self.degrees.mean() + 0.5)), 0.0
        blocks = [
            (self.rows, level - model.near_offsets),
            (
                2 * self.far_rows * model.has_far_pairs,
                np.full(self.near.size, level - model.population.offset_nonoverlap),
            ),
        ]
        for variable, values, rows in self.units:
            blocks.append(
                (rows, np.full(n, np.log(values.mean() + 0.1) if variable.family == "poisson" else 0.0))
            )
        rows, wanted = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        guess = basis @ np.linalg.lstsq(rows @ basis, wanted)[0]
        return max(self.at(guess, effects), self.at(0 * guess, effects), key=lambda point: point.loglik)

    def _anchored(self, effects: Floats) -> Floats:
        """By (side, unit). Out-effects can rise as in-effects fall, so the last finite in-effect is put at 0."""
        sides, active = (values.reshape(self.model.n_sides, -1) for values in (effects, self.active))
        if self.model.net.directed and active[1].any():
            return np.asarray(sides + active * sides[1][active[1]][-1] * np.array([[1], [-1]]))
        return sides

    def maximise(
        self, point: "Point", basis: Floats, tolerance: float, check: Callable[[], None]
    ) -> Solution:
        """By Newton's method, until a step is ``tolerance`` standard errors long. Raises ``Separated``."""
        rough = tolerance > 1e-3
        for iteration in range(1, MOST_ITERATIONS + 1):
            check()
            step, shift, cov, gain = point.newton(
                basis, 0.02 if rough else 1e-9, iteration == 1 and not rough
            )
            moves = [
                rows @ step
                for rows in (self.far_rows, *(r for v, _, r in self.units if v.family != "normal"))
            ]
            longest = max(np.abs(m).max(initial=0) for m in (*moves, self.rows @ step, shift))
            if gain < tolerance**2 and longest < 0.3:
                effects = self._anchored(point.effects + shift) if self.model.has_degrees else None
                return Solution(point.coef + step, effects, cov, point.loglik + gain / 2, iteration)
            if gain < 1e-9 and longest >= 0.3:
                break
            for part in min(1, 6 / (longest + 1e-300)) * 0.5 ** np.arange(40):
                trial = self.at(point.coef + part * step, point.effects + part * shift)
                if trial.loglik >= point.loglik - 1e-10 * abs(point.loglik):
                    break
            point = trial
        sizes = np.abs(step) * np.linalg.norm(np.linalg.inv(basis), axis=0)
        raise Separated(np.where(sizes > max(1e-3 * sizes.max(initial=0), 1e-3), step, 0))


class Absorbed(Collinear):
    """The units' effects can stand in for this combination of terms."""


class Far:
    """Sums over the far pairs, whose log-odds are the sum of their ``ends``: all pairs less the near ones."""

    def __init__(self, data: Regression, ends: Floats) -> None:
        self.ends, sides = ends, data.model.n_sides
        self._all = AllPairs(ends.reshape(sides, -1), data.active.reshape(sides, -1))
        normaliser, mean, self.counted_twice = (p * data.near_open for p in _logistic(data.near.of(ends)))
        self.log_normaliser = self._all.log_normaliser() - normaliser.sum()
        self.expected_degrees = self._all.expected_degrees() - data.near.by_end(mean)

    @cached_property
    def curvature_of_all(self) -> Curvature:
        return self._all.curvature()


class Point:
    """The pseudo-likelihood at given coefficients and effects."""

    def __init__(self, data: Regression, coef: Floats, effects: Floats, like: "Point | None") -> None:
        self.data, self.coef, self.effects = data, coef, effects
        model, near = data.model, data.near
        eta = data.rows @ coef + model.near_offsets
        eta = eta + near.of(effects) if model.has_degrees else eta
        normaliser, mean, variance = (part * data.near_open for part in _logistic(eta))
        tied = data.tied * data.near_open
        self.loglik, self._residuals = float(tied @ eta - normaliser.sum()), tied - mean
        self._weighted = [(data.rows, variance)]
        self.score = self._residuals @ data.rows
        for variable, values, rows in data.units:
            loglik, residuals, variance = _conditional(variable, values, rows @ coef)
            self.loglik, self.score = self.loglik + loglik, self.score + residuals @ rows
            self._weighted.append((rows, variance))
        self._far_score = np.zeros(near.size)
        if model.has_far_pairs:
            ends = np.where(data.active, data.far_rows @ coef + effects, 0)
            ends += model.population.offset_nonoverlap / 2
            self._far: Far = like._far if like and np.array_equal(like._far.ends, ends) else Far(data, ends)
            self.loglik += data.far_degrees @ ends - self._far.log_normaliser
            self._far_score = data.far_degrees - self._far.expected_degrees
            self.score = self.score + self._far_score @ data.far_rows

    def _curvature(self, near_weights: Floats | float) -> Curvature:
        """Over ends: of the far pairs, and of the near ones with these weights."""
        near, has_far_pairs = self.data.near, self.data.model.has_far_pairs
        weights = np.asarray(near_weights - (self._far.counted_twice if has_far_pairs else 0))
        if not has_far_pairs:
            return Curvature(near.by_end(weights), partial(near.across, weights))
        diagonal, rest = self._far.curvature_of_all
        return Curvature(near.by_end(weights) + diagonal, lambda x: near.across(weights, x) + rest(x))

    @property
    def effect_score(self) -> Floats:
        return self._far_score + self.data.near.by_end(self._residuals)

    def _information(self) -> tuple[Floats, Floats]:
        """Of the coefficients, and between the effects and them."""
        data = self.data
        weighted = [weights[:, None] * rows for rows, weights in self._weighted]
        information = sum(
            rows.T @ product for (rows, _), product in zip(self._weighted, weighted, strict=True)
        )
        mixed = np.zeros(data.far_rows.shape)
        if data.model.has_far_pairs and data.far_rows.any():
            mixed = self._curvature(0.0).times(data.far_rows)
            information = information + data.far_rows.T @ mixed
        return np.asarray(information), mixed + data.near.by_end(
            weighted[0]
        ) if data.model.has_degrees else mixed

    def absorbed(self) -> Floats:
        """How far the effects fall back for each unit of each coefficient."""
        return solve(self._curvature(self._weighted[0][1]), self._information()[1], 1e-9)

    def newton(self, basis: Floats, tolerance: float, screen: bool) -> tuple[Floats, Floats, Floats, float]:
        """The steps in coefficients and effects, the inverse information, and the squared length of the step.

        The effects are eliminated by conjugate gradients, so no matrix over units is formed.
        """
        data, score, (whole, mixed) = self.data, self.score @ basis, self._information()
        information = whole = basis.T @ whole @ basis
        gain, solved = 0.0, np.zeros((data.near.size, len(score) + 1))
        if data.model.has_degrees:
            mixed, slope = mixed @ basis, self.effect_score
            solved = solve(self._curvature(self._weighted[0][1]), np.column_stack([mixed, slope]), tolerance)
            information, score = whole - mixed.T @ solved[:, :-1], score - slope @ solved[:, :-1]
            gain = float(slope @ solved[:, -1])
        values, vectors = np.linalg.eigh((information + information.T) / 2)
        if screen and data.model.has_degrees and len(values) and values[0] < 1e-9 * np.abs(whole).max():
            relation = basis @ vectors[:, 0]
            sizes = np.abs(relation) * np.linalg.norm(np.linalg.inv(basis), axis=0)
            raise Absorbed(np.where(sizes > 1e-4 * sizes.max(), relation, 0))
        inverse = vectors / values.clip(min=1e-15 * values.max(initial=1e-100)) @ vectors.T
        step = inverse @ score
        return (
            basis @ step,
            solved[:, -1] - solved[:, :-1] @ step,
            basis @ inverse @ basis.T,
            gain + step @ score,
        )

"""A joint model's pseudo-likelihood, with its slope and curvature, at given coefficients and effects of units."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, gammaln

from tiewise.arrays import Floats
from tiewise.estimators.joint.pairs import AllPairs, Curvature
from tiewise.estimators.joint.regression import Regression
from tiewise.terms.joint.population import Variable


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


class Information(NamedTuple):
    """In blocks. The last two are ``None`` without ``degrees``."""

    of_coef: Floats
    mixed: Floats | None = None
    of_effects: Curvature | None = None

    @classmethod
    def mean(cls, many: Sequence[Self]) -> Self:
        of_coef, mixed, of_effects = zip(*many, strict=True)
        if mixed[0] is None:
            return cls(np.mean(of_coef, axis=0))
        return cls(np.mean(of_coef, axis=0), np.mean(mixed, axis=0), Curvature.mean(of_effects))


class _Far:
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
    """``like`` is a point with the same decided ends, whose sums over far pairs may serve again."""

    def __init__(
        self, data: Regression, coef: Floats, effects: Floats | None, like: Point | None = None
    ) -> None:
        self.data, self.coef, model, near = data, coef, data.model, data.near
        self.effects = np.where(data.active, 0.0 if effects is None else effects.ravel(), data.decided)
        eta = data.rows @ coef + model.near_offsets
        eta = eta + near.of(self.effects) if model.has_degrees else eta
        normaliser, mean, variance = (part * data.near_open for part in _logistic(eta))
        tied = data.tied * data.near_open
        self.loglik, self._residuals = float(tied @ eta - normaliser.sum()), tied - mean
        self._weighted, self.score = [(data.rows, variance)], self._residuals @ data.rows
        for variable, values, rows in data.units:
            loglik, residuals, variance = _conditional(variable, values, rows @ coef)
            self.loglik, self.score = self.loglik + loglik, self.score + residuals @ rows
            self._weighted.append((rows, variance))
        self._far_score = np.zeros(near.size)
        if model.has_far_pairs:
            ends = np.where(data.active, data.far_rows @ coef + self.effects, 0)
            ends += model.population.offset_nonoverlap / 2
            self._far: _Far = like._far if like and np.array_equal(like._far.ends, ends) else _Far(data, ends)
            self.loglik += float(data.far_degrees @ ends) - self._far.log_normaliser
            self._far_score = data.far_degrees - self._far.expected_degrees
            self.score = self.score + self._far_score @ data.far_rows

    @property
    def effect_score(self) -> Floats:
        return self._far_score + self.data.near.by_end(self._residuals)

    @property
    def of_effects(self) -> Curvature:
        return self._curvature(self._weighted[0][1])

    def _curvature(self, near_weights: Floats | float) -> Curvature:
        """Over ends: of the far pairs, and of the near ones with these weights."""
        near, has_far_pairs = self.data.near, self.data.model.has_far_pairs
        weights = np.asarray(near_weights - (self._far.counted_twice if has_far_pairs else 0))
        if not has_far_pairs:
            return Curvature(near.by_end(weights), partial(near.across, weights))
        diagonal, rest = self._far.curvature_of_all
        return Curvature(near.by_end(weights) + diagonal, lambda x: near.across(weights, x) + rest(x))

    def information(self) -> Information:
        data = self.data
        weighted = [weights[:, None] * rows for rows, weights in self._weighted]
        products = (rows.T @ product for (rows, _), product in zip(self._weighted, weighted, strict=True))
        of_coef, mixed = np.asarray(sum(products)), np.zeros(data.far_rows.shape)
        if data.model.has_far_pairs and data.far_rows.any():
            mixed = self._curvature(0.0).times(data.far_rows)
            of_coef = of_coef + data.far_rows.T @ mixed
        if not data.model.has_degrees:
            return Information(of_coef)
        return Information(of_coef, mixed + data.near.by_end(weighted[0]), self.of_effects)

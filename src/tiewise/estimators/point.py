"""The likelihood near one set of parameters, as samples drawn there show it."""

from functools import cached_property

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators.likelihood import Samples
from tiewise.sampling.sample import variance_of_mean


class Point:
    """Coordinates are steps from ``theta`` along a basis. ``projection`` takes statistics to those coordinates."""

    def __init__(self, theta: Floats, samples: Samples, projection: Floats) -> None:
        self.theta, self.samples, self.projection = theta, samples, projection
        # Centring comes first, or statistics with large units would lose their digits.
        self.free, self.given = ((sample.draws - samples.given.mean) @ projection for sample in samples)
        self.slope, self.information = self._derivatives(np.zeros(projection.shape[1]))

    @cached_property
    def spread(self) -> Floats:
        """The covariance of the free statistics."""
        return _moments(self.free, 0 * self.slope)[2]

    def curvature(self, floor: float) -> Floats:
        """The information, made safe to invert. Away from the estimate, unobserved dyads can make it indefinite."""
        root = np.linalg.cholesky(self.spread + floor * np.eye(len(self.slope)))
        whiten = np.linalg.inv(root)
        lost, vectors = np.linalg.eigh(whiten @ (self.spread - self.information) @ whiten.T)
        return root @ (vectors * (1 - lost).clip(min=0.03)) @ vectors.T @ root.T

    @cached_property
    def distance(self) -> float:
        """To the estimate, in standard errors."""
        return float(np.sqrt(self.slope @ np.linalg.solve(self.curvature(1e-8), self.slope)))

    def _derivatives(self, step: Floats) -> tuple[Floats, Floats]:
        (_, free_mean, free_cov), (_, given_mean, given_cov) = (
            _moments(self.free, step),
            _moments(self.given, step),
        )
        return given_mean - free_mean, free_cov - given_cov

    def summit(self) -> tuple[Floats, Floats] | None:
        """The step to the maximum of the importance-sampled likelihood, and the covariance there, if it has one."""
        step, slope, information = 0 * self.slope, self.slope, self.information
        for _ in range(20):
            if np.linalg.eigvalsh(information)[0] < 1e-8:
                break
            move = np.linalg.solve(information, slope)
            if move @ slope < 1e-8:
                return step + move, np.linalg.inv(information)
            step = step + move
            slope, information = self._derivatives(step)
        return None

    def mc_variance(self, step: Floats, to_parameters: Floats) -> Floats:
        """The Monte Carlo variance of the summit, from each draw's influence on it."""
        variance = np.zeros(len(to_parameters))
        for draws in (self.free, self.given):
            weights, mean, _ = _moments(draws, step)
            variance += variance_of_mean(
                (draws - mean) @ to_parameters.T * (weights * weights.size)[..., None]
            )
        return variance


def _moments(draws: Floats, step: Floats) -> tuple[Floats, Floats, Floats]:
    """Importance weights for a step, and the mean and covariance under them."""
    flat = draws.reshape(-1, draws.shape[2])
    scores = flat @ step
    weights = np.exp(scores - scores.max())
    weights /= weights.sum()
    mean = weights @ flat
    centred = flat - mean
    return weights.reshape(draws.shape[:2]), mean, centred.T @ (centred * weights[:, None])

"""Averages over dyads on the probability scale, with their gradients for the delta method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tiewise.arrays import Floats
from tiewise.estimators.estimate import Estimate
from tiewise.model.design import N_BATCHES
from tiewise.results.conditionals import Conditionals, Piece, Rows
from tiewise.results.record import Record
from tiewise.sampling.runner import Runner, seed_sequence


class Averages(NamedTuple):
    """Some averages, one a row.

    Attributes
    ----------
    gradients
        In the free parameters.
    noise
        Where dyads were sampled, a factor of the covariance that the sampling adds.
    """

    values: Floats
    gradients: Floats
    noise: Floats

    def combined(self, weights: Floats) -> Averages:
        return Averages(*(weights @ part for part in self))

    def errors(self, cov: Floats) -> Floats:
        variances = ((self.gradients @ cov) * self.gradients).sum(axis=1) + (self.noise**2).sum(axis=1)
        return np.sqrt(variances.clip(min=0))


def average(fit: Record, sums: Callable[[Piece], Floats], runner: Runner) -> tuple[Averages, str]:
    """``sums`` gives a piece's weighted sums as rows of a value and its gradient. Also says which dyads count."""
    fit.process.require("averages")
    conditionals = Conditionals(fit)
    totals: dict[int, Floats] = {}
    space = conditionals.space
    for piece in conditionals.pieces(np.random.default_rng(seed_sequence(fit.seed))):
        runner.report("Averaging over dyads")
        totals[piece.batch] = totals.get(piece.batch, 0) + sums(piece) / space.n_observed
    means = np.sum([*totals.values()], axis=0)
    noise, dyads = np.zeros((len(means), 0)), f"all {space.n_observed:,} dyads"
    if conditionals.is_sampled:
        batches = np.array([totals.get(batch + 1, 0 * means)[:, 0] for batch in range(N_BATCHES)])
        noise = (batches - batches.mean(axis=0)).T * np.sqrt(N_BATCHES / (N_BATCHES - 1))
        dyads = (
            "all ties and a stratified random sample of the other dyads, whose sampling error is part of se"
        )
    return Averages(means[:, 0], means[:, 1:][:, fit.free], noise), dyads


def slope_sums(rows: Rows, weights: Floats, theta: Floats, directions: Floats) -> Floats:
    """For each direction in the change statistics, the sum of the probability's derivatives, and its gradient."""
    p = expit(rows.log_odds)
    spread = weights * p * expit(-rows.log_odds)
    slopes = directions @ np.where(np.isfinite(theta), theta, 0)
    gradients = spread.sum() * directions + np.outer(slopes, (spread * (1 - 2 * p)) @ rows.gradient)
    return np.column_stack([slopes * spread.sum(), gradients])


def tested(name: str, values: Floats, errors: Floats, level: float, estimate: Estimate) -> dict[str, Floats]:
    """The columns of estimates with their Wald tests and intervals."""
    with np.errstate(divide="ignore", invalid="ignore"):
        z, margin = values / errors, estimate.reach(level) * errors
    return {
        name: values,
        "se": errors,
        "z": z,
        "p": estimate.p_values(z),
        "lower": values - margin,
        "upper": values + margin,
    }

"""Fits to given statistics instead of an observed network. An annealed network stands in for that one."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import DataError, NoEstimateError, listing
from tiewise.estimators import mcmle
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.estimators.screening import Problem, explained_regression, local_design
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Coefficients, Model, by_name
from tiewise.sampling.annealing import anneal
from tiewise.sampling.runner import Runner
from tiewise.terms.statistics import names_of


def stand_in(
    model: Model,
    target_stats: Coefficients,
    offset_coef: Floats,
    seed: np.random.SeedSequence,
    runner: Runner,
) -> tuple[Model, Floats]:
    """The model on a network near the targets, and all its statistics with the targets put in."""
    if any(block.curve or np.ptp(np.multiply(block.offsets, 1)) for block in model.blocks):
        raise DataError("Target statistics need plain terms: fix any decay, and offset whole terms only.")
    if model.space.given is not None:
        raise DataError(
            "Target statistics replace the observed ties, so give a network without unobserved dyads."
        )
    aimed = [block for block in model.blocks if not np.any(block.offsets)]
    targets = by_name(target_stats, names_of(aimed), "target_stats")
    if not len(targets) or not np.isfinite(targets).all():
        raise DataError("target_stats must hold a finite number for each statistic that is not an offset.")
    others = [block for block in model.blocks if block not in aimed]
    net = model.net.with_ties(anneal(model.space, aimed, targets, others, offset_coef, seed, runner))
    statistics = observed_totals(net, model.blocks)
    statistics[~model.offsets] = targets
    return replace(model, space=replace(model.space, net=net)), statistics


def estimate(
    problem: Problem,
    statistics: Floats,
    init: Floats | None,
    likelihood: NetworkLikelihood,
    controls: mcmle.Controls,
    runner: Runner,
) -> Estimate:
    """Solve for the coefficients whose expected statistics are the targets."""
    model, theta, free = problem.model, problem.theta.copy(), problem.free
    gaps = statistics - observed_totals(model.net, model.blocks)
    if (doubtful := np.isinf(theta) & (np.abs(gaps) > 1e-9)).any():
        raise NoEstimateError(
            f"The target of {listing(problem.names(doubtful))} is beyond, or within one tie of, the most extreme "
            "value that a network can have. Move it inward, or set it exactly at that value."
        )
    if not model.independent:
        return mcmle.estimate(problem, init, likelihood.given(statistics), controls, runner)
    fit = explained_regression(
        problem.names(free), *local_design(model, problem.design, theta, free), gaps[free]
    )
    theta[free] += fit.coef
    return Estimate(theta, fit.basis @ fit.basis.T)

"""Maximum pseudo-likelihood, which is maximum likelihood when the dyads are independent."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import ConvergenceError, NoEstimateError
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.logistic import Collinear, Separated, regress
from tiewise.estimators.screening import Problem, local_design
from tiewise.estimators.shapes import Shapes
from tiewise.model.design import Design, Designer
from tiewise.model.evaluator import Evaluator
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import ties_allowed
from tiewise.sampling.simulation import Simulation
from tiewise.terms.statistics import Statistics

Errors = Literal["godambe", "bootstrap", "hessian"]

N_DRAWS = 500
IMPUTATIONS = (8, 8, 16, 64)
# Simulated means this many standard deviations from the data describe other networks than the observed one.
MOST_DRIFT = 4.0
DRIFT_NOTE = (
    "Networks simulated at these coefficients drift far from the data, so the model may be degenerate there. "
    "Check this fit against maximum likelihood: estimate='MLE', or mtergm for a panel."
)


def maximise(problem: Problem, completions: Sequence[Ints] = ()) -> tuple[Estimate, Floats]:
    """The estimate with inverse-Hessian errors, and a basis that whitens that Hessian.

    Screening has found it already, unless there are shapes to estimate, or ``completions`` of the observed
    ties to average over.
    """
    if problem.doubt:
        raise NoEstimateError(f"The pseudo-likelihood has no maximum. {problem.doubt} Try estimate='MLE'.")
    model, theta, free = problem.model, problem.theta.copy(), problem.free

    @lru_cache(1)
    def design_of(blocks: tuple[Statistics, ...]) -> Design:
        designer = Designer(model.space, blocks)
        return Design.mean([designer.full(ties) for ties in completions or [model.net.ties]])

    basis, shapes = problem.basis, Shapes(problem)
    design = design_of(model.at(theta).blocks) if completions else problem.design
    local, offset = local_design(model, design, theta, free)
    while shapes.any or (completions and free.any()):
        basis = shapes.basis(local.rows, local.variances(offset), theta)
        gradient = basis.T @ (local.rows.T @ local.residuals(offset))
        shapes.check_spread(theta, basis @ basis.T, near=bool(gradient @ gradient < 1))
        if gradient @ gradient < 1e-10:
            break
        step, loglik = shapes.limited(theta, basis @ gradient, basis @ basis.T), local.loglik(offset)
        for length in 0.5 ** np.arange(30):
            trial = theta.copy()
            trial[free] += length * step
            local, offset = local_design(model, design_of(model.at(trial).blocks), trial, free)
            if local.loglik(offset) >= loglik - 1e-11 * abs(loglik):
                break
        theta = trial
    return Estimate(theta, basis @ basis.T, "inverse Hessian", loglik=local.loglik(offset)), basis


def estimate(problem: Problem, errors: Errors, seed: np.random.SeedSequence, runner: Runner) -> Estimate:
    """For dependent dyads, whose inverse Hessian is too small, the errors come from simulating the fit."""
    found, basis = maximise(problem)
    if (given := problem.model.space.given) is not None:
        # An observed dyad's change statistics depend on the unobserved ones, which are drawn from the fit.
        theta = problem.baseline
        for count in IMPUTATIONS:
            blocks, coef, _ = problem.model.at(theta)
            simulation = Simulation(given, blocks, coef, seed, runner, most_ties=ties_allowed(given.net))
            found, basis = maximise(problem, simulation.observe(count, lambda ties: ties))
            theta = found.theta
    if errors == "hessian" or not basis.size:
        return found
    return with_errors(problem, found, basis, errors, seed, runner)


def with_errors(
    problem: Problem,
    found: Estimate,
    basis: Floats,
    errors: Errors,
    seed: np.random.SeedSequence,
    runner: Runner,
    count: int = N_DRAWS,
) -> Estimate:
    """What :func:`maximise` found, with its covariance from ``count`` simulations."""
    model, theta, net = problem.model, found.theta, problem.model.net
    linear = model.at(theta)
    designer, counter = Designer(model.space, linear.blocks), Evaluator(net, linear.blocks, fold=True)

    def local(ties: Ints) -> tuple[Design, Floats]:
        design, offset = local_design(model, designer.full(ties), theta, problem.free)
        return replace(design, rows=design.rows @ basis), offset

    def look(ties: Ints) -> tuple[Floats, Floats]:
        return counter.totals(ties), (_score if errors == "godambe" else _refit)(*local(ties))

    simulation = Simulation(
        model.space, linear.blocks, linear.coef, seed, runner, most_ties=ties_allowed(net)
    )
    with suppress(ConvergenceError):
        statistics, draws = map(np.array, zip(*simulation.observe(count, look), strict=True))
        usable = draws[np.isfinite(draws).all(axis=1)]
        if not has_drifted(statistics, counter.totals(net.ties)) and len(usable) > count / 2:
            lost = f"{count - len(usable)} of {count} bootstrap networks had no estimate, and are left out."
            return replace(
                found,
                cov=basis @ np.atleast_2d(np.cov(usable.T)) @ basis.T,
                errors=f"{'Godambe' if errors == 'godambe' else 'parametric bootstrap'}, from {count} simulations",
                notes=[lost] * (len(usable) < count),
            )
    runner.report("Standard errors from the observed network")
    changes = designer.evaluator.changes(designer.evaluator.state(net.ties), net.ties)[:, : len(linear.coef)]
    tied = Design(changes, np.ones(net.n_edges), np.ones(net.n_edges))
    own = tied.residuals(tied.log_odds(linear.coef))[:, None] * (
        changes @ linear.jacobian[:, problem.free] @ basis
    )
    own *= model.space.is_free(net.ties)[:, None]
    spread = _score_variance_at(net.ties, own, lambda ties: _score(*local(ties)), seed, runner)
    note = f"{DRIFT_NOTE} The errors are taken from the observed network alone."
    return replace(
        found, cov=basis @ spread @ basis.T, errors="Godambe, from the observed network", notes=[note]
    )


def has_drifted(simulated: Floats, observed: Floats) -> bool:
    return bool((np.abs(simulated.mean(axis=0) - observed) > MOST_DRIFT * simulated.std(axis=0) + 1e-9).any())


def _score(design: Design, offset: Floats) -> Floats:
    return design.rows.T @ design.residuals(offset)


def _refit(design: Design, offset: Floats) -> Floats:
    try:
        return regress(design, offset).coef
    except (Collinear, Separated):
        return np.full(design.rows.shape[1], np.nan)


def _score_variance_at(
    ties: Ints, own: Floats, score: Callable[[Ints], Floats], seed: np.random.SeedSequence, runner: Runner
) -> Floats:
    """An estimate of the whitened score's variance that needs no simulation.

    Conditioning on all but one dyad shows that the variance is the expected sum, over ties, of the tie's ``own``
    term in the score times what the score loses with that tie. It is kept at the Hessian's size or more.
    """
    picked = np.random.default_rng(seed).permutation(len(ties))[: 2 * N_DRAWS]
    losses = score(ties) - np.array(runner.map(lambda k: score(np.delete(ties, k, axis=0)), picked))
    spread = own[picked].T @ losses * (len(ties) / len(picked))
    values, vectors = np.linalg.eigh((spread + spread.T) / 2)
    return (vectors * values.clip(min=1)) @ vectors.T

"""Maximum pseudo-likelihood, which is maximum likelihood when the dyads are independent."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from tiewise.arrays import Flags, Floats, Ints
from tiewise.errors import ConvergenceError, NoEstimateError
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.logistic import Collinear, Separated, regress
from tiewise.estimators.screening import DYADS_FOR_A_START, DYADS_PER_TIE, Problem, local_design
from tiewise.estimators.shapes import Shapes
from tiewise.model.design import MOST_ROWS, N_BATCHES, SAMPLED_DYADS, Design, Designer
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Linear
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import ties_allowed
from tiewise.sampling.simulation import Simulation
from tiewise.terms.statistics import Statistics

Errors = Literal["godambe", "bootstrap", "hessian"]
# Ties to remove, and the weights of what the score then loses.
Probe = tuple[Ints, Floats]

N_DRAWS = 500
# A large network gets fewer draws, and tests allow for that by their degrees of freedom.
TIES_DRAWN, LEAST_DRAWS = 3_000_000, 40
# The share of the Hessian that a sample of dyads may add to the score's variance. One batch adds less than sixteen.
LEAST_DYADS, MOST_NOISE = 20_000, 0.05
SHARE_REMOVED = 0.05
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
        if completions and designer.n_evaluations > MOST_ROWS:
            rng, count = np.random.default_rng(problem.seed), SAMPLED_DYADS // len(completions)
            return Design.mean([designer.sampled(ties, count, rng, N_BATCHES) for ties in completions])
        return Design.mean([designer.best(ties, problem.seed) for ties in completions or [model.net.ties]])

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
    found = Estimate(theta, basis @ basis.T, "inverse Hessian", loglik=local.loglik(offset))
    return found if local.batches is None else _with_sampling_error(found, local, offset, basis), basis


def _with_sampling_error(found: Estimate, design: Design, offset: Floats, basis: Floats) -> Estimate:
    added = basis @ design.sampling_cov(design.rows @ basis * design.residuals(offset)[:, None]) @ basis.T
    share = np.sqrt((added.diagonal() / (found.cov + added).diagonal()).max(initial=0))
    note = (
        "The dyads are too many to visit, so those without a tie were sampled, in strata. The standard errors "
        f"include the error of that, which is at most {share:.2g} of any of them."
    )
    return replace(
        found,
        cov=found.cov + added,
        mc_variance=added.diagonal(),
        loglik_se=design.loglik_se(offset),
        notes=[note],
    )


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

    size = _enough_dyads(problem, designer, theta, basis)
    count = min(count, max(LEAST_DRAWS, TIES_DRAWN // max(net.n_edges, 1)))

    def local(ties: Ints) -> tuple[Design, Floats]:
        # The small noise of a sample counts towards the errors. Any seed will do that varies with the draw.
        rng = np.random.default_rng([problem.seed, int(ties.sum())])
        design = designer.sampled(ties, size, rng) if size else designer.full(ties)
        design, offset = local_design(model, design, theta, problem.free)
        return replace(design, rows=design.rows @ basis), offset

    def look(ties: Ints) -> tuple[Floats, Floats]:
        # The data's statistics leave out the unobserved dyads, so those compared with them must too.
        seen = ties[~net.is_among(ties, net.unobserved)]
        return counter.totals(seen), (_score if errors == "godambe" else _refit)(*local(ties))

    simulation = Simulation(
        model.space, linear.blocks, linear.coef, seed, runner, most_ties=ties_allowed(net)
    )
    sampling = np.diag(found.mc_variance * np.ones(len(basis)))
    with suppress(ConvergenceError):
        statistics, draws = map(np.array, zip(*simulation.observe(count, look), strict=True))
        usable = draws[np.isfinite(draws).all(axis=1)]
        if not has_drifted(statistics, counter.totals(net.ties)) and len(usable) > count / 2:
            lost = f"{count - len(usable)} of {count} bootstrap networks had no estimate, and are left out."
            return replace(
                found,
                cov=basis @ np.atleast_2d(np.cov(usable.T)) @ basis.T + sampling,
                errors=f"{'Godambe' if errors == 'godambe' else 'parametric bootstrap'}, from {count} simulations",
                notes=found.notes + [lost] * (len(usable) < count),
                df=len(usable) - 1 if count < 100 else np.inf,
            )
    runner.report("Standard errors from the observed network")
    own = _scores_of_ties(designer, linear, problem.free, basis)
    probes = (_sets_of_ties if size else _single_ties)(own, np.random.default_rng(seed))
    spread = _score_variance_at(net.ties, probes, lambda ties: _score(*local(ties)), runner)
    note = f"{DRIFT_NOTE} The errors are taken from the observed network alone."
    return replace(
        found,
        cov=basis @ spread @ basis.T + sampling,
        errors="Godambe, from the observed network",
        notes=[*found.notes, note],
    )


def _enough_dyads(problem: Problem, designer: Designer, theta: Floats, basis: Floats) -> int:
    """The size of a sample that adds little to the score's variance, or 0 if it is as quick to visit every dyad."""
    ties, rng = problem.model.net.ties, np.random.default_rng(problem.seed)
    size = int(np.clip(DYADS_PER_TIE * len(ties), LEAST_DYADS, DYADS_FOR_A_START))
    while designer.n_evaluations > 10 * size:
        design, offset = local_design(
            problem.model, designer.sampled(ties, size, rng, N_BATCHES), theta, problem.free
        )
        scores = design.rows @ basis * design.residuals(offset)[:, None]
        if size >= SAMPLED_DYADS or design.sampling_cov(scores).diagonal().max() < MOST_NOISE:
            return size
        size = min(4 * size, SAMPLED_DYADS)
    return 0


def has_drifted(simulated: Floats, observed: Floats) -> bool:
    return bool((np.abs(simulated.mean(axis=0) - observed) > MOST_DRIFT * simulated.std(axis=0) + 1e-9).any())


def _score(design: Design, offset: Floats) -> Floats:
    return design.rows.T @ design.residuals(offset)


def _refit(design: Design, offset: Floats) -> Floats:
    try:
        return regress(design, offset).coef
    except Collinear, Separated:
        return np.full(design.rows.shape[1], np.nan)


def _scores_of_ties(designer: Designer, linear: Linear, free: Flags, basis: Floats) -> Floats:
    """Each observed tie's own term in the whitened score."""
    space, evaluator, net = designer.space, designer.evaluator, designer.space.net
    changes = evaluator.changes(evaluator.state(net.ties), net.ties)[:, : len(linear.coef)]
    tied = Design(changes, np.ones(net.n_edges), np.ones(net.n_edges))
    residuals = tied.residuals(tied.log_odds(linear.coef)) * space.is_free(net.ties)
    return residuals[:, None] * (changes @ linear.jacobian[:, free] @ basis)


def _score_variance_at(
    ties: Ints, probes: list[Probe], score: Callable[[Ints], Floats], runner: Runner
) -> Floats:
    """An estimate of the whitened score's variance that needs no simulation.

    Conditioning on all but one dyad shows that the variance is the expected sum, over ties, of the tie's own term
    in the score times what the score loses with that tie. It is kept at the Hessian's size or more.
    """
    removed, weights = zip(*probes, strict=True)
    losses = score(ties) - np.array(runner.map(lambda k: score(np.delete(ties, k, axis=0)), removed))
    spread = np.transpose(weights) @ losses
    values, vectors = np.linalg.eigh((spread + spread.T) / 2)
    return (vectors * values.clip(min=1)) @ vectors.T


def _single_ties(own: Floats, rng: np.random.Generator) -> list[Probe]:
    picked = rng.permutation(len(own))[: 2 * N_DRAWS, None]
    return [(k, own[k[0]] * len(own) / len(picked)) for k in picked]


def _sets_of_ties(own: Floats, rng: np.random.Generator) -> list[Probe]:
    """One tie's loss would drown in the noise of sampled dyads. Few of a large network's ties touch, so their
    losses add up, and each set is drawn in proportion to one sign of one of their own terms."""
    width = own.shape[1]
    probes: list[Probe] = []
    repeats = int(np.clip(200_000 // len(own), 1, 1 + N_DRAWS // (4 * width)))
    for unit in np.vstack([np.eye(width), -np.eye(width)]):
        if (mass := (own @ unit).clip(min=0)).any():
            scale = SHARE_REMOVED / mass.max()
            probes += [
                (np.flatnonzero(rng.random(len(own)) < scale * mass), unit / scale / repeats)
                for _ in range(repeats)
            ]
    return probes

"""Exponential-family random graph models of binary networks, and the way in to those of valued ones."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.data.paths import FilePath
from tiewise.data.pool import Pool
from tiewise.data.storage import saved_as
from tiewise.errors import DataError
from tiewise.estimators import bridge, contrastive, equilibrium, exact, mcmle, pseudolikelihood, targets
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.estimators.screening import Problem, screen
from tiewise.estimators.steering import can_steer
from tiewise.families import valued
from tiewise.families.options import checked_effort, given_offsets, given_start
from tiewise.families.pools import as_data, for_pool
from tiewise.families.resuming import resumable
from tiewise.model.model import Coefficients, Model
from tiewise.model.references import Reference, as_reference
from tiewise.results.exponential import Exponential
from tiewise.results.fit import Fit
from tiewise.results.record import Scale
from tiewise.sampling.census import check_size
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.sampling.sampler import is_large, usual_effort
from tiewise.sampling.simulation import Simulation
from tiewise.terms.reading import FormulaLike

Estimator = Literal["MLE", "MPLE", "CD", "EE", "exact"]


@saved_as("ergm")
@dataclass(frozen=True)
class Ergm(Exponential):
    family = "ERGM"

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> Simulation:
        linear = self.model.at(theta)
        return Simulation(self.model.space, linear.blocks, linear.coef, seed, runner, interval, burnin)

    def spacing(self, correlation_time: float) -> tuple[int | None, int | None]:
        # Successive draws then have a correlation of about 0.14 in the slowest statistic.
        return math.ceil(correlation_time) or None, math.ceil(4 * correlation_time) or None

    def refit(self, net: Network, theta: Floats, settings: Mapping[str, Any], seed: int, n_jobs: int) -> Fit:
        # A prediction needs neither standard errors nor a precise estimate. The bare function leaves nothing to resume.
        return inspect.unwrap(ergm)(
            net,
            self.model.formula,
            settings["estimate"],
            constraints=self.model.space.constraints,
            offset_coef=theta[self.model.offsets],
            eval_loglik=False,
            errors="hessian",
            init=theta,
            precision=0.1,
            seed=seed,
            n_jobs=n_jobs,
            progress=False,
        )


@resumable
def ergm(
    net: Any,
    formula: FormulaLike,
    estimate: Estimator = "MLE",
    *,
    response: str | None = None,
    reference: str | Reference | None = None,
    constraints: FormulaLike | None = None,
    obs_constraints: FormulaLike | None = None,
    offset_coef: Coefficients | None = None,
    target_stats: Coefficients | None = None,
    eval_loglik: bool = True,
    bridges: int | None = None,
    bridge_samplesize: int | None = None,
    errors: pseudolikelihood.Errors = "godambe",
    init: Coefficients | None = None,
    precision: float | None = None,
    samplesize: int | None = None,
    interval: int | None = None,
    max_iterations: int = mcmle.Controls.max_iterations,
    checkpoint: FilePath | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit an exponential-family random graph model.

    Parameters
    ----------
    net
        A :class:`Network`, or a networkx or igraph graph; or a sample of them, as a list or :func:`Networks`.
    formula
        Terms in the syntax of R's ergm, such as ``"edges + nodematch('Grade') + gwesp(0.5, fixed=TRUE)"``.
    estimate
        ``"MLE"`` is exact if the dyads are independent, and found by Monte Carlo otherwise. From 2,000 nodes and
        5,000 ties on, that is by ``"EE"``, Equilibrium Expectation; ``fit.method`` says which it was.
        ``"MPLE"`` maximises the pseudo-likelihood. ``"CD"`` is contrastive divergence.
        ``"exact"`` sums over every network, for up to 30 free dyads.
    response, reference
        For ties with values: the edge attribute that holds them, and their reference measure, which is
        ``"Poisson"``, ``"Geometric"``, ``"Binomial(m)"``, ``"DiscUnif(a, b)"``, ``"Unif(a, b)"`` or ``"StdNormal"``.
    constraints
        The networks that the model ranges over, such as ``"bd(maxout=4) + blocks('sex', levels2=2)"``.
    obs_constraints
        What was observed, if not every dyad: the data are taken to be all networks that also meet these.
    offset_coef
        The coefficients of the ``offset()`` terms, in order or by name.
    target_stats
        Fit to these statistics, in order or by name, instead of the ties of ``net``. The fit's network is then
        one found by :func:`san`, and there is no log-likelihood.
    eval_loglik
        Whether to estimate a dependent model's log-likelihood, which AIC, BIC and :func:`compare` need.
    bridges, bridge_samplesize
        The number of gaps in the log-likelihood's path, and of draws at each point. Both adapt by default.
    errors
        The standard errors of a dependent model's MPLE: ``"godambe"``, ``"bootstrap"`` (parametric), or the
        inverse ``"hessian"``, which is too small.
    init
        Starting coefficients, in order or by name. Those left out start at the MPLE.
    precision
        The largest Monte Carlo error of any coefficient, as a share of its standard error. By default it is 0.03,
        and Equilibrium Expectation settles for more where samples are dear. The summary shows what was reached.
    samplesize, interval
        The least number of draws in each iteration, and the proposals between draws. Both adapt by default.
    max_iterations
        When to give up with a :class:`ConvergenceError`.
    checkpoint
        A file that keeps the fit's progress. If the process is killed, the same call, or :func:`resume` with that
        path, goes on from there. Once the fit has finished, they return it at once.
    seed
        One seed gives one result, whatever ``n_jobs`` is.
    n_jobs
        How many cores to use. The default is all.
    progress
        Whether a fit that takes over two seconds shows how far it has come.

    Raises
    ------
    NoEstimateError
        If terms are linearly dependent, or no finite estimate exists.
    ConvergenceError
        If estimation fails; a :class:`DegeneracyError` if the model is to blame. After this or Ctrl-C,
        :func:`resume` goes on.

    Examples
    --------
    >>> ergm(mesa, "edges + nodematch('Grade')").coef.round(3).to_dict()
    {'edges': -6.034, 'nodematch.Grade': 2.831}
    """
    check_choice("estimate", estimate, Estimator)
    check_choice("errors", errors, pseudolikelihood.Errors)
    effort = checked_effort(
        precision,
        bridges=bridges,
        bridge_samplesize=bridge_samplesize,
        samplesize=samplesize,
        interval=interval,
        max_iterations=max_iterations,
    )
    measure, root = as_reference(reference, response), seed_sequence(seed)
    model = Model.bind(as_data(net, formula, response), formula, constraints, obs_constraints, measure)
    _check_estimator(model, estimate, target_stats is not None)
    start = given_start(model, init)
    offsets = given_offsets(model, offset_coef)
    controls = mcmle.Controls(precision or mcmle.Controls.precision, samplesize or 0, max_iterations)
    settings = {"estimate": estimate, "errors": errors, **effort}
    with Runner(n_jobs, progress) as runner:
        if measure:
            return valued.fit(model, offsets, start, controls, eval_loglik, settings, root, runner)
        screen_seed, chain_seed = root.spawn(2)
        statistics = None
        if target_stats is not None:
            model, statistics = targets.stand_in(model, target_stats, offsets, chain_seed, runner)
        every_dyad = model.independent or estimate == "MPLE"
        problem = screen(model, offsets, np.random.default_rng(screen_seed), every_dyad)
        found, method, scale = _estimate(
            problem, statistics, start, controls, eval_loglik, settings, chain_seed, runner
        )
    fit = Fit(
        process=Ergm(model),
        estimate=found,
        method=method,
        likelihood=scale,
        n_obs=model.space.n_observed,
        n_bic=model.space.n_observed - problem.n_decided,
        infinite=problem.infinite,
        seed=seed_of(root),
        settings=settings,
    )
    return for_pool(fit)


def _check_estimator(model: Model, estimate: Estimator, has_targets: bool) -> None:
    is_valued = model.space.reference is not None
    if isinstance(model.net, Pool) and (has_targets or estimate not in ("MLE", "MPLE")):
        raise DataError("Several networks are fitted as observed, with estimate='MLE' or 'MPLE'.")
    if is_valued and estimate == "EE":
        raise DataError("Equilibrium Expectation is for binary ties. Fit a valued model with estimate='MLE'.")
    if is_valued and has_targets:
        raise DataError("A valued model needs an observed network, and takes no target_stats=.")
    if has_targets and estimate != "MLE":
        raise DataError(f"estimate={estimate!r} needs an observed network. With target_stats=, use 'MLE'.")
    if estimate == "exact" and not (model.independent or is_valued):
        check_size(model.space)


def _estimate(
    problem: Problem,
    target_stats: Floats | None,
    start: Floats | None,
    controls: mcmle.Controls,
    eval_loglik: bool,
    settings: Mapping[str, Any],
    seed: np.random.SeedSequence,
    runner: Runner,
) -> tuple[Estimate, str, Scale]:
    """Run the estimator asked for, and give its name and the scale of its log-likelihood."""
    space, estimator = problem.model.space, settings["estimate"]
    scale: Scale = "true" if space.independent else "relative"
    if target_stats is not None:
        likelihood = NetworkLikelihood(space, seed, runner, settings["interval"])
        found = targets.estimate(problem, target_stats, start, likelihood, controls, runner)
        return found, "MLE to target statistics", None
    if problem.model.independent:
        return pseudolikelihood.maximise(problem)[0], problem.direct_method, scale
    if estimator == "exact":
        return exact.estimate(problem, start, runner), "exact MLE", scale
    if estimator == "MPLE":
        return pseudolikelihood.estimate(problem, settings["errors"], seed, runner), "MPLE", "pseudo"
    if estimator == "CD":
        return contrastive.estimate(problem, controls.precision, seed, runner), "contrastive divergence", None
    found, method = _by_chains(problem, start, controls, eval_loglik, settings, seed, runner)
    return found, method, scale


def _by_chains(
    problem: Problem,
    start: Floats | None,
    controls: mcmle.Controls,
    eval_loglik: bool,
    settings: Mapping[str, Any],
    seed: np.random.SeedSequence,
    runner: Runner,
) -> tuple[Estimate, str]:
    """The maximum likelihood estimate of a dependent model, and the route taken to it."""
    space, interval = problem.model.space, settings["interval"]
    large = is_large(space.net) and not isinstance(space.net, Pool)
    sought = large or settings["estimate"] == "EE"
    balanced = sought and can_steer(problem)
    effort = usual_effort(space.net) if sought and settings["precision"] is None else math.inf
    likelihood = NetworkLikelihood(
        space, seed, runner, interval, effort=effort, n_estimated=int(problem.free.sum())
    )
    route = equilibrium if balanced else mcmle
    found = runner.stage(lambda: route.estimate(problem, start, likelihood, controls, runner), problem.model)
    if eval_loglik:
        path = settings["bridges"], settings["bridge_samplesize"]
        sparing = large and not any(path)
        if sought or not space.independent:
            most_ties = 0 if space.independent else bridge.MOST_TIES_AT_ZERO
            effort = effort / bridge.GAUSS_POINTS**2 if sparing else math.inf
            likelihood = NetworkLikelihood(space, seed, runner, interval, most_ties, effort)
        found = bridge.with_loglik(found, problem, likelihood, runner, *path, sparing)
    return found, route.NAME

"""Models of a network over time, in which each wave is an ERGM given the waves before it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.messages import check_choice
from tiewise.data.series import UnknownPast
from tiewise.errors import DataError
from tiewise.estimators import pseudolikelihood, resampling
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.screening import Problem, screen
from tiewise.families.ergm import ergm
from tiewise.families.options import given_offsets
from tiewise.families.pools import as_series, for_pool
from tiewise.io import as_network
from tiewise.model.constraints import constrained
from tiewise.model.model import Coefficients, Model, by_name
from tiewise.options import check_count
from tiewise.results.fit import Fit
from tiewise.results.pooled.audit import Audit
from tiewise.results.pooled.fit import PanelFit
from tiewise.results.pooled.forecast import beyond
from tiewise.results.pooled.process import Temporal
from tiewise.results.process import Output
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.reading import FormulaLike

Errors = Literal["auto", "bootstrap", "simulation", "hessian"]
Conditional = Literal["CMLE", "CMPLE", "MLE", "MPLE"]
# If more resamples than this have no estimate, the rest no longer stand for them all.
MOST_UNUSABLE = 0.05


def btergm(
    waves: Sequence[Any],
    formula: FormulaLike,
    R: int = 500,
    *,
    errors: Errors = "auto",
    unknown_past: UnknownPast = "exclude",
    times: Sequence[float] | None = None,
    constraints: FormulaLike | None = None,
    offset_coef: Coefficients | None = None,
    response: None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> PanelFit:
    """Fit a temporal ERGM by pooled pseudo-likelihood.

    Parameters
    ----------
    waves
        Networks in time order, matched by node id. The first are not modelled, as far as the formula looks back.
    formula
        Any terms, with ``memory``, ``delrecip``, ``timecov``, ``lagtwopath``, ``lagpopularity``, ``lagactivity``
        and ``Lagged``. Attributes and covariates are those of the wave that is modelled.
    R
        The number of resamples, or of simulations.
    errors
        ``"bootstrap"`` resamples the transitions, and ``"simulation"`` draws from the fitted model. ``"auto"`` is
        the first from 10 transitions up, unless over 5% of the resamples have no estimate. The inverse
        ``"hessian"`` is too small if dyads are dependent.
    unknown_past
        For a dyad that is unobserved in a wave looked back on: ``"exclude"`` leaves it out of the next step,
        ``"absent"`` takes it as no tie, and ``"previous"`` as last observed.
    times
        When the waves were observed, for ``.Time`` and ``.TimeDelta``. They default to 0, 1, 2...
    constraints, offset_coef, seed, n_jobs, progress
        As for :func:`ergm`. Constraints hold in each wave, and can mark dyads as impossible.

    Examples
    --------
    >>> btergm(tw.datasets.load("samplk"), "edges + mutual + memory", seed=1).coef.round(2).to_dict()
    {'edges': -1.39, 'mutual': 1.53, 'edgecov.memory[[i]]': 1.4}
    """
    _check_binary(response)
    check_choice("errors", errors, Errors)
    check_count(2, R=R)
    series = as_series(waves, formula, unknown_past, times, suffix="[[i]]")
    if errors == "bootstrap" and len(series.parts) == 1:
        raise DataError("One transition cannot be resampled. Leave errors= out, to simulate the uncertainty.")
    model, root = Model.bind(series, formula, constraints), seed_sequence(seed)
    with Runner(n_jobs, progress) as runner:
        problem = screen(
            model, given_offsets(model, offset_coef), np.random.default_rng(root.spawn(1)[0]), True
        )
        found, basis = pseudolikelihood.maximise(problem)
        if basis.size:
            found = _with_errors(problem, found, basis, errors, R, root, runner)
    if (count := len(model.space.unobserved)) and not model.independent:
        note = (
            f"{count:,} unobserved dyads are left out, and count as absent in other dyads' change statistics."
        )
        found = replace(found, notes=[*found.notes, f"{note} mtergm averages over them instead."])
    fit = Fit(
        process=Temporal(model),
        estimate=found,
        method=problem.direct_method if model.independent else "pooled pseudo-likelihood",
        likelihood="true" if model.independent else "pseudo",
        n_obs=model.space.n_observed,
        n_bic=model.space.n_observed - problem.n_decided,
        infinite=problem.infinite,
        seed=seed_of(root),
        settings={"R": R, "errors": errors, "unknown_past": unknown_past},
    )
    return cast(PanelFit, for_pool(fit))


def _check_binary(response: Any) -> None:
    if response is not None:
        raise DataError(
            "Temporal models take binary ties, not counts over time. Keep the ties above a threshold, or fit one "
            "wave with ergm(response=...) and the wave before as an edgecov."
        )


def _with_errors(
    problem: Problem,
    found: Estimate,
    basis: Floats,
    errors: Errors,
    count: int,
    seed: np.random.SeedSequence,
    runner: Runner,
) -> Estimate:
    steps, notes = len(cast(Any, problem.model.net).parts), []
    too_few = (
        f"{steps} transition{'s are' if steps > 1 else ' is'} too few to resample "
        f"(distinct refits: {resampling.n_distinct(steps):,})"
    )
    if errors == "bootstrap" or (errors == "auto" and steps >= resampling.LEAST_STEPS):
        resampled = resampling.bootstrap(problem, found, basis, count, np.random.default_rng(seed), runner)
        if errors == "bootstrap":
            warning = [f"{too_few}, so do not rely on these intervals."] * (steps < resampling.LEAST_STEPS)
            return replace(resampled, notes=[*resampled.notes, *warning])
        # A few wild refits of a rare term widen its interval, but refits that are missing would narrow it.
        if len(cast(Floats, resampled.replicates)) >= (1 - MOST_UNUSABLE) * count:
            return resampled
        notes = [
            *resampled.notes,
            "That is too many to leave out, so the uncertainty comes from the fitted model.",
        ]
    elif errors == "auto":
        notes = [f"{too_few}, so the uncertainty comes from the fitted model, as if it held at every step."]
    if problem.model.independent:
        return replace(
            found, errors="inverse information, the exact limit of simulating the model", notes=notes
        )
    if errors != "hessian":
        count = max(count, 10 * len(basis))
        found = pseudolikelihood.with_errors(problem, found, basis, "godambe", seed, runner, count)
    return replace(found, notes=[*notes, *found.notes])


def mtergm(
    waves: Sequence[Any],
    formula: FormulaLike,
    *,
    unknown_past: UnknownPast = "exclude",
    times: Sequence[float] | None = None,
    **options: Any,
) -> PanelFit:
    """Fit the model of :func:`btergm` by maximum likelihood. The other options are those of :func:`ergm`.

    >>> mtergm(tw.datasets.load("samplk"), "edges + mutual + memory", seed=1).coef.round(1).index.tolist()
    ['edges', 'mutual', 'edgecov.memory']
    """
    _check_binary(options.get("response"))
    return cast(PanelFit, ergm(as_series(waves, formula, unknown_past, times), formula, **options))


def tergm(
    waves: Sequence[Any],
    formula: FormulaLike,
    estimate: Conditional = "CMLE",
    *,
    unknown_past: UnknownPast = "exclude",
    times: Sequence[float] | None = None,
    **options: Any,
) -> PanelFit:
    """Fit each wave given the one before, by conditional maximum likelihood or (``"CMPLE"``) pseudo-likelihood.

    The formula's operators are ``Form``, ``Persist``, ``Diss``, ``Cross`` and ``Change``, and the terms of
    :func:`btergm` may stand beside or inside them. ``unknown_past`` and ``times`` are as there, and the other
    options are those of :func:`ergm`.

    >>> tergm(tw.datasets.load("samplk"), "Form(~edges) + Persist(~edges)").coef.round(3).to_dict()
    {'Form(1)~edges': -2.498, 'Persist(1)~edges': 0.707}
    """
    _check_binary(options.get("response"))
    check_choice("estimate", estimate, Conditional)
    series = as_series(waves, formula, unknown_past, times, lags=[1])
    return cast(PanelFit, ergm(series, formula, "MPLE" if "MPLE" in estimate else "MLE", **options))


def audit(
    waves: Sequence[Any],
    formula: FormulaLike | None = None,
    *,
    unknown_past: UnknownPast = "exclude",
    times: Sequence[float] | None = None,
    constraints: FormulaLike | None = None,
) -> Audit:
    """Check a panel before fitting it: roster, missing and impossible dyads, labels, timing, intervals, length.

    The dyads at risk are those of a model that looks one wave back, or as far as ``formula`` does.

    >>> audit(tw.datasets.load("samplk")).to_frame().loc[2, ["at_risk", "formed", "kept", "lost"]].tolist()
    [306, 22, 35, 20]
    """
    series = as_series(waves, formula, unknown_past, times, lags=[1] * (formula is None))
    return Audit(series, constrained(series, constraints))


def forecast(
    waves: Any,
    formula: FormulaLike,
    coef: Coefficients,
    steps: int = 1,
    nsim: int = 1,
    output: Output = "network",
    monitor: FormulaLike | None = None,
    *,
    constraints: FormulaLike | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Any:
    """Simulate ``steps`` waves after a network, or after a list of waves, at given coefficients.

    It returns ``nsim`` lists of networks, or statistics with a row for each draw and wave.

    >>> [path] = forecast(samplike, "Form(~edges) + Persist(~edges)", [-2, 1], steps=3, seed=1)
    >>> len(path)
    3
    """
    known = [*map(as_network, waves if isinstance(waves, list | tuple) else [waves])]
    if not known:
        raise DataError("Give a network to start from.")
    by_btergm = hasattr(coef, "keys") and any("[[i]]" in str(name) for name in coef.keys())  # noqa: SIM118
    series = as_series([*known, known[-1]], formula, suffix="[[i]]" * by_btergm)
    model = Model.bind(series, formula, constraints)
    paths = beyond(Temporal(model), by_name(coef, model.names, "coef"), known, series.times[:-1], steps)
    with Runner(n_jobs, progress) as runner:
        return paths.result(nsim, output, monitor, seed_sequence(seed), runner)

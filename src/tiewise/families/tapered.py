"""Tapered ERGMs: the same terms, with a penalty that holds their statistics near the observed ones."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.data.messages import check_choice
from tiewise.data.paths import FilePath
from tiewise.errors import DataError, FormulaError, NotApplicableError, listing
from tiewise.estimators import mcmle, pseudolikelihood, tapering
from tiewise.estimators.screening import screen
from tiewise.families.options import checked_effort, given_offsets, given_start
from tiewise.families.resuming import resumable
from tiewise.io import as_network
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Coefficients, Model, by_name
from tiewise.model.taper import Taper, measures
from tiewise.results.fit import Fit
from tiewise.results.tapered import Tapered
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.reading import FormulaLike

Estimator = Literal["MLE", "EE"]

DEFAULT_R = 2.0
LEAST_R, MOST_R = 0.01, 1e6


@resumable
def tapered_ergm(
    net: Any,
    formula: FormulaLike,
    r: float | Literal["estimate"] | None = None,
    tau: Coefficients | None = None,
    taper_terms: FormulaLike | Sequence[str] = "dependent",
    *,
    estimate: Estimator = "MLE",
    constraints: FormulaLike | None = None,
    offset_coef: Coefficients | None = None,
    errors: tapering.Errors = "untapered",
    eval_loglik: bool = True,
    bridges: int | None = None,
    bridge_samplesize: int | None = None,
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
    r"""Fit a tapered ERGM, which gives a network the weight :math:`\exp(\theta g - \sum_k \tau_k (g_k - m_k)^2)`.

    The centres :math:`m` are the observed statistics. The penalty lets terms such as ``triangle`` and ``kstar``
    be fitted where an ordinary ERGM is degenerate. ``fit.tapering`` lists the strengths that were used. Arguments
    that are not described here are those of :func:`ergm`.

    Parameters
    ----------
    r
        Sets :math:`\tau_k = 1 / (r^2 \max(1, |m_k|))`, so smaller is stronger. The default is 2, or 1 if the
        model is still degenerate at 2. ``"estimate"`` finds the weakest taper under which the kurtosis of each
        statistic shows a single peak.
    tau
        The strengths themselves, instead of ``r``: one for all tapered statistics, or one each, in order or by name.
    taper_terms
        ``"dependent"`` for the dyad-dependent terms, ``"all"``, a formula of some of the model's terms, or a list
        of coefficient names. Offsets are tapered only if they are named.
    estimate
        ``"EE"`` starts by Equilibrium Expectation, as ``"MLE"`` does on a large network.
    errors
        ``"untapered"`` takes out of the inverse information what the taper adds to it. ``"information"`` leaves
        that in, and is too wide. ``"delta"`` is too narrow unless the data did come from a tapered model.
    precision
        The largest Monte Carlo error of any coefficient, as a share of its ``"information"`` error. By default it is
        0.03 where that takes a second or so, and more where the chains are slow. The summary shows what was reached.

    Examples
    --------
    >>> fit = tapered_ergm(mesa, "edges + nodematch('Grade') + triangle", eval_loglik=False, seed=1)
    >>> fit.tapering.round(4)
                tau  centre    r
    triangle  0.004    62.0  2.0
    """
    check_choice("estimate", estimate, Estimator)
    check_choice("errors", errors, tapering.Errors)
    effort = checked_effort(
        precision,
        bridges=bridges,
        bridge_samplesize=bridge_samplesize,
        samplesize=samplesize,
        interval=interval,
        max_iterations=max_iterations,
    )
    _check_r(r, tau)
    model, root = Model.bind(as_network(net, loops=True), formula, constraints), seed_sequence(seed)
    start = given_start(model, init)
    taper = _taper(model, _chosen(model, taper_terms), 1.0 if isinstance(r, str) else r or DEFAULT_R, tau)
    _check_movable(model, taper, errors)
    screen_seed, chain_seed = root.spawn(2)
    exact = model.independent and not taper.on.any()
    with Runner(n_jobs, progress) as runner:
        problem = screen(model, given_offsets(model, offset_coef), np.random.default_rng(screen_seed), exact)
        if exact:
            found, method = pseudolikelihood.maximise(problem)[0], problem.direct_method
        else:
            controls = mcmle.Controls(precision or mcmle.Controls.precision, samplesize or 0, max_iterations)
            patient, by_equilibrium = precision is not None, estimate == "EE"
            fitter = tapering.Fitter(problem, taper, chain_seed, runner, interval, patient, by_equilibrium)
            if r == "estimate" and taper.on.any():
                start = fitter.weaken(start, controls)
            found = fitter.estimate(start, controls, may_tighten=r is None and tau is None)
            if eval_loglik:
                found = fitter.with_loglik(found, bridges, bridge_samplesize)
            (found, taper), method = fitter.finished(found, errors), fitter.method
    process = Tapered(model, taper)
    return Fit(
        process=process,
        estimate=replace(found, notes=[_described(process), *found.notes]),
        method=method,
        likelihood="true" if model.space.independent else "relative",
        n_obs=model.space.n_observed,
        n_bic=model.space.n_observed - exact * problem.n_decided,
        infinite=problem.infinite,
        seed=seed_of(root),
        settings={
            **({"r": r} if tau is None else {"tau": taper.tau[taper.on].tolist()}),
            "taper_terms": [*process.tapering().index],
            "estimate": estimate,
            "errors": errors,
            **effort,
        },
    )


def _check_r(r: object, tau: object) -> None:
    if r is None:
        return
    is_number = isinstance(r, Real) and not isinstance(r, bool) and LEAST_R <= float(r) <= MOST_R
    if not is_number and not (isinstance(r, str) and r == "estimate"):
        raise DataError(
            f"r= takes a number from {LEAST_R:g} (strong) to {MOST_R:,.0f} (weak), or 'estimate', not {r!r}."
        )
    if tau is not None:
        raise DataError("r= and tau= both set the strength of the taper. Give only one of them.")


def _chosen(model: Model, terms: FormulaLike | Sequence[str]) -> Flags:
    if isinstance(terms, str) and terms in ("all", "dependent"):
        wanted = model.per_parameter([terms == "all" or not block.independent for block in model.blocks])
        return wanted & ~model.offsets & ~model.shapes
    known = [name[len("offset(") : -1] if name.startswith("offset(") else name for name in model.names]
    named: list[str] = []
    for item in terms if isinstance(terms, list | tuple) else [terms]:
        try:
            is_name = isinstance(item, str) and item in known
            named += [item] if is_name else Model.bind(model.net, item).names  # type: ignore[arg-type,list-item]
        except FormulaError as error:
            raise FormulaError(
                f"taper_terms= takes 'dependent', 'all', terms of the model or coefficient names. {error}"
            ) from None
    if absent := [name for name in named if name not in {*known, *model.names}]:
        raise DataError(f"taper_terms= names {listing(absent)}, but the model has {listing(known, 30)}.")
    return (np.isin(known, named) | np.isin(model.names, named)) & ~model.shapes


def _taper(model: Model, chosen: Flags, r: float, tau: Coefficients | None) -> Taper:
    centre = observed_totals(model.net, measures(model))
    strengths = chosen / (r**2 * np.abs(centre).clip(min=1))
    if tau is not None:
        names = [*np.array(model.names, object)[chosen]]
        given = by_name(np.full(len(names), tau) if isinstance(tau, Real) else tau, names, "tau")
        if not (np.isfinite(given) & (given >= 0)).all():
            raise DataError(f"tau= takes finite numbers from 0 up, not {listing(given)}.")
        strengths[chosen] = given
    return Taper(strengths, centre)


def _check_movable(model: Model, taper: Taper, errors: tapering.Errors) -> None:
    """Moving a centre is the same as changing its statistic's coefficient, if that has a free one of its own."""
    curved = model.per_parameter([block.curve is not None for block in model.blocks])
    rigid = listing(np.array(model.names, object)[taper.on & (curved | model.offsets)])
    if rigid and (errors == "delta" or model.space.given):
        what = "errors='delta'" if errors == "delta" else "A network with unobserved dyads"
        raise NotApplicableError(
            f"{what} cannot go with a taper on a curved term or an offset ({rigid}). "
            "Fix the decay, or leave the term out of taper_terms=."
        )


def _described(process: Tapered) -> str:
    frame = process.tapering()
    if frame.empty:
        return "No term is tapered, so this is an ordinary ERGM."
    r: Floats = frame["r"].to_numpy()
    strengths = listing((f"{name} {tau:.4g}" for name, tau in frame["tau"].items()), 12)
    return (
        f"Tapered{f' with r = {r[0]:.4g}' * np.allclose(r, r[0])}; tau is {strengths}. The likelihood, AIC and BIC "
        "compare only with fits that have the same taper. Tapering holds these statistics near the data "
        "whether or not the networks look like it: check fit.gof()."
    )

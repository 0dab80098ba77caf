"""Joint models: a predictor, an outcome and ties that depend on one another within overlapping neighbourhoods."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.matrices import is_numbering
from tiewise.data.messages import check_choice
from tiewise.errors import DataError, DegeneracyError, FormulaError, NoEstimateError, listing
from tiewise.estimators import verdicts
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.joint import uncertainty
from tiewise.estimators.joint.pseudolikelihood import (
    DECIDED,
    Absorbed,
    Regression,
    Solution,
    conditional_mean,
)
from tiewise.estimators.logistic import Collinear, Separated
from tiewise.io import as_network
from tiewise.model.joint import JointModel
from tiewise.model.model import Coefficients, by_name
from tiewise.options import check_count
from tiewise.results.joint.fit import JointFit
from tiewise.results.joint.process import Joint
from tiewise.results.process import Output
from tiewise.sampling.joint.configuration import Configuration
from tiewise.sampling.joint.normalising import why_not_normalisable
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.joint.population import Family, Population
from tiewise.terms.reading import FormulaLike

Errors = Literal["godambe", "bootstrap", "hessian"]
# In standard deviations. Where the model is right, the data lie well within this of the simulated means.
MOST_DRIFT = 3.0


def iglm(
    net: Any,
    formula: FormulaLike,
    x: str | None = "x",
    y: str = "y",
    type_x: Family = "binomial",
    type_y: Family = "binomial",
    neighborhood: Any = None,
    scale_x: float = 1,
    scale_y: float = 1,
    fix_x: bool = False,
    fix_z: bool = False,
    *,
    fix_z_alocal: bool = False,
    offset_nonoverlap: float = 0.0,
    errors: Errors | None = None,
    nsim: int = 200,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> JointFit:
    """Fit a joint model of a predictor x, an outcome y and the ties z, by maximum pseudo-likelihood.

    Parameters
    ----------
    net
        A :class:`Network`, or a networkx or igraph graph.
    formula
        Joint terms, spelled as in R's iglm: ``"attribute_y + edges(mode='local') + spillover_xy + degrees"``.
    x, y
        Node attributes. ``x=None`` leaves the predictor out.
    type_x, type_y
        ``"binomial"``, ``"poisson"`` or ``"normal"``.
    neighborhood
        A node attribute of blocks, a frame of pairs (unit, member), or a dense or sparse matrix with a row for
        each unit. By default everybody else is a neighbour. A tie is *local* if the neighbourhoods of its ends
        have a member in common.
    scale_x, scale_y
        The known variance of a normal attribute, given all else. Statistics use its values divided by that.
    fix_x, fix_z, fix_z_alocal
        Whether to condition on x, on all ties, or on the ties that are not local.
    offset_nonoverlap
        Added to the log-odds of each tie that is not local.
    errors
        ``"godambe"`` by default. With ``degrees`` it is ``"bootstrap"``, which corrects intervals for bias. The
        inverse information, ``"hessian"``, is right only where all variables are independent, and the default there.
    nsim
        The number of simulated populations behind the errors.
    seed, n_jobs, progress
        As for :func:`ergm`.

    Raises
    ------
    NoEstimateError
        If terms are linearly dependent or do not vary, or no finite estimate exists.
    DegeneracyError
        If the fitted model cannot be normalised, and so has no simulated errors.

    Examples
    --------
    >>> school = mesa.with_attributes(girl=mesa.attribute("Sex") == "F")
    >>> formula = "attribute_y + edges(mode='local') + edges(mode='alocal') + edges_y_match"
    >>> iglm(school, formula, x=None, y="girl", neighborhood="Grade", nsim=20).coef.round(1).tolist()
    [-0.2, -3.5, -6.3, 0.5]
    """
    check_count(20, nsim=nsim)
    options = (
        x,
        y,
        type_x,
        type_y,
        neighborhood,
        scale_x,
        scale_y,
        fix_x,
        fix_z,
        fix_z_alocal,
        offset_nonoverlap,
    )
    model, root = JointModel.of(Population.read(as_network(net), *options), formula), seed_sequence(seed)
    if errors is None:
        errors = "bootstrap" if model.has_degrees else "hessian" if model.independent else "godambe"
    check_choice("errors", errors, Errors)
    with Runner(n_jobs, progress) as runner:
        data, basis, found = pseudo_estimate(model, runner)
        process, notes = (
            Joint(model, found.effects),
            [*data_in_words(model), *_decided_units(data), *_dispersion(data, found.coef)],
        )
        notes += _check_normalisable(model, found.coef, simulating=errors != "hessian")
        cov, bias, label = found.cov, None, "inverse information"
        if errors != "hessian":
            check_count(2 * len(model.terms), nsim=nsim)
            draws = process.draws(found.coef, root, runner, None, None)
            # Squares and products forget about twice as fast as the statistics themselves.
            draws.interval = math.ceil(draws.interval / 2)
            spread = getattr(uncertainty, errors)(found, data, basis, draws, nsim)
            cov, bias = spread.cov, spread.bias
            label = f"{'Godambe' if bias is None else 'bootstrap'}, from {nsim} simulated populations"
            notes += _from_simulations(model, found.coef, spread, draws.settled)
        elif not model.independent:
            notes.append(
                "The inverse information ignores the dependence, so these standard errors are too small."
            )
    n_obs = model.n_random_pairs + len(model.population.random) * model.net.n_nodes
    return JointFit(
        process=process,
        estimate=Estimate(
            found.coef, cov, label, loglik=found.loglik, iterations=found.iterations, notes=notes
        ),
        method="exact MLE" if model.independent else "maximum pseudo-likelihood",
        likelihood="true" if model.independent else "pseudo",
        n_obs=n_obs,
        n_bic=n_obs,
        seed=int(root.entropy),  # type: ignore[arg-type]
        settings={"errors": errors, "nsim": nsim},
        shift=bias,
    )


def pseudo_estimate(model: JointModel, runner: Runner) -> tuple[Regression, Floats, Solution]:
    """The data's rows, a basis that whitens them, and their estimate, or the reason why there is none."""
    if not model.terms:
        raise FormulaError("degrees alone leaves the outcome out of the model. Add attribute_y.")
    runner.report("Maximising the pseudo-likelihood")
    data = Regression(Configuration(model))
    try:
        basis = data.basis()
        return data, basis, data.maximise(data.start(basis), basis, 1e-6, runner.check)
    except Absorbed as found:
        names = " and ".join(np.array(model.names)[found.relation != 0])
        raise NoEstimateError(
            f"The units' effects in `degrees` can stand in for {names}, which is therefore not identified. They "
            "absorb the overall density and every effect of a sender or receiver. Leave out one such term."
        ) from None
    except Collinear as found:
        if np.count_nonzero(found.relation) > 1:
            raise verdicts.unidentified(model.names, found.relation) from None
        raise NoEstimateError(
            f"{model.names[int(np.flatnonzero(found.relation)[0])]} is not identified: no random x, y or tie "
            "changes it. Leave it out, or check neighborhood=, fix_x=, fix_z= and fix_z_alocal=."
        ) from None
    except Separated as found:
        if not found.direction.any():
            raise NoEstimateError(
                "No finite estimate exists: the degrees decide some of the ties, so units' effects run to infinity "
                "together. Leave out `degrees`, or the units with fewest ties."
            ) from None
        why = "some values of x, y or the ties are predicted perfectly"
        raise verdicts.no_finite_estimate(model.names, found.direction, why) from None


def data_in_words(model: JointModel) -> Iterator[str]:
    population = model.population
    variables = [
        f"{letter} is {v.column} ({v.family}{f', variance {v.scale:g}' * (v.family == 'normal')}{', fixed' * v.fixed})"
        for letter, v in zip("xy", population.variables, strict=True)
        if v.column is not None
    ]
    ties = (
        "Ties are fixed"
        if population.fix_z
        else f"{'Local ties' if population.fix_z_alocal else 'Ties'} are random"
    )
    offset = f", with {population.offset_nonoverlap:g} added to the log-odds of those that are not local"
    yield f"{', and '.join(variables)}. {ties}{offset * bool(population.offset_nonoverlap)}."
    if any(term.name == "degrees" for term in model.formula):
        yield (
            "The effects of `degrees` are in unit_effects."
            if model.has_degrees
            else "`degrees` is left out, since the ties are fixed."
        )


def _decided_units(data: Regression) -> Iterator[str]:
    net = data.model.net
    sides = ["out-degree", "in-degree"] if net.directed else ["degree"]
    for side, decided in zip(sides, data.decided.reshape(len(sides), -1), strict=True):
        for which, state, effect in (
            (decided < 0, f"{side} zero", "-Inf"),
            (decided > 0, f"the highest possible {side}", "+Inf"),
        ):
            if which.any():
                yield (
                    f"Units with {state} among the ties left to explain have an effect of {effect}: "
                    f"{listing(net.ids[which])}. Their ties say nothing about the coefficients, and stay as they "
                    "are in simulations."
                )


def _dispersion(data: Regression, coef: Floats) -> Iterator[str]:
    """The model fixes the variance of a count or a normal value, and the errors rest on that."""
    for variable, scaled, rows in data.units:
        if variable.family == "binomial":
            continue
        means = conditional_mean(variable, rows @ coef)
        variances = variable.scale if variable.family == "normal" else means
        ratio = np.mean((scaled * variable.scale - means) ** 2 / variances)
        if abs(np.log(ratio + 1e-300)) > max(np.log(1.5), 4 * np.sqrt(2 / len(means))):
            letter = "xy"[variable is data.model.population.y]
            remedy = "Add covariates, or transform the counts and treat them as normal"
            if variable.family == "normal":
                remedy = f"Fit again with scale_{letter}={ratio * variable.scale:.3g}"
            yield (
                f"Given all else, {variable.column} has {ratio:.3g} times the variance that the model gives it, so "
                f"the standard errors of its terms are too {'small' if ratio > 1 else 'large'}. {remedy}."
            )


def _check_normalisable(model: JointModel, coef: Floats, simulating: bool) -> list[str]:
    if reason := why_not_normalisable(model, coef):
        message = f"The fitted model cannot be normalised, so it is no probability distribution: {reason}."
        if simulating:
            remedy = "errors='hessian' gives the pseudo-likelihood estimate all the same."
            raise DegeneracyError(f"{message} {remedy}", pd.Series(coef, model.names))
        return [message]
    population = model.population
    if population.fix_z or not any(population.variables[v].family == "normal" for v in population.random):
        return []
    if reason := why_not_normalisable(model, coef, model.near[population.overlaps(model.near)]):
        return [
            "The model can be normalised on the observed ties, but not on all that it allows, so simulations "
            f"describe only networks like the observed one. With every local tie present, {reason}."
        ]
    return []


def _from_simulations(
    model: JointModel, coef: Floats, spread: uncertainty.Spread, settled: bool
) -> Iterator[str]:
    if spread.bias is not None:
        corrected = listing(
            f"{name} {value:.4g}" for name, value in zip(model.names, coef - spread.bias, strict=True)
        )
        yield f"Intervals and tests are centred on the estimates less their bootstrap bias: {corrected}."
    means, spreads = spread.statistics.mean(axis=0), spread.statistics.std(axis=0)
    drifts = np.abs(means - model.observed) / (spreads + 1e-9 * (1 + np.abs(means)))
    if drifts.max() > MOST_DRIFT:
        named = listing(
            f"{model.names[k]} is {model.observed[k]:.4g} in the data "
            f"and {means[k]:.4g} (sd {spreads[k]:.2g}) in simulations"
            for k in np.argsort(-drifts)[: min(3, (drifts > MOST_DRIFT).sum())]
        )
        yield (
            f"Simulations from this fit drift from the data: {named}. The standard errors, and all else that is "
            "simulated, are therefore unreliable. Change or leave out such terms, and see diagnostics()."
        )
    if not settled:
        yield "The chains had not settled when burn-in reached its limit, so the standard errors are unreliable."
    if spread.n_failed:
        yield f"{spread.n_failed} simulated populations had no finite estimate, and were left out of the errors."


def joint_stats(net: Any, formula: FormulaLike, *data: Any, **named: Any) -> pd.Series:
    """The observed statistics of a joint model. The other arguments are those of :func:`iglm` that give the data.

    >>> school = mesa.with_attributes(girl=mesa.attribute("Sex") == "F")
    >>> joint_stats(school, "attribute_y + edges(mode='local')", x=None, y="girl", neighborhood="Grade").to_dict()
    {'attribute_y': 99.0, "edges(mode='local')": 163.0}
    """
    model = JointModel.of(Population.read(as_network(net), *data, **named), formula)
    return model.listed(model.observed[None]).iloc[0].rename(None)


def simulate_iglm(
    net: Any,
    formula: FormulaLike,
    coef: Coefficients,
    nsim: int = 1,
    output: Output = "network",
    monitor: FormulaLike | None = None,
    *,
    unit_effects: Any = None,
    interval: int | None = None,
    burnin: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **data: Any,
) -> Any:
    """Draw x, y and the ties from a joint model, as networks that hold x and y, or as statistics.

    Chains start from ``net``, and a random attribute that it lacks starts at zero.

    Parameters
    ----------
    unit_effects
        Those of ``degrees``: a value for each unit in node order, or two (out, in) if directed. A frame or series
        is matched by id.
    interval, burnin
        In sweeps, each of which draws every variable once. They adapt by default.
    **data
        The arguments of :func:`iglm` that give the data, from ``x`` to ``offset_nonoverlap``.

    Examples
    --------
    >>> formula = "attribute_x + attribute_y + edges(mode='local') + edges(mode='alocal') + spillover_xy"
    >>> drawn = simulate_iglm(mesa, formula, [-0.5, -0.5, -3, -6, 0.3], neighborhood="Grade", seed=1)
    >>> drawn[0].attribute_names[-2:]
    ['x', 'y']
    """
    net = as_network(net)
    random = [data.get("y", "y"), *([] if data.get("fix_x") else [data.get("x", "x")])]
    absent = [name for name in random[::-1] if isinstance(name, str) and name not in net.attribute_names]
    net = net.with_attributes(**{name: np.zeros(net.n_nodes, int) for name in absent})
    model = JointModel.of(Population.read(net, **data), formula)
    theta, process = by_name(coef, model.names, "coef"), Joint(model, _given_effects(model, unit_effects))
    if not np.isfinite(theta).all():
        raise DataError("coef must be finite. To forbid ties that are not local, use fix_z_alocal=True.")
    with Runner(n_jobs, progress) as runner:
        return process.simulate(theta, nsim, output, monitor, interval, burnin, seed_sequence(seed), runner)


def _given_effects(model: JointModel, given: Any) -> Floats | None:
    if (given is not None) != model.has_degrees:
        raise DataError("unit_effects= and the term `degrees` go together, and need random ties.")
    if given is None:
        return None
    shape = model.net.n_nodes, model.n_sides
    if isinstance(given, pd.Series | pd.DataFrame) and not is_numbering(given.index):
        given = given.iloc[np.argsort(model.net.positions(given.index))]
    effects = np.array(given, float, ndmin=1)
    effects = effects.reshape(len(effects), -1)
    if effects.shape != shape or np.isnan(effects).any():
        raise DataError(f"unit_effects= takes {shape[1]} number(s) for each of the {shape[0]} units.")
    return np.ascontiguousarray(effects.T.clip(-DECIDED, DECIDED / 2))

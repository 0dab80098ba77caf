"""What the summary of a joint fit tells its reader."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import DegeneracyError, listing
from tiewise.estimators.joint import uncertainty
from tiewise.estimators.joint.point import conditional_mean
from tiewise.estimators.joint.regression import Regression
from tiewise.model.joint import JointModel
from tiewise.sampling.joint.normalising import why_not_normalisable

# In standard deviations. Where the model is right, the data lie well within this of the simulated means.
MOST_DRIFT = 3.0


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


def decided_units(data: Regression) -> Iterator[str]:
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
                    f"{listing(net.ids[which])}. Their ties say nothing about the coefficients."
                )


def dispersion(data: Regression, coef: Floats) -> Iterator[str]:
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


def check_normalisable(model: JointModel, coef: Floats, simulating: bool) -> list[str]:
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


def from_simulations(model: JointModel, spread: uncertainty.Spread) -> Iterator[str]:
    if spread.bias is not None:
        yield "Intervals, tests and simulations use the corrected estimates, which are without the bootstrap's bias."
    means, spreads = spread.statistics.mean(axis=0), spread.statistics.std(axis=0)
    drifts = spread.drifts(model.observed)
    if drifts.max() > MOST_DRIFT:
        named = listing(
            f"{model.names[k]} is {model.observed[k]:.4g} in the data "
            f"and {means[k]:.4g} (sd {spreads[k]:.2g}) in simulations"
            for k in np.argsort(-drifts)[: min(3, (drifts > MOST_DRIFT).sum())]
        )
        yield (
            f"Simulations from this fit drift from the data: {named}. The standard errors, and all else that is "
            "simulated, are therefore unreliable, though the inverse information was added to the variances. Change "
            "or leave out such terms, and see diagnostics()."
        )
    if not spread.settled:
        yield "The chains had not settled when burn-in reached its limit, so the standard errors are unreliable."
    if spread.n_failed:
        yield f"{spread.n_failed} simulated populations had no finite estimate, and were left out of the errors."

"""Put into words why a model has no estimate, or why the search for it failed."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DataError, DegeneracyError, NoEstimateError, listing
from tiewise.estimators.alternatives import alternatives
from tiewise.model.design import Design
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Model
from tiewise.model.taper import PENALTY
from tiewise.sampling.chain import TooSlow
from tiewise.sampling.sample import correlation_times
from tiewise.terms.statistics import joined


def nothing_to_fit() -> DataError:
    return DataError(
        "No dyad is free and observed, so there is nothing to fit. A model needs two nodes or more."
    )


def unidentified(names: Sequence[str], relation: Floats, constrained: bool = False) -> NoEstimateError:
    *others, last = np.flatnonzero(relation).tolist()
    where = "every network that the constraints allow" if constrained else "every network on these nodes"
    if not others:
        return NoEstimateError(
            f"{names[last]} is not identified: it has the same value on {where}, since no free dyad changes it. "
            "Leave it out; levels= drops one level of a term."
        )
    factors = {k: -relation[k] / relation[last] for k in others}
    total = " + ".join(f"{f:.6g} * {names[k]}" for k, f in factors.items())
    total = re.sub(r"(^|\+ )(-?)1 \* ", r"\1\2", total)
    return NoEstimateError(
        f"These terms are linearly dependent, so their effects are not identified. On {where}, up to a constant,\n"
        f"    {names[last]} = {total.replace('+ -', '- ')}\n"
        "Leave one of them out; levels= drops one level of a term."
    )


def no_finite_estimate(names: Sequence[str], direction: Floats, why: str) -> NoEstimateError:
    escapes = [
        f"{names[k]} runs to {'+' if direction[k] > 0 else '-'}Inf"
        for k in np.flatnonzero(direction).tolist()
    ]
    return NoEstimateError(
        f"No finite estimate exists: {listing(escapes)}, because {why}. "
        "Leave out one of these terms, or merge or drop the levels concerned."
    )


def separation(names: Sequence[str], direction: Floats, design: Design) -> str:
    """Describe the dyads that a direction tells apart perfectly."""
    moves = design.rows @ direction
    clauses = []
    for side, verb in ((moves < -1e-4, "none of the {} has a tie"), (moves > 1e-4, "all of the {} are tied")):
        if not side.any():
            continue
        rows = design.rows[side]
        marks = {
            names[k]: rows[0, k]
            for k in np.flatnonzero(direction).tolist()
            if np.ptp(rows[:, k]) == 0 and np.ptp(design.rows[:, k]) > 0
        }
        described = listing(f"{name} = {value:g}" for name, value in marks.items())
        clause = verb.format(
            f"{design.trials[side].sum():,.0f} dyads {'with ' + described if marks else 'at one extreme'}"
        )
        between = len(marks) == 1 and described.startswith("nodematch") and described.endswith(" = 0")
        clauses.append(
            clause + (" (no tie joins the different groups)" if between and "none" in verb else "")
        )
    return " and ".join(clauses)


def unidentified_shape(name: str, reason: str, fixed_at: float) -> NoEstimateError:
    if not re.fullmatch(r"[\w.]+\.decay", name):
        return NoEstimateError(
            f"{name} is not identified: {reason}. Hold it at a value, as in Offset(~terms, {fixed_at:g}, {name!r}), "
            "and compare a few values by AIC."
        )
    return NoEstimateError(
        f"{name} is not identified: {reason}. Fix the decay, as in {name.split('.')[0]}({fixed_at:g}, fixed=TRUE), "
        "and compare a few values by AIC."
    )


def failure(
    model: Model, theta: Floats, observed: Floats, simulated: Floats, cause: str, degenerate: bool
) -> ConvergenceError:
    """The error for a search that stopped at ``theta``, whose last or worst draws had the means ``simulated``."""
    blocks = model.at(theta).blocks
    names = model.at(theta).names
    table = pd.DataFrame({"observed": observed, "simulated": simulated}, index=names)
    coef, shown = pd.Series(theta, model.names), table.round(1).to_string(max_rows=20)
    if not degenerate:
        advice = "Go on from here with tw.resume(), or with init=error.coef. If that fails too, simplify the model."
        return ConvergenceError(f"Estimation did not converge: {cause}.\n\n{shown}\n\n{advice}", coef, table)
    gaps = np.abs(simulated - observed) / (np.abs(observed) + 1)
    runaway = names[int(np.argmax(np.where(joined(blocks, "independent"), -1, gaps)))]
    advice = alternatives(model, runaway)
    message = (
        f"The model is degenerate: {cause}. The term that runs away is {runaway}.\n\n{shown}\n\n{advice}"
    )
    return DegeneracyError(message, coef, table)


def left_the_data(model: Model, theta: Floats, simulated: Floats, cause: str) -> ConvergenceError:
    """``simulated`` may end with a penalty's statistics."""
    observed = observed_totals(model.net, model.at(theta).blocks)
    return failure(model, theta, observed, simulated[: len(observed)], cause, degenerate=True)


_TAPER_ADVICE = (
    "A smaller r holds the statistics more tightly and mixes faster, and taper_terms='all' holds the number of ties "
    "too. Geometrically weighted terms, such as gwesp(0.25, fixed=TRUE) for triangles, keep the networks from "
    "condensing. tw.lolog needs no chains."
)


def despite_taper(model: Model, error: ConvergenceError) -> ConvergenceError:
    """The failure of a penalised model, in terms of the model without its penalty."""
    table = error.statistics.drop(index=PENALTY, errors="ignore")
    cause = str(error).split("\n")[0].split(" The term that runs away")[0]
    advice = _TAPER_ADVICE if isinstance(error, DegeneracyError) else str(error).split("\n")[-1]
    message = f"{cause}\n\n{table.round(1).to_string(max_rows=20)}\n\n{advice}"
    return type(error)(message, error.coef.iloc[: len(model.names)], table)


def too_slow(model: Model, penalised: Model, theta: Floats, slow: TooSlow) -> ConvergenceError:
    linear, sample = penalised.at(theta), slow.sample
    observed = observed_totals(model.net, linear.blocks)
    own = np.array(linear.names) != PENALTY
    slowest = linear.names[int(np.argmax(own * correlation_times(sample.draws)))]
    table = pd.DataFrame({"observed": observed, "simulated": sample.mean}, index=linear.names)[own]
    advice = alternatives(model, slowest) + "\n" if penalised is model else _TAPER_ADVICE + " "
    message = (
        f"Estimation did not converge: the chains mix too slowly to verify an estimate. {slowest} takes over "
        f"{sample.slowest * sample.interval:,.0f} proposals to forget its value.\n\n"
        f"{table.round(1).to_string(max_rows=20)}\n\n{advice}"
        "To run for as long as it takes, give init=error.coef and precision=0.3."
    )
    return ConvergenceError(message, pd.Series(theta[: len(model.names)], model.names), table)


def no_taper_suffices(r: float) -> DegeneracyError:
    return DegeneracyError(
        f"No taper down to r = {r:g} gives a fit whose statistics have a single peak. A count that takes only two "
        "or three values never has one: leave it out of taper_terms=, or give r a number."
    )

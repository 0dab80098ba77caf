"""The ways in which a fit can fail, each with its own evidence and remedy."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from tiewise.display import text
from tiewise.errors import listing
from tiewise.estimators.alternatives import alternatives
from tiewise.results.goodness import LEAST_NSIM, GoodnessOfFit
from tiewise.results.record import Record
from tiewise.results.summary import collinearity
from tiewise.results.traces import Trace

Failure = Literal["", "no support", "degeneracy", "poor mixing", "off target", "poor fit"]

MOST_RHAT, LEAST_ESS = 1.05, 100
# Tests here are repeated with every fit, so a false alarm should be rare.
ALARM = 0.001
# In standard deviations: a simulated mean this far from the data is another regime.
ANOTHER_REGIME = 4.0
FEW_TIES = 5


class Check(NamedTuple):
    """``advice`` holds lines that must not be wrapped, such as calls to run."""

    name: str
    failure: Failure
    finding: str
    advice: str = ""


def support(fit: Record, frame: pd.DataFrame) -> Check:
    model = fit.process.model
    sentences = [f"{name} is infinite: {why}." for name, why in fit.infinite.items()]
    if sentences:
        sentences.append(
            "More sampling cannot help. See tw.mixing_matrix(), and merge levels or use levels=."
        )
    counts = {
        name for block in model.blocks for name in block.names if name.startswith(("nodem", "mix", "mm"))
    }
    thin = frame["observed"][frame.index.isin(counts) & (frame["observed"] < FEW_TIES)]
    if len(thin):
        named = listing(f"{name} ({text.amount(count)})" for name, count in thin.items())
        sentences.append(f"Few ties stand behind {named}, so treat each such estimate with care.")
    sentences += collinearity(fit)
    finding = " ".join(sentences) or "Every estimate is finite, and no terms are nearly collinear."
    return Check("Support in the data", "no support" if fit.infinite else "", finding)


def degeneracy(fit: Record, trace: Trace, frame: pd.DataFrame) -> Check:
    name, model = "Degeneracy", fit.process.model
    if fit.dyad_independent:
        return Check(name, "", "A model of independent dyads cannot be degenerate.")
    gaps = (frame["mean"] - frame["observed"]).abs()
    # A normal distribution has 38% of its draws this near its mean.
    near = (np.abs(trace.deviations) <= frame["sd"].to_numpy() / 2 + 1).mean(axis=(0, 1))
    if trace.trouble == "ran away":
        cause = "Simulated networks fill up with ties"
    elif (gaps > ANOTHER_REGIME * frame["sd"] + 1).any():
        cause = "Simulated networks are nothing like the observed one"
    elif ((near < 0.1) & (gaps < frame["sd"])).any():
        cause = "Simulated networks lie on both sides of the observed one, and seldom near it"
    else:
        return Check(name, "", "No chain ran off to networks of another kind.")
    independent = model.per_parameter([block.independent for block in model.blocks])
    furthest = np.abs(trace.deviations).max(axis=(0, 1)) / (frame["observed"].abs().to_numpy() + 1)
    excluded = frame.index.isin(np.array(model.names, object)[independent])
    runaway = frame.index[np.where(excluded, -1, furthest).argmax()]
    finding = f"{cause}. The term that runs away is {runaway}."
    return Check(name, "degeneracy", finding, alternatives(model, runaway))


def mixing(trace: Trace, frame: pd.DataFrame) -> Check:
    name = "Mixing"
    if not trace.free.interval:
        return Check(name, "", "The draws are independent, so there are no chains to mix.")
    if trace.trouble == "ran away":
        return Check(name, "", "Not assessed, since the chains ran away.")
    faults = {
        "never changed": frame["sd"] == 0,
        f"R-hat above {MOST_RHAT}": frame["rhat"] > MOST_RHAT,
        f"effective size below {LEAST_ESS}": frame["ess"] < LEAST_ESS,
        "drift by Geweke's test": frame["geweke"].abs() > -ndtri(ALARM / 2 / len(frame)),
    }
    found = [f"{fault} ({listing(frame.index[where], 4)})" for fault, where in faults.items() if where.any()]
    if found or trace.trouble:
        finding = f"The chains mix poorly: {'; '.join(found) or 'they are too slow to be averaged'}."
        remedy = (
            "Fit again with a larger samplesize=. If that does not help, change the model's dependent terms."
        )
        return Check(name, "poor mixing", f"{finding} {remedy}")
    summary = f"effective sizes from {frame['ess'].min():,.0f} up, R-hat at most {frame['rhat'].max():.3f}"
    return Check(name, "", f"The chains agree and do not drift: {summary}.")


def moments(fit: Record, frame: pd.DataFrame, test: tuple[float, int, float]) -> Check:
    name, (statistic, df, p) = "Moments", test
    if not df:
        return Check(name, "", "Not assessed, for want of a usable sample.")
    result = f"chi-square {statistic:,.1f} on {df} df, p = {p:.2g}"
    ratios = frame["t_ratio"].abs()
    if fit.dyad_independent and fit.likelihood == "true":
        return Check(
            name, "", f"The estimate is exact, so expected statistics equal the observed ones ({result})."
        )
    if p >= ALARM:
        return Check(name, "", f"Simulated statistics centre on the observed ones ({result}).")
    if ratios.max() < fit.process.negligible_gap:
        gap = f"at most {ratios.max():.2f} standard deviations from the observed ones"
        return Check(name, "", f"Simulated means are {gap}: detectable ({result}), but too little to matter.")
    remedy = "Go on from this estimate with init=fit.coef and a smaller precision=."
    if fit.likelihood == "pseudo":
        remedy = "A pseudo-likelihood estimate does not promise that they do. Maximum likelihood does."
    finding = (
        f"Simulated statistics do not centre on the observed ones ({result}): {ratios.idxmax()} is "
        f"{ratios.max():.2f} standard deviations off. {remedy}"
    )
    return Check(name, "off target", finding)


def goodness(gof: GoodnessOfFit | str) -> Check:
    """Of a goodness of fit, or of the reason why there is none."""
    if isinstance(gof, str):
        return Check("Fit", "", gof)
    if gof.nsim < LEAST_NSIM:
        return Check("Fit", "", gof.verdict)
    failed = set(gof.failed) - {"model"}
    details = (
        ["That calls for other terms, not for longer chains: see fit.gof()."] if failed else gof.misses[:2]
    )
    return Check("Fit", "poor fit" if failed else "", " ".join([gof.verdict, *details]))

"""The printed summary of a fit."""

import math

import numpy as np

from tiewise.display import text
from tiewise.results.record import Record


def summarise(fit: Record) -> text.Text:
    model = fit.process.model
    heading = [
        f"{fit.process.family} fitted by {fit.method}",
        text.paragraph(f"Formula: {fit.formula}"),
        *([f"Constraints: {model.space.label}"] if model.space.label else []),
        f"Network: {repr(fit.network).splitlines()[0].strip('<>').removeprefix('Network: ')}",
        f"Dyads are {'independent' if fit.dyad_independent else 'dependent'}. Standard errors: {fit.estimate.errors}.",
    ]
    notes = [
        *(f"{name} is {text.number(fit.coef[[name]].iloc[0])}: {why}." for name, why in fit.infinite.items()),
        *fit.estimate.notes,
    ]
    parts = ["\n".join(heading), _coefficients(fit), _measures(fit), "\n".join(map(text.paragraph, notes))]
    return text.Text("\n\n".join(filter(None, parts)))


def _coefficients(fit: Record) -> str:
    frame = fit.to_frame()
    columns = {
        "Estimate": [*map(text.number, frame["coef"])],
        "Std. Error": [*map(text.number, frame["se"])],
        "MC Error": [
            text.fixed(share, 1) + "%" * (share > 0) for share in 100 * frame["mc_se"] / frame["se"].values
        ],
        "z value": [text.fixed(z, 3) for z in frame["z"]],
        "Pr(>|z|)": [*map(text.p_value, frame["p"])],
        "": [*map(text.stars, frame["p"])],
    }
    if not np.any(fit.estimate.mc_variance):
        del columns["MC Error"]
    legend = "\n---\np below: 0.001 ***, 0.01 **, 0.05 *, 0.1 ." if any(columns[""]) else ""
    return text.table(list(frame.index), columns, flush_left="") + legend


def _measures(fit: Record) -> str:
    if math.isnan(fit.loglik):
        return ""
    pseudo = "Pseudo-" if fit.likelihood == "pseudo" else ""
    remark = f" (Monte Carlo standard error {fit.loglik_se:.3f})" if fit.loglik_se else ""
    remark += ", relative to all coefficients at zero" if fit.likelihood == "relative" else ""
    lines = [
        f"{f'{pseudo}log-likelihood'.capitalize()}: {fit.loglik + 0:.3f}{remark}",
        f"Null deviance: {fit.null_deviance:.2f} on {fit.n_obs:,} degrees of freedom",
        f"Residual {pseudo.lower()}deviance: {fit.deviance:.2f} on {fit.n_obs - fit.df:,} degrees of freedom",
        f"{pseudo}AIC: {fit.aic:.2f}   {pseudo}BIC: {fit.bic:.2f}",
    ]
    return "\n".join(lines)

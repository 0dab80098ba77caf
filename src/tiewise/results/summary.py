"""The printed summary of a fit."""

import math

import numpy as np

from tiewise.display import text
from tiewise.display.document import Lines, Part, to_html, to_text
from tiewise.display.tables import Table
from tiewise.errors import listing
from tiewise.results.record import Record

MOST_INFLATION = 20


class Summary(text.Text):
    """Text that renders as a table in a notebook."""

    parts: list[Part]

    def _repr_html_(self) -> str:
        return f"<div>{to_html(self.parts)}</div>"


def summarise(fit: Record) -> Summary:
    model = fit.process.model
    dependence = f"{fit.process.variables} are {'independent' if fit.dyad_independent else 'dependent'}."
    heading = [
        f"{fit.process.family} fitted by {fit.method}",
        f"Formula: {fit.formula}",
        *(
            [f"Values: {model.net.response}, with the reference {model.space.reference}"]
            if model.space.reference
            else []
        ),
        *([f"Constraints: {model.space.label}"] if model.space.label else []),
        f"Network: {fit.network.size_in_words()}",
        f"{dependence} Standard errors: {fit.estimate.errors}.",
    ]
    notes = [
        *(f"{name} is {text.number(fit.coef[[name]].iloc[0])}: {why}." for name, why in fit.infinite.items()),
        *fit.estimate.notes,
        *collinearity(fit),
    ]
    parts: list[Part] = [Lines(heading), *_coefficients(fit), Lines(_measures(fit)), Lines(notes)]
    summary = Summary(to_text(parts))
    summary.parts = parts
    return summary


def collinearity(fit: Record) -> list[str]:
    inflated = fit.vif().loc[lambda factors: factors > MOST_INFLATION]
    named = listing(f"{name} ({factor:,.0f})" for name, factor in inflated.items())
    return [
        f"These terms are nearly collinear, with variance inflation factors above {MOST_INFLATION}: {named}."
    ] * bool(named)


def _coefficients(fit: Record) -> list[Part]:
    frame = fit.to_frame()
    columns = {
        "Estimate": [*map(text.number, frame["coef"])],
        "Corrected": [*map(text.number, fit.corrected)],
        "Std. Error": [*map(text.number, frame["se"])],
        "MC Error": [
            text.fixed(share, 1) + "%" * (share >= 0) for share in 100 * frame["mc_se"] / frame["se"].values
        ],
        "z value": [text.fixed(z, 3) for z in frame["z"]],
        "Pr(>|z|)": [*map(text.p_value, frame["p"])],
        "": [f"{text.stars(p):<3}" for p in frame["p"]],
    }
    if fit.corrected.equals(fit.coef):
        del columns["Corrected"]
    if not np.any(fit.estimate.mc_variance):
        del columns["MC Error"]
    legend = "p below: 0.001 ***, 0.01 **, 0.05 *, 0.1 ." if (frame["p"] < 0.1).any() else ""
    return [Table([*frame.index], columns), legend]


def _measures(fit: Record) -> list[str]:
    if math.isnan(fit.loglik):
        return []
    pseudo = "Pseudo-" if fit.likelihood == "pseudo" else ""
    remark = f" (Monte Carlo standard error {fit.loglik_se:.3f})" if fit.loglik_se else ""
    remark += ", relative to all coefficients at zero" if fit.likelihood == "relative" else ""
    return [
        f"{f'{pseudo}log-likelihood'.capitalize()}: {fit.loglik + 0:.3f}{remark}",
        *[f"Null deviance: {fit.null_deviance:.2f} on {fit.n_obs:,} degrees of freedom"]
        * math.isfinite(fit.null_deviance),
        f"Residual {pseudo.lower()}deviance: {fit.deviance:.2f} on {fit.n_obs - fit.df:,} degrees of freedom",
        f"{pseudo}AIC: {fit.aic:.2f}   {pseudo}BIC: {fit.bic:.2f}",
    ]

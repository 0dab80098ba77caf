"""Fits of one network side by side, with likelihood-ratio tests where one is nested in the next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, chdtri

from tiewise.display import text
from tiewise.display.document import Heading, Lines, Part, Shown
from tiewise.display.tables import Table
from tiewise.errors import DataError
from tiewise.results.record import Record

# A likelihood-ratio statistic with more Monte Carlo error than this no longer has its chi-square distribution.
MOST_NOISE = 1.0
# Roughly, the share by which Wald's statistic may differ from it on a network large enough for such noise.
WALD_ERROR = 0.2


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    fits: Sequence[Record]
    _frame: pd.DataFrame
    names: Sequence[str] = ()

    def to_frame(self) -> pd.DataFrame:
        """One row a model. ``lr``, ``lr_df`` and ``p`` test it against the row above, if one is nested in the other.

        ``test`` is ``"likelihood ratio"``, or ``"Wald"`` where Monte Carlo error would swamp that.
        """
        return self._frame.copy()

    def parts(self) -> list[Part]:
        frame = self._frame
        errors = [f" ({se:.3f})" if se else "" for se in frame["loglik_se"]]
        columns = {
            "df": [*map(str, frame["df"])],
            "log-likelihood": [f"{value:.3f}{se}" for value, se in zip(frame["loglik"], errors, strict=True)],
            **{
                heading: [text.fixed(value, 2) for value in frame[column]]
                for heading, column in [
                    ("AIC", "aic"),
                    ("BIC", "bic"),
                    ("dAIC", "delta_aic"),
                    ("LR chi2", "lr"),
                ]
            },
            "LR df": [text.fixed(value, 0) for value in frame["lr_df"]],
            "Pr(>chi2)": ["" if math.isnan(p) else f"{p:.4g}" for p in frame["p"]],
        }
        named = [f" ({name})" for name in self.names] or [""] * len(self.fits)
        legend = [f"{k + 1}{named[k]}: {fit.formula}  [{fit.method}]" for k, fit in enumerate(self.fits)]
        remarks = ["Monte Carlo standard errors are in parentheses."] * any(errors)
        remarks += [
            f"The test of model {number} is Wald's, since the log-likelihoods are too noisy for their ratio."
            for number in frame.index[frame["test"] == "Wald"]
        ]
        table = Table([*map(str, frame.index)], columns)
        return [Heading("Model comparison"), table, Lines(legend), Lines([*remarks, *self.doubts])]

    @property
    def doubts(self) -> list[str]:
        """The differences that are within two Monte Carlo standard errors, and so could go the other way."""
        frame, found = self._frame, []
        for (a, first), (b, second) in combinations(frame.iterrows(), 2):
            error = 2 * math.hypot(first["loglik_se"], second["loglik_se"])
            gaps = {name.upper(): abs(first[name] - second[name]) for name in ("aic", "bic")}
            if b == a + 1 and second["test"] == "likelihood ratio":
                gaps["the likelihood-ratio test at 5%"] = abs(second["lr"] - chdtri(second["lr_df"], 0.05))
            if close := [name for name, gap in gaps.items() if gap < 2 * error]:
                found.append(
                    f"Models {a} and {b} are within Monte Carlo error ({error:.2g} in deviance) by "
                    f"{text.series(close)}. A larger bridge_samplesize= narrows it."
                )
        return found

    def anova(self) -> pd.DataFrame:
        """The analysis of deviance, from the model with every coefficient at zero (``NULL``) through each fit.

        ``df`` and ``deviance`` are gained on the row above, and ``p`` tests them where the models are nested.
        """
        first = self.fits[0]
        residuals = {
            "df_residual": [first.n_obs, *(first.n_obs - fit.df for fit in self.fits)],
            "residual_deviance": [first.null_deviance, *(fit.deviance for fit in self.fits)],
        }
        frame = pd.DataFrame(residuals, pd.Index(["NULL", *map(str, self._frame.index)], name="model"))
        gains = 0 - frame.diff().set_axis(["df", "deviance"], axis=1)
        # Offsets are not zero, so the null model is no special case of a model that has them.
        nested = first.df and not first.process.model.offsets.any()
        p = chdtrc(first.df, max(first.null_deviance - first.deviance, 0)) if nested else np.nan
        return pd.concat([gains, frame], axis=1).assign(p=[np.nan, p, *self._frame["p"].iloc[1:]])


def compare(*fits: Record) -> Comparison:
    """Compare fits of the same network by log-likelihood, AIC and BIC. They may come in one list or dict.

    Each model that is nested in its neighbour also gets a likelihood-ratio test. Fits whose likelihoods are not
    on one scale are refused: other networks, other constraints, or a pseudo-likelihood.
    """
    names: list[str] = []
    if len(fits) == 1 and isinstance(fits[0], Mapping):
        names, fits = [*map(str, fits[0])], (*fits[0].values(),)
    elif len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = tuple(fits[0])
    if not fits or not all(isinstance(fit, Record) for fit in fits):
        raise DataError("compare takes fitted models, as in compare(fit1, fit2).")
    for number, fit in enumerate(fits, 1):
        if reason := _obstacle(fits[0], fit):
            raise DataError(f"Model {number} cannot be compared: {reason}")
    columns = ("df", "loglik", "loglik_se", "aic", "bic", "method", "formula")
    frame = pd.DataFrame({name: [getattr(fit, name) for fit in fits] for name in columns})
    frame.index = pd.RangeIndex(1, len(fits) + 1, name="model")
    frame.insert(5, "delta_aic", frame["aic"] - frame["aic"].min())
    tests = pd.DataFrame([_Test(), *(_test(*pair) for pair in pairwise(fits))], frame.index)
    return Comparison(fits, frame.join(tests), names)


def _obstacle(first: Record, fit: Record) -> str:
    if reason := fit.process.obstacle("compare"):
        return reason
    if fit.likelihood is None:
        return f"a {fit.process.family} fitted by {fit.method} has no likelihood. Compare goodness of fit instead."
    if fit.likelihood == "pseudo":
        return (
            "it has a pseudo-likelihood, for which AIC and the likelihood-ratio test do not hold. "
            "Fit it again with estimate='MLE'."
        )
    if math.isnan(fit.loglik):
        return "its log-likelihood was not evaluated. Fit it again with eval_loglik=True."
    return mismatch(first, fit)


def mismatch(first: Record, fit: Record) -> str:
    """Why two fits are not of the same data and range of networks, if they are not."""
    first_reference, reference = (each.process.model.space.reference for each in (first, fit))
    if repr(reference) != repr(first_reference):
        return (
            f"its reference measure is {reference or 'Bernoulli'} and model 1's is "
            f"{first_reference or 'Bernoulli'}, so they are not two sets of terms over the same networks. "
            "Compare their goodness of fit instead."
        )
    if first.network.loops != fit.network.loops:
        return "only one of it and model 1 has self-loops among its dyads, so they range over other networks."
    if not _same_ties(first, fit):
        return (
            "it was fitted to another network than model 1, and likelihoods of different data share no scale."
        )
    if not first.process.model.space.same_as(fit.process.model.space):
        return "its constraints differ from model 1's, so it ranges over other networks."
    if reason := first.process.mismatch(fit.process) or fit.process.mismatch(first.process):
        return reason
    ours, theirs = (each.tapering.sort_index() for each in (first, fit))
    if [*ours.index] != [*theirs.index] or not np.allclose(ours, theirs, rtol=1e-9, atol=0):
        return (
            "its taper differs from model 1's. A taper is centred on the data, so more of it raises the likelihood "
            "whether or not the model is better. Taper the same terms equally in both, or compare goodness of fit."
        )
    return ""


def _same_ties(first: Record, second: Record) -> bool:
    a, b = first.network, second.network
    places = a.ids.get_indexer(b.ids)
    if (a.n_nodes, a.directed, a.bipartite) != (b.n_nodes, b.directed, b.bipartite) or (places < 0).any():
        return False
    if a.response and not np.array_equal(
        *(
            net.valued(net.ties)[np.argsort(a.keys(ties)), 2]
            for net, ties in ((a, a.ties), (b, places[b.ties]))
        )
    ):
        return False
    pairs = [(a.ties, b.ties), (a.unobserved, b.unobserved)]
    return all(np.array_equal(a.keys(own), np.sort(a.keys(places[other]))) for own, other in pairs)


class _Test(NamedTuple):
    lr: float = math.nan
    lr_df: float = math.nan
    p: float = math.nan
    test: str = ""


def _test(*pair: Record) -> _Test:
    small, large = sorted(pair, key=lambda fit: fit.df)
    if small.df == large.df or not small.process.nested_in(
        small.estimate.theta, large.process, large.estimate.theta
    ):
        return _Test()
    statistic, df = 2 * (large.loglik - small.loglik), large.df - small.df
    noise = 2 * math.hypot(small.loglik_se, large.loglik_se)
    if noise > MOST_NOISE and WALD_ERROR * (wald := _wald(small, large)) < noise:
        return _Test(wald, df, chdtrc(df, wald), "Wald")
    swamped = noise > MOST_NOISE and abs(statistic - chdtri(df, 0.05)) < 2 * noise
    return _Test(statistic, df, math.nan if swamped else chdtrc(df, max(statistic, 0)), "likelihood ratio")


def _wald(small: Record, large: Record) -> float:
    """Of the coefficients that the larger model adds, or NaN if it differs in any other way."""
    names = large.coef.index[large.free]
    added = ~names.isin(small.coef.index)
    if added.sum() != large.df - small.df or not small.coef.index.isin(large.coef.index).all():
        return math.nan
    coef = large.corrected[large.free].to_numpy()[added]
    return float(coef @ np.linalg.solve(large.estimate.cov[np.ix_(added, added)], coef))

"""Models side by side, for a paper."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.data.messages import check_choice
from tiewise.data.pool import Pool
from tiewise.display import text
from tiewise.display.document import Part, Shown, to_html, write_page
from tiewise.display.tables import Table, as_latex, as_markdown
from tiewise.errors import DataError, listing, suggestion
from tiewise.options import check_between, check_count
from tiewise.results.record import Record
lazy from tiewise.display.plots import intervals
lazy from tiewise.display.plots.canvas import Figure

Scale = Literal["coef", "odds", "ame"]
_AXES = {"coef": "Coefficient", "odds": "Conditional odds ratio", "ame": "Average marginal effect"}
# By the number of models, so that up to six fit the text of a plain article.
_LATEX_SIZES = [[], [], [], [r"\small"], [r"\footnotesize"], [r"\scriptsize"]]


@dataclass(frozen=True, repr=False)
class ModelTable(Shown):
    """It prints as text and renders in a notebook. Its methods give the other formats, and a plot."""

    _estimates: Mapping[str, pd.DataFrame]
    _table: Table
    _notes: Sequence[str]
    _scale: Scale
    _level: float

    def to_frame(self) -> pd.DataFrame:
        """One row for each ``model`` and ``term``: ``estimate``, ``se``, ``p``, ``lower`` and ``upper``."""
        return pd.concat(self._estimates, names=["model", "term"]).reset_index()

    def parts(self) -> list[Part]:
        return [self._table, " ".join(self._notes)]

    def to_text(self) -> str:
        return repr(self)

    def to_markdown(self) -> str:
        return f"{self._table.to_markdown()}\n\n{as_markdown(' '.join(self._notes))}\n"

    def to_html(self) -> str:
        return to_html(self.parts())

    def to_latex(self, caption: str | None = None) -> str:
        """A ``table`` environment that needs no package."""
        lines = [
            r"\begin{table}[ht]",
            r"\centering",
            *([rf"\caption{{{as_latex(caption)}}}"] if caption else []),
            *_LATEX_SIZES[min(len(self._estimates), len(_LATEX_SIZES)) - 1],
            self._table.to_latex(),
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {as_latex(' '.join(self._notes))}}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the format that the suffix names: .txt, .md, .html or .tex."""
        formats: dict[str, Callable[[], str]] = {
            ".txt": self.to_text,
            ".md": self.to_markdown,
            ".html": lambda: f'<meta charset="utf-8">\n{self.to_html()}',
            ".tex": self.to_latex,
        }
        if (suffix := Path(path).suffix.lower()) not in formats:
            raise DataError(f"A table is saved as {listing(formats)}, not as {Path(path).name!r}.")
        write_page(path, formats[suffix]())

    def plot(self) -> Figure:
        """The estimates and their intervals."""
        label = f"{_AXES[self._scale]}, with its {100 * self._level:g}% interval"
        return intervals.plot(self._estimates, label, ratios=self._scale == "odds")


def table(
    *fits: Any,
    names: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    scale: Scale = "coef",
    intervals: bool = False,
    level: float = 0.95,
    digits: int = 3,
    stars: bool = True,
) -> ModelTable:
    """Put fits side by side, each with its estimator and measures of fit.

    Parameters
    ----------
    *fits
        Fits, or one list of them, or one dict of them by name.
    names, labels
        Headings for the models, and words to show in place of coefficient names.
    scale
        Coefficients, ``"odds"`` ratios, or average marginal effects (``"ame"``).
    intervals, level
        Show intervals instead of standard errors. Odds ratios always have them.
    digits
        Decimals. A number too small for them keeps its significant digits instead.

    Examples
    --------
    >>> print(table(tw.ergm(flomarriage, "edges"), names=["Null"]).to_markdown())
    |  | Null |
    | :-- | --: |
    | edges | -1.609\\*\\*\\* |
    |  | (0.245) |
    ...
    """
    check_choice("scale", scale, Scale)
    check_between(0, 1, level=level)
    check_count(digits=digits)
    models = named_fits(fits, names, "table")
    estimates = {name: _estimates(fit, scale, level) for name, fit in models.items()}
    known = [*dict.fromkeys(term for fit in models.values() for term in fit.coef.index)]
    for term in {*(labels or ())} - {*known}:
        raise DataError(f"labels= names {term!r}, which no model has.{suggestion(str(term), known)}")
    if len({(labels or {}).get(term, term) for term in known}) < len(known):
        raise DataError("labels= gives two coefficients the same label.")
    estimates = {name: frame.rename(index=labels or {}) for name, frame in estimates.items()}
    terms = [*dict.fromkeys(term for frame in estimates.values() for term in frame.index)]
    intervals = intervals or scale == "odds"
    measures = pd.DataFrame([_measures(fit, scale) for fit in models.values()], [*models]).fillna("")
    columns = {
        name: [
            *(cell for term in terms for cell in _cells(frame, term, digits, intervals, stars)),
            *(f"{cell}   " for cell in measures.loc[name]),
        ]
        for name, frame in estimates.items()
    }
    rows = [*(label for term in terms for label in (str(term), "")), *measures.columns]
    notes = _notes(models, scale, f"{100 * level:g}% intervals" * intervals, stars)
    return ModelTable(estimates, Table(rows, columns, rules=[0, 2 * len(terms)]), notes, scale, level)


def named_fits(fits: Sequence[Any], names: Sequence[str] | None, function: str) -> dict[str, Any]:
    if len(fits) == 1 and isinstance(fits[0], Mapping):
        fits, names = [*fits[0].values()], names or [*fits[0]]
    elif len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = fits[0]
    if not fits or not all(isinstance(fit, Record) for fit in fits):
        raise DataError(f"{function} takes fitted models, as in {function}(fit1, fit2).")
    names = [f"Model {number + 1}" for number in range(len(fits))] if names is None else names
    if isinstance(names, str) or not len(names) == len({*map(str, names)}) == len(fits):
        raise DataError(f"names= takes a list of {len(fits)} different names, one for each model.")
    return dict(zip(map(str, names), fits, strict=True))


def _estimates(fit: Any, scale: Scale, level: float) -> pd.DataFrame:
    frame = fit.to_frame().assign(**fit.confint(level)).rename(columns={"coef": "estimate"})
    if scale == "ame":
        frame = fit.marginal_effects(level).rename(columns={"ame": "estimate"})
    elif scale == "odds":
        ratios = fit.odds_ratios(level).rename(columns={"odds_ratio": "estimate"})
        frame = ratios.assign(se=ratios["estimate"] * frame["se"], p=frame["p"])
    return frame[["estimate", "se", "p", "lower", "upper"]]


def _cells(frame: pd.DataFrame, term: str, digits: int, intervals: bool, stars: bool) -> tuple[str, str]:
    """The estimate and the line below it. Spaces keep the digits of starred and plain cells in line."""
    if term not in frame.index:
        return "", ""

    def number(value: float) -> str:
        if 0 < abs(value) < min(10.0 ** (1 - digits), 0.1) or 1e7 < abs(value) < math.inf:
            return f"{value:#.{max(digits - 1, 2)}g}"
        return text.fixed(value, digits).replace("inf", "Inf")

    row = frame.loc[term]
    marks = text.stars(row["p"]).strip(".") * stars
    below = f"[{number(row['lower'])}, {number(row['upper'])}]" if intervals else f"({number(row['se'])})"
    return f"{number(row['estimate']) or 'none'}{marks:<3}", f"{below}  " * bool(np.isfinite(row["se"]))


def _measures(fit: Any, scale: Scale) -> dict[str, str]:
    rows = {"Model": fit.process.family, "Estimator": fit.method}
    if reference := fit.process.model.space.reference:
        rows["Reference"] = repr(reference)
    if constraints := fit.process.model.space.label:
        rows["Constraints"] = constraints
    sizes = [part.n_nodes for part in getattr(fit.network, "parts", [fit.network])]
    if isinstance(fit.network, Pool):
        rows[f"{fit.network.unit.capitalize()}s modelled"] = f"{len(sizes):,}"
    rows["Nodes"] = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
    rows["Dyads"] = f"{fit.n_obs:,}"
    if scale == "ame":
        rows["Baseline density"] = text.amount(fit.baseline, 3)
    if math.isnan(fit.loglik):
        return rows
    if fit.likelihood == "pseudo":
        return rows | {"Pseudo-log-likelihood": f"{fit.loglik:.2f}"}
    relative = " (relative)" * (fit.likelihood == "relative")
    values = {"Log-likelihood": fit.loglik, "AIC": fit.aic, "BIC": fit.bic}
    rows |= {name + relative: f"{value:.2f}" for name, value in values.items()}
    return rows | ({"MC error of log-lik.": f"{fit.loglik_se:.2f}"} if fit.loglik_se else {})


def _notes(models: Mapping[str, Record], scale: Scale, intervals: str, stars: bool) -> list[str]:
    fits = [*models.values()]
    infinite = [*dict.fromkeys(term for fit in fits for term in fit.infinite)]
    notes = {
        f"{_AXES[scale]}s, with {f'{intervals} in brackets' if intervals else 'standard errors in parentheses'}.": True,
        "*** p < 0.001, ** p < 0.01, * p < 0.05.": stars,
        f"The data are at a bound for {listing(infinite)}, so there is no finite estimate.": infinite,
        "Coefficients rescale when terms are added: compare models by their average marginal effects.": len(
            fits
        )
        > 1
        and scale != "ame",
    }
    whose = {
        note: [name for name in models if note in models[name].estimate.notes]
        for fit in fits
        for note in fit.estimate.notes
    }
    own = [
        note if len(names) == len(fits) else f"{text.series(names)}: {note}" for note, names in whose.items()
    ]
    return [*(note for note, due in notes.items() if due), *own]

"""One self-contained page with what a write-up of a fit needs."""

import platform
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from importlib import resources
from typing import Any

import pandas as pd

from tiewise.data.storage.archive import version_of
from tiewise.display.document import Heading, Items, Part, Picture, Verdict, to_html
from tiewise.display.tables import Table
from tiewise.errors import ConvergenceError, NotApplicableError, TiewiseError
from tiewise.results import wording
from tiewise.results.comparison import compare
from tiewise.results.diagnostics import Diagnostics
from tiewise.results.goodness import GoodnessOfFit
from tiewise.results.tables import table
lazy from tiewise.display.plots.canvas import Figure

MOST_DRAWN = 5000
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{title}</h1>
<nav>{links}</nav>
{sections}
</body>
</html>
"""


@dataclass(frozen=True, repr=False)
class Report:
    """``html`` is the whole page."""

    html: str

    def __repr__(self) -> str:
        return f"<Report: an HTML page of {len(self.html) // 1000:,} kB>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's style away from the notebook's. In it, links to sections would leave the page.
        page = self.html.replace("</style>", "nav{display:none}</style>", 1)
        size = "width:100%;height:800px;border:0"
        return f'<iframe sandbox title="Report" style="{size}" srcdoc="{escape(page)}"></iframe>'


def report(
    fit: Any, title: str | None, others: Sequence[Any], color: str | None, nsim: int, **run: Any
) -> Report:
    """``run`` holds ``seed``, ``n_jobs`` and ``progress``. A part that does not apply says why."""
    if color is not None:
        fit.network.attribute(color)
    beside = _beside(fit, others) if others else []
    diagnostics = _tried(lambda: fit.diagnostics(gof=False, **run))
    gof: GoodnessOfFit | str = "Simulations from this model cannot be relied on: see the diagnostics."
    if isinstance(diagnostics, str) or not {"degeneracy", "poor mixing"} & {*diagnostics.failures}:
        gof = _tried(lambda: fit.gof(nsim=nsim, **run))
    if isinstance(diagnostics, Diagnostics):
        diagnostics = diagnostics.judged_by(gof)
    effects = _tried(lambda: fit.marginal_effects(progress=run["progress"]))
    sections: dict[str, list[Part]] = {
        "Summary": _summary(fit, diagnostics, gof),
        "Data": _data(
            fit, color or fit.process.colour() or wording.main_attribute(fit), not isinstance(gof, str), run
        ),
        "Terms": [wording.definitions(fit)],
        "Coefficients": [*fit.summary().parts[1:], _picture(fit.plot(), "Coefficients with their intervals")],
        "Effects": [*_effects(fit, effects)],
        **({"Other models": beside} if beside else {}),
        "Diagnostics": _checked(diagnostics, "Traces of the simulated statistics"),
        "Goodness of fit": _checked(gof, "The observed network against simulated ones"),
        "Checklist": [wording.checklist(fit, gof, effects, bool(others))],
        "Repeating it": _provenance(fit, run["seed"]),
    }
    links = "".join(f'<a href="#part{k}">{name}</a>' for k, name in enumerate(sections))
    body = "\n".join(
        f'<section id="part{k}">\n{to_html([Heading(name, 2), *parts])}\n</section>'
        for k, (name, parts) in enumerate(sections.items())
    )
    style = resources.files("tiewise.display").joinpath("page.css").read_text("utf-8")
    title = escape(title or f"{fit.process.family} report")
    return Report(_PAGE.format(title=title, style=style, links=links, sections=body))


def _tried[T](make: Callable[[], T]) -> T | str:
    try:
        return make()
    except (NotApplicableError, ConvergenceError) as error:
        return str(error)


def _picture(figure: Figure, description: str) -> Picture:
    return Picture(figure.to_svg(), description)


def _summary(fit: Any, diagnostics: Diagnostics | str, gof: GoodnessOfFit | str) -> list[Part]:
    verdict = "" if isinstance(diagnostics, str) else Verdict(diagnostics.verdict)
    return [fit.summary().parts[0], verdict, "" if isinstance(gof, str) else gof.verdict]


def _data(fit: Any, color: str | None, simulated: bool, run: dict[str, Any]) -> list[Part]:
    parts = fit.process.overview()
    if fit.network.n_nodes <= MOST_DRAWN and fit.network.n_edges <= 10 * MOST_DRAWN:
        figure = _tried(lambda: fit.draw(color, nsim=int(simulated), **run))
        parts.append(figure if isinstance(figure, str) else _picture(figure, "A drawing of the network"))
    return parts


def _effects(fit: Any, effects: pd.DataFrame | str) -> Iterator[Part]:
    if isinstance(effects, str) or effects.empty:
        yield effects if isinstance(effects, str) else "The model has no terms beyond its intercept."
    else:
        headings = {"ame": "AME", "se": "Std. error", "discrete": "0 to 1", "discrete_se": "Its std. error"}
        frame = effects[[name for name in headings if name in effects]].rename(columns=headings)
        if not fit.process.obstacle("conditionals"):
            ratios = fit.odds_ratios().set_axis(["Odds ratio", "2.5%", "97.5%"], axis=1)
            frame = frame.join(ratios)
        yield wording.effects_legend(fit, effects)
        yield Table.of(frame.dropna(axis=1, how="all"))
        if not fit.process.obstacle("conditionals"):
            yield Items([*wording.effects_in_words(effects)])
    yield Items([*wording.signs(fit)])


def _beside(fit: Any, others: Sequence[Any]) -> list[Part]:
    fits = {"This model": fit, **{f"Model {number}": other for number, other in enumerate(others, 2)}}
    parts: list[Part] = [table(fits)]
    for make in (lambda: table(fits, scale="ame"), lambda: compare(*fits.values())):
        try:
            parts += make().parts()
        except TiewiseError as error:
            parts.append(str(error))
    return parts


def _checked(result: Diagnostics | GoodnessOfFit | str, description: str) -> list[Part]:
    if isinstance(result, str):
        return [result]
    return [*result.findings(), _picture(result.plot(), description), *result.tables()]


def _provenance(fit: Any, seed: Any) -> list[Part]:
    versions = {"Python": platform.python_version()}
    versions |= {name: version_of(name) for name in ("tiewise", "numpy", "scipy", "numba", "pandas")}
    settings = [f"{name}={value!r}" for name, value in fit.settings.items() if value is not None]
    rows = {
        "Formula": fit.formula,
        "Seed of the fit": str(fit.seed),
        "Seed of this page": str(seed),
        "Settings": ", ".join(settings) or "the defaults",
        "Versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }
    return [Table([*rows], {"": [*rows.values()]}, prose=True)]

"""The sentences of a report: what the terms mean, how to read their effects, and what a referee will ask."""

import re
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from tiewise.display import text
from tiewise.display.tables import Table
from tiewise.errors import FormulaError, listing
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Name
from tiewise.results.goodness import GoodnessOfFit
from tiewise.results.record import Record
from tiewise.terms.base import TERMS, Term

MOST_SENTENCES = 12


def main_attribute(fit: Record) -> str | None:
    """The first node attribute that the formula names."""
    quoted = re.findall(r"""['"](.*?)['"]""", fit.formula)
    return next((name for name in quoted if name in fit.network.attribute_names), None)


def definitions(fit: Record) -> Table:
    terms = list(fit.process.model.formula)
    return Table([*map(repr, terms)], {"Definition": [*map(_definition, terms)]}, "Term", prose=True)


def _definition(term: Term) -> str:
    """The term's help, and for an operator that of the terms inside it."""
    inner: dict[str, type[Term]] = {}
    if "operator" in term.role or "operator" in term.keywords:
        with suppress(FormulaError):  # a matrix or network given from Python is written as no formula is
            names = (node.name for node in parse(repr(term)).walk() if isinstance(node, Call | Name))
            inner = {name: TERMS[name] for name in names if name[0].isalpha() and name in TERMS}
    inner.pop(term.name, None)
    return " ".join([_prose(type(term)), *(f"{name}: {_prose(found)}" for name, found in inner.items())])


def _prose(term: type[Term]) -> str:
    """The help up to its examples or sections, without markup."""
    opening = re.split(r"^(?:>>>|\w+\n---)", term.description(), maxsplit=1, flags=re.MULTILINE)[0]
    return " ".join(re.sub(r"(:\w+:)?`+", "", opening).split()) or "A term defined by the user."


def _baseline(fit: Record, effects: pd.DataFrame) -> str:
    if fit.network.response and len(effects):
        return f"the mean value is {text.amount(effects['baseline'].iloc[0], 3)}"
    return f"the baseline density is {_percent(fit.baseline)}%"


def effects_legend(fit: Record, effects: pd.DataFrame) -> str:
    given = "" if fit.dyad_independent else ", given the rest of the observed network"
    if fit.network.response:
        return (
            f"{_baseline(fit, effects).capitalize()}. An average marginal effect (AME) is the derivative of a dyad's "
            f"expected value in a term's covariate{given}, averaged over {effects.attrs['dyads']}."
        )
    return (
        f"{_baseline(fit, effects).capitalize()}. An average marginal effect (AME) is the derivative of a "
        f"tie's probability in a term's change statistic{given}, averaged over {effects.attrs['dyads']}. "
        "Where that statistic is only ever 0 or 1, the change in probability from 0 to 1 is given too."
    )


def effects_in_words(effects: pd.DataFrame) -> Iterator[str]:
    for name, row in effects.dropna(subset="ame").head(MOST_SENTENCES).iterrows():
        what = "a probability that the tie ends" if str(name).startswith("Diss(") else "a tie probability"
        yield (
            f"One more unit of {name} goes with {what} {_percent(abs(row['ame']))} percentage points "
            f"{'higher' if row['ame'] > 0 else 'lower'} (95% interval of the change: {_percent(row['lower'])} to "
            f"{_percent(row['upper'])}), which is {text.amount(abs(row['relative']), 2)} times the baseline."
        )


def _percent(share: float) -> str:
    return text.amount(100 * share, 3)


def signs(fit: Record) -> Iterator[str]:
    """The sign of a geometrically weighted degree is easily read backwards."""
    for name, value in fit.coef[fit.free & ~fit.process.model.shapes].items():
        if re.match(r"gw(i|o|b1|b2)?deg", str(name)):
            yield (
                f"{name} is {'positive' if value > 0 else 'negative'}. For this term a positive coefficient means "
                "more even degrees, and a negative one that ties concentrate on a few hubs."
            )


def checklist(fit: Record, gof: GoodnessOfFit | str, effects: pd.DataFrame | str, compared: bool) -> Table:
    model = fit.process.model
    dependent = [name for block in model.blocks if not block.independent for name in block.parameters]
    if isinstance(gof, GoodnessOfFit):
        titles = [tally.panel.title.lower() for tally in gof.tallies.values()]
        gof = f"Yes, from {gof.nsim} simulated networks: {text.series(titles)}. {gof.verdict}"
    else:
        gof = f"No. {gof}"
    across = "their sizes do not compare"
    if not fit.process.obstacle("conditionals"):
        across = "compare average marginal effects. tw.mediation() tests the difference"
    answers = {
        "Is dependence modelled or absorbed?": f"Modelled, through {listing(dependent, 20)}."
        if dependent
        else "Neither: dyads are taken as independent. If they are not, the standard errors are too small.",
        "Which structural terms, and why?": f"{listing(dependent, 20) or 'None'}. The reasons are the author's to "
        "give, with whether the terms were chosen before or after seeing the fit.",
        "Are geometrically weighted terms fixed?": _decays(fit),
        "Is goodness of fit reported beyond the model's own statistics?": gof,
        "Are coefficients compared across nested models?": (
            f"{'Other models are shown' if compared else 'No'}. Coefficients rescale when a term is added, so {across}."
        ),
        "Are effects on a usable scale, beside the baseline?": f"No. {effects}"
        if isinstance(effects, str)
        else f"Yes: average marginal effects are given, and {_baseline(fit, effects)}.",
    }
    return Table([*answers], {"Answer": [*answers.values()]}, "Question", prose=True)


def _decays(fit: Record) -> str:
    fixed = [name for name in fit.coef.index if ".fixed" in name]
    estimated = [f"{name} at {value:.3g}" for name, value in fit.coef[fit.process.model.shapes].items()]
    sentences = [
        f"Fixed: {listing(fixed, 20)}." * bool(fixed),
        f"Estimated: {listing(estimated, 20)}." * bool(estimated),
    ]
    return " ".join(filter(None, sentences)) or "No decay is fixed or estimated in this model."

"""Panels, each grown from the first wave of Sampson's 18 monks."""

from dataclasses import replace
from functools import partial

import tiewise as tw

from ..study import Study, of_terms

START = tw.datasets.load("samplk1")
STABLE = {"edges": -2.0, "mutual": 1.2, "gwesp(0.5, fixed=TRUE)": 0.3, "memory": 1.0}
SEPARABLE = {
    "Form(~edges)": -2.6,
    "Form(~mutual)": 1.2,
    "Form(~nodematch('group'))": 0,
    "Persist(~edges)": 0.3,
    "Persist(~mutual)": 0.8,
}


def panels(steps, start, formula, coef, count, **options):
    return [[start, *later] for later in tw.forecast(start, formula, coef, steps, count, **options)]


def over(steps: int, about: str, terms: dict[str, float], fit) -> Study:
    return of_terms(f"{about}, {steps} transitions", START, terms, partial(panels, steps), fit)


def resampled(study: Study) -> Study:
    """Beside R's intervals. A fit that fell back on simulation has only its own."""

    def percentile(fit):
        return fit.confint() if fit.estimate.replicates is None else fit.confint(method="percentile")

    return replace(study, other_intervals={"percentile": percentile})


BOOTSTRAP = partial(tw.btergm, errors="bootstrap")

STUDIES = {
    "btergm-short": over(2, "gwesp and memory with simulated errors", STABLE, tw.btergm),
    "btergm-long": resampled(over(10, "The same with the temporal bootstrap", STABLE, tw.btergm)),
    "btergm-short-bootstrap": replace(
        resampled(over(2, "The same with errors='bootstrap'", STABLE, BOOTSTRAP)), judged=False
    ),
    "mtergm": over(2, "The same by maximum likelihood", STABLE | {"delrecip": 0}, tw.mtergm),
    "tergm": over(3, "Form and Persist with mutual", SEPARABLE, tw.tergm),
}

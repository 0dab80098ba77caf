"""Tapered ERGMs, on data from an ordinary ERGM and from a tapered one.

Each fit is centred on its own data, as a user's is. A tapered truth must be centred on its own mean, so it is a fit.
"""

from dataclasses import replace
from functools import cache, partial

import tiewise as tw
from tiewise.estimators.tapering import with_errors

from ..study import QUIET, Study, nodes, of_terms
from .ergm import CLUSTERED, GWESP

PLAIN = "edges + nodematch('group') + triangle + kstar(2)"


@cache
def tapered_truth() -> tw.Fit:
    [net] = tw.simulate(nodes(60), f"edges + nodematch('group') + {GWESP}", [-3.8, 0.8, 0.8], seed=1, **QUIET)
    return tw.tapered_ergm(net, PLAIN, eval_loglik=False, precision=0.02, seed=1, **QUIET)


def on_ordinary(about: str, test: bool = False, **options) -> Study:
    fit = partial(tw.tapered_ergm, eval_loglik=test, **options)
    return of_terms(
        f"{about}, on data from an ERGM with gwesp, 60 nodes", nodes(60), CLUSTERED, fit=fit, test=test
    )


def on_tapered(about: str, **options) -> Study:
    return Study(
        about=f"{about}, on data from a tapered ERGM with triangle and kstar, 60 nodes",
        truth=lambda: tapered_truth().coef.to_dict(),
        draw=lambda count, **more: tapered_truth().simulate(count, **more),
        fit=partial(tw.tapered_ergm, formula=PLAIN, eval_loglik=False, **options),
    )


def delta(fit: tw.Fit):
    """These errors follow from the inverse information, which saves a second fit."""
    tau = fit.tapering["tau"].reindex(fit.coef.index, fill_value=0).to_numpy()
    return replace(fit, estimate=with_errors(fit.estimate, tau, "delta")).confint()


INFORMATION = on_ordinary("The other two kinds of error", errors="information", precision=0.06)

STUDIES = {
    "tapered-fixed": on_ordinary("r = 2", test=True),
    "tapered-estimated": replace(on_ordinary("An estimated r", r="estimate"), replicates=100),
    "tapered-own": on_tapered("r = 2"),
    "tapered-information": replace(INFORMATION, other_intervals={"delta": delta}, judged=False),
}

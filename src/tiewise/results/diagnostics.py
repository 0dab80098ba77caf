"""Whether a fit can be trusted: a verdict, and then the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.messages import optional_module
from tiewise.display import text
from tiewise.display.document import Code, Heading, Part, Shown, Verdict
from tiewise.display.tables import Table
from tiewise.errors import ConvergenceError, DataError, NotApplicableError, listing
from tiewise.options import check_count
from tiewise.results import chains, checks
from tiewise.results.checks import Check, Failure
from tiewise.results.goodness import GoodnessOfFit, goodness_of_fit
from tiewise.results.record import Record
from tiewise.results.traces import Trace
from tiewise.sampling.runner import Runner
lazy from tiewise.display.plots import traces
lazy from tiewise.display.plots.canvas import Figure

MOST_TRACES = 16
_VERDICTS: dict[Failure, str] = {
    "degeneracy": "Degenerate: this model does not generate networks like the data. Do not interpret it.",
    "poor mixing": "Poor mixing: the chains are too slow to vouch for these estimates.",
    "off target": "Off target: at these estimates the model does not reproduce its own statistics.",
    "no support": "No support in the data for some terms, whose estimates are infinite.",
    "poor fit": "Poor fit: the model misses features of the network that it was not fitted to.",
}
_HEADINGS = {
    "t_ratio": "t ratio",
    "ess": "ESS",
    "rhat": "R-hat",
    "geweke": "Geweke",
    "autocorrelation": "lag 1",
}
_LEGEND = (
    "The t ratio is simulated minus observed, in standard deviations, and p tests it against Monte Carlo error. "
    "ESS is the effective sample size, Geweke a z for drift, and lag 1 the autocorrelation of successive draws."
)


@dataclass(frozen=True, repr=False)
class Diagnostics(Shown):
    """The checks of a fit, from a fresh sample at its estimate.

    Attributes
    ----------
    moment_test
        The chi-square, degrees of freedom and p of the simulated means being the observed statistics.
    gof
        The goodness of fit behind the last check, if that was made.
    """

    checks: Sequence[Check]
    moment_test: tuple[float, int, float]
    trace: Trace
    gof: GoodnessOfFit | None
    _frame: pd.DataFrame

    @property
    def failures(self) -> list[Failure]:
        """Any of "degeneracy", "poor mixing", "off target", "no support" and "poor fit", the gravest first."""
        return [failure for failure in _VERDICTS if any(check.failure == failure for check in self.checks)]

    @property
    def converged(self) -> bool:
        """Whether estimation did its job. The model may still lack support or fit poorly."""
        return not {"degeneracy", "poor mixing", "off target"} & {*self.failures}

    @property
    def verdict(self) -> str:
        if not self.converged:
            return _VERDICTS[self.failures[0]]
        return " ".join(["Estimation converged.", *(map(_VERDICTS.__getitem__, self.failures))]) + (
            "" if self.failures else " No check failed."
        )

    def judged_by(self, gof: GoodnessOfFit | str) -> Diagnostics:
        """With the last check made from this goodness of fit, or left unmade for this reason."""
        kept = None if isinstance(gof, str) else gof
        return replace(self, checks=[*self.checks[:-1], checks.goodness(gof)], gof=kept)

    def to_frame(self) -> pd.DataFrame:
        """One row a statistic: ``observed``, the simulated ``mean`` and ``sd``, their gap as ``t_ratio``, its test
        as ``z`` and ``p``, and ``ess``, ``rhat``, ``geweke`` and the ``autocorrelation`` at lag 1."""
        return self._frame.copy()

    def autocorrelation(self, lags: int = 10) -> pd.DataFrame:
        """One row a lag, counted in draws."""
        check_count(lags=lags)
        draws = self.trace.free.draws
        rows = [chains.autocorrelation(draws, lag) for lag in range(min(lags + 1, draws.shape[1]))]
        return pd.DataFrame(rows, columns=self.trace.names).rename_axis("lag")

    def to_arviz(self) -> Any:
        """An xarray ``DataTree`` whose ``posterior`` group holds simulated minus observed, by chain and draw."""
        xarray = optional_module("xarray", "Exporting to ArviZ")
        values = self.trace.deviations
        # A slash would be read as a path in the tree.
        names = [name.replace("/", "|") for name in self.trace.names]
        variables = {name: (("chain", "draw"), values[:, :, k]) for k, name in enumerate(names)}
        places = {"chain": range(values.shape[0]), "draw": range(values.shape[1])}
        return xarray.DataTree.from_dict({"posterior": xarray.Dataset(variables, places)})

    def findings(self) -> list[Part]:
        outcomes = [f"{'FAILED. ' * bool(check.failure)}{check.finding}" for check in self.checks]
        table = Table([check.name for check in self.checks], {"Finding": outcomes}, "Check", prose=True)
        return [Verdict(self.verdict), table, *(Code(check.advice) for check in self.checks if check.advice)]

    def tables(self) -> list[Part]:
        frame = self._frame.drop(columns="z").dropna(axis=1, how="all").rename(columns=_HEADINGS)
        decimals = {"t ratio": 3, "p": 3, "ESS": 0, "R-hat": 3, "Geweke": 2, "lag 1": 2}
        formats = {name: partial(text.fixed, decimals=count) for name, count in decimals.items()}
        (n_chains, length, _), interval = self.trace.free.draws.shape, self.trace.free.interval
        sample = f"{n_chains} chains of {length:,} draws, {interval:,} proposals apart"
        sample = sample if interval else f"{n_chains * length:,} independent draws"
        return [Table.of(frame, "", **formats), f"From {sample}, at the reported estimate. {_LEGEND}"]

    def parts(self) -> list[Part]:
        return [*self.findings(), Heading("Simulated statistics"), *self.tables()]

    def plot(self, *statistics: str) -> Figure:
        """Traces and densities of the statistics named. By default of all, or of the 16 that mix worst."""
        names = [*self.trace.names]
        if unknown := [name for name in statistics if name not in names]:
            raise DataError(f"No trace of {listing(unknown)}. There are {listing(names, 30)}.")
        worst = np.sort(np.argsort(self._frame["ess"].fillna(0).to_numpy(), kind="stable")[:MOST_TRACES])
        places = [*map(names.index, statistics)] or [*worst]
        figure = traces.plot([names[k] for k in places], self.trace.deviations[:, :, places])
        if not statistics and len(places) < len(names):
            figure.suptitle(f"The {len(places)} slowest of {len(names)} statistics", fontsize=10)
        return figure


def diagnose(
    fit: Record, size: int, gof: bool | GoodnessOfFit, seed: np.random.SeedSequence, runner: Runner
) -> Diagnostics:
    fit.process.require("diagnostics")
    if not fit.df:
        raise NotApplicableError("This model has no finite estimates, so there is nothing to diagnose.")
    check_count(2 * checks.LEAST_ESS, size=size)
    trace_seed, gof_seed = seed.spawn(2)
    runner.report("Drawing a sample at the estimate")
    trace = fit.process.trace(fit.estimate.theta, size, trace_seed, runner)
    slack = float(np.max(fit.estimate.mc_variance / fit.estimate.cov.diagonal()))
    frame, test = chains.measures(trace, slack), chains.moment_test(trace, slack)
    found = [
        checks.support(fit, frame),
        checks.degeneracy(fit, trace, frame),
        checks.mixing(trace, frame),
        checks.moments(fit, frame, test),
    ]
    outcome: GoodnessOfFit | str = "Not assessed: see fit.gof()."
    if isinstance(gof, GoodnessOfFit):
        outcome = gof
    elif any(check.failure in ("degeneracy", "poor mixing") for check in found):
        outcome = "Not assessed, since simulations from this model cannot be relied on."
    elif gof:
        try:
            spacing = fit.process.spacing(fit.estimate.correlation_time)
            outcome = goodness_of_fit(fit.process, fit.estimate.theta, None, 200, gof_seed, runner, *spacing)
        except (ConvergenceError, NotApplicableError) as error:
            outcome = f"Not assessed. {error}"
    return Diagnostics([*found, checks.goodness("")], test, trace, None, frame).judged_by(outcome)

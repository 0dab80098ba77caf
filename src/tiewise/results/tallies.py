"""One panel's counts in the data and in simulations, and where the two part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats
from tiewise.descriptions.panels import Panel
from tiewise.display import text
from tiewise.errors import listing

# A p-value below these is a miss, and a near miss.
LEVEL, NEAR = 0.05, 0.1
QUANTILES = {"min": 0, "lower": 0.025, "q1": 0.25, "median": 0.5, "q3": 0.75, "upper": 0.975, "max": 1}


@dataclass(frozen=True)
class Tally:
    """``simulated`` has a row for each network. ``observed`` has one, or one for each imputation."""

    panel: Panel
    labels: list[str]
    observed: Floats
    simulated: Floats

    @classmethod
    def of(cls, panel: Panel, observed: Sequence[Any], simulated: Sequence[Any]) -> Self:
        rows = [np.atleast_1d(row) for row in (*observed, *simulated)]
        values = np.zeros((len(rows), max(map(len, rows))))
        for padded, row in zip(values, rows, strict=True):
            padded[: len(row)] = row
        labels = [*(panel.labels or [panel.apart or "0", *map(str, range(1, values.shape[1]))])]
        if panel.apart == "Inf":
            labels, values = labels[1:] + labels[:1], np.roll(values, -1, axis=1)
        return cls(panel, labels, values[: len(observed)], values[len(observed) :])

    @cached_property
    def _rounding(self) -> Floats:
        """Sums of weights that are equal may differ by this much."""
        return 1e-11 * np.abs(self.simulated).max(axis=0)

    def tails(self) -> tuple[Floats, Floats]:
        """The Monte Carlo p-values of a value as low, and as high, as the observed one."""
        count = len(self.simulated)
        below = [(self.simulated <= row + self._rounding).sum(axis=0) for row in self.observed]
        above = [(self.simulated >= row - self._rounding).sum(axis=0) for row in self.observed]
        return (np.mean(below, axis=0) + 1) / (count + 1), (np.mean(above, axis=0) + 1) / (count + 1)

    @cached_property
    def cells(self) -> pd.DataFrame:
        p = np.minimum(1, 2 * np.minimum(*self.tails()))
        spread = self.simulated.std(axis=0, ddof=1)
        columns = {
            "observed": self.observed.mean(axis=0),
            "mean": self.simulated.mean(axis=0),
            "sd": np.where(spread > self._rounding, spread, 0),
            **dict(zip(QUANTILES, np.quantile(self.simulated, [*QUANTILES.values()], axis=0), strict=True)),
            "p": p,
            "miss": p < LEVEL,
        }
        return pd.DataFrame(columns, pd.Index(self.labels, name="statistic"))

    @cached_property
    def p(self) -> float:
        """Of the panel as a whole: the data's rank among the simulations in summed squared deviations.

        Data and simulations are standardised together, which keeps them exchangeable. The 1 added to the
        variance of a count stops a single node in a far tail from deciding.
        """
        values = np.vstack([self.observed.mean(axis=0), self.simulated])
        variances = values.var(axis=0) + bool(self.panel.unit) + (1e3 * self._rounding) ** 2 + 1e-300
        distances = ((values - values.mean(axis=0)) ** 2 / variances).sum(axis=1)
        return float(np.mean(distances >= distances[0] - 1e-6))

    @property
    def trimmed(self) -> pd.DataFrame:
        """The cells without a distribution's ends, where the data and nearly all simulations have nothing."""
        cells = self.cells
        if self.panel.labels is not None:
            return cells
        apart = cells.index == self.panel.apart
        used = ((cells["observed"] >= 0.025) | (cells["upper"] >= 1)).to_numpy()
        apart, used = apart & used, used & ~apart
        return cells[apart | (np.logical_or.accumulate(used) & np.logical_or.accumulate(used[::-1])[::-1])]

    def misses(self) -> Iterator[str]:
        """Sentences on the cells in which the network has too much, and too little."""
        cells = self.cells
        for more in (True, False):
            side = ((cells["observed"] > cells["mean"]) == more).to_numpy()
            missed = side & cells["miss"].to_numpy()
            if self.panel.unit:
                yield from self._excesses(
                    "more" if more else "fewer", missed, side & (cells["p"] < NEAR).to_numpy()
                )
            elif missed.any():
                named = listing(f"{name} ({_against(row)})" for name, row in cells[missed].iterrows())
                yield f"The network is {'higher' if more else 'lower'} than the simulations in {named}."

    def _excesses(self, amount: str, missed: Flags, near: Flags) -> Iterator[str]:
        """A near miss is told where it borders on a miss, or where three are in a row."""
        unreachable = self.cells.index == "Inf"
        runs = np.cumsum(~near | unreachable)
        told = missed.copy()
        if self.panel.labels is None:
            told |= near & ((np.bincount(runs, missed) > 0) | (np.bincount(runs, near) >= 3))[runs]
        for chosen in filter(np.any, (told & ~unreachable, missed & unreachable)):
            named = self._named(chosen)
            what = (self.panel.phrase.removesuffix("s") if named == "1" else self.panel.phrase).format(named)
            what = "pairs with no path between them" if unreachable[chosen].all() else what
            narrowly = f", narrowly so at {self._named(chosen & ~missed)}" * bool((chosen & ~missed).any())
            counts = _against(self.cells[chosen].sum())
            yield f"The network has {amount} {what} than the simulations ({counts}){narrowly}."

    def _named(self, chosen: Flags) -> str:
        names: list[str] = []
        for wanted, places in groupby(range(len(chosen)), chosen.__getitem__):
            run = [self.labels[k] for k in places] * bool(wanted)
            names += [f"{run[0]} to {run[-1]}"] if len(run) > 2 and self.panel.labels is None else run
        return text.series(names if len(names) <= 9 else [*names[:8], "others"])


def _against(cell: pd.Series) -> str:
    return f"{text.amount(cell['observed'])} against {text.amount(cell['mean'])} on average"

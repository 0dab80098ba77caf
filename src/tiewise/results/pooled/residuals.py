"""Fit checked network by network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.display.document import Heading, Part, Shown
from tiewise.display.tables import Table
from tiewise.model.model import Model
from tiewise.model.pooled import PooledEvaluator
from tiewise.options import check_count
from tiewise.results.pooled.process import Pooled
from tiewise.sampling.runner import Runner
from tiewise.terms.reading import FormulaLike
from tiewise.terms.statistics import names_of
lazy from tiewise.display.plots import predictions
lazy from tiewise.display.plots.canvas import Figure

MOST_PRINTED = 8


@dataclass(frozen=True, repr=False)
class Residuals(Shown):
    """Each network's statistics beside those simulated for it."""

    _frame: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """One row for each network and ``statistic``: the ``observed`` and ``fitted`` values, the ``sd`` of their
        difference, and the Pearson ``residual``, which is NaN where a statistic cannot vary."""
        return self._frame.copy()

    def summary(self) -> pd.DataFrame:
        """By statistic, the residuals' ``mean`` and ``variance``, and how many lie ``beyond`` 2. Under the model
        these are near 0, 1 and one in twenty. A larger variance means that networks differ more than it allows."""
        return self._frame.groupby("statistic", sort=False)["residual"].agg(
            count="count", mean="mean", variance="var", beyond=lambda values: int((values.abs() > 2).sum())
        )

    def parts(self) -> list[Part]:
        frame, unit = self._frame, self._frame.columns[0]
        worst = frame.loc[frame["residual"].abs().nlargest(MOST_PRINTED).index]
        worst = worst.set_axis([f"{a}: {b}" for a, b in zip(worst[unit], worst["statistic"], strict=True)])
        return [
            Heading(f"Pearson residuals, {unit} by {unit}"),
            Table.of(self.summary().rename(columns={"beyond": "beyond 2"})),
            "Under the model their mean is near 0 and their variance near 1. The largest are:",
            Table.of(worst.iloc[:, 2:]),
        ]

    def plot(self) -> Figure:
        return predictions.residuals(self._frame)


def by_network(
    process: Pooled,
    theta: Floats,
    formula: FormulaLike | None,
    nsim: int,
    seed: np.random.SeedSequence,
    runner: Runner,
) -> Residuals:
    check_count(10, nsim=nsim)
    pool, (free_seed, given_seed) = process.pool, seed.spawn(2)
    blocks = process.model.at(theta).blocks if formula is None else Model.bind(pool, formula).blocks
    count = PooledEvaluator(pool, blocks).by_part
    simulated = np.array(process.draws(theta, free_seed, runner, None, None).observe(nsim, count))
    observed = np.array(process.observations(theta, nsim, count, given_seed, runner))
    # An imputed value varies less than a known one would, by what the unobserved dyads leave open.
    variance = simulated.var(axis=0, ddof=1) - observed.var(axis=0)
    sd = np.sqrt(np.where(variance > 1e-18 * simulated.mean(axis=0) ** 2, variance, np.nan))
    columns = {"observed": observed.mean(axis=0), "fitted": simulated.mean(axis=0), "sd": sd}
    columns["residual"] = (columns["observed"] - columns["fitted"]) / sd
    names = names_of(blocks)
    index = pd.MultiIndex.from_product([pool.labels, names], names=[pool.unit, "statistic"])
    return Residuals(
        pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
    )

"""Test a network's statistics against a null model."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.network import Network
from tiewise.descriptions.panels import Features
from tiewise.display import text
from tiewise.display.document import Heading, Items, Part, Shown
from tiewise.display.tables import Table
from tiewise.errors import DataError
from tiewise.families.ergm import Ergm
from tiewise.io import as_network
from tiewise.model.constraints.base import reachable
from tiewise.model.model import Model
from tiewise.model.space import listed
from tiewise.results.goodness import MOST_PRINTED, GoodnessOfFit, goodness_of_fit
from tiewise.results.record import Record
from tiewise.sampling.runner import Runner, Seed, seed_sequence
lazy from tiewise.display.plots import histograms
lazy from tiewise.display.plots.canvas import Figure

_SPELLINGS = dict.fromkeys(["er", "erdos-renyi", "erdős–rényi", "erdős-rényi", "gnm"], "edges")  # noqa: RUF001
_SPELLINGS |= dict.fromkeys(["degree", "degree-preserving"], "degrees")
_NULLS = {"edges": "random networks with as many ties", "degrees": "random networks with the same degrees"}
MOST_HISTOGRAMS = 4


@dataclass(frozen=True, repr=False)
class NullTest(Shown):
    """Observed statistics beside their distribution under a null model, which ``draws`` holds in full."""

    null: str
    draws: GoodnessOfFit

    def to_frame(self) -> pd.DataFrame:
        """One row a statistic: ``observed``, the null's ``mean``, ``sd`` and 95% range, the ``ratio`` to that mean,
        ``z``, and the Monte Carlo ``p`` on both sides, of as much or more (``p_greater``), and as little or less."""
        frames = []
        for name, tally in self.draws.tallies.items():
            cells = tally.cells[["observed", "mean", "sd", "lower", "upper"]]
            p_less, p_greater = tally.tails()
            cells = cells.assign(
                ratio=cells["observed"] / cells["mean"],
                z=(cells["observed"] - cells["mean"]) / cells["sd"].replace(0, np.nan),
                p=tally.cells["p"],
                p_greater=p_greater,
                p_less=p_less,
            )
            frames.append(cells.rename(index=f"{name}.{{}}".format) if tally.panel.unit else cells)
        return pd.concat(frames)

    def parts(self) -> list[Part]:
        frame = self.to_frame()[["observed", "mean", "sd", "ratio", "z", "p"]]
        table = Table.of(
            frame[:MOST_PRINTED], z=partial(text.fixed, decimals=2), p=partial(text.fixed, decimals=4)
        )
        more = f" {len(frame) - MOST_PRINTED:,} more rows are in to_frame()." * (len(frame) > MOST_PRINTED)
        least = f"p is two-sided, and cannot fall below {min(1, 2 / (self.draws.nsim + 1)):.2g} with this many draws."
        heading = Heading(f"The network against {self.draws.nsim:,} {self.null}")
        return [heading, table, Items(self.draws.misses), least + more]

    def plot(self) -> Figure:
        """Histograms of the null for up to four statistics, and otherwise the panels of a goodness of fit."""
        frame = self.to_frame()
        if len(frame) > MOST_HISTOGRAMS:
            return self.draws.plot()
        return histograms.plot(
            frame["observed"], np.hstack([t.simulated for t in self.draws.tallies.values()])
        )


def null_test(
    net: Any,
    statistics: Features,
    null: str | Record = "edges",
    nsim: int = 1000,
    *,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> NullTest:
    """Ask whether a network has more or less of something than a null model gives.

    Parameters
    ----------
    statistics
        Anything that :meth:`Fit.gof` takes: terms, panels such as ``"transitivity"`` or ``"triadcensus"`` (the
        motifs on three nodes), or functions of a network.
    null
        ``"edges"`` keeps the number of ties (Erdős and Rényi's model), and ``"degrees"`` each node's degrees.
        Any other formula of constraints, or a model fitted to this network, may stand here too. Under
        constraints, unobserved dyads are held absent in the data and the null alike.

    Examples
    --------
    >>> test = null_test(mesa, "transitivity", "degrees", nsim=200, seed=1).to_frame()
    >>> bool(10 < test.loc["transitivity", "ratio"] < 15)
    True
    """
    net = as_network(net, loops=True)
    if isinstance(null, Record):
        if not (null.network.ids.equals(net.ids) and np.array_equal(null.network.ties, net.ties)):
            raise DataError("The null model was fitted to another network. Fit it to this one.")
        process, theta, words = null.process, null.estimate.theta, f"networks simulated from {null.formula}"
    elif isinstance(null, str):
        null = _SPELLINGS.get(null.lower().replace("_", "-"), null)
        process, theta = Ergm(_uniform(net, null)), np.zeros(1)
        words = _NULLS.get(null, f"random networks under {null}")
    else:
        raise DataError(f'null= takes "edges", "degrees", other constraints or a fit, not {null!r}.')
    with Runner(n_jobs, progress) as runner:
        draws = goodness_of_fit(process, theta, statistics, nsim, seed_sequence(seed), runner, implied=())
    return NullTest(words, draws)


def _uniform(net: Network, constraints: str) -> Model:
    """Its one statistic, the ties shared with the data, has no weight. It shows when a chain has forgotten them."""
    known = replace(net, unobserved=net.unobserved[:0])
    model = Model.bind(known, "edges", constraints)
    space = model.space
    if len(net.unobserved):
        space = reachable(space.freezing(listed(net, net.unobserved, inside=True)))
    return replace(model, blocks=(listed(net, net.ties, inside=True),), space=space)

"""Goodness of fit: does the model make networks like the observed one?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.descriptions.panels import Features, Panel, choose
from tiewise.descriptions.snapshot import Snapshot
from tiewise.display import text
from tiewise.display.document import Folded, Heading, Items, Part, Shown, Verdict
from tiewise.display.tables import Table
from tiewise.errors import DataError, listing
from tiewise.io import as_network
from tiewise.options import check_count
from tiewise.results.process import Process
from tiewise.results.tallies import LEVEL, Tally
from tiewise.sampling.runner import Runner
lazy from tiewise.display.plots import envelopes
lazy from tiewise.display.plots.canvas import Figure

# With fewer simulations no two-sided p-value can fall below the level, and every model would pass.
LEAST_NSIM = 40
MOST_PRINTED = 40


@dataclass(frozen=True, repr=False)
class GoodnessOfFit(Shown):
    """The observed network beside simulated ones. ``gof["degree"]`` is one panel's frame."""

    tallies: Mapping[str, Tally]

    def __getitem__(self, panel: str) -> pd.DataFrame:
        return self._tally(panel).cells.copy()

    def _tally(self, panel: str) -> Tally:
        if panel not in self.tallies:
            raise DataError(f"There is no panel {panel!r} here. The panels are {listing(self.tallies, 20)}.")
        return self.tallies[panel]

    def to_frame(self) -> pd.DataFrame:
        """One row for each ``panel`` and ``statistic``: the ``observed`` value, the simulated ``mean``, ``sd`` and
        quantiles (``lower`` and ``upper`` hold 95%), the two-sided Monte Carlo ``p``, and whether it is a ``miss``."""
        frames = {name: tally.cells for name, tally in self.tallies.items()}
        return pd.concat(frames, names=["panel"]).reset_index()

    def simulated(self, panel: str) -> pd.DataFrame:
        """A panel's values, one row a simulated network."""
        tally = self._tally(panel)
        return pd.DataFrame(tally.simulated, columns=tally.labels, copy=True)

    @property
    def nsim(self) -> int:
        return len(next(iter(self.tallies.values())).simulated)

    @property
    def p(self) -> pd.Series:
        """The Monte Carlo p-value of each panel as a whole."""
        return pd.Series({name: tally.p for name, tally in self.tallies.items()}, name="p")

    @property
    def failed(self) -> list[str]:
        """The panels that the model misses as a whole."""
        return [name for name, tally in self.tallies.items() if tally.p < LEVEL]

    @property
    def misses(self) -> list[str]:
        """The values outside the simulated range, in words."""
        return [sentence for tally in self.tallies.values() for sentence in tally.misses()]

    @property
    def verdict(self) -> str:
        def titles(names: Iterable[str]) -> str:
            return text.series([self.tallies[name].panel.title.lower() for name in names])

        if self.nsim < LEAST_NSIM:
            return f"{self.nsim} simulated networks are too few to judge by. Use {LEAST_NSIM} or more."
        passed = [name for name in self.tallies if name not in self.failed]
        partly = [name for name in passed if any(self.tallies[name].misses())]
        wholly = [name for name in passed if name not in partly]
        sentences = [
            f"The model does not reproduce the {titles(self.failed)}." * bool(self.failed),
            f"{'It' if self.failed else 'The model'} reproduces the {titles(wholly)}." * bool(wholly),
            f"It misses some values of the {titles(partly)}, though not by much overall." * bool(partly),
        ]
        return " ".join(filter(None, sentences))

    def findings(self) -> list[Part]:
        first = next(iter(self.tallies.values()))
        imputed = (
            f"The observed values are means over {len(first.observed)} imputations of the unobserved dyads."
        )
        notes = [imputed * (len(first.observed) > 1), *(tally.panel.note for tally in self.tallies.values())]
        remedies = [self.tallies[name].panel.remedy for name in self.failed]
        return [Verdict(self.verdict), Items(self.misses), *remedies, *notes]

    def tables(self) -> list[Part]:
        parts: list[Part] = []
        for tally in self.tallies.values():
            cells = tally.trimmed[["observed", "lower", "mean", "upper", "p", "miss"]]
            hidden = f"{len(cells) - MOST_PRINTED:,} more rows are in to_frame()." * (
                len(cells) > MOST_PRINTED
            )
            cells = cells[:MOST_PRINTED].rename(columns={"lower": "2.5%", "upper": "97.5%"})
            table = Table.of(cells, p=lambda p: text.fixed(p, 3), miss=lambda missed: "*" * missed)
            parts.append(Folded(f"{tally.panel.title} (as a whole, p = {tally.p:.3f})", [table, hidden]))
        return parts

    def parts(self) -> list[Part]:
        return [
            Heading(f"Goodness of fit, from {self.nsim:,} simulated networks"),
            *self.findings(),
            *self.tables(),
        ]

    def plot(self, *panels: str) -> Figure:
        """All panels, or those named. Misses are marked, and unreachable pairs have an axis of their own."""
        return envelopes.plot(
            [
                envelopes.Envelope(p.title, tally.trimmed, p.unit, p.axis, p.labels is None, p.apart)
                for tally in map(self._tally, panels or self.tallies)
                for p in [tally.panel]
            ]
        )


def goodness_of_fit(
    process: Process,
    theta: Floats,
    features: Features | None,
    nsim: int,
    seed: np.random.SeedSequence,
    runner: Runner,
    interval: int | None = None,
    burnin: int | None = None,
    networks: Sequence[Any] | None = None,
    implied: Sequence[str] = ("model",),
) -> GoodnessOfFit:
    process.require("gof")
    check_count(2, nsim=nsim)
    check_count(interval=interval)
    check_count(0, burnin=burnin)
    net, (free_seed, given_seed) = process.model.net, seed.spawn(2)
    request = process.usual_panels() if features is None else features
    panels = choose(request, process.panels(theta), process.panel_of, net, implied)

    def look(draw: Any) -> list[Any]:
        runner.check()
        return _counts(panels, process.snapshot(draw))

    observed = process.observations(theta, nsim, look, given_seed, runner)
    if networks is None:
        simulated = process.draws(theta, free_seed, runner, interval, burnin).observe(nsim, look)
    else:
        simulated = runner.map(lambda seen: _counts(panels, seen), _snapshots(net, networks))
    columns = zip(panels.items(), zip(*observed, strict=True), zip(*simulated, strict=True), strict=True)
    return GoodnessOfFit({name: Tally.of(panel, *counts) for (name, panel), *counts in columns})


def _counts(panels: Mapping[str, Panel], seen: Snapshot) -> list[Any]:
    return [panel.count(seen) for panel in panels.values()]


def _snapshots(net: Network, networks: Sequence[Any]) -> list[Snapshot]:
    """A user's own simulations, matched to the network by id."""
    if not isinstance(networks, list | tuple) or len(networks) < 2:
        raise DataError("networks= takes a list of two or more networks.")
    snapshots = []
    for number, other in enumerate((as_network(each, loops=True) for each in networks), 1):
        kinds = {(each.n_nodes, each.directed, each.bipartite) for each in (net, other)}
        if len(kinds) > 1 or other.loops > net.loops:
            raise DataError(f"Network {number} of networks= is {other!r}, but the data are {net!r}.")
        if net.response is not None:
            other = other.with_response(net.response)
            drawn = net.with_ties(np.c_[net.positions(other.ids)[other.ties], other.valued(other.ties)[:, 2]])
            snapshots.append(Snapshot(net, drawn.ties, drawn.with_response(net.response).valued(drawn.ties)))
        elif other.ids.equals(net.ids):
            snapshots.append(Snapshot(net, other.ties, other))
        else:
            snapshots.append(Snapshot(net, net.with_ties(net.positions(other.ids)[other.ties]).ties))
    return snapshots

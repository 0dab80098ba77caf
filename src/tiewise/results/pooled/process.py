"""How pools are simulated and checked. Every feature is counted network by network, and then added up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.pool import Part, Pool
from tiewise.data.series import Series, ages
from tiewise.data.storage import saved_as
from tiewise.descriptions import panels
from tiewise.descriptions.panels import Panel
from tiewise.descriptions.snapshot import Snapshot
from tiewise.display.document import Part as Shown
from tiewise.display.tables import Table
from tiewise.results.exponential import Exponential
from tiewise.results.pooled.audit import Audit
from tiewise.results.process import Ability
from tiewise.sampling.runner import Runner
from tiewise.sampling.simulation import Simulation
from tiewise.terms.temporal import shared_partners_of

_SHARES = ("transitivity", "reciprocity")


class Snapshots(Snapshot):
    def __init__(self, pool: Pool, ties: Ints) -> None:
        super().__init__(pool, ties)
        self.parts = [Snapshot(part, own) for part, own in zip(pool.parts, pool.split(ties), strict=True)]


def _added(counts: Sequence[Any]) -> Floats:
    rows = [*map(np.atleast_1d, counts)]
    total = np.zeros(max(map(len, rows)))
    for row in rows:
        total[: len(row)] += row
    return total


def _over_parts(counters: Sequence[Callable[[Snapshot], Any]], mean: bool = False) -> Callable[[Any], Floats]:
    def count(seen: Snapshots) -> Floats:
        total = _added([counter(own) for counter, own in zip(counters, seen.parts, strict=True)])
        return total / len(counters) if mean else total

    return count


@saved_as("pooled ergm")
@dataclass(frozen=True)
class Pooled(Exponential):
    family = "ERGM"

    @property
    def pool(self) -> Pool:
        return cast(Pool, self.model.net)

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> Simulation:
        linear = self.model.at(theta)
        return Simulation(self.model.space, linear.blocks, linear.coef, seed, runner, interval, burnin)

    def obstacle(self, ability: Ability) -> str:
        if ability == "refit":
            return (
                "Dyads are held out of one network only. For a panel, fit the early waves and call "
                "fit.validate(later_waves); for a sample, see fit.gof_by_network()."
            )
        return ""

    def snapshot(self, draw: Any) -> Snapshot:
        return Snapshots(self.pool, draw)

    def panels(self, theta: Floats) -> dict[str, Panel]:
        each = [panels.standard_panels(part) for part in self.pool.parts]
        summed = {
            name: replace(panel, count=_over_parts([own[name].count for own in each], mean=name in _SHARES))
            for name, panel in each[0].items()
        }
        model = panels.of_statistics("Model statistics", self.pool, self.model.at(theta).blocks)
        return {**summed, "model": model}

    def overview(self) -> list[Shown]:
        sizes = pd.DataFrame(
            [(part.n_nodes, part.n_edges, part.n_edges / max(part.n_dyads, 1)) for part in self.pool.parts],
            columns=["nodes", "edges", "density"],
        )
        return [f"{len(sizes):,} networks.", Table.of(sizes.agg(["min", "median", "mean", "max"]))]


@saved_as("temporal ergm")
@dataclass(frozen=True)
class Temporal(Pooled):
    family = "Temporal ERGM"

    @property
    def series(self) -> Series:
        return cast(Series, self.model.net)

    def panels(self, theta: Floats) -> dict[str, Panel]:
        return super().panels(theta) | _temporal_panels(self.series)

    def usual_panels(self) -> list[str]:
        return [*_temporal_panels(self.series), *super().usual_panels()]

    def overview(self) -> list[Shown]:
        return Audit(self.series, self.model.space).parts()[1:]


class _Past:
    """What the waves before one part say about its dyads. A dyad whose last state is unknown counts for nothing."""

    def __init__(self, series: Series, part: Part) -> None:
        number = part.facts[".TimeID"]
        self.part, self.ages = part, ages(series.waves[: number - 1], part)
        self.held = part.keys(part.held)
        before = np.column_stack(np.divmod(self.ages.index.to_numpy(), part.n_nodes))
        self.n_before = int((~np.isin(part.keys(before), self.held)).sum())
        self.returned = part.keys(before[:, ::-1])
        self.closing = part.keys(shared_partners_of(part, before)[0])

    def _ties(self, seen: Snapshot) -> tuple[Ints, Ints]:
        """The keys of the ties, and for how many waves each had lasted."""
        keys = self.part.keys(seen.ties)
        keys = keys[~np.isin(keys, self.held)]
        return keys, np.append(self.ages.to_numpy(), 0)[self.ages.index.get_indexer(keys)]

    def changes(self, seen: Snapshot) -> list[int]:
        _, lasted = self._ties(seen)
        kept = int((lasted > 0).sum())
        return [len(lasted) - kept, kept, self.n_before - kept]

    def durations(self, seen: Snapshot) -> Ints:
        return np.bincount(self._ties(seen)[1] + 1)

    def _among(self, seen: Snapshot, marked: Ints) -> list[int]:
        keys, lasted = self._ties(seen)
        found = np.isin(keys, marked)
        return [int((found & (lasted == 0)).sum()), int((found & (lasted > 0)).sum())]

    def reciprocity(self, seen: Snapshot) -> list[int]:
        return self._among(seen, self.returned)

    def closure(self, seen: Snapshot) -> list[int]:
        return self._among(seen, self.closing)


def _temporal_panels(series: Series) -> dict[str, Panel]:
    """The first wave of a model without lags has no past, and is left out."""
    pasts = [_Past(series, part) if part.facts[".TimeID"] > 1 else None for part in series.parts]
    if not any(pasts):
        return {}

    def counted(method: Callable[[_Past, Snapshot], Any]) -> Callable[[Any], Floats]:
        return lambda seen: _added([method(p, own) for p, own in zip(pasts, seen.parts, strict=True) if p])

    both = ["formed", "kept"]
    found = {
        "changes": Panel("Tie changes", counted(_Past.changes), [*both, "lost"], "ties", "Change", "{} ties"),
        "duration": Panel(
            "Tie durations", counted(_Past.durations), None, "ties", "Waves so far", "ties of duration {}"
        ),
    }
    if series.directed:
        phrase = "{} ties that return an earlier tie"
        found["delayedreciprocity"] = Panel(
            "Delayed reciprocity", counted(_Past.reciprocity), both, "ties", "Ties returned", phrase
        )
    if series.bipartite is None:
        phrase = "{} ties that close an earlier two-path"
        found["laggedclosure"] = Panel(
            "Lagged closure", counted(_Past.closure), both, "ties", "Ties that close a two-path", phrase
        )
    return found

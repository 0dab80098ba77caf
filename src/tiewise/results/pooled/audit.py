"""What to know about a panel before a formula is written: who is there, what is known, and how long it is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.ids import locate
from tiewise.data.messages import shown_all
from tiewise.data.network import Network
from tiewise.data.pool import carried
from tiewise.data.series import Series
from tiewise.display.document import Heading, Part, Shown
from tiewise.display.tables import Table
from tiewise.errors import listing
from tiewise.estimators.resampling import LEAST_STEPS, n_distinct
from tiewise.model.pooled import PooledSpace
from tiewise.model.space import Space

_RULES = {
    "exclude": "They are not modelled at the next step, and count as absent in other dyads' statistics",
    "absent": "They count as absent",
    "previous": "They count as they were last observed, or else as absent",
}


def _lacking(net: Network, other: Network) -> pd.Index:
    return net.ids[locate(other.ids, net.ids) < 0]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True, repr=False)
class Audit(Shown):
    """Six checks of a panel, and its counts wave by wave."""

    series: Series
    space: Space

    @cached_property
    def moves(self) -> pd.DataFrame:
        """Who enters and who leaves: the ``wave``, the ``id`` and the ``move``."""
        rows = [
            (number, id, move)
            for number, (before, now) in enumerate(pairwise(self.series.waves), 2)
            for move, ids in (("enters", _lacking(now, before)), ("leaves", _lacking(before, now)))
            for id in ids
        ]
        return pd.DataFrame(rows, columns=["wave", "id", "move"])

    def to_frame(self) -> pd.DataFrame:
        """One row a wave. ``at_risk`` counts its dyads that are modelled and observed, and ``impossible`` those with
        an end that was absent before, or that the constraints fix. The changes are among dyads observed twice."""
        assert isinstance(self.space, PooledSpace)
        modelled = dict(
            zip(self.series.labels, zip(self.series.parts, self.space.parts, strict=True), strict=True)
        )
        rows: dict[int, dict[str, Any]] = {}
        for number, wave in enumerate(self.series.waves, 1):
            moves = self.moves["move"][self.moves["wave"] == number]
            row = rows[number] = {"nodes": wave.n_nodes, "entries": (moves == "enters").sum()}
            row |= {
                "exits": (moves == "leaves").sum(),
                "ties": wave.n_edges,
                "unobserved": len(wave.unobserved),
            }
            if number in modelled:
                part, space = modelled[number]
                unmodelled = wave.n_dyads - space.n_observed - len(space.unobserved) - len(part.held)
                row |= {"at_risk": space.n_observed, "unknown_past": len(part.held), "impossible": unmodelled}
            if number > 1:
                row |= _changes(self.series.waves[number - 2], wave)
        return pd.DataFrame.from_dict(rows, orient="index").astype("Int64").rename_axis("wave")

    @property
    def checks(self) -> dict[str, str]:
        return {
            "Roster": self._roster(),
            "Zero, missing or impossible": self._states(),
            "Labels and direction": self._labels(),
            "Covariate timing": self._timing(),
            "Intervals": self._intervals(),
            "Transitions": self._length(),
        }

    def notes(self) -> list[str]:
        """What every summary of a fit says."""
        steps = _counted(
            len(self.series.parts), "transition" if self.series.hindsight.lags else "pooled wave"
        )
        size = f"{steps}, with {self.space.n_observed:,} dyads at risk."
        return [size, *[self._roster()] * bool(len(self.moves)), *filter(None, [self._unknown_past()])]

    def _roster(self) -> str:
        if self.moves.empty:
            return f"The same {self.series.waves[0].n_nodes:,} nodes are present at every wave."
        groups = self.moves.groupby(["wave", "move"])["id"]
        kinds = {"enters": "entering", "leaves": "leaving"}
        told = [f"{kinds[move]} at wave {wave}: {shown_all(ids)}" for (wave, move), ids in groups]
        totals = self.moves["move"].value_counts()
        more = f"; and {len(told) - 6} more groups" * (len(told) > 6)
        rule = " Each wave is modelled among the nodes that are also in the waves that it looks back on."
        return (
            f"Entries: {totals.get('enters', 0):,}, exits: {totals.get('leaves', 0):,} ({'; '.join(told[:6])}{more})."
            + rule * bool(self.series.hindsight.lags)
        )

    def _unknown_past(self) -> str:
        series = self.series
        looked_at = {number - 1 - lag for number in series.labels for lag in series.hindsight.lags}
        if not (count := sum(len(series.waves[t].unobserved) for t in looked_at)):
            return ""
        rule = series.hindsight.unknown
        unknown = _counted(count, "unobserved dyad")
        return f"Waves that are looked back on have {unknown}. {_RULES[rule]} (unknown_past={rule!r})."

    def _states(self) -> str:
        totals = self.to_frame().sum()
        unobserved = len(self.space.unobserved)
        return (
            f"{totals['at_risk']:,} dyads are at risk and observed, {unobserved:,} are unobserved, and "
            f"{totals['impossible']:,} could not change. Only the first kind counts as ties and zeros. "
            f"{self._unknown_past()}"
        ).strip()

    def _labels(self) -> str:
        order = (
            "differs, which changes nothing" if self.series.parts[0].reordered else "is the same throughout"
        )
        way = "A tie runs from the edge list's first column to its second." * self.series.directed
        return f"Waves are matched by node id. The nodes' order {order}. {way or 'Ties have no direction.'}"

    def _timing(self) -> str:
        waves = self.series.waves
        changing = dict.fromkeys(name for pair in pairwise(waves) for name in _changed(*pair))
        if not changing:
            return "No node attribute or dyadic covariate changes."
        return (
            f"These change: {listing(changing, 20)}. Terms read them at the wave that is modelled, where they may "
            "be effects of its ties. Lagged(~nodecov('x')) reads the wave before."
        )

    def _intervals(self) -> str:
        gaps = np.diff(self.series.times)
        if self.series.times == tuple(range(len(self.series.waves))):
            return "The waves are taken to be equally spaced. If they are not, give times=."
        if np.allclose(gaps, gaps[:1]):
            return "The waves are equally spaced."
        return (
            f"The gaps between waves run from {gaps.min():g} to {gaps.max():g}, and longer ones allow more change. "
            "Let the rates depend on them, as in Form(~edges, lm=~log(.TimeDelta))."
        )

    def _length(self) -> str:
        count = len(self.series.parts)
        opening = f"{len(self.series.waves)} waves give {_counted(count, 'transition')} to model."
        if count >= LEAST_STEPS:
            return f"{opening} That is enough to resample, which allows for differences between them."
        return (
            f"{opening} Resampling them gives at most {_counted(n_distinct(count), 'distinct refit')}, too few "
            "for intervals, so uncertainty comes from the model and assumes that it holds at every step."
        )

    def parts(self) -> list[Part]:
        frame = self.to_frame().astype(float).rename(columns=lambda name: name.replace("_", " "))
        checks = Table([*self.checks], {"Finding": [*self.checks.values()]}, "Check", prose=True)
        return [Heading("Panel audit"), Table.of(frame, "wave"), checks]


def _changes(before: Network, now: Network) -> dict[str, int]:
    unknown = np.r_[now.keys(carried(before, before.unobserved, now)), now.keys(now.unobserved)]
    stayed = locate(before.ids, now.ids) >= 0
    old = np.setdiff1d(now.keys(carried(before, before.ties, now)), unknown)
    new = np.setdiff1d(now.keys(now.ties[stayed[now.ties].all(axis=1)]), unknown)
    kept = len(np.intersect1d(old, new))
    return {"formed": len(new) - kept, "kept": kept, "lost": len(old) - kept}


def _changed(before: Network, now: Network) -> list[str]:
    places = locate(before.ids, now.ids)
    here = np.flatnonzero(places >= 0)

    def values(net: Network, name: str, nodes: Any) -> pd.Series:
        if name in net.attribute_names:
            return net.attribute(name).iloc[nodes].reset_index(drop=True).astype(object)
        first = net.bipartite or 0
        rows = nodes[nodes < first] if first else nodes
        return pd.Series(net.covariate(name)[np.ix_(rows, nodes[nodes >= first] - first)].ravel())

    common = [name for name in now.attribute_names if name in before.attribute_names]
    common += [name for name in now.covariates if name in before.covariates]
    return [name for name in common if not values(now, name, here).equals(values(before, name, places[here]))]

"""A panel's waves as a pool of transitions, matched by node id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.data.ids import locate
from tiewise.data.messages import check_choice, shown_all
from tiewise.data.network import Network
from tiewise.data.pool import Part, Pool, Siblings, carried, check_alike, in_order
from tiewise.data.storage import register, saved_as
from tiewise.errors import DataError

UnknownPast = Literal["exclude", "absent", "previous"]


@saved_as("hindsight")
@dataclass(frozen=True)
class Hindsight:
    """What a model reads of the past: these lags, and at the ``reversed`` ones the opposite tie too."""

    lags: tuple[int, ...] = ()
    reversed: tuple[int, ...] = ()
    unknown: UnknownPast = "exclude"

    @property
    def depth(self) -> int:
        return max(self.lags, default=0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Series(Pool):
    """The modelled waves, each cut down to the nodes that are present in the waves that it looks back on.

    Attributes
    ----------
    waves
        All of them, as given.
    suffix
        What the names of dyadic covariates end in.
    """

    waves: tuple[Network, ...]
    times: tuple[float, ...]
    hindsight: Hindsight
    suffix: str = ""
    unit: str = "wave"

    @classmethod
    def of_waves(
        cls,
        waves: Sequence[Network],
        hindsight: Hindsight,
        times: Sequence[float] | None = None,
        suffix: str = "",
        siblings: Siblings | None = None,
        first: int = 0,
    ) -> Self:
        """``siblings`` are those of a fitted panel, whose levels then hold. No wave before ``first`` is modelled."""
        check_choice("unknown_past", hindsight.unknown, UnknownPast)
        if len(waves) <= hindsight.depth:
            raise DataError(
                f"The model looks {hindsight.depth} wave{'s' * (hindsight.depth != 1)} back, so it needs at least "
                f"{hindsight.depth + 1} waves, not {len(waves)}."
            )
        check_alike(waves, [f"wave {t + 1}" for t in range(len(waves))])
        parts: list[Part] = []
        when, siblings = _checked_times(times, len(waves)), siblings or Siblings(parts)
        modelled, sort = range(max(first, hindsight.depth), len(waves)), not _agree_in_order(waves)
        parts += [_transition(waves[: t + 1], when, hindsight, siblings, sort) for t in modelled]
        labels = [t + 1 for t in modelled]
        return cls.of(parts, labels, waves=tuple(waves), times=when, hindsight=hindsight, suffix=suffix)


def _checked_times(times: Sequence[float] | None, count: int) -> tuple[float, ...]:
    given = np.asarray(range(count) if times is None else times)
    if given.dtype.kind not in "iuf" or given.shape != (count,) or not (np.diff(given) > 0).all():
        raise DataError(f"times= takes {count} increasing numbers, one for each wave, not {times!r}.")
    return tuple(given.tolist())


def _agree_in_order(waves: Sequence[Network]) -> bool:
    places = (locate(waves[0].ids, wave.ids) for wave in waves[1:])
    return all((np.diff(found[found >= 0]) > 0).all() for found in places)


def _sorted(net: Network) -> Network:
    try:
        order = net.ids.argsort()
    except TypeError:
        order = net.ids.map(str).argsort()
    return in_order(net, order[np.argsort(order >= (net.bipartite or 0), kind="stable")])


def _transition(
    waves: Sequence[Network], times: Sequence[float], hindsight: Hindsight, siblings: Siblings, sort: bool
) -> Part:
    """The last of the waves, given those before it."""
    t = len(waves) - 1
    now = _among_stayers(waves, hindsight.lags)
    now = _sorted(now) if sort else now
    past = {lag: filled(waves[: t + 1 - lag], hindsight.unknown) for lag in hindsight.lags}
    held: list[Ints] = [np.empty((0, 2), np.int32)]
    for lag in hindsight.lags if hindsight.unknown == "exclude" else ():
        unknown = carried(past[lag], past[lag].unobserved, now)
        held += [unknown, unknown[:, ::-1]] if lag in hindsight.reversed and now.directed else [unknown]
    facts: dict[str, Any] = {
        "n": now.n_nodes,
        ".Time": times[t],
        ".TimeID": t + 1,
        ".TimeDelta": times[t] - times[t - 1] if t else np.nan,
    }
    return Part.of(
        now,
        title=f"wave {t + 1}",
        facts=facts,
        siblings=siblings,
        past=past,
        held=np.unique(np.vstack(held), axis=0),
        reordered=sort,
    )


def _among_stayers(waves: Sequence[Network], lags: Sequence[int]) -> Network:
    now, number = waves[-1], len(waves)
    second = np.arange(now.n_nodes) >= (now.bipartite or 0)
    present = np.ones(now.n_nodes, bool)
    for lag in lags:
        then = waves[-1 - lag]
        places = locate(then.ids, now.ids)
        if (moved := (places >= 0) & ((places >= (then.bipartite or 0)) != second)).any():
            raise DataError(
                f"These nodes change mode between waves {number - lag} and {number}: {shown_all(now.ids[moved])}. "
                "Give every node one mode, or different ids in the two modes."
            )
        present &= places >= 0
    if present.sum() < 2 or (now.bipartite is not None and len(set(second[present])) < 2):
        before = " and ".join(str(number - lag) for lag in lags)
        raise DataError(
            f"Wave {number} has no dyad whose ends are also in wave {before}. Waves are matched by node id, and its "
            f"ids are {shown_all(now.ids)}."
            if lags
            else f"Wave {number} has no dyads. Leave it out."
        )
    return now if present.all() else now.subnetwork(now.ids[present])


def filled(waves: Sequence[Network], rule: UnknownPast) -> Network:
    """The last wave as later ones look back on it. Under "previous", an unobserved dyad is as last observed."""
    last = waves[-1]
    if rule != "previous" or not len(last.unobserved) or len(waves) == 1:
        return last
    before = filled(waves[:-1], rule)
    ties: Ints = carried(before, before.ties, last)
    return last.with_ties(np.vstack([last.ties, ties[last.is_among(ties, last.unobserved)]]))


def with_modelled(wave: Network, part: Network) -> Network:
    """A wave whose dyads among a part's nodes are as in that part."""
    inside = locate(part.ids, wave.ids) >= 0
    ties, unobserved = (dyads[~inside[dyads].all(axis=1)] for dyads in (wave.ties, wave.unobserved))
    whole = wave.with_ties(np.vstack([ties, carried(part, part.ties, wave)]))
    return replace(whole, unobserved=unobserved)


def ages(waves: Sequence[Network], part: Network) -> pd.Series:
    """For how many waves in a row, up to the last, each dyad of the part has been tied. Indexed by key."""
    runs = [part.keys(carried(waves[-1], waves[-1].ties, part))]
    for wave in waves[-2::-1]:
        runs.append(np.intersect1d(runs[-1], part.keys(carried(wave, wave.ties, part))))
    return pd.Series(np.concatenate(runs)).value_counts().sort_index()


register(
    "series",
    Series,
    lambda series: {name: getattr(series, name) for name in ("waves", "hindsight", "times", "suffix")},
    Series.of_waves,
)

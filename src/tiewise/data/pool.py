"""Several networks that one model describes: the transitions of a panel, or a sample of networks."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.ids import locate
from tiewise.data.network import Network
from tiewise.errors import DataError, FormulaError


class Siblings:
    """The networks of one pool, for what must be settled over all of them, such as a factor's levels."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
        self._settled: dict[Hashable, Any] = {}

    def once[T](self, key: Hashable, settle: Callable[[], T]) -> T:
        if key not in self._settled:
            self._settled[key] = settle()
        return self._settled[key]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Part(Network):
    """One network of a pool, as terms see it.

    Attributes
    ----------
    facts
        Attributes of the network as a whole, such as ``n`` and ``.Time``.
    past
        Earlier waves by their lag. They may hold other nodes too.
    held
        Dyads that are not modelled, because their past is not known.
    reordered
        Whether the nodes stand in another order than the user's.
    """

    title: str
    facts: Mapping[str, Any]
    siblings: Siblings
    past: Mapping[int, Network] = field(default_factory=dict)
    held: Ints = field(default_factory=lambda: np.empty((0, 2), np.int32))
    reordered: bool = False

    @classmethod
    def of(cls, net: Network, **more: Any) -> Self:
        return cls(**_contents(net), **more)

    def plain(self) -> Network:
        return Network(**_contents(self))

    def earlier(self, lag: int) -> Ints:
        """The ties that these nodes had ``lag`` waves before."""
        if lag not in self.past:
            raise FormulaError("its lag must be written out as a number, as in memory(lag=2).")
        if self.past[lag].directed != self.directed:
            raise FormulaError("cannot look back from inside an operator that drops the ties' directions.")
        return carried(self.past[lag], self.past[lag].ties, self)

    def looking_back(self, lag: int) -> Network:
        """These nodes as they were ``lag`` waves before, with that wave's attributes."""
        ties = self.earlier(lag)

        def of(part: Part) -> Part:
            then = part.past[lag].subnetwork(part.ids)
            ordered = in_order(then, np.asarray(locate(then.ids, part.ids)))
            return Part.of(ordered, title=part.title, facts={}, siblings=siblings, reordered=part.reordered)

        siblings = self.siblings.once(("lag", lag), lambda: Siblings([]))
        siblings.parts = siblings.parts or [*map(of, self.siblings.parts)]
        return of(self).with_ties(ties)

    def align(self, source: Any, name: str | None = None, attribute: str | None = None) -> Floats:
        if self.reordered and hasattr(source, "shape") and not isinstance(source, pd.DataFrame):
            raise DataError(
                "the waves list their nodes in different orders, so a bare matrix has no order to follow. "
                "Give a frame with ids on its rows and columns, or add the covariate to each wave."
            )
        return super().align(source, name, attribute)


def _contents(net: Network) -> dict[str, Any]:
    return {entry.name: getattr(net, entry.name) for entry in fields(Network)}


def carried(source: Network, dyads: Ints, target: Network) -> Ints:
    """Dyads of one network as sorted dyads of another, matched by id. Those with an end that it lacks are lost."""
    if not source.ids.equals(target.ids):
        dyads = locate(target.ids, source.ids)[dyads]
        dyads = dyads[(dyads >= 0).all(axis=1)]
    return np.column_stack(np.divmod(np.sort(target.keys(dyads)), target.n_nodes)).astype(np.int32)


def in_order(net: Network, order: Ints) -> Network:
    """The same network with its nodes permuted, each within its mode. Edge attributes are dropped."""
    place, first = np.argsort(order).astype(np.int32), net.bipartite
    cells = np.ix_(order[:first], order[first:] - (first or 0))
    moved = replace(
        net,
        ids=net.ids[order],
        covariates={name: matrix[cells] for name, matrix in net.covariates.items()},
        _node_attributes=net._node_attributes.reindex(order).reset_index(drop=True),
    )
    return moved.with_ties(place[net.ties]).with_unobserved(place[net.unobserved])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Pool(Network):
    """The disjoint union of some networks. Its dyads are those within a part.

    Attributes
    ----------
    labels
        What results call each part, in a column named ``unit``.
    places
        For each part, the positions that its nodes have here.
    """

    parts: tuple[Part, ...]
    labels: pd.Index
    places: tuple[Ints, ...]
    unit: str = "network"

    @classmethod
    def of(cls, parts: Sequence[Part], labels: Sequence[Any], **more: Any) -> Self:
        owners = np.repeat(np.arange(len(parts)), [part.n_nodes for part in parts])
        second = np.concatenate([np.arange(part.n_nodes) >= (part.bipartite or 0) for part in parts])
        order = np.argsort(second, kind="stable")
        places = np.split(np.argsort(order).astype(np.int32), np.flatnonzero(np.diff(owners)) + 1)
        ids = [f"{label}: {id}" for label, part in zip(labels, parts, strict=True) for id in part.ids]
        attributes = pd.concat([part._node_attributes for part in parts], join="inner", ignore_index=True)

        def gathered(name: str) -> Ints:
            dyads = np.vstack([at[getattr(part, name)] for at, part in zip(places, parts, strict=True)])
            return dyads[np.lexsort(dyads.T[::-1])]

        return cls(
            ids=pd.Index(ids)[order],
            ties=gathered("ties"),
            unobserved=gathered("unobserved"),
            directed=parts[0].directed,
            bipartite=None if parts[0].bipartite is None else int((~second).sum()),
            _node_attributes=attributes.reindex(order).reset_index(drop=True),
            parts=tuple(parts),
            labels=pd.Index(labels),
            places=tuple(places),
            **more,
        )

    @property
    def n_dyads(self) -> int:
        return sum(part.n_dyads for part in self.parts)

    def each[T](self, task: Callable[[Part], T]) -> list[T]:
        """Do something with every part, and name the part in any error."""
        done = []
        for part in self.parts:
            try:
                done.append(task(part))
            except (DataError, FormulaError) as error:
                raise type(error)(f"In {part.title}, {error}") from None
        return done

    @cached_property
    def _homes(self) -> Ints:
        """Each node's part, and its position there."""
        homes = np.empty((2, self.n_nodes), np.int32)
        for k, places in enumerate(self.places):
            homes[0, places], homes[1, places] = k, range(len(places))
        return homes

    def owners(self, dyads: Ints) -> Ints:
        """The part of each dyad."""
        return self._homes[0][dyads[:, 0]]

    def dealt(self, dyads: Ints) -> list[tuple[Ints, Ints]]:
        """For each part, which of the dyads lie in it, and those dyads in its own positions."""
        owners = self.owners(dyads)
        order = np.argsort(owners, kind="stable")
        ends = np.searchsorted(owners[order], np.arange(1, len(self.parts)))
        return list(zip(np.split(order, ends), np.split(self._homes[1][dyads[order]], ends), strict=True))

    def split(self, dyads: Ints) -> list[Ints]:
        return [own for _, own in self.dealt(dyads)]

    def united(self, dyads: Sequence[Ints]) -> Ints:
        """The reverse of :meth:`split`."""
        return np.concatenate([places[own] for places, own in zip(self.places, dyads, strict=True)])

    def with_ties(self, ties: Ints) -> Self:
        parts = (part.with_ties(own) for part, own in zip(self.parts, self.split(ties), strict=True))
        return replace(super().with_ties(ties), parts=tuple(parts))

    def named(self, dyads: Ints) -> pd.DataFrame:
        ids = self.parts[0].ids.append([part.ids for part in self.parts[1:]])
        ends = ids[np.argsort(np.concatenate(self.places))]
        label = self.labels[self.owners(dyads)]
        return pd.DataFrame({"source": ends[dyads[:, 0]], "target": ends[dyads[:, 1]], self.unit: label})

    def size_in_words(self) -> str:
        return f"{len(self.parts):,} {self.unit}{'s' * (len(self.parts) > 1)} (summed: {super().size_in_words()})"


def check_alike(networks: Sequence[Network], titles: Sequence[str]) -> None:
    def kind(net: Network) -> str:
        return "two-mode" if net.bipartite is not None else "directed" if net.directed else "undirected"

    for net, title in zip(networks, titles, strict=True):
        if kind(net) != kind(networks[0]):
            raise DataError(
                f"One model needs networks of one kind, but {titles[0]} is {kind(networks[0])} and {title} is "
                f"{kind(net)}."
            )

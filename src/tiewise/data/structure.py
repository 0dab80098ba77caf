"""A network as the models read it: ties and values by the positions of their nodes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.assembly import count_dyads
from tiewise.data.ids import as_index, locate
from tiewise.data.messages import shown_all
from tiewise.data.ties import as_pairs, weights
from tiewise.errors import DataError, listing

_NO_ATTRIBUTES = pd.DataFrame()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Structure:
    """What a :class:`~tiewise.Network` holds, and the ways between its positions and the users' ids.

    Attributes
    ----------
    ids
        The users' node ids. A node's place among them is its *position*.
    ties, unobserved
        Pairs of positions, one row a dyad, sorted. An undirected pair has the smaller position first.
    bipartite
        The number of first-mode nodes, which come first, or ``None`` for a one-mode network.
    loops
        Whether a node and itself are a dyad, and so may be among those pairs.
    covariates
        Dyadic matrices by name, in node order: n x n, or n1 x n2 for a two-mode network.
    response
        Within a valued model, the edge attribute that holds the values. See :meth:`with_response`.
    """

    ids: pd.Index
    ties: Ints
    directed: bool
    bipartite: int | None = None
    loops: bool = False
    unobserved: Ints = field(default_factory=lambda: np.empty((0, 2), np.int32))
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    response: str | None = None
    _node_attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    _tie_attributes: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        object.__setattr__(self, "covariates", MappingProxyType(dict(self.covariates)))
        for array in (self.ties, self.unobserved, *self.covariates.values()):
            array.flags.writeable = False

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "covariates": dict(self.covariates)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        return len(self.ties)

    @property
    def n_dyads(self) -> int:
        """How many ties are possible."""
        return count_dyads(self.n_nodes, self.directed, self.bipartite, self.loops)

    @property
    def n_loops(self) -> int:
        return int((self.ties[:, 0] == self.ties[:, 1]).sum())

    def refuse_loops(self, what: str) -> None:
        """Guard a model or a method that gives self-loops no meaning."""
        if self.loops:
            raise DataError(
                f"{what} cannot take a network with self-loops; ergm and tapered_ergm model them as ties. "
                "Use net.without_loops(), or read the network with loops='drop' or loops='attribute'."
            )

    def positions(self, ids: Iterable[Any]) -> Ints:
        """Where the given node ids stand."""
        wanted = as_index(ids if isinstance(ids, pd.Index | pd.Series) else list(ids))
        found = locate(self.ids, wanted)
        if (found < 0).any():
            raise DataError(
                f"These ids are not nodes of the network: {shown_all(wanted[found < 0].unique())}. "
                f"Its ids are {shown_all(self.ids)}."
            )
        return found.astype(np.intp)

    def named(self, dyads: Ints) -> pd.DataFrame:
        """Pairs of positions as a frame of source and target ids."""
        ids = self.ids.array
        return pd.DataFrame({"source": ids.take(dyads[:, 0]), "target": ids.take(dyads[:, 1])}, copy=False)

    def keys(self, dyads: Ints) -> Ints:
        """One 64-bit number for each pair of positions, the same both ways in an undirected network."""
        ends = dyads[:, :2].T
        tails, heads = ends if self.directed else (np.minimum(*ends), np.maximum(*ends))
        return tails.astype(np.int64) * self.n_nodes + heads.astype(np.int64, copy=False)

    def is_among(self, dyads: Ints, others: Ints) -> Flags:
        """Which of the dyads are in a list of others, such as ``ties``."""
        return np.isin(self.keys(dyads), self.keys(others))

    def oriented(self, dyads: Ints) -> Ints:
        """Pairs of positions, with the smaller one first if the network is undirected."""
        return dyads if self.directed else np.column_stack([np.minimum(*dyads.T), np.maximum(*dyads.T)])

    def with_ties(self, ties: Ints) -> Self:
        """The same nodes and covariates, fully observed, with other ties (distinct pairs of positions).

        A third column holds their values of the response.
        """
        keys = self.keys(ties)
        pairs, attributes = as_pairs(np.sort(keys), self.n_nodes), _NO_ATTRIBUTES
        if ties.shape[1] > 2:
            values = ties[np.argsort(keys), 2]
            whole = ((values % 1 == 0) & (np.abs(values) < 2**53)).all()
            attributes = pd.DataFrame({self.response: values.astype(np.int64) if whole else values})
        return replace(self, ties=pairs, unobserved=pairs[:0], response=None, _tie_attributes=attributes)

    def with_response(self, name: str | None) -> Self:
        """The network as a valued model reads it: the edge attribute ``name`` gives each tie a value, and a tie
        whose value is 0 is no tie. With ``None``, ties are merely present."""
        if name is None:
            return self if self.response is None else replace(self, response=None)
        if not isinstance(name, str):
            raise DataError(f"response= takes the name of an edge attribute, not a {type(name).__name__}.")
        self.refuse_loops("A valued model")
        attributes = self._tie_attributes if self.n_edges else pd.DataFrame({name: []})
        values = weights(attributes, name).to_numpy(float, na_value=np.nan)
        if (unknown := ~np.isfinite(values)).any():
            raise DataError(
                f"{name!r} is blank or infinite for the ties {self.described(self.ties[unknown])}. If those dyads "
                f"were not observed, build the network with weight={name!r}, or list them in missing=."
            )
        kept = attributes[values != 0].reset_index(drop=True)
        return replace(self, ties=self.ties[values != 0], response=name, _tie_attributes=kept)

    def valued(self, ties: Ints | Floats) -> Floats:
        """Some of the network's ties as rows of tail, head and value. Rows that have a value keep it."""
        if ties.shape[1] > 2:
            return ties
        values = self._tie_attributes.get(self.response, np.ones(self.n_edges))
        places = np.searchsorted(self.keys(self.ties), self.keys(ties))
        return np.column_stack([ties, np.asarray(values, float)[places]])

    def described(self, dyads: Ints) -> str:
        """The first few pairs of positions, by id, for a message."""
        return listing(f"({a}, {b})" for a, b in self.named(dyads).itertuples(index=False))

    def with_unobserved(self, dyads: Ints) -> Self:
        """The same network, with these dyads (distinct pairs of positions) as the unobserved ones."""
        kept = self.ties[~self.is_among(self.ties, dyads)]
        return replace(self.with_ties(kept), unobserved=self.with_ties(dyads).ties)

"""The immutable network that every model takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.assembly import Rules, assemble, count_dyads
from tiewise.data.covariates import aligned
from tiewise.data.matrices import as_matrix
from tiewise.data.roster import Unknown
from tiewise.data.ties import Loops, Repeated
from tiewise.errors import DataError, listing, suggestion


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Network:
    """Nodes, the ties between them, and what is known about both.

    Build one with :meth:`from_edges`, :func:`tiewise.read_network` or :func:`tiewise.datasets.load`.

    Attributes
    ----------
    ids
        The users' node ids. A node's place among them is its *position*.
    ties, unobserved
        Pairs of positions, one row a dyad, sorted. An undirected pair has the smaller position first.
    bipartite
        The number of first-mode nodes, which come first, or ``None`` for a one-mode network.
    covariates
        Dyadic matrices by name, in node order: n x n, or n1 x n2 for a two-mode network.
    """

    ids: pd.Index
    ties: Ints
    directed: bool
    bipartite: int | None = None
    unobserved: Ints = field(default_factory=lambda: np.empty((0, 2), np.int32))
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    _node_attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    _tie_attributes: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        for array in (self.ties, self.unobserved, *self.covariates.values()):
            array.flags.writeable = False

    @classmethod
    def from_edges(
        cls,
        edges: Any,
        nodes: Any = None,
        directed: bool | None = None,
        *,
        bipartite: str | int | None = None,
        missing: Any = None,
        covariates: Mapping[str, Any] | None = None,
        loops: Loops = "error",
        repeated: Repeated = "error",
        unknown: Unknown = "error",
        weight: str | bool | None = None,
    ) -> Self:
        """Build a network from an edge list and a node table."""
        rules = Rules(directed, bipartite, loops, repeated, unknown, weight)
        parts = assemble(edges, nodes, missing, rules)
        net = cls(
            ids=parts.roster.ids,
            ties=parts.ties,
            directed=bool(directed),
            bipartite=parts.roster.bipartite,
            unobserved=parts.unobserved,
            _node_attributes=parts.roster.attributes,
            _tie_attributes=parts.tie_attributes,
        )
        matrices = {
            name: net._aligned(source, name, parts.given_order) for name, source in (covariates or {}).items()
        }
        return replace(net, covariates=matrices)

    def align(self, source: Any, name: str = "covariate") -> Floats:
        """A dyadic covariate as an array in node order."""
        return self._aligned(source, name, self.ids)

    def _aligned(self, source: Any, name: str, given_order: pd.Index) -> Floats:
        what = f"The covariate {name!r}"
        return aligned(as_matrix(source, what), self.ids, self.directed, self.bipartite, what, given_order)

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        return len(self.ties)

    @property
    def n_dyads(self) -> int:
        """How many ties are possible."""
        return count_dyads(self.n_nodes, self.directed, self.bipartite)

    @property
    def nodes(self) -> pd.DataFrame:
        """A copy of the node table: the id, then the attributes."""
        return pd.concat([pd.DataFrame({"id": self.ids}), self._node_attributes], axis=1)

    @property
    def edges(self) -> pd.DataFrame:
        """A copy of the edge list: source, target, then the attributes."""
        return pd.concat([self.named(self.ties), self._tie_attributes], axis=1)

    @property
    def attribute_names(self) -> list[str]:
        return list(self._node_attributes.columns)

    def attribute(self, name: str) -> pd.Series:
        """One node attribute, in node order."""
        if name not in self._node_attributes:
            known = self.attribute_names
            has = f"Its node attributes are {listing(known, 20)}." if known else "Give it a node table."
            raise DataError(f"The network has no node attribute {name!r}.{suggestion(name, known)} {has}")
        return self._node_attributes[name].copy()

    def covariate(self, name: str) -> Floats:
        """One dyadic matrix, in node order."""
        if name not in self.covariates:
            has = f"It has {listing(self.covariates)}. " if self.covariates else ""
            raise DataError(
                f"The network has no dyadic covariate {name!r}.{suggestion(name, self.covariates)} "
                f"{has}Add one with covariates={{{name!r}: matrix}} when you build the network."
            )
        return self.covariates[name]

    def positions(self, ids: Iterable[Any]) -> Ints:
        """Where the given node ids stand."""
        wanted = pd.Index(list(ids))
        found: Ints = self.ids.get_indexer(wanted)
        if (found < 0).any():
            raise DataError(
                f"These ids are not nodes of the network: {listing(map(repr, wanted[found < 0].unique()))}. "
                f"Its ids are {listing(map(repr, self.ids[:4]))}, ..."
            )
        return found

    def named(self, dyads: Ints) -> pd.DataFrame:
        """Pairs of positions as a frame of source and target ids."""
        return pd.DataFrame({"source": self.ids[dyads[:, 0]], "target": self.ids[dyads[:, 1]]})

    def keys(self, dyads: Ints) -> Ints:
        """One 64-bit number for each pair of positions, the same both ways in an undirected network."""
        ends = dyads if self.directed else np.sort(dyads, axis=1)
        return ends[:, 0].astype(np.int64) * self.n_nodes + ends[:, 1]

    def with_ties(self, ties: Ints) -> Self:
        """The same nodes and covariates, fully observed, with other ties (distinct pairs of positions)."""
        pairs = np.column_stack(np.divmod(np.sort(self.keys(ties)), self.n_nodes)).astype(np.int32)
        return replace(self, ties=pairs, unobserved=pairs[:0], _tie_attributes=_NO_ATTRIBUTES)

    def __repr__(self) -> str:
        kind = "two-mode" if self.bipartite is not None else "directed" if self.directed else "undirected"
        facts = [f"{self.n_nodes:,} nodes", f"{self.n_edges:,} edges"]
        if len(self.unobserved):
            facts.append(f"{len(self.unobserved):,} unobserved dyads")
        return f"<Network: {kind}, {', '.join(facts)}>"


_NO_ATTRIBUTES = pd.DataFrame()

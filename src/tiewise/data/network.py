"""The immutable network that every model takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from html import escape
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data import graphs, storage
from tiewise.data.assembly import Rules, assemble
from tiewise.data.attributes import in_node_order, same_content
from tiewise.data.covariates import aligned
from tiewise.data.matrices import Matrix, as_matrix, sparse_matrix
from tiewise.data.paths import FilePath
from tiewise.data.roster import Unknown
from tiewise.data.structure import Structure
from tiewise.data.ties import Loops, Repeated, weights
from tiewise.errors import DataError, listing, suggestion


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Network(Structure):
    """Nodes, the ties between them, and what is known about both.

    Build one with :meth:`from_edges`, :func:`tiewise.read_network` or :func:`tiewise.datasets.load`.
    It never changes: the ``with_`` methods return a new one. Networks are equal when their content,
    node order included, is equal.
    """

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
        """Build a network from an edge list and a node table.

        Parameters
        ----------
        edges
            A pandas or polars frame, or a list of rows. The first two columns are the ends and the others
            are edge attributes. TRUE in a column named ``na`` marks the dyad as unobserved.
        nodes
            A frame whose first column is the id and whose others are attributes, or a list of ids. It fixes
            the node order. Without it the nodes are the sorted ids of `edges`, and isolates are lost.
        directed
            Whether ties have a direction. Required.
        bipartite
            For two modes: the node column that names the mode, the number of first-mode nodes, or
            ``True`` if the first column of `edges` is the first mode.
        missing
            A frame of unobserved dyads.
        covariates
            Dyadic matrices by name, in any form that :meth:`align` takes. Bare ones follow `nodes`.
        loops
            ``"keep"`` makes self-loops ties like the others, and each node with itself a dyad. ``"drop"`` leaves
            them out, and ``"attribute"`` keeps them as the node attribute ``loop``.
        repeated
            For a tie in several rows, or listed both ways though undirected: ``"merge"`` keeps it once,
            ``"sum"`` and ``"max"`` combine its numbers, and ``"count"`` adds the edge attribute ``count``.
        unknown
            For ids that `nodes` lacks: ``"add"`` makes them nodes, and ``"drop"`` leaves their rows out.
        weight
            The edge column in which 0 means no tie and a blank means unobserved, or ``False`` if every row
            is a tie. Needed only when a column that looks like a weight holds zeros.

        Examples
        --------
        >>> Network.from_edges([("a", "b"), ("b", "c")], nodes=["a", "b", "c", "d"], directed=False)
        <Network: undirected, 4 nodes, 2 edges>
        """
        parts = assemble(edges, nodes, missing, Rules(directed, bipartite, loops, repeated, unknown, weight))
        net = cls(
            ids=parts.roster.ids,
            ties=parts.ties,
            directed=bool(directed),
            bipartite=parts.roster.bipartite,
            loops=loops == "keep",
            unobserved=parts.unobserved,
            _node_attributes=parts.roster.attributes,
            _tie_attributes=parts.tie_attributes,
        )
        return net._with_covariates({} if covariates is None else covariates, parts.given_order)

    @property
    def density(self) -> float:
        """The share of the observed dyads that are tied."""
        observed = self.n_dyads - len(self.unobserved)
        return self.n_edges / observed if observed else np.nan

    @property
    def nodes(self) -> pd.DataFrame:
        """A copy of the node table: the id, then the attributes."""
        return pd.concat([pd.DataFrame({"id": self.ids}), self._node_attributes], axis=1)

    @property
    def edges(self) -> pd.DataFrame:
        """A copy of the edge list: source, target, then the attributes."""
        return pd.concat([self.named(self.ties), self._tie_attributes], axis=1)

    @property
    def missing(self) -> pd.DataFrame:
        """The unobserved dyads, as source and target."""
        return self.named(self.unobserved)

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
                f"{has}Add one with net.with_covariates({{{name!r}: matrix}}), or with covariates= when "
                "you build the network."
            )
        return self.covariates[name]

    def align(self, source: Any, name: str | None = None, attribute: str | None = None) -> Floats:
        """A dyadic covariate as a new array in node order: n x n, or n1 x n2 for two modes.

        Parameters
        ----------
        source
            A frame with node ids on its rows and columns, a network or a graph, all matched by id and free
            to hold other nodes too; or a bare array or sparse matrix in node order.
        name
            What messages call it.
        attribute
            For a network or graph, the edge attribute that fills the cells. Without it, a tie is 1.
        """
        return self._aligned(source, name, self.ids, attribute)

    def _aligned(
        self, source: Any, name: str | None, order: pd.Index, attribute: str | None = None
    ) -> Floats:
        what = "The covariate" if name is None else f"The covariate {name!r}"
        if (tables := graphs.graph_tables(source)) is not None:
            source = self.from_edges(
                tables.edges,
                tables.nodes,
                tables.directed,
                missing=tables.missing,
                loops="keep",
                weight=False,
            )
        if isinstance(source, Network):
            source = Matrix(source.to_sparse(attribute), source.ids, source.ids)
        elif attribute is not None:
            raise DataError(f"{what} is not a network, so it has no edge attribute {attribute!r}.")
        return aligned(
            as_matrix(source, what), self.ids, self.directed, self.bipartite, what, order, self.loops
        )

    def with_covariates(self, covariates: Mapping[str, Any] | None = None, /, **more: Any) -> Self:
        """A copy with dyadic covariates added or replaced, in any form that :meth:`align` takes."""
        return self._with_covariates({} if covariates is None else covariates, self.ids, **more)

    def _with_covariates(self, sources: Mapping[str, Any], order: pd.Index, /, **more: Any) -> Self:
        if not isinstance(sources, Mapping):
            raise DataError("Give each covariate a name, as in covariates={'distance': matrix}.")
        added = {
            str(name): self._aligned(source, name, order) for name, source in {**sources, **more}.items()
        }
        return replace(self, covariates={**self.covariates, **added})

    def with_attributes(self, table: Any = None, /, **columns: Any) -> Self:
        """A copy with node attributes added or replaced.

        Parameters
        ----------
        table
            A node table, matched by the ids in its first column.
        **columns
            A dict or a series indexed by id is matched by id. A list, an array or a series with pandas'
            default index is taken in node order.

        Examples
        --------
        >>> net = Network.from_edges([("a", "b")], nodes=["a", "b"], directed=True)
        >>> net.with_attributes(age={"b": 41, "a": 37}).attribute("age").tolist()
        [37, 41]
        """
        added = in_node_order(self.ids, table, columns)
        attributes = pd.DataFrame({**self._node_attributes, **added}, index=range(self.n_nodes))
        return replace(self, _node_attributes=attributes)

    def without_attributes(self, *names: str) -> Self:
        """A copy without these node attributes."""
        known = [self.attribute(name).name for name in names]
        return replace(self, _node_attributes=self._node_attributes.drop(columns=known))

    def with_loops(self, attribute: str | None = None) -> Self:
        """A copy in which each node with itself is a dyad, tied where a logical node attribute is true.

        Examples
        --------
        >>> tw.datasets.load("ecoli1").with_loops("self").n_loops
        59
        """
        marks = pd.Series(False, self.ids) if attribute is None else self.attribute(attribute)
        if not marks.isin([True, False]).all():
            raise DataError(
                f"{attribute!r} must be TRUE or FALSE for each node, to say which have a self-loop."
            )
        if self.loops:
            raise DataError(
                "The network keeps its self-loops already. To replace them, call without_loops() first."
            )
        looped = self.named(np.flatnonzero(marks.to_numpy(bool)).repeat(2).reshape(-1, 2))
        edges = pd.concat([self.edges, looped], ignore_index=True)
        rules: Any = {"bipartite": self.bipartite, "missing": self.missing, "loops": "keep", "weight": False}
        return replace(self.from_edges(edges, self.nodes, self.directed, **rules), covariates=self.covariates)

    def without_loops(self) -> Self:
        """A copy without self-loops, in which a node with itself is no dyad."""
        kept, unseen = (pairs[:, 0] != pairs[:, 1] for pairs in (self.ties, self.unobserved))
        return replace(
            self,
            ties=self.ties[kept],
            loops=False,
            unobserved=self.unobserved[unseen],
            _tie_attributes=self._tie_attributes.reindex(np.flatnonzero(kept)).reset_index(drop=True),
        )

    def subnetwork(self, ids: Iterable[Any]) -> Self:
        """The network among these nodes, which keep their order, attributes and covariates."""
        wanted = list(ids)
        if isinstance(ids, str) or any(isinstance(id, bool | np.bool_) for id in wanted):
            raise DataError("subnetwork takes a list of node ids. To select by a condition: net.ids[mask].")
        kept = np.unique(self.positions(wanted))
        first = None if self.bipartite is None else int(np.searchsorted(kept, self.bipartite))
        if len(kept) == 0 or first in (0, len(kept)):
            raise DataError("A subnetwork needs at least one node, and one of each mode if there are two.")
        place = np.full(self.n_nodes, -1, np.int32)
        place[kept] = np.arange(len(kept))
        inside, unseen = ((place[pairs] >= 0).all(axis=1) for pairs in (self.ties, self.unobserved))
        cells = np.ix_(kept[:first], kept[first:] - (self.bipartite or 0))
        return replace(
            self,
            ids=self.ids[kept],
            ties=place[self.ties[inside]],
            bipartite=first,
            unobserved=place[self.unobserved[unseen]],
            covariates={name: matrix[cells] for name, matrix in self.covariates.items()},
            _node_attributes=self._node_attributes.reindex(kept).reset_index(drop=True),
            _tie_attributes=self._tie_attributes.reindex(np.flatnonzero(inside)).reset_index(drop=True),
        )

    def dropna(self, *names: str) -> Self:
        """The network without the nodes that lack a value of any of these attributes.

        An attribute that a whole mode lacks does not apply to that mode, whose nodes stay.

        Examples
        --------
        >>> net = Network.from_edges([("a", "b"), ("b", "c")], ["a", "b", "c"], directed=False)
        >>> net.with_attributes(age=[37, 41, None]).dropna("age").ids.tolist()
        ['a', 'b']
        """
        if not names:
            raise DataError("Name the attributes whose values a node must have, as in net.dropna('age').")
        dropped = np.zeros(self.n_nodes, bool)
        for name in names:
            modes = np.split(
                self.attribute(name).isna().to_numpy(), [self.bipartite] if self.bipartite else []
            )
            dropped |= np.concatenate([gaps & (len(modes) == 1 or not gaps.all()) for gaps in modes])
        return self.subnetwork(self.ids[~dropped])

    def to_sparse(self, attribute: str | None = None) -> Any:
        """The n x n adjacency matrix in node order, as a SciPy CSR array. Unobserved dyads are NaN.

        Parameters
        ----------
        attribute
            The edge attribute that fills the cells. Without it, a tie is 1.
        """
        values = np.ones(self.n_edges) if attribute is None else weights(self._tie_attributes, attribute)
        return sparse_matrix(self.n_nodes, self.directed, self.ties, values, self.unobserved)

    def to_networkx(self) -> Any:
        """A networkx graph with the attributes. Modes go to the node attribute ``bipartite``."""
        return graphs.to_networkx(self.tables())

    def to_igraph(self) -> Any:
        """An igraph graph with the attributes. Ids go to the vertex attribute ``name``, modes to ``type``."""
        return graphs.to_igraph(self.tables())

    def save(self, path: FilePath) -> None:
        """Write everything in the network to one file, by custom ``*.tiewise``, for :func:`tiewise.load`."""
        storage.write(self, path)

    def tables(self) -> graphs.Tables:
        """The content as frames of ids, in the form that :meth:`from_edges` takes."""
        sides = self.ids[: self.bipartite], self.ids[self.bipartite :]
        labelled = {name: pd.DataFrame(matrix, *sides) for name, matrix in self.covariates.items()}
        return graphs.Tables(self.edges, self.nodes, self.directed, self.bipartite, self.missing, labelled)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network):
            return NotImplemented
        return self is other or (
            (self.directed, self.bipartite, self.loops) == (other.directed, other.bipartite, other.loops)
            and np.array_equal(self.ties, other.ties)
            and np.array_equal(self.unobserved, other.unobserved)
            and same_content(self.nodes, other.nodes)
            and same_content(self._tie_attributes, other._tie_attributes)
            and self.covariates.keys() == other.covariates.keys()
            and all(
                np.array_equal(values, other.covariates[name]) for name, values in self.covariates.items()
            )
        )

    def __hash__(self) -> int:
        return hash((self.n_nodes, self.n_edges, self.directed, int(self.ties[:1000].sum())))

    def size_in_words(self) -> str:
        facts = ["directed" if self.directed else "undirected", _counted(self.n_nodes, "node")]
        if self.bipartite is not None:
            facts = ["two-mode", f"{self.bipartite:,} + {self.n_nodes - self.bipartite:,} nodes"]
        facts.append(_counted(self.n_edges, "edge"))
        if self.loops:
            facts[-1] += f" ({_counted(self.n_loops, 'self-loop')})"
        if len(self.unobserved):
            facts.append(_counted(len(self.unobserved), "unobserved dyad"))
        return ", ".join(facts)

    def _carried(self) -> list[str]:
        carried = {
            "node attributes": self.attribute_names,
            "edge attributes": list(self._tie_attributes),
            "covariates": list(self.covariates),
        }
        return [f"{kind}: {listing(names, 12)}" for kind, names in carried.items() if names]

    def __repr__(self) -> str:
        return f"<Network: {'; '.join([self.size_in_words(), *self._carried()])}>"

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(line)}</li>" for line in self._carried())
        return f"<div><strong>Network</strong>: {self.size_in_words()}<ul>{items}</ul></div>"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

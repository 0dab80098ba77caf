"""Graphs of networkx and igraph as tables, and back. Reading a graph imports neither library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tiewise.data.attributes import python_values
from tiewise.data.ids import as_index
from tiewise.data.messages import optional_module
from tiewise.errors import DataError


@dataclass(frozen=True)
class Tables:
    """What a source holds, before the checks. `None` stands for what the source does not record."""

    edges: pd.DataFrame
    nodes: pd.DataFrame | None = None
    directed: bool | None = None
    bipartite: str | int | None = None
    missing: pd.DataFrame | None = None
    covariates: Mapping[str, Any] = field(default_factory=dict)


def _library_of(graph: Any) -> str | None:
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(graph).__mro__}
    return next((name for name in ("networkx", "igraph") if (name, "Graph") in classes), None)


def is_graph(value: Any) -> bool:
    return _library_of(value) is not None


def graph_tables(graph: Any) -> Tables | None:
    """The tables of a networkx or igraph graph, or `None` for anything else."""
    if (library := _library_of(graph)) is None:
        return None
    return _from_networkx(graph) if library == "networkx" else _from_igraph(graph)


def table_of(leading: Mapping[str, Iterable[Any]], records: Iterable[Mapping[Any, Any]]) -> pd.DataFrame:
    """A table from its id columns and one record of attributes for each row."""
    records = list(records)
    names = dict.fromkeys(name for record in records for name in record)
    return _table(leading, {name: [record.get(name) for record in records] for name in names})


def _table(leading: Mapping[str, Iterable[Any]], attributes: Mapping[Any, list[Any]]) -> pd.DataFrame:
    """An attribute named like an id column gets a trailing underscore, unless it only repeats that column."""
    columns = {name: pd.Series(as_index(list(ids))) for name, ids in leading.items()}
    for name, values in attributes.items():
        if name not in leading:
            columns[str(name)] = _column(values)
        elif values != columns[name].tolist():
            columns[f"{name}_"] = _column(values)
    return pd.DataFrame(columns)


def _column(values: list[Any]) -> pd.Series:
    """Integers and flags keep their type where some are missing."""
    column = pd.Series(values, dtype=object)
    if column.isna().any() and pd.api.types.infer_dtype(column) in ("integer", "boolean"):
        return column.convert_dtypes()
    return column.infer_objects()


def mode_column(nodes: pd.DataFrame, name: str, directed: bool) -> str | None:
    """Both libraries mark the two modes with a node attribute of 0 and 1 under a customary name."""
    if directed or name not in nodes or nodes[name].dtype.kind not in "iubf":
        return None
    return name if set(nodes[name].dropna()) == {0, 1} else None


def _from_networkx(graph: Any) -> Tables:
    nodes = table_of({"id": graph.nodes}, graph.nodes.values())
    listed = list(graph.edges(data=True))
    ends = {"source": [edge[0] for edge in listed], "target": [edge[1] for edge in listed]}
    directed = graph.is_directed()
    edges = table_of(ends, [edge[2] for edge in listed])
    missing = _unobserved(graph.graph, nodes)
    return Tables(edges, nodes, directed, mode_column(nodes, "bipartite", directed), missing)


def _from_igraph(graph: Any) -> Tables:
    attributes = {name: graph.vs[name] for name in graph.vs.attributes()}
    ids = attributes.pop("name", range(graph.vcount()))
    nodes = _table({"id": ids}, attributes).rename(columns={"name_": "name"})
    listed = graph.get_edgelist()
    ends = {"source": [ids[i] for i, _ in listed], "target": [ids[j] for _, j in listed]}
    directed = graph.is_directed()
    edges = _table(ends, {name: graph.es[name] for name in graph.es.attributes()})
    mode = mode_column(nodes, "type", directed)
    # Unlike networkx's 'bipartite', 'type' is also a natural name for an ordinary attribute.
    if mode and any(attributes[mode][i] == attributes[mode][j] for i, j in listed):
        mode = None
    missing = _unobserved({name: graph[name] for name in graph.attributes()}, nodes)
    return Tables(edges, nodes, directed, mode, missing)


def _unobserved(graph_attributes: Mapping[str, Any], nodes: pd.DataFrame) -> pd.DataFrame | None:
    """The pairs that an export recorded. A subgraph inherits those of nodes that it no longer has."""
    if not isinstance(pairs := graph_attributes.get("unobserved"), list):
        return None
    present = set(nodes["id"])
    return pd.DataFrame([pair for pair in pairs if present.issuperset(pair)], columns=["source", "target"])


def nodes_with_modes(tables: Tables, name: str, marks: tuple[Any, Any] = (0, 1)) -> pd.DataFrame:
    """The node table, with a column for the mode if there are two."""
    assert tables.nodes is not None
    if not isinstance(tables.bipartite, int):
        return tables.nodes
    modes = [marks[place >= tables.bipartite] for place in range(len(tables.nodes))]
    if name in tables.nodes and tables.nodes[name].tolist() != modes:
        raise DataError(f"The modes are written to {name!r}, but a node attribute has that name. Rename it.")
    return tables.nodes.assign(**{name: modes})


def _records(table: pd.DataFrame, n_ids: int) -> list[tuple[Any, ...]]:
    """Each row as its ids and then a dict of the attributes that it has."""
    names = table.columns[n_ids:]
    return [
        (
            *row[:n_ids],
            {name: cell for name, cell in zip(names, row[n_ids:], strict=True) if cell is not None},
        )
        for row in zip(*(python_values(table[name]) for name in table), strict=True)
    ]


def _graph_attributes(tables: Tables) -> dict[str, Any]:
    if tables.missing is None or tables.missing.empty:
        return {}
    return {"unobserved": list(tables.missing.itertuples(index=False, name=None))}


def to_networkx(tables: Tables) -> Any:
    networkx = optional_module("networkx", "Making a networkx graph")
    graph = (networkx.DiGraph if tables.directed else networkx.Graph)(**_graph_attributes(tables))
    graph.add_nodes_from(_records(nodes_with_modes(tables, "bipartite"), 1))
    graph.add_edges_from(_records(tables.edges, 2))
    return graph


def to_igraph(tables: Tables) -> Any:
    igraph = optional_module("igraph", "Making an igraph graph", "igraph")
    nodes = nodes_with_modes(tables, "type", (False, True))
    ids = as_index(nodes["id"])
    # igraph keeps ids in 'name', so an attribute of that name moves aside.
    nodes = nodes.rename(columns={"id": "name", "name": "name_"})
    return igraph.Graph(
        n=len(ids),
        edges=list(zip(*(ids.get_indexer(tables.edges[end]) for end in ("source", "target")), strict=True)),
        directed=tables.directed,
        graph_attrs=_graph_attributes(tables),
        vertex_attrs={name: python_values(column) for name, column in nodes.items()},
        edge_attrs={name: python_values(column) for name, column in tables.edges.iloc[:, 2:].items()},
    )

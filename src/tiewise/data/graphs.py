"""Graphs of networkx and igraph as tables, without importing either library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tiewise.data.ids import as_index


@dataclass(frozen=True)
class Tables:
    """What a source holds, before the checks. `None` stands for what the source does not record."""

    edges: pd.DataFrame
    nodes: pd.DataFrame | None = None
    directed: bool | None = None
    bipartite: str | int | None = None
    missing: pd.DataFrame | None = None
    covariates: Mapping[str, Any] = field(default_factory=dict)


def graph_tables(graph: Any) -> Tables | None:
    """The tables of a networkx or igraph graph, or `None` for anything else."""
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(graph).__mro__}
    if ("networkx", "Graph") in classes:
        return _from_networkx(graph)
    if ("igraph", "Graph") in classes:
        return _from_igraph(graph)
    return None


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


def _mode_column(nodes: pd.DataFrame, name: str, directed: bool) -> str | None:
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
    return Tables(edges, nodes, directed, _mode_column(nodes, "bipartite", directed))


def _from_igraph(graph: Any) -> Tables:
    attributes = {name: graph.vs[name] for name in graph.vs.attributes()}
    ids = attributes.pop("name", range(graph.vcount()))
    nodes = _table({"id": ids}, attributes)
    listed = graph.get_edgelist()
    ends = {"source": [ids[i] for i, _ in listed], "target": [ids[j] for _, j in listed]}
    directed = graph.is_directed()
    edges = _table(ends, {name: graph.es[name] for name in graph.es.attributes()})
    mode = _mode_column(nodes, "type", directed)
    # Unlike networkx's 'bipartite', 'type' is also a natural name for an ordinary attribute.
    if mode and any(attributes[mode][i] == attributes[mode][j] for i, j in listed):
        mode = None
    return Tables(edges, nodes, directed, mode)

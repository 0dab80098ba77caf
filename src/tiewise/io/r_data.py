"""statnet's network objects, and matrices and data frames, from R's .RData and .rds files."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.graphs import Tables, table_of
from tiewise.data.ids import spelling
from tiewise.data.messages import optional_module
from tiewise.errors import DataError
from tiewise.io import cells
from tiewise.io.contents import Contents, Item, identified
from tiewise.io.files import File, parsed_by_library
from tiewise.io.options import Options


@dataclass(frozen=True)
class _Statnet:
    """The parts of a network object: its settings, a record for each vertex, and one for each edge."""

    parts: Mapping[str, Any]
    dynamic: bool


def read(file: File, options: Options) -> Contents:
    rdata = optional_module("rdata", "Reading R files")
    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "network": lambda parts, attributes: _Statnet(parts, "networkDynamic" in attributes["class"]),
    }
    is_workspace = file.content.startswith(b"RD")
    with parsed_by_library(file, "R data"), warnings.catch_warnings():
        # rdata warns of every class that it leaves as a plain list, and of text without a marked encoding.
        warnings.simplefilter("ignore")
        parsed = rdata.parser.parse_data(file.content, extension=".rda" if is_workspace else ".rds")
        found = rdata.conversion.convert(parsed, classes, default_encoding=options.get("encoding", "utf-8"))
    objects = {str(name): value for name, value in found.items()} if is_workspace else {"1": found}
    items = {name: item for name, value in objects.items() if (item := _item(value, file))}
    if not items:
        raise DataError(
            f"{file.name} holds no statnet network, list of them, matrix or data frame. "
            "Save an igraph object from R with write_graph(g, 'g.graphml', 'graphml')."
        )
    return items


def _item(value: Any, file: File) -> Item | list[Item] | None:
    if isinstance(value, _Statnet):
        return partial(_tables, value, file)
    if isinstance(value, pd.DataFrame) or getattr(value, "ndim", 0) == 2:
        return partial(_plain, value)
    if isinstance(value, list | dict):
        items = [_item(part, file) for part in (value.values() if isinstance(value, dict) else value)]
        waves = [item for item in items if callable(item)]
        return waves if len(waves) == len(items) else None
    return None


def _plain(value: Any) -> Any:
    """A matrix with dimnames arrives as an xarray array."""
    if not hasattr(value, "coords"):
        return value
    rows, columns = (
        cells.id_list(map(str, value.coords[side].values)) if side in value.coords else None
        for side in value.dims
    )
    return pd.DataFrame(value.values, rows, columns)


def _scalar(value: Any) -> Any:
    """R has only vectors, and writes whole numbers as doubles."""
    if not hasattr(value, "tolist"):
        return value
    values = [None if pd.isna(item) is True else item for item in value.tolist()]
    if len(values) != 1:
        return tuple(values) or None
    (item,) = values
    return int(item) if isinstance(item, float) and item.is_integer() and abs(item) < 2**53 else item


def _record(attributes: Any) -> dict[str, Any]:
    return {str(name): _scalar(value) for name, value in dict(attributes or {}).items()}


def _tables(network: _Statnet, file: File) -> Tables:
    with parsed_by_library(file, "a statnet network"):
        settings = network.parts["gal"]
        if network.dynamic or _scalar(settings["hyper"]):
            raise DataError(
                f"{file.name} holds a dynamic network or a hypergraph. Save plain networks; "
                "networkDynamic's get.networks() gives a list of them."
            )
        nodes = _nodes([_record(vertex) for vertex in network.parts["val"]], file.name)
        ids = pd.Index(nodes["id"])
        # Deleted edges leave empty slots.
        slots = {place: edge for place, edge in enumerate(network.parts["mel"], 1) if edge is not None}
        ends = {
            name: ids[np.array([_scalar(edge[end]) - 1 for edge in slots.values()], int)]
            for name, end in (("source", "outl"), ("target", "inl"))
        }
        edges = table_of(ends, [_record(edge["atl"]) for edge in slots.values()]).set_axis(list(slots))
        bipartite = int(_scalar(settings.get("bipartite")) or 0) or None
        directed = bool(_scalar(settings["directed"]))
        return Tables(edges, nodes, directed, bipartite, covariates=_covariates(settings, ids, bipartite))


def _nodes(records: list[dict[str, Any]], file: str) -> pd.DataFrame:
    labels = [record.get("vertex.names") for record in records]
    ids, usable = identified(labels, range(1, len(records) + 1), file)
    nodes = table_of({"id": cells.id_list(map(spelling, ids))}, records)
    redundant = ["vertex.names"] * usable + ["na"] * (not any(record.get("na") for record in records))
    return nodes.drop(columns=redundant, errors="ignore")


def _covariates(settings: Mapping[str, Any], ids: pd.Index, bipartite: int | None) -> dict[str, Any]:
    """Network attributes that are matrices. They are in node order unless their dimnames are the ids."""
    layouts = [(ids, ids), (ids[:bipartite], ids[bipartite:])]
    sides = {(len(rows), len(columns)): (rows, columns) for rows, columns in layouts}
    matrices = {}
    for name, value in settings.items():
        if getattr(value, "shape", None) in sides:
            labelled = _plain(value)
            by_id = isinstance(labelled, pd.DataFrame) and set(labelled.index) == set(sides[value.shape][0])
            matrices[str(name)] = (
                labelled if by_id else pd.DataFrame(np.ma.asarray(labelled), *sides[value.shape])
            )
    return matrices

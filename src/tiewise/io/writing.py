"""Networks and tables to files that other programs read."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.graphs import nodes_with_modes
from tiewise.data.messages import shown_all, warn
from tiewise.data.roster import with_gaps
from tiewise.errors import DataError
from tiewise.io import cells, markup, workbooks
from tiewise.io.reading import as_network

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_network(net: Any, path: str | PathLike[str], nodes: str | PathLike[str] | None = None) -> None:
    """Write a network as CSV, TSV, xlsx or GraphML, by the ending of `path`.

    Unobserved dyads become edges whose ``na`` is true, and two modes a node column ``bipartite`` of 0 and 1.
    :func:`read_network` reads both back, and self-loops with ``loops="keep"``.
    None of these formats holds dyadic covariates.

    Parameters
    ----------
    net
        A network, or a networkx or igraph graph.
    path
        The file. In CSV and TSV it holds the edge list; a workbook gets the sheets 'edges' and 'nodes'.
    nodes
        For CSV and TSV, the file for the node table.
    """
    network, suffix = as_network(net, loops=True), Path(path).suffix.lower()
    held = network.tables()
    edges = held.edges
    if len(network.unobserved):
        attributes = with_gaps(edges.iloc[:, 2:], range(len(edges) + len(network.unobserved)))
        pairs = pd.concat([edges.iloc[:, :2], network.missing], ignore_index=True)
        edges = pd.concat([pairs, attributes], axis=1).assign(na=pairs.index >= len(edges))
    people = nodes_with_modes(held, "bipartite")
    if suffix in _SEPARATORS:
        if nodes is None and (people.shape[1] > 1 or len(np.unique(network.ties)) < network.n_nodes):
            warn("An edge list holds no isolates or node attributes. Pass nodes= with a file for them.")
        write_table(edges, path)
        if nodes is not None:
            write_table(people, nodes)
    elif suffix not in (".xlsx", ".graphml"):
        raise DataError(f"{Path(path).name} must end in .csv, .tsv, .xlsx or .graphml.")
    elif nodes is not None:
        raise DataError(f"A {suffix} file holds the nodes itself. Leave out nodes=.")
    elif suffix == ".xlsx":
        _write(path, workbooks.workbook_bytes({"edges": edges, "nodes": people}))
    else:
        _write(path, markup.graphml_bytes(replace(held, edges=edges, missing=None)))
    if network.covariates:
        warn(
            f"{suffix} files hold no dyadic covariates, so {shown_all(network.covariates)} were not written. "
            "net.save() keeps them."
        )


def write_table(table: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a frame's columns as CSV or TSV in UTF-8, such that no text becomes a spreadsheet formula."""
    safe = table.set_axis([cells.guarded(str(name)) for name in table], axis=1)
    for place, dtype in enumerate(safe.dtypes):
        column = safe.iloc[:, place]
        harmless = (
            isinstance(dtype, pd.StringDtype) and not column.str.match(cells.FORMULA_START.pattern).any()
        )
        if dtype.kind not in "iufb" and not harmless:
            safe.isetitem(place, column.astype(object).map(_safe_cell, na_action="ignore"))
    sep = _SEPARATORS.get(Path(path).suffix.lower(), ",")
    _write(path, safe.to_csv(sep=sep, index=False, lineterminator="\r\n").encode("utf-8-sig"))


def _safe_cell(value: Any) -> Any:
    return value if isinstance(value, int | float) else cells.guarded(str(value))


def _write(path: str | PathLike[str], content: bytes) -> None:
    try:
        Path(path).expanduser().write_bytes(content)
    except OSError as error:
        raise DataError(f"{str(path)!r} cannot be written: {error.strerror}.") from error

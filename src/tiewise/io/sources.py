"""Whatever the user passed, as the tables of one network."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.frames import as_frame, as_pandas
from tiewise.data.graphs import Tables, graph_tables
from tiewise.data.ids import as_index
from tiewise.data.matrices import Matrix, as_matrix, is_numbering, is_sparse
from tiewise.data.network import Network
from tiewise.errors import DataError
from tiewise.io import (
    adjacency,
    files,
    headers,
    layouts,
    markup,
    matrix_text,
    pajek,
    r_data,
    tables,
    ucinet,
    workbooks,
)
from tiewise.io.contents import Contents, chosen
from tiewise.io.grid import Grid
from tiewise.io.options import Layout, Options, for_side_file

READERS = {
    "graphml": markup.read_graphml,
    "gml": markup.read_gml,
    "pajek": pajek.read,
    "dl": ucinet.read,
    "r": r_data.read,
}


def opened(source: Any, nodes: Any, options: Options) -> tuple[Any, Any, Contents | None]:
    """A path as a table or as a file's named contents, and the node sheet of a workbook that has one."""
    if not files.is_path(source):
        return source, nodes, None
    file = files.load(source, options)
    if (
        file.format == "csv"
        and file.content[:3].lower() in (b"dl ", b"dl\n", b"dl\r")
        and "format" not in options
    ):
        file = replace(file, format="dl")
    if file.format in READERS:
        return file.name, nodes, READERS[file.format](file, options)
    if nodes is None and file.format == "xlsx" and ("node_sheet" in options or workbooks.node_sheet(file)):
        nodes = source
    return tables.table_in(file, options, workbooks.EDGE_SHEETS), nodes, None


def only_network(contents: Contents, file: str, options: Options) -> Any:
    item = chosen(contents, options.get("name"), file)
    if isinstance(item, list):
        raise DataError(f"{file} holds a list of {len(item)} networks. Read it with tiewise.read_panel.")
    return item()


def node_frame(nodes: Any, source: Any, options: Options, wave: str | None = None) -> pd.DataFrame | None:
    """The user's node table. The ids in the first rows of `source` help to tell its header and id column."""
    if nodes is None:
        return None
    own = for_side_file(options, "node_")
    table = tables.side_table(nodes, own, "The node table", workbooks.NODE_SHEETS)
    names = tables.preview_of(table)[0]
    after_wave = names[1] if len(names) > 1 and names[0] == wave and "id" not in names else None
    return tables.node_table(table, own, options.get("node_id", after_wave), _some_ids(source))


def _some_ids(source: Any) -> pd.Index:
    if isinstance(source, Tables) and source.nodes is not None:
        return as_index(source.nodes.iloc[:, 0].unique())
    if not isinstance(source, Grid | pd.DataFrame):
        return tables.NO_IDS
    first, *body = tables.preview_of(source)
    ends = headers.named_ends(first) or range(len(first[:2]))
    return pd.Index(list({row[place] for row in body for place in ends}), object)


def in_memory(source: Any) -> Any:
    """Networks and graphs as tables, and frames as pandas'. Arrays stay as they are."""
    if isinstance(source, Network):
        return source.tables()
    if isinstance(source, Grid | Tables | np.ndarray) or is_sparse(source):
        return source
    if (found := graph_tables(source)) is not None:
        return found
    return as_pandas(source, "The network")


def tables_of(source: Any, node_ids: pd.Index | None, options: Options) -> Tables:
    """Read a table or an array as the edge list, matrix or nomination lists that it is."""
    if isinstance(source, Tables):
        return source
    what = source.name if isinstance(source, Grid) else "The table"
    layout = options.get("layout") or _layout(source, options, what)
    known = tables.NO_IDS if node_ids is None else node_ids
    if layout == "matrix":
        what = source.name if isinstance(source, Grid) else "The matrix"
        matrix, blank = (
            matrix_text.matrix_in(source, options)
            if isinstance(source, Grid)
            else (as_matrix(source, what), None)
        )
        matrix = adjacency.settled(matrix, blank, options, what)
        return adjacency.matrix_tables(matrix, options, what, node_ids, start=int(isinstance(source, Grid)))
    if "symmetrize" in options or "blank" in options:
        raise DataError(
            "symmetrize= and blank= apply to matrices. For an edge list, see repeated= and weight=."
        )
    table = source if isinstance(source, Grid) else as_frame(source, what)
    if layout == "edges":
        return Tables(tables.edge_list(table, options, known))
    edges, everyone = tables.nomination_lists(table, options, known)
    return Tables(edges, pd.DataFrame({"id": everyone}))


def _layout(source: Any, options: Options, what: str) -> Layout:
    if is_sparse(source) or (isinstance(source, np.ndarray) and source.ndim > 2):
        return "matrix"
    if "ends" in options:
        return "edges"
    if isinstance(source, Grid):
        return layouts.layout_of(source.preview, source.complete, what)
    frame = as_pandas(source, what)
    is_numeric, bare = pd.api.types.is_numeric_dtype, is_numbering(frame.columns)
    if not bare and len(frame) == frame.shape[1] > 1 and set(map(str, frame.index)) == set(map(str, frame)):
        return "matrix"
    if not is_numeric(frame.index.dtype) and all(map(is_numeric, frame.dtypes)):
        frame, bare = (
            frame.set_axis(as_index(frame.index).rename("")).reset_index(allow_duplicates=True),
            False,
        )
    preview = tables.preview_of(frame)
    return layouts.layout_of(preview[bare:] or preview, len(preview) > len(frame), what)


def pairs_in(
    source: Any, options: Options, node_ids: pd.Index, wave: str | None = None, what: str = "unobserved dyads"
) -> pd.DataFrame:
    """A list of pairs that the user gives beside the ties."""
    own = for_side_file(options)
    return tables.edge_list(tables.side_table(source, own, f"The list of {what}"), own, node_ids, wave)


def covariate_in(source: Any, options: Options) -> Any:
    """A covariate given as the path of a matrix, or else as it is."""
    if not files.is_path(source):
        return source
    own = for_side_file(options)
    table = tables.table_in(files.load(source, own), own, ())
    matrix: Matrix | pd.DataFrame = matrix_text.matrix_in(table, own)[0] if isinstance(table, Grid) else table
    return matrix

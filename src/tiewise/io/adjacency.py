"""Adjacency and affiliation matrices as edge lists."""

from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Flags
from tiewise.data.assembly import DIRECTION_NEEDED
from tiewise.data.covariates import check_numbering
from tiewise.data.graphs import Tables
from tiewise.data.ids import locate
from tiewise.data.limits import check_node_count
from tiewise.data.matrices import Matrix, is_sparse
from tiewise.data.messages import shown, shown_all
from tiewise.errors import DataError
from tiewise.io.options import Options


def settled(matrix: Matrix, blank: Flags | None, options: Options, what: str) -> Matrix:
    """Decide what empty cells mean. `blank` marks those of a file; in memory they are all NaN."""
    if is_sparse(matrix.values) or matrix.values.dtype.kind != "f":
        return matrix
    values, rule = matrix.values, options.get("blank")
    empty = np.isnan(values) if blank is None else blank
    off_diagonal = np.ones(values.shape, bool)
    if _is_one_mode(matrix, options) and options.get("loops") != "keep":
        np.fill_diagonal(off_diagonal, False)
    has_zeros = ((values == 0) & off_diagonal).any()
    if rule is None and (doubtful := empty & off_diagonal).any():
        if blank is None and has_zeros:
            rule = "unobserved"
        elif blank is not None and not has_zeros and matrix.rows is not None:
            rule = "absent"
        else:
            i, j = np.unravel_index(doubtful.argmax(), doubtful.shape)
            raise DataError(
                f"{what} has {doubtful.sum():,} empty cells, the first in row {i + 1} and column {j + 1} of "
                "its values. Pass blank='absent' if they mean no tie, or blank='unobserved' if not known."
            )
    return Matrix(np.where(empty, 0, values), matrix.rows, matrix.columns) if rule == "absent" else matrix


def _is_one_mode(matrix: Matrix, options: Options) -> bool:
    """With bipartite=True the rows and columns are the modes. Otherwise both list every node."""
    return options.get("bipartite") is not True and (
        "bipartite" not in options or matrix.values.shape[0] == matrix.values.shape[1]
    )


def matrix_tables(
    matrix: Matrix, options: Options, what: str, node_ids: pd.Index | None, start: int
) -> Tables:
    """A bare matrix takes its ids from the node table, or else counts them from `start`."""
    n_rows, n_columns = matrix.values.shape
    check_node_count(max(n_rows, n_columns), what)
    shares_labels = matrix.rows is None or (locate(matrix.rows, matrix.columns) >= 0).any()
    one_mode = _is_one_mode(matrix, options) and (shares_labels or "bipartite" not in options)
    if one_mode and n_rows != n_columns:
        raise DataError(
            f"{what} has {n_rows:,} rows and {n_columns:,} columns of values, but an adjacency matrix is "
            "square. Pass bipartite=True if rows and columns are two modes, or layout='edges' for edges."
        )
    i, j, values = _filled_cells(matrix.values)
    if matrix.rows is None or matrix.columns is None:
        ids = _bare_ids(matrix, n_rows + n_columns * (not one_mode), what, node_ids, start)
    elif one_mode:
        ids, j = matrix.rows, _column_places(matrix.rows, matrix.columns, what)[j]
    elif shares_labels:
        both = matrix.columns[locate(matrix.rows, matrix.columns) >= 0]
        raise DataError(
            f"{what} labels both rows and columns {shown_all(both)}. Two modes need distinct ids."
        )
    else:
        ids = matrix.rows.append(matrix.columns)
    cells = pd.DataFrame({"i": i, "j": j if one_mode else j + n_rows, "value": values})
    directed = options.get("directed", False if options.get("bipartite") else None)
    if directed is None:
        raise DataError(DIRECTION_NEEDED)
    if one_mode and not directed:
        cells = _undirected(cells, ids, options.get("symmetrize"), what)
    elif "symmetrize" in options:
        raise DataError("symmetrize= makes a one-mode network undirected, so it needs directed=False.")
    return _tables(cells, ids, directed, None if one_mode else n_rows, options.get("weight"))


def _filled_cells(values: Any) -> tuple[Any, Any, Any]:
    if not is_sparse(values):
        i, j = np.nonzero(values)
        return i, j, values[i, j].astype(float)
    cells = values.tocoo(copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    return cells.row, cells.col, cells.data.astype(float)


def _bare_ids(matrix: Matrix, n: int, what: str, node_ids: pd.Index | None, start: int) -> pd.Index:
    if node_ids is None:
        return pd.Index(np.arange(start, start + n))
    if len(node_ids) != n:
        raise DataError(
            f"{what} has no labels, so its {n:,} nodes must be the rows of the node table, in order. "
            f"That table has {len(node_ids):,}."
        )
    if matrix.numbered:
        check_numbering(node_ids, what)
    return node_ids


def _column_places(rows: pd.Index, columns: pd.Index, what: str) -> Any:
    places = locate(rows, columns)
    if (places < 0).any():
        raise DataError(
            f"{what} has columns labelled {shown_all(columns[places < 0])}, but no such rows; its rows are "
            f"{shown_all(rows)}. Label both sides alike, or pass bipartite=True if they are two modes."
        )
    return places


def _undirected(cells: pd.DataFrame, ids: pd.Index, rule: str | None, what: str) -> pd.DataFrame:
    """One value for each pair. Under a rule, an unknown side counts only if the known one does not decide."""
    upper = cells[cells["i"] < cells["j"]].set_index(["i", "j"])["value"]
    lower = cells[cells["i"] > cells["j"]].set_index(["j", "i"])["value"].rename_axis(["i", "j"])
    pairs = upper.index.union(lower.index)
    a, b = (side.reindex(pairs, fill_value=0).to_numpy() for side in (upper, lower))
    if rule is None and (differs := ~np.isclose(a, b, rtol=1e-9, atol=0, equal_nan=True)).any():
        first = differs.argmax()
        i, j = (shown(ids[end]) for end in pairs[first])
        raise DataError(
            f"{what} is {a[first]:.10g} for ({i}, {j}) but {b[first]:.10g} for ({j}, {i}); pairs that "
            f"disagree: {differs.sum():,}. Pass directed=True, or symmetrize='either' for a tie if either "
            "side has one, or symmetrize='both' for a tie only if both do."
        )
    if rule == "either":
        value = np.where(a == 0, b, np.where(b == 0, a, np.fmax(a, b)))
    else:
        value = np.where((a == 0) | (b == 0), 0, np.minimum(a, b))
    merged = pairs.to_frame(index=False).assign(value=value)
    return pd.concat([merged[value != 0], cells[cells["i"] == cells["j"]]])


def _tables(cells: pd.DataFrame, ids: pd.Index, directed: bool, bipartite: int | None, weight: Any) -> Tables:
    pairs = pd.DataFrame(
        {"source": ids[cells["i"]], "target": ids[cells["j"]]}, index=cells["i"].to_numpy() + 1
    )
    known = cells["value"].notna().to_numpy()
    edges, values = pairs[known], cells["value"].to_numpy()[known]
    if isinstance(weight, str) or (values != 1).any():
        whole = ((values == values.round()) & (abs(values) < 2**53)).all()
        name = weight if isinstance(weight, str) else "weight"
        edges = edges.assign(**{name: values.astype(np.int64) if whole else values})
    return Tables(edges, pd.DataFrame({"id": ids}), directed, bipartite, pairs[~known])

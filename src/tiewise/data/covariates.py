"""Dyadic covariates, put in node order."""

from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.ids import locate
from tiewise.data.limits import check_matrix_size
from tiewise.data.matrices import Matrix, is_sparse
from tiewise.data.messages import shown, shown_all
from tiewise.errors import DataError


def aligned(
    matrix: Matrix,
    ids: pd.Index,
    directed: bool,
    bipartite: int | None,
    what: str,
    given_order: pd.Index,
    loops: bool,
) -> Floats:
    """A new array of finite numbers: n x n, or n1 x n2 for two modes.

    A matrix without labels is taken to follow `given_order`, the order of the user's node table.
    Its diagonal may be blank unless there are `loops`, whose values it holds.
    """
    row_ids, column_ids = (ids, ids) if bipartite is None else (ids[:bipartite], ids[bipartite:])
    check_matrix_size((len(row_ids), len(column_ids)), what, "Use node attributes in its place.")
    rows, columns = matrix.rows, matrix.columns
    if rows is None or columns is None:
        if matrix.numbered:
            check_numbering(given_order, what)
        rows, columns = _implied_labels(matrix.values.shape, given_order, row_ids, column_ids, what)
    values = matrix.values
    if bipartite is not None and not _covers(rows, row_ids) and _covers(columns, row_ids):
        values, rows, columns = values.T, columns, rows

    block = _block(values, _places(rows, row_ids, "row", what), _places(columns, column_ids, "column", what))
    if bipartite is None and not loops:
        np.fill_diagonal(block, np.nan_to_num(block.diagonal(), posinf=0, neginf=0))
    _check_finite(block, row_ids, column_ids, what)
    if directed:
        return block
    if bipartite is None:
        _check_symmetric(block, block.T, ids, ids, what)
        return block if np.array_equal(block, block.T) else (block + block.T) / 2
    if _covers(rows, column_ids) and _covers(columns, row_ids):
        mirror = _block(values, locate(rows, column_ids), locate(columns, row_ids))
        _check_symmetric(block, mirror.T, row_ids, column_ids, what)
    return block


def check_numbering(ids: pd.Index, what: str) -> None:
    """Refuse pandas' default labels where reading them as ids and as positions would differ."""
    places = locate(ids, pd.RangeIndex(len(ids)))
    if (places >= 0).all() and (places != np.arange(len(ids))).any():
        raise DataError(
            f"{what} is labelled 0, 1, 2, ..., which could be positions or the node ids, and those are in "
            "another order. Pass frame.to_numpy() for positions, or frame.rename(index=str) for ids."
        )


def _implied_labels(
    shape: tuple[int, int], order: pd.Index, row_ids: pd.Index, column_ids: pd.Index, what: str
) -> tuple[pd.Index, pd.Index]:
    n = len(order)
    if shape == (n, n):
        return order, order
    if shape == (len(row_ids), len(column_ids)):
        return row_ids, column_ids
    by_mode = f" or {len(row_ids)} x {len(column_ids)}" if len(row_ids) < n else ""
    raise DataError(
        f"{what} is {shape[0]} x {shape[1]}, but the network needs {n} x {n}{by_mode}, in node order. "
        "A frame with node ids on its rows and columns is matched by id, and may hold other nodes too."
    )


def _covers(labels: pd.Index, ids: pd.Index) -> bool:
    return bool((locate(labels, ids) >= 0).all())


def _places(labels: pd.Index, ids: pd.Index, side: str, what: str) -> Ints:
    places = locate(labels, ids)
    if (places < 0).any():
        raise DataError(
            f"{what} has no {side} for the nodes {shown_all(ids[places < 0])}. Its {side}s are labelled "
            f"{shown_all(labels)}. Label them with node ids, or pass a bare array in node order."
        )
    return places


def _block(values: Any, rows: Ints, columns: Ints) -> Floats:
    block = values[rows][:, columns].toarray() if is_sparse(values) else values[np.ix_(rows, columns)]
    return np.ascontiguousarray(block, np.float64)


def _check_finite(block: Floats, row_ids: pd.Index, column_ids: pd.Index, what: str) -> None:
    odd = ~np.isfinite(block)
    if odd.any():
        i, j = np.unravel_index(odd.argmax(), odd.shape)
        raise DataError(
            f"{what} is {block[i, j]} for the pair ({shown(row_ids[i])}, {shown(column_ids[j])}); cells "
            f"without a finite number: {odd.sum():,}. Fill them in, or leave those nodes out with subnetwork."
        )


def _check_symmetric(block: Floats, mirror: Floats, rows: pd.Index, columns: pd.Index, what: str) -> None:
    """Allow for rounding, as in a computed matrix of correlations or distances."""
    if np.array_equal(block, mirror):
        return
    differs = ~np.isclose(block, mirror, rtol=1e-9, atol=0)
    if differs.any():
        i, j = np.unravel_index(differs.argmax(), differs.shape)
        a, b = shown(rows[i]), shown(columns[j])
        raise DataError(
            f"{what} is {block[i, j]:.10g} for ({a}, {b}) but {mirror[i, j]:.10g} for ({b}, {a}), and the "
            "network is undirected. Make it symmetric: m + m.T if only one side is filled in."
        )

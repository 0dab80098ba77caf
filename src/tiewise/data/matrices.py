"""Matrices in memory, with or without labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from tiewise.arrays import Ints
from tiewise.data.frames import as_pandas, is_frame
from tiewise.data.ids import as_index, locate
from tiewise.data.limits import check_node_count
from tiewise.data.messages import shown, shown_all
from tiewise.errors import DataError


@dataclass(frozen=True)
class Matrix:
    """A NumPy or SciPy sparse array of numbers, and the ids on its sides if it has any.

    `numbered` marks a frame with only pandas' default labels, which may or may not be meant as ids.
    """

    values: Any
    rows: pd.Index | None = None
    columns: pd.Index | None = None
    numbered: bool = False


def is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr")


def sparse_matrix(n: int, directed: bool, ties: Ints, values: Any, unobserved: Ints) -> Any:
    pairs = np.concatenate([ties, unobserved])
    cells = np.append(pd.Series(values).to_numpy(float, na_value=np.nan), np.full(len(unobserved), np.nan))
    if not directed:
        apart = pairs[:, 0] != pairs[:, 1]
        pairs, cells = np.concatenate([pairs, pairs[apart, ::-1]]), np.append(cells, cells[apart])
    return csr_array((cells, tuple(pairs.T)), shape=(n, n))


def as_matrix(source: Any, what: str) -> Matrix:
    if isinstance(source, Matrix):
        return source
    if is_frame(source):
        return _from_frame(as_pandas(source, what), what)
    if is_sparse(source):
        check_node_count(max(source.shape), what)
    try:
        values = source.tocsr() if is_sparse(source) else _numbers(source)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must be a matrix of numbers, a frame or a network: {error}") from error
    if values.ndim != 2:
        raise DataError(f"{what} must have rows and columns, but its shape is {values.shape}.")
    return Matrix(values)


def _numbers(source: Any) -> Any:
    if np.ma.is_masked(source):
        return source.astype(float).filled(np.nan)
    values = np.asarray(source)
    return values if values.dtype.kind in "iubf" else values.astype(object).astype(float)


def _from_frame(frame: pd.DataFrame, what: str) -> Matrix:
    rows, columns = (None if is_numbering(axis) else as_index(axis) for axis in frame.axes)
    if rows is None and columns is not None and frame.shape[1] > 1 and _leads_with_labels(frame):
        rows, columns, frame = as_index(frame.iloc[:, 0]), columns[1:], frame.iloc[:, 1:]
    if frame.shape[0] == frame.shape[1] and (rows is None) != (columns is None):
        labelled = columns if rows is None else rows
        numbered = as_index(frame.index if rows is None else frame.columns)
        # Labels 0, 1, 2 in any order on one side make the numbers on the other side ids as well.
        other = numbered if (locate(numbered, labelled) >= 0).all() else labelled
        rows, columns = (other, labelled) if rows is None else (labelled, other)
    elif rows is not None or columns is not None:
        rows = as_index(frame.index) if rows is None else rows
        columns = as_index(frame.columns) if columns is None else columns
    for side, labels in (("row", rows), ("column", columns)):
        if labels is not None and labels.has_duplicates:
            raise DataError(
                f"{what} has more than one {side} labelled {shown_all(labels[labels.duplicated()].unique())}."
            )
    return Matrix(_cells(frame, rows, what), rows, columns, numbered=rows is None)


def is_numbering(axis: pd.Index) -> bool:
    """Whether an axis has only the numbers that pandas gives to one without labels."""
    return isinstance(axis, pd.RangeIndex) and axis.start == 0 and axis.step == 1


def _leads_with_labels(frame: pd.DataFrame) -> bool:
    first = frame.iloc[:, 0]
    if not pd.api.types.is_numeric_dtype(first):
        return bool(pd.to_numeric(first, errors="coerce").isna().all()) or frame.shape[1] == len(frame) + 1
    rest = as_index(frame.columns[1:])
    return rest.is_unique and first.is_unique and bool((locate(rest, first) >= 0).all())


def _cells(frame: pd.DataFrame, rows: pd.Index | None, what: str) -> Any:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        return frame.to_numpy()
    numbers = frame.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(odd := np.argwhere(np.isnan(numbers) & frame.notna().to_numpy(bool))):
        i, j = odd[0]
        row = (frame.index if rows is None else rows)[i]
        raise DataError(
            f"{what} holds {shown(frame.iat[i, j])} in row {shown(row)}, column {shown(frame.columns[j])}. "
            "Every cell must be a number, but for the node ids in the first row and the first column."
        )
    return numbers

"""Any table in memory as a pandas frame."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
lazy import narwhals.stable.v2 as nw

from tiewise.data.messages import shown_all
from tiewise.errors import DataError


def is_frame(table: Any) -> bool:
    """Whether this is a data frame of pandas, polars, Arrow or the like."""
    if isinstance(table, pd.DataFrame | np.ndarray | pd.Series | pd.Index | Mapping | Sequence):
        return isinstance(table, pd.DataFrame)
    return isinstance(nw.from_native(table, pass_through=True), nw.DataFrame | nw.LazyFrame)


def as_frame(table: Any, what: str) -> pd.DataFrame:
    """A frame of any library, a mapping of columns, or rows, with distinct text labels on its columns."""
    frame = as_pandas(table, what)
    labels = pd.Index([str(label) for label in frame.columns])
    if labels.has_duplicates:
        repeats = shown_all(labels[labels.duplicated()].unique())
        raise DataError(f"{what} has more than one column named {repeats}. Rename or remove the others.")
    return frame.set_axis(labels, axis=1)


def as_pandas(table: Any, what: str) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, str | bytes | PathLike):
        raise DataError(f"{what} is a file name or text, not a table. Read files with tiewise.read_network.")
    if is_frame(table):
        return _from_other_library(table)
    if not isinstance(table, Iterable):
        raise DataError(f"{what} must be a data frame or a list of rows, not {type(table).__name__}.")
    try:
        if isinstance(table, Mapping | np.ndarray | pd.Series):
            return pd.DataFrame(table)
        return pd.DataFrame(list(table))
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} is not a table: {error}") from error


def _from_other_library(table: Any) -> pd.DataFrame:
    """Convert column by column, which needs no Arrow and keeps integers with nulls exact."""
    frame = nw.from_native(table)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    columns: dict[str, Any] = {}
    for column in frame.iter_columns():
        if isinstance(column.dtype, nw.Enum):
            columns[column.name] = pd.Categorical(column.to_list(), list(column.dtype.categories))
        elif column.null_count() and (column.dtype.is_integer() or column.dtype == nw.Boolean):
            columns[column.name] = pd.array(column.to_list())
        else:
            columns[column.name] = column.to_numpy()
    return pd.DataFrame(columns)


def attribute_columns(frame: pd.DataFrame, reserved: tuple[str, ...], what: str) -> pd.DataFrame:
    """The columns after the leading ones, which take the `reserved` names in tables that tiewise returns."""
    attributes = frame.iloc[:, len(reserved) :]
    if clashes := [name for name in reserved if name in attributes]:
        leading = shown_all(frame.columns[: len(reserved)])
        raise DataError(
            f"{what} has node ids in front ({leading}), yet a later column is named {shown_all(clashes)}. "
            f"Put {' and '.join(reserved)} first, or rename that column."
        )
    return attributes

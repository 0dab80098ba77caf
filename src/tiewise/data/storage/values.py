"""How the values of Python, NumPy, pandas and SciPy are saved, each with its type."""

import datetime
import decimal
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array

from tiewise.data.frames import as_pandas, is_frame
from tiewise.data.matrices import is_sparse
from tiewise.data.storage.codec import is_a, register, register_all


def _as_text(name: str, cls: type, spell: Callable[[Any], str], read: Callable[[str], Any]) -> None:
    register(name, cls, lambda value: {"text": spell(value)}, lambda text: read(text))


def _as_items(name: str, cls: type) -> None:
    register(name, cls, lambda value: {"items": [*value]}, lambda items: cls(items))


def _as_attributes(name: str, cls: type, *attributes: str) -> None:
    register(
        name,
        cls,
        lambda value: {attribute: getattr(value, attribute) for attribute in attributes},
        lambda **parts: cls(*(parts[attribute] for attribute in attributes)),
    )


def _objects(items: list[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items))


def _column(column: pd.Series | pd.Index) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _coded_parts(column: Any) -> dict[str, Any]:
    """A column of one of pandas' own types, as its distinct values and a code for each row."""
    codes, distinct = pd.factorize(column)
    return {"dtype": str(column.dtype), "distinct": distinct.tolist(), "codes": codes}


def _coded(dtype: str, distinct: list[Any], codes: np.ndarray) -> Any:
    return pd.Series(distinct, dtype=dtype).array.take(codes, allow_fill=True)


def _index(values: Any, name: Any) -> pd.Index:
    return pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)


def _series(values: Any, index: pd.Index, name: Any = None) -> pd.Series:
    return pd.Series(values, index, values.dtype, name)


def _frame_parts(table: Any) -> dict[str, Any]:
    frame = as_pandas(table, "A table")
    columns = [_column(column) for _, column in frame.items()]
    return {"index": frame.index, "names": frame.columns, "columns": columns}


def _frame(index: pd.Index, names: pd.Index, columns: list[Any]) -> pd.DataFrame:
    rows = pd.RangeIndex(len(index))
    frame = pd.DataFrame({place: _series(values, rows) for place, values in enumerate(columns)}, rows)
    return frame.set_axis(index).set_axis(names, axis=1)


def _sparse_parts(matrix: Any) -> dict[str, Any]:
    cells = matrix.tocoo()
    return {"shape": [*cells.shape], "rows": cells.row, "columns": cells.col, "values": cells.data}


def _sparse(shape: list[int], rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Any:
    return coo_array((values, (rows, columns)), tuple(shape))


def _scalar(dtype: str, text: str) -> Any:
    return np.bool_(text == "True") if dtype == "|b1" else np.array(text, dtype)[()]


_as_text("float", float, repr, float)
_as_text("bytes", bytes, bytes.hex, bytes.fromhex)
_as_text("decimal", decimal.Decimal, str, decimal.Decimal)
_as_text("uuid", uuid.UUID, str, uuid.UUID)
_as_text("date", datetime.date, datetime.date.isoformat, datetime.date.fromisoformat)
_as_text("time", datetime.time, datetime.time.isoformat, datetime.time.fromisoformat)
_as_text("datetime", datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat)
_as_text("timestamp", pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp)
_as_text("duration", pd.Timedelta, str, pd.Timedelta)
_as_items("tuple", tuple)
_as_items("set", set)
_as_items("frozenset", frozenset)
_as_attributes("timedelta", datetime.timedelta, "days", "seconds", "microseconds")
_as_attributes("range", range, "start", "stop", "step")
_as_attributes("interval", pd.Interval, "left", "right", "closed")
_as_attributes("range index", pd.RangeIndex, "start", "stop", "step")
register("NA", type(pd.NA), lambda _: {}, lambda: pd.NA)
register("NaT", type(pd.NaT), lambda _: {}, lambda: pd.NaT)
register("period", pd.Period, lambda period: {"value": str(period), "freq": period.freqstr})
register(
    "categorical",
    pd.Categorical,
    lambda column: {"codes": column.codes, "categories": column.categories, "ordered": column.ordered},
    pd.Categorical.from_codes,
)
register(
    "objects",
    np.ndarray,
    lambda array: {"shape": [*array.shape], "items": array.ravel().tolist()},
    lambda shape, items: _objects(items).reshape(shape),
)
register("column", pd.Series, lambda s: {"values": _column(s), "index": s.index, "name": s.name}, _series)
register_all("frame", is_frame, _frame_parts, _frame)
register_all("index", is_a(pd.Index), lambda index: {"values": _column(index), "name": index.name}, _index)
register_all("coded", is_a(pd.api.extensions.ExtensionArray), _coded_parts, _coded)
register_all(
    "mapping", is_a(Mapping), lambda d: {"pairs": [*map(list, d.items())]}, lambda pairs: dict(pairs)
)
register_all(
    "scalar", is_a(np.generic), lambda value: {"dtype": value.dtype.str, "text": str(value)}, _scalar
)
register_all("sparse", is_sparse, _sparse_parts, _sparse)

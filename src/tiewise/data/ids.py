"""Users' node ids: checking them, and finding them again."""

import re
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.data.messages import rows
from tiewise.errors import DataError

_LARGEST_EXACT_FLOAT = 2**53
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def id_column(column: pd.Series, what: str) -> pd.Series:
    """A column of ids with none absent, and whole numbers as integers."""
    if column.dtype == np.int64:
        return column
    absent = column.isna()
    texts = column.array.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    if not pd.api.types.is_numeric_dtype(texts) and (texts == "").any():
        absent |= column == ""
    if absent.any():
        raise DataError(
            f"{what} has no node id in {rows(column.index[absent])}. Fill in or remove those rows; "
            "a node without ties belongs in the node table. If an id is the text 'NA', read the file "
            "with tiewise.read_network, which keeps ids as written."
        )
    if column.dtype == object:
        if not all(map(pd.api.types.is_hashable, column)):
            raise DataError(f"{what} has lists or other containers as node ids. Use text or integers.")
        column = column.infer_objects()
    if column.dtype.kind == "f" and (column == column.round()).all():
        if (rounded := column.abs() >= _LARGEST_EXACT_FLOAT).any():
            raise DataError(
                f"{what} holds ids as floating-point numbers too large to be exact, in "
                f"{rows(column.index[rounded])}. Load the ids as text or as integers."
            )
        return column.astype(np.int64)
    fits = column.dtype.kind == "i" or (column.dtype.kind == "u" and not (column >= 2**63).any())
    return column.astype(np.int64) if fits else column


def in_use(column: pd.Series, *alike: pd.Series) -> pd.Index:
    """The values that occur in a column, or in any of several with the same categories."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return as_index(pd.unique(column))
    used = np.zeros(len(column.array.categories) + 1, bool)
    for coded in (column, *alike):
        used[coded.array.codes] = True
    return as_index(column.array.categories[used[:-1]])


def as_index(labels: Any) -> pd.Index:
    """A flat, unnamed index of its own, also of tuples or categories."""
    if isinstance(labels, pd.MultiIndex):
        labels = labels.to_flat_index()
    if isinstance(labels, pd.Series) and isinstance(labels.dtype, pd.CategoricalDtype) and not labels.hasnans:
        return labels.array.categories.take(labels.array.codes).rename(None)
    index = pd.Index(labels, tupleize_cols=False, copy=True).rename(None)
    return index.astype(index.categories.dtype) if isinstance(index, pd.CategoricalIndex) else index


def distinct(ids: pd.Index) -> pd.Index:
    """Each id once, in order. The index's own method would first make a Python object of every text."""
    return as_index(pd.unique(ids.array)) if _in_arrow(ids) else ids.unique()


def spelling(label: Any) -> str:
    """An id as a file would hold it, so that 7, 7.0 and '7' are one node and '007' is another."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def is_integer(text: str) -> bool:
    """Whether a text is an integer that would be written back just so."""
    return bool(_INTEGER.fullmatch(text))


def distinct_ids(*columns: pd.Series) -> pd.Index:
    """The ids that occur, sorted so that the order of rows has no effect on a result."""
    if (span := _small_range(*columns)) is not None:
        seen = np.zeros(span, bool)
        for column in columns:
            seen[column.to_numpy()] = True
        return pd.Index(np.flatnonzero(seen))
    if _in_arrow(*columns):
        return in_use(pd.concat(columns, ignore_index=True)).sort_values()
    first, *others = [in_use(*columns)] if _share_categories(*columns) else map(in_use, columns)
    for other in others:
        first = first.append(other[locate(first, other) < 0])
    if first.dtype != object or pd.api.types.infer_dtype(first) == "string":
        return first.sort_values()
    return as_index(sorted(first, key=lambda id: (0, id) if isinstance(id, Integral) else (1, str(id))))


def _share_categories(*columns: pd.Series) -> bool:
    return all(isinstance(column.dtype, pd.CategoricalDtype) for column in columns) and all(
        column.array.categories.equals(columns[0].array.categories) for column in columns[1:]
    )


def locate(ids: pd.Index, labels: pd.Series | pd.Index) -> Ints:
    """The position of each label among the ids, by value or else by spelling; -1 where there is none."""
    if isinstance(labels.dtype, pd.CategoricalDtype):
        by_code = np.append(locate(ids, labels.array.categories), np.int32(-1))
        return np.asarray(by_code[labels.array.codes])
    if (span := _small_range(ids, labels)) is not None:
        table = np.full(span, -1, np.int32)
        table[ids.to_numpy()] = np.arange(len(ids))
        return np.asarray(table[np.asarray(labels)])
    if isinstance(labels, pd.Index) and ids.dtype == labels.dtype == "str" and ids.equals(labels):
        return np.arange(len(ids), dtype=np.int32)
    if _in_arrow(ids, labels) and 8 * len(labels) > len(ids):
        # pandas would first make a Python object of every text.
        codes = pd.factorize(ids.append(pd.Index(labels)))[0][len(ids) :]
        return np.where(codes < len(ids), codes, -1).astype(np.int32)
    found: Ints = ids.get_indexer(labels).astype(np.int32)
    lost = found < 0
    if lost.any():
        found[lost] = _locate_by_spelling(ids, labels[lost])
    return found


def locate_ends(ids: pd.Index, sources: pd.Series, targets: pd.Series) -> tuple[Ints, Ints]:
    """The same for an edge list's two columns, with one look-up where they are of a kind."""
    if _share_categories(sources, targets):
        by_code = locate(ids, sources.array.categories)
        return by_code[sources.array.codes], by_code[targets.array.codes]
    if _in_arrow(ids, sources, targets):
        both = locate(ids, pd.concat([sources, targets], ignore_index=True))
        return both[: len(sources)], both[len(sources) :]
    return locate(ids, sources), locate(ids, targets)


def _in_arrow(*columns: pd.Series | pd.Index) -> bool:
    """Whether all are text that pandas keeps in Arrow arrays."""
    return all(isinstance(c.dtype, pd.StringDtype) and c.dtype.storage == "pyarrow" for c in columns)


def _locate_by_spelling(ids: pd.Index, labels: pd.Series | pd.Index) -> Any:
    kinds = {pd.api.types.infer_dtype(side) for side in (ids, labels)}
    if kinds in ({"string"}, {"integer"}):
        return -1
    texts = [spelling(label) for label in labels]
    if ids.dtype == np.int64:
        plain = np.array([is_integer(text) for text in texts])
        numbers = [int(text) if is_plain else 0 for text, is_plain in zip(texts, plain, strict=True)]
        return np.where(plain, ids.get_indexer(numbers), -1)
    places = {spelling(id): place for place, id in enumerate(ids)}
    return [places.get(text, -1) for text in texts]


def _small_range(*columns: pd.Series | pd.Index) -> int | None:
    """The length of a lookup table for these ids, if they are small integers: far faster than hashing."""
    if not all(column.dtype == np.int64 and len(column) for column in columns):
        return None
    # Seen as unsigned, a negative id is too large.
    span = max(int(column.to_numpy().view(np.uint64).max()) for column in columns) + 1
    return span if span <= 4 * sum(map(len, columns)) else None

"""Columns of attributes: putting new ones in node order, and comparing them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data import roster
from tiewise.data.ids import as_index, locate
from tiewise.data.matrices import is_numbering
from tiewise.data.messages import shown_all
from tiewise.errors import DataError


def in_node_order(ids: pd.Index, table: Any, columns: Mapping[str, Any]) -> dict[str, pd.Series]:
    """The columns of a node table and further single columns, each with one value a node."""
    if "id" in columns:
        raise DataError("'id' names the node ids, so an attribute needs another name.")
    ordered = {}
    if table is not None:
        given = roster.from_table(table)
        ordered = dict(_by_id(ids, given.ids, given.attributes, "The node table").items())
    return ordered | {
        name: _column(ids, values, f"The attribute {name!r}") for name, values in columns.items()
    }


def _column(ids: pd.Index, values: Any, what: str) -> pd.Series:
    if isinstance(values, Mapping):
        return _by_id(ids, as_index(list(values)), pd.Series(list(values.values())), what)
    if isinstance(values, pd.Series) and not is_numbering(values.index):
        return _by_id(ids, as_index(values.index), values, what)
    if np.shape(np.asarray(values, object)) != (len(ids),):
        raise DataError(f"{what} needs one value for each of the {len(ids):,} nodes, or a dict by node id.")
    return pd.Series(values, copy=True)


def _by_id(ids: pd.Index, labels: pd.Index, values: Any, what: str) -> Any:
    if labels.has_duplicates:
        raise DataError(f"{what} lists {shown_all(labels[labels.duplicated()].unique())} more than once.")
    places = locate(labels, ids)
    if (places < 0).any():
        raise DataError(
            f"{what} has nothing for the nodes {shown_all(ids[places < 0])}; its ids are {shown_all(labels)}"
            ". List every node, with a blank or None where a value is not known."
        )
    return values.iloc[places].reset_index(drop=True)


def python_values(column: pd.Series) -> list[Any]:
    """Plain Python objects, with `None` for every kind of missing value."""
    values = (value.item() if isinstance(value, np.generic) else value for value in column.tolist())
    return [None if absent else value for value, absent in zip(values, column.isna(), strict=True)]


def same_content(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether two tables hold the same values under the same names, however pandas stores them."""
    return set(first) == set(second) and all(
        first[name].equals(second[name]) or python_values(first[name]) == python_values(second[name])
        for name in first
    )

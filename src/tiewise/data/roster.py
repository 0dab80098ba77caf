"""The nodes of a network: who they are, their order, and their modes."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Ints
from tiewise.data.frames import as_frame, attribute_columns
from tiewise.data.ids import as_index, distinct, distinct_ids, id_column, locate
from tiewise.data.messages import rows, shown_all, warn, warn_of_lookalikes
from tiewise.errors import DataError, listing, suggestion

Unknown = Literal["error", "add", "drop"]


@dataclass(frozen=True)
class Roster:
    """Node ids and attributes, first mode first."""

    ids: pd.Index
    attributes: pd.DataFrame
    bipartite: int | None = None

    def reordered(self, order: Ints, bipartite: int | None) -> Roster:
        return Roster(self.ids[order], self.attributes.iloc[order].reset_index(drop=True), bipartite)

    def extended(self, ids: pd.Index) -> Roster:
        """With further nodes, whose attributes are missing."""
        everyone = self.ids.append(ids)
        return replace(self, ids=everyone, attributes=with_gaps(self.attributes, range(len(everyone))))


def with_gaps(table: pd.DataFrame, labels: Any) -> pd.DataFrame:
    """The rows with these labels, blank where there is none, without turning integers into floats."""
    if not pd.Index(labels).isin(table.index).all():
        exact = [name for name, dtype in table.dtypes.items() if dtype.kind in "iub"]
        table = table.astype(dict(table[exact].convert_dtypes().dtypes)) if exact else table
    return table.reindex(labels).reset_index(drop=True)


def from_table(nodes: Any) -> Roster:
    """The roster that a node table, or a plain list of ids, fixes."""
    table = as_frame(sorted(nodes, key=str) if isinstance(nodes, set) else nodes, "The node table")
    if table.shape[1] == 0:
        raise DataError("The node table has no columns. Its first column must hold the node ids.")
    column = id_column(table.iloc[:, 0], "The node table")
    ids = as_index(column)
    if str(table.index.name).lower() == "id" and not ids.equals(table.index):
        raise DataError(
            "The node table has its ids in the index, not in the first column. Use reset_index()."
        )
    if len(distinct(ids)) < len(ids):
        raise DataError(
            f"The node table lists {shown_all(ids[ids.duplicated()].unique())} more than once, in "
            f"{rows(table.index[ids.duplicated(keep=False)])}. Its first column, {table.columns[0]!r}, "
            "must hold the node ids, one row for each."
        )
    attributes = attribute_columns(table, ("id",), "The node table")
    return Roster(ids, attributes.reset_index(drop=True).copy())


def from_ends(*ends: pd.Series) -> Roster:
    """The roster when there is no node table: everyone who is named."""
    ids = distinct_ids(*ends)
    if len(ids):
        warn(
            f"With no node table, isolates cannot be known: the network has only the {len(ids):,} nodes "
            "that its edges name. Pass nodes= to list everyone; leaving isolates out biases a model."
        )
    warn_of_lookalikes(ids, "The edge list has separate nodes")
    return Roster(ids, pd.DataFrame(index=range(len(ids))))


def with_modes(roster: Roster, bipartite: Any, sources: pd.Series, targets: pd.Series) -> Roster:
    """Put the first mode first, keeping the order within each mode."""
    if bipartite is None or bipartite is False:
        return roster
    n = len(roster.ids)
    if bipartite is True:
        first = _first_mode_by_end(roster.ids, sources, targets)
    elif isinstance(bipartite, str):
        first = _first_mode_by_column(roster, bipartite)
    elif isinstance(bipartite, Integral) and 0 < int(bipartite) < n:
        first = np.arange(n) < int(bipartite)
    else:
        raise DataError(
            f"bipartite={bipartite!r} is not understood. Give the node column that names the mode, the "
            f"number of first-mode nodes (1 to {n - 1:,}), or True if the first column of edges is that mode."
        )
    return roster.reordered(np.argsort(~first, kind="stable"), int(first.sum()))


def _first_mode_by_end(ids: pd.Index, sources: pd.Series, targets: pd.Series) -> Flags:
    first, second = (np.isin(np.arange(len(ids)), locate(ids, end)) for end in (sources, targets))
    if (first & second).any():
        raise DataError(
            f"These ids stand in both columns of the two-mode edge list: {shown_all(ids[first & second])}. "
            "Give the two modes distinct ids, or name the node column that holds the mode in bipartite=."
        )
    if (neither := ~first & ~second).any():
        raise DataError(
            f"These nodes have no ties, so their mode cannot be told: {shown_all(ids[neither])}. "
            "Name the node column that holds the mode in bipartite=."
        )
    return first


def _first_mode_by_column(roster: Roster, name: str) -> Flags:
    known = list(roster.attributes)
    if name not in known:
        has = f"It has {listing(known)}." if known else "Pass nodes= with a column that holds the mode."
        raise DataError(f"The node table has no column {name!r} for the mode.{suggestion(name, known)} {has}")
    modes = roster.attributes[name]
    if modes.isna().any():
        raise DataError(f"Column {name!r} gives no mode for {shown_all(roster.ids[modes.isna()])}.")
    kinds = modes.astype(str).unique()
    if len(kinds) != 2:
        raise DataError(f"Column {name!r} must name two modes, but holds {len(kinds)}: {listing(kinds)}.")
    first = modes.min() if pd.api.types.is_numeric_dtype(modes) else modes.iloc[0]
    return np.asarray(modes == first, bool)

"""From the rows of an edge list to distinct ties: the rules for weights, loops and repeats."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Ints
from tiewise.data.frames import as_frame, attribute_columns
from tiewise.data.ids import id_column, locate_ends
from tiewise.data.messages import row_noun, rows, shown, shown_all
from tiewise.data.roster import Roster, with_gaps
from tiewise.errors import DataError, listing, suggestion

Loops = Literal["error", "keep", "drop", "attribute"]
Repeated = Literal["error", "merge", "sum", "max", "count"]

_PIECE = 1 << 15
WEIGHT_NAMES = frozenset({"weight", "weights", "value", "strength", "tie"})


def pair_table(table: Any, what: str) -> pd.DataFrame:
    """A table with checked ids in its first two columns, renamed source and target."""
    frame = as_frame(table, what)
    if frame.shape == (0, 0):
        frame = pd.DataFrame({"source": [], "target": []})
    if frame.shape[1] < 2:
        raise DataError(f"{what} needs two columns of node ids, but has only {shown_all(frame.columns)}.")
    if [name.lower() for name in frame.columns[:2]] in (["target", "source"], ["to", "from"]):
        raise DataError(f"{what} has {frame.columns[0]!r} before {frame.columns[1]!r}. Put the sender first.")
    attribute_columns(frame, ("source", "target"), what)
    frame = frame.set_axis(["source", "target", *frame.columns[2:]], axis=1)
    columns = {name: id_column(frame[name], what) for name in ("source", "target")}
    return pd.DataFrame({**frame, **columns}, frame.index, copy=False)


@dataclass(frozen=True)
class Rows:
    """Rows of an edge list, with the positions of their ends. The table's index names them in messages."""

    tails: Ints
    heads: Ints
    attributes: pd.DataFrame

    def __getitem__(self, chosen: Flags | Ints) -> Rows:
        return Rows(self.tails[chosen], self.heads[chosen], self.attributes.iloc[chosen])

    def __len__(self) -> int:
        return len(self.tails)

    def keys(self, n: int, directed: bool) -> Ints:
        tails, heads = self.tails, self.heads
        if not directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        keys: Ints = np.multiply(tails, n, dtype=np.int64)
        keys += heads
        return keys

    def described(self, ids: pd.Index, most: int = 6) -> str:
        pairs = zip(self.attributes.index[:most], ids[self.tails[:most]], ids[self.heads[:most]], strict=True)
        noun = row_noun(self.attributes.index)
        texts = [f"{noun} {row} ({shown(i)}, {shown(j)})" for row, i, j in pairs]
        return ", ".join(texts) + (f" and {len(self) - most:,} more" if len(self) > most else "")


def located(table: pd.DataFrame, roster: Roster, what: str, drop_unknown: bool) -> Rows:
    """Find both ends of each row among the nodes."""
    found = Rows(*locate_ends(roster.ids, table["source"], table["target"]), table.iloc[:, 2:])
    lost = (found.tails < 0) | (found.heads < 0)
    if not lost.any():
        return found
    if drop_unknown:
        return found[~lost]
    strangers = dict.fromkeys([*table["source"][found.tails < 0], *table["target"][found.heads < 0]])
    hint = ""
    for name, column in roster.attributes.select_dtypes("integer").items():
        if column.is_unique and column.isin(list(strangers)).sum() == len(strangers) > 2:
            hint = f" If its ids are the column {name!r}, put that first, or read it with node_id={name!r}."
    raise DataError(
        f"{what} names ids that are not in the node table: {shown_all(strangers)} "
        f"({rows(table.index[lost])}). The node table has {shown_all(roster.ids)}. Correct the ids, or pass "
        "unknown='add' to make them nodes or unknown='drop' to leave those rows out." + hint
    )


def split_unobserved(listed: Rows, weight: str | bool | None, n_dyads: int) -> tuple[Rows, Rows]:
    """Separate ties from unobserved dyads, by the `na` flag and by the weight."""
    unobserved, absent = np.zeros((2, len(listed)), bool)
    if "na" in listed.attributes:
        unobserved = _flags(listed.attributes["na"])
        listed = replace(listed, attributes=listed.attributes.drop(columns="na"))
    if weight is None:
        _refuse_zero_weights(listed.attributes, ~unobserved, lists_every_dyad=len(listed) >= n_dyads > 3)
    elif weight is not False:
        values = weights(listed.attributes, str(weight))
        unobserved = unobserved | values.isna().to_numpy()
        absent = _zeros(values)
    no_tie = unobserved | absent
    return listed[~no_tie] if no_tie.any() else listed, listed[np.flatnonzero(unobserved)]


def _flags(column: pd.Series) -> Flags:
    if (odd := column.notna() & ~column.isin([True, False, 0, 1, ""])).any():
        raise DataError(
            f"The edge column 'na' marks unobserved dyads with TRUE or FALSE, but holds "
            f"{shown_all(column[odd])} in {rows(column.index[odd])}. Rename it if it means something else."
        )
    return np.asarray(column.isin([True, 1]), bool)


def _zeros(column: pd.Series) -> Flags:
    zeros: Flags = (column == 0).to_numpy(bool, na_value=False)
    return zeros


def weights(attributes: pd.DataFrame, name: str) -> pd.Series:
    if name not in attributes:
        has = listing(attributes.columns) or "none"
        raise DataError(f"No edge column is named {name!r}.{suggestion(name, attributes)} There are: {has}.")
    if len(attributes) and not pd.api.types.is_numeric_dtype(attributes[name]):
        raise DataError(f"The weights in {name!r} are not all numbers: {shown_all(attributes[name])}.")
    return attributes[name]


def _refuse_zero_weights(attributes: pd.DataFrame, observed: Flags, lists_every_dyad: bool) -> None:
    for name, column in attributes.select_dtypes(["number", "bool"]).items():
        if (lists_every_dyad or name.lower() in WEIGHT_NAMES) and (zero := _zeros(column) & observed).any():
            raise DataError(
                f"The edge column {name!r} is 0 in {rows(attributes.index[zero])}, which may mean no tie. "
                f"Pass weight={name!r} if it does, or weight=False if every row is a tie."
            )


def check_modes(listed: Rows, roster: Roster, what: str) -> None:
    if roster.bipartite is not None:
        within = (listed.tails < roster.bipartite) == (listed.heads < roster.bipartite)
        if within.any():
            raise DataError(
                f"{what} joins nodes of the same mode in {listed[within].described(roster.ids)}. "
                "Correct those rows or bipartite=, or read the network as one-mode."
            )


def without_loops(listed: Rows, roster: Roster, rule: Loops) -> tuple[Rows, Rows]:
    """The rows that join two nodes, and those that join a node to itself, unless those are kept as ties."""
    loop = listed.tails == listed.heads
    if rule == "keep" or not loop.any():
        return listed, listed[np.arange(0)]
    if rule == "error":
        raise DataError(
            f"The network has self-loops: {listed[loop].described(roster.ids)}. Pass loops='keep' to model them as "
            "ties, loops='drop' to leave them out, or loops='attribute' to keep them as the node attribute 'loop'."
        )
    return listed[~loop], listed[loop]


def with_loop_attributes(roster: Roster, loops: Ints, values: pd.DataFrame) -> Roster:
    """Record which nodes had a loop, and what the loop carried."""
    everyone = np.arange(len(roster.ids))
    added = with_gaps(values.set_axis(loops[:, 0]), everyone).add_prefix("loop_")
    added.insert(0, "loop", np.isin(everyone, loops[:, 0]))
    if clashes := [name for name in added if name in roster.attributes]:
        raise DataError(f"loops='attribute' would overwrite the node column {shown_all(clashes)}. Rename it.")
    return replace(roster, attributes=pd.concat([roster.attributes, added], axis=1))


def as_pairs(keys: Ints, n: int) -> Ints:
    """Turn 64-bit keys into pairs of 32-bit positions in the same memory, which uses the keys up."""
    pairs = keys.view(np.int32).reshape(-1, 2)
    for start in range(0, len(keys), _PIECE):
        piece = slice(start, start + _PIECE)
        tails = keys[piece] // n
        pairs[piece, 0], pairs[piece, 1] = tails, keys[piece] - tails * n
    return pairs


def _sort_with_order(keys: Ints) -> Ints:
    """Sort in place. With each key's row in its low bits, that is several times faster than argsort."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys)
        keys[:] = keys[order]
        return order
    order = np.arange(len(keys))
    keys <<= bits
    keys |= order
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=order)
    keys >>= bits
    return order


def distinct_ties(listed: Rows, ids: pd.Index, directed: bool, rule: Repeated) -> tuple[Ints, pd.DataFrame]:
    """Sorted pairs of positions, each once, and their attributes."""
    ranked, attributes = listed.keys(len(ids), directed), listed.attributes
    if attributes.shape[1]:
        order = _sort_with_order(ranked)
        columns = {name: column.array.take(order) for name, column in attributes.items()}
        attributes = pd.DataFrame(columns, copy=False)
    else:
        ranked.sort()
    again = ranked[1:] == ranked[:-1]
    if again.any() and rule == "error":
        keys = listed.keys(len(ids), directed)
        involved = np.flatnonzero(np.isin(keys, ranked[1:][again]))
        raise _repeats_error(listed[involved[np.argsort(keys[involved], kind="stable")]], ids, directed)
    if again.any() or rule == "count":
        labels = listed.attributes.index
        attributes = _combined(
            attributes.set_axis(labels[order] if attributes.shape[1] else labels), ranked, rule
        )
        ranked = np.delete(ranked, np.flatnonzero(again) + 1)
    return as_pairs(ranked, len(ids)), attributes.reset_index(drop=True)


def _repeats_error(repeats: Rows, ids: pd.Index, directed: bool) -> DataError:
    both_ways = not directed and len(np.unique(repeats.keys(len(ids), True))) == len(repeats)
    cause = "both ways, yet the network is undirected" if both_ways else "more than once"
    return DataError(
        f"Some ties are listed {cause}: {repeats.described(ids)}. Pass repeated='merge' to keep each once, "
        "'sum' or 'max' to combine their values, or 'count' to keep the number of rows as a value"
        + ("; or pass directed=True." if both_ways else ".")
        + (" If the rows are waves, use tiewise.read_panel." if "wave" in repeats.attributes else "")
    )


def _combined(attributes: pd.DataFrame, keys: Ints, rule: Repeated) -> pd.DataFrame:
    groups = attributes.groupby(keys)
    columns = {}
    for name, column in attributes.items():
        if rule in ("sum", "max") and column.dtype.kind in "iuf":
            wide = column.astype(np.int64) if column.dtype.kind in "iu" and not column.hasnans else column
            columns[name] = wide.groupby(keys).agg(rule).mask(column.isna().groupby(keys).any())
        elif (differs := column.astype(str).groupby(keys).transform("nunique") > 1).any():
            raise DataError(
                f"Rows of one tie disagree on {name!r}: {rows(attributes.index[differs].sort_values())}. "
                "Pass repeated='sum' or 'max' to combine numbers, or correct or remove that column."
            )
        else:
            columns[name] = groups[name].first()
    if rule == "count":
        if "count" in columns:
            raise DataError("repeated='count' would overwrite the edge column 'count'. Use repeated='sum'.")
        columns["count"] = groups.size()
    return pd.DataFrame(columns)

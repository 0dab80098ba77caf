"""Panels: one network for each wave."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from tiewise.data import roster, ties
from tiewise.data.frames import as_frame
from tiewise.data.graphs import Tables
from tiewise.data.ids import as_index, locate
from tiewise.data.messages import rows, shown, shown_all
from tiewise.data.network import Network
from tiewise.errors import DataError, suggestion
from tiewise.io import sources, tables
from tiewise.io.building import built
from tiewise.io.contents import Contents, Item, chosen
from tiewise.io.grid import Grid
from tiewise.io.options import Options, ReadOptions, checked
from tiewise.io.reading import network_from, read_network


def read_panel(
    source: Any,
    nodes: Any = None,
    directed: bool | None = None,
    *,
    wave: str = "wave",
    waves: Sequence[Any] | None = None,
    **options: Unpack[ReadOptions],
) -> list[Network]:
    """Read the waves of a panel, in order. The other arguments are those of :func:`read_network`.

    Parameters
    ----------
    source
        A long edge list with a wave column; an R, Pajek or DL file with several networks; a list with
        one source for each wave; or an array of waves by senders by receivers.
    nodes
        One node table for all waves. With a long edge list it may have the wave column too, and then says
        who is present at each wave. So may `missing`.
    wave
        The name of the wave column.
    waves
        The waves to read, in order: values of that column, or names in the file. Needed unless they sort by
        themselves, as numbers, dates and 'w1', 'w2', 'w10' do.

    Examples
    --------
    >>> ties = {"wave": [1, 2, 2], "source": ["a", "a", "b"], "target": ["b", "b", "c"]}
    >>> [net.n_edges for net in read_panel(ties, nodes=["a", "b", "c"], directed=True)]
    [1, 2]
    """
    given = checked(options, ReadOptions, directed)
    if isinstance(source, list | tuple) or (isinstance(source, np.ndarray) and source.ndim == 3):
        return [read_network(part, nodes, directed, **options) for part in source]
    source, nodes, contents = sources.opened(source, nodes, given)
    if contents is not None:
        parts = [item() for item in _items(contents, source, given, waves)]
        if len(parts) > 1 or not isinstance(parts[0], pd.DataFrame):
            return [network_from(part, nodes, given) for part in parts]
        source = parts[0]
    table = source if isinstance(source, Grid) else as_frame(source, "The long edge list")
    return _from_long_table(table, nodes, wave, waves, given)


def _items(contents: Contents, file: str, options: Options, waves: Sequence[Any] | None) -> list[Item]:
    if "name" in options or len(contents) == 1 or any(isinstance(item, list) for item in contents.values()):
        entries = [chosen(contents, name, file) for name in waves or [options.get("name")]]
    else:
        entries = [chosen(contents, name, file) for name in waves or _in_order(pd.Series(list(contents)))]
    return [item for entry in entries for item in (entry if isinstance(entry, list) else [entry])]


def _in_order(labels: pd.Series) -> list[Any]:
    distinct = list(labels.unique())
    if labels.dtype.kind in "iufM" or getattr(labels.dtype, "ordered", False):
        return list(labels.drop_duplicates().sort_values())
    # Labels that differ in one number, or that begin with the year, have an order of their own.
    frames = {re.sub(r"[0-9]+", "0", str(label)) for label in distinct}
    numbers = [[int(number) for number in re.findall(r"[0-9]+", str(label))] for label in distinct]
    dated = all(re.match(r"[0-9]{4}-[0-9]{2}", str(label)) for label in distinct)
    if len(frames) == 1 and (
        dated or sum(len(set(column)) > 1 for column in zip(*numbers, strict=True)) <= 1
    ):
        return [distinct[place] for place in sorted(range(len(distinct)), key=numbers.__getitem__)]
    raise DataError(
        f"The order of the waves {shown_all(distinct)} cannot be told. List them in order in waves=."
    )


def _wave_column(table: pd.DataFrame, wave: str, what: str) -> pd.Series:
    if (blank := table[wave].isna()).any():
        raise DataError(f"{what} has no {wave!r} in {rows(table.index[blank])}.")
    return table[wave]


def _wave_order(seen: pd.Series, waves: Iterable[Any] | None) -> pd.Index:
    """The order that the user gave, or else that of the waves seen."""
    order = as_index(_in_order(seen) if waves is None else list(waves))
    if order.empty or order.has_duplicates or not (locate(as_index(seen.unique()), order) >= 0).all():
        raise DataError(
            f"waves= must list distinct waves out of {shown_all(seen.unique()) or 'none at all'}. "
            "For a wave without ties, give the node table the wave column."
        )
    return order


def _by_wave(table: pd.DataFrame | None, wave: str, order: pd.Index, what: str) -> list[Any]:
    """A table without the wave column holds at every wave."""
    if table is None or wave not in table:
        return [table] * len(order)
    places = locate(order, _wave_column(table, wave, what))
    return [table[places == place].drop(columns=wave) for place in range(len(order))]


def _from_long_table(
    table: tables.Table, nodes: Any, wave: str, waves: Iterable[Any] | None, options: Options
) -> list[Network]:
    names = tables.preview_of(table)[0]
    wave = wave if wave in names else next((name for name in names if name.lower() == wave), wave)
    if wave not in names:
        raise DataError(
            f"The edge list has no column {wave!r}.{suggestion(wave, names)} "
            f"Name its wave column with wave=; it has {shown_all(names)}."
        )
    edges = tables.edge_list(table, options, tables.NO_IDS, wave)
    people = sources.node_frame(nodes, edges, options, wave)
    if people is None:
        pairs = ties.pair_table(edges, "The edge list")
        people = pd.DataFrame({"id": roster.from_ends(pairs["source"], pairs["target"]).ids})
        if options.get("bipartite") is True:
            people["bipartite"] = (locate(as_index(pairs["source"].unique()), people["id"]) < 0).astype(int)
    missing = (
        sources.pairs_in(options["missing"], options, tables.NO_IDS, wave) if "missing" in options else None
    )
    parts = {"The edge list": edges, "The node table": people, "The list of unobserved dyads": missing}
    seen = [
        _wave_column(part, wave, what) for what, part in parts.items() if part is not None and wave in part
    ]
    order = _wave_order(pd.concat(seen), waves)
    networks = []
    for label, ties_now, people_now, missing_now in zip(
        order, *(_by_wave(part, wave, order, what) for what, part in parts.items()), strict=True
    ):
        try:
            networks.append(built(Tables(ties_now), people_now, missing_now, options))
        except DataError as error:
            raise DataError(f"In wave {shown(label)}: {error}") from None
    return networks

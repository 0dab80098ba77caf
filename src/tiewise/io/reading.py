"""The ways in for networks held in files and in other libraries' objects."""

from os import PathLike
from typing import Any, Unpack

import pandas as pd

from tiewise.data.graphs import graph_tables
from tiewise.data.ids import as_index, distinct
from tiewise.data.network import Network
from tiewise.data.pool import Pool
from tiewise.errors import DataError
from tiewise.io import sources, tables
from tiewise.io.building import built
from tiewise.io.grid import Grid
from tiewise.io.options import Options, ReadOptions, TableOptions, checked


def read_network(
    source: Any, nodes: Any = None, directed: bool | None = None, **options: Unpack[ReadOptions]
) -> Network:
    """Read a network from a file, a frame, an array or a graph.

    An ordinary file needs no options. Where one could be read in two ways, the error names the option
    that settles it.

    Parameters
    ----------
    source
        An edge list or a matrix, as a CSV, xlsx or Parquet file, a frame, or a NumPy or sparse array;
        a GraphML, GML, Pajek, UCINET DL, .RData or .rds file; or a networkx or igraph graph.
    nodes
        The node table, as a file or a frame. It lists everyone, isolates too, and fixes their order.
    directed
        Whether ties have a direction. Required unless the source records it or has two modes.
    bipartite, missing, covariates, loops, repeated, unknown, weight
        As in :meth:`Network.from_edges`. `missing` and each covariate may also be a file. For a matrix,
        ``bipartite=True`` makes its rows and columns the two modes, and `weight` names its values.
    layout
        ``"edges"``, ``"matrix"``, or ``"lists"`` for rows of a sender and everyone whom it names.
    ends, node_id
        The names of the two columns with an edge's ends, and of the node table's id column.
    blank
        Whether a matrix's empty cells mean ``"absent"`` ties or ``"unobserved"`` dyads.
    symmetrize
        Make a matrix undirected, with a tie where ``"either"`` side has one, or where ``"both"`` do.
    name
        Which network to take from a file that holds several.
    format, encoding, sep, decimal, na_values, header, skip, footer, sheet
        As in :func:`read_table`. `encoding`, `decimal` and `na_values` apply to every file.
    node_header, node_skip, node_footer, node_sheet
        The same, for the node table.

    Examples
    --------
    >>> import numpy as np
    >>> read_network(np.array([[0, 1, 0], [0, 0, 1], [1, np.nan, 0]]), nodes=["a", "b", "c"], directed=True)
    <Network: directed, 3 nodes, 3 edges, 1 unobserved dyad>
    """
    given = checked(options, ReadOptions, directed)
    source, nodes, contents = sources.opened(source, nodes, given)
    if contents is not None:
        source = sources.only_network(contents, source, given)
    return network_from(source, nodes, given)


def network_from(source: Any, nodes: Any, options: Options) -> Network:
    """The network in a source that is no longer a path."""
    source = sources.in_memory(source)
    roster = sources.node_frame(nodes, source, options)
    ids = None if roster is None or roster.empty else as_index(roster.iloc[:, 0])
    known = tables.NO_IDS if ids is None else distinct(ids)
    held = sources.tables_of(source, None if ids is None else known, options)
    missing = sources.pairs_in(options["missing"], options, known) if "missing" in options else None
    return built(held, roster, missing, options)


def read_table(path: str | PathLike[str], *, ids: int = 1, **options: Unpack[TableOptions]) -> pd.DataFrame:
    """Read a CSV, xlsx or Parquet table by tiewise's rules, to work on it before building a network.

    Parameters
    ----------
    path
        The file, which may be compressed (.gz, .bz2, .xz, or .zip with one member).
    ids
        How many of the first columns hold ids, which are kept as written.
    format
        ``"csv"``, ``"xlsx"`` or ``"parquet"`` (for networks also ``"graphml"``, ``"gml"``, ``"pajek"``,
        ``"dl"``, ``"r"``), if the file's name does not tell.
    encoding
        For text that is not UTF-8, UTF-16 with a byte-order mark, or Western Windows.
    sep, decimal
        The separator (``" "`` for any spaces) and the decimal mark.
    na_values
        Further texts that mean a missing value in an attribute, such as ``["NA", "-99"]``.
    header
        Whether the first row names the columns.
    skip, footer
        How many rows stand above the table, and how many filled rows below it.
    sheet
        The sheet of a workbook.
    """
    given = checked(options, TableOptions)
    table = tables.side_table(path, given, "The table")
    if not isinstance(table, Grid):
        return table
    places = list(range(len(table.preview[0])))[:ids]
    header = tables.header_of(table, given, max(len(places), 1), tables.NO_IDS)
    frame = tables.typed_frame(table, header, places, given, tables.NO_IDS)
    for place in places:
        frame.isetitem(place, as_index(frame.iloc[:, place]))
    return frame.reset_index(drop=True)


def as_network(source: Any, loops: bool = False) -> Network:
    """A network as it is, or a networkx or igraph graph converted to one.

    A caller must say that it handles ``loops`` to be given a network that keeps them.
    """
    if isinstance(source, Pool):
        raise DataError(
            "This takes one network. A sample of networks suits ergm, simulate and summary_stats."
        )
    if isinstance(source, Network):
        if not loops:
            source.refuse_loops("This kind of model")
        return source.with_response(None)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Network):
        raise DataError(
            f"This takes one network, not a list of {len(source):,}. Pick one, as in waves[0]. tiewise.audit "
            "describes a panel, and btergm, mtergm and tergm fit one."
        )
    if (held := graph_tables(source)) is None:
        raise DataError(
            f"Expected a Network or a networkx or igraph graph, not {type(source).__name__}. "
            "tiewise.read_network makes one from a file, an edge list or a matrix."
        )
    try:
        return built(held, None, None, {})
    except DataError as error:
        raise DataError(f"{error} tiewise.read_network(graph, ...) takes such options.") from None

"""The one way in for networks held in files and in other libraries' objects."""

from typing import Any

from tiewise.data.graphs import graph_tables
from tiewise.data.network import Network
from tiewise.errors import DataError


def as_network(source: Any) -> Network:
    """A network as it is, or a networkx or igraph graph converted to one."""
    if isinstance(source, Network):
        return source
    if (tables := graph_tables(source)) is None:
        raise DataError(
            f"Expected a Network or a networkx or igraph graph, not {type(source).__name__}. "
            "tiewise.read_network makes one from a file, an edge list or a matrix."
        )
    return Network.from_edges(tables.edges, tables.nodes, tables.directed, bipartite=tables.bipartite)

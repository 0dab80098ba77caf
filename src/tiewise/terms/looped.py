"""The kernels of degree terms on a network with self-loops, where a loop is sent and received by its node."""

from typing import Any

import numpy as np

from tiewise.engine.graph import IN, OUT, degree, has_loop, is_directed
from tiewise.engine.jit import Graph, Kernel, Numbers, inline, int64
from tiewise.engine.pointers import shift
from tiewise.engine.tables import add_step, after_table, table_options, table_width
from tiewise.terms.statistics import Change


@inline
def _degree_without(graph: Graph, node: int, side: int, i: int, j: int, tied: int) -> Any:
    """The node's degree, its loop included, if (i, j) were not tied."""
    if i == j:
        return degree(graph, node, side)
    holds = node == (i if side == OUT else j) or not is_directed(graph)
    return degree(graph, node, side) - tied * holds + has_loop(graph, node) * (1 if is_directed(graph) else 2)


@Kernel
def of_degrees_with_loops(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """Like ``of_degrees_by_group``, and with the same data."""
    groups, counted = after_table(data), table_options(data)
    for side in range(2):
        node = i if side == OUT else j
        if counted[side] and groups[node] >= 0:
            # The second end of an undirected loop raises the degree that the first has raised.
            count = _degree_without(graph, node, side, i, j, tied) + side * (
                i == j and not is_directed(graph)
            )
            add_step(data, count, 1.0, shift(out, int64(groups[node]) * table_width(data)))


@Kernel
def _roles(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    for end in range(1 if i == j else 2):
        node = j if end else i
        sends = _degree_without(graph, node, OUT, i, j, tied) > 0
        receives = _degree_without(graph, node, IN, i, j, tied) > 0
        out[0] += (sends or node == i) == data[0] and (receives or node == j) == data[1]
        out[0] -= sends == data[0] and receives == data[1]


def of_roles(sends: bool, receives: bool) -> Change:
    """Count the nodes that send ties, or none, and that receive ties, or none."""
    return Change(_roles, np.array([sends, receives], float), sees_loops=True)

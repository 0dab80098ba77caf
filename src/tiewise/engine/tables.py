"""The kernels that most dependent terms share. Each reads a table of what one more tie or partner adds."""

from typing import Any

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import IN, OUT, count_shared, degree, is_directed, list_shared, n_nodes, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, common, inline, int64
from tiewise.engine.pointers import shift

_WIDTH, _LAST, _FIRST_OPTION, _SECOND_OPTION = range(4)
_HEADER = 4


def table_data(values: Floats, first_option: int, second_option: int, *rest: Floats) -> Floats:
    """Pack a function of a count (one row a count, from 0) behind a row of zeros. A constant tail is cut."""
    varying = np.flatnonzero((values != values[-1]).any(axis=1))
    last = int(varying.max(initial=-1)) + 1
    header = [values.shape[1], last, first_option, second_option]
    return np.concatenate([header, 0 * values[0], values[: last + 1].ravel(), *rest])


def sparse_data(n: int, dyads: Ints, values: Floats | float, otherwise: float = 0) -> Floats:
    """Pack a matrix: the value of most cells, where each row starts, and then pairs of a column and a value."""
    order = np.argsort(dyads[:, 0], kind="stable")
    starts = np.searchsorted(dyads[order, 0], np.arange(n + 1))
    cells = np.column_stack([dyads[:, 1], np.broadcast_to(values, len(dyads))])[order]
    return np.concatenate([[otherwise], starts, cells.ravel()], dtype=float)


@inline
def sparse_cell(data: Numbers, graph: Graph, i: int, j: int) -> Any:
    value, cells = data[0], shift(data, 2 + n_nodes(graph))
    for place in range(int64(data[1 + i]), int64(data[2 + i])):
        value = cells[2 * place + 1] if cells[2 * place] == j else value
    return value


@inline
def _table(data: Numbers) -> Any:
    """Read once, since the compiler cannot know that writing to ``out`` leaves it alone."""
    return shift(data, _HEADER), int64(data[_LAST]), int64(data[_WIDTH])


@inline
def table_width(data: Numbers) -> Any:
    return int64(data[_WIDTH])


@inline
def table_options(data: Numbers) -> Any:
    return shift(data, _FIRST_OPTION)


@inline
def after_table(data: Numbers) -> Any:
    return shift(data, _HEADER + int64((data[_LAST] + 2) * data[_WIDTH]))


@inline
def _add(table: Any, low: int, high: int, sign: float, out: Numbers) -> Any:
    """Add the row of the count ``high`` minus that of ``low``, where -1 stands for zeros.

    Most tables have one column. Its part is returned and not added, so that callers can sum it in a register.
    """
    values, last, width = table
    before, after = (min(low, last) + 1) * width, (min(high, last) + 1) * width
    for column in range(1, width):
        out[column] += sign * (values[after + column] - values[before + column])
    return values[after] - values[before]


@inline
def _add_step(table: Any, count: int, sign: float, out: Numbers) -> Any:
    return _add(table, count, count + 1, sign, out)


@inline
def add_row(data: Numbers, count: int, sign: float, out: Numbers) -> None:
    out[0] += sign * _add(_table(data), -1, count, sign, out)


@inline
def add_step(data: Numbers, count: int, sign: float, out: Numbers) -> None:
    """Add what raising ``count`` by one does."""
    out[0] += sign * _add_step(_table(data), count, sign, out)


@common
@Kernel
def of_degrees(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """A sum over nodes of a function of degree. The options say whether tails and heads count."""
    if data[_FIRST_OPTION]:
        add_step(data, degree(graph, i, OUT) - tied, 1.0, out)
    if data[_SECOND_OPTION]:
        add_step(data, degree(graph, j, IN) - tied, 1.0, out)


@common
@Kernel
def of_degrees_by_group(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """The same, with statistics of its own for each group. The table is followed by each node's group."""
    groups, width = after_table(data), int64(data[_WIDTH])
    if data[_FIRST_OPTION] and groups[i] >= 0:
        add_step(data, degree(graph, i, OUT) - tied, 1.0, shift(out, int64(groups[i]) * width))
    if data[_SECOND_OPTION] and groups[j] >= 0:
        add_step(data, degree(graph, j, IN) - tied, 1.0, shift(out, int64(groups[j]) * width))


# The shared partners of a pair (a, b) are neighbours of a on the side that the first option names, and of b on
# the side that the second names. A tie is a leg from one of the pair, `own`, to such a partner.


@inline
def _on_ties(graph: Graph, i: int, j: int, tied: int, data: Numbers, sign: float, out: Numbers) -> None:
    table = _table(data)
    if is_directed(graph):
        sides = int64(data[_FIRST_OPTION]), int64(data[_SECOND_OPTION])
        total = _add(table, -1, count_shared(graph, i, sides[0], j, sides[1]), sign, out)
        for end in range(2):
            side, other_side = sides if end == 0 else (sides[1], sides[0])
            own, partner = (i, j) if side == OUT else (j, i)
            others, count = list_shared(graph, own, end, partner, 1 - other_side)
            for k in range(count):
                shared = count_shared(graph, own, side, int64(others[k]), other_side)
                total += _add_step(table, shared - tied, sign, out)
    else:
        others, count = list_shared(graph, i, OUT, j, OUT)
        total = _add(table, -1, count, sign, out)
        for k in range(count):
            total += _add_step(table, count_shared(graph, i, OUT, int64(others[k]), OUT) - tied, sign, out)
            total += _add_step(table, count_shared(graph, j, OUT, int64(others[k]), OUT) - tied, sign, out)
    out[0] += sign * total


@inline
def _on_dyads(graph: Graph, i: int, j: int, tied: int, data: Numbers, ends: range, out: Numbers) -> None:
    table, sides, total = _table(data), (int64(data[_FIRST_OPTION]), int64(data[_SECOND_OPTION])), 0.0
    for end in ends:
        side, other_side = sides if end == 0 else (sides[1], sides[0])
        own, partner = (i, j) if side == OUT else (j, i)
        others = neighbours(graph, partner, 1 - other_side)
        for k in range(degree(graph, partner, 1 - other_side)):
            # A node is no pair with itself: an empty step says so without a branch.
            shared = count_shared(graph, own, side, int64(others[k]), other_side) - tied
            total += _add(table, shared, shared + (others[k] != own), 1.0, out)
    out[0] += total


@common
@Kernel
def of_partners_on_ties(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """A sum over ties of a function of their number of shared partners."""
    _on_ties(graph, i, j, tied, data, 1.0, out)


@common
@Kernel
def of_partners_on_dyads(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """The same over all dyads."""
    _on_dyads(graph, i, j, tied, data, range(2), out)


@common
@Kernel
def of_partners_on_gaps(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """The same over dyads without a tie."""
    _on_dyads(graph, i, j, tied, data, range(2), out)
    _on_ties(graph, i, j, tied, data, -1.0, out)


@Kernel
def of_partners_in_mode(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """The same over the pairs within one mode of a two-mode graph. The table is followed by that mode, 0 or 1."""
    mode = int64(after_table(data)[0])
    _on_dyads(graph, i, j, tied, data, range(mode, mode + 1), out)

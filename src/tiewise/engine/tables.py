"""The kernels that most dependent terms share. Each reads a table of what one more tie or partner adds."""

from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.graph import IN, OUT, count_shared, degree, is_directed, list_shared, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, common, inline, int64, outline
from tiewise.engine.pointers import shift

_WIDTH, _LAST, _FIRST_OPTION, _SECOND_OPTION = range(4)
_HEADER = 4


def table_data(values: Floats, first_option: int, second_option: int, *rest: Floats) -> Floats:
    """Pack a function of a count (one row a count, from 0). Rows past the last repeat it, and are cut."""
    varying = np.flatnonzero((values != values[-1]).any(axis=1))
    last = int(varying.max(initial=-1)) + 1
    header = [values.shape[1], last, first_option, second_option]
    return np.concatenate([header, values[: last + 1].ravel(), *rest])


@inline
def _row(data: Numbers, count: int) -> Any:
    return shift(data, _HEADER + min(count, int64(data[_LAST])) * int64(data[_WIDTH]))


@inline
def after_table(data: Numbers) -> Any:
    return shift(data, _HEADER + int64((data[_LAST] + 1) * data[_WIDTH]))


@inline
def add_row(data: Numbers, count: int, sign: float, out: Numbers) -> None:
    row = _row(data, count)
    for column in range(int64(data[_WIDTH])):
        out[column] += sign * row[column]


@inline
def add_step(data: Numbers, count: int, sign: float, out: Numbers) -> None:
    """Add what raising ``count`` by one does."""
    before, after = _row(data, count), _row(data, count + 1)
    for column in range(int64(data[_WIDTH])):
        out[column] += sign * (after[column] - before[column])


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


@outline
def _on_ties(graph: Graph, i: int, j: int, tied: int, data: Numbers, sign: float, out: Numbers) -> None:
    if not is_directed(graph):
        partners, count = list_shared(graph, i, OUT, j, OUT)
        add_row(data, count, sign, out)
        for k in range(count):
            add_step(data, count_shared(graph, i, OUT, int64(partners[k]), OUT) - tied, sign, out)
            add_step(data, count_shared(graph, j, OUT, int64(partners[k]), OUT) - tied, sign, out)
        return
    sides = int64(data[_FIRST_OPTION]), int64(data[_SECOND_OPTION])
    add_row(data, count_shared(graph, i, sides[0], j, sides[1]), sign, out)
    for end in range(2):
        side, other_side = sides[end], sides[1 - end]
        own, partner = (i, j) if side == OUT else (j, i)
        others, count = list_shared(graph, own, end, partner, 1 - other_side)
        for k in range(count):
            add_step(data, count_shared(graph, own, side, int64(others[k]), other_side) - tied, sign, out)


@outline
def _on_dyads(graph: Graph, i: int, j: int, tied: int, data: Numbers, ends: range, out: Numbers) -> None:
    sides = int64(data[_FIRST_OPTION]), int64(data[_SECOND_OPTION])
    for end in ends:
        side, other_side = sides[end], sides[1 - end]
        own, partner = (i, j) if side == OUT else (j, i)
        others = neighbours(graph, partner, 1 - other_side)
        for k in range(degree(graph, partner, 1 - other_side)):
            if others[k] != own:
                shared = count_shared(graph, own, side, int64(others[k]), other_side)
                add_step(data, shared - tied, 1.0, out)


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

"""A mutable graph in one flat array, so that it can be copied, pickled and passed as a single pointer.

The array holds a header, a record for each *row*, scratch space, bit rows if the graph is small, and a pool of
neighbour lists. A row is one side of one node: whom it sends to (OUT) or receives from (IN). In an undirected
graph the two sides are the same row. Lists are kept sorted only where there are no bit rows to search.
"""

from typing import Any

import numpy as np

from tiewise.engine.jit import Graph, I32s, I32Table, inline, int64, outline
from tiewise.engine.pointers import as_words, count_bits, shift

OUT, IN = 0, 1
MOST_NODES_WITH_BIT_ROWS = 8192
LEAST_SCRATCH = 64

_NODES, _FIRST_MODE, _IN_ROWS, _WORDS, _BITS, _SCRATCH, _USED = range(7)
_HEADER = 8
_DEGREE, _START, _CAPACITY = range(3)
_RECORD = 4


def new_graph(n: int, directed: bool, first_mode: int = 0) -> I32s:
    """An empty graph with no room for ties yet: see :func:`room_wanted`."""
    rows = 2 * n if directed else n
    words = (n + 63) // 64 if n <= MOST_NODES_WITH_BIT_ROWS else 0
    scratch = _HEADER + _RECORD * rows
    bits = scratch + max(2 * (n // 2 + 1), LEAST_SCRATCH)
    graph = np.zeros(bits + 2 * words * rows, np.int32)
    graph[:7] = n, first_mode, rows - n, words, bits, scratch, len(graph)
    return graph


def ties_of(graph: I32s) -> I32Table:
    """Every tie once, as rows of tail and head."""
    records = graph[_HEADER : _HEADER + _RECORD * graph[_NODES]].reshape(-1, _RECORD)
    degrees = records[:, _DEGREE]
    tails = np.repeat(np.arange(len(records), dtype=np.int32), degrees)
    heads = graph[np.arange(len(tails)) + np.repeat(records[:, _START] + degrees - degrees.cumsum(), degrees)]
    ties = np.column_stack([tails, heads])
    return ties if graph[_IN_ROWS] else ties[tails < heads]


@inline
def room_wanted(graph: Graph) -> Any:
    """The length that the array must have before the next move, which may lengthen a few lists."""
    return graph[_USED] + 16 * int64(graph[_NODES]) + 64


@inline
def n_nodes(graph: Graph) -> Any:
    return int64(graph[_NODES])


@inline
def n_first_mode(graph: Graph) -> Any:
    """0 in a one-mode graph."""
    return int64(graph[_FIRST_MODE])


@inline
def is_directed(graph: Graph) -> Any:
    return graph[_IN_ROWS] != 0


@inline
def _row(graph: Graph, node: int, side: int) -> Any:
    return node + side * graph[_IN_ROWS]


@inline
def degree(graph: Graph, node: int, side: int) -> Any:
    return int64(graph[_HEADER + _RECORD * _row(graph, node, side) + _DEGREE])


@inline
def neighbours(graph: Graph, node: int, side: int) -> Any:
    """The start of a list of ``degree(graph, node, side)`` nodes, in no particular order."""
    return shift(graph, graph[_HEADER + _RECORD * _row(graph, node, side) + _START])


@inline
def scratch_space(graph: Graph) -> Any:
    """Cells that a kernel may write to: one a node, and at least ``LEAST_SCRATCH``. `list_shared` uses them."""
    return shift(graph, graph[_SCRATCH])


@inline
def _bit_row(graph: Graph, node: int, side: int) -> Any:
    return as_words(shift(graph, graph[_BITS] + 2 * graph[_WORDS] * _row(graph, node, side)))


@outline
def _search(graph: Graph, node: int, side: int, other: int) -> Any:
    listed, low, count = neighbours(graph, node, side), 0, degree(graph, node, side)
    if count == 0:
        return 0
    while count > 1:
        half = count >> 1
        low += half * (listed[low + half] <= other)
        count -= half
    return int64(listed[low] == other)


@inline
def is_neighbour(graph: Graph, node: int, side: int, other: int) -> Any:
    """1 or 0."""
    if graph[_WORDS] == 0:
        return _search(graph, int64(node), int64(side), int64(other))
    return int64(_bit_row(graph, node, side)[other >> 6] >> np.uint64(other & 63) & np.uint64(1))


@inline
def has_tie(graph: Graph, tail: int, head: int) -> Any:
    """1 or 0."""
    return is_neighbour(graph, tail, OUT, head)


@inline
def _bits_are_quicker(graph: Graph, shorter_list: int) -> Any:
    return graph[_WORDS] != 0 and graph[_WORDS] <= 4 + 2 * shorter_list


@inline
def count_shared(graph: Graph, a: int, side_a: int, b: int, side_b: int) -> Any:
    """How many nodes are neighbours of both ``a`` and ``b``, each on its given side."""
    count, length_a, length_b = 0, degree(graph, a, side_a), degree(graph, b, side_b)
    if _bits_are_quicker(graph, min(length_a, length_b)):
        row_a, row_b = _bit_row(graph, a, side_a), _bit_row(graph, b, side_b)
        for word in range(graph[_WORDS]):
            count += count_bits(row_a[word] & row_b[word])
        return count
    if length_a > length_b:
        a, side_a, b, side_b = b, side_b, a, side_a
    listed = neighbours(graph, a, side_a)
    for k in range(min(length_a, length_b)):
        count += is_neighbour(graph, b, side_b, listed[k])
    return count


@inline
def list_shared(graph: Graph, a: int, side_a: int, b: int, side_b: int) -> Any:
    """The nodes that :func:`count_shared` counts, and their number. The next call overwrites the list."""
    found = scratch_space(graph)
    count, length_a, length_b = 0, degree(graph, a, side_a), degree(graph, b, side_b)
    if _bits_are_quicker(graph, min(length_a, length_b)):
        row_a, row_b = _bit_row(graph, a, side_a), _bit_row(graph, b, side_b)
        for word in range(graph[_WORDS]):
            both = row_a[word] & row_b[word]
            while both:
                lower = both - np.uint64(1)
                found[count] = 64 * word + count_bits(lower & ~both)
                both &= lower
                count += 1
        return found, count
    if length_a > length_b:
        a, side_a, b, side_b = b, side_b, a, side_a
    listed = neighbours(graph, a, side_a)
    for k in range(min(length_a, length_b)):
        found[count] = listed[k]
        count += is_neighbour(graph, b, side_b, listed[k])
    return found, count


@outline
def _lengthen(graph: Graph, record: int) -> None:
    start, used = graph[record + _START], graph[_USED]
    for k in range(graph[record + _DEGREE]):
        graph[used + k] = graph[start + k]
    graph[record + _START] = used
    graph[record + _CAPACITY] = min(max(4, 2 * graph[record + _CAPACITY]), graph[_NODES])
    graph[_USED] += graph[record + _CAPACITY]


@inline
def _toggle_side(graph: Graph, node: int, side: int, other: int, tied: int) -> None:
    record = _HEADER + _RECORD * _row(graph, node, side)
    count, is_sorted = int64(graph[record + _DEGREE]), graph[_WORDS] == 0
    if not is_sorted:
        _bit_row(graph, node, side)[other >> 6] ^= np.uint64(1) << np.uint64(other & 63)
    graph[record + _DEGREE] = count + 1 - 2 * tied
    if tied:
        listed, place = neighbours(graph, node, side), 0
        while listed[place] != other:
            place += 1
        while is_sorted and place < count - 1:
            listed[place] = listed[place + 1]
            place += 1
        listed[place] = listed[count - 1]
    else:
        if count == graph[record + _CAPACITY]:
            _lengthen(graph, record)
        listed, place = neighbours(graph, node, side), count
        while is_sorted and place > 0 and listed[place - 1] > other:
            listed[place] = listed[place - 1]
            place -= 1
        listed[place] = other


@inline
def toggle(graph: Graph, tail: int, head: int, tied: int) -> None:
    """Remove the tie if ``tied``, else add it."""
    _toggle_side(graph, tail, OUT, head, tied)
    _toggle_side(graph, head, IN, tail, tied)

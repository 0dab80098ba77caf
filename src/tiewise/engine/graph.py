"""A mutable graph in one flat array, so that it can be copied, pickled and passed as a single pointer.

The array holds a header, a record for each *row*, scratch space, and a pool. A row is one side of one node: whom it
sends to (OUT) or receives from (IN). In an undirected graph the two sides are the same row. A record fills one cache
line, and holds its neighbour list until that outgrows it and moves to the pool. Every row of a small graph also has a
bit for each node. In a large graph only hubs do, which keeps the memory in proportion to the ties.

A self-loop is a flag on its node and stands in no list. So degrees, neighbours and `has_tie` know nothing of loops.
"""

from typing import Any

import numpy as np

from tiewise.engine.jit import Graph, I32s, I32Table, inline, int64, outline
from tiewise.engine.pointers import LINE, as_words, count_bits, lowest_bit, matches, prefetch, shift

OUT, IN = 0, 1
MOST_NODES_WITH_BIT_ROWS = 1024
LEAST_SCRATCH = 64
# A list gets a bit row once that is no more than this many times as long.
_BITS_PER_LIST = 4

_NODES, _FIRST_MODE, _DIRECTED, _WORDS, _SCRATCH, _USED = range(6)
VALUES, VALUE_MASK = 6, 7  # both 0 unless ties have values: see `values`
_LOOPS = 8  # where the nodes' flags start, or 0 if there can be no loops
_HEADER = _RECORD = LINE
_DEGREE, _START, _CAPACITY, _BITS = range(_RECORD - 4, _RECORD)


def new_graph(n: int, directed: bool, first_mode: int = 0, loops: bool = False) -> I32s:
    """An empty graph with no room for ties yet: see :func:`room_wanted`."""
    rows, words = 2 * n if directed else n, (n + 63) // 64
    scratch = _HEADER + _RECORD * rows
    bits, has_bits = scratch + max(2 * (n // 2 + 1), LEAST_SCRATCH), n <= MOST_NODES_WITH_BIT_ROWS
    graph = np.zeros(bits + 2 * words * rows * has_bits, np.int32)
    graph[:6] = n, first_mode, directed, words, scratch, len(graph)
    records = graph[_HEADER:scratch].reshape(rows, _RECORD)
    records[:, _START], records[:, _CAPACITY] = np.arange(_HEADER, scratch, _RECORD), _DEGREE
    if has_bits:
        records[:, _BITS] = bits + 2 * words * np.arange(rows)
    if loops:
        graph[_LOOPS] = len(graph)
    return extended(graph, n + n % 2) if loops else graph


def extended(graph: I32s, cells: int) -> I32s:
    """An empty graph with more cells before its pool."""
    longer = np.pad(graph, (0, cells))
    longer[_USED] = len(longer)
    return longer


def ties_of(graph: I32s) -> I32Table:
    """Every tie once, as rows of tail and head."""
    records = graph[_HEADER : graph[_SCRATCH]].reshape(-1, _RECORD << graph[_DIRECTED])
    degrees = records[:, _DEGREE].copy()
    tails = np.repeat(np.arange(len(records), dtype=np.int32), degrees)
    heads = graph[np.arange(len(tails)) + np.repeat(records[:, _START] + degrees - degrees.cumsum(), degrees)]
    ties = np.column_stack([tails, heads])
    ties = ties if graph[_DIRECTED] else ties[tails < heads]
    if not graph[_LOOPS]:
        return ties
    looped = np.flatnonzero(graph[graph[_LOOPS] :][: graph[_NODES]]).astype(np.int32)
    return np.vstack([ties, np.column_stack([looped, looped])])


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
    return graph[_DIRECTED] != 0


@inline
def _record(graph: Graph, node: int, side: int) -> Any:
    return shift(graph, _HEADER + _RECORD * ((node << graph[_DIRECTED]) + (side & graph[_DIRECTED])))


@inline
def prefetch_node(graph: Graph, node: int) -> None:
    """Start loading a node's records, which a large graph keeps far from the processor."""
    prefetch(_record(graph, node, OUT))
    prefetch(_record(graph, node, IN))


@inline
def degree(graph: Graph, node: int, side: int) -> Any:
    return int64(_record(graph, node, side)[_DEGREE])


@inline
def neighbours(graph: Graph, node: int, side: int) -> Any:
    """The start of a list of ``degree(graph, node, side)`` nodes, in no particular order."""
    return shift(graph, _record(graph, node, side)[_START])


@inline
def scratch_space(graph: Graph) -> Any:
    """Cells that a kernel may write to: one a node, and at least ``LEAST_SCRATCH``. `list_shared` uses them."""
    return shift(graph, graph[_SCRATCH])


@inline
def _bit_row(graph: Graph, record: Any) -> Any:
    return as_words(shift(graph, record[_BITS]))


@inline
def _bit(bits: Any, node: int) -> Any:
    return int64(bits[node >> 6] >> np.uint64(node & 63) & np.uint64(1))


@inline
def _find(graph: Graph, record: Any, node: int) -> Any:
    """The node's place in the list, or a place past its end."""
    listed, count = shift(graph, record[_START]), int64(record[_DEGREE])
    for first in range(0, count, LINE):
        hits = matches(shift(listed, first), node)
        if hits:
            return first + lowest_bit(hits)
    return count


@inline
def _holds(graph: Graph, record: Any, node: int) -> Any:
    if record[_BITS]:
        return _bit(_bit_row(graph, record), node)
    return int64(_find(graph, record, node) < record[_DEGREE])


@inline
def is_neighbour(graph: Graph, node: int, side: int, other: int) -> Any:
    """1 or 0."""
    return _holds(graph, _record(graph, node, side), other)


@inline
def has_tie(graph: Graph, tail: int, head: int) -> Any:
    """1 or 0."""
    return _holds(graph, _record(graph, tail, OUT), head)


@inline
def has_loop(graph: Graph, node: int) -> Any:
    """1 or 0, in a graph that can have loops."""
    return int64(graph[graph[_LOOPS] + node])


@inline
def is_tied(graph: Graph, tail: int, head: int) -> Any:
    """Like :func:`has_tie`, for any dyad: a node with itself too."""
    return has_tie(graph, tail, head) if tail != head else has_loop(graph, tail)


@inline
def _bits_are_quicker(graph: Graph, a: Any, b: Any) -> Any:
    words = graph[_WORDS]
    return (words <= 6 or words <= 2 * min(a[_DEGREE], b[_DEGREE])) and min(a[_BITS], b[_BITS]) > 0


@inline
def _scan_shared(graph: Graph, a: Any, b: Any, found: Any, listing: bool) -> Any:
    """Look the shorter list's nodes up in the other."""
    short, long = (a, b) if a[_DEGREE] < b[_DEGREE] else (b, a)
    count, listed = 0, shift(graph, short[_START])
    for place in range(short[_DEGREE]):
        node = int64(listed[place])
        if listing:
            found[count] = node
        count += _holds(graph, long, node)
    return count


@inline
def count_shared(graph: Graph, a: int, side_a: int, b: int, side_b: int) -> Any:
    """How many nodes are neighbours of both ``a`` and ``b``, each on its given side."""
    first, second = _record(graph, a, side_a), _record(graph, b, side_b)
    if not _bits_are_quicker(graph, first, second):
        return _scan_shared(graph, first, second, graph, False)
    count, bits_a, bits_b = 0, _bit_row(graph, first), _bit_row(graph, second)
    for word in range(graph[_WORDS]):
        count += count_bits(bits_a[word] & bits_b[word])
    return count


@inline
def _list_bits(both: Any, word: int, found: Any, count: int) -> Any:
    while both:
        found[count] = 64 * word + lowest_bit(both)
        both &= both - np.uint64(1)
        count += 1
    return count


@inline
def list_shared(graph: Graph, a: int, side_a: int, b: int, side_b: int) -> Any:
    """The nodes that :func:`count_shared` counts, and their number. The next call overwrites the list."""
    first, second = _record(graph, a, side_a), _record(graph, b, side_b)
    found = scratch_space(graph)
    if not _bits_are_quicker(graph, first, second):
        return found, _scan_shared(graph, first, second, found, True)
    count, bits_a, bits_b = 0, _bit_row(graph, first), _bit_row(graph, second)
    for word in range(graph[_WORDS]):
        count = _list_bits(bits_a[word] & bits_b[word], word, found, count)
    return found, count


@inline
def list_adjacent(graph: Graph, a: int, b: int) -> Any:
    """Like :func:`list_shared`, for the nodes tied to both in either direction."""
    if not is_directed(graph):
        return list_shared(graph, a, OUT, b, OUT)
    found, count = scratch_space(graph), 0
    out_a, in_a = _record(graph, a, OUT), _record(graph, a, IN)
    out_b, in_b = _record(graph, b, OUT), _record(graph, b, IN)
    if _bits_are_quicker(graph, out_a, out_b) and min(in_a[_BITS], in_b[_BITS]) > 0:
        for word in range(graph[_WORDS]):
            near_a = _bit_row(graph, out_a)[word] | _bit_row(graph, in_a)[word]
            near_b = _bit_row(graph, out_b)[word] | _bit_row(graph, in_b)[word]
            count = _list_bits(near_a & near_b, word, found, count)
        return found, count
    if out_a[_DEGREE] + in_a[_DEGREE] > out_b[_DEGREE] + in_b[_DEGREE]:
        out_a, in_a, out_b, in_b = out_b, in_b, out_a, in_a
    for place in range(out_a[_DEGREE]):
        found[count] = node = graph[out_a[_START] + place]
        count += _holds(graph, out_b, node) | _holds(graph, in_b, node)
    for place in range(in_a[_DEGREE]):
        found[count] = node = graph[in_a[_START] + place]
        count += (_holds(graph, out_b, node) | _holds(graph, in_b, node)) > _holds(graph, out_a, node)
    return found, count


@inline
def _flip(bits: Any, node: int) -> None:
    bits[node >> 6] ^= np.uint64(1) << np.uint64(node & 63)


@inline
def _take_cells(graph: Graph, count: int) -> Any:
    """An even number, so that bit rows start at whole words."""
    start = graph[_USED]
    graph[_USED] += count + (count & 1)
    return start


@outline
def _lengthen(graph: Graph, record: Any) -> None:
    listed, cells = shift(graph, record[_START]), 2 * graph[_WORDS]
    record[_CAPACITY] = min(2 * record[_CAPACITY], graph[_NODES])
    record[_START] = _take_cells(graph, record[_CAPACITY])
    for place in range(record[_DEGREE]):
        graph[record[_START] + place] = listed[place]
    if record[_BITS] == 0 and cells <= _BITS_PER_LIST * record[_CAPACITY]:
        record[_BITS] = _take_cells(graph, cells)
        for place in range(cells):
            graph[record[_BITS] + place] = 0
        for place in range(record[_DEGREE]):
            _flip(_bit_row(graph, record), listed[place])


@inline
def _toggle_side(graph: Graph, record: Any, other: int, tied: int) -> None:
    count = int64(record[_DEGREE])
    if tied:
        graph[record[_START] + _find(graph, record, other)] = graph[record[_START] + count - 1]
    else:
        if count == record[_CAPACITY]:
            _lengthen(graph, record)
        graph[record[_START] + count] = other
    if record[_BITS]:
        _flip(_bit_row(graph, record), other)
    record[_DEGREE] = count + 1 - 2 * tied


@inline
def toggle(graph: Graph, tail: int, head: int, tied: int) -> None:
    """Remove the tie if ``tied``, else add it."""
    if tail == head:
        graph[graph[_LOOPS] + tail] = 1 - tied
        return
    _toggle_side(graph, _record(graph, tail, OUT), head, tied)
    _toggle_side(graph, _record(graph, head, IN), tail, tied)

"""The values of a graph's ties, kept in the graph's own array, and the functions of a value that terms add up.

A kernel of a valued term gives the statistics with its dyad at the *trial* value minus those with it at zero. A small
graph keeps its values in a matrix, and a large one in a hash table, whose size follows the number of ties.
"""

import math
from typing import Any

import numpy as np

from tiewise.engine.graph import VALUE_MASK, VALUES, extended, has_tie, is_directed, n_nodes
from tiewise.engine.jit import Graph, I32s, Numbers, inline, int64, outline
from tiewise.engine.pointers import as_numbers, shift
from tiewise.engine.random import scramble

MOST_NODES_WITH_MATRIX = 256
_TRIAL, _COUNT, _FIRST = range(3)
# A function of a value is its kind, followed by four parameters.
POWER, NONZERO, INTERVAL, FACTORIALS = range(4)


def with_values(graph: I32s, n: int, n_ties: int) -> I32s:
    """An empty graph, with room for the values of about twice ``n_ties`` ties."""
    places = 1 << (4 * n_ties + 64).bit_length()
    as_matrix = n <= MOST_NODES_WITH_MATRIX or n * n <= 2 * places
    valued = extended(graph, 2 * (_FIRST + (n * n if as_matrix else 2 * places)))
    valued[[VALUES, VALUE_MASK]] = len(graph), 0 if as_matrix else places - 1
    return valued


@inline
def keeps_values(graph: Graph) -> Any:
    return graph[VALUES] != 0


@inline
def _store(graph: Graph) -> Any:
    return as_numbers(shift(graph, graph[VALUES]))


@inline
def has_value_room(graph: Graph) -> Any:
    return graph[VALUE_MASK] == 0 or 2 * _store(graph)[_COUNT] < graph[VALUE_MASK]


@inline
def trial(graph: Graph) -> Any:
    return _store(graph)[_TRIAL]


@inline
def set_trial(graph: Graph, value: float) -> None:
    _store(graph)[_TRIAL] = value


@inline
def _key(graph: Graph, i: int, j: int) -> Any:
    """Never 0, which marks a free place."""
    return float(i * n_nodes(graph) + j if i < j or is_directed(graph) else j * n_nodes(graph) + i)


@inline
def _home(graph: Graph, key: float) -> Any:
    return int64(scramble(np.uint64(key)) >> np.uint64(1)) & graph[VALUE_MASK]


@outline
def _find(graph: Graph, key: float) -> Any:
    """The place that holds a key and its value, or would."""
    table, place = shift(_store(graph), _FIRST), _home(graph, key)
    while table[2 * place] != key and table[2 * place] != 0:
        place = (place + 1) & graph[VALUE_MASK]
    return place


@inline
def value_of(graph: Graph, i: int, j: int) -> Any:
    """0 where there is no tie."""
    table = shift(_store(graph), _FIRST)
    if graph[VALUE_MASK] == 0:
        return table[i * n_nodes(graph) + j]
    return table[2 * _find(graph, _key(graph, i, j)) + 1] if has_tie(graph, i, j) else 0.0


@outline
def _erase(graph: Graph, hole: int) -> None:
    """Move later entries back, so that no search stops short at the hole."""
    table, mask = shift(_store(graph), _FIRST), graph[VALUE_MASK]
    place = (hole + 1) & mask
    while table[2 * place] != 0:
        if (place - _home(graph, table[2 * place])) & mask >= (place - hole) & mask:
            table[2 * hole], table[2 * hole + 1] = table[2 * place], table[2 * place + 1]
            hole = place
        place = (place + 1) & mask
    table[2 * hole] = 0.0


@inline
def toggle_value(graph: Graph, i: int, j: int, tied: int) -> None:
    """Forget a tie's value if ``tied``, else give it the trial value."""
    store, table, n = _store(graph), shift(_store(graph), _FIRST), n_nodes(graph)
    store[_COUNT] += 1 - 2 * tied
    if graph[VALUE_MASK] == 0:
        table[i * n + j] = 0.0 if tied else store[_TRIAL]
        if not is_directed(graph):
            table[j * n + i] = table[i * n + j]
        return
    key = _key(graph, i, j)
    place = _find(graph, key)
    if tied:
        _erase(graph, place)
    else:
        table[2 * place], table[2 * place + 1] = key, store[_TRIAL]


@inline
def form_at(form: Numbers, value: float) -> Any:
    """A function of a value. `terms.valued.forms` says what the parameters are."""
    if form[0] == POWER:
        return value if form[1] == 1 else value ** form[1]
    if form[0] == NONZERO:
        return 1.0 * (value != 0)
    if form[0] == INTERVAL:
        above = value > form[1] if form[3] else value >= form[1]
        return 1.0 * (above and (value < form[2] if form[4] else value <= form[2]))
    total = math.lgamma(value + 1) if form[1] else 0.0
    return total + math.lgamma(form[3] - value + 1) - math.lgamma(form[3] + 1) if form[2] else total

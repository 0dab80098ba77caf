"""Where to try a new tie: a mixture of four kinds of guess, and the exact density of that mixture."""

from typing import Any, NamedTuple

from tiewise.engine.graph import (
    IN,
    OUT,
    degree,
    has_tie,
    is_directed,
    is_neighbour,
    list_adjacent,
    n_first_mode,
    n_nodes,
    neighbours,
)
from tiewise.engine.jit import F64s, Graph, I32s, I32Table, Routine, U64s, common, inline, int64
from tiewise.engine.pointers import pointer, prefetch, shift
from tiewise.engine.random import below, number_on, take_ticket, uniform
from tiewise.engine.tables import sparse_cell
from tiewise.engine.walker import TIES, Walker, random_end

BY_ODDS, CLOSURE, RECIPROCAL, BY_DEGREE = range(4)
N_GUESSES = 4
_NEAR_RECIPROCAL = 0.3


class Proposal(NamedTuple):
    """The mixture. A *box* is a rectangle of dyads in one cell: a run of ``members`` times another.

    A box without heads holds the loops of its tails, and no other guess gives a loop.
    """

    shares: F64s  # of each kind of guess
    members: I32s
    boxes: I32Table  # where the tails start and how many they are, then the same for the heads
    keep: F64s  # Walker's alias method over the boxes
    alias: I32s
    density: F64s  # for each cell, the chance that a guess by odds is one given dyad of it
    favours: F64s  # what boxes of their own add to that chance for some dyads, as a sparse matrix; or empty


@common
@Routine
def build_alias(keep: F64s, alias: I32s) -> None:
    """Turn weights of mean 1 into an alias table, in place: each light box is topped up by a heavy one."""
    count, heavy = len(keep), 0
    for box in range(count):
        alias[box] = box
    for box in range(count):
        light = box
        while keep[light] < 1 and alias[light] == light:
            while heavy < count and (keep[heavy] < 1 or heavy == light):
                heavy += 1
            if heavy == count:
                return
            alias[light] = heavy
            keep[heavy] -= 1 - keep[light]
            light = heavy


@inline
def guess(proposal: Proposal, graph: Graph, walker: Walker) -> Any:
    """Draw a dyad. Equal ends mean that the guess came to nothing, unless :func:`guesses_loop`."""
    return guess_on(take_ticket(walker.stream), proposal, graph, walker)


@inline
def guess_on(ticket: Any, proposal: Proposal, graph: Graph, walker: Walker) -> Any:
    """The dyad that a ticket stands for in the graph as it is."""
    shares, u = pointer(proposal.shares), number_on(ticket, 0)
    if u >= shares[BY_ODDS] and pointer(walker.counters)[TIES] == 0:
        return 0, 0
    first, second, side = sources_on(ticket, proposal, walker)
    near, far = int64(first[0]), int64(second[0])
    if u < shares[BY_ODDS] or near == far:
        i, j = near, far
    elif u < shares[BY_ODDS] + shares[CLOSURE]:
        i, j = near, _other_neighbour(graph, far, 1 - side, near, number_on(ticket, 2))
    elif u < shares[BY_ODDS] + shares[CLOSURE] + shares[RECIPROCAL]:
        i, j = (near, far) if side == IN else (far, near)
    else:
        start, count = possible_partners(graph, side)
        other = start + int64(number_on(ticket, 2) * count)
        i, j = (other, near) if side == IN else (near, other)
    return (i, j) if is_directed(graph) else (min(i, j), max(i, j))


@inline
def sources_on(ticket: Any, proposal: Proposal, walker: Walker) -> Any:
    """Pointers to the two nodes that a guess starts from, in a box or on a tie, and the first one's side."""
    if number_on(ticket, 0) >= pointer(proposal.shares)[BY_ODDS]:
        end = random_end(walker, number_on(ticket, 1))
        return shift(pointer(walker.ties), end), shift(pointer(walker.ties), end ^ 1), end & 1
    box, members = _box_on(ticket, proposal), pointer(proposal.members)
    tail, head = box[0] + int64(number_on(ticket, 2) * box[1]), box[2] + int64(number_on(ticket, 3) * box[3])
    return shift(members, tail), shift(members, head if box[3] else tail), OUT


@inline
def _box_on(ticket: Any, proposal: Proposal) -> Any:
    spin = number_on(ticket, 1) * len(proposal.keep)
    k = int64(spin)
    k += (spin - k >= pointer(proposal.keep)[k]) * (pointer(proposal.alias)[k] - k)
    return shift(pointer(proposal.boxes), 4 * k)


@inline
def guesses_loop(ticket: Any, proposal: Proposal) -> Any:
    return number_on(ticket, 0) < pointer(proposal.shares)[BY_ODDS] and _box_on(ticket, proposal)[3] == 0


@inline
def prefetch_box(ticket: Any, proposal: Proposal) -> None:
    k = int64(number_on(ticket, 1) * len(proposal.keep))
    prefetch(shift(pointer(proposal.keep), k))
    prefetch(shift(pointer(proposal.alias), k))
    prefetch(shift(pointer(proposal.boxes), 4 * k))


@inline
def possible_partners(graph: Graph, side: int) -> Any:
    """The first node that can stand opposite a tail (OUT) or a head (IN), and how many can."""
    n, split = n_nodes(graph), n_first_mode(graph)
    return (0, split) if side == IN and split > 0 else (split, n - split)


@inline
def _total_degree(graph: Graph, node: int) -> Any:
    return degree(graph, node, OUT) + is_directed(graph) * degree(graph, node, IN)


@inline
def _other_neighbour(graph: Graph, node: int, side: int, skipped: int, u: float) -> Any:
    """Follow any tie of ``node``, in either direction, but the one to ``skipped`` on ``side``."""
    last, sent = _total_degree(graph, node) - 1, degree(graph, node, OUT)
    place = int64(u * last)
    other = neighbours(graph, node, place >= sent)[place - (place >= sent) * sent]
    if other == skipped and (place >= sent) == (side == IN and is_directed(graph)):
        other = neighbours(graph, node, last >= sent)[last - (last >= sent) * sent]
    return int64(other)


@inline
def _closure_weight(graph: Graph, i: int, j: int) -> Any:
    """Sum over two-paths between i and j, whatever their directions, of 1 / (the middle's other ties)."""
    middles, count = list_adjacent(graph, i, j)
    total = 0.0
    for place in range(count):
        k, paths = middles[place], 1
        if is_directed(graph):
            paths = (has_tie(graph, i, k) + has_tie(graph, k, i)) * (
                has_tie(graph, j, k) + has_tie(graph, k, j)
            )
        total += paths / (_total_degree(graph, k) - 1)
    return total


@inline
def chances(proposal: Proposal, graph: Graph, i: int, j: int, tied: int, cell: int, m: int) -> Any:
    """Each kind of guess's chance of giving (i, j), in the graph without that tie, which has ``m`` ties."""
    shares, per_tie = pointer(proposal.shares), 1.0 / max(m, 1)
    per_end = 0.5 * per_tie
    closure = reciprocal = by_degree = 0.0
    if shares[CLOSURE] > 0 and i != j:
        closure = (
            shares[CLOSURE] * _closure_weight(graph, i, j) * (per_end if is_directed(graph) else per_tie)
        )
    if shares[RECIPROCAL] > 0:
        reciprocal = shares[RECIPROCAL] * has_tie(graph, j, i) * per_tie
    if shares[BY_DEGREE] > 0 and i != j:
        as_tail = (degree(graph, i, OUT) - tied) / possible_partners(graph, OUT)[1]
        as_head = (degree(graph, j, IN) - tied) / possible_partners(graph, IN)[1]
        by_degree = shares[BY_DEGREE] * (as_tail + as_head) * per_end
    by_odds = pointer(proposal.density)[cell]
    if len(proposal.favours):
        by_odds += sparse_cell(pointer(proposal.favours), graph, i, j)
    return shares[BY_ODDS] * by_odds, closure, reciprocal, by_degree


@inline
def near_guess(graph: Graph, node: int, side: int, stream: U64s) -> Any:
    """A new neighbour for one side of a given node: two steps away, or tied to it the other way. Else the node."""
    total, sent = _total_degree(graph, node), degree(graph, node, OUT)
    if is_directed(graph) and uniform(stream) < _NEAR_RECIPROCAL:
        count = degree(graph, node, 1 - side)
        return int64(neighbours(graph, node, 1 - side)[below(stream, count)]) if count else node
    if total == 0:
        return node
    place = below(stream, total)
    received = int64(place >= sent)
    return _other_neighbour(
        graph,
        int64(neighbours(graph, node, received)[place - received * sent]),
        1 - received,
        node,
        uniform(stream),
    )


@inline
def near_chance(graph: Graph, node: int, side: int, other: int) -> Any:
    """The chance that :func:`near_guess` gives ``other``."""
    closure = _closure_weight(graph, node, other) / max(1, _total_degree(graph, node))
    if not is_directed(graph):
        return closure
    reciprocal = is_neighbour(graph, node, 1 - side, other) / max(1, degree(graph, node, 1 - side))
    return _NEAR_RECIPROCAL * reciprocal + (1 - _NEAR_RECIPROCAL) * closure

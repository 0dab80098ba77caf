"""A Markov chain whose moves toggle several dyads at once, so that edges or degrees stay as they are.

Most moves list their toggles, removals first. Those are applied one by one, and taken back on rejection.
"""

import math
from typing import Any, NamedTuple

from tiewise.engine.graph import (
    IN,
    OUT,
    degree,
    has_tie,
    is_directed,
    is_neighbour,
    n_first_mode,
    n_nodes,
    neighbours,
    toggle,
)
from tiewise.engine.jit import F64Table, Graph, I64s, Routine, U64s, inline, int64, outline
from tiewise.engine.moves import RUNNING, VETOED, Target, add_credit, count_step, log_odds_of, status_of
from tiewise.engine.pointers import pointer
from tiewise.engine.program import Program, State, cell_of, commit, evaluate, weigh
from tiewise.engine.proposals import Proposal, chances, guess, near_chance, near_guess, possible_partners
from tiewise.engine.random import below, uniform
from tiewise.engine.walker import FROZEN, TIES, TUNING, Walker, put_back, take_oldest

# Move a tie anywhere; move one of its ends; trade the ends of two ties; turn a directed triangle round; or
# trade all that two nodes have on one side.
RELOCATE, REWIRE, SWITCH, REVERSE, TRADE = range(5)
_TRIES = 4
_NO_MOVE = (0, 0.0, 0, 0, 0, 0.0)


class Swaps(NamedTuple):
    menu: I64s  # pairs of a kind of move and the side of the node that it starts from, drawn uniformly
    proposal: Proposal


@inline
def _dyad(graph: Graph, node: int, side: int, other: int) -> Any:
    """The tail and head of the dyad that has ``other`` on ``side`` of ``node``."""
    forward = side == OUT if is_directed(graph) else node < other
    return (node, other) if forward else (other, node)


@inline
def _list(walker: Walker, place: int, graph: Graph, node: int, side: int, other: int) -> int:
    """Write a dyad into the list of toggles, and return the next place."""
    toggles = pointer(walker.toggles)
    toggles[2 * place], toggles[2 * place + 1] = _dyad(graph, node, side, other)
    return place + 1


@inline
def _random_neighbour(graph: Graph, node: int, side: int, stream: U64s) -> Any:
    """-1 if it has none."""
    count = degree(graph, node, side)
    return int64(neighbours(graph, node, side)[below(stream, count)]) if count else -1


@inline
def _random_node(graph: Graph, side: int, stream: U64s) -> Any:
    """One that can have ties on that side."""
    first, count = possible_partners(graph, 1 - side)
    return first + below(stream, count)


@outline
def _switch(graph: Graph, walker: Walker, side: int, near_share: float) -> Any:
    """Node a gives up its neighbour b for d, and a node c gives up d for b.

    The chance of drawing d is a mixture, so the part that is not local is returned with the move.
    """
    stream = walker.stream
    a = _random_node(graph, side, stream)
    b = _random_neighbour(graph, a, side, stream)
    if b < 0:
        return _NO_MOVE
    if uniform(stream) < near_share:
        d = near_guess(graph, a, side, stream)
        c = _random_neighbour(graph, d, 1 - side, stream)
    else:
        c = _random_node(graph, side, stream)
        d = _random_neighbour(graph, c, side, stream)
    if min(c, d) < 0 or d == a or c == b or is_neighbour(graph, a, side, d) + is_neighbour(graph, c, side, b):
        return _NO_MOVE
    count = 0
    for node, other in ((a, b), (c, d), (c, b), (a, d)):
        count = _list(walker, count, graph, node, side, other)
    return (
        count,
        1.0,
        a,
        b,
        d,
        (1 - near_share) / (possible_partners(graph, 1 - side)[1] * degree(graph, c, side)),
    )


@inline
def _switch_chance(graph: Graph, a: int, side: int, d: int, near_share: float, anywhere: float) -> Any:
    if near_share == 0:
        return anywhere
    return anywhere + near_share * near_chance(graph, a, side, d) / degree(graph, d, 1 - side)


@outline
def _reverse(graph: Graph, walker: Walker) -> Any:
    a = below(walker.stream, n_nodes(graph))
    b = _random_neighbour(graph, a, OUT, walker.stream)
    c = _random_neighbour(graph, b, OUT, walker.stream) if b >= 0 else -1
    if (
        c < 0
        or not has_tie(graph, c, a)
        or has_tie(graph, b, a) + has_tie(graph, c, b) + has_tie(graph, a, c)
    ):
        return _NO_MOVE
    count = 0
    for side in (OUT, IN):
        for tail, head in ((a, b), (b, c), (c, a)):
            count = _list(walker, count, graph, tail, side, head)
    return count, degree(graph, b, OUT) / degree(graph, c, OUT), 0, 0, 0, 0.0


@outline
def _trade(graph: Graph, walker: Walker, side: int) -> Any:
    a, b = _random_node(graph, side, walker.stream), _random_node(graph, side, walker.stream)
    count = 0
    for adding in range(2):
        for giver, taker in ((a, b), (b, a)):
            for place in range(degree(graph, giver, side)):
                old = int64(neighbours(graph, giver, side)[place])
                new = giver if old == taker else old
                if not is_neighbour(graph, taker, side, new):
                    node, other = (taker, new) if adding else (giver, old)
                    count = _list(walker, count, graph, node, side, other)
    return count, 1.0, 0, 0, 0, 0.0


@outline
def _apply(program: Program, state: State, target: Target, toggles: Any, count: int, backward: bool) -> Any:
    """Toggle the listed dyads, and return what the stepped statistics add to the log of the probability ratio."""
    total = 0.0
    for k in range(count):
        place = count - 1 - k if backward else k
        i, j, tied = int64(toggles[2 * place]), int64(toggles[2 * place + 1]), int64(2 * k < count)
        evaluate(program, state, i, j, tied)
        log_odds = weigh(program, state, target.coef)
        # A veto on a tie that is there means that its dyad is frozen.
        total += -abs(log_odds) if abs(log_odds) > VETOED else (1 - 2 * tied) * log_odds
        commit(program, state, i, j, tied)
    return total


@inline
def _folded_ratio(program: Program, target: Target, toggles: Any, count: int) -> Any:
    total = 0.0
    for k in range(count):
        log_odds = pointer(target.log_odds)[cell_of(program, toggles[2 * k], toggles[2 * k + 1])]
        total += -math.inf if abs(log_odds) > VETOED else -log_odds if 2 * k < count else log_odds
    return math.exp(total)


@outline
def _settle(program: Program, state: State, target: Target, walker: Walker, count: int, ratio: float) -> bool:
    """Keep the applied move with probability ``ratio``, or take it back."""
    if uniform(walker.stream) < ratio:
        return True
    toggles, graph = pointer(walker.toggles), pointer(state.graphs)
    if program.nested:
        _apply(program, state, target, toggles, count, True)
        return False
    for k in range(count - 1, -1, -1):
        toggle(graph, toggles[2 * k], toggles[2 * k + 1], int64(2 * k >= count))
    for slot in range(len(state.totals)):
        state.totals[slot] = state.after[slot]
    return False


@inline
def _remember_totals(program: Program, state: State) -> None:
    """A plain program has no other use for ``after``."""
    if not program.nested:
        for slot in range(len(state.totals)):
            state.after[slot] = state.totals[slot]


@outline
def _candidate(graph: Graph, proposal: Proposal, walker: Walker, node: int, side: int, near: float) -> Any:
    """A dyad on ``side`` of ``node``, or anywhere if that is -1. Equal ends mean none."""
    if node < 0:
        return guess(proposal, graph, walker)
    if uniform(walker.stream) < near:
        return _dyad(graph, node, side, near_guess(graph, node, side, walker.stream))
    return _dyad(graph, node, side, _random_node(graph, 1 - side, walker.stream))


@outline
def _candidate_chance(
    graph: Graph,
    proposal: Proposal,
    walker: Walker,
    node: int,
    side: int,
    near: float,
    i: int,
    j: int,
    cell: int,
) -> Any:
    if node < 0:
        return sum(chances(proposal, graph, i, j, 0, cell, walker.counters[TIES]))
    anywhere = (1 - near) / possible_partners(graph, side)[1]
    return anywhere + near * near_chance(graph, node, side, i + j - node) if near else anywhere


@inline
def _replace(
    program: Program,
    state: State,
    target: Target,
    swaps: Swaps,
    walker: Walker,
    kind: int,
    side: int,
    near: float,
) -> None:
    """Take a tie out, let it try a few other places by Metropolis steps, and put it in where it ends up."""
    graph, proposal, queued = pointer(state.graphs), swaps.proposal, len(swaps.menu) == 2
    if queued:
        if walker.counters[TIES] == walker.counters[FROZEN]:
            return
        i, j = take_oldest(walker)
    else:
        a = _random_node(graph, side, walker.stream)
        i, j = _dyad(graph, a, side, _random_neighbour(graph, a, side, walker.stream))
        if min(i, j) < 0:
            return
    node = -1 if kind == RELOCATE else i if side == OUT else j
    log_odds = log_odds_of(program, state, target, i, j, 1)
    commit(program, state, i, j, 1)
    chance = _candidate_chance(graph, proposal, walker, node, side, near, i, j, cell_of(program, i, j))
    if walker.counters[TUNING] and node < 0:
        add_credit(
            walker, chances(proposal, graph, i, j, 0, cell_of(program, i, j), walker.counters[TIES]), 1.0
        )
    evaluated = not program.nested
    for _ in range(1 if node < 0 else _TRIES):
        tail, head = _candidate(graph, proposal, walker, node, side, near)
        if tail == head or has_tie(graph, tail, head):
            continue
        cell = cell_of(program, tail, head)
        its_chance = _candidate_chance(graph, proposal, walker, node, side, near, tail, head, cell)
        its_log_odds = log_odds_of(program, state, target, tail, head, 0)
        evaluated = uniform(walker.stream) * its_chance < math.exp(its_log_odds - log_odds) * chance
        if evaluated:
            i, j, log_odds, chance = tail, head, its_log_odds, its_chance
    if not evaluated:
        evaluate(program, state, i, j, 0)
    commit(program, state, i, j, 0)
    if queued:
        put_back(walker, i, j)


@inline
def _swap(
    program: Program, state: State, target: Target, walker: Walker, kind: int, side: int, near: float
) -> None:
    """These moves draw from the graph itself, and leave the walker's queue behind."""
    graph, toggles = pointer(state.graphs), pointer(walker.toggles)
    if kind == REVERSE:
        count, ratio, a, b, d, anywhere = _reverse(graph, walker)
    elif kind == TRADE:
        count, ratio, a, b, d, anywhere = _trade(graph, walker, side)
    else:
        count, ratio, a, b, d, anywhere = _switch(graph, walker, side, near)
    # Acceptance in two stages is exact, and most moves fail the first, which needs only a table.
    if count == 0 or uniform(walker.stream) >= _folded_ratio(program, target, toggles, count):
        return
    if anywhere:
        ratio /= _switch_chance(graph, a, side, d, near, anywhere)
    _remember_totals(program, state)
    ratio *= math.exp(_apply(program, state, target, toggles, count, False))
    if anywhere:
        ratio *= _switch_chance(graph, a, side, b, near, anywhere)
    _settle(program, state, target, walker, count, ratio)


@Routine
def swap_walk(
    program: Program,
    state: State,
    target: Target,
    swaps: Swaps,
    walker: Walker,
    out: F64Table,
    interval: int,
    budget: int,
) -> int:
    """Try at most ``budget`` moves from the menu."""
    near = 0.0 if n_first_mode(pointer(state.graphs)) else 0.5
    # A trade may lengthen the list of every node in a view.
    spare = 20 * walker.counters[TIES]
    status = status_of(state, target, walker, spare)
    for _ in range(budget):
        if status != RUNNING:
            break
        choice = 2 * below(walker.stream, len(swaps.menu) // 2)
        kind, side = swaps.menu[choice], swaps.menu[choice + 1]
        if kind <= REWIRE:
            _replace(program, state, target, swaps, walker, kind, side, near)
        else:
            _swap(program, state, target, walker, kind, side, near)
        status = count_step(state, target, walker, out, interval, status_of(state, target, walker, spare))
    return status

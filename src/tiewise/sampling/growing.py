"""The compiled routines of a network that grows: nodes enter in turn, and each decides its dyads with the earlier ones.

In its turn a node meets the earlier ones at independent uniform times. Most meetings come to nothing, and are
never held. A tie of probability p is drawn in two stages: its dyad becomes a *candidate* with a probability q that
the terms' ceiling keeps above p, and a candidate becomes a tie with probability p / q.

The ceiling on the odds is the entering node's *level*, times the earlier node's *weight*, times a *boost* if
two-paths join them. So a Poisson process finds the candidates, by picking nodes at that rate, and it simply goes on
when a tie raises the level or a boost. A node that is picked joins the queue unless its time has passed. The times
of those in the queue are alike in distribution, so the next to be met is any of them at random.
"""

import math
from typing import Any, NamedTuple

from tiewise.engine.graph import IN, OUT, degree, is_directed, n_first_mode, neighbours
from tiewise.engine.jit import F64s, F64Table, I32s, I32Table, I64s, Routine, U64s, inline, int64, outline
from tiewise.engine.pointers import pointer, shift
from tiewise.engine.program import Program, State, cell_of, commit, evaluate, has_room, weigh
from tiewise.engine.random import below, uniform

# How far q stays above p. The score of a refused candidate has a variance that grows as they close in.
MARGIN = 3.0
# Raising the level means going through the boosted nodes again, so it then rises by at least this factor.
LEAST_RISE = 1.3
_LEAST_LOG = -300.0
DONE, PAUSED, NO_ROOM, TOO_MANY_TIES, CEILING_BROKEN = range(5)
# A tie has two *ways*: the entering node is its tail (0) or its head (1). Undirected one-mode ties have only the first.
# The rows of `Scratch.marks`. Those before PATHS hold the last turn, from 1, in which they were true of a node.
PICKED, SEEN, REACHED, PATHS, QUEUE, BOOSTED = 0, 2, 3, 4, 5, 6
N_MARKS = 7
TURN, TIES, WORK, QUEUED, N_BOOSTED, MEETS_ALL = range(6)
N_COUNTS = 6
_HIGHEST, _PRESENT = 0, 2
N_LEVELS = 4


class Rules(NamedTuple):
    """A model at given coefficients. The fields from ``by_degree`` on are its ceiling, if it ``skips``."""

    coef: F64s  # of the shown slots
    cell_odds: F64s
    clocks: (
        I64s  # where the program's data take the entering node, the number of nodes and the number of ties
    )
    most_ties: int
    skips: bool
    by_degree: F64Table  # one row for each end and side
    by_node: F64Table
    cell_shares: F64s  # a cell's odds, over what `by_node` allows for them
    boosts: F64Table  # by the number of two-paths and the lesser degree
    dilutions: F64Table


class Scratch(NamedTuple):
    """What one draw keeps beside the network. It starts as zeros."""

    counts: I64s
    marks: I32Table
    trees: F64Table  # for each way, the earlier nodes' weights, as the leaves of a binary tree of sums
    levels: F64s  # for each way, the highest level of this turn; then the present ones
    boosts: F64s  # the highest that each node has had in this turn, if two-paths have reached it
    row: F64s
    score: F64s  # the gradient of the log-probability of both stages, with q held fixed
    information: F64Table  # the lower triangle of the sum of its steps' variances


@inline
def _exponential(stream: U64s) -> Any:
    return -math.log(1.0 - uniform(stream))


@inline
def _has_way(graph: Any, node: int, way: int) -> Any:
    """Whether the node can be a tie's tail (0) or head (1) when it enters."""
    if n_first_mode(graph):
        return way == (node >= n_first_mode(graph))
    return way == 0 or is_directed(graph)


@inline
def _by_degree(rules: Rules, graph: Any, node: int, end: int) -> Any:
    sent, received = degree(graph, node, OUT), degree(graph, node, IN)
    total, table = sent + is_directed(graph) * received, rules.by_degree
    return table[3 * end, sent] + table[3 * end + 1, received] + table[3 * end + 2, total]


@outline
def _reweigh(rules: Rules, trees: F64Table, graph: Any, node: int) -> None:
    for way in range(2):
        if _has_way(graph, node, 1 - way if n_first_mode(graph) else way):
            own = rules.by_node[1 - way, node] + _by_degree(rules, graph, node, 1 - way)
            place = trees.shape[1] // 2 + node
            trees[way, place] = math.exp(max(own + _by_degree(rules, graph, node, 2), _LEAST_LOG))
            while place > 1:
                place >>= 1
                trees[way, place] = trees[way, 2 * place] + trees[way, 2 * place + 1]


@inline
def _pick(trees: F64Table, way: int, stream: U64s) -> Any:
    tree, n_leaves = shift(pointer(trees), way * trees.shape[1]), trees.shape[1] // 2
    place, rest = 1, uniform(stream) * tree[1]
    while place < n_leaves:
        left = tree[2 * place]
        goes_right = (rest >= left) & (tree[2 * place + 1] > 0)
        rest -= left if goes_right else 0.0
        place = 2 * place + goes_right
    return place - n_leaves


@inline
def _weight(scratch: Scratch, node: int, way: int) -> Any:
    return scratch.trees[way, scratch.trees.shape[1] // 2 + node]


@inline
def _boost(rules: Rules, graph: Any, node: int, other: int, paths: int) -> Any:
    lesser, last = 0, rules.boosts.shape[1] - 1
    if last:
        lesser = min(degree(graph, node, OUT), degree(graph, other, OUT), last)
    return rules.boosts[min(paths, len(rules.boosts) - 1), lesser]


@inline
def _enqueue(scratch: Scratch, node: int, time_left: float, stream: U64s) -> None:
    marks, counts = scratch.marks, scratch.counts
    if marks[SEEN, node] != counts[TURN]:
        marks[SEEN, node], marks[QUEUE, counts[QUEUED]] = counts[TURN], node
        counts[QUEUED] += uniform(stream) < time_left


@inline
def _try_pick(
    scratch: Scratch, node: int, way: int, rate: float, wait: float, time_left: float, stream: U64s
) -> Any:
    """Run the picking on at one node, for ``rate`` times its weight. It takes and returns the wait for a pick."""
    if scratch.marks[PICKED + way, node] == scratch.counts[TURN]:
        return wait
    wait -= rate * _weight(scratch, node, way)
    if wait > 0:
        return wait
    scratch.marks[PICKED + way, node] = scratch.counts[TURN]
    _enqueue(scratch, node, time_left, stream)
    return _exponential(stream)


@inline
def _raise_level(scratch: Scratch, way: int, level: float, time_left: float, stream: U64s) -> None:
    counts, highest = scratch.counts, scratch.levels[_HIGHEST + way]
    level = max(level, LEAST_RISE * highest) if counts[N_BOOSTED] else level
    scratch.levels[_HIGHEST + way], rise = level, level - highest
    span, wait = rise * scratch.trees[way, 1], _exponential(stream)
    while wait < span:
        other = _pick(scratch.trees, way, stream)
        scratch.marks[PICKED + way, other] = counts[TURN]
        _enqueue(scratch, other, time_left, stream)
        wait += _exponential(stream)
    wait -= span
    for place in range(counts[N_BOOSTED]):
        other = int64(scratch.marks[BOOSTED, place])
        wait = _try_pick(scratch, other, way, rise * (scratch.boosts[other] - 1), wait, time_left, stream)


@outline
def _find_candidates(
    rules: Rules, scratch: Scratch, graph: Any, order: I32s, time_left: float, stream: U64s
) -> None:
    """Bring the levels up to date. If they would pick most of the earlier nodes, queue them all instead."""
    counts, levels = scratch.counts, scratch.levels
    node, shared, crowded = int64(order[counts[TURN] - 1]), math.log(MARGIN), not rules.skips
    for k in range(len(rules.dilutions)):
        shared -= rules.dilutions[k, 0] * math.log(rules.dilutions[k, 1] * counts[TURN] + 2 * counts[TIES])
    for way in range(2 * rules.skips):
        if not _has_way(graph, node, way):
            continue
        own = max(shared + rules.by_node[way, node] + _by_degree(rules, graph, node, way), _LEAST_LOG)
        level, total = math.exp(own), scratch.trees[way, 1]
        levels[_PRESENT + way] = level
        crowded |= not level * total < counts[TURN]
        if level > levels[_HIGHEST + way] and not (crowded or counts[MEETS_ALL]):
            _raise_level(scratch, way, level, time_left, stream)
    if crowded and not counts[MEETS_ALL]:
        counts[MEETS_ALL], split = 1, n_first_mode(graph)
        for place in range(counts[TURN] - 1):
            if split == 0 or (order[place] < split) != (node < split):
                _enqueue(scratch, int64(order[place]), time_left, stream)


@outline
def _follow_paths(
    rules: Rules,
    scratch: Scratch,
    graph: Any,
    node: int,
    via: int,
    n_ties: int,
    time_left: float,
    stream: U64s,
) -> None:
    """Count the two-paths that ``n_ties`` new ties between ``node`` and ``via`` open, and raise the boosts."""
    marks, counts, wait = scratch.marks, scratch.counts, _exponential(stream)
    for side in range(1 + is_directed(graph)):
        listed = neighbours(graph, via, side)
        counts[WORK] += degree(graph, via, side) >> 2
        for k in range(degree(graph, via, side)):
            other = int64(listed[k])
            if other == node:
                continue
            if marks[REACHED, other] != counts[TURN]:
                marks[REACHED, other], marks[PATHS, other], scratch.boosts[other] = counts[TURN], 0, 1.0
                marks[BOOSTED, counts[N_BOOSTED]] = other
                counts[N_BOOSTED] += 1
            marks[PATHS, other] += n_ties
            if counts[MEETS_ALL]:
                continue
            boost = _boost(rules, graph, node, other, marks[PATHS, other])
            rise = boost - scratch.boosts[other]
            if rise > 0:
                scratch.boosts[other] = boost
                for way in range(1 + is_directed(graph)):
                    rate = rise * scratch.levels[_HIGHEST + way]
                    wait = _try_pick(scratch, other, way, rate, wait, time_left, stream)


@inline
def _candidacy(
    program: Program,
    graph: Any,
    rules: Rules,
    scratch: Scratch,
    node: int,
    other: int,
    way: int,
    stream: U64s,
) -> Any:
    """The probability with which an untied dyad becomes a candidate, or 0 if it does not."""
    if not rules.skips:
        return 1.0
    marks, turn = scratch.marks, scratch.counts[TURN]
    weight, reached = _weight(scratch, other, way), marks[REACHED, other] == turn
    so_far, boost = 1.0, _boost(rules, graph, node, other, marks[PATHS, other]) if reached else 1.0
    if not scratch.counts[MEETS_ALL]:
        if marks[PICKED + way, other] != turn:
            return 0.0
        highest = scratch.levels[_HIGHEST + way] * (scratch.boosts[other] if reached else 1.0)
        so_far = -math.expm1(-weight * highest)
    # Now that the pair is known, so is a tighter bound than the one that picked it.
    cell = cell_of(program, other, node) if way else cell_of(program, node, other)
    chance = weight * scratch.levels[_PRESENT + way] * rules.cell_shares[cell] * boost
    if not chance < so_far:
        return so_far
    return chance if uniform(stream) * so_far < chance else 0.0


@inline
def _evaluate_at(
    program: Program,
    state: State,
    clocks: I64s,
    i: int,
    j: int,
    node: int,
    n_nodes: int,
    n_ties: int,
    row: Any,
) -> None:
    """Fill ``row`` with a dyad's changes when ``node`` enters a network of this size."""
    for clock in clocks:
        program.data[clock], program.data[clock + 1], program.data[clock + 2] = node, n_nodes, n_ties
    evaluate(program, state, i, j, 0)
    for slot in range(program.n_shown):
        row[slot] = state.change[slot]
    for k in range(program.rows.shape[1]):
        row[program.n_shown + k] = program.rows[cell_of(program, i, j), k]


@inline
def _add_to_score(scratch: Scratch, p: float, q: float, tied: bool) -> None:
    row, spread = pointer(scratch.row), (1 - p) / (q - p) if q < 1 else 1.0
    residual, variance = 1 - p if tied else -p * spread, p * (1 - p) * spread
    for a in range(len(scratch.score)):
        if row[a] != 0:
            scratch.score[a] += residual * row[a]
            for b in range(a + 1):
                scratch.information[a, b] += variance * row[a] * row[b]


@inline
def _meet(
    program: Program, state: State, rules: Rules, scratch: Scratch, node: int, other: int, stream: U64s
) -> Any:
    """Decide a pair's ties. It returns how many it made, or minus the reason to give up."""
    graph, counts, made = pointer(state.graphs), scratch.counts, 0
    for way in range(2):
        if not _has_way(graph, node, way):
            continue
        # The ceiling says nothing of a pair that has a tie already.
        q = 1.0 if made else _candidacy(program, graph, rules, scratch, node, other, way, stream)
        if q == 0:
            continue
        i, j = (node, other) if (way == 0 if is_directed(graph) else node < other) else (other, node)
        _evaluate_at(program, state, rules.clocks, i, j, node, counts[TURN], counts[TIES], scratch.row)
        log_odds = weigh(program, state, rules.coef) + rules.cell_odds[cell_of(program, i, j)]
        p = 1 / (1 + math.exp(min(-log_odds, 700.0)))
        if q < 1 and p >= q:
            return -CEILING_BROKEN
        tied = uniform(stream) * q < p
        _add_to_score(scratch, p, q, tied)
        counts[WORK] += 3
        if tied:
            if not has_room(state):
                return -NO_ROOM
            commit(program, state, i, j, 0)
            counts[TIES] += 1
            made += 1
    return made if counts[TIES] <= rules.most_ties else -TOO_MANY_TIES


@inline
def _take_turn(
    program: Program, state: State, rules: Rules, scratch: Scratch, order: I32s, stream: U64s
) -> Any:
    graph, counts, queue = (
        pointer(state.graphs),
        scratch.counts,
        shift(pointer(scratch.marks), QUEUE * len(order)),
    )
    node, time_left, time_spent = int64(order[counts[TURN] - 1]), 1.0, 0.0
    counts[MEETS_ALL] = counts[N_BOOSTED] = 0
    scratch.levels[_HIGHEST] = scratch.levels[_HIGHEST + 1] = 0.0
    _find_candidates(rules, scratch, graph, order, time_left, stream)
    while counts[QUEUED]:
        if not counts[MEETS_ALL]:
            time_spent += _exponential(stream) / counts[QUEUED]
        place = below(stream, counts[QUEUED])
        counts[QUEUED] -= 1
        counts[WORK] += 1
        other, queue[place] = int64(queue[place]), queue[counts[QUEUED]]
        made = _meet(program, state, rules, scratch, node, other, stream)
        if made < 0:
            return -made
        if made and rules.skips:
            time_left = math.exp(-time_spent)
            _find_candidates(rules, scratch, graph, order, time_left, stream)
            if len(rules.boosts) > 1:
                _follow_paths(rules, scratch, graph, node, other, made, time_left, stream)
    if rules.skips:
        _reweigh(rules, scratch.trees, graph, node)
        for side in range(1 + is_directed(graph)):
            for k in range(degree(graph, node, side)):
                _reweigh(rules, scratch.trees, graph, int64(neighbours(graph, node, side)[k]))
    return DONE


@Routine
def grow(
    program: Program, state: State, rules: Rules, scratch: Scratch, order: I32s, stream: U64s, work: int
) -> int:
    """Let nodes enter until all have, or pause between two turns once this much more work is done."""
    counts, last = scratch.counts, scratch.counts[WORK] + work
    while counts[TURN] < len(order):
        if counts[WORK] > last:
            return PAUSED
        counts[TURN] += 1
        outcome = _take_turn(program, state, rules, scratch, order, stream)
        if outcome != DONE:
            return outcome
    return DONE


@Routine
def replay(program: Program, state: State, clocks: I64s, meetings: I32Table, out: F64Table) -> int:
    """Read the changes of dyads in order, adding the ties among them, and return how many there was room for.

    A meeting is a tail, a head, whether they are tied, the entering node, and the numbers of nodes and ties so far.
    """
    for k in range(len(meetings)):
        if not has_room(state):
            return k
        i, j, row = int64(meetings[k, 0]), int64(meetings[k, 1]), shift(pointer(out), k * out.shape[1])
        _evaluate_at(program, state, clocks, i, j, meetings[k, 3], meetings[k, 4], meetings[k, 5], row)
        if meetings[k, 2]:
            commit(program, state, i, j, 0)
    return len(meetings)

"""Markov chains that toggle one dyad at a time: a lifted walk for sparse networks, and sweeps for dense ones."""

import math
from typing import Any, NamedTuple

from tiewise.engine.graph import has_loop, has_tie, is_tied
from tiewise.engine.jit import F64s, F64Table, I32Table, I64s, Routine, common, inline, int64
from tiewise.engine.lookahead import look_ahead
from tiewise.engine.pointers import pointer
from tiewise.engine.program import Program, State, cell_of, commit, evaluate, has_room, weigh
from tiewise.engine.proposals import N_GUESSES, Proposal, chances, guess_on, guesses_loop
from tiewise.engine.random import take_ticket, uniform
from tiewise.engine.walker import (
    CURSOR,
    FROZEN,
    PASSED_OVER,
    RECORDED,
    REMOVING,
    STEPS_LEFT,
    TIES,
    TUNING,
    Walker,
    has_many_ties,
    put_back,
    queue_has_room,
    take_oldest,
)

# Why a routine returned.
RUNNING, FINISHED, NEEDS_ROOM, RAN_AWAY, OUT_OF_BOUNDS = range(5)
# Log-odds past this come from an infinite coefficient.
VETOED = 1e50
# Bounds on how much a tie counts in tuning: about the number of tries that it takes to remove it.
LEAST_LIFETIME, MOST_LIFETIME = 0.2, 30.0


class Target(NamedTuple):
    """The distribution to draw from."""

    coef: F64s  # of the shown slots
    log_odds: F64s  # that the folded statistics give each cell
    required: I64s  # slots that must hold `values` for a draw to count
    values: F64s
    most_ties: int


@inline
def log_odds_of(program: Program, state: State, target: Target, i: int, j: int, tied: int) -> Any:
    """Evaluate a dyad, and return the log-odds of its tie given the rest of the network."""
    evaluate(program, state, i, j, tied)
    return pointer(target.log_odds)[cell_of(program, i, j)] + weigh(program, state, target.coef)


@inline
def odds_of(program: Program, state: State, target: Target, i: int, j: int, tied: int) -> Any:
    return math.exp(log_odds_of(program, state, target, i, j, tied))


@inline
def status_of(state: State, target: Target, walker: Walker, spare: int = 0) -> int:
    if pointer(walker.counters)[TIES] > target.most_ties:
        return RAN_AWAY
    return RUNNING if queue_has_room(walker) and has_room(state, spare) else NEEDS_ROOM


@inline
def count_step(
    state: State, target: Target, walker: Walker, out: F64Table, interval: int, status: int
) -> int:
    """Write the totals if an interval ends here, and return the new status."""
    counters = pointer(walker.counters)
    counters[STEPS_LEFT] -= 1
    if counters[STEPS_LEFT] > 0:
        return status
    counters[STEPS_LEFT] = interval
    for k in range(len(target.required)):
        if abs(state.totals[target.required[k]] - target.values[k]) > 1e-7:
            counters[PASSED_OVER] += 1
            return OUT_OF_BOUNDS if counters[PASSED_OVER] > 50 + 4 * counters[RECORDED] else status
    for slot in range(out.shape[1]):
        out[counters[RECORDED], slot] = state.totals[slot]
    counters[RECORDED] += 1
    return FINISHED if counters[RECORDED] == len(out) and status == RUNNING else status


@inline
def add_credit(walker: Walker, parts: Any, lifetime: float) -> None:
    """Share a tie's lifetime out among the kinds of guess that could have proposed it."""
    share = min(max(lifetime, LEAST_LIFETIME), MOST_LIFETIME) / max(sum(parts), 1e-300)
    for kind in range(N_GUESSES):
        walker.credit[kind] += share * parts[kind]


@inline
def _lifted_step(program: Program, state: State, target: Target, proposal: Proposal, walker: Walker) -> bool:
    """Try one addition or removal, and say whether it was accepted."""
    graph, counters = pointer(state.graphs), pointer(walker.counters)
    tied = counters[REMOVING]
    if has_many_ties(walker):
        look_ahead(program, graph, target.log_odds, proposal, walker)
    if tied:
        if counters[TIES] == counters[FROZEN]:
            return False
        i, j = take_oldest(walker)
    else:
        ticket = take_ticket(walker.stream)
        i, j = guess_on(ticket, proposal, graph, walker)
        if i == j:
            if not guesses_loop(ticket, proposal) or has_loop(graph, i):
                return False
        elif has_tie(graph, i, j):
            return False
    parts = chances(proposal, graph, i, j, tied, cell_of(program, i, j), counters[TIES])
    chance = sum(parts)
    odds = odds_of(program, state, target, i, j, tied)
    even_odds = chance * (counters[TIES] - counters[FROZEN] + 1)
    if counters[TUNING] and tied and even_odds > 0:
        add_credit(walker, parts, odds / even_odds)
    u = 1.0 - uniform(walker.stream)
    accepted = u * odds <= even_odds if tied else u * even_odds < odds
    if accepted:
        commit(program, state, i, j, tied)
    if accepted != tied:
        put_back(walker, i, j)
    return accepted


@common
@Routine
def lifted_walk(
    program: Program,
    state: State,
    target: Target,
    proposal: Proposal,
    walker: Walker,
    out: F64Table,
    interval: int,
    budget: int,
) -> int:
    """Add ties until a rejection, then remove them until a rejection, for at most ``budget`` steps."""
    status = status_of(state, target, walker)
    for _ in range(budget):
        if status != RUNNING:
            break
        if not _lifted_step(program, state, target, proposal, walker):
            walker.counters[REMOVING] ^= 1
        elif not walker.counters[REMOVING]:
            status = status_of(state, target, walker)
        status = count_step(state, target, walker, out, interval, status)
    return status


@common
@Routine
def sweep(
    program: Program,
    state: State,
    target: Target,
    dyads: I32Table,
    walker: Walker,
    out: F64Table,
    interval: int,
    budget: int,
) -> int:
    """Visit ``dyads`` in turn, for at most ``budget`` steps. The walker's list of ties is not kept."""
    graph, ends, counters = pointer(state.graphs), pointer(dyads), pointer(walker.counters)
    status = status_of(state, target, walker)
    for _ in range(budget):
        if status != RUNNING:
            break
        place = counters[CURSOR]
        counters[CURSOR] = place + 1 if place + 1 < len(dyads) else 0
        i, j = int64(ends[2 * place]), int64(ends[2 * place + 1])
        tied = is_tied(graph, i, j)
        odds = min(odds_of(program, state, target, i, j, tied), 1e300)
        # Metropolis, damped near even odds, where a sweep would otherwise flip every dyad every time.
        flow = min(min(1.0, odds), 0.4 * (1.0 + odds))
        if uniform(walker.stream) * (odds if tied else 1.0) < flow or odds < tied * 1e-300:
            commit(program, state, i, j, tied)
            counters[TIES] += 1 - 2 * tied
            status = status_of(state, target, walker)
        status = count_step(state, target, walker, out, interval, status)
    return status

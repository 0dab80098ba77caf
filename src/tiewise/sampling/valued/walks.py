"""The engine's two chains, for ties that have values. Each step offers one dyad another value.

A new tie draws its value from a table, and then stands in the lifted walk with its weight over that draw's density
as its odds. So the guesses that find a binary tie's place serve here too, and zeros cost nothing.
"""

import math
from typing import Any, NamedTuple

from tiewise.engine.graph import has_tie
from tiewise.engine.jit import F64s, F64Table, I32Table, Routine, U64s, inline, int64, outline
from tiewise.engine.moves import NEEDS_ROOM, RUNNING, VETOED, Target, add_credit, count_step, status_of
from tiewise.engine.pointers import pointer, shift
from tiewise.engine.program import Program, State, cell_of
from tiewise.engine.proposals import Proposal, chances, guess
from tiewise.engine.random import below, uniform
from tiewise.engine.revaluing import commit_value, evaluate_at
from tiewise.engine.values import form_at, has_value_room, value_of
from tiewise.engine.walker import CURSOR, FROZEN, GAP, REMOVING, TIES, TUNING, Walker, put_back, take_oldest


class Offers(NamedTuple):
    """The reference, and the ways in which a value is proposed."""

    low: float
    high: float
    discrete: bool
    form: F64s
    factor: float
    log_weights: F64s  # of the first whole numbers from `low`
    edges: F64s  # of the bins that values are drawn from
    cumulative: F64Table  # by cell and bin; a single row serves every cell
    density: F64Table
    stepping: float  # the share of changes that are a step from the present value, and not a fresh draw
    shortest: float  # steps are log-uniform from this length
    log_range: float


class Lifted(NamedTuple):
    offers: Offers
    proposal: Proposal
    revaluing: float  # the share of steps that change the value of a tie


class Sweep(NamedTuple):
    offers: Offers
    dyads: I32Table
    births: F64s  # by cell, the chance that a zero is offered a value
    death: float  # and that a value is offered zero


@inline
def _log_weight(offers: Offers, value: float) -> Any:
    if not offers.low <= value <= offers.high:
        return -math.inf
    if value - offers.low < len(offers.log_weights):
        return pointer(offers.log_weights)[int64(value - offers.low)]
    return offers.factor * form_at(pointer(offers.form), value)


@inline
def _place(ascending: Any, count: int, value: float) -> Any:
    """The last of ``count`` places that holds no more than the value, or the first."""
    low = 0
    while count > 1:
        half = count >> 1
        low += half * (ascending[low + half] <= value)
        count -= half
    return low


@inline
def _row(table: F64Table, cell: int) -> Any:
    return shift(pointer(table), min(cell, len(table) - 1) * table.shape[1])


@inline
def _draw(offers: Offers, cell: int, stream: U64s) -> Any:
    """A value and its density."""
    edges, k = (
        pointer(offers.edges),
        _place(_row(offers.cumulative, cell), len(offers.edges) - 1, uniform(stream)),
    )
    within = uniform(stream) * (edges[k + 1] - edges[k])
    return edges[k] + (int64(within) if offers.discrete else within), _row(offers.density, cell)[k]


@inline
def _density(offers: Offers, cell: int, value: float) -> Any:
    edges, count = pointer(offers.edges), len(offers.edges) - 1
    return (
        _row(offers.density, cell)[_place(edges, count, value)] if edges[0] <= value < edges[count] else 0.0
    )


@inline
def _another(offers: Offers, cell: int, held: float, stream: U64s) -> Any:
    """A value to replace one that is held, and the density of the way back over that of the way there."""
    if uniform(stream) >= offers.stepping:
        offered, density = _draw(offers, cell, stream)
        return offered, _density(offers, cell, held) / density
    spin = 2 * uniform(stream) - 1
    length = offers.shortest * math.exp(abs(spin) * offers.log_range)
    return held + math.copysign(int64(length) if offers.discrete else length, spin), 1.0


@inline
def _weigh(program: Program, state: State, coef: Any) -> Any:
    """What the dyad last evaluated adds. Infinite coefficients are summed apart, or they would drown the others."""
    total, veto, change = 0.0, 0.0, pointer(state.change)
    for slot in range(program.n_shown):
        if abs(coef[slot]) < VETOED:
            total += coef[slot] * change[slot]
        else:
            veto += coef[slot] * change[slot]
    return total, veto


@outline
def _offer(
    program: Program,
    state: State,
    coef: Any,
    i: int,
    j: int,
    held: float,
    offered: float,
    base: float,
    bar: float,
) -> Any:
    """Move to the offered value if that multiplies the network's weight by more than ``bar``. Return the factor.

    ``base`` is what the reference and the cell add to its logarithm.
    """
    lost = lost_veto = gained = gained_veto = 0.0
    if held != 0:
        evaluate_at(program, state, i, j, held, 1)
        lost, lost_veto = _weigh(program, state, coef)
        if offered != 0:
            commit_value(program, state, i, j, 1)
    if offered != 0:
        evaluate_at(program, state, i, j, offered, 0)
        gained, gained_veto = _weigh(program, state, coef)
    factor = math.exp(base + gained - lost + (gained_veto - lost_veto))
    restoring = held != 0 and offered != 0 and not factor > bar
    if restoring:
        evaluate_at(program, state, i, j, held, 0)
    if restoring or factor > bar:
        commit_value(program, state, i, j, int64(offered == 0))
    return factor


@inline
def _status(state: State, target: Target, walker: Walker) -> int:
    return status_of(state, target, walker) if has_value_room(pointer(state.graphs)) else NEEDS_ROOM


@inline
def _revalue(program: Program, state: State, target: Target, offers: Offers, walker: Walker) -> None:
    """Offer a random free tie another value than zero."""
    ties, counters = pointer(walker.ties), pointer(walker.counters)
    place = counters[FROZEN] + counters[GAP] + below(walker.stream, counters[TIES] - counters[FROZEN])
    i, j = int64(ties[2 * place]), int64(ties[2 * place + 1])
    held = value_of(pointer(state.graphs), i, j)
    offered, back = _another(offers, cell_of(program, i, j), held, walker.stream)
    base = _log_weight(offers, offered) - _log_weight(offers, held)
    if offered != 0 and offered != held and base > -math.inf:
        _offer(program, state, pointer(target.coef), i, j, held, offered, base, uniform(walker.stream) / back)


@inline
def _lifted_step(program: Program, state: State, target: Target, guide: Lifted, walker: Walker) -> bool:
    """Try one addition or removal, and say whether it was accepted."""
    graph, counters, offers = pointer(state.graphs), pointer(walker.counters), guide.offers
    tied = counters[REMOVING]
    if tied:
        if counters[TIES] == counters[FROZEN]:
            return False
        i, j = take_oldest(walker)
        cell, value = cell_of(program, i, j), value_of(graph, i, j)
        density = _density(offers, cell, value)
    else:
        i, j = guess(guide.proposal, graph, walker)
        if i == j or has_tie(graph, i, j):
            return False
        cell = cell_of(program, i, j)
        value, density = _draw(offers, cell, walker.stream)
    parts = chances(guide.proposal, graph, i, j, tied, cell, counters[TIES])
    even_odds = density * sum(parts) * (counters[TIES] - counters[FROZEN] + 1)
    base = (1 - 2 * tied) * (_log_weight(offers, value) + pointer(target.log_odds)[cell])
    bar = uniform(walker.stream) * (1 / even_odds if tied else even_odds)
    factor = _offer(program, state, pointer(target.coef), i, j, tied * value, (1 - tied) * value, base, bar)
    if counters[TUNING] and tied and even_odds > 0:
        add_credit(walker, parts, 1 / (factor * even_odds))
    if (factor > bar) != tied:
        put_back(walker, i, j)
    return factor > bar


@Routine
def lifted_walk(
    program: Program,
    state: State,
    target: Target,
    guide: Lifted,
    walker: Walker,
    out: F64Table,
    interval: int,
    budget: int,
) -> int:
    """The engine's lifted walk, with changes of value in between."""
    counters, status = pointer(walker.counters), _status(state, target, walker)
    for _ in range(budget):
        if status != RUNNING:
            break
        if uniform(walker.stream) < guide.revaluing:
            if counters[TIES] > counters[FROZEN]:
                _revalue(program, state, target, guide.offers, walker)
        elif not _lifted_step(program, state, target, guide, walker):
            counters[REMOVING] ^= 1
        status = count_step(state, target, walker, out, interval, _status(state, target, walker))
    return status


@inline
def _swept(guide: Sweep, cell: int, held: float, stream: U64s) -> Any:
    """A value to offer in a sweep, and the density of the way back over that of the way there."""
    offers, birth = guide.offers, pointer(guide.births)[min(cell, len(guide.births) - 1)]
    if held == 0:
        if uniform(stream) >= birth:
            return held, 1.0
        offered, density = _draw(offers, cell, stream)
        # Where the model has no zeros, they are only a starting point.
        return offered, guide.death / (birth * density) if guide.death else math.inf
    if uniform(stream) < guide.death:
        return 0.0, birth * _density(offers, cell, held) / guide.death
    offered, back = _another(offers, cell, held, stream)
    return (offered if offered != 0 else held), back


@Routine
def sweep(
    program: Program,
    state: State,
    target: Target,
    guide: Sweep,
    walker: Walker,
    out: F64Table,
    interval: int,
    budget: int,
) -> int:
    """Visit the dyads in turn, for at most ``budget`` steps. The walker's list of ties is not kept."""
    ends, counters, offers = pointer(guide.dyads), pointer(walker.counters), guide.offers
    status = _status(state, target, walker)
    for _ in range(budget):
        if status != RUNNING:
            break
        place = counters[CURSOR]
        counters[CURSOR] = place + 1 if place + 1 < len(guide.dyads) else 0
        i, j = int64(ends[2 * place]), int64(ends[2 * place + 1])
        held = value_of(pointer(state.graphs), i, j)
        offered, back = _swept(guide, cell_of(program, i, j), held, walker.stream)
        if offered != held and offers.low <= offered <= offers.high:
            base = _log_weight(offers, offered) - _log_weight(offers, held)
            bar = uniform(walker.stream) / back
            if _offer(program, state, pointer(target.coef), i, j, held, offered, base, bar) > bar:
                counters[TIES] += (held == 0) - (offered == 0)
                status = _status(state, target, walker)
        status = count_step(state, target, walker, out, interval, status)
    return status

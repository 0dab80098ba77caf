"""Compiled Gibbs updates of attributes and of ties."""

import math
from typing import Any, NamedTuple

import numpy as np

from tiewise.engine.graph import OUT, degree, neighbours
from tiewise.engine.jit import F64s, F64Table, I32Table, I64s, Routine, U64s, inline, int64, outline
from tiewise.engine.pointers import pointer, shift
from tiewise.engine.program import Program, State, commit, evaluate, has_room, weigh
from tiewise.engine.random import uniform

FAMILIES = ("binomial", "poisson", "normal")
BINOMIAL, POISSON, NORMAL = range(3)
# A conditional mean past this says that the chain has run away.
MOST_MEAN = 1e12
SLOT, GRAPH, SIDE, FACTOR, DIVISOR = range(5)
BY_NOTHING, BY_OWN_DEGREE, BY_THEIR_DEGREE = range(3)


class Slopes(NamedTuple):
    """What one more of a variable adds to the statistics at each unit.

    That is its row of ``base``, plus ``sums`` over its partners of a row of ``factors``, each with its weight.
    """

    base: F64Table
    sums: I32Table
    weights: F64s
    centres: F64s
    factors: F64Table


class Law(NamedTuple):
    """The log-weight is ``coef`` times the statistics, less ``taper`` times their squared gaps from ``centre``."""

    coef: F64s
    taper: F64s
    centre: F64s


@inline
def _slopes_at(slopes: Slopes, state: State, i: int, out: Any) -> None:
    for slot in range(slopes.base.shape[1]):
        out[slot] = slopes.base[i, slot]
    for k in range(len(slopes.sums)):
        plan = shift(pointer(slopes.sums), 5 * k)
        graph, side = shift(pointer(state.graphs), plan[GRAPH] * state.graphs.shape[1]), int64(plan[SIDE])
        factor = shift(pointer(slopes.factors), plan[FACTOR] * slopes.factors.shape[1])
        listed, count, total = neighbours(graph, i, side), degree(graph, i, side), 0.0
        for place in range(count):
            j = int64(listed[place])
            total += factor[j] / degree(graph, j, OUT) if plan[DIVISOR] == BY_THEIR_DEGREE else factor[j]
        total /= max(count, 1) if plan[DIVISOR] == BY_OWN_DEGREE else 1
        out[plan[SLOT]] += slopes.weights[k] * (total - count * slopes.centres[k])


@Routine
def read_slopes(slopes: Slopes, state: State, out: F64Table) -> None:
    for i in range(len(out)):
        _slopes_at(slopes, state, i, shift(pointer(out), i * out.shape[1]))


@outline
def _poisson(mean: float, chance: float) -> float:
    """By inversion, so that coupled chains stay close. A large mean is searched outwards from the mode."""
    low = high = 0.0 if mean < 500 else float(int64(mean))
    below = above = math.exp(low * math.log(mean + 1e-300) - mean - math.lgamma(low + 1))
    chance -= above
    while chance > 0 and above > 1e-300:
        high += 1
        above *= mean / high
        chance -= above
        if chance > 0 and low > 0:
            below *= low / mean
            low -= 1
            chance -= below
            if chance <= 0:
                return low
    return high


class Drawn(NamedTuple):
    """Which variable is drawn, with its place in ``FAMILIES`` and its scale."""

    variable: int
    family: int
    scale: float


@inline
def _sweep_units(slopes: Slopes, state: State, law: Law, drawn: Drawn, stream: U64s, etas: F64s) -> bool:
    variable, family, scale = drawn
    row, totals = pointer(state.change), pointer(state.totals)
    for i in range(len(etas)):
        _slopes_at(slopes, state, i, row)
        eta, old = 0.0, slopes.factors[variable, i]
        for k in range(len(law.coef)):
            eta += law.coef[k] * row[k]
        for k in range(len(law.taper)):
            eta -= law.taper[k] * row[k] * (2 * (totals[k] - law.centre[k]) + (1 - 2 * old) * row[k])
        if family == BINOMIAL:
            new = 1.0 if uniform(stream) * (1 + math.exp(-eta)) < 1 else 0.0
        elif not (math.exp(eta) if family == POISSON else abs(eta) / math.sqrt(scale)) < MOST_MEAN:
            return False
        elif family == POISSON:
            new = _poisson(math.exp(eta), uniform(stream))
        else:
            radius = math.sqrt(-2 * scale * math.log1p(-uniform(stream)))
            new = (eta + radius * math.cos(2 * np.pi * uniform(stream))) / scale
        slopes.factors[variable, i], etas[i] = new, eta
        for k in range(len(law.coef)):
            state.after[k] = totals[k] = totals[k] + (new - old) * row[k]
    return True


@Routine
def sweep_units(
    slopes: Slopes, state: State, law: Law, drawn: Drawn, stream: U64s, etas: F64s, out: F64Table
) -> bool:
    """For each row of ``out``, draw each unit's value given all else and write the statistics.

    ``etas`` keeps the units' linear predictors. The result is False if the values ran away.
    """
    for sweep in range(len(out)):
        if not _sweep_units(slopes, state, law, drawn, stream, etas):
            return False
        for k in range(out.shape[1]):
            out[sweep, k] = state.totals[k]
    return True


@Routine
def sweep_pairs(
    program: Program, state: State, coef: F64s, pairs: I32Table, offsets: F64s, ties: F64s, stream: U64s
) -> int:
    """Draw each pair's tie given all else. Return how many were done before the graph ran out of room."""
    if not has_room(state):
        return 0
    for k in range(len(pairs)):
        i, j, tied = int64(pairs[k, 0]), int64(pairs[k, 1]), int64(ties[k])
        evaluate(program, state, i, j, tied)
        if (uniform(stream) * (1 + math.exp(-offsets[k] - weigh(program, state, coef))) < 1) != (tied == 1):
            commit(program, state, i, j, tied)
            ties[k] = 1 - tied
            if not has_room(state):
                return k + 1
    return len(pairs)


class Listed(NamedTuple):
    """Pairs in order, and where each tail's begin."""

    pairs: I32Table
    starts: I64s


@inline
def _is_listed(listed: Listed, i: int, j: int) -> Any:
    low, count = listed.starts[i], listed.starts[i + 1] - listed.starts[i]
    while count > 1:
        half = count >> 1
        low += half * (listed.pairs[low + half, 1] <= j)
        count -= half
    return count > 0 and listed.pairs[low, 1] == j


@Routine
def draw_far(
    tails: F64s, heads: F64s, order: I64s, near: Listed, directed: bool, stream: U64s, out: I32Table
) -> int:
    """Draw the ties that are not ``near``, at a tail's odds times a head's. Write those that fit, and count all.

    Along ``order`` the heads' odds fall, so the last probability bounds the next, and a geometric gap leads to
    the next candidate.
    """
    count, n = 0, len(order)
    for rank in range(n):
        i, place = order[rank], -1 if directed else rank
        bound = tails[i] * heads[order[min(place + 1, n - 1)]]
        while bound > 0:
            gap = -math.log1p(-uniform(stream)) / math.log1p(bound)
            if gap >= n - place - 1:
                break
            place += 1 + int64(gap)
            j = order[place]
            odds = tails[i] * heads[j]
            if i != j and (odds == bound or uniform(stream) * bound * (1 + odds) < odds * (1 + bound)):
                tail, head = (i, j) if directed or i < j else (j, i)
                if count < len(out):
                    out[count, 0], out[count, 1] = tail, head
                count += not _is_listed(near, tail, head)
            bound = odds
    return count

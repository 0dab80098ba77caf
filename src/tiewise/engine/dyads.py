"""Routines over a given list of dyads: toggle them, or read their change statistics."""

from typing import Any, NamedTuple

import numpy as np

from tiewise.engine.graph import is_tied
from tiewise.engine.jit import F64Table, I32s, I32Table, Routine, common, inline, int64
from tiewise.engine.pointers import pointer, shift
from tiewise.engine.program import Program, State, cell_of, commit, evaluate, has_room
from tiewise.engine.random import scramble


@common
@Routine
def toggle_dyads(program: Program, state: State, dyads: I32Table) -> int:
    """Toggle dyads in order while the graphs have room, and return how many."""
    for k in range(len(dyads)):
        if not has_room(state):
            return k
        i, j = int64(dyads[k, 0]), int64(dyads[k, 1])
        tied = is_tied(pointer(state.graphs), i, j)
        evaluate(program, state, i, j, tied)
        commit(program, state, i, j, tied)
    return len(dyads)


class Distinct(NamedTuple):
    """A hash set of rows of change statistics."""

    rows: F64Table  # the shown slots, then the folded ones
    places: I32s  # open addressing: a row's number, or -1; the length is a power of two


@inline
def read_row(program: Program, state: State, i: int, j: int, row: Any) -> None:
    evaluate(program, state, i, j, is_tied(pointer(state.graphs), i, j))
    for slot in range(program.n_shown):
        row[slot] = state.change[slot]
    width = program.rows.shape[1]
    folded = shift(pointer(program.rows), cell_of(program, i, j) * width)
    for k in range(width):
        row[program.n_shown + k] = folded[k]


@common
@Routine
def read_changes(program: Program, state: State, dyads: I32Table, out: F64Table) -> None:
    """One row of change statistics for each dyad."""
    for k in range(len(dyads)):
        read_row(program, state, dyads[k, 0], dyads[k, 1], shift(pointer(out), k * out.shape[1]))


@common
@Routine
def group_changes(
    program: Program, state: State, dyads: I32Table, seen: Distinct, count: int, groups: I32s
) -> tuple[int, int]:
    """Number dyads by their rows of change statistics, adding new rows to the ``count`` seen so far.

    It stops when ``seen`` is full, and returns how many dyads it numbered and the new count.
    """
    for k in range(len(dyads)):
        if count == len(seen.rows):
            return k, count
        read_row(
            program, state, dyads[k, 0], dyads[k, 1], shift(pointer(seen.rows), count * seen.rows.shape[1])
        )
        groups[k] = find_or_insert(seen, count)
        count += groups[k] == count
    return len(dyads), count


@common
@Routine
def index_rows(seen: Distinct, count: int) -> None:
    """Enter the first rows into an empty hash table."""
    for number in range(count):
        find_or_insert(seen, number)


@inline
def find_or_insert(seen: Distinct, number: int) -> Any:
    width, places, mask = seen.rows.shape[1], pointer(seen.places), len(seen.places) - 1
    row, digest = shift(pointer(seen.rows), number * width), np.uint64(0)
    for column in range(width):
        bits = np.float64(row[column] + 0.0).view(np.uint64)
        digest = (digest ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    place = int64(scramble(digest) >> np.uint64(1)) & mask
    while places[place] >= 0 and not _equal(row, shift(pointer(seen.rows), places[place] * width), width):
        place = (place + 1) & mask
    if places[place] < 0:
        places[place] = number
    return places[place]


@inline
def _equal(a: Any, b: Any, width: int) -> Any:
    same = True
    for column in range(width):
        same &= a[column] == b[column]
    return same

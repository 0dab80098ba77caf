"""Routines over a given list of dyads: toggle them, or read their change statistics."""

from typing import Any, NamedTuple

import numpy as np

from tiewise.engine.graph import has_tie
from tiewise.engine.jit import F64Table, I32s, I32Table, Routine, common, inline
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
        i, j = np.int64(dyads[k, 0]), np.int64(dyads[k, 1])
        tied = has_tie(pointer(state.graphs), i, j)
        evaluate(program, state, i, j, tied)
        commit(program, state, i, j, tied)
    return len(dyads)


class Distinct(NamedTuple):
    """A hash set of rows of change statistics."""

    rows: F64Table  # the shown slots, then the folded ones
    places: I32s  # open addressing: a row's number, or -1; the length is a power of two


@inline
def _read_row(program: Program, state: State, i: int, j: int, row: Any) -> None:
    evaluate(program, state, i, j, has_tie(pointer(state.graphs), i, j))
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
        _read_row(program, state, dyads[k, 0], dyads[k, 1], shift(pointer(out), k * out.shape[1]))


@common
@Routine
def group_changes(
    program: Program, state: State, dyads: I32Table, seen: Distinct, count: int, groups: I32s
) -> int:
    """Number each dyad by its row of change statistics, adding new rows to the ``count`` seen so far."""
    width, places, mask = seen.rows.shape[1], pointer(seen.places), len(seen.places) - 1
    for k in range(len(dyads)):
        row = shift(pointer(seen.rows), count * width)
        _read_row(program, state, dyads[k, 0], dyads[k, 1], row)
        blend = 0.0
        for column in range(width):
            blend += row[column] / (column + np.pi)
        place = np.int64(scramble(np.float64(blend).view(np.uint64)) >> np.uint64(1)) & mask
        while places[place] >= 0 and not _equal(row, shift(pointer(seen.rows), places[place] * width), width):
            place = (place + 1) & mask
        if places[place] < 0:
            places[place] = count
            count += 1
        groups[k] = places[place]
    return count


@inline
def _equal(a: Any, b: Any, width: int) -> Any:
    same = True
    for column in range(width):
        same &= a[column] == b[column]
    return same

"""Run a program on ties that have values. A value changes by taking its tie off and putting another on."""

from typing import Any

import numpy as np

from tiewise.engine.dyads import read_row
from tiewise.engine.graph import ties_of
from tiewise.engine.jit import F64Table, I32s, Routine, inline, int64
from tiewise.engine.pointers import pointer, shift
from tiewise.engine.program import Program, State, commit, evaluate, has_room
from tiewise.engine.values import keeps_values, set_trial, toggle_value, value_of


@inline
def evaluate_at(program: Program, state: State, i: int, j: int, value: float, tied: int) -> None:
    """Fill ``state.change`` for a dyad that has this value if ``tied``, and otherwise has none."""
    set_trial(pointer(state.graphs), value)
    evaluate(program, state, i, j, tied)


@inline
def commit_value(program: Program, state: State, i: int, j: int, tied: int) -> None:
    """Toggle the dyad last evaluated, with its value."""
    commit(program, state, i, j, tied)
    toggle_value(pointer(state.graphs), i, j, tied)
    for g in range(1, state.graphs.shape[0]):
        view, dyad = (
            shift(pointer(state.graphs), g * state.graphs.shape[1]),
            shift(pointer(state.ends), 3 * g),
        )
        if dyad[0] >= 0 and keeps_values(view):
            toggle_value(view, dyad[0], dyad[1], dyad[2])


@inline
def _toggle(program: Program, state: State, i: int, j: int, value: float, tied: int) -> None:
    if value != 0:
        evaluate_at(program, state, i, j, value, tied)
        commit_value(program, state, i, j, tied)


@inline
def take_off(program: Program, state: State, i: int, j: int) -> Any:
    """Set a dyad to zero, and return the value that it had. ``state.change`` is then what that value added."""
    value = value_of(pointer(state.graphs), i, j)
    _toggle(program, state, i, j, value, 1)
    return value


@Routine
def set_values(program: Program, state: State, dyads: F64Table) -> int:
    """Give dyads their values in order while the graphs have room, and return how many."""
    for k in range(len(dyads)):
        if not has_room(state):
            return k
        i, j = int64(dyads[k, 0]), int64(dyads[k, 1])
        take_off(program, state, i, j)
        _toggle(program, state, i, j, dyads[k, 2], 0)
    return len(dyads)


@Routine
def read_value_changes(program: Program, state: State, dyads: F64Table, out: F64Table) -> None:
    """For each dyad and value, the statistics at that value minus those at zero."""
    for k in range(len(dyads)):
        i, j, row = int64(dyads[k, 0]), int64(dyads[k, 1]), shift(pointer(out), k * out.shape[1])
        held = take_off(program, state, i, j)
        set_trial(pointer(state.graphs), dyads[k, 2])
        read_row(program, state, i, j, row)
        for column in range(out.shape[1] if dyads[k, 2] == 0 else 0):
            row[column] = 0.0
        _toggle(program, state, i, j, held, 0)


@Routine
def _read_values(graph: I32s, ties: F64Table) -> None:
    for k in range(len(ties)):
        ties[k, 2] = value_of(pointer(graph), int64(ties[k, 0]), int64(ties[k, 1]))


def valued_ties(graph: I32s) -> F64Table:
    """Every tie once, as rows of tail, head and value."""
    pairs = ties_of(graph)
    ties = np.empty((len(pairs), 3))
    ties[:, :2] = pairs
    _read_values(graph, ties)
    return ties

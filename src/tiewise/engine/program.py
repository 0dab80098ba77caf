"""Run a model's change statistics: a flat list of steps, each of which calls a kernel by its address.

Statistics live in numbered *slots*. The slots that the steps fill come first, and the folded ones last.
Ahead of them all may stand the *tallied* ones: wide blocks to which each end of a tie adds 1 in one slot, or in none.
"""

from typing import Any, NamedTuple

from tiewise.engine.graph import is_directed, is_tied, room_wanted, toggle
from tiewise.engine.jit import (
    BY_ADDRESS,
    F64s,
    F64Table,
    I32s,
    I32Table,
    I64s,
    Kernel,
    inline,
    int64,
    outline,
)
from tiewise.engine.pointers import call, pointer, shift
from tiewise.engine.values import keeps_values, set_trial

# A step calls a term's kernel, sums the squares of totals, derives changes from changes or totals from totals, or
# finds a view's dyad.
CHANGE, SQUARES, COMBINE, TRANSFORM, FILTER, PROJECT = range(6)
KIND, ADDRESS, GRAPH, DATA, INPUT, OUTPUT, WIDTH = range(7)
STEP = 7
# A CHANGE has no input. In that place it says whether its kernel is called for a node with itself.
SEES_LOOPS = INPUT


class Program(NamedTuple):
    """What to compute for a dyad.

    Dyad-independent statistics are *folded*: nodes fall into classes, a pair of classes is a *cell*, and
    ``rows`` holds each cell's change statistics. If there can be loops, the last class stands for a tail itself.
    """

    steps: I64s
    data: F64s
    nested: bool  # whether any slot is tallied, or any step is more than a CHANGE or SQUARES
    tallies: I32Table  # each node's tallied slot, or -1; the rows are for tails and for heads in turn
    n_tallied: int
    n_stepped: int  # slots that are tallied, or that the steps fill
    n_shown: int  # the first of those, which have coefficients; the rest feed other steps
    classes: I32s
    n_classes: int
    rows: F64Table

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in another process, so the kernels travel in their place."""
        return _relinked, ([BY_ADDRESS.get(address) for address in self.steps[ADDRESS::STEP].tolist()], *self)


def _relinked(kernels: list[Kernel | None], steps: I64s, *rest: Any) -> Program:
    steps = steps.copy()
    steps[ADDRESS::STEP] = [kernel.address if kernel else 0 for kernel in kernels]
    return Program(steps, *rest)


class State(NamedTuple):
    """A network and its statistics. Graph 0 is the network, and the others are views of it."""

    graphs: I32Table
    totals: F64s
    change: F64s  # of the dyad last evaluated: with the tie minus without it
    after: F64s  # the totals if that dyad were toggled; kept by nested programs only
    ends: I64s  # that dyad in each graph: tail (-1 if the view does not see it), head, tied


@inline
def cell_among(program: Program, i: int, j: int, looped: bool) -> Any:
    """The cell of the loops in the class of ``i``, or else of the other dyads from that class to that of ``j``."""
    classes = pointer(program.classes)
    return classes[i] * program.n_classes + (program.n_classes - 1 if looped else int64(classes[j]))


@inline
def cell_of(program: Program, i: int, j: int) -> Any:
    return cell_among(program, i, j, i == j)


@inline
def has_room(state: State, spare: int = 0) -> bool:
    size, wanted = state.graphs.shape[1], 0
    for g in range(state.graphs.shape[0]):
        wanted = max(wanted, room_wanted(shift(pointer(state.graphs), g * size)))
    return wanted + spare <= size


@inline
def _tallied_slot(program: Program, state: State, row: int) -> Any:
    """Where an end of the dyad last evaluated counts."""
    return pointer(program.tallies)[row * program.tallies.shape[1] + pointer(state.ends)[row & 1]]


@inline
def _tally(program: Program, state: State, kept: float, added: float, values: Any) -> None:
    """Scale the slots in which the dyad last evaluated counts, and add to them for each end."""
    for row in range(len(program.tallies)):
        slot = _tallied_slot(program, state, row)
        if slot >= 0:
            values[slot] = kept * values[slot] + added


@inline
def evaluate(program: Program, state: State, i: int, j: int, tied: int) -> None:
    """Fill ``state.change`` for one dyad."""
    change, data, graph = pointer(state.change), pointer(program.data), pointer(state.graphs)
    for slot in range(program.n_tallied, program.n_stepped):
        change[slot] = 0.0
    if program.nested or i == j:
        _evaluate_nested(program, state, int64(i), int64(j), int64(tied))
        return
    for start in range(0, len(program.steps), STEP):
        step = shift(pointer(program.steps), start)
        if step[KIND] == SQUARES:
            _square(state, step, shift(data, step[DATA]), tied)
            continue
        ends = (int64(i), int64(j), int64(tied))
        call(step[ADDRESS], (graph, *ends, shift(data, step[DATA]), shift(change, step[OUTPUT])))


@inline
def _square(state: State, step: Any, data: Any, tied: int) -> None:
    """The change in a weighted sum of squared gaps. ``data`` is their number, then each one's weight and centre."""
    change, totals, total = pointer(state.change), pointer(state.totals), 0.0
    for k in range(int64(data[0])):
        moved, gap = change[step[INPUT] + k], totals[step[INPUT] + k] - data[2 + 2 * k]
        total += data[1 + 2 * k] * moved * (2 * gap + (1 - 2 * tied) * moved)
    change[step[OUTPUT]] = total


@outline
def _evaluate_nested(program: Program, state: State, i: int, j: int, tied: int) -> None:
    change, after, totals = pointer(state.change), pointer(state.after), pointer(state.totals)
    ends, sign = pointer(state.ends), 1.0 - 2 * tied
    _tally(program, state, 0.0, 0.0, change)
    ends[0], ends[1], ends[2] = i, j, tied
    _tally(program, state, 1.0, 1.0, change)
    for start in range(0, len(program.steps), STEP):
        step = shift(pointer(program.steps), start)
        graph = shift(pointer(state.graphs), step[GRAPH] * state.graphs.shape[1])
        dyad, data = shift(ends, 3 * step[GRAPH]), shift(pointer(program.data), step[DATA])
        kind, first, last = step[KIND], step[OUTPUT], step[OUTPUT] + step[WIDTH]
        if kind >= FILTER:
            _find_in_view(graph, dyad, shift(ends, 3 * step[OUTPUT]), shift(change, step[INPUT]), kind)
            continue
        if kind == TRANSFORM:
            call(step[ADDRESS], (shift(after, step[INPUT]), data, shift(after, first)))
            for slot in range(first, last):
                change[slot] = sign * (after[slot] - totals[slot])
            continue
        if kind == SQUARES:
            _square(state, step, data, tied)
        elif dyad[0] >= 0 and kind == COMBINE:
            call(step[ADDRESS], (shift(change, step[INPUT]), data, shift(change, first)))
        elif dyad[0] >= 0 and (i != j or step[SEES_LOOPS]):
            call(step[ADDRESS], (graph, dyad[0], dyad[1], dyad[2], data, shift(change, first)))
        for slot in range(first, last):
            after[slot] = totals[slot] + sign * change[slot]


@inline
def _find_in_view(view: Any, dyad: Any, parent: Any, rule: Any, kind: int) -> None:
    """A rule's first value says whether the view sees the parent's dyad; a projection adds where.

    In a view whose ties have values, that first value is the tie's.
    """
    if rule[0] == 0:
        dyad[0] = -1
        return
    if keeps_values(view):
        set_trial(view, rule[0])
    tail, head = (int64(rule[1]), int64(rule[2])) if kind == PROJECT else (parent[0], parent[1])
    if not is_directed(view) and tail > head:
        tail, head = head, tail
    dyad[0], dyad[1], dyad[2] = tail, head, is_tied(view, tail, head)


@inline
def weigh(program: Program, state: State, coef: F64s) -> Any:
    """What the stepped statistics add to the log-odds of the dyad last evaluated."""
    total, weights, change = 0.0, pointer(coef), pointer(state.change)
    for row in range(len(program.tallies)):
        slot = _tallied_slot(program, state, row)
        total += weights[slot] if slot >= 0 else 0.0
    for slot in range(program.n_tallied, program.n_shown):
        total += weights[slot] * change[slot]
    return total


@inline
def commit(program: Program, state: State, i: int, j: int, tied: int) -> None:
    """Toggle the dyad last evaluated."""
    totals, change, sign = pointer(state.totals), pointer(state.change), 1.0 - 2 * tied
    if program.nested:
        _commit_nested(program, state)
    else:
        toggle(pointer(state.graphs), i, j, tied)
        for slot in range(program.n_stepped):
            totals[slot] += sign * change[slot]
    width = program.rows.shape[1]
    row = shift(pointer(program.rows), cell_of(program, i, j) * width)
    for k in range(width):
        totals[program.n_stepped + k] += sign * row[k]


@outline
def _commit_nested(program: Program, state: State) -> None:
    for g in range(state.graphs.shape[0]):
        dyad = shift(pointer(state.ends), 3 * g)
        if dyad[0] >= 0:
            toggle(shift(pointer(state.graphs), g * state.graphs.shape[1]), dyad[0], dyad[1], dyad[2])
    _tally(program, state, 1.0, 1.0 - 2 * state.ends[2], pointer(state.totals))
    for slot in range(program.n_tallied, program.n_stepped):
        state.totals[slot] = state.after[slot]

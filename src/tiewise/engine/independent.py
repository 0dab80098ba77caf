"""Draw a network whose dyads are independent, directly."""

import math

import numpy as np

from tiewise.engine.graph import is_directed
from tiewise.engine.jit import I32s, I32Table, Routine, U64s, common, int64
from tiewise.engine.moves import Target, odds_of
from tiewise.engine.pointers import pointer
from tiewise.engine.program import Program, State, cell_among
from tiewise.engine.random import uniform


@common
@Routine
def draw_boxes(
    program: Program,
    state: State,
    target: Target,
    members: I32s,
    boxes: I32Table,
    stream: U64s,
    out: I32Table,
) -> int:
    """Write the ties drawn in ``boxes`` as far as ``out`` reaches, and return their number.

    If every statistic is folded, a box has one probability, and geometric gaps lead from tie to tie.
    """
    count, directed = 0, is_directed(pointer(state.graphs))
    for box in range(len(boxes)):
        tails, heads, n_heads = boxes[box, 0], boxes[box, 2], int64(boxes[box, 3])
        looped, n_heads = n_heads == 0, max(n_heads, 1)
        size, place = boxes[box, 1] * n_heads, -1
        log_odds = target.log_odds[cell_among(program, members[tails], members[heads], looped)]
        gap_scale = 0.0 if program.n_shown else 1.0 / math.log1p(math.exp(log_odds))
        while log_odds > -np.inf:
            gap = -math.log1p(-uniform(stream)) * gap_scale if gap_scale else 0.0
            if gap >= size - place - 1:
                break
            place += 1 + int64(gap)
            i, j = int64(members[tails + place // n_heads]), int64(members[heads + place % n_heads])
            if looped:
                j = i
            elif i == j or (i > j and not directed):
                continue
            if program.n_shown and uniform(stream) <= 1 / (1 + odds_of(program, state, target, i, j, 0)):
                continue
            if count < len(out):
                out[count, 0], out[count, 1] = i, j
            count += 1
    return count

"""What a chain carries besides its network: counters, a random stream, and a queue of its ties.

Think of the queue's order as uniformly random. A move pushes or pops at its back, which is reversible, and turning
the queue by one place keeps the order uniform. So it is exact to try ties for removal oldest first, and that renews
a network faster than picking them at random.
"""

from typing import Any, NamedTuple

from tiewise.engine.jit import F64s, I32s, I32Table, I64s, U64s, inline, int64, outline
from tiewise.engine.pointers import pointer
from tiewise.engine.random import below

TIES, FROZEN, GAP, REMOVING, CURSOR, STEPS_LEFT, RECORDED, TUNING, PASSED_OVER = range(9)
N_COUNTERS = 9


class Walker(NamedTuple):
    ties: I32Table  # the frozen ties, a gap, and the queue of free ties
    counters: I64s
    stream: U64s
    toggles: I32s  # room for the dyads of one move, if moves toggle several
    credit: F64s  # while tuning: how much the ties owe to each kind of guess


@inline
def queue_has_room(walker: Walker) -> Any:
    return 2 * pointer(walker.counters)[TIES] + 8 < len(walker.ties)


@inline
def random_end(walker: Walker) -> Any:
    """One end of a random tie, its other end, and whether the first is the head."""
    ties, counters = pointer(walker.ties), pointer(walker.counters)
    end = below(walker.stream, 2 * counters[TIES])
    end += 2 * counters[GAP] * (end >= 2 * counters[FROZEN])
    return int64(ties[end]), int64(ties[end ^ 1]), end & 1


@inline
def take_oldest(walker: Walker) -> Any:
    """Take the free tie at the front off the queue."""
    ties, counters = pointer(walker.ties), pointer(walker.counters)
    front = counters[FROZEN] + counters[GAP]
    counters[GAP] += 1
    counters[TIES] -= 1
    return int64(ties[2 * front]), int64(ties[2 * front + 1])


@inline
def put_back(walker: Walker, i: int, j: int) -> None:
    """Add a free tie at the back of the queue."""
    ties, counters = pointer(walker.ties), pointer(walker.counters)
    if counters[TIES] + counters[GAP] == len(walker.ties):
        _close_gap(ties, counters)
    back = counters[TIES] + counters[GAP]
    ties[2 * back], ties[2 * back + 1] = i, j
    counters[TIES] += 1


@outline
def _close_gap(ties: Any, counters: Any) -> None:
    for place in range(2 * counters[FROZEN], 2 * counters[TIES]):
        ties[place] = ties[place + 2 * counters[GAP]]
    counters[GAP] = 0

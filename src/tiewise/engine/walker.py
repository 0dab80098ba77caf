"""What a chain carries besides its network: counters, a random stream, and a queue of its ties.

Think of the queue's order as uniformly random. A move pushes or pops at its back, which is reversible, and turning
the queue by one place keeps the order uniform. So it is exact to try ties for removal oldest first, and that renews
a network faster than picking them at random.
"""

from typing import Any, NamedTuple

from tiewise.engine.jit import F64s, I32s, I32Table, I64s, U64s, inline, int64, outline
from tiewise.engine.pointers import pointer, shift

TIES, FROZEN, GAP, REMOVING, CURSOR, STEPS_LEFT, RECORDED, TUNING, PASSED_OVER = range(9)
N_COUNTERS = 9
# From this many ties on, a chain waits for memory unless it asks ahead.
MANY_TIES = 1 << 15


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
def has_many_ties(walker: Walker) -> Any:
    return pointer(walker.counters)[TIES] >= MANY_TIES


@inline
def random_end(walker: Walker, u: float) -> Any:
    """The place in ``ties``, read as flat, of one end of a tie. Each is as likely if ``u`` is uniform."""
    counters = pointer(walker.counters)
    ends, gap = 2 * counters[TIES], 2 * counters[GAP]
    end = int64(u * ends)
    if has_many_ties(walker):
        # Counted from a fixed origin, modulo a round number, `u` names the same tie a few steps later.
        span = (ends | (MANY_TIES // 16 - 1)) + 1
        spin = u * span
        end = (int64(spin) - gap) % span
        end = end if end < ends else int64((spin - int64(spin)) * ends)
    return end + gap * (end >= 2 * counters[FROZEN])


@inline
def queued(walker: Walker, place: int) -> Any:
    """A pointer to the ends of the free tie that is this far from the front."""
    counters = pointer(walker.counters)
    return shift(pointer(walker.ties), 2 * (counters[FROZEN] + counters[GAP] + place))


@inline
def take_oldest(walker: Walker) -> Any:
    """Take the free tie at the front off the queue."""
    front, counters = queued(walker, 0), pointer(walker.counters)
    counters[GAP] += 1
    counters[TIES] -= 1
    return int64(front[0]), int64(front[1])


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

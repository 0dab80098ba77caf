"""A chain's random stream: SplitMix64, whose whole state is one word.

A second word deals *tickets*, each good for a few numbers. Those to come can be read without taking them.
"""

from typing import Any

import numpy as np

from tiewise.engine.jit import U64s, inline, int64

_STEP = np.uint64(0x9E3779B97F4A7C15)
_DRAWS, _TICKETS = 8, 9
NUMBERS_PER_TICKET = 4


def new_stream(seed: np.random.SeedSequence) -> U64s:
    # Padded to its own cache line, or chains on different cores would fight over it.
    return seed.generate_state(16, np.uint64)


@inline
def scramble(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def _as_uniform(word: Any) -> Any:
    return int64(scramble(word) >> np.uint64(11)) * 2.0**-53


@inline
def uniform(stream: U64s) -> Any:
    """A number in [0, 1)."""
    stream[_DRAWS] += _STEP
    return _as_uniform(stream[_DRAWS])


@inline
def coming_ticket(stream: U64s, ahead: int) -> Any:
    return stream[_TICKETS] + _STEP * np.uint64(NUMBERS_PER_TICKET * ahead)


@inline
def take_ticket(stream: U64s) -> Any:
    stream[_TICKETS] = coming_ticket(stream, 1)
    return stream[_TICKETS]


@inline
def number_on(ticket: Any, place: int) -> Any:
    """One of a ticket's numbers in [0, 1)."""
    return _as_uniform(ticket + _STEP * np.uint64(place))


@inline
def below(stream: U64s, bound: int) -> Any:
    """A whole number in [0, bound)."""
    return int64(uniform(stream) * bound)

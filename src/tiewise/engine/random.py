"""A chain's random stream: SplitMix64, whose whole state is one word."""

from typing import Any

import numpy as np

from tiewise.engine.jit import U64s, inline, int64


def new_stream(seed: np.random.SeedSequence) -> U64s:
    # Padded to its own cache line, or chains on different cores would fight over it.
    return seed.generate_state(16, np.uint64)


@inline
def scramble(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def uniform(stream: U64s) -> Any:
    """A number in [0, 1)."""
    stream[8] += np.uint64(0x9E3779B97F4A7C15)
    return int64(scramble(stream[8]) >> np.uint64(11)) * 2.0**-53


@inline
def below(stream: U64s, bound: int) -> Any:
    """A whole number in [0, bound)."""
    return int64(uniform(stream) * bound)

"""Functions of a count, such as a degree, and the tables that hand them to a kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import FormulaError

MOST_WEIGHTS = 100_000_000
# One row for each of the counts given, and a column for each statistic.
Weights = Callable[[Ints], np.ndarray]


@dataclass(frozen=True)
class Ranges:
    """Whether a count lies in each range, which holds its start but not its end."""

    starts: Sequence[float]
    ends: Sequence[float]

    def __call__(self, counts: Ints) -> np.ndarray:
        return (counts[:, None] >= self.starts) & (counts[:, None] < self.ends)


def exactly(wanted: Sequence[int]) -> Ranges:
    return Ranges(wanted, [count + 1 for count in wanted])


def at_least(wanted: Sequence[int]) -> Ranges:
    return Ranges(wanted, [np.inf] * len(wanted))


def tabulated(weights: Weights, most: int) -> Floats:
    """The weights of the counts from 0 to ``most``, or only as far as they are known to vary."""
    if isinstance(weights, Ranges):
        most = int(max((edge for edge in (*weights.starts, *weights.ends) if edge <= most), default=0))
    with np.errstate(all="ignore"):
        width = weights(np.arange(1)).shape[1]
        if most * width > MOST_WEIGHTS:
            raise FormulaError(
                f"{width:,} statistics are too many for a network of this size: the limit is "
                f"{MOST_WEIGHTS:,} weights. Ask for fewer."
            )
        table = np.asarray(weights(np.arange(most + 1)), float)
    if not (np.abs(table) < 1e290).all():
        raise FormulaError("its values could overflow on a network of this size. Choose a milder argument.")
    return table


def never_falls(table: Floats) -> bool:
    return bool((np.diff(table, axis=0) >= 0).all())

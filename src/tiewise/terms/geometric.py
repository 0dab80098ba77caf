"""Geometric weights, with the decay fixed or estimated."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import FormulaError
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Count, Flag, NonNegative
from tiewise.terms.base import Term
from tiewise.terms.statistics import Curve, Statistics, Tangent

# Functions of a count, as one row for each of the counts given, and a column for each statistic.
Weights = Callable[[Ints], np.ndarray]
Tabulate = Callable[[Sequence[str], Weights], Statistics]

STARTING_DECAY = 0.5
# Past this the weights are a straight line over any count that a network shows.
MOST_DECAY = 8.0


def geometric_weights(counts: Ints, decay: float) -> Floats:
    r"""The weights :math:`e^\alpha (1 - (1 - e^{-\alpha})^k)`, and beside them their derivatives in the decay."""
    # Summed as a geometric series, which loses no digits at a large decay.
    ratio, powers = -np.expm1(-decay), np.arange(counts.max(initial=0))
    terms = np.column_stack([ratio**powers, powers * ratio ** np.maximum(powers - 1, 0) * np.exp(-decay)])
    return np.vstack([np.zeros(2), terms.cumsum(axis=0)])[counts]


class _Geometric(Term):
    decay: NonNegative | None = None
    fixed: Flag | None = None

    def _fixed_decay(self) -> float | None:
        """The decay, or ``None`` if it is to be estimated."""
        if self.fixed and self.decay is None:
            raise FormulaError(f"fixed=TRUE needs a decay, as in {self.name}(0.5, fixed=TRUE).")
        if self.fixed is None and self.decay is not None:
            written = f"{self.name}({spell(self.decay)}"
            raise FormulaError(
                f"is the decay fixed? Write {written}, fixed=TRUE) to hold it there, "
                f"or {written}, fixed=FALSE) to estimate it from that start."
            )
        return self.decay if self.fixed else None

    def _weighted(self, tabulate: Tabulate, name: str, decay: float) -> Statistics:
        return tabulate([name], lambda counts: geometric_weights(counts, decay)[:, :1])

    def _curved(
        self, tabulate: Tabulate, stem: str, name: str, cutoff: Count, reach: int, most: int
    ) -> Statistics:
        """The counts, for listing: ``reach`` bounds those observed, and ``most`` those possible.

        A fit never uses them. At each decay it tracks the weighted sum and its derivative, so it has no cutoff.
        """

        def at(parameters: Floats) -> Tangent:
            weight, decay = parameters
            pair = tabulate([name, f"{name}.decay"], lambda counts: geometric_weights(counts, decay))
            return Tangent(pair, np.array([weight, 0.0]), np.diag([1.0, weight]))

        listed = np.arange(1, min(max(cutoff, reach), most) + 1)
        counts = tabulate([f"{stem}#{k}" for k in listed], lambda counts: counts[:, None] == listed)
        start = [0.0, STARTING_DECAY if self.decay is None else min(self.decay, MOST_DECAY)]
        curve = Curve([name, f"{name}.decay"], at, start, [False, True], [-np.inf, 0.0], [np.inf, MOST_DECAY])
        return replace(counts, curve=curve, n_listed=cutoff)


def tabulated(weights: Weights, most: int) -> Floats:
    """The weights of the counts from 0 to ``most``, built in pieces so that a constant tail costs no memory."""
    piece = 4096
    table = np.asarray(weights(np.arange(min(most, piece) + 1)), float)
    for start in range(piece + 1, most + 1, 16 * piece):
        more = np.asarray(weights(np.arange(start, min(most + 1, start + 16 * piece))), float)
        if (more != table[-1]).any():
            table = np.vstack([table, np.repeat(table[-1:], start - len(table), axis=0), more])
    return table

"""Geometric weights, with the decay fixed or estimated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import FormulaError
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Flag, NonNegative
from tiewise.terms.base import Term
from tiewise.terms.statistics import Curve, Statistics, Tangent
from tiewise.terms.weights import Weights, exactly

Tabulate = Callable[[Sequence[str], Weights], Statistics]

STARTING_DECAY = 0.5
# Past this the weights are a straight line over any count that a network shows.
MOST_DECAY = 8.0


def geometric_sums(counts: Ints, ratio: float) -> Floats:
    """The sums of the first ``counts`` powers of a ratio, from the 0th, and beside them their derivatives."""
    powers = np.arange(counts.max(initial=0))
    terms = np.column_stack([ratio**powers, powers * ratio ** np.maximum(powers - 1, 0)])
    return np.vstack([np.zeros(2), terms.cumsum(axis=0)])[counts]


def geometric_weights(counts: Ints, decay: float) -> Floats:
    r"""The weights :math:`e^\alpha (1 - (1 - e^{-\alpha})^k)`, and beside them their derivatives in the decay."""
    # Summed as a geometric series, which loses no digits at a large decay.
    return geometric_sums(counts, -np.expm1(-decay)) * [1, np.exp(-decay)]


@dataclass(frozen=True)
class Shape:
    """A parameter that shapes the weights of counts: its name, the weights with their derivatives, and its range."""

    name: str
    weights: Callable[[Ints, float], Floats]
    start: float
    lower: float
    upper: float

    def held(self, term: str, value: float | None, fixed: bool | None) -> float | None:
        """The value, or ``None`` if it is to be estimated."""
        if fixed and value is None:
            raise FormulaError(
                f"fixed=TRUE needs a {self.name}, as in {term}({spell(self.start)}, fixed=TRUE)."
            )
        if fixed is None and value is not None:
            written = f"{term}({spell(value)}"
            raise FormulaError(
                f"is the {self.name} fixed? Write {written}, fixed=TRUE) to hold it there, "
                f"or {written}, fixed=FALSE) to estimate it from that start."
            )
        return value if fixed else None

    def at(self, value: float) -> Weights:
        return lambda counts: self.weights(counts, value)[:, :1]

    def curved(self, tabulate: Tabulate, name: str, start: float | None, listed: Statistics) -> Statistics:
        """A fit never uses the ``listed`` counts. At each value it tracks the weighted sum and its derivative,
        so it has no cutoff."""
        names = [name, f"{name}.{self.name}"]

        def at(parameters: Floats) -> Tangent:
            weight, value = parameters
            pair = tabulate(names, lambda counts: self.weights(counts, value))
            return Tangent(pair, np.array([weight, 0.0]), np.diag([1.0, weight]))

        first = self.start if start is None else min(max(start, self.lower), self.upper)
        curve = Curve(names, at, [0.0, first], [False, True], [-np.inf, self.lower], [np.inf, self.upper])
        return replace(listed, curve=curve)


DECAY = Shape("decay", geometric_weights, STARTING_DECAY, 0.0, MOST_DECAY)


def listed_counts(tabulate: Tabulate, stem: str, cutoff: int, reach: int, most: int) -> Statistics:
    """How many units have each count from 1 up. ``reach`` bounds the counts observed, and ``most`` those possible."""
    listed = range(1, min(max(cutoff, reach), max(most, 1)) + 1)
    return replace(tabulate([f"{stem}#{k}" for k in listed], exactly(listed)), n_listed=cutoff)


class _Geometric(Term):
    decay: NonNegative | None = None
    fixed: Flag | None = None

    def _fixed_decay(self) -> float | None:
        return DECAY.held(self.name, self.decay, self.fixed)

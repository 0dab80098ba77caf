"""Upper bounds on what terms add to a tie's log-odds. They let a growing network skip unlikely dyads exactly."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tiewise.arrays import Floats

# Whose degree a bound reads: the tie's two ends, or whichever of them entered the network first.
OF_TAIL, OF_HEAD, OF_EARLIER = range(3)
# Beside the graph's sides OUT and IN, their sum. In an undirected network all three are the degree.
TOTAL = 2


@dataclass(eq=False)
class Ceiling:
    """A bound on the log-odds of a tie between two nodes that have none in either direction. It is the sum of:

    Attributes
    ----------
    by_degree
        An entry for each end and each kind of its degree, as (end, side, degree).
    by_node
        An entry for the tail and one for the head, as (end, node).
    per_path
        This much, which is never negative, for each pair of ties that joins the two through a third node.
    per_share
        For each ``(weight, k)``, ``weight * log(1 + s / k)``, where s is those pairs over the lesser degree.
    dilutions
        For each ``(weight, k)``, minus ``weight * log(k * nodes + 2 * ties)`` of the network grown so far.
    """

    by_degree: Floats
    by_node: Floats
    per_path: float = 0.0
    per_share: list[tuple[float, float]] = field(default_factory=list)
    dilutions: list[tuple[float, float]] = field(default_factory=list)

    @classmethod
    def zero(cls, n_nodes: int) -> Ceiling:
        return cls(np.zeros((3, 3, 2 * n_nodes)), np.zeros((2, n_nodes)))

    @property
    def degrees(self) -> Floats:
        return np.arange(self.by_degree.shape[2], dtype=float)

    def by_paths(self, most: int) -> Floats:
        """What two-paths add, by their number and the lesser degree. The last row and column hold for any more."""
        paths, lesser = np.ogrid[: most + 1, : most * bool(self.per_share) + 1]
        table = self.per_path * paths + 0.0 * lesser
        table[-1] = np.inf if self.per_path else 0
        for weight, k in self.per_share:
            table += weight * np.log1p(np.minimum(paths / lesser.clip(min=1), 1) / k)
        return table

    def add_constant(self, value: float) -> None:
        self.by_node[OF_TAIL] += value

    def add_steps(self, end: int, side: int, values: Floats) -> None:
        """Add what raising a degree by one does to ``values``, which has a row for each degree from 0. Of several
        columns, the one that rises most counts."""
        steps = np.diff(values, axis=0, append=values[-1:]).reshape(len(values), -1).max(axis=1)
        self.by_degree[end, side] += steps[np.minimum(np.arange(self.by_degree.shape[2]), len(steps) - 1)]


# Adds a block's share to a ceiling, given the block's coefficients.
Bound = Callable[[Floats, Ceiling], None]


def steepest_rise(values: Floats) -> float:
    """The most that a function of a count gains from one more, and at least 0."""
    return float(np.diff(values).max(initial=0))

"""Networks with local dependence: chains within the blocks, and direct draws between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.partition import Partition
from tiewise.model.evaluator import Evaluator
from tiewise.sampling.simulation import Simulation

# The ties that may be held at once, while the two parts of each draw wait to be put together.
MOST_HELD = 60_000_000


@dataclass(frozen=True)
class LocalDraws:
    """``between`` draws every dyad of the network, and its ties within blocks are dropped."""

    partition: Partition
    within: Simulation
    between: Simulation

    def _across(self, ties: Ints) -> Ints:
        return ties[~self.partition.is_inside(ties)]

    def between_statistics(self, count: int) -> Floats:
        totals = Evaluator(self.partition.net, self.between.blocks, fold=True).totals
        return np.array(self.between.observe(count, lambda ties: totals(self._across(ties))))

    def statistics(self, count: int) -> Floats:
        return np.hstack([self.within.statistics(count), self.between_statistics(count)])

    def observe[R](self, count: int, look: Callable[[Ints], R]) -> list[R]:
        net, seen = self.partition.net, list[R]()
        while len(seen) < count:
            length = min(count - len(seen), max(4, MOST_HELD // (net.n_edges + net.n_nodes)))
            inside = self.within.observe(length, lambda ties: self.partition.origins[ties])
            pairs = zip(inside, self.between.observe(length, self._across), strict=True)
            seen += self.within.runner.map(lambda pair: look(np.vstack(pair)), pairs)
        return seen

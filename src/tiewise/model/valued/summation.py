"""The exact likelihood of valued ties that are independent, singly or in pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.dyads import Classes
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.model.valued.grid import N_LEVELS, Grid, grid_of, tabulated
from tiewise.model.valued.laws import Factors, factored, moments, slopes_of
from tiewise.terms.statistics import Statistics, joined, keys_of
from tiewise.terms.valued.dependence import is_of_pairs, tabulated_pairs
from tiewise.terms.valued.forms import forms_of

# Past this many points over all groups of pairs, simulating is quicker than summing.
MOST_PAIR_POINTS = 10_000_000


class Derivatives(NamedTuple):
    loglik: float
    slope: Floats
    information: Floats


class Summation:
    """Groups of alike dyads. In each, a point of the grid has the statistics ``features @ weights``.

    Attributes
    ----------
    observed, values
        The statistics that the free and observed dyads add, and those dyads' non-zero values.
    """

    def __init__(self, space: Space, blocks: Sequence[Statistics]) -> None:
        assert space.reference is not None
        self.space, self.blocks, self.reference = space, blocks, space.reference
        ties = space.net.valued(space.net.ties[space.is_free(space.net.ties)])
        self.values = ties[:, 2]
        self.observed = (
            Evaluator(space.net, blocks).totals(ties) - joined(blocks, "empty") if blocks else np.zeros(0)
        )
        self._base = float(self.reference.log_weights(self.values).sum())
        self.forms, self.weights, self.counts = self._factors()
        self.level = 0
        self.grid, self.features = self._points(0)

    def _factors(self) -> Factors:
        return Factors.of(self.space, self.blocks)

    def _points(self, level: int) -> tuple[Grid, Floats]:
        grid = grid_of(self.reference, self.forms, self.values, level)
        return grid, tabulated(self.forms, grid.values)

    def shares(self) -> Floats:
        """The data's distribution over the grid, with one more dyad spread over all of it."""
        return self._shares_of(self.grid.values)

    def _shares_of(self, points: Floats) -> Floats:
        values, n_zeros = np.r_[self.values, 0], self.space.n_observed - len(self.values)
        places = np.searchsorted(points, values).clip(max=len(points) - 1)
        counts = np.bincount(places, np.r_[np.ones(len(self.values)), n_zeros], len(points)) + 1 / len(points)
        return counts / counts.sum()

    def derivatives(self, coef: Floats) -> Derivatives:
        log_totals, means, covs = moments(self.grid, self.features, *slopes_of(self.weights, coef))
        finite = np.isfinite(coef)
        loglik = self._base + coef[finite] @ self.observed[finite] - self.counts @ log_totals
        return Derivatives(float(loglik), self.observed - self.total(means), self.spread(covs))

    def total(self, features: Floats) -> Floats:
        """The statistics if each group's dyads had these features."""
        return np.tensordot(self.counts[:, None] * features, self.weights, 2)

    def spread(self, covs: Floats) -> Floats:
        """Their covariance if each group's features had these."""
        return np.tensordot(self.weights, self.counts[:, None, None] * covs @ self.weights, ((0, 1), (0, 1)))

    def extremes(self) -> tuple[Floats, Floats]:
        """The least and the most that each statistic can be on the grid."""
        ends = [self.weights * end(self.features, axis=0)[:, None] for end in (np.min, np.max)]
        return self.counts @ np.minimum(*ends).sum(axis=1), self.counts @ np.maximum(*ends).sum(axis=1)

    @property
    def is_exhausted(self) -> bool:
        return self.level >= N_LEVELS

    def refined(self, coef: Floats) -> bool:
        """Move to the next level of grid if that changes any dyad's total weight, and say whether it did."""
        if self.reference.discrete and np.isfinite(self.reference.limits).all():
            return False
        finer, slopes = self._points(self.level + 1), slopes_of(self.weights, coef)
        now, then = (moments(*points, *slopes).log_total for points in ((self.grid, self.features), finer))
        if np.allclose(now, then, rtol=1e-13, atol=1e-11):
            return False
        self.level, (self.grid, self.features) = self.level + 1, finer
        return True


class PairSummation(Summation):
    """Its points are the two values of a pair. The features are the forms of each, and then the reciprocity terms."""

    @staticmethod
    def suits(space: Space, blocks: Sequence[Statistics]) -> bool:
        assert space.reference is not None
        single, net = [block for block in blocks if not is_of_pairs(block)], space.net
        if not all(block.independent for block in single) or not space.reference.discrete:
            return False
        n_points = len(grid_of(space.reference, forms_of(single), net.valued(net.ties)[:, 2], 1).values) ** 2
        size = max(len(Classes(net, keys_of(single))) ** 2 / 2, 20) * n_points
        return size <= MOST_PAIR_POINTS and space.n_observed == net.n_dyads

    def _factors(self) -> Factors:
        net, single = self.space.net, joined(self.blocks, "independent") > 0
        forms, binary = factored([block for block in self.blocks if block.independent])
        classes, evaluator = Classes(net, keys_of(binary)), Evaluator(net, binary)
        cells = np.hstack([*classes.cells()])
        tails, heads = cells[:, cells[0] <= cells[1]]
        dyads, empty = classes.example(tails, heads), evaluator.state(net.ties[:0])
        own = np.hstack([evaluator.changes(empty, ends) for ends in (dyads, dyads[:, ::-1])])
        weights = np.zeros((len(dyads), 2 * len(forms) + (~single).sum(), len(single)))
        weights[:, : 2 * len(forms), single] = own.reshape(len(dyads), 2 * len(forms), single.sum())
        weights[:, 2 * len(forms) :, ~single] = np.eye((~single).sum())
        return Factors(forms, weights, classes.n_dyads(tails, heads) / (1 + (tails == heads)))

    def _points(self, level: int) -> tuple[Grid, Floats]:
        grid, features = super()._points(level)
        a, b = np.divmod(np.arange(len(features) ** 2), len(features))
        joint = [
            tabulated_pairs(block, grid.values[a], grid.values[b])
            for block in self.blocks
            if is_of_pairs(block)
        ]
        pairs = Grid(grid.values, grid.log_weights[a] + grid.log_weights[b], np.arange(len(a)))
        return pairs, np.column_stack([features[a], features[b], *joint])

    @property
    def is_exhausted(self) -> bool:
        return self.level > 1 and len(self.features) * max(len(self.counts), 20) > 4 * MOST_PAIR_POINTS

    def shares(self) -> Floats:
        single = self._shares_of(self.grid.values)
        return np.outer(single, single).ravel()


def exact_loglik(space: Space, blocks: Sequence[Statistics], coef: Floats) -> float:
    summation = Summation(space, blocks)
    while not summation.is_exhausted and summation.refined(coef):
        pass
    return summation.derivatives(coef).loglik

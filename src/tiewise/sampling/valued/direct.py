"""Draw valued networks whose dyads are independent, without chains.

Which dyads are not zero is a binary network of independent ties. Each of those then takes a value from a table.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.dyads import PIECE, Classes
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.model.valued.grid import bin_edges, tabulated
from tiewise.model.valued.laws import factored, slopes_of
from tiewise.sampling.simulation import Simulation
from tiewise.terms.mixing import of_cell_values
from tiewise.terms.statistics import Statistics, keys_of

# Values whose log-weight is this far below the best are never drawn.
NEGLIGIBLE = 40.0
# A continuous value is uniform within its bin. With no bin above this share, variances are right to five digits.
N_BINS, LARGEST_SHARE = 8192, 0.004
MOST_CELLS, MOST_WEIGHTS, MOST_KEPT = 1 << 23, 1 << 28, 1 << 22
# Tables that are too large to keep are made for each draw's ties. That beats chains only if their rows are short.
MOST_BINS, MOST_UNKEPT_BINS = 1 << 22, 256
# Log-odds that leave no doubt, and whose exponential is finite.
SURE = 700.0


@dataclass(frozen=True)
class ValuedSimulation(Simulation):
    """It falls back on chains where dyads are dependent, or their values would not fit in a table."""

    @property
    def is_direct(self) -> bool:
        return self._laws is not None

    @cached_property
    def _laws(self) -> _Laws | None:
        if not all(block.independent for block in self.blocks):
            return None
        laws = _Laws(self.space, self.blocks)
        return laws if laws.tabulate(self.coef, self.runner.check) else None

    def _direct_drawer(self) -> Callable[[np.random.SeedSequence], Ints]:
        laws, net = self._laws, self.space.net
        assert laws is not None
        binary = Simulation(
            replace(self.space, reference=None), [laws.log_odds], np.ones(1), self.seed, self.runner
        )
        draw_ties, frozen = binary._direct_drawer(), net.valued(net.ties[~self.space.is_free(net.ties)])

        def draw(seed: np.random.SeedSequence) -> Floats:
            ties = draw_ties(seed)[len(frozen) :]
            values = laws.values(ties, np.random.default_rng(seed.spawn(1)[0]))
            return np.vstack([frozen, np.column_stack([ties, values])])

        return draw


class _Laws:
    """The distribution of a dyad's value in each cell, which is a pair of classes of nodes."""

    def __init__(self, space: Space, blocks: Sequence[Statistics]) -> None:
        assert space.reference is not None
        self.net, self.reference = space.net, space.reference
        self.forms, self.binary = factored(blocks)
        self.classes = Classes(space.net, keys_of(self.binary))

    def tabulate(self, coef: Floats, check: Callable[[], None]) -> bool:
        """Choose the bins and find each cell's odds of a tie, or say that no table would do."""
        count, width = len(self.classes), len(self.forms) * len(coef)
        if not self.net.n_dyads or count**2 > min(MOST_CELLS, MOST_WEIGHTS / width):
            return False
        tails, heads = np.hstack([*self.classes.cells()])
        self.keys = tails * count + heads
        self._find_slopes(self.classes.example(tails, heads), coef)
        if (edges := self._edges()) is None:
            return False
        self.edges, fits = edges, len(tails) * len(edges) <= MOST_KEPT
        if not fits and len(edges) > MOST_UNKEPT_BINS:
            return False
        table, parts = np.zeros((count, count)), []
        for cells in _pieces(np.arange(len(tails)), len(edges)):
            check()
            cumulative, table[tails[cells], heads[cells]] = self._cumulative(cells)
            if not self.reference.discrete and np.diff(cumulative, prepend=0).max() > LARGEST_SHARE:
                return False
            parts += [cumulative] * fits
        if not self.net.directed:
            table[heads, tails] = table[tails, heads]
        self.kept, codes = np.vstack(parts) if fits else None, self.classes.codes
        self.log_odds = of_cell_values("log-odds", codes, codes, table.clip(-SURE, SURE))
        return True

    def _find_slopes(self, dyads: Ints, coef: Floats) -> None:
        evaluator, shape = Evaluator(self.net, self.binary), (-1, len(self.forms), len(coef))
        empty = evaluator.state(dyads[:0])
        parts = [
            slopes_of(evaluator.changes(empty, piece).reshape(shape), coef)
            for piece in _pieces(dyads, len(evaluator.columns))
        ]
        self.slopes, self.pulls = np.concatenate(parts, axis=1)

    def _edges(self) -> Floats | None:
        """Bins over the range that matters to the most extreme cells, and to a spread of the others."""
        slopes = np.hstack([self.slopes, self.pulls])
        cells = np.r_[slopes.argmin(axis=0), slopes.argmax(axis=0), : len(slopes) : len(slopes) // 64 + 1]
        low, high = self.reference.limits
        jumps = np.array([jump for form in self.forms for jump in form.jumps if np.isfinite(jump)])
        near_jumps = (np.round(jumps)[:, None] + [-1, 0, 1]).ravel() if self.reference.discrete else jumps
        probes = np.unique(np.r_[bin_edges(self.reference), near_jumps].clip(low, high))
        probes = probes[probes != 0] if self.reference.discrete else probes
        weights = np.pad(self._log_weights(cells, probes)[0], [(0, 0), (1, 1)], constant_values=-np.inf)
        # A narrow peak between two probes may be far higher than either.
        peaks = (weights[:, 1:-1] > weights[:, :-2]) & (weights[:, 1:-1] >= weights[:, 2:])
        likely = weights[:, 1:-1] > weights.max(axis=1, keepdims=True) - NEGLIGIBLE
        places = np.flatnonzero((peaks | likely).any(axis=0))
        first, last = probes[(places[[0, -1]] + [-1, 1]).clip(0, len(probes) - 1) if len(places) else [0, 0]]
        if self.reference.discrete:
            return np.arange(first, last + 2) if last - first < MOST_BINS else None
        return np.unique(np.r_[np.linspace(first, last, N_BINS + 1), jumps.clip(first, last)])

    def _log_weights(self, cells: Ints, values: Floats) -> tuple[Floats, Floats]:
        """Of these values and of zero, for each cell."""
        values = np.r_[values, 0]
        features = tabulated(self.forms, values).T
        weights = self.slopes[cells] @ features + self.reference.log_weights(values)
        allowed = values != 0 if self.reference.discrete else np.ones(len(values), bool)
        allowed[-1] = self.reference.has_zeros
        if self.pulls.any():
            pulls = np.where(allowed, self.pulls[cells] @ features, -np.inf)
            allowed = pulls >= pulls.max(axis=1, keepdims=True) - 1e-9
        weights = np.where(allowed, weights, -np.inf)
        return weights[:, :-1], weights[:, -1]

    def _cumulative(self, cells: Ints) -> tuple[Floats, Floats]:
        """Over the bins, given that the value is not zero; and the log-odds that it is not."""
        widths = np.diff(self.edges)
        weights, of_zero = self._log_weights(
            cells, self.edges[:-1] + widths / 2 * (not self.reference.discrete)
        )
        top = weights.max(axis=1, keepdims=True).clip(min=-1e300)
        sums = (np.exp(weights - top) * widths).cumsum(axis=1)
        totals = sums[:, -1:].clip(min=1e-300)
        return sums / totals, (top + np.log(totals)).ravel() - of_zero

    def values(self, ties: Ints, rng: np.random.Generator) -> Floats:
        ends = self.classes.codes[ties].astype(np.int64)
        ends = ends if self.net.directed else np.sort(ends, axis=1)
        cells, spins = np.searchsorted(self.keys, ends @ [len(self.classes), 1]), rng.random(len(ties))
        if self.kept is not None:
            bins = _first_above(self.kept, cells, spins)
        else:
            bins = np.empty(len(ties), np.int64)
            for some in _pieces(np.arange(len(ties)), len(self.edges)):
                bins[some] = (self._cumulative(cells[some])[0] <= spins[some, None]).sum(axis=1)
        if self.reference.discrete:
            return self.edges[bins]
        return rng.uniform(self.edges[bins], self.edges[bins + 1])


def _pieces(rows: Ints, width: int) -> Iterator[Ints]:
    step = max(1, PIECE // width)
    return (rows[start : start + step] for start in range(0, len(rows), step))


def _first_above(table: Floats, rows: Ints, spins: Floats) -> Ints:
    """A binary search in each of these rows, all at once."""
    places, count = np.zeros(len(rows), np.int64), table.shape[1]
    while count > 1:
        half = count >> 1
        places += half * (table[rows, places + half - 1] <= spins)
        count -= half
    return places

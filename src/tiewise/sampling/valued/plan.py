"""Where a valued chain looks for new ties, and which values it offers them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.moves import Target
from tiewise.model.evaluator import Evaluator, approximable, rows_by_cell
from tiewise.model.space import Space
from tiewise.model.valued.existence import Existence
from tiewise.model.valued.grid import bin_edges, tabulated
from tiewise.model.valued.laws import factored, slopes_of
from tiewise.sampling.chain import Improper
from tiewise.sampling.moves import Move, is_dense
from tiewise.sampling.plan import Plan
from tiewise.sampling.valued.walks import Lifted, Offers, Sweep, lifted_walk, sweep
from tiewise.terms.dyadic import per_tie
from tiewise.terms.statistics import Statistics, joined

MOST_TABLE_CELLS = 2_000_000
N_TABULATED = 1024


class ValuedPlan(Plan):
    """Values are drawn half as the independent terms would have them in the dyad's cell, and half as the chains
    have lately held them, which allows for the dependent terms."""

    def __init__(self, space: Space, blocks: Sequence[Statistics]) -> None:
        assert space.reference is not None
        self.reference, self._existence = space.reference, Existence(space, blocks)
        self._independent = joined(blocks, "independent") > 0
        forms, binary = factored([block for block in blocks if block.independent])
        folded = Evaluator(space.net, binary, fold=True)
        # A statistic that is always zero gives the program the classes that those terms tell apart.
        super().__init__(space, [*blocks, replace(per_tie("classes", 0.0), keys=(folded.classes.codes,))])
        self.blocks, self.slots = blocks, self.slots[:-1]
        # Terms that could not be folded count by a typical dyad of each cell, if cells hold alike dyads.
        is_rough = np.repeat([bool(approximable([block])) for block in binary], [b.width for b in binary])
        known = (folded.columns >= folded.program.n_shown) | is_rough.astype(bool)
        rows = rows_by_cell(space.net, binary, self.evaluator.classes) * known
        self._weights = rows.reshape(len(rows), len(forms), self._independent.sum())

        self._edges = bin_edges(self.reference)
        middles = (self._edges[:-1] + self._edges[1:]) / 2
        middles = np.ceil(middles - 0.5) if self.reference.discrete else middles
        self._features = tabulated(forms, middles).T
        self._bin_weights = self.reference.log_weights(middles) + np.log(np.diff(self._edges))
        self._bin_weights[(middles == 0) & self.reference.discrete] = -np.inf
        low, high = self.reference.limits
        whole = np.arange(low, min(high + 1, low + N_TABULATED)) if self.reference.discrete else np.zeros(0)
        self._log_weights = self.reference.log_weights(whole)

    def target(self, coef: Floats, penalty: float, most_ties: int) -> Target:
        if fault := self._existence.fault(coef):
            raise Improper(self._starting_totals[: len(coef)], fault)
        most_ties = most_ties if self.reference.has_zeros else self.space.net.n_dyads
        return super().target(np.r_[coef, 0], penalty, most_ties)

    def move(self, coef: Floats, target: Target, shares: Floats, ties: Sequence[Floats]) -> Move:
        """``ties`` are each chain's."""
        held = np.vstack(ties)
        values = held[self.space.is_free(held), 2]
        offers, log_odds = self._offers(coef[self._independent], values)
        log_odds = np.where(target.log_odds > -np.inf, log_odds.clip(min=log_odds.max() - 30), -np.inf)
        n_ties = len(values) // len(ties)
        if not is_dense(self, n_ties if self.reference.has_zeros else self.n_candidates):
            proposal = self.proposal(target._replace(log_odds=log_odds), shares, n_ties)
            # Among a few small counts, removing and adding ties renews their values too.
            return Move(lifted_walk, target, Lifted(offers, proposal, revaluing=0.8 * offers.stepping))
        births, death = np.ones(1), 0.0
        if self.reference.has_zeros:
            density, odds = (n_ties + 1) / (len(self.free_dyads) + 1), np.exp(log_odds - log_odds.max())
            births = (1.5 * density * odds / odds[odds > 0].mean()).clip(0.2, 1)
            death = float(np.clip(1 - density, 0.03, 0.7))
        return Move(sweep, target, Sweep(offers, self.free_dyads, births, death), keeps_queue=False)

    def _offers(self, coef: Floats, values: Floats) -> tuple[Offers, Floats]:
        """Also the log-odds of a tie in each cell, as far as the independent terms go."""
        slopes, pulls = slopes_of(self._weights, coef)
        slopes += 50 * pulls
        lately = np.histogram(values, self._edges)[0] / max(len(values), 1)
        some = slopes[:: -(-len(slopes) // 64)]
        pooled, log_odds = _normalised(some @ self._features + self._bin_weights)
        first, last = np.flatnonzero((pooled.max(axis=0) > 1e-7) | (lately > 0))[[0, -1]]
        kept = slice(first, last + 1)
        if len(slopes) * (last - first + 1) > MOST_TABLE_CELLS:
            chances, log_odds = pooled.mean(axis=0, keepdims=True)[:, kept], np.zeros(len(slopes))
        else:
            chances, log_odds = _normalised(slopes @ self._features[:, kept] + self._bin_weights[kept])
        chances = chances + lately[kept] + 1e-9 * (self._bin_weights[kept] > -np.inf)
        chances /= chances.sum(axis=1, keepdims=True)
        edges, reference = self._edges[first : last + 2], self.reference
        widths, cumulative = np.diff(edges), chances.cumsum(axis=1)
        # The bin of zero is empty, so its start must equal the next one's to the last digit.
        starts = np.pad(cumulative[:, :-1], [(0, 0), (1, 0)])
        longest = 3 * max(values.std() if len(values) else 0, widths.min())
        shortest = 1.0 if reference.discrete else longest / 50
        offers = Offers(
            low=reference.limits[0],
            high=reference.limits[1],
            discrete=reference.discrete,
            form=np.array(reference.form, float),
            factor=reference.factor,
            log_weights=self._log_weights,
            edges=edges,
            cumulative=starts,
            density=chances / widths,
            stepping=0.1 if reference.discrete and longest < 6 else 0.5,
            shortest=shortest,
            log_range=math.log(longest / shortest),
        )
        return offers, log_odds


def _normalised(log_weights: Floats) -> tuple[Floats, Floats]:
    """Each row as chances, and the logarithm of its total."""
    top = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - top)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, (top + np.log(totals)).ravel()

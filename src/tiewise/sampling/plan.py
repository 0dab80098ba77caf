"""What the engine needs to draw from a model at given coefficients."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.jit import buffer
from tiewise.engine.moves import VETOED, Target
from tiewise.engine.proposals import Proposal, build_alias
from tiewise.model.dyads import all_dyads
from tiewise.model.evaluator import Evaluator, approximable, rows_by_cell
from tiewise.model.space import Space
from tiewise.sampling.cluster import Constant
from tiewise.sampling.favours import Favours
from tiewise.terms.statistics import Statistics, joined

# Stands in for an infinite coefficient, so that a change of zero still adds zero.
VETO = 1e100
# The share of guesses that ignore the odds, which dependent terms may outweigh.
UNIFORM_SHARE = 0.03


class Plan(Constant):
    """The part that does not depend on the coefficients: the program, and where the free dyads are."""

    def __init__(self, space: Space, blocks: Sequence[Statistics]) -> None:
        self.space, self.blocks = space, blocks
        self.evaluator = Evaluator(space.net, [*blocks, *space.bounds, *space.frozen], fold=True, tally=True)
        self.slots = self.evaluator.slots[: sum(block.width for block in blocks)]
        classes = self.evaluator.classes
        self._holds_dyads = np.zeros((len(classes), len(classes)), bool)
        for tails, heads in classes.cells():
            self._holds_dyads[tails, heads] = self._holds_dyads[heads, tails] = True
        self._holds_dyads[classes.itself :] = False
        if space.candidates is None:
            tails, heads = np.nonzero(self._holds_dyads)
            self.members = classes.members
            sides = [classes.starts[tails], classes.sizes[tails], classes.starts[heads], classes.sizes[heads]]
        else:
            tails, heads = classes.cells_of(space.candidates)
            self.members = np.arange(space.net.n_nodes, dtype=np.int32)
            sides = [space.candidates[:, 0], np.ones_like(tails), space.candidates[:, 1], np.ones_like(tails)]
        self.boxes = np.column_stack(sides).astype(np.int32)
        self._box_cells = tails * len(classes) + heads
        self._box_sizes = self.boxes[:, 1] * self.boxes[:, 3].astype(float)
        # The boxes of an undirected network's classes hold each dyad both ways round. Loops count as if they did.
        self._ways = 1 if space.net.directed or space.candidates is not None else 2
        self._box_sizes[heads == classes.itself] *= self._ways
        self.boxes[heads == classes.itself, 3] = 0

    @property
    def n_candidates(self) -> int:
        return self.space.net.n_dyads if self.space.candidates is None else len(self.space.candidates)

    @cached_property
    def free_dyads(self) -> Ints:
        dyads = all_dyads(self.space.net) if self.space.candidates is None else self.space.candidates
        return buffer(dyads[self.space.is_free(dyads)], np.int32)

    def target(self, coef: Floats, penalty: float, most_ties: int) -> Target:
        """An infinite coefficient keeps its statistic at a bound, and so does each of the space's bounds.

        Vetoing every move away from the bound could cut the allowed networks into islands, unless single
        toggles are allowed and either dyads are independent or fewer ties never hurt. Otherwise the chain may
        stray at ``penalty`` a unit, and only the draws at the bound count.
        """
        blocks, program = self.evaluator.blocks, self.evaluator.program
        coef = np.concatenate([coef, np.full(len(self.evaluator.slots) - len(coef), -np.inf)])
        frozen = np.arange(len(coef)) >= len(coef) - len(self.space.frozen)
        independent = joined(blocks, "independent") > 0
        bounds = np.where(coef < 0, joined(blocks, "lower"), joined(blocks, "upper"))
        if self.space.keeps:
            soft = np.isinf(coef) & ~frozen
            unstated = np.where(independent & (coef < 0), 0, self._starting_totals)
            bounds = np.where(np.isfinite(bounds), bounds, unstated)
        else:
            connected = independent | ((joined(blocks, "monotone") > 0) & (coef < 0))
            soft = np.isinf(coef) & np.isfinite(bounds) & ~connected
        arranged = np.empty(len(coef))
        # Being frozen outranks any coefficient.
        vetoes = np.where(frozen, -(VETO**1.5), coef.clip(-VETO, VETO))
        arranged[self.evaluator.columns] = np.where(soft, np.sign(coef) * penalty, vetoes)
        log_odds = program.rows @ arranged[program.n_shown :]
        log_odds[~self._holds_dyads.ravel() | (log_odds < -VETOED)] = -np.inf
        return Target(
            arranged[: program.n_shown], log_odds, self.evaluator.slots[soft], bounds[soft], most_ties
        )

    @cached_property
    def _starting_totals(self) -> Floats:
        return self.evaluator.totals(self.space.net.ties)

    @cached_property
    def _unfolded(self) -> dict[Statistics, Ints]:
        """The independent blocks that the table does not hold, with their slots."""
        owners = [block for block in self.blocks for _ in block.names]
        slots: dict[Statistics, list[int]] = {}
        for block, column in zip(owners, self.evaluator.columns, strict=False):
            if block.independent and column < self.evaluator.program.n_shown:
                slots.setdefault(block, []).append(column)
        return {block: np.array(own[: block.width]) for block, own in slots.items()}

    def _finite_coef(self, target: Target, blocks: Sequence[Statistics]) -> Floats:
        coef = target.coef[[slot for block in blocks for slot in self._unfolded[block]]]
        return np.where(np.abs(coef) < VETOED, coef, 0)

    @cached_property
    def _rough(self) -> tuple[list[Statistics], Floats]:
        """Unfolded blocks that classes can roughly hold, and their changes at a typical dyad of each cell."""
        blocks = approximable([*self._unfolded])
        return blocks, rows_by_cell(self.space.net, blocks, self.evaluator.classes)

    @cached_property
    def _favours(self) -> Favours:
        return Favours(self.space, [block for block in self._unfolded if block not in self._rough[0]])

    def roughly_folded(self, target: Target) -> Target:
        """For guessing only: the target with all independent terms in its table, as far as classes can hold them."""
        blocks, rows = self._rough
        return target._replace(log_odds=target.log_odds + rows @ self._finite_coef(target, blocks))

    def proposal(self, target: Target, shares: Floats, n_ties: int) -> Proposal:
        """Guesses by odds follow the tie probabilities that the folded odds give, scaled to ``n_ties`` ties.

        A favoured dyad has a box of its own besides, for what it gains over its cell.
        """
        classes, log_odds, cells, ways = self.evaluator.classes, target.log_odds, self._box_cells, self._ways
        finite = np.abs(log_odds) < VETOED
        odds = np.exp(np.where(finite, log_odds - log_odds[finite].max(initial=-np.inf), -np.inf))
        dyads = self._favours.dyads
        homes = classes.codes[dyads[:, 0]] * len(classes) + classes.codes[dyads[:, 1]]
        boosts = np.exp(self._favours.gains(self._finite_coef(target, self._favours.blocks)))
        expected = self._box_sizes @ odds[cells] + ways * odds[homes] @ (boosts - 1)
        odds *= max(n_ties, 1) / max(expected, 1e-300)
        weights = np.where(log_odds > VETOED, 1, odds / (1 + odds))
        weights += (log_odds > -np.inf) * UNIFORM_SHARE * max(n_ties, 1) / self._box_sizes.sum()
        extras = ways * (1 / (1 + odds[homes]) - 1 / (1 + boosts * odds[homes]))
        masses = np.concatenate([self._box_sizes * weights[cells], extras])
        total = max(masses.sum(), 1e-300)
        keep, alias = masses * (len(masses) / total), np.empty(len(masses), np.int32)
        build_alias(keep, alias)
        boxes = np.vstack([self.boxes, self._favours.boxes(self.members)]) if len(dyads) else self.boxes
        favours = self._favours.packed(extras / total)
        return Proposal(shares, self.members, boxes, keep, alias, weights * (ways / total), favours)

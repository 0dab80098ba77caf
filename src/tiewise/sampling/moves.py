"""Which of the engine's chains suits a space."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT
from tiewise.engine.moves import Target, lifted_walk, sweep
from tiewise.engine.proposals import CLOSURE, N_GUESSES, RECIPROCAL
from tiewise.engine.swaps import RELOCATE, REVERSE, REWIRE, SWITCH, TRADE, Swaps, swap_walk
from tiewise.model.space import Keeps, Space
from tiewise.sampling.plan import Plan

# Sweeping every dyad beats guessing when at least one in this many is tied.
SWEEP_SPARSITY = 4


class Move(NamedTuple):
    """An engine routine, with the arguments that say where it goes and how."""

    routine: Callable[..., int]
    target: Target
    guide: Any
    keeps_queue: bool = True


def useful_guesses(net: Network) -> Floats:
    """1 for each kind of guess that can give a dyad of this network."""
    useful = np.ones(N_GUESSES)
    useful[[CLOSURE, RECIPROCAL]] = net.bipartite is None, net.directed
    return useful


def is_dense(plan: Plan, n_ties: int) -> bool:
    return plan.n_candidates <= SWEEP_SPARSITY * max(n_ties, 10) and len(plan.free_dyads) > 0


def choose_move(plan: Plan, target: Target, shares: Floats, n_ties: int) -> Move:
    if plan.space.keeps:
        menu = np.array(_menu(plan.space), np.int64).ravel()
        return Move(
            swap_walk, target, Swaps(menu, plan.proposal(plan.roughly_folded(target), shares, n_ties))
        )
    if is_dense(plan, n_ties):
        return Move(sweep, target, plan.free_dyads, keeps_queue=False)
    return Move(lifted_walk, target, plan.proposal(plan.roughly_folded(target), shares, n_ties))


def _menu(space: Space) -> list[tuple[int, int]]:
    """Moves that together reach every network that the space keeps.

    Switches connect all graphs with given degrees, with reversals of triangles if they are directed. Rewiring
    connects those with one side's degrees, and trades permute the degrees among the nodes.
    """
    net, keeps = space.net, space.keeps
    kinds = {OUT: (Keeps.OUT_DISTRIBUTION, Keeps.OUT_DEGREES), IN: (Keeps.IN_DISTRIBUTION, Keeps.IN_DEGREES)}
    sides = [side for side, (distribution, _) in kinds.items() if distribution in keeps]
    if not sides:
        return [(RELOCATE, OUT)]
    trades = [(TRADE, side) for side in sides if kinds[side][1] not in keeps]
    if len(sides) == 1:
        # Switches move within any bound on the other side's distribution, which rewiring often leaves.
        others = [(SWITCH, sides[0])] * bool(space.bounds and not space.frozen) + trades
        return [(REWIRE, sides[0])] * (1 + 3 * len(others)) + others
    return [(SWITCH, OUT), (SWITCH, IN)] * 4 + [(REVERSE, OUT)] * net.directed + trades

"""Add up the bounds that a model's terms declare, and find those of its dyad-independent terms."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.model.dyads import PIECE, Classes
from tiewise.model.evaluator import Evaluator
from tiewise.terms.ceilings import Bound, Ceiling
from tiewise.terms.statistics import Change, Stacked, Statistics, by_block, keys_of


class Ceilings:
    """The ceiling of an evaluator's blocks at any coefficients."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._parts = list(_leaves(evaluator.blocks))
        self._bounds = [_bound_of(evaluator.net, part) for part in self._parts]

    def of_folded(self, cell_odds: Floats) -> tuple[Floats, Floats]:
        """The folded terms' bound for each end and node, and how far below it each cell lies."""
        classes = self._evaluator.classes
        parts = _additive(classes, lambda a, b: cell_odds[a * len(classes) + b, None], 1)[..., 0]
        return parts[:, classes.codes], np.add.outer(*parts).ravel() - cell_odds

    def of_stepped(self, coef: Floats) -> Ceiling | None:
        """The bound of the other terms, or ``None`` if one that has an effect declares none."""
        evaluator = self._evaluator
        stepped = np.where(evaluator.columns < evaluator.program.n_shown, coef, 0)
        pairs = zip(self._bounds, by_block(self._parts, stepped), strict=True)
        active = [(bound, own) for bound, (_, own) in pairs if own.any()]
        if any(bound is None for bound, _ in active):
            return None
        ceiling = Ceiling.zero(evaluator.net.n_nodes)
        for bound, own in active:
            bound(own, ceiling)  # type: ignore[misc]
        return ceiling


def _leaves(blocks: Sequence[Statistics]) -> Iterator[Statistics]:
    for block in blocks:
        yield from _leaves(block.source.parts) if isinstance(block.source, Stacked) else [block]


def _bound_of(net: Network, block: Statistics) -> Bound | None:
    declared = block.source.bound if isinstance(block.source, Change) else None
    return declared or (_Scanned(net, block) if block.independent else None)


class _Scanned:
    """The bound of dyad-independent statistics, from one pass over their values when it is first needed."""

    def __init__(self, net: Network, block: Statistics) -> None:
        self._net, self._block = net, block

    @cached_property
    def _of_each_sign(self) -> Floats:
        evaluator, classes = Evaluator(self._net, [self._block]), Classes(self._net, keys_of([self._block]))
        empty = evaluator.state(self._net.ties[:0])

        def values(tails: Ints, heads: Ints) -> Floats:
            changes = evaluator.changes(empty, classes.example(tails, heads))
            return np.hstack([changes, -changes])

        return _additive(classes, values, 2 * self._block.width)[:, classes.codes]

    def __call__(self, coef: Floats, ceiling: Ceiling) -> None:
        ceiling.by_node += self._of_each_sign @ np.r_[coef, -coef].clip(min=0)


def _additive(classes: Classes, values: Callable[[Ints, Ints], Floats], width: int) -> Floats:
    """Parts for tails and heads, as (end, class, column), whose sum no dyad's value passes."""
    count, split = len(classes), classes.n_first_mode
    parts, columns = np.full((2, count, width), -np.inf), np.arange(split, count)
    n_rows, at_once = split or count, max(1, 4 * PIECE // (count * width))
    for first in range(0, n_rows, at_once):
        rows = np.arange(first, min(first + at_once, n_rows))
        real = (rows[:, None] != columns) | (classes.sizes[rows, None] > 1)
        tails, heads = np.nonzero(real)
        table = np.full((*real.shape, width), -np.inf)
        table[real] = values(rows[tails], columns[heads])
        # Tails start from their typical value, so that a rare kind of head does not raise the bound for the rest.
        shares = real * classes.sizes[columns]
        shares = shares / shares.sum(axis=1, keepdims=True).clip(min=1)
        typical = np.einsum("thc,th->tc", np.nan_to_num(table, neginf=0), shares)
        parts[1, columns] = np.maximum(parts[1, columns], (table - typical[:, None]).max(axis=0))
        # The heads' parts only rise from here on, so these stay large enough.
        parts[0, rows] = (table - np.nan_to_num(parts[1, columns], neginf=0)).max(axis=1)
    return np.nan_to_num(parts, neginf=0)

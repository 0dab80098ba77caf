"""The independent pieces of a pool, each of which gets chains of its own.

A network is one piece. A separable transition is two: formation is an ERGM of the union of the two waves in which
the old ties are fixed, and persistence an ERGM within the old ties. Drawn so, they need no views, and the chains'
guesses follow the very network that the terms see.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.pool import Part
from tiewise.model.pooled import PooledSpace, columns_of
from tiewise.model.space import Space, listed
from tiewise.terms.statistics import Derived, Seen, Stacked, Statistics
from tiewise.terms.summed import shares

Side = Literal["whole", "formation", "persistence"]


@dataclass(frozen=True, eq=False)
class Piece:
    part: int
    side: Side
    space: Space
    before: Ints | None = None  # for one side of a transition, the keys of the old ties

    def merged(self, ties: Ints, drawn: Ints) -> Ints:
        """A network's ties, with this piece's dyads as drawn."""
        if self.before is None:
            return drawn
        mine, new = (
            np.isin(self.space.net.keys(each), self.before) == (self.side == "persistence")
            for each in (ties, drawn)
        )
        return np.vstack([ties[~mine], drawn[new]])

    def bound(self, blocks: Sequence[Statistics]) -> tuple[tuple[Statistics, ...], Ints]:
        """The blocks that change in this piece, and where they stand among the pool's statistics."""
        own = shares(blocks, self.part)
        columns = columns_of(blocks, own)
        if self.side == "whole":
            return tuple(own), columns
        wanted = [self.side in sides or not _is_one_sided(sides) for sides in map(_sides, own)]
        kept = tuple(_unseen(block) for block, keep in zip(own, wanted, strict=True) if keep)
        return kept, columns[np.repeat(wanted, [block.width for block in own])]


def is_open(space: Space) -> bool:
    """Whether any dyad can change."""
    return bool(space.n_observed + len(space.unobserved))


def pieces_of(space: PooledSpace, blocks: Sequence[Statistics], coef: Floats) -> list[Piece]:
    """The pieces in which something can change."""
    pieces = []
    for k, part in enumerate(space.parts):
        sides = [_sides(block) for block in shares(blocks, k) if not block.independent]
        # Chains hold an infinite coefficient's statistic at its bound, which a split would shift.
        if part.independent and np.isfinite(coef).all() and sides and all(map(_is_one_sided, sides)):
            pieces += _halves(k, part, space.net.parts[k])
        else:
            pieces.append(Piece(k, "whole", part))
    return [piece for piece in pieces if is_open(piece.space)]


def side_of(blocks: Sequence[Statistics], n_parts: int) -> list[str]:
    """For each block of a pool, the one side of a transition whose dyads change it, or ``"whole"``."""
    found: list[set[str]] = [set() for _ in blocks]
    for k in range(n_parts):
        for sides, own in zip(found, shares(blocks, k), strict=False):
            sides |= _sides(own)
    return [sides.pop() if _is_one_sided(sides) else "whole" for sides in found]


def _is_one_sided(sides: set[str]) -> bool:
    return sides in ({"formation"}, {"persistence"})


def _halves(k: int, space: Space, net: Part) -> list[Piece]:
    before = net.earlier(1)
    is_old = net.is_among(net.ties, before)
    union = replace(space, net=net.with_ties(np.vstack([before, net.ties[~is_old]])))
    kept = replace(space, net=net.with_ties(net.ties[is_old]))
    return [
        Piece(k, "formation", union.freezing(listed(net, before, inside=True)), net.keys(before)),
        Piece(k, "persistence", kept.only(before), net.keys(before)),
    ]


def _sides(block: Statistics) -> set[str]:
    """The sides of a transition that a block's changes come from."""
    source = block.source
    if isinstance(source, Seen) and source.view.side:
        return {source.view.side} | _sides(source.inner) - {"whole"}
    if isinstance(source, Stacked) or (isinstance(source, Derived) and not source.of_totals):
        return set().union(*map(_sides, source.parts if isinstance(source, Stacked) else source.inputs))
    return {"whole"}


def _unseen(block: Statistics) -> Statistics:
    """A one-sided block as it is counted in that side's own network. Its totals are right up to a constant."""
    source = block.source
    if not _is_one_sided(_sides(block)):
        return block
    if isinstance(source, Seen):
        return source.inner
    if isinstance(source, Stacked):
        return replace(block, source=Stacked(tuple(map(_unseen, source.parts))))
    assert isinstance(source, Derived)
    return replace(block, source=replace(source, inputs=tuple(map(_unseen, source.inputs))))

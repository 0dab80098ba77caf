"""The space, statistics and design of a pool. Each network has its own, so nothing leaks between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.pool import Pool
from tiewise.model.design import Design, Designer
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.terms.statistics import Statistics
from tiewise.terms.summed import shares


@dataclass(frozen=True, eq=False)
class PooledSpace(Space):
    """The product of the parts' spaces. ``bounds`` and ``keeps`` only say whether any part has such."""

    net: Pool
    parts: tuple[Space, ...] = ()

    @classmethod
    def of(cls, pool: Pool, parts: Sequence[Space]) -> PooledSpace:
        bounds = tuple(bound for part in parts for bound in part.bounds)
        first = parts[0]
        return cls(pool, bounds=bounds, keeps=first.keeps, constraints=first.constraints, parts=tuple(parts))

    def is_free(self, dyads: Ints) -> Flags:
        free = self.net.owners(dyads) == self.net.owners(dyads[:, ::-1])
        inside = np.flatnonzero(free)
        if any(part.frozen for part in self.parts):
            for part, (rows, own) in zip(self.parts, self.net.dealt(dyads[inside]), strict=True):
                free[inside[rows]] = part.is_free(own)
        return free

    @cached_property
    def n_observed(self) -> int:
        return sum(part.n_observed for part in self.parts)

    def only(self, dyads: Ints) -> PooledSpace:
        parts = (part.only(own) for part, own in zip(self.parts, self.net.split(dyads), strict=True))
        return replace(self, parts=tuple(parts))


class _States(NamedTuple):
    parts: list[Any]
    totals: Floats


class PooledEvaluator(Evaluator, serves=Pool):
    net: Pool

    def __init__(self, net: Pool, blocks: Sequence[Statistics], fold: bool = False) -> None:
        self.net, self.blocks = net, blocks
        self.columns = self.slots = np.arange(sum(block.width for block in blocks))
        own = [shares(blocks, k) for k in range(len(net.parts))]
        # A table for each network would cost more to build than it saves.
        self.parts = [Evaluator(part, mine) for part, mine in zip(net.parts, own, strict=True)]
        self._places = [columns_of(blocks, mine) for mine in own]

    def _of(self, states: list[Any]) -> Any:
        return _States(states, self._rows(states).sum(axis=0))

    def _rows(self, states: list[Any]) -> Floats:
        rows = np.zeros((len(states), len(self.slots)))
        for row, part, state, places in zip(rows, self.parts, states, self._places, strict=True):
            row[places] = state.totals[part.slots]
        return rows

    def by_part(self, ties: Ints) -> Floats:
        """The statistics, one row a network."""
        return self._rows(self.state(ties).parts)

    def state(self, ties: Ints) -> Any:
        return self._of([part.state(own) for part, own in zip(self.parts, self.net.split(ties), strict=True)])

    def toggled(self, state: Any, dyads: Ints) -> Any:
        each = zip(self.parts, state.parts, self.net.split(dyads), strict=True)
        return self._of([part.toggled(mine, own) for part, mine, own in each])

    def changes(self, state: Any, dyads: Ints) -> Floats:
        out = np.zeros((len(dyads), len(self.slots)))
        for k, (rows, own) in enumerate(self.net.dealt(dyads)):
            if len(rows):
                out[np.ix_(rows, self._places[k])] = self.parts[k].changes(state.parts[k], own)
        return out


def columns_of(blocks: Sequence[Statistics], own: Sequence[Statistics]) -> Ints:
    """Where a part's statistics stand among the pool's."""
    starts = np.cumsum([0, *(block.width for block in blocks)])
    return np.concatenate(
        [starts[:0], *(at + np.arange(b.width) for at, b in zip(starts, own, strict=False))]
    )


class PooledDesigner(Designer, serves=PooledSpace):
    space: PooledSpace

    def __init__(self, space: PooledSpace, blocks: Sequence[Statistics]) -> None:
        self.space, self.blocks, self.width = space, blocks, sum(block.width for block in blocks)
        self.parts = [
            Designer(part if space.bounds or not part.bounds else replace(part, bounds=()), shares(blocks, k))
            for k, part in enumerate(space.parts)
        ]

    @cached_property
    def evaluator(self) -> Evaluator:  # type: ignore[override]
        return Evaluator(self.space.net, self.blocks)

    @property
    def n_evaluations(self) -> int:
        return sum(part.n_evaluations for part in self.parts)

    def by_part(self, ties: Ints) -> list[Design]:
        return [part.full(own) for part, own in zip(self.parts, self.space.net.split(ties), strict=True)]

    def full(self, ties: Ints) -> Design:
        return Design.joined(self.by_part(ties))

    def pieces(self, ties: Ints) -> Iterator[Design]:
        for part, own in zip(self.parts, self.space.net.split(ties), strict=True):
            yield from part.pieces(own)

    def sampled(self, ties: Ints, count: int, rng: np.random.Generator, n_batches: int = 1) -> Design:
        pool = self.space.net
        designs = [
            part.sampled(own, 1 + count * part.space.net.n_dyads // pool.n_dyads, rng, n_batches)
            for part, own in zip(self.parts, pool.split(ties), strict=True)
            if part.space.net.n_dyads
        ]
        return Design.joined(designs)

"""Local dependence: a model of the pool of blocks and one of the ties between them, as one model of the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.data.partition import Partition
from tiewise.data.pool import Pool
from tiewise.model.constraints.freezing import Dyads
from tiewise.model.dyads import all_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.terms.base import Formula
from tiewise.terms.homophily import nodematch, of_matches
from tiewise.terms.operators.views import compared, counted_in, filtered
from tiewise.terms.statistics import Statistics, Summed

WITHIN, BETWEEN = "Within", "Between"


@dataclass(frozen=True, eq=False)
class InBlocks(Summed):
    """A total over the blocks of a network."""

    partition: Partition
    pool: Network


def joined_model(partition: Partition, within: Model, between: Model) -> Model:
    """``within`` is bound to the pool of blocks, and ``between`` to the whole network."""

    def placed(block: Statistics) -> Statistics:
        assert isinstance(block.source, Summed)
        return replace(block, source=InBlocks(block.source.parts, partition, within.net))

    inside = [block.changed(placed).renamed(lambda name: f"{WITHIN}~{name}") for block in within.blocks]
    apart = compared([of_matches(["same"], partition.codes, by_level=False)], "==", 0)
    across = counted_in(filtered(partition.net, apart), between.blocks, BETWEEN)
    terms = {repr(term): term for term in (*within.formula, *between.formula)}
    return Model(Formula((*terms.values(),)), (*inside, *across), between.space)


def between_data(partition: Partition, pool: Network) -> tuple[Network, Dyads | None]:
    """A network and a constraint under which only the dyads between blocks count.

    Freezing those within blocks costs a visit to each pair of blocks, and hiding them a visit to each of them.
    """
    if 4 * len(partition.sizes) ** 2 < partition.n_inside:
        return partition.net, Dyads(fix=nodematch(partition.attribute))
    return partition.net.with_unobserved(partition.origins[all_dyads(pool)]), None


def _has_blocks(net: Network, blocks: Sequence[Statistics], *_: Any) -> bool:
    return not isinstance(net, Pool) and any(isinstance(block.source, InBlocks) for block in blocks)


class _States(NamedTuple):
    inside: Any
    whole: Any
    totals: Floats


class LocalEvaluator(Evaluator, serves=_has_blocks):
    """The pool counts the statistics of blocks, and the whole network any others."""

    def __init__(self, net: Network, blocks: Sequence[Statistics], fold: bool = False) -> None:
        self.net, self.blocks = net, blocks
        pooled = [block for block in blocks if isinstance(block.source, InBlocks)]
        source: Any = pooled[0].source
        self._partition: Partition = source.partition
        self._inside = Evaluator(source.pool, pooled)
        self._whole = Evaluator(net, [block for block in blocks if block not in pooled], fold)
        self._is_pooled = np.array([block in pooled for block in blocks for _ in block.names])
        self.columns = self.slots = np.arange(len(self._is_pooled))

    def _of(self, inside: Any, whole: Any) -> Any:
        totals = np.empty(len(self.slots))
        totals[self._is_pooled], totals[~self._is_pooled] = inside.totals, whole.totals[self._whole.slots]
        return _States(inside, whole, totals)

    def _pooled(self, dyads: Ints) -> Ints:
        return self._partition.places[dyads[self._partition.is_inside(dyads)]]

    def state(self, ties: Ints) -> Any:
        return self._of(self._inside.state(self._pooled(ties)), self._whole.state(ties))

    def toggled(self, state: Any, dyads: Ints) -> Any:
        return self._of(
            self._inside.toggled(state.inside, self._pooled(dyads)), self._whole.toggled(state.whole, dyads)
        )

    def changes(self, state: Any, dyads: Ints) -> Floats:
        out = np.zeros((len(dyads), len(self.slots)))
        out[:, ~self._is_pooled] = self._whole.changes(state.whole, dyads)
        cells = np.ix_(self._partition.is_inside(dyads), self._is_pooled)
        out[cells] = self._inside.changes(state.inside, self._pooled(dyads))
        return out

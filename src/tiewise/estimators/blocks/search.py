"""The search for blocks: greedy groupings at falling resolutions give the starts, and variational EM refines them.

At a given resolution, ties within blocks less the resolution times their dyads is the log-likelihood of a block
model with two densities. Starts and results are ranked by the integrated classification likelihood.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax
lazy from scipy.sparse import csr_array

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.jit import buffer
from tiewise.errors import DataError
from tiewise.estimators.blocks.grouping import Grouping, densities, pairs
from tiewise.estimators.blocks.moves import Beliefs, Links, Rates, Scratch, move_nodes, update_beliefs
from tiewise.sampling.runner import Runner

N_STARTS = 3
# Among so few blocks one merger moves much else, so every smaller number is tried too.
FEW_BLOCKS = 10
# The gap in log-odds from one resolution to the next.
RUNG = 0.8
N_BELIEFS = 4
MOST_SWEEPS, MOST_PASSES = 8, 40
# Sweeps end when this share of the nodes, or less, has moved.
SETTLED = 1e-3


class Blocks(NamedTuple):
    """Each node's block, numbered from 0 in order of appearance, and the probability that it belongs there."""

    labels: Ints
    certainty: Floats


def find(net: Network, count: int | None, rng: np.random.Generator, runner: Runner) -> Blocks:
    """Directions are ignored. Nodes without ties say nothing about the blocks, and are dealt out at the end."""
    tied = np.bincount(net.ties.ravel(), minlength=net.n_nodes) > 0
    if (n := int(tied.sum())) < max(count or 0, 2):
        raise DataError(f"Only {n} nodes have ties, which is too few for {count or 'any'} blocks.")
    ends = (tied.cumsum(dtype=np.int32) - 1)[np.vstack([net.ties, net.ties[:, ::-1]])]
    graph = csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(n, n))
    graph.data[:] = 1
    search = _Search(graph, rng, runner)
    starts: list[Grouping] = []
    for start in search.ladder():
        if len(start) >= (count or 1):
            starts = sorted([*starts, start], key=lambda grouping: -grouping.score)[:N_STARTS]
    results = [search.polished(start, count) for start in starts]
    if count is None and (most := max(len(grouping) for grouping, _ in results)) <= FEW_BLOCKS:
        finest = next(grouping for grouping, _ in results if len(grouping) == most)
        results += [search.polished(finest, fewer) for fewer in range(2, most)]
    best, certainty = max(results, key=lambda pair: pair[0].score)
    rates = _rates(best.sizes, best.ties, best)
    chances = softmax(np.log(best.sizes) + best.sizes * rates.per_dyad)
    labels = rng.choice(len(best), net.n_nodes, p=chances)
    blocks = Blocks(labels, chances[labels])
    blocks.labels[tied], blocks.certainty[tied] = best.labels, certainty
    return Blocks(pd.factorize(blocks.labels)[0], blocks.certainty)


def _rates(sizes: Floats, ties: Floats, grouping: Grouping) -> Rates:
    (within, between), prior = densities(sizes, ties, grouping.n_ties), grouping.prior_ties
    own = ((ties + prior) / (pairs(sizes) + prior / within)).clip(between, max(between, 0.99))
    return Rates(sizes.copy(), ties.copy(), logit(own) - logit(between), np.log1p(-own) - np.log1p(-between))


class _Search:
    def __init__(self, graph: Any, rng: np.random.Generator, runner: Runner) -> None:
        self.graph, self.rng, self.runner, self.n = graph, rng, runner, graph.shape[0]
        self.links = self._links(graph)
        self.scratch = Scratch(np.zeros(self.n), np.zeros(self.n, np.int32))

    def _links(self, matrix: Any) -> Links:
        order = self.rng.permutation(matrix.shape[0]).astype(np.int32)
        return Links(buffer(matrix.indptr, np.int64), buffer(matrix.indices, np.int32), matrix.data, order)

    def _moved(self, links: Links, masses: Floats, labels: Ints, resolution: float) -> Ints:
        labels, sizes = labels.astype(np.int32), np.bincount(labels, masses)
        for _ in range(MOST_SWEEPS):
            self.runner.check()
            if move_nodes(links, masses, labels, sizes, resolution, self.scratch) <= SETTLED * len(masses):
                break
        return labels

    def ladder(self) -> Iterator[Grouping]:
        """From a block for each node to one for all. Nodes move, and then whole blocks do."""
        yield (grouping := Grouping(np.arange(self.n, dtype=np.int32), self.graph))
        lowest = logit(grouping.n_ties / (pairs(self.n) + 1))
        for resolution in expit(np.arange(max(lowest + 2, -1), lowest - RUNG, -RUNG)):
            self.runner.report(f"Finding blocks: {len(grouping):,} so far")
            labels = self._moved(self.links, np.ones(self.n), grouping.labels, resolution)
            grouping, count = Grouping.of(self.graph, labels), self.n + 1
            while len(grouping) < (1 - SETTLED) * count:
                count, links = len(grouping), self._links(grouping.links)
                grouping = grouping.joined(self._moved(links, grouping.sizes, np.arange(count), resolution))
            yield grouping
        yield grouping.joined(np.zeros(len(grouping), int))

    def polished(self, grouping: Grouping, count: int | None) -> tuple[Grouping, Floats]:
        """Refine and merge in turn. A refinement that leaves fewer than ``count`` blocks is not taken."""
        self.runner.report("Finding blocks: variational steps")
        for _ in range(MOST_SWEEPS):
            beliefs = self._refined(grouping)
            refined, certainty = Grouping.of(self.graph, beliefs.blocks[:, 0]), beliefs.certainty
            if len(refined) < (count or 1):
                kept = (beliefs.shares * (beliefs.blocks == grouping.labels[:, None])).sum(axis=1)
                refined, certainty = grouping, certainty * kept / beliefs.shares[:, 0]
            grouping = refined.merged(count)
            if len(grouping) == len(refined):
                break
        return grouping, certainty

    def _refined(self, grouping: Grouping) -> Beliefs:
        blocks = np.repeat(grouping.labels[:, None], N_BELIEFS, axis=1)
        beliefs = Beliefs(blocks, np.tile(np.eye(N_BELIEFS)[0], (self.n, 1)), np.ones(self.n))
        sizes, ties = grouping.sizes, grouping.ties
        for _ in range(MOST_PASSES):
            self.runner.check()
            rates = _rates(sizes, ties, grouping)
            if update_beliefs(self.links, beliefs, rates, self.scratch) <= SETTLED * self.n:
                break
            sizes, ties = rates.sizes, rates.ties
        return beliefs

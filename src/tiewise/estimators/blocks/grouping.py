"""A grouping of nodes under the block model in which each block has a density, and all other dyads share one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betaln, gammaln
lazy from scipy.sparse import csr_array, triu

from tiewise.arrays import Floats, Ints

# A block's density has a beta prior that is worth one of these numbers of ties, around the mean density of blocks.
PRIOR_TIES = (2.0, 8.0, 32.0, 128.0)
# The blocks' shares of the nodes have a Dirichlet prior, worth one of these numbers of nodes a block.
PRIOR_NODES = (1.0, 4.0, 16.0)


def pairs(sizes: Any) -> Any:
    return np.maximum(sizes * (sizes - 1) / 2, 0)


def densities(sizes: Floats, ties: Floats, n_ties: float) -> tuple[float, float]:
    """Within all blocks together, and between them."""
    dyads, inside = pairs(sizes).sum(), ties.sum()
    within = (inside + 0.5) / (max(dyads, inside) + 1)
    return within, (max(n_ties - inside, 0) + 0.5) / (max(pairs(sizes.sum()) - dyads, n_ties - inside) + 1)


@dataclass(frozen=True, eq=False)
class Grouping:
    """``labels`` number the blocks from 0 without gaps. ``links`` counts the ends of ties by pair of blocks."""

    labels: Ints
    links: Any

    @classmethod
    def of(cls, graph: Any, labels: Ints) -> Grouping:
        """The nodes of a symmetric matrix, grouped by any labels."""
        return cls(np.arange(graph.shape[0], dtype=np.int32), graph).joined(labels)

    def joined(self, labels: Ints) -> Grouping:
        """The blocks themselves, grouped by any labels."""
        numbers = np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1
        labels, cells, count = numbers[labels], self.links.tocoo(), numbers[-1] + 1
        links = csr_array((cells.data, (labels[cells.row], labels[cells.col])), shape=(count, count))
        return Grouping(labels[self.labels], links)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.labels).astype(float)

    @cached_property
    def ties(self) -> Floats:
        return np.asarray(self.links.diagonal() / 2)

    @cached_property
    def n_ties(self) -> float:
        return float(self.links.data.sum() / 2)

    @cached_property
    def prior_ties(self) -> float:
        """The more alike the blocks' densities, the more it takes for a tight cluster to count as a block."""
        return max(PRIOR_TIES, key=lambda prior: self._evidence(self.sizes, self.ties, prior).sum())

    def _evidence(self, sizes: Floats, ties: Floats, prior: float = 0) -> Floats:
        """Each block's share of the score, with its density integrated out."""
        a = prior or self.prior_ties
        b = max(a / densities(self.sizes, self.ties, self.n_ties)[0] - a, 1)
        return np.asarray(
            betaln(ties + a, pairs(sizes) - ties + b) - betaln(a, b) + gammaln(sizes + self._prior_nodes)
        )

    @cached_property
    def _prior_nodes(self) -> float:
        return max(
            PRIOR_NODES,
            key=lambda prior: gammaln(self.sizes + prior).sum() + self._count_prior(len(self), prior),
        )

    def _count_prior(self, count: int, prior: float = 0) -> float:
        """The part of the log-prior that the number of blocks decides. Their order does not matter."""
        a = prior or self._prior_nodes
        return float(
            gammaln(count + 1)
            + gammaln(count * a)
            - gammaln(len(self.labels) + count * a)
            - count * gammaln(a)
        )

    @cached_property
    def score(self) -> float:
        """The integrated classification likelihood, up to a constant: the log-probability of ties and grouping."""
        ties, dyads = self.n_ties - self.ties.sum(), pairs(len(self.labels)) - pairs(self.sizes).sum()
        between = betaln(ties + 0.5, dyads - ties + 0.5) - betaln(0.5, 0.5)
        return float(self._evidence(self.sizes, self.ties).sum() + between + self._count_prior(len(self)))

    def merged(self, count: int | None) -> Grouping:
        """Join pairs of blocks, best first, until ``count`` are left, or else while that raises the score."""
        grouping = self
        while (excess := len(grouping) - (count or 1)) > 0:
            first, second, gains = grouping._best_pairs()
            most = min(int((gains > 0).sum()), excess) or (0 if count is None else -(-excess // 4))
            if not most:
                break
            labels = np.arange(len(grouping))
            labels[second[:most]] = first[:most]
            grouping = grouping.joined(labels)
        return grouping

    def _best_pairs(self) -> tuple[Ints, Ints, Floats]:
        """The pairs of blocks that are each other's best match, by falling gain. Blocks of like size may be untied."""
        sizes, ties, tied = self.sizes, self.ties, triu(self.links, 1, "coo")
        alike = np.argsort(sizes, kind="stable")[: len(self) // 2 * 2].reshape(-1, 2).T
        a, b = np.hstack([[tied.row, tied.col], alike])
        shared, own = np.r_[tied.data, self.links[alike[0], alike[1]]], self._evidence(sizes, ties)
        between = densities(sizes, ties, self.n_ties)[1]
        gains = self._evidence(sizes[a] + sizes[b], ties[a] + ties[b] + shared) - own[a] - own[b]
        gains -= shared * np.log(between) + (sizes[a] * sizes[b] - shared) * np.log1p(-between)
        gains += self._count_prior(len(self) - 1) - self._count_prior(len(self))
        order = np.argsort(-gains, kind="stable")
        a, b, ranks, best = a[order], b[order], np.arange(len(order)), np.full(len(self), len(order))
        np.minimum.at(best, np.r_[a, b], np.r_[ranks, ranks])
        mutual = (best[a] == ranks) & (best[b] == ranks)
        return a[mutual], b[mutual], gains[order][mutual]

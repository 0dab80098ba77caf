"""A weighted sample of a network's dyads without a tie, for when there are too many to visit.

A uniform sample would miss the few dyads that decide a model of a sparse network. So the reverse of every tie is
listed, dyads across a two-path are listed or sampled by themselves, and the rest are grouped into cells of similar
nodes, each of which is sampled in proportion to its ties.
"""

import math
from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import has_tie, list_adjacent
from tiewise.engine.jit import I32s, I32Table, Routine, buffer, common, int64
from tiewise.engine.pointers import pointer
from tiewise.model.dyads import Classes, banded
from tiewise.model.nearness import TwoPaths, Weighted, degrees_of, unreturned


@common
@Routine
def _count_middles(graph: I32s, dyads: I32Table, out: I32s) -> None:
    """The nodes adjacent to both ends of each dyad, or -1 if its ends are adjacent."""
    for k in range(len(dyads)):
        i, j = int64(dyads[k, 0]), int64(dyads[k, 1])
        adjacent = has_tie(pointer(graph), i, j) | has_tie(pointer(graph), j, i)
        out[k] = -1 if adjacent else list_adjacent(pointer(graph), i, j)[1]


class Survey:
    """Of the network with ``ties``, which ``graph`` holds. Its ``n_batches`` draws have about ``count`` dyads in all.

    ``keys`` are the node values that matter. If the terms are ``dependent``, so do degrees and two-paths.
    """

    def __init__(
        self,
        net: Network,
        ties: Ints,
        graph: Ints,
        keys: Sequence[Floats | Ints],
        dependent: bool,
        count: int,
        n_batches: int,
    ) -> None:
        self.net, self.graph, self._each = net, graph, max(count // n_batches, 2)
        is_loop = ties[:, 0] == ties[:, 1]
        self._unlooped = np.setdiff1d(np.arange(net.n_nodes * net.loops), ties[is_loop, 0])
        ties = ties[~is_loop]
        self._reversed = unreturned(net, ties)
        self._near = TwoPaths(net, ties, self._reversed) if dependent and net.bipartite is None else None
        self._lists_near = self._near is not None and self._near.count <= count * (2 - net.directed)
        degrees = degrees_of(net, ties)
        # Half of a node's weight is its degree, so that bands are narrow where the ties are.
        weights = np.sum(degrees, axis=0) + (2 * len(ties) + 1) / net.n_nodes
        most_classes = math.sqrt(self._each / (1 + net.directed))
        self._classes = classes = Classes(net, banded(keys, most_classes, weights, degrees * dependent))
        cells = np.concatenate([np.empty((2, 0), int), *map(np.array, classes.cells())], axis=1)
        cells = cells[:, cells[1] != classes.itself]
        codes = classes.codes[ties] if net.directed else np.sort(classes.codes[ties], axis=1)
        tied = np.bincount(codes @ [len(classes), 1], minlength=len(classes) ** 2).reshape(-1, len(classes))
        sizes = 1 + (tied[tuple(cells)] * (self._each / 2 / max(len(ties), 1))).round().astype(int)
        self._cells, self._weights = (
            cells.repeat(sizes, axis=1),
            (classes.n_dyads(*cells) / sizes).repeat(sizes),
        )

    def listed(self) -> list[Weighted]:
        """The dyads that need no sampling."""
        dyads = np.vstack([self._reversed, np.column_stack([self._unlooped] * 2)])
        parts = [(dyads, np.ones(len(dyads)))]
        if self._near and self._lists_near:
            parts.append(self._across(self._near, np.arange(self._near.count)))
        return parts

    def draw(self, rng: np.random.Generator) -> list[Weighted]:
        """One batch, whose weights stand for all the other dyads."""
        dyads = self._classes.random(self._cells[0], self._cells[1], rng)
        middles = self._middles(dyads)
        far = middles == 0 if self._near else middles >= 0
        parts = [(dyads[far], self._weights[far])]
        if self._near and not self._lists_near:
            size = self._each * (2 - self.net.directed)
            spacing = self._near.count / size
            numbers = ((np.arange(size) + rng.random(size)) * spacing).astype(np.int64)
            parts.append(self._across(self._near, numbers.clip(max=self._near.count - 1), spacing))
        return parts

    def _across(self, near: TwoPaths, numbers: Ints, weight: float = 1.0) -> Weighted:
        """The ends of some two-paths. A dyad shares its weight among all the paths across it."""
        dyads = near.ends(numbers)
        dyads = dyads if self.net.directed else dyads[dyads[:, 0] < dyads[:, 1]]
        middles = self._middles(dyads)
        return dyads[middles > 0], weight / middles[middles > 0]

    def _middles(self, dyads: Ints) -> Ints:
        out = np.empty(len(dyads), np.int32)
        _count_middles(self.graph, buffer(dyads, np.int32), out)
        return out

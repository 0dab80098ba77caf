"""One network, observed or simulated, and the distributions that describe its shape."""

import math
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.descriptions import counting
from tiewise.descriptions.counting import RECEIVES, SENDS, Lists
from tiewise.engine.jit import buffer

# Past this many nodes, distances are measured from a sample of them.
MOST_SOURCES, SAMPLED_SOURCES = 5000, 512
# The types of Davis and Leinhardt, each with the ties of one example.
TRIADS = {
    "003": "",
    "012": "ab",
    "102": "ab ba",
    "021D": "ba bc",
    "021U": "ab cb",
    "021C": "ab bc",
    "111D": "ab ba cb",
    "111U": "ab ba bc",
    "030T": "ab bc ac",
    "030C": "ab bc ca",
    "201": "ab ba bc cb",
    "120D": "ba bc ac ca",
    "120U": "ab cb ac ca",
    "120C": "ab bc ac ca",
    "210": "ab bc cb ac ca",
    "300": "ab ba bc cb ac ca",
}
_SYMMETRIC_TRIADS = [[*TRIADS].index(name) for name in ("003", "102", "201", "300")]


class Snapshot:
    """Ties on the nodes of ``net``. ``draw`` is what a family's sampler gave, where that is more than ties."""

    def __init__(self, net: Network, ties: Ints, draw: Any = None) -> None:
        self.net, self.ties, self.draw = net, ties, ties if draw is None else draw
        self._lists: Lists | None = None

    @property
    def lists(self) -> Lists:
        if self._lists is None:
            self._lists = _lists_of(self.ties, self.net.n_nodes, self.net.directed)
        return self._lists

    @property
    def network(self) -> Network:
        return self.draw if isinstance(self.draw, Network) else self.net.with_ties(self.counted)

    @property
    def counted(self) -> Ints:
        """The ties as terms count them: with their values, if the model is of those."""
        return self.ties if self.net.response is None else self.draw

    def _pairs(self, ordered: Floats) -> Floats:
        """Counts of ordered pairs as counts of pairs, with the pairs that they leave out at place 0."""
        n = self.net.n_nodes
        counts = ordered[: np.flatnonzero(ordered).max(initial=0) + 1].astype(float)
        counts[0] = n * (n - 1) - counts[1:].sum()
        return counts if self.net.directed else counts / 2

    def _scratch(self, dtype: type, times: int = 1) -> Any:
        return np.zeros(times * self.net.n_nodes + 1, dtype)

    def degrees(self, ends: slice = slice(None)) -> Ints:
        """Of each node. ``ends`` picks the columns of the ties that count."""
        return np.bincount(self.ties[:, ends].ravel(), minlength=self.net.n_nodes)

    def partners(self) -> tuple[Floats, Floats]:
        """How many ties, and how many pairs, have 0, 1, 2... shared partners (i→k→j if directed)."""
        on_dyads, on_ties = self._scratch(np.int64), self._scratch(np.int64)
        counting.count_partners(
            self.lists, self._scratch(np.int32), self._scratch(np.int32), on_dyads, on_ties
        )
        on_ties = on_ties[: np.flatnonzero(on_ties).max(initial=0) + 1]
        return on_ties / (1 if self.net.directed else 2), self._pairs(on_dyads)

    def search(self) -> tuple[Ints, Ints]:
        """Each node's weak component, counted from 1, and the nodes in the order of a search."""
        components, order, stack = np.zeros((3, self.net.n_nodes), np.int32)
        counting.order_by_search(self.lists, components, order, stack)
        return components, order

    def component_sizes(self) -> Ints:
        return np.bincount(self.search()[0])[1:]

    def distances(self) -> Floats:
        """How many pairs are 1, 2, 3... steps apart. Place 0 holds those with no path."""
        n, sources, found = self.net.n_nodes, self.search()[1], self._scratch(np.int64)
        if n > MOST_SOURCES:
            sources = sources[_sampled_sources(n)[sources]]
        weight = n / len(sources)
        sources = buffer(sources[np.diff(self.lists.starts)[sources] > 0], np.int32)
        counting.count_distances(
            self.lists, sources, self._scratch(np.uint64, 3), self._scratch(np.int32, 2), found
        )
        return self._pairs(found * weight)

    def triads(self) -> Floats:
        """The census in the order of ``TRIADS``, or by number of ties if undirected."""
        found = np.zeros(64, np.int64)
        counting.count_triads(self.lists, self._scratch(np.int32), self._scratch(np.int32), found)
        census = np.bincount(_triad_types(), found, len(TRIADS))
        census[0] = math.comb(self.net.n_nodes, 3) - int(found.sum())
        return census if self.net.directed else census[_SYMMETRIC_TRIADS]

    def transitivity(self) -> float:
        """The share of two-paths whose ends are tied. It is 0 if there are none."""
        closed, paths = (counts @ np.arange(len(counts)) for counts in self.partners())
        return float(closed) / max(float(paths), 1)

    def reciprocity(self) -> float:
        """The share of ties that are returned. It is 0 if there are none."""
        return float((self.lists.ways == SENDS | RECEIVES).sum() / max(len(self.ties), 1))


def _lists_of(ties: Ints, n: int, directed: bool) -> Lists:
    tails, heads = ties.T.astype(np.int64)
    forth, back = (SENDS, RECEIVES) if directed else (SENDS | RECEIVES,) * 2
    entries = np.sort(np.concatenate([(tails * n + heads) * 4 + forth, (heads * n + tails) * 4 + back]))
    if directed:
        returned = np.flatnonzero(entries[1:] >> 2 == entries[:-1] >> 2)
        entries[returned] |= RECEIVES
        entries = np.delete(entries, returned + 1)
    nodes, others = np.divmod(entries >> 2, n)
    starts = np.bincount(nodes + 1, minlength=n + 1).cumsum(dtype=np.int64)
    return Lists(starts, others.astype(np.int32), (entries & 3).astype(np.int32))


@cache
def _sampled_sources(n: int) -> np.ndarray:
    """The same for every network of a size, so that observed and simulated ones are measured alike."""
    return np.random.default_rng(n).permutation(n) < SAMPLED_SOURCES


@cache
def _triad_types() -> Ints:
    """The place in ``TRIADS`` of each of the 64 codes."""
    bits = {tie: 1 << place for place, tie in enumerate(["ab", "ba", "ac", "ca", "bc", "cb"])}
    types = np.zeros(64, np.intp)
    for place, example in enumerate(TRIADS.values()):
        for order in permutations("abc"):
            renamed = example.translate(str.maketrans("abc", "".join(order)))
            types[sum(bits[tie] for tie in renamed.split())] = place
    return types

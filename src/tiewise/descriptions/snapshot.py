"""One network, observed or simulated, and the distributions that describe its shape."""

import math
from functools import cache, lru_cache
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
# Past this many two-paths, so are the shared partners of pairs.
MOST_TWO_PATHS = 100_000_000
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
        self._n = net.n_nodes
        self._lists: Lists | None = None
        self._closure: tuple[Ints, Ints] | None = None

    @property
    def between(self) -> Ints:
        """The ties that join two nodes. Paths and triads are made of these alone."""
        return self.ties[self.ties[:, 0] != self.ties[:, 1]] if self.net.loops else self.ties

    @property
    def lists(self) -> Lists:
        if self._lists is None:
            self._lists = _lists_of(self.between, self._n, self.net.directed)
        return self._lists

    @property
    def network(self) -> Network:
        return self.draw if isinstance(self.draw, Network) else self.net.with_ties(self.counted)

    @property
    def counted(self) -> Ints:
        """The ties as terms count them: with their values, if the model is of those."""
        return self.ties if self.net.response is None else self.draw

    def _pairs(self, ordered: Ints, n_sources: int) -> Floats:
        """Counts of ordered pairs from some sources as counts of all pairs, with those left out at place 0."""
        ordered[0] = n_sources * (self._n - 1) - ordered[1:].sum()
        return ordered * (self._n / max(n_sources, 1) / (1 if self.net.directed else 2))

    def _scratch(self, dtype: type, times: int = 1) -> Any:
        return np.zeros(times * self._n + 1, dtype)

    def degrees(self, ends: slice = slice(None)) -> Ints:
        """Of each node. ``ends`` picks the columns of the ties that count."""
        return np.bincount(self.ties[:, ends].ravel(), minlength=self._n)

    def n_loops(self) -> int:
        return len(self.ties) - len(self.between)

    def _closed(self) -> tuple[Ints, Ints]:
        """The triads by code, and the ties by their shared partners. One pass counts both."""
        if self._closure is None:
            triads, partners = np.zeros(64, np.int64), self._scratch(np.int64)
            most = counting.count_triads(self.lists, self._scratch(np.int32), triads, partners)
            self._closure = triads, partners[: most + 1]
        return self._closure

    def tie_partners(self) -> Floats:
        """How many ties have 0, 1, 2... shared partners (i→k→j if directed)."""
        return self._closed()[1] / (1 if self.net.directed else 2)

    def pair_partners(self, n_sources: int | None = None) -> Floats:
        """The same for all pairs, or as estimated from those of ``n_sources`` random nodes."""
        tails, found = _sampled_sources(self._n, n_sources or self._n), self._scratch(np.int64)
        counting.count_two_paths(self.lists, tails, self._scratch(np.int32), self._scratch(np.int32), found)
        return self._pairs(found[: np.flatnonzero(found).max(initial=0) + 1], len(tails))

    def search(self) -> tuple[Ints, Ints]:
        """Each node's weak component, counted from 1, and the nodes in the order of a search."""
        components, order, stack = np.zeros((3, self._n), np.int32)
        counting.order_by_search(self.lists, components, order, stack)
        return components, order

    def component_sizes(self) -> Ints:
        return np.bincount(self.search()[0])[1:]

    def distances(self) -> Floats:
        """How many pairs are 1, 2, 3... steps apart. Place 0 holds those with no path."""
        if self._n > MOST_SOURCES:
            sources = _sampled_sources(self._n, SAMPLED_SOURCES)
            count = len(sources)
        else:
            # Searches from nearby sources share their steps.
            order, starts, count = self.search()[1], self.lists.starts, self._n
            sources = order[(starts[1:] > starts[:-1])[order]]
        words, found = np.empty(2 * counting.WORDS * self._n + 8, np.uint64), self._scratch(np.int64)
        words = words[-words.ctypes.data % 64 // 8 :]  # so that a node's words do not straddle cache lines
        longest = counting.count_distances(self.lists, sources, words, self._scratch(np.int32, 3), found)
        return self._pairs(found[: longest + 1], count)

    def triads(self) -> Floats:
        """The census in the order of ``TRIADS``, or by number of ties if undirected."""
        found = self._closed()[0]
        census = np.bincount(_triad_types(), found, len(TRIADS))
        census[0] = math.comb(self._n, 3) - int(found.sum())
        return census if self.net.directed else census[_SYMMETRIC_TRIADS]

    def transitivity(self) -> float:
        """The share of two-paths whose ends are tied. It is 0 if there are none."""
        partners, returned = self._closed()[1], (self.lists.ways == SENDS | RECEIVES).sum()
        sides = self.between.T if self.net.directed else [self.between.ravel()] * 2
        sent, received = (np.bincount(ends, minlength=self._n) for ends in sides)
        closed, paths = partners @ np.arange(len(partners)), sent @ received - returned
        return float(closed) / max(float(paths), 1)

    def reciprocity(self) -> float:
        """The share of ties that are returned, loops aside. It is 0 if there are none."""
        return float((self.lists.ways == SENDS | RECEIVES).sum() / max(len(self.between), 1))


def _lists_of(ties: Ints, n: int, directed: bool) -> Lists:
    starts, (others, ways) = np.zeros(n + 1, np.int64), np.empty((2, 2 * len(ties)), np.int32)
    way = SENDS if directed else SENDS | RECEIVES
    count = counting.fill_lists(
        buffer(ties, np.int32), way, Lists(starts, others, ways), np.zeros(n, np.int64)
    )
    return Lists(starts, others[:count], ways[:count])


def partner_sources(net: Network) -> int:
    """From how many nodes the two-paths of networks like this one can be followed in a moment."""
    paths = (np.bincount(net.ties.ravel()).astype(float) ** 2).sum()
    return min(net.n_nodes, max(SAMPLED_SOURCES, int(net.n_nodes * MOST_TWO_PATHS / max(paths, 1))))


@lru_cache(64)
def _sampled_sources(n: int, count: int) -> Ints:
    """The same for every network of a size, so that observed and simulated ones are measured alike."""
    return np.flatnonzero(np.random.default_rng(n).permutation(n) < count).astype(np.int32)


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

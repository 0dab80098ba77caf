"""List dyads, or classes of dyads that are alike, in pieces of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.ids import as_index, locate
from tiewise.data.network import Network
from tiewise.data.pool import Pool
from tiewise.errors import DataError, listing

PIECE = 1 << 18


def ranks(values: Floats | Ints) -> Ints:
    """Each value's place among the distinct ones."""
    whole = values.clip(-1, len(values)).astype(np.int64) if np.isfinite(values).all() else values
    if len(values) and 0 <= whole.min() <= whole.max() < len(values) and (whole == values).all():
        # Counting is many times quicker than sorting.
        return ((np.bincount(whole) > 0).cumsum() - 1)[whole]
    return np.unique(values, return_inverse=True)[1]


def banded(
    keys: Iterable[Floats | Ints], most: float, weights: Floats | None = None, minor: Sequence[Ints] = ()
) -> list[Ints]:
    """The keys, cut into bands so that together they make about ``most`` classes or fewer.

    Those with few levels are kept whole if that leaves two bands for each of the rest, ``minor`` ones aside.
    """
    major = [np.unique(key, return_inverse=True) for key in {key.tobytes(): key for key in keys}.values()]
    every = [
        *sorted(major, key=lambda key: len(key[0])),
        *(np.unique(key, return_inverse=True) for key in minor),
    ]
    bands: list[Ints] = []
    for k, (values, levels) in enumerate(every):
        left, count = len(every) - k, len(values)
        share = max(1, int(most ** (1 / left) + 0.4))
        if count > share and (k >= len(major) or count > most / 2 ** (left - 1)):
            # Half of the cuts go by weight and half by value, so that a long tail gets bands of its own.
            mass, widths = np.bincount(levels, weights), np.gradient(values.astype(float))
            mass, count = mass / mass.sum() + widths / widths.sum(), share
            levels = ((mass.cumsum() - mass / 2) * (count / 2)).astype(np.int64)[levels]
        bands.append(levels)
        most /= count
    return bands


class Classes:
    """Nodes that agree in every key, and in their mode. Without keys, each node is a class of its own.

    If the network has loops, one more class follows. It serves only as a head, and stands for the tail itself.
    """

    def __init__(self, net: Network, keys: Iterable[Floats | Ints] | None) -> None:
        self.net = net
        codes: Ints = np.arange(net.n_nodes)
        if keys is not None:
            codes = ranks(codes >= (net.bipartite or 0))
            for levels in map(ranks, keys):
                codes = ranks(codes * (levels.max(initial=0) + 1) + levels)
        self.codes = codes.astype(np.int32)
        self.sizes = np.bincount(codes)
        self.members = np.argsort(codes, kind="stable").astype(np.int32)
        self.starts = self.sizes.cumsum() - self.sizes
        self.itself = len(self.sizes)
        if net.loops:
            self.sizes, self.starts = np.append(self.sizes, 1), np.append(self.starts, 0)
        self.n_first_mode = len(np.unique(codes[: net.bipartite or 0]))

    def __len__(self) -> int:
        return len(self.sizes)

    def cells(self) -> Iterator[tuple[Ints, Ints]]:
        """The pairs of classes that hold any dyad, each once."""
        count, split = len(self), self.n_first_mode
        rows_at_once = max(1, PIECE // max(count, 1))
        for first in range(0, split or self.itself, rows_at_once):
            rows = np.arange(first, min(first + rows_at_once, split or self.itself))[:, None]
            columns = np.arange(count)
            wanted = (columns != rows) | (self.sizes[rows] > 1)
            wanted &= columns >= (split if split or self.net.directed else rows)
            tails, heads = np.nonzero(wanted)
            yield tails + first, heads

    def cells_of(self, dyads: Ints) -> tuple[Ints, Ints]:
        tails, heads = self.codes[dyads[:, :2]].T
        return tails, np.where(dyads[:, 0] == dyads[:, 1], self.itself, heads) if self.net.loops else heads

    def example(self, tails: Ints, heads: Ints) -> Ints:
        """One dyad from each cell."""
        return self._dyads(tails, heads, 0, tails == heads)

    def random(self, tails: Ints, heads: Ints, rng: np.random.Generator) -> Ints:
        """One dyad from each cell, drawn uniformly."""
        same, spins = tails == heads, rng.random((2, len(tails)))
        first, second = (spins * [self.sizes[tails], self.sizes[heads] - same]).astype(np.int64)
        return self._dyads(tails, heads, first, second + (same & (second >= first)))

    def _dyads(self, tails: Ints, heads: Ints, first: Ints | int, second: Ints) -> Ints:
        i, j = self.members[self.starts[tails] + first], self.members[self.starts[heads] + second]
        j = np.where(heads == self.itself, i, j) if self.net.loops else j
        return np.column_stack([i, j] if self.net.directed else [np.minimum(i, j), np.maximum(i, j)])

    def n_dyads(self, tails: Ints, heads: Ints) -> Ints:
        same = tails == heads
        counts: Ints = self.sizes[tails] * (self.sizes[heads] - same)
        return counts if self.net.directed else counts >> same


def dyads_in_pieces(net: Network) -> Iterator[Ints]:
    """Every dyad, sorted by tail and then by head."""
    if isinstance(net, Pool):
        for part, places in zip(net.parts, net.places, strict=True):
            yield from (places[dyads] for dyads in dyads_in_pieces(part))
        return
    for tails, heads in Classes(net, None).cells():
        if net.loops:
            heads = np.where(heads == net.n_nodes, tails, heads)
            heads = heads[np.lexsort((heads, tails))]
        yield np.column_stack([tails, heads]).astype(np.int32)


def all_dyads(net: Network) -> Ints:
    if isinstance(net, Pool) or net.loops:
        return np.concatenate([np.empty((0, 2), np.int32), *dyads_in_pieces(net)])
    n, tails = net.n_nodes, np.arange(net.bipartite or net.n_nodes, dtype=np.int32)
    firsts = np.full_like(tails, net.bipartite or 0) if net.bipartite or net.directed else tails + 1
    counts, dyads = n - firsts - net.directed, np.empty((net.n_dyads, 2), np.int32)
    dyads[:, 0] = tails.repeat(counts)
    dyads[:, 1] = np.arange(len(dyads), dtype=np.int32) + (
        firsts + counts - counts.cumsum(dtype=np.int32)
    ).repeat(counts)
    if net.directed:
        dyads[:, 1] += dyads[:, 1] >= dyads[:, 0]
    return dyads


def random_dyads(net: Network, count: int, rng: np.random.Generator) -> Ints:
    """Dyads drawn uniformly, with replacement."""
    if isinstance(net, Pool):
        counts = rng.multinomial(count, np.array([part.n_dyads for part in net.parts]) / net.n_dyads)
        return net.united([random_dyads(*pair, rng) for pair in zip(net.parts, counts, strict=True)])
    n, split = net.n_nodes, net.bipartite
    if net.loops:
        # Undirected, a table of n by n + 1 cells holds every dyad and loop twice: once on each side of a staircase.
        tails, heads = rng.integers([[n], [n + 1 - net.directed]], size=(2, count), dtype=np.int32)
        folded = np.where(heads > tails, [tails, heads - 1], [heads, tails])
        return np.column_stack((tails, heads) if net.directed else (*folded,))
    tails = rng.integers(split or n, size=count)
    heads = rng.integers(split, n, size=count) if split else (tails + rng.integers(1, n, size=count)) % n
    dyads = np.column_stack([tails, heads]).astype(np.int32)
    return net.oriented(dyads)


def dyad_positions(net: Network, dyads: Iterable[Any]) -> Ints:
    """Pairs of ids as pairs of positions, each a dyad of the network."""
    if isinstance(net, Pool):
        return _pooled_positions(net, dyads)
    rows = list(dyads.iloc[:, :2].itertuples(index=False) if isinstance(dyads, pd.DataFrame) else dyads)
    if any(isinstance(row, str) or not hasattr(row, "__len__") or len(row) != 2 for row in rows):
        raise DataError("dyads= takes pairs of node ids, as in [(1, 2), (1, 3)].")
    pairs = net.positions([node for row in rows for node in row]).reshape(-1, 2)
    sides = pairs if net.bipartite is None else pairs < net.bipartite
    if not net.loops and (impossible := sides[:, 0] == sides[:, 1]).any():
        what = "a node with itself" if net.bipartite is None else "two nodes of one mode"
        shown = listing(tuple(rows[k]) for k in np.flatnonzero(impossible))
        raise DataError(f"These pairs join {what}, so they are not dyads: {shown}.")
    return pairs


def _pooled_positions(pool: Pool, dyads: Iterable[Any]) -> Ints:
    """A pair stands for its dyad in every part that has both nodes. A third item names one part."""
    if isinstance(dyads, pd.DataFrame):
        dyads = dyads[[*dyads.columns[:2], *[pool.unit] * (pool.unit in dyads)]].itertuples(index=False)
    rows = list(dyads)
    if any(isinstance(row, str) or not hasattr(row, "__len__") or len(row) not in (2, 3) for row in rows):
        raise DataError(
            f"dyads= takes pairs of node ids, each with or without a {pool.unit}, as in [(1, 2, 3)]."
        )
    ends, found, located = as_index([node for row in rows for node in row[:2]]), [], np.zeros(len(rows), bool)
    for label, part in zip(pool.labels, pool.parts, strict=True):
        here = (locate(part.ids, ends).reshape(-1, 2) >= 0).all(axis=1)
        here &= np.array([len(row) == 2 or row[2] == label for row in rows], bool)
        found.append(dyad_positions(part, [rows[k][:2] for k in np.flatnonzero(here)]))
        located |= here
    if lost := [tuple(rows[k]) for k in np.flatnonzero(~located)]:
        raise DataError(
            f"These are not dyads of a modelled {pool.unit}: {listing(lost)}. "
            f"The {pool.unit}s modelled are {listing(pool.labels)}."
        )
    return pool.united(found)

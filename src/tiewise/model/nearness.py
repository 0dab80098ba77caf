"""Every dyad of a sparse network, in far fewer groups.

For the usual terms, two nodes that have no tie and no neighbour in common matter only by their attributes and
degrees. So the dyads that are nearer than that are listed, and one of the others stands for each pair of classes.
"""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.model.dyads import PIECE, Classes
from tiewise.model.space import Space
from tiewise.terms.statistics import Statistics, far_keys_of, marked_dyads

Weighted = tuple[Ints, Floats]

# In visits to a dyad: the work of finding a group, and of setting out at all.
GROUP_WORK, LEAST_WORK = 4, 10_000
# The two-paths are listed all at once.
MOST_PATHS = 8_000_000


class Nearness:
    """Groups the dyads of any network in a space, for blocks whose far changes follow ``keys`` and the degrees."""

    def __init__(self, space: Space, blocks: Sequence[Statistics], keys: Sequence[Floats | Ints]) -> None:
        self.net, self._keys = space.net, keys
        self._dependent = not all(block.independent for block in blocks)
        self._listed = np.vstack([marked_dyads(blocks, self.net.directed), space.unobserved])
        ties = self.net.ties
        self.n_paths = int((np.bincount(ties.ravel()) ** 2).sum()) * self._dependent
        n_groups = self.n_paths + len(ties) + len(self._listed) + len(self._classes(ties)) ** 2
        self.work = LEAST_WORK + GROUP_WORK * n_groups

    @classmethod
    def if_quicker(cls, space: Space, blocks: Sequence[Statistics], visits: int) -> Self | None:
        """If the terms allow it, and the space's own network would take less work than so many ``visits``."""
        if space.net.loops or visits <= LEAST_WORK or (keys := far_keys_of(blocks)) is None:
            return None
        found = cls(space, blocks, keys)
        return found if found.work < visits and found.n_paths <= MOST_PATHS else None

    def groups(self, ties: Ints) -> Iterator[Weighted]:
        """Dyads, and how many each stands for. Ties and unobserved dyads stand for themselves."""
        net, classes, near = self.net, self._classes(ties), self._near(ties)
        dyads = np.column_stack(np.divmod(near, net.n_nodes))
        for piece in np.split(dyads, range(PIECE, len(dyads), PIECE)):
            yield piece, np.ones(len(piece))
        codes = net.oriented(classes.codes[dyads]).astype(np.int64)
        homes, rng = np.sort(codes[:, 0] * len(classes) + codes[:, 1]), np.random.default_rng(0)
        for tails, heads in classes.cells():
            cells = tails * len(classes) + heads
            left = 1.0 * classes.n_dyads(tails, heads) - _times_in(homes, cells)
            tails, heads, left = tails[left > 0], heads[left > 0], left[left > 0]
            examples, unsure = classes.example(tails, heads), np.arange(len(left))
            while len(unsure := unsure[_times_in(near, net.keys(examples[unsure])) > 0]):
                examples[unsure] = classes.random(tails[unsure], heads[unsure], rng)
            yield examples, left

    def _classes(self, ties: Ints) -> Classes:
        return Classes(self.net, [*self._keys, *degrees_of(self.net, ties) * self._dependent])

    def _near(self, ties: Ints) -> Ints:
        """The sorted keys of the dyads that are listed."""
        net, dyads = self.net, [ties, self._listed]
        if self._dependent and net.bipartite is None:
            reversed_ties = unreturned(net, ties)
            paths = TwoPaths(net, ties, reversed_ties)
            dyads += [reversed_ties, paths.ends(np.arange(paths.count))]
        keys = np.sort(np.concatenate([net.keys(part) for part in dyads]))
        return keys[np.diff(keys, prepend=-1) > 0]


def _times_in(ordered: Ints, values: Ints) -> Ints:
    return np.searchsorted(ordered, values, side="right") - np.searchsorted(ordered, values)


def degrees_of(net: Network, ties: Ints) -> list[Ints]:
    """The out-degrees and in-degrees, or if the network is undirected, the degrees."""
    sent, received = (np.bincount(ends, minlength=net.n_nodes) for ends in ties.T)
    return [sent, received] if net.directed else [sent + received]


def unreturned(net: Network, ties: Ints) -> Ints:
    """The dyads without a tie whose reverse has one."""
    return ties[~net.is_among(ties[:, ::-1], ties), ::-1] if net.directed else ties[:0]


class TwoPaths:
    """Every ordered pair of a node's neighbours, in either direction, under a number of its own."""

    def __init__(self, net: Network, ties: Ints, reversed_ties: Ints) -> None:
        both_ways = np.vstack([ties, reversed_ties if net.directed else ties[:, ::-1]])
        self._neighbours = both_ways[np.argsort(both_ways[:, 0], kind="stable"), 1]
        self._degrees = np.bincount(both_ways[:, 0], minlength=net.n_nodes)
        self._starts = self._degrees.cumsum() - self._degrees
        self._firsts = np.r_[0, (self._degrees * (self._degrees - 1)).cumsum()]
        self.count = int(self._firsts[-1])

    def ends(self, numbers: Ints) -> Ints:
        middles = np.searchsorted(self._firsts, numbers, side="right") - 1
        first, second = np.divmod(numbers - self._firsts[middles], self._degrees[middles] - 1)
        places = np.column_stack([first, second + (second >= first)])
        return self._neighbours[places + self._starts[middles, None]]

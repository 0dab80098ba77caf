"""A network whose nodes fall into blocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Ints
from tiewise.data.network import Network
from tiewise.data.samples import NetworkSample
from tiewise.errors import DataError, listing


@dataclass(frozen=True, eq=False)
class Partition:
    """The blocks are the levels of a node attribute. Those of two nodes or more, in order, make up a pool."""

    net: Network
    attribute: str

    @cached_property
    def _factorised(self) -> tuple[Ints, pd.Index]:
        codes, labels = pd.factorize(self.net.attribute(self.attribute))
        if (codes < 0).any():
            raise DataError(
                f"The nodes {listing(self.net.ids[codes < 0])} have no {self.attribute!r}, so they are in no block. "
                f"Give them one, or leave them out with net.dropna({self.attribute!r})."
            )
        return codes, pd.Index(labels)

    @property
    def codes(self) -> Ints:
        """Each node's block, numbered in order of appearance."""
        return self._factorised[0]

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @property
    def n_inside(self) -> int:
        """How many dyads lie within blocks."""
        return int(self.sizes @ (self.sizes - 1)) // (1 if self.net.directed else 2)

    def is_inside(self, dyads: Ints) -> Flags:
        inside: Flags = self.codes[dyads[:, 0]] == self.codes[dyads[:, 1]]
        return inside

    @cached_property
    def origins(self) -> Ints:
        """For each node of the pool, its position in the network."""
        order = np.argsort(self.codes, kind="stable").astype(np.int32)
        return order[self.sizes[self.codes[order]] > 1]

    @cached_property
    def places(self) -> Ints:
        """The reverse of ``origins``."""
        places = np.full(self.net.n_nodes, -1, np.int32)
        places[self.origins] = np.arange(len(self.origins))
        return places

    def pool(self) -> NetworkSample:
        net, kept = self.net, np.flatnonzero(self.sizes > 1)
        ends = self.sizes[kept].cumsum()
        ties = self.places[net.ties[self.is_inside(net.ties)]]
        ties = ties[np.lexsort(ties.T[::-1])]
        each = zip(
            np.split(self.origins, ends[:-1]),
            np.split(ties, np.searchsorted(ties[:, 0], ends[:-1])),
            strict=True,
        )
        blocks = [
            Network(
                ids=net.ids[members],
                ties=own - self.places[members[0]],
                directed=net.directed,
                covariates={
                    name: matrix[np.ix_(members, members)] for name, matrix in net.covariates.items()
                },
                _node_attributes=net._node_attributes.take(members).reset_index(drop=True),
            )
            for members, own in each
        ]
        return NetworkSample.of_networks(blocks, self._factorised[1][kept].tolist(), [{}] * len(blocks))

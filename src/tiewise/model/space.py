"""The networks that a model ranges over."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Flags, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import n_nodes
from tiewise.engine.jit import Graph, Kernel, Numbers, int64
from tiewise.model.dyads import Classes
from tiewise.model.evaluator import Evaluator
from tiewise.terms.statistics import Change, Statistics, keys_of


@dataclass(frozen=True, eq=False)
class Space:
    """Networks on the nodes of ``net``, which is one of them.

    Attributes
    ----------
    frozen
        Dyad-independent statistics, never negative. A dyad for which any is not zero keeps its state.
    candidates
        If given, a list that holds every free dyad, to save searching for them among the frozen ones.
    label
        The constraints as written, which tells whether two models range over the same networks.
    """

    net: Network
    frozen: tuple[Statistics, ...] = ()
    candidates: Ints | None = None
    label: str = ""

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.net, self.frozen)

    def is_free(self, dyads: Ints) -> Flags:
        if not self.frozen:
            return np.ones(len(dyads), bool)
        return self._evaluator.changes(self._evaluator.state(dyads[:0]), dyads).sum(axis=1) == 0

    @cached_property
    def unobserved(self) -> Ints:
        """The free dyads whose state is not known."""
        return self.net.unobserved[self.is_free(self.net.unobserved)]

    @cached_property
    def n_observed(self) -> int:
        """How many dyads are free and observed."""
        if self.candidates is not None:
            return int(self.is_free(self.candidates).sum()) - len(self.unobserved)
        classes = Classes(self.net, keys_of(self.frozen))
        counts = (
            classes.n_dyads(*cells) @ self.is_free(classes.example(*cells)) for cells in classes.cells()
        )
        return int(sum(counts)) - len(self.unobserved)

    def same_as(self, other: "Space") -> bool:
        return self.label == other.label

    def only(self, dyads: Ints) -> "Space":
        """The part of this space in which no other dyads change."""
        return replace(self, frozen=(*self.frozen, listed(self.net, dyads, inside=False)), candidates=dyads)


@Kernel
def _listed(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    key, low, count = i * n_nodes(graph) + j, 2, int64(data[1])
    while count > 1:
        half = count >> 1
        low += half * (data[low + half] <= key)
        count -= half
    out[0] = (count > 0 and data[low] == key) == (data[0] > 0)


def listed(net: Network, dyads: Ints, inside: bool) -> Statistics:
    """The number of ties inside, or outside, a list of dyads."""
    data = np.concatenate([[inside, len(dyads)], np.sort(net.keys(dyads))], dtype=float)
    return Statistics(["listed"], Change(_listed, data), independent=True)

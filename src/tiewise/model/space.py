"""The networks that a model ranges over."""

import enum
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Flags, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import n_nodes
from tiewise.engine.jit import Graph, Kernel, Numbers, int64
from tiewise.model.dyads import Classes
from tiewise.model.evaluator import Evaluator
from tiewise.model.references import Reference
from tiewise.terms.base import Formula
from tiewise.terms.statistics import Change, Statistics, keys_of

_UNCONSTRAINED = Formula(())


class Keeps(enum.Flag):
    """What every network of a space shares. In a two-mode network, out is the first mode and in the second."""

    NOTHING = 0
    EDGES = 1
    OUT_DISTRIBUTION = 2 | EDGES
    IN_DISTRIBUTION = 4 | EDGES
    OUT_DEGREES = 8 | OUT_DISTRIBUTION
    IN_DEGREES = 16 | IN_DISTRIBUTION


@dataclass(frozen=True, eq=False)
class Space:
    """Networks on the nodes of ``net``, which is one of them.

    Attributes
    ----------
    frozen
        Dyad-independent statistics, never negative. A dyad for which any is not zero keeps its state.
    in_blocks
        Whether the free dyads are simply those within some groups of nodes.
    candidates
        If given, a list that holds every free dyad, to save searching for them among the frozen ones.
    bounds
        Statistics that are zero on every network of the space, and positive elsewhere.
    constraints
        Those that were applied last.
    observation
        If given, the networks that are consistent with what was observed.
    reference
        If ties have values, which ones they may take, and how much each weighs to begin with.
    """

    net: Network
    frozen: tuple[Statistics, ...] = ()
    in_blocks: bool = True
    candidates: Ints | None = None
    bounds: tuple[Statistics, ...] = ()
    keeps: Keeps = Keeps.NOTHING
    constraints: Formula = _UNCONSTRAINED
    observation: Space | None = None
    reference: Reference | None = None

    @property
    def label(self) -> str:
        """The constraints as text, in one order."""
        text = " + ".join(sorted({*map(repr, self.constraints)}))
        return f"{text or 'none'}, observed under {self.observation.label}" if self.observation else text

    @property
    def independent(self) -> bool:
        """Whether each dyad's freedom is its own affair."""
        return (
            not self.bounds and not self.keeps and (self.observation is None or self.observation.independent)
        )

    @cached_property
    def given(self) -> Space | None:
        """The part of the space that the data leave open, or ``None`` if they fix the network."""
        return self.observation or (self.only(self.unobserved) if len(self.unobserved) else None)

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

    def same_as(self, other: Space) -> bool:
        """Whether two spaces on one network hold the same networks, as far as their constraints show."""
        own, others = ((space.label, space.n_observed, repr(space.reference)) for space in (self, other))
        return own == others

    def freezing(self, marks: Statistics, in_blocks: bool = False) -> Space:
        return replace(self, frozen=(*self.frozen, marks), in_blocks=self.in_blocks and in_blocks)

    def among(self, candidates: Ints | None) -> Space:
        return self if candidates is None else replace(self, candidates=candidates.astype(np.int32))

    def only(self, dyads: Ints) -> Space:
        """The part of this space in which no other dyads change."""
        return self.freezing(listed(self.net, dyads, inside=False)).among(dyads)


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

"""The few dyads whose odds stand out from their cell's, such as the ties of the wave before.

A covariate of dyads folds into no table on a large network, so guesses by cell would almost never find them.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from tiewise.arrays import Floats, Ints
from tiewise.engine.tables import sparse_data
from tiewise.model.dyads import random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.terms.statistics import Statistics, marked_dyads

N_ORDINARY = 1000
MOST_GAIN = 30.0


class Favours:
    """The free ``dyads`` that some of the independent ``blocks`` mark."""

    def __init__(self, space: Space, blocks: Sequence[Statistics]) -> None:
        net, dyads = space.net, marked_dyads(blocks, space.net.directed)
        self.blocks, self.dyads, self._net = blocks, net.ties[:0], net
        if not len(dyads) or space.candidates is not None or space.reference:
            return
        self.dyads = dyads[space.is_free(dyads)]
        # These only shape the guesses, so they need not follow the seed.
        ordinary = random_dyads(net, N_ORDINARY, np.random.default_rng(0))
        ordinary = ordinary[~net.is_among(ordinary, dyads)]
        evaluator = Evaluator(net, blocks)
        empty = evaluator.state(net.ties[:0])
        self._rows, self._ordinary = (evaluator.changes(empty, each) for each in (self.dyads, ordinary))

    def gains(self, coef: Floats) -> Floats:
        """How far the blocks raise each dyad's log-odds above an ordinary one's, if at all."""
        if not len(self.dyads) or not len(self._ordinary):
            return np.zeros(len(self.dyads))
        ordinary = logsumexp(self._ordinary @ coef, b=1 / len(self._ordinary))
        return (self._rows @ coef - ordinary).clip(0, MOST_GAIN)

    def boxes(self, members: Ints) -> Ints:
        """One for each dyad, in a proposal that lists the nodes as ``members``."""
        boxes = np.ones((len(self.dyads), 4), np.int32)
        boxes[:, ::2] = np.argsort(members)[self.dyads]
        return boxes

    def packed(self, chances: Floats) -> Floats:
        """A chance for each dyad, as a proposal holds them."""
        return sparse_data(self._net.n_nodes, self.dyads, chances) if len(self.dyads) else np.zeros(0)

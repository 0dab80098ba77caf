"""Test a term against a plain definition of its statistic."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.display.text import Text
from tiewise.errors import DataError, FormulaError, listing
from tiewise.io import as_network
from tiewise.model.dyads import all_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.model.own_terms import untried
from tiewise.sampling.runner import Seed, seed_sequence
from tiewise.terms.reading import FormulaLike

MOST_NODES = 500
DENSITIES = (0.05, 0.15, 0.3, 0.5, 0.8, 1.0)
DYADS_PER_NETWORK = 20
MOST_SHRINKING_STEPS = 300


def check_term(net: Any, formula: FormulaLike, definition: Callable[[Floats], Any], seed: Seed = 0) -> Text:
    """Test a term against a plain definition, on ``net`` and on random networks with its nodes.

    Parameters
    ----------
    definition
        A function from the n x n adjacency matrix, in node order, to the formula's statistics.

    Raises
    ------
    FormulaError
        If they differ. It names a small network and a dyad at which they do.

    Examples
    --------
    >>> check_term(flomarriage, "triangle", lambda a: (a @ a * a).sum() / 6)
    triangle agrees with its definition on 8 networks and 286 changes.
    """
    network = as_network(net)
    if network.n_nodes > MOST_NODES:
        raise DataError(
            f"The check takes up to {MOST_NODES} nodes, not {network.n_nodes:,}. Use net.subnetwork(net.ids[:50])."
        )
    with untried():
        model = Model.bind(network, formula)
    check, rng = _Check(model, definition), np.random.default_rng(seed_sequence(seed))
    dyads = all_dyads(network)
    networks = [dyads[:0], network.ties, *(dyads[rng.random(len(dyads)) < density] for density in DENSITIES)]
    count = 0
    for ties in networks:
        for dyad in np.vstack([rng.permutation(among)[:DYADS_PER_NETWORK] for among in (ties, dyads)]):
            check.change(ties, dyad)
            count += 1
        check.total(ties, rng)
    return Text(
        f"{model.formula} agrees with its definition on {len(networks)} networks and {count} changes."
    )


class _Check:
    def __init__(self, model: Model, definition: Callable[[Floats], Any]) -> None:
        self.net: Network = model.net
        self.names, self.definition = model.statistic_names, definition
        self.evaluator = Evaluator(model.net, model.blocks)

    def defined(self, ties: Ints) -> Floats:
        matrix = np.zeros((self.net.n_nodes,) * 2)
        matrix[tuple(ties.T)] = 1
        values = np.ravel(self.definition(matrix if self.net.directed else matrix + matrix.T)).astype(float)
        if len(values) != len(self.names) or not np.isfinite(values).all():
            raise DataError(
                f"The definition must give one finite number for each of {listing(self.names)}. "
                f"On a network of {len(ties)} ties it gives {listing(values)}."
            )
        return values

    def total(self, ties: Ints, rng: np.random.Generator) -> None:
        ties = rng.permutation(ties)
        if not self._total_agrees(ties[:0]):
            found, wanted = self.evaluator.totals(ties[:0]), self.defined(ties[:0])
            raise FormulaError(
                f"{self._difference(found, wanted)} on a network without ties. Set its empty=."
            )
        if not self._total_agrees(ties):
            # Some tie is the first to spoil the total.
            good, bad = 0, len(ties)
            while bad - good > 1:
                middle = (good + bad) // 2
                good, bad = (middle, bad) if self._total_agrees(ties[:middle]) else (good, middle)
            self.change(ties[:good], ties[good])
            difference = self._difference(self.evaluator.totals(ties), self.defined(ties))
            raise FormulaError(f"{difference} on a network of {len(ties)} ties.")

    def change(self, ties: Ints, dyad: Ints) -> None:
        if self._change_agrees(ties, dyad):
            return
        size, steps = len(ties), 0
        while size and steps < MOST_SHRINKING_STEPS:
            for start in range(0, len(ties), size)[::-1][: MOST_SHRINKING_STEPS - steps]:
                fewer, steps = np.delete(ties, slice(start, start + size), axis=0), steps + 1
                ties = ties if self._change_agrees(fewer, dyad) else fewer
            size //= 2
        found, without, with_it = self._changes(ties, dyad)
        others = self._named(ties[(ties != dyad).any(axis=1)]) or "none"
        raise FormulaError(
            f"{self._difference(found, with_it - without)} for the change at {self._named(dyad[None])}, "
            f"when the other ties are: {others}."
        )

    def _changes(self, ties: Ints, dyad: Ints) -> tuple[Floats, Floats, Floats]:
        others = ties[(ties != dyad).any(axis=1)]
        found = self.evaluator.changes(self.evaluator.state(ties), dyad[None])[0]
        return found, self.defined(others), self.defined(np.vstack([others, dyad]))

    def _change_agrees(self, ties: Ints, dyad: Ints) -> bool:
        found, without, with_it = self._changes(ties, dyad)
        return bool(
            (np.abs(found - (with_it - without)) <= 1e-10 * (np.abs(with_it) + np.abs(without))).all()
        )

    def _total_agrees(self, ties: Ints) -> bool:
        return np.allclose(self.evaluator.totals(ties), self.defined(ties), rtol=1e-8)

    def _difference(self, found: Floats, wanted: Floats) -> str:
        k = int(np.argmax(np.nan_to_num(np.abs(found - wanted), nan=np.inf)))
        return f"{self.names[k]} gives {found[k]:.10g}, but its definition gives {wanted[k]:.10g},"

    def _named(self, dyads: Ints) -> str:
        joint = "->" if self.net.directed else "--"
        return listing((f"{a} {joint} {b}" for a, b in self.net.named(dyads).to_numpy()), 20)

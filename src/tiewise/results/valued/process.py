"""How valued networks are drawn, and the panels on which they are held against the data."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.data.storage import saved_as
from tiewise.descriptions.panels import Panel
from tiewise.descriptions.snapshot import Snapshot
from tiewise.errors import DataError
from tiewise.model.model import Model
from tiewise.model.valued.existence import Existence
from tiewise.results.exponential import Exponential
from tiewise.results.process import Ability
from tiewise.sampling.runner import Runner
from tiewise.sampling.valued.direct import ValuedSimulation

MOST_LISTED_VALUES, N_RANGES = 30, 10
QUANTILES = {"least": 0, "10%": 0.1, "25%": 0.25, "median": 0.5, "75%": 0.75, "90%": 0.9, "most": 1}


def check_existence(model: Model, theta: Floats, argument: str) -> None:
    linear = model.at(theta)
    if fault := Existence(model.space, linear.blocks).fault(linear.coef):
        raise DataError(
            f"{argument}= cannot be used: {fault}. Lower it, or use a reference with an upper limit."
        )


@saved_as("valued ergm")
@dataclass(frozen=True)
class ValuedErgm(Exponential):
    """Its draws are rows of tail, head and value."""

    family = "Valued ERGM"

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> ValuedSimulation:
        check_existence(self.model, theta, "coef")
        linear = self.model.at(theta)
        return ValuedSimulation(self.model.space, linear.blocks, linear.coef, seed, runner, interval, burnin)

    def obstacle(self, ability: Ability) -> str:
        if ability == "conditionals":
            return (
                "In a valued ERGM a dyad has many states, so no single log-odds describes it. "
                "predict() and marginal_effects() give expected values instead."
            )
        return super().obstacle(ability)

    def snapshot(self, draw: Any) -> Snapshot:
        ties = self.model.net.valued(draw)
        return Snapshot(self.model.net, ties[:, :2].astype(np.int32), ties)

    def panels(self, theta: Floats) -> dict[str, Panel]:
        """The binary panels describe the non-zero ties."""
        return {**super().panels(theta), **self._own_panels()}

    def usual_panels(self) -> list[str]:
        return [*self._own_panels()]

    def _own_panels(self) -> dict[str, Panel]:
        net, reference = self.model.net, self.model.space.reference
        assert reference is not None
        zeros = {"zeros": _zeros(net)} if reference.has_zeros else {}
        return {
            **zeros,
            "values": _values(net, reference.discrete and reference.limits[0] >= 0),
            **_strengths(net),
        }


def _zeros(net: Network) -> Panel:
    remedy = (
        "The model misses the number of zeros. Its other coefficients, and that of sum above all, then stand in for "
        "how many dyads are tied at all, and may even have the wrong sign. Add nonzero to the formula."
    )
    return Panel(
        "Number of zeros",
        lambda seen: net.n_dyads - len(seen.ties),
        ["0"],
        "dyads",
        "Value",
        "dyads of value {}",
        remedy=remedy,
    )


def _values(net: Network, are_counts: bool) -> Panel:
    """Of the non-zero ties: each small count, or else ranges that share the observed ones out evenly."""
    observed = net.valued(net.ties)[:, 2]
    if are_counts and observed.max(initial=0) <= MOST_LISTED_VALUES:
        top = int(observed.max(initial=0)) + 1
        cuts, labels = np.arange(1, top), [*map(str, range(1, top)), f"{top} or more"]
    else:
        cuts = np.quantile(
            observed if len(observed) else [0], np.arange(1, N_RANGES) / N_RANGES, method="lower"
        )
        cuts = np.unique(cuts if are_counts else [float(f"{cut:.3g}") for cut in cuts])
        labels = [f"up to {cuts[0]:g}", *(f"({a:g}, {b:g}]" for a, b in pairwise(cuts)), f"over {cuts[-1]:g}"]

    def count(seen: Snapshot) -> Any:
        return np.bincount(np.searchsorted(cuts, seen.draw[:, 2]), minlength=len(labels))

    return Panel("Distribution of values", count, labels, "ties", "Value", "ties of value {}")


def _strengths(net: Network) -> dict[str, Panel]:
    """A node's strength is the sum of its ties' values. Each panel holds quantiles over the nodes."""
    every = slice(None)
    kinds = {"strength": ("strength", [0, 1], every)}
    if net.bipartite is not None:
        kinds = {
            "b1strength": ("first-mode strength", [0], slice(net.bipartite)),
            "b2strength": ("second-mode strength", [1], slice(net.bipartite, None)),
        }
    elif net.directed:
        kinds = {"istrength": ("in-strength", [1], every), "ostrength": ("out-strength", [0], every)}

    def counter(ends: list[int], nodes: slice) -> Callable[[Snapshot], Any]:
        def count(seen: Snapshot) -> Any:
            sums = np.sum(
                [np.bincount(seen.ties[:, end], seen.draw[:, 2], net.n_nodes) for end in ends], axis=0
            )
            return np.quantile(sums[nodes], [*QUANTILES.values()])

        return count

    return {
        name: Panel(f"Node {words}s", counter(ends, nodes), [f"{share} {words}" for share in QUANTILES])
        for name, (words, ends, nodes) in kinds.items()
    }

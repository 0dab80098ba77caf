"""A first look at a network: its size, shape, degrees and attributes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.network import Network
from tiewise.descriptions.panels import degree_counts, standard_panels
from tiewise.descriptions.snapshot import Snapshot
from tiewise.display import text
from tiewise.display.document import Folded, Heading, Part, Shown
from tiewise.display.tables import Table
from tiewise.errors import listing
from tiewise.formula.tree import spell
from tiewise.io import as_network
from tiewise.terms.base import Kind
lazy from tiewise.display.plots import degrees
lazy from tiewise.display.plots.canvas import Figure

MOST_LEVELS, MOST_DEGREES = 8, 30


@dataclass(frozen=True, repr=False)
class Description(Shown):
    """``description["density"]`` is one of its figures."""

    network: Network
    _figures: pd.Series

    def __getitem__(self, name: str) -> float:
        return float(self._figures[name])

    def to_frame(self) -> pd.DataFrame:
        return self._figures.to_frame("value")

    def overview(self) -> list[Part]:
        net = self.network
        notes = [
            standard_panels(net)["distance"].note,
            "Unobserved dyads count as absent, except in the density.",
        ]
        summaries = [_summary(net.attribute(name)) for name in net.attribute_names]
        attributes = Table(net.attribute_names, {"Values": summaries}, "Attribute", prose=True)
        return [
            Table.of(self.to_frame()),
            *notes[: 1 + bool(len(net.unobserved))],
            attributes if summaries else "",
        ]

    def parts(self) -> list[Part]:
        degrees = degree_table(self.network)
        degrees = degrees[degrees.any(axis=1)]
        more = f"{len(degrees) - MOST_DEGREES:,} more are in degree_table()." * (len(degrees) > MOST_DEGREES)
        return [
            Heading(f"{str(Kind.of(self.network)).capitalize()} network"),
            *self.overview(),
            Folded("Nodes by degree", [Table.of(degrees[:MOST_DEGREES]), more]),
        ]

    def plot(self) -> Figure:
        """Each degree distribution as bars, beside the share of nodes at or above each degree on log scales."""
        names = {name: words for name, (words, _) in degree_counts(self.network).items()}
        return degrees.plot(degree_table(self.network).rename(columns=names))


def describe(net: Any) -> Description:
    """Size, density, degrees, closure, components, distances and attributes.

    >>> round(describe(mesa)["transitivity"], 2), describe(mesa)["isolates"]
    (0.28, 57.0)
    """
    net = as_network(net, loops=True)
    seen = Snapshot(net, net.ties)
    figures: dict[str, Any] = {"nodes": net.n_nodes}
    if net.bipartite is not None:
        figures |= {"first-mode nodes": net.bipartite, "second-mode nodes": net.n_nodes - net.bipartite}
    figures |= {
        "edges": net.n_edges,
        **({"self-loops": net.n_loops} if net.loops else {}),
        **({"unobserved dyads": len(net.unobserved)} if len(net.unobserved) else {}),
    }
    figures["density"] = net.density
    for words, count in degree_counts(net).values():
        counts = count(seen)
        figures |= {f"mean {words}": _mean(counts), f"largest {words}": len(counts) - 1}
    figures["isolates"] = (seen.degrees() == 0).sum()
    if net.directed:
        figures["reciprocity"] = seen.reciprocity()
    if net.bipartite is None:
        figures["transitivity"] = seen.transitivity()
    sizes, distances, weak = seen.component_sizes(), seen.distances(), "weak " * net.directed
    figures |= {f"{weak}components": len(sizes), f"largest {weak}component": sizes.max()}
    figures["share of pairs with a path"] = distances[1:].sum() / max(distances.sum(), 1)
    figures |= {"mean distance": _mean(np.r_[0, distances[1:]]), "longest distance": len(distances) - 1}
    return Description(net, pd.Series(figures, dtype=float))


def _mean(counts: np.ndarray) -> float:
    return float(counts @ np.arange(len(counts)) / counts.sum()) if counts.any() else np.nan


def _summary(values: pd.Series) -> str:
    known = values.dropna()
    known = known.map(spell) if known.dtype == object else known  # lists, for one, cannot be counted
    counts = known.value_counts(sort=False).loc[lambda counts: counts > 0]
    if pd.api.types.is_numeric_dtype(known) and len(counts) > MOST_LEVELS:
        low, mean, high = (text.amount(float(value)) for value in known.agg(["min", "mean", "max"]))
        words = f"from {low} to {high}, mean {mean}"
    elif len(counts) == len(known) > MOST_LEVELS:
        words = "all different"
    else:
        counts = counts.sort_values(ascending=False, kind="stable")
        words = listing(
            (f"{spell(level)} ({count:,})" for level, count in counts.items()),
            MOST_LEVELS,
        )
    return "; ".join(
        filter(None, [words, f"missing for {len(values) - len(known):,}" * (len(known) < len(values))])
    )


def degree_table(net: Any) -> pd.DataFrame:
    """How many nodes have each degree: one column, or two for in- and out-degree or for the two modes.

    >>> degree_table(flomarriage)["degree"].tolist()
    [1, 4, 2, 6, 2, 0, 1]
    """
    net = as_network(net, loops=True)
    counts = {
        name: pd.Series(count(Snapshot(net, net.ties))) for name, (_, count) in degree_counts(net).items()
    }
    return pd.DataFrame(counts).fillna(0).astype(int)

"""Ties within and between the levels of an attribute."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.display.document import Heading, Part, Shown
from tiewise.display.tables import Table
from tiewise.errors import DataError, listing
from tiewise.io import as_network
from tiewise.terms.attributes import ALL_NODES, Factor, categories, mode_nodes
lazy from tiewise.display.plots import matrix
lazy from tiewise.display.plots.canvas import Figure

MISSING = "(missing)"
MOST_LEVELS, MOST_SHOWN = 1000, 40
FEW_TIES = 5


@dataclass(frozen=True, repr=False)
class MixingMatrix(Shown):
    """``ties`` and ``dyads`` count, for each pair of levels, the ties and the observed dyads that could hold one."""

    ties: pd.DataFrame
    dyads: pd.DataFrame
    symmetric: bool

    def to_frame(self) -> pd.DataFrame:
        """The ties. Rows are senders or the first mode. An undirected tie between levels is in both their cells."""
        return self.ties.copy()

    @property
    def density(self) -> pd.DataFrame:
        return self.ties / self.dyads

    @property
    def empty(self) -> list[tuple[str, str]]:
        """The cells that could hold a tie and hold none."""
        return self._cells((self.ties == 0) & (self.dyads > 0))

    def _cells(self, chosen: pd.DataFrame) -> list[tuple[str, str]]:
        places = np.argwhere(np.triu(chosen) if self.symmetric else chosen)
        return [(chosen.index[row], chosen.columns[column]) for row, column in places]

    def parts(self) -> list[Part]:
        def named(cells: list[tuple[str, str]]) -> str:
            return listing((f"{row} with {column}" for row, column in cells), 12)

        ties = self.ties.iloc[:MOST_SHOWN, :MOST_SHOWN]
        marks = np.where(self.dyads == 0, "-", np.where(self.ties == 0, "*", " "))
        columns = {
            level: [
                "- " if mark == "-" else f"{count:,}{mark}"
                for count, mark in zip(ties[level], marks[:, k], strict=False)
            ]
            for k, level in enumerate(ties.columns)
        }
        thin = self._cells((self.ties > 0) & (self.ties < FEW_TIES))
        notes = {
            f"* Empty: {named(self.empty)}. A coefficient for such a cell alone would be -Inf. "
            "Merge levels, or leave the cell out with levels= or levels2=.": self.empty,
            f"Under {FEW_TIES} ties, too few for a steady estimate: {named(thin)}.": thin,
            "- No dyad lies in this cell.": (marks == "-").any(),
            f"The first {MOST_SHOWN} levels are shown, and to_frame() has all.": ties.shape
            != self.ties.shape,
        }
        title = (
            ties.index.name
            if self.symmetric
            else f"{ties.index.name} (rows) and {ties.columns.name} (columns)"
        )
        table = Table([*ties.index], columns)
        return [Heading(f"Ties by {title}"), table, *(note for note, due in notes.items() if due)]

    def plot(self) -> Figure:
        """Cells shaded by density and labelled with their ties."""
        return matrix.plot(self.ties, self.density)


def mixing_matrix(net: Any, attr: str, second: str | None = None) -> MixingMatrix:
    """Count ties by the levels of their ends, and point out empty cells.

    Parameters
    ----------
    attr
        A node attribute. Nodes that lack it make the level ``"(missing)"``.
    second
        Another attribute for the columns: the receivers, or the second mode.

    Examples
    --------
    >>> mixing_matrix(mesa, "Race").empty[:2]
    [('Black', 'Black'), ('Black', 'Other')]
    """
    net = as_network(net, loops=True)
    symmetric, two_mode = not net.directed and net.bipartite is None, net.bipartite is not None
    if symmetric and second not in (None, attr):
        raise DataError("The ends of an undirected tie have no order, so both are classed by one attribute.")
    rows = levels_of(net, attr, mode_nodes(net, 1) if two_mode else ALL_NODES)
    columns = levels_of(net, second or attr, mode_nodes(net, 2) if two_mode else ALL_NODES)
    shape = len(rows.levels), len(columns.levels)
    if max(shape) > MOST_LEVELS:
        raise DataError(
            f"There are {max(shape):,} levels; the limit is {MOST_LEVELS:,}. Group the values first."
        )

    def crossed(pairs: Ints) -> Ints:
        counts = np.zeros(shape, np.int64)
        np.add.at(counts, (rows.codes[pairs[:, 0]], columns.codes[pairs[:, 1]]), 1)
        return counts

    def counted(pairs: Ints) -> Ints:
        counts = crossed(pairs)
        return counts + counts.T - np.diag(counts.diagonal()) if symmetric else counts

    dyads = np.outer(*(np.bincount(factor.codes[factor.codes >= 0]) for factor in (rows, columns)))
    loops = 0 * dyads if two_mode else crossed(np.arange(net.n_nodes).repeat(2).reshape(-1, 2))
    dyads -= loops
    if symmetric:
        np.fill_diagonal(dyads, dyads.diagonal() // 2)
    sides = (
        ("", "")
        if symmetric
        else ("first-mode ", "second-mode ")
        if two_mode
        else ("sender's ", "receiver's ")
    )
    axes = [pd.Index(f.levels, name=side + f.label) for side, f in zip(sides, (rows, columns), strict=True)]
    ties, observed = (
        pd.DataFrame(counted(net.ties), *axes),
        pd.DataFrame(dyads + net.loops * loops - counted(net.unobserved), *axes),
    )
    return MixingMatrix(ties, observed, symmetric)


def levels_of(net: Network, attr: str, nodes: slice = ALL_NODES) -> Factor:
    """The levels as terms see them, and a last one for nodes that lack a value."""
    if not isinstance(attr, str):
        raise DataError(
            f"Name a node attribute: {listing(net.attribute_names, 20) or 'this network has none'}."
        )
    values = net.attribute(attr)
    absent = np.zeros(net.n_nodes, bool)
    absent[nodes] = values.iloc[nodes].isna()
    if not absent.any():
        return categories(net, attr, nodes)
    known = values.iloc[nodes].dropna()
    if not len(known):
        return Factor(attr, [MISSING], absent - 1)
    factor = categories(net.with_attributes(**{attr: values.mask(absent, known.iloc[0])}), attr, nodes)
    return Factor(attr, [*factor.levels, MISSING], np.where(absent, len(factor.levels), factor.codes))

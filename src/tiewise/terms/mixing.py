"""Terms that count ties by the categories of their two ends."""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.engine.graph import n_nodes
from tiewise.engine.jit import Graph, Kernel, Numbers, common, int64
from tiewise.errors import FormulaError
from tiewise.terms.arguments import MOST_STATISTICS, Attribute, Flag, Levels, vector
from tiewise.terms.attributes import Factor, categories, mode_nodes
from tiewise.terms.base import Term
from tiewise.terms.levels import choose, with_old_spelling
from tiewise.terms.statistics import Change, Statistics


@common
@Kernel
def _matching(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    if data[1 + i] == data[1 + j] and data[1 + i] >= 0:
        out[int64(data[0] * data[1 + i])] = 1


def of_matches(names: Sequence[str], codes: Ints, by_level: bool) -> Statistics:
    """Ties whose ends have the same level, in all or for each level."""
    data = np.concatenate([[by_level], codes], dtype=float)
    return Statistics(names, Change(_matching, data), independent=True, keys=(codes,))


class nodematch(Term, aliases=["match"], keywords=["homophily", "categorical attribute"]):
    """The number of ties whose ends have the same level of an attribute; with ``diff``, one count a level.

    >>> tw.summary_stats(mesa, "nodematch('Sex', diff=TRUE)").to_dict()
    {'nodematch.Sex.F': 82.0, 'nodematch.Sex.M': 50.0}
    """

    attr: Attribute
    diff: Flag = False
    keep: Levels = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        factor = categories(net, self.attr).select(with_old_spelling(self.levels, None, keep=self.keep))
        names = factor.names("nodematch") if self.diff else [f"nodematch.{factor.label}"]
        return of_matches(names, factor.codes, self.diff)


@common
@Kernel
def _cell(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    n = n_nodes(graph)
    row, column = data[1 + i], data[1 + n + j]
    if row >= 0 and column >= 0:
        statistic = int64(data[1 + 2 * n + int64(row * data[0] + column)])
        if statistic >= 0:
            out[statistic] = 1


def of_cells(names: Sequence[str], rows: Factor, columns: Factor, table: Ints) -> Statistics:
    """Ties by the tail's row and the head's column. ``table`` gives each cell's statistic, or -1."""
    data = np.concatenate([[table.shape[1]], rows.codes, columns.codes, table.ravel()], dtype=float)
    return Statistics(names, Change(_cell, data), independent=True, keys=(rows.codes, columns.codes))


def chosen_cells(rows: Factor, columns: Factor, symmetric: bool, levels2: Levels) -> list[tuple[int, int]]:
    """The cells of a mixing table that ``levels2`` picks. They run column by column, down to the diagonal if
    the table is symmetric. A matrix picks cells too: a logical one by place, a numeric one by rows of pairs."""
    shape = len(rows.levels), len(columns.levels)
    if shape[0] * shape[1] > 2 * MOST_STATISTICS:
        raise FormulaError(
            f"a table of {shape[0]:,} by {shape[1]:,} levels is too large. Merge or select levels."
        )
    cells = [(r, c) for c in range(shape[1]) for r in range(c + 1 if symmetric else shape[0])]
    names = [f"{rows.levels[r]}.{columns.levels[c]}" for r, c in cells]
    if np.ndim(levels2) == 2:
        picked = _as_mask(np.asarray(levels2), shape, symmetric)
        return [cell for cell in cells if picked[cell]]
    if symmetric and all(isinstance(item, str) for item in vector(levels2)):
        mirrored = {
            f"{columns.levels[c]}.{rows.levels[r]}": name for (r, c), name in zip(cells, names, strict=True)
        }
        levels2 = [item if item in names else mirrored.get(item, item) for item in vector(levels2)]
    return [cells[k] for k in choose(names, levels2, argument="levels2")]


def _as_mask(matrix: np.ndarray, shape: tuple[int, int], symmetric: bool) -> np.ndarray:
    if matrix.dtype == bool and matrix.shape == shape:
        return matrix
    if matrix.dtype.kind != "i" or matrix.shape[1] != 2 or matrix.min() < 1 or (matrix > shape).any():
        raise FormulaError(
            f"a matrix in levels2= must be logical and {shape[0]} by {shape[1]}, or list cells."
        )
    mask = np.zeros(shape, bool)
    mask[tuple((np.sort(matrix) if symmetric else matrix).T - 1)] = True
    return mask


class nodemix(Term, keywords=["mixing", "homophily", "categorical attribute"]):
    """The number of ties for each pair of levels of an attribute, but the first pair.

    ``levels`` picks levels, and ``levels2`` then picks pairs: by position, by name (``'a.b'``, sender first) or
    with a matrix. Cells that share a word in a matrix of words share a statistic.

    >>> tw.summary_stats(mesa, "nodemix('Sex')").to_dict()
    {'mix.Sex.F.M': 71.0, 'mix.Sex.M.M': 50.0}
    """

    attr: Attribute
    base: Levels = None
    b1levels: Levels = None
    b2levels: Levels = None
    levels: Levels = None
    levels2: Levels = -1

    def bind(self, net: Network) -> Statistics:
        rows, columns = self._sides(net)
        symmetric = not net.directed and net.bipartite is None
        levels2 = with_old_spelling(self.levels2, -1, base=self.base)
        table = np.full((len(rows.levels), len(columns.levels)), -1)
        if np.shape(levels2) == table.shape and np.asarray(levels2).dtype.kind == "U":
            words = np.asarray(levels2)
            labels = sorted(
                set((words[np.triu_indices(len(words))] if symmetric else words).ravel()) - {"", "NA"}
            )
            for k, label in enumerate(labels):
                table[words == label] = k
        else:
            cells = chosen_cells(rows, columns, symmetric, levels2)
            labels = [f"{rows.levels[r]}.{columns.levels[c]}" for r, c in cells]
            for k, cell in enumerate(cells):
                table[cell] = k
        if symmetric:
            table = np.triu(table) + np.triu(table, 1).T
        return of_cells([f"mix.{rows.label}.{label}" for label in labels], rows, columns, table)

    def _sides(self, net: Network) -> tuple[Factor, Factor]:
        if net.bipartite is None:
            if self.b1levels is not None or self.b2levels is not None:
                raise FormulaError("b1levels= and b2levels= are for two-mode networks. Use levels=.")
            factor = categories(net, self.attr).select(self.levels)
            return factor, factor
        first, second = (
            categories(net, self.attr, mode_nodes(net, mode)).select(self.levels if own is None else own)
            for mode, own in ((1, self.b1levels), (2, self.b2levels))
        )
        return first, second

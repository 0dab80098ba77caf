"""Terms that count ties by the categories of their two ends."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import n_nodes
from tiewise.engine.jit import Graph, Kernel, Numbers, common, inline, int64
from tiewise.errors import FormulaError
from tiewise.formula.collation import collation_key
from tiewise.formula.marks import I
from tiewise.formula.tree import Call, Name, Node, spell
from tiewise.formula.values import evaluate
from tiewise.terms.arguments import Attribute, Levels, Matrix, vector
from tiewise.terms.attributes import Factor, categories, one_level
from tiewise.terms.base import UNDIRECTED, Kind, Term
from tiewise.terms.ends import HEAD, TAIL
from tiewise.terms.levels import choose, with_old_spelling
from tiewise.terms.statistics import Change, Statistics

MOST_CELLS = 1_000_000
Cell = tuple[int, int]


@inline
def _look_up(graph: Graph, i: int, j: int, data: Numbers, otherwise: float) -> Any:
    n = n_nodes(graph)
    row, column = data[2 + i], data[2 + n + j]
    return data[2 + 2 * n + int64(row * data[0] + column)] if row >= 0 and column >= 0 else otherwise


@common
@Kernel
def _cell(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    for _ in range(int64(data[1])):
        statistic = int64(_look_up(graph, i, j, data, -1.0))
        if statistic >= 0:
            out[statistic] += 1
        i, j = j, i


@Kernel
def _cell_value(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = _look_up(graph, i, j, data, 0.0)


def of_cells(
    names: Sequence[str],
    rows: Factor,
    columns: Factor,
    table: Ints | Floats,
    both_ways: bool = False,
    kernel: Kernel = _cell,
) -> Statistics:
    """Ties by the tail's row and the head's column. ``table`` gives each cell's statistic, or -1."""
    header = [table.shape[1], 1 + both_ways]
    data = np.concatenate([header, rows.codes, columns.codes, table.ravel()], dtype=float)
    return Statistics(names, Change(kernel, data), independent=True, keys=(rows.codes, columns.codes))


def of_cell_values(name: str, rows: Ints, columns: Ints, table: Floats) -> Statistics:
    """The sum over ties of the cell in the tail's row and the head's column."""
    return of_cells([name], Factor("", [], rows), Factor("", [], columns), table, kernel=_cell_value)


def check_table(*shape: int) -> None:
    if np.prod(shape, dtype=float) > MOST_CELLS:
        raise FormulaError(
            f"a table of {' by '.join(f'{side:,}' for side in shape)} levels is too large; the limit is "
            f"{MOST_CELLS:,} cells. Merge or select levels."
        )


def _all_cells(rows: Factor, columns: Factor, symmetric: bool) -> list[Cell]:
    check_table(len(rows.levels), len(columns.levels))
    return [
        (r, c) for c in range(len(columns.levels)) for r in range(c + 1 if symmetric else len(rows.levels))
    ]


def chosen_cells(rows: Factor, columns: Factor, symmetric: bool, levels2: Levels) -> list[Cell]:
    """The cells of a mixing table that ``levels2`` picks. They run column by column, down to the diagonal if
    the table is symmetric. A matrix picks cells too: a logical one by place, a numeric one by rows of pairs."""
    cells = _all_cells(rows, columns, symmetric)
    if isinstance(levels2, np.ndarray) and levels2.ndim == 2:
        picked = _as_mask(levels2, (len(rows.levels), len(columns.levels)))
        return [(r, c) for r, c in cells if picked[r, c] or (symmetric and picked[c, r])]
    names = [f"{rows.levels[r]}.{columns.levels[c]}" for r, c in cells]
    items = vector(levels2.values if isinstance(levels2, I) else levels2)
    if items and all(isinstance(item, str | Mapping) for item in items):
        mirrored = {
            f"{columns.levels[c]}.{rows.levels[r]}": name for (r, c), name in zip(cells, names, strict=True)
        }
        spellings = (mirrored if symmetric else {}) | {name: name for name in names}
        levels2 = [*dict.fromkeys(spellings.get(name, name) for name in map(_cell_name, items))]
    pairs = None
    if isinstance(levels2, Node):
        row_values, column_values = rows.raw_levels(), columns.raw_levels()
        pairs = [{"row": row_values[r], "col": column_values[c]} for r, c in cells]
    return [cells[k] for k in choose(names, levels2, argument="levels2", values=pairs)]


def _cell_name(cell: str | Mapping[str, Any]) -> str:
    return cell if isinstance(cell, str) else f"{spell(cell.get('row'))}.{spell(cell.get('col'))}"


def _as_mask(matrix: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    if matrix.dtype == bool and matrix.shape == shape:
        return matrix
    if matrix.dtype.kind != "i" or matrix.shape[1] != 2 or ((matrix < 1) | (matrix > shape)).any():
        raise FormulaError(
            f"a matrix in levels2= must be logical and {shape[0]} by {shape[1]}, or list cells in two columns."
        )
    mask = np.zeros(shape, bool)
    mask[tuple(matrix.T - 1)] = True
    return mask


def _table(rows: Factor, columns: Factor, symmetric: bool, groups: Sequence[Sequence[Cell]]) -> Ints:
    """Each group of cells shares a statistic."""
    table = np.full((len(rows.levels), len(columns.levels)), -1)
    for k, cells in enumerate(groups):
        for r, c in cells:
            table[r, c] = table[(c, r) if symmetric else (r, c)] = k
    return table


def _worded_cells(rows: Factor, columns: Factor, symmetric: bool, words: np.ndarray) -> dict[str, list[Cell]]:
    """Cells with one word go together, those with an empty one stand alone, and those with NA are left out."""
    if words.shape != (shape := (len(rows.levels), len(columns.levels))):
        raise FormulaError(f"a matrix of words in levels2= must be {shape[0]} by {shape[1]}.")
    cells = _all_cells(rows, columns, symmetric)
    groups: dict[str, list[Cell]] = {}
    for cell in sorted(cells, key=lambda cell: (words[cell] == "", collation_key(words[cell]))):
        if words[cell] != "NA":
            groups.setdefault(words[cell] or f"{rows.levels[cell[0]]}.{columns.levels[cell[1]]}", []).append(
                cell
            )
    return groups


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
        symmetric = Kind.of(net) == UNDIRECTED
        levels2 = with_old_spelling(self.levels2, -1, base=self.base)
        if isinstance(levels2, np.ndarray) and levels2.ndim == 2 and levels2.dtype.kind == "U":
            worded = _worded_cells(rows, columns, symmetric, levels2)
            labels, groups = [*worded], [*worded.values()]
        else:
            cells = chosen_cells(rows, columns, symmetric, levels2)
            labels, groups = (
                [f"{rows.levels[r]}.{columns.levels[c]}" for r, c in cells],
                [[cell] for cell in cells],
            )
        names = [f"mix.{rows.label}.{label}" for label in labels]
        return of_cells(names, rows, columns, _table(rows, columns, symmetric, groups))

    def _sides(self, net: Network) -> tuple[Factor, Factor]:
        if net.bipartite is None and (self.b1levels is not None or self.b2levels is not None):
            raise FormulaError("b1levels= and b2levels= are for two-mode networks. Use levels=.")
        rows, columns = (
            categories(net, self.attr, end.nodes(net)).select(self.levels if own is None else own)
            for end, own in ((TAIL, self.b1levels), (HEAD, self.b2levels))
        )
        return rows, columns


def _both_sides(value: Any) -> tuple[Any, Any]:
    """The sides of ``rows ~ columns`` as trees, or any other value twice."""
    if isinstance(value, Call) and value.name == "~" and len(value.args) == 2:
        return value.args[0], value.args[1]
    return value, value


class mm(Term, keywords=["mixing", "homophily", "categorical attribute"]):
    """The cells of a mixing table, but the first: ``mm(a ~ b)`` has the tail's ``a`` by the head's ``b``.

    A dot on one side gives the table's margins, and one attribute stands for both sides. ``levels`` may have two
    sides too. An undirected tie counts both ways round if the sides differ. See ``nodemix`` for ``levels2``.

    >>> tw.summary_stats(mesa, "mm(Sex ~ Grade > 9)").to_dict()
    {'mm[Sex=M,Grade>9=FALSE]': 118.0, 'mm[Sex=F,Grade>9=TRUE]': 60.0, 'mm[Sex=M,Grade>9=TRUE]': 53.0}
    """

    attrs: Attribute
    levels: Levels = None
    levels2: Levels = -1

    def bind(self, net: Network) -> Statistics:
        sides = _both_sides(self.levels)
        levels = sides if sides[0] is self.levels else map(evaluate, sides)
        rows, columns = (
            one_level(net, end.nodes(net))
            if isinstance(attr, Name) and attr.name == "."
            else categories(net, attr, end.nodes(net)).select(chosen)
            for attr, chosen, end in zip(_both_sides(self.attrs), levels, (TAIL, HEAD), strict=True)
        )
        undirected = Kind.of(net) == UNDIRECTED
        symmetric = undirected and rows.label == columns.label
        if not rows.label + columns.label or (symmetric and rows.levels != columns.levels):
            raise FormulaError("needs an attribute, with the same levels on both sides if it is on both.")
        cells = chosen_cells(rows, columns, symmetric, self.levels2)
        row_names, column_names = (
            [f"{side.label}={level}" if side.label else "." for level in side.levels]
            for side in (rows, columns)
        )
        names = [f"mm[{row_names[r]},{column_names[c]}]" for r, c in cells]
        table = _table(rows, columns, symmetric, [[cell] for cell in cells])
        return of_cells(names, rows, columns, table, both_ways=undirected and not symmetric)


class attrcov(Term, keywords=["mixing", "dyadic covariate", "categorical attribute"]):
    """The sum over ties of the cell of ``mat`` for the levels of their ends: a dyadic covariate for large networks.

    >>> tw.summary_stats(mesa, "attrcov('Sex', matrix(c(1, 0, 0, 2), 2))").to_dict()
    {'attrcov.Sex': 182.0}
    """

    attr: Attribute
    mat: Matrix

    def bind(self, net: Network) -> Statistics:
        rows, columns = (categories(net, self.attr, end.nodes(net)) for end in (TAIL, HEAD))
        values = np.asarray(self.mat)
        if values.shape != (shape := (len(rows.levels), len(columns.levels))):
            raise FormulaError(f"mat= must be {shape[0]} by {shape[1]}, as the levels of {rows.label} are.")
        if Kind.of(net) == UNDIRECTED and not np.array_equal(values, values.T):
            raise FormulaError("mat= must be symmetric, since the network is undirected.")
        return of_cell_values(f"attrcov.{rows.label}", rows.codes, columns.codes, values)

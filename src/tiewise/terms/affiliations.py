"""Two-mode terms that count stars by the levels of their centre, in one mode, and their leaves, in the other."""

from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import OUT, degree, list_shared, n_nodes, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, inline, int64
from tiewise.engine.pointers import shift
from tiewise.errors import FormulaError
from tiewise.terms.arguments import Attribute, Count, Flag, Levels, NonNegative, Share
from tiewise.terms.attributes import Factor, categories, each_node, one_level
from tiewise.terms.base import BIPARTITE, Term
from tiewise.terms.ends import HEAD, TAIL, Ends
from tiewise.terms.levels import choose, with_old_spelling
from tiewise.terms.mixing import check_table
from tiewise.terms.stars import star_counts
from tiewise.terms.statistics import Change, Statistics
from tiewise.terms.weights import Weights, tabulated

# The data hold this header, each node's level, each cell's statistic or -1, and what one more leaf adds.
_CENTRE_IS_TAIL, _LEAF_LEVELS, _CELLS, _CODES = range(4)


def _of_stars(
    kernel: Kernel, names: Sequence[str], centre: Ends, sides: Sequence[Factor], table: Ints, steps: Floats
) -> Statistics:
    """``sides`` are the levels of the centres and of the leaves, and ``table`` has an axis for each."""
    header, codes = [centre.tail, table.shape[1], table.size], np.maximum(sides[0].codes, sides[1].codes)
    data = np.concatenate([header, codes, table.ravel(), steps], dtype=float)
    return Statistics(names, Change(kernel, data), lower=0, monotone=True)


def _steps(weights: Weights, most: int) -> Floats:
    return np.diff(tabulated(weights, most)[:, 0])


@inline
def _star_of(i: int, j: int, data: Numbers) -> Any:
    """The centre, the leaf, and their cell, which is -1 if either has no level."""
    centre, leaf = (i, j) if data[_CENTRE_IS_TAIL] else (j, i)
    row, column = data[_CODES + centre], data[_CODES + leaf]
    return centre, leaf, int64(row * data[_LEAF_LEVELS] + column) if row >= 0 and column >= 0 else -1


@inline
def _count_alike(listed: Any, length: int, node: int, data: Numbers) -> Any:
    count = 0
    for k in range(length):
        count += data[_CODES + listed[k]] == data[_CODES + node] and listed[k] != node
    return count


@Kernel
def _alike_leaves(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    centre, leaf, cell = _star_of(i, j, data)
    table = shift(data, _CODES + n_nodes(graph))
    if cell >= 0 and table[cell] >= 0:
        alike = _count_alike(neighbours(graph, centre, OUT), degree(graph, centre, OUT), leaf, data)
        out[int64(table[cell])] = table[int64(data[_CELLS]) + alike]


@Kernel
def _alike_pairs(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    centre, leaf, cell = _star_of(i, j, data)
    table, listed = shift(data, _CODES + n_nodes(graph)), neighbours(graph, centre, OUT)
    for k in range(degree(graph, centre, OUT) if cell >= 0 else 0):
        if listed[k] != leaf and data[_CODES + listed[k]] == data[_CODES + leaf]:
            shared, count = list_shared(graph, leaf, OUT, int64(listed[k]), OUT)
            out[int64(table[cell])] += table[int64(data[_CELLS]) + _count_alike(shared, count, centre, data)]


@Kernel
def _leaf_pairs(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    centre, leaf, cell = _star_of(i, j, data)
    listed, row = neighbours(graph, centre, OUT), _CODES + n_nodes(graph) + cell * int64(data[_LEAF_LEVELS])
    for k in range(degree(graph, centre, OUT) if cell >= 0 else 0):
        level = int64(data[_CODES + listed[k]])
        if listed[k] != leaf and level >= 0 and data[row + level] >= 0:
            out[int64(data[row + level])] += 1


class _TwoMode(Term, applies_to=BIPARTITE, keywords=["homophily", "mixing", "categorical attribute"]):
    centre: ClassVar[Ends]

    def centres(self, net: Network) -> slice:
        return self.centre.nodes(net)

    def leaves(self, net: Network) -> slice:
        return self.centre.opposite().nodes(net)


class _ModeMatch(_TwoMode, instead="nodematch"):
    attr: Attribute
    diff: Flag = False
    keep: Levels = None
    alpha: Share = 1
    beta: Share = 1

    def matched(self, net: Network, by: Attribute | None, levels: Levels) -> Statistics:
        if self.alpha < 1 and self.beta < 1:
            raise FormulaError("takes alpha= or beta=, not both.")
        leaves = categories(net, self.attr, self.leaves(net)).select(
            with_old_spelling(levels, None, keep=self.keep)
        )
        centres = one_level(net, self.centres(net)) if by is None else categories(net, by, self.centres(net))
        rows, columns = len(centres.levels), len(leaves.levels)
        check_table(rows, columns)
        stems = leaves.names(self.name) if self.diff else [f"{self.name}.{leaves.label}"]
        names = stems if by is None else [f"{stem}.{level}" for stem in stems for level in centres.levels]
        table = np.arange(rows)[:, None] + self.diff * rows * np.arange(columns)
        kernel = _alike_pairs if self.alpha < 1 else _alike_leaves
        return _of_stars(
            kernel, names, self.centre, (centres, leaves), table, _steps(self._weights, net.n_nodes)
        )

    def _weights(self, counts: Ints) -> Floats:
        """Of the centres that a pair shares if ``alpha`` is given, and else of a centre's leaves in one level."""
        count = counts[:, None]
        if self.alpha < 1:
            return (count > 0) * count**self.alpha
        return (count > 1) * count * np.maximum(count - 1, 0) ** self.beta / 2


class b1nodematch(_ModeMatch):
    """The number of two-paths that join two first-mode nodes with the same level of an attribute.

    ``alpha`` below 1 raises each pair's number of two-paths to that power. ``beta`` does so for each tie's number,
    and halves the sum. ``diff`` counts each level apart, and ``byb2attr`` each level of the node in the middle.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b1nodematch('side')").to_dict()
    {'b1nodematch.side': 144.0}
    """

    centre = HEAD
    byb2attr: Attribute | None = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        return self.matched(net, self.byb2attr, self.levels)


class b2nodematch(_ModeMatch):
    """The number of two-paths that join two second-mode nodes with the same level of an attribute.

    See ``b1nodematch`` for the options.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b2nodematch('side')").to_dict()
    {'b2nodematch.side': 92.0}
    """

    centre = TAIL
    byb1attr: Attribute | None = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        return self.matched(net, self.byb1attr, self.levels)


class _StarMix(_TwoMode, instead="kstar with attr="):
    k: Count
    attr: Attribute
    base: Levels = None
    diff: Flag = True

    def bind(self, net: Network) -> Statistics:
        centres, leaves = (
            categories(net, self.attr, nodes) for nodes in (self.centres(net), self.leaves(net))
        )
        shape = len(centres.levels), len(leaves.levels)
        check_table(*shape)
        cells: list[tuple[int, ...]] = [(c,) for c in range(shape[0])]
        if self.diff:  # The first mode's level varies fastest.
            cells = sorted(
                product(*map(range, shape)), key=lambda cell: cell[:: -1 if self.centre.tail else 1]
            )
        labels = [
            ".".join(f.levels[k] for f, k in zip((centres, leaves), cell, strict=False)) for cell in cells
        ]
        chosen = choose(labels, with_old_spelling(None, None, base=self.base), argument="base")
        table = np.full(shape, -1)
        for statistic, k in enumerate(chosen):
            table[cells[k]] = statistic
        names = [f"{self.name}.{self.k}.{centres.label}.{labels[k]}" for k in chosen]
        steps = _steps(star_counts([self.k]), self.centre.most_degree(net))
        return _of_stars(_alike_leaves, names, self.centre, (centres, leaves), table, steps)


class b1starmix(_StarMix):
    """The number of ``k``-stars around first-mode nodes whose leaves share a level, by the level of the centre.

    Unless ``diff`` is FALSE, they are told apart by the level of the leaves too.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b1starmix(2, 'side', diff=FALSE)").to_dict()
    {'b1starmix.2.side.a': 49.0, 'b1starmix.2.side.b': 43.0}
    """

    centre = TAIL


class b2starmix(_StarMix):
    """The number of ``k``-stars around second-mode nodes whose leaves share a level, by the level of the centre.

    Unless ``diff`` is FALSE, they are told apart by the level of the leaves too.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b2starmix(2, 'side', diff=FALSE)").to_dict()
    {'b2starmix.2.side.a': 74.0, 'b2starmix.2.side.b': 70.0}
    """

    centre = HEAD


def _of_leaf_pairs(
    names: Sequence[str], centre: Ends, sides: Sequence[Factor], cells: Sequence[tuple[int, int, int]]
) -> Statistics:
    """Two-stars by their cell: the level of the centre, and those of the two leaves."""
    table = np.full((len(sides[0].levels), len(sides[1].levels), len(sides[1].levels)), -1)
    for statistic, (c, a, b) in enumerate(cells):
        table[c, a, b] = table[c, b, a] = statistic
    return _of_stars(_leaf_pairs, names, centre, sides, table, np.zeros(0))


class _TwoStars(_TwoMode, instead="kstar with attr="):
    b1attr: Attribute | None = None
    b2attr: Attribute | None = None
    base: Levels = None
    b1levels: Levels = None
    b2levels: Levels = None
    levels2: Levels = None

    def bind(self, net: Network) -> Statistics:
        given = [attr for attr in (self.b1attr, self.b2attr) if attr is not None]
        if not given:
            raise FormulaError("needs an attribute, in b1attr= or b2attr=.")
        first = categories(net, given[0], TAIL.nodes(net)).select(self.b1levels, "b1levels")
        second = categories(net, given[-1], HEAD.nodes(net)).select(self.b2levels, "b2levels")
        centres, leaves = (first, second) if self.centre.tail else (second, first)
        rows, columns = len(centres.levels), len(leaves.levels)
        check_table(rows, columns, columns)
        cells = [(c, a, b) for b in range(columns) for a in range(b + 1) for c in range(rows)]
        labels = [
            f"{centres.levels[c]}.{leaves.label}.{leaves.levels[a]}.{leaves.levels[b]}" for c, a, b in cells
        ]
        chosen = choose(labels, with_old_spelling(self.levels2, None, base=self.base), argument="levels2")
        names = [f"{self.name}.{centres.label}.{labels[k]}" for k in chosen]
        return _of_leaf_pairs(names, self.centre, (centres, leaves), [cells[k] for k in chosen])


class b1twostar(_TwoStars):
    """The number of two-stars around first-mode nodes, by the level of the centre and those of the two leaves.

    ``b1attr`` gives the first mode's levels and ``b2attr`` the second's. One of them can stand for both.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b1twostar('side', levels2=1:2)").to_dict()
    {'b1twostar.side.a.side.a.a': 24.0, 'b1twostar.side.b.side.a.a': 22.0}
    """

    centre = TAIL


class b2twostar(_TwoStars):
    """The number of two-stars around second-mode nodes, by the level of the centre and those of the two leaves.

    ``b1attr`` gives the first mode's levels and ``b2attr`` the second's. One of them can stand for both.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b2twostar('side', levels2=1:2)").to_dict()
    {'b2twostar.side.a.side.a.a': 44.0, 'b2twostar.side.b.side.a.a': 34.0}
    """

    centre = HEAD


class coincidence(_TwoMode, keywords=["shared partners"]):
    """For each pair of second-mode nodes, the number of first-mode nodes that are tied to both.

    ``levels`` chooses pairs. Without it, those are kept whose observed number is at least ``active``.

    >>> tw.summary_stats(davis, "coincidence(levels=1:2)").to_dict()
    {'coincidence.1.2': 2.0, 'coincidence.1.3': 3.0}
    """

    centre = TAIL
    levels: Levels = None
    active: NonNegative = 0

    def bind(self, net: Network) -> Statistics:
        leaves = each_node(net, self.leaves(net))
        count = len(leaves.levels)
        check_table(count, count)
        # R numbers the second mode from 1, which is the best name for nodes whose ids are only positions.
        numbered = net.ids.tolist() == [*range(1, net.n_nodes + 1)]
        ids = range(1, count + 1) if numbered else leaves.levels
        pairs = np.transpose(np.triu_indices(count, 1))
        labels = [f"{ids[a]}.{ids[b]}" for a, b in pairs]
        chosen = choose(labels, self.levels)
        if self.levels is None:
            ties = net.with_ties(net.ties).to_sparse()[self.centres(net), self.leaves(net)]
            chosen = np.flatnonzero((ties.T @ ties).toarray()[*pairs.T] >= self.active).tolist()
        names, sides = (
            [f"coincidence.{labels[k]}" for k in chosen],
            (one_level(net, self.centres(net)), leaves),
        )
        return _of_leaf_pairs(names, self.centre, sides, [(0, a, b) for a, b in pairs[chosen]])

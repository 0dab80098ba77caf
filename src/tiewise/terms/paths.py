"""Terms that count paths, trails and cycles, and the correlation of degrees, which follows from those."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import (
    IN,
    LEAST_SCRATCH,
    OUT,
    count_shared,
    degree,
    has_tie,
    is_directed,
    neighbours,
    scratch_space,
)
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, common, inline, int64, outline
from tiewise.errors import FormulaError
from tiewise.terms.arguments import Counts, Flag, Levels, vector
from tiewise.terms.base import DIRECTED, SYMMETRIC, Term
from tiewise.terms.ceilings import OF_HEAD, OF_TAIL, Ceiling
from tiewise.terms.degrees import observed_degrees, of_degree
from tiewise.terms.ends import BOTH, HEAD, TAIL
from tiewise.terms.levels import choose, with_old_spelling
from tiewise.terms.reciprocity import of_pairs, undirected_view
from tiewise.terms.statistics import Change, Derived, Statistics

LONGEST_CYCLE = LEAST_SCRATCH // 2
MOST_PATHS = 1e9
_TRAILS = ("RRR", "RRL", "LRR", "LRL")


@common
@Kernel
def _two_paths(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = degree(graph, i, IN) + degree(graph, j, OUT) - 2 * has_tie(graph, j, i)


def _two_paths_bound(coef: Floats, ceiling: Ceiling) -> None:
    ceiling.by_degree[[OF_TAIL, OF_HEAD], [IN, OUT]] += coef[0] * ceiling.degrees


def two_paths(name: str) -> Statistics:
    return Statistics([name], Change(_two_paths, bound=_two_paths_bound, far=()), lower=0, monotone=True)


class twopath(Term, keywords=["triad", "degree"]):
    """The number of two-paths i→k→j with i and j distinct. Undirected and without loops, it is ``kstar(2)``.

    >>> tw.summary_stats(samplike, "twopath").to_dict()
    {'twopath': 378.0}
    """

    def bind(self, net: Network) -> Statistics:
        return two_paths(self.name)


class m2star(twopath, applies_to=DIRECTED, instead="kstar(2)"):
    """The number of mixed two-stars: a node with a tie in and a tie out to someone else. It equals ``twopath``.

    >>> tw.summary_stats(samplike, "m2star").to_dict()
    {'m2star': 378.0}
    """


@outline
def _onward(graph: Graph, node: int, side: int, skipped: int, far_side: int) -> Any:
    """The ways to go on from each neighbour but ``skipped``, on ``far_side`` and not back along the same tie."""
    listed, total = neighbours(graph, node, side), 0
    back = int64(side != far_side or not is_directed(graph))
    for k in range(degree(graph, node, side)):
        if listed[k] != skipped:
            total += degree(graph, int64(listed[k]), far_side) - back
    return total


@Kernel
def _three_trails(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    sent, received = degree(graph, i, OUT) - tied, degree(graph, j, IN) - tied
    if not is_directed(graph):
        out[0] = sent * received + _onward(graph, i, OUT, j, OUT) + _onward(graph, j, OUT, i, OUT)
        return
    into, onto = degree(graph, i, IN), degree(graph, j, OUT)
    # The tie is a trail's middle, or one of its two ends.
    for k in range(int64(data[0])):
        if data[1 + k] == 0:
            out[k] = into * onto + _onward(graph, j, OUT, -1, OUT) + _onward(graph, i, IN, -1, IN)
            out[k] -= has_tie(graph, j, i) * (1 + 2 * tied)
        elif data[1 + k] == 1:
            out[k] = into * received + _onward(graph, j, OUT, -1, IN) + _onward(graph, j, IN, i, IN)
        elif data[1 + k] == 2:
            out[k] = sent * onto + _onward(graph, i, OUT, j, OUT) + _onward(graph, i, IN, -1, OUT)
        else:
            out[k] = sent * received + _onward(graph, i, OUT, j, IN) + _onward(graph, j, IN, i, OUT)


def _trails(names: list[str], kinds: list[int]) -> Statistics:
    return Statistics(
        names, Change(_three_trails, np.array([len(kinds), *kinds], float)), lower=0, monotone=True
    )


class threetrail(Term, aliases=["threepath"], keywords=["path", "degree"]):
    """The number of trails of three distinct ties, so that a triangle holds three.

    A directed network has four kinds, by the way that each tie points when the middle one points right: RRR, RRL,
    LRR and LRL. ``levels`` chooses among them.

    >>> tw.summary_stats(flomarriage, "threetrail").to_dict()
    {'threetrail': 96.0}
    """

    keep: Levels = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        if not net.directed:
            return _trails(["threetrail"], [])
        kinds = choose(_TRAILS, with_old_spelling(self.levels, None, keep=self.keep))
        return _trails([f"threetrail.{_TRAILS[k]}" for k in kinds], kinds)


@inline
def _ways_home(graph: Graph, path: Any, depth: int, home: int) -> Any:
    """The two-step ways from the end of a path that avoid it."""
    last = int64(path[2 * depth])
    count = count_shared(graph, last, OUT, home, IN)
    for k in range(depth):
        count -= has_tie(graph, last, int64(path[2 * k])) * has_tie(graph, int64(path[2 * k]), home)
    return count


@Kernel
def _cycles(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    # The path from j so far: each node, and how many of its neighbours have been tried.
    path, depth, deepest = scratch_space(graph), 0, int64(data[0]) - 3
    path[0], path[1] = j, 0
    while depth >= 0:
        node, tried = int64(path[2 * depth]), path[2 * depth + 1]
        if depth == deepest:
            out[0] += _ways_home(graph, path, depth, i)
        if depth == deepest or tried == degree(graph, node, OUT):
            depth -= 1
            continue
        path[2 * depth + 1] += 1
        step = neighbours(graph, node, OUT)[tried]
        fresh = step != i
        for k in range(depth):
            fresh &= step != path[2 * k]
        if fresh:
            depth += 1
            path[2 * depth], path[2 * depth + 1] = step, 0


def _check_search(net: Network, length: int, directed: bool) -> None:
    """Refuse a search that would never end, judging by how the observed ties branch."""
    if directed:
        branching = observed_degrees(net, TAIL) @ observed_degrees(net, HEAD) / max(net.n_edges, 1)
    else:
        degrees = observed_degrees(net, BOTH)
        branching = degrees @ (degrees - 1) / max(2 * net.n_edges, 1)
    paths = net.n_edges * math.prod(branching * max(1 - k / net.n_nodes, 0) for k in range(length - 3))
    if length > 4 and paths > MOST_PATHS:
        raise FormulaError(
            f"cycles of length {length} would need a search of about {paths:.0e} paths; "
            f"the limit is {MOST_PATHS:.0e}. Ask for shorter ones."
        )


class cycle(Term, keywords=["closure", "path"]):
    """The number of cycles through ``k`` distinct nodes. With ``semi``, the directions of ties are ignored.

    The cost grows as the degrees to the power ``k`` - 3.

    >>> tw.summary_stats(davis, "cycle(4)").to_dict()
    {'cycle4': 341.0}
    """

    k: Counts
    semi: Flag = False

    def bind(self, net: Network) -> list[Statistics]:
        lengths, directed = vector(self.k), net.directed and not self.semi
        shortest = 2 if directed else 3
        if not all(shortest <= length <= LONGEST_CYCLE for length in lengths):
            raise FormulaError(f"k= must lie between {shortest} and {LONGEST_CYCLE} here.")
        _check_search(net, max(lengths, default=0), directed)
        blocks = [self._of_length(net, length) for length in lengths]
        if net.directed == directed:
            return blocks
        view = undirected_view(net, mutual_only=False)
        return [block.renamed("semi{}".format).seen_in(view) for block in blocks]

    def _of_length(self, net: Network, length: int) -> Statistics:
        if length == 2:
            return of_pairs(net, "cycle2", False, True)
        block = Statistics(
            [f"cycle{length}"], Change(_cycles, np.array([length], float)), lower=0, monotone=True
        )
        return replace(block, upper=0) if length > net.n_nodes or (net.bipartite and length % 2) else block


@Combiner
def _degree_association(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    trails, ends, squares, cubes = inputs[0], inputs[1], inputs[2], inputs[3]
    # Sums over both ends of every tie: of the product of its degrees, and of the square of one.
    products = 2 * (trails + squares) - ends
    if data[0]:
        spread = ends * cubes - squares * squares
        out[0] = (ends * products - squares * squares) / spread if spread > 0 else 0.0
    else:
        out[0] = products / ends if ends else 0.0


def _of_end_degrees(net: Network, correlation: bool) -> Derived:
    powers = of_degree(net, BOTH, ["ends", "squares", "cubes"], lambda d: d[:, None] ** np.arange(1.0, 4))
    inputs = _trails(["trails"], []), powers
    return Derived(_degree_association, np.array([correlation], float), inputs, of_totals=True)


class degcor(Term, applies_to=SYMMETRIC, takes_loops=False, keywords=["degree", "assortativity"]):
    """The correlation between the degrees at the two ends of a tie, or 0 if they do not vary.

    >>> tw.summary_stats(flomarriage, "degcor").round(2).to_dict()
    {'degcor': -0.37}
    """

    def bind(self, net: Network) -> Statistics:
        return Statistics([self.name], _of_end_degrees(net, True), lower=-1, upper=1)


class degcrossprod(Term, applies_to=SYMMETRIC, takes_loops=False, keywords=["degree", "assortativity"]):
    """The mean over ties of the product of their ends' degrees. R's ergm returns half of it.

    >>> tw.summary_stats(flomarriage, "degcrossprod").to_dict()
    {'degcrossprod': 10.5}
    """

    def bind(self, net: Network) -> Statistics:
        return Statistics([self.name], _of_end_degrees(net, False), lower=0)

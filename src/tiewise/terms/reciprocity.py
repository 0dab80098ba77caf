"""Terms that look at the two directions of a pair together."""

from dataclasses import replace

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.graph import has_tie, n_nodes
from tiewise.engine.jit import Graph, Kernel, Numbers, common
from tiewise.errors import FormulaError
from tiewise.terms.actors import of_end_levels
from tiewise.terms.arguments import Attribute, Flag, Levels
from tiewise.terms.attributes import categories
from tiewise.terms.base import DIRECTED, Term
from tiewise.terms.dyadic import dyadic_covariate, edgecov
from tiewise.terms.ends import BOTH
from tiewise.terms.homophily import matched_factor, matches, shared_out
from tiewise.terms.levels import with_old_spelling
from tiewise.terms.statistics import Change, Statistics, View


@common
@Kernel
def _pair_state(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = data[has_tie(graph, j, i)]


def of_pairs(net: Network, name: str, one_way: bool, both_ways: bool) -> Statistics:
    """The number of pairs that are tied one way, both ways, or either."""
    data = np.array([one_way, both_ways - one_way], float)
    source = Change(
        _pair_state,
        data,
        lambda coef, ceiling: ceiling.add_constant(one_way * coef[0]),
        pairwise=True,
        far=(),
    )
    return Statistics(
        [name], source, lower=0, upper=(net.n_dyads - net.loops * net.n_nodes) / 2, monotone=both_ways
    )


def undirected_view(net: Network, mutual_only: bool) -> View:
    """The undirected graph of the pairs that are tied at all, or both ways."""
    return View(of_pairs(net, "pair", not mutual_only, True), net.n_nodes, directed=False)


class mutual(Term, applies_to=DIRECTED, keywords=["reciprocity"]):
    """The number of pairs tied in both directions.

    ``same`` counts only the pairs within a level of an attribute, and ``diff`` then counts each level apart.
    ``by`` gives each level the number of its nodes' places in mutual pairs, so that a pair counts twice in all.

    >>> tw.summary_stats(samplike, "mutual").to_dict()
    {'mutual': 28.0}
    """

    same: Attribute | None = None
    by: Attribute | None = None
    diff: Flag = False
    keep: Levels = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        pairs, levels = (
            of_pairs(net, self.name, False, True),
            with_old_spelling(self.levels, None, keep=self.keep),
        )
        if self.by is not None:
            if self.same is not None:
                raise FormulaError("takes same= or by=, not both. Write a term for each.")
            by = categories(net, self.by).select(levels)
            return shared_out(pairs, of_end_levels(by.names("mutual.by"), BOTH, by.codes))
        same = matched_factor(net, self.same, self.diff, levels)
        return (
            shared_out(pairs, matches("mutual.same" if self.diff else "mutual", same, self.diff))
            if same
            else pairs
        )


class asymmetric(Term, applies_to=DIRECTED, keywords=["reciprocity", "hierarchy"]):
    """The number of pairs tied in one direction only.

    ``attr`` counts only the pairs within a level of an attribute, and ``diff`` then counts each level apart.

    >>> tw.summary_stats(samplike, "asymmetric").to_dict()
    {'asymmetric': 32.0}
    """

    attr: Attribute | None = None
    diff: Flag = False
    keep: Levels = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        pairs = of_pairs(net, self.name, True, False)
        same = matched_factor(net, self.attr, self.diff, with_old_spelling(self.levels, None, keep=self.keep))
        return shared_out(pairs, matches(self.name, same, self.diff)) if same else pairs


@Kernel
def _pair_covariate(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    value = data[min(i, j) * n_nodes(graph) + max(i, j)]
    if has_tie(graph, j, i):
        out[0] = value
        out[2 if i < j else 1] = -value
    else:
        out[1 if i < j else 2] = value


class dyadcov(edgecov, keywords=["dyadic covariate"]):
    """The sums of a dyadic covariate over the mutual pairs, and over those tied only above (``utri``) or only below
    (``ltri``) the diagonal of the adjacency matrix. A pair's value is its cell above the diagonal.

    In an undirected network it is ``edgecov``.

    >>> tw.summary_stats(flomarriage, "dyadcov('flobusiness')").to_dict()
    {'dyadcov.flobusiness': 8.0}
    """

    def bind(self, net: Network) -> Statistics:
        if not net.directed:
            return super().bind(net)
        label, matrix = dyadic_covariate(net, self.x, self.attrname)
        names = [f"dyadcov.{label}.{state}" for state in ("mutual", "utri", "ltri")]
        block = Statistics(names, Change(_pair_covariate, matrix.ravel(), pairwise=True))
        return replace(block, lower=0) if (np.triu(matrix, 1) >= 0).all() else block

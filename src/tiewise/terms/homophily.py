"""Ties within a level of an attribute: counting them, and confining other statistics to them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, common, int64
from tiewise.errors import FormulaError
from tiewise.terms.arguments import Attribute, Flag, Levels
from tiewise.terms.attributes import Factor, categories, optional_categories
from tiewise.terms.base import Term
from tiewise.terms.levels import with_old_spelling
from tiewise.terms.statistics import Change, Derived, Statistics, View


@common
@Kernel
def _matching(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    if data[1 + i] == data[1 + j] and data[1 + i] >= 0:
        out[int64(data[0] * data[1 + i])] = 1


def of_matches(names: Sequence[str], codes: Ints, by_level: bool) -> Statistics:
    """Ties whose ends have the same level, in all or for each level."""
    data = np.concatenate([[by_level], codes], dtype=float)
    return Statistics(names, Change(_matching, data), independent=True, keys=(codes,))


def matches(prefix: str, factor: Factor, by_level: bool) -> Statistics:
    names = factor.names(prefix) if by_level else [f"{prefix}.{factor.label}"]
    return of_matches(names, factor.codes, by_level)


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
        return matches(self.name, factor, self.diff)


def matching_ties(net: Network, factor: Factor) -> View:
    """The ties whose ends have the same level."""
    return View(matches("match", factor, False), net.n_nodes, net.directed, net.bipartite)


@Combiner
def _scaled(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    for k in range(int64(data[0])):
        out[k] = inputs[0] * inputs[1 + k]


def shared_out(count: Statistics, shares: Statistics) -> Statistics:
    """Hand each change in one dependent count, which starts at 0, to the statistics in which the dyad has a share."""
    source = Derived(_scaled, np.array([shares.width], float), (count, shares))
    return replace(count, names=shares.names, source=source, upper=np.inf)


def within(net: Network, count: Statistics, factor: Factor | None, by_level: bool) -> Statistics:
    """A count of connected configurations, confined to those whose nodes share a level."""
    if factor is None:
        return count
    levels, seen = matches(count.names[0], factor, by_level), count.seen_in(matching_ties(net, factor))
    return shared_out(seen, levels) if by_level else replace(seen, names=levels.names)


def matched_factor(net: Network, attr: Attribute | None, diff: bool, levels: Levels) -> Factor | None:
    if diff and attr is None:
        raise FormulaError("diff=TRUE needs an attribute, whose levels it tells apart.")
    return optional_categories(net, attr, levels)


class _Within(Term):
    """A count that ``attr`` confines to nodes of one level, and that ``diff`` then splits by level."""

    attr: Attribute | None = None
    diff: Flag = False
    levels: Levels = None

    def count(self, net: Network) -> Statistics:
        raise NotImplementedError

    def bind(self, net: Network) -> Statistics:
        return within(net, self.count(net), matched_factor(net, self.attr, self.diff, self.levels), self.diff)

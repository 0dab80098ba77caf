"""Terms that look at whom each node is tied to: how varied its neighbours are, or that it has only one."""

from typing import Any, ClassVar

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, degree, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, inline, int64
from tiewise.terms.arguments import Attribute, Levels
from tiewise.terms.attributes import categories, number
from tiewise.terms.base import BIPARTITE, DIRECTED, SYMMETRIC, Term
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.statistics import Change, Statistics


@Kernel
def _ranges(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    for side in range(2):
        node, other = (i, j) if side == OUT else (j, i)
        if data[side] and degree(graph, node, side) > tied:
            listed, low, high = neighbours(graph, node, side), np.inf, -np.inf
            for k in range(degree(graph, node, side)):
                if listed[k] != other:
                    low, high = min(low, data[2 + listed[k]]), max(high, data[2 + listed[k]])
            out[0] += max(data[2 + other] - high, low - data[2 + other], 0.0)


class _Range(Term, takes_loops=False, keywords=["diversity", "quantitative attribute"]):
    ends: ClassVar[Ends]
    attr: Attribute

    def bind(self, net: Network) -> Statistics:
        label, values = number(net, self.attr, self.ends.opposite().nodes(net))
        source = Change(_ranges, np.concatenate([self.ends, values]))
        return Statistics([f"{self.name}.{label}"], source, lower=0, monotone=True)


class nodecovrange(_Range):
    """The sum over nodes of the range of an attribute among their neighbours.

    In a directed network it is ``nodeocovrange`` plus ``nodeicovrange``.

    >>> tw.summary_stats(flomarriage, "nodecovrange('wealth')").to_dict()
    {'nodecovrange.wealth': 873.0}
    """

    ends = BOTH


class nodeocovrange(_Range, applies_to=DIRECTED, instead="nodecovrange"):
    """The sum over nodes of the range of an attribute among those to whom they send ties.

    >>> tw.summary_stats(samplike, "nodeocovrange('cloisterville')").to_dict()
    {'nodeocovrange.cloisterville': 18.0}
    """

    ends = TAIL


class nodeicovrange(_Range, applies_to=DIRECTED, instead="nodecovrange"):
    """The sum over nodes of the range of an attribute among those from whom they receive ties.

    >>> tw.summary_stats(samplike, "nodeicovrange('cloisterville')").to_dict()
    {'nodeicovrange.cloisterville': 18.0}
    """

    ends = HEAD


class b1covrange(_Range, applies_to=BIPARTITE, instead="nodecovrange"):
    """The sum over first-mode nodes of the range of an attribute among their neighbours.

    >>> net = davis.with_attributes(size=range(32))
    >>> tw.summary_stats(net, "b1covrange('size')").to_dict()
    {'b1covrange.size': 88.0}
    """

    ends = TAIL


class b2covrange(_Range, applies_to=BIPARTITE, instead="nodecovrange"):
    """The sum over second-mode nodes of the range of an attribute among their neighbours.

    >>> net = davis.with_attributes(size=range(32))
    >>> tw.summary_stats(net, "b2covrange('size')").to_dict()
    {'b2covrange.size': 97.0}
    """

    ends = HEAD


@inline
def _has_level(graph: Graph, node: int, side: int, skipped: int, level: float, data: Numbers) -> Any:
    listed = neighbours(graph, node, side)
    for k in range(degree(graph, node, side)):  # noqa: SIM110 (kernels have no generators)
        if data[3 + listed[k]] == level and listed[k] != skipped:
            return True
    return False


@Kernel
def _distinct_levels(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    for side in range(2):
        node, other = (i, j) if side == OUT else (j, i)
        level = data[3 + other]
        if data[side] and level >= 0 and not _has_level(graph, node, side, other, level, data):
            out[0] += not (data[2] and _has_level(graph, node, 1 - side, -1, level, data))


class _Distinct(Term, takes_loops=False, keywords=["diversity", "categorical attribute"]):
    ends: ClassVar[Ends]
    attr: Attribute
    levels: Levels = True

    def bind(self, net: Network) -> Statistics:
        factor = categories(net, self.attr, self.ends.opposite().nodes(net)).select(self.levels)
        either_way = net.directed and self.ends == BOTH
        source = Change(
            _distinct_levels, np.concatenate([self.ends, [either_way], factor.codes], dtype=float)
        )
        return Statistics([f"{self.name}.{factor.label}"], source, lower=0, monotone=True)


class nodefactordistinct(_Distinct):
    """The sum over nodes of the number of levels of an attribute among their neighbours, tied either way.

    >>> tw.summary_stats(mesa, "nodefactordistinct('Race')").to_dict()
    {'nodefactordistinct.Race': 241.0}
    """

    ends = BOTH


class nodeofactordistinct(_Distinct, applies_to=DIRECTED, instead="nodefactordistinct"):
    """The sum over nodes of the number of levels of an attribute among those to whom they send ties.

    >>> tw.summary_stats(samplike, "nodeofactordistinct('group')").to_dict()
    {'nodeofactordistinct.group': 36.0}
    """

    ends = TAIL


class nodeifactordistinct(_Distinct, applies_to=DIRECTED, instead="nodefactordistinct"):
    """The sum over nodes of the number of levels of an attribute among those from whom they receive ties.

    >>> tw.summary_stats(samplike, "nodeifactordistinct('group')").to_dict()
    {'nodeifactordistinct.group': 32.0}
    """

    ends = HEAD


class b1factordistinct(_Distinct, applies_to=BIPARTITE, instead="nodefactordistinct"):
    """The sum over first-mode nodes of the number of levels of an attribute among their neighbours.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b1factordistinct('side')").to_dict()
    {'b1factordistinct.side': 34.0}
    """

    ends = TAIL


class b2factordistinct(_Distinct, applies_to=BIPARTITE, instead="nodefactordistinct"):
    """The sum over second-mode nodes of the number of levels of an attribute among their neighbours.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b2factordistinct('side')").to_dict()
    {'b2factordistinct.side': 28.0}
    """

    ends = HEAD


@Kernel
def _isolated_ties(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = degree(graph, i, OUT) == tied and degree(graph, j, IN) == tied
    for node, other in ((i, j), (j, i)):
        if degree(graph, node, OUT) == tied + 1:
            listed = neighbours(graph, node, OUT)
            out[0] -= degree(graph, int64(listed[int64(listed[0] == other)]), OUT) == 1


class isolatededges(Term, applies_to=SYMMETRIC, takes_loops=False, keywords=["degree"]):
    """The number of ties whose two ends have no other tie.

    >>> tw.summary_stats(mesa, "isolatededges").to_dict()
    {'isolatededges': 4.0}
    """

    def bind(self, net: Network) -> Statistics:
        most = net.n_nodes // 2 if net.bipartite is None else min(net.bipartite, net.n_nodes - net.bipartite)
        return Statistics([self.name], Change(_isolated_ties), lower=0, upper=most)

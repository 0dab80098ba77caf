"""Terms to which each end of a tie adds something of its own: how active or popular a kind of node is."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.jit import Graph, Kernel, Numbers, common, int64
from tiewise.terms.arguments import Attribute, Levels
from tiewise.terms.attributes import categories, each_node, numbers, optional_categories
from tiewise.terms.base import BIPARTITE, DIRECTED, SYMMETRIC, Term
from tiewise.terms.ceilings import Ceiling
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.homophily import matching_ties
from tiewise.terms.levels import with_old_spelling
from tiewise.terms.statistics import Change, Statistics, Tallied


@common
@Kernel
def _end_values(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = data[0] * data[2 + i] + data[1] * data[2 + j]


@common
@Kernel
def _end_levels(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    if data[0] and data[2 + i] >= 0:
        out[int64(data[2 + i])] += 1
    if data[1] and data[2 + j] >= 0:
        out[int64(data[2 + j])] += 1


def of_end_levels(names: Sequence[str], ends: Ends, codes: Ints) -> Statistics:
    """For each level, how many of those ends of ties it has."""
    data = np.concatenate([ends, codes], dtype=float)
    source = Tallied(_end_levels, data, places=np.where(np.c_[[*ends]], codes, -1))
    return Statistics(names, source, independent=True, keys=(codes,))


def _end_values_bound(ends: Ends, values: Floats, coef: Floats, ceiling: Ceiling) -> None:
    ceiling.by_node += coef[0] * np.outer(ends, values)


def of_end_values(name: str, ends: Ends, values: Floats) -> Statistics:
    """The sum of the values at those ends of ties."""
    source = Change(_end_values, np.concatenate([ends, values]), partial(_end_values_bound, ends, values))
    return Statistics([name], source, independent=True, keys=(values,))


class _Covariate(Term, keywords=["activity", "quantitative attribute"]):
    ends: ClassVar[Ends]
    attr: Attribute

    def bind(self, net: Network) -> list[Statistics]:
        return [
            of_end_values(f"{self.name}.{label}", self.ends, values)
            for label, values in numbers(net, self.attr, self.ends.nodes(net)).items()
        ]


class nodecov(_Covariate, aliases=["nodemain"]):
    """The sum over ties of both ends' values of a numeric attribute.

    >>> tw.summary_stats(flomarriage, "nodecov('wealth')").to_dict()
    {'nodecov.wealth': 2168.0}
    """

    ends = BOTH


class nodeocov(_Covariate, applies_to=DIRECTED, instead="nodecov"):
    """The sum over ties of the sender's value of a numeric attribute.

    >>> tw.summary_stats(samplike, "nodeocov('cloisterville')").to_dict()
    {'nodeocov.cloisterville': 30.0}
    """

    ends = TAIL


class nodeicov(_Covariate, applies_to=DIRECTED, instead="nodecov"):
    """The sum over ties of the receiver's value of a numeric attribute.

    >>> tw.summary_stats(samplike, "nodeicov('cloisterville')").to_dict()
    {'nodeicov.cloisterville': 43.0}
    """

    ends = HEAD


class _Factor(Term, keywords=["activity", "categorical attribute"]):
    ends: ClassVar[Ends]
    attr: Attribute
    base: Levels = None
    levels: Levels = -1

    def bind(self, net: Network) -> Statistics:
        factor = categories(net, self.attr, self.ends.nodes(net))
        factor = factor.select(with_old_spelling(self.levels, -1, base=self.base))
        return of_end_levels(factor.names(self.name), self.ends, factor.codes)


class nodefactor(_Factor):
    """For each level of an attribute but the first, the number of tie ends that it has.

    A tie within a level counts twice.

    >>> tw.summary_stats(mesa, "nodefactor('Sex')").to_dict()
    {'nodefactor.Sex.M': 171.0}
    """

    ends = BOTH


class nodeofactor(_Factor, applies_to=DIRECTED, instead="nodefactor"):
    """For each level of an attribute but the first, the number of ties that it sends.

    >>> tw.summary_stats(samplike, "nodeofactor('group')").to_dict()
    {'nodeofactor.group.Outcasts': 18.0, 'nodeofactor.group.Turks': 36.0}
    """

    ends = TAIL


class nodeifactor(_Factor, applies_to=DIRECTED, instead="nodefactor"):
    """For each level of an attribute but the first, the number of ties that it receives.

    >>> tw.summary_stats(samplike, "nodeifactor('group')").to_dict()
    {'nodeifactor.group.Outcasts': 13.0, 'nodeifactor.group.Turks': 46.0}
    """

    ends = HEAD


class b1cov(_Covariate, applies_to=BIPARTITE, instead="nodecov"):
    """The sum over ties of the first-mode end's value of a numeric attribute.

    >>> net = davis.with_attributes(size=range(32))
    >>> tw.summary_stats(net, "b1cov('size')").to_dict()
    {'b1cov.size': 653.0}
    """

    ends = TAIL


class b2cov(_Covariate, applies_to=BIPARTITE, instead="nodecov"):
    """The sum over ties of the second-mode end's value of a numeric attribute.

    >>> net = davis.with_attributes(size=range(32))
    >>> tw.summary_stats(net, "b2cov('size')").to_dict()
    {'b2cov.size': 2181.0}
    """

    ends = HEAD


class b1factor(_Factor, applies_to=BIPARTITE, instead="nodefactor"):
    """For each level that an attribute has in the first mode, but the first, the number of its ties.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b1factor('side')").to_dict()
    {'b1factor.side.b': 43.0}
    """

    ends = TAIL


class b2factor(_Factor, applies_to=BIPARTITE, instead="nodefactor"):
    """For each level that an attribute has in the second mode, but the first, the number of its ties.

    >>> net = davis.with_attributes(side=list("ab" * 16))
    >>> tw.summary_stats(net, "b2factor('side')").to_dict()
    {'b2factor.side.b': 43.0}
    """

    ends = HEAD


def _of_each_node(net: Network, name: str, ends: Ends, nodes: Levels, suffix: str = "") -> Statistics:
    chosen = each_node(net, ends.nodes(net)).select(nodes, "nodes")
    names = [f"{name}{'' if id.isdigit() else '.'}{id}{suffix}" for id in chosen.levels]
    return of_end_levels(names, ends, chosen.codes)


class _Actor(
    Term, applies_to=DIRECTED, instead="sociality", keywords=["activity", "degree", "fixed effects"]
):
    ends: ClassVar[Ends]
    base: Levels = None
    nodes: Levels = -1

    def bind(self, net: Network) -> Statistics:
        return _of_each_node(net, self.name, self.ends, with_old_spelling(self.nodes, -1, base=self.base))


class sender(_Actor):
    """For each node but the first, the number of ties that it sends. The names hold the nodes' ids.

    ``nodes`` chooses as ``levels`` does: numbers are positions, and text or ``I(...)`` gives ids.

    >>> tw.summary_stats(samplike, "sender(nodes=2:3)").to_dict()
    {'sender2': 5.0, 'sender3': 5.0}
    """

    ends = TAIL


class receiver(_Actor):
    """For each node but the first, the number of ties that it receives. See ``sender`` for ``nodes``.

    >>> tw.summary_stats(samplike, "receiver(nodes=2:3)").to_dict()
    {'receiver2': 10.0, 'receiver3': 3.0}
    """

    ends = HEAD


class sociality(Term, applies_to=SYMMETRIC, instead="sender or receiver", keywords=_Actor.keywords):
    """For each node but the first, the number of its ties; with ``attr``, of those within its own level.

    See ``sender`` for ``nodes``.

    >>> tw.summary_stats(flomarriage, "sociality(nodes=2:3)").to_dict()
    {'sociality2': 3.0, 'sociality3': 2.0}
    """

    attr: Attribute | None = None
    base: Levels = None
    levels: Levels = None
    nodes: Levels = -1

    def bind(self, net: Network) -> Statistics:
        nodes = with_old_spelling(self.nodes, -1, base=self.base)
        factor = optional_categories(net, self.attr, self.levels)
        block = _of_each_node(net, self.name, BOTH, nodes, f".{factor.label}" if factor else "")
        return block.seen_in(matching_ties(net, factor)) if factor else block


class _ModeActor(
    Term, applies_to=BIPARTITE, instead="sociality, sender or receiver", keywords=_Actor.keywords
):
    ends: ClassVar[Ends]
    nodes: Levels = -1

    def bind(self, net: Network) -> Statistics:
        return _of_each_node(net, self.name, self.ends, self.nodes)


class b1sociality(_ModeActor):
    """For each first-mode node but the first, the number of its ties. Positions in ``nodes`` count within the mode.

    >>> tw.summary_stats(davis, "b1sociality(nodes=2:3)").to_dict()
    {'b1sociality2': 7.0, 'b1sociality3': 8.0}
    """

    ends = TAIL


class b2sociality(_ModeActor):
    """For each second-mode node but the first, the number of its ties. Positions in ``nodes`` count within the mode.

    >>> tw.summary_stats(davis, "b2sociality(nodes=2:3)").to_dict()
    {'b2sociality20': 3.0, 'b2sociality21': 6.0}
    """

    ends = HEAD

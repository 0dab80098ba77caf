"""Terms to which each end of a tie adds something of its own: how active or popular a kind of node is."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.engine.jit import Graph, Kernel, Numbers, common, int64
from tiewise.terms.arguments import Attribute, Levels
from tiewise.terms.attributes import categories, numbers
from tiewise.terms.base import DIRECTED, Term
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.levels import with_old_spelling
from tiewise.terms.statistics import Change, Statistics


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
    return Statistics(names, Change(_end_levels, data), independent=True, keys=(codes,))


class _Covariate(Term, keywords=["activity", "quantitative attribute"]):
    ends: ClassVar[Ends]
    attr: Attribute

    def bind(self, net: Network) -> list[Statistics]:
        return [
            Statistics(
                [f"{self.name}.{label}"],
                Change(_end_values, np.concatenate([self.ends, values])),
                independent=True,
                keys=(values,),
            )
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

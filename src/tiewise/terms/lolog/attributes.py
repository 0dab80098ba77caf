"""The terms of attributes and covariates as R's lolog spells them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, int64
from tiewise.errors import DataError, listing
from tiewise.formula.tree import Call, Constant, Name, spell
from tiewise.terms import actors, differences, dyadic, homophily, mixing
from tiewise.terms.arguments import Attribute, Direction, Levels, NonNegative, Text, vector
from tiewise.terms.attributes import number, numbers
from tiewise.terms.lolog.base import _LologTerm
from tiewise.terms.operators.offsets import Reals
from tiewise.terms.statistics import Change, Derived, Statistics, combined


class _OfAttribute(_LologTerm):
    @classmethod
    def standard_call(cls, call: Call) -> Call:
        """lolog calls the attribute ``name``."""
        return replace(
            call, keywords=tuple("attr" if word in ("name", "names") else word for word in call.keywords)
        )


class nodeMatch(_OfAttribute, homophily.nodematch):
    """The number of ties within the levels of an attribute: ``nodematch``.

    >>> tw.lolog_stats(samplike, "nodeMatch('group')").to_dict()
    {'nodematch.group': 63.0}
    """

    def bind(self, net: Network) -> Statistics:
        return super().bind(net).renamed(lambda name: name.replace(self.name, "nodematch", 1))


class nodeMix(_OfAttribute, mixing.nodemix):
    """The number of ties for each pair of levels but the first: ``nodemix``. R's lolog keeps every pair, as
    ``levels2=TRUE`` does.

    >>> tw.lolog_stats(mesa, "nodeMix('Sex')").to_dict()
    {'mix.Sex.F.M': 71.0, 'mix.Sex.M.M': 50.0}
    """


class nodeCov(_OfAttribute):
    """The sum over ties of a numeric attribute: ``nodecov``, ``nodeicov`` or ``nodeocov``. A logical counts as 0 or 1,
    where R's lolog counts 1 or 2, which changes only the coefficient of ``edges``.

    >>> tw.lolog_stats(flomarriage, "nodeCov('wealth')").to_dict()
    {'nodecov.wealth': 2168.0}
    """

    attr: Attribute
    direction: Direction = "undirected"

    def bind(self, net: Network) -> list[Statistics]:
        terms = {"in": actors.nodeicov, "out": actors.nodeocov} if net.directed else {}
        return terms.get(self.direction, actors.nodecov)(self.attr).bind(net)


class nodeFactor(_OfAttribute):
    """The tie ends at each level but the first: ``nodefactor``, ``nodeifactor`` or ``nodeofactor``. R's lolog leaves
    out the last level instead, which ``levels`` can do.

    >>> tw.lolog_stats(mesa, "nodeFactor('Sex')").to_dict()
    {'nodefactor.Sex.M': 171.0}
    """

    attr: Attribute
    direction: Direction = "undirected"
    levels: Levels = -1

    def bind(self, net: Network) -> Statistics:
        terms = {"in": actors.nodeifactor, "out": actors.nodeofactor} if net.directed else {}
        return terms.get(self.direction, actors.nodefactor)(self.attr, levels=self.levels).bind(net)


class edgeCov(_LologTerm, aliases=["edgeCovSparse"]):
    """The sum over ties of a dyadic covariate: ``edgecov``. Its name needs no quotes.

    >>> tw.lolog_stats(flomarriage, "edgeCov(flobusiness)").to_dict()
    {'edgeCov.flobusiness': 8.0}
    """

    x: Any
    label: Text | None = None

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        args = tuple(Constant(arg.span, arg.name) if isinstance(arg, Name) else arg for arg in call.args)
        return replace(
            call, args=args, keywords=tuple("label" if word == "name" else word for word in call.keywords)
        )

    def bind(self, net: Network) -> Statistics:
        label, matrix = dyadic.dyadic_covariate(net, self.x)
        return dyadic.of_matrix(f"{self.name}.{self.label or label}", net, matrix)


@Combiner
def _capped_sum(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    total = 0.0
    for k in range(int64(data[0])):
        total += inputs[k]
    for k in range(int64(data[1])):
        out[k] = min(total, data[2 + k])


def _summed(names: list[str], parts: list[Statistics], caps: Sequence[float]) -> Statistics:
    """For each cap, every tie adds the sum of the parts' values, or the cap if that is less."""
    return combined(names, Derived(_capped_sum, np.r_[len(parts), len(caps), caps], (*parts,)), parts)


class absDiff(_OfAttribute):
    """The sum over ties, and over one or more attributes, of the absolute difference raised to ``power``.

    >>> tw.lolog_stats(mesa, "absDiff('Grade')").to_dict()
    {'absDiff.Grade': 79.0}
    """

    attr: Attribute
    power: NonNegative = 1

    def bind(self, net: Network) -> Statistics:
        name = ".".join([self.name, *numbers(net, self.attr)])
        each = self.attr if isinstance(self.attr, tuple) else [self.attr]
        parts = [differences.absdiff(attr, self.power).bind(net) for attr in each]
        return _summed([name], parts, [np.inf]) if len(parts) > 1 else replace(parts[0], names=[name])


class dist(_OfAttribute):
    """The sum over ties of the straight-line distance between their ends, whose coordinates are attributes.

    >>> tw.lolog_stats(mesa, "dist('Grade')").to_dict()
    {'distance.Grade': 79.0}
    """

    attr: Attribute

    def bind(self, net: Network) -> Statistics:
        return differences.distance(self.attr).bind(net)


class geoDist(_LologTerm, keywords=["lolog", "spatial"]):
    """For each of ``distCuts``, the sum over ties of the great-circle distance in kilometres, capped at that cut.

    >>> tw.lolog_stats(mesa, "geoDist('Grade', 'Grade', 100)").to_dict()
    {'geoDist.100': 4000.0}
    """

    long: Text
    lat: Text
    distCuts: Reals = 41000

    def bind(self, net: Network) -> Statistics:
        placed = net.with_attributes(latitude=number(net, self.lat)[1], longitude=number(net, self.long)[1])
        distance = differences.distance(["latitude", "longitude"], sphere=True, radius=6371).bind(placed)
        cuts = vector(self.distCuts)
        return _summed([f"{self.name}.{spell(cut)}" for cut in cuts], [distance], cuts)


@Kernel
def _larger(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = max(data[i], data[j])


class nodeLogMaxCov(_OfAttribute):
    """The sum over ties of the logarithm of the larger of their ends' values. With the rank of entry as the
    attribute, it lets the mean degree change as the network grows.

    >>> tw.lolog_stats(flomarriage, "nodeLogMaxCov('wealth')").round(2).to_dict()
    {'nodeLogMaxCov.wealth': 85.84}
    """

    attr: Attribute

    def bind(self, net: Network) -> Statistics:
        label, values = number(net, self.attr)
        if (values <= 0).any():
            raise DataError(
                f"{label!r} has no logarithm at the nodes {listing(net.ids[values <= 0])}. Shift it."
            )
        source = Change(_larger, np.log(values))
        return Statistics([f"{self.name}.{label}"], source, independent=True, keys=(values,))

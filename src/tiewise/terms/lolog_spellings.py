"""The spellings of R's lolog, over the same kernels. Where the two packages' defaults differ, ergm's hold."""

import dataclasses
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT
from tiewise.engine.graph import degree as degree_of
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, int64
from tiewise.engine.tables import add_step, table_data
from tiewise.errors import DataError, FormulaError, listing
from tiewise.formula.tree import Call, Constant, Name, spell
from tiewise.terms import (
    actors,
    degrees,
    differences,
    dyadic,
    homophily,
    mixing,
    partners,
    paths,
    stars,
    triads,
)
from tiewise.terms.arguments import Attribute, Counts, Direction, Flag, Levels, NonNegative, Text, vector
from tiewise.terms.attributes import number, numbers
from tiewise.terms.base import ONE_MODE, TERMS, Term, Vocabulary
from tiewise.terms.ceilings import OF_HEAD, OF_TAIL, TOTAL, Ceiling
from tiewise.terms.ends import BOTH, HEAD, TAIL
from tiewise.terms.geometric import DECAY
from tiewise.terms.operators.offsets import Reals
from tiewise.terms.ordered import LOLOG_TERMS, _LologTerm
from tiewise.terms.statistics import Change, Derived, Statistics, combined
from tiewise.terms.weights import Ranges, Weights, exactly, tabulated


def vocabulary() -> Vocabulary:
    """Every term that a LOLOG's formula may hold."""
    return {name: _with_fixed_shape(term) for name, term in TERMS.items()} | LOLOG_TERMS  # type: ignore[arg-type]


@cache
def _with_fixed_shape(definition: type[Term]) -> type[Term]:
    """The same term, with ``fixed=TRUE`` as its default and ``alpha`` as a name for its decay."""
    if "fixed" not in definition.arguments() or not definition.is_built_in():
        return definition

    class _Fixed(definition):  # type: ignore[misc,valid-type]
        fixed: Flag = True

        @classmethod
        def standard_call(cls, call: Call) -> Call:
            return _with_decay(call)

    _Fixed.name, _Fixed.__doc__ = definition.name, definition.__doc__
    _Fixed.__qualname__ = f"_Fixed_{definition.name}"
    return _Fixed


def __getattr__(name: str) -> type[Term]:
    """Lets those classes be pickled by name."""
    if not name.startswith("_Fixed_"):
        raise AttributeError(name)
    return _with_fixed_shape(TERMS[name.removeprefix("_Fixed_")])  # type: ignore[arg-type]


def with_fixed_shape(term: Term) -> Term:
    """A term that was built in Python, as a LOLOG reads it."""
    is_open = term.is_built_in() and getattr(term, "fixed", True) is None
    return dataclasses.replace(term, fixed=True) if is_open else term  # type: ignore[type-var]


def _with_decay(call: Call) -> Call:
    return replace(call, keywords=tuple("decay" if word == "alpha" else word for word in call.keywords))


def _with_direction(call: Call) -> Call:
    """lolog's second argument is a direction, where ergm's is something else."""
    second = call.args[1] if call.keywords[1:2] == (None,) else None
    if isinstance(second, Constant) and second.value in ("in", "out", "undirected"):
        return replace(call, keywords=(call.keywords[0], "direction", *call.keywords[2:]))
    return call


@Kernel
def _of_total_degrees(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    for node in (i, j):
        add_step(data, degree_of(graph, node, OUT) + degree_of(graph, node, IN) - tied, 1.0, out)


def _of_degree(net: Network, direction: str, names: Sequence[str], weights: Weights) -> Statistics:
    if not net.directed:
        return degrees.of_degree(net, BOTH, names, weights)
    if direction != "undirected":
        ends = HEAD if direction == "in" else TAIL
        return degrees.of_degree(net, ends, [f"{direction}-{name}" for name in names], weights)
    table = tabulated(weights, 2 * BOTH.most_degree(net))

    def bound(coef: Floats, ceiling: Ceiling) -> None:
        for end in (OF_TAIL, OF_HEAD):
            ceiling.add_steps(end, TOTAL, table @ coef)

    empty, lower, upper = (net.n_nodes * row for row in (table[0], table.min(0), table.max(0)))
    return Statistics(names, Change(_of_total_degrees, table_data(table, 0, 0), bound), empty, lower, upper)


class twoPath(paths.twopath, _LologTerm):
    """The number of two-paths: ``twopath``.

    >>> tw.lolog_stats(samplike, "twoPath").to_dict()
    {'twoPath': 378.0}
    """


class triangles(triads.triangle, _LologTerm):
    """The number of triangles: ``triangle``. In a directed network it is transitive plus cyclic triples.

    >>> tw.lolog_stats(samplike, "triangles").to_dict()
    {'triangles': 193.0}
    """


class star(_LologTerm, keywords=["lolog", "degree"]):
    """The number of stars with ``k`` ties: ``kstar``, or in a directed network ``istar`` or ``ostar``.

    >>> tw.lolog_stats(samplike, "star(2) + star(2, 'out')").to_dict()
    {'in-star.2': 233.0, 'out-star.2': 178.0}
    """

    k: Counts
    direction: Direction = "in"

    def bind(self, net: Network) -> Statistics:
        sizes = vector(self.k)
        return _of_degree(net, self.direction, [f"star.{k}" for k in sizes], stars.star_counts(sizes))


class degree(degrees.degree, _LologTerm, applies_to=Term.applies_to):
    """The number of nodes with each of the degrees ``d``, or with at most that many if ``lessThanOrEqual``.

    In a directed network ``direction`` is ``'in'``, ``'out'`` or their sum, ``'undirected'``.

    >>> tw.lolog_stats(samplike, "degree(2, 'in')").to_dict()
    {'in-degree.2': 3.0}
    """

    direction: Direction = "undirected"
    lessThanOrEqual: Flag = False

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        return _with_direction(call)

    def bind(self, net: Network) -> Statistics:
        if not (net.directed or self.lessThanOrEqual):
            return super().bind(net)
        if self.by is not None or self.homophily or self.levels is not None:
            raise FormulaError("for degrees by an attribute, use degrange, idegrange or odegrange.")
        wanted = vector(self.d)
        counted = (
            Ranges([0] * len(wanted), [d + 1 for d in wanted]) if self.lessThanOrEqual else exactly(wanted)
        )
        return _of_degree(net, self.direction, [f"degree.{d}" for d in wanted], counted)


class gwdegree(stars.gwdegree, _LologTerm, applies_to=ONE_MODE, instead="gwb1degree or gwb2degree"):
    """Geometrically weighted degrees at a fixed decay. A directed network needs a ``direction``: ``'in'``, ``'out'``
    or their sum, ``'undirected'``.

    >>> tw.lolog_stats(samplike, "gwdegree(0.5, direction='in')").round(2).to_dict()
    {'in-gwdegree.0.5': 28.31}
    """

    fixed: Flag = True
    direction: Direction | None = None

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        return _with_direction(_with_decay(call))

    def bind(self, net: Network) -> Statistics:
        if not net.directed:
            return super().bind(net)
        if self.direction is None:
            raise FormulaError("which degree? Add direction='in', 'out' or 'undirected' for their sum.")
        if self.attr is not None or (decay := self._fixed_decay()) is None:
            raise FormulaError("takes a fixed decay and no attr= here. See gwidegree and gwodegree.")
        return _of_degree(net, self.direction, [f"gwdegree.{spell(decay)}"], DECAY.at(decay))


class gwesp(partners.gwesp, _LologTerm):
    """Geometrically weighted edgewise shared partners at a fixed decay. A directed network needs a ``type``, since
    ergm means ``'OTP'`` and R's lolog ``'ITP'``.

    >>> tw.lolog_stats(samplike, "gwesp(0.5, type='ITP')").round(2).to_dict()
    {'gwesp.ITP.fixed.0.5': 78.4}
    """

    fixed: Flag = True
    type: partners.Orientation | None = None  # type: ignore[assignment]

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        return _with_decay(call)

    def bind(self, net: Network) -> Statistics:
        if net.directed and self.type is None:
            raise FormulaError(
                "which shared partners? Add type='OTP' for transitive ones, as ergm has by default, "
                "or type='ITP' for cyclic ones, as R's lolog has."
            )
        return super().bind(net)


class esp(partners.esp, _LologTerm):
    """The number of ties with exactly ``d`` shared partners. ``type=1`` is ``'ITP'``, and ``type=2`` is ``'OTP'``.

    >>> tw.lolog_stats(samplike, "esp(1, type=2)").to_dict()
    {'esp.OTP1': 23.0}
    """

    def __post_init__(self) -> None:
        if isinstance(self.type, int | float):
            object.__setattr__(self, "type", {1: "ITP", 2: "OTP"}.get(self.type, self.type))
        super().__post_init__()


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

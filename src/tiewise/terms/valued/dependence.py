"""Valued terms that join dyads: within a pair, around a node, and in triangles."""

import math
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, degree, is_directed, list_shared, neighbours
from tiewise.engine.jit import Combiner, F64s, Graph, Kernel, Numbers, Routine, inline, int64, outline
from tiewise.engine.pointers import pointer
from tiewise.engine.values import trial, value_of
from tiewise.errors import FormulaError
from tiewise.formula.tree import spell
from tiewise.terms import partners
from tiewise.terms.arguments import Flag, NonNegative, one_of
from tiewise.terms.base import DIRECTED, ONE_MODE, UNDIRECTED
from tiewise.terms.operators.views import filtered
from tiewise.terms.statistics import Derived, Statistics, ValuedChange
from tiewise.terms.valued.forms import NON_NEGATIVE, interval, of_form, power
from tiewise.terms.valued.values import _Valued

_MIN, _GEOMEAN, _NABSDIFF, _PRODUCT, _BOTH_ABOVE = range(5)
_JOINS = {
    "min": _MIN,
    "geometric": _GEOMEAN,
    "nabsdiff": _NABSDIFF,
    "product": _PRODUCT,
    "threshold": _BOTH_ABOVE,
}


@inline
def _joined(geometric: float, a: float, b: float) -> Any:
    return math.sqrt(a * b) if geometric else min(a, b)


@inline
def _of_two(data: Numbers, a: float, b: float) -> Any:
    if data[0] <= _GEOMEAN:
        return _joined(data[0], a, b)
    if data[0] == _NABSDIFF:
        return -abs(a - b)
    return a * b if data[0] == _PRODUCT else 1.0 * (min(a, b) > data[1])


@Kernel
def _of_pair(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    back = value_of(graph, j, i)
    out[0] = _of_two(data, trial(graph), back) - _of_two(data, 0.0, back)


@Routine
def _tabulate_pairs(data: F64s, a: F64s, b: F64s, out: F64s) -> None:
    for k in range(len(out)):
        out[k] = _of_two(pointer(data), a[k], b[k])


def is_of_pairs(block: Statistics) -> bool:
    """Whether it sums a function of each pair's two values."""
    return isinstance(block.source, ValuedChange) and block.source.kernel is _of_pair


def tabulated_pairs(block: Statistics, a: Floats, b: Floats) -> Floats:
    """That function, at these values."""
    assert isinstance(block.source, ValuedChange)
    _tabulate_pairs(block.source.data, a, b, out := np.empty(len(a)))
    return out


class mutual(_Valued, applies_to=DIRECTED, keywords=["valued", "reciprocity"]):
    """The sum over pairs of how alike their two values are.

    ``form`` is ``'min'``, ``'nabsdiff'`` (minus the absolute difference), ``'product'``, ``'geometric'`` (the
    root of the product) or ``'threshold'`` (whether both are above ``threshold``).

    >>> tw.summary_stats(samplk_total, "mutual + mutual('nabsdiff')", response="nom").to_dict()
    {'mutual.min': 47.0, 'mutual.nabsdiff': -74.0}
    """

    form: Annotated[str, one_of(*_JOINS)] = "min"
    threshold: NonNegative = 0

    def bind(self, net: Network) -> Statistics:
        label = {"geometric": "geom.mean", "threshold": spell(self.threshold)}.get(self.form, self.form)
        source = ValuedChange(_of_pair, np.array([_JOINS[self.form], self.threshold], float))
        if self.form == "geometric":
            source = replace(source, domain=NON_NEGATIVE)
        block = Statistics([f"mutual.{label}"], source)
        return replace(block, upper=0) if self.form == "nabsdiff" else replace(block, lower=0, monotone=True)


_TWOPATH, _SUMS, _AFFECT, _CYCLIC = range(4)


@outline
def _strength(graph: Graph, data: Numbers, start: int, end: int, skipped: int, enough: float) -> Any:
    """The two-paths from start to end but that through ``skipped``, combined until they are ``enough``."""
    forwards = degree(graph, start, OUT) <= degree(graph, end, IN)
    node, side = (start, OUT) if forwards else (end, IN)
    middles, total = neighbours(graph, node, side), 0.0
    for place in range(degree(graph, node, side)):
        k = int64(middles[place])
        far = value_of(graph, k, end) if forwards else value_of(graph, start, k)
        if far != 0 and k != skipped:
            path = _joined(
                data[_TWOPATH], far, value_of(graph, start, k) if forwards else value_of(graph, k, end)
            )
            total = total + path if data[_SUMS] else max(total, path)
            if total >= enough:
                break
    return total


@inline
def _gain(graph: Graph, data: Numbers, start: int, middle: int, end: int, other_leg: float) -> Any:
    """What the tie beside a two-path gains from it, where one leg is the trial."""
    path = _joined(data[_TWOPATH], trial(graph), other_leg)
    beside = value_of(graph, end, start) if data[_CYCLIC] else value_of(graph, start, end)
    enough = min(math.inf if data[_SUMS] else path, math.inf if data[_AFFECT] else beside)
    before = _strength(graph, data, start, end, middle, enough)
    after = before + path if data[_SUMS] else max(before, path)
    return _joined(data[_AFFECT], beside, after) - _joined(data[_AFFECT], beside, before)


@Kernel
def _closure(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    cyclic = data[_CYCLIC] != 0
    # The tie is the first leg of i-j-k, and then the second of k-i-j.
    thirds, count = list_shared(graph, i, IN if cyclic else OUT, j, OUT)
    for place in range(count):
        k = int64(thirds[place])
        out[0] += _gain(graph, data, i, j, k, value_of(graph, j, k))
    if is_directed(graph) and not cyclic:
        thirds, count = list_shared(graph, i, IN, j, IN)
    for place in range(count):
        k = int64(thirds[place])
        out[0] += _gain(graph, data, k, i, j, value_of(graph, k, i))
    if count or (is_directed(graph) and not cyclic):
        value, (start, end) = trial(graph), (j, i) if cyclic else (i, j)
        paths = _strength(graph, data, start, end, -1, math.inf if data[_AFFECT] else value)
        out[0] += _joined(data[_AFFECT], value, paths)


class _Weights(_Valued, applies_to=ONE_MODE, keywords=["valued", "closure", "triadic"]):
    cyclic: ClassVar[bool]
    twopath: Annotated[str, one_of("min", "geomean")] = "min"
    combine: Annotated[str, one_of("max", "sum")] = "max"
    affect: Annotated[str, one_of("min", "geomean")] = "min"

    def bind(self, net: Network) -> Statistics:
        data = np.array(
            [self.twopath != "min", self.combine == "sum", self.affect != "min", self.cyclic], float
        )
        name = f"{self.name}.{self.twopath}.{self.combine}.{self.affect}"
        return Statistics([name], ValuedChange(_closure, data, domain=NON_NEGATIVE), lower=0, monotone=True)


class transitiveweights(_Weights):
    """Triadic closure: the sum over ties i→j of how far the two-paths i→k→j support them.

    ``twopath`` gives a path's strength from its two values, ``combine`` pools the paths, and ``affect`` joins the
    result to the tie's own value. The defaults are the most stable, and ``'geomean'`` and ``'sum'`` more sensitive.

    >>> tw.summary_stats(zach, "transitiveweights", response="contexts").to_dict()
    {'transitiveweights.min.max.min': 172.0}
    """

    cyclic = False


class cyclicalweights(_Weights):
    """Like ``transitiveweights``, for the two-paths j→k→i that lead back.

    >>> tw.summary_stats(samplk_total, "cyclicalweights", response="nom").to_dict()
    {'cyclicalweights.min.max.min': 84.0}
    """

    cyclic = True


class _ClosedAbove(_Valued, applies_to=ONE_MODE, keywords=["valued", "closure", "triadic", "threshold"]):
    threshold: NonNegative = 0

    def bind(self, net: Network) -> list[Statistics]:
        view = filtered(net, of_form("above", net, interval(self.threshold, np.inf, open_below=True)))
        return [
            block.seen_in(view) for block in getattr(partners, self.name)().blocks(net.with_response(None))
        ]


class transitiveties(_ClosedAbove):
    """Among the ties above ``threshold``, the number of ties i→j that have a two-path i→k→j beside them.

    >>> tw.summary_stats(samplk_total, "transitiveties(1)", response="nom").to_dict()
    {'transitiveties': 22.0}
    """


class cyclicalties(_ClosedAbove):
    """Among the ties above ``threshold``, the number of ties i→j that have a two-path j→k→i back.

    >>> tw.summary_stats(samplk_total, "cyclicalties", response="nom").to_dict()
    {'cyclicalties': 62.0}
    """


@inline
def _beside(graph: Graph, node: int, side: int, skipped: int, roots: float) -> Any:
    """The sum of the values of a node's other ties on one side."""
    others, total = neighbours(graph, node, side), 0.0
    for place in range(degree(graph, node, side)):
        other = int64(others[place])
        if other != skipped:
            value = value_of(graph, node, other) if side == OUT else value_of(graph, other, node)
            total += math.sqrt(value) if roots else value
    return total


@Kernel
def _co_incident(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    roots, value = data[0], trial(graph)
    sent = data[1] * _beside(graph, i, OUT, j, roots) if data[1] else 0.0
    received = data[2] * _beside(graph, j, IN, i, roots) if data[2] else 0.0
    out[0] = (math.sqrt(value) if roots else value) * (sent + received)


@Combiner
def _centred(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    out[0] = inputs[0] - inputs[1] * inputs[1] / data[0]


class _Covariance(_Valued, keywords=["valued", "heterogeneity", "degree"]):
    # How often a pair of ties counts at their common tail, and at their common head.
    ends: ClassVar[tuple[int, int]]
    center: Flag = False
    transform: Annotated[str, one_of("identity", "sqrt")] = "identity"

    def bind(self, net: Network) -> Statistics:
        if net.n_nodes < 3:
            raise FormulaError("needs three nodes or more.")
        roots, names = self.transform == "sqrt", [self.name.replace("sqrt", "")]
        form = power(0.5 if roots else 1)
        data = np.r_[roots, np.divide(self.ends, net.n_nodes - 2)]
        raw = Statistics(names, ValuedChange(_co_incident, data, domain=form.domain), lower=0, monotone=True)
        if not self.center:
            return raw
        inputs = raw, of_form("total", net, form)
        return Statistics(names, Derived(_centred, np.array([net.n_dyads], float), inputs, of_totals=True))


class nodecovar(_Covariance, applies_to=UNDIRECTED, instead="nodeocovar or nodeicovar"):
    """How much nodes differ in their ties' values: the products of two ties that share a node, summed, over n - 2.

    ``transform='sqrt'`` takes the values' roots first, as unbounded counts need. ``center`` then subtracts the mean.

    >>> tw.summary_stats(zach, "nodecovar(TRUE, 'sqrt')", response="contexts").round(3).to_dict()
    {'nodecovar': 16.172}
    """

    ends = 1, 1


class nodeocovar(_Covariance, applies_to=DIRECTED, instead="nodecovar"):
    """Like ``nodecovar``, over the ordered pairs of ties that one node sends.

    >>> tw.summary_stats(samplk_total, "nodeocovar", response="nom").to_dict()
    {'nodeocovar': 74.125}
    """

    ends = 2, 0


class nodeicovar(_Covariance, applies_to=DIRECTED, instead="nodecovar"):
    """Like ``nodecovar``, over the ordered pairs of ties that one node receives.

    >>> tw.summary_stats(samplk_total, "nodeicovar", response="nom").to_dict()
    {'nodeicovar': 107.25}
    """

    ends = 0, 2


class nodesqrtcovar(nodecovar):
    """An older spelling of ``nodecovar(transform='sqrt')``."""

    transform: Annotated[str, one_of("sqrt")] = "sqrt"


class nodeosqrtcovar(nodeocovar):
    """An older spelling of ``nodeocovar(transform='sqrt')``."""

    transform: Annotated[str, one_of("sqrt")] = "sqrt"


class nodeisqrtcovar(nodeicovar):
    """An older spelling of ``nodeicovar(transform='sqrt')``."""

    transform: Annotated[str, one_of("sqrt")] = "sqrt"

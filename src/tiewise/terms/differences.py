"""Terms that weigh a tie by how far apart its ends are, in an attribute or in space."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.messages import warn
from tiewise.data.network import Network
from tiewise.engine.jit import Graph, Kernel, Numbers, common, int64
from tiewise.errors import DataError, FormulaError, listing
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Attribute, Flag, Levels, NonNegative, Positive, one_of
from tiewise.terms.attributes import Factor, number, numbers
from tiewise.terms.base import UNDIRECTED, Kind, Term
from tiewise.terms.levels import choose, with_old_spelling
from tiewise.terms.mixing import check_table, of_cells
from tiewise.terms.statistics import Change, Statistics

EARTH_RADIUS_KM = 6371.0088
# What a positive and a negative difference are multiplied by.
_SIGN_ACTIONS = {"identity": (1, 1), "abs": (1, -1), "posonly": (1, 0), "negonly": (0, 1)}
_TAIL_FIRST, _HEAD_FIRST = ("t-h", "tail-head", "b1-b2"), ("h-t", "head-tail", "b2-b1")


@common
@Kernel
def _difference(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    gap = data[3 + i] - data[3 + j]
    gap *= data[1] if gap > 0 else data[2]
    out[0] = gap if data[0] == 1 else gap * gap if data[0] == 2 else gap ** data[0]


@Kernel
def _sign(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    gap = data[3 + i] - data[3 + j]
    out[0] = data[1] * (gap > 0) - data[2] * (gap < 0)


def _of_difference(name: str, kernel: Kernel, values: Floats, power: float, action: str) -> Statistics:
    if power * math.log10(max(np.ptp(values), 1)) > 150:
        raise FormulaError(f"differences to the power {spell(power)} are too large. Rescale the attribute.")
    data = np.r_[power, _SIGN_ACTIONS[action], values]
    return Statistics([name], Change(kernel, data), independent=True, keys=(values,))


def _power_name(name: str, power: float) -> str:
    return name if power == 1 else name + spell(power)


class absdiff(Term, keywords=["homophily", "quantitative attribute"]):
    """The sum over ties of the absolute difference in an attribute, raised to ``pow``.

    A negative coefficient means that similar nodes attract.

    >>> tw.summary_stats(mesa, "absdiff('Grade')").to_dict()
    {'absdiff.Grade': 79.0}
    """

    attr: Attribute
    pow: NonNegative = 1

    def bind(self, net: Network) -> Statistics:
        label, values = number(net, self.attr)
        name = f"{_power_name('absdiff', self.pow)}.{label}"
        return _of_difference(name, _difference, values, self.pow, "abs")


class diff(Term, keywords=["hierarchy", "quantitative attribute"]):
    """The sum over ties of the tail's value of an attribute minus the head's, raised to ``pow``.

    ``dir='h-t'`` subtracts the other way. ``sign.action`` is applied before the power: ``'abs'``, or
    ``'posonly'`` or ``'negonly'``, which turn the other sign into 0. ``pow=0`` gives the sign.

    >>> tw.summary_stats(samplike, "diff('cloisterville')").to_dict()
    {'diff.t-h.cloisterville': -13.0}
    """

    attr: Attribute
    pow: NonNegative = 1
    dir: Annotated[str, one_of(*_TAIL_FIRST, *_HEAD_FIRST)] = "t-h"
    sign_action: Annotated[str, one_of(*_SIGN_ACTIONS)] = "identity"

    def bind(self, net: Network) -> Statistics:
        label, values = number(net, self.attr)
        action = self.sign_action
        if self.pow % 1 and action in ("identity", "negonly"):
            raise FormulaError(
                "a negative difference has no fractional power. Use sign.action='posonly' or 'abs'."
            )
        parts = {"identity": [self.dir], "abs": [action]}.get(action, [action, self.dir])
        name = ".".join([_power_name("diff", self.pow), *parts, label])
        values = values if self.dir in _TAIL_FIRST else -values
        block = _of_difference(name, _difference if self.pow else _sign, values, self.pow, action)
        symmetric = action == "abs" or (action == "identity" and self.pow > 0 and self.pow % 2 == 0)
        if symmetric or Kind.of(net) != UNDIRECTED:
            return block
        warn(f"{name} depends on the order of the nodes, since undirected ties have no tail. See absdiff.")
        return replace(block, keys=None)


class absdiffcat(Term, keywords=["homophily", "quantitative attribute"]):
    """For each size that a difference in an attribute can have, but 0, the number of ties that span it.

    >>> tw.summary_stats(mesa, "absdiffcat('Grade', levels=1:2)").to_dict()
    {'absdiff.Grade.1': 15.0, 'absdiff.Grade.2': 15.0}
    """

    attr: Attribute
    base: Levels = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        label, values = number(net, self.attr)
        distinct, codes = np.unique(values, return_inverse=True)
        check_table(len(distinct), len(distinct))
        # 0.3 - 0.1 and 0.4 - 0.2 differ in their last bits only.
        digits = 13 - math.ceil(math.log10(max(np.abs(distinct).max(), 1e-200)))
        gaps, table = np.unique(np.abs(distinct[:, None] - distinct).round(digits), return_inverse=True)
        sizes = [spell(gap) for gap in gaps[1:]]
        chosen = choose(sizes, with_old_spelling(self.levels, None, base=self.base), values=gaps[1:])
        statistics = np.full(len(gaps), -1)
        statistics[1:][chosen] = range(len(chosen))
        factor = Factor(label, [*map(spell, distinct)], codes)
        names = [f"absdiff.{label}.{sizes[k]}" for k in chosen]
        return of_cells(names, factor, factor, statistics[table].reshape(len(distinct), -1))


@Kernel
def _is_small(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = abs(data[1 + i] - data[1 + j]) < data[0]


class smalldiff(Term, keywords=["homophily", "quantitative attribute"]):
    """The number of ties whose ends differ in an attribute by less than ``cutoff``.

    >>> tw.summary_stats(flomarriage, "smalldiff('wealth', 20)").to_dict()
    {'smalldiff.wealth20': 2.0}
    """

    attr: Attribute
    cutoff: Positive

    def bind(self, net: Network) -> Statistics:
        label, values = number(net, self.attr)
        # 0.3 - 0.1 is not less than 0.2, whatever its last bits say.
        cutoff = max(self.cutoff - 4 * np.spacing(np.abs(values).max()), self.cutoff / 2)
        source = Change(_is_small, np.r_[cutoff, values])
        return Statistics(
            [f"smalldiff.{label}{spell(self.cutoff)}"], source, independent=True, keys=(values,)
        )


@Kernel
def _distance(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    axes, metric, radius, added, logged = int64(data[0]), data[1], data[2], data[3], data[4]
    total = 0.0
    for axis in range(axes):
        gap = abs(data[5 + i * axes + axis] - data[5 + j * axes + axis])
        total += gap * gap if metric == 2 else gap**metric
    length = math.sqrt(total) if metric == 2 else total ** (1 / metric)
    if radius:
        length = 2 * radius * math.asin(min(length / 2, 1.0))
    out[0] = math.log(length + added) if logged else length + added


def _on_unit_sphere(net: Network, points: Floats) -> Floats:
    if points.shape[1] != 2:
        raise FormulaError("sphere=TRUE takes two attributes: latitude, then longitude, in degrees.")
    if (outside := (np.abs(points) > [90, 360]).any(axis=1)).any():
        raise DataError(
            f"the nodes {listing(net.ids[outside])} are not on the globe. Give latitude first, in degrees."
        )
    latitude, longitude = np.radians(points).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _check_apart(net: Network, points: Floats) -> None:
    if net.loops:
        raise DataError("a self-loop has the length 0, which has no logarithm. Add distoff=1.")
    _, first, place = np.unique(points, axis=0, return_index=True, return_inverse=True)
    twins = first[place.ravel()]
    nodes = np.arange(net.n_nodes)
    together = twins < nodes if net.bipartite is None else (twins < net.bipartite) & (nodes >= net.bipartite)
    if together.any():
        a, b = net.ids[[twins[together][0], nodes[together][0]]]
        raise DataError(f"the nodes {a} and {b} are at one place, and 0 has no logarithm. Add distoff=1.")


class distance(Term, keywords=["spatial", "geographic", "homophily", "quantitative attribute"]):
    """The sum over ties of the distance between their ends, worked out from coordinates with no matrix.

    ``coord`` names one node attribute for each axis. ``metric=2`` is the straight line, and 1 the city block.
    With ``sphere`` they are latitude and longitude in degrees, and the distance is along a great circle, in
    kilometres unless ``radius`` is changed. ``distoff`` is added to it before any ``log`` is taken.

    >>> tw.summary_stats(flomarriage, "distance(c('wealth', 'priorates'))").round(2).to_dict()
    {'distance.wealth.priorates': 1404.87}
    """

    coord: Attribute
    metric: Positive = 2
    sphere: Flag = False
    radius: Positive = EARTH_RADIUS_KM
    log: Flag = False
    distoff: NonNegative = 0

    def bind(self, net: Network) -> Statistics:
        axes = numbers(net, self.coord)
        points = np.column_stack([*axes.values()])
        if not 1 <= self.metric <= 10 or (self.sphere and self.metric != 2):
            raise FormulaError("metric= must lie between 1 and 10, and does not apply with sphere=TRUE.")
        if self.sphere:
            points = _on_unit_sphere(net, points)
        if self.log and not self.distoff:
            _check_apart(net, points)
        header = [points.shape[1], self.metric, self.sphere * self.radius, self.distoff, self.log]
        name = ".".join(["log.distance" if self.log else "distance", *axes])
        source = Change(_distance, np.r_[header, points.ravel()])
        return Statistics([name], source, independent=True, keys=tuple(points.T))

"""Constraints that keep or bound degrees."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, degree, n_nodes, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, int64
from tiewise.engine.pointers import shift
from tiewise.errors import DataError, FormulaError, listing
from tiewise.model.constraints.base import _Constraint
from tiewise.model.space import Keeps, Space
from tiewise.terms.attributes import categories
from tiewise.terms.base import BIPARTITE, DIRECTED
from tiewise.terms.statistics import Change, Statistics


class _Keeping(_Constraint, takes_loops=False, keywords=["constraint", "degree"]):
    keeps: ClassVar[Keeps]

    def restrict(self, space: Space) -> Space:
        return replace(space, keeps=space.keeps | self.keeps)


class edges(_Keeping):
    """Keep the number of ties. Leave ``edges`` out of the formula, since it cannot vary."""

    keeps = Keeps.EDGES


class degrees(_Keeping, aliases=["nodedegrees"]):
    """Keep every node's degree: in a directed network, both its in-degree and its out-degree."""

    keeps = Keeps.OUT_DEGREES | Keeps.IN_DEGREES


class odegrees(_Keeping, applies_to=DIRECTED, instead="degrees"):
    """Keep every node's out-degree, as in a survey that asks for a set number of names."""

    keeps = Keeps.OUT_DEGREES


class idegrees(_Keeping, applies_to=DIRECTED, instead="degrees"):
    """Keep every node's in-degree."""

    keeps = Keeps.IN_DEGREES


class b1degrees(_Keeping, applies_to=BIPARTITE, instead="degrees"):
    """Keep the degree of every node of the first mode."""

    keeps = Keeps.OUT_DEGREES


class b2degrees(_Keeping, applies_to=BIPARTITE, instead="degrees"):
    """Keep the degree of every node of the second mode."""

    keeps = Keeps.IN_DEGREES


class degreedist(_Keeping):
    """Keep how many nodes have each degree, but not which: for each mode, or for in- and out-degrees."""

    keeps = Keeps.OUT_DISTRIBUTION | Keeps.IN_DISTRIBUTION


class odegreedist(_Keeping, applies_to=DIRECTED, instead="degreedist"):
    """Keep how many nodes have each out-degree."""

    keeps = Keeps.OUT_DISTRIBUTION


class idegreedist(_Keeping, applies_to=DIRECTED, instead="degreedist"):
    """Keep how many nodes have each in-degree."""

    keeps = Keeps.IN_DISTRIBUTION


@Kernel
def _excess(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """``data`` holds the number of groups, then tables of nodes by groups: membership, and bounds for each side."""
    n_groups = int64(data[0])
    size, members = n_nodes(graph) * n_groups, shift(data, 1)
    for node, side, other in ((i, int64(OUT), j), (j, int64(IN), i)):
        for group in range(n_groups):
            if members[other * n_groups + group]:
                count = degree(graph, node, side) - tied
                for place in range(degree(graph, node, side) if data[1 + 5 * size] else 0):
                    count -= not members[neighbours(graph, node, side)[place] * n_groups + group]
                bounds = shift(members, (1 + 2 * side) * size + node * n_groups + group)
                out[0] += int64(count >= bounds[size]) - int64(count < bounds[0])


class bd(_Constraint, takes_loops=False, keywords=["constraint", "degree", "bound"]):
    """Bound the degrees. An undirected network uses ``maxout`` and ``minout``.

    A bound is one number, one for each node, or the name of an attribute; ``NA`` sets none. With ``attribs`` (an
    attribute, or a logical matrix of nodes by groups) the bounds apply to each group of neighbours separately,
    and may be a matrix of nodes by groups.
    """

    attribs: Any = None
    maxout: Any = None
    maxin: Any = None
    minout: Any = None
    minin: Any = None

    def restrict(self, space: Space) -> Space:
        net = space.net
        if not net.directed and (self.maxin is not None or self.minin is not None):
            raise FormulaError("an undirected network has no in-degrees. Use maxout= and minout=.")
        members = self._members(net)
        sides = [(self.minout, self.maxout), (self.minin, self.maxin)]
        bounds = [
            [_bound(net, least, members, 0), _bound(net, most, members, np.inf)]
            for least, most in (sides if net.directed else sides[:1] * 2)
        ]
        _check_bounds(net, members, bounds)
        data = np.concatenate(
            [[members.shape[1]], members.ravel(), np.ravel(bounds), [not members.all()]], dtype=float
        )
        empty = sum(least.sum() for least, _ in bounds[: 1 + net.directed])
        excess = Statistics(["bd"], Change(_excess, data), empty=empty, lower=0, monotone=empty == 0)
        return replace(space, bounds=(*space.bounds, excess))

    def _members(self, net: Network) -> Flags:
        if self.attribs is None:
            return np.ones((net.n_nodes, 1), bool)
        if isinstance(self.attribs, str):
            factor = categories(net, self.attribs)
            return factor.codes[:, None] == np.arange(len(factor.levels))
        if np.ndim(self.attribs) != 2 or len(self.attribs) != net.n_nodes:
            raise FormulaError(
                "attribs= takes an attribute or a matrix of nodes by groups. A bound is maxout=."
            )
        return np.asarray(self.attribs, bool)


def _bound(net: Network, given: Any, members: Flags, otherwise: float) -> Floats:
    try:
        values = np.array(net.attribute(given).astype(float) if isinstance(given, str) else given, float)
        values = np.broadcast_to(values[:, None] if values.shape == (net.n_nodes,) else values, members.shape)
    except DataError:
        raise
    except TypeError, ValueError:
        raise FormulaError(f"a bound is one number, or one for each of the {net.n_nodes} nodes.") from None
    if (values != np.floor(values))[np.isfinite(values)].any():
        raise FormulaError("bounds on degrees must be whole numbers.")
    return np.where(np.isnan(values), otherwise, values.clip(min=0) if otherwise == 0 else values)


def _check_bounds(net: Network, members: Flags, bounds: list[list[Floats]]) -> None:
    sides = [net.ties, net.ties[:, ::-1]] if net.directed else [np.vstack([net.ties, net.ties[:, ::-1]])]
    for ends, (least, most), suffix in zip(sides, bounds, ("out", "in"), strict=False):
        counts = np.zeros(members.shape)
        np.add.at(counts, ends[:, 0], members[ends[:, 1]])
        for name, broken in ((f"min{suffix}", counts < least), (f"max{suffix}", counts > most)):
            if broken.any():
                nodes = [
                    f"{net.ids[v]} (degree {counts[v, group]:g})" for v, group in np.argwhere(broken)[:1000]
                ]
                raise DataError(
                    f"the observed network breaks {name}= at nodes {listing(nodes)}. "
                    "Widen the bound, or give one for each node."
                )

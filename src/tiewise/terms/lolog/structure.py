"""The terms of degrees and shared partners as R's lolog spells them, over the same kernels."""

from collections.abc import Sequence
from dataclasses import replace

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT
from tiewise.engine.graph import degree as degree_of
from tiewise.engine.jit import Graph, Kernel, Numbers
from tiewise.engine.tables import add_step, table_data
from tiewise.errors import FormulaError
from tiewise.formula.tree import Call, Constant, spell
from tiewise.terms import degrees, partners, paths, stars, triads
from tiewise.terms.arguments import Counts, Direction, Flag, vector
from tiewise.terms.base import ONE_MODE, Term
from tiewise.terms.ceilings import OF_HEAD, OF_TAIL, TOTAL, Ceiling
from tiewise.terms.ends import BOTH, HEAD, TAIL
from tiewise.terms.geometric import DECAY
from tiewise.terms.lolog.base import _LologTerm, with_decay
from tiewise.terms.statistics import Change, Statistics
from tiewise.terms.weights import Ranges, Weights, exactly, tabulated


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
        return _with_direction(with_decay(call))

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
        return with_decay(call)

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

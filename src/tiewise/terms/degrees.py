"""Sums over the nodes of a function of degree, and the terms that count nodes by their degree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT, is_directed
from tiewise.engine.graph import degree as degree_of
from tiewise.engine.jit import Graph, Kernel, Numbers, common
from tiewise.engine.tables import of_degrees, of_degrees_by_group, table_data
from tiewise.errors import FormulaError
from tiewise.terms.arguments import Attribute, Counts, Flag, Levels, Limits, check_width, vector
from tiewise.terms.attributes import ALL_NODES, Factor, optional_categories
from tiewise.terms.base import BIPARTITE, DIRECTED, SYMMETRIC, Term
from tiewise.terms.ceilings import OF_HEAD, OF_TAIL, TOTAL, Ceiling
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.homophily import matching_ties
from tiewise.terms.looped import of_degrees_with_loops, of_roles
from tiewise.terms.statistics import Change, Statistics
from tiewise.terms.weights import Ranges, Weights, at_least, exactly, never_falls, tabulated


def of_degree(
    net: Network, ends: Ends, names: Sequence[str], weights: Weights, by: Factor | None = None
) -> Statistics:
    """The sum of ``weights`` of degree over the nodes at ``ends``. With ``by``, each level has its own sums."""
    table = tabulated(weights, ends.most_degree(net))

    def bound(coef: Floats, ceiling: Ceiling) -> None:
        values = table @ coef.reshape(-1, table.shape[1]).T
        # A node that has no level adds nothing.
        values = values if by is None else np.pad(values, [(0, 0), (0, int((by.codes < 0).any()))])
        if ends.tail:
            ceiling.add_steps(OF_TAIL, OUT, values)
        if ends.head:
            ceiling.add_steps(OF_HEAD, IN, values)

    if by is None:
        sizes = np.array([len(net.ids[ends.nodes(net)])])
        source = Change(of_degrees, table_data(table, *ends), bound, far=())
    else:
        sizes = np.bincount(by.codes[ends.nodes(net)] + 1, minlength=len(by.levels) + 1)[1:]
        data = table_data(table, *ends, by.codes.astype(float))
        source = Change(of_degrees_by_group, data, bound, far=(by.codes,))
    if net.loops:
        groups = np.zeros(net.n_nodes) if by is None else by.codes.astype(float)
        source = Change(of_degrees_with_loops, table_data(table, *ends, groups), sees_loops=True)
    empty, lower, upper = (np.outer(sizes, row).ravel() for row in (table[0], table.min(0), table.max(0)))
    return Statistics(names, source, empty, lower, upper, monotone=never_falls(table))


def of_degree_by(
    net: Network, ends: Ends, stems: Sequence[str], weights: Weights, by: Factor | None, joint: str = ""
) -> Statistics:
    """The same, with each stem named after each level."""
    if by is None:
        return of_degree(net, ends, stems, weights)
    check_width(len(stems) * len(by.levels))
    names = [f"{stem}.{by.label}{joint}{level}" for level in by.levels for stem in stems]
    return of_degree(net, ends, names, weights, by)


def of_degree_within(
    net: Network, ends: Ends, names: Sequence[str], weights: Weights, by: Factor
) -> Statistics:
    """The same over the nodes that have a level, with degrees that count only the ties within it."""
    pooled = replace(by, levels=[""], codes=np.minimum(by.codes, 0))
    return of_degree(net, ends, names, weights, pooled).seen_in(matching_ties(net, by))


def observed_degrees(net: Network, ends: Ends) -> Ints:
    return np.bincount(net.ties[:, list(ends)].ravel(), minlength=net.n_nodes)


class _OfDegree(Term, keywords=["degree"]):
    ends: ClassVar[Ends]


def _counted(
    term: _Degree | _DegreeRange, net: Network, stems: list[str], ranges: Ranges, joint: str
) -> Statistics:
    by = optional_categories(net, term.by, term.levels, ALL_NODES if term.homophily else term.ends.nodes(net))
    if not term.homophily:
        return of_degree_by(net, term.ends, stems, ranges, by, joint)
    if by is None:
        raise FormulaError("homophily=TRUE needs an attribute in by=.")
    return of_degree_within(net, term.ends, [f"{stem}.homophily.{by.label}" for stem in stems], ranges, by)


class _Degree(_OfDegree):
    d: Counts
    by: Attribute | None = None
    homophily: Flag = False
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        stem, wanted = self.name if self.by is None else self.name.removesuffix("ree"), vector(self.d)
        return _counted(self, net, [f"{stem}{d}" for d in wanted], exactly(wanted), ".")


class degree(_Degree, applies_to=SYMMETRIC, instead="idegree or odegree"):
    """The number of nodes with each of the degrees ``d``.

    ``by`` gives each level of an attribute its own counts. With ``homophily`` there is one set of counts, and a
    degree counts only the ties within the node's level.

    >>> tw.summary_stats(mesa, "degree(0:2)").to_dict()
    {'degree0': 57.0, 'degree1': 51.0, 'degree2': 30.0}
    """

    ends = BOTH


class idegree(_Degree, applies_to=DIRECTED, instead="degree"):
    """The number of nodes with each of the in-degrees ``d``. See ``degree`` for the options.

    >>> tw.summary_stats(samplike, "idegree(2)").to_dict()
    {'idegree2': 3.0}
    """

    ends = HEAD


class odegree(_Degree, applies_to=DIRECTED, instead="degree"):
    """The number of nodes with each of the out-degrees ``d``. See ``degree`` for the options.

    >>> tw.summary_stats(samplike, "odegree(5)").to_dict()
    {'odegree5': 7.0}
    """

    ends = TAIL


class b1degree(_Degree, applies_to=BIPARTITE, instead="degree, idegree or odegree"):
    """The number of first-mode nodes with each of the degrees ``d``. See ``degree`` for the options.

    >>> tw.summary_stats(davis, "b1degree(2:3)").to_dict()
    {'b1degree2': 3.0, 'b1degree3': 1.0}
    """

    ends = TAIL


class b2degree(_Degree, applies_to=BIPARTITE, instead="degree, idegree or odegree"):
    """The number of second-mode nodes with each of the degrees ``d``. See ``degree`` for the options.

    >>> tw.summary_stats(davis, "b2degree(3:4)").to_dict()
    {'b2degree3': 4.0, 'b2degree4': 2.0}
    """

    ends = HEAD


class _DegreeRange(_OfDegree):
    from_: Counts
    to: Limits = np.inf
    by: Attribute | None = None
    homophily: Flag = False
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        starts, ends = vector(self.from_), vector(self.to)
        starts, ends = (
            starts * (len(ends) if len(starts) == 1 else 1),
            ends * (len(starts) if len(ends) == 1 else 1),
        )
        if len(starts) != len(ends) or any(start >= end for start, end in zip(starts, ends, strict=True)):
            raise FormulaError(
                "each from= needs a larger to=, since a range holds its start but not its end."
            )
        stems = [
            f"{self.name.removesuffix('range')}{start}{'+' if end > net.n_nodes + 2 * net.loops else f'to{end}'}"
            for start, end in zip(starts, ends, strict=True)
        ]
        return _counted(self, net, stems, Ranges(starts, ends), "")


class degrange(_DegreeRange, applies_to=SYMMETRIC, instead="idegrange or odegrange"):
    """The number of nodes whose degree is at least ``from`` and less than ``to``. See ``degree`` for the options.

    >>> tw.summary_stats(mesa, "degrange(c(0, 3), c(3, Inf))").to_dict()
    {'deg0to3': 138.0, 'deg3+': 67.0}
    """

    ends = BOTH


class idegrange(_DegreeRange, applies_to=DIRECTED, instead="degrange"):
    """The number of nodes whose in-degree is at least ``from`` and less than ``to``. See ``degree`` for the options.

    >>> tw.summary_stats(samplike, "idegrange(6)").to_dict()
    {'ideg6+': 6.0}
    """

    ends = HEAD


class odegrange(_DegreeRange, applies_to=DIRECTED, instead="degrange"):
    """The number of nodes whose out-degree is at least ``from`` and less than ``to``. See ``degree`` for the options.

    >>> tw.summary_stats(samplike, "odegrange(6)").to_dict()
    {'odeg6+': 5.0}
    """

    ends = TAIL


class b1degrange(_DegreeRange, applies_to=BIPARTITE, instead="degrange, idegrange or odegrange"):
    """The number of first-mode nodes whose degree is at least ``from`` and less than ``to``.

    See ``degree`` for the options.

    >>> tw.summary_stats(davis, "b1degrange(2, 5)").to_dict()
    {'b1deg2to5': 10.0}
    """

    ends = TAIL


class b2degrange(_DegreeRange, applies_to=BIPARTITE, instead="degrange, idegrange or odegrange"):
    """The number of second-mode nodes whose degree is at least ``from`` and less than ``to``.

    See ``degree`` for the options.

    >>> tw.summary_stats(davis, "b2degrange(2, 5)").to_dict()
    {'b2deg2to5': 6.0}
    """

    ends = HEAD


class _LeastDegree(_OfDegree, applies_to=BIPARTITE, instead="degrange, idegrange or odegrange"):
    d: Counts

    def bind(self, net: Network) -> Statistics:
        wanted = vector(self.d)
        return of_degree(
            net, self.ends, [f"{self.name.removesuffix('ree')}{d}" for d in wanted], at_least(wanted)
        )


class b1mindegree(_LeastDegree):
    """The number of first-mode nodes with at least ``d`` ties.

    >>> tw.summary_stats(davis, "b1mindegree(5)").to_dict()
    {'b1mindeg5': 8.0}
    """

    ends = TAIL


class b2mindegree(_LeastDegree):
    """The number of second-mode nodes with at least ``d`` ties.

    >>> tw.summary_stats(davis, "b2mindegree(5)").to_dict()
    {'b2mindeg5': 8.0}
    """

    ends = HEAD


class _Concurrent(_OfDegree, keywords=["degree", "concurrency"]):
    by: Attribute | None = None
    levels: Levels = None

    def weights(self) -> Weights:
        return at_least([2])

    def bind(self, net: Network) -> Statistics:
        by = optional_categories(net, self.by, self.levels, self.ends.nodes(net))
        return of_degree_by(net, self.ends, [self.name], self.weights(), by)


class concurrent(_Concurrent, applies_to=SYMMETRIC, instead="idegrange(2) or odegrange(2)"):
    """The number of nodes with two ties or more; with ``by``, for each level of an attribute.

    >>> tw.summary_stats(mesa, "concurrent").to_dict()
    {'concurrent': 97.0}
    """

    ends = BOTH


class b1concurrent(_Concurrent, applies_to=BIPARTITE, instead="concurrent"):
    """The number of first-mode nodes with two ties or more; with ``by``, for each level of an attribute.

    >>> tw.summary_stats(davis, "b1concurrent").to_dict()
    {'b1concurrent': 18.0}
    """

    ends = TAIL


class b2concurrent(_Concurrent, applies_to=BIPARTITE, instead="concurrent"):
    """The number of second-mode nodes with two ties or more; with ``by``, for each level of an attribute.

    >>> tw.summary_stats(davis, "b2concurrent").to_dict()
    {'b2concurrent': 14.0}
    """

    ends = HEAD


class concurrentties(_Concurrent, applies_to=SYMMETRIC):
    """The sum over nodes of the ties that each has beyond its first; with ``by``, for each level of an attribute.

    >>> tw.summary_stats(mesa, "concurrentties").to_dict()
    {'concurrentties': 258.0}
    """

    ends = BOTH

    def weights(self) -> Weights:
        return lambda degrees: np.maximum(degrees[:, None] - 1, 0)


@common
@Kernel
def _isolates(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    for node in (i, j):
        out[0] -= degree_of(graph, node, OUT) + is_directed(graph) * degree_of(graph, node, IN) == tied


def _isolates_bound(coef: Floats, ceiling: Ceiling) -> None:
    ceiling.by_degree[[OF_TAIL, OF_HEAD], TOTAL, 0] -= coef[0]


class isolates(Term, keywords=["degree"]):
    """The number of nodes without ties.

    >>> tw.summary_stats(mesa, "isolates").to_dict()
    {'isolates': 57.0}
    """

    def bind(self, net: Network) -> Statistics:
        return Statistics(
            ["isolates"],
            of_roles(False, False) if net.loops else Change(_isolates, bound=_isolates_bound, far=()),
            empty=net.n_nodes,
            lower=0,
            upper=net.n_nodes,
        )

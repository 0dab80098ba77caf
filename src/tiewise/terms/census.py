"""Terms that count triads by their type."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import permutations
from math import comb
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.engine.graph import (
    OUT,
    count_shared,
    degree,
    has_tie,
    is_directed,
    n_nodes,
    neighbours,
    scratch_space,
)
from tiewise.engine.jit import Graph, Kernel, Numbers, inline, int64
from tiewise.errors import FormulaError
from tiewise.terms.arguments import Levels, vector
from tiewise.terms.base import DIRECTED, SYMMETRIC, Term
from tiewise.terms.levels import choose
from tiewise.terms.statistics import Change, Statistics

# Davis and Leinhardt's types, each with the ties of one example.
_DIRECTED_TYPES = {
    "003": "",
    "012": "ij",
    "102": "ij ji",
    "021D": "ji jk",
    "021U": "ij kj",
    "021C": "ij jk",
    "111D": "ij ji kj",
    "111U": "ij ji jk",
    "030T": "ij jk ik",
    "030C": "ij jk ki",
    "201": "ij ji jk kj",
    "120D": "ji jk ik ki",
    "120U": "ij kj ik ki",
    "120C": "ij jk ik ki",
    "210": "ij jk kj ik ki",
    "300": "ij ji jk kj ik ki",
}
_UNDIRECTED_TYPES = ("0", "1", "2", "3")
# A directed triad's code has a bit for each of these ties. An undirected one's code is its number of ties.
_BITS = ("ik", "ki", "jk", "kj", "ji", "ij")


@cache
def _type_of_code() -> list[str]:
    types = [""] * 64
    for name, ties in _DIRECTED_TYPES.items():
        for order in permutations("ijk"):
            renamed = ties.translate(str.maketrans("ijk", "".join(order)))
            types[sum(1 << _BITS.index(tie) for tie in renamed.split())] = name
    return types


@inline
def _move(data: Numbers, old: int, new: int, count: Any, out: Numbers) -> None:
    if data[old] >= 0:
        out[int64(data[old])] -= count
    if data[new] >= 0:
        out[int64(data[new])] += count


@Kernel
def _triad_types(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    apart = n_nodes(graph) - 2
    if not is_directed(graph):
        shared = count_shared(graph, i, OUT, j, OUT)
        single = degree(graph, i, OUT) + degree(graph, j, OUT) - 2 * (tied + shared)
        _move(data, 0, 1, apart - single - shared, out)
        _move(data, 1, 2, single, out)
        _move(data, 2, 3, shared, out)
        return
    back = 16 * has_tie(graph, j, i)
    # Three sweeps of the four lists need no searching: clear each node's code, build it, and then use it once.
    codes = scratch_space(graph)
    for sweep in range(3):
        codes[i] = codes[j] = 0
        for bit in range(4):
            node, side = (i if bit < 2 else j), bit & 1
            listed = neighbours(graph, node, side)
            for place in range(degree(graph, node, side)):
                k = listed[place]
                if sweep == 2 and codes[k]:
                    _move(data, back + codes[k], back + codes[k] + 32, 1, out)
                    apart -= 1
                codes[k] = codes[k] | 1 << bit if sweep == 1 else 0
    _move(data, back, back + 32, apart, out)


def of_triads(net: Network, groups: Mapping[str, Sequence[str]]) -> Statistics:
    """For each name, the number of triads that have one of its types."""
    places = {kind: k for k, kinds in enumerate(groups.values()) for kind in kinds}
    types = _type_of_code() if net.directed else _UNDIRECTED_TYPES
    statistics: Ints = np.array([places.get(kind, -1) for kind in types])
    n_triads = float(comb(net.n_nodes, 3))
    empty = n_triads * (np.arange(len(groups)) == statistics[0])
    return Statistics([*groups], Change(_triad_types, statistics.astype(float)), empty, 0, n_triads)


class triadcensus(Term, keywords=["triad", "closure"]):
    """The number of triads of each type but the empty one.

    Directed types have Davis and Leinhardt's names, from ``'003'`` to ``'300'``; undirected ones are the number of
    ties. Here numbers in ``levels`` count from 0, the empty type.

    >>> tw.summary_stats(flomarriage, "triadcensus").to_dict()
    {'triadcensus.1': 195.0, 'triadcensus.2': 38.0, 'triadcensus.3': 3.0}
    """

    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        types = [*(_DIRECTED_TYPES if net.directed else _UNDIRECTED_TYPES)]
        levels = -1 if self.levels is None else self.levels
        items = vector(self.levels)
        if all(isinstance(item, Real) and not isinstance(item, bool) for item in items):
            if not all(item in range(len(types)) for item in items):
                raise FormulaError(
                    f"numbers in levels= run from 0 to {len(types) - 1}. The types are {', '.join(map(repr, types))}."
                )
            levels = [item + 1 for item in items]
        return of_triads(net, {f"triadcensus.{types[k]}": [types[k]] for k in choose(types, levels)})


class _Triads(Term, keywords=["triad", "closure"]):
    types: ClassVar[Sequence[str]]

    def bind(self, net: Network) -> Statistics:
        return of_triads(net, {self.name: self.types})


class balance(_Triads):
    """The number of balanced triads: of type 102 or 300, or with one or three undirected ties.

    >>> tw.summary_stats(samplike, "balance").to_dict()
    {'balance': 198.0}
    """

    types = ("102", "300", "1", "3")


class transitive(_Triads, applies_to=DIRECTED, instead="triangle"):
    """The number of triads of type 030T, 120D, 120U or 300.

    R's ergm documents this but returns ``ttriple``, so write that to repeat a fit made there.

    >>> tw.summary_stats(samplike, "transitive").to_dict()
    {'transitive': 34.0}
    """

    types = ("030T", "120D", "120U", "300")


class intransitive(_Triads, applies_to=DIRECTED, instead="opentriad"):
    """The number of triads of type 021C, 111D, 111U, 030C or 201.

    R's ergm documents this but returns ``twopath`` minus ``ttriple``.

    >>> tw.summary_stats(samplike, "intransitive").to_dict()
    {'intransitive': 161.0}
    """

    types = ("021C", "111D", "111U", "030C", "201")


class nearsimmelian(_Triads, applies_to=DIRECTED, instead="opentriad"):
    """The number of triads that have five of their six ties.

    >>> tw.summary_stats(samplike, "nearsimmelian").to_dict()
    {'nearsimmelian': 18.0}
    """

    types = ("210",)


class opentriad(_Triads, applies_to=SYMMETRIC, instead="intransitive"):
    """The number of triads with exactly two ties: two-paths that are not closed.

    >>> tw.summary_stats(flomarriage, "opentriad").to_dict()
    {'opentriad': 38.0}
    """

    types = ("2",)

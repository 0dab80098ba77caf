"""Operators that count terms in a two-mode network's projection onto one mode.

There a pair's value is its number of shared partners, so one tie changes many pairs. A statistic sums, over the
pairs, a function of that value times a weight. The weights are a dyad-independent term's changes, and working
them out takes an evaluator, which is why these operators stand above the other terms.
"""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.graph import OUT, count_shared, degree, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, int64
from tiewise.errors import FormulaError, listing
from tiewise.model.dyads import Classes
from tiewise.model.evaluator import Evaluator
from tiewise.terms.arguments import Count, vector
from tiewise.terms.attributes import mode_nodes
from tiewise.terms.base import BIPARTITE
from tiewise.terms.operators.arithmetic import weighted_sum
from tiewise.terms.reading import Inner, _Operator
from tiewise.terms.statistics import Change, Statistics
from tiewise.terms.valued.forms import forms_of, weights_of
from tiewise.terms.valued.operators import Unweighable

MOST_WEIGHTS = 50_000_000


@Kernel
def _of_pairs(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    node, partner = (i, j) if data[0] == 1 else (j, i)
    n_classes, width, codes = int64(data[1]), int64(data[2]), 5
    gains, weights = int64(data[3]), int64(data[4])
    others = neighbours(graph, partner, OUT)
    for place in range(degree(graph, partner, OUT)):
        other = others[place]
        if other != node:
            gain = data[gains + count_shared(graph, node, OUT, other, OUT) - tied]
            cell = int64(data[codes + node]) * n_classes + int64(data[codes + other])
            for k in range(width):
                out[k] += gain * data[weights + cell * width + k]


class _Projection(_Operator, applies_to=BIPARTITE, keywords=["two-mode", "projection"]):
    formula: Inner

    def onto(self, net: Network, mode: int) -> list[Statistics]:
        nodes = np.arange(net.n_nodes)[mode_nodes(net, mode)]
        side = Network(ids=net.ids[nodes], ties=net.ties[:0], directed=False, response="partners")
        side = side.with_attributes(net.nodes.iloc[nodes])
        try:
            blocks = self.inner(self.formula, side)
        except Unweighable:
            raise _refusal("a term of several ties") from None
        return [
            _projected(net, mode, side, block).renamed(lambda name: f"Proj{mode}~{name}") for block in blocks
        ]


def _refusal(what: str) -> FormulaError:
    return FormulaError(
        f"{what} cannot be counted in a projection. Use a dyad-independent term, such as sum, nonzero, atleast "
        "or nodematch."
    )


def _projected(net: Network, mode: int, side: Network, block: Statistics) -> Statistics:
    values, forms = np.arange(net.n_nodes - side.n_nodes + 1), forms_of([block])
    if not block.independent or block.curve or any(form.domain[1] < values[-1] for form in forms):
        raise _refusal(listing(block.parameters, 3))
    parts = [_over_pairs(net, mode, side, weights_of(block, form), form(values)) for form in forms]
    whole = parts[0] if len(parts) == 1 else weighted_sum(parts, [1] * len(parts))
    return replace(whole, empty=block.empty, offsets=block.offsets)


def _over_pairs(
    net: Network, mode: int, side: Network, weights: Statistics, function: np.ndarray
) -> Statistics:
    classes, evaluator = Classes(side, weights.keys), Evaluator(side, [weights])
    if (size := len(classes) ** 2 * weights.width) > MOST_WEIGHTS:
        raise FormulaError(
            f"{listing(weights.names, 3)} needs a table of {size:,} weights; the limit is {MOST_WEIGHTS:,}. "
            "Round the attribute to fewer distinct values."
        )
    table, empty = np.zeros((len(classes), len(classes), weights.width)), evaluator.state(side.ties)
    for tails, heads in classes.cells():
        table[tails, heads] = table[heads, tails] = evaluator.changes(empty, classes.example(tails, heads))
    codes, gains = np.zeros(net.n_nodes), np.diff(function.astype(float))
    codes[mode_nodes(net, mode)] = classes.codes
    header = [mode, len(classes), weights.width, 5 + len(codes), 5 + len(codes) + len(gains)]
    counts = bool((table >= 0).all())
    return Statistics(
        weights.names,
        Change(_of_pairs, np.concatenate([header, codes, gains, table.ravel()])),
        lower=0.0 if counts and (function >= 0).all() else -np.inf,
        monotone=counts and bool((gains >= 0).all()),
    )


def _mode(value: Any) -> int:
    if vector(value) not in ([1], [2]):
        raise ValueError("must be 1 or 2")
    return int(vector(value)[0])


class Project(_Projection):
    """Terms counted in the projection onto a mode, where a pair's value is its number of shared partners.

    The terms are the dyad-independent ones of valued networks, such as ``sum``, ``nonzero``, ``atleast`` and
    ``nodematch``, which weighs each pair by its value (``form='sum'``) or counts it once (``form='nonzero'``).

    >>> tw.summary_stats(davis, "Project(~sum + nonzero, 1)").to_dict()
    {'Proj1~sum': 322.0, 'Proj1~nonzero': 139.0}
    """

    mode: Annotated[Count, _mode]

    def bind(self, net: Network) -> list[Statistics]:
        return self.onto(net, self.mode)


class Proj1(_Projection):
    """``Project`` onto the first mode.

    >>> tw.summary_stats(davis, "Proj1(~nonzero)").to_dict()
    {'Proj1~nonzero': 139.0}
    """

    def bind(self, net: Network) -> list[Statistics]:
        return self.onto(net, 1)


class Proj2(_Projection):
    """``Project`` onto the second mode.

    >>> tw.summary_stats(davis, "Proj2(~nonzero)").to_dict()
    {'Proj2~nonzero': 66.0}
    """

    def bind(self, net: Network) -> list[Statistics]:
        return self.onto(net, 2)

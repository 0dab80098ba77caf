"""Operators that count terms in a two-mode network's projection onto one mode.

There a pair's value is its number of shared partners, so one tie changes many pairs. A statistic sums, over the
pairs, a function of that value times a weight. The weights are a dyad-independent term's changes, and working
them out takes an evaluator, which is why these operators stand above the other terms.
"""

from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.engine.graph import OUT, count_shared, degree, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, int64
from tiewise.errors import FormulaError, listing
from tiewise.formula.tree import Call, Name, Node, spell
from tiewise.formula.values import evaluate
from tiewise.model.dyads import Classes
from tiewise.model.evaluator import Evaluator
from tiewise.terms.arguments import Count, NonNegative, vector
from tiewise.terms.attributes import mode_nodes
from tiewise.terms.base import BIPARTITE, Term, Vocabulary
from tiewise.terms.dyadic import per_tie
from tiewise.terms.operators.offsets import Reals
from tiewise.terms.reading import Inner, _Operator, as_formula, right_side
from tiewise.terms.statistics import Change, Statistics

MOST_WEIGHTS = 50_000_000
_OF_VALUES: Vocabulary = {}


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


class _OfValue(Term, vocabulary=_OF_VALUES, applies_to=BIPARTITE, role="projected term"):
    def functions(self, values: Ints) -> dict[str, np.ndarray]:
        """For each statistic, what a pair with each of the values adds."""
        raise NotImplementedError


class _Total(_OfValue, name="sum"):
    """In ``Project``, the sum over pairs of the number of shared partners, raised to ``pow``."""

    pow: NonNegative = 1

    def functions(self, values: Ints) -> dict[str, np.ndarray]:
        return {f"sum{'' if self.pow == 1 else spell(self.pow)}": values ** float(self.pow)}


class _Nonzero(_OfValue, name="nonzero", aliases=["edges"]):
    """In ``Project``, the number of pairs with a shared partner."""

    def functions(self, values: Ints) -> dict[str, np.ndarray]:
        return {"nonzero": values > 0}


class _Threshold(_OfValue):
    test: ClassVar[np.ufunc]
    threshold: Reals = 0.0

    def functions(self, values: Ints) -> dict[str, np.ndarray]:
        return {f"{self.name}.{spell(limit)}": self.test(values, limit) for limit in vector(self.threshold)}


class _AtLeast(_Threshold, name="atleast"):
    """In ``Project``, the number of pairs with at least ``threshold`` shared partners."""

    test = np.greater_equal


class _AtMost(_Threshold, name="atmost"):
    """In ``Project``, the number of pairs with at most ``threshold`` shared partners."""

    test = np.less_equal


class _GreaterThan(_Threshold, name="greaterthan"):
    """In ``Project``, the number of pairs with more than ``threshold`` shared partners."""

    test = np.greater


class _SmallerThan(_Threshold, name="smallerthan"):
    """In ``Project``, the number of pairs with fewer than ``threshold`` shared partners."""

    test = np.less


class _EqualTo(_OfValue, name="equalto"):
    """In ``Project``, the number of pairs with ``value`` shared partners, give or take ``tolerance``."""

    value: NonNegative = 0
    tolerance: NonNegative = 0

    def functions(self, values: Ints) -> dict[str, np.ndarray]:
        name = f"equalto.{spell(self.value)}.pm.{spell(self.tolerance)}"
        return {name: np.abs(values - self.value) <= self.tolerance}


def _open_ends(value: Any) -> tuple[bool, ...]:
    if isinstance(value, str) and value in ("()", "(]", "[)", "[]"):
        return value[0] == "(", value[1] == ")"
    if np.asarray(value).dtype != bool or np.size(value) not in (1, 2):
        raise ValueError("must be two logical values, or brackets such as '(]'")
    return tuple(np.resize(value, 2).tolist())


class _InInterval(_OfValue, name="ininterval"):
    """In ``Project``, the number of pairs with ``lower`` to ``upper`` shared partners; ``open`` leaves ends out."""

    lower: Reals = -np.inf
    upper: Reals = np.inf
    open: Annotated[Any, _open_ends] = (True, True)

    def functions(self, values: Ints) -> dict[str, np.ndarray]:
        low, high = vector(self.lower)[0], vector(self.upper)[0]
        left, right = self.open
        name = f"ininterval{'(' if left else '['}{spell(low)},{spell(high)}{')' if right else ']'}"
        return {
            name: (values > low if left else values >= low) & (values < high if right else values <= high)
        }


def _entries(tree: Node) -> list[Node]:
    if isinstance(tree, Call) and tree.name in ("+", "("):
        return [entry for arg in tree.args for entry in _entries(arg)]
    return [tree]


def _without_form(entry: Node) -> tuple[Node, str]:
    if not isinstance(entry, Call) or "form" not in entry.keywords:
        return entry, "sum"
    k = entry.keywords.index("form")
    if (form := spell(evaluate(entry.args[k]))) not in ("sum", "nonzero"):
        raise entry.args[k].span.error("form= must be 'sum' or 'nonzero'.")
    args, keywords = entry.args[:k] + entry.args[k + 1 :], entry.keywords[:k] + entry.keywords[k + 1 :]
    return replace(entry, args=args, keywords=keywords), form


def _with_form(name: str, form: str) -> str:
    """As R names a valued term: the form follows the term's own name."""
    stem = next((k for k, letter in enumerate(name) if not letter.isalpha()), len(name))
    return name if name.startswith("mix.") else f"{name[:stem]}.{form}{name[stem:]}"


class _Projection(_Operator, applies_to=BIPARTITE, keywords=["two-mode", "projection"]):
    formula: Inner

    def onto(self, net: Network, mode: int) -> list[Statistics]:
        nodes = np.arange(net.n_nodes)[mode_nodes(net, mode)]
        side = Network(ids=net.ids[nodes], ties=net.ties[:0], directed=False).with_attributes(
            net.nodes.iloc[nodes]
        )
        values = np.arange(net.n_nodes - len(nodes) + 1)
        entries = (
            _entries(right_side(self.formula)) if isinstance(self.formula, Node) else as_formula(self.formula)
        )
        return [
            _over_pairs(net, mode, side, weights, function).renamed(lambda name: f"Proj{mode}~{name}")
            for entry in entries
            for weights, function in self._factors(entry, side, values)
        ]

    def _factors(
        self, entry: Node | Term, side: Network, values: Ints
    ) -> list[tuple[Statistics, np.ndarray]]:
        """An entry's blocks of weights, each with the function of a pair's value that it multiplies."""
        if isinstance(entry, Call | Name | Term) and entry.name in _OF_VALUES:
            term = _Nonzero() if isinstance(entry, Term) else as_formula(entry, _OF_VALUES).terms[0]
            assert isinstance(term, _OfValue)
            return [(per_tie(name, 1.0), function) for name, function in term.functions(values).items()]
        weights, form = (entry, "sum") if isinstance(entry, Term) else _without_form(entry)
        return [
            (block.renamed(lambda name: _with_form(name, form)), values if form == "sum" else values > 0)
            for block in self.inner(weights, side)
        ]


def _over_pairs(
    net: Network, mode: int, side: Network, weights: Statistics, function: np.ndarray
) -> Statistics:
    if not weights.independent or weights.curve or np.any(weights.empty):
        raise FormulaError(
            f"{listing(weights.parameters, 3)} cannot be counted in a projection. Use a dyad-independent term, "
            f"or one of {', '.join(_OF_VALUES)}."
        )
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
        # Only a function of the value alone, whose weights are all one, counts pairs without partners.
        empty=float(function[0]) * side.n_dyads,
        lower=0.0 if counts else -np.inf,
        monotone=counts and bool((gains >= 0).all()),
        offsets=weights.offsets,
    )


def _mode(value: Any) -> int:
    if vector(value) not in ([1], [2]):
        raise ValueError("must be 1 or 2")
    return int(vector(value)[0])


class Project(_Projection):
    """Terms counted in the projection onto a mode, where a pair's value is its number of shared partners.

    The terms are ``sum``, ``nonzero``, ``atleast``, ``atmost``, ``greaterthan``, ``smallerthan``, ``equalto``
    and ``ininterval``, and any dyad-independent term, which weighs each pair by its value (``form='sum'``) or
    counts it once (``form='nonzero'``).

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

"""Operators that do arithmetic on the totals of their terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.data.storage import saved_as
from tiewise.engine.jit import Combiner, Numbers, int64
from tiewise.errors import FormulaError, listing
from tiewise.formula.marks import I
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Node, spell
from tiewise.formula.values import evaluate, write
from tiewise.terms.arguments import Number, vector
from tiewise.terms.base import Formula, Term
from tiewise.terms.operators.functions import as_function
from tiewise.terms.reading import Inner, _Operator, as_formula
from tiewise.terms.statistics import Derived, Seen, Stacked, Statistics, Tangent, combined, joined, stacked

# A running total comes back to zero only up to rounding, so anything smaller is zero.
DUST = 1e-9
LOG_OF_ZERO = -(2.0**26)
# Squares of the result must stay finite, for its variance.
MOST_EXPONENT = 300.0


@Combiner
def _weighted_sums(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    for row in range(int64(data[0])):
        out[row] = 0.0
    for k in range(int64(data[1])):
        out[int64(data[2 + 3 * k])] += data[4 + 3 * k] * inputs[int64(data[3 + 3 * k])]


@Combiner
def _products_of_powers(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    for row in range(int64(data[0])):
        out[row] = 1.0
    for k in range(int64(data[1])):
        value = inputs[int64(data[3 + 3 * k])]
        out[int64(data[2 + 3 * k])] *= value ** data[4 + 3 * k] if value > DUST else 0.0


@Combiner
def _logarithms(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    for k in range(int64(data[0])):
        out[k] = math.log(inputs[k]) if inputs[k] > DUST else data[1]


@Combiner
def _exponentials(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    for k in range(int64(data[0])):
        out[k] = math.exp(min(inputs[k], MOST_EXPONENT))


def _of_totals(
    names: Sequence[str], function: Combiner, data: Floats, inner: Statistics, domain: tuple[float, float]
) -> Statistics:
    """What a tie adds to such statistics depends on the totals so far, so they are never dyad-independent."""
    empty = np.empty(len(names))
    with np.errstate(over="ignore"):
        function.function(joined([inner], "empty"), data, empty)
    return Statistics(names, Derived(function, data, (inner,), of_totals=True, domain=domain), empty)


def _straight(blocks: Sequence[Statistics]) -> Sequence[Statistics]:
    for block in blocks:
        if block.curve:
            raise FormulaError(
                "cannot hold a curved term, Offset or Parametrise. "
                "Give a decay with fixed=TRUE, or put that operator around this one."
            )
    return blocks


class _Elementwise(_Operator, keywords=["arithmetic"]):
    formula: Inner

    def transformed(self, block: Statistics) -> Statistics:
        raise NotImplementedError

    def bind(self, net: Network) -> list[Statistics]:
        return [
            replace(self.transformed(block), offsets=block.offsets).renamed(
                lambda name: f"{self.name}~{name}"
            )
            for block in _straight(self.inner(self.formula, net))
        ]


class Log(_Elementwise):
    """The natural logarithm of each statistic, or ``log0`` where that is zero (below 1e-9).

    >>> tw.summary_stats(flomarriage, "Log(~edges)").round(4).to_dict()
    {'Log~edges': 2.9957}
    """

    log0: Number = LOG_OF_ZERO

    def transformed(self, block: Statistics) -> Statistics:
        data = np.array([block.width, self.log0], float)
        logged = _of_totals(block.names, _logarithms, data, block, (-DUST, np.inf))
        return replace(
            logged,
            lower=min(self.log0, math.log(DUST)),
            monotone=block.monotone and self.log0 <= math.log(DUST),
        )


class Exp(_Elementwise):
    """The exponential of each statistic.

    >>> tw.summary_stats(flomarriage, "Exp(~triangle)").round(4).to_dict()
    {'Exp~triangle': 20.0855}
    """

    def transformed(self, block: Statistics) -> Statistics:
        data = np.array([block.width], float)
        raised = _of_totals(block.names, _exponentials, data, block, (-np.inf, MOST_EXPONENT))
        lower, upper = (
            np.exp(joined([block], bound).clip(max=MOST_EXPONENT)) for bound in ("lower", "upper")
        )
        return replace(raised, lower=lower, upper=upper, monotone=block.monotone)


@saved_as("weighted")
@dataclass(frozen=True)
class _Weighted:
    """A formula and what stands left of its ``~``."""

    weights: Any
    formula: Formula | Node

    def __repr__(self) -> str:
        return f"{'' if self.weights is None else write(self.weights)}~{self.formula}"


def _weighted(item: Any) -> _Weighted:
    match parse(item) if isinstance(item, str) else item:
        case _Weighted():
            return item
        case Call(name="~", args=(*left, right)):
            return _Weighted(evaluate(left[0]) if left else None, right)
        case Node() as tree:
            return _Weighted(None, tree)
        case Term() | Formula():
            return _Weighted(None, as_formula(item))
        case (weights, formula):
            return replace(_weighted(formula), weights=weights)
    raise ValueError("must be a formula or a list of them, as in list(2~edges, ~triangle)")


def _formulas(value: Any) -> list[_Weighted]:
    return [
        _weighted(item)
        for item in (value if isinstance(value, list | np.ndarray) and len(value) else [value])
    ]


def _entries(matrix: Floats) -> Floats:
    """The number of rows and of cells that are not zero, and then each such cell's row, column and value."""
    rows, columns = np.nonzero(matrix)
    return np.r_[len(matrix), len(rows), np.column_stack([rows, columns, matrix[rows, columns]]).ravel()]


def weighted_sum(blocks: Sequence[Statistics], weights: Sequence[float]) -> Statistics:
    """Blocks of one width added up place by place, under the first one's names."""
    matrix, inner = np.kron(weights, np.eye(blocks[0].width)), stacked(_straight(blocks))
    source = Derived(_weighted_sums, _entries(matrix), (inner,))
    return combined(blocks[0].names, source, blocks, empty=matrix @ joined(blocks, "empty"))


class _Combination(_Operator, keywords=["arithmetic"]):
    # The words for weights that are all one, and that add up to one.
    words: ClassVar[tuple[str, str]]
    formulas: Annotated[Any, _formulas]
    label: Any

    def of_matrix(self, names: Sequence[str], matrix: Floats, inner: Statistics) -> Statistics:
        raise NotImplementedError

    def of_curves(self, whole: Statistics, parts: Sequence[Sequence[Statistics]]) -> Statistics:
        _straight([block for part in parts for block in part])
        return whole

    def bind(self, net: Network) -> Statistics:
        parts = [self.inner(item.formula, net) for item in self.formulas]
        stacks = [stacked(part) for part in parts]
        matrices = [
            self._matrix(item.weights, stack) for item, stack in zip(self.formulas, stacks, strict=True)
        ]
        if len({len(matrix) for matrix in matrices}) > 1:
            counts = listing(len(matrix) for matrix in matrices)
            raise FormulaError(
                f"its formulas must give equally many statistics, not {counts}. "
                f"Write '{self.words[0]}'~terms to pool those of one formula."
            )
        matrix = np.hstack(matrices)
        whole = self.of_matrix(self.names(len(matrix), stacks), matrix, stacked(stacks))
        whole = self.of_curves(whole, parts)
        if (
            whole.curve
            or len(parts) > 1
            or np.ndim(self.formulas[0].weights) == 2
            or len(matrix) != stacks[0].width
        ):
            return whole
        return whole.with_offsets((joined(parts[0], "offsets") > 0).tolist())

    def _matrix(self, weights: Any, inner: Statistics) -> Floats:
        if isinstance(weights, str) and weights in self.words:
            return np.full((1, inner.width), 1 if weights == self.words[0] else 1 / inner.width)
        given = np.asarray(1 if weights is None else weights)
        if given.dtype.kind not in "biuf" or not np.isfinite(given).all():
            raise FormulaError(f"left of a ~ go finite numbers, {self.words[0]!r} or {self.words[1]!r}.")
        if given.ndim < 2 and given.size in (1, inner.width):
            return np.diag(np.broadcast_to(given, inner.width).astype(float))
        if given.ndim != 2 or given.shape[1] != inner.width:
            raise FormulaError(
                f"{write(given)[:60]} must have one value, or column, for each of {listing(inner.names)}."
            )
        return given.astype(float)

    def names(self, count: int, stacks: Sequence[Statistics]) -> list[str]:
        label = as_function(self.label)([list(stack.names) for stack in stacks])
        prefix, label = ("", label.values) if isinstance(label, I) else (f"{self.name}~", label)
        labels = [spell(item) for item in vector(label)]
        if len(labels) == 1 and count > 1:
            labels = [f"{labels[0]}{k + 1}" for k in range(count)]
        if len(labels) != count:
            raise FormulaError(f"is given {len(labels)} labels for {count} statistics.")
        return [prefix + text for text in labels]


def weighted_sums(names: Sequence[str], matrix: Floats, inner: Statistics) -> Statistics:
    lower, upper = joined([inner], "lower"), joined([inner], "upper")
    least, most = (
        (matrix * np.select([matrix > 0, matrix < 0], ends)).sum(axis=1)
        for ends in ([lower, upper], [upper, lower])
    )
    return combined(
        names,
        # The logarithm of zero is huge, so a running sum of changes in logarithms would lose its digits.
        Derived(_weighted_sums, _entries(matrix), (inner,), of_totals=_is_of_totals(inner)),
        [inner],
        empty=matrix @ joined([inner], "empty"),
        lower=least,
        upper=most,
        monotone=inner.monotone and bool((matrix >= 0).all()),
    )


class Sum(_Combination):
    """The sum of several formulas' statistics, place by place, under the name ``label``.

    Left of a formula's ``~`` may stand a factor, one for each statistic, a matrix that multiplies them, or
    ``'sum'`` or ``'mean'`` to pool them. In Python, ``formulas`` is a list of terms or of ``(weights, terms)``.
    If each formula is one geometrically weighted term with a free decay, they share their parameters.

    >>> tw.summary_stats(mesa, "Sum(list(~edges, -1~nodematch('Sex')), 'mixed')").to_dict()
    {'Sum~mixed': 71.0}
    """

    words = ("sum", "mean")

    def of_matrix(self, names: Sequence[str], matrix: Floats, inner: Statistics) -> Statistics:
        return weighted_sums(names, matrix, inner)

    def of_curves(self, whole: Statistics, parts: Sequence[Sequence[Statistics]]) -> Statistics:
        blocks = [block for part in parts for block in part]
        factors = [1 if item.weights is None else item.weights for item in self.formulas]
        curves = [block.curve for block in blocks if block.curve and block.n_listed is not None]
        if not (len(curves) == len(blocks) == len(parts)) or not all(
            isinstance(f, int | float) for f in factors
        ):
            return super().of_curves(whole, parts)
        if len({len(curve.names) for curve in curves}) > 1 or any(np.any(block.offsets) for block in blocks):
            raise FormulaError(
                "its curved terms share their parameters. Put any offset around the whole sum."
            )
        names = self.names(len(curves[0].names), blocks)

        def at(parameters: Floats) -> Tangent:
            tangents = [curve.at(parameters) for curve in curves]
            return Tangent(
                stacked([tangent.statistics for tangent in tangents]),
                np.concatenate([f * tangent.coef for f, tangent in zip(factors, tangents, strict=True)]),
                np.vstack([f * tangent.jacobian for f, tangent in zip(factors, tangents, strict=True)]),
            )

        return replace(whole, curve=replace(curves[0], names=names, at=at), n_listed=blocks[0].n_listed)


def _is_of_totals(block: Statistics) -> bool:
    match block.source:
        case Derived(of_totals=of_totals):
            return of_totals
        case Seen(inner=inner):
            return _is_of_totals(inner)
        case Stacked(parts=parts):
            return any(map(_is_of_totals, parts))
    return False


class Prod(_Combination):
    """The product of several formulas' statistics, place by place, under the name ``label``.

    Left of a formula's ``~`` may stand a power, one for each statistic, a matrix of powers, or ``'prod'`` or
    ``'geomean'`` to pool them. No statistic may be negative. A product is 0 if any of its statistics is,
    whatever the power.

    >>> tw.summary_stats(flomarriage, "Prod(list(~triangle, -1~edges), 'ratio')").round(4).to_dict()
    {'Prod~ratio': 0.15}
    """

    words = ("prod", "geomean")

    def of_matrix(self, names: Sequence[str], matrix: Floats, inner: Statistics) -> Statistics:
        product = _of_totals(names, _products_of_powers, _entries(matrix), inner, (-DUST, np.inf))
        return replace(product, lower=0.0, monotone=inner.monotone and bool((matrix >= 0).all()))

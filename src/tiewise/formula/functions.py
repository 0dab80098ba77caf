"""The operators and functions of R that a formula may use. Vectors and matrices are NumPy arrays."""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tiewise.formula.collation import collation_key
from tiewise.formula.marks import BySize, Collapsed, Columns, I, WithMissing
from tiewise.formula.tree import spell

MOST_VALUES = 1_000_000


def _checked_size(count: float) -> int:
    if not 0 <= count <= MOST_VALUES:
        raise ValueError(f"a vector may hold from 0 to {MOST_VALUES:,} values")
    return int(count)


def _combine(*values: Any, **named: Any) -> Any:
    if named:
        return _list(*values, **named)
    _checked_size(sum(np.size(value) for value in values))
    items = [
        item for value in values if value is not None for item in np.ravel(np.asarray(value, object), "F")
    ]
    if not all(map(np.isscalar, items)):
        return items
    return np.array([spell(item) for item in items] if any(isinstance(x, str) for x in items) else items)


def _list(*values: Any, **named: Any) -> Any:
    return named | {str(k + 1): value for k, value in enumerate(values)} if named else [*values]


def _sequence(first: float = 1, to: float | None = None, by: float | None = None, **named: float) -> Any:
    first, count = named.pop("from", first), named.pop("length_out", None)
    if named:
        raise TypeError("it takes from, to, by and length.out")
    if count is not None:
        return np.linspace(first, first + (by or 1) * (count - 1) if to is None else to, _checked_size(count))
    first, last = (1, first) if to is None else (first, to)
    by = by or (1 if last >= first else -1)
    return first + by * np.arange(_checked_size((last - first) / by + 1 + 1e-10), dtype=float)


def _range(*bounds: int) -> Any:
    """Python's, since a formula may be written in its style."""
    _checked_size(len(range(*bounds)))
    return np.array(range(*bounds), float)


def _matrix(data: Any, nrow: int | None = None, ncol: int | None = None, byrow: bool = False) -> Any:
    nrow = _checked_size(nrow or math.ceil(np.size(data) / (ncol or 1)))
    ncol = _checked_size(ncol or math.ceil(np.size(data) / nrow))
    if _checked_size(nrow * ncol) % np.size(data):
        raise ValueError(f"{np.size(data)} values do not fill {nrow} rows of {ncol}")
    return np.resize(np.ravel(data, "F"), nrow * ncol).reshape(nrow, ncol, order="C" if byrow else "F")


def _diagonal(x: Any) -> Any:
    if np.ndim(x) < 2:
        _checked_size((np.size(x) if np.ndim(x) else x) ** 2)
    return np.diag(x) if np.ndim(x) else np.eye(x)


def _repeat(x: Any, times: Any = 1, each: int = 1) -> Any:
    _checked_size(np.size(x) * max(np.max(times), 1) * _checked_size(each))
    return np.repeat(x, times) if np.ndim(times) else np.tile(np.repeat(x, each), times)


def _index(x: Any, where: Any) -> Any:
    where = np.atleast_1d(where)
    if isinstance(x, Mapping):
        return x[where.item()] if where.dtype.kind == "U" else _index([*x.values()], where)
    places = np.arange(len(x) if isinstance(x, list) else np.size(x))
    if where.dtype == bool:
        places = places[np.resize(where, len(places))]
    elif (where < 0).any() and (where > 0).any():
        raise ValueError("it mixes positive and negative positions")
    else:
        places = (
            np.delete(places, -where[where < 0] - 1) if (where < 0).any() else places[where[where != 0] - 1]
        )
    if isinstance(x, list):
        return x[places[0]] if len(places) == 1 else [x[k] for k in places]
    return np.ravel(x, "F")[places]


def _as_number(x: Any) -> Any:
    """Logical values count as 0 and 1, and whole numbers cannot overflow."""
    array = np.asarray(x)
    if array.dtype.kind not in "biuf" and not all(isinstance(item, Real) for item in array.flat):
        raise TypeError("it needs numbers")
    return array.astype(float)


def _as_text(x: Any) -> Any:
    return np.vectorize(spell, otypes=[object])(np.asarray(x, object))


def _recycled(*operands: Any) -> list[Any]:
    """As in R, a short vector repeats to fit the longest."""
    arrays = [np.asarray(operand) for operand in operands]
    longest = max(arrays, key=lambda array: (array.size, array.ndim))
    for array in arrays:
        if array.size != longest.size and (not array.size or longest.size % array.size):
            raise ValueError(f"it has vectors of lengths {array.size:,} and {longest.size:,}")
        if array.ndim == 2 and array.shape != longest.shape:
            raise ValueError("it has matrices of different shapes")
    return [
        array if array.ndim != 1 else np.resize(array, longest.size).reshape(longest.shape, order="F")
        for array in arrays
    ]


def _arithmetic(operation: Any) -> Callable[..., Any]:
    return lambda *operands: reduce(lambda a, b: operation(*_recycled(a, b)), map(_as_number, operands))


def _elementwise(function: Any) -> Callable[[Any], Any]:
    return lambda x: function(_as_number(x))


def _minus(a: Any, b: Any = None) -> Any:
    if b is None:
        return -a if isinstance(a, BySize) else -_as_number(a)
    return _arithmetic(np.subtract)(a, b)


def _product(a: Any, b: Any) -> Any:
    a, b = _as_number(a), _as_number(b)
    _checked_size(math.prod(a.shape[:-1]) * math.prod(b.shape[1:]))
    return a @ b


def _summary(function: Any) -> Callable[..., Any]:
    def summarise(*values: Any, na_rm: bool = False) -> Any:
        pooled = np.concatenate([np.ravel(_as_number(value)) for value in values])
        pooled = pooled[~np.isnan(pooled)] if na_rm else pooled
        if len(pooled) < (2 if function in (_deviation, _variance) else 1):
            raise ValueError("it has too few values")
        return function(pooled)

    return summarise


def _variance(x: Any) -> Any:
    return np.var(x, ddof=1)


def _deviation(x: Any) -> Any:
    return np.sqrt(_variance(x))


def _scale(x: Any, center: bool = True, scale: bool = True) -> Any:
    x = _as_number(x) - (_summary(np.mean)(x, na_rm=True) if center else 0)
    return x / np.sqrt(np.nansum(x * x) / (np.isfinite(x).sum() - 1)) if scale else x


def _comparable(a: Any, b: Any) -> tuple[Any, Any]:
    """If either side is text, both become their places in the order of text."""
    if not any(np.asarray(side).dtype.kind in "OUS" for side in (a, b)):
        return a, b
    a, b = _as_text(a), _as_text(b)
    order = pd.Index(sorted({*a.flat, *b.flat}, key=collation_key), dtype=object)
    return order.get_indexer(a.ravel()).reshape(a.shape), order.get_indexer(b.ravel()).reshape(b.shape)


def _comparison(operation: Any) -> Callable[..., Any]:
    def compare(a: Any, b: Any) -> Any:
        unknown = np.logical_or(*map(pd.isna, _recycled(a, b)))
        result = operation(*_recycled(*_comparable(a, b)))
        return np.where(unknown, np.nan, result) if unknown.any() else result

    return compare


def _logic(operation: Any, decisive: bool | None) -> Callable[..., Any]:
    """A missing operand leaves the result unknown, unless another one is ``decisive``."""

    def decide(*operands: Any) -> Any:
        values = _recycled(*map(_as_number, operands))
        result = operation(*values)
        unknown = reduce(np.logical_or, map(np.isnan, values))
        for value in values if decisive is not None else ():
            unknown = unknown & ~(((value != 0) == decisive) & ~np.isnan(value))
        return np.where(unknown, np.nan, result) if np.any(unknown) else result

    return decide


def _if_else(test: Any, yes: Any, no: Any) -> Any:
    test, yes, no = _recycled(_as_number(test), yes, no)
    if "U" in (yes.dtype.kind, no.dtype.kind):  # or NA would become text
        yes, no = yes.astype(object), no.astype(object)
    chosen = np.where(test != 0, yes, no)
    return np.where(np.isnan(test), np.nan, chosen) if np.isnan(test).any() else chosen


def _paste(*values: Any, sep: str = " ") -> Any:
    pieces = _recycled(*map(_as_text, values))
    _checked_size(sum(np.size(piece) for piece in pieces) / 10)
    return reduce(lambda a, b: a + sep + b, pieces)


def _of_text(function: Callable[..., str]) -> Callable[..., Any]:
    return lambda x, *rest, **named: np.vectorize(lambda text: function(text, *rest, **named), [object])(
        _as_text(x)
    )


def _bind_columns(*columns: Any, **named: Any) -> Any:
    if named:
        return Columns({str(k + 1): column for k, column in enumerate(columns)} | named)
    _checked_size(len(columns) * max(map(np.size, columns)) / 10)
    if all(np.ndim(column) < 2 for column in columns):
        columns = tuple(np.broadcast_arrays(*_recycled(*columns)))
    return np.column_stack(columns)


def _polynomial(x: Any, degree: int = 1, raw: bool = False) -> Any:
    """Powers, or the orthonormal polynomials that they span."""
    x = np.ravel(_as_number(x))
    if not 1 <= degree < min(len(np.unique(x)), 11):
        raise ValueError("the degree must be from 1 to 10, and less than the number of distinct values")
    if raw:
        return np.vander(x, degree + 1, increasing=True)[:, 1:]
    basis, triangle = np.linalg.qr(np.vander(_scale(x), degree + 1, increasing=True))
    return (basis * np.sign(triangle.diagonal()))[:, 1:]


def _factor(x: Any, levels: Any = None, labels: Any = None) -> Any:
    if levels is None:
        levels = sorted(pd.Series(np.ravel(x)).dropna().unique(), key=collation_key)
    known = pd.CategoricalDtype(np.ravel(_as_text(levels))).categories
    codes = known.get_indexer(np.ravel(_as_text(x)))
    return pd.Categorical.from_codes(codes, np.ravel(levels if labels is None else labels))


def _cut(x: Any, breaks: Any, labels: Any = None, right: bool = True, include_lowest: bool = False) -> Any:
    """Without labels, the intervals are numbered from 1."""
    edges = np.sort(_as_number(breaks)) if np.ndim(breaks) else _checked_size(breaks)
    places = pd.cut(np.ravel(_as_number(x)), edges, bool(right), False, include_lowest=bool(include_lowest))
    if labels is None or labels is False:
        return places + 1
    return pd.Categorical.from_codes(np.nan_to_num(places, nan=-1).astype(int), np.ravel(labels))


def _to_number(x: Any) -> Any:
    return (
        np.where(x.codes < 0, np.nan, x.codes + 1) if isinstance(x, pd.Categorical) else np.asarray(x, float)
    )


def node_values(column: pd.Series) -> Any:
    """A node attribute as a vector, with NaN where it is missing."""
    return column.astype(object).where(column.notna(), np.nan).infer_objects().to_numpy()


_MATHEMATICS = "abs sqrt exp expm1 log1p log2 log10 floor trunc sign sin cos tan tanh"
_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["(", "as.matrix", "as.vector", "unlist"], lambda x: x),
    "[": _index,
    "$": _index,
    "+": _arithmetic(np.add),
    "-": _minus,
    "*": _arithmetic(np.multiply),
    "/": _arithmetic(np.divide),
    "^": _arithmetic(np.power),
    "%%": _arithmetic(np.mod),
    "%/%": _arithmetic(np.floor_divide),
    "%*%": _product,
    "%in%": lambda x, known: (
        pd.Index(np.ravel(_as_text(x))).isin(np.ravel(_as_text(known))).reshape(np.shape(x))
    ),
    # Outside an expression of attributes no network is at hand, and `net %v% "age"` just names one.
    "%v%": lambda net, name: name if isinstance(net, str) else node_values(net.attribute(name)),
    "%n%": lambda net, name: name,
    "network.size": lambda net: net.n_nodes,
    ":": _sequence,
    "!": _logic(np.logical_not, None),
    "&": _logic(np.logical_and, False),
    "|": _logic(np.logical_or, True),
    **{name: _comparison(order) for name, order in {**_ORDERS, "==": np.equal, "!=": np.not_equal}.items()},
    "c": _combine,
    "list": _list,
    "seq": _sequence,
    "range": _range,
    "seq_len": lambda n: np.arange(1, _checked_size(n) + 1),
    "sort": lambda x: np.sort(np.ravel(x)),
    "rev": lambda x: np.ravel(x)[::-1],
    "unique": lambda x: pd.unique(np.ravel(x)),
    "which": lambda x: np.flatnonzero(_as_number(x) == 1) + 1,
    "rep": _repeat,
    "matrix": _matrix,
    "cbind": _bind_columns,
    "rbind": lambda *rows: _bind_columns(*map(np.transpose, rows)).T,
    "diag": _diagonal,
    "t": np.transpose,
    "length": lambda x: len(x) if isinstance(x, list | dict) else np.size(x),
    "log": lambda x, base=math.e: np.log(_as_number(x)) / math.log(base),
    "round": lambda x, digits=0: np.round(_as_number(x), max(min(digits, 99), -99)),
    "ceiling": _elementwise(np.ceil),
    "scale": _scale,
    "poly": _polynomial,
    "cut": _cut,
    "ifelse": _if_else,
    "is.na": pd.isna,
    "pmin": _arithmetic(np.minimum),
    "pmax": _arithmetic(np.maximum),
    "sd": _summary(_deviation),
    "var": _summary(_variance),
    "quantile": lambda x, probs=(0, 0.25, 0.5, 0.75, 1): np.quantile(_as_number(x), probs),
    "paste": _paste,
    "paste0": lambda *values: _paste(*values, sep=""),
    "factor": _factor,
    "as.factor": _factor,
    "rank": lambda x: pd.Series(np.ravel(_as_number(x))).rank().to_numpy(),
    "substr": _of_text(lambda text, start, stop: text[max(start - 1, 0) : stop]),
    "toupper": _of_text(str.upper),
    "tolower": _of_text(str.lower),
    "as.numeric": _to_number,
    "as.integer": lambda x: np.trunc(_to_number(x)),
    "as.logical": _logic(lambda x: x != 0, None),
    "as.character": lambda x: np.where(pd.isna(x), np.nan, _as_text(x)),
    "structure": lambda x, name: Columns({spell(name): x.values if isinstance(x, I) else x}),
    "I": I,
    "LARGEST": lambda n=1: BySize(True, n),
    "SMALLEST": lambda n=1: BySize(False, n),
    "COLLAPSE_SMALLEST": lambda object, n, into: Collapsed(object, n, into),
    "NA_LEVEL": lambda attr: WithMissing(attr, own_level=True),
    "NA_UNMATCHED": lambda attr: WithMissing(attr, own_level=False),
    **{
        name: _summary(getattr(np, name))
        for name in ("sum", "prod", "mean", "median", "min", "max", "any", "all")
    },
    **{name: _elementwise(getattr(np, name)) for name in _MATHEMATICS.split()},
}

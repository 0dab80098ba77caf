"""A tree to a value, with a fixed set of R's operators and functions. Nothing is handed to ``eval``.

Vectors and matrices are NumPy arrays. A formula (``~x``) or a function stays a tree, for its reader to evaluate.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import TiewiseError, suggestion
from tiewise.formula.tree import Call, Constant, Name, Node, spell

MOST_VALUES = 10_000_000


@dataclass(frozen=True)
class I:  # noqa: E742 (R's name)
    """Marks numbers in ``levels=`` as values, where they would be read as positions."""

    values: Any


@dataclass(frozen=True)
class BySize:
    """Levels chosen by how many nodes have them: ``LARGEST``, ``SMALLEST(2)``, ``-LARGEST``."""

    largest: bool
    count: int = 1
    dropped: bool = False

    def __neg__(self) -> "BySize":
        return replace(self, dropped=not self.dropped)


@dataclass(frozen=True)
class Collapsed:
    """An attribute whose ``count`` rarest levels are merged into one."""

    attr: Any
    count: int
    into: str


def _combine(*values: Any, **named: Any) -> Any:
    if named:
        return named | {str(k + 1): value for k, value in enumerate(values)}
    items = [item for value in values if value is not None for item in np.ravel(np.asarray(value, object))]
    if any(isinstance(item, Node) for item in items):
        return items
    return np.array([spell(item) for item in items] if any(isinstance(x, str) for x in items) else items)


def _checked_size(count: float) -> int:
    if not 0 <= count <= MOST_VALUES:
        raise ValueError(f"a vector may hold up to {MOST_VALUES:,} values")
    return int(count)


def _sequence(first: float, last: float, by: float | None = None) -> Any:
    by = by or (1 if last >= first else -1)
    return first + by * np.arange(_checked_size((last - first) / by + 1 + 1e-10))


def _matrix(data: Any, nrow: int | None = None, ncol: int | None = None, byrow: bool = False) -> Any:
    nrow = nrow or math.ceil(np.size(data) / (ncol or 1))
    ncol = ncol or math.ceil(np.size(data) / nrow)
    return np.resize(data, _checked_size(nrow * ncol)).reshape(nrow, ncol, order="C" if byrow else "F")


def _repeat(x: Any, times: int = 1, each: int = 1) -> Any:
    _checked_size(np.size(x) * max(times, 1) * each)
    return np.tile(np.repeat(x, each), times)


def _index(x: Any, where: Any) -> Any:
    x, where = np.atleast_1d(x), np.atleast_1d(where)
    if where.dtype == bool:
        return x[np.resize(where, len(x))]
    return np.delete(x, -where - 1) if (where < 0).all() else x[where[where != 0] - 1]


def _as_number(x: Any) -> Any:
    """Logical values count as 0 and 1, and whole numbers cannot overflow."""
    if isinstance(x, str | Node) or np.asarray(x).dtype.kind in "US":
        raise TypeError("it needs numbers")
    return np.asarray(x, float)


def _arithmetic(operation: Any) -> Callable[..., Any]:
    return lambda *operands: reduce(operation, map(_as_number, operands))


def _elementwise(function: Any) -> Callable[[Any], Any]:
    return lambda x: function(_as_number(x))


def _minus(a: Any, b: Any = None) -> Any:
    if b is None:
        return -a if isinstance(a, BySize) else -_as_number(a)
    return _as_number(a) - _as_number(b)


def _summary(function: Any) -> Callable[..., Any]:
    def summarise(*values: Any, na_rm: bool = False) -> Any:
        pooled = np.concatenate([np.ravel(_as_number(value)) for value in values])
        return function(pooled[~np.isnan(pooled)] if na_rm else pooled)

    return summarise


def _comparison(operation: Any) -> Callable[..., Any]:
    def compare(a: Any, b: Any) -> Any:
        if any(np.asarray(side).dtype.kind in "OUS" for side in (a, b)):
            a, b = _as_text(a), _as_text(b)
        return operation(a, b)

    return compare


def _as_text(x: Any) -> Any:
    return np.vectorize(spell, otypes=[object])(x)


def _paste(*values: Any, sep: str = " ") -> Any:
    return reduce(lambda a, b: a + sep + b, map(_as_text, values))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "(": lambda x: x,
    "[": _index,
    "+": _arithmetic(np.add),
    "-": _minus,
    "*": _arithmetic(np.multiply),
    "/": _arithmetic(np.divide),
    "^": _arithmetic(np.power),
    "%%": _arithmetic(np.mod),
    "%/%": _arithmetic(np.floor_divide),
    "%*%": _arithmetic(np.matmul),
    "%in%": _comparison(np.isin),
    ":": _sequence,
    "!": np.logical_not,
    "&": np.logical_and,
    "|": np.logical_or,
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
    "c": _combine,
    "list": lambda *values, **named: (
        named | {str(k + 1): v for k, v in enumerate(values)} if named else [*values]
    ),
    "I": I,
    "seq": _sequence,
    "range": lambda first, last=None: np.array(_sequence(*((0, first) if last is None else (first, last))))[
        :-1
    ],
    "seq_len": lambda n: np.arange(1, _checked_size(n) + 1),
    "sort": np.sort,
    "unique": lambda x: pd.unique(np.ravel(x)),
    "%v%": lambda net, name: np.asarray(net.attribute(name).tolist()),
    "rep": _repeat,
    "matrix": _matrix,
    "cbind": lambda *columns: np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, columns))),
    "rbind": lambda *rows: np.vstack(np.broadcast_arrays(*rows)),
    "diag": lambda x: np.diag(x) if np.ndim(x) else np.eye(math.isqrt(_checked_size(x * x))),
    "t": np.transpose,
    "length": np.size,
    "log": lambda x, base=math.e: np.log(_as_number(x)) / math.log(base),
    "round": lambda x, digits=0: np.round(_as_number(x), digits),
    "scale": lambda x: (_as_number(x) - np.mean(x)) / np.std(x, ddof=1),
    "ifelse": np.where,
    "is.na": pd.isna,
    "pmin": _arithmetic(np.minimum),
    "pmax": _arithmetic(np.maximum),
    "sd": _summary(lambda x: np.std(x, ddof=1)),
    "ceiling": _elementwise(np.ceil),
    "paste": _paste,
    "paste0": lambda *values: _paste(*values, sep=""),
    "factor": lambda x: x,
    "as.factor": lambda x: x,
    "as.matrix": lambda x: x,
    "as.numeric": lambda x: np.asarray(x, float),
    "as.integer": lambda x: np.trunc(np.asarray(x, float)),
    "as.logical": lambda x: _as_number(x) != 0,
    "as.character": _as_text,
    "LARGEST": lambda n=1: BySize(True, n),
    "SMALLEST": lambda n=1: BySize(False, n),
    "COLLAPSE_SMALLEST": Collapsed,
    **{name: _summary(getattr(np, name)) for name in ("sum", "prod", "mean", "median", "min", "max")},
    **{
        name: _elementwise(getattr(np, name))
        for name in ("abs", "sqrt", "exp", "expm1", "log1p", "log2", "log10", "floor", "sign", "sin", "cos")
    },
}
NAMES: dict[str, Any] = {"F": False, "pi": math.pi, "LARGEST": BySize(True), "SMALLEST": BySize(False)}


def evaluate(node: Node, scope: Mapping[str, Any] | None = None) -> Any:
    """The value of an expression. A name that ``scope`` and R's constants lack stands for itself, as text."""
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Name):
        return scope[node.name] if scope and node.name in scope else NAMES.get(node.name, node.name)
    assert isinstance(node, Call)
    if node.name in ("~", "function"):
        return node
    if node.name not in FUNCTIONS:
        raise node.span.error(f"There is no function {node.name!r}.{suggestion(node.name, FUNCTIONS)}")
    pairs = [(key, evaluate(arg, scope)) for key, arg in zip(node.keywords, node.args, strict=True)]
    positional = [value for key, value in pairs if key is None]
    named = {
        key if node.name in ("c", "list") else key.replace(".", "_"): value for key, value in pairs if key
    }
    try:
        with np.errstate(all="ignore"):
            return _simplified(FUNCTIONS[node.name](*positional, **named))
    except TiewiseError:
        raise
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise node.span.error(f"Cannot work out {node}: {error}.") from None


def _simplified(value: Any) -> Any:
    """R does not tell 2 from 2.0, but positions and counts must be integers here."""
    if not isinstance(value, np.ndarray | np.generic):
        return value
    value = np.asarray(value)
    if value.dtype.kind == "f" and (np.abs(value) < 2**53).all() and (value == np.round(value)).all():
        value = value.astype(np.int64)
    return value.item() if value.ndim == 0 else value


def write(value: Any) -> str:
    """Text that :func:`evaluate` reads back as ``value``."""
    match value:
        case str():
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        case float() if math.isfinite(value):
            return repr(float(value)).removesuffix(".0")
        case I():
            return f"I({write(value.values)})"
        case BySize():
            return f"{'-' * value.dropped}{'LARGEST' if value.largest else 'SMALLEST'}({value.count})"
        case Collapsed():
            return f"COLLAPSE_SMALLEST({write(value.attr)}, {value.count}, {write(value.into)})"
        case Mapping():
            return f"list({', '.join(f'{write(key)}={write(item)}' for key, item in value.items())})"
        case np.ndarray() if value.ndim == 2:
            return f"matrix({write(value.ravel('F'))}, {value.shape[0]}, {value.shape[1]})"
        case np.ndarray() | list() | tuple() | range():
            simple = all(np.isscalar(item) for item in value)
            return f"{'c' if simple else 'list'}({', '.join(map(write, value))})"
    return spell(value)

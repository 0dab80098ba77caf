"""A tree to a value and back. Nothing is handed to ``eval``.

A formula (``~x``) or a function stays a tree, for its reader to evaluate.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tiewise.errors import TiewiseError, suggestion
from tiewise.formula.functions import FUNCTIONS
from tiewise.formula.marks import BySize, Collapsed, Columns, I, WithMissing
from tiewise.formula.tree import Call, Constant, Name, Node, quoted, spell

MOST_STEPS = 100_000
NAMES: dict[str, Any] = {"F": False, "pi": math.pi, "LARGEST": BySize(True), "SMALLEST": BySize(False)}
Scope = Mapping[str, Any]


def evaluate(node: Node, scope: Scope | None = None) -> Any:
    """The value of an expression. A name that ``scope`` and R's constants lack stands for itself, as text."""
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Name):
        return scope[node.name] if scope and node.name in scope else NAMES.get(node.name, node.name)
    assert isinstance(node, Call)
    if node.name in ("~", "function"):
        return node
    if node.name not in FUNCTIONS and node.name != "sapply":
        raise node.span.error(f"There is no function {node.name!r}.{suggestion(node.name, FUNCTIONS)}")
    pairs = [(key, evaluate(arg, scope)) for key, arg in zip(node.keywords, node.args, strict=True)]
    positional = [value for key, value in pairs if key is None]
    verbatim = node.name in ("c", "list", "cbind")
    named = {key if verbatim else key.replace(".", "_"): value for key, value in pairs if key}
    try:
        with np.errstate(all="ignore"):
            if node.name == "sapply":
                return _simplified(_map(scope or {}, *positional, **named))
            return _simplified(FUNCTIONS[node.name](*positional, **named))
    except TiewiseError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise node.span.error(f"Cannot work out {str(node)[:80]}: {str(error).rstrip('.')}.") from None


def apply(function: Node, arguments: Scope, scope: Scope | None = None) -> Any:
    """Call ``function(a, b) body`` on the values in order, or work out ``~body`` with them by name."""
    if isinstance(function, Call) and function.name in ("~", "function"):
        if function.name == "function":
            arguments = dict(zip(map(str, function.args[:-1]), arguments.values(), strict=False))
        function = function.args[-1]
    return evaluate(function, {**(scope or {}), **arguments})


def _map(scope: Scope, items: Any, function: Any) -> Any:
    if not isinstance(function, Call):
        raise TypeError("it takes a vector and a function, such as function(x) x > 1")
    if any(isinstance(node, Call) and node.name == "sapply" for node in function.walk()):
        raise ValueError("one sapply cannot hold another")
    items = items if isinstance(items, list) else np.ravel(items).tolist()
    if len(items) * len([*function.walk()]) > MOST_STEPS:
        raise ValueError(f"it would take more than {MOST_STEPS:,} steps")
    results = []
    for item in items:
        results.append(apply(function, {".": item}, scope))
        if np.size(results[-1]) != 1:
            raise ValueError("the function must give one value for each item")
    return FUNCTIONS["c"](*results)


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
            return quoted(value, "'")
        case float() if math.isfinite(value):
            return repr(float(value)).removesuffix(".0")
        case I():
            return f"I({write(value.values)})"
        case BySize():
            return f"{'-' * value.dropped}{'LARGEST' if value.largest else 'SMALLEST'}({value.count})"
        case Collapsed():
            return f"COLLAPSE_SMALLEST({write(value.attr)}, {value.count}, {write(value.into)})"
        case WithMissing():
            return f"{'NA_LEVEL' if value.own_level else 'NA_UNMATCHED'}({write(value.attr)})"
        case Columns():
            return "cbind" + write(value.vectors).removeprefix("list")
        case Mapping():
            return f"list({', '.join(f'{write(key)}={write(item)}' for key, item in value.items())})"
        case np.ndarray() if value.ndim == 2:
            return f"matrix({write(value.ravel('F'))}, {value.shape[0]}, {value.shape[1]})"
        case np.ndarray() | list() | tuple() | range() if np.iterable(value):
            simple = all(np.isscalar(item) for item in value)
            if simple and len(value) == 1:
                return write(value[0])
            return f"{'c' if simple else 'list'}({', '.join(map(write, value))})"
    return spell(value)

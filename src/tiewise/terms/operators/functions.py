"""Functions that operators take as arguments: written in a formula, or Python's own."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any

from tiewise.errors import FormulaError, TiewiseError
from tiewise.formula.tree import Call, Name
from tiewise.formula.values import evaluate


def is_function(value: Any) -> bool:
    return callable(value) or (isinstance(value, Call) and value.name in ("function", "~"))


def as_function(function: Any) -> Callable[..., Any]:
    """Call ``function(x, n) ...``, ``~ ... . ...`` or a Python callable with as many arguments as it takes.

    Any other value stands for the function that always gives it.
    """
    if not is_function(function):
        return lambda *_: function

    def in_formula(*args: Any) -> Any:
        *parameters, body = function.args
        if function.name == "~":
            return evaluate(body, dict.fromkeys([".", ".x", ".nw"], args[0]))
        names = [parameter.name if isinstance(parameter, Name) else "" for parameter in parameters]
        return evaluate(
            body, dict(zip(names, args, strict=False)) | dict(zip(["cov"], args[2:], strict=False))
        )

    if isinstance(function, Call):
        return in_formula
    count = _count_required(function)

    def in_python(*args: Any) -> Any:
        try:
            return function(*args[:count])
        except TiewiseError:
            raise
        except Exception as error:
            name = getattr(function, "__name__", "the function")
            raise FormulaError(f"{name} failed with {type(error).__name__}: {error}") from error

    return in_python


def _count_required(function: Callable[..., Any]) -> int:
    try:
        parameters = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values()
    except ValueError:  # written in C
        return 1
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) or 1

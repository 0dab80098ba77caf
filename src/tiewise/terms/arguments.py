"""The types of terms' arguments. Each carries a function that checks a value and puts it in one form."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Annotated, Any

import numpy as np

from tiewise.errors import FormulaError
from tiewise.formula.marks import Collapsed, Columns, I, WithMissing
from tiewise.formula.parser import parse
from tiewise.formula.tree import Node

MOST_STATISTICS = 10_000


def vector(value: Any) -> list[Any]:
    """A scalar or any sequence, as a list."""
    if isinstance(value, list | tuple) and not all(map(np.isscalar, value)):
        return [item for part in value for item in vector(part)]
    return list(np.ravel(np.asarray(value, dtype=object)))


def check_width(count: int) -> None:
    if count > MOST_STATISTICS:
        raise FormulaError(
            f"has {count:,} statistics; the limit is {MOST_STATISTICS:,}. Select fewer levels."
        )


def _single(value: Any) -> Any:
    return items[0] if len(items := vector(value)) == 1 else None


def _flag(value: Any) -> bool:
    if _single(value) not in (True, False):
        raise ValueError("must be TRUE or FALSE")
    return bool(_single(value))


def as_number(value: Any) -> float:
    number = _single(value)
    if not isinstance(number, Real) or isinstance(number, bool) or not math.isfinite(number):
        raise ValueError("must be a finite number")
    return float(number)


def _non_negative(value: Any) -> float:
    if as_number(value) < 0:
        raise ValueError("must not be negative")
    return as_number(value)


def _positive(value: Any) -> float:
    if as_number(value) <= 0:
        raise ValueError("must be above 0")
    return as_number(value)


def _share(value: Any) -> float:
    if not 0 <= as_number(value) <= 1:
        raise ValueError("must lie between 0 and 1")
    return as_number(value)


def _counts(value: Any) -> tuple[int, ...]:
    items = vector(value)
    if len(items) > MOST_STATISTICS:
        raise ValueError(f"has more than {MOST_STATISTICS:,} values, which is the limit")
    if not items or not all(
        isinstance(item, Real) and 0 <= float(item) < 2**31 and item == item // 1 for item in items
    ):
        raise ValueError("must hold whole numbers from 0 up, such as 2 or 0:3")
    return tuple(map(int, items))


def _count(value: Any) -> int:
    if len(vector(value)) != 1:
        raise ValueError("must be one whole number")
    return _counts(value)[0]


def _limits(value: Any) -> tuple[float, ...]:
    items = vector(value)
    counts = _counts([0 if isinstance(item, float) and item == math.inf else item for item in items])
    return tuple(math.inf if item == math.inf else count for item, count in zip(items, counts, strict=True))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a name in quotes")
    return value


def _matrix(value: Any) -> Any:
    try:
        matrix = np.array(value, float)
    except TypeError, ValueError:
        matrix = np.zeros(0)
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise ValueError("must be a matrix of finite numbers, such as matrix(c(1, 0, 0, 1), 2)")
    return matrix


def _attribute(value: Any) -> Any:
    if isinstance(value, str):
        return parse(value) if value.lstrip().startswith("~") else value
    if isinstance(value, Collapsed | WithMissing):
        return replace(value, attr=_attribute(value.attr))
    if isinstance(value, Node | I | Columns):
        return value
    if not vector(value) or not all(isinstance(item, str) for item in vector(value)):
        raise ValueError("must name a node attribute, as in 'age', c('sex', 'age') or ~log(age)")
    if len(set(vector(value))) < len(vector(value)):
        raise ValueError("names an attribute twice")
    return tuple(map(str, vector(value)))


def one_of(*choices: str) -> Callable[[Any], str]:
    """A check for an argument that takes one of a few words, in any case."""

    def check(value: Any) -> str:
        for choice in choices:
            if isinstance(value, str) and value.lower() == choice.lower():
                return choice
        raise ValueError(f"must be one of {', '.join(map(repr, choices))}")

    return check


Flag = Annotated[bool, _flag]
Number = Annotated[float, as_number]
NonNegative = Annotated[float, _non_negative]
Positive = Annotated[float, _positive]
Share = Annotated[float, _share]
Text = Annotated[str, _text]
Direction = Annotated[str, one_of("in", "out", "undirected")]
Matrix = Annotated[Any, _matrix]
Count = Annotated[int, _count]
Counts = Annotated[int | Sequence[int], _counts]
Limits = Annotated[float | Sequence[float], _limits]
Attribute = Annotated[str | Sequence[str] | Node | Collapsed | WithMissing | I | Columns, _attribute]
# Positions, names, a mask, I(values), LARGEST or a formula: see `levels.choose`.
Levels = Any

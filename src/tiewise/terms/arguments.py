"""The types of terms' arguments. Each carries a function that checks a value and puts it in one form."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Annotated, Any

import numpy as np

from tiewise.formula.parser import parse
from tiewise.formula.tree import Node
from tiewise.formula.values import Collapsed

MOST_STATISTICS = 10_000


def vector(value: Any) -> list[Any]:
    """A scalar or any sequence, as a list."""
    return list(np.ravel(np.asarray(value, dtype=object)))


def _single(value: Any) -> Any:
    return vector(value)[0] if np.size(value) == 1 else value


def _flag(value: Any) -> bool:
    if _single(value) not in (True, False):
        raise ValueError("must be TRUE or FALSE")
    return bool(_single(value))


def _number(value: Any) -> float:
    number = _single(value)
    if not isinstance(number, Real) or isinstance(number, bool) or not math.isfinite(number):
        raise ValueError("must be a finite number")
    return float(number)


def _non_negative(value: Any) -> float:
    if _number(value) < 0:
        raise ValueError("must not be negative")
    return _number(value)


def _counts(value: Any) -> tuple[int, ...]:
    if np.size(value) > MOST_STATISTICS:
        raise ValueError(f"has more than {MOST_STATISTICS:,} values, which is the limit")
    items = vector(value)
    if not all(isinstance(item, Real) and 0 <= float(item) < 2**31 and item == item // 1 for item in items):
        raise ValueError("must hold whole numbers from 0 up, such as 2 or 0:3")
    return tuple(map(int, items))


def _count(value: Any) -> int:
    if np.size(value) != 1:
        raise ValueError("must be one whole number")
    return _counts(value)[0]


def _attribute(value: Any) -> Any:
    if isinstance(value, str):
        return parse(value) if value.lstrip().startswith("~") else value
    if isinstance(value, Node | Collapsed):
        return value
    if np.size(value) == 0 or not all(isinstance(item, str) for item in vector(value)):
        raise ValueError("must name a node attribute, as in 'age', c('sex', 'age') or ~log(age)")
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
Number = Annotated[float, _number]
NonNegative = Annotated[float, _non_negative]
Count = Annotated[int, _count]
Counts = Annotated[int | Sequence[int], _counts]
Attribute = Annotated[str | Sequence[str] | Node | Collapsed, _attribute]
# Positions, names, a mask, I(values) or LARGEST: see `levels.choose`.
Levels = Any

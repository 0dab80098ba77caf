"""The syntax tree. As in R, an operator is a call, so there are only three kinds of node."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tiewise.errors import FormulaError

CONSTANTS: dict[str, float | None] = {
    **dict.fromkeys(["TRUE", "T", "True"], True),
    **dict.fromkeys(["FALSE", "False"], False),
    **dict.fromkeys(["NULL", "None"], None),
    **dict.fromkeys(["Inf", "inf"], math.inf),
    **dict.fromkeys(["NA", "NaN"], math.nan),
}


@dataclass(frozen=True)
class Span:
    """A stretch of a formula's text."""

    text: str
    start: int
    end: int

    def error(self, message: str) -> FormulaError:
        """An error that shows the place."""
        left = max(self.text.rfind("\n", 0, self.start) + 1, self.start - 50)
        line = self.text[left:].split("\n")[0][:110].replace("\t", " ")
        carets = "^" * max(1, min(self.end - left, len(line)) - (self.start - left))
        return FormulaError(f"{message}\n    {line}\n    {' ' * (self.start - left)}{carets}")


@dataclass(frozen=True)
class Node:
    span: Span = field(compare=False, repr=False)

    def walk(self) -> Iterator[Node]:
        yield self


@dataclass(frozen=True, eq=False)
class Constant(Node):
    value: str | float | None

    def __eq__(self, other: object) -> bool:
        # Compared as tuples, so that the parser's one NA equals itself.
        return isinstance(other, Constant) and (self.value,) == (other.value,)

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return quoted(self.value, '"')
        return _shortest(self.value) if type(self.value) is int else spell(self.value)


@dataclass(frozen=True)
class Name(Node):
    name: str

    def __str__(self) -> str:
        return backticked(self.name)


@dataclass(frozen=True)
class Call(Node):
    """A function or operator and its arguments, each with its keyword or ``None``."""

    name: str
    args: tuple[Node, ...]
    keywords: tuple[str | None, ...]

    def walk(self) -> Iterator[Node]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def __str__(self) -> str:
        """As R spells it in coefficient names: double quotes and no spaces."""
        args = [
            str(arg) if key is None else f"{key if is_word(key) else quoted(key, chr(34))}={arg}"
            for key, arg in zip(self.keywords, self.args, strict=True)
        ]
        match self.name:
            case "(":
                return f"({args[0]})"
            case "[":
                return f"{args[0]}[{','.join(args[1:])}]"
            case "$" if isinstance(self.args[1], Constant):
                return f"{args[0]}${backticked(str(self.args[1].value))}"
            case "function":
                return f"function({','.join(args[:-1])}){args[-1]}"
            case name if is_word(name):
                return f"{name}({','.join(args)})"
        return self.name + args[0] if len(args) == 1 else self.name.join(args)


def is_word(name: str) -> bool:
    """Whether a name needs no backticks."""
    return re.fullmatch(r"(?:[^\W\d]|\.(?![0-9]))[\w.]*", name) is not None


def backticked(name: str) -> str:
    return name if is_word(name) and name not in CONSTANTS else f"`{name}`"


def quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\n", "\\n") + mark


def _shortest(number: float) -> str:
    """To 15 digits, and in scientific notation where that is shorter: 1e+05, 1e-04."""
    digits, exponent = f"{number:.14e}".split("e")
    return min(f"{number:.15g}", f"{digits.rstrip('0').rstrip('.')}e{exponent}", key=len)


def spell(value: Any) -> str:
    """A value as R prints it inside a name."""
    value = value.item() if hasattr(value, "item") and value.size == 1 else value
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, float):
        if not math.isfinite(value):
            return str(value).title().replace("Nan", "NA")
        # A whole number is spelled one way, whatever its type.
        return f"{value + 0:.15g}" if value % 1 == 0 else _shortest(value)
    return str(value)

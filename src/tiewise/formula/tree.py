"""The syntax tree. As in R, an operator is a call, so there are only three kinds of node."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tiewise.errors import FormulaError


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

    def walk(self) -> Iterator["Node"]:
        yield self


@dataclass(frozen=True)
class Constant(Node):
    value: str | float | None

    def __str__(self) -> str:
        return (
            json.dumps(self.value, ensure_ascii=False) if isinstance(self.value, str) else spell(self.value)
        )


@dataclass(frozen=True)
class Name(Node):
    name: str

    def __str__(self) -> str:
        return self.name if self.name.replace(".", "_").isidentifier() else f"`{self.name}`"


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
            f"{key}={arg}" if key else str(arg) for key, arg in zip(self.keywords, self.args, strict=True)
        ]
        match self.name:
            case "(":
                return f"({args[0]})"
            case "[":
                return f"{args[0]}[{','.join(args[1:])}]"
            case "function":
                return f"function({','.join(args[:-1])}){args[-1]}"
            case name if name[0].isalpha() or name[0] in "._":
                return f"{name}({','.join(args)})"
        return self.name + args[0] if len(args) == 1 else self.name.join(args)


def spell(value: Any) -> str:
    """A value as R prints it inside a name."""
    value = value.item() if hasattr(value, "item") else value
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, float):
        return f"{value + 0:.15g}" if math.isfinite(value) else str(value).title().replace("Nan", "NA")
    return str(value)

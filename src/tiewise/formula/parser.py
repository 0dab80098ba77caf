"""Text to a tree, by operator precedence."""

import re
from typing import NamedTuple

from tiewise.errors import FormulaError
from tiewise.formula.tree import CONSTANTS, Call, Constant, Name, Node, Span, is_word

MOST_CHARACTERS = 100_000
MOST_NESTING = 60

# What word processors and PDFs make of quotes, minus signs and tildes.
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013\u223c\u02dc", "''\"\"--~~")
_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
      | (?P<name>(?:[^\W\d]|\.)[\w.]*|`[^`]+`)
      | (?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\u2018[^\u2019]*\u2019|\u201c[^\u201d]*\u201d)
      | (?P<symbol>%[\w/*>]*%|\*\*|[<>=!]=|&&|\|[|>]|[-+*/^:~!&|<>=$(),\[\]\\\u2212\u2013\u223c\u02dc])""",
    re.VERBOSE,
)
_SYNONYMS = {"**": "^", "&&": "&", "||": "|", "|>": "%>%"}
_BINARY = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, "%": 8, ":": 9, "^": 11}
_BINARY |= dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], 5)
_UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}


class _Token(NamedTuple):
    kind: str
    text: str
    span: Span


def parse(text: str) -> Node:
    """Read one expression."""
    if len(text) > MOST_CHARACTERS:
        raise FormulaError(f"The formula has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}.")
    parser = _Parser(_tokens(text))
    tree = parser.expression(0, 0)
    if parser.next.kind != "end":
        hint = "It closes nothing." if parser.next.text in ")]" else "Terms are joined with +."
        raise parser.next.span.error(f"Unexpected {parser.next.text!r}. {hint}")
    return tree


def _tokens(text: str) -> list[_Token]:
    tokens, place = [], 0
    while place < len(text):
        match = _TOKEN.match(text, place)
        if match is None:
            is_quote = text[place].translate(_PLAIN) in "'\"`"
            problem = "This quote is never closed." if is_quote else f"Unexpected character {text[place]!r}."
            raise Span(text, place, place + 1).error(problem)
        kind, word = str(match.lastgroup), match.group()
        if kind == "symbol":
            word = _SYNONYMS.get(word, word.translate(_PLAIN))
        if kind != "space":
            tokens.append(_Token(kind, word, Span(text, place, match.end())))
        place = match.end()
    return [*tokens, _Token("end", "", Span(text, place, place + 1))]


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text[1:-1])


class _Parser:
    def __init__(self, tokens: list[_Token]) -> None:
        self.tokens = tokens
        self.place = 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.place]

    def take(self, symbol: str) -> bool:
        found = self.next.kind == "symbol" and self.next.text == symbol
        self.place += found
        return found

    def since(self, first: Span) -> Span:
        return Span(first.text, first.start, self.tokens[self.place - 1].span.end)

    def operation(self, name: str, first: Span, *args: Node) -> Call:
        return Call(self.since(first), name, args, (None,) * len(args))

    def expression(self, floor: int, depth: int) -> Node:
        """Read operands joined by operators that bind more tightly than ``floor``."""
        first = self.next.span
        left = self.operand(depth)
        while self.next.kind == "symbol":
            symbol = self.next.text
            power = _BINARY.get("%" if symbol[0] == "%" else symbol, 0)
            if self.take("["):
                args, _ = self.arguments("]", first, depth)
                left = self.operation("[", first, left, *args)
            elif self.take("$"):
                left = self.operation("$", first, left, self.field())
            elif power > floor:
                operands = [left]
                # A sum stays flat, so that a long formula is not a deep one.
                while (symbol == "+" or len(operands) == 1) and self.take(symbol):
                    operands.append(self.expression(power - (symbol == "^"), depth + 1))
                left = (
                    self.piped(first, *operands)
                    if symbol == "%>%"
                    else self.operation(symbol, first, *operands)
                )
            else:
                break
            depth = self.deeper(depth)
        return left

    def field(self) -> Constant:
        kind, text, span = self.next
        if kind != "name":
            raise span.error("A name belongs after $.")
        self.place += 1
        return Constant(span, text.strip("`"))

    def piped(self, first: Span, value: Node, call: Node) -> Call:
        """``x |> f(y)`` is ``f(x, y)``."""
        if not isinstance(call, Call) or not is_word(call.name) or call.name == "function":
            raise call.span.error(
                "A pipe leads into a function, as in 'race' |> COLLAPSE_SMALLEST(2, 'other')."
            )
        return Call(self.since(first), call.name, (value, *call.args), (None, *call.keywords))

    def deeper(self, depth: int) -> int:
        if depth >= MOST_NESTING:
            raise self.next.span.error(f"The formula nests more than {MOST_NESTING} levels deep.")
        return depth + 1

    def operand(self, depth: int) -> Node:
        depth = self.deeper(depth)
        kind, text, span = self.next
        if kind == "end":
            raise span.error("The formula ends too soon: a term or a value is missing here.")
        self.place += 1
        if kind == "number":
            number = float(text.rstrip("L"))
            return Constant(span, int(number) if number.is_integer() and number < 2**53 else number)
        if kind == "string":
            return Constant(span, _unquoted(text))
        if text in ("function", "\\") and self.take("("):
            args, _ = self.arguments(")", span, depth)
            return self.operation("function", span, *args, self.expression(0, depth))
        if kind == "name":
            if self.take("("):
                if not is_word(text.strip("`")) or text == "`function`":
                    raise span.error(f"There is no term or function {text}.")
                args, keywords = self.arguments(")", span, depth)
                return Call(self.since(span), text.strip("`"), args, keywords)
            return Constant(span, CONSTANTS[text]) if text in CONSTANTS else Name(span, text.strip("`"))
        if text in _UNARY:
            return self.operation(text, span, self.expression(_UNARY[text], depth))
        if text in ("(", "["):
            args, keywords = self.arguments(")" if text == "(" else "]", span, depth)
            is_bracket = text == "(" and keywords == (None,)
            return Call(self.since(span), "(" if is_bracket else "c", args, keywords)
        raise span.error(f"Unexpected {text!r}: a term or a value belongs here.")

    def arguments(
        self, closer: str, opened: Span, depth: int
    ) -> tuple[tuple[Node, ...], tuple[str | None, ...]]:
        args: list[Node] = []
        keywords: list[str | None] = []
        while not self.take(closer):
            if self.next.kind == "end":
                raise opened.error(f"The bracket opened here is never closed: add {closer!r}.")
            keyword = None
            if self.next.kind in ("name", "string") and self.tokens[self.place + 1].text == "=":
                keyword = self.next.text.strip("`") if self.next.kind == "name" else _unquoted(self.next.text)
                self.place += 2
            keywords.append(keyword)
            args.append(self.expression(0, depth))
            if not self.take(",") and self.next.text != closer and self.next.kind != "end":
                raise self.next.span.error(f"Expected ',' or {closer!r} before {self.next.text!r}.")
        return tuple(args), tuple(keywords)

"""Lines of words, as Pajek and UCINET write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tiewise.errors import DataError

_NUMBER = re.compile(r"[+-]?([0-9]{1,30}\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


@dataclass(slots=True)
class Line:
    file: str
    row: int
    words: list[str]

    def error(self, found: str) -> DataError:
        return DataError(f"Line {self.row} of {self.file} ({' '.join(self.words)[:60]!r}) has {found}.")

    def has_number(self, place: int) -> bool:
        return place < len(self.words) and bool(_NUMBER.fullmatch(self.words[place]))

    def number(self, place: int) -> int | float:
        if not self.has_number(place):
            raise self.error(f"no number as item {place + 1}")
        word = self.words[place]
        return int(word) if word.lstrip("+-").isdigit() and len(word) < 19 else float(word)

    def count(self, place: int) -> int:
        number = self.number(place)
        if not isinstance(number, int) or number < 0:
            raise self.error(f"{self.words[place]} where a whole number belongs")
        return number

    def position(self, place: int, n: int) -> int:
        """A node's number, counted from 0."""
        word = self.words[place] if place < len(self.words) else ""
        number = int(word) if word.isascii() and word.isdigit() and len(word) < 19 else self.count(place)
        if not 1 <= number <= n:
            raise self.error(f"node {number}, but the nodes are numbered 1 to {n:,}")
        return number - 1


def lines_in(text: str, file: str, first_row: int = 1, also_separating: str = "") -> Iterator[Line]:
    """The lines that hold anything. Quotation marks keep a label with spaces together."""
    word = re.compile(rf'"([^"]*)"|([^\s{also_separating}]+)')
    for row, line in enumerate(text.split("\n"), first_row):
        plain = not also_separating and '"' not in line
        if words := line.split() if plain else [quoted or bare for quoted, bare in word.findall(line)]:
            yield Line(file, row, words)

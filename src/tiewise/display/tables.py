"""One table of texts, as plain text, Markdown, HTML or LaTeX. Its texts never become markup."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Self

import pandas as pd

from tiewise.display import text

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"$\sim$",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # Bare, these could be read as options of the line break before them.
    "[": "{[}",
    "]": "{]}",
}


def one_line(words: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", words)


def as_latex(words: str) -> str:
    escaped = "".join(_LATEX.get(sign, sign) for sign in one_line(words))
    escaped = re.sub(r"(?<=\d)(\*{1,3})$", r"\\rlap{$^{\1}$}", escaped)
    return re.sub(r"^\*", "{*}", re.sub(r"(^|\{\[\}|, )-(?=\d|Inf)", r"\1$-$", escaped))


def as_markdown(words: str) -> str:
    return re.sub(r"([\\`*_\[\]|~$#!@^])", r"\\\1", escape(one_line(words), quote=False))


@dataclass(frozen=True)
class Table:
    """Row labels and columns of cells.

    Attributes
    ----------
    rules
        The rows that open a new part.
    prose
        Whether the cells are sentences, which are set flush left, instead of numbers.
    """

    labels: Sequence[str]
    columns: Mapping[str, Sequence[str]]
    corner: str = ""
    rules: Sequence[int] = ()
    prose: bool = False

    @classmethod
    def of(cls, frame: pd.DataFrame, corner: str = "", **formats: Callable[[Any], str]) -> Self:
        """A frame's columns, each in its given format or else as amounts."""
        columns = {str(name): [*map(formats.get(name, text.amount), frame[name])] for name in frame}
        return cls([*map(str, frame.index)], columns, corner)

    def _rows(self, write: Callable[[str], str]) -> list[list[str]]:
        rows = [(self.corner, *self.columns), *zip(self.labels, *self.columns.values(), strict=True)]
        return [[*map(write, row)] for row in rows]

    def to_text(self) -> str:
        rows = self._rows(one_line)
        if self.prose:
            return "\n".join(text.paragraph(f"{label}: {' '.join(cells)}") for label, *cells in rows[1:])
        (_, *headings), (labels, *cells) = rows[0], [column[1:] for column in zip(*rows, strict=True)]
        lines = text.table(labels, dict(zip(headings, cells, strict=True))).split("\n")
        for row in sorted(self.rules, reverse=True):
            lines.insert(row + 1, "-" * max(map(len, lines)))
        return "\n".join(lines)

    def to_markdown(self) -> str:
        head, *body = self._rows(lambda cell: as_markdown(cell.strip()))
        alignment = [":--", *[":--" if self.prose else "--:"] * len(self.columns)]
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, alignment, *body])

    def to_html(self) -> str:
        head, *body = self._rows(escape)
        left = "text-align:left"
        side = left if self.prose else "text-align:right;white-space:pre"
        lines = [f'<table>\n<thead><tr><th style="{left}">{head[0]}</th>']
        lines += [*(f'<th style="{side}">{cell}</th>' for cell in head[1:]), "</tr></thead>\n<tbody>"]
        for row, (label, *cells) in enumerate(body):
            rule = ' style="border-top:1px solid #888"' * (row in self.rules)
            data = "".join(f'<td style="{side}">{cell}</td>' for cell in cells)
            lines.append(f'\n<tr{rule}><th scope="row" style="{left}">{label}</th>{data}</tr>')
        return "".join(lines) + "\n</tbody></table>"

    def to_latex(self) -> str:
        """A ``tabular`` that needs no package."""
        width = 11 if len(self.columns) <= 3 else 7
        head, *body = (
            " & ".join([as_latex(label), *(_wrapped(cell, width) for cell in cells)]) + r" \\"
            for label, *cells in self._rows(str.strip)
        )
        body = [("\\hline\n" if row and row in self.rules else "") + line for row, line in enumerate(body)]
        # The space after each column holds its stars.
        opening = r"\begin{tabular}{@{}l" + r"r@{\hspace{1.4em}}" * len(self.columns) + "}"
        return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])


def _wrapped(cell: str, width: int) -> str:
    """Words go on several lines, so that they make no column wider than its numbers. Intervals stay whole."""
    lines = textwrap.wrap(one_line(cell), width, break_long_words=False) if cell[:1].isalpha() else []
    if len(lines) < 2:
        return as_latex(cell)
    stack = r"\\".join(map(as_latex, lines))
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{stack}\end{{tabular}}"

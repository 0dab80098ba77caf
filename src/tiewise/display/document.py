"""A result as a list of parts, which prints at a prompt and renders in a notebook or a page."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Protocol

from tiewise.display import text
from tiewise.errors import DataError


class Block(Protocol):
    def to_text(self) -> str: ...

    def to_html(self) -> str: ...


Part = str | Block  # a bare string is a paragraph


@dataclass(frozen=True)
class Heading:
    words: str
    level: int = 4

    def to_text(self) -> str:
        return text.paragraph(self.words)

    def to_html(self) -> str:
        return f"<h{self.level}>{escape(self.words)}</h{self.level}>"


@dataclass(frozen=True)
class Verdict:
    """The sentences that a reader must not miss."""

    words: str

    def to_text(self) -> str:
        return text.paragraph(self.words)

    def to_html(self) -> str:
        return f'<p class="verdict"><strong>{escape(self.words)}</strong></p>'


@dataclass(frozen=True)
class Items:
    lines: list[str]

    def to_text(self) -> str:
        return "\n".join(text.paragraph(f"- {line}") for line in self.lines)

    def to_html(self) -> str:
        items = "".join(f"<li>{escape(line)}</li>" for line in self.lines)
        return items and f"<ul>{items}</ul>"


@dataclass(frozen=True)
class Lines:
    lines: list[str]

    def to_text(self) -> str:
        return "\n".join(map(text.paragraph, self.lines))

    def to_html(self) -> str:
        return f"<p>{'<br>'.join(map(escape, self.lines))}</p>" * bool(self.lines)


@dataclass(frozen=True)
class Code:
    lines: str

    def to_text(self) -> str:
        return self.lines

    def to_html(self) -> str:
        return f'<pre style="white-space:pre-wrap">{escape(self.lines)}</pre>'


@dataclass(frozen=True)
class Picture:
    svg: bytes
    description: str

    def to_text(self) -> str:
        return ""

    def to_html(self) -> str:
        source = f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"
        return f'<img style="max-width:100%" alt="{escape(self.description)}" src="{source}">'


@dataclass(frozen=True)
class Folded:
    """Detail that a page shows on request."""

    title: str
    parts: list[Part]

    def to_text(self) -> str:
        return to_text([self.title, *self.parts])

    def to_html(self) -> str:
        return f"<details><summary>{escape(self.title)}</summary>{to_html(self.parts)}</details>"


def to_text(parts: Iterable[Part]) -> str:
    texts = (text.paragraph(part) if isinstance(part, str) else part.to_text() for part in parts)
    return "\n\n".join(filter(None, texts))


def to_html(parts: Iterable[Part]) -> str:
    return "\n".join(
        f"<p>{escape(part)}</p>" if isinstance(part, str) else part.to_html() for part in parts if part
    )


def write_page(path: str | PathLike[str], content: str) -> None:
    try:
        Path(path).expanduser().write_text(content, "utf-8")
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None


class Shown:
    """A result that shows as its parts."""

    def parts(self) -> list[Part]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return to_text(self.parts())

    def _repr_html_(self) -> str:
        return f"<div>{to_html(self.parts())}</div>"

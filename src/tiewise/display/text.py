"""Numbers and tables as plain text."""

import math
import textwrap
from collections.abc import Mapping, Sequence

WIDTH = 100


class Text(str):
    """Text that shows as itself at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)


def number(value: float, decimals: int = 4) -> str:
    """Fixed decimals where those keep at least three digits, and otherwise an exponent. NaN is blank."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    plain = value == 0 or 10.0 ** (2 - decimals) <= abs(value) < 1e7
    return f"{value:.{decimals}f}" if plain else f"{value:.4g}"


def fixed(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}"


def p_value(p: float) -> str:
    return "<1e-04" if p < 1e-4 else fixed(p, 4)


def stars(p: float) -> str:
    return next(
        (mark for level, mark in ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, ".")) if p < level), ""
    )


def table(labels: Sequence[str], columns: Mapping[str, Sequence[str]]) -> str:
    """Row labels on the left and right-aligned columns."""
    blocks = [[label.ljust(max(map(len, labels), default=0)) for label in ["", *labels]]]
    for heading, cells in columns.items():
        width = max(map(len, [heading, *cells]))
        blocks.append([cell.rjust(width) for cell in [heading, *cells]])
    return "\n".join("  ".join(row).rstrip() for row in zip(*blocks, strict=True))


def paragraph(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def amount(value: float, digits: int = 4) -> str:
    """Whole numbers in full, and others to a few significant digits."""
    if not math.isfinite(value):
        return number(value)
    whole = value == round(value) or abs(value) >= 10 ** (digits - 1)
    return f"{value + 0:,.0f}" if whole and abs(value) < 1e15 else f"{value:.{digits}g}"


def series(words: Sequence[str]) -> str:
    """Words joined as in a sentence."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

"""From cells of text to ids, numbers and flags, and back."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Ints
from tiewise.data.ids import in_use, is_integer
from tiewise.data.messages import rows, shown_all, warn, warn_of_lookalikes
from tiewise.errors import DataError

MISSING_MARKS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "."})

_FLAGS = {"true": True, "false": False}
FORMULA_START = re.compile(r"'*[=+\-@\t\r]")
_AS_FLOAT = re.compile(r"(0|[1-9][0-9]{0,14})\.0+|[0-9](\.[0-9]+)?[eE]\+0[0-8]")
_WHOLE = re.compile(r"[+-]?[0-9]+")


def _number_pattern(point: str, grouping: str) -> re.Pattern[str]:
    """A leading zero marks a code such as 007, not a number."""
    whole = rf"(?:0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{grouping} \xa0\u202f][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    return re.compile(rf"[+\-\u2212]?(?:{digits}|[iI]nf)")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PLAIN = {
    point: str.maketrans({grouping: "", " ": "", "\xa0": "", "\u202f": "", point: ".", "\u2212": "-"})
    for point, grouping in (".,", ",.")
}


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. `cleaned` undoes it."""
    return f"'{text}" if FORMULA_START.match(text) else text


def cleaned(cell: str) -> str:
    cell = cell.strip()
    if cell.startswith("'") and FORMULA_START.match(cell):
        cell = cell[1:]
    return cell if cell.isascii() else normalize("NFC", cell)


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def is_value(cell: str) -> bool:
    """Whether a cell could stand in a numeric or logical column."""
    return cell in MISSING_MARKS or cell.lower() in _FLAGS or is_number(cell)


def text_column(cells: pd.Series) -> pd.Series:
    """Cleaned cells as categories, so that all later work is done once for each distinct text."""
    return pd.Series(pd.Categorical.from_codes(*_coded(cells), validate=False), cells.index)


def _coded(cells: pd.Series) -> tuple[Ints, pd.Index]:
    codes, distinct = pd.factorize(cells)
    texts = distinct.astype(str)
    if len(texts) and texts.str.contains(r"^[ ']| $|[^ -~]").any():
        merged, texts = pd.factorize(pd.Index([cleaned(text) for text in texts.tolist()]))
        codes = merged[codes]
    return codes, texts


def id_texts(columns: Sequence[pd.Series]) -> list[pd.Series]:
    """The same with one sorted list of categories for all columns, so that no id is looked up twice."""
    if not columns:
        return []
    codes, texts = _coded(pd.concat(columns, ignore_index=True))
    order = texts.argsort()
    ranks, texts = np.empty(len(order), np.int32), texts[order]
    ranks[order] = np.arange(len(order))
    # Once pandas has seen that they rise, it knows without hashing that they differ.
    _ = texts.is_monotonic_increasing
    ids = pd.Categorical.from_codes(ranks[codes], texts, validate=False)
    size, index = len(columns[0]), columns[0].index
    return [pd.Series(ids[k * size : (k + 1) * size], index, copy=False) for k in range(len(columns))]


def holding(column: pd.Series, pattern: str) -> Flags:
    """Which rows have a text that the pattern is found in."""
    return _rows_where(column, lambda texts: texts.str.contains(pattern))


def equal_to(column: pd.Series, text: str) -> Flags:
    """Unlike pandas' `==` on categories, this builds no hash table of them."""
    return _rows_where(column, lambda texts: texts == text)


def _rows_where(column: pd.Series, test: Callable[[pd.Index], Any]) -> Flags:
    if not isinstance(column.dtype, pd.CategoricalDtype) or column.empty:
        return np.zeros(len(column), bool)
    found = np.asarray(test(column.array.categories), bool)
    return found[np.asarray(column.array.codes)] if found.any() else np.zeros(len(column), bool)


def _trimmed(column: pd.Series) -> pd.Series:
    """Without the texts of rows that were left out."""
    all_used = len(in_use(column)) == len(column.array.categories)
    return column if all_used else column.cat.remove_unused_categories()


def as_ids(*columns: pd.Series) -> list[pd.Series]:
    """Integers if every column holds only those, and otherwise the text as written."""
    typed = [_integers(column) for column in columns]
    if all(column.dtype == np.int64 for column in typed):
        return typed
    return [c if c.dtype != np.int64 else text_column(c.astype(str)) for c in columns]


def _integers(column: pd.Series) -> pd.Series:
    """As integers if every cell is plainly one, or every cell is one saved as a float."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if not all(is_integer(text) or _AS_FLOAT.fullmatch(text) for text in column.iloc[:10].tolist()):
        return column
    column = _trimmed(column)
    texts = column.array.categories
    if all(map(is_integer, texts.tolist())):
        return pd.Series(np.array(texts.tolist(), np.int64)[column.array.codes], column.index)
    if all(map(_AS_FLOAT.fullmatch, texts.tolist())):
        numbers = texts.astype(float)
        if numbers.is_unique and (numbers % 1 == 0).all():
            return pd.Series(numbers.to_numpy(np.int64)[column.array.codes], column.index)
    return column


def id_list(labels: Iterable[str]) -> pd.Index:
    texts = list(labels)
    return pd.Index(list(map(int, texts)) if all(map(is_integer, texts)) else texts)


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some numbers can be read with only one mark and none with only the other."""
    fits = [[point for point, pattern in _NUMBER.items() if pattern.fullmatch(cell)] for cell in set(cells)]
    marks = {points[0] for points in fits if len(points) == 1}
    return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class Typing:
    """How one file writes its values.

    `decimal` is the user's word, and `evident` what the file's other numbers show. Where neither settles
    a column, 1.234 is read with a point if `point_is_usual`; 1,234 is always in doubt.
    """

    file: str
    decimal: str | None = None
    evident: str | None = None
    point_is_usual: bool = True
    na_values: Collection[str] | None = None

    @property
    def takes_points(self) -> bool:
        """Whether every 1.234 in the file is certain to have a decimal point."""
        return (self.decimal or self.evident or ("." if self.point_is_usual else None)) == "."

    def values(self, column: pd.Series, name: str) -> pd.Series:
        """Flags, integers or numbers if every filled cell is one, and otherwise text."""
        if not isinstance(column.dtype, pd.CategoricalDtype):
            return column
        column = _trimmed(column)
        texts, codes = column.array.categories.tolist(), column.array.codes
        declared = {"", *map(str, self.na_values or ())}
        filled = [text for text in texts if text not in MISSING_MARKS and text not in declared]
        values = self._parsed(filled, column, name)
        if values is None:
            filled = [text for text in texts if text not in declared]
            values = pd.Series(filled).values
            self._note_doubts(filled, column, name)
        places = pd.Index(filled, object).get_indexer(pd.Index(texts, object))
        if (places < 0).any() and values.dtype.kind in "ib":
            values = pd.array(values)
        return pd.Series(pd.api.extensions.take(values, places[codes], allow_fill=True), column.index)

    def _parsed(self, texts: list[str], column: pd.Series, name: str) -> Any:
        if texts and all(text.lower() in _FLAGS for text in texts):
            return np.array([_FLAGS[text.lower()] for text in texts])
        marks = [self.decimal] if self.decimal else list(_NUMBER)
        fitting = [mark for mark in marks if all(map(_NUMBER[mark].fullmatch, texts))]
        if not fitting:
            return None
        mark = fitting[0] if len(fitting) == 1 else self._settled(texts, column, name)
        plain = [text.translate(_TO_PLAIN[mark]) for text in texts]
        if not plain or not all(map(_WHOLE.fullmatch, plain)):
            return np.array(plain, float)
        return np.array(plain, np.int64) if max(map(len, plain)) <= 18 else None

    def _settled(self, texts: list[str], column: pd.Series, name: str) -> str:
        doubtful = [text for text in texts if "," in text or "." in text]
        if not doubtful or self.evident:
            return self.evident or "."
        if self.point_is_usual and not any("," in text for text in doubtful):
            return "."
        raise DataError(
            f"In {self.file}, column {name!r} holds {shown_all(doubtful[:3])} "
            f"({rows(column.index[column.isin(doubtful[:3])])}), where the mark could stand before "
            "decimals or thousands. Pass decimal='.' or decimal=',' to name the decimal mark."
        )

    def _note_doubts(self, texts: list[str], column: pd.Series, name: str) -> None:
        """Say what in a text column may not be meant as a category of its own."""
        words = [text for text in texts if not is_value(text) and not _WHOLE.fullmatch(text)]
        if 0 < 2 * len(words) < len(texts) and any(map(is_number, texts)):
            warn(
                f"In {self.file}, column {name!r} was read as text because of {shown_all(words)} "
                f"({rows(column.index[column.isin(words)])}). Correct that, or list it in na_values=."
            )
        warn_of_lookalikes(texts, f"In {self.file}, column {name!r} has separate values")
        if self.na_values is None and (marks := [text for text in texts if text in MISSING_MARKS - {"None"}]):
            warn(
                f"In {self.file}, the text column {name!r} holds {shown_all(marks)} "
                f"({rows(column.index[column.isin(marks)])}), which was kept as a category. "
                f"Pass na_values={marks!r} if it means missing, or na_values=[] if it does not."
            )

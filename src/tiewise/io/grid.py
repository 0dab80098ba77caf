"""Delimited text as a grid of cells: its separator, where the table starts, and its rows."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from io import BytesIO, StringIO
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Flags
from tiewise.data.messages import rows, warn
from tiewise.errors import DataError
from tiewise.io import cells, headers
from tiewise.io.headers import Cells
from tiewise.io.options import Options

PREVIEW_CHARACTERS = 8_000
_PREVIEW_LINES = 30
_PIECE = 1 << 16
_SEPARATORS = "\t;,| "


class _Record(NamedTuple):
    row: int
    start: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """A table in text. Decisions are made on `preview`, its first rows, and the rest is then parsed once.

    Rows are numbered as a spreadsheet would show them.
    """

    name: str
    preview: Cells
    complete: bool
    typing: cells.Typing
    _text: bytes
    _sep: str
    _first_row: int
    _width: int
    _columns: list[int]
    _footer: int

    def read(self, header: bool, id_columns: Collection[int] = ()) -> pd.DataFrame:
        """The data rows, with columns numbered as in `preview`: as text, or as numbers where that is safe."""
        table = None if self.complete else self._parse_quickly(header, id_columns)
        if table is None:
            table = self._parse(header, dtype=object, low_memory=False)
        table.index += self._first_row + header
        texts = [place for place, dtype in table.dtypes.items() if dtype.kind == "O"]
        ids = [self._columns[place] for place in id_columns if self._columns[place] in texts]
        columns = {place: cells.text_column(table[place]) for place in texts if place not in ids}
        columns |= zip(ids, cells.id_texts([table[place] for place in ids]), strict=True)
        table = pd.DataFrame({place: columns.get(place, table[place]) for place in table}, copy=False)
        if 0 in texts and (filler := _is_filler(table)).any():
            table = table[~filler]
        table = table.iloc[: max(len(table) - self._footer, 0)]
        for place in set(table) - set(self._columns):
            if (filled := table[place] != "").any():
                raise too_many_cells(self.name, rows(table.index[filled]))
        return table[self._columns].set_axis(range(len(self._columns)), axis=1)

    def _parse_quickly(self, header: bool, id_columns: Collection[int]) -> pd.DataFrame | None:
        """Let pandas type the columns, which is many times faster, if it provably changed no cell."""
        if self.typing.na_values or self._footer or _has_padded_number(self._text):
            return None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            table = self._parse(header, low_memory=self._sep != " ")
        # In working piece by piece, pandas can overlook a row with too many cells.
        if self._sep != " " and _count(self._text, self._sep) > (len(table) + header) * (self._width - 1):
            return None
        ids = {self._columns[place] for place in id_columns}
        return table if all(self._is_faithful(table[column], column in ids) for column in table) else None

    def _is_faithful(self, column: pd.Series, holds_ids: bool) -> bool:
        if column.dtype == np.int64:
            return not holds_ids or bool(column.min() >= 0)
        if column.dtype == np.float64:
            return (
                not holds_ids and self.typing.takes_points and bool(max(-column.min(), column.max()) < 2**53)
            )
        return not holds_ids if column.dtype == bool else pd.api.types.infer_dtype(column) == "string"

    def _parse(self, header: bool, **settings: Any) -> pd.DataFrame:
        try:
            return pd.read_csv(
                BytesIO(self._text),
                sep=r"\s+" if self._sep == " " else self._sep,
                header=None,
                skiprows=int(header),
                names=range(self._width),
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=b'"' in self._text and b' "' in self._text,
                **settings,
            )
        except pd.errors.ParserError as error:
            if long_row := re.search(r"fields in line (\d+)", str(error)):
                raise too_many_cells(self.name, f"row {int(long_row[1]) + self._first_row - 1}") from error
            raise DataError(f"{self.name} has a quotation mark that is never closed: {error}") from error


def too_many_cells(name: str, where: str) -> DataError:
    return DataError(
        f"{name} has cells outside the table's columns in {where}. Give that column a heading, put quotation "
        "marks around values that contain the separator, or pass sep= if the separator was mistaken."
    )


def _is_filler(table: pd.DataFrame) -> Flags:
    """Blank rows and comments."""
    filler: Flags = np.logical_and.reduce([cells.equal_to(table[place], "") for place in table])
    return filler | cells.holding(table[0], headers.COMMENT)


def _pieces(text: bytes, overlap: int = 0) -> Iterator[Any]:
    """The bytes as arrays that fit in the processor's cache."""
    characters = np.frombuffer(text, np.uint8)
    return (characters[start : start + _PIECE + overlap] for start in range(0, len(characters), _PIECE))


def _count(text: bytes, character: str) -> int:
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in _pieces(text))


def _has_padded_number(text: bytes) -> bool:
    """Whether any cell starts like 007 or +7, which conversion would make equal to 7."""
    opens_cell = np.zeros(256, bool)
    opens_cell[list(b'\n"' + _SEPARATORS.encode())] = True
    for piece in chain(_pieces(b"\n" + text[:2]), _pieces(text, overlap=2)):
        digit, first = piece - ord("0") < 10, piece[1:-1]
        suspect = ((first == ord("0")) | (first == ord("+"))) & digit[2:] & ~digit[:-2]
        if suspect.any() and opens_cell[piece[:-2][suspect]].any():
            return True
    return False


def _records(text: str, sep: str, skip: int) -> list[_Record]:
    """The rows that hold anything."""
    lines = StringIO(text).readlines()
    starts = np.cumsum([0, *map(len, lines)])
    spaced = (line.replace("\t", " ").strip(" \n") for line in lines) if sep == " " else lines
    reader = csv.reader(spaced, delimiter=sep, skipinitialspace=True)
    records, line = [], 0
    for row, raw in enumerate(reader, 1):
        texts = [cells.cleaned(cell) for cell in raw]
        if row > skip and any(texts):
            records.append(_Record(row, int(starts[line]), texts))
        line = reader.line_num
    return records


def _separator(text: str, skip: int, spaces_separate: bool) -> str:
    """The separator that splits most rows into one number of cells. Spaces also occur within names."""
    shares = {}
    for sep in _SEPARATORS:
        widths = [len(r.cells) for r in _records(text, sep, skip) if not headers.is_comment(r.cells)]
        split = Counter(width for width in widths if width > 1)
        shares[sep] = (split.total() + max(split.values(), default=0) / 2) / max(len(widths), 1)
    spaces = shares.pop(" ")
    best = max(shares, key=shares.__getitem__)
    words = [word for record in _records(text, " ", skip) for word in record.cells]
    if shares[best] > 0.5 and not (
        best == "\t" and spaces > shares[best] and all(map(cells.is_number, words))
    ):
        return best
    return " " if spaces_separate and spaces > 0.75 else best if shares[best] else ","


def _head(text: bytes, characters: int, skip: int) -> str:
    end = 0
    for _ in range(min(skip, len(text)) + _PREVIEW_LINES):
        end = text.find(b"\n", end) + 1 or len(text)
    return text[: text.find(b"\n", max(end, characters)) + 1 or len(text)].decode()


def grid_of(text: bytes, name: str, options: Options, spaces_separate: bool = True) -> Grid:
    """The table in UTF-8 text whose lines end in a line feed."""
    skip = options.get("skip", 0)
    head = _head(text, PREVIEW_CHARACTERS, skip)
    try:
        sep = options.get("sep") or _separator(_head(text, 2000, skip), skip, spaces_separate)
        records = _records(head, sep, skip)
    except csv.Error as error:
        raise DataError(
            f"{name} is not a table of text, or has an unclosed quotation mark: {error}"
        ) from error
    data = [record for record in records if not headers.is_comment(record.cells)]
    if not data:
        raise DataError(f"{name} holds no table: it is empty.")
    widest = max(len(record.cells) for record in records)
    padded = [record.cells + [""] * (widest - len(record.cells)) for record in data]
    start = 0 if "skip" in options else headers.title_length(_filled_columns(padded)[1])
    complete, footer = len(head.encode()) == len(text), options.get("footer", 0)
    columns, preview = _filled_columns(padded[start : max(len(padded) - footer * complete, start + 1)])
    if start and not headers.has_header(preview, 2, pd.Index([])) and preview[0][0]:
        warn(
            f"In {name}, {' '.join(data[start - 1].cells).strip()!r} in row {data[start - 1].row} was taken "
            f"for a title. Pass {options.get('prefix', '')}skip= to say how many rows stand above the table."
        )
    values = (cell for row in preview for cell in row)
    typing = cells.Typing(
        name, options.get("decimal"), cells.evident_decimal(values), sep != ";", options.get("na_values")
    )
    width = max(len(record.cells) for record in records if record.row >= data[start].row)
    body = text[len(head[: data[start].start].encode()) :]
    body = body.rstrip(b"\n") if body.endswith(b"\n\n") else body
    return Grid(name, preview, complete, typing, body, sep, data[start].row, width, columns, footer)


def _filled_columns(table: Cells) -> tuple[list[int], Cells]:
    columns = [place for place, column in enumerate(zip(*table, strict=True)) if any(column)]
    return columns, [[row[place] for place in columns] for row in table]

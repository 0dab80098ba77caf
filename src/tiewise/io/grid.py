"""Delimited text as a grid of cells: its separator, where the table starts, and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from io import BytesIO, StringIO
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.data.messages import rows, warn
from tiewise.errors import DataError
from tiewise.io import cells, headers
from tiewise.io.headers import Cells
from tiewise.io.options import Options

PREVIEW_CHARACTERS = 100_000
_PREVIEW_LINES = 30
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
        numeric = self._plain_numbers(header, id_columns)
        table = self._parse(header, numeric)
        if numeric and not self._is_faithful(table, numeric, id_columns):
            table = self._parse(header, numeric := [])
        table.index += self._first_row + header
        texts = {
            place: cells.text_column(table[place], table.index) for place in table if place not in numeric
        }
        table = pd.DataFrame({place: texts.get(place, table[place]) for place in table}, copy=False)
        if not numeric:
            table = table[~_is_filler(table)]
        table = table.iloc[: max(len(table) - self._footer, 0)]
        for place in set(table) - set(self._columns):
            if (filled := table[place] != "").any():
                raise too_many_cells(self.name, rows(table.index[filled]))
        return table[self._columns].set_axis(range(len(self._columns)), axis=1)

    def _plain_numbers(self, header: bool, id_columns: Collection[int]) -> list[int]:
        """Columns of a long file that pandas may convert itself, which is several times faster."""
        typing = self.typing
        if self.complete or typing.na_values or typing.decimal == "," or _has_padded_number(self._text):
            return []
        points = typing.point_is_usual and typing.evident != ","
        return [
            column
            for place, column in enumerate(self._columns)
            if all(
                cells.is_integer(row[place])
                or (points and place not in id_columns and cells.is_number(row[place]))
                for row in self.preview[header:]
            )
        ]

    def _is_faithful(self, table: pd.DataFrame, numeric: list[int], id_columns: Collection[int]) -> bool:
        ids = {self._columns[place] for place in id_columns}
        return all(
            table[column].dtype == np.int64
            if column in ids or not self.typing.point_is_usual
            else table[column].dtype in (np.int64, np.float64)
            for column in numeric
        ) and all(table[column].min() >= 0 for column in ids.intersection(numeric))

    def _parse(self, header: bool, numeric: list[int]) -> pd.DataFrame:
        try:
            return pd.read_csv(
                BytesIO(self._text),
                sep=r"\s+" if self._sep == " " else self._sep,
                header=None,
                skiprows=int(header),
                names=range(self._width),
                dtype={column: object for column in range(self._width) if column not in numeric},
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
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


def _is_filler(table: pd.DataFrame) -> pd.Series:
    """Blank rows and comments."""
    first = table[0]
    comments = [text for text in first.array.categories if text[:1] in "#%" and headers.is_comment([text])]
    return (table == "").all(axis=1) | first.isin(comments)


def _has_padded_number(text: bytes) -> bool:
    """Whether any cell starts like 007 or +7, which conversion would make equal to 7."""
    opens_cell = np.zeros(256, bool)
    opens_cell[list(b'\n"' + _SEPARATORS.encode())] = True
    characters = np.frombuffer(text, np.uint8)
    for start in range(0, len(characters), 1 << 18):
        piece = characters[start : start + (1 << 18) + 2]
        before, first, second = piece[:-2], piece[1:-1], piece[2:]
        suspect = (
            ((first == ord("0")) | (first == ord("+"))) & (second - ord("0") < 10) & (before - ord("0") > 9)
        )
        if opens_cell[before[suspect]].any():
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
        widths = [len(r.cells) for r in _records(text, sep, skip)[:200] if not headers.is_comment(r.cells)]
        split = Counter(width for width in widths if width > 1)
        shares[sep] = (split.total() + max(split.values(), default=0) / 2) / max(len(widths), 1)
    spaces = shares.pop(" ")
    best = max(shares, key=shares.__getitem__)
    words = [word for record in _records(text, " ", skip)[:200] for word in record.cells]
    if shares[best] > 0.5 and not (
        best == "\t" and spaces > shares[best] and all(map(cells.is_number, words))
    ):
        return best
    return " " if spaces_separate and spaces > 0.75 else best if shares[best] else ","


def _head(text: str) -> str:
    end = 0
    for _ in range(_PREVIEW_LINES):
        end = text.find("\n", end) + 1 or len(text)
    return text[: text.find("\n", max(end, PREVIEW_CHARACTERS)) + 1 or len(text)]


def grid_of(text: str, name: str, options: Options, spaces_separate: bool = True) -> Grid:
    head, skip = _head(text), options.get("skip", 0)
    try:
        sep = options.get("sep") or _separator(head, skip, spaces_separate)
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
    complete, footer = len(head) == len(text), options.get("footer", 0)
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
    body = text[data[start].start :].encode(errors="replace").rstrip(b"\n")
    return Grid(name, preview, complete, typing, body, sep, data[start].row, width, columns, footer)


def _filled_columns(table: Cells) -> tuple[list[int], Cells]:
    columns = [place for place, column in enumerate(zip(*table, strict=True)) if any(column)]
    return columns, [[row[place] for place in columns] for row in table]

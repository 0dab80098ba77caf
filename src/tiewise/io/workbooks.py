"""Tables in xlsx workbooks and Parquet files."""

import csv
import warnings
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, time
from io import BytesIO, StringIO
from itertools import islice
from typing import Any

import pandas as pd

from tiewise.data.attributes import python_values
from tiewise.data.frames import as_frame
from tiewise.data.ids import spelling
from tiewise.data.limits import check_matrix_size
from tiewise.data.messages import optional_module, shown_all
from tiewise.errors import DataError, suggestion
from tiewise.io.cells import guarded
from tiewise.io.files import File, check_unpacked_size, parsed_by_library
from tiewise.io.options import Options

EDGE_SHEETS = ("edges", "edge list", "edgelist", "ties", "links", "arcs")
NODE_SHEETS = ("nodes", "node list", "nodelist", "vertices", "attributes", "actors")

_MOST_SHEET_ROWS = 1_048_576


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    openpyxl = optional_module("openpyxl", "Reading xlsx")
    with parsed_by_library(file, "an xlsx workbook"), warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it skips, which hold no data.
        warnings.simplefilter("ignore")
        members = zipfile.ZipFile(BytesIO(file.content)).infolist()
        check_unpacked_size(sum(member.file_size for member in members), file.name)
        yield openpyxl.load_workbook(BytesIO(file.content), read_only=True, data_only=True)


def node_sheet(file: File) -> str | None:
    """The sheet whose name says that it is the node table."""
    with _opened(file) as book:
        return next((name for name in book.sheetnames if name.lower() in NODE_SHEETS), None)


def sheet_text(file: File, options: Options, usual_names: Collection[str]) -> str:
    """One sheet as comma-separated text, so that one set of rules reads every table."""
    with _opened(file) as book:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()
        chosen = sheets[_sheet_name(sheets, file, options, usual_names)]
        text = StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for row in islice(chosen.values, _MOST_SHEET_ROWS):
            texts = [_cell_text(cell, options.get("decimal", ".")) for cell in row]
            while texts and not texts[-1]:
                texts.pop()
            writer.writerow(texts)
            check_unpacked_size(text.tell(), file.name)
        return text.getvalue()


def _sheet_name(sheets: Mapping[str, Any], file: File, options: Options, usual_names: Collection[str]) -> str:
    if (asked := options.get("sheet")) is not None:
        if asked not in sheets:
            nearest = suggestion(str(asked), sheets)
            raise DataError(f"{file.name} has no sheet {asked!r}.{nearest} It has {shown_all(sheets)}.")
        return asked
    filled = {name: [_count(row) for row in islice(sheet.values, 50)] for name, sheet in sheets.items()}
    used = [name for name, counts in filled.items() if any(counts)] or list(sheets)[:1]
    tables = [name for name in used if sum(count > 1 for count in filled[name]) > 1]
    others = [name for name in tables if name.lower() not in (*EDGE_SHEETS, *NODE_SHEETS)]
    for candidates in ([name for name in used if name.lower() in usual_names], used, tables, others):
        if len(candidates) == 1:
            return candidates[0]
    option = f"{options.get('prefix', '')}sheet"
    raise DataError(f"{file.name} has the sheets {shown_all(used)}. Choose one with {option}=.")


def _count(row: Any) -> int:
    return sum(cell is not None for cell in row)


def _cell_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from being read as thousands: here it is known to be a number.
        text = spelling(cell)
        return (f"{text}0" if text[-4:-3] == "." and "e" not in text else text).replace(".", decimal)
    return "" if cell is None else guarded(str(cell)).replace("\r\n", "\n").replace("\r", "\n")


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    openpyxl = optional_module("openpyxl", "Writing xlsx")
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in sheets.items():
        if len(table) >= _MOST_SHEET_ROWS:
            raise DataError(f"A sheet holds {_MOST_SHEET_ROWS:,} rows, too few for the {name}. Write CSV.")
        sheet = book.create_sheet(name)
        try:
            for row in (list(table), *zip(*(python_values(table[column]) for column in table), strict=True)):
                sheet.append([_storable(value) for value in row])
        except openpyxl.utils.exceptions.IllegalCharacterError as error:
            raise DataError(f"The {name} hold control characters, which xlsx cannot. Write CSV.") from error
        for cell in (cell for row in sheet.rows for cell in row if isinstance(cell.value, str)):
            cell.data_type, cell.quotePrefix = "s", True
    content = BytesIO()
    book.save(content)
    return content.getvalue()


def _storable(value: Any) -> Any:
    """A spreadsheet keeps 15 digits of a number, so longer ones go in as text."""
    return value if value is None or (isinstance(value, int | float) and abs(value) < 1e15) else str(value)


def parquet_frame(file: File) -> pd.DataFrame:
    parquet = optional_module("pyarrow.parquet", "Reading Parquet")
    with parsed_by_library(file, "Parquet"):
        source = parquet.ParquetFile(BytesIO(file.content))
        meta = source.metadata
        check_matrix_size((meta.num_rows, meta.num_columns), file.name, "Save only the part that you need.")
        check_unpacked_size(
            sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)), file.name
        )
        table = source.read()
        # pandas stores its index and column types beside the data.
        return table.to_pandas() if table.schema.pandas_metadata else as_frame(table, file.name)

"""A matrix in a table of text, with or without labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.arrays import Flags
from tiewise.data.matrices import Matrix, as_matrix
from tiewise.data.messages import shown
from tiewise.errors import DataError
from tiewise.io import cells, headers
from tiewise.io.grid import Grid
from tiewise.io.layouts import labels_agree
from tiewise.io.options import Options

_DASHES = frozenset("-\u2013\u2014")


def matrix_in(grid: Grid, options: Options) -> tuple[Matrix, Flags]:
    """The matrix, with NaN in cells that are blank or marked as missing, and which cells were blank."""
    header = options["header"] if "header" in options else _has_column_labels(grid)
    table = grid.read(header, [0])
    if table.empty:
        raise DataError(f"{grid.name} holds no rows of values.")
    rows, columns = _labels(grid, table, header)
    last = [str(labels[-1]) for labels in (rows, columns) if labels is not None and len(labels)]
    if "footer" not in options and any(map(headers.TOTAL.fullmatch, last)):
        raise DataError(
            f"{grid.name} seems to end in totals. Remove them, or pass footer=0 if they are data."
        )
    table = table.iloc[:, int(rows is not None) :]
    is_bare = rows is None and columns is None
    if len(table) == table.shape[1]:
        rows, columns = (columns if rows is None else rows), (rows if columns is None else columns)
    rows = pd.RangeIndex(1, len(table) + 1) if rows is None else rows
    columns = pd.RangeIndex(1, table.shape[1] + 1) if columns is None else columns

    typing = replace(grid.typing, na_values=[*_DASHES, *(grid.typing.na_values or ())])
    blank, numbers = np.zeros(table.shape, bool), {}
    for place, (_, column) in enumerate(table.items()):
        blank[:, place] = column.isin(["", *_DASHES])
        numbers[place] = typing.values(column, str(columns[place])).array
    matrix = as_matrix(pd.DataFrame(numbers, rows).set_axis(columns, axis=1), grid.name)
    return Matrix(matrix.values) if is_bare else matrix, blank


def _labels(grid: Grid, table: pd.DataFrame, header: bool) -> tuple[pd.Index | None, pd.Index | None]:
    """The labels of the rows, if the first column holds any, and of the columns."""
    first = grid.preview[0]
    if header and not first[-1]:
        # R's write.table leaves out the corner.
        first = ["", *first[:-1]]
    lead = [row[0] for row in grid.preview[header:]]
    could_be_ids = len(set(lead)) == len(lead) > 2 and len(table) != len(first)
    if all(cells.is_value(cell) or cell in _DASHES for cell in lead) and not (
        header and (not first[0] or could_be_ids)
    ):
        return None, cells.id_list(first) if header else None
    rows, names = pd.Index(cells.as_ids(table[0])[0].tolist()), first[1:]
    if names in ([f"{mark}{label}" for label in rows] for mark in "VX"):
        # R puts a letter before column names that would be numbers.
        return rows, rows
    return rows, cells.id_list(names) if header else None


def _has_column_labels(grid: Grid) -> bool:
    first, body = grid.preview[0], grid.preview[1:]
    labels = first[1:] if first[-1] else first[:-1]
    if not all(map(cells.is_value, labels)):
        return True
    if not all(labels) or len(set(labels)) < len(labels) or not body:
        return False
    counts_up = labels in ([str(start + i) for i in range(len(labels))] for start in (0, 1, 2))
    if cells.is_number(first[0]) and first[-1]:
        return counts_up and (len(body) == len(first) or not grid.complete)
    blank_diagonal = all(row[i] in cells.MISSING_MARKS for i, row in enumerate(grid.preview[: len(first)]))
    if blank_diagonal and not counts_up:
        raise DataError(
            f"The first row of {grid.name} ({shown(', '.join(first[:6]))}) could be labels or values. "
            "Pass header=True or header=False."
        )
    return bool(not first[0] or not first[-1] or not cells.is_value(first[0]) or labels_agree(grid.preview))

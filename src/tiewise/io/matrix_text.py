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
    first = grid.preview[0]
    header = options["header"] if "header" in options else _has_column_labels(grid)
    table = grid.read(header, [0])
    if table.empty:
        raise DataError(f"{grid.name} holds no rows of values.")
    if header and not first[-1]:
        # R's write.table leaves out the corner.
        first = ["", *first[:-1]]
    lead = [row[0] for row in grid.preview[header:]]
    has_row_labels = not all(map(cells.is_value, lead)) or (
        header and (not first[0] or (len(set(lead)) == len(lead) > 2 and len(table) != len(first)))
    )
    row_labels = pd.Index(cells.as_ids(table.pop(0))[0].tolist()) if has_row_labels else None
    names = first[has_row_labels:] if header else [str(place + 1) for place in range(table.shape[1])]
    if row_labels is not None and names in ([f"{mark}{label}" for label in row_labels] for mark in "VX"):
        # R puts a letter before column names that would be numbers.
        names = [name[1:] for name in names]
    last = [str(labels[-1]) for labels in (row_labels, names) if labels is not None and len(labels)]
    if "footer" not in options and any(map(headers.TOTAL.fullmatch, last)):
        raise DataError(
            f"{grid.name} seems to end in totals. Remove them, or pass footer=0 if they are data."
        )
    blank = np.zeros(table.shape, bool)
    numbers = {}
    for place, (_, column) in enumerate(table.items()):
        blank[:, place] = column.isin(["", *_DASHES])
        numbers[place] = _numbers(column, names[place], grid.typing).array
    frame = pd.DataFrame(numbers, index=row_labels)
    if header:
        frame.columns = cells.id_list(names)
    return replace(as_matrix(frame, grid.name), numbered=False), blank


def _numbers(column: pd.Series, name: str, typing: cells.Typing) -> pd.Series:
    """A dash in a matrix is a blank."""
    return replace(typing, na_values=[*_DASHES, *(typing.na_values or ())]).values(column, name)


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

"""Telling an edge list from a matrix, and reading a matrix from text."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.arrays import Flags
from tiewise.data.matrices import Matrix, as_matrix
from tiewise.data.messages import shown
from tiewise.errors import DataError
from tiewise.io import cells, headers
from tiewise.io.grid import Grid
from tiewise.io.headers import Cells
from tiewise.io.options import Layout, Options

_DASHES = frozenset("-\u2013\u2014")
_ZERO_OR_ONE = re.compile(r"[01]([.,]0+)?(e\+0+)?|true|false", re.IGNORECASE)


def _is_binary(cell: str) -> bool:
    return cell in cells.MISSING_MARKS or bool(_ZERO_OR_ONE.fullmatch(cell))


def layout_of(preview: Cells, complete: bool, what: str) -> Layout:
    """The layout that the first rows leave no doubt about. `complete` says that there are no more rows."""
    first, body = preview[0], preview[1:]
    if len(first) < 3 or not body:
        return "edges"
    if _labels_agree(preview):
        return "matrix"
    if _names_several(preview):
        raise DataError(
            f"{what} could be an edge list with attributes, or name several others in each row. "
            "Pass layout='edges' or layout='lists'."
        )
    if headers.named_ends(first) is not None or not all(cells.is_value(c) for row in body for c in row[1:]):
        return "edges"
    if len(body) > 1 and all(_is_binary(cell) for row in body for cell in row[1:]):
        return "matrix"
    if all(map(headers.names_ids, first[:2])):
        return "edges"
    size = len(preview) - (not all(map(cells.is_value, first)))
    square = size == len(first) if complete else len(first) > size
    if square and len(first) > 3 and all(_is_binary(row[i]) for i, row in enumerate(preview[-size:])):
        return "matrix"
    labels = [row[0] for row in body]
    labelled = len(set(labels)) == len(labels) and not all(map(cells.is_number, labels))
    if labelled and not first[0]:
        return "matrix"
    if square or labelled or (len(first) > 4 and all(map(cells.is_value, first[1:]))):
        raise DataError(f"{what} could be an edge list or a matrix. Pass layout='edges' or layout='matrix'.")
    return "edges"


def _labels_agree(preview: Cells) -> bool:
    """Whether the first column repeats the first row, which may lack its corner cell."""
    first, labels = preview[0], [row[0] for row in preview[1:]]
    inner = [cell for row in preview[1:] for cell in row[1:] if cell]
    if not len(set(labels)) == len(labels) > 1 or 2 * sum(map(cells.is_value, inner)) < len(inner):
        return False
    if not first[-1] and labels == first[: len(labels)]:
        return True
    shared = len(set(labels) & set(first[1:]))
    fits = shared > 2 or (shared == 2 and len(labels) < len(first))
    return fits and 2 * shared >= len(labels) and not cells.is_number(first[0])


def _names_several(preview: Cells) -> bool:
    """Headings such as friend1 and friend2, or a third column of ids, or rows of uneven length."""
    first, body = preview[0], preview[1:]
    stems = [re.sub(r"[\W\d_]", "", name) for name in first[:3]]
    third = [row[2] for row in body if row[2] not in cells.MISSING_MARKS]
    if not third or all(_is_binary(cell) for row in body for cell in row[1:]):
        return False
    if stems[1] == stems[2] != stems[0] and headers.names_ids(first[1]):
        return True
    ids = {cell for row in preview for cell in row[:2]}
    if not any(map(cells.is_value, third)):
        return headers.named_ends(first) is None and 2 * sum(cell in ids for cell in third) > len(third)
    uneven = len({sum(map(bool, row)) for row in preview}) > 1
    return uneven and cells.is_number(first[0]) and all(cell in ids for cell in third)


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
    row_labels = pd.Index(cells.as_ids(table.pop(0)).tolist()) if has_row_labels else None
    names = first[has_row_labels:] if header else [str(place + 1) for place in range(table.shape[1])]
    if row_labels is not None and names in ([f"{mark}{label}" for label in row_labels] for mark in "VX"):
        # R puts a letter before column names that would be numbers.
        names = [name[1:] for name in names]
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
    return bool(not first[0] or not first[-1] or not cells.is_value(first[0]) or _labels_agree(grid.preview))

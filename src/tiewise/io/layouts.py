"""Telling an edge list from a matrix or from nomination lists."""

import re

from tiewise.errors import DataError
from tiewise.io import cells, headers
from tiewise.io.headers import Cells
from tiewise.io.options import Layout

_ZERO_OR_ONE = re.compile(r"[01]([.,]0+)?(e\+0+)?|true|false", re.IGNORECASE)


def _is_binary(cell: str) -> bool:
    return cell in cells.MISSING_MARKS or bool(_ZERO_OR_ONE.fullmatch(cell))


def layout_of(preview: Cells, complete: bool, what: str) -> Layout:
    """The layout that the first rows leave no doubt about. `complete` says that there are no more rows."""
    first, body = preview[0], preview[1:]
    if len(first) < 3 or not body:
        return "edges"
    if labels_agree(preview):
        return "matrix"
    if _names_several(preview):
        raise DataError(
            f"{what} could be an edge list with attributes, or name several others in each row. "
            "Pass layout='lists' or layout='edges', or name the two columns of ends with ends=."
        )
    if headers.named_ends(first) is not None:
        return "edges"
    numbered_rows = bool(first[0]) and any(cells.is_number(row[0]) and not _is_binary(row[0]) for row in body)
    if len(body) > 1 and not numbered_rows and all(_is_binary(cell) for row in body for cell in row[1:]):
        return "matrix"
    if all(map(headers.names_ids, first[:2])):
        return "edges"
    if (layout := _layout_by_shape(preview, complete)) is None:
        raise DataError(f"{what} could be an edge list or a matrix. Pass layout='edges' or layout='matrix'.")
    return layout


def _layout_by_shape(preview: Cells, complete: bool) -> Layout | None:
    """A stray word among a matrix's values must not turn it into an edge list, so most numbers suffice."""
    first, body = preview[0], preview[1:]
    if not all(2 * sum(cells.is_value(row[place]) for row in body) > len(body) for place in (1, 2)):
        return "edges"
    size = len(preview) - (not all(map(cells.is_value, first)))
    square = size == len(first) if complete else len(first) > size
    if square and len(first) > 3 and all(_is_binary(row[i]) for i, row in enumerate(preview[-size:])):
        return "matrix" if all(cells.is_value(row[0]) for row in body) else None
    labels = [row[0] for row in body]
    labelled = len(set(labels)) == len(labels) and not all(map(cells.is_number, labels))
    if labelled and not first[0]:
        return "matrix"
    mostly_binary = len(body) > 2 and 4 * sum(
        _is_binary(cell) for row in body for cell in row[1:3]
    ) > 6 * len(body)
    wide_and_bare = len(first) > 4 and all(map(cells.is_value, first[1:]))
    return None if square or labelled or mostly_binary or wide_and_bare else "edges"


def labels_agree(preview: Cells) -> bool:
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

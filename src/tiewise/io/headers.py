"""Telling titles, headers and data apart in the first rows of a table."""

import re
from collections.abc import Sequence

import pandas as pd

from tiewise.data.ids import locate
from tiewise.io.cells import MISSING_MARKS, is_number, is_value

Cells = list[list[str]]

END_NAMES = (("source", "target"), ("from", "to"), ("sender", "receiver"), ("ego", "alter"), ("src", "dst"))

# A mark and then a space, since '#python' may well be a node; or the fence around pasted text.
COMMENT = "^(?:[#%](?: |$)|```)"
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average)\W*", re.IGNORECASE)

_ID_WORD = re.compile(
    r"(?<![a-z])(source|target|from|to|src|dst|sender|receiver|ego|alter|tail|head|node|vertex|vertices|id|"
    r"name|label|actor|person|respondent|student|pupil|member|friend|partner|nominator|nominee)s?(?![a-z])"
)
_MOST_TITLE_ROWS = 20


def names_ids(cell: str) -> bool:
    """Whether a cell reads like the heading of a column of ids, as 'FromNodeId' or 'ego_id' do."""
    return bool(_ID_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()))


def is_comment(row: Sequence[str]) -> bool:
    return bool(re.match(COMMENT, row[0]))


def named_ends(names: Sequence[str]) -> list[int] | None:
    """The places of columns that are called source and target, or the like."""
    lowered = [name.lower() for name in names]
    found = [[lowered.index(end) for end in ends] for ends in END_NAMES if set(ends) <= set(lowered)]
    return min(found, key=min, default=None)


def is_plain_header(row: Sequence[str], body: Cells, n_ids: int) -> bool:
    """Whether a row heads its id columns with words for ids that the rows below do not use."""
    if named_ends(row) is not None:
        return True
    return any(
        names_ids(cell) and not any(names_ids(below[place]) for below in body[:200] if below != row)
        for place, cell in enumerate(row[:n_ids])
    )


def title_length(cells: Cells) -> int:
    """How many of the first rows stand above the table."""
    counts = [sum(map(bool, row)) for row in cells]
    for start, row in enumerate(cells[:_MOST_TITLE_ROWS]):
        # Below rows as wide as its own, 'ID' is more likely Idaho than a heading.
        heading = next(filter(None, row))
        stands_out = max(counts[:start], default=0) < counts[start] or (start < 3 and heading == "id")
        if named_ends(row) is not None or (heading.lower() == "id" and stands_out):
            if start and _recurs(cells[start - 1], cells[start + 1 :], 2):
                break
            return start
    if sum(count > 1 for count in counts) * 2 < len(counts):
        return 0
    start = 0
    while start < min(_MOST_TITLE_ROWS, len(cells) - 1) and _is_title(cells[start], cells[start + 1 :]):
        start += 1
    return start


def _is_title(row: Sequence[str], below: Cells) -> bool:
    """One piece of text, or words with gaps above a row that is plainly the header."""
    filled = [cell for cell in row if cell]
    if is_number(filled[0]) or _recurs(row, below, 2):
        return False
    narrower = len(filled) < sum(map(bool, below[0])) and bool(row[0])
    return (len(filled) == 1 and not _heads_sparse_table(row, below)) or (
        narrower and is_plain_header(below[0], below[1:], 1) and not names_ids(row[0])
    )


def _heads_sparse_table(row: Sequence[str], below: Cells) -> bool:
    """Row names under a blank corner beside one named column, as R and pandas write them."""
    return len(row) == 2 and not row[0] and all(other[0] for other in below)


def _recurs(row: Sequence[str], body: Cells, n_ids: int) -> bool:
    ids = {cell for other in body if other != row for cell in other[:n_ids]}
    return any(cell in ids for cell in row[:n_ids] if cell)


def has_header(cells: Cells, n_ids: int, known: pd.Index) -> bool | None:
    """Whether the first row is a header, or `None` if nothing shows it.

    The first `n_ids` columns hold ids. `known` has ids that another table uses.
    """
    first, body = cells[0], cells[1:]
    leading = first[:n_ids]
    if named_ends(first) is not None or (not first[0] and len(first) > 1 and all(first[1:])):
        return True
    if any(map(is_number, leading)) or _recurs(first, body, n_ids):
        return False
    if (locate(known, pd.Index(leading, object)) >= 0).any():
        return False
    columns = [[row[place] for row in body if row[place] not in MISSING_MARKS] for place in range(len(first))]
    numeric = [place for place, column in enumerate(columns) if column and all(map(is_value, column))]
    if is_plain_header(first, body, n_ids) or any(not is_value(first[place]) for place in numeric):
        return True
    if numeric or any(cell in column for cell, column in zip(first, columns, strict=True)):
        return False
    return True if n_ids == 2 and len(known) else None

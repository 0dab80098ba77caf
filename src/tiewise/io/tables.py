"""Edge lists and node tables, from files or frames, with their id columns in front."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.frames import as_frame
from tiewise.data.ids import distinct_ids, id_column, is_integer, locate, spelling
from tiewise.data.messages import rows, shown_all, warn
from tiewise.errors import DataError, suggestion
from tiewise.io import cells, files, headers, workbooks
from tiewise.io.grid import Grid, grid_of, too_many_cells
from tiewise.io.headers import Cells
from tiewise.io.options import Options

type Table = Grid | pd.DataFrame

NO_IDS = pd.Index([])
_ROW_NUMBER = re.compile(r"((edge|tie|link|row)\W?_?)?(id|index|no\.?|nr\.?)|row|x", re.IGNORECASE)
_INDEX_NAMES = ("", "Unnamed: 0", "...1")


def table_in(
    file: files.File, options: Options, sheets: Collection[str], spaces_separate: bool = True
) -> Table:
    if file.format == "parquet":
        return workbooks.parquet_frame(file)
    if file.format == "xlsx":
        text = workbooks.sheet_text(file, options, sheets)
        return grid_of(text.encode(errors="replace"), file.name, {**options, "sep": ","})
    if file.format != "csv":
        raise DataError(f"{file.name} holds a network, where a table in CSV, xlsx or Parquet is needed.")
    content = file.text(options.get("encoding")).encode(errors="replace")
    return grid_of(content, file.name, options, spaces_separate)


def side_table(source: Any, options: Options, what: str, sheets: Collection[str] = ()) -> Table:
    """A table that comes beside the main one. In a .csv file it may be one column of full names."""
    if not files.is_path(source):
        return as_frame(source, what)
    file = files.load(source, options)
    return table_in(file, options, sheets, spaces_separate=".csv" not in file.name.lower())


def preview_of(table: Table) -> Cells:
    if isinstance(table, Grid):
        return table.preview
    head = table.iloc[: max(30, 2000 // max(table.shape[1], 1))].to_numpy(object)
    texts = [["" if pd.isna(cell) is True else spelling(cell) for cell in row] for row in head]
    return [[str(name) for name in table.columns], *texts]


def _places(names: Sequence[str], wanted: Sequence[str], option: str) -> list[int]:
    for name in wanted:
        if name not in names:
            raise DataError(
                f"{option}= names the column {name!r}, but the table has {shown_all(names)}."
                + suggestion(str(name), names)
            )
    return [list(names).index(name) for name in wanted]


def _is_row_numbering(preview: Cells) -> bool:
    """R and pandas write their row labels as a first column without a heading."""
    return preview[0][0] in _INDEX_NAMES and all(is_integer(row[0]) for row in preview[1:])


def _numbers_the_edges(preview: Cells) -> bool:
    heading, *values = (row[0] for row in preview)
    counts_up = any(values == [str(start + row) for row in range(len(values))] for start in (0, 1))
    return counts_up and len(values) > 2 and bool(_ROW_NUMBER.fullmatch(heading))


def edge_list(table: Table, options: Options, node_ids: pd.Index, wave: str | None = None) -> pd.DataFrame:
    preview = preview_of(table)
    names = preview[0]
    header = True if wave or "ends" in options else header_of(table, options, 2, node_ids)
    ignored = [0] if header and len(names) > 2 and _is_row_numbering(preview) else []
    free = [place for place in range(len(names)) if place not in ignored and names[place] != wave]
    if "ends" in options:
        if isinstance(options["ends"], str) or len(set(options["ends"])) != 2:
            raise DataError("ends= takes the names of two columns, as in ends=('giver', 'taker').")
        ends = _places(names, options["ends"], "ends")
    else:
        ends = (headers.named_ends(names) if header else None) or free[:2]
        if ends == [0, 1] and len(free) > 2 and _numbers_the_edges(preview):
            raise DataError(
                f"The edge list's first column, {names[0]!r}, may only number its rows. Name the two columns "
                f"that hold the ends, as in ends={tuple(names[1:3])!r}."
            )
    if isinstance(table, Grid) and len(ends) < 2:
        raise DataError(
            f"{table.name} needs two columns of node ids, but its first row is only {shown_all(names)}. "
            "Pass sep= to name the separator, or skip= to pass over rows above the table."
        )
    return _arranged(table, header, ends, ignored, ("source", "target"), options, node_ids)


def node_table(table: Table, options: Options, node_id: str | None, edge_ids: pd.Index) -> pd.DataFrame:
    preview = preview_of(table)
    if not preview[0]:
        return table
    named = node_id is not None or "id" in map(str.lower, preview[0][1:])
    header = options.get("header", True) if named else header_of(table, options, 1, edge_ids)
    if node_id is not None:
        (place,) = _places(preview[0], [node_id], "node_id")
    else:
        place = _id_column(preview, edge_ids) if header else 0
    ignored = [0] if place and _is_row_numbering(preview) else []
    nodes = _arranged(table, header, [place], ignored, ("id",), options, edge_ids)
    if node_id is None and header and (name := _column_of_names(nodes, edge_ids)) in preview[0]:
        return node_table(table, options, name, edge_ids)
    return nodes


def _column_of_names(nodes: pd.DataFrame, edge_ids: pd.Index) -> str | None:
    """The one column that has the edges' ids, if the first has none. Numbers could match by chance."""
    if any(cells.is_value(str(id)) for id in edge_ids) or nodes.iloc[:, 0].isin(edge_ids).any():
        return None
    texts = nodes.select_dtypes(exclude="number")
    fitting = [name for name, column in texts.items() if set(edge_ids) <= set(column.astype(str))]
    return fitting[0] if len(fitting) == 1 and len(edge_ids) and texts[fitting[0]].is_unique else None


def _id_column(preview: Cells, edge_ids: pd.Index) -> int:
    """The first column, unless it only numbers the rows or another is headed 'id' and suits the edges."""
    names, body = preview[0], preview[1:]
    numbered = len(names) > 1 and _is_row_numbering(preview)
    rival = next((place for place, name in enumerate(names) if name.lower() == "id"), int(numbered))
    first, other = ([row[place] for row in body] for place in (0, rival))
    if first == other or len(set(first)) < len(first) or (numbered and headers.names_ids(names[rival])):
        return rival
    if len(set(other)) < len(other):
        return 0
    hits = [int((locate(edge_ids, pd.Index(column, object)) >= 0).sum()) for column in (first, other)]
    if 2 * min(hits) > max(hits):
        raise DataError(
            f"Both {names[0]!r} and {names[rival]!r} could be the node table's ids. Choose with node_id=."
        )
    return 0 if hits[0] > hits[1] or (numbered and not hits[1]) else rival


def header_of(table: Table, options: Options, n_ids: int, known: pd.Index) -> bool:
    if not isinstance(table, Grid):
        return True
    header = options["header"] if "header" in options else headers.has_header(table.preview, n_ids, known)
    if header is not None:
        return header
    option, first = f"{options.get('prefix', '')}header", table.preview[0]
    if n_ids == 1 and len(first) > 1:
        warn(
            f"The first row of {table.name} ({shown_all(first)}) was taken for the header. "
            f"Pass {option}=True or {option}=False to be sure."
        )
        return True
    raise DataError(
        f"The first row of {table.name} ({shown_all(first)}) could be a header or data. "
        f"Pass {option}=True or {option}=False."
    )


def _arranged(
    table: Table,
    header: bool,
    ids: list[int],
    ignored: list[int],
    id_names: tuple[str, ...],
    options: Options,
    known: pd.Index,
) -> pd.DataFrame:
    """Ids first, under tiewise's names for them. Another column of such a name gets an underscore."""
    frame = typed_frame(table, header, ids, options, known) if isinstance(table, Grid) else table
    frame = frame.iloc[:, [*ids, *(place for place in range(frame.shape[1]) if place not in ids + ignored)]]
    attributes = [f"{name}_" if name in id_names else name for name in frame.columns[len(ids) :]]
    return frame.set_axis([*id_names[: len(ids)], *attributes], axis=1)


def typed_frame(grid: Grid, header: bool, ids: list[int], options: Options, known: pd.Index) -> pd.DataFrame:
    table = grid.read(header, ids)
    names = grid.preview[0] if header else [f"column{place + 1}" for place in table]
    for place, name in enumerate(names):
        if place and not name:
            raise too_many_cells(grid.name, rows(table.index[table[place] != ""]))
    if ids:
        _check_rows(table, names if header else None, ids, grid.name, options, known)
    id_columns = dict(zip(ids, cells.as_ids(*(table[place] for place in ids)), strict=True))
    columns = [
        id_columns[place] if place in ids else grid.typing.values(table[place], name)
        for place, name in enumerate(names)
    ]
    return pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(names, axis=1)


def _check_rows(
    table: pd.DataFrame, names: list[str] | None, ids: list[int], file: str, options: Options, known: pd.Index
) -> None:
    """Refuse rows that would pass for nodes: a header said again, a total or a note, rows run together."""
    if (broken := np.any([cells.holding(table[place], "\n") for place in ids], axis=0)).any():
        raise DataError(
            f"In {file}, the id in {rows(table.index[broken])} spans lines. Check its quotation marks."
        )
    if table.empty or not all(isinstance(table[place].dtype, pd.CategoricalDtype) for place in ids):
        return
    if (
        names
        and (again := np.all([cells.equal_to(table[place], names[place]) for place in ids], axis=0)).any()
    ):
        raise DataError(f"{file} repeats its header in {rows(table.index[again])}. Remove the repeats.")
    if "footer" not in options and _ends_in_footer(table, ids, known):
        option = f"{options.get('prefix', '')}footer"
        raise DataError(
            f"Row {table.index[-1]} of {file} ({table[ids[0]].iloc[-1]!r}) looks like a total or a note. "
            f"Pass {option}= with the number of such rows at the end, or {option}=0 if it is data."
        )


def _ends_in_footer(table: pd.DataFrame, ids: list[int], known: pd.Index) -> bool:
    column = table[ids[0]]
    last = column.iloc[-1]
    mentions = sum(cells.equal_to(table[place], last).sum() for place in ids)
    if len(table) < 3 or mentions > 1 or locate(known, pd.Index([last], object))[0] >= 0:
        return False
    alone = table.shape[1] > 1 and (table.iloc[-1] != "").sum() == 1
    set_apart = table.index[-1] - table.index[-2] > max(1, table.index[1] - table.index[0])
    text_among_numbers = not cells.is_value(last) and all(map(is_integer, column.iloc[-50:-1].tolist()))
    return bool(headers.TOTAL.fullmatch(last) or (alone and (set_apart or " " in last)) or text_among_numbers)


def nomination_lists(table: Table, options: Options, node_ids: pd.Index) -> tuple[pd.DataFrame, pd.Index]:
    """Rows of a sender and those whom it names, as an edge list, and everyone in them."""
    if isinstance(table, Grid):
        table = table.read(header_of(table, options, 2, node_ids), range(len(table.preview[0])))
    texts = table.astype(object).map(lambda cell: "" if pd.isna(cell) is True else spelling(cell))
    senders = texts.iloc[:, 0]
    lists = [
        pd.DataFrame({"source": senders, "target": texts.iloc[:, place]}) for place in range(texts.shape[1])
    ]
    edges = pd.concat([lists[0].iloc[:0], *lists[1:]]).query("target != ''")
    sources, targets, senders = cells.as_ids(
        *map(cells.text_column, (edges["source"], edges["target"], senders))
    )
    named = distinct_ids(id_column(senders, "The table"), targets)
    return pd.DataFrame({"source": sources.array, "target": targets.array}, edges.index), named

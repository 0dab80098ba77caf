"""UCINET's DL files."""

from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from tiewise.data.graphs import Tables
from tiewise.data.limits import check_matrix_size, check_node_count
from tiewise.data.matrices import Matrix
from tiewise.data.messages import shown_all
from tiewise.errors import DataError
from tiewise.io import adjacency, cells
from tiewise.io.contents import Contents
from tiewise.io.files import File
from tiewise.io.lines import Line, lines_in
from tiewise.io.options import Options

_FORMATS = {
    **{name: name for name in ("fullmatrix", "upperhalf", "lowerhalf")},
    **{name: name for name in ("edgelist1", "edgelist2", "nodelist1", "nodelist2")},
    "fm": "fullmatrix",
    "uh": "upperhalf",
    "lh": "lowerhalf",
    "el1": "edgelist1",
    "el2": "edgelist2",
    "nl1": "nodelist1",
    "nl2": "nodelist2",
}
_SIDES = {"row": "row", "col": "column", "column": "column", "matrix": "matrix", "level": "matrix"}


@dataclass
class _Header:
    file: str
    counts: dict[str, int] = field(default_factory=dict)
    format: str = "fullmatrix"
    diagonal: bool = True
    labels: dict[str, list[str]] = field(default_factory=dict)
    embedded: set[str] = field(default_factory=set)

    @property
    def two_mode(self) -> bool:
        return "n" not in self.counts and not self.format.endswith(("1", "half"))

    def size(self, side: str) -> int:
        size = self.counts.get("n", self.counts.get("nr" if side == "row" else "nc"))
        if size is None:
            raise DataError(f"{self.file} does not give its size as n=, or as nr= and nc=.")
        check_node_count(size, self.file)
        return size


def read(file: File, options: Options) -> Contents:
    lines = lines_in(file.text(options.get("encoding")), file.name, also_separating=",=")
    header, data = _header(list(lines), file.name)
    count = header.counts.get("nm", 1)
    if "list" in header.format:
        parts = [
            list(group) for mark, group in groupby(data, lambda line: line.words == ["!"]) if not mark
        ] or [[]]
    else:
        words = [Line(line.file, line.row, [word]) for line in data for word in line.words]
        size = max(len(words) // max(count, 1), 1)
        parts = [words[start : start + size] for start in range(0, len(words), size)]
    names = header.labels.get("matrix") or [str(place + 1) for place in range(len(parts))]
    if not count == len(parts) == len(set(names)) == len(names):
        raise DataError(
            f"{file.name} declares {count:,} matrices, but its data or matrix labels do not match that."
        )
    reader = _from_lists if "list" in header.format else _from_matrix
    return {name: partial(reader, header, part, options) for name, part in zip(names, parts, strict=True)}


def _header(lines: list[Line], file: str) -> tuple[_Header, list[Line]]:
    header = _Header(file)
    if not lines or lines[0].words[0].lower() != "dl":
        raise DataError(f"{file} is not a UCINET DL file: it does not begin with DL.")
    words = [(line, place) for line in lines for place in range(len(line.words))]
    keys = [line.words[place].lower() for line, place in words] + ["", ""]
    at = 1
    collecting: list[str] | None = None
    while at < len(words) and keys[at] != "data:":
        (line, place), key = words[at], keys[at]
        sided = key in _SIDES and keys[at + 1] in ("labels", "labels:")
        if sided or key == "labels:" or (key == "labels" and keys[at + 1].startswith(("embedded", ":"))):
            sides = [_SIDES[key]] if sided else ["row", "column"]
            at += 1 + sided
            collecting = None if keys[at].startswith("embedded") else []
            if collecting is None:
                header.embedded.update(sides)
            else:
                header.labels.update(dict.fromkeys(sides, collecting))
            at += keys[at].startswith("embedded") or keys[at] == ":"
        elif collecting is not None:
            collecting.append(line.words[place])
            at += 1
        else:
            _setting(header, line, place, key, keys[at + 1])
            at += 2
    if at >= len(words):
        raise DataError(f"{file} has no line 'data:' before its ties.")
    line, place = words[at]
    rest = [Line(file, line.row, line.words[place + 1 :])] * (place + 1 < len(line.words))
    return header, rest + [later for later in lines if later.row > line.row]


def _setting(header: _Header, line: Line, place: int, key: str, value: str) -> None:
    if key in ("n", "nr", "nc", "nm"):
        header.counts[key] = line.count(place + 1)
    elif key == "format" and value in _FORMATS:
        header.format = _FORMATS[value]
    elif key == "diagonal" and value in ("present", "absent"):
        header.diagonal = value == "present"
    else:
        raise line.error(
            f"{key!r} {value!r}, which is not read. The formats are {', '.join(list(_FORMATS)[:7])}"
        )


def _ids(header: _Header, side: str, labels: list[str] | None) -> pd.Index:
    """The labels, or else numbers. Those of a second mode go on from the first's."""
    size = header.size(side)
    if labels is None:
        return pd.Index(np.arange(size) + 1 + header.size("row") * (header.two_mode and side == "column"))
    ids = cells.id_list(labels)
    if ids.has_duplicates:
        raise DataError(
            f"{header.file} has more than one {side} labelled {shown_all(ids[ids.duplicated()])}."
        )
    if len(ids) != size:
        raise DataError(
            f"{header.file} declares {size:,} nodes but has {len(ids):,} {side} labels. List every node, "
            "isolates too, under 'labels:', with quotation marks around labels that contain spaces."
        )
    return ids


def _from_matrix(header: _Header, words: list[Line], options: Options) -> Tables:
    shape = header.size("row"), header.size("column")
    check_matrix_size(shape, header.file, "Save it as an edge list.")
    given = {"upperhalf": np.triu, "lowerhalf": np.tril}.get(header.format, np.array)(np.ones(shape, bool))
    if not header.diagonal:
        np.fill_diagonal(given, False)
    row_labels, column_labels = ("row" in header.embedded), ("column" in header.embedded)
    expected = given.sum() + row_labels * shape[0] + column_labels * shape[1]
    if len(words) != expected or (header.format != "fullmatrix" and shape[0] != shape[1]):
        raise DataError(
            f"{header.file} has {len(words):,} items of data, where its header calls for {expected:,}."
        )
    stream, labels = iter(words), dict(header.labels)
    if column_labels:
        labels["column"] = [next(stream).words[0] for _ in range(shape[1])]
    if row_labels:
        labels["row"] = []
    values = np.zeros(shape)
    for row, cells_given in zip(values, given, strict=True):
        if row_labels:
            labels["row"].append(next(stream).words[0])
        row[cells_given] = [_value(next(stream)) for _ in range(cells_given.sum())]
    two_mode = header.two_mode and not (shape[0] == shape[1] and labels.get("row", 0) == labels.get("column"))
    if not two_mode:
        labels = dict.fromkeys(("column", "row"), labels.get("row") or labels.get("column") or []) | labels
    matrix = Matrix(values, *(_ids(header, side, labels.get(side) or None) for side in ("row", "column")))
    if header.format != "fullmatrix":
        np.copyto(values, values.T.copy(), where=~given)
        options = {**options, "directed": False}
    return adjacency.matrix_tables(
        matrix, {**options, "bipartite": True} if two_mode else options, header.file, None, 1
    )


def _value(word: Line) -> float:
    """UCINET writes a missing value as a dot or as 1e38."""
    value = np.nan if word.words[0] in cells.MISSING_MARKS else word.number(0)
    return np.nan if value >= 1e37 else value


def _from_lists(header: _Header, lines: list[Line], options: Options) -> Tables:
    is_edge_list = header.format.startswith("edge")
    if is_edge_list and (odd := [line for line in lines if len(line.words) not in (2, 3)]):
        raise odd[0].error("something other than two nodes and a value. Quote labels that contain spaces")
    ends = [(line, place) for line in lines for place in range(1, 2 if is_edge_list else len(line.words))]
    mentions = {"row": [(line, 0) for line in lines], "column": ends}
    if not header.two_mode:
        mentions = dict.fromkeys(mentions, [(line, 0) for line in lines] + ends)
    sides = {side: _listed_ids(header, side, mentioned) for side, mentioned in mentions.items()}
    edges = pd.DataFrame(
        {
            "source": _named(header, "row", sides["row"], [(line, 0) for line, _ in ends]),
            "target": _named(header, "column", sides["column"], ends),
        },
        index=pd.Index([line.row for line, _ in ends], name="line"),
    )
    if is_edge_list and any(len(line.words) == 3 for line in lines):
        edges["weight"] = [_value(Line(line.file, line.row, line.words[2:] or ["1"])) for line in lines]
        # A list stands for a matrix, in which 0 is no tie.
        edges = edges.assign(na=edges["weight"].isna())[edges["weight"] != 0]
    if not header.two_mode:
        return Tables(edges, pd.DataFrame({"id": sides["row"]}))
    return Tables(edges, pd.DataFrame({"id": sides["row"].append(sides["column"])}), False, len(sides["row"]))


def _listed_ids(header: _Header, side: str, mentioned: list[tuple[Line, int]]) -> pd.Index:
    labels = header.labels.get(side) or (None if header.two_mode else header.labels.get("row"))
    if labels is None and side in header.embedded:
        labels = list(
            dict.fromkeys(line.words[place] for line, place in sorted(mentioned, key=_reading_order))
        )
    return _ids(header, side, labels)


def _reading_order(mention: tuple[Line, int]) -> tuple[int, int]:
    return mention[0].row, mention[1]


def _named(header: _Header, side: str, ids: pd.Index, mentioned: list[tuple[Line, int]]) -> pd.Index:
    if side in header.embedded:
        return cells.id_list(line.words[place] for line, place in mentioned)
    return ids[np.array([line.position(place, len(ids)) for line, place in mentioned], int)]

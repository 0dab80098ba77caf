"""Pajek's .net and .paj files."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from io import StringIO

import numpy as np
import pandas as pd

from tiewise.data.graphs import Tables, table_of
from tiewise.data.limits import check_node_count
from tiewise.data.matrices import Matrix
from tiewise.errors import DataError
from tiewise.io import adjacency, cells
from tiewise.io.contents import Contents, Item, identified
from tiewise.io.files import File
from tiewise.io.lines import Line, lines_in
from tiewise.io.options import Options

_TIE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_VALUE_SECTIONS = ("*partition", "*vector")
_OTHER_SECTIONS = ("*permutation", "*cluster", "*hierarchy")
_TIME_SPAN = re.compile(r"\[[\d*,\-]+\]?")
_HEADING = re.compile(r"\n([^\S\n]*\*.*)")
_CONTENT = re.compile(r"^[^\S\n]*[^\s%#]", re.MULTILINE)
_ONLY_NUMBERS = re.compile(r"[0-9. \t\r\n-]*")


@dataclass
class _Section:
    """``text`` follows the heading, from the end of that line on."""

    head: Line
    text: str

    @property
    def is_filled(self) -> bool:
        return bool(_CONTENT.search(self.text))

    @cached_property
    def body(self) -> list[Line]:
        lines = _uncommented(self.text, self.head.file, self.head.row)
        for line in lines:
            if any(_TIME_SPAN.fullmatch(word) for word in line.words[2:]):
                raise line.error("a time span. Save each time point as a network of its own")
            if line.words[0][-1:] == ":" and line.words[0][:-1].isdigit() and self.kind in _TIE_SECTIONS:
                raise line.error("a relation number. Put each relation under a heading such as *Arcs :1")
        return lines

    @property
    def kind(self) -> str:
        return self.head.words[0].lower()

    @property
    def title(self) -> str:
        return " ".join(self.head.words[1:])


@dataclass
class _Network:
    title: str
    vertices: _Section
    relations: dict[str, list[_Section]] = field(default_factory=dict)


def read(file: File, options: Options) -> Contents:
    networks: list[_Network] = []
    values: dict[str, list[Line]] = {}
    previous = None
    for section in _sections(file, options):
        follows = previous.kind if previous else ""
        title = previous.title if previous else ""
        if section.kind == "*vertices" and follows in _VALUE_SECTIONS:
            values[re.sub(r"\.(clu|vec)$", "", title) or follows[1:]] = section.body
        elif section.kind == "*vertices" and follows not in _OTHER_SECTIONS:
            networks.append(_Network(title if follows == "*network" else "", section))
        elif section.kind in _TIE_SECTIONS and networks:
            networks[-1].relations.setdefault(_relation(section), []).append(section)
        elif section.kind not in ("*network", "*vertices", *_VALUE_SECTIONS, *_OTHER_SECTIONS):
            raise section.head.error("a section that is unknown, or stands before *Vertices")
        previous = section
    contents: dict[str, Item] = {}
    for network in networks:
        relations = {
            name: parts for name, parts in network.relations.items() if any(p.is_filled for p in parts)
        }
        for relation, sections in (relations or {"": [*network.relations.get("", [])]}).items():
            name = " ".join(filter(None, [network.title * (len(networks) > 1), relation]))
            name = name if name and name not in contents else str(len(contents) + 1)
            contents[name] = partial(_tables, network.vertices, sections, values, options)
    return contents


def _sections(file: File, options: Options) -> list[_Section]:
    before, *parts = _HEADING.split("\n" + file.text(options.get("encoding")))
    if stray := _uncommented(before, file.name, 0):
        raise stray[0].error("text before the first section, such as *Vertices")
    sections, row = [], before.count("\n") + 1
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        sections.append(_Section(next(lines_in(heading, file.name, row)), text))
        row += text.count("\n") + 1
    return sections


def _uncommented(text: str, file: str, first_row: int) -> list[Line]:
    return [line for line in lines_in(text, file, first_row) if not line.words[0].startswith(("%", "#"))]


def _relation(section: _Section) -> str:
    """The name after a heading such as *Arcs :2 "advice"."""
    words = section.head.words[1:]
    return words[-1].lstrip(":") if words and words[0].startswith(":") else ""


def _nodes(vertices: _Section, n: int, values: dict[str, list[Line]]) -> pd.DataFrame:
    records: list[dict[str, object]] = [{} for _ in range(n if vertices.body else 0)]
    for line in vertices.body:
        record = records[line.position(0, n)]
        if record:
            raise line.error("a vertex that was listed before")
        record["label"] = line.words[1] if len(line.words) > 1 else None
        for place, axis in enumerate("xyz", 2):
            if not line.has_number(place):
                break
            record[axis] = line.number(place)
    nodes = pd.DataFrame({"id": np.arange(1, n + 1)})
    if records:
        labels = [record.get("label") for record in records]
        ids, usable = identified(labels, range(1, n + 1), vertices.head.file)
        nodes = table_of({"id": cells.id_list(map(str, ids))}, records)
        nodes = nodes.drop(columns="label") if usable or not any(labels) else nodes
    columns = {name: [line.number(0) for line in body] for name, body in values.items() if len(body) == n}
    return nodes.assign(**{f"{name}_" if name in nodes else name: column for name, column in columns.items()})


def _tables(
    vertices: _Section, sections: list[_Section], values: dict[str, list[Line]], options: Options
) -> Tables:
    head = vertices.head
    n = head.count(1)
    check_node_count(n, head.file)
    first_mode = head.count(2) if len(head.words) > 2 else 0
    bipartite = first_mode if 0 < first_mode < n else None
    nodes = _nodes(vertices, n, values)
    ids = pd.Index(nodes["id"])
    filled = [section for section in sections if section.is_filled] or sections[-1:]
    if any(section.kind == "*matrix" for section in filled):
        return _from_matrix(filled, nodes, bipartite, options)
    directed = bipartite is None and any(section.kind.startswith("*arcs") for section in filled)
    parts = []
    for section in filled:
        parts.append(ties := _listed(section, n))
        if directed and section.kind.startswith("*edges"):
            parts.append(ties[ties["i"] != ties["j"]].rename(columns={"i": "j", "j": "i"}))
    listed = pd.concat(parts).sort_index(kind="stable") if parts else _frame([])
    i, j = (listed[end].to_numpy(int) for end in "ij")
    edges = pd.DataFrame({"source": ids[i], "target": ids[j]}, index=listed.index.rename("line"))
    if "weight" in listed:
        edges["weight"] = listed["weight"].fillna(1).to_numpy()
    return Tables(edges, nodes, directed if filled or bipartite else None, bipartite)


def _listed(section: _Section, n: int) -> pd.DataFrame:
    """The ties by line, as positions ``i`` and ``j``, and ``weight`` if there is any."""
    is_list = section.kind.endswith("list")
    if not is_list and (table := _as_table(section, n)) is not None:
        return table
    return _frame([(line.row, *tie) for line in section.body for tie in _ties(line, n, is_list)])


def _as_table(section: _Section, n: int) -> pd.DataFrame | None:
    """Many times quicker, where every line is two nodes, or two nodes and a weight."""
    text = section.text.rstrip().partition("\n")[2]
    with suppress(pd.errors.ParserError, pd.errors.EmptyDataError):
        if _ONLY_NUMBERS.fullmatch(text):
            whole = {"skip_blank_lines": False, "na_filter": False, "low_memory": False}
            table = pd.read_csv(StringIO(text), sep=r"\s+", header=None, **whole)
            kinds, ends = "".join(dtype.kind for dtype in table.dtypes), table.iloc[:, :2]
            if kinds in ("ii", "iii", "iif") and ((ends >= 1) & (ends <= n)).all(axis=None):
                table[[0, 1]] -= 1
                table.index += section.head.row + 1
                return table.set_axis(["i", "j", "weight"][: len(kinds)], axis=1)
    return None


def _frame(ties: list[tuple[int, int, int, float | None]]) -> pd.DataFrame:
    frame = pd.DataFrame(ties, columns=["line", "i", "j", "weight"]).set_index("line")
    if frame["weight"].isna().all():
        return frame.drop(columns="weight")
    return frame.assign(weight=[1 if weight is None else weight for *_, weight in ties])


def _ties(line: Line, n: int, is_list: bool) -> list[tuple[int, int, float | None]]:
    sender = line.position(0, n)
    if is_list:
        return [(sender, line.position(place, n), None) for place in range(1, len(line.words))]
    # Words after the weight say how to draw the tie, and begin with a letter.
    weighted = len(line.words) > 2 and not line.words[2][:1].isalpha()
    return [(sender, line.position(1, n), line.number(2) if weighted else None)]


def _from_matrix(
    sections: list[_Section], nodes: pd.DataFrame, bipartite: int | None, options: Options
) -> Tables:
    head, ids = sections[-1].head, pd.Index(nodes["id"])
    if len(sections) > 1:
        raise head.error("a further list of ties beside a *Matrix")
    rows, columns = ids[:bipartite], ids[bipartite:]
    numbers = [line.number(place) for line in sections[0].body for place in range(len(line.words))]
    if len(numbers) != len(rows) * len(columns):
        raise DataError(
            f"The *Matrix of {head.file} has {len(numbers):,} values, not {len(rows)} x {len(columns)}."
        )
    matrix = Matrix(np.array(numbers, float).reshape(len(rows), len(columns)), rows, columns)
    given: Options = {"directed": True, **options} if bipartite is None else {**options, "bipartite": True}
    tables = adjacency.matrix_tables(matrix, given, head.file, None, 1)
    return Tables(tables.edges, nodes, tables.directed, bipartite)

"""Pajek's .net and .paj files."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from tiewise.data.graphs import Tables, table_of
from tiewise.data.limits import check_node_count
from tiewise.data.matrices import Matrix
from tiewise.errors import DataError
from tiewise.io import adjacency, cells
from tiewise.io.contents import Contents, Item, identified
from tiewise.io.files import File
from tiewise.io.lines import Line, lines_of
from tiewise.io.options import Options

_TIE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_VALUE_SECTIONS = ("*partition", "*vector")
_OTHER_SECTIONS = ("*permutation", "*cluster", "*hierarchy")
_TIME_SPAN = re.compile(r"\[[\d*,\-]+\]?")


@dataclass
class _Section:
    head: Line
    body: list[Line] = field(default_factory=list)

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
        relations = {name: parts for name, parts in network.relations.items() if any(p.body for p in parts)}
        for relation, sections in (relations or {"": [*network.relations.get("", [])]}).items():
            name = " ".join(filter(None, [network.title * (len(networks) > 1), relation]))
            name = name if name and name not in contents else str(len(contents) + 1)
            contents[name] = partial(_tables, network.vertices, sections, values, options)
    return contents


def _sections(file: File, options: Options) -> list[_Section]:
    sections: list[_Section] = []
    for line in lines_of(file, options):
        if line.words[0].startswith("*"):
            sections.append(_Section(line))
        elif line.words[0].startswith(("%", "#")):
            continue
        elif not sections:
            raise line.error("text before the first section, such as *Vertices")
        elif len(line.words) > 2 and any(_TIME_SPAN.fullmatch(word) for word in line.words[2:]):
            raise line.error("a time span. Save each time point as a network of its own")
        elif (
            line.words[0][-1:] == ":" and line.words[0][:-1].isdigit() and sections[-1].kind in _TIE_SECTIONS
        ):
            raise line.error("a relation number. Put each relation under a heading such as *Arcs :1")
        else:
            sections[-1].body.append(line)
    return sections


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
    filled = [section for section in sections if section.body] or sections[-1:]
    if any(section.kind == "*matrix" for section in filled):
        return _from_matrix(filled, nodes, bipartite, options)
    directed = bipartite is None and any(section.kind.startswith("*arcs") for section in filled)
    ties = []
    for section in filled:
        is_list, both_ways = section.kind.endswith("list"), directed and section.kind.startswith("*edges")
        for line in section.body:
            for i, j, weight in _ties(line, n, is_list):
                ties.append((line.row, i, j, weight))
                if both_ways and i != j:
                    ties.append((line.row, j, i, weight))
    listed = pd.DataFrame(ties, columns=["line", "i", "j", "weight"]).set_index("line")
    i, j = (listed[end].to_numpy(int) for end in "ij")
    edges = pd.DataFrame({"source": ids[i], "target": ids[j]}, index=listed.index)
    if listed["weight"].notna().any():
        edges["weight"] = [1 if weight is None else weight for *_, weight in ties]
    return Tables(edges, nodes, directed if filled or bipartite else None, bipartite)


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

"""GraphML and GML, which networkx parses."""

import re
import warnings
from collections import Counter
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any

import pandas as pd

from tiewise.data.attributes import python_values
from tiewise.data.graphs import Tables, graph_tables, to_networkx
from tiewise.data.messages import optional_module, shown_all
from tiewise.errors import DataError
from tiewise.io import cells
from tiewise.io.contents import Contents, identified
from tiewise.io.files import File, parsed_by_library
from tiewise.io.options import Options


def read_graphml(file: File, options: Options) -> Contents:
    networkx = optional_module("networkx", "Reading GraphML")
    reader = networkx.readwrite.graphml.GraphMLReader()
    with parsed_by_library(file, "GraphML"), warnings.catch_warnings():
        # networkx warns when it takes an attribute without a type for text, which the format prescribes.
        warnings.simplefilter("ignore")
        content = re.sub(
            rb"<graphml\s*>", f'<graphml xmlns="{reader.NS_GRAPHML}">'.encode(), file.content, count=1
        )
        graphs = list(reader(string=content))
    if len(reader.xml.findall(".//{*}graph")) > len(graphs):
        raise DataError(
            f"{file.name} has graphs nested in nodes, or is not GraphML. Save it as one flat graph."
        )
    for element in reader.xml.findall("{*}graph"):
        counts = Counter(node.get("id") for node in element.findall("{*}node"))
        if repeats := [id for id, count in counts.items() if count > 1]:
            raise DataError(f"{file.name} has more than one node with the id {shown_all(repeats)}.")
    return {str(place): partial(_from_graphml, graph, file.name) for place, graph in enumerate(graphs, 1)}


def _from_graphml(graph: Any, file: str) -> Tables:
    for kind, records in (("node", graph.nodes.values()), ("edge", graph.edges.values())):
        for record in records:
            record.update({**graph.graph.get(f"{kind}_default", {}), **record})
    # igraph numbers the nodes n0, n1, ... and keeps their names in an attribute.
    numbered = list(graph) == [f"n{place}" for place in range(len(graph))]
    return _tables(graph, "name" if numbered else None, file)


def read_gml(file: File, options: Options) -> Contents:
    networkx = optional_module("networkx", "Reading GML")
    # As a multigraph, repeated ties reach tiewise's own rule for them.
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", file.text(options.get("encoding")), count=1)
    with parsed_by_library(file, "GML"):
        graph = networkx.parse_gml(text, label=None)
    label = "label" if any("label" in record for record in graph.nodes.values()) else "name"
    return {"1": partial(_tables, graph, label, file.name)}


def _tables(graph: Any, label: str | None, file: str) -> Tables:
    labels = [record.get(label) for record in graph.nodes.values()]
    ids, usable = identified([None if name is None else str(name) for name in labels], list(graph), file)
    for record in graph.nodes.values() if usable else ():
        del record[label]
    renamed = dict(zip(graph, cells.id_list(map(str, ids)), strict=True))
    tables = graph_tables(optional_module("networkx", "Reading graphs").relabel_nodes(graph, renamed))
    assert tables is not None
    return tables


def graphml_bytes(tables: Tables) -> bytes:
    networkx = optional_module("networkx", "Writing GraphML")
    assert tables.nodes is not None
    nodes, edges = (
        pd.DataFrame({name: list(map(_storable, python_values(table[name]))) for name in table}, dtype=object)
        for table in (tables.nodes, tables.edges)
    )
    content = BytesIO()
    networkx.write_graphml(to_networkx(replace(tables, nodes=nodes, edges=edges)), content)
    return content.getvalue()


def _storable(value: Any) -> Any:
    if isinstance(value, str) and re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", value):
        raise DataError(f"GraphML cannot hold the control characters in {value!r}. Write CSV.")
    return value if isinstance(value, int | float | str | None) else str(value)

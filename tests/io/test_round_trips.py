"""Writing then reading gives the same network, and damaged files give a result or a clear error."""

import csv
import itertools
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tiewise as tw
from tiewise import DataError, DataWarning, Network, read_network, write_network

TEXTS = [
    "NA",
    "007",
    "7",
    "Zoë",
    "a,b",
    'say "hi"',
    "x;y",
    "=1+1",
    "-a",
    "'=b",
    "@c",
    "+1",
    "#tag",
    "a b",
    "<&>",
]
FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)"]


def random_network(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 12))
    ids = rng.choice(TEXTS, n, replace=False).tolist() if seed % 2 else (rng.permutation(n) * 10**8).tolist()
    directed, first = [(True, None), (False, None), (False, n // 2)][seed % 3]
    pairs = itertools.permutations(ids, 2) if directed else itertools.combinations(ids, 2)
    dyads = list(itertools.product(ids[:first], ids[first:]) if first else pairs)
    dyads = [dyads[place] for place in rng.permutation(len(dyads))]
    m = 1 + len(dyads) // 3
    edges = pd.DataFrame(dyads[:m], columns=["source", "target"]).assign(hours=rng.integers(1, 9, m))
    nodes = {
        "id": ids,
        "real": rng.normal(size=n).round(int(rng.integers(1, 14))),
        "flag": rng.random(n) < 0.5,
        "gappy": pd.array([None, *rng.integers(-5, 5, n - 1)], "Int64"),
        "name": ["plain", *rng.choice(TEXTS[1:], n - 1)],
    }
    return Network.from_edges(edges, nodes, directed, bipartite=first, missing=dyads[m : m + seed % 4])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_writing_then_reading_gives_the_same_network(tmp_path, seed):
    net = random_network(seed)
    for suffix in ("csv", "tsv"):
        write_network(net, tmp_path / f"edges.{suffix}", tmp_path / f"nodes.{suffix}")
        assert read_network(tmp_path / f"edges.{suffix}", tmp_path / f"nodes.{suffix}", net.directed) == net
    for suffix in ("xlsx", "graphml"):
        write_network(net, tmp_path / f"net.{suffix}")
        assert read_network(tmp_path / f"net.{suffix}", directed=net.directed) == net
    assert read_network(net.to_networkx()) == read_network(net.to_igraph()) == read_network(net) == net
    matrix = net.to_sparse("hours")
    assert read_network(matrix, net.nodes, net.directed, bipartite=net.bipartite, weight="hours") == net


def test_text_never_becomes_a_spreadsheet_formula(tmp_path):
    net = Network.from_edges([FORMULAS[:2]], {"id": FORMULAS, "=x": FORMULAS, "n": [-1, 2, 3, 4]}, True)
    write_network(net, tmp_path / "edges.csv", tmp_path / "nodes.csv")
    rows = list(csv.reader((tmp_path / "nodes.csv").read_text("utf-8-sig").splitlines()))
    assert rows[:2] == [["id", "'=x", "n"], ["'=1+1", "'=1+1", "-1"]]
    assert all(row[0] == row[1] == f"'{text}" for row, text in zip(rows[1:], FORMULAS, strict=True))
    write_network(net, tmp_path / "net.xlsx")
    book = openpyxl.load_workbook(tmp_path / "net.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert book["nodes"]["A2"].value == "=1+1"


def test_what_a_format_cannot_hold_is_announced(tmp_path):
    florence = tw.datasets.load("flomarriage")
    with pytest.warns(DataWarning) as caught:
        write_network(florence, tmp_path / "edges.csv")
    assert "isolates" in str(caught[0].message)
    assert "'flobusiness' were not written" in str(caught[1].message)
    for path, message in (
        (tmp_path / "a.gml", "must end in"),
        (tmp_path / "no" / "a.xlsx", "cannot be written"),
    ):
        with pytest.raises(DataError, match=message):
            write_network(florence, path)


SAMPLES = {
    "edges.csv": 'Title\nsource,target,weight,na\n1,2,1.5,\n"2",3,2,TRUE\n3,4,1,\n',
    "bare.txt": "1 2\n2 3\n3 1\n",
    "matrix.csv": ";a;b;c\na;0;1;NA\nb;1;;2,5\nc;0;1;0\n",
    "square.csv": "0,1,0,1\n1,0,0,1\n0,0,0,1\n1,1,1,0\n",
    "list.net": '*Vertices 3\n1 "a" 0.1 0.2\n2 "b"\n3 c\n*Arcs :1 "r"\n1 2 2\n*Edgeslist\n2 3\n'
    "*Vector v\n*Vertices 3\n1\n2\n3\n",
    "matrix.net": "*Network x\n*Vertices 3 1\n*Matrix\n1 0\n",
    "matrix.dl": "dl n=2 nm=1 format=fullmatrix diagonal present labels embedded\ndata:\na b\na 0 1\nb 1 0\n",
    "list.dl": "dl nr=2 nc=2 format=edgelist2\nrow labels:\np q\ncol labels:\nx y\ndata:\n1 1 2\n2 2 1\n",
    "graph.gml": 'graph [ directed 1 node [ id 1 label "a" x 1 ] node [ id 2 label "b" ] '
    "edge [ source 1 target 2 w 2 ] ]",
}
TRIALS = 120
PIECES = [
    *',;\t"\n\n 0012-.#%*:=![]',
    "NA",
    "id",
    "source",
    "1e999",
    "é",
    "99999999999999999999",
    "labels",
    "-1",
]
OPTIONS = [
    {},
    {},
    {"header": False},
    {"header": True},
    {"layout": "matrix"},
    {"layout": "lists"},
    {"bipartite": True},
    {"footer": 2},
    {"skip": 1},
    {"loops": "attribute", "repeated": "sum", "unknown": "add", "weight": "weight"},
]


def damaged(text, rng):
    for _ in range(rng.randint(0, 4)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.choice([0, 0, 1, 2, 8, 40]) :]
    return text


@pytest.mark.filterwarnings("ignore::tiewise.DataWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_any_damage_gives_a_sound_network_or_a_data_error(saved, name):
    rng, read = random.Random(name), 0
    for _ in range(TRIALS):
        path = saved(damaged(SAMPLES[name], rng), name)
        nodes = (
            saved(damaged("id,age\n1,3\n2,4\n3,\n4,5\n", rng), "nodes.csv") if rng.random() < 0.3 else None
        )
        try:
            net = read_network(path, nodes, rng.choice([True, False, None]), **rng.choice(OPTIONS))
        except DataError:
            continue
        read += 1
        assert net.ids.is_unique
        assert (np.diff(net.keys(net.ties)) > 0).all()
        assert (net.ties[:, 0] != net.ties[:, 1]).all()
        assert (len(net.nodes), len(net.edges)) == (net.n_nodes, net.n_edges)
    assert read

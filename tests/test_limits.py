"""Each limit that the manual states, at its real size. Were a refusal to come late, memory or time would run out."""

import gzip
import io
import re
import tracemalloc
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tiewise as tw
from tiewise.model import design
from tiewise.sampling import census

flo = tw.datasets.load("flomarriage")
MANUAL = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")


@cache
def ring(n):
    """Every node has a value of its own."""
    ids = np.arange(n)
    edges = pd.DataFrame({"a": ids, "b": (ids + 1) % n})
    return tw.Network.from_edges(edges, pd.DataFrame({"id": ids, "x": np.sqrt(ids)}), directed=False)


def complete(n):
    return tw.Network.from_edges(np.argwhere(~np.eye(n, dtype=bool)), np.arange(n), directed=True)


def swollen():
    """An archive that declares its member's size."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "")
        archive.filelist[0].file_size = 3 * 10**9
    return content.getvalue()


def stats(formula, n=None):
    return lambda _: tw.summary_stats(flo if n is None else ring(n), formula)


def read(name, content):
    def run(folder):
        (folder / name).write_bytes(content())
        tw.read_network(folder / name, directed=True)

    return run


def projection(_):
    people = np.arange(8000)
    nodes = pd.DataFrame({"id": np.arange(8002), "x": np.sqrt(np.arange(8002))})
    net = tw.Network.from_edges(np.c_[people, 8000 + people % 2], nodes, False, bipartite=8000)
    tw.summary_stats(net, "Proj1(~absdiff('x'))")


# The start of the manual's row, the figure in it, and what passes that figure.
CASES = [
    ("Nodes of a frailty", "2,000", lambda _: tw.frailty_ergm(ring(16_000), "edges")),
    (
        "Ties between units",
        "20,000,000",
        lambda _: tw.simulate_iglm(ring(7000), "edges", [5.0], x=None, neighborhood="x", n_jobs=1),
    ),
    ("Nodes of a drawing", "20,000", lambda _: tw.draw(ring(100_000))),
    ("Ties of a drawing", "200,000", lambda _: tw.draw(complete(450))),
    ("Dyads of a network in", "5,000,000", lambda _: tw.hope(tw.ergm(ring(16_000), "edges"))),
    ("Nodes that", "10,000,000", read("a.net", lambda: b"*Vertices 10000001\n*Arcs\n1 2\n")),
    ("Nodes that", "10,000,000", lambda _: tw.read_network(sparse.coo_array((10**9, 10**9)), directed=True)),
    ("Cells of a full", "250,000,000", read("a.dl", lambda: b"dl n=16000 data:\n0\n")),
    ("Cells of a full", "250,000,000", lambda _: ring(16_000).with_covariates(w=ring(16_000))),
    ("Cells of a full", "250,000,000", lambda _: tw.change_stats(ring(100_000), "edges")),
    ("Cells of a full", "250,000,000", lambda _: tw.ergm(ring(100_000), "edges").predict()),
    pytest.param(
        "Bytes that",
        "2,000,000,000",
        read("a.csv.gz", lambda: gzip.compress(bytes(1 << 24)) * 120),
        marks=pytest.mark.slow,
    ),
    ("Bytes that", "2,000,000,000", read("a.zip", swollen)),
    ("Characters", "100,000", stats("edges + " * 12_500 + "edges")),
    ("Levels of nesting", "60", stats("(" * 5000 + "edges" + ")" * 5000)),
    ("Statistics", "10,000", stats("degree(0:10000)")),
    ("Statistics", "10,000", stats("degree(1:6000) + kstar(1:6000)")),
    ("Statistics", "10,000", stats("sociality", 100_000)),
    ("Statistics", "10,000", stats("nodefactor('x')", 100_000)),
    ("Statistics", "10,000", stats("nodematch('x', diff=TRUE)", 100_000)),
    ("Statistics", "10,000", stats("nodefactor('x'):nodefactor('x')", 1000)),
    ("Statistics", "10,000", stats("For(~degree(a + b), a=1:9999, b=1:9999)")),
    ("Values in a vector", "1,000,000", stats("degree(1:1e12)")),
    ("Values in a vector", "1,000,000", stats("edgecov(matrix(0, 1e6, 1e6))")),
    ("Steps of", "100,000", stats("degree(sapply(1:1e5, function(k) k))")),
    ("Cells of a mixing", "1,000,000", stats("nodemix('x')", 16_000)),
    ("Weights in", "50,000,000", projection),
    ("Length of", "32", stats("cycle(33)", 1000)),
    ("Paths", "1e+09", lambda _: tw.summary_stats(tw.datasets.load("kapferer"), "cycle(25)")),
    ("Free dyads", "30", lambda _: tw.ergm(flo, "edges + triangle", "exact")),
    ("Draws", "10,000,000", lambda _: tw.simulate(flo, "edges", [0.0], 10**12)),
    ("Draws", "10,000,000", lambda _: tw.ergm(flo, "edges + triangle", samplesize=10**11)),
    ("Draws", "10,000,000", lambda _: tw.ergm(flo, "edges").gof(nsim=10**11)),
    ("Proposals", "1,000,000,000,000", lambda _: tw.simulate(flo, "triangle", [0.0], interval=10**20)),
    ("Nodes times", "100,000,000", stats("kstar(1:9000)", 100_000)),
    ("Rows of a sheet", "1,048,576", lambda folder: tw.write_network(complete(1025), folder / "a.xlsx")),
    ("Dyads of", "12", lambda _: tw.ergm(flo, "edges").predict_jointly([(1, k) for k in range(2, 15)])),
    ("Levels of a", "1,000", lambda _: tw.mixing_matrix(ring(16_000), "x")),
    ("Nodes of", "500", lambda _: tw.check_term(ring(1000), "edges", np.sum)),
]


@pytest.mark.parametrize(("row", "figure", "exceed"), CASES, ids=map(str, range(len(CASES))))
def test_a_limit_is_stated_and_refuses_before_allocating(row, figure, exceed, tmp_path):
    assert re.search(rf"^\| {row}.*\| {re.escape(figure)} \|", MANUAL, re.MULTILINE)
    tracemalloc.start()
    try:
        with pytest.raises(tw.TiewiseError, match=rf"\b{re.escape(figure)}\b(?!,\d)"):
            exceed(tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


def test_a_simulation_stops_at_the_limit_on_ties():
    assert "| 50,000,000 |" in MANUAL
    with pytest.raises(tw.DegeneracyError, match="passed 50,000,000 ties"):
        tw.simulate(ring(100_000), "edges", [0.0])


@pytest.mark.parametrize(
    ("module", "formula"), [(design, "edges + absdiff('x')"), (census, "triangle + absdiff('x')")]
)
def test_tables_that_grow_stop_at_their_limit(module, formula, monkeypatch):
    assert f"| {module.MOST_VALUES:,} |" in MANUAL
    monkeypatch.setattr(module, "MOST_VALUES", 2000)
    with pytest.raises(tw.DataError, match="the limit is"):
        tw.ergm(ring(2000 if module is design else 6), formula, "exact")

"""Adjacency and affiliation matrices, in files and in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import tiewise as tw
from tiewise import DataError, Network, read_network

pytestmark = pytest.mark.filterwarnings("error")

IDS = ["a", "b", "c"]
VALUES = np.array([[0, 1, 1], [0, 0, 1], [1, 0, 0]])
FRAME = pd.DataFrame(VALUES, IDS, IDS)
NET = Network.from_edges([("a", "b"), ("a", "c"), ("b", "c"), ("c", "a")], IDS, directed=True)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,1,1\nb,0,0,1\nc,1,0,0\n",
        "who;c;a;b\na;1;0;1\nb;1;0;0\nc;0;1;0\n",
        "Advice,,,\n\n,a,b,c\na,,1,1\nb,0,,1\nc,1,0,\n",
        ",a,b,c\na,,1,1\nb,,,1\nc,1,,\n",
        ",a,b,c\na,-,1,1\nb,0,-,1\nc,1,0,-\n",
        '"a" "b" "c"\n"a" NA 1 1\n"b" 0 NA 1\n"c" 1 0 NA\n',
        "a,b,c\n0,1,1\n0,0,1\n1,0,0\n",
        "a,0,1,1\nb,0,0,1\nc,1,0,0\n",
        ",a,b,c\na,FALSE,TRUE,TRUE\nb,FALSE,FALSE,TRUE\nc,TRUE,FALSE,FALSE\n",
    ],
)
def test_labelled_files(saved, text):
    assert read_network(saved(text), directed=True) == NET


@pytest.mark.parametrize(
    "text",
    [
        "0,1,1\n0,0,1\n1,0,0\n",
        "0.0e+00 1.0e+00 1.0e+00\n0.0e+00 0.0e+00 1.0e+00\n1.0e+00 0.0e+00 0.0e+00\n",
        ",1,1\n0,,1\n1,0,\n",
        ",1,2,3\n1,0,1,1\n2,0,0,1\n3,1,0,0\n",
        "1,2,3\n0,1,1\n0,0,1\n1,0,0\n",
        '"","V1","V2","V3"\n"1",0,1,1\n"2",0,0,1\n"3",1,0,0\n',
    ],
)
def test_bare_and_numbered_files(saved, text):
    net = read_network(saved(text), directed=True)
    assert (net.ids.tolist(), net.ties.tolist()) == ([1, 2, 3], NET.ties.tolist())


@pytest.mark.parametrize(
    "source",
    [
        VALUES,
        VALUES.astype(bool),
        VALUES.tolist(),
        pd.DataFrame(VALUES),
        sparse.csr_array(VALUES),
        sparse.coo_matrix(VALUES),
        FRAME,
        FRAME.iloc[::-1],
        FRAME.reset_index(),
        pl.DataFrame(VALUES, IDS),
    ],
)
def test_matrices_in_memory(source):
    assert read_network(source, IDS, directed=True) == NET


def test_an_array_of_pairs_is_an_edge_list():
    assert read_network(NET.ties, range(3), directed=True).ties.tolist() == NET.ties.tolist()


def test_a_real_matrix_with_its_node_table(tmp_path):
    monks = tw.datasets.load("samplike")
    frame = pd.DataFrame(monks.to_sparse("nominations").toarray(), monks.ids, monks.ids).iloc[::-1]
    frame.to_csv(tmp_path / "monks.csv")
    for source in (frame, tmp_path / "monks.csv", monks.to_sparse("nominations")):
        assert read_network(source, monks.nodes, directed=True, weight="nominations") == monks


def test_an_asymmetric_matrix_is_undirected_only_by_a_rule():
    frame = pd.DataFrame(
        [[0, 2, 0, 0], [3, 0, 1, np.nan], [0, 0, 0, 0], [np.nan, 1, 0, 0]], *[list("abcd")] * 2
    )
    with pytest.raises(DataError, match=r"2 for \('a', 'b'\) but 3 for \('b', 'a'\).*symmetrize='either'"):
        read_network(frame, directed=False)
    either, both = (read_network(frame, directed=False, symmetrize=rule) for rule in ("either", "both"))
    assert either.edges.values.tolist() == [["a", "b", 3], ["b", "c", 1], ["b", "d", 1]]
    assert either.missing.values.tolist() == [["a", "d"]]
    assert (both.edges.values.tolist(), both.missing.values.tolist()) == ([["a", "b", 2]], [["b", "d"]])


def test_na_is_unobserved_and_a_blank_among_zeros_is_in_doubt(saved):
    path = saved(",a,b,c\na,0,1,NA\nb,0,0,\nc,1,0,0\n")
    with pytest.raises(DataError, match=r"row 2 and column 3.*blank='absent'"):
        read_network(path, directed=True)
    assert read_network(path, directed=True, blank="absent").missing.values.tolist() == [["a", "c"]]
    assert len(read_network(path, directed=True, blank="unobserved").missing) == 2


def test_nan_in_place_of_every_zero_is_in_doubt():
    pivot = FRAME.where(FRAME > 0)
    with pytest.raises(DataError, match="blank='absent'"):
        read_network(pivot, directed=True)
    assert read_network(pivot, directed=True, blank="absent") == NET


def test_the_diagonal_follows_the_rule_for_loops():
    with pytest.raises(DataError, match=r"\('a', 'a'\).*loops='drop'"):
        read_network(FRAME + np.eye(3), directed=True)
    assert read_network(FRAME + np.eye(3), directed=True, loops="drop") == NET


def test_affiliation_matrices(saved):
    path = saved("person,x,y\np,1,0\nq,1,1\nr,0,0\n")
    expected = Network.from_edges([("p", "x"), ("q", "x"), ("q", "y")], list("pqrxy"), False, bipartite=3)
    with pytest.raises(DataError, match="bipartite=True"):
        read_network(path, directed=False)
    assert read_network(path, bipartite=True) == expected
    assert read_network(pd.read_csv(path, index_col=0), bipartite=True) == expected
    assert (
        read_network(np.array([[1, 0], [1, 1], [0, 0]]), list("pqrxy"), bipartite=3, layout="matrix")
        == expected
    )
    assert read_network(expected.to_sparse(), expected.nodes, bipartite=3) == expected
    mixed = read_network(path, {"id": list("xpyqr"), "size": [1, 2, 3, 4, 5]}, bipartite=True)
    assert mixed == expected.with_attributes(size=[2, 4, 5, 1, 3])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,2,5\n2,3,1\n3,4,2\n", {}, "layout='edges' or layout='matrix'"),
        ("person,x,y\np,yes,0\nq,1,1\nr,0,1\ns,1,0\n", {}, "layout='edges' or layout='matrix'"),
        (",x,y,Total\np,1,0,1\nq,0,1,1\n", {"bipartite": True}, "end in totals"),
        (",a,b,d\na,0,1,1\nb,0,0,1\nc,1,0,0\n", {}, "columns labelled 'd'"),
        (",a,b,c\na,0,1,1\nb,0,0,1\nb,1,0,0\n", {}, "more than one row labelled 'b'"),
        (",a,b,c\na,0,x,1\nb,0,0,1\nc,1,0,0\n", {}, "'x' in row 'a', column 'b'"),
        (",a,b,c\na,0,1,1\nb,0,0,1\nc,1,0,0\n", {"nodes": ["a", "b"]}, "not in the node table: 'c'"),
        (",a,b,c\na,0,1,1\nb,0,0,1\nc,1,0,0\n", {"bipartite": True}, "distinct ids"),
        ("0,1,1\n0,0,1\n1,0,0\n", {"nodes": ["a", "b"]}, "3 nodes must be the rows of the node table"),
        (",5,7,9\n5,,2,3\n7,2,,4\n9,3,4,\n", {}, "labels or values"),
    ],
)
def test_faults_are_named(saved, text, options, message):
    with pytest.raises(DataError, match=message):
        read_network(saved(text), directed=True, **options)


def test_a_large_sparse_matrix_is_never_made_dense():
    n = 200_000
    matrix = sparse.eye_array(n, k=1) + sparse.eye_array(n, k=-1)
    assert read_network(matrix, directed=False).n_edges == n - 1


def test_a_covariate_file_is_aligned_by_label(saved):
    path = saved(";c;b;a\nc;;1,5;2\nb;3;;4\na;5;6;\n", "distance.csv")
    net = read_network(NET.edges, IDS, True, covariates={"distance": path})
    assert net.covariate("distance").tolist() == [[0, 6, 5], [4, 0, 3], [2, 1.5, 0]]

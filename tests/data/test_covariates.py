"""Dyadic covariates arrive in node order, or are refused."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from tiewise import DataError, Network

IDS = ["a", "b", "c", "d"]
NET = Network.from_edges([("a", "b"), ("b", "c")], IDS, directed=False)
M = pd.DataFrame(0.0, IDS, IDS)
M.loc["a", "b"] = M.loc["b", "a"] = 5
REVERSED = M.iloc[::-1, ::-1]


def changed(i, j, value):
    matrix = M.copy()
    matrix.loc[i, j] = value
    return matrix


@pytest.mark.parametrize(
    "source",
    [
        REVERSED,
        M.iloc[::-1],
        REVERSED.reset_index(),
        pl.DataFrame({name: REVERSED[name].to_numpy() for name in REVERSED}),
        M.reindex(index=["z", *IDS], columns=[*IDS, "z"]),
        M.to_numpy(),
        M.to_numpy().tolist(),
        pd.DataFrame(M.to_numpy()),
        sparse.coo_array(M.to_numpy()),
        changed("c", "c", np.nan),
    ],
)
def test_every_form_gives_the_same_array(source):
    matrix = NET.with_covariates(w=source).covariate("w")
    assert np.array_equal(matrix, M)
    assert matrix[tuple(NET.ties.T)].sum() == 5


def test_networks_and_graphs_align_by_id():
    graph = nx.from_pandas_adjacency(REVERSED)
    assert np.array_equal(NET.align(graph), M / 5)
    assert np.array_equal(NET.align(graph, attribute="weight"), M)
    assert np.array_equal(NET.align(Network.from_edges([("b", "a")], IDS[::-1], directed=False)), M / 5)


def test_integer_ids_find_their_labels_in_a_csv_header():
    net = Network.from_edges([(1, 2)], [1, 2], directed=True)
    assert net.align(pd.DataFrame([[0, 3], [4, 0]], [2, 1], ["2", "1"])).tolist() == [[0, 4], [3, 0]]


def test_default_labels_are_refused_where_they_could_be_ids_in_another_order():
    net, frame = Network.from_edges([(1, 0)], [1, 0], directed=True), pd.DataFrame([[0, 3], [4, 0]])
    with pytest.raises(DataError, match="positions or the node ids"):
        net.align(frame)
    assert net.align(frame.rename(index=str)).tolist() == [[0, 4], [3, 0]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (M.iloc[:3, :3], "no row for the nodes 'd'"),
        (M.set_axis(["a", "b", "c", "c"]), "more than one row labelled 'c'"),
        (np.zeros((3, 4)), "is 3 x 4, but the network needs 4 x 4"),
        (np.zeros(4), "rows and columns"),
        (changed("b", "a", 0), r"5 for \('a', 'b'\) but 0 for \('b', 'a'\)"),
        (changed("a", "b", 0), r"0 for \('a', 'b'\) but 5 for \('b', 'a'\)"),
        (changed("c", "d", np.nan), r"nan for the pair \('c', 'd'\)"),
        (changed("c", "d", np.inf), r"inf for the pair \('c', 'd'\)"),
        (M.astype(object).assign(d=[0, 0, "far", 0]), "'far' in row 'c', column 'd'"),
        (Network.from_edges([], IDS, False, missing=[("c", "d")]), r"nan for the pair \('c', 'd'\)"),
        ("w", "matrix of numbers"),
    ],
)
def test_faults_are_named(source, message):
    with pytest.raises(DataError, match=f"'w'.*{message}"):
        NET.with_covariates(w=source)


def test_two_mode_covariates_follow_the_node_table_as_given():
    nodes = pd.DataFrame({"id": ["p", "x", "q", "y", "z"], "mode": [1, 2, 1, 2, 2]})
    block = pd.DataFrame([[1.0, 2, 3], [4, 5, 6]], ["p", "q"], ["x", "y", "z"])
    full = block.reindex(index=nodes["id"], columns=nodes["id"], fill_value=0).to_numpy()
    forms = {"bare": block.to_numpy(), "labelled": block.iloc[::-1], "turned": block.T, "full": full + full.T}
    net = Network.from_edges([("p", "x")], nodes, directed=False, bipartite="mode", covariates=forms)
    assert all(np.array_equal(net.covariate(name), block) for name in forms)
    assert net.subnetwork(["q", "x", "z"]).covariate("full").tolist() == [[4, 6]]


def test_a_matrix_too_large_to_hold_is_refused_before_it_is_made():
    net = Network.from_edges([(0, 1)], range(100_000), directed=False)
    for source in (sparse.eye_array(100_000), net):
        with pytest.raises(DataError, match=r"100,000 x 100,000 matrix of 80\.0 GB"):
            net.align(source)

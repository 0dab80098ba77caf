"""Long tables with a wave column."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise import DataError, DataWarning, read_panel

pytestmark = pytest.mark.filterwarnings("error")


def long(*labels):
    return {"source": ["a", "b"], "target": ["b", "c"], "wave": labels}


def test_a_long_file_gives_the_waves(tmp_path):
    waves = tw.datasets.load("coleman")
    table = pd.concat([net.edges.assign(year=1957 + place) for place, net in enumerate(waves)])
    table[["year", "source", "target"]].iloc[::-1].to_csv(tmp_path / "long.csv", index=False)
    assert read_panel(tmp_path / "long.csv", waves[0].nodes, directed=True, wave="year") == waves
    assert read_panel([net.edges for net in waves], waves[0].nodes, directed=True) == waves


def test_without_a_node_table_everyone_named_is_in_every_wave():
    with pytest.warns(DataWarning, match="isolates"):
        assert [net.n_nodes for net in read_panel(long(1, 2), directed=True)] == [3, 3]


def test_a_long_node_table_says_who_is_present(saved):
    nodes = saved("wave,who,age\n1,a,5\n1,b,6\n2,c,8\n2,b,7\n3,c,9\n", "nodes.csv")
    missing = {"source": ["b"], "target": ["a"], "wave": [1]}
    waves = read_panel(long(1, 2), nodes, directed=True, missing=missing)
    assert [net.nodes.values.tolist() for net in waves] == [
        [["a", 5], ["b", 6]],
        [["c", 8], ["b", 7]],
        [["c", 9]],
    ]
    assert [(net.n_edges, len(net.missing)) for net in waves] == [(1, 1), (1, 0), (0, 0)]


@pytest.mark.parametrize("labels", [(10, 2), ("w10", "w2"), ("2021-01-05", "2020-12-30")])
def test_waves_sort_by_their_numbers(labels):
    assert read_panel(long(*labels), list("abc"), directed=True)[0].ties.tolist() == [[1, 2]]


@pytest.mark.parametrize("labels", [("spring", "autumn"), ("1/2/2020", "2/1/2020")])
def test_other_labels_need_their_order(labels):
    with pytest.raises(DataError, match="waves="):
        read_panel(long(*labels), list("abc"), directed=True)
    assert read_panel(long(*labels), list("abc"), directed=True, waves=labels)[0].ties.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (long(1, None), {}, "no 'wave' in row 1"),
        (long(1, 2), {"wave": "time"}, "no column 'time'"),
        (long(1, 2), {"waves": [1, 3]}, "distinct waves out of 1, 2"),
        (long(1, 2) | {"target": ["b", "b"]}, {}, "In wave 2: .*self-loops"),
    ],
)
def test_faults_are_named(table, options, message):
    with pytest.raises(DataError, match=message):
        read_panel(table, list("abc"), directed=True, **options)


def test_a_tie_that_recurs_across_waves_points_to_read_panel():
    with pytest.raises(DataError, match="read_panel"):
        tw.read_network([{"source": "a", "target": "b", "wave": wave} for wave in (1, 2)], ["a", "b"], True)


def test_an_array_of_waves():
    waves = tw.datasets.load("samplk")
    stacked = np.array([wave.to_sparse().toarray() for wave in waves])
    read = tw.read_panel(stacked, nodes=waves[0].ids, directed=True)
    assert [net.ties.tolist() for net in read] == [wave.ties.tolist() for wave in waves]
    with pytest.raises(tw.DataError, match=r"waves\[0\]"):
        tw.describe(read)

"""Edge lists and node tables in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tiewise as tw
from tiewise import DataError, DataWarning, Network

pytestmark = pytest.mark.filterwarnings("error")
PEOPLE = ["a", "b", "c", "d"]


def rows(net):
    return net.edges.values.tolist()


def valued(*ties, name="hours"):
    return pd.DataFrame(ties, columns=["source", "target", name])


def test_the_node_table_is_the_roster_and_without_it_isolates_are_announced_as_lost():
    mesa = tw.datasets.load("faux.mesa.high")
    assert Network.from_edges(mesa.edges, mesa.nodes, directed=False).n_nodes == 205
    with pytest.warns(DataWarning, match="isolates cannot be known.* 148 nodes") as caught:
        assert Network.from_edges(mesa.edges, directed=False).n_nodes == 205 - 57
    assert caught[0].filename == __file__


def test_the_node_table_fixes_the_order_and_ties_are_sorted_positions():
    net = Network.from_edges(valued(("a", "b", 1), ("a", "c", 2)), ["c", "b", "a"], directed=False)
    assert net.ties.tolist() == [[0, 2], [1, 2]]
    assert rows(net) == [["c", "a", 2], ["b", "a", 1]]


@pytest.mark.parametrize("ids", [[2, 9, 10], [-5, 3, 10**15], ["a", "b", "c"], [1, 2, "x"]])
def test_without_a_node_table_the_order_of_rows_has_no_effect(ids):
    ties = [(ids[2], ids[0]), (ids[1], ids[2])]
    with pytest.warns(DataWarning):
        net, other = (Network.from_edges(order, directed=True) for order in (ties, ties[::-1]))
    assert net.ids.tolist() == ids
    assert net == other


@pytest.mark.parametrize("directed", [None, "no", 1])
def test_direction_is_never_guessed(directed):
    with pytest.raises(DataError, match="directed=True or directed=False"):
        Network.from_edges([("a", "b")], PEOPLE, directed)


def test_ids_match_by_spelling_across_types():
    net = Network.from_edges([(7.0, "007"), (8.0, "7")], ["7", "007", "8"], directed=True)
    assert rows(net) == [["7", "007"], ["8", "7"]]


def test_ties_listed_both_ways_name_their_rows_and_the_options():
    ties = [("a", "b"), ("c", "d"), ("b", "a")]
    with pytest.raises(
        DataError, match=r"both ways.*row 0 \('a', 'b'\), row 2 \('b', 'a'\).*repeated='merge'"
    ):
        Network.from_edges(ties, PEOPLE, directed=False)
    assert Network.from_edges(ties, PEOPLE, directed=False, repeated="merge").n_edges == 2
    assert Network.from_edges(ties, PEOPLE, directed=True).n_edges == 3


@pytest.mark.parametrize(("rule", "expected"), [("sum", [7, 1]), ("max", [5, 1])])
def test_repeats_combine_their_numbers(rule, expected):
    ties = valued(("a", "b", 2), ("c", "d", 1), ("a", "b", 5))
    assert Network.from_edges(ties, PEOPLE, directed=True, repeated=rule).edges["hours"].tolist() == expected


def test_sums_neither_overflow_nor_pass_over_a_blank():
    small = valued(("a", "b", 100), ("a", "b", 100)).astype({"hours": np.int8})
    assert rows(Network.from_edges(small, PEOPLE, True, repeated="sum")) == [["a", "b", 200]]
    blank = valued(("a", "b", 1), ("a", "b", np.nan))
    assert Network.from_edges(blank, PEOPLE, True, repeated="sum").edges["hours"].isna().all()


def test_repeats_can_be_counted():
    net = Network.from_edges([("a", "b"), ("c", "d"), ("b", "a")], PEOPLE, directed=False, repeated="count")
    assert rows(net) == [["a", "b", 2], ["c", "d", 1]]


def test_merging_refuses_to_choose_between_values():
    with pytest.raises(DataError, match="disagree on 'hours': rows 0, 1"):
        Network.from_edges(valued(("a", "b", 2), ("a", "b", 5)), PEOPLE, directed=True, repeated="merge")


def test_loops_are_refused_dropped_or_kept_as_an_attribute():
    ties = valued(("a", "b", 1), ("c", "c", 4))
    with pytest.raises(DataError, match=r"row 1 \('c', 'c'\).*loops='drop'.*loops='attribute'"):
        Network.from_edges(ties, PEOPLE, directed=True)
    assert rows(Network.from_edges(ties, PEOPLE, directed=True, loops="drop")) == [["a", "b", 1]]
    kept = Network.from_edges(ties, PEOPLE, directed=True, loops="attribute")
    assert kept.attribute("loop").tolist() == [False, False, True, False]
    assert kept.attribute("loop_hours").tolist() == [pd.NA, pd.NA, 4, pd.NA]


def test_unknown_ids_are_refused_added_or_dropped():
    ties, nodes = [("a", "b"), ("b", "z")], pd.DataFrame({"id": ["a", "b"], "code": [2**60 + 1, 3]})
    with pytest.raises(DataError, match=r"'z' \(row 1\).*unknown='add'"):
        Network.from_edges(ties, nodes, directed=True)
    assert Network.from_edges(ties, nodes, directed=True, unknown="drop").n_edges == 1
    added = Network.from_edges(ties, nodes, directed=True, unknown="add")
    assert added.attribute("code").tolist() == [2**60 + 1, 3, pd.NA]


@pytest.mark.parametrize("blank", [np.nan, None, pd.NA, ""])
def test_a_blank_in_the_na_column_is_not_a_flag(blank):
    ties = valued(("a", "b", True), ("b", "c", blank), ("c", "d", blank), name="na")
    net = Network.from_edges(ties, PEOPLE, directed=False)
    assert net.missing.values.tolist() == [["a", "b"]]
    assert repr(net) == "<Network: undirected, 4 nodes, 2 edges, 1 unobserved dyad>"


def test_a_zero_weight_needs_the_users_word():
    ties = valued(("a", "b", 2), ("b", "c", 0), ("c", "d", np.nan), name="weight")
    with pytest.raises(DataError, match=r"'weight' is 0 in row 1.*weight='weight'.*weight=False"):
        Network.from_edges(ties, PEOPLE, directed=True)
    assert Network.from_edges(ties, PEOPLE, directed=True, weight=False).n_edges == 3
    net = Network.from_edges(ties, PEOPLE, directed=True, weight="weight")
    assert (rows(net), net.missing.values.tolist()) == ([["a", "b", 2]], [["c", "d"]])


def test_a_table_of_all_dyads_is_not_taken_for_a_complete_network():
    dyads = valued(*[(i, j, int(i + j == "ab")) for i in PEOPLE for j in PEOPLE], name="friends")
    with pytest.raises(DataError, match="weight='friends'"):
        Network.from_edges(dyads, PEOPLE, directed=True)
    assert Network.from_edges(dyads, PEOPLE, directed=True, weight="friends").n_edges == 1


def test_unobserved_dyads_are_distinct_and_never_ties():
    net = Network.from_edges([("a", "b")], PEOPLE, directed=False, missing=[("d", "c"), ("c", "d")])
    assert net.unobserved.tolist() == [[2, 3]]
    with pytest.raises(DataError, match=r"also marked as unobserved: row 0 \('a', 'b'\)"):
        Network.from_edges([("a", "b")], PEOPLE, directed=False, missing=[("b", "a")])


def test_two_modes_by_column_by_count_or_by_end():
    nodes = pd.DataFrame({"id": ["p", "x", "q", "y"], "kind": ["person", "event", "person", "event"]})
    net = Network.from_edges([("x", "q"), ("p", "y")], nodes, directed=False, bipartite="kind")
    assert (net.ids.tolist(), net.bipartite, net.n_dyads) == (["p", "q", "x", "y"], 2, 4)
    assert rows(net) == [["p", "y"], ["q", "x"]]
    assert net == Network.from_edges(net.edges, net.nodes, directed=False, bipartite=2)
    assert net == Network.from_edges(net.edges, nodes, directed=False, bipartite=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bipartite": 2}, r"same mode in row 0 \('a', 'b'\)"),
        ({"bipartite": 4}, "1 to 3"),
        ({"bipartite": "kind"}, "no column 'kind'"),
        ({"bipartite": True}, "mode cannot be told: 'c', 'd'"),
        ({"bipartite": 1, "directed": True}, "two-mode network is undirected"),
        ({"nodes": ["a", "b", "a"]}, "'a' more than once, in rows 0, 2"),
        ({"nodes": ["a", "b", None]}, "no node id in row 2"),
        ({"nodes": [1.0, 2.0**60]}, "too large to be exact"),
        ({"nodes": pd.DataFrame({"age": [3, 4], "id": ["a", "b"]})}, "Put id first"),
        ({"edges": pd.DataFrame({"target": ["a"], "source": ["b"]})}, "sender first"),
        ({"edges": pd.DataFrame({"w": [1], "source": ["a"], "target": ["b"]})}, "source and target first"),
        ({"edges": [("a", np.nan)]}, "no node id in row 0"),
        ({"edges": ["a", "b"]}, "two columns"),
        ({"edges": "edges.csv"}, "read_network"),
        ({"nodes": pd.DataFrame({"id": ["a", "b"], "twin": ["b", "a"]}).set_index("id")}, "reset_index"),
        ({"edges": 3}, "data frame or a list"),
        ({"edges": [], "nodes": None}, "no nodes"),
        ({"edges": valued(("a", "b", "yes"), name="na")}, "'yes' in row 0"),
        ({"loops": True}, "loops= takes one of"),
        ({"weight": "w"}, "No edge column is named 'w'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(DataError, match=message):
        Network.from_edges(**{"edges": [("a", "b")], "nodes": PEOPLE, "directed": False, **arguments})


def test_polars_keeps_large_integers_nulls_and_category_order():
    big = 2**60 + 1
    nodes = pl.DataFrame(
        {
            "id": [big, big + 1],
            "code": [big, None],
            "score": [1.0, float("nan")],
            "rank": pl.Series(["low", "high"], dtype=pl.Enum(["low", "high"])),
        }
    )
    net = Network.from_edges(pl.LazyFrame({"from": [big + 1], "to": [big]}), nodes, directed=True)
    assert rows(net) == [[big + 1, big]]
    assert net.attribute("code").tolist() == [big, pd.NA]
    assert net.attribute("score").isna().tolist() == [False, True]
    assert net.attribute("rank").cat.categories.tolist() == ["low", "high"]


def test_pairs_stay_distinct_past_32_bits():
    n = 100_000
    net = Network.from_edges([(n - 1, n - 2), (n - 2, n - 1)], range(n), directed=True)
    assert (net.ties.tolist(), net.n_dyads) == ([[n - 2, n - 1], [n - 1, n - 2]], n * (n - 1))

"""What a network offers once it is built."""

import copy
import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise import DataError, Network


def build(**changes):
    arguments = {
        "edges": pd.DataFrame({"source": ["a", "c", "d"], "target": ["b", "a", "c"], "hours": [1, 2, 3]}),
        "nodes": pd.DataFrame({"id": ["a", "b", "c", "d"], "age": [30, 40, 50, 60]}),
        "directed": True,
        "missing": [("b", "c"), ("a", "d")],
        "covariates": {"w": np.arange(16.0).reshape(4, 4)},
    }
    return Network.from_edges(**arguments | changes)


def test_nothing_passed_in_or_handed_out_can_change_it():
    edges, nodes, matrix = build().edges, build().nodes, np.arange(16.0).reshape(4, 4)
    net = build(edges=edges, nodes=nodes, covariates={"w": matrix})
    for table in (edges, nodes, net.edges, net.nodes):
        table.iloc[0] = table.iloc[1]
    matrix[:] = 0
    ages = net.attribute("age")
    ages[0] = 0
    assert net == build()
    with pytest.raises(dataclasses.FrozenInstanceError):
        net.directed = False
    with pytest.raises(TypeError):
        net.covariates["v"] = matrix


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_copies_are_equal_and_as_immutable(copied):
    net = copied(build())
    assert net == build()
    assert hash(net) == hash(build())
    for array in (net.ties, net.unobserved, net.covariate("w")):
        with pytest.raises(ValueError, match="read-only"):
            array[0, 0] = 1


@pytest.mark.parametrize(
    "changes",
    [
        {"edges": build().edges.iloc[:2]},
        {"edges": build().edges.assign(hours=9)},
        {"nodes": build().nodes.assign(age=9)},
        {"nodes": build().nodes.iloc[::-1]},
        {"missing": None},
        {"covariates": None},
        {"covariates": {"w": np.ones((4, 4))}},
    ],
)
def test_any_difference_in_content_makes_networks_unequal(changes):
    assert build(**changes) != build()


def test_a_subnetwork_keeps_all_that_concerns_its_nodes():
    part = build().subnetwork(["d", "a", "c"])
    assert part.nodes.values.tolist() == [["a", 30], ["c", 50], ["d", 60]]
    assert part.edges.values.tolist() == [["c", "a", 2], ["d", "c", 3]]
    assert part.missing.values.tolist() == [["a", "d"]]
    assert part.covariate("w").tolist() == [[0, 2, 3], [8, 10, 11], [12, 14, 15]]


def test_a_simulated_network_has_subnetworks_too():
    net = build().with_ties(np.array([[3, 0], [1, 0]]))
    assert net.subnetwork(["a", "d"]).edges.values.tolist() == [["d", "a"]]


@pytest.mark.parametrize(
    ("ids", "message"),
    [(["a", "z"], "'z'"), ([], "at least one"), ([True] * 4, r"ids\[mask\]"), ("ab", "list")],
)
def test_a_subnetwork_needs_ids(ids, message):
    with pytest.raises(DataError, match=message):
        build().subnetwork(ids)


def test_attributes_are_added_by_id_or_in_order():
    net, by_id = build(), {"d": 4, "c": 3, "b": 2, "a": 1}
    table = pd.DataFrame({"who": list(by_id), "table": list(by_id.values())})
    more = net.with_attributes(table, dict=by_id, series=pd.Series(by_id), age=net.attribute("age") // 10 - 2)
    assert more.attribute_names == ["age", "table", "dict", "series"]
    assert all(more.attribute(name).tolist() == [1, 2, 3, 4] for name in more.attribute_names)
    assert more.without_attributes("table", "dict", "series").with_attributes(age=[30, 40, 50, 60]) == net


@pytest.mark.parametrize(
    ("values", "message"), [({"a": 1}, "nothing for the nodes 'b'"), ([1], "each of the 4")]
)
def test_an_attribute_must_cover_every_node(values, message):
    with pytest.raises(DataError, match=message):
        build().with_attributes(x=values)


def test_the_sparse_matrix_marks_unobserved_dyads():
    expected = [[0, 1, 0, np.nan], [0, 0, np.nan, 0], [2, 0, 0, 0], [0, 0, 3, 0]]
    assert np.array_equal(build().to_sparse("hours").toarray(), expected, equal_nan=True)
    assert tw.datasets.load("flomarriage").to_sparse().sum() == 40


def test_the_display_names_what_the_network_carries():
    assert repr(build()) == (
        "<Network: directed, 4 nodes, 3 edges, 2 unobserved dyads; "
        "node attributes: age; edge attributes: hours; covariates: w>"
    )
    assert "age, &lt;b&gt;" in build().with_attributes(**{"<b>": range(4)})._repr_html_()

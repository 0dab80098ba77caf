import networkx as nx
import numpy as np
import pytest

import tiewise as tw
from tests import shared

mesa, samplike, davis = map(tw.datasets.load, ["faux.mesa.high", "samplike", "davis"])
MIXING = [
    case for case in shared.reference("interpretation").get("cases", []) if case["kind"] == "mixingmatrix"
]


def test_description_agrees_with_networkx():
    found, graph = tw.describe(samplike), samplike.to_networkx()
    assert found["density"] == pytest.approx(nx.density(graph))
    assert found["mean distance"] == pytest.approx(nx.average_shortest_path_length(graph))
    assert found["longest distance"] == nx.diameter(graph)
    assert found["largest in-degree"] == max(degree for _, degree in graph.in_degree)
    assert "Turks (7)" in repr(found)


def test_degree_tables_count_each_mode():
    table = tw.degree_table(davis)
    assert table.sum().to_dict() == {"b1degree": 18, "b2degree": 14}
    assert (table.index @ table).tolist() == [89, 89]


@pytest.mark.parametrize("nodes", [["a"], ["a", "b", "c"]])
def test_networks_without_ties(nodes):
    net = tw.Network.from_edges([], nodes=nodes, directed=False)
    assert tw.describe(net)["isolates"] == len(nodes)
    assert "isolates" in tw.describe(net)._repr_html_()
    assert tw.describe(net).plot().to_svg()
    assert tw.draw(net).to_svg()


def test_mixing_by_race():
    found = tw.mixing_matrix(mesa, "Race")
    assert found.to_frame().loc["Hisp"].tolist() == [8, 53, 41, 1, 22]
    assert {("Black", "Black"), ("Other", "Other")} < {*found.empty}
    assert np.triu(found.dyads).sum() == mesa.n_dyads
    assert "Black with Black" in repr(found)


@pytest.mark.parametrize("case", MIXING, ids=lambda case: case["id"])
def test_mixing_matches_r(case):
    frame = tw.mixing_matrix(shared.network(case["network"]), case["attribute"]).to_frame()
    assert ([*frame.index], [*frame.columns], frame.to_numpy().tolist()) == (
        case["rows"],
        case["columns"],
        case["values"],
    )


def test_mixing_keeps_missing_values_and_leaves_out_unobserved_dyads():
    net = tw.Network.from_edges([(1, 2), (3, 4)], [1, 2, 3, 4], True, missing=[(2, 1), (1, 3)])
    found = tw.mixing_matrix(net.with_attributes(g=["a", "a", "b", None]), "g")
    assert [*found.ties.index] == ["a", "b", "(missing)"]
    assert found.ties.to_numpy().tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 0]]
    assert found.dyads.to_numpy().tolist() == [[1, 1, 2], [2, 0, 1], [2, 1, 0]]
    assert ("b", "b") not in found.empty


def test_drawing_has_a_legend_and_keeps_ties_short():
    figure = tw.draw(mesa, "Grade")
    assert [label.get_text() for label in figure.legends[0].get_texts()] == [*map(str, range(7, 13))]
    ties, nodes = figure.axes[0].collections
    lengths = [np.linalg.norm(a - b) for a, b in ties.get_segments()]
    assert len(np.unique(nodes.get_offsets(), axis=0)) == mesa.n_nodes
    assert np.mean(lengths) < np.ptp(nodes.get_offsets()) / 15


def test_refusals():
    with pytest.raises(tw.DataError, match="Did you mean 'Race'"):
        tw.mixing_matrix(mesa, "race")
    with pytest.raises(tw.DataError, match="no order"):
        tw.mixing_matrix(mesa, "Race", "Sex")
    with pytest.raises(tw.DataError, match="subnetwork"):
        tw.draw(tw.Network.from_edges([], nodes=[*range(30_000)], directed=False))

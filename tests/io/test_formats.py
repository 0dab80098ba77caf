"""Pajek, UCINET DL, GraphML and GML files, and graph objects."""

import igraph
import networkx as nx
import pytest

import tiewise as tw
from tiewise import DataError, DataWarning, Network, read_network
from tiewise.io import as_network

pytestmark = pytest.mark.filterwarnings("error")

IDS = ["a", "b c", "d", "alone"]
ARCS = Network.from_edges([("a", "b c"), ("a", "d"), ("d", "a")], IDS, directed=True)
VERTICES = '*Vertices 4\n1 "a"\n2 "b c"\n3 d\n4 "alone"\n'
LABELS = 'labels:\na,"b c"\nd alone\n'


@pytest.mark.parametrize(
    "ties",
    [
        "*Arcs\n1 2\n1 3\n3 1\n*Edges\n",
        "*arcslist\n1 2 3\n3 1\n4\n",
        "% a remark\n*Arcs\n1 2 c Blue\n\n*Edges\n1 3\n",
        "*Matrix\n0 1 1 0\n0 0 0 0\n1 0 0 0\n0 0 0 0\n",
    ],
)
def test_pajek_arcs(saved, ties):
    assert read_network(saved(VERTICES + ties, "a.net")) == ARCS


def test_pajek_without_labels_with_weights_and_two_modes(saved):
    net = read_network(saved("*Vertices 5 2\n*Arcs\n*Edges\n1 3 2.5\n2 4\n", "a.net"))
    assert (net.n_nodes, net.bipartite, net.edges.values.tolist()) == (5, 2, [[1, 3, 2.5], [2, 4, 1]])
    assert read_network(saved("*Vertices 5 2\n*Matrix\n2.5 0 0\n0 1 0\n", "a.net")) == net


def test_pajek_nodes_with_one_label_stay_apart(saved):
    with pytest.warns(DataWarning, match="more than one node is labelled 'x'"):
        net = read_network(saved('*Vertices 2\n1 "x" 0.1 0.2\n2 "x" 0.3 0.4 ic Red\n*Edges\n1 2\n', "a.net"))
    assert net.nodes.values.tolist() == [[1, "x", 0.1, 0.2], [2, "x", 0.3, 0.4]]


def test_a_pajek_project_with_relations_and_a_partition(saved):
    relations = '*Arcs :1 "advice"\n1 2\n1 3\n3 1\n*Arcs :2 "trust"\n2 1\n'
    path = saved(
        f"*Network class\n{VERTICES}{relations}*Partition sex.clu\n*Vertices 4\n1\n2\n2\n1\n", "a.paj"
    )
    with pytest.raises(DataError, match=r"'advice', 'trust'\. Choose with name="):
        read_network(path)
    assert read_network(path, name="advice") == ARCS.with_attributes(sex=[1, 2, 2, 1])


@pytest.mark.parametrize(
    "text",
    [
        f"DL N=4\n{LABELS}DATA:\n0 1 1 0\n0 0 0 0\n1 0 0 0 0 0 0 0\n",
        f"dl n = 4, format = fullmatrix diagonal absent\n{LABELS}data:\n1 1 0\n0 0 0\n1 0 0\n0 0 0\n",
        'dl n=4 labels embedded data:\na "b c" d alone\na 0 1 1 0\n"b c" 0 0 0 0\nd 1 0 0 0\nalone 0 0 0 0\n',
        f"dl nr=4 nc=4\nrow {LABELS}column {LABELS}data:\n0 1 1 0\n0 0 0 0\n1 0 0 0\n0 0 0 0\n",
        f"dl n=4 format=edgelist1\n{LABELS}data:\n1 2\n1 3\n3 1\n",
        f'dl n=4 format=edgelist1\n{LABELS}labels embedded:\ndata:\na "b c"\na d\nd a\n',
        'dl n=4 format=nodelist1 labels embedded\ndata:\na "b c" d\nd a\nalone\n',
    ],
)
def test_dl_layouts(saved, text):
    assert read_network(saved(text, "a.txt"), directed=True) == ARCS


def test_dl_halves_and_missing_values(saved):
    upper = read_network(saved("dl n=3 format=upperhalf diagonal=absent data:\n2 0\n1e38\n", "a.dl"))
    assert (upper.edges.values.tolist(), upper.missing.values.tolist()) == ([[1, 2, 2]], [[2, 3]])
    assert read_network(saved("dl n=3 format=lowerhalf data:\n0\n2 0\n0 . 0\n", "a.dl")) == upper
    assert (
        read_network(saved("dl n=3 format=el1 data:\n1 2 2\n1 3 0\n2 3 .\n", "a.dl"), directed=False) == upper
    )


@pytest.mark.parametrize(
    "text",
    [
        "dl nr=2 nc=3\nrow labels:\np q\ncol labels:\nx y z\ndata:\n1 1 0\n0 0 1\n",
        "dl nr=2 nc=3 format=edgelist2 labels embedded data:\np x\np y\nq z\n",
        "dl nr=2 nc=3 format=nodelist2\nrow labels:\np q\ncol labels:\nx y z\ndata:\n1 1 2\n2 3\n",
    ],
)
def test_dl_two_modes(saved, text):
    expected = Network.from_edges([("p", "x"), ("p", "y"), ("q", "z")], list("pqxyz"), False, bipartite=2)
    assert read_network(saved(text, "a.dl")) == expected


@pytest.mark.parametrize("data", ["data:\n0 1 0 0\n0 0 1 0\n", "format=el1 data:\n1 2\n!\n2 1\n"])
def test_dl_with_several_matrices(saved, data):
    path = saved(f"dl n=2 nm=2 {data}".replace("data:", "\nmatrix labels:\nt1 t2\ndata:"), "a.dl")
    assert [net.ties.tolist() for net in tw.read_panel(path, directed=True)] == [[[0, 1]], [[1, 0]]]
    assert read_network(path, directed=True, name="t2").ties.tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.net", "*Vertices 2\n*Arcs\n1 3\n", "Line 3.*node 3, but the nodes are numbered 1 to 2"),
        ("a.net", "*Vertices 2\n*Arcs\n1 2\n2 2\n", r"self-loops.*line 4 \(2, 2\)"),
        ("a.net", "*Vertices 2\n*Arcs\n1 2 1,5\n", "Line 3.*no number"),
        ("a.net", "*Vertices 2\n*Arcs\n1 2 1 [1-3]\n", "time span"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1 0\n", "3 values, not 2 x 2"),
        ("a.net", "*Vertices 9999999999\n", "up to 10,000,000"),
        ("a.net", "*Vertices 2\n*Edges\n1 2\n", "records an undirected network"),
        ("a.dl", "dl n=2 data:\n0 1 0\n", "3 items of data.*calls for 4"),
        ("a.dl", "dl n=900000 data:\n0\n", "the limit is"),
        ("a.dl", "dl n=3 format=el1 labels embedded data:\na b\n", "3 nodes but has 2"),
        ("a.dl", "dl n=2 format=blockmatrix data:\n", "not read"),
        ("a.gml", "graph [ node [", "cannot be read as GML"),
        ("a.graphml", "<graphml", "cannot be read as GraphML"),
        ("a.graphml", '<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', "more than one node"),
        ("a.graphml", '<graphml><graph><node id="a"><graph/></node></graph></graphml>', "nested"),
        ("a.xlsx", "source,target", "cannot be read as an xlsx"),
        ("a.xls", "x", "Save a.xls as"),
    ],
)
def test_faults_are_named(saved, name, text, message):
    with pytest.raises(DataError, match=message):
        read_network(saved(text, name), directed=True)


def test_graphml_defaults_fill_in_attributes(saved):
    text = (
        '<graphml><key id="k" for="node" attr.name="age" attr.type="int"><default>9</default></key>'
        '<graph edgedefault="directed"><node id="7"/><node id="007"><data key="k">4</data></node>'
        '<edge source="007" target="7"/></graph></graphml>'
    )
    net = read_network(saved(text, "a.graphml"))
    assert (net.nodes.values.tolist(), net.ties.tolist()) == ([["7", 9], ["007", 4]], [[1, 0]])


def test_gml_repeats_follow_the_rule(saved):
    path = saved(
        "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] edge [ source 2 target 1 ] ]", "a.gml"
    )
    with pytest.raises(DataError, match="repeated='merge'"):
        read_network(path)
    assert read_network(path, repeated="count").edges.values.tolist() == [[1, 2, 2]]


@pytest.mark.parametrize("suffix", ["graphml", "gml", "net"])
def test_files_that_igraph_and_networkx_write(tmp_path, suffix):
    graph, path = ARCS.to_igraph(), tmp_path / f"a.{suffix}"
    if suffix == "net":
        graph.vs["id"] = graph.vs["name"]
    graph.write(str(path))
    assert read_network(path) == ARCS
    {"graphml": nx.write_graphml, "gml": nx.write_gml, "net": nx.write_pajek}[suffix](
        ARCS.to_networkx(), path
    )
    net = read_network(path)
    assert (net.ids.tolist(), net.ties.tolist()) == (IDS, ARCS.ties.tolist())


def test_graph_objects_keep_isolates_attributes_and_modes():
    karate = nx.karate_club_graph()
    karate.add_node("guest")
    net = as_network(karate)
    assert (net.n_nodes, net.n_edges, net.edges["weight"].sum()) == (35, 78, karate.size("weight"))
    assert net.attribute("club").isna().sum() == 1
    assert as_network(nx.davis_southern_women_graph()).bipartite == 18
    assert as_network(igraph.Graph.Full_Bipartite(2, 3)).bipartite == 2
    assert as_network(nx.grid_2d_graph(2, 2)).positions([(1, 0)]).tolist() == [2]
    assert as_network(net) is net


def test_an_igraph_type_that_ties_ignore_is_only_an_attribute():
    net = as_network(igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"type": [0, 0, 1]}))
    assert (net.bipartite, net.attribute_names) == (None, ["type"])


def test_graphs_that_need_a_rule_point_to_read_network():
    graph = nx.MultiGraph([(1, 2), (1, 2)])
    with pytest.raises(DataError, match=r"repeated='merge'.*read_network"):
        as_network(graph)
    assert read_network(graph, repeated="merge").n_edges == 1
    with pytest.raises(DataError, match=r"not DataFrame.*read_network"):
        as_network(ARCS.edges)


def test_a_node_table_joins_a_graphs_own_attributes():
    graph = ARCS.with_attributes(age=[1, 2, 3, 4]).to_networkx()
    net = read_network(graph, {"id": IDS[::-1], "rank": [4, 3, 2, 1]})
    assert net.ids.tolist() == IDS[::-1]
    assert net.attribute("age").tolist() == net.attribute("rank").tolist()
    with pytest.raises(DataError, match="disagree on 'age'"):
        read_network(graph, {"id": IDS, "age": [4, 3, 2, 1]})

"""Networks that keep their self-loops: in and out of files, described, and refused where loops mean nothing."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.cli import main
from tiewise.descriptions.panels import standard_panels
from tiewise.descriptions.snapshot import Snapshot

ROWS = [("a", "a"), ("a", "b"), ("b", "c"), ("c", "c"), ("a", "c")]
NODES = pd.DataFrame({"id": [*"abcd"], "g": [*"xxyy"]})
RUN = {"seed": 1, "n_jobs": 1}


def small(directed=True, **options):
    return tw.Network.from_edges(ROWS, NODES, directed, loops="keep", **options)


@pytest.fixture(scope="module")
def monks():
    return tw.datasets.load("samplike").with_loops("cloisterville")


def test_the_error_offers_to_keep_them():
    with pytest.raises(tw.DataError, match=r"\('a', 'a'\).*loops='keep'"):
        tw.Network.from_edges(ROWS, NODES, True)
    with pytest.raises(tw.DataError, match="two-mode network has no self-loops"):
        tw.Network.from_edges([("a", "b")], directed=False, bipartite=True, loops="keep")


@pytest.mark.parametrize(("directed", "n_dyads"), [(True, 16), (False, 10)])
def test_loops_are_ties_and_dyads(directed, n_dyads):
    net = small(directed)
    assert (net.n_edges, net.n_loops, net.n_dyads) == (5, 2, n_dyads)
    assert "5 edges (2 self-loops)" in repr(net)
    assert net.to_sparse().diagonal().tolist() == [1, 0, 1, 0]
    assert net.subnetwork(["a", "b"]).n_loops == 1
    assert net.without_loops() == tw.Network.from_edges(ROWS, NODES, directed, loops="drop")
    marked = tw.Network.from_edges(ROWS, NODES, directed, loops="attribute")
    assert marked.with_loops("loop").without_attributes("loop") == net
    assert net.without_loops().with_loops() != net.without_loops()


def test_with_loops_needs_flags_and_a_network_without_any():
    with pytest.raises(tw.DataError, match="'g' must be TRUE or FALSE"):
        small().without_loops().with_loops("g")
    with pytest.raises(tw.DataError, match="already"):
        small().with_loops()


@pytest.mark.parametrize("directed", [True, False])
def test_round_trips(directed, tmp_path):
    net = small(directed, missing=[("b", "b")])
    for name in ("net.graphml", "net.xlsx"):
        tw.write_network(net, tmp_path / name)
        assert tw.read_network(tmp_path / name, directed=directed, loops="keep") == net
    tw.write_network(net, tmp_path / "edges.csv", tmp_path / "nodes.csv")
    assert tw.read_network(tmp_path / "edges.csv", tmp_path / "nodes.csv", directed, loops="keep") == net
    for source in (net.to_networkx(), net.to_igraph()):
        assert tw.read_network(source, loops="keep") == net
    assert tw.read_network(net.to_sparse().toarray(), NODES, directed, loops="keep") == net
    net.save(tmp_path / "net.tiewise")
    assert tw.load(tmp_path / "net.tiewise") == net


def test_a_covariate_needs_its_diagonal():
    with pytest.raises(tw.DataError, match=r"is nan for the pair \('a', 'a'\)"):
        small(covariates={"w": np.where(np.eye(4), np.nan, 1)})


@pytest.mark.parametrize("directed", [True, False])
def test_descriptions(directed):
    net = small(directed)
    with_loops, without = tw.describe(net), tw.describe(net.without_loops())
    assert (with_loops["self-loops"], with_loops["density"]) == (2, 5 / net.n_dyads)
    for name in ["transitivity", "mean distance", "share of pairs with a path", *["reciprocity"] * directed]:
        assert with_loops[name] == without[name]
    graph = net.to_networkx()
    degrees = [degree for _, degree in (graph.in_degree if directed else graph.degree)]
    assert tw.degree_table(net).iloc[:, 0].tolist() == np.bincount(degrees).tolist()
    assert nx.number_of_selfloops(graph) == 2
    mixing = tw.mixing_matrix(net, "g")
    assert np.diag(mixing.ties).tolist() == [2, 1]
    assert np.diag(mixing.dyads).tolist() == [3 + directed] * 2


@pytest.mark.parametrize("name", ["samplike", "flomarriage"])
def test_loops_change_no_panel_but_the_degrees(name):
    plain = tw.datasets.load(name)
    looped = plain.with_attributes(odd=np.arange(plain.n_nodes) % 2).with_loops("odd")
    for key, panel in standard_panels(plain).items():
        counts = standard_panels(looped)[key].count(Snapshot(looped, looped.ties))
        assert np.array_equal(counts, panel.count(Snapshot(plain, plain.ties))) != key.endswith("degree")


@pytest.mark.parametrize("family", [tw.ergm, tw.tapered_ergm])
def test_the_methods_of_a_fit(monks, family, tmp_path):
    fit = family(monks, "edges + loops + mutual", **RUN)
    assert fit.n_obs == 18**2
    assert fit.simulate(200, "stats", **RUN)["loops"].mean() == pytest.approx(6, abs=0.7)
    gof = fit.gof(**RUN)
    assert gof["loops"].loc["loops", "observed"] == 6
    assert gof["espartners"]["observed"].sum() == 88
    assert gof["distance"]["observed"].sum() == 18 * 17
    assert len(fit.predict(node=monks.ids[0], **RUN)) == 2 * 17 + 1
    assert fit.predict(**RUN)["p"].sum() == pytest.approx(94, abs=4)
    fit.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert loaded.network == monks
    assert loaded.simulate(**RUN) == fit.simulate(**RUN)
    fit.report(tmp_path / "fit.html", **RUN)
    assert "self-loops" in (tmp_path / "fit.html").read_text()


def test_gof_notices_loops_that_the_model_leaves_out():
    ecoli = tw.datasets.load("ecoli1").with_loops("self")
    assert tw.ergm(ecoli, "edges").gof("loops", **RUN).failed == ["loops"]


def test_fits_with_and_without_loops_are_not_compared(monks):
    with pytest.raises(tw.DataError, match="self-loops among its dyads"):
        tw.compare(
            tw.ergm(monks.without_loops(), "edges"), tw.ergm(monks.without_loops().with_loops(), "edges")
        )


@pytest.mark.parametrize(
    "call",
    [
        lambda net: tw.lolog(net, "edges"),
        lambda net: tw.lolog_stats(net, "edges"),
        lambda net: tw.frailty_ergm(net, "edges"),
        lambda net: tw.local_ergm(net, "edges", blocks="group"),
        lambda net: tw.find_blocks(net, 2),
        lambda net: tw.tergm([net, net], "Form(~edges)"),
        lambda net: tw.btergm([net, net], "edges"),
        lambda net: tw.ergm([net, net], "edges"),
        lambda net: tw.ergm(net, "sum", response="nominations", reference="Poisson"),
        lambda net: tw.simulate(net, "sum", [0], response="count", reference="Poisson"),
        lambda net: tw.ergm(net, "mutual", constraints="edges"),
        lambda net: tw.ergm(net, "mutual", constraints="degrees"),
        lambda net: tw.ergm(net, "edges", constraints="bd(maxout=9)"),
        lambda net: tw.null_test(net, "triangle"),
    ],
)
def test_what_gives_loops_no_meaning_refuses_them(monks, call):
    with pytest.raises(tw.TiewiseError, match=r"self-loops.*without_loops"):
        call(monks)


def test_the_command_line(tmp_path, capsys):
    pd.DataFrame(ROWS, columns=["from", "to"]).to_csv(tmp_path / "edges.csv", index=False)
    arguments = ["stats", str(tmp_path / "edges.csv"), "--directed", "--formula", "loops"]
    assert main(arguments) != 0
    assert "--loops keep" in capsys.readouterr().err
    assert main([*arguments, "--loops", "keep"]) == 0
    assert "2" in capsys.readouterr().out.split()

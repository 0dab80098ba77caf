import tracemalloc
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests import shared
from tiewise.descriptions.panels import Panel
from tiewise.families.ergm import Ergm
from tiewise.results.process import Process

OBSERVED = [
    case for case in shared.reference("interpretation").get("cases", []) if case["kind"] == "gof_observed"
]
PANELS = {"dist": "distance", "dspart": "dspartners", "espart": "espartners", "triadcensus": "triadcensus"}


@pytest.mark.parametrize("case", OBSERVED, ids=lambda case: case["id"])
def test_observed_values_match_r(case):
    panels = {PANELS.get(name, f"{name}ree"): found for name, found in case["distributions"].items()}
    gof = tw.ergm(shared.network(case["network"]), "edges").gof(" + ".join(panels), nsim=4, seed=1)
    for name, theirs in panels.items():
        labels = [label.removeprefix(".OTP") for label in theirs["names"]]
        assert gof[name]["observed"].reindex(labels, fill_value=0).tolist() == theirs["values"]


@pytest.mark.parametrize(
    ("name", "panels"),
    [
        ("flomarriage", ["degree", "espartners", "distance", "triadcensus", "model"]),
        ("samplike", ["idegree", "odegree", "espartners", "distance", "triadcensus", "model"]),
        ("davis", ["b1degree", "b2degree", "dspartners", "distance", "model"]),
    ],
)
def test_every_panel_varies_on_every_kind_of_network(name, panels):
    fit = tw.ergm(tw.datasets.load(name), "edges")
    assert [*fit.gof(seed=1).to_frame()["panel"].unique()] == panels
    gof = fit.gof([*fit.process.panels(fit.estimate.theta)], seed=1)
    # A dense network is always in one piece.
    assert (gof.to_frame().groupby("panel")["sd"].max().drop("components") > 0).all()
    assert gof.plot().to_svg()


def test_mesa_has_too_many_long_paths(closure):
    gof = closure.gof("degree + distance", nsim=1000, seed=1)
    distance = gof["distance"]
    assert distance.loc[["9", "10"], "miss"].all()
    assert (distance.loc["8":"11", "p"] < 0.12).all()
    assert not distance.loc[:"7", "miss"].any()
    assert any("more pairs at distance" in sentence for sentence in gof.misses)
    axes = next(axes for axes in gof.plot("distance").axes if axes.get_ylabel() == "Pairs")
    assert axes.get_ylim()[1] < 3000  # the 13,742 unreachable pairs are elsewhere
    assert axes.get_xlim()[1] < 25


def test_draws_forget_the_data_and_each_other(closure, mesa):
    def shared_ties(net):
        return np.isin(net.keys(net.ties), mesa.keys(mesa.ties)).sum()

    gof = closure.gof(shared_ties, nsim=400, seed=1)
    # Each chain's first draw is the nearest to its start. About 3% of same-grade ties recur by chance.
    assert gof.simulated("shared_ties").to_numpy()[::100].max() < 25
    assert abs(gof.simulated("model")["edges"].autocorr()) < 0.25


def test_p_values_are_calibrated():
    net = tw.datasets.load("flomarriage")
    fit, p = tw.ergm(net, "edges"), []
    for seed, data in enumerate(fit.simulate(150, seed=1)):
        truth = replace(fit, process=tw.ergm(data, "edges").process)
        p.append(truth.gof("degree + distance - model", nsim=19, seed=seed, n_jobs=1).p)
    assert np.mean(p, axis=0) == pytest.approx(0.525, abs=0.08)
    assert (np.mean(np.array(p) <= 0.1, axis=0) < 0.18).all()


def test_requests(reciprocity, samplike):
    assert [*reciprocity.gof("~ idegree + espartners + distance - model", seed=1).p.index] == [
        "idegree",
        "espartners",
        "distance",
    ]
    cliques = {
        "cliques": lambda net: {"largest": max(map(len, nx.find_cliques(net.to_networkx().to_undirected())))}
    }
    gof = reciprocity.gof(["ttriple + idegree(2:3)", tw.terms.ctriple(), cliques], nsim=8, seed=1)
    assert gof["statistics"]["observed"].to_dict() == {
        "ttriple": 154,
        "idegree2": 3,
        "idegree3": 5,
        "ctriple": 39,
    }
    assert gof["cliques"].index.tolist() == ["largest"]
    assert "too few" in gof.verdict


def test_own_simulations_are_matched_by_id(reciprocity, samplike):
    shuffled = tw.Network.from_edges(samplike.edges, samplike.nodes[::-1], directed=True)
    gof = reciprocity.gof(networks=[shuffled, samplike]).to_frame()
    assert gof["mean"].tolist() == gof["observed"].tolist()


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("degree", "idegree"),
        ("distanse", "Did you mean 'distance'"),
        ("distance - triangle", "Only a panel"),
        ("-model", "Nothing is left"),
        (3, "not a int"),
        (lambda net: np.ones(net.n_edges), "same 88"),
        (lambda net: np.nan, "finite"),
    ],
)
def test_bad_requests(reciprocity, request_, words):
    with pytest.raises(tw.TiewiseError, match=words):
        reciprocity.gof(request_, seed=1)


def test_unobserved_dyads_are_imputed(samplike):
    ids = samplike.ids
    net = samplike.with_unobserved(np.array([(i, j) for i in range(6) for j in range(len(ids)) if i != j]))
    fit = tw.ergm(net, "edges")
    gof = fit.gof(nsim=400, seed=1)
    assert gof["model"].loc["edges", "observed"] == pytest.approx(fit.baseline * net.n_dyads, abs=1)
    assert gof["odegree"].loc["0", "observed"] < 0.2
    assert "imputations" in repr(gof)
    assert tw.ergm(net, "edges + mutual", seed=1, eval_loglik=False).diagnostics(seed=1).converged


def test_one_seed_one_result(reciprocity):
    pd.testing.assert_frame_equal(*(reciprocity.gof(seed=3, n_jobs=n).to_frame() for n in (1, 2)))


def test_a_large_network_needs_no_matrix():
    n = 50_000
    ring = pd.DataFrame({"a": range(0, n - 1, 3), "b": range(1, n, 3)})
    net = tw.Network.from_edges(ring, [*range(n)], directed=False).with_attributes(g=np.arange(n) % 2)
    fit = tw.ergm(net, "edges + nodefactor('g')")
    fit.gof(nsim=2, seed=1)
    tracemalloc.start()
    gof, effects = fit.gof(nsim=4, seed=1), fit.marginal_effects()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 20
    assert gof["degree"].loc["0", "mean"] == pytest.approx(n * np.exp(-2 / 3), rel=0.02)
    assert "512 random nodes" in repr(gof)
    assert np.isfinite(effects["se"]).all()


def test_a_family_needs_only_draws(homophily):
    @dataclass(frozen=True)
    class Plain(Process):
        family = "plain model"
        draws = Ergm.draws

        def panels(self, theta):
            return {**super().panels(theta), "size": Panel("Size", lambda seen: len(seen.ties), ["size"])}

        def usual_panels(self):
            return ["size"]

    fit = replace(homophily, process=Plain(homophily.process.model))
    assert [*fit.gof(seed=1).p.index] == ["size", "model"]
    assert fit.diagnostics(seed=1).converged
    assert fit.predict(nsim=200, seed=1)["p"].sum() == pytest.approx(203, abs=4)
    for method in (fit.marginal_effects, lambda: tw.hope(fit)):
        with pytest.raises(tw.NotApplicableError, match="plain model"):
            method()
    assert "no closed form" in fit.report(nsim=40).html

"""Equilibrium Expectation against enumeration, the Monte Carlo MLE and known coefficients."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests import shared
from tiewise.sampling import sampler

GWESP = "gwesp(0.25, fixed=TRUE)"


def nodes_only(n, directed=False):
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({"id": np.arange(n), "g": rng.integers(3, size=n), "x": rng.normal(size=n)})
    return tw.Network.from_edges(pd.DataFrame([(0, 1)]), nodes, directed=directed)


def gaps(fit, other):
    return ((fit.coef - other.coef) / other.se).abs().max()


def test_it_finds_the_exact_estimate_of_a_tiny_network():
    ties = pd.DataFrame([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4), (4, 5), (5, 6)])
    net = tw.Network.from_edges(ties, pd.DataFrame({"id": range(7)}), directed=False)
    exact, fit = (tw.ergm(net, "edges + triangle", how, seed=1) for how in ("exact", "EE"))
    assert fit.method == "Equilibrium Expectation"
    assert gaps(fit, exact) < 0.12
    assert np.allclose(fit.se, exact.se, rtol=0.1)
    assert abs(fit.loglik - exact.loglik) < 4 * fit.loglik_se


@pytest.mark.parametrize(
    ("data", "formula", "options"),
    [
        ("samplike", f"edges + nodematch('group') + mutual + {GWESP}", {}),
        ("faux.mesa.high", f"edges + nodematch('Grade') + {GWESP}", {}),
        ("faux.mesa.high", "edges + nodematch('Grade') + gwesp", {}),
        ("faux.mesa.high", "edges + nodematch('Grade') + gwesp", {"init": {"gwesp.decay": 1.0}}),
        ("davis", "edges + b1star(2)", {}),
        ("zach", f"nodematch('club') + {GWESP}", {"constraints": "edges"}),
        ("samplike", f"edges + offset(mutual) + {GWESP}", {"offset_coef": 2}),
    ],
)
def test_it_agrees_with_the_monte_carlo_mle(data, formula, options):
    net = tw.datasets.load(data)
    fit, usual = (tw.ergm(net, formula, how, eval_loglik=False, seed=1, **options) for how in ("EE", "MLE"))
    assert gaps(fit, usual) < 0.2
    assert np.allclose(fit.se, usual.se, rtol=0.15, equal_nan=True)


def test_unobserved_dyads_do_not_pull_it_towards_no_tie():
    net = tw.datasets.load("samplike")
    net = net.with_unobserved(np.array([(i, j) for i in range(4) for j in range(18) if i != j]))
    fit, usual = (tw.ergm(net, "edges + mutual", how, eval_loglik=False, seed=1) for how in ("EE", "MLE"))
    assert gaps(fit, usual) < 0.2


def test_it_serves_a_tapered_model():
    net, formula = tw.datasets.load("samplike"), "edges + mutual + ttriple"
    fit, usual = (
        tw.tapered_ergm(net, formula, estimate=how, eval_loglik=False, seed=1) for how in ("EE", "MLE")
    )
    assert fit.method == "Equilibrium Expectation"
    assert gaps(fit, usual) < 0.2


def test_the_free_run_exposes_a_degenerate_model():
    with pytest.raises(tw.DegeneracyError, match="tapered_ergm") as caught:
        tw.ergm(tw.datasets.load("faux.mesa.high"), "edges + triangle", "EE", seed=1)
    assert np.isfinite(caught.value.coef).all()


def test_a_valued_model_is_refused():
    with pytest.raises(tw.DataError, match="binary"):
        tw.ergm(tw.datasets.load("zach"), "sum", "EE", response="contexts", reference="Poisson")


def test_a_large_network_takes_this_route_and_gives_the_exact_answer(monkeypatch):
    """Under reciprocity alone the pairs are independent, so their counts give everything."""
    monkeypatch.setattr(sampler, "LARGE_TIES", 1000)
    n = 2000
    (net,) = tw.simulate(nodes_only(n, directed=True), "edges + mutual", [-7.5, 6], seed=1)
    edges, mutual = tw.summary_stats(net, "edges + mutual")
    counts = np.array([n * (n - 1) / 2 - edges + mutual, edges - 2 * mutual, mutual])
    chances = counts / counts.sum() / [1, 2, 1]
    contrasts = np.array([[-1, 1, 0], [1, -2, 1]])

    fit = tw.ergm(net, "edges + mutual", eval_loglik=False, seed=1)
    assert fit.method == "Equilibrium Expectation"
    assert (np.abs(fit.coef - contrasts @ np.log(chances)) < 4 * fit.mc_se).all()
    assert np.allclose(fit.se, np.sqrt(contrasts**2 @ (1 / counts)), rtol=0.1)


def test_the_short_path_of_a_large_network_gives_the_same_log_likelihood(monkeypatch):
    net, formula = tw.datasets.load("faux.mesa.high"), f"edges + nodematch('Grade') + {GWESP}"
    usual = tw.ergm(net, formula, seed=1)
    monkeypatch.setattr(sampler, "LARGE_TIES", 0)
    monkeypatch.setattr(sampler, "LARGE_NODES", 0)
    fit = tw.ergm(net, formula, seed=1)
    assert fit.method != usual.method
    assert abs(fit.loglik - usual.loglik) < 4 * np.hypot(fit.loglik_se, usual.loglik_se) < 2


@pytest.mark.slow
def test_known_coefficients_come_back_from_ten_thousand_nodes():
    formula, coef = f"edges + nodematch('g') + absdiff('x') + {GWESP}", [-8.2, 1, -0.5, 2]
    (net,) = tw.simulate(nodes_only(10_000), formula, coef, seed=1)
    fit = tw.ergm(net, formula, seed=2)
    assert ((fit.coef - coef).abs() < 3.5 * fit.se).all()


@pytest.mark.slow
def test_a_protein_network_balances_on_a_ridge():
    formula = "edges + gwdegree(log(2), fixed=TRUE) + gwesp(log(2), fixed=TRUE)"
    with pytest.raises(tw.DegeneracyError, match="once they were frozen"):
        tw.ergm(shared.network("yeast_ppi"), formula, seed=1)

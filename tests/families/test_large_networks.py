"""Networks with too many dyads to visit."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

import tiewise as tw
from tiewise.estimators import pseudolikelihood
from tiewise.model import design
from tiewise.model.model import Model


def random_network(n, m, directed=False):
    rng = np.random.default_rng(0)
    ends = rng.integers(n, size=(2 * m, 2))
    ends = ends[ends[:, 0] != ends[:, 1]]
    ends = pd.DataFrame(ends if directed else np.sort(ends, axis=1)).drop_duplicates()[:m]
    nodes = pd.DataFrame({"id": np.arange(n), "x": rng.random(n)})
    return tw.Network.from_edges(ends, nodes, directed=directed)


@pytest.fixture(scope="module")
def large():
    return random_network(50_000, 100_000)


def test_edges_alone_are_counted_by_class(large):
    assert tw.ergm(large, "edges").coef["edges"] == pytest.approx(-9.4334, abs=1e-4)


def test_dyads_are_counted_past_32_bits():
    net = random_network(100_000, 20_000, directed=True)
    fit = tw.ergm(net, "edges")
    assert fit.n_obs == 9_999_900_000
    assert expit(fit.coef["edges"]) * fit.n_obs == pytest.approx(20_000)
    ends = fit.simulate(1, seed=1)[0].ties
    assert np.abs(ends.mean(axis=0) - 50_000).max() < 4 * 100_000 / (12 * 20_000) ** 0.5


def test_simulation_from_the_empty_graph_has_all_its_ties(large):
    draws = tw.simulate(large.with_ties(large.ties[:0]), "edges", [-10], 5, "stats", seed=1)
    assert (np.abs(draws["edges"] - 56_746) < 4 * 56_746**0.5).all()


def test_a_chain_from_the_empty_graph_burns_in_for_as_long_as_it_needs():
    """For uniform x, the distance d between two nodes has the density 2 (1 - d)."""
    net = random_network(20_000, 1)
    draws = tw.simulate(net, "edges + absdiff('x')", [-9, -1], 4, "stats", seed=1)
    expected = net.n_dyads * np.exp(-9) * 2 / np.e
    assert (np.abs(draws["edges"] - expected) < 4 * expected**0.5).all()


def test_a_continuous_covariate_is_fitted_from_a_sample_and_says_so(large):
    """A sparse network's ties are Poisson, and sums of exp(b |x - y|) over pairs are running sums in sorted order."""
    fit = tw.ergm(large, "edges + absdiff('x')", seed=1)
    assert fit.method == "MLE from a sample of the dyads"
    assert "were sampled" in str(fit.summary())
    assert 0 < (fit.mc_se / fit.se).max() < 0.03
    x, (intercept, slope) = np.sort(large.nodes["x"]), fit.coef
    expected = np.exp(intercept + slope * x[1:]) @ np.exp(-slope * x).cumsum()[:-1]
    assert expected == pytest.approx(100_000, abs=0.1 * 100_000**0.5)


@pytest.mark.parametrize(
    ("data", "formula"),
    [
        ("faux.mesa.high", "edges + nodematch('Grade') + absdiff('Grade') + kstar(2) + triangle"),
        ("faux.dixon.high", "edges + mutual + nodeicov('grade') + ttriple + ctriple"),
        ("davis", "edges + b1star(2) + cycle(4)"),
    ],
)
@pytest.mark.parametrize("count", [400, 40_000])
def test_a_sampled_design_is_unbiased_and_knows_its_error(data, formula, count):
    net = tw.datasets.load(data)
    net = net.with_unobserved(net.ties[:5])
    model = Model.bind(net, formula)
    designer, rng = design.Designer(model.space, model.blocks), np.random.default_rng(0)
    full = designer.full(net.ties)
    samples = [designer.sampled(net.ties, count, rng, design.N_BATCHES) for _ in range(40)]
    errors = np.array([sample.trials @ sample.rows for sample in samples]) - full.trials @ full.rows
    stated = np.mean([s.sampling_cov(s.trials[:, None] * s.rows).diagonal() for s in samples], axis=0) ** 0.5
    assert all(np.allclose(sample.ties @ sample.rows, full.ties @ full.rows) for sample in samples)
    assert (np.abs(errors.mean(axis=0)) <= 4 * stated / 40**0.5 + 1e-6).all()
    assert np.allclose(errors.std(axis=0), stated, rtol=0.45, atol=1e-6)


def test_errors_from_sets_of_ties_match_those_from_single_ties(monkeypatch):
    """The model is degenerate, so its errors come from the observed network."""
    net, formula = tw.datasets.load("faux.mesa.high"), "edges + nodematch('Grade') + triangle"
    single = tw.ergm(net, formula, "MPLE", seed=1)
    monkeypatch.setattr(pseudolikelihood, "_enough_dyads", lambda *_: 2000)
    sets = tw.ergm(net, formula, "MPLE", seed=1)
    assert single.estimate.errors == sets.estimate.errors == "Godambe, from the observed network"
    assert np.allclose(sets.se, single.se, rtol=0.2)
    assert not np.allclose(sets.se, single.se, rtol=1e-6)


def test_a_sparse_covariate_is_listed_and_not_left_to_chance(monkeypatch):
    """Its dyads and the others are two binomial samples."""
    net = random_network(3000, 4000)
    marked = np.vstack([net.ties[:300], random_network(3000, 4500).ties[-200:] // 2 * [1, 2]])
    marked = np.unique(np.sort(marked[marked[:, 0] != marked[:, 1]], axis=1), axis=0)
    tied = np.isin(net.keys(marked), net.keys(net.ties)).mean()
    matrix = sparse.coo_array((np.ones(len(marked)), tuple(marked.T)), shape=(3000, 3000))
    net = tw.Network.from_edges(net.edges, net.nodes, directed=False, covariates={"w": matrix + matrix.T})
    monkeypatch.setattr(design, "MOST_DYADS", 1000)
    monkeypatch.setattr(design, "SAMPLED_DYADS", 50_000)
    fit = tw.ergm(net, "edges + edgecov('w')", seed=1)
    assert fit.method == "MLE from a sample of the dyads"
    assert expit(fit.coef.sum()) == pytest.approx(tied)


def test_unobserved_dyads_are_not_taken_for_drift():
    net = random_network(300, 2500, directed=True)
    net = net.with_unobserved(np.array([(i, j) for i in range(45) for j in range(300) if i != j]))
    assert "simulations" in tw.ergm(net, "edges + mutual", "MPLE", seed=1).estimate.errors

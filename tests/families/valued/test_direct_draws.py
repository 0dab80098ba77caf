"""Independent valued dyads, drawn without chains, against their known distributions."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import tiewise as tw
from tests.families.valued.definitions import REFERENCES, network, same
from tiewise.sampling.simulation import Simulation
from tiewise.sampling.valued import direct


@pytest.fixture(autouse=True)
def _no_chains(monkeypatch):
    monkeypatch.delattr(Simulation, "_chains")


def matrices(net, formula, coef, reference, count=40, **options):
    drawn = tw.simulate(net, formula, coef, count, response="v", reference=reference, seed=1, **options)
    return np.array([each.to_sparse("v").toarray() for each in drawn])


def assert_frequencies(values, support, p):
    seen = (values.ravel()[:, None] == np.array(support)).sum(axis=0)
    assert seen.sum() == values.size
    assert (np.abs(seen - values.size * p) <= 4.5 * np.sqrt(values.size * p * (1 - p)) + 1).all()


@pytest.mark.parametrize("kept", [True, False])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("reference", REFERENCES)
def test_each_kind_of_dyad_has_its_own_distribution(reference, directed, kept, monkeypatch):
    monkeypatch.setattr(direct, "MOST_KEPT", 10**6 if kept else 0)
    support, log_weight = REFERENCES[reference]
    v, net = np.array(support, float), network(np.zeros((20, 20)), directed)
    y = matrices(net, "sum + nonzero + atleast(2) + nodematch('g')", [-1.2, -0.3, 0.7, 0.4], reference)
    upper = np.triu(np.ones((20, 20), bool), 1)
    for alike in (0, 1):
        p = softmax(log_weight(v) + (0.4 * alike - 1.2) * v - 0.3 * (v != 0) + 0.7 * (v >= 2))
        assert_frequencies(y[:, upper & (same(20) == alike)], support, p)


def test_senders_and_receivers_differ_along_a_continuous_covariate():
    x = np.random.default_rng(1).normal(size=30)
    net = network(np.zeros((30, 30))).with_attributes(x=x)
    y = matrices(net, "sum + nodeocov('x') + nodeicov('x')", [0.5, 1.0, -0.4], "Poisson", 100)
    means = np.exp(0.5 + x[:, None] - 0.4 * x)
    scores = ((y.mean(axis=0) - means) / np.sqrt(means / 100))[~np.eye(30, dtype=bool)]
    assert stats.kstest(scores, "norm").statistic < 0.07


def test_frozen_dyads_keep_their_values_and_infinite_coefficients_forbid():
    start = 7.0 * ~same(10) * ~np.eye(10, dtype=bool)
    y = matrices(
        network(start),
        "sum + equalto(1)",
        [0.3, -np.inf],
        "Poisson",
        constraints="Dyads(vary=~nodematch('g'))",
    )
    assert (y[:, ~same(10)] == start[~same(10)]).all()
    p = stats.poisson.pmf(range(20), np.exp(0.3)) * (np.arange(20) != 1)
    assert_frequencies(y[:, same(10)], range(20), p / p.sum())


def test_two_modes_tie_only_to_each_other():
    y = matrices(network(np.zeros((12, 12)), False, bipartite=5), "sum", [0.0], "Binomial(2)")
    assert not y[:, :5, :5].any()
    assert_frequencies(y[:, :5, 5:], range(3), np.array([0.25, 0.5, 0.25]))


@pytest.mark.parametrize("mean", [400, 10**6])
def test_a_narrow_peak_far_behind_a_hurdle_is_found(mean):
    y = matrices(network(np.zeros((20, 20))), "sum + nonzero", [np.log(mean), -mean - np.log(9)], "Poisson")
    assert (y > 0).sum() == pytest.approx(40 * 38, abs=4.5 * np.sqrt(40 * 38))
    assert stats.kstest(y[y > 0], stats.poisson(mean).cdf).statistic < 0.06


@pytest.mark.parametrize(
    ("reference", "formula", "coef", "law"),
    [
        ("StdNormal", "sum + sum(2)", [-3, 0.3], stats.norm(-7.5, 2.5**0.5)),
        ("Unif(1, 3)", "sum", [-1.5], stats.truncexpon(3, 1, 1 / 1.5)),
        ("Unif(0, 1)", "atmost(0.3)", [np.log(7)], stats.rv_histogram(([3, 1], [0, 0.3, 1]), density=False)),
    ],
)
def test_continuous_values(reference, formula, coef, law):
    y = matrices(network(np.zeros((20, 20))), formula, coef, reference)
    assert stats.kstest(y[:, ~np.eye(20, dtype=bool)].ravel(), law.cdf).pvalue > 1e-4

"""Frailty ERGMs: their draws against quadrature, and what a fit recovers, offers and refuses."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

import tiewise as tw

N, TRUTH = 100, np.array([-3.0, 0.5])


@pytest.fixture(scope="module")
def fit():
    nodes = pd.DataFrame({"id": range(N), "effect": np.random.default_rng(1).normal(0, np.sqrt(TRUTH[1]), N)})
    empty = tw.Network.from_edges(np.zeros((0, 2), int), nodes, directed=False)
    net = tw.simulate(empty, "edges + nodecov('effect')", [TRUTH[0], 1], seed=1)[0]
    return tw.frailty_ergm(net, "edges", nsim=100, seed=1, n_jobs=1)


def test_recovers_the_variance_and_the_effects(fit):
    assert (abs(fit.coef - TRUTH) < 3 * fit.se).all()
    effects, degrees = (
        fit.unit_effects["sociality"].to_numpy(),
        np.bincount(fit.network.ties.ravel(), minlength=N),
    )
    expected = (expit(fit.coef.iloc[0] + effects[:, None] + effects) * (1 - np.eye(N))).sum(axis=1)
    np.testing.assert_allclose(effects / fit.coef.iloc[1], degrees - expected, atol=1e-3)


def test_a_variance_has_a_skewed_interval_that_agrees_with_its_test(fit):
    frame = fit.to_frame()
    coef, lower, upper = frame.loc["variance.sociality", ["coef", "lower", "upper"]]
    assert upper - coef > coef - lower > 0
    assert frame.loc["edges", ["lower", "upper"]].mean() == pytest.approx(fit.coef["edges"])
    level = 1 - frame.loc["variance.sociality", "p"]
    assert fit.confint(level).loc["variance.sociality", "lower"] == pytest.approx(0, abs=1e-3)
    assert [*fit.odds_ratios().index] == ["edges"]


def test_draws_average_over_the_effects(fit):
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    density = weights @ expit(fit.coef.iloc[0] + np.sqrt(2 * fit.coef.iloc[1]) * points) / weights.sum()
    edges = fit.simulate(200, "stats", seed=1)["edges"]
    assert edges.mean() == pytest.approx(density * fit.network.n_dyads, abs=4 * edges.std() / np.sqrt(200))
    assert abs(density * fit.network.n_dyads - fit.network.n_edges) < 0.35 * edges.std()


def test_the_bend_is_the_second_derivative_under_thinning(fit):
    degrees, kept = np.bincount(fit.network.ties.ravel()), np.arange(N)[:, None]
    shares = 1 - 1e-4 * np.arange(3)
    means = [(binom.pmf(kept, degrees, share) * np.log1p(kept)).sum() for share in shares]
    assert fit.process.bends() == pytest.approx(np.diff(means, 2) / 1e-8, rel=1e-3)


def test_methods_of_the_fit(fit, tmp_path):
    assert "degree" not in fit.gof("degree", nsim=40, seed=1).failed
    assert fit.diagnostics(200, gof=False, seed=1).converged
    assert fit.predict([(0, 1)], nsim=20, seed=1)["p"].between(0, 1).all()
    fit.save(tmp_path / "frailty.tiewise")
    pd.testing.assert_frame_equal(tw.load(tmp_path / "frailty.tiewise").unit_effects, fit.unit_effects)
    for call in (fit.marginal_effects, lambda: tw.compare(fit, fit)):
        with pytest.raises(tw.TiewiseError, match="Frailty ERGM"):
            call()


def test_even_degrees_put_the_variance_at_zero():
    ring = tw.Network.from_edges(
        [(i, (i + k) % 40) for i in range(40) for k in (1, 2)], [*range(40)], directed=False
    )
    fit = tw.frailty_ergm(ring, "edges", nsim=40, seed=1)
    assert fit.coef["variance.sociality"] == 0
    assert fit.coef["edges"] == pytest.approx(np.log(4 / 35), abs=0.04)
    assert "is 0" in fit.estimate.notes[-1]
    assert fit.diagnostics(200, gof=False, seed=1).converged


@pytest.mark.parametrize(
    ("formula", "effects", "words"),
    [
        ("edges", "sender", "sociality"),
        ("edges + gwesp()", None, "fixed=TRUE"),
        ("sociality", None, "already"),
    ],
)
def test_refusals(formula, effects, words):
    with pytest.raises(tw.TiewiseError, match=words):
        tw.frailty_ergm(tw.datasets.load("flomarriage"), formula, effects)

"""Autologistic actor attribute models against the enumerated likelihood."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

import tiewise as tw

FORMULA = "attribute_y + attribute_yz + spillover_yy"


@pytest.fixture(scope="module")
def net():
    families = tw.datasets.load("flomarriage")
    return families.with_attributes(y=[1, 0, 1, 1, 1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 1, 0])


@pytest.mark.parametrize("r", [None, 1.0])
def test_matches_the_exact_estimate(net, r, tmp_path):
    z = net.to_sparse().toarray()
    outcomes = np.array([net.attribute("y"), *product([0, 1], repeat=16)], float)
    observed, *rows = np.column_stack(
        [outcomes.sum(1), outcomes @ z.sum(1), (outcomes @ z * outcomes).sum(1) / 2]
    )
    gaps = np.array(rows) - observed
    penalty = 0 if r is None else gaps[:, 2] ** 2 / (r**2 * observed[2])
    exact = minimize(lambda coef: logsumexp(gaps @ coef - penalty), np.zeros(3)).x
    se = np.sqrt(np.diag(np.linalg.inv(np.cov(gaps.T, aweights=softmax(gaps @ exact - penalty), ddof=0))))
    fit = tw.alaam(net, FORMULA, r=r, errors="information", seed=1)
    assert (abs(fit.coef - exact) < 0.12 * se).all()
    np.testing.assert_allclose(fit.se, se, rtol=0.12)
    assert len(fit.tapering) == (r is not None)
    loglik = -logsumexp(gaps @ fit.coef - penalty)
    assert 0 < fit.loglik_se < 0.1
    assert fit.loglik == pytest.approx(loglik, abs=4 * fit.loglik_se)
    flipped = np.abs(outcomes[0] - np.eye(16))
    weights = gaps @ fit.coef - penalty
    other, own = (weights[(y @ 2 ** np.arange(16)[::-1]).astype(int)] for y in (flipped, outcomes[0]))
    np.testing.assert_allclose(fit.predict()["mean"], np.abs(outcomes[0] - 1 / (1 + np.exp(own - other))))
    fit.save(tmp_path / "alaam.tiewise")
    assert tw.load(tmp_path / "alaam.tiewise").summary() == fit.summary()


def test_diagnostics_and_fit(net):
    found = tw.alaam(net, FORMULA, precision=0.05, seed=1).diagnostics(seed=1)
    assert found.converged
    assert [*found.gof.tallies] == ["y", "model"]


def test_default_errors_leave_out_the_tapers_part(net):
    """The taper is weak enough that no floor on the variance applies."""
    default, whole = (
        tw.alaam(net, FORMULA, r=5, eval_loglik=False, seed=1, **given)
        for given in ({}, {"errors": "information"})
    )
    taken = (whole.se**2 - default.se**2)["spillover_yy"]
    assert taken == pytest.approx(2 * default.tapering["tau"].item(), rel=0.01)


def test_comparison(net):
    small, large = tw.alaam(net, "attribute_y + attribute_yz"), tw.alaam(net, FORMULA, seed=1)
    test = tw.compare(small, large).to_frame().iloc[1]
    assert (test["lr"], test["lr_df"]) == (2 * (large.loglik - small.loglik), 1)
    assert np.isnan(tw.compare(tw.alaam(net, "cov_y('wealth')"), large).to_frame()["p"]).all()
    flipped = tw.alaam(net.with_attributes(y=1 - net.attribute("y")), "attribute_y")
    for other in (flipped, tw.ergm(net, "edges")):
        for pair in ((small, other), (other, small)):
            with pytest.raises(tw.DataError, match="other random variables"):
                tw.compare(*pair)


def test_a_stopped_fit_resumes(net):
    with pytest.raises(tw.ConvergenceError) as stopped:
        tw.alaam(net, FORMULA, init=[3, -2, 1], max_iterations=1, seed=1)
    resumed, direct = tw.resume(stopped.value), tw.alaam(net, FORMULA, seed=2)
    assert (abs(resumed.coef - direct.coef) < 0.2 * direct.se).all()


def test_without_contagion_it_is_a_logistic_regression(net):
    fit = tw.alaam(net, "attribute_y")
    assert fit.method == "exact MLE"
    assert fit.coef.iloc[0] == pytest.approx(np.log(7 / 9))

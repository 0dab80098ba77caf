"""Fits against those of R's ergm."""

import numpy as np
import pytest

import tiewise as tw
from tests import shared

EXACT = [case for case in shared.reference("mple").get("cases", []) if None not in case["coef"]]
SAMPLED = shared.reference("mcmle").get("cases", [])


def fit_of(case, **options):
    offsets = case.get("offset_coef") and np.array(case["offset_coef"], float)
    net, constraints = shared.network(case["network"]), case.get("constraints")
    return tw.ergm(net, case["formula"], constraints=constraints, offset_coef=offsets, seed=1, **options)


@pytest.mark.parametrize("case", EXACT, ids=lambda case: case["id"])
def test_pseudo_likelihood_and_exact_fits(case):
    fit = fit_of(case, estimate="MPLE", errors="hessian")
    curved, free = any(name.endswith("decay") for name in case["names"]), fit.free
    assert list(fit.coef.index) == case["names"]
    assert fit.dyad_independent == case["dyad_independent"]
    assert fit.coef.to_numpy() == pytest.approx(np.array(case["coef"], float), abs=1e-2 if curved else 1e-5)
    assert fit.se[free].to_numpy() == pytest.approx(np.array(case["se"])[free], rel=1e-2 if curved else 1e-3)
    assert (fit.n_obs, fit.df) == (case["nobs"], case["n_parameters"])
    for name in ("loglik", "aic", "bic", "null_deviance"):
        assert getattr(fit, name) == pytest.approx(case[name], abs=1e-2 if curved else 1e-5)


@pytest.mark.parametrize("case", SAMPLED, ids=lambda case: case["id"])
def test_monte_carlo_fits(case):
    fit, wanted = fit_of(case), case.get("exact", case)
    free, se = fit.free, np.array(wanted["se"])
    assert list(fit.coef.index) == case["names"]
    assert np.all(np.abs(fit.coef - wanted["coef"])[free] < 0.3 * se[free])
    assert fit.se[free].to_numpy() == pytest.approx(se[free], rel=0.2)
    assert fit.n_obs == case["nobs"]
    if "offset_coef" in case:
        return  # R leaves a dependent offset out of its log-likelihood; ours is checked against enumeration.
    # R's own figure has a Monte Carlo error, and a bias of up to about 1 from its coarser rule.
    slack = 0 if "exact" in case else 1 + 3 * case["loglik_se"]
    assert fit.loglik == pytest.approx(wanted["loglik"], abs=slack + 4 * fit.loglik_se)

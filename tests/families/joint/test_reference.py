"""Statistics and estimates against stored figures, which follow each term's definition."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests import shared

CASES = shared.reference("joint").get("cases", [])
OPTIONS = [
    "x",
    "y",
    "type_x",
    "type_y",
    "scale_x",
    "scale_y",
    "fix_x",
    "fix_z",
    "fix_z_alocal",
    "offset_nonoverlap",
]


def cases(function):
    return pytest.mark.parametrize(
        "case", [pytest.param(c, id=c["id"]) for c in CASES if c["function"] == function]
    )


def run(function, case, **options):
    net = shared.network(case["network"])
    pairs = pd.read_csv(shared.SHARED / "data" / case["network"] / "neighborhood.csv")
    given = {name: case[name] for name in OPTIONS if name in case}
    return function(net, case["formula"], neighborhood=pairs, **given, **options)


@cases("summary")
def test_statistics(case):
    found = run(tw.joint_stats, case)
    assert [*found.index] == case["names"]
    np.testing.assert_allclose(found, case["values"], rtol=1e-9, atol=1e-9)


@cases("iglm")
def test_estimates(case):
    fit = run(tw.iglm, case, errors="hessian")
    assert [*fit.coef.index] == case["names"]
    np.testing.assert_allclose(fit.coef, case["coef"], atol=1e-6)
    assert fit.loglik == pytest.approx(case["pseudo_loglik"], abs=1e-5)
    if "se_hessian" in case:
        np.testing.assert_allclose(fit.se, case["se_hessian"], rtol=1e-4)
    if "conditional_mean_y" in case:
        expected = case["conditional_mean_y"]
        np.testing.assert_allclose(fit.predict(target="y")["mean"][: len(expected)], expected, atol=1e-6)
    if "coef_degrees" in case:
        expected = case["coef_degrees"]
        np.testing.assert_allclose(
            fit.unit_effects.to_numpy().T.ravel()[: len(expected)], expected, atol=1e-5
        )


@pytest.mark.parametrize("case", [pytest.param(c, id=c["id"]) for c in CASES if c.get("n_simulation") == 500])
def test_godambe_errors(case):
    """Both sides have a Monte Carlo error of 3% or more."""
    fit = run(tw.iglm, case, errors="godambe", nsim=500, seed=1, n_jobs=1)
    np.testing.assert_allclose(fit.se, case["se"], rtol=0.2)


@pytest.mark.parametrize("case", [c for c in CASES if c["id"] == "directed_seed_example"])
def test_drift_is_told(case):
    assert "drift from the data" in " ".join(run(tw.iglm, case, seed=1, n_jobs=1).estimate.notes)

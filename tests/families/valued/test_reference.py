"""Every figure on record from R's ergm and ergm.count."""

import numpy as np
import pytest

import tiewise as tw
from tests import shared


def cases(function):
    found = [case for case in shared.reference("valued").get("cases", []) if case["function"] == function]
    return pytest.mark.parametrize("case", found, ids=lambda case: case["id"])


@cases("summary")
def test_statistics(case):
    net = shared.network(case["network"])
    found = tw.summary_stats(net, case["formula"], response=case["response"])
    assert list(found.index) == case["names"]
    # R is off in the ninth digit for logarithms and products: log(231) is 5.4424177105.
    np.testing.assert_allclose(
        found, case["values"], rtol=1e-8 if case["formula"].startswith(("Log", "Prod")) else 1e-10, atol=1e-9
    )


@cases("ergm")
def test_fits(case):
    net, options = shared.network(case["network"]), {key: case[key] for key in ("response", "reference")}
    fit = tw.ergm(net, case["formula"], **options, seed=1)
    assert list(fit.coef.index) == case["names"]
    relative = (fit.null_deviance - fit.deviance) / 2
    if case["method"] == "exact":
        assert (fit.method, fit.loglik_se) == ("exact MLE", 0)
        np.testing.assert_allclose([fit.coef, fit.se], [case["coef"], case["se"]], rtol=1e-6)
        assert fit.loglik == pytest.approx(case["loglik_absolute"], abs=1e-7)
        assert relative == pytest.approx(case.get("loglik", np.nan), abs=1e-7, nan_ok=True)
    else:
        assert (np.abs(fit.coef - case["coef"]) < 4 * np.hypot(fit.mc_se, case["mc_se"])).all()
        np.testing.assert_allclose(fit.se, case["se"], rtol=0.12)
        assert relative == pytest.approx(case["loglik"], abs=4.3)

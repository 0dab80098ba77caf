"""Every statistic and change statistic on record from R's ergm."""

import numpy as np
import pytest

import tiewise as tw
from tests import shared
from tiewise.model.model import Model

STATISTICS, CHANGES = shared.reference("statistics"), shared.reference("changestats")
# R runs these, and gives a column of zeros or ignores the number.
REFUSED = {
    "nodefactor('team', levels=c('blue','absent'))": "'absent', which is not a level",
    "gwesp(0.5)": "fixed=TRUE",
}
# R calls a term dyad-independent if it is so over unordered pairs, or a function of such terms' totals.
ONLY_LOOSELY_INDEPENDENT = ("dyadcov", "Prod", "Log", "Exp")


def cases(reference, key="cases"):
    return pytest.mark.parametrize(
        "case", reference.get(key, []), ids=lambda case: f"{case['network']}-{case['formula']}"
    )


@cases(STATISTICS)
def test_statistics(case):
    net, formula = shared.network(case["network"]), case["formula"]
    if formula in REFUSED:
        with pytest.raises(tw.FormulaError, match=REFUSED[formula]):
            tw.summary_stats(net, formula)
        return
    found, model = tw.summary_stats(net, formula), Model.bind(net, formula)
    assert list(found.index) == case["names"]
    expected = case.get("by_definition", case["values"])
    np.testing.assert_allclose(found, expected, rtol=case.get("tolerance", 1e-9), atol=1e-12)
    assert model.names == case.get("coef_names", case["names"])
    if not formula.startswith(ONLY_LOOSELY_INDEPENDENT):
        assert model.independent == case["dyad_independent"]


@cases(CHANGES)
def test_changes(case):
    net, formula = shared.network(case["network"]), case["formula"]
    if formula in REFUSED:
        with pytest.raises(tw.FormulaError, match=REFUSED[formula]):
            tw.change_stats(net, formula, case["dyads"])
        formula = formula.replace(")", ", fixed=FALSE)")
    found = tw.change_stats(net, formula, case["dyads"])
    assert list(found.columns) == case["names"]
    np.testing.assert_allclose(found, case["values"], rtol=1e-9, atol=1e-9)


@cases(STATISTICS, "rejected")
def test_what_r_rejects(case):
    with pytest.raises((tw.FormulaError, tw.DataError)):
        tw.summary_stats(shared.network(case["network"]), case["formula"])

"""The alternating statistics against EstimNetDirected's figures and their geometrically weighted twins."""

from math import log

import pytest

import tiewise as tw
from tests import shared

RUNS = [
    run for run in shared.reference("stivala2023").get("equilibrium_expectation", []) if "observed" in run
]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["id"])
def test_names_and_values_are_those_of_estimnetdirected(run):
    values = tw.summary_stats(shared.network(run["network"]), " + ".join(run["names"]))
    assert list(values.index) == run["names"]
    assert list(values) == pytest.approx(run["observed"], rel=5e-6)


def test_coefficients_map_onto_those_of_the_geometric_terms():
    net, decay = tw.datasets.load("faux.mesa.high"), log(3)
    twins = f"edges + gwdegree({decay}, fixed=TRUE) + gwesp({decay}, fixed=TRUE)"
    edge, star, triangle = tw.ergm(net, "Edge + AltStars(3) + AltKTriangles(3)", estimate="MPLE").coef
    assert list(tw.ergm(net, twins, estimate="MPLE").coef) == pytest.approx(
        [edge + 6 * star, -3 * star, triangle]
    )


def test_a_decay_given_as_lambda_is_refused():
    with pytest.raises(tw.FormulaError, match=r"at least 1\. It is exp\(decay\)"):
        tw.summary_stats(tw.datasets.load("flomarriage"), "AltKTriangles(0.5)")

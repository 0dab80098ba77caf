"""LOLOG fits against exact roots and R's lolog, the methods of their result, and their refusals."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime, root

import tiewise as tw
from tests import growth_by_hand as by_hand
from tests import shared
from tests.sampling.test_growth import MARKOV, markov, nodes

flo, monks, mesa, davis = map(tw.datasets.load, ["flomarriage", "samplike", "faux.mesa.high", "davis"])
FROM_R = shared.reference("lolog")
TABLES = [
    case
    for case in shared.reference("stivala2023").get("cases", [])
    if case["family"] == "lolog" and case.get("runnable", True)
]


def test_the_estimate_and_its_errors_are_those_of_enumeration():
    net = nodes(4, False).with_ties(np.array([(0, 1), (0, 2), (1, 2), (2, 3)]))

    def moments(coef):
        exact = by_hand.distribution(4, False, MARKOV, [coef[0], 0, coef[1]], ranks=[0, 0, 1, 2])
        values = np.array([markov(by_hand.matrix(4, False, ties))[::2] for ties in exact])
        return np.average(values, 0, [*exact.values()]), np.cov(values.T, aweights=[*exact.values()], ddof=0)

    exact = root(lambda coef: moments(coef)[0] - [4, 1], [0, 0]).x
    inverse = np.linalg.inv(approx_fprime(exact, lambda coef: moments(coef)[0]))
    fit = tw.lolog(
        net.with_attributes(entry=[0, 0, 1, 2]), "edges + triangles", "entry", precision=0.01, seed=1
    )
    assert (np.abs(fit.coef - exact) < 4 * fit.mc_se).all()
    np.testing.assert_allclose(fit.se, np.sqrt(np.diag(inverse @ moments(exact)[1] @ inverse.T)), rtol=0.1)


@pytest.mark.parametrize("case", FROM_R.get("cases", []), ids=lambda case: case["id"])
def test_fits_agree_with_r(case):
    net = shared.network(case["network"])
    if case["network"] == "ukFaculty":
        net = net.with_attributes(GroupC=net.attribute("GroupC").fillna(1).to_numpy())
    fit = tw.lolog(net, case["formula"], case.get("order"), case.get("aux_formula"), seed=1)
    assert list(fit.coef.index) == case["names"]
    assert (np.abs(fit.coef - case["coef"]) < 0.25 * np.array(case["se"])).all()
    np.testing.assert_allclose(fit.se, case["se"], rtol=0.3)


@pytest.mark.parametrize(
    "case",
    [case if case["id"] == "table3" else pytest.param(case, marks=pytest.mark.slow) for case in TABLES],
    ids=lambda case: case["id"],
)
def test_the_published_tables(case):
    fit = tw.lolog(shared.network(case["network"]), case["formula"], case.get("order"), seed=1)
    published = [case.get("coef_edges_with_01_coding", case["coef"][0]), *case["coef"][1:]]
    assert (np.abs(fit.coef - published) < 0.75 * np.array(case["se"])).all()


@pytest.mark.parametrize("case", FROM_R.get("statistics", []), ids=lambda case: case["formula"])
def test_statistics_agree_with_r(case):
    net, formula = shared.network(case["network"]), case["formula"]
    spelled_out = {
        "gwesp(0.5)": "gwesp(0.5, type='ITP')",
        "nodeFactor('office')": "nodeFactor('office', levels=1:2)",
    }.get(formula, formula.replace("'out') + gwdegree(0.5)", "'out') + gwdegree(alpha=0.5, 'out')"))
    expected = case["ergm_values" if formula in ("gwdsp(0.5)", "nodeCov('self')") else "values"]
    np.testing.assert_allclose(tw.lolog_stats(net, spelled_out), expected, rtol=1e-7)


def test_statistics_of_total_degree():
    degrees = np.bincount(monks.ties.ravel())
    found = tw.lolog_stats(monks, "degree(8) + degree(8, lessThanOrEqual=TRUE) + star(2, 'undirected')")
    assert found.tolist() == [(degrees == 8).sum(), (degrees <= 8).sum(), (degrees * (degrees - 1)).sum() / 2]


def test_known_coefficients_of_order_dependent_terms_are_recovered():
    formula, truth = "edges + preferentialAttachment + sharedNbrs + nodematch('Sex')", [0.3, 1.0, 3.0, 0.5]
    [net] = tw.simulate_lolog(mesa, formula, truth, order="Grade", seed=1)
    fit = tw.lolog(net, formula, "Grade", "star(2) + triangles + gwdegree(0.5)", seed=1)
    assert (np.abs(fit.coef - truth) < 3.5 * fit.se).all()
    assert "Hansen" in fit.summary()
    assert fit.diagnostics(gof=False, seed=1).converged


def test_independent_dyads_give_the_ergm():
    fit, same = tw.lolog(mesa, "edges + nodeMatch('Grade')"), tw.ergm(mesa, "edges + nodematch('Grade')")
    pd.testing.assert_frame_equal(fit.to_frame(), same.to_frame())
    pd.testing.assert_frame_equal(fit.marginal_effects(), same.marginal_effects())
    assert fit.aic == same.aic


@pytest.fixture(scope="module")
def fit():
    return tw.lolog(
        flo, "edges + preferentialAttachment + gwesp(0.5)", "priorates", "twoPath", seed=1, n_jobs=1
    )


def test_one_seed_gives_one_fit_on_any_number_of_cores(fit):
    again = tw.lolog(flo, fit.formula, "priorates", "twoPath", seed=1, n_jobs=2)
    assert again.to_frame().equals(fit.to_frame())


def test_every_method_works_or_says_why_not(fit, tmp_path):
    assert "by rising priorates" in fit.summary()
    assert {"distance", "triadcensus", "model"} <= fit.gof(seed=1).tallies.keys()
    assert "star.3" in str(fit.gof("star(3)", seed=1).to_frame())
    assert fit.diagnostics(seed=1).converged
    assert fit.predict(seed=1)["p"].sum() == pytest.approx(flo.n_edges, rel=0.05)
    assert "LOLOG" in fit.report(tmp_path / "fit.html", nsim=20).html
    assert "preferentialAttachment" in str(tw.table(fit, tw.ergm(flo, "edges")))
    with pytest.raises(tw.NotApplicableError, match="no closed form"):
        fit.marginal_effects()
    with pytest.raises(tw.TiewiseError, match="likelihood"):
        tw.compare(fit, tw.ergm(flo, "edges"))
    with pytest.raises(tw.FormulaError, match="order of growth"):
        fit.gof("sharedNbrs")
    with pytest.raises(tw.DataError, match="exact and independent"):
        fit.simulate(burnin=10)


def test_monitoring_leaves_the_draws_alone(fit):
    plain, networks = fit.simulate(10, "stats", seed=2), fit.simulate(10, seed=2)
    monitored = fit.simulate(10, "stats", monitor="star(3) + sharedNbrs + nodematch('wealth')", seed=2)
    np.testing.assert_allclose(monitored[plain.columns], plain)
    assert monitored["star.3"].tolist() == [tw.summary_stats(net, "kstar(3)").iloc[0] for net in networks]
    assert np.isfinite(monitored["sharedNbrs"]).all()


def test_a_saved_fit_is_the_same(fit, tmp_path):
    from_python = tw.lolog(flo, tw.terms.edges() + tw.terms.gwesp(0.5) + tw.terms.gwdsp(0.5), seed=1)
    for each in (fit, from_python):
        each.save(tmp_path / "fit.tiewise")
        loaded = tw.load(tmp_path / "fit.tiewise")
        assert loaded.summary() == each.summary()
        assert loaded.simulate(5, "stats", seed=1).equals(each.simulate(5, "stats", seed=1))


@pytest.mark.parametrize(
    ("net", "formula", "options"),
    [
        (davis, "edges + gwb1degree(0.5) + b2star(2)", {}),
        (flo, "edges + clustering + F(~kstar(2), ~absdiff('wealth') < 50)", {}),
        (monks, "edges + offset(mutual) + gwesp(0.5, type='OTP')", {"offset_coef": [2]}),
        (mesa, "edges + nodematch('Race', diff=TRUE) + triangles", {}),
        (flo, "edges + triangles + kstar(2)", {"init": [5, 5, 5]}),
    ],
)
def test_other_kinds_of_model_reach_a_root(net, formula, options):
    checked = tw.lolog(net, formula, seed=1, **options).diagnostics(1000, gof=False, seed=2)
    assert checked.to_frame()["t_ratio"].abs().max() < 0.2


def test_a_count_at_zero_has_an_infinite_coefficient():
    path = nodes(30, False).with_ties(np.column_stack([np.arange(29), np.arange(1, 30)]))
    fit = tw.lolog(path, "edges + triangles", seed=1)
    drawn = fit.simulate(1000, "stats", seed=1)
    assert (fit.coef["triangles"], drawn["triangles"].max()) == (-np.inf, 0)
    assert drawn["edges"].mean() == pytest.approx(29, abs=0.7)


def test_no_root_is_said_with_how_near_each_statistic_came():
    # Hubs close triangles, but never as many as separate cliques do.
    cliques = [(i + k, j + k) for k in range(0, 60, 12) for i in range(12) for j in range(i)]
    net = nodes(60, False).with_ties(np.sort(cliques))
    with pytest.raises(tw.ConvergenceError, match="No root of the moment equations") as raised:
        tw.lolog(net, "edges + preferentialAttachment", auxiliary="triangles", seed=1)
    table = raised.value.statistics
    assert table["observed"].tolist() == [330, 1100]
    formula, nearest = "edges + preferentialAttachment", raised.value.coef
    drawn = tw.simulate_lolog(net, formula, nearest, 200, "stats", "triangles", seed=2)[table.index]
    assert ((table["simulated"] - drawn.mean()).abs() < drawn.std()).all()
    assert list(raised.value.coef.index) == ["edges", "preferentialAttachment"]


def test_running_out_of_iterations_is_no_verdict_on_the_model():
    with pytest.raises(tw.ConvergenceError, match="did not converge in 1 iteration"):
        tw.lolog(mesa, "edges + triangles", max_iterations=1, seed=1)
    assert tw.resume().diagnostics(gof=False, seed=1).converged


@pytest.mark.parametrize(
    ("net", "formula", "options", "message"),
    [
        (monks, "edges + gwesp(0.5)", {}, "type='OTP'.*type='ITP'"),
        (monks, "edges + gwdegree(0.5)", {}, "which degree"),
        (flo, "edges + gwesp(0.5, fixed=FALSE)", {}, "estimates no decays"),
        (flo, "edges + preferentialAttachment", {}, "Give auxiliary="),
        (flo, "edges + sharedNbrs", {"auxiliary": "preferentialAttachment"}, "needs observed values"),
        (flo, "edges + sharedNbrs", {"auxiliary": "edges"}, "linearly dependent"),
        (flo, "edges + twoPath + star(2)", {}, "star.2 = twoPath"),
        (flo, "edges + degree(12)", {}, "No finite estimate"),
        (flo, "edges + triangles", {"order": "welth"}, "wealth"),
        (flo, "edges + triangles", {"order": [1, 2]}, "name of a node attribute"),
        (mesa, "edges + triangles", {"order": "Race"}, "have no order"),
        (
            flo.with_attributes(at=[np.nan, *range(15)]),
            "edges",
            {"order": "at"},
            "missing for the nodes 1\\.",
        ),
        (
            tw.Network.from_edges([(1, 2), (2, 3)], pd.DataFrame({"id": [1, 2, 3]}), False, missing=[(1, 3)]),
            "twoPath",
            {},
            "unobserved",
        ),
    ],
)
def test_refusals(net, formula, options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.lolog(net, formula, **options)


def test_other_families_do_not_read_terms_of_growth():
    with pytest.raises(tw.FormulaError, match="no term 'preferentialAttachment'"):
        tw.ergm(flo, "edges + preferentialAttachment")

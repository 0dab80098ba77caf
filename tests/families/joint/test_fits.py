"""Fits of simulated populations: what they recover, what they offer, and what they refuse."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.families.joint.populations import blocks

TRUTH = {
    "attribute_x": -0.3,
    "attribute_y": -1.2,
    "attribute_xy": 0.8,
    "edges(mode='local')": -1.6,
    "edges(mode='alocal')": -5.0,
    "spillover_xy": 0.15,
    "spillover_yy": 0.1,
}
FORMULA = " + ".join(TRUTH)


@pytest.fixture(scope="module")
def net():
    return tw.simulate_iglm(blocks(200, 20), FORMULA, TRUTH, neighborhood="block", seed=1)[0]


@pytest.fixture(scope="module")
def fit(net):
    return tw.iglm(net, FORMULA, neighborhood="block", seed=1)


def test_recovers_coefficients(fit):
    assert (abs(fit.coef - pd.Series(TRUTH)) < 3.5 * fit.se).all()
    assert "drift" not in fit.summary()
    assert "Godambe" in fit.summary()


def test_directed_example_with_global_terms():
    truth = {
        "attribute_x": 0.0,
        "attribute_y": -0.3,
        "edges(mode = 'local')": -1.0,
        "mutual(mode = 'local')": 1.0,
        "gwodegree(mode = 'global', decay = 0.5)": -0.5,
        "gwesp(mode = 'global', type = 'OTP', decay = 0.5)": 0.1,
        "edges_x_match(mode = 'local')": 0.2,
        "outedges_y(mode = 'local')": -0.1,
        "spillover_yy_scaled(mode = 'local')": 0.5,
    }
    options = {"neighborhood": np.kron(np.eye(10), np.ones((10, 10))), "offset_nonoverlap": -4.5, "seed": 1}
    drawn = tw.simulate_iglm(blocks(100, 10, True), " + ".join(truth), truth, **options)[0]
    fit = tw.iglm(drawn, " + ".join(truth), nsim=60, **options)
    assert (abs(fit.coef - pd.Series(truth)) < 3.5 * fit.se).all()


def test_one_seed_gives_one_result(net):
    one, two = (tw.iglm(net, FORMULA, neighborhood="block", nsim=20, seed=3, n_jobs=k) for k in (1, 2))
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame(), check_exact=True)


def test_a_stopped_fit_resumes(net, fit):
    with pytest.raises(tw.ConvergenceError, match="still moving"):
        tw.iglm(net, FORMULA, neighborhood="block", errors="hessian", max_iterations=1)
    np.testing.assert_allclose(tw.resume().coef, fit.coef, atol=1e-7)


def test_simulated_predictions_take_the_seed_of_the_fit(fit):
    one, two, other = (
        fit.predict(target="y", conditional=False, nsim=8, seed=s) for s in (None, fit.seed, 5)
    )
    assert one.equals(two)
    assert not one.equals(other)


def test_intervals_of_a_logistic_regression(net):
    fit = tw.iglm(net, "attribute_y + attribute_xy", fix_x=True, fix_z=True)
    found, groups = fit.predict(level=0.95), net.nodes.groupby("x")["y"]
    share = groups.transform("mean").to_numpy()
    np.testing.assert_allclose(found["se"], np.sqrt(share * (1 - share) / groups.transform("size")), 1e-6)
    assert found["mean"].between(found["lower"], found["upper"]).all()


def test_intercepts_have_no_inflation_factor(fit):
    assert [*fit.vif().index] == ["attribute_xy", "spillover_xy", "spillover_yy"]


def test_draws_agree_with_their_statistics(fit):
    stats = fit.simulate(5, "stats", monitor="transitive", seed=2)
    recounted = [
        tw.joint_stats(n, FORMULA + " + transitive", neighborhood="block") for n in fit.simulate(5, seed=2)
    ]
    np.testing.assert_allclose(stats, recounted)


def test_every_method_works_or_says_why(fit, tmp_path):
    assert {"x", "y", "degree", "espartners", "spillover_in", "model"} <= {*fit.gof(nsim=40, seed=1).tallies}
    assert next(iter(fit.gof("y + transitive", nsim=10, seed=1).tallies)) == "y"
    assert fit.diagnostics(gof=False, seed=1).to_frame()["t_ratio"].abs().max() < 1
    assert fit.predict()["p"].sum() == pytest.approx(fit.network.n_edges)
    marginal = fit.predict(target="y", conditional=False, nsim=200, seed=1)
    assert marginal["mean"].mean() == pytest.approx(marginal["observed"].mean(), abs=0.03)
    assert "spillover_xy" in str(tw.table(fit, fit))
    assert "Outcome distribution" in fit.report(nsim=40).html
    fit.save(tmp_path / "joint.tiewise")
    loaded = tw.load(tmp_path / "joint.tiewise")
    assert loaded.summary() == fit.summary()
    pd.testing.assert_frame_equal(*(each.simulate(3, "stats", seed=1) for each in (fit, loaded)))
    for call in (
        fit.marginal_effects,
        lambda: tw.compare(fit, fit),
        lambda: fit.unit_effects,
        lambda: tw.hope(fit),
    ):
        with pytest.raises(tw.TiewiseError, match=r"(?i)joint model|degrees"):
            call()


def test_degrees_with_a_unit_of_degree_zero(net, tmp_path):
    lonely = net.with_ties(net.ties[(net.ties != 7).all(axis=1)])
    formula = "edges(mode='local') + attribute_y + degrees"
    fit = tw.iglm(lonely, formula, neighborhood="block", fix_x=True, nsim=40, seed=1)
    assert fit.unit_effects.loc[7, "degree"] == -np.inf
    assert "degree zero" in " ".join(fit.estimate.notes)
    np.testing.assert_allclose(fit.confint().mean(axis=1), fit.coef - fit.bias, equal_nan=False)
    without = tw.iglm(
        lonely.subnetwork(lonely.ids.drop(7)), formula, neighborhood="block", fix_x=True, errors="hessian"
    )
    assert fit.coef.iloc[0] == pytest.approx(without.coef.iloc[0], abs=1e-7)
    assert np.mean([(drawn.ties == 7).sum() for drawn in fit.simulate(40, seed=1)]) < 2 * net.n_edges / 200
    fit.save(tmp_path / "degrees.tiewise")
    pd.testing.assert_frame_equal(tw.load(tmp_path / "degrees.tiewise").unit_effects, fit.unit_effects)


def test_draws_under_degrees_are_as_uneven_as_the_data():
    formula, options = (
        "attribute_y + edges('local') + degrees",
        {"x": None, "neighborhood": "block", "seed": 1},
    )
    effects = np.random.default_rng(1).normal(-2.4, 0.3, 600)
    drawn = tw.simulate_iglm(blocks(600, 20), formula, [0, 3], unit_effects=effects, **options)[0]
    fit = tw.iglm(drawn, formula, nsim=20, **options)
    observed, *simulated = (np.bincount(net.ties.ravel()).var() for net in [drawn, *fit.simulate(20, seed=1)])
    assert np.mean(simulated) == pytest.approx(observed, rel=0.1)
    assert abs(fit.corrected.iloc[1] - 3) < 3 * fit.se.iloc[1]


def test_unit_effects_reproduce_degrees_with_a_hub(net):
    hub = net.with_ties(np.vstack([net.ties[net.ties[:, 0] > 0], [[0, k] for k in range(1, 200)]]))
    fit = tw.iglm(
        hub, "edges('local') + attribute_y + degrees", x=None, neighborhood="block", errors="hessian"
    )
    p = fit.predict()
    assert fit.unit_effects.loc[0, "degree"] == np.inf
    expected = np.bincount(p["source"], p["p"], 200) + np.bincount(p["target"], p["p"], 200)
    np.testing.assert_allclose(expected, np.bincount(hub.ties.ravel()), atol=1e-6)


def test_spillover_matches_the_normal_closed_form(net):
    options = {
        "type_y": "normal",
        "scale_y": 2.0,
        "neighborhood": "block",
        "fix_x": True,
        "fix_z": True,
        "seed": 1,
    }
    formula = "attribute_y + attribute_xy + spillover_xy + spillover_yy"
    fit = tw.iglm(tw.simulate_iglm(net, formula, [0, 1, 0.2, 0.12], **options)[0], formula, **options)
    local = net.to_sparse().toarray() * np.kron(np.eye(10), np.ones((20, 20)))
    chosen = np.arange(200) % 4 == 0

    def exact(coef):
        change = np.linalg.solve(
            np.eye(200) - coef[3] / 2 * local, coef[1] * chosen + coef[2] * local @ chosen
        )
        return np.array([coef[1] * chosen.sum(), change[~chosen].sum(), change.sum()])

    found, coef = fit.spillover(net.ids[chosen], 1, 0, nsim=40, seed=1), fit.coef.to_numpy()
    rows = found.loc[["direct", "spillover on others", "total"]]
    np.testing.assert_allclose(rows["effect"], exact(coef), rtol=1e-3)
    slopes = np.array([(exact(coef + step) - exact(coef)) / 1e-6 for step in 1e-6 * np.eye(4)])
    np.testing.assert_allclose(rows["se"], np.sqrt(np.diag(slopes.T @ fit.cov @ slopes)), rtol=0.05)


def test_no_spillover_without_interference(net):
    fit = tw.iglm(net, "attribute_y + attribute_xy", fix_x=True, fix_z=True)
    found, means = fit.spillover(value=1, baseline=0, nsim=16, seed=1), net.nodes.groupby("x")["y"].mean()
    assert found.loc["direct", "per_unit"] == pytest.approx(means[1] - means[0])
    assert found.loc["spillover", ["effect", "se"]].tolist() == [0, 0]


def test_spillover_when_ties_respond(fit):
    held, free = (
        fit.spillover(value=1, baseline=0, hold_ties=hold, nsim=16, seed=1) for hold in (True, False)
    )
    assert free.loc["total", "effect"] > 0
    assert free.loc["total", "effect"] != held.loc["total", "effect"]


@pytest.mark.parametrize(
    ("formula", "options", "error", "words"),
    [
        ("edges_y_match", {"type_y": "poisson"}, tw.FormulaError, "needs a binary y"),
        ("attribute_y + edges + degrees", {}, tw.NoEstimateError, "stand in for edges"),
        ("attribute_y + attribute_x", {"fix_x": True}, tw.NoEstimateError, "attribute_x is not identified"),
        ("edges + edges('local') + edges('alocal')", {}, tw.NoEstimateError, "linearly dependent"),
        ("attribute_y + cov_y('y')", {}, tw.NoEstimateError, "No finite estimate"),
        ("attribute_y", {"y": "block"}, tw.DataError, "must hold 0 or 1"),
        ("attribute_y", {"scale_y": 2}, tw.DataError, "variance of a normal"),
        ("attribute_y", {"type_y": "gamma"}, tw.DataError, "type_y="),
        ("attribute_y", {"neighborhood": np.ones((3, 3))}, tw.DataError, "200 x 200"),
        ("attribute_y", {"neighborhood": [(0, "nobody")]}, tw.DataError, "nobody"),
        ("attribute_xy", {"x": None}, tw.FormulaError, "needs a predictor"),
        ("mutual", {}, tw.FormulaError, "directed"),
        ("gwesp(mode='alocal')", {}, tw.FormulaError, "must be one of"),
        (
            "attribute_y + spillover_yy",
            {"y": "block", "type_y": "poisson", "fix_z": True},
            tw.DegeneracyError,
            "normalised",
        ),
        (
            "attribute_y + attribute_xy",
            {"type_x": "poisson", "type_y": "normal"},
            tw.DegeneracyError,
            "count by a normal",
        ),
    ],
)
def test_refusals(net, formula, options, error, words):
    with pytest.raises(error, match=words):
        tw.iglm(net, formula, **{"neighborhood": "block"} | options)


def test_normal_feedback_is_refused_just_past_its_bound(net):
    bound = 1 / np.linalg.eigvalsh(net.to_sparse().toarray())[-1]
    options = {"x": None, "type_y": "normal", "fix_z": True, "burnin": 1, "interval": 1}
    assert len(tw.simulate_iglm(net, "spillover_yy", [0.99 * bound], **options)) == 1
    with pytest.raises(tw.DegeneracyError, match=r"factor of 1\.01"):
        tw.simulate_iglm(net, "spillover_yy", [1.01 * bound], **options)


def test_too_many_pairs_are_refused():
    with pytest.raises(tw.DataError, match="one by one"):
        tw.simulate_iglm(blocks(20_000, 20), "edges + gwesp", [-8, 0.1], neighborhood="block")


def test_a_wrong_variance_is_told(net):
    wide = net.with_attributes(y=np.resize([-3.0, 3.0], 200))
    assert (
        "scale_y=9"
        in tw.iglm(wide, "attribute_y", type_y="normal", fix_x=True, fix_z=True).estimate.notes[-1]
    )
    assert (
        "times the variance"
        not in tw.iglm(wide, "attribute_y", type_y="normal", scale_y=9, fix_x=True, fix_z=True).summary()
    )


@pytest.mark.parametrize(("family", "level"), [("normal", -500.0), ("normal", 500.0), ("poisson", 9.0)])
def test_outcomes_far_from_zero(net, family, level):
    options = {"type_y": family, "fix_x": True, "neighborhood": "block", "seed": 1}
    formula = "attribute_y + attribute_xy + edges('local') + edges('alocal')"
    drawn = tw.simulate_iglm(net, formula, [level, 0.5, -1.5, -5], **options)[0]
    fit = tw.iglm(drawn, formula, **options)
    assert (abs(fit.coef - [level, 0.5, -1.5, -5]) < 4 * fit.se).all()


def test_directed_degrees_among_local_ties():
    formula, truth = "attribute_y + mutual('local') + spillover_yy + degrees", [-0.5, 1.0, 0.1]
    options = {"x": None, "neighborhood": "block", "fix_z_alocal": True, "seed": 1}
    effects = np.random.default_rng(1).normal(-0.8, 0.4, (60, 2))
    drawn = tw.simulate_iglm(blocks(60, 20, True), formula, truth, unit_effects=effects, **options)[0]
    fit = tw.iglm(drawn, formula, nsim=20, **options)
    assert (abs(fit.corrected - truth) < 3.5 * fit.se).all()
    assert [*fit.unit_effects] == ["out", "in"]
    assert "Corrected" in fit.summary()
    assert fit.predict()["p"].sum() == pytest.approx(drawn.n_edges)


def test_collapsed_simulations_do_not_pass_for_precision():
    samplike = tw.datasets.load("samplike")
    monks = samplike.with_attributes(loyal=samplike.attribute("group") == "Loyal")
    formula = "attribute_y + edges + edges_y_match + mutual"
    drifting, plain = (
        tw.iglm(monks, formula, x=None, y="loyal", errors=errors, nsim=40, seed=1)
        for errors in (None, "hessian")
    )
    assert "drift" in drifting.summary()
    assert (drifting.se >= plain.se).all()

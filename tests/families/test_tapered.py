"""Tapered ERGMs against enumeration, the peer's figures, and every method of a fit."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp

import tiewise as tw
from tests import shared
from tests.enumeration import Universe, network

TIES = [(0, 1), (0, 2), (1, 2), (2, 3), (1, 3), (3, 4), (4, 5)]
ARCS = [(0, 1), (1, 0), (1, 2), (0, 2), (2, 3)]
FORMULA = "edges + nodematch('g') + triangle"
MESA = "edges + nodematch('Grade') + triangle + kstar(2)"
QUICK = {"seed": 1, "n_jobs": 1, "progress": False}


def _penalty(universe, formula, fit):
    """Of every network, by the definition."""
    stats = pd.DataFrame(universe.statistics(formula), columns=fit.coef.index)[fit.tapering.index]
    return ((stats - fit.tapering["centre"]) ** 2 @ fit.tapering["tau"]).to_numpy()


def _probabilities(universe, formula, fit):
    scores = universe.statistics(formula) @ fit.coef.to_numpy() - _penalty(universe, formula, fit)
    return np.exp(scores - logsumexp(scores))


@pytest.fixture(scope="module")
def tiny():
    return Universe(network(6, TIES))


@pytest.fixture(scope="module")
def tiny_fit(tiny):
    return tw.tapered_ergm(tiny.net, FORMULA, r=1, taper_terms="all", **QUICK)


@pytest.fixture(scope="module")
def school():
    return tw.datasets.load("faux.mesa.high")


@pytest.fixture(scope="module")
def school_fit(school):
    return tw.tapered_ergm(school, MESA, **QUICK)


@pytest.mark.parametrize(
    ("n", "ties", "formula", "options", "tau"),
    [
        (6, TIES, FORMULA, {}, {"triangle": 1 / 8}),
        (6, TIES, FORMULA, {"r": 1, "taper_terms": "all"}, {"edges": 1 / 7, "triangle": 1 / 2}),
        (6, TIES, "triangle + nodecov('x') + kstar(2) + edges", {"tau": [0.3, 0.1]}, {"kstar2": 0.1}),
        (6, TIES, "edges + nodecov('x')", {"tau": 0.2, "taper_terms": "nodecov('x')"}, {"nodecov.x": 0.2}),
        (6, TIES, "edges + gwesp(0.5, fixed=TRUE)", {"tau": 0.05}, {"gwesp.fixed.0.5": 0.05}),
        (6, TIES, "edges + triangle + kstar(2)", {"taper_terms": "edges + kstar(2)"}, {"edges": 1 / 28}),
        (4, ARCS, "edges + mutual + ttriple", {"r": 1, "taper_terms": ["ttriple"]}, {"ttriple": 1 / 2}),
    ],
)
def test_fits_match_enumeration(n, ties, formula, options, tau):
    universe = Universe(network(n, ties, directed=ties is ARCS))
    fit = tw.tapered_ergm(universe.net, formula, errors="information", **options, **QUICK)
    assert fit.tapering["tau"][[*tau]].to_dict() == pytest.approx(tau)
    coef, se, loglik = universe.fit(formula, offset=-_penalty(universe, formula, fit))
    assert (np.abs(fit.coef - coef) < 0.12 * se).all()
    assert fit.se.to_numpy() == pytest.approx(se, rel=0.1)
    assert fit.loglik == pytest.approx(loglik, abs=4 * fit.loglik_se + 0.02)
    assert not fit.dyad_independent


@pytest.mark.parametrize("constraints", ["edges", "bd(maxout=3)"])
def test_constrained_fits_match_enumeration(tiny, constraints):
    formula = "nodecov('x') + triangle"
    allowed = tiny.same(tiny.statistic("edges")) if constraints == "edges" else (tiny.out <= 3).all(axis=1)
    fit = tw.tapered_ergm(tiny.net, formula, r=1, constraints=constraints, **QUICK)
    coef, se, loglik = tiny.fit(formula, allowed, offset=-_penalty(tiny, formula, fit))
    assert (np.abs(fit.coef - coef) < 0.12 * se).all()
    assert fit.loglik == pytest.approx(loglik + np.log(allowed.sum()), abs=4 * fit.loglik_se + 0.02)


def test_unobserved_dyads_move_the_centre_to_its_expected_value():
    universe = Universe(network(6, TIES, missing=pd.DataFrame([(0, 3), (2, 4)])))
    seen = np.ones((6, 6), bool)
    seen[[0, 3, 2, 4], [3, 0, 4, 2]] = False
    data, formula = universe.same(universe.y[:, seen]), "edges + triangle"
    fit = tw.tapered_ergm(universe.net, formula, r=1, **QUICK)
    coef, se, loglik = universe.fit(formula, data=data, offset=-_penalty(universe, formula, fit))
    assert (np.abs(fit.coef - coef) < 0.12 * se).all()
    assert fit.loglik == pytest.approx(loglik, abs=4 * fit.loglik_se + 0.02)
    expected = np.average(
        universe.statistic("triangle"), weights=_probabilities(universe, formula, fit) * data
    )
    assert fit.tapering["centre"].item() == pytest.approx(expected, abs=0.15)
    assert expected > 2.2


def test_simulations_follow_the_tapered_distribution(tiny, tiny_fit):
    draws = tiny_fit.simulate(4000, "stats", **QUICK)
    assert [*draws] == [*tiny_fit.coef.index]
    probabilities = _probabilities(tiny, FORMULA, tiny_fit)
    for name in ("edges", "triangle"):
        exact = np.bincount(tiny.statistic(name).round().astype(int), probabilities)
        seen = np.bincount(draws[name].astype(int), minlength=len(exact)) / len(draws)
        assert seen == pytest.approx(exact, abs=0.03)


def test_conditional_probabilities_include_the_penalty(tiny, tiny_fit):
    log_weights = np.log(_probabilities(tiny, FORMULA, tiny_fit))
    bits = 1 << np.arange(len(tiny.dyads))
    exact = expit(log_weights[tiny.observed | bits] - log_weights[tiny.observed & ~bits])
    assert tiny_fit.predict([*map(tuple, tiny.dyads)])["p"].to_numpy() == pytest.approx(exact)


def test_delta_errors_are_the_response_to_the_data(tiny):
    fit = tw.tapered_ergm(tiny.net, FORMULA, errors="delta", precision=0.01, eval_loglik=False, **QUICK)
    cov = np.cov(tiny.statistics(FORMULA).T, aweights=_probabilities(tiny, FORMULA, fit), ddof=0)
    response = np.linalg.inv(cov) - np.diag([0, 0, 2 / 8])
    assert fit.se.to_numpy() == pytest.approx(np.sqrt(np.diag(response @ cov @ response)), rel=0.05)


def test_default_errors_are_those_of_the_untapered_model_where_that_is_sound():
    """With many independent dyads, the statistics are nearly normal with and without the taper."""
    net, formula = tw.datasets.load("faux.mesa.high"), "edges + nodematch('Grade')"
    fit = tw.tapered_ergm(net, formula, taper_terms="all", precision=0.015, eval_loglik=False, **QUICK)
    assert fit.cov.to_numpy() == pytest.approx(tw.ergm(net, formula).cov.to_numpy(), rel=0.08)
    net = tw.datasets.load("samplike")
    plain, fit = (
        family(net, "edges + mutual", eval_loglik=False, **QUICK) for family in (tw.ergm, tw.tapered_ergm)
    )
    assert fit.se.tolist() == pytest.approx(plain.se.tolist(), rel=0.07)


def test_the_log_likelihood_counts_the_taper_in_the_normalising_constant():
    """Networks of independent ties, weighted by the definition."""
    net, density = tw.datasets.load("samplike"), 0.3
    fit = tw.tapered_ergm(net, "edges + ttriple", taper_terms="all", **QUICK)
    y = 1.0 * (np.random.default_rng(1).random((20_000, 18, 18)) < density) * (1 - np.eye(18))
    gaps = np.column_stack([y.sum(axis=(1, 2)), (y @ y * y).sum(axis=(1, 2))]) - [88, 154]
    log_chances = (gaps[:, 0] + 88) * np.log(density / (1 - density)) + 306 * np.log(1 - density)
    log_weights = gaps @ fit.coef.to_numpy() - gaps**2 @ fit.tapering["tau"].to_numpy() - log_chances
    assert fit.loglik == pytest.approx(np.log(len(y)) - logsumexp(log_weights), abs=4 * fit.loglik_se + 0.05)


@pytest.mark.parametrize("name", ["samplike_fixed", "mesa_fixed"])
@pytest.mark.parametrize(("errors", "field"), [("information", "se_inverse_covariance"), ("delta", "se")])
def test_fits_match_the_peer(name, errors, field):
    net = shared.network("samplike" if "samplike" in name else "faux.mesa.high")
    case = next(case for case in shared.reference("tapered")["cases"] if case["id"] == name)
    options = {"taper_terms": case["taper_terms"], "errors": errors, "eval_loglik": False}
    fit = tw.tapered_ergm(net, case["formula"], **options, **QUICK)
    assert fit.tapering["tau"].tolist() == pytest.approx(case["tau_in_sampler"])
    assert (np.abs(fit.coef - case["coef"]) < 0.3 * np.array(case["se"])).all()
    assert fit.se.tolist() == pytest.approx(case[field], rel=0.25)


def test_every_method_of_a_fit_works(school_fit, tmp_path):
    assert "r = 2; tau is triangle 0.004032" in " ".join(school_fit.summary().split())
    assert school_fit.diagnostics(gof=False, **QUICK).converged
    assert "model" not in school_fit.gof("degree", nsim=40, **QUICK).failed
    assert school_fit.marginal_effects().loc["triangle", "ame"] > 0
    assert [*school_fit.simulate(4, "stats", "isolates", **QUICK)] == [*school_fit.coef.index, "isolates"]
    assert "Tapered ERGM" in str(tw.table(school_fit))
    school_fit.report(tmp_path / "fit.html", nsim=20, **QUICK)
    assert "tau is triangle" in (tmp_path / "fit.html").read_text("utf-8")
    school_fit.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert loaded.summary() == school_fit.summary()
    assert loaded.simulate(4, "stats", **QUICK).equals(school_fit.simulate(4, "stats", **QUICK))


def test_only_fits_with_one_taper_are_compared(tiny):
    small, large = (tw.tapered_ergm(tiny.net, f, **QUICK) for f in ("edges + triangle", FORMULA))
    assert tw.compare(small, large).to_frame()["lr_df"].iloc[1] == 1
    for other in (tw.ergm(tiny.net, FORMULA, **QUICK), tw.tapered_ergm(tiny.net, FORMULA, r=1, **QUICK)):
        with pytest.raises(tw.DataError, match="taper differs"):
            tw.compare(large, other)


def test_an_interrupted_fit_resumes(tiny, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tiewise.estimators.point.Point.summit", interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        tw.tapered_ergm(tiny.net, FORMULA, eval_loglik=False, **QUICK)
    monkeypatch.undo()
    assert [*caught.value.coef.index] == [*tw.resume(caught.value).coef.index]


def test_one_seed_gives_one_fit_on_any_number_of_cores(tiny):
    one, two = (tw.tapered_ergm(tiny.net, FORMULA, seed=3, n_jobs=jobs) for jobs in (1, 2))
    assert one.summary() == two.summary()


def test_with_nothing_to_taper_the_fit_is_exact(school):
    fit = tw.tapered_ergm(school, "edges + nodematch('Grade')", r="estimate", **QUICK)
    assert fit.coef.equals(tw.ergm(school, "edges + nodematch('Grade')").coef)
    assert fit.tapering.empty
    assert fit.loglik_se == 0


def test_a_statistic_at_its_bound_has_an_infinite_coefficient():
    fit = tw.tapered_ergm(network(6, [(0, 1), (1, 2), (2, 3), (1, 4)]), "edges + triangle", **QUICK)
    assert fit.coef["triangle"] == -np.inf
    assert np.isfinite(fit.loglik)


def test_a_curved_term_is_tapered_at_its_starting_decay(school):
    formula = "edges + nodematch('Grade') + gwesp(0.5, fixed=FALSE)"
    fit = tw.tapered_ergm(school, formula, eval_loglik=False, **QUICK)
    centre = tw.summary_stats(school, "gwesp(0.5, fixed=TRUE)").item()
    assert fit.tapering["centre"].to_dict() == pytest.approx({"gwesp": centre})
    assert fit.diagnostics(gof=False, **QUICK).converged


def test_the_estimated_taper_is_the_one_that_simulations_use(school):
    fit = tw.tapered_ergm(
        school, "edges + nodematch('Grade') + triangle", "estimate", eval_loglik=False, **QUICK
    )
    r = fit.tapering["r"].item()
    assert 1 <= r < 8
    assert f"r = {r:.4g};" in fit.summary()
    triangles = fit.simulate(600, "stats", **QUICK)["triangle"]
    assert triangles.kurt() + 3 - triangles.skew() ** 2 > 2
    assert triangles.mean() == pytest.approx(62, abs=0.25 * triangles.std())


def test_a_taper_that_is_too_weak_is_reported_without_its_own_terms(school):
    with pytest.raises(tw.ConvergenceError, match="smaller r") as caught:
        tw.tapered_ergm(school, "edges + triangle", r=1e5, **QUICK)
    assert [*caught.value.coef.index] == [*caught.value.statistics.index] == ["edges", "triangle"]


@pytest.mark.slow
def test_a_degenerate_ergm_offers_calls_that_run(school):
    with pytest.raises(tw.DegeneracyError) as caught:
        tw.ergm(school, "edges + triangle", **QUICK)
    calls = [line.strip() for line in str(caught.value).splitlines() if line.startswith("    tw.")]
    assert [call.split("(")[0] for call in calls] == ["tw.ergm", "tw.tapered_ergm", "tw.lolog"]
    for call in calls[1:]:
        assert eval(f"{call[:-1]}, **QUICK)", {"tw": tw, "net": school, "QUICK": QUICK}).coef.iloc[1] > 0


def test_a_default_taper_that_leaves_two_peaks_is_tightened(school):
    fit = tw.tapered_ergm(school, "edges + triangle", eval_loglik=False, **QUICK)
    assert fit.tapering["r"].item() == pytest.approx(1)
    assert "r was halved" in fit.summary()
    assert fit.diagnostics(gof=False, **QUICK).converged


@pytest.mark.slow
def test_a_default_taper_that_holds_only_steered_chains_is_tightened():
    formula = "edges + gwdegree(log(2), fixed=TRUE) + gwesp(log(2), fixed=TRUE)"
    fit = tw.tapered_ergm(shared.network("yeast_ppi"), formula, eval_loglik=False, **QUICK)
    assert "r was halved" in fit.summary()
    assert fit.diagnostics(200, gof=False, **QUICK).to_frame()["t_ratio"].abs().max() < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"r": 0}, "r= takes a number"),
        ({"r": "auto"}, "or 'estimate'"),
        ({"r": float("nan")}, "r= takes a number"),
        ({"r": 1, "tau": 0.1}, "only one of them"),
        ({"tau": -1}, "from 0 up"),
        ({"tau": [1, 2]}, "needs 1: triangle"),
        ({"tau": {"edges": 1}}, "takes triangle"),
        ({"taper_terms": "kstar(2)"}, "names kstar2, but the model has"),
        ({"taper_terms": "dependant"}, "taper_terms= takes 'dependent'"),
        ({"errors": "sandwich"}, "information"),
    ],
)
def test_bad_options_name_their_remedy(tiny, options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.tapered_ergm(tiny.net, FORMULA, **options)

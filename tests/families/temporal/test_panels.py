"""Panels as they come: in any order, with people who come and go, with gaps, and short."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import tiewise as tw
from tiewise.estimators import resampling
from tiewise.estimators.logistic import regress
from tiewise.model.design import Design

QUIET = {"seed": 1, "n_jobs": 1}
SEPARABLE = "Form(~edges) + Persist(~edges)"


def flat(text):
    return " ".join(str(text).split())


@pytest.fixture(scope="module")
def long_panel(monks):
    return [monks[0], *tw.forecast(monks[0], "edges + memory", [-1.0, 1.0], 12, **QUIET)[0]]


def test_waves_are_matched_by_id(wave):
    waves = [wave("abcd", "ab bc cd", False), wave("bacd", "ab bc ad", False)]
    np.testing.assert_allclose(tw.tergm(waves, SEPARABLE).coef, [-np.log(2), np.log(2)])
    for fit in (tw.btergm(waves, "edges + memory"), tw.mtergm(waves, "edges + memory")):
        np.testing.assert_allclose(fit.coef, [0, np.log(2)], atol=1e-9)


@pytest.mark.parametrize("which", [0, 2])
@pytest.mark.parametrize("family", [tw.btergm, tw.mtergm, tw.tergm])
def test_shuffling_a_wave_changes_nothing(monks, shuffled, family, which):
    formula = "edges + mutual + memory + edgecov('w') + nodematch('group')"
    options = QUIET | ({"R": 40} if family is tw.btergm else {"eval_loglik": False, "precision": 0.2})
    waves = [net.with_covariates(w=np.random.default_rng(t).random((18, 18))) for t, net in enumerate(monks)]
    other = [shuffled(net) if t == which else net for t, net in enumerate(waves)]
    first, second = (family(given, formula, **options).to_frame() for given in (waves, other))
    pd.testing.assert_frame_equal(first, second)


def test_a_bare_matrix_needs_one_order(monks, shuffled):
    with pytest.raises(tw.DataError, match="different orders"):
        tw.btergm([monks[0], shuffled(monks[1])], tw.terms.memory() + tw.terms.edgecov(np.eye(18)))


def test_people_enter_and_leave(wave):
    waves = [wave("abcd", "ab bc cd da"), wave("ecba", "ab ca ea be"), wave("abce", "ab ea ec")]
    fit = tw.tergm(waves, SEPARABLE)
    # Among a, b and c, one of 4 forms and one of 2 lasts. With e too, one of 8 forms and two of 4 last.
    np.testing.assert_allclose(fit.coef, logit([2 / 12, 3 / 6]), atol=1e-9)
    assert fit.n_obs == 6 + 12
    assert "entering at wave 2: 'e'; leaving at wave 2: 'd'" in flat(fit.summary())
    assert "18 dyads at risk" in flat(fit.summary())
    row = tw.audit(waves).to_frame().loc[2]
    assert row[["entries", "exits", "at_risk", "impossible", "formed", "kept", "lost"]].tolist() == [
        1,
        1,
        6,
        6,
        1,
        1,
        1,
    ]
    for path in fit.simulate(3, recursive=True, **QUIET):
        assert {("e", "a"), ("b", "e")} <= {*path[0].edges.itertuples(index=False, name=None)}
    assert len(tw.audit(waves).checks) == 6


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("exclude", [3 / 7, 2 / 3]), ("absent", [4 / 8, 2 / 3]), ("previous", [3 / 7, 3 / 4])],
)
def test_an_unknown_past(wave, rule, expected):
    waves = [wave("abc", "ab bc"), wave("abc", "bc ca", missing="ab"), wave("abc", "ab bc cb ba")]
    # Wave 2: 1 of 4 forms, and bc lasts. Wave 3, apart from ab: 2 of 3 form, and 1 of 2 lasts.
    fit = tw.tergm(waves, SEPARABLE, unknown_past=rule)
    np.testing.assert_allclose(fit.coef, logit(expected), atol=1e-9)
    assert "have 1 unobserved dyad" in flat(fit.summary())
    assert f"unknown_past='{rule}'" in flat(fit.summary())


def test_delayed_reciprocity_needs_the_opposite_tie(monks):
    waves = [monks[0].with_unobserved(np.array([[0, 1]])), monks[1]]
    assert [tw.btergm(waves, f"edges + {term}").n_obs for term in ("memory", "delrecip")] == [305, 304]


def test_impossible_dyads_are_not_zeros(monks):
    fit = tw.tergm(monks, SEPARABLE, constraints="Dyads(vary=~nodematch('group'))")
    within = sum(size * (size - 1) for size in monks[0].attribute("group").value_counts())
    assert fit.n_obs == 2 * within
    assert fit.audit().to_frame().loc[2, "impossible"] == 306 - within


@pytest.mark.parametrize("count", [2, 3])
def test_short_panels_are_not_resampled(monks, count):
    fit = tw.btergm(monks[:count], "edges + mutual + memory", 200, **QUIET)
    assert "too few to resample" in flat(fit.summary())
    assert "simulations" in fit.estimate.errors
    likelihood = tw.mtergm(monks[:count], "edges + mutual + memory", eval_loglik=False, **QUIET)
    np.testing.assert_allclose(fit.se, likelihood.se, rtol=0.25)


def test_long_panels_are_resampled(long_panel):
    fit = tw.btergm(long_panel, "edges + mutual + memory", 100, **QUIET)
    assert "temporal bootstrap, with t on 11" in fit.estimate.errors
    assert "12 transitions" in flat(fit.summary())
    np.testing.assert_allclose(fit.se, fit.resamples.std() * np.sqrt(12 / 11))
    np.testing.assert_allclose(fit.confint()["upper"] - fit.coef, 2.200985 * fit.se, rtol=1e-6)
    pd.testing.assert_frame_equal(fit.cov, tw.btergm(long_panel, fit.formula, 100, seed=1, n_jobs=2).cov)


def test_a_step_in_time_loses_resamples(long_panel):
    fit = tw.btergm(long_panel, "edges + memory + timecov(minimum=13, transform=function(t) 1)", 100, **QUIET)
    assert "unusable. That is too many" in flat(fit.summary())
    forced = tw.btergm(long_panel, fit.formula, 100, errors="bootstrap", **QUIET)
    assert f"{100 - len(forced.resamples)} unusable" in flat(forced.summary())
    assert 20 < 100 - len(forced.resamples) < 50


def test_quick_refits_are_the_full_regression():
    rng = np.random.default_rng(1)
    designs = [
        Design(rng.normal(size=(60, 3)) / 8, np.ones(60), 1.0 * (rng.random(60) < 0.4)) for _ in range(4)
    ]
    steps = [resampling._Step(design, np.zeros(60)) for design in designs]
    for weights in ([1, 1, 1, 1], [0, 3, 1, 0], [4, 0, 0, 0]):
        drawn = Design.joined([d for d, weight in zip(designs, weights, strict=True) for _ in range(weight)])
        np.testing.assert_allclose(
            resampling._refit(steps, np.array(weights)), regress(drawn).coef, atol=1e-4
        )
    separated = Design(designs[0].rows, np.ones(60), 1.0 * (designs[0].rows[:, 0] > 0))
    assert np.isnan(resampling._refit([resampling._Step(separated, np.zeros(60))], np.array([1]))).all()


def test_several_lags_of_one_kind(long_panel):
    found = tw.summary_stats(long_panel, "memory('autoregression') + memory('autoregression', lag=3)")
    ys = [net.to_sparse().toarray() for net in long_panel]
    expected = {
        f"edgecov.memory.lag{k}": sum((ys[t] * ys[t - k]).sum() for t in range(3, 13)) for k in (1, 3)
    }
    assert found.to_dict() == expected


def test_lagged_attributes_and_levels_of_the_whole_panel(wave):
    waves = [
        wave("abc", "ab", x=[1, 2, 4], g="ppq"),
        wave("cab", "ab bc", x=[32, 8, 16], g="rqq"),
        wave("abc", "ca", x=[0, 0, 0], g="ppq"),
    ]
    found = tw.summary_stats(
        waves, "Lagged(~nodeocov('x')) + nodeocov('x') + nodefactor('g') + memory:nodeicov('x')"
    )
    assert found.to_dict() == {
        "Lagged(1)~nodeocov.x": 1 + 2 + 32,
        "nodeocov.x": 8 + 16,
        "nodefactor.g.q": 3 + 1,
        "nodefactor.g.r": 1,
        "edgecov.memory:nodeicov.x": 16 - 32,
    }


def test_rates_that_follow_the_gaps(monks):
    fit = tw.tergm(monks, "Form(~edges, lm=~.TimeDelta) + Persist(~edges)", times=[0, 1, 4])
    rates = [tw.tergm(monks[t : t + 2], SEPARABLE).coef.iloc[0] for t in (0, 1)]
    np.testing.assert_allclose(
        fit.coef.iloc[0] + fit.coef["Form(.TimeDelta)~edges"] * np.array([1, 3]), rates
    )
    assert "run from 1 to 3" in fit.audit().checks["Intervals"]


def test_a_mode_with_one_node(wave):
    waves = [wave("awxyz", ties, False, bipartite=1) for ties in ("aw ax", "ax ay", "ay ax")]
    np.testing.assert_allclose(tw.tergm(waves, SEPARABLE).coef, logit([1 / 4, 3 / 4]))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: tw.btergm(w[0], "edges"), "list of networks"),
        (lambda w: tw.btergm([], "edges"), "empty"),
        (lambda w: tw.tergm(w[:1], SEPARABLE), "at least 2 waves"),
        (lambda w: tw.btergm(w, "memory(lag=3)"), "at least 4 waves"),
        (lambda w: tw.btergm(w, "memory(lag=0)"), "from 1 up"),
        (lambda w: tw.btergm(w, "For(~memory(lag=k), k=1:2)"), "written out"),
        (lambda w: tw.btergm(w, "timecov(transform=function(t) log(t - 1))"), "In wave 1.*one finite number"),
        (lambda w: tw.btergm(w[:2], "edges + memory", errors="bootstrap"), "cannot be resampled"),
        (lambda w: tw.btergm(w, "edges", unknown_past="guess"), "unknown_past="),
        (lambda w: tw.tergm(w, SEPARABLE, times=[1, 1, 2]), "increasing"),
        (lambda w: tw.tergm(w, SEPARABLE, "EGMME"), "estimate="),
        (lambda w: tw.btergm(w, "edges", response="count"), "counts over time"),
        (lambda w: tw.tergm(w, SEPARABLE, response="count"), "counts over time"),
        (lambda w: tw.ergm(w[0], "edges + memory"), "needs the waves of a panel"),
        (lambda w: tw.ergm(w[0], SEPARABLE), "needs the waves of a panel"),
        (lambda w: tw.btergm([w[0], tw.datasets.load("flomarriage")], "edges"), "wave 2 is undirected"),
        (
            lambda w: tw.btergm([w[0], tw.Network.from_edges([("a", "b")], directed=True)], "memory"),
            "by node id",
        ),
        (lambda w: tw.btergm([w[0], w[1].without_attributes("group")], "nodematch('group')"), "In wave 2"),
        (lambda w: tw.tergm(w, SEPARABLE).predict([(1, 2, 1)]), "waves modelled are 2, 3"),
        (lambda w: tw.hope(tw.tergm(w, SEPARABLE)), "validate"),
    ],
)
def test_refusals(monks, call, words):
    with pytest.raises(tw.TiewiseError, match=words):
        call(monks)

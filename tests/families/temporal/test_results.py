"""A temporal fit is a fit like any other, and its checks are temporal."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import tiewise as tw

QUIET = {"seed": 1, "n_jobs": 1}
FORMULA = "edges + mutual + nodematch('group') + memory"


@pytest.fixture(scope="module", params=["btergm", "tergm", "sample"])
def fit(request, monks):
    if request.param == "btergm":
        return tw.btergm(monks, FORMULA, 60, **QUIET)
    if request.param == "sample":
        return tw.ergm(dict(zip("xyz", monks, strict=True)), "N(~edges + mutual)", precision=0.1, **QUIET)
    waves = [
        monks[0],
        monks[1].subnetwork(range(2, 19)),
        monks[2].with_unobserved(np.array([[3, 4], [5, 6]])),
    ]
    return tw.tergm(waves, "Form(~edges + mutual) + Persist(~edges)", precision=0.1, **QUIET)


def test_it_is_saved_and_loaded(fit, tmp_path):
    fit.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert (type(loaded), loaded.summary()) == (type(fit), fit.summary())
    pd.testing.assert_frame_equal(loaded.predict(), fit.predict())
    assert loaded.simulate(2, seed=1, n_jobs=2) == fit.simulate(2, **QUIET)


def test_the_common_methods(fit):
    pool = fit.network
    assert fit.predict().columns.tolist() == ["source", "target", pool.unit, "p"]
    assert len(fit.predict(node=3)) == sum(2 * (part.n_nodes - 1) for part in pool.parts)
    assert len(fit.predict([(2, 3)], conditional=False, nsim=20, **QUIET)) == len(pool.parts)
    effects = fit.marginal_effects()
    p = fit.predict()["p"]
    if "Form" not in fit.formula:
        np.testing.assert_allclose(effects["ame"], (p * (1 - p)).mean() * fit.coef[effects.index], rtol=0.01)
    assert fit.coef.index[-1] in str(tw.table(fit))
    assert fit.diagnostics(gof=False, **QUIET).converged or fit.likelihood == "pseudo"
    assert fit.simulate(3, "stats", monitor="isolates", **QUIET).shape == (3, len(fit.coef) + 1)
    assert len(fit.gof_by_network(nsim=10, **QUIET).plot().axes) == len(fit.coef)


def test_the_report(monks):
    page = tw.btergm(monks, "edges + memory").report(nsim=40, n_jobs=1).html
    assert all(words in page for words in ("Covariate timing", "Tie changes", "Lagged closure"))


def test_compare(monks):
    small, large = (tw.tergm(monks, f"Form(~edges{more}) + Persist(~edges)") for more in ("", " + delrecip"))
    assert tw.compare(small, large).to_frame()["lr"].iloc[1] == pytest.approx(
        2 * (large.loglik - small.loglik)
    )
    assert tw.compare(small, tw.mtergm(monks, "edges + memory")).to_frame()["delta_aic"].max() < 1e-8
    with pytest.raises(tw.DataError, match="another network"):
        tw.compare(small, tw.mtergm(monks, "edges"))


def test_temporal_goodness_of_fit(monks):
    y0, y1, y2 = (net.to_sparse().toarray() > 0 for net in monks)
    gof = tw.btergm(monks, "edges + timecov + lagactivity").gof(**QUIET)

    def total(mask):
        return sum(mask(y, p).sum() for p, y in ((y0, y1), (y1, y2)))

    assert gof["changes"]["observed"].tolist() == [
        total(lambda y, p: y & ~p),
        total(lambda y, p: y & p),
        total(lambda y, p: ~y & p),
    ]
    assert gof["duration"]["observed"]["3"] == (y0 & y1 & y2).sum()
    assert gof["delayedreciprocity"]["observed"]["formed"] == total(lambda y, p: y & ~p & p.T)
    assert gof["laggedclosure"]["observed"]["kept"] == total(lambda y, p: y & p & (p @ p))
    assert gof["idegree"]["observed"].sum() == 36
    assert "changes" in gof.failed
    assert "changes" not in tw.btergm(monks, "edges + memory").gof(**QUIET).failed


def test_forecasts_follow_the_two_state_chain(monks):
    fit = tw.tergm(monks, "Form(~edges) + Persist(~edges)")
    formed, kept = 1 / (1 + np.exp(-fit.coef))
    found = fit.forecast(2, 60, "stats", monitor="edges + memory('autoregression')", **QUIET).groupby("wave")
    ties = monks[2].n_edges
    for _, frame in found:
        assert frame["edgecov.memory"].mean() == pytest.approx(ties * kept, abs=2)
        ties = ties * kept + (306 - ties) * formed
        assert frame["edges"].mean() == pytest.approx(ties, abs=3)
    assert [*found.groups] == [4, 5]


def test_held_out_waves(monks):
    fit = tw.btergm(monks[:2], "edges + nodematch('group') + memory + delrecip")
    checked = fit.validate(monks[2])
    dyads, scores = checked.dyads, checked.to_frame().loc["all"]
    changes = tw.change_stats(monks[1:], fit.formula)
    np.testing.assert_allclose(dyads["p"], 1 / (1 + np.exp(-changes.to_numpy() @ fit.coef.to_numpy())))
    p, tied = dyads["p"].round(12).to_numpy(), dyads["tied"].to_numpy()
    assert scores["auc"] == pytest.approx(
        mannwhitneyu(p[tied], p[~tied]).statistic / tied.sum() / (~tied).sum()
    )
    assert scores["average_precision"] == pytest.approx(np.mean([tied[p >= own].mean() for own in p[tied]]))
    assert checked.calibration().eval("dyads * observed").sum() == pytest.approx(56)
    assert "Calibration" in repr(checked)
    assert len(checked.plot().axes) == 2


def test_recursive_predictions_do_not_see_the_held_out_ties(monks):
    fit = tw.btergm(monks[:2], FORMULA, errors="hessian")
    first, second = (
        fit.validate([between, monks[2]], recursive=True, nsim=8, **QUIET).dyads["p"]
        for between in monks[::2]
    )
    pd.testing.assert_series_equal(first, second)
    one_step = fit.validate(monks[2], **QUIET)
    assert one_step.to_frame().loc["all", "auc"] > 0.8


@pytest.mark.parametrize("operator", ["Persist", "Diss"])
def test_separable_effects_are_averaged_over_their_own_dyads(operator):
    waves, terms = tw.datasets.load("samplk")[:2], "edges + nodematch('group')"
    effects = tw.tergm(waves, f"Form(~{terms}) + {operator}(~{terms})").marginal_effects()
    assert [*effects.index] == ["Form(1)~nodematch.group", f"{operator}(1)~nodematch.group"]
    before, after = (wave.to_sparse().toarray() > 0 for wave in waves)
    same = np.equal.outer(*[waves[1].attribute("group").to_numpy()] * 2)
    risks = {
        "Form": (~before & ~np.eye(18, dtype=bool), after),
        operator: (before, after if operator == "Persist" else ~after),
    }
    for name, (at_risk, happens) in risks.items():
        row, (low, high) = (
            effects.loc[f"{name}(1)~nodematch.group"],
            (happens[at_risk & s].mean() for s in (~same, same)),
        )
        p = np.where(same, high, low)[at_risk]
        assert row["baseline"] == pytest.approx(happens[at_risk].mean())
        assert row["ame"] == pytest.approx(np.log(high / (1 - high) * (1 - low) / low) * np.mean(p * (1 - p)))

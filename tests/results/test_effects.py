"""Predictions and marginal effects against R's figures, and against their definitions over every dyad."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

import tiewise as tw
from tests import shared
from tiewise.families.ergm import Ergm
from tiewise.results import conditionals

FITS = [case for case in shared.reference("interpretation").get("cases", []) if case["kind"] == "fit"]


def with_estimates(fit, theta, cov=None):
    cov = fit.estimate.cov if cov is None else np.array(cov)
    return replace(fit, estimate=replace(fit.estimate, theta=np.array(theta, float), cov=cov))


def delta_error(function, fit):
    gradient = approx_fprime(fit.estimate.theta, function, 1e-7)
    return np.sqrt(gradient @ fit.estimate.cov @ gradient)


def mean_spread(log_odds):
    return np.mean(expit(log_odds) * expit(-log_odds))


@pytest.mark.parametrize("case", FITS, ids=lambda case: case["id"])
def test_r_figures(case):
    net = shared.network(case["network"])
    fit = with_estimates(tw.ergm(net, case["formula"], "MPLE", errors="hessian"), case["coef"], case["vcov"])
    effects = fit.marginal_effects()
    for theirs in case["marginal_effects"]:
        expected = [theirs["ame"], theirs["se_full_delta"], theirs.get("discrete_difference", np.nan)]
        assert effects.loc[theirs["term"], ["ame", "se", "discrete"]].tolist() == pytest.approx(
            expected, rel=1e-6, nan_ok=True
        )
    assert fit.vif().tolist() == pytest.approx(case["vif"]["values"])
    # The stored predictions of this case do not condition on the observed network: the next test stands in.
    if case["id"] != "samplike_mutual":
        predicted = case["predict"]
        pairs = net.ids.to_numpy()[np.array(predicted["dyads"]) - 1]
        assert fit.predict(pairs.tolist())["p"].tolist() == pytest.approx(predicted["p"])
        assert fit.predict()["p"].mean() == pytest.approx(predicted["mean"])


def test_predictions_condition_on_the_returned_tie(reciprocity, samplike):
    ties = {*samplike.edges[["source", "target"]].itertuples(index=False, name=None)}
    group, found = dict(zip(samplike.ids, samplike.attribute("group"), strict=True)), reciprocity.predict()
    rows = [(1, group[i] == group[j], (j, i) in ties) for i, j, _ in found.itertuples(index=False)]
    assert len(found) == 306
    assert found["p"].tolist() == pytest.approx(expit(np.array(rows) @ reciprocity.coef))


def test_published_effects(homophily, reciprocity):
    assert homophily.marginal_effects().loc["nodematch.Grade", "ame"] == pytest.approx(0.027585167)
    assert reciprocity.marginal_effects().loc["nodematch.group", "ame"] == pytest.approx(0.268, abs=0.004)


def test_published_tie_probabilities(samplike):
    fit = tw.ergm(samplike, "edges + nodematch('group') + mutual + idegree1.5", "MPLE", errors="hessian")
    degrees = np.array([0, 1, 4, 9])
    found = with_estimates(fit, [-4.4282, 2.1914, 1.4017, 0.6318]).probability(
        {"idegree1.5": (degrees + 1) ** 1.5 - degrees**1.5}
    )
    assert found["p"].tolist() == pytest.approx([0.02195815, 0.03650748, 0.08173795, 0.1812811], rel=5e-4)


def test_scenario_errors(samplike):
    fit = tw.ergm(samplike, "edges + nodematch('group')")
    found = fit.probability([{}, {"nodematch.group": 1}])
    shares, dyads = np.array([25 / 210, 63 / 96]), np.array([210, 96])
    assert found["p"].tolist() == pytest.approx(shares)
    assert found["se"].tolist() == pytest.approx(np.sqrt(shares * (1 - shares) / dyads))
    assert fit.odds_ratios().iloc[1, 0] == pytest.approx((63 / 33) / (25 / 185))
    with pytest.raises(tw.DataError, match="Did you mean"):
        fit.probability({"nodematch.grup": 1})


def test_discrete_errors(closure):
    rows = tw.change_stats(closure.network, closure.formula).to_numpy()

    def difference(theta):
        without = rows @ theta - rows[:, 1] * theta[1]
        return np.mean(expit(without + theta[1]) - expit(without))

    found = closure.marginal_effects().loc["nodematch.Grade"]
    assert found["discrete_se"] == pytest.approx(delta_error(difference, closure), rel=1e-4)


def test_an_estimated_decay_adds_its_uncertainty(mesa):
    fit = tw.ergm(mesa, "edges + nodematch('Grade') + gwesp()", "MPLE", errors="hessian")

    def effect(theta):
        rows = tw.change_stats(mesa, f"edges + nodematch('Grade') + gwesp({theta[3]:.15f}, fixed=TRUE)")
        return theta[2] * mean_spread(rows.to_numpy() @ theta[:3])

    found = fit.marginal_effects()
    assert [*found.index] == ["nodematch.Grade", "gwesp"]
    assert found.loc["gwesp", ["ame", "se"]].tolist() == pytest.approx(
        [effect(fit.estimate.theta), delta_error(effect, fit)], rel=1e-4
    )


def test_infinite_coefficients_have_no_effect(mesa):
    fit = tw.ergm(mesa, "edges + nodematch('Race', diff=TRUE)")
    effects, p = fit.marginal_effects(), fit.predict(level=0.95)["p"]
    assert effects["ame"].isna().tolist() == [True, False, False, True, False]
    assert effects["ame"].iloc[4] == pytest.approx(fit.coef.iloc[5] * (p * (1 - p)).mean())
    assert (p == 0).sum() == 15 + 6


def test_only_free_and_observed_dyads_count(mesa):
    net = mesa.with_unobserved(np.array([(0, j) for j in range(1, 205)]))
    fit = tw.ergm(
        net,
        "edges + nodematch('Sex') + offset(nodecov('Grade'))",
        offset_coef=[0.1],
        constraints="Dyads(vary=~nodematch('Grade'))",
    )
    frame, grade = fit.predict(), mesa.attribute("Grade").set_axis(mesa.ids)
    free = grade[frame["source"]].to_numpy() == grade[frame["target"]].to_numpy()
    p = frame["p"][free & (frame["source"] != 1)]
    assert fit.marginal_effects()["ame"].tolist() == pytest.approx([fit.coef.iloc[1] * (p * (1 - p)).mean()])
    assert fit.baseline == pytest.approx(p.mean())
    assert {*frame["p"][~free]} == {0, 1}


def test_sampled_dyads_report_their_error(closure, monkeypatch):
    exact = closure.marginal_effects()
    monkeypatch.setattr(conditionals, "MOST_VISITED", 100)
    monkeypatch.setattr(conditionals, "N_SAMPLED", 400)
    # Without any error in the coefficients, all that is left of se is the sampling error.
    known = with_estimates(closure, closure.coef, 0 * closure.estimate.cov)
    runs = [replace(known, seed=seed).marginal_effects() for seed in range(40)]
    values, errors = (np.array([run[name].iloc[0] for run in runs]) for name in ("ame", "se"))
    assert "random" in runs[0].attrs["dyads"]
    assert values.mean() == pytest.approx(exact["ame"].iloc[0], abs=3 * values.std() / np.sqrt(40))
    assert np.mean(errors**2) == pytest.approx(values.var(), rel=0.7)


def pair_table(fit, same_group):
    """The closed form for a pair's states 00, 01, 10 and 11."""
    edges, group, mutual = fit.coef
    tie = edges + group * same_group
    weights = np.exp([0, tie, tie, 2 * tie + mutual])
    return weights / weights.sum()


def test_joint_and_simulated_probabilities(reciprocity):
    assert reciprocity.predict_jointly([(1, 2), (2, 1)])["p"].tolist() == pytest.approx(
        pair_table(reciprocity, 1)
    )
    found = reciprocity.predict([(1, 2), (1, 4)], conditional=False, nsim=2000, seed=1)
    assert found["p"].tolist() == pytest.approx(
        [pair_table(reciprocity, same)[2:].sum() for same in (1, 0)], abs=0.012
    )
    pd.testing.assert_frame_equal(
        *(reciprocity.predict(conditional=False, nsim=50, seed=1, n_jobs=n) for n in (1, 2))
    )


def test_a_penalty_enters_conditional_probabilities(reciprocity):
    @dataclass(frozen=True)
    class Held(Ergm):
        def penalty(self, theta):
            return lambda statistics: 0.3 * (statistics[:, 0] - 88) ** 2

    held = replace(reciprocity, process=Held(reciprocity.process.model))
    tied = np.isin(
        reciprocity.network.keys(tw.model.dyads.all_dyads(held.network)), held.network.keys(held.network.ties)
    )
    odds = [fit.predict().eval("p / (1 - p)") for fit in (held, reciprocity)]
    assert np.log(odds[0] / odds[1]).tolist() == pytest.approx(np.where(tied, 0.3, -0.3))


def test_ids_and_nodes():
    net = tw.Network.from_edges(
        [("z", "x"), ("y", "w"), ("z", "w")], ["z", "y", "x", "w", "v"], False, bipartite=2
    )
    found = tw.ergm(net, "edges").predict(node="w")
    assert found.to_dict("list") == {
        "source": ["w", "w"],
        "target": ["z", "y"],
        "p": pytest.approx([0.5, 0.5]),
    }


def test_kept_degrees_leave_only_simulated_probabilities(samplike):
    fit = tw.ergm(
        samplike, "nodematch('group')", constraints="odegrees", eval_loglik=False, precision=0.2, seed=1
    )
    sent = fit.predict(nsim=40, seed=1).groupby("source")["p"].sum()
    assert sent.tolist() == pytest.approx(samplike.edges.groupby("source").size().tolist())
    with pytest.raises(tw.NotApplicableError, match="odegrees"):
        fit.marginal_effects()


def test_moderation(mesa):
    fit = tw.ergm(mesa, "edges + nodematch('Sex') * nodecov('Grade')")
    same = tw.change_stats(mesa, "nodematch('Sex')").to_numpy()[:, 0]

    def effect(theta, at):
        slope = theta[1] + theta[3] * at
        return slope * mean_spread(theta[0] + theta[2] * at + slope * same)

    def difference(theta):
        return effect(theta, 22) - effect(theta, 14)

    found = fit.moderation("nodematch.Sex", "nodecov.Grade", [14, 22]).to_frame()
    assert found.loc["at 14", "ame"] == pytest.approx(effect(fit.estimate.theta, 14))
    assert found.loc["22 minus 14", ["ame", "se"]].tolist() == pytest.approx(
        [difference(fit.estimate.theta), delta_error(difference, fit)], rel=1e-3
    )
    assert len(fit.moderation("nodematch.Sex", "nodecov.Grade").to_frame()) == 5


def test_moderation_needs_a_product(homophily):
    with pytest.raises(tw.DataError, match="no interaction"):
        homophily.moderation("nodematch.Sex", "nodematch.Grade")
    with pytest.raises(tw.DataError, match="not the product"):
        homophily.moderation("nodematch.Sex", "nodematch.Grade", interaction="nodecov.Grade")


def test_mediation_errors_match_the_spread_over_networks(samplike):
    small, large = (
        "edges + nodematch('cloisterville')",
        "edges + nodematch('cloisterville') + nodematch('group')",
    )
    frames = [
        tw.mediation(tw.ergm(net, small), tw.ergm(net, large), "nodematch.cloisterville").to_frame()
        for net in tw.ergm(samplike, large).simulate(150, seed=1)
    ]
    spread = np.std([frame["ame"] for frame in frames], axis=0)
    assert np.mean([frame["se"] for frame in frames], axis=0) == pytest.approx(spread, rel=0.2)


def test_mediation_refusals(homophily, closure, mesa):
    with pytest.raises(tw.DataError, match="every term of the first"):
        tw.mediation(homophily, closure, "nodematch.Sex")
    with pytest.raises(tw.NotApplicableError, match="maximum likelihood"):
        tw.mediation(homophily, tw.ergm(mesa, closure.formula, "MPLE", errors="hessian"), "nodematch.Sex")

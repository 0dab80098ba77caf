import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import mannwhitneyu

import tiewise as tw


def test_predictions_come_from_the_other_folds(samplike):
    found = tw.hope(tw.ergm(samplike, "edges + nodematch('group')"), names=["groups"], seed=1)
    dyads, group = found.predictions, samplike.attribute("group").set_axis(samplike.ids)
    same = group[dyads["source"]].to_numpy() == group[dyads["target"]].to_numpy()
    expected = [
        dyads["tie"][(dyads["fold"] != fold) & (same == own)].mean()
        for fold, own in zip(dyads["fold"], same, strict=True)
    ]
    assert dyads["groups"].tolist() == pytest.approx(expected)

    p, tie, scores = dyads["groups"], dyads["tie"] == 1, found.to_frame().loc["groups"]
    assert scores["log_loss"] == pytest.approx(-np.log(np.where(tie, p, 1 - p)).mean())
    assert scores["brier"] == pytest.approx(((p - tie) ** 2).mean())
    assert scores["auc"] == pytest.approx(mannwhitneyu(p[tie], p[~tie]).statistic / (88 * 218))
    assert scores["average_precision"] == pytest.approx(np.mean([tie[p >= own].mean() for own in p[tie]]))


def test_a_dependent_model_uses_the_ties_that_it_can_see(samplike):
    fits = [tw.ergm(samplike, formula, eval_loglik=False, seed=1) for formula in ("edges", "edges + mutual")]
    found = tw.hope(*fits, seed=1)
    assert found.to_frame()["log_loss"].idxmin() == "Model 2"
    pairs = found.predictions.merge(
        found.predictions, left_on=["source", "target"], right_on=["target", "source"]
    )
    returned = pairs["Model 2_x"][(pairs["tie_y"] == 1) & (pairs["fold_x"] != pairs["fold_y"])]
    assert returned.mean() == pytest.approx(expit(fits[1].coef.sum()), abs=0.04)
    # Where both ties are hidden, the truth about one must not leak into the other.
    hidden = pairs[pairs["fold_x"] == pairs["fold_y"]]
    assert hidden["Model 2_x"].max() < 0.42
    pd.testing.assert_frame_equal(found.to_frame(), tw.hope(*fits, seed=1, n_jobs=1).to_frame())


def test_a_useless_term_wins_nothing_clearly(mesa):
    net = mesa.with_attributes(noise=np.random.default_rng(1).integers(2, size=205))
    found = tw.hope(tw.ergm(net, "edges"), tw.ergm(net, "edges + nodematch('noise')"), by="nodes", seed=1)
    assert "within the variation" in repr(found).replace("\n ", "")


def test_unobserved_dyads_and_offsets(samplike):
    net = samplike.with_unobserved(np.array([(0, 1), (2, 5)]))
    fit = tw.ergm(net, "edges + offset(nodematch('group'))", offset_coef=[2])
    dyads = tw.hope(fit, by="nodes", folds=3, seed=1).predictions
    assert len(dyads) == 304
    assert (dyads.groupby("source")["fold"].nunique() == 1).all()


def test_refusals(homophily, reciprocity, samplike):
    with pytest.raises(tw.DataError, match="another network"):
        tw.hope(homophily, reciprocity)
    with pytest.raises(tw.DataError, match="only 18 nodes"):
        tw.hope(reciprocity, by="nodes", folds=19)

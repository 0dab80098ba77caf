"""Pseudo-likelihood errors, contrastive divergence, annealing, and fits to target statistics."""

import numpy as np
import pytest

import tiewise as tw

MESA = tw.datasets.load("faux.mesa.high")
EMPTY = MESA.with_ties(MESA.ties[:0])
SAMPLIKE = tw.datasets.load("samplike")
CLOSURE = "edges + nodematch('Grade') + gwesp(0.25, fixed=TRUE)"
RECIPROCITY = "edges + nodematch('group') + mutual"
# From the closed-form likelihood of a model whose pairs are independent. Its MPLE is its MLE.
COEF, SE = np.array([-2.264157, 2.030982, 1.432993]), np.array([0.228175, 0.311820, 0.480206])


@pytest.mark.parametrize(("errors", "tolerance"), [("godambe", 0.12), ("bootstrap", 0.2)])
def test_pseudo_likelihood_errors_allow_for_dependence(errors, tolerance):
    fit = tw.ergm(SAMPLIKE, RECIPROCITY, "MPLE", errors=errors, seed=1)
    assert fit.se.to_numpy() == pytest.approx(SE, rel=tolerance)
    assert tw.ergm(SAMPLIKE, RECIPROCITY, "MPLE", errors="hessian").se["mutual"] < 0.8 * SE[2]


def test_a_drifting_pseudo_likelihood_fit_is_returned_and_says_so():
    fit, naive = (tw.ergm(MESA, "edges + triangle", "MPLE", errors=e, seed=1) for e in ("godambe", "hessian"))
    assert "drift" in fit.summary()
    assert "Pseudo-AIC" in fit.summary()
    assert np.all((fit.se >= naive.se * 0.999) & (fit.se < 4 * naive.se))


def test_unobserved_dyads_do_not_count_as_absent_in_the_pseudo_likelihood():
    hidden = SAMPLIKE.with_unobserved(
        np.array([(i, j) for i in range(0, 18, 3) for j in range(18) if i != j])
    )
    pseudo, full = (tw.ergm(hidden, "edges + mutual", estimate, seed=1) for estimate in ("MPLE", "MLE"))
    assert np.all(np.abs(pseudo.coef - full.coef) < 0.3 * full.se)


def test_contrastive_divergence_is_near_the_mle():
    fit = tw.ergm(SAMPLIKE, RECIPROCITY, "CD", seed=1)
    assert np.all(np.abs(fit.coef - COEF) < 0.5 * SE)
    assert fit.se.to_numpy() == pytest.approx(SE, rel=0.25)
    with pytest.raises(tw.DataError, match="no likelihood"):
        tw.compare(fit, fit)


def test_annealing_reaches_its_targets_inside_the_constraints():
    targets = {"triangle": 40, "edges": 220, "nodematch.Grade": 150}
    formula = "edges + nodematch('Grade') + triangle"
    found = tw.san(EMPTY, formula, targets, constraints="bd(maxout=4) + blocks('Sex', levels2=2)", seed=1)
    assert tw.summary_stats(found, formula).to_dict() == targets
    assert tw.summary_stats(found, "degrange(5) + nodemix('Sex', levels2=2)").tolist() == [0, 0]


def test_annealing_says_when_no_network_has_the_targets():
    with pytest.warns(tw.DataWarning, match="mutual is 5 for 20"):
        tw.san(SAMPLIKE, "edges + mutual", [10, 20], seed=1)


def test_a_fit_to_the_observed_statistics_is_the_mle():
    observed = tw.ergm(MESA, CLOSURE, seed=1, eval_loglik=False)
    targeted = tw.ergm(EMPTY, CLOSURE, target_stats=tw.summary_stats(MESA, CLOSURE)[::-1], seed=1)
    assert np.all(np.abs(observed.coef - targeted.coef) < 0.2 * observed.se)


def test_fractional_targets_are_met_exactly_with_independent_dyads():
    fit = tw.ergm(EMPTY, "edges + nodematch('Sex')", target_stats=[100.5, 70.2], seed=1)
    same = sum(count * (count - 1) / 2 for count in MESA.attribute("Sex").value_counts())
    between, within = np.log(30.3 / (MESA.n_dyads - same - 30.3)), np.log(70.2 / (same - 70.2))
    assert fit.coef.tolist() == pytest.approx([between, within - between])


@pytest.mark.parametrize("targets", [[100, 170], [100, 0.2], [-3, 0]])
def test_targets_that_no_model_has_are_refused(targets):
    with pytest.raises(tw.NoEstimateError):
        tw.ergm(EMPTY, "edges + nodematch('Sex')", target_stats=targets, seed=1)

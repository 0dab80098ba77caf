"""Every method of a valued fit works, or says why it cannot."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import comb, softmax

import tiewise as tw
from tests.families.valued.definitions import closure, network
from tests.families.valued.test_fits import MONKS, monks


@pytest.fixture(scope="module")
def dependent():
    return monks("sum + nonzero + nodematch('group') + transitiveweights", "Binomial(3)")


def test_gof_says_when_the_zeros_are_missed():
    bare, hurdle = (monks(formula).gof(seed=1) for formula in ("sum", "sum + nonzero"))
    assert "zeros" in bare.failed
    assert "Add nonzero" in repr(bare)
    assert bare["zeros"]["observed"].tolist() == [218]
    assert "zeros" not in hurdle.failed
    assert "Add nonzero" not in repr(hurdle)
    assert hurdle["values"]["observed"].tolist() == [38, 20, 30, 0]
    assert hurdle["istrength"]["observed"].iloc[-1] == MONKS.edges.groupby("target")["nom"].sum().max()


def test_gof_takes_terms_binary_panels_and_own_networks(dependent):
    drawn = dependent.simulate(5, seed=1)
    gof = dependent.gof("idegree + mutual + sum(2)", networks=drawn)
    expected = [tw.summary_stats(net, "mutual + sum(2)", "nom").tolist() for net in drawn]
    assert gof.simulated("statistics").to_numpy().tolist() == expected


def test_poisson_predictions_and_effects_have_closed_forms():
    fit = monks("sum + nodematch('group')")
    predicted = fit.predict(level=0.95)
    rows = np.c_[np.ones(306), tw.change_stats(MONKS, "nodematch('group')")]
    means = np.exp(rows @ fit.coef.to_numpy())
    errors = means * np.sqrt(((rows @ fit.cov.to_numpy()) * rows).sum(axis=1))
    np.testing.assert_allclose(
        predicted[["expected", "p", "se"]].T, [means, -np.expm1(-means), errors], rtol=1e-6
    )
    slope, effects = fit.coef.iloc[1], fit.marginal_effects()
    gradient = slope * means @ rows / 306 + [0, means.mean()]
    assert effects["ame"].tolist() == pytest.approx([slope * means.mean()])
    assert effects["se"].tolist() == pytest.approx([np.sqrt(gradient @ fit.cov.to_numpy() @ gradient)])


def test_dependent_predictions_follow_the_definition(dependent):
    y, values = MONKS.to_sparse("nom").toarray(), np.arange(4)
    group, coef = MONKS.attribute("group"), dependent.coef.to_numpy()
    for i, j in [(0, 1), (0, 4), (6, 2)]:
        tried = np.repeat(y[None], 4, axis=0)
        tried[:, i, j] = values
        statistics = np.c_[values, values > 0, values * (group[i] == group[j]), closure(tried)]
        p = softmax(statistics @ coef + np.log(comb(3, values)))
        found = dependent.predict([(MONKS.ids[i], MONKS.ids[j])])
        assert found[["p", "expected"]].iloc[0].tolist() == pytest.approx([1 - p[0], p @ values])
    assert dependent.predict(conditional=False, seed=1)["expected"].sum() == pytest.approx(168, abs=3)


def test_dependent_effects_have_delta_method_errors(dependent):
    def effects(step):
        estimate = replace(dependent.estimate, theta=dependent.estimate.theta + step)
        return replace(dependent, estimate=estimate).marginal_effects()["ame"].to_numpy()

    gradients = np.column_stack([(effects(step) - effects(-step)) / 2e-4 for step in 1e-4 * np.eye(4)])
    errors = np.sqrt((gradients @ dependent.estimate.cov @ gradients.T).diagonal())
    np.testing.assert_allclose(dependent.marginal_effects()["se"], errors, rtol=1e-4)


def test_compare_refuses_other_references_and_values():
    small, large = monks("sum"), monks("sum + nonzero")
    assert tw.compare(small, large).to_frame()["lr"].iloc[1] == pytest.approx(87.001, abs=1e-3)
    for other in (monks("sum", "Geometric"), monks("sum", "Binomial(3)"), tw.ergm(MONKS, "edges")):
        with pytest.raises(tw.DataError, match="reference measure"):
            tw.compare(small, other)
    doubled = tw.Network.from_edges(
        MONKS.edges.assign(nom=lambda e: 2 * e["nom"]), MONKS.nodes, directed=True
    )
    with pytest.raises(tw.DataError, match="another network"):
        tw.compare(small, tw.ergm(doubled, "sum", response="nom", reference="Poisson"))


def test_a_saved_fit_is_the_same(dependent, tmp_path):
    built = tw.ergm(
        MONKS, tw.terms.sum() + tw.terms.nodematch("group"), response="nom", reference="Geometric"
    )
    for fit in (dependent, built):
        fit.save(tmp_path / "fit.tiewise")
        loaded = tw.load(tmp_path / "fit.tiewise")
        assert loaded.summary() == fit.summary()
        assert loaded.simulate(2, seed=1) == fit.simulate(2, seed=1)
        pd.testing.assert_frame_equal(loaded.predict(), fit.predict())


def test_diagnostics_table_and_report(dependent):
    assert dependent.diagnostics(seed=1, gof=False).converged
    assert "Binomial(3)" in str(tw.table(dependent, scale="ame"))
    page = dependent.report(nsim=50).html
    assert all(
        words in page for words in ("Valued ERGM", "Number of zeros", "Node in-strengths", "nodematch.sum")
    )
    assert "tie probability" not in page


def test_continuous_fits_have_every_method():
    y = np.random.default_rng(0).normal(1, 1, (12, 12)) * ~np.eye(12, dtype=bool)
    fit = tw.ergm(network(y), "sum + nodematch('g')", response="v", reference="StdNormal")
    assert fit.predict()["expected"].sum() == pytest.approx(y.sum())
    assert fit.marginal_effects()["ame"].iloc[0] == pytest.approx(fit.coef.iloc[1])
    assert [*fit.gof(seed=1).tallies] == ["values", "istrength", "ostrength", "model"]


def test_methods_about_odds_say_why_not(dependent):
    for method, argument in (
        ("odds_ratios", 0.95),
        ("probability", {"sum": 1}),
        ("predict_jointly", [(1, 2)]),
    ):
        with pytest.raises(tw.NotApplicableError, match="marginal_effects"):
            getattr(dependent, method)(argument)


def test_the_network_of_a_valued_fit_serves_binary_models(dependent):
    assert tw.summary_stats(dependent.network, "edges + mutual").tolist() == [88, 28]

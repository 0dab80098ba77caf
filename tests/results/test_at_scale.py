"""Effects, predictions and goodness of fit where the dyads are too many to visit."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chisquare

import tiewise as tw
from tiewise.model.dyads import all_dyads, dyads_in_pieces

N = 50_000


@cache
def large():
    """100,000 ties, of which a perfect matching leaves no node alone. ``x`` is uniform."""
    rng = np.random.default_rng(1)
    ties = np.sort(np.vstack([np.arange(N).reshape(-1, 2), rng.integers(N, size=(75_000, 2))]))
    ties = np.unique(ties[ties[:, 0] != ties[:, 1]], axis=0)
    return tw.Network.from_edges(ties, pd.DataFrame({"id": range(N), "x": rng.random(N)}), directed=False)


def test_gof_draws_leave_the_data_behind():
    fit = tw.ergm(large(), "edges")
    gof = fit.gof("degree + distance", nsim=8, seed=1, progress=False)
    isolates, expected = gof["degree"].loc["0"], N * (1 - fit.baseline) ** (N - 1)
    assert isolates["observed"] == 0
    assert isolates["mean"] == pytest.approx(expected, abs=4 * (expected / 8) ** 0.5)
    assert gof["distance"]["observed"].sum() == pytest.approx(large().n_dyads)
    assert "include the sampling error" in " ".join(str(gof).split())


def test_the_effect_of_a_continuous_attribute_is_its_integral():
    fit = tw.ergm(large(), "edges + absdiff('x')", seed=1, progress=False)
    fit = replace(fit, estimate=replace(fit.estimate, theta=np.array([-9.0, -2.0])))
    effects, x = fit.marginal_effects(progress=False), np.sort(large().attribute("x"))
    # The odds factorise over sorted values, and p(1 - p) is the odds less twice their square, to eight digits.
    first, second = (np.exp(-9 * k - 2 * k * x[1:]) @ np.exp(2 * k * x[:-1]).cumsum() for k in (1, 2))
    assert effects["ame"].item() == pytest.approx(-2 * (first - 2 * second) / large().n_dyads, rel=1e-4)
    assert "sampling error" in effects.attrs["dyads"]


def test_predict_says_what_to_ask_for_and_gives_that():
    fit = tw.ergm(large(), "edges")
    with pytest.raises(tw.DataError, match=r"1,249,975,000 dyads.*dyads=.*node=.*sample="):
        fit.predict()
    frames = fit.predict([(0, N - 1)]), fit.predict(node=7), fit.predict(sample=5000, level=0.9)
    assert [*map(len, frames)] == [1, N - 1, 5000]
    for frame in frames:
        np.testing.assert_allclose(frame["p"], fit.baseline)


@pytest.mark.parametrize("count", [20, 80])
def test_a_sample_is_of_distinct_and_equally_likely_dyads(count):
    fit = tw.ergm(tw.datasets.load("flomarriage"), "edges")
    samples = [fit.predict(sample=count, seed=seed) for seed in range(60)]
    assert not any(sample.duplicated().any() for sample in samples)
    counts = pd.concat(samples).value_counts(["source", "target"])
    assert len(counts) == 120
    assert chisquare(counts).pvalue > 0.001
    for options, message in [
        ({"sample": 121}, "only 120"),
        ({"sample": 0}, "from 1"),
        ({"sample": 1, "node": 1}, "one of"),
    ]:
        with pytest.raises(tw.DataError, match=message):
            fit.predict(**options)


@pytest.mark.parametrize("name", ["flomarriage", "samplike", "davis"])
def test_quick_probabilities_are_those_of_the_change_statistics(name):
    net = tw.datasets.load(name)
    net = net.with_attributes(x=np.arange(net.n_nodes) % 3)
    formula = "twopath + edges + nodecov('x') + F(~twopath, ~nodematch('x'))"
    fit = tw.ergm(net, formula, "MPLE", errors="hessian")
    np.testing.assert_array_equal(all_dyads(net), np.vstack([*dyads_in_pieces(net)]))
    changes = tw.change_stats(net, formula)[fit.coef.index]
    np.testing.assert_allclose(fit.predict()["p"], expit(changes @ fit.coef))

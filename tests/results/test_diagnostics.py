import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import tiewise as tw
from tiewise.results import chains, checks
from tiewise.results.traces import Trace
from tiewise.sampling.sample import Sample


def moved(fit, theta):
    return replace(fit, estimate=replace(fit.estimate, theta=np.array(theta, float)))


def autoregression(rng, memories, length=1000):
    noise = rng.normal(size=(len(memories), 4, length + 200))
    series = [lfilter([1], [1, -memory], own)[:, 200:] for memory, own in zip(memories, noise, strict=True)]
    return np.stack(series, axis=2)


def trace_of(draws):
    return Trace([*"abc"[: draws.shape[2]]], Sample(draws, 10), Sample.exactly(np.zeros(draws.shape[2])))


def test_a_sound_fit(closure):
    found = closure.diagnostics(gof=False, seed=1)
    frame = found.to_frame()
    assert repr(found).startswith("Estimation converged.")
    assert found.failures == []
    assert frame["observed"].tolist() == pytest.approx([203, 163, 132, 131.7582])
    assert (frame["ess"] > 300).all()
    assert (frame["t_ratio"].abs() < 0.2).all()
    assert found.autocorrelation(2).iloc[1].tolist() == pytest.approx(frame["autocorrelation"].tolist())
    posterior = found.to_arviz()["posterior"]
    assert float(posterior["edges"].mean()) == pytest.approx(frame.loc["edges", "mean"] - 203)
    assert found.plot().get_supylabel() == "Simulated minus observed"


def test_measures_of_a_known_process():
    frame = chains.measures(trace_of(autoregression(np.random.default_rng(1), [0, 0.8], 20_000)), 0)
    assert frame["autocorrelation"].tolist() == pytest.approx([0, 0.8], abs=0.015)
    assert frame["ess"].tolist() == pytest.approx([80_000, 80_000 / 9], rel=0.1)


def test_the_moment_test_and_geweke_are_calibrated():
    rng, mixture = np.random.default_rng(1), np.array([[1, 1, 1], [0, 0.3, 1], [0.2, 0, 0.1]])
    samples = [autoregression(rng, [0.9, 0.5, 0]) @ mixture for _ in range(300)]
    statistics = [chains.moment_test(trace_of(draws), 0)[0] for draws in samples]
    assert np.mean(statistics) == pytest.approx(3, abs=0.45)
    assert np.var(statistics) == pytest.approx(6, rel=0.5)
    assert np.std([chains._geweke(draws) for draws in samples]) == pytest.approx(1, abs=0.13)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda draws: draws + np.arange(4)[:, None, None], "R-hat"),
        (lambda draws: draws + 2 * (np.arange(1000) < 80)[:, None], "Geweke"),
        (lambda draws: draws * [1, 0], r"never changed \(b\)"),
    ],
)
def test_poor_mixing(spoil, words):
    trace = trace_of(spoil(autoregression(np.random.default_rng(1), [0.5, 0.5])))
    check = checks.mixing(trace, chains.measures(trace, 0))
    assert check.failure == "poor mixing"
    assert re.search(words, check.finding)


def test_no_support_is_told_from_poor_fit(mesa):
    found = tw.ergm(mesa, "edges + nodematch('Race', diff=TRUE)").diagnostics(seed=1)
    assert found.converged
    assert found.failures == ["no support", "poor fit"]
    assert "nodematch.Race.Black is infinite" in found.checks[0].finding
    assert "nodematch.Race.White (4)" in found.checks[0].finding


def test_an_estimate_off_target(reciprocity):
    found = moved(reciprocity, reciprocity.coef + np.array([0.15, 0, 0])).diagnostics(gof=False, seed=1)
    assert found.failures == ["off target"]


def test_degeneracy_names_the_term(mesa):
    fit = moved(tw.ergm(mesa, "edges + triangle", "MPLE", errors="hessian"), [-4.5, 3])
    found = fit.diagnostics(seed=1)
    assert found.failures == ["degeneracy"]
    assert "runs away is triangle" in found.checks[1].finding
    assert found.plot().to_svg()
    assert "Do not interpret it" in fit.report().html


def test_the_alternative_to_a_degenerate_model_runs(mesa):
    with pytest.raises(tw.DegeneracyError) as caught:
        tw.ergm(mesa, "edges + nodematch('Grade') + triangle", seed=1)
    calls = dict(re.findall(r'tw\.(\w+)\(net, "(.*)"\)', str(caught.value)))
    assert [*calls] == ["ergm", "tapered_ergm", "lolog"]
    fit = tw.ergm(mesa, calls["ergm"], eval_loglik=False, precision=0.1, seed=1)
    assert fit.coef["gwesp.fixed.0.25"] > 1


def test_a_curved_fit_is_checked_on_its_parameters():
    fit = tw.ergm(tw.datasets.load("zach"), "edges + gwesp()", eval_loglik=False, precision=0.1, seed=1)
    found = fit.diagnostics(seed=1)
    assert [*found.to_frame().index] == ["edges", "gwesp", "gwesp.decay"]
    assert found.converged


def test_nearly_collinear_terms_are_pointed_out(mesa):
    noise = np.random.default_rng(1).normal(0, 0.05, mesa.n_nodes)
    fit = tw.ergm(
        mesa.with_attributes(age=mesa.attribute("Grade") + noise), "edges + nodecov('Grade') + nodecov('age')"
    )
    correlation = fit.cov.iloc[1, 2] / fit.se.iloc[1:].prod()
    assert fit.vif().tolist() == pytest.approx([1 / (1 - correlation**2)] * 2)
    assert "nearly collinear" in fit.summary()

"""Every figure on record from R's btergm and tergm."""

from functools import cache

import numpy as np
import pytest

import tiewise as tw
from tests import shared

CASES = [case for case in shared.reference("temporal").get("cases", []) if not case.get("peer_quirk")]


def cases(*functions, method=None):
    chosen = [c for c in CASES if c["function"] in functions and method in (None, c.get("method"))]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["id"])


@cache
def wave(name, as_zero):
    net = shared.network(name)
    if "vertex.names" in net.attribute_names:
        ids = dict(zip(net.ids, net.attribute("vertex.names"), strict=True))
        edges, missing = (frame.iloc[:, :2].map(ids.get) for frame in (net.edges, net.missing))
        nodes = net.nodes.assign(id=[*ids.values()])
        net = tw.Network.from_edges(edges, nodes, net.directed, missing=missing, covariates=net.covariates)
    return net.with_ties(net.ties) if as_zero else net


def waves_of(case):
    return [wave(name, case.get("missing") == "as_zero") for name in case["networks"]]


@cases("btergm")
def test_btergm(case):
    fit = tw.btergm(waves_of(case), case["formula"], errors="hessian")
    assert fit.coef.index.tolist() == case["names"]
    np.testing.assert_allclose(fit.coef, case["coef"], rtol=1e-6, atol=1e-7)
    assert fit.loglik == pytest.approx(case["pseudo_loglik"], rel=1e-9)
    assert (fit.n_obs, len(fit.network.parts)) == (case["dyads"], case["time_steps"])
    for found, printed in zip(fit.coef, case.get("printed_in_seed", []), strict=False):
        assert printed is None or round(found, 3) == printed


@pytest.mark.parametrize("case", [c for c in CASES if "ci_low" in c], ids=lambda case: case["id"])
def test_temporal_bootstrap(case):
    fit = tw.btergm(waves_of(case), case["formula"], 400, errors="bootstrap", seed=1, n_jobs=1)
    if case["time_steps"] == 2:
        assert len(fit.resamples.drop_duplicates()) == 3
        ends = fit.confint(method="percentile")
        np.testing.assert_allclose(ends.T, [case["ci_low"], case["ci_high"]], atol=1e-5)
        assert "do not rely on these intervals" in " ".join(fit.estimate.notes)
    else:
        np.testing.assert_allclose(fit.resamples.std(), case["boot_sd"], rtol=0.25)


@cases("summary")
def test_operator_statistics(case):
    found = tw.summary_stats(waves_of(case), case["formula"])
    assert found.index.tolist() == case["names"]
    np.testing.assert_allclose(found, case["values"], rtol=1e-9)


@cases("tergm", "mtergm")
def test_conditional_likelihood(case):
    options = {"estimate": case["estimate"]} if "estimate" in case else {}
    fit = getattr(tw, case["function"])(
        waves_of(case), case["formula"], errors="hessian", seed=1, n_jobs=1, **options
    )
    assert fit.coef.index.tolist() == case["names"]
    if fit.method != "Monte Carlo MLE":
        np.testing.assert_allclose(fit.coef, case["coef"], atol=1e-6)
        np.testing.assert_allclose(fit.se, case["se"], rtol=1e-3)
        assert fit.loglik == pytest.approx(case["loglik"], rel=1e-8)
        return
    noise = np.hypot(fit.mc_se, case.get("mc_se", 0))
    assert (np.abs(fit.coef - case["coef"]) < 4 * noise).all()
    np.testing.assert_allclose(fit.se, case["se"], rtol=0.12)
    # R's own log-likelihoods are good to about half a unit.
    assert fit.loglik == pytest.approx(case["loglik"], abs=4 * fit.loglik_se + (case["method"] == "mcmc"))


@cases("interpret")
def test_interpret(case):
    fit = tw.btergm(waves_of(case), case["formula"], errors="hessian")
    found = fit.interpret(case["i"], case["j"], case["type"], wave=case["t"] + 1 if "t" in case else None)
    if case["type"] == "node":
        found = found.set_index([*found.columns[:3]]).loc[[*map(tuple, case["states"])]]
    np.testing.assert_allclose(found["p"], np.ravel(case["values"]), rtol=1e-6)

"""Valued fits against closed forms, enumeration and known coefficients."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import logsumexp, softmax

import tiewise as tw
from tests.families.valued.definitions import REFERENCES, closure, every_matrix, network, same, total
from tiewise.model.valued import summation

MONKS = tw.datasets.load("samplk_total")
N = 20
OFF, SAME = ~np.eye(N, dtype=bool), same(N)


def fitted(y, formula, reference, directed=True, missing=None, **options):
    net = network(y * ~np.eye(len(y), dtype=bool), directed, missing=missing)
    return tw.ergm(net, formula, response="v", reference=reference, seed=1, n_jobs=1, **options)


def monks(formula, reference="Poisson", **options):
    return tw.ergm(MONKS, formula, response="nom", reference=reference, seed=1, n_jobs=1, **options)


def test_excess_zeros_turn_the_sign_of_sum():
    assert monks("sum").coef.tolist() == pytest.approx([np.log(168 / 306)], abs=1e-12)
    assert monks("sum + nonzero").coef.tolist() == pytest.approx([0.385435, -2.116219], abs=1e-6)


@pytest.mark.parametrize("scale", [0.3, 8, 20_000])
def test_poisson_and_geometric_means_of_any_size(scale):
    y = np.random.default_rng(0).poisson(np.where(SAME, 3 * scale, scale)).astype(float)
    means = np.array([y[OFF & ~SAME].mean(), y[SAME].mean()])
    fit = fitted(y, "sum + nodematch('g')", "Poisson")
    assert fit.coef.cumsum().tolist() == pytest.approx(np.log(means), abs=1e-9)
    assert fit.se.iloc[0] == pytest.approx(y[OFF & ~SAME].sum() ** -0.5, rel=1e-7)
    assert fit.loglik == pytest.approx(stats.poisson.logpmf(y, means[SAME * 1])[OFF].sum(), rel=1e-8)
    if scale < 100:
        fit = fitted(y, "sum + nodematch('g')", "Geometric")
        assert fit.coef.cumsum().tolist() == pytest.approx(np.log(means / (1 + means)), abs=1e-9)


def test_large_counts_behind_a_hurdle():
    rng = np.random.default_rng(1)
    y = rng.poisson(900, (N, N)) * (rng.random((N, N)) < 0.2) * OFF
    mean, share = y[y > 0].mean(), (y > 0).sum() / OFF.sum()
    expected = [np.log(mean), np.log(share / (1 - share)) - mean]
    assert fitted(y, "sum + nonzero", "Poisson").coef.tolist() == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("centre", "spread"), [(0.5, 1), (40, 12), (-3, 0.02)])
def test_normal_values_give_least_squares(centre, spread):
    y = np.random.default_rng(2).normal(centre + spread * SAME, spread)
    means = np.array([y[OFF & ~SAME].mean(), y[SAME].mean()])
    variance = ((y - means[SAME * 1])[OFF] ** 2).mean()
    fit = fitted(y, "sum + nodematch('g') + sum(2)", "StdNormal")
    expected = [means[0] / variance, (means[1] - means[0]) / variance, (1 - 1 / variance) / 2]
    assert fit.coef.tolist() == pytest.approx(expected, rel=1e-6)
    assert fit.loglik == pytest.approx(
        stats.norm.logpdf(y, means[SAME * 1], variance**0.5)[OFF].sum(), abs=1e-5
    )


def test_uniform_values_with_a_threshold():
    y = np.random.default_rng(3).random((N, N)) ** 2
    share = (y[OFF] >= 0.3).mean()
    assert fitted(y, "atleast(0.3)", "Unif(0, 1)").coef.iloc[0] == pytest.approx(
        np.log(share / (1 - share) * 3 / 7)
    )
    rate = optimize.brentq(lambda t: 1 / -np.expm1(-t) - 1 / t - y[OFF].mean(), -20, -0.01)
    assert fitted(y, "sum", "Unif(0, 1)").coef.iloc[0] == pytest.approx(rate)


def test_unobserved_and_frozen_dyads_are_left_out():
    y = np.random.default_rng(4).poisson(2, (N, N))
    y[0] = 0
    fit = fitted(
        y, "sum", "Poisson", missing=[(0, j) for j in range(1, N)], constraints="Dyads(fix=~nodematch('g'))"
    )
    used = (OFF & ~SAME)[1:]
    assert (fit.n_obs, fit.coef.iloc[0]) == (used.sum(), pytest.approx(np.log(y[1:][used].mean())))


def test_two_mode_counts():
    y = np.zeros((9, 9))
    y[:4, 4:] = np.random.default_rng(5).binomial(4, 0.3, (4, 5))
    fit = tw.ergm(network(y, False, 4), "sum", response="v", reference="~Binomial(trials=4)")
    assert fit.coef.iloc[0] == pytest.approx(np.log(y.sum() / (80 - y.sum())))


def test_an_empty_cell_has_an_infinite_coefficient():
    y = np.random.default_rng(6).poisson(2, (N, N)) * ~SAME
    fit = fitted(y, "sum + nodematch('g')", "Poisson")
    assert fit.coef.tolist() == [pytest.approx(np.log(y[OFF & ~SAME].mean())), -np.inf]
    assert fit.simulate(5, "stats", seed=1)["nodematch.sum.g"].eq(0).all()


@pytest.mark.parametrize("missing", [None, [(0, 3)]])
def test_monte_carlo_fits_match_enumeration(missing):
    y = np.zeros((5, 5))
    y[np.triu_indices(5, 1)] = [2, 1, 0, 0, 2, 0, 1, 0, 0, 2]
    y += y.T
    fit = fitted(y, "sum + transitiveweights", "Binomial(2)", False, missing)
    support, log_weight = REFERENCES["Binomial(2)"]
    every, states = every_matrix(fit.network, support)
    statistics, base = np.column_stack([total(every), closure(every)]) / 2, log_weight(states).sum(axis=1)
    seen = (np.delete(states - y[np.triu_indices(5, 1)], [2] if missing else [], axis=1) == 0).all(axis=1)

    def loglik(theta):
        weights = statistics @ theta + base
        return logsumexp(weights[seen]) - logsumexp(weights)

    best = optimize.minimize(lambda theta: -loglik(theta), [0, 0]).x
    assert (np.abs(fit.coef - best) < 4 * fit.mc_se).all()
    assert fit.loglik == pytest.approx(loglik(fit.coef), abs=4 * fit.loglik_se)
    if not missing:
        cov = np.cov(statistics.T, aweights=softmax(statistics @ best + base), ddof=0)
        np.testing.assert_allclose(fit.se, np.sqrt(np.linalg.inv(cov).diagonal()), rtol=0.1)


@pytest.mark.parametrize("reference", ["Poisson", "Geometric"])
def test_simulating_pairs_agrees_with_summing_over_them(reference, monkeypatch):
    formula = "sum + nonzero + nodeifactor('cloisterville') + mutual('geometric')"
    exact = monks(formula, reference)
    monkeypatch.setattr(summation, "MOST_PAIR_POINTS", 0)
    fit = monks(formula, reference)
    assert (exact.method, fit.method) == ("exact MLE", "Monte Carlo MLE")
    assert (np.abs(fit.coef - exact.coef) < 4 * fit.mc_se).all()
    assert fit.loglik == pytest.approx(exact.loglik, abs=4 * fit.loglik_se)


def test_large_reciprocated_counts_with_unobserved_dyads_are_recovered():
    formula, truth = "sum + nodematch('g') + mutual('nabsdiff')", [4, 0.5, 0.2]
    (net,) = tw.simulate(
        network(np.zeros((12, 12))), formula, truth, response="v", reference="Poisson", seed=1
    )
    y = net.to_sparse("v").toarray()
    y[0, 1:4] = 0
    fit = fitted(y, formula, "Poisson", missing=[(0, 1), (0, 2), (0, 3)], precision=0.1, eval_loglik=False)
    assert (np.abs(fit.coef - truth) < 3.5 * fit.se).all()


def test_binary_terms_and_offsets_on_a_thresholded_network():
    formula = "sum + offset(nonzero) + B(~gwidegree(0.5, fixed=TRUE) + mutual, ~atleast(2))"
    fit = monks(formula, "Binomial(3)", offset_coef=[-3], precision=0.1, eval_loglik=False)
    draws, observed = fit.simulate(400, "stats", seed=1), tw.summary_stats(MONKS, formula, "nom")
    assert ((draws.mean() - observed).abs() < 0.4 * draws.std())[fit.free].all()


def test_dependent_normal_values():
    """A pair's sum and difference are independent normals, which gives the estimate in closed form."""
    z = np.random.default_rng(7).normal(size=(N, N))
    y = z + 0.4 * z.T
    plus, minus = (2 / ((y + sign * y.T)[OFF] ** 2).mean() for sign in (1, -1))
    fit = fitted(y, "sum(2) + mutual('product')", "StdNormal")
    assert (np.abs(fit.coef - [(1 - (plus + minus) / 2) / 2, (minus - plus) / 2]) < 4 * fit.mc_se).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": None}, "needs reference="),
        ({"response": None}, "needs response="),
        ({"reference": "Poison"}, "Did you mean 'Poisson'"),
        ({"reference": "Binomial"}, "needs its argument 'trials'"),
        ({"reference": "Binomial(2)"}, r"from 0 to 2, but 'nom' is 3 for the ties \(2, 1\)"),
        ({"reference": "DiscUnif(1, 3)"}, "218 dyads are 0"),
        ({"reference": "DiscUnif(3, 0)"}, "upper limit above"),
        ({"reference": "StdNormal", "formula": "transitiveweights"}, "not defined for values below 0"),
        ({"reference": "Unif(0, 3)", "formula": "sum + nonzero"}, "nonzero is not identified"),
        ({"constraints": "edges"}, "cannot keep"),
        ({"formula": "sum + atleast(1) + nonzero"}, "linearly dependent"),
        ({"formula": "sum + transitiveweights + cyclicalweights + transitiveweights"}, "linearly dependent"),
        ({"formula": "sum + transitiveweights", "estimate": "MPLE"}, "Use 'MLE'"),
        ({"formula": "sum + sum(2)"}, "no distribution exists"),
        ({"formula": "sum + mutual('product')"}, "no distribution exists"),
        ({"formula": "sum + nodeicovar"}, "no distribution exists"),
        (
            {"formula": "sum + transitiveweights", "reference": "Geometric", "init": [0, 0]},
            "no distribution exists",
        ),
        ({"formula": "sum + nonzero + sum(2) + sum(3)", "reference": "DiscUnif(0, 5)"}, "No finite estimate"),
    ],
)
def test_refusals(options, message):
    options = {"formula": "sum", "response": "nom", "reference": "Poisson", "seed": 1, **options}
    with pytest.raises(tw.TiewiseError, match=message):
        tw.ergm(MONKS, **options)


@pytest.mark.parametrize(
    ("formula", "reference", "proper", "improper"),
    [
        ("sum", "Geometric", [-0.5], [0]),
        ("sum + nodematch('group')", "Geometric", [-1, 0.5], [-1, 1.1]),
        ("sum + mutual", "Geometric", [-1, 1.5], [-1, 2.1]),
        ("sum + mutual('nabsdiff')", "Geometric", [-0.3, 1], [0.1, 1]),
        ("sum + transitiveweights", "Geometric", [-2, 0.5], [-2, 2.1]),
        ("sum + CMP", "Poisson", [-1, 1], [-5, 1.01]),
        ("sum + sum(2)", "Poisson", [1, -0.01], [-5, 0.0001]),
        ("sum + mutual('product')", "Poisson", [0, -0.1], [-5, 0.001]),
        ("sum + nodeocovar", "Poisson", [0, -0.1], [-5, 0.01]),
        ("sum + nodeocovar(TRUE)", "Poisson", [0, 0], [0, -0.1]),
        ("sum(2)", "StdNormal", [0.4], [0.5]),
        ("sum(3)", "StdNormal", [0], [-0.01]),
        ("mutual('product')", "StdNormal", [-0.9], [-1.1]),
    ],
)
def test_simulation_needs_a_distribution(formula, reference, proper, improper):
    options = {"response": "nom", "reference": reference, "seed": 1, "n_jobs": 1}
    assert np.isfinite(tw.simulate(MONKS, formula, proper, 2, "stats", **options)).all(axis=None)
    with pytest.raises(tw.DataError, match="no distribution exists"):
        tw.simulate(MONKS, formula, improper, **options)


@pytest.mark.slow
def test_a_large_sparse_network_recovers_its_coefficients():
    formula, truth = "sum + nonzero + nodematch('g') + transitiveweights", [-0.3, -5.6, 0.4, 0.5]
    options = {"response": "v", "reference": "Poisson", "seed": 1}
    (net,) = tw.simulate(network(np.zeros((1000, 1000)), directed=False), formula, truth, **options)
    fit = tw.ergm(net, formula, **options, eval_loglik=False)
    assert (np.abs(fit.coef - truth) < 3.5 * fit.se).all()


def test_a_dependent_statistic_at_its_bound_has_an_infinite_coefficient():
    path = network(np.diag([1.0, 2, 1, 3, 1], 1), directed=False)
    options = {"response": "v", "reference": "Binomial(3)", "eval_loglik": False, "seed": 1}
    fit = tw.ergm(path, "sum + transitiveweights", precision=0.2, **options)
    assert fit.coef.iloc[1] == -np.inf
    assert "smallest possible" in fit.infinite[fit.coef.index[1]]

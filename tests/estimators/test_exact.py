"""Exact likelihood, against a sum over adjacency matrices that shares no code with it."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

import tiewise as tw
from tiewise.estimators import exact
from tiewise.estimators.screening import screen
from tiewise.model.model import Model
from tiewise.sampling import census
from tiewise.sampling.runner import Runner

X = np.array([0.3, 1.7, 0.9, 2.2, 0.1, 1.3])
SIX = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (1, 3), (0, 5)]
FOUR = [(0, 1), (1, 0), (1, 2), (0, 2), (3, 0)]


def network(ties, n, directed=False, **options):
    return tw.Network.from_edges(ties, range(n), directed, **options).with_attributes(x=X[:n])


def matrices(net, free=None):
    """Every adjacency matrix, and whether each agrees with the observed dyads."""
    n, observed = net.n_nodes, net.to_sparse().toarray()
    pairs = itertools.permutations(range(n), 2) if net.directed else itertools.combinations(range(n), 2)
    free = free or [(i, j) for i, j in pairs if not net.bipartite or i < net.bipartite <= j]
    stack = np.tile(np.nan_to_num(observed), (2 ** len(free), 1, 1))
    for k, (i, j) in enumerate(free):
        stack[:, i, j] = np.arange(len(stack)) >> k & 1
        stack[:, j, i] = stack[:, j, i] if net.directed else stack[:, i, j]
    return stack, ((stack == observed) | np.isnan(observed)).all(axis=(1, 2))


def total(a):
    return a.sum(axis=(1, 2))


def undirected(a):
    return np.column_stack([total(a) / 2, total(a @ a * a) / 6, total(a * abs(X[:, None] - X)) / 2])


def directed(a):
    return np.column_stack([total(a), total(a * a.mT) / 2, total(a @ a * a)])


def two_mode(a):
    return np.column_stack([total(a) / 2, np.triu((a @ a)[:, :3, :3] > 0, 1).sum(axis=(1, 2))])


def plain_fit(log_weights, agrees, start):
    def loss(theta):
        weights = log_weights(theta)
        return logsumexp(weights) - logsumexp(weights[agrees])

    found = minimize(loss, start, method="BFGS", jac="3-point", options={"gtol": 1e-8})
    return found.x, -found.fun


def covariance(table, log_weights):
    return np.atleast_2d(np.cov(table.T, aweights=softmax(log_weights), ddof=0))


@pytest.mark.parametrize(
    ("net", "formula", "statistics"),
    [
        (network(SIX, 6), "edges + triangle + absdiff('x')", undirected),
        (network(SIX, 6, missing=[(4, 5), (0, 3)]), "edges + triangle + absdiff('x')", undirected),
        (network(FOUR, 4, True), "edges + mutual + ttriple", directed),
        (network(FOUR, 4, True, missing=[(2, 1)]), "edges + mutual + ttriple", directed),
        (
            network([(0, 3), (1, 3), (1, 4), (2, 5), (0, 4)], 6, bipartite=3),
            "edges + Proj1(~nonzero)",
            two_mode,
        ),
    ],
    ids=["undirected", "undirected, missing", "directed", "directed, missing", "two-mode"],
)
def test_estimates_errors_and_likelihood(net, formula, statistics):
    stack, agrees = matrices(net)
    table = statistics(stack)
    coef, loglik = plain_fit(lambda theta: table @ theta, agrees, np.zeros(table.shape[1]))
    information = covariance(table, table @ coef) - covariance(table[agrees], table[agrees] @ coef)
    fit = tw.ergm(net, formula, "exact")
    assert fit.coef.to_numpy() == pytest.approx(coef, abs=1e-5)
    assert fit.cov.to_numpy() == pytest.approx(np.linalg.inv(information), rel=1e-4)
    assert (fit.loglik, fit.loglik_se, fit.method) == (pytest.approx(loglik), 0, "exact MLE")


def test_frozen_dyads_keep_their_state():
    net, free = network(SIX, 6), [(0, 1), (0, 2), (0, 3), (1, 4), (2, 4), (3, 4), (3, 5), (1, 5), (2, 5)]
    stack, agrees = matrices(net, free)
    table = undirected(stack)[:, :2]
    model = Model.bind(net, "edges + triangle")
    model = replace(model, space=model.space.only(np.array(free, np.int32)))
    with Runner() as runner:
        found = exact.estimate(screen(model, np.zeros(0), np.random.default_rng(0), True), None, runner)
    coef, loglik = plain_fit(lambda theta: table @ theta, agrees, [0, 0])
    assert [*found.theta, found.loglik] == pytest.approx([*coef, loglik], abs=1e-5)


@pytest.mark.parametrize(
    ("constraints", "allows"),
    [
        ("edges", lambda degrees: degrees.sum(axis=1) == 14),
        ("degrees", lambda degrees: (degrees == [3, 3, 3, 3, 1, 1]).all(axis=1)),
        ("degreedist", lambda degrees: (np.sort(degrees) == [1, 1, 3, 3, 3, 3]).all(axis=1)),
        ("bd(maxout=3)", lambda degrees: degrees.max(axis=1) <= 3),
    ],
    ids=["edges", "degrees", "degreedist", "bd"],
)
def test_constraints(constraints, allows):
    """Under these the log-likelihood is relative to all coefficients at zero."""
    net = network(SIX, 6)
    stack, agrees = matrices(net)
    allowed = allows(stack.sum(axis=1))
    table = undirected(stack[allowed])[:, 2:]
    coef, loglik = plain_fit(lambda theta: table @ theta, agrees[allowed], [0])
    fit = tw.ergm(net, "absdiff('x')", "exact", constraints=constraints)
    assert [*fit.coef, fit.loglik] == pytest.approx([*coef, loglik + np.log(allowed.sum())], abs=1e-5)
    assert tw.all_stats(net, "edges", constraints=constraints)["networks"].sum() == allowed.sum()


def test_offsets_and_infinite_coefficients():
    net = network([(0, 1), (1, 2), (2, 3), (3, 4), (0, 5)], 6)
    stack, agrees = matrices(net)
    table = undirected(stack)
    free_of_triangles = np.where(table[:, 1] > 0, -np.inf, 0)
    coef, loglik = plain_fit(lambda t: t * table[:, 0] + 0.4 * table[:, 2] + free_of_triangles, agrees, [0])
    fit = tw.ergm(net, "edges + triangle + offset(absdiff('x'))", "exact", offset_coef=0.4)
    assert [*fit.coef, fit.loglik] == pytest.approx([coef[0], -np.inf, 0.4, loglik], abs=1e-5)
    held = tw.ergm(net, "Offset(~triangle + absdiff('x') + edges, c(-Inf, 0.4), 1:2)", "exact")
    assert [*held.coef, held.loglik] == pytest.approx([coef[0], loglik], abs=1e-5)
    given = tw.ergm(net, "offset(edges + triangle)", "exact", offset_coef=[-1, 0.5])
    weights = table[:, :2] @ [-1, 0.5]
    assert given.loglik == pytest.approx(weights[agrees][0] - logsumexp(weights))
    with pytest.raises(tw.DataError, match="rules out the observed network"):
        tw.ergm(network(SIX, 6), "edges + Offset(~triangle, -Inf)", "exact")


def test_a_free_decay():
    """The weight is given, since six nodes cannot tell it from the decay."""
    net = network([*SIX, (0, 3), (2, 4)], 6)
    stack, agrees = matrices(net)
    partners = stack @ stack

    def log_weights(theta):
        weights = np.exp(theta[1]) * (1 - (1 - np.exp(-theta[1])) ** partners)
        return (
            -2.5 * total(stack) / 2
            + theta[0] * total(stack * abs(X[:, None] - X)) / 2
            + total(stack * weights) / 2
        )

    coef, loglik = plain_fit(log_weights, agrees, [0, 0.5])
    fit = tw.ergm(net, "Offset(~edges, -2.5) + absdiff('x') + Offset(~gwesp(cutoff=1), 1, 1)", "exact")
    assert [*fit.coef, fit.loglik] == pytest.approx([*coef, loglik], abs=1e-4)
    stack, agrees = matrices(network(SIX, 6))
    assert plain_fit(log_weights, agrees, [0, 0.5])[0][1] < 0
    with pytest.raises(tw.NoEstimateError, match="reaches its lower limit"):
        tw.ergm(network(SIX, 6), fit.formula, "exact")


def test_an_estimate_on_the_edge_of_the_attainable_is_refused():
    """No six ties make fewer two-stars than a ring does."""
    ring = network([(k, (k + 1) % 6) for k in range(6)], 6)
    with pytest.raises(tw.NoEstimateError, match="kstar2 runs to -Inf"):
        tw.ergm(ring, "edges + kstar(2)", "exact")


def test_a_large_network_is_refused_unless_its_dyads_are_independent():
    mesa = tw.datasets.load("faux.mesa.high")
    assert tw.ergm(mesa, "edges", "exact").coef["edges"] == pytest.approx(math.log(203 / (20910 - 203)))
    for call in (lambda: tw.ergm(mesa, "edges + triangle", "exact"), lambda: tw.all_stats(mesa, "edges")):
        with pytest.raises(tw.DataError, match=r"limited to 30 free dyads.*20,910"):
            call()


@pytest.mark.parametrize("stride", [census.STRIDE, 1024])
def test_the_table_of_all_statistics(stride, monkeypatch):
    monkeypatch.setattr(census, "STRIDE", stride)
    net = network(SIX, 6)
    rows, counts = np.unique(undirected(matrices(net)[0]).round(8), axis=0, return_counts=True)
    table = tw.all_stats(net, "edges + triangle + absdiff('x')")
    assert table.iloc[:, :3].to_numpy() == pytest.approx(rows)
    assert table["networks"].tolist() == counts.tolist()


def test_the_table_tells_logarithms_apart():
    plain, logged = (
        tw.all_stats(network(SIX, 6), f) for f in ("gwesp(2, fixed=T)", "Log(~gwesp(2, fixed=T))")
    )
    assert plain["networks"].equals(logged["networks"])


def test_too_many_distinct_rows_are_refused(monkeypatch):
    monkeypatch.setattr(census, "MOST_VALUES", 100)
    with pytest.raises(tw.DataError, match="too many different values"):
        tw.all_stats(network(SIX, 6), "edges + absdiff('x')")

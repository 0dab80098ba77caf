"""Transitions of tiny panels, against sums over every network that could follow."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from scipy.stats import chisquare

import tiewise as tw

QUIET = {"seed": 1, "n_jobs": 1}


def matrix(net):
    return np.nan_to_num(net.to_sparse().toarray()).astype(int)


def every_network(n, directed):
    cells = np.nonzero(~np.eye(n, dtype=bool) if directed else np.triu(np.ones((n, n)), 1))
    ys = np.zeros((2 ** len(cells[0]), n, n), int)
    ys[:, *cells] = [*product([0, 1], repeat=len(cells[0]))]
    return ys if directed else ys + ys.transpose(0, 2, 1)


def edges(y):
    return y.sum(axis=(-1, -2))


def mutual(y):
    return edges(y * np.swapaxes(y, -1, -2)) / 2


def ttriple(y):
    return edges(y * (y @ y))


def isolates(y):
    return (y.sum(axis=-1) + y.sum(axis=-2) == 0).sum(axis=-1)


MODELS = {
    "Form(~edges + ttriple) + Persist(~edges + mutual)": (
        [-1.0, 0.4, 0.2, 1.0],
        lambda y, p: [edges(y | p), ttriple(y | p), edges(y & p), mutual(y & p)],
    ),
    "Form(~edges + mutual, lm=~0 + I(2 * n)) + Diss(~edges + isolates) + memory": (
        [-0.2, 0.15, 0.3, 0.6, 0.2],
        lambda y, p: [
            *(2 * len(p) * count(y | p) for count in (edges, mutual)),
            *(-count(y & p) for count in (edges, isolates)),
            edges(y * (2 * p - 1)),
        ],
    ),
    "Cross(~edges + ttriple) + Change(~edges + mutual + isolates)": (
        [-0.3, 0.3, -0.8, 0.9, 0.4],
        lambda y, p: [edges(y), ttriple(y), edges(y ^ p), mutual(y ^ p), isolates(y ^ p)],
    ),
    "edges + mutual + memory + delrecip + lagtwopath + lagpopularity + lagactivity": (
        [-1.0, 0.8, 0.6, 0.5, 0.4, 0.2, -0.1],
        lambda y, p: [
            edges(y),
            mutual(y),
            *(edges(y * x) for x in (2 * p - 1, p.T, p @ p, p.sum(axis=0), p.sum(axis=1)[:, None])),
        ],
    ),
    "edges + Form(~F(~ttriple, ~edges) + Exp(~mutual)) + Lagged(~ttriple)": (
        [-0.5, 0.3, 0.05, 0.2],
        lambda y, p: [
            edges(y),
            ttriple(y | p),
            np.exp(mutual(y | p)),
            edges(y * (p @ p + p @ p.T + p.T @ p)),
        ],
    ),
}


def statistics(formula, ys, before):
    return np.stack(MODELS[formula][1](ys, before), axis=-1)


@pytest.mark.parametrize("formula", MODELS)
def test_statistics_are_their_definitions(monks, formula):
    expected = sum(statistics(formula, matrix(monks[t]), matrix(monks[t - 1])) for t in (1, 2))
    np.testing.assert_allclose(tw.summary_stats(monks, formula), expected, rtol=1e-9)


@pytest.mark.parametrize("formula", MODELS)
def test_simulated_transitions(wave, formula):
    """Each of the 64 networks turns up as often as it should, at both steps."""
    waves = [wave("abc", "ab ba bc"), wave("abc", "ac cb"), wave("abc", "")]
    coef, ys = MODELS[formula][0], every_network(3, True)
    draws = tw.simulate(waves, formula, coef, 2000, interval=150, **QUIET)
    for step in (0, 1):
        counts = Counter(frozenset(map(tuple, draw[step].ties.tolist())) for draw in draws)
        found = [counts[frozenset(zip(*np.nonzero(y), strict=True))] for y in ys]
        expected = len(draws) * softmax(statistics(formula, ys, matrix(waves[step])) @ coef)
        common = expected > 4
        cells = ([*np.array(v)[common], np.array(v)[~common].sum() + 1] for v in (found, expected))
        assert chisquare(*cells).pvalue > 0.001


@pytest.mark.parametrize("formula", [*MODELS][:1] + [*MODELS][3:4])
def test_two_recursive_steps(wave, formula):
    start, coef, ys = wave("abc", "ab ba bc"), MODELS[formula][0], every_network(3, True)
    first = softmax(statistics(formula, ys, matrix(start)) @ coef)
    second = first @ np.array([softmax(statistics(formula, ys, y) @ coef) for y in ys])
    paths = tw.forecast(start, formula, coef, steps=2, nsim=200, **QUIET)
    found = np.array([[matrix(net) for net in path] for path in paths])
    for counts, expected in (
        (edges(found[:, 1]), second @ edges(ys)),
        (
            edges(found[:, 0] & found[:, 1]),
            sum(
                w * softmax(statistics(formula, ys, y) @ coef) @ edges(ys & y)
                for w, y in zip(first, ys, strict=True)
            ),
        ),
    ):
        assert abs(counts.mean() - expected) < 3.5 * counts.std() / np.sqrt(len(counts))


@pytest.mark.parametrize("missing", ["", "ab cd dc"])
@pytest.mark.parametrize("formula", [*MODELS][:1] + [*MODELS][2:3])
def test_maximum_likelihood(wave, formula, missing):
    ties = [
        "ab ba bc cd dc",
        "ab ba ac bc dc",
        "ba ac bc ca da",
        "ac ca cb ad bd ab",
        "ca cb bd db ab ba",
        "ba bd db dc",
    ]
    waves = [wave("abcd", each) for each in ties] + [wave("abcd", "bd db bc ac", missing=missing)]
    ys = every_network(4, True)
    tables = [statistics(formula, ys, matrix(before)) for before in waves[:-1]]
    known = [net.to_sparse().toarray() for net in waves[1:]]
    agree = [((ys == seen) | np.isnan(seen)).all(axis=(1, 2)) for seen in known]

    def loss(theta):
        return sum(logsumexp(t @ theta) - logsumexp(t[a] @ theta) for t, a in zip(tables, agree, strict=True))

    best = minimize(loss, np.zeros(tables[0].shape[1]))
    fit = tw.tergm(waves, formula, **QUIET)
    assert (np.abs(fit.coef - best.x) < 0.12 * fit.se).all()
    assert abs(fit.loglik + best.fun) < 4 * fit.loglik_se + 0.01


def test_two_mode_transitions(wave):
    ties = ["ax ay bx", "ax by bz", "by bz az ay", "ay bz", "ax ay bz bx", "bx az"]
    waves = [wave("abxyz", each, directed=False, bipartite=2) for each in ties]
    ys = np.array([*product([0, 1], repeat=6)]).reshape(-1, 2, 3)
    seen = [matrix(net)[:2, 2:] for net in waves]

    def table(y, p):
        degrees = (y | p).sum(axis=-2)
        return np.stack([edges(y | p), (degrees * (degrees - 1) / 2).sum(axis=-1), edges(y & p)], axis=-1)

    def loss(theta):
        return sum(logsumexp(table(ys, p) @ theta) - table(y, p) @ theta for p, y in pairwise(seen))

    fit = tw.tergm(waves, "Form(~edges + b2star(2)) + Persist(~edges)", **QUIET)
    assert (np.abs(fit.coef - minimize(loss, np.zeros(3)).x) < 0.12 * fit.se).all()
    assert fit.n_obs == 30
    assert {"changes", "b1degree"} <= {*fit.gof(nsim=10, **QUIET).tallies}

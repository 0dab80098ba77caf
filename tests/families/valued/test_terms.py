"""Valued terms against their plain definitions, as values change."""

from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln

import tiewise as tw
from tests.families.valued.definitions import (
    closure,
    hash_values,
    network,
    out_covariance,
    same,
    total,
    triangles,
)
from tiewise.model.dyads import all_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model

N = 7
OFF, EVEN = ~np.eye(N, dtype=bool), np.ix_(*[np.arange(0, N, 2)] * 2)
VARIANTS = [*product(["min", "geomean"], ["max", "sum"], ["min", "geomean"])]
DIRECTED = {
    "sum(pow=1.5) + CMP + atmost(1) + nodematch('g') + nodematch('g', form='nonzero')": lambda y: [
        total(y**1.5),
        total(gammaln(y + 1)),
        total((y <= 1) * OFF),
        total(y * same(N)),
        total((y > 0) * same(N)),
    ],
    "For(~mutual(f, 1), f=c('min', 'nabsdiff', 'product', 'geometric', 'threshold'))": lambda y: [
        total(pair) / 2
        for pair in (np.minimum(y, y.T), -abs(y - y.T), y * y.T, np.sqrt(y * y.T), np.minimum(y, y.T) > 1)
    ],
    " + ".join(f"{kind}weights{v}" for v in VARIANTS for kind in ("transitive", "cyclical")): lambda y: [
        closure(y, *variant, cyclic) for variant in VARIANTS for cyclic in (False, True)
    ],
    "nodeocovar + nodeicovar(TRUE) + nodeosqrtcovar(TRUE)": lambda y: [
        out_covariance(y),
        out_covariance(y.T, True),
        out_covariance(np.sqrt(y), True),
    ],
    "transitiveties(1) + cyclicalties + B(~mutual, ~equalto(2))": lambda y: [
        closure(1.0 * (y > 1)),
        closure(1.0 * (y > 0), cyclic=True),
        total((y == 2) & (y.T == 2)) / 2,
    ],
    "S(~transitiveweights + B(~edges, ~atleast(2)), ~g == 0) + Log(~atmost(9))": lambda y: [
        closure(y[EVEN]),
        total(y[EVEN] >= 2),
        np.log(N * (N - 1)),
    ],
    "Symmetrize(~transitiveweights, 'min') + Symmetrize(~sum(2) + atmost(1), 'max') + Symmetrize(~sum, 'lower')": (
        lambda y: [
            closure(np.minimum(y, y.T)) / 2,
            total(np.maximum(y, y.T) ** 2) / 2,
            total((np.maximum(y, y.T) <= 1) * OFF) / 2,
            total(np.tril(y)),
        ]
    ),
}
UNDIRECTED = {
    " + ".join(f"{kind}weights{v}" for v in VARIANTS for kind in ("transitive", "cyclical")): lambda y: [
        closure(y, *variant) / 2 for variant in VARIANTS for _ in range(2)
    ],
    "nodecovar(TRUE) + B(~triangle + isolates, ~ininterval(0, 3))": lambda y: [
        out_covariance(y, True) / 2,
        triangles((y > 0) & (y < 3)),
        (~((y > 0) & (y < 3)).any(axis=0)).sum(),
    ],
}


@pytest.mark.parametrize("hashed", [False, True])
@pytest.mark.parametrize(
    ("directed", "formula"),
    [*product([True], DIRECTED), *product([False], UNDIRECTED)],
    ids=lambda x: str(x)[:20],
)
def test_running_totals_equal_plain_counts(directed, formula, hashed, monkeypatch):
    if hashed:
        hash_values(monkeypatch)
    y, rng = np.zeros((N, N)), np.random.default_rng(0)
    net, define = network(y, directed).with_response("v"), (DIRECTED if directed else UNDIRECTED)[formula]
    evaluator = Evaluator(net, Model.bind(net, formula).blocks)
    state = evaluator.state(net.ties)

    def put(i, j, value):
        y[i, j] = value
        y[j, i] = y[j, i] if directed else value
        return np.array(define(y))

    for i, j in rng.choice(all_dyads(net), 300):
        dyad = np.array([[i, j, rng.choice([0, 0, 0, 1, 2, 2, 3.5])]])
        without, expected = put(i, j, 0), put(i, j, dyad[0, 2])
        np.testing.assert_allclose(evaluator.changes(state, dyad)[0], expected - without, atol=1e-9)
        state = evaluator.toggled(state, dyad)
        np.testing.assert_allclose(state.totals[evaluator.slots], expected, atol=1e-9)


def test_terms_from_python_mean_what_their_text_does():
    net, t = tw.datasets.load("samplk_total"), tw.terms
    built = (
        t.sum() + t.edges() + t.mutual() + t.nodematch("group") + t.weighted(t.nodematch("group"), "nonzero")
    )
    built += t.B(t.triangle(), t.atleast(2)) + t.Log(t.nonzero())
    text = (
        "sum + edges + mutual + nodematch('group') + nodematch('group', form='nonzero') "
        "+ B(~triangle, ~atleast(2)) + Log(~nonzero)"
    )
    assert tw.summary_stats(net, built, "nom").equals(tw.summary_stats(net, text, "nom"))
    written = repr(Model.bind(net.with_response("nom"), text).formula)
    assert tw.summary_stats(net, written, "nom").equals(tw.summary_stats(net, text, "nom"))


@pytest.mark.parametrize(
    ("formula", "response", "message"),
    [
        ("sum", None, "response="),
        (tw.terms.nonzero(), None, "response="),
        ("triangle", "contexts", r"B\(triangle, 'nonzero'\)"),
        ("B(~edges, ~atmost(1))", "contexts", "other than zero"),
        ("B(~edges, ~sum)", "contexts", "other than zero"),
        ("nodematch('club', form='mean')", "contexts", "'sum', 'nonzero'"),
        ("CMB(3)", "contexts", "not defined for values above 3"),
        ("mutual", "contexts", "needs directed"),
        ("sum", "context", "Did you mean 'contexts'"),
    ],
)
def test_mistakes_are_named(formula, response, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.summary_stats(tw.datasets.load("zach"), formula, response)


def test_search_finds_references_and_valued_terms():
    found = tw.search_terms(keywords="reference measure").to_frame()["name"]
    assert set(found) == {"Poisson", "Geometric", "Binomial", "DiscUnif", "Unif", "StdNormal"}
    assert {"Poisson", "Binomial"} <= set(tw.search_terms("discrete").to_frame()["name"])
    assert "nonzero" in set(tw.search_terms("zero-inflation").to_frame()["name"])

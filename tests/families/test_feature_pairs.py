"""Offsets, constraints, unobserved dyads and two modes, in every combination, under each estimator."""

from itertools import product

import numpy as np
import pytest

import tiewise as tw
from tests.enumeration import Universe, network
from tiewise.estimators import bridge

NETWORKS = {
    "one-mode": network(6, [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (1, 4)]),
    "two-mode": network(6, [(0, 3), (0, 4), (1, 4), (2, 4), (1, 5)], bipartite=3),
}
HIDDEN = np.array([(2, 5)])
CONSTRAINTS = {
    None: lambda u: np.ones(len(u.y), bool),
    "fixedas([(0, 4)])": lambda u: u.same(u.y[:, 0, 4]),
    "bd(maxout=c(3, 3, 4, 2, 3, 3))": lambda u: (u.out <= [3, 3, 4, 2, 3, 3]).all(axis=1),
}


@pytest.mark.parametrize(
    ("kind", "constraints", "hidden", "offset"),
    [*product(NETWORKS, CONSTRAINTS, [False, True], [False, True])],
)
def test_every_combination(kind, constraints, hidden, offset, tmp_path):
    net = NETWORKS[kind].with_unobserved(HIDDEN[: int(hidden)])
    universe = Universe(net)
    allowed = CONSTRAINTS[constraints](universe)
    seen = np.ones((6, 6), bool)
    seen[2, 5] = seen[5, 2] = not hidden
    coef, se, _ = universe.fit(
        "edges + kstar(2)",
        allowed,
        universe.same(universe.y * seen),
        -0.4 * offset * universe.statistic("absdiff('x')"),
    )
    formula = "edges + kstar(2)" + " + offset(absdiff('x'))" * offset
    options = {"constraints": constraints, "offset_coef": [-0.4] if offset else None, "seed": 1}
    exact, sampled = (tw.ergm(net, formula, estimate, **options) for estimate in ("exact", "MLE"))
    assert exact.coef.iloc[:2].to_numpy() == pytest.approx(coef, abs=1e-5)
    assert np.all(np.abs(sampled.coef.iloc[:2] - coef) < 0.15 * se)
    assert sampled.loglik == pytest.approx(exact.loglik, abs=4 * sampled.loglik_se)

    sampled.save(tmp_path / "fit")
    loaded = tw.load(tmp_path / "fit")
    assert all(
        CONSTRAINTS[constraints](universe)[universe.number(draw)] for draw in loaded.simulate(20, seed=1)
    )
    weights = universe.probabilities(
        formula.replace("offset(absdiff('x'))", "absdiff('x')"), sampled.coef, allowed
    )
    bits = 1 << np.arange(len(universe.dyads))
    tied, untied = weights[universe.observed | bits], weights[universe.observed & ~bits]
    assert loaded.predict(universe.dyads)["p"].to_numpy() == pytest.approx(tied / (tied + untied))
    assert np.isfinite(loaded.marginal_effects().loc["kstar2", "se"])
    assert np.isfinite(loaded.gof(nsim=20, seed=1).simulated("model")).all(axis=None)


@pytest.mark.parametrize(
    ("constraints", "hidden"), [*product([None, "bd(maxout=7)", "blocks('group', levels2=2)"], [0, 9])]
)
def test_the_pseudo_likelihood_with_an_offset(constraints, hidden):
    net = tw.datasets.load("samplike").with_unobserved(np.array([(0, j) for j in range(1, 18)])[:hidden])
    options = {"constraints": constraints, "offset_coef": [2], "seed": 1, "eval_loglik": False}
    pseudo, full = (
        tw.ergm(net, "edges + mutual + offset(nodematch('group'))", e, **options) for e in ("MPLE", "MLE")
    )
    assert np.all(np.abs(pseudo.coef - full.coef).iloc[:2] < 0.5 * full.se.iloc[:2])
    assert pseudo.se.iloc[:2].to_numpy() == pytest.approx(full.se.iloc[:2].to_numpy(), rel=0.25)


def test_the_log_likelihood_is_the_same_when_summed_in_pieces(monkeypatch):
    net = NETWORKS["one-mode"].with_unobserved(HIDDEN)

    def loglik():
        return tw.ergm(net, "edges + absdiff('x') + triangle", constraints="fixedas([(0, 1)])", seed=1).loglik

    whole = loglik()
    monkeypatch.setattr(bridge, "PIECE", 0)
    assert loglik() == pytest.approx(whole)

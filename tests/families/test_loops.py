"""Draws and fits on tiny networks with self-loops, against every network listed; and recovery on a larger one."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import chisquare

import tiewise as tw
from tests.enumeration import Universe, network
from tests.sampling.test_exactness import assert_exact, use_guesses
from tiewise.model import evaluator
from tiewise.model.design import Designer
from tiewise.model.dyads import all_dyads, random_dyads
from tiewise.model.model import Model

UNDIRECTED = network(4, [(0, 0), (0, 1), (1, 2), (0, 2), (2, 3), (3, 3)], loops="keep")
DIRECTED = network(3, [(0, 0), (0, 1), (1, 0), (1, 2)], directed=True, loops="keep")
FIVE = network(5, [(0, 0), (0, 1), (1, 2), (0, 2), (2, 3), (3, 3), (3, 4)], loops="keep")
FOUR = network(4, [(0, 0), (0, 1), (1, 0), (1, 2), (0, 2), (3, 1), (2, 2)], directed=True, loops="keep")
FITTED = [(FIVE, "edges + loops + triangle"), (FOUR, "edges + loops + mutual + idegree1.5")]
RUN = {"seed": 1, "n_jobs": 1}


def model_of(net):
    if net.directed:
        return "edges + loops + nodecov('x') + mutual + ttriple + idegree1.5", [
            -1.0,
            0.9,
            0.3,
            1.2,
            0.4,
            -0.2,
        ]
    return "edges + loops + nodematch('g') + gwesp(0.5, fixed=TRUE) + kstar(2)", [-0.5, -0.7, 0.8, 0.5, -0.2]


@pytest.mark.parametrize("net", [UNDIRECTED, DIRECTED])
class TestDraws:
    def test_sweeps(self, net):
        assert_exact(net, model=model_of(net))

    @pytest.mark.parametrize("shares", [[1, 0, 0, 0], [0.3, 0.7, 0, 0], [0.3, 0, 0, 0.7]])
    def test_walks(self, net, shares, monkeypatch):
        use_guesses(monkeypatch, [0.3, 0.4, 0.3, 0] if net.directed and shares[1] else shares)
        assert_exact(net, model=model_of(net))

    @pytest.mark.parametrize("folded", [True, False])
    def test_independent_dyads(self, net, folded, monkeypatch):
        monkeypatch.setattr(evaluator, "MOST_CELLS", 1000 if folded else 4)
        assert_exact(net, model=("edges + loops + nodecov('x')", [-0.8, 1.0, 0.4]), nsim=3000)

    def test_frozen_loops(self, net, monkeypatch):
        use_guesses(monkeypatch, [0.4, 0.3, 0, 0.3])
        assert_exact(
            net, lambda every: every.same(every.loops), model=model_of(net), constraints="Dyads(~loops)"
        )

    def test_listed_dyads(self, net, monkeypatch):
        def allowed(every):
            held = [dyad for dyad in every.dyads.tolist() if dyad not in ([0, 0], [1, 1], [0, 1], [1, 2])]
            return every.same((every.y + every.loops[:, None] * np.eye(net.n_nodes))[:, *np.transpose(held)])

        use_guesses(monkeypatch, [1, 0, 0, 0])
        free = "fixallbut(rbind(c(0, 0), c(1, 1), c(0, 1), c(1, 2)))"
        assert_exact(net, allowed, model=model_of(net), constraints=free)

    def test_dyads_are_listed_and_drawn_evenly(self, net):
        assert all_dyads(net).tolist() == sorted(Universe(net).dyads.tolist())
        drawn, counts = np.unique(
            random_dyads(net, 20_000, np.random.default_rng(1)), axis=0, return_counts=True
        )
        assert drawn.tolist() == all_dyads(net).tolist()
        assert chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize(("net", "formula"), FITTED)
class TestFits:
    def test_exact(self, net, formula):
        coef, se, loglik = Universe(net).fit(formula)
        fit = tw.ergm(net, formula, "exact")
        np.testing.assert_allclose([*fit.coef, *fit.se, fit.loglik], [*coef, *se, loglik], atol=1e-4)
        assert fit.n_obs == len(Universe(net).dyads)

    def test_monte_carlo(self, net, formula):
        coef, se, loglik = Universe(net).fit(formula)
        fit = tw.ergm(net, formula, precision=0.02, **RUN)
        assert (abs(fit.coef - coef) < 0.08 * se).all()
        np.testing.assert_allclose(fit.se, se, rtol=0.08)
        assert abs(fit.loglik - loglik) < 4 * fit.estimate.loglik_se + 0.01

    def test_an_unobserved_loop(self, net, formula):
        hidden, every = net.with_unobserved(np.array([[1, 1]])), Universe(net)
        known = every.same(every.y) & every.same(np.delete(every.loops, 1, axis=1))
        fit = tw.ergm(hidden, formula, "exact")
        np.testing.assert_allclose(fit.coef, every.fit(formula, data=known)[0], atol=1e-4)
        assert fit.n_obs == len(every.dyads) - 1

    def test_changes_pseudolikelihood_and_predictions(self, net, formula):
        every = Universe(net)
        statistics, bits = every.statistics(formula), 1 << np.arange(len(every.dyads))
        changes = statistics[every.observed | bits] - statistics[every.observed & ~bits]
        dyads = [*map(tuple, every.dyads.tolist())]
        np.testing.assert_allclose(tw.change_stats(net, formula).loc[dyads], changes, atol=1e-9)
        fit = tw.ergm(net, formula, "MPLE", errors="hessian")
        p = expit(changes @ fit.coef)
        np.testing.assert_allclose(((every.observed & bits > 0) - p) @ changes, 0, atol=1e-6)
        np.testing.assert_allclose(fit.predict(dyads, conditional=True)["p"], p)
        slope = fit.marginal_effects().loc["loops"].iloc[0]
        assert slope == pytest.approx(fit.coef["loops"] * np.mean(p * (1 - p)))


@pytest.mark.parametrize("name", ["ecoli1", "ecoli2"])
def test_a_sample_of_the_dyads_holds_every_loop(name):
    net = tw.datasets.load(name)
    net = net.with_attributes(odd=np.arange(net.n_nodes) % 2).with_loops("odd")
    model = Model.bind(net, "loops + edges + triangle")
    design = Designer(model.space, model.blocks).sampled(net.ties, 20_000, np.random.default_rng(1))
    assert (design.trials @ design.rows[:, 0], design.ties @ design.rows[:, 0]) == (net.n_nodes, net.n_loops)
    assert design.trials.sum() == pytest.approx(net.n_dyads, rel=0.02)


def test_the_coefficient_of_loops_alone_is_a_log_odds_ratio():
    fit = tw.ergm(tw.datasets.load("ecoli1").with_loops("self"), "edges + loops")
    others = logit(519 / (423 * 422))
    np.testing.assert_allclose(fit.coef, [others, logit(59 / 423) - others])
    assert fit.n_obs == 423**2


@pytest.mark.parametrize(
    ("directed", "estimate"), [(True, "MLE"), (False, "MLE"), (True, "CD"), (False, "EE")]
)
def test_known_coefficients_are_recovered(directed, estimate):
    nodes = pd.DataFrame({"id": range(400), "g": np.arange(400) % 3})
    empty = tw.Network.from_edges([], nodes, directed, loops="keep")
    spread = "gwidegree" if directed else "gwdegree"
    formula = f"edges + loops + nodematch('g') + {spread}(0.5, fixed=TRUE) + gwesp(0.3, fixed=TRUE)"
    truth = [-5.8, 4.0, 0.8, -0.5, 0.7]
    net = tw.simulate(empty, formula, truth, **RUN)[0]
    fit = tw.ergm(net, formula, estimate, eval_loglik=False, precision=0.1, **RUN)
    assert (abs(fit.coef - truth) < 3.5 * fit.se).all()
    assert fit.se["loops"] < 0.3

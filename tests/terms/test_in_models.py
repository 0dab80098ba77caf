"""Terms that need views, derived statistics or curves, under the sampler and the estimators."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import tiewise as tw
from tiewise.model.evaluator import Evaluator
from tiewise.terms.reading import as_formula

NODES = pd.DataFrame({"id": range(5), "g": list("aaabb")})


def test_draws_match_enumeration():
    net = tw.Network.from_edges([(0, 1)], NODES, directed=False)
    formula = "edges + degcor + tripercent + triangle('g') + cycle(4) + degree(1, 'g', TRUE) + isolatededges"
    coef, dyads = np.array([-0.3, 0.8, 0.01, 0.5, -0.3, 0.4, 0.5]), np.array([*combinations(range(5), 2)])
    evaluator = Evaluator(net, as_formula(formula).blocks(net))
    table = np.array([evaluator.totals(dyads[(code >> np.arange(10)) % 2 == 1]) for code in range(1024)])
    chances = softmax(table @ coef)
    errors = np.sqrt((chances @ table**2 - (chances @ table) ** 2) / 4000)
    draws = tw.simulate(net, formula, coef, nsim=4000, output="stats", interval=200, seed=1)
    assert (np.abs(draws.mean() - chances @ table) < 4 * errors).all()


def test_an_empty_level_of_a_dependent_count_gets_an_infinite_coefficient():
    net = tw.Network.from_edges([(0, 1), (1, 0), (1, 2), (3, 4), (0, 3), (3, 0)], NODES, directed=True)
    fit = tw.ergm(net, "edges + mutual('g', diff=TRUE)", estimate="MPLE", seed=1)
    assert fit.coef["mutual.same.g.b"] == -np.inf
    assert np.isfinite(fit.coef["mutual.same.g.a"])


def test_alternating_stars_and_geometric_degrees_are_one_model():
    net = tw.datasets.load("faux.mesa.high")
    stars, degrees = (
        tw.ergm(net, f"edges + {term}", estimate="MPLE", seed=1).coef for term in ("altkstar", "gwdegree")
    )
    scale = stars["altkstar.lambda"]
    assert np.log(scale) == pytest.approx(degrees["gwdegree.decay"], rel=1e-3)
    assert -scale * stars["altkstar"] == pytest.approx(degrees["gwdegree"], rel=1e-3)


def test_a_fit_with_missing_attribute_values_is_saved(tmp_path):
    net = tw.datasets.load("faux.mesa.high")
    net = net.with_attributes(Race=net.attribute("Race").replace("Other", None).tolist())
    fit = tw.ergm(net, tw.terms.edges() + tw.terms.nodematch("~NA_UNMATCHED(Race)"))
    fit.save(tmp_path / "fit.tiewise")
    again = tw.load(tmp_path / "fit.tiewise")
    assert again.simulate(2, output="stats", seed=1).equals(fit.simulate(2, output="stats", seed=1))

"""The valued chains against enumeration and known moments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

import tiewise as tw
from tests.families.valued.definitions import (
    REFERENCES,
    closure,
    every_matrix,
    flipped,
    hash_values,
    network,
    same,
    total,
)
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.sampling.valued import direct, plan

NSIM = 20_000


def assert_means(draws, means, variances):
    """Draws are nearly independent, so 4.5 standard errors leave room for what correlation there is."""
    assert (np.abs(draws.mean().to_numpy() - means) < 4.5 * np.sqrt(variances / len(draws)) + 1e-12).all()


def assert_matches(draws, statistics, log_weights):
    p = softmax(log_weights)
    means = p @ statistics
    squares = (statistics - means) ** 2
    assert_means(draws, means, p @ squares)
    assert_means((draws - means) ** 2, p @ squares, p @ squares**2 - (p @ squares) ** 2)


@pytest.fixture(autouse=True)
def _never_direct(monkeypatch):
    monkeypatch.setattr(direct, "MOST_CELLS", 0)


@pytest.fixture(params=["sweep", "lifted"])
def _either_chain(request, monkeypatch):
    is_dense = plan.is_dense
    if request.param == "lifted":
        monkeypatch.setattr(plan, "is_dense", lambda own, n: is_dense(own, n) and not own.reference.has_zeros)
        hash_values(monkeypatch)


@pytest.mark.usefixtures("_either_chain")
@pytest.mark.parametrize("reference", REFERENCES)
def test_undirected_triads_match_enumeration(reference):
    support, log_weight = REFERENCES[reference]
    net = network(np.zeros((3, 3)), directed=False)
    y, states = every_matrix(net, support)
    above = 1.0 * (y > 0)
    columns = [total(y) / 2, total(y > 1) / 2, total(y * same(3)) / 2, closure(above) / 2, total(y != 0) / 2]
    formula, coef = (
        "sum + atleast(2) + nodematch('g') + transitiveties + nonzero",
        [-1.2, 0.7, 0.3, 0.4, -0.3],
    )
    if min(support) >= 0:
        formula, coef, columns = f"{formula} + transitiveweights", [*coef, 0.25], [*columns, closure(y) / 2]
    draws = tw.simulate(
        net, formula, coef, NSIM, "stats", response="v", reference=reference, seed=1, n_jobs=1
    )
    statistics = np.column_stack(columns)
    assert_matches(draws, statistics, statistics @ coef + log_weight(states).sum(axis=1))


@pytest.mark.usefixtures("_either_chain")
@pytest.mark.parametrize("veto", [0.2, -np.inf])
def test_directed_ties_with_frozen_dyads_match_enumeration(veto):
    start = np.zeros((3, 3))
    start[0, 2] = 2
    net = network(start)
    y, states = every_matrix(net, range(3))
    formula = "sum + mutual + cyclicalweights + Log(~atmost(1)) + B(~istar(2), ~atleast(2))"
    with np.errstate(divide="ignore"):
        columns = [
            total(y),
            total(np.minimum(y, flipped(y))) / 2,
            closure(y, cyclic=True),
            np.log(total(y <= 1) - 3),
        ]
    statistics = np.column_stack([*columns, ((y >= 2).sum(axis=1) == 2).sum(axis=1)])
    kept = (y[:, 0, 2] == 2) & (y[:, 2, 0] == 0) & ((statistics[:, 4] == 0) | np.isfinite(veto))
    coef = np.array([-0.6, 0.8, 0.3, 0.5, veto])
    options = {"response": "v", "reference": "Binomial(2)", "constraints": "Dyads(fix=~nodematch('g'))"}
    draws = tw.simulate(net, formula, coef, NSIM, "stats", **options, seed=2, n_jobs=1)
    log_weights = statistics[kept] @ np.nan_to_num(coef, neginf=0) + np.log(2) * (states[kept] == 1).sum(
        axis=1
    )
    assert_matches(draws, statistics[kept], log_weights)


@pytest.mark.usefixtures("_either_chain")
def test_two_mode_ties_match_enumeration():
    net = network(np.zeros((5, 5)), directed=False, bipartite=2)
    y, states = every_matrix(net, range(3))
    degrees = (y[:, :2] > 0).sum(axis=2)
    statistics = np.column_stack([states.sum(axis=1), (degrees * (degrees - 1)).sum(axis=1) / 2])
    options = {"response": "v", "reference": "DiscUnif(0, 2)", "seed": 3, "n_jobs": 1}
    draws = tw.simulate(net, "sum + B(~b1star(2), 'nonzero')", [-1, 0.5], NSIM, "stats", **options)
    assert_matches(draws, statistics, statistics @ [-1, 0.5])


def test_normal_pairs_have_their_known_moments():
    a, b, c, n_pairs = 1.5, 0.2, 0.35, 10
    cov = np.linalg.inv([[1 - 2 * b, -c], [-c, 1 - 2 * b]])
    mean = (cov @ [a, a])[0]
    options = {"response": "v", "reference": "StdNormal", "seed": 4, "n_jobs": 1}
    draws = tw.simulate(
        network(np.zeros((5, 5))), "sum + sum(2) + mutual('product')", [a, b, c], 4000, "stats", **options
    )
    expected = n_pairs * np.array([2 * mean, 2 * (mean**2 + cov[0, 0]), mean**2 + cov[0, 1]])
    assert_means(draws, expected, draws.var().to_numpy())
    assert draws["sum"].var() == pytest.approx(n_pairs * cov.sum(), rel=0.1)


def test_uniform_values_have_their_known_moments():
    law = stats.truncexpon(b=2 * 1.5, loc=1, scale=1 / 1.5)
    options = {"response": "v", "reference": "Unif(1, 3)", "seed": 5, "n_jobs": 1}
    draws = tw.simulate(
        network(np.zeros((4, 4))), "sum", [-1.5], 5000, "stats", "sum(2) + atmost(1.5)", **options
    )
    assert_means(draws, 12 * np.array([law.mean(), law.moment(2), law.cdf(1.5)]), draws.var().to_numpy())


def test_large_counts_behind_a_hurdle_are_reached_from_an_empty_network():
    """A tenth of the dyads are Poisson with mean 400, and no path of small steps leads there from zero."""
    coef, options = (
        [np.log(400), -400 + np.log(1 / 9)],
        {"response": "v", "reference": "Poisson", "n_jobs": 1},
    )
    draws = tw.simulate(network(np.zeros((30, 30))), "sum + nonzero", coef, 400, "stats", **options, seed=6)
    assert_means(draws, np.array([87 * 400, 87]), draws.var().to_numpy())


def test_memory_follows_the_ties():
    def size(n):
        net = tw.Network.from_edges(
            pd.DataFrame({"a": range(999), "b": range(1, 1000), "v": 2}), range(n), True
        )
        model = Model.bind(net.with_response("v"), "sum + transitiveweights")
        return Evaluator(model.net, model.blocks).state(net.ties).graphs.nbytes

    assert size(100_000) < 200 * 100_000
    assert size(1000) < 1000 * 1000


def test_one_seed_gives_one_result_on_any_number_of_cores():
    net, options = network(np.zeros((300, 300))), {"response": "v", "reference": "Poisson", "seed": 7}
    one, two = (
        tw.simulate(net, "sum + nonzero + mutual", [0, -5, 1], 2, **options, n_jobs=n) for n in (1, 2)
    )
    assert one == two
    assert one[0].edges["v"].dtype == int
    assert one[0].edges["v"].min() == 1

"""A large graph keeps short lists in its records, long ones in a pool, and bit rows for hubs."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tiewise as tw
from tiewise.engine.walker import MANY_TIES
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model


def on_nodes(n, directed):
    return tw.Network.from_edges(
        pd.DataFrame([(0, 1)]), pd.DataFrame({"id": np.arange(n)}), directed=directed
    )


@pytest.mark.parametrize("directed", [False, True])
def test_toggles_among_hubs_and_leaves_match_matrix_products(directed):
    n, rng = 9000, np.random.default_rng(0)
    net = on_nodes(n, directed)
    weights = 1 / np.arange(1, n + 1)
    dyads = rng.choice(n, (60_000, 2), p=weights / weights.sum())
    dyads = dyads[dyads[:, 0] != dyads[:, 1]]
    dyads = dyads if directed else np.sort(dyads, axis=1)
    evaluator = Evaluator(net, Model.bind(net, "edges + " + ("ttriple" if directed else "triangle")).blocks)
    state = evaluator.toggled(evaluator.state(dyads[:0]), dyads)

    distinct, counts = np.unique(dyads, axis=0, return_counts=True)
    ties = distinct[counts % 2 == 1]
    a = sparse.csr_array((np.ones(len(ties)), tuple(ties.T)), shape=(n, n))
    assert np.array_equal(np.unique(evaluator.ties(state), axis=0), ties)
    assert state.totals[evaluator.slots].tolist() == [len(ties), ((a @ a) * a).sum()]


def test_a_walk_that_looks_ahead_has_the_exact_mean():
    """Under reciprocity alone, pairs are independent."""
    n, mutual = 12_000, 8.5
    edges = np.log(2 / n)
    weights = np.array([1, 2 * np.exp(edges), np.exp(2 * edges + mutual)])
    expected = n * (n - 1) / 2 * np.array([[0, 1, 2], [0, 0, 1]]) @ weights / weights.sum()
    draws = tw.simulate(on_nodes(n, True), "edges + mutual", [edges, mutual], 60, "stats", seed=1)
    assert expected[0] > MANY_TIES
    errors = (draws.mean()[:2] - expected) / draws.sem()[:2]
    assert errors.abs().max() < 4

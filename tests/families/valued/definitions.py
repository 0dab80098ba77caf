"""Valued networks as matrices, and their statistics by plain definition. Any leading axes run over networks."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import gammaln

import tiewise as tw
from tiewise.engine.values import with_values
from tiewise.model import evaluator
from tiewise.model.dyads import all_dyads


def network(y, directed=True, bipartite=None, missing=None):
    """With the values ``v``, and the node attribute ``g`` that alternates."""
    tails, heads = np.nonzero(y if directed else np.triu(y))
    nodes = pd.DataFrame({"id": range(len(y)), "g": np.arange(len(y)) % 2})
    edges = pd.DataFrame({"source": tails, "target": heads, "v": y[tails, heads]})
    return tw.Network.from_edges(edges, nodes, directed, bipartite=bipartite, missing=missing)


def hash_values(monkeypatch):
    """Keep values as a large network does."""
    monkeypatch.setattr(evaluator, "with_values", lambda graph, _, n_ties: with_values(graph, 10**6, n_ties))


def every_matrix(net, values):
    tails, heads = all_dyads(net).T
    states = np.array([*product(values, repeat=len(tails))], float)
    y = np.zeros((len(states), net.n_nodes, net.n_nodes))
    y[:, tails, heads] = states
    return (y if net.directed else y + flipped(y)), states


def flipped(y):
    return np.swapaxes(y, -1, -2)


def total(y):
    return y.sum(axis=(-1, -2))


def same(n):
    return np.equal.outer(np.arange(n) % 2, np.arange(n) % 2) & ~np.eye(n, dtype=bool)


def closure(y, twopath="min", combine="max", affect="min", cyclic=False):
    join = {"min": np.minimum, "geomean": lambda a, b: np.sqrt(a * b)}
    paths = getattr(np, combine)(join[twopath](y[..., :, :, None], y[..., None, :, :]), axis=-2)
    return total(join[affect](y, flipped(paths) if cyclic else paths))


def out_covariance(y, center=False):
    n = y.shape[-1]
    y = (y - center * (total(y) / (n * (n - 1)))[..., None, None]) * ~np.eye(n, dtype=bool)
    return (y.sum(axis=-1) ** 2 - (y**2).sum(axis=-1)).sum(axis=-1) / (n - 2)


def triangles(a):
    a = a * 1.0
    return total(a @ a * a) / 6


# Each discrete reference's values, as far as they matter in the tests, and their log-weights.
REFERENCES = {
    "Poisson": (range(13), lambda v: -gammaln(v + 1)),
    "Geometric": (range(19), np.zeros_like),
    "Binomial(2)": (range(3), lambda v: np.log(2) * (v == 1)),
    "DiscUnif(-1, 2)": (range(-1, 3), np.zeros_like),
    "DiscUnif(1, 3)": (range(1, 4), np.zeros_like),
}

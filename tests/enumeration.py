"""Every network on a few nodes, with statistics from their definitions: an independent oracle."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logsumexp

import tiewise as tw


def network(n, ties, directed=False, **options):
    """Nodes 0 to n - 1, in two groups ``g`` and with a number ``x``."""
    nodes = pd.DataFrame({"id": range(n), "g": [*"aabbab"][:n], "x": [0.3, 1.1, -0.7, 2.0, 0.0, -1.2][:n]})
    return tw.Network.from_edges(pd.DataFrame(ties, columns=["a", "b"]), nodes, directed=directed, **options)


def _geometric(counts, decay=0.5):
    return np.exp(decay) * (1 - (1 - np.exp(-decay)) ** counts)


class Universe:
    """All networks on the nodes of ``net``, as a stack of adjacency matrices ``y``, and their ``loops``."""

    def __init__(self, net):
        n, split = net.n_nodes, net.bipartite
        pairs = permutations(range(n), 2) if net.directed else combinations(range(n), 2)
        pairs = [(i, j) for i, j in pairs if not split or i < split <= j] + [
            (i, i) for i in range(n)
        ] * net.loops
        self.net, self.dyads = net, np.array(pairs)
        bits = np.arange(2 ** len(self.dyads))[:, None] >> np.arange(len(self.dyads)) & 1
        self.y = np.zeros((len(bits), n, n), int)
        self.y[:, *self.dyads.T] = bits
        self.loops = self.y.diagonal(axis1=1, axis2=2).copy()
        self.y *= 1 - np.eye(n, dtype=int)
        if not net.directed:
            self.y += self.y.transpose(0, 2, 1)
        self.observed = self.number(net)
        self.out, self.into = (self.y.sum(axis) + (2 - net.directed) * self.loops for axis in (2, 1))

    def number(self, net):
        """A network's place in the stack."""
        places = {tuple(dyad): k for k, dyad in enumerate(self.dyads.tolist())}
        return sum(1 << places[tuple(tie)] for tie in net.ties.tolist())

    def statistic(self, term):
        y, net = self.y, self.net
        g, x = net.attribute("g").to_numpy(), net.attribute("x").to_numpy()
        per_dyad = {
            "edges": lambda: np.ones(y.shape[1:]),
            "loops": lambda: np.eye(len(g)),
            "nodematch('g')": lambda: g[:, None] == g,
            "nodecov('x')": lambda: x[:, None] + x,
            "absdiff('x')": lambda: abs(x[:, None] - x),
            "edgecov('before')": lambda: net.with_ties(net.ties[1:4]).to_sparse().toarray(),
        }
        per_tie = {
            "mutual": lambda: y.transpose(0, 2, 1) / 2,
            "triangle": lambda: y @ y / 3,
            "ttriple": lambda: y @ y,
            "gwesp(0.5, fixed=TRUE)": lambda: _geometric(y @ y),
        }
        per_node = {
            "kstar(2)": lambda: self.out * (self.out - 1) / 2,
            "degree(1)": lambda: self.out == 1,
            "isolates": lambda: self.out + self.into == 0,
            "idegree1.5": lambda: self.into**1.5,
        }
        if term in per_node:
            return per_node[term]().sum(axis=1)
        values = (per_dyad | per_tie)[term]()
        of_loops = self.loops @ values.diagonal() if term in per_dyad else 0
        return (y * values).sum(axis=(1, 2)) / (1 if net.directed else 2) + of_loops

    def statistics(self, formula):
        return np.column_stack([self.statistic(term) for term in formula.split(" + ")]).astype(float)

    def same(self, values):
        """The networks that agree with the observed one in ``values``."""
        return (values == values[self.observed]).reshape(len(values), -1).all(axis=1)

    def probabilities(self, formula, coef, allowed=True):
        scores = np.where(allowed, self.statistics(formula) @ coef, -np.inf)
        return np.exp(scores - logsumexp(scores))

    def fit(self, formula, allowed=True, data=None, offset=0.0):
        """Coefficients, standard errors and log-likelihood. ``data`` marks what may have been observed."""
        stats = self.statistics(formula)
        allowed = np.broadcast_to(allowed, len(stats))
        data = np.arange(len(stats)) == self.observed if data is None else data & allowed
        offset = np.broadcast_to(offset, len(stats))

        def moments(coef, kept):
            scores = stats[kept] @ coef + offset[kept]
            weights = np.exp(scores - logsumexp(scores))
            mean = weights @ stats[kept]
            return logsumexp(scores), mean, (stats[kept] - mean).T @ ((stats[kept] - mean) * weights[:, None])

        def loss(coef, order=0):
            return moments(coef, allowed)[order] - moments(coef, data)[order]

        best = minimize(loss, np.zeros(stats.shape[1]), jac=lambda coef: loss(coef, 1), tol=1e-10)
        return best.x, np.sqrt(np.linalg.inv(loss(best.x, 2)).diagonal()), -best.fun

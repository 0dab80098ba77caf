"""Terms that give each tie a value of its own: a constant, or a cell of a matrix."""

from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.graphs import graph_tables
from tiewise.data.network import Network
from tiewise.engine.jit import Graph, Kernel, Numbers, common, int64
from tiewise.errors import FormulaError
from tiewise.terms.arguments import Text
from tiewise.terms.base import ONE_MODE, Term
from tiewise.terms.statistics import Change, Statistics

MOST_MARKED_PER_NODE = 30


@common
@Kernel
def _constant(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = data[0]


def per_tie(name: str, value: float) -> Statistics:
    """A statistic to which every tie adds the same."""
    return Statistics([name], Change(_constant, np.array([value])), independent=True, keys=())


class edges(Term, keywords=["density", "intercept"]):
    """The number of ties. It is the model's intercept.

    >>> tw.summary_stats(flomarriage, "edges").to_dict()
    {'edges': 20.0}
    """

    def bind(self, net: Network) -> Statistics:
        return per_tie("edges", 1.0)


class density(Term, keywords=["intercept"]):
    """The share of the dyads that are tied: ``edges`` on another scale.

    >>> tw.summary_stats(flomarriage, "density").round(2).to_dict()
    {'density': 0.17}
    """

    def bind(self, net: Network) -> Statistics:
        return per_tie(self.name, 1 / max(net.n_dyads, 1))


class meandeg(Term, keywords=["density", "intercept", "degree"]):
    """The mean degree, or the mean out-degree of a directed network: ``edges`` on another scale.

    >>> tw.summary_stats(flomarriage, "meandeg").to_dict()
    {'meandeg': 2.5}
    """

    def bind(self, net: Network) -> Statistics:
        return per_tie(self.name, (1 if net.directed else 2) / net.n_nodes)


@Kernel
def _is_loop(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = i == j


class loops(Term, applies_to=ONE_MODE, keywords=["self-loop", "self-regulation"]):
    """The number of self-loops, in a network that keeps them. They count in ``edges`` too.

    >>> ecoli = tw.datasets.load("ecoli1").with_loops("self")
    >>> tw.summary_stats(ecoli, "loops + edges").to_dict()
    {'loops': 59.0, 'edges': 578.0}
    """

    def bind(self, net: Network) -> Statistics:
        if not net.loops:
            raise FormulaError(
                "this network cannot have self-loops. Read it with loops='keep', or use net.with_loops(attribute) "
                "if a node attribute marks them."
            )
        return Statistics([self.name], Change(_is_loop), independent=True, keys=())


@common
@Kernel
def _matrix_cell(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    n_columns, first_column = int64(data[0]), int64(data[1])
    out[0] = data[2 + i * n_columns + j - first_column]


def of_matrix(name: str, net: Network, matrix: Floats) -> Statistics:
    """The sum over ties of a matrix in node order."""
    data = np.concatenate([[matrix.shape[1], net.n_nodes - matrix.shape[1]], matrix.ravel()])
    is_sparse = np.count_nonzero(matrix) <= MOST_MARKED_PER_NODE * net.n_nodes
    marked = np.argwhere(matrix) + np.array([0, net.n_nodes - matrix.shape[1]]) if is_sparse else None
    source = Change(_matrix_cell, data, marked=marked, far=() if is_sparse else None)
    return Statistics([name], source, independent=True)


def dyadic_covariate(net: Network, x: Any, attrname: str | None = None) -> tuple[str, Floats]:
    """The label and values of a covariate given by name, or as a matrix or network.

    ``attrname`` replaces the label, and for a network it names the edge attribute that holds the values.
    """
    if isinstance(x, str):
        return attrname or x, net.covariate(x)
    is_network = isinstance(x, Network) or graph_tables(x) is not None
    return attrname or "x", net.align(x, "x", attrname if is_network else None)


class edgecov(Term, keywords=["dyadic covariate"]):
    """The sum over ties of a dyadic covariate.

    ``x`` names one of the network's covariates. From Python it may also be a matrix, or another network with
    its values in the edge attribute ``attrname``.

    >>> tw.summary_stats(flomarriage, "edgecov('flobusiness')").to_dict()
    {'edgecov.flobusiness': 8.0}
    """

    x: Any
    attrname: Text | None = None

    def bind(self, net: Network) -> Statistics:
        label, matrix = dyadic_covariate(net, self.x, self.attrname)
        return of_matrix(f"{self.name}.{label}", net, matrix)


class hamming(Term, keywords=["dyadic covariate", "distance"]):
    """The number of dyads on which the network differs from ``x``, each weighted by ``cov`` if that is given.

    ``x`` defaults to the observed network. Both are given as for ``edgecov``.

    >>> tw.summary_stats(flomarriage, "hamming('flobusiness')").to_dict()
    {'hamming.flobusiness': 19.0}
    """

    x: Any = None
    cov: Any = None
    attrname: Text | None = None

    def bind(self, net: Network) -> Statistics:
        label, other = dyadic_covariate(net, net.with_ties(net.ties) if self.x is None else self.x)
        name = "hamming" if self.x is None else f"hamming.{label}"
        weights = np.ones(other.shape)
        if self.cov is not None:
            label, weights = dyadic_covariate(net, self.cov, self.attrname)
            name += f".wt.{label}"
        lost = weights * (other != 0)
        empty = lost.sum() if net.bipartite else (lost.sum() - lost.trace()) / (1 if net.directed else 2)
        return replace(of_matrix(name, net, weights - 2 * lost), empty=empty + net.loops * lost.trace())

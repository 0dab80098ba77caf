"""Terms that give each tie a value of its own: a constant, a distance, or a cell of a matrix."""

from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.jit import Graph, Kernel, Numbers, common, int64
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Attribute, NonNegative
from tiewise.terms.attributes import number
from tiewise.terms.base import Term
from tiewise.terms.statistics import Change, Statistics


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


@common
@Kernel
def _difference(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    gap = abs(data[1 + i] - data[1 + j])
    out[0] = gap if data[0] == 1 else gap ** data[0]


class absdiff(Term, keywords=["homophily", "quantitative attribute"]):
    """The sum over ties of the absolute difference in an attribute, raised to ``pow``.

    A negative coefficient means that similar nodes attract.

    >>> tw.summary_stats(mesa, "absdiff('Grade')").to_dict()
    {'absdiff.Grade': 79.0}
    """

    attr: Attribute
    pow: NonNegative = 1

    def bind(self, net: Network) -> Statistics:
        label, values = number(net, self.attr)
        name = f"absdiff{'' if self.pow == 1 else spell(self.pow)}.{label}"
        return Statistics(
            [name], Change(_difference, np.r_[self.pow, values]), independent=True, keys=(values,)
        )


@common
@Kernel
def _matrix_cell(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    n_columns, first_column = int64(data[0]), int64(data[1])
    out[0] = data[2 + i * n_columns + j - first_column]


def of_matrix(name: str, net: Network, matrix: Floats) -> Statistics:
    """The sum over ties of a matrix in node order."""
    data = np.concatenate([[matrix.shape[1], net.n_nodes - matrix.shape[1]], matrix.ravel()])
    return Statistics([name], Change(_matrix_cell, data), independent=True)


def dyadic_covariate(net: Network, x: Any) -> tuple[str, Floats]:
    """The label and values of a covariate given by name, or as a matrix or network."""
    if isinstance(x, str):
        return x, net.covariate(x)
    return "x", net.align(x, "x")


class edgecov(Term, keywords=["dyadic covariate"]):
    """The sum over ties of a dyadic covariate.

    ``x`` names one of the network's covariates. From Python it may also be a matrix or another network.

    >>> tw.summary_stats(flomarriage, "edgecov('flobusiness')").to_dict()
    {'edgecov.flobusiness': 8.0}
    """

    x: Any

    def bind(self, net: Network) -> Statistics:
        label, matrix = dyadic_covariate(net, self.x)
        return of_matrix(f"edgecov.{label}", net, matrix)

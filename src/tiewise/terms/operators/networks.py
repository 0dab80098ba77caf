"""Coefficients that differ from network to network, as a linear model of the networks' attributes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.data.pool import Part
from tiewise.errors import FormulaError
from tiewise.terms.operators.arithmetic import weighted_sums
from tiewise.terms.operators.predictors import predictors
from tiewise.terms.reading import Inner, _Operator
from tiewise.terms.statistics import Curve, Statistics, Tangent


class _ByNetwork(_Operator):
    formula: Inner
    lm: Any = None
    subset: Any = None

    def weighted(self, part: Part, blocks: Sequence[Statistics]) -> list[Statistics]:
        """Each block times each of the part's predictors, named ``name(predictor)~statistic``."""
        labels, values = predictors(part, self.lm, self.subset)
        prefixes = [f"{self.name}({label})~" for label in labels]
        if values.tolist() == [1]:
            return [block.renamed(lambda name: prefixes[0] + name) for block in blocks]
        return [_times(block, prefixes, values) for block in blocks]


def _times(block: Statistics, prefixes: Sequence[str], values: Floats) -> Statistics:
    bare, offsets = block.with_offsets(False), np.broadcast_to(block.offsets, len(block.parameters))
    # Each parameter has one copy for each predictor, except that a decay is shared.
    shapes = bare.curve.shapes if bare.curve else [False] * bare.width
    copies = [(k, j) for k, shape in enumerate(shapes) for j in ([-1] if shape else range(len(values)))]
    origins = [k for k, _ in copies]
    matrix = np.zeros((len(shapes), len(copies)))
    matrix[origins, range(len(copies))] = [1 if j < 0 else values[j] for _, j in copies]
    shared = prefixes[0][: prefixes[0].index("(")] + "(1)~"
    names = [(shared if j < 0 else prefixes[j]) + bare.parameters[k] for k, j in copies]
    if (curve := bare.curve) is None:
        return weighted_sums(names, matrix.T, bare).with_offsets(offsets[origins].tolist())

    def at(parameters: Floats) -> Tangent:
        """Networks now weigh the statistics differently, so the tangent is the log-weight and its gradient."""
        inner = curve.at(matrix @ parameters)
        rows = np.vstack([inner.coef, (inner.jacobian @ matrix).T])
        unit = np.eye(len(rows))
        return Tangent(
            weighted_sums([f"{names[0]}.logweight", *names], rows, inner.statistics), unit[0], unit[:, 1:]
        )

    start, marks, lower, upper = (
        np.broadcast_to(fact, len(shapes))[origins].tolist()
        for fact in (curve.start, curve.shapes, curve.lower, curve.upper)
    )
    counts = [prefix + name for name in bare.names for prefix in prefixes]
    listed = weighted_sums(counts, np.kron(np.eye(bare.width), values[:, None]), replace(bare, curve=None))
    whole = replace(listed, curve=Curve(names, at, start, marks, lower, upper))
    return whole.with_offsets(offsets[origins].tolist())


class N(_ByNetwork, keywords=["sample of networks", "multilevel"]):
    """Terms counted in each network of a sample, with coefficients that follow a linear model.

    ``lm`` is a formula of the networks' attributes, such as ``~log(n) + weekday``. ``n`` is the number of nodes,
    and ``.NetworkID`` counts from 1. ``subset``, such as ``~n > 4``, picks the networks that the terms apply to.
    An estimated decay is shared by all networks.

    >>> tw.summary_stats(tw.Networks([flomarriage, mesa]), "N(~edges, lm=~I(n > 100))").to_dict()
    {'N(1)~edges': 223.0, 'N(I(n>100)TRUE)~edges': 203.0}
    """

    def bind(self, net: Network) -> list[Statistics]:
        if not isinstance(net, Part):
            raise FormulaError("needs several networks. Give a list of them, or tw.Networks(...).")
        return self.weighted(net, self.inner(self.formula, net))

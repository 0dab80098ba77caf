"""Coefficients that differ from network to network, as a linear model of the networks' attributes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.data.pool import Part
from tiewise.errors import FormulaError
from tiewise.terms.arguments import Text
from tiewise.terms.operators.arithmetic import weighted_sums
from tiewise.terms.operators.offsets import held
from tiewise.terms.operators.predictors import LinearModel
from tiewise.terms.reading import Inner, _Operator
from tiewise.terms.statistics import Curve, Statistics, Tangent, by_block, curve_of


class _ByNetwork(_Operator):
    formula: Inner
    lm: Any = None
    subset: Any = None
    weights: Any = 1
    contrasts: Any = None
    offset: Any = None
    label: Text | None = None

    def weighted(self, part: Part, blocks: Sequence[Statistics]) -> list[Statistics]:
        """Each block times each of the part's predictors, named ``name(predictor)~statistic``."""
        if np.any(np.not_equal(np.asarray(self.weights, object), 1)):
            raise FormulaError(
                "weights= must be 1, since a weighted likelihood would give wrong standard errors. To scale "
                "a network's coefficients, use lm=~0 + w."
            )
        labels, values, offsets = LinearModel(self.lm, self.subset, self.contrasts, self.offset).of(part)
        prefixes = [*map(self._prefix, labels)]
        if self.lm is None and self.subset is None and not len(offsets):
            return [block.renamed(lambda name: prefixes[0] + name) for block in blocks]
        weighted = []
        for block, shift in by_block(blocks, _spread(offsets, blocks)):
            weighted.append(_times(block, prefixes, self._prefix("1"), values, shift))
            if len(offsets) and not block.curve:
                names = [self._prefix("offset") + name for name in block.with_offsets(False).names]
                weighted.append(held(weighted_sums(names, np.diag(shift), block), np.ones(block.width)))
        return weighted

    def _prefix(self, predictor: str) -> str:
        return f"{self.name}({f'{self.label},' if self.label else ''}{predictor})~"


def _spread(offsets: Floats, blocks: Sequence[Statistics]) -> Floats:
    """What is added to each parameter. A decay is shared, and so gets nothing."""
    linear = ~np.array([shape for block in blocks for shape in curve_of(block).shapes], bool)
    if len(offsets) not in (0, 1, linear.sum()):
        raise FormulaError(f"offset= has {len(offsets)} columns for {linear.sum()} coefficients.")
    shifts = np.zeros(len(linear))
    shifts[linear] = offsets if len(offsets) else 0
    return shifts


def _times(
    block: Statistics, prefixes: Sequence[str], shared: str, values: Floats, shift: Floats
) -> Statistics:
    """Only a curved block takes the ``shift`` of its parameters here."""
    bare, offsets = block.with_offsets(False), np.broadcast_to(block.offsets, len(block.parameters))
    # Each parameter has one copy for each predictor, except that a decay is shared.
    shapes = bare.curve.shapes if bare.curve else [False] * bare.width
    copies = [(k, j) for k, shape in enumerate(shapes) for j in ([-1] if shape else range(len(values)))]
    origins = [k for k, _ in copies]
    matrix = np.zeros((len(shapes), len(copies)))
    matrix[origins, range(len(copies))] = [1 if j < 0 else values[j] for _, j in copies]
    names = [(shared if j < 0 else prefixes[j]) + bare.parameters[k] for k, j in copies]
    if (curve := bare.curve) is None:
        return weighted_sums(names, matrix.T, bare).with_offsets(offsets[origins].tolist())

    def at(parameters: Floats) -> Tangent:
        """Networks now weigh the statistics differently, so the tangent is the log-weight and its gradient."""
        inner = curve.at(matrix @ parameters + shift)
        rows = np.vstack([inner.coef, (inner.jacobian @ matrix).T])
        unit = np.eye(len(rows))
        return Tangent(
            weighted_sums([f"{shared}{bare.names[0]}.logweight", *names], rows, inner.statistics),
            unit[0],
            unit[:, 1:],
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
    ``offset``, such as ``~-log(n)``, is added to each coefficient, and ``contrasts``, such as
    ``list(school='contr.sum')``, codes the factors. ``label`` goes into the names. ``weights`` must be 1, as in R.
    An estimated decay is shared by all networks.

    >>> tw.summary_stats(tw.Networks([flomarriage, mesa]), "N(~edges, lm=~I(n > 100))").to_dict()
    {'N(1)~edges': 223.0, 'N(I(n>100)TRUE)~edges': 203.0}
    """

    def bind(self, net: Network) -> list[Statistics]:
        if not isinstance(net, Part):
            raise FormulaError("needs several networks. Give a list of them, or tw.Networks(...).")
        return self.weighted(net, self.inner(self.formula, net))

"""Terms whose coefficients are given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.data.network import Network
from tiewise.errors import FormulaError, listing
from tiewise.terms.arguments import Levels
from tiewise.terms.levels import choose
from tiewise.terms.reading import Inner, _Operator
from tiewise.terms.statistics import Curve, Statistics, Tangent, by_block, curve_of


def as_reals(value: Any) -> tuple[float, ...]:
    if np.asarray(value).dtype.kind not in "iuf" or not np.size(value) or np.isnan(value).any():
        raise ValueError("must hold numbers")
    return tuple(map(float, np.ravel(value)))


Reals = Annotated[float | Sequence[float], as_reals]


def _chosen(blocks: Sequence[Statistics], which: Levels) -> tuple[list[str], list[int]]:
    names = [name for block in blocks for name in block.parameters]
    return names, choose(names, which, argument="which")


class offset(_Operator, keywords=["offset"]):
    """A term whose coefficients are not estimated but given, in ``offset_coef``. ``which`` picks some of them.

    A coefficient of ``-Inf`` forbids the ties that the term counts.

    >>> tw.summary_stats(flomarriage, "offset(edges)").to_dict()
    {'offset(edges)': 20.0}
    """

    term: Inner
    which: Levels = True

    def bind(self, net: Network) -> list[Statistics]:
        blocks = self.inner(self.term, net)
        names, places = _chosen(blocks, self.which)
        given = np.isin(range(len(names)), places)
        return [
            block.with_offsets((mask | block.offsets).tolist()) for block, mask in by_block(blocks, given)
        ]


class Offset(_Operator, keywords=["offset"]):
    """Terms whose coefficients are given here, in ``coef``, and left out of the results.

    ``which`` picks the parameters to fix, by position or name. The default is all.

    >>> tw.ergm(mesa, "Offset(~edges + nodematch('Grade'), -6, 'edges')").coef.round(3).to_dict()
    {'nodematch.Grade': 2.797}
    """

    formula: Inner
    coef: Reals = 0.0
    which: Levels = True

    def bind(self, net: Network) -> list[Statistics]:
        blocks = self.inner(self.formula, net)
        names, places = _chosen(blocks, self.which)
        if np.size(self.coef) not in (1, len(places)):
            wanted = listing(names[k] for k in places)
            raise FormulaError(
                f"coef= has {np.size(self.coef)} values, but needs one or {len(places)}: {wanted}."
            )
        values = np.full(len(names), np.nan)
        values[places] = self.coef
        return [held(block, own) for block, own in by_block(blocks, values)]


def held(block: Statistics, values: Floats) -> Statistics:
    """Without the parameters that have a value. The others are NaN in ``values``."""
    kept: Flags = np.isnan(values)
    if kept.all():
        return block
    whole = curve_of(block)
    start, shapes, lower, upper, offsets = (
        np.broadcast_to(fact, len(kept))
        for fact in (whole.start, whole.shapes, whole.lower, whole.upper, block.offsets)
    )
    for k in np.flatnonzero(shapes & ((values < lower) | np.isinf(values))).tolist():
        raise FormulaError(f"{whole.names[k]} must be finite and at least {lower[k]:g}, not {values[k]:g}.")

    def at(parameters: Floats) -> Tangent:
        filled = values.copy()
        filled[kept] = parameters
        tangent = whole.at(filled)
        return tangent._replace(jacobian=tangent.jacobian[:, kept])

    names = [name for name, wanted in zip(whole.names, kept, strict=True) if wanted]
    curve = Curve(names, at, *(fact[kept].tolist() for fact in (start, shapes, lower, upper)))
    return replace(block, curve=curve, offsets=offsets[kept].tolist())

"""Coefficients that are a function of fewer parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from tiewise.arrays import Flags, Floats
from tiewise.data.network import Network
from tiewise.errors import FormulaError, listing
from tiewise.formula.tree import spell
from tiewise.terms.arguments import vector
from tiewise.terms.operators.functions import as_function
from tiewise.terms.operators.offsets import Reals
from tiewise.terms.reading import Inner, _Operator
from tiewise.terms.statistics import Curve, Statistics, Tangent, by_block, curve_of, stacked

Map = Callable[[Floats], Floats]


class Parametrise(_Operator, aliases=["Parametrize", "Curve"], keywords=["curved"]):
    """Terms whose coefficients are a function, ``map``, of the parameters named in ``params``.

    ``map`` is ``'rep'`` (the parameters, repeated), a vector of fixed coefficients, or a function of the
    parameters, the number of coefficients and ``cov``: ``function(x, n) x[1] * x[2]^(1:n)``, or a Python
    callable. ``gradient`` is optional, and has a row for each parameter. ``minpar`` and ``maxpar`` bound the
    parameters, and ``start`` says where the search begins.

    >>> tw.ergm(mesa, "edges + Parametrise(~nodematch('Sex', diff=TRUE), 'same', 'rep')").coef.round(3).to_dict()
    {'edges': -4.989, 'same': 0.634}
    """

    formula: Inner
    params: Any
    map: Any
    gradient: Any = None
    minpar: Reals = -np.inf
    maxpar: Reals = np.inf
    cov: Any = None
    start: Reals | None = None

    def bind(self, net: Network) -> Statistics:
        blocks = self.inner(self.formula, net)
        if any(np.any(block.offsets) for block in blocks):
            raise FormulaError("cannot hold offset(). Put that around this operator, or use Offset.")
        given = list(self.params) if isinstance(self.params, Mapping) else self.params
        names = [] if given is None else [spell(name) for name in vector(given)]
        inner = _joined_curve(blocks)
        lower, upper = (np.resize(bound, len(names)) for bound in (self.minpar, self.maxpar))
        if (lower >= upper).any():
            raise FormulaError("minpar= must be below maxpar=. To fix a parameter, use Offset.")
        function = self._function(inner.names, len(names))
        probe = self._probe(function, lower, upper)
        slopes = self._slopes(function, probe, lower, upper)
        shapes = (
            np.isfinite(lower) | np.isfinite(upper) | (slopes(probe)[np.array(inner.shapes)] != 0).any(axis=0)
        )
        shapes = _not_linear(function, probe, shapes)
        start = np.where(shapes, probe, 0.0)
        # A parameter that simply is a decay keeps that decay's range.
        for row, k in np.argwhere((function(probe)[:, None] == probe) & np.array(inner.shapes)[:, None]):
            lower[k], upper[k] = (
                max(lower[k], np.take(inner.lower, row)),
                min(upper[k], np.take(inner.upper, row)),
            )

        def at(parameters: Floats) -> Tangent:
            tangent = inner.at(function(parameters))
            return tangent._replace(jacobian=tangent.jacobian @ slopes(parameters))

        curve = Curve(
            names, at, *(fact.tolist() for fact in (start.clip(lower, upper), shapes, lower, upper))
        )
        return replace(stacked(blocks), curve=curve)

    def _probe(self, function: Map, lower: Floats, upper: Floats) -> Floats:
        """The parameters at which the map is examined, and at which its shapes start."""
        probe = (
            _inside(lower, upper)
            if self.start is None
            else np.resize(self.start, len(lower)).clip(lower, upper)
        )
        # Fixed coefficients may be infinite, as offsets may.
        if np.isnan(function(probe)).any() or (len(probe) and np.isinf(function(probe)).any()):
            raise FormulaError(
                f"map= is not finite at {listing(probe.round(3))}. Give start=, minpar= or maxpar=."
            )
        return probe

    def _function(self, coefficients: Sequence[str], n_parameters: int) -> Map:
        count = len(coefficients)
        if isinstance(self.map, str):
            if not (self.map and "rep".startswith(self.map) and 0 < n_parameters <= count):
                raise FormulaError(f"map= is a function, numbers, or 'rep' with 1 to {count} parameters.")
            return lambda x: np.resize(x, count)
        function = as_function(self.map)

        def checked(x: Floats) -> Floats:
            with np.errstate(all="ignore"):
                values = np.ravel(function(x.copy(), count, self.cov))
            if values.dtype.kind not in "iuf" or len(values) != count:
                raise FormulaError(
                    f"map= must give {count} numbers, one for each of {listing(coefficients)}."
                )
            return values.astype(float)

        return checked

    def _slopes(self, function: Map, probe: Floats, lower: Floats, upper: Floats) -> Map:
        """The derivatives, with a row for each coefficient. A constant table of them is found only once."""
        numerical = _differences(function, probe, lower, upper)
        if self.gradient is None or (isinstance(self.gradient, str) and "linear".startswith(self.gradient)):
            if _not_linear(function, probe, np.zeros(len(probe), bool)).any():
                return lambda x: _differences(function, x, lower, upper)
            columns = [function(unit) - function(0 * unit) for unit in np.eye(len(probe))]
            constant = np.reshape(columns, numerical.shape[::-1]).T
            return lambda x: constant
        gradient = as_function(self.gradient)

        def given(x: Floats) -> Floats:
            return np.atleast_2d(gradient(x.copy(), len(numerical), self.cov)).T

        table = given(probe)
        if (
            table.dtype.kind not in "biuf"
            or table.shape != numerical.shape
            or not np.allclose(table, numerical, 1e-4, 1e-6)
        ):
            raise FormulaError(
                "gradient= is not the derivative of map=, with a row for each parameter and a column for each "
                "coefficient. Correct it, or leave it out."
            )
        return given


def _joined_curve(blocks: Sequence[Statistics]) -> Curve:
    """The blocks' parameters as those of one block."""
    curves, whole = [curve_of(block) for block in blocks], stacked(blocks)

    def at(parameters: Floats) -> Tangent:
        tangents = [block.at(own) for block, own in by_block(blocks, parameters)]
        return Tangent(
            stacked([t.statistics for t in tangents]) if any(block.curve for block in blocks) else whole,
            np.concatenate([tangent.coef for tangent in tangents]),
            block_diag(*(tangent.jacobian for tangent in tangents)),
        )

    names, start, shapes, lower, upper = (
        [
            value
            for curve in curves
            for value in np.broadcast_to(getattr(curve, fact), len(curve.names)).tolist()
        ]
        for fact in ("names", "start", "shapes", "lower", "upper")
    )
    return Curve(names, at, start, shapes, lower, upper)


def _inside(lower: Floats, upper: Floats) -> Floats:
    """A point within bounds whose coordinates differ and avoid 0 and 1, where derivatives often vanish."""
    shares = 0.5 + 0.1 * np.sin(np.arange(len(lower)))
    with np.errstate(invalid="ignore"):
        choices = [lower + shares * np.minimum(upper - lower, 1), upper - shares]
    return np.select([lower >= shares, upper <= shares], choices, shares)


def _differences(function: Map, x: Floats, lower: Floats, upper: Floats) -> Floats:
    slopes = np.empty((len(function(x)), len(x)))
    for k, step in enumerate(np.diag(6e-6 * np.maximum(np.abs(x), 0.01))):
        ahead, behind = np.minimum(x + step, np.maximum(upper, x)), np.maximum(x - step, np.minimum(lower, x))
        slopes[:, k] = (function(ahead) - function(behind)) / (ahead - behind)[k]
    return slopes


def _not_linear(function: Map, probe: Floats, shapes: Flags) -> Flags:
    """Add to ``shapes`` until the function is linear in all the other parameters together."""
    linear = np.zeros(len(probe), bool)
    for k in np.flatnonzero(~shapes):
        linear[k] = True
        direction = linear * (1 + np.sin(np.arange(len(probe))) / 3)
        middle, near, *far = (function(probe + length * direction) for length in (0, 1, -7, 19))
        with np.errstate(all="ignore"):
            line = middle + np.outer([-7, 19], near - middle)
            linear[k] = np.isfinite(far).all() and np.allclose(far, line, 1e-9, 1e-12 * np.abs(middle).max())
    return ~linear

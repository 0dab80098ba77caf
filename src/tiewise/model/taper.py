r"""A penalty, :math:`\sum_k \tau_k (g_k - m_k)^2`, that holds a model's statistics near their centres.

It is written as further statistics whose coefficients are fixed at -1, so whatever samples, estimates or
enumerates an ERGM does the same for a tapered one.
"""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.data.storage import saved_as
from tiewise.model.model import Model
from tiewise.terms.operators.arithmetic import weighted_sums
from tiewise.terms.statistics import Squares, Statistics, by_block, joined

PENALTY = "offset(taper)"


def measures(model: Model) -> list[Statistics]:
    """What can be tapered: one statistic for each parameter. A curved term's weight has its sum at the starting
    decay, since the penalty may not move with the parameters, and its decay has zero."""

    def measure(block: Statistics) -> Statistics:
        if block.curve is None:
            return block
        tangent = block.at(np.array(block.curve.start, float))
        weights = (tangent.jacobian * np.logical_not(block.curve.shapes)).T
        return weighted_sums(block.parameters, weights, tangent.statistics)

    return [*map(measure, model.blocks)]


@saved_as("taper")
@dataclass(frozen=True, eq=False)
class Taper:
    """A strength and a centre for each of a model's :func:`measures`. A strength of zero leaves one alone."""

    tau: Floats
    centre: Floats

    @property
    def on(self) -> Flags:
        return self.tau > 0

    def scaled(self, factor: float) -> Taper:
        return replace(self, tau=factor * self.tau)

    def penalty(self, values: Floats) -> Floats:
        """Of rows of the measures."""
        return (values - self.centre) ** 2 @ self.tau

    def applied(self, model: Model) -> Model:
        """The model with the penalty as offsets after its own terms. :func:`held` gives its parameters."""
        blocks = measures(model)
        parts = by_block(blocks, np.column_stack([self.tau, self.centre]))
        # The engine lends a penalty the totals of neighbouring dependent blocks, which saves counting them twice.
        runs = groupby(
            parts, lambda part: (part[1][:, 0].any(), part[0].independent, part[0] in model.blocks)
        )
        penalties = [_penalty_of(*zip(*run, strict=True)) for (tapered, *_), run in runs if tapered]
        return replace(model, blocks=(*model.blocks, *penalties))


def _penalty_of(blocks: tuple[Statistics, ...], pairs: tuple[Floats, ...]) -> Statistics:
    tau, centre = np.vstack(pairs).T
    empty = Taper(tau, centre).penalty(joined(blocks, "empty"))
    return Statistics([PENALTY], Squares(tau, centre, blocks), empty, offsets=True)


def held(theta: Floats, tapered: Model) -> Floats:
    """A model's parameters, followed by the coefficients of the penalty that was applied to it."""
    return np.pad(theta, (0, len(tapered.names) - len(theta)), constant_values=-1.0)

"""One state of a population's attributes and ties, with the slopes of the statistics in each of them."""

import copy

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import IN, OUT, ties_of
from tiewise.engine.program import ADDRESS, CHANGE, DATA, GRAPH, KIND, OUTPUT, STEP
from tiewise.model.joint import JointModel
from tiewise.sampling.joint.updates import BY_NOTHING, BY_OWN_DEGREE, BY_THEIR_DEGREE, Slopes, read_slopes
from tiewise.terms.joint.population import X, Y
from tiewise.terms.joint.products import HEADER, SCALED, TIES, no_change


class Configuration:
    """It starts as the data, or with other ties. ``values`` holds x and y, scaled."""

    def __init__(self, model: JointModel, ties: Ints | None = None) -> None:
        self.model, self.evaluator = model, copy.copy(model.evaluator)
        program = self.evaluator.program
        steps = program.steps.reshape(-1, STEP)
        self._steps = {int(step[OUTPUT]): step for step in steps if step[KIND] == CHANGE}
        needed = steps[steps[:, ADDRESS] != no_change.address].ravel()
        self._products = {k: part.product for k, part in enumerate(model.terms) if part.product}
        renewed = any(p.over >= TIES and p.variables for p in self._products.values())
        self.evaluator.program = program._replace(
            steps=needed, data=program.data.copy() if renewed else program.data
        )
        self.state = self.evaluator.state(model.net.ties if ties is None else ties)
        self._plan()

    def _plan(self) -> None:
        """List the sums over partners that make up the slopes in x and in y."""
        values, directed = self.model.population.values, self.model.net.directed
        factors, plans = [*values], {X: [np.zeros((0, 7))], Y: [np.zeros((0, 7))]}
        for k, product in self._products.items():
            if product.over < TIES or not product.variables:
                continue
            for end, (own, other) in enumerate([(product.a, product.b), (product.b, product.a)]):
                if not isinstance(own, int):
                    continue
                if not isinstance(other, int):
                    factors.append(product.factors(values)[1 - end])
                row = other if isinstance(other, int) else len(factors) - 1
                divisor = (BY_OWN_DEGREE, BY_THEIR_DEGREE)[end] if product.over == SCALED else BY_NOTHING
                for side in (OUT, IN) if product.both_ways and directed else ((OUT, IN)[end],):
                    plan = [k, self._steps[k][GRAPH], side, row, divisor, product.weight, product.centre]
                    plans[own].append(np.array([plan]))
        self._factors = np.array(factors)
        self.values = self._factors[:2]
        self._sums = {
            variable: (table[:, :5].astype(np.int32, order="C"), table[:, 5].copy(), table[:, 6].copy())
            for variable, table in zip(plans, map(np.vstack, plans.values()), strict=True)
        }

    @property
    def ties(self) -> Ints:
        return ties_of(self.state.graphs[0])

    @property
    def statistics(self) -> Floats:
        """Chains keep these up to date, and :meth:`set_values` does not."""
        return self.state.totals[: len(self.model.terms)].copy()

    def set_values(self, variable: int, values: Floats) -> None:
        self.values[variable] = values
        self.renew(variable)

    def renew(self, variable: int) -> None:
        """Show the ties' kernels a variable's current values."""
        data, n = self.evaluator.program.data, self.values.shape[1]
        for k, product in self._products.items():
            for end, factor in enumerate((product.a, product.b)):
                if product.over >= TIES and isinstance(factor, int) and factor == variable:
                    start = self._steps[k][DATA] + HEADER + end * n
                    data[start : start + n] = self.values[variable] - product.centre

    def slopes(self, variable: int) -> Slopes:
        base = np.zeros((self.values.shape[1], len(self.model.terms)))
        for k, product in self._products.items():
            if product.over < TIES and variable in product.variables:
                base[:, k] = product.unit_slopes(variable, self.values, self.model.population.neighbourhoods)
        return Slopes(base, *self._sums[variable], self._factors)

    def unit_rows(self, variable: int) -> Floats:
        """For each unit, the statistics with its scaled value at 1 minus those with it at 0."""
        slopes = self.slopes(variable)
        rows = np.empty_like(slopes.base)
        read_slopes(slopes, self.state, rows)
        return rows

    def pair_rows(self, dyads: Ints) -> Floats:
        return self.evaluator.changes(self.state, dyads)

    def toggle(self, dyads: Ints) -> None:
        self.state = self.evaluator.toggled(self.state, dyads)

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
    """It starts as the data, or with other ties. The far ties are kept in a list, and the rest in the graph.

    Attributes
    ----------
    values
        x and y, scaled.
    tied
        1 for each near pair that has a tie.
    far_degrees
        By (side, unit).
    """

    def __init__(self, model: JointModel, ties: Ints | None = None) -> None:
        self.model, self.evaluator = model, copy.copy(model.near_evaluator)
        program, ties = self.evaluator.program, model.net.ties if ties is None else ties
        steps = program.steps.reshape(-1, STEP)
        self._steps = {int(step[OUTPUT]): step for step in steps if step[KIND] == CHANGE}
        needed = steps[steps[:, ADDRESS] != no_change.address].ravel()
        self._products = {
            k: part.product
            for k, part in enumerate(model.terms)
            if part.product and not (model.all_local and part.mode == "alocal")
        }
        renewed = any(p.over >= TIES and p.variables for p in self._products.values())
        self.evaluator.program = program._replace(
            steps=needed, data=program.data.copy() if renewed else program.data
        )
        places, is_near = model.place_among_near(ties)
        is_far = ~is_near & model.has_far_pairs
        self.tied = np.bincount(places[is_near], minlength=len(model.near)) * 1.0
        self.state = self.evaluator.state(ties[~is_far])
        self._plan()
        self.far_degrees = np.zeros((model.n_sides, model.net.n_nodes))
        self.set_far_ties(ties[is_far])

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
        self._sums = {
            variable: (table[:, :5].astype(np.int32, order="C"), table[:, 5].copy(), table[:, 6].copy())
            for variable, table in zip(plans, map(np.vstack, plans.values()), strict=True)
        }
        self._bases = np.zeros((2, values.shape[1], len(self.model.terms)))
        self._fill_base(X, least_factors=1)
        self._fill_base(Y, least_factors=1)

    def _fill_base(self, variable: int, least_factors: int) -> None:
        """The slopes that ties play no part in. Only those of two variables ever change."""
        neighbourhoods = self.model.population.neighbourhoods
        for k, product in self._products.items():
            if (
                product.over < TIES
                and variable in product.variables
                and len(product.variables) >= least_factors
            ):
                self._bases[variable, :, k] = product.unit_slopes(variable, self.values, neighbourhoods)

    @property
    def values(self) -> Floats:
        return self._factors[:2]

    @property
    def ties(self) -> Ints:
        return np.concatenate([ties_of(self.state.graphs[0]), self.far_ties])

    @property
    def statistics(self) -> Floats:
        return self.state.totals[: len(self.model.terms)].copy()

    def set_far_ties(self, ties: Ints) -> None:
        model, before = self.model, self.far_degrees
        self.far_ties, self.far_degrees = ties, model.pairs(ties).degrees().reshape(before.shape)
        rows = model.far_rows(self.values).reshape(before.size, -1)
        totals = self.statistics + (self.far_degrees - before).ravel() @ rows
        self.state.totals[: len(totals)] = self.state.after[: len(totals)] = totals

    def renew(self, variable: int) -> None:
        """Show the ties' kernels a variable's current values."""
        data, n = self.evaluator.program.data, self.values.shape[1]
        for k, product in self._products.items():
            for end, factor in enumerate((product.a, product.b)):
                if product.over >= TIES and isinstance(factor, int) and factor == variable:
                    start = self._steps[k][DATA] + HEADER + end * n
                    data[start : start + n] = self.values[variable] - product.centre

    def slopes(self, variable: int) -> Slopes:
        self._fill_base(variable, least_factors=2)
        base = self._bases[variable]
        if self.model.far_ties_matter:
            base = base + self.far_degrees.T @ self.model.far_slopes[variable]
        return Slopes(base, *self._sums[variable], self._factors)

    def unit_rows(self, variable: int) -> Floats:
        """For each unit, the statistics with its scaled value at 1 minus those with it at 0."""
        slopes = self.slopes(variable)
        rows = np.empty_like(slopes.base)
        read_slopes(slopes, self.state, rows)
        return rows

    def near_rows(self) -> Floats:
        return self.evaluator.changes(self.state, self.model.near)

    def pair_rows(self, dyads: Ints) -> Floats:
        """The change statistics of random pairs, near or far."""
        model, rows = self.model, self.evaluator.changes(self.state, dyads)
        if model.has_far_pairs:
            ends, far = model.far_rows(self.values), ~model.place_among_near(dyads)[1]
            rows[far] = ends[0][dyads[far, 0]] + ends[-1][dyads[far, 1]]
        return rows

"""What a fitted LOLOG draws and matches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.data.storage import saved_as
from tiewise.descriptions import panels
from tiewise.descriptions.panels import Panel
from tiewise.errors import DataError, FormulaError, listing
from tiewise.estimators.equations import Equations
from tiewise.model.evaluator import observed_totals
from tiewise.model.growth import GrowthModel, is_ordered
from tiewise.results import traces
from tiewise.results.process import Ability, Draws, Process
from tiewise.sampling.growth import Grower, Growth
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import Sample
from tiewise.terms.attributes import categories
from tiewise.terms.reading import FormulaLike
from tiewise.terms.statistics import Statistics, names_of


@saved_as("lolog")
@dataclass(frozen=True)
class Lolog(Process):
    """``auxiliary`` holds further statistics to match.

    Where there are more of them than coefficients, ``combinations`` holds those that the estimate does match.
    """

    model: GrowthModel
    order: str | None = None
    auxiliary: GrowthModel | None = None
    combinations: Floats | None = None
    family = "LOLOG"

    @property
    def blocks(self) -> tuple[Statistics, ...]:
        return self.model.blocks + (self.auxiliary.blocks if self.auxiliary else ())

    def grower(self, blocks: Sequence[Statistics]) -> Grower:
        return Grower(self.model.net, blocks, entry_ranks(self.model.net, self.order))

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> Growth:
        if interval is not None or burnin is not None:
            raise DataError("A LOLOG's draws are exact and independent, so leave out interval= and burnin=.")
        return Growth(self.grower(self.model.blocks), theta, seed, runner)

    def monitored(self, draws: Draws, blocks: Sequence[Statistics], count: int) -> Floats:
        """Order-dependent statistics can be counted only while a network grows."""
        assert isinstance(draws, Growth)
        if not any(map(is_ordered, blocks)):
            return super().monitored(draws, blocks, count)
        coef = np.pad(draws.coef, (0, sum(block.width for block in blocks) - len(draws.coef)))
        return replace(draws, grower=self.grower(blocks), coef=coef).statistics(count)

    def obstacle(self, ability: Ability) -> str:
        return "" if self.model.independent and ability != "refit" else super().obstacle(ability)

    def panels(self, theta: Floats) -> dict[str, Panel]:
        net, observable = self.model.net, [block for block in self.blocks if not is_ordered(block)]
        return {
            **panels.standard_panels(net),
            "model": panels.of_statistics("Model statistics", net, observable),
        }

    def panel_of(self, terms: Sequence[Any]) -> Panel:
        blocks = [
            block
            for term in terms
            for block in observable_model(self.model.net, term, "Goodness of fit").blocks
        ]
        return panels.of_statistics("Other statistics", self.model.net, blocks)

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> traces.Trace:
        equations, coef = equations_of(self, theta)
        drawn = Growth(equations.grower, coef, seed, runner).statistics(size)[:, equations.matched]
        trace = traces.of_independent(equations.names, drawn, equations.observed[None])
        if self.combinations is None:
            return trace
        names = [f"moment for {name}" for name in np.array(self.model.names)[equations.free[: len(theta)]]]
        free, given = (Sample(part.draws @ self.combinations.T) for part in (trace.free, trace.given))
        return traces.Trace(names, free, given)


def entry_ranks(net: Network, order: str | None) -> Ints | None:
    if order is None:
        return None
    if not isinstance(order, str):
        raise DataError(
            "order= takes the name of a node attribute. Add one with net.with_attributes(entry=...)."
        )
    values = net.attribute(order)
    if (missing := values.isna().to_numpy()).any():
        raise DataError(
            f"order={order!r} is missing for the nodes {listing(net.ids[missing])}. Fill it in; "
            "nodes that share a value enter in a random order."
        )
    return categories(net, order).codes if values.dtype == "category" else _numeric_ranks(values, order)


def _numeric_ranks(values: pd.Series, order: str) -> Ints:
    if values.infer_objects().dtype.kind not in "biufmM":
        raise DataError(
            f"order={order!r} holds values such as {listing(map(repr, values.unique()[:3]))}, which have no order. "
            "Give numbers, dates or a pandas Categorical."
        )
    return pd.factorize(values, sort=True)[0]


def observable_model(net: Network, formula: FormulaLike, use: str) -> GrowthModel:
    model = GrowthModel.bind(net, formula)
    if model.ordered.any():
        names = listing(np.array(model.names)[model.ordered])
        raise FormulaError(
            f"{use} needs observed values, and {names} has none: it depends on the order of growth."
        )
    return model


def equations_of(growth: Lolog, theta: Floats) -> tuple[Equations, Floats]:
    """The equations for the finite estimates, and ``theta`` with zeros for the auxiliary statistics."""
    model, blocks = growth.model, growth.blocks
    names = np.array(names_of(blocks), object)
    estimated, extra = ~model.offsets & np.isfinite(theta), (0, len(names) - len(theta))
    matched = np.pad(estimated & ~model.ordered, extra, constant_values=True)
    observed = observed_totals(model.net, blocks)
    counts = np.concatenate([np.broadcast_to(b.monotone and np.all(b.empty == 0), b.width) for b in blocks])
    equations = Equations(
        grower=growth.grower(blocks),
        free=np.pad(estimated, extra),
        matched=matched,
        parameters=model.names,
        names=[*names[matched]],
        observed=observed[matched],
        counts=(counts & (observed > 0))[matched],
    )
    return equations, np.pad(theta, extra)

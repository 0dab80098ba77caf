"""Latent order logistic models: networks that grow node by node, with each dyad decided once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.data.paths import FilePath
from tiewise.data.storage import saved_as
from tiewise.descriptions import panels
from tiewise.descriptions.panels import Panel
from tiewise.errors import DataError, FormulaError, listing
from tiewise.estimators import moments, pseudolikelihood, variational
from tiewise.estimators.equations import Equations
from tiewise.estimators.screening import screen
from tiewise.families.options import checked_effort, given_offsets, given_start
from tiewise.families.resuming import resumable
from tiewise.io import as_network
from tiewise.model.evaluator import Evaluator
from tiewise.model.growth import GrowthModel, is_ordered
from tiewise.model.model import Coefficients, by_name
from tiewise.results import process, traces
from tiewise.results.fit import Fit
from tiewise.results.process import Ability, Draws, Process
from tiewise.sampling.growth import Grower, Growth
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.sampling.sample import Sample
from tiewise.terms.attributes import categories
from tiewise.terms.reading import FormulaLike
from tiewise.terms.statistics import Statistics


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
        return Grower(self.model.net, blocks, _ranks(self.model.net, self.order))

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
            block for term in terms for block in _observable(self.model.net, term, "Goodness of fit").blocks
        ]
        return panels.of_statistics("Other statistics", self.model.net, blocks)

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> traces.Trace:
        equations, coef = _equations(self, theta)
        drawn = Growth(equations.grower, coef, seed, runner).statistics(size)[:, equations.matched]
        trace = traces.of_independent(equations.names, drawn, equations.observed[None])
        if self.combinations is None:
            return trace
        names = [f"moment for {name}" for name in np.array(self.model.names)[equations.free[: len(theta)]]]
        free, given = (Sample(part.draws @ self.combinations.T) for part in (trace.free, trace.given))
        return traces.Trace(names, free, given)


@resumable
def lolog(
    net: Any,
    formula: FormulaLike,
    order: str | None = None,
    auxiliary: FormulaLike | None = None,
    *,
    offset_coef: Coefficients | None = None,
    init: Coefficients | None = None,
    precision: float = moments.Controls.precision,
    samplesize: int | None = None,
    max_iterations: int = moments.Controls.max_iterations,
    checkpoint: FilePath | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit a latent order logistic model, by matching the expected statistics to the observed ones.

    Nodes enter one by one, and each decides its ties with the earlier ones in a random order. A tie's log-odds are
    the coefficients times its change statistics in the network grown so far.

    Parameters
    ----------
    net
        A :class:`Network`, or a networkx or igraph graph.
    formula
        Terms of ergm or of R's lolog, such as ``"edges + twoPath + triangles + gwdegree(0.2)"``. Decays are fixed.
    order
        A node attribute by whose rising values nodes enter. Nodes that share a value, and by default all nodes,
        enter in a random order.
    auxiliary
        A formula of further statistics to match. Each order-dependent term needs one, having no observed value.
    offset_coef
        The coefficients of the ``offset()`` terms, in order or by name.
    init
        Starting coefficients, in order or by name. Those left out start at the variational estimate.
    precision
        The largest Monte Carlo error of any coefficient, as a share of its standard error.
    samplesize
        The least number of draws in each iteration. It adapts by default.
    max_iterations, checkpoint, seed, n_jobs, progress
        As for :func:`ergm`.

    Raises
    ------
    NoEstimateError
        If terms are linearly dependent, or no finite estimate exists.
    ConvergenceError
        If no coefficients are found that match the statistics. It shows how near each came.

    Examples
    --------
    >>> lolog(samplike, "edges + nodeMatch('group') + triangles", seed=1).coef.round().to_dict()
    {'edges': -2.0, 'nodematch.group': 3.0, 'triangles': -0.0}
    """
    effort = checked_effort(precision, samplesize=samplesize, max_iterations=max_iterations)
    net, root = as_network(net), seed_sequence(seed)
    model = GrowthModel.bind(net, formula)
    growth = Lolog(model, order, None if auxiliary is None else _observable(net, auxiliary, "auxiliary="))
    _ranks(net, order)
    offsets, (start_seed, search_seed) = given_offsets(model, offset_coef), root.spawn(2)
    start = given_start(model, init)
    rng, exact = np.random.default_rng(start_seed), model.independent and auxiliary is None
    if exact:
        problem = screen(model, offsets, rng, True)
        found, infinite, method = pseudolikelihood.maximise(problem)[0], problem.infinite, "exact MLE"
    else:
        _check_estimable(growth)
        baseline, infinite = variational.baseline(model, offsets, rng)
        equations, coef = _equations(growth, baseline)
        controls = moments.Controls(precision, samplesize or 0, max_iterations)
        with Runner(n_jobs, progress) as runner:
            starts = variational.starts(equations, coef, start, rng)
            found, combinations = moments.estimate(equations, starts, controls, search_seed, runner)
        found, growth = (
            replace(found, theta=found.theta[: len(baseline)]),
            replace(growth, combinations=combinations),
        )
        method = f"the {'generalised ' * (auxiliary is not None)}method of moments"
    return Fit(
        process=growth,
        estimate=replace(found, notes=[*_how_it_grows(growth), *found.notes]),
        method=method,
        likelihood="true" if exact else None,
        n_obs=model.space.n_observed,
        n_bic=model.space.n_observed,
        infinite=infinite,
        seed=seed_of(root),
        settings=effort,
    )


def _how_it_grows(growth: Lolog) -> list[str]:
    if growth.model.independent and not growth.auxiliary:
        return ["With independent dyads the order does not matter, and the model is the ERGM of these terms."]
    notes = [f"Nodes enter {f'by rising {growth.order}' if growth.order else 'in a random order'}."]
    return notes + ([f"Auxiliary statistics: {growth.auxiliary.formula!r}"] if growth.auxiliary else [])


def _ranks(net: Network, order: str | None) -> Ints | None:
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


def _observable(net: Network, formula: FormulaLike, use: str) -> GrowthModel:
    model = GrowthModel.bind(net, formula)
    if model.ordered.any():
        names = listing(np.array(model.names)[model.ordered])
        raise FormulaError(
            f"{use} needs observed values, and {names} has none: it depends on the order of growth."
        )
    return model


def _check_estimable(growth: Lolog) -> None:
    model, extra = growth.model, growth.auxiliary.names if growth.auxiliary else []
    if count := len(model.net.unobserved):
        raise DataError(
            f"A LOLOG matches the statistics of the whole network, and {count:,} dyads are unobserved. "
            "Use tw.ergm, which allows for them, or leave out the nodes concerned."
        )
    if len(ordered := np.array(model.names)[model.ordered & ~model.offsets]) > len(extra):
        raise FormulaError(
            f"{listing(ordered)} depends on the order of growth, and so has no observed value. Give auxiliary= at "
            "least one statistic for each such term: star(2) suits preferentialAttachment, and triangles sharedNbrs."
        )


def _equations(growth: Lolog, theta: Floats) -> tuple[Equations, Floats]:
    """The equations for the finite estimates, and ``theta`` with zeros for the auxiliary statistics."""
    model, blocks = growth.model, growth.blocks
    names = np.array([name for block in blocks for name in block.names], object)
    estimated, extra = ~model.offsets & np.isfinite(theta), (0, len(names) - len(theta))
    matched = np.pad(estimated & ~model.ordered, extra, constant_values=True)
    observed = Evaluator(model.net, blocks).totals(model.net.ties)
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


def simulate_lolog(
    net: Any,
    formula: FormulaLike,
    coef: Coefficients,
    nsim: int = 1,
    output: process.Output = "network",
    monitor: FormulaLike | None = None,
    *,
    order: str | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Any:
    """Draw exact, independent networks from a LOLOG on the nodes of ``net``, whose own ties play no part.

    ``formula`` and ``order`` are as for :func:`lolog`, and the rest as for :func:`simulate`.

    Examples
    --------
    >>> simulate_lolog(mesa, "edges + triangles", [-5, 3], 100, "stats", monitor="star(2)", seed=1).shape
    (100, 3)
    """
    model = GrowthModel.bind(as_network(net), formula)
    theta, options = by_name(coef, model.names, "coef"), {"interval": None, "burnin": None}
    return process.simulate(
        Lolog(model, order),
        theta,
        nsim,
        output,
        monitor,
        **options,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )


def lolog_stats(net: Any, formula: FormulaLike) -> pd.Series:
    """The observed statistics of a LOLOG's formula. Those that depend on the order of growth are NaN.

    >>> lolog_stats(flomarriage, "star(2) + sharedNbrs").to_dict()
    {'star.2': 47.0, 'sharedNbrs': nan}
    """
    model = GrowthModel.bind(as_network(net), formula)
    return model.listed(Evaluator(model.net, model.blocks).totals(model.net.ties)[None]).iloc[0].rename(None)

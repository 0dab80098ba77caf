"""Latent order logistic models: networks that grow node by node, with each dyad decided once."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.paths import FilePath
from tiewise.errors import DataError, FormulaError, listing
from tiewise.estimators import moments, pseudolikelihood, variational
from tiewise.estimators.screening import screen
from tiewise.families.options import checked_effort, given_offsets, given_start
from tiewise.families.resuming import resumable
from tiewise.io import as_network
from tiewise.model.growth import GrowthModel
from tiewise.model.model import Coefficients, by_name
from tiewise.results import process
from tiewise.results.fit import Fit
from tiewise.results.lolog import Lolog, entry_ranks, equations_of, observable_model
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.reading import FormulaLike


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
    growth = Lolog(
        model, order, None if auxiliary is None else observable_model(net, auxiliary, "auxiliary=")
    )
    entry_ranks(net, order)
    offsets, (start_seed, search_seed) = given_offsets(model, offset_coef), root.spawn(2)
    start = given_start(model, init)
    rng, exact = np.random.default_rng(start_seed), model.independent and auxiliary is None
    if exact:
        problem = screen(model, offsets, rng, True)
        found, infinite = pseudolikelihood.maximise(problem)[0], problem.infinite
        method, n_decided = problem.direct_method, problem.n_decided
    else:
        _check_estimable(growth)
        baseline, infinite = variational.baseline(model, offsets, rng)
        equations, coef = equations_of(growth, baseline)
        controls = moments.Controls(precision, samplesize or 0, max_iterations)
        with Runner(n_jobs, progress) as runner:
            starts = variational.starts(equations, coef, start, rng)
            found, combinations = moments.estimate(equations, starts, controls, search_seed, runner)
        found, growth = (
            replace(found, theta=found.theta[: len(baseline)]),
            replace(growth, combinations=combinations),
        )
        method, n_decided = f"the {'generalised ' * (auxiliary is not None)}method of moments", 0
    return Fit(
        process=growth,
        estimate=replace(found, notes=[*_how_it_grows(growth), *found.notes]),
        method=method,
        likelihood="true" if exact else None,
        n_obs=model.space.n_observed,
        n_bic=model.space.n_observed - n_decided,
        infinite=infinite,
        seed=seed_of(root),
        settings=effort,
    )


def _how_it_grows(growth: Lolog) -> list[str]:
    if growth.model.independent and not growth.auxiliary:
        return ["With independent dyads the order does not matter, and the model is the ERGM of these terms."]
    notes = [f"Nodes enter {f'by rising {growth.order}' if growth.order else 'in a random order'}."]
    return notes + ([f"Auxiliary statistics: {growth.auxiliary.formula!r}"] if growth.auxiliary else [])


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
    return GrowthModel.bind(as_network(net), formula).summary_stats()

"""Frailty ERGMs: each node has a normal effect on the log-odds of its ties, whose variance is estimated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.data.paths import FilePath
from tiewise.errors import DataError, FormulaError, NoEstimateError, listing
from tiewise.estimators import frailty
from tiewise.estimators.screening import screen
from tiewise.families.resuming import resumable
from tiewise.io import as_network
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Coefficients, Model, by_name
from tiewise.options import check_count
from tiewise.results.frailty import SIDES, STARTING_VARIANCE, Frailty, FrailtyFit
from tiewise.sampling.frailty import FrailtyDraws
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.arguments import vector
from tiewise.terms.reading import FormulaLike

MOST_NODES = 2000


@resumable
def frailty_ergm(
    net: Any,
    formula: FormulaLike,
    effects: str | Sequence[str] | None = None,
    *,
    init: Coefficients | None = None,
    nsim: int = 200,
    max_iterations: int = 60,
    checkpoint: FilePath | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> FrailtyFit:
    """Fit an ERGM in which each node has a normal effect on its ties, by the method of moments.

    The coefficients end with the effects' variances, and ``fit.unit_effects`` holds the nodes' own.

    Parameters
    ----------
    net, formula
        As for :func:`ergm`, with fixed decays and no offsets.
    effects
        ``"sociality"`` if undirected. If directed, ``"sender"``, ``"receiver"`` or by default both, independent.
    nsim
        The sets of effects drawn for the last step and the standard errors.
    init, max_iterations, checkpoint, seed, n_jobs, progress
        As for :func:`ergm`.

    Examples
    --------
    >>> fit = frailty_ergm(samplike, "edges + mutual", "receiver", nsim=40, seed=1)
    >>> fit.coef.index.tolist(), fit.unit_effects.shape
    (['edges', 'mutual', 'variance.receiver'], (18, 1))
    """
    check_count(20, nsim=nsim)
    check_count(max_iterations=max_iterations)
    net, root = as_network(net), seed_sequence(seed)
    plain = Model.bind(net, formula)
    _check(plain)
    process = Frailty.from_recipe(plain, _kinds(net, effects))
    model, count = process.model, len(process.kinds)
    problem = screen(plain, np.zeros(0), np.random.default_rng(root.spawn(1)[0]), False)
    if problem.infinite:
        raise NoEstimateError(
            f"{listing(problem.infinite)} has no finite estimate. Leave it out, or merge levels."
        )
    start = pd.Series(np.append(problem.baseline, [STARTING_VARIANCE] * count), model.names)
    if init is not None:
        start = pd.Series(by_name(init, model.names, "init", partial=True), model.names).fillna(start)
        start.iloc[-count:] = start.iloc[-count:].clip(lower=frailty.LEAST_VARIANCE)
    observed = observed_totals(net, model.blocks)
    with Runner(n_jobs, progress) as runner:

        def draws(theta: Floats) -> FrailtyDraws:
            return process.draws(theta, root, runner, None, None, n_chains=3)

        found = frailty.estimate(draws, start, observed, process.bends(), nsim, max_iterations, runner)
    notes = [
        f"{name} is 0: the degrees are no more uneven than the other terms make them, so these effects can go."
        for name, value in zip(model.names[-count:], found.theta[-count:], strict=True)
        if value == 0
    ]
    return FrailtyFit(
        process=process,
        estimate=replace(found, notes=["The nodes' own effects are in unit_effects.", *notes]),
        method="the method of moments",
        likelihood=None,
        n_obs=net.n_dyads,
        n_bic=net.n_dyads,
        seed=seed_of(root),
        settings={"nsim": nsim, "max_iterations": max_iterations},
    )


def _kinds(net: Network, effects: str | Sequence[str] | None) -> list[str]:
    allowed = ["sender", "receiver"] if net.directed else ["sociality"]
    wanted = allowed if effects is None else vector(effects)
    if not wanted or any(kind not in allowed for kind in wanted):
        raise DataError(f"On this network effects= takes {' or '.join(map(repr, allowed))}, not {effects!r}.")
    return [kind for kind in allowed if kind in wanted]


def _check(model: Model) -> None:
    net = model.net
    if net.bipartite is not None or len(net.unobserved):
        raise DataError("A frailty ERGM needs a one-mode network without unobserved dyads. Use tw.ergm.")
    if net.n_nodes > MOST_NODES:
        raise DataError(f"The network has {net.n_nodes:,} nodes; a frailty ERGM's limit is {MOST_NODES:,}.")
    if model.offsets.any() or any(block.curve for block in model.blocks):
        raise FormulaError("A frailty ERGM takes no offsets, and its decays need fixed=TRUE.")
    if own := [term.name for term in model.formula if term.name in SIDES]:
        raise FormulaError(
            f"The term {own[0]} already gives each node an effect. Leave it out, and use effects=."
        )

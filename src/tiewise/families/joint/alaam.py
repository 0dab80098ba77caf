"""Autologistic actor attribute models: a binary outcome on a fixed network, by maximum likelihood."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.messages import check_choice
from tiewise.data.paths import FilePath
from tiewise.data.storage import saved_as
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.estimators import bridge, mcmle, tapering
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.joint import pseudolikelihood
from tiewise.estimators.joint.likelihood import OutcomeLikelihood
from tiewise.estimators.logistic import regress
from tiewise.estimators.screening import Problem
from tiewise.families.joint.notes import data_in_words
from tiewise.families.options import checked_effort, given_start
from tiewise.families.resuming import resumable
from tiewise.io import as_network
from tiewise.model.design import Design
from tiewise.model.joint import JointModel
from tiewise.model.model import Coefficients
from tiewise.options import check_between
from tiewise.results.joint.fit import JointFit
from tiewise.results.joint.process import Joint
from tiewise.results.process import Ability, Process
from tiewise.sampling.joint.chains import JointDraws
from tiewise.sampling.joint.updates import Law
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.joint.population import Population
from tiewise.terms.reading import FormulaLike


@saved_as("alaam")
@dataclass(frozen=True)
class Alaam(Joint):
    """With ``r``, the statistics that join outcomes are tapered towards ``centre``."""

    r: float | None = None
    centre: Floats | None = None
    family = "ALAAM"
    variables = "Outcomes"
    negligible_gap = Process.negligible_gap

    def law(self, theta: Floats) -> Law:
        if self.r is None or self.centre is None:
            return super().law(theta)
        dependent = np.array([not block.independent for block in self.model.blocks])
        taper = dependent / (self.r**2 * np.abs(self.centre).clip(min=1))
        return Law(np.array(theta, float), taper, np.array(self.centre))

    def obstacle(self, ability: Ability) -> str:
        if ability == "conditionals":
            return (
                "An ALAAM holds the ties fixed, so its terms have no effect on a tie's probability. Use odds_ratios() "
                "or spillover() for effects on the outcome, and predict() for its conditional means."
            )
        return "" if ability == "compare" else super().obstacle(ability)

    def tapering(self) -> pd.DataFrame:
        if self.r is None:
            return super().tapering()
        law = self.law(np.zeros(len(self.model.terms)))
        frame = pd.DataFrame({"tau": law.taper, "centre": law.centre, "r": self.r}, self.model.names)
        return frame[law.taper > 0]


@resumable
def alaam(
    net: Any,
    formula: FormulaLike,
    y: str = "y",
    x: str | None = None,
    *,
    neighborhood: Any = None,
    r: float | None = None,
    errors: tapering.Errors = "untapered",
    eval_loglik: bool = True,
    bridges: int | None = None,
    bridge_samplesize: int | None = None,
    init: Coefficients | None = None,
    precision: float = mcmle.Controls.precision,
    max_iterations: int = mcmle.Controls.max_iterations,
    checkpoint: FilePath | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> JointFit:
    """Fit an autologistic actor attribute model, in which a binary outcome spreads over fixed ties.

    Parameters
    ----------
    net, formula, y, neighborhood
        As for :func:`iglm`. The usual terms are ``attribute_y`` (density), ``attribute_yz`` (activity),
        ``spillover_yy`` (contagion), ``cov_y`` and ``spillover_yc``.
    x
        A fixed numeric predictor, for terms such as ``spillover_xy`` and for ``fit.spillover()``.
    r
        Tapers the statistics that join outcomes, such as contagion. Each costs its squared gap from the observed
        value, over r squared times that value. 2 is usual, and a smaller one holds more tightly.
    errors
        Under a taper, as for :func:`tapered_ergm`.
    eval_loglik, bridges, bridge_samplesize, init, precision, max_iterations, checkpoint, seed, n_jobs, progress
        As for :func:`ergm`.

    Examples
    --------
    >>> school = mesa.with_attributes(girl=mesa.attribute("Sex") == "F")
    >>> fit = alaam(school, "attribute_y + attribute_yz + spillover_yy", "girl", seed=1)
    >>> bool(fit.confint().loc["spillover_yy", "lower"] > 0)
    True
    """
    check_choice("errors", errors, tapering.Errors)
    check_between(0, np.inf, r=1 if r is None else r)
    effort = checked_effort(
        precision, bridges=bridges, bridge_samplesize=bridge_samplesize, max_iterations=max_iterations
    )
    net, root = as_network(net), seed_sequence(seed)
    is_binary = x is None or net.attribute(x).isin([0, 1]).all()
    type_x: Any = "binomial" if is_binary else "normal"
    population = Population.read(net, x, y, type_x, neighborhood=neighborhood, fix_x=True, fix_z=True)
    model = JointModel.of(population, formula)
    process = Alaam(model) if r is None or model.independent else Alaam(model, r=r, centre=model.observed)
    given = given_start(model, init)
    with Runner(n_jobs, progress) as runner:
        start = pseudolikelihood.estimate(model, runner)
        found = Estimate(start.coef, start.cov, loglik=start.loglik)
        if not model.independent:
            problem, controls = _problem(start), mcmle.Controls(precision, max_iterations=max_iterations)
            likelihood = OutcomeLikelihood(
                lambda law: JointDraws(model, law, None, root, runner),
                process.law(start.coef),
                model.observed,
            )
            with _explained(process):
                found = mcmle.estimate(problem, given, likelihood, controls, runner)
            found = tapering.with_errors(found, process.law(found.theta).taper, errors)
            if eval_loglik:
                found = _with_loglik(found, problem, likelihood, runner, bridges, bridge_samplesize)
    tapered = [f"Tapered with r = {r:g}: {', '.join(process.tapering().index)}."] if process.r else []
    return JointFit(
        process=process,
        estimate=replace(found, notes=[*data_in_words(model), *tapered, *found.notes]),
        method="exact MLE" if model.independent else mcmle.NAME,
        likelihood="true",
        n_obs=net.n_nodes,
        n_bic=net.n_nodes,
        seed=seed_of(root),
        settings={"r": r, "errors": errors, **effort},
    )


def _problem(start: pseudolikelihood.Solution) -> Problem:
    model, (_, outcomes, rows) = start.data.model, start.data.units[0]
    plain, baseline = np.array([block.independent for block in model.blocks]), np.zeros(len(start.coef))
    design = Design(rows, np.ones(len(rows)), outcomes)
    baseline[plain] = regress(replace(design, rows=rows[:, plain])).coef
    free = np.ones(len(plain), bool)
    return Problem(model, design, start.coef, baseline, free, np.linalg.cholesky(start.cov), {}, None)


def _with_loglik(
    found: Estimate,
    problem: Problem,
    likelihood: OutcomeLikelihood,
    runner: Runner,
    points: int | None,
    draws: int | None,
) -> Estimate:
    """Bridge from the logistic regression on the independent terms, with no taper."""
    linear, start = problem.model.at(found.theta), problem.baseline
    known = problem.design.loglik(problem.design.log_odds(start))
    if likelihood.is_tapered:
        linear, start = linear._replace(coef=np.append(linear.coef, 1)), np.append(start, 0)
    return bridge.bridged(found, known, linear, start, likelihood, runner, points, draws)


@contextmanager
def _explained(process: Alaam) -> Iterator[None]:
    try:
        yield
    except ConvergenceError as error:
        cause = "Estimation did not converge."
        if isinstance(error, DegeneracyError):
            cause = "The model is degenerate: near the data, simulated outcomes swing between very different states."
        remedy = "Taper it with r=2" if process.r is None else "Give a smaller r="
        message = (
            f"{cause}\n\n{error.statistics.round(1)}\n\n{remedy}, or use spillover_yy_scaled for contagion."
        )
        raise type(error)(message, error.coef, error.statistics) from None

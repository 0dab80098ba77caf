"""Equilibrium Expectation: the maximum likelihood estimate from chains that never leave the data.

The chains start at the observed network, and the coefficients are steered against every gap that opens. A spring on
each dependent statistic acts between those corrections. It keeps a chain at the data from any start, as holding the
density fixed does, but also where triangles would condense at that density. The estimate is the coefficients' average.
Held chains say nothing of its standard errors, or of whether the model would stay there, so a free run follows.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import sqrtm

from tiewise.arrays import Flags, Floats
from tiewise.errors import DegeneracyError
from tiewise.estimators import mcmle, verdicts
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.estimators.screening import Problem
from tiewise.estimators.steering import Steering, can_steer, tapered
from tiewise.model.evaluator import Evaluator
from tiewise.model.taper import Taper, held, measures
from tiewise.sampling.chain import ChainTrouble, TooSlow
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import variance_of_mean
from tiewise.sampling.sampler import is_large

NAME = "Equilibrium Expectation"
# Two proposals a tie renew most of a network once.
FIRST_RUN, LEAST_RUN, GROWTH = 2, 2000, 1.02
LEAST_RUNS = 16
# Multiplied by the square root of the first run.
MOST_PROPOSALS = 150_000
# Alone, a spring this stiff would leave a statistic a quarter of its variance given the others.
STIFFNESS = 4.0
# The Monte Carlo error, in standard errors and over all directions, that the free run corrects in one step.
ERROR = 0.4
# In standard deviations, as the pseudo-likelihood has them: a free chain this far off has left the data.
FAR = 30


def estimate(
    problem: Problem,
    init: Floats | None,
    likelihood: NetworkLikelihood,
    controls: mcmle.Controls,
    runner: Runner,
) -> Estimate:
    start = mcmle.start_of(problem, init)
    if not can_steer(problem):
        return mcmle.estimate(problem, start, likelihood, controls, runner)
    theta = runner.stage(lambda: balance(problem, None, start, likelihood, runner), problem.model)
    design = problem.design
    spreads = np.sqrt(
        design.variances(design.log_odds(problem.model.at(problem.theta).coef)) @ design.rows**2
    )
    likelihood.tether(FAR * spreads)
    # One of a small network's chains may stray by chance, but a large one's does not.
    controls = replace(controls, good_start=True, most_setbacks=1 if is_large(problem.model.net) else 3)
    try:
        return mcmle.estimate(replace(problem, baseline=theta), theta, likelihood, controls, runner)
    except TooSlow as slow:
        raise verdicts.too_slow(problem.model, problem.model, theta, slow) from None
    except DegeneracyError as error:
        cause = (
            "Equilibrium Expectation found coefficients (error.coef) that hold the statistics at the data while they "
            "are steered, but once they were frozen, the chains did not stay there"
        )
        raise verdicts.left_the_data(
            problem.model, theta, error.statistics["simulated"].to_numpy(), cause
        ) from None


def balance(
    problem: Problem, taper: Taper | None, start: Floats, likelihood: NetworkLikelihood, runner: Runner
) -> Floats:
    """The coefficients that hold the statistics at the data, in the model under ``taper``."""
    model, moving = problem.model, problem.free & ~problem.model.shapes
    centre = Evaluator(model.net, measures(model)).totals(model.net.ties)
    own = taper.tau if taper else np.zeros(len(centre))
    tau = np.zeros(len(centre))
    tau[moving] = STIFFNESS / 2 * (problem.basis**2).sum(axis=1)
    spring = Taper(np.maximum(own, tau * _is_dependent(problem)), centre)
    sprung = tapered(problem, spring)
    length = max(FIRST_RUN * model.net.n_edges, LEAST_RUN)
    steering = Steering(sprung, held(start, sprung.model), likelihood, runner, length, sprung=True)
    felt: list[Floats] = []
    most_proposals = MOST_PROPOSALS * math.sqrt(length)
    while len(felt) < LEAST_RUNS or not (
        steering.spent > most_proposals or _is_precise(problem, steering, felt)
    ):
        try:
            theta = steering.step(GROWTH)
        except ChainTrouble as trouble:
            cause = "even chains that are steered towards the data fill up with ties"
            raise verdicts.left_the_data(model, start, trouble.statistics, cause) from None
        reached = (steering.samples.given.mean @ sprung.model.at(theta).jacobian)[: len(centre)]
        # Unobserved dyads keep the statistics off the springs' centres, and the pull of that is part of the estimate.
        felt.append(theta[: len(centre)] - 2 * (spring.tau - own) * (reached - centre))
    return np.where(moving, np.mean(felt[len(felt) // 2 :], axis=0), start)


def _is_dependent(problem: Problem) -> Flags:
    return problem.model.per_parameter([not block.independent for block in problem.model.blocks])


def _is_precise(problem: Problem, steering: Steering, felt: list[Floats]) -> bool:
    """Of the mean of the later half. Coefficients that still drift count as few draws."""
    later, sprung = (
        np.transpose(felt[len(felt) // 2 :])[problem.free & ~problem.model.shapes],
        steering.problem.basis,
    )
    # The model's networks may hold less information in some direction than the observed one seems to.
    informed = sprung @ sqrtm(steering.spread).real @ np.linalg.solve(sprung, later)
    return bool(variance_of_mean(np.linalg.solve(problem.basis, informed).T[None]).sum() < ERROR**2)

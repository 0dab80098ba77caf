"""Equilibrium Expectation: the maximum likelihood estimate from chains that never leave the data.

The chains start at the observed network, and the coefficients are steered against every gap that opens. A spring on
each dependent statistic acts between those corrections. It keeps a chain at the data from any start, as holding the
density fixed does, but also where triangles would condense at that density. The estimate is the coefficients' average.
Held chains say nothing of its standard errors, or of whether the model would stay there, so a free run follows.
"""

import math
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import DegeneracyError
from tiewise.estimators import mcmle, verdicts
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.estimators.screening import DYADS_FOR_A_START, DYADS_PER_TIE, Problem, local_design
from tiewise.estimators.steering import Start, Steering, tapered
from tiewise.model.design import Designer
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Model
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
# Of the information in any direction, each time that it is measured anew.
MOST_CHANGE = 50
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

    def held_at_data() -> list[Floats]:
        reached, basis = balance(problem, None, start, likelihood, runner)
        return [reached.theta, basis]

    theta, basis = runner.stage(held_at_data, problem.model)
    runner.report("Running freely at the estimate")
    design = problem.design
    spreads = np.sqrt(
        design.variances(design.log_odds(problem.model.at(problem.theta).coef)) @ design.rows**2
    )
    likelihood.tether(FAR * spreads)
    # A small network's chain may stray by chance, and a curved model's on the way to its shapes.
    is_curved = (problem.free & problem.model.shapes).any()
    escapes = 1 if is_large(problem.model.net) and not is_curved else 3
    controls = replace(controls, good_start=not is_curved, escapes=escapes)
    try:
        return mcmle.estimate(
            replace(problem, baseline=theta, basis=basis), theta, likelihood, controls, runner
        )
    except TooSlow as slow:
        raise verdicts.too_slow(problem.model, problem.model, theta, slow) from None
    except DegeneracyError as error:
        if is_curved:
            # That may be the fault of the shapes that were held. The ordinary search frees them from the safe side.
            likelihood.tether(None)
            return mcmle.estimate(problem, start, likelihood, replace(controls, escapes=0), runner)
        cause = (
            "Equilibrium Expectation found coefficients (error.coef) that hold the statistics at the data while they "
            "are steered, but once they were frozen, the chains did not stay there"
        )
        raise verdicts.left_the_data(
            problem.model, theta, error.statistics["simulated"].to_numpy(), cause
        ) from None


def balance(
    problem: Problem, taper: Taper | None, start: Floats, likelihood: NetworkLikelihood, runner: Runner
) -> tuple[Start, Floats]:
    """The coefficients that hold the statistics at the data in the model under ``taper``, and a basis there.

    Without a taper, chains that freeze apart are left so. They are the evidence of degeneracy.
    """
    model, moving = problem.model, problem.linear
    own = taper.tau if taper else np.zeros(len(start))
    centre = observed_totals(model.net, measures(model))
    observed = observed_totals(model.net, model.at(start).blocks)
    length, theta = float(max(FIRST_RUN * model.net.n_edges, LEAST_RUN)), start
    left, gathered = MOST_PROPOSALS * math.sqrt(length), False
    felt: list[Floats] = []
    while True:
        spring = Taper(np.maximum(own, _stiffness(problem)), centre)
        sprung = tapered(problem, spring)
        steering = Steering(sprung, held(theta, sprung.model), likelihood, runner, length, sprung=True)
        for _ in range(max(LEAST_RUNS, len(felt))):
            theta = _steered(steering, model)[: len(start)]
            # Unobserved dyads keep the statistics off the springs' centres, whose pull is then part of the estimate.
            offset = (steering.samples.given.mean[: len(observed)] - observed) @ model.at(start).jacobian
            felt.append(theta - 2 * (spring.tau - own) * offset)
            later = np.array(felt[len(felt) // 2 :])[:, moving]
            if len(felt) < LEAST_RUNS or (steering.spent <= left and not _is_precise(later, problem.basis)):
                continue
            if not taper or gathered or (leader := steering.leader()) is None:
                theta[moving] = later.mean(axis=0)
                return Start(theta, gathered), problem.basis
            likelihood.gather(leader)
            felt, left, gathered = felt[-1:], left + steering.spent, True
            break
        length, left = steering.length, left - steering.spent
        problem = replace(problem, basis=_basis_at(problem, felt[-1], likelihood.ties()))


def _stiffness(problem: Problem) -> Floats:
    model, tau = problem.model, np.zeros(len(problem.theta))
    tau[problem.linear] = STIFFNESS / 2 * (problem.basis**2).sum(axis=1)
    return tau * model.per_parameter([not block.independent for block in model.blocks])


def _steered(steering: Steering, model: Model) -> Floats:
    try:
        return steering.step(GROWTH)
    except ChainTrouble as trouble:
        cause = "even chains that are steered towards the data fill up with ties"
        theta = steering.theta_at(steering.places[-1])[: len(model.names)]
        raise verdicts.left_the_data(model, theta, trouble.statistics, cause) from None


def _is_precise(coefs: Floats, basis: Floats) -> bool:
    """Of their mean. Coefficients that still drift count as few draws."""
    return bool(variance_of_mean(np.linalg.solve(basis, coefs.T).T[None]).sum() < ERROR**2)


def _basis_at(problem: Problem, theta: Floats, ties: Ints) -> Floats:
    """By the pseudo-likelihood of a chain's network. If the model fits badly, the observed one's is far off."""
    model, net = problem.model, problem.model.net
    if model.space.keeps:
        return problem.basis
    designer = Designer(replace(model.space, bounds=()), model.at(theta).blocks)
    design = designer.sampled(
        ties, min(DYADS_PER_TIE * net.n_edges + 1000, DYADS_FOR_A_START), np.random.default_rng(problem.seed)
    )
    design, offset = local_design(model, design, theta, problem.linear)
    rows = design.rows @ problem.basis
    values, vectors = np.linalg.eigh(rows.T @ (rows * design.variances(offset)[:, None]))
    return problem.basis @ (vectors / np.sqrt(values.clip(1 / MOST_CHANGE, MOST_CHANGE)))

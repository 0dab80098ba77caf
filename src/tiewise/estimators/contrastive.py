"""Contrastive divergence: the coefficients at which short chains from the observed network do not drift.

With chains of one step it is close to the pseudo-likelihood, and with long ones it is maximum likelihood. The
drift ``d`` is an estimating function with mean zero, and for a reversible chain its derivative is half the mean
of ``d d'``. That gives both the Newton step and a sandwich for the errors.
"""

from contextlib import suppress
from functools import partial

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DataError
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.pseudolikelihood import DRIFT_NOTE, N_DRAWS, has_drifted
from tiewise.estimators.screening import Problem
from tiewise.estimators.shapes import Shapes
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Linear
from tiewise.sampling.bursts import Bursts
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import N_CHAINS, ties_allowed
from tiewise.sampling.simulation import Simulation

BURSTS_PER_STEP = 400
BURSTS_PER_SIMULATION = 6
# A network near the observed one is this many bursts away from it.
NEARBY = 10
MOST_ITERATIONS = 100


def estimate(problem: Problem, precision: float, seed: np.random.SeedSequence, runner: Runner) -> Estimate:
    """Chains make as many proposals as the network has ties."""
    model, net, free = problem.model, problem.model.net, problem.free
    if model.space.given is not None:
        raise DataError("Contrastive divergence starts from a fully observed network. Use estimate='MLE'.")
    if not free.any():
        return Estimate(problem.theta, np.zeros((0, 0)))
    steps, shapes, theta = max(net.n_edges, 16), Shapes(problem), problem.theta.copy()
    count = max(BURSTS_PER_STEP, 20 * int(free.sum())) // N_CHAINS
    settled: list[Floats] = []
    for iteration in range(MOST_ITERATIONS):
        runner.report(f"Contrastive divergence: iteration {iteration + 1}")
        linear = model.at(theta)
        bursts = Bursts(model.space, linear.blocks, linear.coef, steps)
        drifts = np.vstack(runner.spread(partial(bursts.drifts, net.ties, count), seed.spawn(N_CHAINS)))
        drifts = drifts @ linear.jacobian[:, free]
        basis = np.sqrt(2) * shapes.basis(drifts, 1 / len(drifts), theta)
        step = -drifts.mean(axis=0) @ basis
        if settled or step @ step < 0.1 + 4 * free.sum() / len(drifts):
            settled.append(theta[free] + basis @ step)
        # Whole steps would overshoot where the chains have time to settle, and the derivative is smaller.
        theta[free] += shapes.limited(theta, 0.7 * basis @ step, basis @ basis.T)
        if len(settled) > 1 and (noise := 2 / (len(drifts) * (len(settled) - 1))) <= precision**2:
            theta[free] = np.mean(settled[1:], axis=0)
            cov, local = _sandwich(problem, model.at(theta), basis, steps, seed, runner)
            return Estimate(
                theta,
                cov,
                f"sandwich, from {N_DRAWS} {'networks near the observed one' if local else 'simulations'}",
                noise * (basis**2).sum(axis=1),
                iterations=iteration + 1,
                notes=[DRIFT_NOTE] * local,
            )
    raise ConvergenceError("Contrastive divergence did not settle. Use estimate='MLE', which says why.")


def _sandwich(
    problem: Problem, linear: Linear, basis: Floats, steps: int, seed: np.random.SeedSequence, runner: Runner
) -> tuple[Floats, bool]:
    """The covariance, and whether simulations drifted, so that networks near the observed one had to serve."""
    space, net = problem.model.space, problem.model.net
    counter, networks = Evaluator(net, linear.blocks, fold=True), []
    with suppress(ConvergenceError):
        simulation = Simulation(space, linear.blocks, linear.coef, seed, runner, most_ties=ties_allowed(net))
        networks = simulation.observe(N_DRAWS, lambda ties: ties)
    local = not networks or has_drifted(np.array([*map(counter.totals, networks)]), counter.totals(net.ties))
    if local:
        longer = Bursts(space, linear.blocks, linear.coef, NEARBY * steps)
        networks = runner.spread(lambda own: longer.network(net.ties, own), seed.spawn(N_DRAWS))
    bursts, tasks = (
        Bursts(space, linear.blocks, linear.coef, steps),
        zip(networks, seed.spawn(N_DRAWS), strict=True),
    )
    drifts = np.array(
        runner.spread(lambda task: bursts.drifts(task[0], BURSTS_PER_SIMULATION, task[1]), tasks)
    )
    drifts = drifts @ linear.jacobian[:, problem.free] @ basis
    squares, sums = np.einsum("nbi,nbj->ij", drifts, drifts), drifts.sum(axis=1)
    bread = basis @ np.linalg.pinv(squares / (2 * N_DRAWS * BURSTS_PER_SIMULATION))
    # Products of different bursts from one network leave the chains' own noise out.
    products = (sums.T @ sums - squares) / (N_DRAWS * BURSTS_PER_SIMULATION * (BURSTS_PER_SIMULATION - 1))
    values, vectors = np.linalg.eigh(products)
    return bread @ (vectors * np.abs(values)) @ vectors.T @ bread.T, local

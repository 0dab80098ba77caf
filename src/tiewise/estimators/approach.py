"""Steer persistent chains until their statistics stay at the data, which gives a start near the estimate.

The chains are never asked to settle. After each short run the coefficients answer the gap that it left, in part
for good (integral control) and in part for the next run only (proportional control). The second part damps slow
statistics, such as the size of a dense core, which would otherwise swing ever wider.
"""

import math

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.estimators.screening import Problem
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import N_CHAINS

# A chain's first run is this many proposals for each tie, and each run is longer than the last.
FIRST_RUN, GROWTH = 10, 1.05
# Slow statistics look settled at first, so the runs add up to at least this many of the first.
LEAST_RUNS = 800
DRAWS_PER_RUN = 24
INTEGRAL, PROPORTIONAL = 0.25, 0.35
# In standard deviations of the statistics.
LONGEST_GAP, SETTLED = 30.0, 0.6
WINDOW = 8


def approach(
    problem: Problem, start: Floats, likelihood: NetworkLikelihood, most_proposals: float, runner: Runner
) -> Floats:
    """Move the free linear parameters from ``start``. Raises ``ChainTrouble`` if the chains run away."""
    model, moving, basis = problem.model, problem.free & ~problem.model.shapes, problem.basis
    length, spent = FIRST_RUN * max(model.net.n_edges, 50.0), 0.0
    least_proposals = min(LEAST_RUNS * length, most_proposals / 2)
    places, push = [np.zeros(len(basis))], np.zeros(len(basis))
    gaps: list[Floats] = []
    spread = np.eye(len(basis))

    def theta_at(place: Floats) -> Floats:
        theta = start.copy()
        theta[moving] += basis @ place
        return theta

    while spent < most_proposals:
        linear = model.at(theta_at(places[-1] + push))
        free, given = likelihood.glimpse(linear, DRAWS_PER_RUN, math.ceil(length / DRAWS_PER_RUN))
        projection = linear.jacobian[:, moving] @ basis
        gaps.append((given.mean - free.mean) @ projection)
        centred = (free.flat - free.mean) @ projection
        # The floor keeps the step finite for a statistic that did not vary in this run.
        latest = centred.T @ centred / len(centred) + 0.02 * np.eye(len(basis))
        spread = 0.7 * spread + 0.3 * latest if len(gaps) > 1 else latest
        step = np.linalg.solve(spread, gaps[-1])
        distance = math.sqrt(step @ gaps[-1])
        runner.report(f"Approaching the estimate: {distance:.1f} standard deviations off")
        step *= LONGEST_GAP / max(distance, LONGEST_GAP)
        places.append(places[-1] + INTEGRAL * step)
        push = PROPORTIONAL * step
        spent, length = spent + N_CHAINS * length, GROWTH * length
        if (
            spent > least_proposals
            and len(gaps) >= 2 * WINDOW
            and _settled(np.array(places[-2 * WINDOW :]), spread)
        ):
            break
    return theta_at(np.mean(places[-WINDOW:], axis=0))


def _settled(places: Floats, spread: Floats) -> bool:
    """Whether every coefficient direction has stayed within a fraction of its standard error."""
    centred = places - places.mean(axis=0)
    return bool(np.linalg.eigvals(centred.T @ centred @ spread).real.max() < len(places) * (SETTLED / 2) ** 2)

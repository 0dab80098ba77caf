"""Steer persistent chains until their statistics stay at the data, which gives a start near the estimate.

The chains are never asked to settle. After each short run the coefficients answer the gap that it left, in part
for good (integral control) and in part for the next run only (proportional control). The second part damps slow
statistics, such as the size of a dense core, which would otherwise swing ever wider.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.estimators.likelihood import NetworkLikelihood, Samples
from tiewise.estimators.screening import Problem
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import N_CHAINS

# A chain's first run is this many proposals for each tie, and each run is longer than the last.
FIRST_RUN, GROWTH = 10, 1.05
# The runs add up to at least this many of the first.
LEAST_RUNS = 800
DRAWS_PER_RUN = 24
INTEGRAL, PROPORTIONAL = 0.25, 0.35
# In standard deviations of the statistics within a run.
LONGEST_GAP, SETTLED, FROZEN_APART = 30.0, 0.3, 6.0
WINDOW = 8
# Chains that differ by less than this share of every statistic hold networks of one kind.
ALIKE = 0.15


class Start(NamedTuple):
    theta: Floats
    gathered: bool  # whether chains froze in different states, and went on from the one nearest the data


def approach(
    problem: Problem, start: Floats, likelihood: NetworkLikelihood, most_proposals: float, runner: Runner
) -> Start:
    """Move the free linear parameters from ``start``. Raises ``ChainTrouble`` if the chains run away."""
    steering = _Steering(problem, start, likelihood, runner)
    # Slow statistics look settled at first.
    steering.run(min(LEAST_RUNS * steering.length, most_proposals / 2), most_proposals)
    leader = steering.leader()
    if leader is not None:
        likelihood.gather(leader)
        steering.length /= 2
        steering.run(0, most_proposals / 2)
    return Start(steering.theta_at(np.mean(steering.places[-WINDOW:], axis=0)), leader is not None)


class _Steering:
    """Places are steps from the start along the problem's basis."""

    def __init__(
        self, problem: Problem, start: Floats, likelihood: NetworkLikelihood, runner: Runner
    ) -> None:
        self.problem, self.start, self.likelihood, self.runner = problem, start, likelihood, runner
        self.moving = problem.free & ~problem.model.shapes
        self.length = FIRST_RUN * max(problem.model.net.n_edges, 50.0)
        self.places, self.push = [np.zeros(len(problem.basis))], np.zeros(len(problem.basis))
        self.gaps: list[Floats] = []  # of each run, one row a chain
        self.spread = np.zeros((len(problem.basis),) * 2)

    def theta_at(self, place: Floats) -> Floats:
        theta = self.start.copy()
        theta[self.moving] += self.problem.basis @ place
        return theta

    def run(self, least_proposals: float, most_proposals: float) -> None:
        spent, first = 0.0, len(self.gaps)
        while spent < most_proposals:
            self._step()
            spent, self.length = spent + N_CHAINS * self.length, GROWTH * self.length
            if spent > least_proposals and len(self.gaps) >= first + 2 * WINDOW and self._settled():
                break

    def _step(self) -> None:
        linear = self.problem.model.at(self.theta_at(self.places[-1] + self.push))
        self.samples: Samples = self.likelihood.glimpse(
            linear, DRAWS_PER_RUN, math.ceil(self.length / DRAWS_PER_RUN)
        )
        projection = linear.jacobian[:, self.moving] @ self.problem.basis
        gaps = (self.samples.given.mean - self.samples.free.draws) @ projection
        # Only what varies within a run can answer a step in the next. Differences between chains may be frozen.
        centred = np.concatenate(gaps - gaps.mean(axis=1, keepdims=True))
        # The floor keeps the step finite for a statistic that did not vary in this run.
        latest = centred.T @ centred / len(centred) + 0.02 * np.eye(len(self.push))
        self.spread += (0.3 if self.gaps else 1) * (latest - self.spread)
        self.gaps.append(gaps.mean(axis=1))
        gap = gaps.mean(axis=(0, 1))
        step = np.linalg.solve(self.spread, gap)
        distance = math.sqrt(step @ gap)
        self.runner.report(f"Approaching the estimate: {distance:.1f} standard deviations off")
        step *= LONGEST_GAP / max(distance, LONGEST_GAP)
        self.places.append(self.places[-1] + INTEGRAL * step)
        self.push = PROPORTIONAL * step
        self.runner.reached = pd.Series(self.theta_at(self.places[-1]), self.problem.model.names)[
            self.problem.free
        ]

    def _settled(self) -> bool:
        """Whether the coefficients have stayed, in every direction, within a fraction of a standard error."""
        wander = np.atleast_2d(np.cov(np.transpose(self.places[-2 * WINDOW :])))
        return bool(np.linalg.eigvals(wander @ self.spread).real.max() < SETTLED**2)

    def leader(self) -> int | None:
        """The chain nearest the data, if the chains are frozen apart in networks of one kind. A near-clique, for
        one, keeps its size for longer than any run."""
        gaps = np.mean(self.gaps[-WINDOW:], axis=0)

        def lengths(rows: Floats) -> Floats:
            return np.sqrt((rows.T * np.linalg.solve(self.spread, rows.T)).sum(axis=0))

        free, given = self.samples
        own = self.problem.model.at(self.start).jacobian[:, self.moving].any(axis=1)
        alike = np.abs(free.draws.mean(axis=1) - given.mean) <= ALIKE * np.abs(given.mean) + 1
        frozen = lengths(gaps - gaps.mean(axis=0)).max() > FROZEN_APART
        return int(lengths(gaps).argmin()) if frozen and alike[:, own].all() else None

"""Steer persistent chains until their statistics stay at the data, which gives a start near the estimate.

The chains are never asked to settle. After each short run the coefficients answer the gap that it left, in part
for good (integral control) and in part for the next run only (proportional control). The second part damps slow
statistics, such as the size of a dense core, which would otherwise swing ever wider.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.estimators.likelihood import NetworkLikelihood, Samples
from tiewise.estimators.screening import Problem
from tiewise.model.taper import Taper, held
from tiewise.sampling.runner import Runner

# A chain's first run is this many proposals for each tie, and each run is longer than the last.
FIRST_RUN, GROWTH = 10, 1.05
# The runs add up to at least this many of the first.
LEAST_RUNS = 800
DRAWS_PER_RUN = 24
INTEGRAL, PROPORTIONAL = 0.25, 0.35
# In standard deviations of the statistics within a run.
LONGEST_GAP, SETTLED, FROZEN_APART = 30.0, 0.3, 6.0
WINDOW = 8
LEAST_SPRUNG_SPREAD = 0.15
# Chains that differ by less than this share of every statistic hold networks of one kind.
ALIKE = 0.15


class Start(NamedTuple):
    theta: Floats
    gathered: bool  # whether chains froze in different states, and went on from the one nearest the data


def can_steer(problem: Problem) -> bool:
    """Without a pseudo-likelihood estimate, steering might follow a coefficient towards infinity."""
    return len(problem.basis) > 0 and (problem.doubt is None or bool(problem.model.space.keeps))


def tapered(plain: Problem, taper: Taper) -> Problem:
    """Its parameters end with those of the penalty."""
    model = taper.applied(plain.model)
    free = np.pad(plain.free, (0, len(model.names) - len(plain.free)))
    theta, baseline = held(plain.theta, model), held(plain.baseline, model)
    # A taper adds 2 tau to the inverse covariance of the statistics, and so lengthens the standard errors.
    added = np.diag(np.sqrt(2 * taper.tau[plain.linear]))
    basis = np.linalg.qr(np.vstack([plain.basis.T, added])).R.T if len(added) else plain.basis
    return replace(plain, model=model, theta=theta, baseline=baseline, free=free, basis=basis)


def approach(
    problem: Problem, start: Floats, likelihood: NetworkLikelihood, most_proposals: float, runner: Runner
) -> Start:
    """Move the free linear parameters from ``start``. Raises ``ChainTrouble`` if the chains run away."""
    steering = Steering(problem, start, likelihood, runner, FIRST_RUN * max(problem.model.net.n_edges, 50.0))
    # Slow statistics look settled at first.
    steering.run(min(LEAST_RUNS * steering.length, most_proposals / 2), most_proposals)
    leader = steering.leader()
    if leader is not None:
        likelihood.gather(leader)
        steering.length /= 2
        steering.run(0, most_proposals / 2)
    return Start(steering.theta_at(np.mean(steering.places[-WINDOW:], axis=0)), leader is not None)


class Steering:
    """Places are steps from the start along the problem's basis. The first run is ``length`` proposals a chain.

    If the problem is ``sprung`` so stiffly that its basis bounds the statistics' spread, any gap is answered in full.
    """

    def __init__(
        self,
        problem: Problem,
        start: Floats,
        likelihood: NetworkLikelihood,
        runner: Runner,
        length: float,
        sprung: bool = False,
    ) -> None:
        self.problem, self.start, self.likelihood, self.runner = problem, start, likelihood, runner
        self.moving, self.length, self.sprung = problem.linear, length, sprung
        self.places, self.push = [np.zeros(len(problem.basis))], np.zeros(len(problem.basis))
        self.spent = 0.0
        self.gaps: list[Floats] = []  # of each run, one row a chain
        self.spread = np.eye(len(problem.basis))

    def theta_at(self, place: Floats) -> Floats:
        theta = self.start.copy()
        theta[self.moving] += self.problem.basis @ place
        return theta

    def run(self, least_proposals: float, most_proposals: float) -> None:
        self.spent, first = 0.0, len(self.gaps)
        while self.spent < most_proposals:
            self.step(GROWTH)
            if self.spent > least_proposals and len(self.gaps) >= first + 2 * WINDOW and self._settled():
                break

    def step(self, growth: float) -> Floats:
        """Run the chains once, and return the coefficients that they lead to."""
        linear = self.problem.model.at(self.theta_at(self.places[-1] + self.push))
        self.samples: Samples = self.likelihood.glimpse(
            linear, DRAWS_PER_RUN, math.ceil(self.length / DRAWS_PER_RUN)
        )
        projection = linear.jacobian[:, self.moving] @ self.problem.basis
        gaps = (self.samples.given.mean - self.samples.free.draws) @ projection
        self._measure_spread(gaps)
        self.gaps.append(gaps.mean(axis=1))
        gap = gaps.mean(axis=(0, 1))
        step = np.linalg.solve(self.spread, gap)
        distance = math.sqrt(step @ gap)
        self.runner.report(f"Approaching the estimate: {distance:.1f} standard deviations off")
        step *= 1 if self.sprung else LONGEST_GAP / max(distance, LONGEST_GAP)
        self.places.append(self.places[-1] + INTEGRAL * step)
        self.spent += len(gaps) * self.length
        self.push, self.length = PROPORTIONAL * step, growth * self.length
        theta = self.theta_at(self.places[-1])
        self.runner.reached = pd.Series(theta, self.problem.model.names)[self.problem.free]
        return theta

    def _measure_spread(self, gaps: Floats) -> None:
        # Only what varies within a run can answer a step in the next. Differences between chains may be frozen.
        centred = np.concatenate(gaps - gaps.mean(axis=1, keepdims=True))
        # The floor keeps the step finite for a statistic that did not vary in this run.
        latest = centred.T @ centred / len(centred) + 0.02 * np.eye(len(self.push))
        if self.sprung:
            # More than the springs allow is drift.
            values, vectors = np.linalg.eigh(latest)
            latest = (vectors * values.clip(LEAST_SPRUNG_SPREAD, 1)) @ vectors.T
        self.spread += (0.3 if self.gaps else 1) * (latest - self.spread)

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

"""Estimate a tapered ERGM, and the strength of its taper."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.estimators import bridge, equilibrium, mcmle, verdicts
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.estimators.screening import Problem
from tiewise.estimators.steering import ALIKE, approach, can_steer, tapered
from tiewise.model.evaluator import Evaluator
from tiewise.model.taper import Taper, held, measures
from tiewise.sampling.chain import ChainTrouble, TooSlow
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import varies
from tiewise.sampling.sampler import LEAST_USABLE, is_large, usual_effort
from tiewise.sampling.simulation import Simulation

Errors = Literal["untapered", "information", "delta"]

# Multiplied by the square root of the number of ties.
PROPOSALS_TO_APPROACH = 1e6
PROPOSALS_AFTER_BALANCE = 1.1e8
# Kurtosis minus squared skewness is 3 for normal and Poisson counts, 1.8 for a flat top, and 1 for two spikes.
LEAST_KURTOSIS = 2.4
KURTOSIS_SIZE = 1000
# The search for r starts at 1, and takes steps of this factor.
R_STEP, WEAKEST_R, STRONGEST_R = math.sqrt(2), 8, 0.25
N_IMPUTATIONS = 400
# In their own standard deviations: fresh chains this far from the data have left it.
ASTRAY = 4
# Of a default r that fresh chains escape.
MOST_HALVINGS = 2
# Where the taper alone holds a direction, the first-order variance vanishes, but its own noise and curvature do not.
LEAST_VARIANCE = 0.15
_GATHERED = (
    "The chains froze in slightly different states, such as with cores or hubs of different sizes, and went on from "
    "the one nearest the data. The estimate matches the data in that state. Another seed may find another, and "
    "differ by more than the Monte Carlo error shown."
)


class Fitter:
    """Chains that persist from one taper to the next, and from the estimate to its log-likelihood.

    Unless it is ``patient``, it settles for smaller samples where the chains are slow. It starts from Equilibrium
    Expectation if ``by_equilibrium`` or if the network is large.
    """

    def __init__(
        self,
        problem: Problem,
        taper: Taper,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        patient: bool,
        by_equilibrium: bool,
    ) -> None:
        self.plain, self.seed, self.runner, self.interval = problem, seed, runner, interval
        self.effort = math.inf if patient else usual_effort(problem.model.net)
        self.likelihood = NetworkLikelihood(
            problem.model.space,
            seed,
            runner,
            interval,
            effort=self.effort,
            n_estimated=int(problem.free.sum()),
        )
        self.notes: list[str] = []
        self.balanced = (by_equilibrium or is_large(problem.model.net)) and can_steer(problem)
        self.method, self.gathered = equilibrium.NAME if self.balanced else mcmle.NAME, False
        self._use(taper)

    def _use(self, taper: Taper) -> None:
        self.taper, self.problem = taper, tapered(self.plain, taper)

    def estimate(self, init: Floats | None, controls: mcmle.Controls, may_tighten: bool = False) -> Estimate:
        """Its parameters end with those of the penalty, until it is :meth:`finished`."""
        halvings = 0
        while True:
            found = None
            try:
                found = self._estimate(init, controls)
                self._confirm(found)
                break
            except DegeneracyError:
                if not may_tighten or not self.taper.on.any() or halvings >= (MOST_HALVINGS if found else 1):
                    raise
            if found:
                init = found.theta
            else:
                self.likelihood.restart()
            self._use(self.taper.scaled(4))
            halvings += 1
        if halvings:
            again = " twice" * (halvings > 1)
            self.notes.append(f"The model is degenerate under the default taper, so r was halved{again}.")
        return found

    def _estimate(self, init: Floats | None, controls: mcmle.Controls) -> Estimate:
        start = mcmle.start_of(self.plain, None if init is None else init[: len(self.taper.tau)])
        if self.balanced:
            reached, basis = equilibrium.balance(self.plain, self.taper, start, self.likelihood, self.runner)
            start, self.gathered = reached
            self.plain = replace(self.plain, basis=basis)
            self._use(self.taper)
        problem, start = self.problem, held(start, self.problem.model)
        try:
            if can_steer(problem):
                try:
                    most = PROPOSALS_TO_APPROACH * math.sqrt(max(problem.model.net.n_edges, 500))
                    most = min(most, PROPOSALS_AFTER_BALANCE) if self.balanced else most
                    start, gathered = approach(problem, start, self.likelihood, most, self.runner)
                    self.gathered = gathered or (self.balanced and self.gathered)
                    problem, controls = replace(problem, baseline=start), replace(controls, good_start=True)
                except ChainTrouble:
                    self.likelihood.restart()
            return mcmle.estimate(problem, start, self.likelihood, controls, self.runner)
        except TooSlow as slow:
            raise verdicts.too_slow(self.plain.model, self.problem.model, start, slow) from None
        except ConvergenceError as error:
            raise verdicts.despite_taper(self.plain.model, error) from None

    def _confirm(self, found: Estimate) -> None:
        """Steering can hold chains in a state, such as with or without a dense core, that free ones do not reach.

        Then the chains move to where the free ones went, so that another attempt starts there.
        """
        model, linear = self.problem.model, self.problem.model.at(found.theta)
        effort = usual_effort(model.net) / 10
        fresh = NetworkLikelihood(model.space, self.seed, self.runner, None, effort=effort)
        self.runner.report("Running fresh chains at the estimate")
        try:
            fresh.aim(linear)
            simulated = fresh.sample(LEAST_USABLE).free.mean
        except ChainTrouble as trouble:
            simulated = trouble.statistics
        given = self.likelihood.glimpse(linear, 2, 1).given
        matched = linear.jacobian[:, self.problem.free]
        spread = np.sqrt(np.linalg.pinv(found.cov, hermitian=True).diagonal())
        allowed = np.maximum(ASTRAY * spread, ALIKE * np.abs(given.mean @ matched) + 1)
        if (np.abs((simulated - given.mean) @ matched) <= allowed).all():
            return
        self.likelihood.place(fresh.ties())
        cause = "steered chains match the data, but fresh ones that start there leave it, despite the taper"
        error = verdicts.left_the_data(model, found.theta, simulated, cause)
        raise verdicts.despite_taper(self.plain.model, error)

    def weaken(self, init: Floats | None, controls: mcmle.Controls) -> Floats:
        """Turn from the taper at r = 1 to the weakest that leaves one peak, and return a start for that."""
        unit, r, rough = self.taper, 1.0, replace(controls, precision=0.1)
        tried: dict[float, float] = {}
        starts: dict[float, Floats] = {}
        while r not in tried and STRONGEST_R <= r <= WEAKEST_R:
            self._use(unit.scaled(r**-2))
            try:
                init = starts[r] = self.estimate(init, rough).theta
                tried[r] = self._least_kurtosis(init)
            except ConvergenceError, ChainTrouble:
                tried[r] = 1.0
                self.likelihood.restart()
            r = R_STEP ** round(math.log(r, R_STEP) + (1 if tried[r] >= LEAST_KURTOSIS else -1))
            r = round(r, 6)
        passed = [r for r, kurtosis in tried.items() if kurtosis >= LEAST_KURTOSIS]
        if not passed:
            raise verdicts.no_taper_suffices(STRONGEST_R)
        r = max(passed)
        self._use(unit.scaled(r**-2))
        self.likelihood.restart()
        weaker = [
            f"{kurtosis:.2f}" if each in starts else "no fit" for each, kurtosis in tried.items() if each > r
        ]
        self.notes.append(
            f"r was estimated as the weakest taper, in steps of {R_STEP:.3g} up to {WEAKEST_R}, at which every tapered "
            f"statistic's kurtosis less its squared skewness is at least {LEAST_KURTOSIS}. The least is {tried[r]:.2f}"
            + (f" (the next step gives {weaker[0]})." if weaker else ", so the model may need no taper.")
        )
        return starts[r]

    def _least_kurtosis(self, theta: Floats) -> float:
        linear = self.problem.model.at(theta)
        self.likelihood.aim(linear)
        values = self.likelihood.sample(KURTOSIS_SIZE).free.flat @ linear.jacobian
        values = values[:, : len(self.taper.tau)][:, self.taper.on]
        values = values[:, varies(values)]
        scores = (values - values.mean(axis=0)) / values.std(axis=0)
        return float(((scores**4).mean(axis=0) - (scores**3).mean(axis=0) ** 2).min(initial=3))

    def with_loglik(self, found: Estimate, points: int | None, draws: int | None) -> Estimate:
        space = self.plain.model.space
        most_ties = 0 if space.independent else bridge.MOST_TIES_AT_ZERO
        likelihood = NetworkLikelihood(
            space, self.seed, self.runner, self.interval, most_ties, self.effort / 10
        )
        return bridge.with_loglik(found, self.problem, likelihood, self.runner, points, draws)

    def finished(self, found: Estimate, errors: Errors) -> tuple[Estimate, Taper]:
        """The estimate of the model's own parameters, and the taper that goes with it."""
        theta, taper, free = found.theta[: len(self.taper.tau)], self.taper, self.plain.free
        if self.plain.model.space.given:
            # Moving the centres and the coefficients together leaves the distribution as it is.
            centre = self._expected_measures(found.theta)
            theta, taper = theta - 2 * taper.tau * (centre - taper.centre), replace(taper, centre=centre)
        found = replace(found, theta=theta, notes=[*self.notes, *[_GATHERED] * self.gathered, *found.notes])
        curved = self.plain.model.per_parameter([bool(block.curve) for block in self.plain.model.blocks])
        return with_errors(found, (taper.tau * ~curved)[free], errors), taper

    def _expected_measures(self, theta: Floats) -> Floats:
        """Given what was observed."""
        model, linear = self.plain.model, self.problem.model.at(theta)
        assert model.space.given
        draws = Simulation(model.space.given, linear.blocks, linear.coef, self.seed.spawn(1)[0], self.runner)
        return np.mean(draws.observe(N_IMPUTATIONS, Evaluator(model.net, measures(model)).totals), axis=0)


def with_errors(found: Estimate, tau: Floats, errors: Errors) -> Estimate:
    r"""Allow for centres that follow the data, in an estimate whose covariance is the inverse information.

    Then :math:`d\theta = (V^{-1} - 2T)\,dg`. In units of :math:`V^{-1}`, the taper takes a share a of each
    direction. The variance left is :math:`(1 - a)^2` if the data came from the tapered model, and :math:`1 - a`
    if they came from the untapered one, which they cannot have where a is above 1.
    """
    if errors == "information" or not tau.any():
        return found
    sampling = np.sqrt(found.cov.diagonal() - found.mc_variance)
    scales = np.sqrt(found.cov.diagonal())
    values, vectors = np.linalg.eigh(found.cov / np.outer(scales, scales))
    root = vectors * np.sqrt(values.clip(min=1e-15))
    pull = np.linalg.solve(root, np.diag(np.sqrt(2 * tau) / sampling))
    taken, axes = np.linalg.eigh(pull @ pull.T)
    left, words = (1 - taken) ** 2, "delta method, with centres that move with the data"
    if errors == "untapered":
        left, words = (
            np.maximum(left, 1 - taken).clip(min=LEAST_VARIANCE),
            "inverse information, less the taper's part",
        )
    root = sampling[:, None] * root @ axes
    return replace(
        found, cov=root * left @ root.T + np.diag(found.mc_variance * np.ones(len(tau))), errors=words
    )

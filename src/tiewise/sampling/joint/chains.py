"""Gibbs chains over attributes and ties, and nearly independent draws from them."""

import math
from collections.abc import Callable

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.random import new_stream
from tiewise.errors import DegeneracyError
from tiewise.model.evaluator import grown
from tiewise.model.joint import JointModel
from tiewise.sampling.joint.configuration import Configuration
from tiewise.sampling.joint.updates import FAMILIES, Drawn, Law, Listed, draw_far, sweep_pairs, sweep_units
from tiewise.sampling.runner import SECONDS_TO_WAKE, Runner
from tiewise.sampling.sample import correlation_times
from tiewise.sampling.sampler import N_CHAINS

# Burn-in doubles until its second half spans this many correlation times.
FIRST_BURNIN, MOST_BURNIN, SETTLED = 16, 1024, 4
MOST_FAR_TIES = 20_000_000
PAIRS_AT_ONCE = UNITS_AT_ONCE = 1 << 18
NO_TAPER = np.zeros(0)


class Chain(Configuration):
    """``etas`` holds the linear predictors at which x and y were last drawn."""

    def __init__(
        self,
        model: JointModel,
        law: Law,
        effects: Floats | None,
        seed: np.random.SeedSequence,
        number: int = 0,
    ) -> None:
        super().__init__(model)
        self.number = number
        self.law, self.stream, self.etas = law, new_stream(seed), np.zeros_like(self.values)
        self._effects = np.zeros((model.n_sides, model.net.n_nodes)) if effects is None else effects
        self._offsets = model.near_offsets + model.near_pairs.of(self._effects.ravel())

    def run(self, sweeps: int, runner: Runner, shown: bool = True) -> Floats:
        """The statistics after each sweep.

        Far ties that nothing else depends on are drawn only at the end, and only if that is ``shown``.
        """
        model, seen = self.model, np.empty((sweeps, len(self.model.terms)))
        at_once = max(UNITS_AT_ONCE // model.net.n_nodes, 1) if model.has_outcomes_only else 1
        for done in range(0, sweeps, at_once):
            for variable in model.population.random:
                self._draw_units(variable, seen[done : done + at_once])
            if not model.has_outcomes_only:
                self._draw_near(runner)
                if model.far_ties_matter or (model.has_far_pairs and shown and done == sweeps - 1):
                    self._draw_far()
                seen[done] = self.statistics
            runner.check()
        return seen

    def _draw_units(self, variable: int, seen: Floats) -> None:
        kind = self.model.population.variables[variable]
        drawn = Drawn(variable, FAMILIES.index(kind.family), float(kind.scale))
        if not sweep_units(
            self.slopes(variable), self.state, self.law, drawn, self.stream, self.etas[variable], seen
        ):
            raise DegeneracyError(
                f"Simulated values of {kind.column!r} grow without bound, so the model cannot be normalised at "
                "these coefficients. Use a scaled spillover term, or recode the attribute as binary."
            )
        self.renew(variable)

    def _draw_near(self, runner: Runner) -> None:
        near, done = self.model.near, 0
        while done < len(near):
            piece = slice(done, min(done + PAIRS_AT_ONCE, len(near)))
            pairs = near[piece], self._offsets[piece], self.tied[piece]
            done += sweep_pairs(self.evaluator.program, self.state, self.law.coef, *pairs, self.stream)
            self.state = self.state if done == piece.stop else grown(self.state)
            runner.check()

    def _draw_far(self) -> None:
        model = self.model
        ends = (
            model.far_rows(self.values) @ self.law.coef
            + self._effects
            + model.population.offset_nonoverlap / 2
        )
        # Shrinking keeps the order of units whose degree decides their ties, and their odds finite.
        odds = np.exp(
            np.where(abs(ends) < 60, ends, np.sign(ends) * (60 + 15 * np.log(abs(ends) / 60 + 1e-300)))
        )
        order, start = np.argsort(-odds[-1], kind="stable"), self.stream.copy()
        drawn = np.empty((2 * len(self.far_ties) + model.net.n_nodes, 2), np.int32)
        given = odds[0], odds[-1], order, Listed(model.near, model.near_starts), model.net.directed
        while (count := draw_far(*given, self.stream, drawn)) > len(drawn):
            if count > MOST_FAR_TIES:
                raise DegeneracyError(
                    f"A draw has {count:,} ties between units that do not overlap; the limit is {MOST_FAR_TIES:,}. "
                    "Add edges(mode='alocal') with a low coefficient, or use fix_z_alocal=True."
                )
            drawn, self.stream[:] = np.empty((count, 2), np.int32), start
        self.set_far_ties(drawn[:count])

    @property
    def network(self) -> Network:
        return self.model.population.network_of(self.ties, self.values)


class JointDraws:
    """Chains that start at the data. ``interval`` and ``burnin`` count sweeps, each of which draws every variable.

    Attributes
    ----------
    settled
        False if burn-in reached its limit while the chains were still drifting or apart.
    """

    def __init__(
        self,
        model: JointModel,
        law: Law,
        effects: Floats | None,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None = None,
        burnin: int | None = None,
    ) -> None:
        self.runner, self.settled = runner, True
        self.chains = [Chain(model, law, effects, own, k) for k, own in enumerate(seed.spawn(N_CHAINS))]
        self._sweep_seconds = (len(model.near) + 4 * model.net.n_nodes) * SECONDS_TO_WAKE / 4000
        if burnin:
            self._each(lambda chain: chain.run(burnin, runner), burnin)
        exact = model.independent and not len(law.taper)
        adapted = 1 if exact or (interval and burnin is not None) else self._settle()
        self.interval = interval or adapted

    def _each[R](self, task: Callable[[Chain], R], sweeps: int, compiled: bool = False) -> list[R]:
        # Short sweeps spend their time in Python, where threads gain nothing.
        seconds = sweeps * self._sweep_seconds * (compiled or self._sweep_seconds >= SECONDS_TO_WAKE)
        return self.runner.advance(task, self.chains, seconds)

    def _settle(self) -> int:
        runner = self.runner

        def watch(chain: Chain) -> Floats:
            return chain.run(length, runner, shown=False)

        length, series = FIRST_BURNIN, np.zeros((N_CHAINS, 0, len(self.chains[0].statistics)))
        while True:
            self.runner.report(f"Burning in: {series.shape[1]:,} sweeps")
            series = np.concatenate([series, np.array(self._each(watch, length))], axis=1)
            length = series.shape[1]
            late = series[:, length // 2 :]
            # Far ties that were not drawn anew differ between chains, and say nothing about mixing.
            time = correlation_times(late[:, :, np.ptp(late, axis=1).any(axis=0)]).max(initial=1)
            self.settled = SETTLED * time <= length / 2
            if self.settled or length >= MOST_BURNIN:
                return min(math.ceil(time), MOST_BURNIN // 2 // SETTLED)

    def visit[R](self, count: int, look: Callable[[Chain], R]) -> list[R]:
        """What ``look`` makes of ``count`` draws, chain after chain."""
        interval, runner = self.interval, self.runner

        def run(chain: Chain) -> list[R]:
            seen = []
            for _ in range(chain.number, count, N_CHAINS):
                chain.run(interval, runner)
                seen.append(look(chain))
            return seen

        self.runner.report(f"Drawing {count:,} populations")
        return [item for part in self._each(run, count * interval // N_CHAINS + 1) for item in part]

    def observe[R](self, count: int, look: Callable[..., R]) -> list[R]:
        return self.visit(count, lambda chain: look(chain.network))

    def statistics(self, count: int) -> Floats:
        interval, runner = self.interval, self.runner
        if not self.chains[0].model.has_outcomes_only:
            return np.array(self.visit(count, lambda chain: chain.statistics))

        def run(chain: Chain) -> Floats:
            return chain.run(interval * len(range(chain.number, count, N_CHAINS)), runner)[
                interval - 1 :: interval
            ]

        runner.report(f"Drawing {count:,} populations")
        return np.vstack(self._each(run, count * interval // N_CHAINS + 1, compiled=True))

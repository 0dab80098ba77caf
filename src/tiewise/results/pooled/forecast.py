"""Run a temporal model forward, with each simulated wave as the past of the next."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.ids import locate
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.data.pool import carried
from tiewise.data.series import Series, filled, with_modelled
from tiewise.errors import DataError, listing
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.options import check_count
from tiewise.results.pooled.process import Temporal
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import Sampler
from tiewise.sampling.simulation import TRIAL_SIZE, Simulation
from tiewise.terms.reading import FormulaLike

Output = Literal["network", "stats"]
# A chain starts at the wave before, which is no draw from the model, and runs for this many correlation times.
BURNIN = 15


def rebound(process: Temporal, waves: Sequence[Network], times: Sequence[float], first: int) -> Model:
    """The model of other waves, from the place ``first`` on, with the levels of the fitted ones."""
    series, model = process.series, process.model
    other = Series.of_waves(waves, series.hindsight, times, series.suffix, series.parts[0].siblings, first)
    bound = Model.bind(other, model.formula, model.space.constraints)
    if bound.names != model.names:
        raise DataError(
            f"These waves give the coefficients {listing(bound.names)}, not {listing(model.names)}."
        )
    return bound


def continued(times: Sequence[float], count: int) -> tuple[float, ...]:
    """Times for ``count`` more waves, as far apart as the last two."""
    gap = times[-1] - times[-2] if len(times) > 1 else 1
    return (*times, *(times[-1] + gap * k for k in range(1, count + 1)))


class Paths:
    """Waves that follow ``known`` ones. The ``coming`` ones give each its nodes and attributes, and any ties that
    are not modelled: those of a node's first wave, and those that the constraints fix."""

    def __init__(
        self,
        process: Temporal,
        theta: Floats,
        known: Sequence[Network],
        coming: Sequence[Network],
        times: Sequence[float],
    ) -> None:
        self.process, self.theta, self.known, self.coming, self.times = process, theta, known, coming, times

    def draw(self, count: int, seed: np.random.SeedSequence, runner: Runner) -> list[list[Network]]:
        """``count`` paths. They share their first step's model, and its chains."""
        paths = [[*self.known] for _ in range(count)]
        for step, wave in enumerate(self.coming):
            runner.report(f"Simulating wave {len(self.known) + step + 1}")
            simulation = self._simulation(paths[0], wave, seed, runner)
            if step == 0 or not self.process.series.hindsight.lags:
                part = simulation.space.net.parts[0]  # type: ignore[attr-defined]
                drawn = [part.with_ties(ties) for ties in simulation.observe(count, lambda ties: ties)]
            else:
                burnin = None if simulation.is_direct else self._burnin(simulation)
                tasks = zip(paths, seed.spawn(count), strict=True)
                drawn = [self._next(path, wave, burnin, own, runner) for path, own in tasks]
            for path, part in zip(paths, drawn, strict=True):
                path.append(with_modelled(wave, part))
        return [path[len(self.known) :] for path in paths]

    def _model(self, path: Sequence[Network], wave: Network) -> Model:
        if path and not self.process.model.space.label:
            # Chains then start at the wave before, and know nothing of the ties that they are to predict.
            stayed = locate(path[-1].ids, wave.ids) >= 0
            stayers = wave if stayed.all() else wave.subnetwork(wave.ids[stayed])
            wave = with_modelled(wave, stayers.with_ties(carried(path[-1], path[-1].ties, stayers)))
        return rebound(self.process, [*path, wave], self.times[: len(path) + 1], len(path))

    def _simulation(
        self, path: Sequence[Network], wave: Network, seed: np.random.SeedSequence, runner: Runner
    ) -> Simulation:
        return Temporal(self._model(path, wave)).draws(self.theta, seed.spawn(1)[0], runner, None, None)

    @staticmethod
    def _burnin(simulation: Simulation) -> int:
        with simulation.explained():
            sampler = Sampler(simulation.space, simulation.seed, simulation.runner)
            sampler.aim(simulation.blocks, simulation.coef)
            sampler.sample(TRIAL_SIZE)
        return math.ceil(BURNIN * sampler.correlation_time)

    def _next(
        self,
        path: Sequence[Network],
        wave: Network,
        burnin: int | None,
        seed: np.random.SeedSequence,
        runner: Runner,
    ) -> Network:
        simulation = self._simulation(path, wave, seed, runner)
        if burnin is None:
            (ties,) = simulation.observe(1, lambda ties: ties)
        else:
            with simulation.explained():
                sampler = Sampler(simulation.space, simulation.seed, runner, n_chains=1)
                sampler.aim(simulation.blocks, simulation.coef, burnin // 2)
                ((ties,),) = sampler.observe(1, burnin // 2, lambda ties: ties)
        return simulation.space.net.parts[0].with_ties(ties)  # type: ignore[attr-defined]

    def result(
        self,
        nsim: int,
        output: Output,
        monitor: FormulaLike | None,
        seed: np.random.SeedSequence,
        runner: Runner,
    ) -> Any:
        check_choice("output", output, Output)
        check_count(nsim=nsim)
        if monitor is not None and output == "network":
            raise DataError("monitor= adds statistics to the output, so it needs output='stats'.")
        paths = self.draw(nsim, seed, runner)
        if output == "network":
            return paths
        frames = []
        for path in paths:
            model = rebound(self.process, [*self.known, *path], self.times, len(self.known))
            if monitor is not None:
                model = replace(model, blocks=model.blocks + Model.bind(model.net, monitor).blocks)
            rows = Evaluator(model.net, model.blocks).by_part(model.net.ties)  # type: ignore[attr-defined]
            frame = model.listed(rows).set_axis(model.net.labels)  # type: ignore[attr-defined]
            frames.append(frame.loc[:, ~frame.columns.duplicated()])
        return pd.concat(frames, keys=range(nsim), names=["draw", "wave"]).fillna(0)


def beyond(
    process: Temporal, theta: Floats, known: Sequence[Network], times: Sequence[float], steps: int
) -> Paths:
    """Further waves with the nodes and attributes of the last. Every dyad of them is simulated."""
    check_count(steps=steps)
    rule = process.series.hindsight.unknown
    whole = [filled(known[: t + 1], rule) for t in range(len(known))]
    whole = [wave.with_ties(wave.ties) for wave in whole]
    return Paths(process, theta, whole, [whole[-1]] * steps, continued(times, steps))

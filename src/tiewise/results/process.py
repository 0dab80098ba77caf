"""What a fit asks of its family. Every method of a fit is written against this."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Protocol, TypeVar

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.errors import DataError
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.options import check_count
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.reading import FormulaLike

R = TypeVar("R")
Output = Literal["network", "stats"]


class Draws(Protocol):
    """Nearly independent networks at given coefficients."""

    def observe(self, count: int, look: Callable[[Ints], R]) -> list[R]:
        """What ``look`` makes of each draw's ties."""

    def statistics(self, count: int) -> Floats:
        """The model's own statistics, one row a draw."""


class Process(Protocol):
    """A family's model of how a network comes about."""

    @property
    def family(self) -> str:
        """Its name in tables."""

    @property
    def model(self) -> Model: ...

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> Draws: ...


def simulate(
    process: Process,
    theta: Floats,
    nsim: int,
    output: Output,
    monitor: FormulaLike | None,
    *,
    interval: int | None,
    burnin: int | None,
    seed: Seed,
    n_jobs: int | None,
    progress: bool,
) -> list[Network] | pd.DataFrame:
    check_choice("output", output, Output)
    check_count(nsim=nsim, interval=interval)
    check_count(0, burnin=burnin)
    model = process.model
    if monitor is not None:
        if output == "network":
            raise DataError("monitor= adds statistics to the output, so it needs output='stats'.")
        model = replace(model, blocks=model.blocks + Model.bind(model.net, monitor).blocks)
    with Runner(n_jobs, progress) as runner:
        draws = process.draws(theta, seed_sequence(seed), runner, interval, burnin)
        if output == "network":
            return draws.observe(nsim, model.net.with_ties)
        if monitor is None and not any(block.curve for block in model.blocks):
            values = draws.statistics(nsim)
        else:
            values = np.array(draws.observe(nsim, Evaluator(model.net, model.blocks, fold=True).totals))
    frame = model.listed(values)
    return frame.loc[
        :, ~frame.columns.duplicated() | (np.arange(frame.shape[1]) < len(process.model.statistic_names))
    ]

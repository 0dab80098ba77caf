"""What a fit asks of its family. Every method of a fit is written against this."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.descriptions import panels
from tiewise.descriptions.overview import describe
from tiewise.descriptions.panels import Panel
from tiewise.descriptions.snapshot import Snapshot
from tiewise.display.document import Part
from tiewise.errors import DataError, NotApplicableError
from tiewise.estimators.nesting import is_nested
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.options import check_count
from tiewise.results import traces
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.reading import FormulaLike, as_formula, vocabulary_for
from tiewise.terms.statistics import Statistics

Output = Literal["network", "stats"]
# "conditionals" are tie probabilities given the rest of the network, and every effect that is built on them.
Ability = Literal["gof", "diagnostics", "predict", "conditionals", "averages", "refit", "compare"]


class Draws(Protocol):
    """Nearly independent networks at given coefficients."""

    def observe[R](self, count: int, look: Callable[[Ints], R]) -> list[R]:
        """What ``look`` makes of each draw's ties."""

    def statistics(self, count: int) -> Floats:
        """The model's own statistics, one row a draw."""


@dataclass(frozen=True)
class Process:
    """A family's model of how a network comes about.

    A family must give ``family`` (its name in tables) and :meth:`draws`. The other methods have defaults that
    need only those. One whose weights are exponential in its statistics starts from
    :class:`~tiewise.results.exponential.Exponential`. Mark it ``@saved_as(name)``, so that its fits can be
    saved: its fields are what rebuilds it.
    """

    model: Model
    family: ClassVar[str]
    variables: ClassVar[str] = "Dyads"
    # In standard deviations: simulated means this near the data's statistics are as good as on them.
    negligible_gap: ClassVar[float] = 0.1

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> Draws:
        raise NotImplementedError

    def spacing(self, correlation_time: float) -> tuple[int | None, int | None]:
        """An interval and a burn-in for checks and predictions, if what the fit measured can spare a trial run."""
        return None, None

    def monitored(self, draws: Draws, blocks: Sequence[Statistics], count: int) -> Floats:
        """The statistics of these blocks, one row a draw."""
        return np.array(draws.observe(count, Evaluator(self.model.net, blocks, fold=True).totals))

    @property
    def independent(self) -> bool:
        """Whether the dyads are."""
        return self.model.independent

    def tapering(self) -> pd.DataFrame:
        return pd.DataFrame(columns=["tau", "centre", "r"], dtype=float)

    def obstacle(self, ability: Ability) -> str:
        """Why this family cannot do something, and what to do instead. It is empty if the family can."""
        if ability == "conditionals":
            return (
                f"In this family ({self.family}), a tie's probability given the rest of the network has no closed "
                "form. predict() simulates tie probabilities instead."
            )
        if ability == "refit":
            return (
                f"This family ({self.family}) cannot be fitted with dyads held out. Compare by gof() instead."
            )
        return ""

    def require(self, ability: Ability) -> None:
        if reason := self.obstacle(ability):
            raise NotApplicableError(reason)

    def mismatch(self, other: Process) -> str:
        """Why this family's likelihood is not on the scale of another's for the same data, if it is not."""
        return ""

    def factors(self, theta: Floats) -> list[tuple[Model, Floats]]:
        """The models whose likelihoods multiply to this one's, each with its parameters."""
        return [(self.model, theta)]

    def nested_in(self, theta: Floats, other: Process, other_theta: Floats) -> bool:
        """Whether this model is a special case of another of the same data."""
        inner, outer = self.factors(theta), other.factors(other_theta)
        return len(inner) == len(outer) and all(is_nested(*a, *b) for a, b in zip(inner, outer, strict=True))

    @property
    def intercepts(self) -> Flags:
        """Which coefficients set an overall level. Each goes with most others, and that is no collinearity."""
        return np.array([bool(re.search(r"(^|~)(edges|sum)$", name)) for name in self.model.names], bool)

    def colour(self) -> str | None:
        """The node attribute that drawings should show, if the model is of one."""
        return None

    def overview(self) -> list[Part]:
        """The data, as a report describes them."""
        return describe(self.model.net).overview()

    def snapshot(self, draw: Any) -> Snapshot:
        """A draw as panels see it. Override this where a draw is more than ties."""
        return Snapshot(self.model.net, draw)

    def observations[R](
        self,
        theta: Floats,
        count: int,
        look: Callable[[Any], R],
        seed: np.random.SeedSequence,
        runner: Runner,
    ) -> list[R]:
        """What ``look`` makes of the data, as a draw: once, or ``count`` times if part of them is imputed."""
        return [look(self.model.net.ties)]

    def panels(self, theta: Floats) -> dict[str, Panel]:
        """Every panel that goodness of fit offers by name. ``"model"`` holds the model's own statistics."""
        net, blocks = self.model.net, self.model.at(theta).blocks
        return {**panels.standard_panels(net), "model": panels.of_statistics("Model statistics", net, blocks)}

    def usual_panels(self) -> list[str]:
        """Those shown by default, beside ``"model"``."""
        return panels.usual_panels(self.model.net)

    def panel_of(self, terms: Sequence[Any]) -> Panel:
        """The panel of other terms. Each is a term, a formula or a parsed tree, as ``as_formula`` takes them."""
        net = self.model.net
        blocks = [block for term in terms for block in as_formula(term, vocabulary_for(net)).blocks(net)]
        return panels.of_statistics("Other statistics", net, blocks)

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> traces.Trace:
        """A fresh sample for diagnostics, of effective size ``size``, of the statistics that estimation matches."""
        panel, (free_seed, given_seed) = self.panels(theta)["model"], seed.spawn(2)

        def look(draw: Any) -> Floats:
            return panel.count(self.snapshot(draw))

        free = self.draws(theta, free_seed, runner, None, None).observe(size, look)
        given = self.observations(theta, size, look, given_seed, runner)
        trace = traces.of_independent(panel.labels or [], np.array(free), np.array(given))
        return trace.estimated(self.model, theta)

    def refit(self, net: Network, theta: Floats, settings: Mapping[str, Any], seed: int, n_jobs: int) -> Any:
        """The same model fitted from ``theta`` to a network with more dyads unobserved, for prediction only."""
        raise NotImplementedError

    def penalty(self, theta: Floats) -> Callable[[Floats], Floats] | None:
        """What the log-weight of a network loses, if anything, as a function of rows of its statistics."""
        return None


def check_simulation(
    nsim: int, output: Output, monitor: FormulaLike | None, interval: int | None, burnin: int | None
) -> None:
    check_choice("output", output, Output)
    check_count(nsim=nsim, interval=interval)
    check_count(0, burnin=burnin)
    if monitor is not None and output == "network":
        raise DataError("monitor= adds statistics to the output, so it needs output='stats'.")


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
    check_simulation(nsim, output, monitor, interval, burnin)
    model = process.model
    if monitor is not None:
        model = replace(model, blocks=model.blocks + model.bind(model.net, monitor).blocks)
    with Runner(n_jobs, progress) as runner:
        draws = process.draws(theta, seed_sequence(seed), runner, interval, burnin)
        if output == "network":
            return draws.observe(nsim, model.net.with_ties)
        if monitor is None and not any(block.curve for block in model.blocks):
            values = draws.statistics(nsim)
        else:
            values = process.monitored(draws, model.blocks, nsim)
    frame = model.listed(values)
    return frame.loc[
        :, ~frame.columns.duplicated() | (np.arange(frame.shape[1]) < len(process.model.statistic_names))
    ]

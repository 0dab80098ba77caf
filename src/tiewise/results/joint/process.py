"""The process behind a joint fit: its draws are networks that carry their own x and y."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats
from tiewise.data.network import Network
from tiewise.data.storage import saved_as
from tiewise.descriptions import panels
from tiewise.descriptions.panels import Panel
from tiewise.descriptions.snapshot import Snapshot
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.model.joint import JointModel
from tiewise.results import traces
from tiewise.results.process import Ability, Output, Process, check_simulation
from tiewise.sampling.joint.chains import MOST_BURNIN, NO_TAPER, Chain, JointDraws
from tiewise.sampling.joint.configuration import Configuration
from tiewise.sampling.joint.normalising import why_not_normalisable
from tiewise.sampling.joint.updates import Law
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import Sample
from tiewise.sampling.sampler import N_CHAINS
from tiewise.terms.joint.population import Population, X, Y
from tiewise.terms.reading import FormulaLike

N_BINS = 10
INTERCEPTS = ("attribute_x", "attribute_y", "edges")


@saved_as("joint process")
@dataclass(frozen=True)
class Joint(Process):
    """A joint model, with what a fit found beside its coefficients.

    Attributes
    ----------
    effects
        Those of ``degrees``, by (side, unit).
    bias, shrunk
        From a bootstrap. Draws are then made at the coefficients less their bias and at the shrunk effects, since
        those at the estimate itself would have more uneven degrees than the data.
    """

    model: JointModel
    effects: Floats | None = None
    bias: Floats | None = None
    shrunk: Floats | None = None
    family = "Joint model"
    variables = "The random variables"
    # A pseudo-likelihood estimate does not match the statistics, even where the model is right.
    negligible_gap = 1.5

    @property
    def corrected(self) -> Self:
        """The process to draw from at coefficients that are without bias."""
        return replace(
            self, effects=self.effects if self.shrunk is None else self.shrunk, bias=None, shrunk=None
        )

    def law(self, theta: Floats) -> Law:
        return Law(np.array(theta, float), NO_TAPER, NO_TAPER)

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
    ) -> JointDraws:
        if self.bias is not None:
            return self.corrected.draws(theta - self.bias, seed, runner, interval, burnin)
        if reason := why_not_normalisable(self.model, theta):
            coef = pd.Series(theta, self.model.names)
            raise DegeneracyError(
                f"The model cannot be normalised, so nothing can be drawn from it: {reason}.", coef
            )
        return JointDraws(self.model, self.law(theta), self.effects, seed, runner, interval, burnin)

    def simulate(
        self,
        theta: Floats,
        nsim: int,
        output: Output,
        monitor: FormulaLike | None,
        interval: int | None,
        burnin: int | None,
        seed: np.random.SeedSequence,
        runner: Runner,
    ) -> list[Network] | pd.DataFrame:
        check_simulation(nsim, output, monitor, interval, burnin)
        others = None if monitor is None else JointModel.of(self.model.population, monitor)
        draws = self.draws(theta, seed, runner, interval, burnin)
        if not draws.settled and burnin is None:
            raise ConvergenceError(
                f"After {MOST_BURNIN:,} sweeps the chains were still drifting or apart, so the model may be "
                "degenerate. Give burnin= and interval=, in sweeps, to draw from them all the same."
            )
        if output == "network":
            found: Any = draws.observe(nsim, lambda net: net)
        elif others is None:
            found = self.model.listed(draws.statistics(nsim))
        else:

            def look(chain: Chain) -> Floats:
                return np.append(chain.statistics, others.changed(net=chain.network).observed)

            found = replace(self.model, blocks=self.model.blocks + others.blocks).listed(
                np.array(draws.visit(nsim, look))
            )
            found = found.loc[:, ~found.columns.duplicated()]
        return found

    def obstacle(self, ability: Ability) -> str:
        if ability == "conditionals":
            return (
                "A joint model's terms act on outcomes as well as on ties, so they have no one effect on a tie's "
                "probability. Use spillover() for effects on outcomes, and predict() for conditional means."
            )
        if ability == "compare" and (self.model.has_degrees or not self.model.independent):
            return (
                "AIC and the likelihood-ratio test do not hold for a joint model with dependence or `degrees`. Test "
                "a term by its own z value, or fit a binary outcome on fixed ties with tw.alaam."
            )
        return super().obstacle(ability)

    def mismatch(self, other: Process) -> str:
        ours, theirs = self.model.population, getattr(other.model, "population", None)
        if theirs is None or not ours.has_same_random_part(theirs):
            return (
                "its likelihood is of other random variables than model 1's: other outcomes, or other ties."
            )
        return ""

    def nested_in(self, theta: Floats, other: Process, other_theta: Floats) -> bool:
        """With fixed ties by the span of the slopes, and otherwise by the terms' names."""
        assert isinstance(other, Joint)
        population = self.model.population
        if not population.fix_z:
            same_offset = population.offset_nonoverlap == other.model.population.offset_nonoverlap
            return same_offset and set(self.model.names) <= set(other.model.names)
        inner, outer = (
            np.vstack([Configuration(model).unit_rows(v)[order] for v in population.random])
            for model in (self.model, other.model)
            for order in [model.net.positions(population.net.ids)]
        )
        return bool(
            np.allclose(outer @ np.linalg.lstsq(outer, inner)[0], inner, atol=1e-7 * np.abs(inner).max())
        )

    @property
    def intercepts(self) -> Flags:
        return np.array([name.split("(")[0].strip() in INTERCEPTS for name in self.model.names], bool)

    def colour(self) -> str | None:
        return self.model.population.y.column

    def snapshot(self, draw: Network) -> Snapshot:
        return Snapshot(self.model.net, draw.ties, draw)

    def observations[R](
        self,
        theta: Floats,
        count: int,
        look: Callable[[Any], R],
        seed: np.random.SeedSequence,
        runner: Runner,
    ) -> list[R]:
        return [look(self.model.net)]

    def panels(self, theta: Floats) -> dict[str, Panel]:
        population = self.model.population
        return {
            **panels.standard_panels(self.model.net),
            **{"xy"[variable]: _distribution(population, variable) for variable in population.random},
            **({} if population.x.column is None else _spillover_degrees(population)),
            "model": _of_statistics("Model statistics", self.model),
        }

    def usual_panels(self) -> list[str]:
        population = self.model.population
        of_ties = [] if population.fix_z else [*panels.degree_counts(population.net), "espartners"]
        spillover = [] if population.x.column is None else ["spillover_out", "spillover_in"]
        return [*("xy"[variable] for variable in population.random), *of_ties, *spillover]

    def panel_of(self, terms: Sequence[Any]) -> Panel:
        first, *rest = map(JointModel.read, terms)
        return _of_statistics("Other statistics", JointModel.of(self.model.population, sum(rest, first)))

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> traces.Trace:
        draws = self.draws(theta, seed, runner, None, None)
        rows = draws.statistics(size // N_CHAINS * N_CHAINS).reshape(N_CHAINS, -1, len(theta))
        proposals = draws.interval * self.model.n_random
        return traces.Trace(self.model.names, Sample(rows, proposals), Sample.exactly(self.model.observed))


def _of_statistics(title: str, model: JointModel) -> Panel:
    return Panel(title, lambda seen: model.changed(net=seen.network).observed, model.names)


def _distribution(population: Population, variable: int) -> Panel:
    """Counts of each value, or of each tenth of the observed values if there are many."""
    kind, title = population.variables[variable], ("Predictor", "Outcome")[variable]
    observed = population.values[variable] * kind.scale
    if kind.family != "normal" and observed.max() <= 4 * N_BINS:
        cuts = np.arange(1, 2 if kind.family == "binomial" else observed.max() + 2)
        labels = [f"{k}{'+' * (k == len(cuts) and kind.family == 'poisson')}" for k in range(len(cuts) + 1)]
    else:
        cuts = np.unique(np.quantile(observed, np.arange(1, N_BINS) / N_BINS))
        labels = [f"<{cuts[0]:.4g}", *(f"{cut:.4g}+" for cut in cuts)]

    def count(seen: Snapshot) -> Floats:
        values = population.values_of(seen.network)[variable] * kind.scale
        return np.bincount(np.searchsorted(cuts, values, side="right"), minlength=len(labels))

    return Panel(f"{title} distribution", count, labels, "units", str(kind.column), "units with the value {}")


def _spillover_degrees(population: Population) -> dict[str, Panel]:
    """Local ties from units of high x to units of high y, for each such unit that overlaps with one of the others."""
    n, overlap = population.net.n_nodes, population.neighbourhoods.overlap
    means = population.values.mean(axis=1, keepdims=True)

    def panel(end: int, words: str) -> Panel:
        def count(seen: Snapshot) -> Floats:
            high = population.values_of(seen.network) > means
            ties = seen.ties[population.overlaps(seen.ties)]
            ties = ties if population.net.directed else np.vstack([ties, ties[:, ::-1]])
            ties = ties[high[X][ties[:, 0]] & high[Y][ties[:, 1]]]
            exposed = high[end] & (overlap.sums(high[1 - end] * 1.0) > high[1 - end])
            return np.bincount(np.bincount(ties[:, end], minlength=n)[exposed], minlength=1)

        return Panel(words.capitalize(), count, None, "units", words.capitalize(), f"units of {words} {{}}")

    return {
        "spillover_out": panel(X, "spillover out-degree"),
        "spillover_in": panel(Y, "spillover in-degree"),
    }

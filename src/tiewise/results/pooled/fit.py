"""What a fit to several networks can do beyond any other fit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.data.pool import Pool, carried
from tiewise.data.storage import saved_as
from tiewise.descriptions.drawing import draw
from tiewise.errors import DataError, NotApplicableError
from tiewise.io import as_network
from tiewise.model.dyads import all_dyads
from tiewise.options import check_between, check_count
from tiewise.results import predictions
from tiewise.results.contrasts import Contrast
from tiewise.results.fit import Fit
from tiewise.results.pooled import forecast, residuals, sides
from tiewise.results.pooled.audit import Audit
from tiewise.results.pooled.process import Pooled, Temporal
from tiewise.results.pooled.validation import Validation
from tiewise.results.process import Output
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.reading import FormulaLike
lazy from tiewise.display.plots.canvas import Figure

Intervals = Literal["wald", "percentile"]
Scope = Literal["tie", "dyad", "node"]


def unpooled(simulated: Any) -> Any:
    """Simulated pools as lists of networks. Anything else passes through."""
    if isinstance(simulated, list) and isinstance(simulated[0], Pool):
        return [[part.plain() for part in pool.parts] for pool in simulated]
    return simulated


@saved_as("pooled fit")
class PooledFit(Fit):
    """A fit to several networks. A simulated draw is a list of networks, and a dyad is given as ``(source,
    target)`` for every network that has it, or as ``(source, target, network)``."""

    process: Pooled

    def simulate(self, *args: Any, **options: Any) -> Any:
        """As for any fit. Each draw is a list of networks, and its statistics are their sums."""
        return unpooled(super().simulate(*args, **options))

    def predict_jointly(self, dyads: Iterable[Any]) -> pd.DataFrame:
        """The probability of each state of up to 12 dyads given the rest, in every network that has them all."""
        pool, wanted = self.process.pool, list(dyads)
        chosen = predictions.chosen_dyads(pool, wanted, None)
        frames = [
            predictions.jointly(self, chosen[rows]).assign(**{pool.unit: label})
            for label, (rows, _) in zip(pool.labels, pool.dealt(chosen), strict=True)
            if len(rows) == len(wanted)
        ]
        if not frames:
            raise DataError(f"No one {pool.unit} has all these dyads.")
        return pd.concat(frames, ignore_index=True)

    def marginal_effects(self, level: float = 0.95, *, progress: bool = True) -> pd.DataFrame:
        """As for any fit. A term in ``Form`` is averaged over the dyads without a tie in the wave before, and one in
        ``Persist`` or ``Diss`` over those with one. For ``Diss`` the effect is on the probability that a tie ends."""
        return sides.marginal_effects(self, lambda fit: fit.marginal_effects(level, progress=progress))

    def moderation(self, term: str, by: str, *args: Any, **options: Any) -> Contrast:
        """As for any fit, over the dyads that :meth:`marginal_effects` takes for the term."""
        return sides.on_side(self, dict(sides.sides(self)).get(term, "whole")).moderation(
            term, by, *args, **options
        )

    def gof_by_network(
        self,
        formula: FormulaLike | None = None,
        nsim: int = 100,
        *,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> residuals.Residuals:
        """Pearson residuals of the model's statistics, or of those of ``formula``, for each network or wave."""
        with Runner(n_jobs, progress) as runner:
            theta, root = self.estimate.theta, seed_sequence(seed)
            return residuals.by_network(self.process, theta, formula, nsim, root, runner)

    def draw(
        self, color: str | None = None, nsim: int = 1, *, labels: bool | str | None = None, **run: Any
    ) -> Figure:
        """The last network beside ``nsim`` simulations of it."""
        check_count(0, nsim=nsim)
        last = self.process.pool.parts[-1]
        networks = {f"Observed {last.title}": last.plain()}
        for k, drawn in enumerate(self.simulate(nsim, **run) if nsim else (), 1):
            networks["Simulated" + f" {k}" * (nsim > 1)] = drawn[-1]
        return draw(
            {f"{name}: {net.n_edges:,} ties": net for name, net in networks.items()}, color, labels=labels
        )


@saved_as("panel fit")
class PanelFit(PooledFit):
    """A fit to the waves of a panel, which are numbered from 1."""

    process: Temporal

    def audit(self) -> Audit:
        """The checks of :func:`tiewise.audit`, under this model's lags and constraints."""
        return Audit(self.process.series, self.process.model.space)

    @property
    def resamples(self) -> pd.DataFrame:
        """The temporal bootstrap's usable refits, one a row."""
        if self.estimate.replicates is None:
            raise NotApplicableError(
                "This fit did not resample its waves. Use btergm(..., errors='bootstrap')."
            )
        return pd.DataFrame(self.estimate.replicates, columns=self.coef.index[self.free], copy=True)

    def confint(self, level: float = 0.95, method: Intervals = "wald") -> pd.DataFrame:
        """Intervals, as the columns ``lower`` and ``upper``. ``"percentile"`` gives the quantiles of the temporal
        bootstrap, as R's btergm does. Those cover less often than they claim."""
        check_choice("method", method, Intervals)
        if method == "wald":
            return super().confint(level)
        check_between(0, 1, level=level)
        ends = self.resamples.quantile([(1 - level) / 2, (1 + level) / 2]).T
        return ends.set_axis(["lower", "upper"], axis=1).reindex(self.coef.index)

    def simulate(
        self,
        nsim: int = 1,
        output: Output = "network",
        monitor: FormulaLike | None = None,
        *,
        recursive: bool = False,
        **options: Any,
    ) -> Any:
        """Draw the modelled waves. A draw is a list of networks; the other arguments are those of any fit.

        By default each wave is drawn given the observed ones before it, among the nodes that are modelled, and
        statistics are summed over the waves. With ``recursive``, each is drawn given the simulated ones before
        it, and statistics have a row for each draw and wave.
        """
        if not recursive:
            return super().simulate(nsim, output, monitor, **options)
        series = self.process.series
        known, coming = series.waves[: series.hindsight.depth], series.waves[series.hindsight.depth :]
        paths = forecast.Paths(self.process, self.estimate.theta, known, coming, series.times)
        return _run(paths, nsim, output, monitor, **options)

    def forecast(
        self,
        steps: int = 1,
        nsim: int = 100,
        output: Output = "network",
        monitor: FormulaLike | None = None,
        **run: Any,
    ) -> Any:
        """Simulate the waves after the last, which keep its nodes and attributes.

        It returns ``nsim`` lists of ``steps`` networks, or statistics with a row for each draw and wave. The
        coefficients are held at their estimates. ``seed``, ``n_jobs`` and ``progress`` are as elsewhere.

        >>> fit = tw.tergm(tw.datasets.load("samplk"), "Form(~edges) + Persist(~edges)")
        >>> fit.forecast(2, nsim=5, output="stats", seed=1).shape
        (10, 2)
        """
        series = self.process.series
        paths = forecast.beyond(self.process, self.estimate.theta, series.waves, series.times, steps)
        return _run(paths, nsim, output, monitor, **run)

    def validate(
        self,
        later: Any,
        *,
        recursive: bool = False,
        nsim: int = 200,
        times: Sequence[float] | None = None,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Validation:
        """Predict the waves that follow the fitted ones, and compare with what was observed.

        Parameters
        ----------
        later
            The next wave, or a list of the next ones. Their nodes and attributes are used, but not their ties.
        recursive
            Whether each is predicted from simulated waves before it, instead of the observed ones.
        times
            When they were observed. By default the last gap repeats.

        Examples
        --------
        >>> waves = tw.datasets.load("samplk")
        >>> tw.btergm(waves[:2], "edges + memory").validate(waves[2]).to_frame()["ties"].to_dict()
        {'all': 56, 'formation': 16, 'persistence': 40}
        """
        series, theta = self.process.series, self.estimate.theta
        coming = [*map(as_network, later if isinstance(later, list | tuple) else [later])]
        if not coming:
            raise DataError("Give at least one later wave.")
        when = forecast.continued(series.times, len(coming)) if times is None else (*series.times, *times)
        model = forecast.rebound(self.process, [*series.waves, *coming], when, len(series.waves))
        pool, dyads = cast(Pool, model.net), all_dyads(model.net)
        dyads = dyads[model.space.is_free(dyads) & ~pool.is_among(dyads, pool.unobserved)]

        def among(networks: Sequence[Network]) -> Any:
            ties = [carried(net, net.ties, part) for net, part in zip(networks, pool.parts, strict=True)]
            return pool.is_among(dyads, pool.united(ties))

        check_count(nsim=nsim)
        with Runner(n_jobs, progress) as runner:
            held_out, root = replace(self, process=Temporal(model)), seed_sequence(seed)
            if recursive:
                paths = forecast.Paths(self.process, theta, series.waves, coming, when).draw(
                    nsim, root, runner
                )
                p = sum(map(among, paths)) / nsim
            elif model.independent:
                p = predictions.conditional(held_out, dyads, None)["p"].to_numpy()
            else:
                p = predictions.simulated(
                    held_out, dyads, held_out.process.draws(theta, root, runner, None, None), nsim
                )
        before = [series.waves[-1], *([series.waves[-1]] * (len(coming) - 1) if recursive else coming[:-1])]
        return Validation(
            pool.named(dyads).assign(p=p, tied=among(coming), tied_before=among(before)), recursive
        )

    def interpret(self, i: Any, j: Any, type: Scope = "tie", wave: int | None = None) -> pd.DataFrame:
        """Probabilities given the rest of a wave and its past, for one wave or all that are modelled.

        ``"tie"`` is that of a tie from ``i`` to ``j``. ``"dyad"`` gives the four states of that tie and its opposite,
        and ``"node"`` every state of the ties from ``i`` to the nodes in the list ``j``.

        >>> tw.btergm(tw.datasets.load("samplk"), "edges + memory").interpret(1, 2).round(3)
           source  target  wave      p
        0       1       2     2  0.076
        1       1       2     3  0.670
        """
        check_choice("type", type, Scope)
        others = list(j) if isinstance(j, list | range | np.ndarray | pd.Index | pd.Series) else [j]
        pairs = [(i, other) for other in others]
        if type == "dyad" and self.network.directed:
            pairs += [(other, i) for other in others]
        dyads = pairs if wave is None else [(*pair, wave) for pair in pairs]
        return self.predict(dyads, conditional=True) if type == "tie" else self.predict_jointly(dyads)


def _run(
    paths: forecast.Paths,
    nsim: int,
    output: Output,
    monitor: FormulaLike | None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Any:
    with Runner(n_jobs, progress) as runner:
        return paths.result(nsim, output, monitor, seed_sequence(seed), runner)

"""The result of fitting any model."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from tiewise.data import storage
from tiewise.data.paths import FilePath
from tiewise.descriptions.drawing import draw
from tiewise.descriptions.panels import Features
from tiewise.display.document import write_page
from tiewise.errors import DataError
from tiewise.options import check_count
from tiewise.results import effects, predictions, process, summary
from tiewise.results.contrasts import Contrast, moderation
from tiewise.results.diagnostics import Diagnostics, diagnose
from tiewise.results.goodness import GoodnessOfFit, goodness_of_fit
from tiewise.results.record import Record
from tiewise.results.report import Report, report
from tiewise.results.summary import Summary
from tiewise.results.tables import Scale, table
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.reading import FormulaLike
lazy from tiewise.display.plots.canvas import Figure


@storage.saved_as("fit")
class Fit(Record):
    """A fitted model. See :class:`~tiewise.results.record.Record` for its numbers."""

    def summary(self) -> Summary:
        """The table of coefficients, with the measures of fit and anything that a reader should know."""
        return summary.summarise(self)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def save(self, path: FilePath) -> None:
        """Write the fit, with its data, settings and seed, to one file for :func:`tiewise.load`."""
        storage.write(self, path)

    def simulate(
        self,
        nsim: int = 1,
        output: process.Output = "network",
        monitor: FormulaLike | None = None,
        *,
        interval: int | None = None,
        burnin: int | None = None,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Any:
        """Draw networks from the fitted model. The arguments are those of :func:`tiewise.simulate`."""
        return process.simulate(
            self.process,
            self.estimate.theta,
            nsim,
            output,
            monitor,
            interval=interval,
            burnin=burnin,
            seed=seed,
            n_jobs=n_jobs,
            progress=progress,
        )

    def diagnostics(
        self,
        size: int = 500,
        *,
        gof: bool | GoodnessOfFit = True,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Diagnostics:
        """Check support in the data, degeneracy, mixing, moments and fit, on a fresh sample at the estimate.

        Parameters
        ----------
        size
            The effective size of that sample.
        gof
            Whether to check the fit too, or the result of :meth:`gof` to judge it by.

        Examples
        --------
        >>> tw.ergm(samplike, "edges + mutual", seed=1).diagnostics(seed=1).converged
        True
        """
        with Runner(n_jobs, progress) as runner:
            return diagnose(self, size, gof, seed_sequence(seed), runner)

    def gof(
        self,
        formula: Features | None = None,
        nsim: int = 100,
        *,
        networks: Sequence[Any] | None = None,
        interval: int | None = None,
        burnin: int | None = None,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> GoodnessOfFit:
        """Compare the observed network with networks simulated from the fit.

        Parameters
        ----------
        formula
            Panels and terms, as in ``"idegree + espartners + distance + ttriple - model"``; or a function of a
            network, a dict of such functions, or a list of any of these. The default is the degrees, shared
            partners, distances and triad census. The model's own statistics are added unless taken away.
        networks
            Simulations of your own, to use instead.
        interval, burnin
            As in :func:`tiewise.simulate`.

        Examples
        --------
        >>> tw.ergm(mesa, "edges").gof("espartners", seed=1).failed
        ['espartners']
        """
        with Runner(n_jobs, progress) as runner:
            theta, root = self.estimate.theta, seed_sequence(seed)
            if interval is None and burnin is None:
                interval, burnin = self.process.spacing(self.estimate.correlation_time)
            return goodness_of_fit(
                self.process, theta, formula, nsim, root, runner, interval, burnin, networks
            )

    def predict(
        self,
        dyads: Iterable[Any] | None = None,
        *,
        node: Any = None,
        sample: int | None = None,
        conditional: bool | None = None,
        level: float | None = None,
        nsim: int = 1000,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Tie probabilities, as a frame of ``source``, ``target`` and ``p``.

        Parameters
        ----------
        dyads, node, sample
            Pairs of ids, the id of a node whose dyads are wanted, or a number of random dyads. The default is
            every dyad, up to 50 million of them.
        conditional
            ``True`` holds the rest of the network as observed, with unobserved dyads absent. ``False`` averages
            over ``nsim`` simulated networks. The default is ``True`` wherever the model allows it.
        level
            Such as 0.95, to add ``se``, ``lower`` and ``upper`` to conditional probabilities.
        seed
            For samples and simulated probabilities. The default is the fit's own, so that one fit gives one answer.

        Examples
        --------
        >>> tw.ergm(mesa, "edges + nodematch('Grade')").predict([(1, 2), (1, 3)]).round(4)
           source  target       p
        0       1       2  0.0391
        1       1       3  0.0024
        """
        self.process.require("predict")
        chosen = predictions.chosen_dyads(
            self.network, dyads, node, sample, self.seed if seed is None else seed
        )
        return self._predicted(chosen, conditional, level, nsim, seed, n_jobs, progress)

    def _predicted(
        self,
        wanted: Any,
        conditional: bool | None,
        level: float | None,
        nsim: int,
        seed: Seed,
        n_jobs: int | None,
        progress: bool,
    ) -> pd.DataFrame:
        """A family that predicts something else overrides the three members below."""
        if conditional or (self._has_conditionals and (conditional is None or self.dyad_independent)):
            return self._conditional(wanted, level)
        if level is not None:
            raise DataError("level= gives intervals for conditional predictions only.")
        check_count(nsim=nsim)
        with Runner(n_jobs, progress) as runner:
            root = seed_sequence(self.seed if seed is None else seed)
            spacing = self.process.spacing(self.estimate.correlation_time)
            return self._simulated(
                wanted, self.process.draws(self.estimate.theta, root, runner, *spacing), nsim
            )

    @property
    def _has_conditionals(self) -> bool:
        return not self.process.obstacle("conditionals")

    def _conditional(self, wanted: Any, level: float | None) -> pd.DataFrame:
        return predictions.conditional(self, wanted, level)

    def _simulated(self, wanted: Any, draws: Any, nsim: int) -> pd.DataFrame:
        return self.network.named(wanted).assign(p=predictions.simulated(self, wanted, draws, nsim))

    def probability(self, scenarios: predictions.Scenarios, level: float = 0.95) -> pd.DataFrame:
        """The probability of a tie described by its change statistics, with its standard error and interval.

        ``scenarios`` maps coefficient names to values, and lists of values are crossed. It may also be a list of
        such maps, or a frame. What is left out is 0, except that ``edges`` is 1.

        >>> fit = tw.ergm(samplike, "edges + nodematch('group')")
        >>> fit.probability({"nodematch.group": [0, 1]})["p"].round(3).tolist()
        [0.119, 0.656]
        """
        return predictions.of_scenarios(self, scenarios, level)

    def predict_jointly(self, dyads: Iterable[Any]) -> pd.DataFrame:
        """The probability of each state of up to 12 dyads, such as a pair's two ties or a node's ties, given the
        rest of the network.

        >>> fit = tw.ergm(flomarriage, "edges")
        >>> fit.predict_jointly([(9, 15), (9, 10)])["p"].round(3).tolist()
        [0.694, 0.139, 0.139, 0.028]
        """
        return predictions.jointly(self, predictions.chosen_dyads(self.network, list(dyads), None))

    def marginal_effects(self, level: float = 0.95, *, progress: bool = True) -> pd.DataFrame:
        """Each term's effect on the probability of a tie, averaged over the dyads, given the rest of the network.

        Returns
        -------
        DataFrame
            ``ame`` is the derivative in the term's change statistic, with ``se``, ``z``, ``p``, ``lower`` and
            ``upper`` by the full delta method. ``discrete`` and ``discrete_se`` are for going from 0 to 1, where
            the change statistic takes no other values. ``baseline`` is the density, and ``relative`` is ``ame``
            as a multiple of it. ``attrs["dyads"]`` says which dyads were averaged over.

        Examples
        --------
        >>> fit = tw.ergm(mesa, "edges + nodematch('Grade') + nodematch('Sex') + nodecov('Grade')")
        >>> fit.marginal_effects().loc["nodematch.Grade", ["ame", "discrete", "baseline"]].round(5).tolist()
        [0.02759, 0.0403, 0.00971]
        """
        with Runner(1, progress) as runner:
            return effects.marginal_effects(self, level, runner)

    def moderation(
        self,
        term: str,
        by: str,
        at: Sequence[float] | None = None,
        *,
        interaction: str | None = None,
        level: float = 0.95,
    ) -> Contrast:
        """A term's average marginal effect at several values of another, and the differences between them.

        Parameters
        ----------
        term, by
            Names of coefficients.
        at
            Values of the change statistic of ``by``. The default is all if there are up to six, and otherwise
            the mean and a standard deviation to either side.
        interaction
            The coefficient of their product, if it is not named ``term:by``.

        Examples
        --------
        >>> fit = tw.ergm(mesa, "edges + nodematch('Sex') * nodematch('Grade')")
        >>> fit.moderation("nodematch.Sex", by="nodematch.Grade").to_frame().index.tolist()
        ['at 0', 'at 1', '1 minus 0']
        """
        with Runner(1, True) as runner:
            return moderation(self, term, by, at, interaction, level, runner)

    def plot(self, scale: Scale = "coef", level: float = 0.95) -> Figure:
        """Coefficients, ``"odds"`` ratios or average marginal effects (``"ame"``), with their intervals."""
        return table(self, scale=scale, level=level).plot()

    def draw(
        self,
        color: str | None = None,
        nsim: int = 1,
        *,
        labels: bool | str | None = None,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Figure:
        """The observed network beside ``nsim`` simulated ones, as :func:`tiewise.draw` draws them."""
        check_count(0, nsim=nsim)
        color = color or self.process.colour()
        networks = {"Observed": self.network}
        if nsim:
            with Runner(n_jobs, progress) as runner:
                draws = self.process.draws(self.estimate.theta, seed_sequence(seed), runner, None, None)
                drawn = draws.observe(nsim, lambda each: self.process.snapshot(each).network)
            networks |= {"Simulated" + f" {k}" * (nsim > 1): net for k, net in enumerate(drawn, 1)}
        titled = {f"{name}: {net.n_edges:,} ties": net for name, net in networks.items()}
        return draw(titled, color, labels=labels, width=self.network.response)

    def report(
        self,
        path: str | PathLike[str] | None = None,
        *,
        title: str | None = None,
        others: Sequence[Fit] = (),
        color: str | None = None,
        nsim: int = 200,
        seed: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Report:
        """One self-contained HTML page: data, terms, coefficients, effects, diagnostics, goodness of fit, a
        referee's checklist, and the seeds and versions that repeat it.

        Parameters
        ----------
        path
            Where to write it. The result renders in a notebook either way.
        others
            Fits to show beside this one.
        color
            The attribute that colours the drawing. The default is the first that the formula names.
        nsim
            The number of networks behind the goodness of fit.
        seed
            The default is the fit's own, so that one fit gives one page.
        """
        if path is not None and not Path(path).expanduser().parent.is_dir():
            raise DataError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        start = seed_sequence(self.seed if seed is None else seed).entropy
        others = [others] if isinstance(others, Fit) else others
        page = report(self, title, others, color, nsim, seed=start, n_jobs=n_jobs, progress=progress)
        if path is not None:
            write_page(path, page.html)
        return page

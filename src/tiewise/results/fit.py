"""The result of fitting any model."""

from typing import Any

from tiewise.display.text import Text
from tiewise.results import process, summary
from tiewise.results.record import Record
from tiewise.sampling.runner import Seed
from tiewise.terms.reading import FormulaLike


class Fit(Record):
    """A fitted model. See :class:`~tiewise.results.record.Record` for its numbers."""

    def summary(self) -> Text:
        """The table of coefficients, with the measures of fit and anything that a reader should know."""
        return summary.summarise(self)

    def __repr__(self) -> str:
        return self.summary()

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

"""Held-out predictive evaluation (HOPE): hide some dyads, fit again, and predict them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tiewise.arrays import Floats, Ints
from tiewise.data.messages import check_choice
from tiewise.display.document import Heading, Lines, Part, Shown, Verdict
from tiewise.display.tables import Table
from tiewise.errors import DataError, EstimationError
from tiewise.model.dyads import all_dyads
from tiewise.options import check_count
from tiewise.results import predictions
from tiewise.results.comparison import mismatch
from tiewise.results.record import Record
from tiewise.results.tables import named_fits
from tiewise.sampling.runner import Runner, Seed, seed_sequence

Scheme = Literal["dyads", "nodes"]
MOST_DYADS = 5_000_000
_HEADINGS = {
    "log_loss": "log loss",
    "excess": "over best",
    "excess_se": "its s.e.",
    "brier": "Brier",
    "auc": "AUC",
    "average_precision": "avg. precision",
    "degree_r2": "degree R2",
}


@dataclass(frozen=True, repr=False)
class HeldOut(Shown):
    """``predictions`` has each dyad's ``source``, ``target``, ``fold`` and ``tie``, and a column for each model."""

    predictions: pd.DataFrame
    _frame: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """One row a model. Lower is better for ``log_loss``, its ``excess`` over the best model's, and ``brier``.
        Higher is better for ``auc``, ``average_precision`` and ``degree_r2``."""
        return self._frame.copy()

    @property
    def verdict(self) -> str:
        frame, folds = self._frame.sort_values("log_loss", kind="stable"), self.predictions["fold"].nunique()
        if len(frame) == 1:
            return ""
        others = frame[1:]
        close = others.index[others["excess"] <= stdtrit(folds - 1, 0.975) * others["excess_se"]]
        doubt = f", but its lead over {' and '.join(close)} is within the variation between folds" * bool(
            len(close)
        )
        return f"{frame.index[0]} predicts best{doubt}."

    def parts(self) -> list[Part]:
        frame, folds = self._frame, self.predictions["fold"].nunique()
        return [
            Heading(f"Held-out prediction of {len(self.predictions):,} dyads, in {folds} folds"),
            Verdict(self.verdict) if len(frame) > 1 else "",
            Table.of(frame[[*_HEADINGS]].rename(columns=_HEADINGS)),
            Lines([f"{name}: {formula}" for name, formula in frame["formula"].items()]),
        ]


def hope(
    *fits: Any,
    folds: int = 5,
    by: Scheme = "dyads",
    nsim: int = 200,
    names: Sequence[str] | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> HeldOut:
    """Rank models of one network by how well they predict dyads that they have not seen.

    Each fold is marked unobserved in turn. Every model is fitted again, and predicts the fold given the rest.

    Parameters
    ----------
    by
        ``"dyads"`` deals the dyads into folds at random. ``"nodes"`` deals the nodes, and each dyad goes with its
        sender, its first-mode node, or if undirected a random one of its ends.
    nsim
        The imputations behind each prediction of a dependent model.

    Examples
    --------
    >>> hope(tw.ergm(mesa, "edges"), tw.ergm(mesa, "edges + nodematch('Grade')"), seed=1).verdict
    'Model 2 predicts best.'
    """
    check_choice("by", by, Scheme)
    check_count(2, folds=folds)
    check_count(nsim=nsim)
    models = named_fits(fits, names, "hope")
    first = _checked(models)
    net, (fold_seed, *seeds) = first.network, seed_sequence(seed).spawn(folds + 1)
    dyads, fold = _folds(first, folds, by, np.random.default_rng(fold_seed))
    tied = net.is_among(dyads, net.ties)
    found = {name: np.empty(len(dyads)) for name in models}
    tasks = [
        _Fold(name, fit, k, dyads[fold == k], seeds[k]) for name, fit in models.items() for k in range(folds)
    ]
    with Runner(n_jobs, progress) as runner:
        for task, p in zip(tasks, runner.jobs(partial(_held_out, nsim, folds, runner), tasks), strict=True):
            found[task.name][fold == task.number] = p
    frame = _scores(found, tied, fold, dyads).assign(formula=[fit.formula for fit in models.values()])
    shown = pd.concat(
        [net.named(dyads).assign(fold=fold + 1, tie=tied.astype(int)), pd.DataFrame(found)], axis=1
    )
    return HeldOut(shown, frame)


def _checked(models: dict[str, Record]) -> Record:
    first = next(iter(models.values()))
    for name, fit in models.items():
        fit.process.require("refit")
        if reason := mismatch(first, fit):
            raise DataError(f"{name} cannot be compared: {reason}")
        if not fit.network.ids.equals(first.network.ids):
            raise DataError(f"{name} lists the nodes in another order. Fit every model to the same Network.")
    if first.network.n_dyads > MOST_DYADS:
        raise DataError(
            f"This network has {first.network.n_dyads:,} dyads to hold out; the limit is {MOST_DYADS:,}. "
            "Compare the models by gof() and compare()."
        )
    return first


def _folds(fit: Record, folds: int, by: Scheme, rng: np.random.Generator) -> tuple[Ints, Ints]:
    net, dyads = fit.network, all_dyads(fit.network)
    dyads = dyads[fit.process.model.space.is_free(dyads) & ~net.is_among(dyads, net.unobserved)]
    units = np.arange(len(dyads))
    if by == "nodes":
        ends = rng.integers(1 if net.directed or net.bipartite else 2, size=len(dyads))
        units = np.unique(dyads[units, ends], return_inverse=True)[1]
    if folds > units.max() + 1:
        raise DataError(f"There are only {units.max() + 1} {by} to deal into {folds} folds.")
    return dyads, (rng.permutation(units.max() + 1) % folds)[units]


class _Fold(NamedTuple):
    name: str
    fit: Record
    number: int
    hidden: Ints
    seed: np.random.SeedSequence


def _held_out(nsim: int, folds: int, runner: Runner, fold: _Fold) -> Floats:
    runner.report(f"{fold.name}: fold {fold.number + 1} of {folds}")
    try:
        return _predicted(fold.fit, fold.hidden, nsim, fold.seed, runner)
    except EstimationError as error:
        raise EstimationError(
            f"{fold.name} could not be fitted without fold {fold.number + 1}. More folds hide less each.\n{error}"
        ) from None


def _predicted(fit: Record, hidden: Ints, nsim: int, seed: np.random.SeedSequence, runner: Runner) -> Floats:
    """Every model gets the same random numbers, which steadies their differences."""
    fit_seed, draw_seed = map(int, seed.generate_state(2))
    net = fit.network.with_unobserved(np.vstack([fit.network.unobserved, hidden]))
    again = fit.process.refit(net, fit.estimate.theta, fit.settings, fit_seed, runner.n_threads)
    if again.dyad_independent:
        return predictions.conditional(again, hidden, None)["p"].to_numpy()
    draws = again.process.imputations(again.estimate.theta, seed_sequence(draw_seed), runner)
    p = predictions.simulated(again, hidden, draws, nsim, most_smoothed=np.inf)
    # A share of draws can be 0 by chance, so one more draw at the baseline is added.
    return (nsim * p + again.baseline) / (nsim + 1) if again.process.obstacle("conditionals") else p


def _scores(found: dict[str, Floats], tied: Any, fold: Ints, dyads: Ints) -> pd.DataFrame:
    p = pd.DataFrame(found)
    # A fold can empty a cell, and a tie of probability 0 would then outweigh everything else.
    losses = -np.log(p.where(np.broadcast_to(tied[:, None], p.shape), 1 - p).clip(lower=0.5 / len(tied)))
    excess = losses.sub(losses[losses.mean().idxmin()], axis=0)
    ranks, n_ties = p.rank(), tied.sum()
    return pd.DataFrame(
        {
            "log_loss": losses.mean(),
            "excess": excess.mean(),
            "excess_se": excess.groupby(fold).mean().sem(),
            "brier": (p.sub(tied * 1.0, axis=0) ** 2).mean(),
            "auc": (ranks[tied].mean() - (n_ties + 1) / 2) / (len(tied) - n_ties),
            "average_precision": (
                p[tied].rank(method="max", ascending=False) / p.rank(method="max", ascending=False)[tied]
            ).mean(),
            "degree_r2": p.apply(lambda column: _degree_r2(column.to_numpy(), tied, dyads)),
        }
    ).rename_axis("model")


def _degree_r2(p: Floats, tied: Any, dyads: Ints) -> float:
    """The share of the variance in nodes' numbers of ties that the predictions account for."""
    predicted, degrees = (np.bincount(dyads.ravel(), np.repeat(values, 2)) for values in (p, tied))
    return float(1 - ((predicted - degrees) ** 2).mean() / degrees.var()) if degrees.var() else np.nan

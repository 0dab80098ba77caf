"""How a marginal effect differs between levels of a moderator, or between nested models."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.display import text
from tiewise.display.document import Heading, Part, Shown
from tiewise.display.tables import Table
from tiewise.errors import DataError, NotApplicableError, listing, suggestion
from tiewise.options import check_between
from tiewise.results.averages import Averages, average, slope_sums, tested
from tiewise.results.comparison import mismatch
from tiewise.results.conditionals import Conditionals, Piece, Rows
from tiewise.results.effects import effect_places
from tiewise.results.record import Record
from tiewise.sampling.runner import Runner, seed_sequence

MOST_LEVELS = 6


@dataclass(frozen=True, repr=False)
class Contrast(Shown):
    title: str
    note: str
    _frame: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """One row an effect or a difference: ``ame``, ``se``, ``z``, ``p``, ``lower`` and ``upper``."""
        return self._frame.copy()

    def parts(self) -> list[Part]:
        return [Heading(self.title), Table.of(self._frame, p=text.p_value), self.note]


def _place(fit: Record, name: str) -> int:
    fit.process.require("conditionals")
    places = {fit.coef.index[k]: int(k) for k in effect_places(fit) if fit.free[k]}
    if name not in places:
        raise DataError(
            f"{name!r} has no marginal effect in {fit.formula}.{suggestion(str(name), places)} "
            f"These have: {listing(places, 30)}."
        )
    return places[name]


def moderation(
    fit: Record,
    term: str,
    by: str,
    at: Sequence[float] | None,
    interaction: str | None,
    level: float,
    runner: Runner,
) -> Contrast:
    check_between(0, 1, level=level)
    fit.process.require("conditionals")
    theta, own, other = fit.estimate.theta, _place(fit, term), _place(fit, by)
    products = [name for name in (f"{term}:{by}", f"{by}:{term}") if name in fit.coef.index]
    if interaction is None and not products:
        raise DataError(
            f"The model has no interaction of {term} and {by}. Add one, or name it in interaction=."
        )
    both = _place(fit, interaction or products[0])
    values = _moderator_values(fit, other) if at is None else np.array(at, float, ndmin=1)
    if len(values) < 2 or not np.isfinite(values).all():
        raise DataError(f"at= takes two or more values of the change statistic of {by}.")

    def sums(piece: Piece) -> Floats:
        log_odds, observed = piece.rows
        if not np.allclose(observed[:, both], observed[:, own] * observed[:, other], rtol=1e-9, atol=0):
            raise DataError(f"{fit.coef.index[both]} is not the product of {term} and {by}.")
        found = []
        for value in values:
            changes, direction = observed.copy(), np.zeros((1, len(theta)))
            changes[:, other], changes[:, both] = value, value * observed[:, own]
            direction[0, [own, both]] = 1, value
            moved = log_odds + (changes - observed)[:, [other, both]] @ theta[[other, both]]
            found.append(slope_sums(Rows(moved, changes), piece.weights, theta, direction))
        return np.vstack(found)

    effects, dyads = average(fit, sums, runner)
    identity, labels = np.eye(len(values)), [f"{value:g}" for value in values]
    found = effects.combined(np.vstack([identity, np.diff(identity, axis=0)]))
    index = [
        *(f"at {label}" for label in labels),
        *(f"{b} minus {a}" for a, b in pairwise(labels)),
    ]
    note = (
        f"Averaged over {dyads}, with {by} set to each value. The differences test moderation on the "
        f"probability scale, which the interaction's coefficient does not. The baseline density is {fit.baseline:.3g}."
    )
    frame = pd.DataFrame(
        tested("ame", found.values, found.errors(fit.estimate.cov), level, fit.estimate), index
    )
    return Contrast(f"Average marginal effect of {term}, by {by}", note, frame)


def _moderator_values(fit: Record, place: int) -> Floats:
    """Every value if there are few, and otherwise the mean and a standard deviation to either side, within range."""
    seen, moments = np.zeros(0), np.zeros(3)
    for rows, weights, _ in Conditionals(fit).pieces(np.random.default_rng(seed_sequence(fit.seed))):
        seen = np.union1d(seen, rows.gradient[:, place])
        seen = np.r_[seen[:MOST_LEVELS], seen[MOST_LEVELS:][-1:]]
        moments += weights @ rows.gradient[:, [place]] ** np.arange(3)
    if len(seen) <= MOST_LEVELS:
        return seen
    mean, square = moments[1:] / moments[0]
    return (mean + np.sqrt(square - mean**2) * np.array([-1, 0, 1])).clip(seen[0], seen[-1])


def mediation(small: Record, large: Record, term: str, level: float = 0.95) -> Contrast:
    """How much of a term's average marginal effect is accounted for by the terms that a larger model adds.

    The ``total`` effect is that in ``small``, the ``direct`` one that in ``large``, and the ``indirect`` one
    their difference. Standard errors take ``large`` as true, and allow for both fits being of one network.

    >>> small = tw.ergm(mesa, "edges + nodematch('Race')")
    >>> large = tw.ergm(mesa, "edges + nodematch('Race') + nodematch('Grade')")
    >>> mediation(small, large, "nodematch.Race").to_frame().index.tolist()
    ['total', 'direct', 'indirect']
    """
    check_between(0, 1, level=level)
    shared = _shared_places(small, large)
    with Runner(1, True) as runner:
        total, direct = (_effect(fit, term, runner) for fit in (small, large))
    # Both estimates are smooth functions of the larger model's statistics, so one moves with the other.
    errors = np.sqrt(large.estimate.cov.diagonal())
    information = np.linalg.inv(large.estimate.cov / np.outer(errors, errors)) / np.outer(errors, errors)
    gradients = np.vstack([total.gradients @ small.estimate.cov @ information[shared], direct.gradients])
    mc_variances = [
        (own.gradients**2 * fit.estimate.mc_variance).sum() for own, fit in ((total, small), (direct, large))
    ]
    noise = np.diag(np.sqrt([(own.noise**2).sum() for own in (total, direct)] + np.array(mc_variances)))
    both = Averages(np.r_[total.values, direct.values], gradients, noise)
    found = both.combined(np.array([[1, 0], [0, 1], [1, -1]]))
    frame = pd.DataFrame(
        tested("ame", found.values, found.errors(large.estimate.cov), level, large.estimate),
        ["total", "direct", "indirect"],
    )
    added = listing(name for name in large.coef.index if name not in small.coef.index)
    note = (
        f"The indirect effect, through {added}, is {found.values[2] / found.values[0]:.1%} of the total. "
        f"The baseline density is {large.baseline:.3g}. These are associations, unless the design says more."
    )
    return Contrast(f"Mediation of {term}, on the probability scale", note, frame)


def _effect(fit: Record, term: str, runner: Runner) -> Averages:
    theta = fit.estimate.theta
    direction = np.eye(len(theta))[[_place(fit, term)]]
    return average(fit, lambda piece: slope_sums(piece.rows, piece.weights, theta, direction), runner)[0]


def _shared_places(small: Record, large: Record) -> Floats:
    """Where the smaller model's free parameters stand among the larger's."""
    if not isinstance(small, Record) or not isinstance(large, Record):
        raise DataError(
            "mediation takes two fits and a coefficient's name, as in mediation(small, large, name)."
        )
    if {small.likelihood, large.likelihood} & {"pseudo", None}:
        raise NotApplicableError(
            "The covariance between two fits is known only for maximum likelihood. Fit both with estimate='MLE'."
        )
    if reason := mismatch(small, large):
        raise DataError(f"Model 2 cannot be compared: {reason}")
    places = large.coef.index[large.free].get_indexer(small.coef.index[small.free])
    if (places < 0).any() or small.df == large.df:
        raise DataError(
            "The second model must have every term of the first, and the mediating terms besides."
        )
    return places

"""The exact log-likelihood of a directed model in which only a pair's two ties depend on each other.

Reciprocity is often the strongest dependence in a model, so a path that starts with it in place is much shorter.
"""

import numpy as np
from scipy.special import logsumexp

from tiewise.arrays import Floats
from tiewise.estimators.logistic import Collinear, Separated, regress
from tiewise.estimators.screening import Problem, local_design
from tiewise.model.dyads import PIECE, all_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Linear
from tiewise.model.space import Space
from tiewise.terms.statistics import Change, Derived, Seen, Stacked, Statistics, Summed

MOST_DYADS = 4_000_000
# The states of a pair: whether it has the tie up from its first node, and the one back.
_STATES = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], bool)


def known_point(problem: Problem, theta: Floats) -> tuple[Floats, float] | None:
    """Coefficients of the statistics at ``theta`` that leave pairs independent, and the log-likelihood there.

    They are the estimate itself if it does so, and otherwise the pseudo-likelihood fit of such terms alone. There are
    none if that would gain nothing on independent dyads, or take too long.
    """
    model, linear = problem.model, problem.model.at(theta)
    space, blocks = model.space, tuple(filter(is_pairwise, linear.blocks))
    if space.reference or not space.independent or space.observation or space.net.loops:
        return None
    # A taper's penalty has no column in the design.
    if space.net.n_dyads > MOST_DYADS or problem.design.rows.shape[1] < len(linear.coef):
        return None
    if all(block.independent for block in blocks) or not np.isfinite(linear.coef).all():
        return None
    kept = np.concatenate([np.full(block.width, block in blocks) for block in linear.blocks])
    if not kept.all():
        own = model.per_parameter([block in blocks for block in linear.blocks])
        theta, moving = np.where(own | model.shapes, theta, 0), own & problem.linear
        # The design was made with every shape at its start.
        at = np.where(model.shapes, problem.theta, theta)
        try:
            theta[moving] += regress(*local_design(model, problem.design, at, moving)).coef
        except Collinear, Separated:
            return None
    coef = np.where(kept, model.at(theta).coef, 0)
    return coef, loglik(space, linear._replace(blocks=blocks, coef=coef[kept]))


def is_pairwise(block: Statistics) -> bool:
    """Whether a tie's changes depend on nothing but the tie back."""
    if block.independent:
        return True
    match block.source:
        case Change(pairwise=pairwise):
            return pairwise
        case Derived(inputs=parts, of_totals=False) | Stacked(parts=parts) | Summed(parts=parts):
            return all(map(is_pairwise, parts))
        case Seen(view=view, inner=inner):
            return view.rule.independent and view.rule.width == 1 and view.directed and is_pairwise(inner)
    return False


def loglik(space: Space, linear: Linear) -> float:
    """Summed over the pairs, with frozen ties held as they are and unobserved ones summed out."""
    net, evaluator, total = space.net, Evaluator(space.net, linear.blocks), 0.0
    empty, ties, unknown = evaluator.state(net.ties[:0]), net.keys(net.ties), net.keys(space.unobserved)
    dyads = all_dyads(net)
    for up in np.array_split(dyads[dyads[:, 0] < dyads[:, 1]], 1 + len(dyads) // PIECE):
        back = up[:, ::-1]
        first, second = (evaluator.changes(empty, each) @ linear.coef for each in (up, back))
        returned = evaluator.changes(evaluator.state(up), back) @ linear.coef
        weights = np.array([0 * first, first, second, first + returned])
        agrees = _STATES[:, :, None] == [np.isin(net.keys(each), ties) for each in (up, back)]
        free = [space.is_free(each) for each in (up, back)]
        hidden = [np.isin(net.keys(each), unknown) for each in (up, back)]
        given, possible = (
            np.where((agrees | loose).all(axis=1), weights, -np.inf) for loose in (hidden, free)
        )
        total += float((logsumexp(given, axis=0) - logsumexp(possible, axis=0)).sum())
    return total

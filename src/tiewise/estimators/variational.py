"""Where the search for a growth model's estimate starts."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators import verdicts
from tiewise.estimators.equations import Equations
from tiewise.estimators.logistic import Collinear, Separated, regress, whitening
from tiewise.estimators.screening import screen
from tiewise.model.design import Design
from tiewise.model.dyads import random_dyads
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Model
from tiewise.sampling.growth import Grower
from tiewise.terms.statistics import joined, names_of

# The regression has about this many rows, from up to this many orders.
ROWS, MOST_ORDERS = 60_000, 20
GAPS_PER_TIE = 10


def baseline(model: Model, offset_coef: Floats, rng: np.random.Generator) -> tuple[Floats, dict[str, str]]:
    """The fit of the dyad-independent terms alone, with every coefficient that is infinite, and why each is."""
    theta, infinite = np.zeros(len(model.names)), {}
    theta[model.offsets] = offset_coef
    independent = model.per_parameter([block.independent for block in model.blocks])
    if independent.any():
        alone = replace(model, blocks=tuple(block for block in model.blocks if block.independent))
        problem = screen(alone, theta[independent & model.offsets], rng, exact=False)
        theta[independent], infinite = problem.baseline, problem.infinite
    observed = observed_totals(model.net, model.blocks)
    lowest, highest = (
        np.isclose(observed, joined(model.blocks, bound), rtol=1e-12, atol=1e-9)
        for bound in ("lower", "upper")
    )
    # A count that no tie lowers stays at its least if every tie that would raise it is refused.
    never_raised = lowest & (joined(model.blocks, "monotone") > 0)
    for k in np.flatnonzero((lowest | highest) & ~independent & ~model.offsets).tolist():
        why = f"the observed value, {observed[k]:g}, is the {'smallest' if lowest[k] else 'largest'} possible"
        if not never_raised[k]:
            raise verdicts.no_finite_estimate([model.names[k]], np.array([-1.0 if lowest[k] else 1.0]), why)
        theta[k], infinite[model.names[k]] = -np.inf, why
    return theta, infinite


def starts(
    equations: Equations, baseline: Floats, init: Floats | None, rng: np.random.Generator
) -> list[list[Floats]]:
    """For each search in turn, a start and then points ever nearer to the baseline, in case its draws explode.

    The starts are ``init``, the variational estimate and the baseline. That estimate is
    the logistic regression of the observed network on itself, as it grows in random orders.
    """
    grower, free = equations.grower, equations.free
    net, start = grower.net, baseline.copy()
    n_gaps = min(net.n_dyads, max(ROWS // 4, GAPS_PER_TIE * net.n_edges))
    design = Design.mean(
        [grower.replayed(n_gaps, rng) for _ in range(np.clip(ROWS // n_gaps, 1, MOST_ORDERS))]
    )
    _check_identified(equations, design, rng)
    offset = design.log_odds(np.where(free, 0, baseline))
    design = design.where(kept := np.isfinite(offset))
    try:
        start[free] = regress(replace(design, rows=design.rows[:, free]), offset[kept]).coef
    except Collinear, Separated:
        start[free] = baseline[free]
    firsts = [start]
    if init is not None:
        init = np.pad(init, (0, len(start) - len(init)))
        firsts.insert(0, np.where(free & np.isfinite(init), init, start))
    gaps = [np.subtract(first, baseline, out=np.zeros(len(start)), where=free) for first in firsts]
    found = [[baseline + share * gap for share in (1, 0.7, 0.4, 0.1, 0)] for gap in gaps]
    return [*found, [baseline]]


def _check_identified(equations: Equations, design: Design, rng: np.random.Generator) -> None:
    """Refuse terms, or statistics to match, whose changes are linearly dependent on random networks too."""
    grower = equations.grower
    names = np.array(names_of(grower.evaluator.blocks))
    for chosen in (equations.free, equations.matched):
        try:
            whitening(design.rows[:, chosen], tolerance=1e-9)
        except Collinear:
            try:
                whitening(np.vstack([design.rows, _other_rows(grower, rng)])[:, chosen], tolerance=1e-9)
            except Collinear as found:
                raise verdicts.unidentified([*names[chosen]], found.relation) from None


def _other_rows(grower: Grower, rng: np.random.Generator) -> Floats:
    net, rows = grower.net, []
    for size in np.geomspace(
        net.n_nodes, min(2 * net.n_dyads, 8 * (net.n_nodes + net.n_edges)) + 1, 4
    ).astype(int):
        other = net.with_ties(np.unique(random_dyads(net, size, rng), axis=0))
        rows.append(Grower(other, grower.evaluator.blocks, grower.ranks).replayed(2000, rng).rows)
    return np.vstack(rows)

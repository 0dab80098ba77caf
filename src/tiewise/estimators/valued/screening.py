"""A start for a valued model with dependent terms, from a pseudo-likelihood.

Given the rest of the network, and that a dyad's value is either the observed one or one drawn to rival it, the
odds of the observed one need no sum over all values. So the pseudo-likelihood of such contests is a logistic
regression, for every reference alike.
"""

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.errors import NoEstimateError
from tiewise.estimators import verdicts
from tiewise.estimators.logistic import Collinear, Separated, regress, whitening
from tiewise.estimators.screening import Problem, find_at_bounds
from tiewise.model.design import Design
from tiewise.model.dyads import all_dyads, random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.model.space import Space

MOST_ZEROS, LEAST_CONTESTS = 300_000, 3000


def screen(model: Model, baseline: Floats, infinite: dict[str, str], rng: np.random.Generator) -> Problem:
    """``baseline`` is the exact fit of the independent terms."""
    baseline, infinite = baseline.copy(), dict(infinite)
    reference = model.space.reference
    assert reference is not None
    # The terms' bounds hold for counts only.
    if reference.discrete and reference.limits[0] == 0:
        infinite |= find_at_bounds(model, baseline)
    free = ~model.offsets & np.isfinite(baseline)
    chosen = free & ~model.shapes
    design, offset = _contests(model, baseline, chosen, model.net.valued(model.net.ties), rng)
    theta, doubt = baseline.copy(), None
    try:
        step, basis, _ = regress(design, offset)
        theta[chosen] += step
    except Collinear, Separated:
        doubt = NoEstimateError("The pseudo-likelihood has no maximum.")
        basis = _basis_from_other_networks(model, baseline, chosen, design, rng)
    return Problem(model, design, theta, baseline, free, basis, infinite, doubt)


def _dyads(space: Space, ties: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The free and observed dyads with their values, or a sample of those at zero, and how many each stands for."""
    net = space.net
    zeros, weight = space.candidates, 1.0
    if zeros is None and net.n_dyads > MOST_ZEROS + len(ties):
        zeros, weight = random_dyads(net, MOST_ZEROS, rng), net.n_dyads / MOST_ZEROS
    zeros = all_dyads(net) if zeros is None else zeros
    zeros = zeros[~np.isin(net.keys(zeros), np.r_[net.keys(ties), net.keys(net.unobserved)])]
    dyads = np.vstack([ties, np.pad(zeros, [(0, 0), (0, 1)])])
    kept = space.is_free(dyads)
    return dyads[kept], np.where(dyads[kept, 2] == 0, weight, 1.0)


def _contests(
    model: Model, theta: Floats, chosen: Flags, ties: Floats, rng: np.random.Generator
) -> tuple[Design, Floats]:
    """The regression for a step from ``theta``, and its offset."""
    reference, linear = model.space.reference, model.at(theta)
    assert reference is not None
    dyads, weights = _dyads(model.space, ties, rng)
    # Rivals are the data's own values and the whole numbers beside them, with zero half of the time at most.
    levels, inverse = np.unique(dyads[:, 2], return_inverse=True)
    counts: Floats = np.bincount(inverse, weights)
    if reference.discrete:
        levels, inverse = np.unique(np.r_[levels, levels - 1, levels + 1], return_inverse=True)
        counts = np.bincount(inverse, np.r_[counts, np.full(2 * len(counts), 0.1)]) * reference.allows(levels)
    counts[levels == 0] = np.minimum(counts[levels == 0], counts[levels != 0].sum())
    repeats = np.where(dyads[:, 2] == 0, 1, 4) * -(-LEAST_CONTESTS // len(dyads))
    dyads, weights = np.repeat(dyads, repeats, axis=0), np.repeat(weights / repeats, repeats)
    own, rivals = (
        np.searchsorted(levels, dyads[:, 2]),
        rng.choice(len(levels), len(dyads), p=counts / counts.sum()),
    )
    dyads, weights, own, rivals = (part[own != rivals] for part in (dyads, weights, own, rivals))

    evaluator = Evaluator(model.net, linear.blocks)
    state = evaluator.state(ties)
    gains = evaluator.changes(state, dyads) - evaluator.changes(state, np.c_[dyads[:, :2], levels[rivals]])
    priors = np.zeros(len(levels))
    priors[counts > 0] = reference.log_weights(levels[counts > 0]) - np.log(counts[counts > 0])
    offset = Design(gains, weights, weights).log_odds(linear.coef) + priors[own] - priors[rivals]
    # Half of the contests are told from the rival's side, so that the regression sees both outcomes.
    signs = np.resize([1.0, -1.0], len(gains))
    design = Design(signs[:, None] * gains @ linear.jacobian[:, chosen], weights, weights * (signs > 0))
    return design.where(np.isfinite(offset)), (signs * offset)[np.isfinite(offset)]


def _basis_from_other_networks(
    model: Model, theta: Floats, chosen: Flags, design: Design, rng: np.random.Generator
) -> Floats:
    """A relation among the changes at the observed network may be a coincidence. One that random networks
    of several densities share is taken to hold everywhere."""
    net, designs = model.net, [design]
    values = net.valued(net.ties)[:, 2] if net.n_edges else np.ones(1)
    for size in np.geomspace(net.n_nodes, min(2 * net.n_dyads, 8 * (net.n_nodes + net.n_edges)), 4).astype(
        int
    ):
        pairs = np.unique(random_dyads(net, size, rng), axis=0)
        designs.append(_contests(model, theta, chosen, np.c_[pairs, rng.choice(values, len(pairs))], rng)[0])
    weights = np.concatenate([each.trials / max(each.trials.sum(), 1) for each in designs]) * len(values) / 5
    try:
        return whitening(np.vstack([each.rows for each in designs]), weights)
    except Collinear as found:
        raise verdicts.unidentified([*np.array(model.names, object)[chosen]], found.relation) from None

"""What the search for blocks does to the estimates.

Blocks are chosen to hold ties, so those that are found look denser than the true ones. Networks simulated from the
fit have known blocks. Each is fitted with those and with blocks found anew, and the differences measure the effect.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.data.partition import Partition
from tiewise.errors import ConvergenceError, DataError, EstimationError, FormulaError
from tiewise.estimators.blocks import search
from tiewise.estimators.pseudolikelihood import DRIFT_NOTE
from tiewise.families.local import sides
from tiewise.results.local import LocalFit
from tiewise.sampling.runner import Runner

LEAST_REFITS, MOST_REFITS, TIES_REFITTED = 4, 10, 200_000
# The draws need not be independent, so a generous spacing saves the trial run that would measure one.
PROPOSALS_PER_TIE = 20
# Past this share of nodes misplaced, the correction was measured to fall short.
MOST_MISPLACED = 0.05


def allowing_for_search(
    fit: LocalFit, n_blocks: int | None, count: int | None, seed: np.random.SeedSequence, runner: Runner
) -> LocalFit:
    net, theta = fit.network, fit.estimate.theta
    if count == 0:
        return _noted(fit, "Estimates and errors take the blocks as known, which flatters them.")
    count = count or int(np.clip(TIES_REFITTED // net.n_edges, LEAST_REFITS, MOST_REFITS))
    steps, usual = PROPOSALS_PER_TIE * (net.n_edges + net.n_nodes), fit.within.network.n_edges
    try:
        draws = fit.process.draws(theta, seed, runner, steps, steps // 2).observe(count, lambda ties: ties)
    except ConvergenceError:
        draws = []
    inside = [fit.process.partition.is_inside(ties).sum() for ties in draws]
    if not inside or abs(np.median(inside) - usual) > usual / 4 + 3 * usual**0.5:
        return _noted(fit, DRIFT_NOTE, "So the estimates and errors have to take the blocks as known.")
    shifts, misplaced, rng = [], [], np.random.default_rng(seed)
    for number, ties in enumerate(draws, 1):
        runner.report(f"Finding the blocks of simulated network {number} of {count}")
        drawn, known = net.with_ties(ties), fit.process.partition.codes
        try:
            labels = search.find(drawn, n_blocks, rng, runner).labels
            misplaced.append(misplaced_share(known, labels))
            shifts.append(_estimate(fit, drawn, labels, seed) - _estimate(fit, drawn, known, seed))
        except DataError, EstimationError, FormulaError:
            continue
    if len(shifts) < max(2, count / 2):
        return _noted(
            fit,
            "Simulated networks could not be fitted with blocks found anew, so the estimates and errors take the "
            "blocks as known. The blocks are weakly determined: do not rely on either.",
        )
    bias, extra = np.zeros(len(theta)), np.atleast_2d(np.cov(np.transpose(shifts))) * (1 + 1 / len(shifts))
    bias[fit.free] = np.mean(shifts, axis=0)
    note = (
        f"In {len(shifts)} simulated networks the search misplaced {np.mean(misplaced):.1%} of the nodes. Errors "
        "include its effect, and tests and intervals are centred on fit.corrected, which is without its bias."
    )
    doubt = "With so many misplaced, the blocks are weakly determined and some bias remains."
    # Another seed finds other blocks. All of the search's spread is counted as such, which errs on the safe side.
    mc_variance = fit.estimate.mc_variance + extra.diagonal()
    estimate = replace(fit.estimate, cov=fit.estimate.cov + extra, mc_variance=mc_variance)
    fit = replace(fit, bias=bias, estimate=estimate)
    return _noted(fit, note, *[doubt] * bool(np.mean(misplaced) > MOST_MISPLACED))


def misplaced_share(known: Ints, found: Ints) -> float:
    """The share of nodes outside the best match of their block, by whichever grouping makes that larger."""
    cells, counts = np.unique(np.column_stack([known, found]), axis=0, return_counts=True)
    most = np.zeros((2, cells.max() + 1))
    for row, blocks in zip(most, cells.T, strict=True):
        np.maximum.at(row, blocks, counts)
    return float(1 - most.sum(axis=1).min() / len(known))


def _estimate(fit: LocalFit, net: Network, labels: Ints, seed: np.random.SeedSequence) -> Floats:
    """The free coefficients by maximum pseudo-likelihood, under the given blocks."""
    old = fit.process
    partition = Partition(net.with_attributes(**{old.partition.attribute: labels}), old.partition.attribute)
    local = sides.bound(partition, old.within.formula, old.between.formula, found=True)
    run = {"seed": seed, "n_jobs": 1, "progress": False}
    inside, across = (
        {"offset_coef": own[model.offsets]} | run for model, own in old.factors(fit.estimate.theta)
    )
    fits = (
        sides.fit_pool(local.within, inside | {"estimate": "MPLE", "errors": "hessian"}),
        sides.fit_between(local, across),
    )
    theta = np.concatenate([side.estimate.theta for side in fits])
    if local.model.names != old.model.names or not np.isfinite(theta[fit.free]).all():
        raise EstimationError("The simulated network has other finite coefficients than the data.")
    return theta[fit.free]


def _noted(fit: LocalFit, *notes: str) -> LocalFit:
    return replace(fit, estimate=replace(fit.estimate, notes=[*fit.estimate.notes, *notes]))

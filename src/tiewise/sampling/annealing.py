"""Find a network with given statistics, by simulated annealing."""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.jit import Combiner, Numbers, int64
from tiewise.model.dyads import random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import Sampler
from tiewise.terms.dyadic import per_tie
from tiewise.terms.statistics import Derived, Statistics

N_STAGES = 30
COLDEST = 30.0
RENEWALS_PER_STAGE = 12
# In toggles. Sums of weights seldom meet a target exactly, as counts must.
NEAR_ENOUGH = 0.25


@Combiner
def _squared_distance(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    """``data`` holds the number of statistics, their targets, and a square matrix that rescales the gaps."""
    width, total = int64(data[0]), 0.0
    for row in range(width):
        gap = 0.0
        for column in range(width):
            gap += data[1 + (1 + row) * width + column] * (inputs[column] - data[1 + column])
        total += gap * gap
    out[0] = total


def anneal(
    space: Space,
    aimed: Sequence[Statistics],
    targets: Floats,
    others: Sequence[Statistics],
    other_coef: Floats,
    seed: np.random.SeedSequence,
    runner: Runner,
) -> Ints:
    """The ties of the network found nearest the targets. ``others`` weigh networks meanwhile, as offsets do."""
    net, counter = space.net, Evaluator(space.net, aimed, fold=True)
    scales = _scales(space, counter, np.random.default_rng(seed))

    def distance(ties: Ints) -> float:
        return float(np.sum((scales @ (counter.totals(ties) - targets)) ** 2))

    source = Derived(
        _squared_distance, np.r_[len(targets), targets, scales.ravel()], tuple(aimed), of_totals=True
    )
    blocks = (Statistics(["distance"], source, empty=distance(net.ties[:0])), per_tie("edges", 1.0), *others)
    sampler, best, n_ties = Sampler(space, seed, runner, n_chains=2), None, net.n_edges
    # The first stage is warm enough for the gaps to close at a statistic's natural pace.
    warmest = min(1 / np.sqrt(distance(net.ties) + 1), 0.05)
    for stage, coldness in enumerate(np.geomspace(warmest, COLDEST, N_STAGES)):
        # Odds of a tie that match the density keep the sheer number of denser networks from pulling.
        log_odds = np.log((n_ties + 1) / (net.n_dyads - n_ties + 1))
        steps = RENEWALS_PER_STAGE * max(n_ties, net.n_nodes, 300)
        sampler.aim(blocks, np.r_[-coldness, log_odds, other_coef], burnin=steps)
        found = [ties for chain in sampler.observe(2, steps // 4, lambda ties: ties) for ties in chain]
        best = min([*found, *([] if best is None else [best])], key=distance)
        n_ties = len(found[-1])
        away, totals = np.sqrt(distance(best)), counter.totals(best)
        runner.report(f"Annealing: stage {stage + 1} of {N_STAGES}, {away:.1f} toggles away")
        counts = np.abs(totals - totals.round()) < 1e-9
        if away < NEAR_ENOUGH and (np.abs(totals - targets)[counts] <= 0.5).all():
            break
    assert best is not None
    return best


def _scales(space: Space, counter: Evaluator, rng: np.random.Generator) -> Floats:
    """A matrix that measures gaps in about as many toggles as it takes to close them."""
    net = space.net
    rows = []
    for size in (net.n_nodes, 3 * net.n_nodes + net.n_edges):
        ties = np.unique(random_dyads(net, size, rng), axis=0)
        dyads = random_dyads(net, 1000 + 20 * len(counter.slots), rng)
        rows.append(counter.changes(counter.state(ties), dyads))
    changes = np.vstack(rows)
    moving = (changes != 0).sum(axis=0)
    sizes = np.where(moving > 0, np.sqrt((changes**2).sum(axis=0) / moving.clip(min=1)), 1)
    # A statistic that few toggles change is still one toggle from its next value, so rarity is divided out.
    unit = changes / (sizes * np.sqrt(moving.clip(min=1)))
    values, vectors = np.linalg.eigh(unit.T @ unit + np.diag(moving == 0))
    return (vectors / np.sqrt(values.clip(min=1e-3))).T / sizes

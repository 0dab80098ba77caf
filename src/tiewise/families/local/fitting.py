"""ERGMs with local dependence: ties depend on each other within blocks of nodes, and are independent between them."""

from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.data.partition import Partition
from tiewise.data.paths import FilePath
from tiewise.errors import DataError
from tiewise.estimators import mcmle
from tiewise.estimators.blocks import search
from tiewise.estimators.estimate import Estimate
from tiewise.families.local import refits, sides
from tiewise.families.options import checked_effort, given_offsets, given_start
from tiewise.families.resuming import resumable
from tiewise.io import as_network
from tiewise.model.local import BETWEEN, WITHIN
from tiewise.model.model import Coefficients, by_name
from tiewise.options import check_count
from tiewise.results import process
from tiewise.results.fit import Fit
from tiewise.results.local import LocalDependence, LocalFit
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.reading import FormulaLike, as_formula

Estimator = Literal["auto", "MLE", "MPLE"]

# With more ties than this within blocks, Monte Carlo MLE takes over a minute.
MOST_TIES_FOR_MLE = 10_000


def find_blocks(
    net: Any, n_blocks: int | None = None, *, seed: Seed = None, progress: bool = True
) -> pd.DataFrame:
    """Group the nodes into blocks that are denser than the rest, by a variational stochastic block model.

    Without ``n_blocks``, their number is that with the highest integrated classification likelihood. The cost
    follows the ties. Directions and attributes are ignored, and nodes without ties are dealt out at random.

    Returns
    -------
    DataFrame
        By node id: the ``block``, counted from 1, and the ``probability`` that the node belongs to it.

    Examples
    --------
    >>> find_blocks(samplike, 3, seed=1)["block"].value_counts().tolist()
    [7, 7, 4]
    """
    check_count(2, n_blocks=n_blocks)
    net = _checked(net)
    with Runner(1, progress) as runner:
        found = search.find(net, n_blocks, np.random.default_rng(seed_sequence(seed)), runner)
    return pd.DataFrame({"block": found.labels + 1, "probability": found.certainty}, net.ids.rename("id"))


@resumable
def local_ergm(
    net: Any,
    formula: FormulaLike,
    blocks: str | int | None = None,
    between: FormulaLike | None = None,
    estimate: Estimator = "auto",
    *,
    n_refits: int | None = None,
    offset_coef: Coefficients | None = None,
    eval_loglik: bool = True,
    init: Coefficients | None = None,
    precision: float = mcmle.Controls.precision,
    max_iterations: int = mcmle.Controls.max_iterations,
    checkpoint: FilePath | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> LocalFit:
    """Fit an ERGM whose ties depend on each other only within blocks of nodes.

    Parameters
    ----------
    net
        A one-mode network without unobserved dyads.
    formula
        The model of every block. ``N(~edges, lm=~log(n))`` lets a coefficient change with the block's size.
    blocks
        The node attribute that holds the blocks, or how many to find with :func:`find_blocks`. By default
        their number is chosen too.
    between
        The dyad-independent model of the ties between blocks. The default is ``edges`` and the other such terms
        of ``formula``, without its offsets.
    estimate
        For the ties within blocks: ``"MLE"``, ``"MPLE"``, or ``"auto"``, which is the MLE up to 10,000 of them.
        The model between blocks always has an exact MLE.
    n_refits
        If blocks are found: how many simulated networks measure what that does to the estimates. Their bias goes
        to ``fit.corrected`` and their spread into the errors. The default is from 4 to 10, by size, and 0 is none.
    offset_coef, eval_loglik, init, precision, max_iterations, checkpoint, seed, n_jobs, progress
        As for :func:`ergm`.

    Examples
    --------
    >>> local_ergm(samplike, "edges + mutual", "group", seed=1).coef.index.tolist()
    ['Within~edges', 'Within~mutual', 'Between~edges']
    """
    check_choice("estimate", estimate, Estimator)
    check_count(0, n_refits=n_refits)
    effort = checked_effort(precision, max_iterations=max_iterations)
    formula, root = as_formula(formula), seed_sequence(seed)
    block_seed, within_seed, between_seed, refit_seed = root.spawn(4)
    partition, certainty = _partition(_checked(net), blocks, block_seed, progress)
    local = sides.bound(partition, formula, between, found=not isinstance(blocks, str))
    if estimate == "auto":
        estimate = "MLE" if local.within.net.n_edges <= MOST_TIES_FOR_MLE else "MPLE"
    settings, run = {"estimate": estimate, **effort}, {"n_jobs": n_jobs, "progress": progress}
    within = settings | run | {"eval_loglik": eval_loglik, "seed": within_seed}
    first, found, second = _fit_sides(local, offset_coef, init, within, run | {"seed": between_seed})
    fit = LocalFit(
        process=local,
        estimate=sides.joined(found, second.estimate, _notes(local, first)),
        within_estimate=found,
        certainty=certainty,
        method=first.method,
        likelihood=first.likelihood,
        n_obs=first.n_obs + second.n_obs,
        n_bic=first.n_bic + second.n_bic,
        infinite={
            f"{side}~{name}": why
            for side, fit in ((WITHIN, first), (BETWEEN, second))
            for name, why in fit.infinite.items()
        },
        seed=seed_of(root),
        settings={"blocks": blocks, **settings},
    )
    if isinstance(blocks, str):
        return fit
    with Runner(n_jobs, progress) as runner:
        return refits.allowing_for_search(fit, blocks, n_refits, refit_seed, runner)


def _fit_sides(
    local: LocalDependence,
    offset_coef: Coefficients | None,
    init: Coefficients | None,
    within: dict[str, Any],
    between: dict[str, Any],
) -> tuple[Fit, Estimate, Fit]:
    """With each side's options: the fit within blocks, its estimate with errors, and the fit between blocks."""
    names, offsets = local.model.names, np.zeros(len(local.model.names))
    offsets[local.model.offsets] = given_offsets(local.model, offset_coef)
    inside, across = (own[model.offsets] for model, own in local.factors(offsets))
    whole_names = dict(zip(local.between.names, names[len(local.within.names) :], strict=True))
    with sides.blamed("Between blocks", whole_names):
        second = sides.fit_between(local, between | {"offset_coef": across})
    whole_names = dict(zip(local.within.names, names, strict=False))
    # A checkpoint holds the coefficients within blocks under their own names.
    start = given_start(local.model, init.rename(whole_names) if isinstance(init, pd.Series) else init)
    start = None if start is None else local.factors(start)[0][1]
    with sides.blamed("Within blocks", whole_names):
        return *sides.fit_within(local.within, within | {"offset_coef": inside, "init": start}), second


def simulate_local(
    net: Any,
    formula: FormulaLike,
    coef: Coefficients,
    nsim: int = 1,
    output: process.Output = "network",
    monitor: FormulaLike | None = None,
    *,
    blocks: str,
    between: FormulaLike | None = None,
    interval: int | None = None,
    burnin: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Any:
    """Draw networks with local dependence on the nodes of ``net``, whose attribute ``blocks`` holds the blocks.

    ``coef`` has those within blocks first. The other arguments are those of :func:`simulate` and :func:`local_ergm`.

    >>> simulate_local(samplike, "edges + mutual", [0, 1, -2], 5, "stats", blocks="group", seed=1).shape
    (5, 3)
    """
    if not isinstance(blocks, str):
        raise DataError("blocks= takes the name of the node attribute that holds the blocks.")
    local = sides.bound(Partition(_checked(net), blocks), as_formula(formula), between, found=False)
    run: dict[str, Any] = {"interval": interval, "burnin": burnin, "n_jobs": n_jobs, "progress": progress}
    theta = by_name(coef, local.model.names, "coef")
    return process.simulate(local, theta, nsim, output, monitor, seed=seed, **run)


def _checked(source: Any) -> Network:
    net = as_network(source)
    if net.bipartite is not None or len(net.unobserved):
        raise DataError(
            "Blocks need a one-mode network without unobserved dyads. With known blocks, tw.ergm and "
            "NodematchFilter(~terms, 'attribute') confine terms to them in any network."
        )
    return net


def _partition(
    net: Network, blocks: str | int | None, seed: np.random.SeedSequence, progress: bool
) -> tuple[Partition, Floats]:
    """Blocks that are found become the node attribute ``block``, with dots before it if that name is taken."""
    if isinstance(blocks, str):
        return Partition(net, blocks), np.ones(net.n_nodes)
    if blocks is not None and not (isinstance(blocks, Integral) and blocks >= 2):
        raise DataError(
            f"blocks= takes the name of a node attribute, or a number from 2 up, not {str(blocks)[:40]}. "
            "Add your own blocks with net.with_attributes(block=...)."
        )
    found, name = find_blocks(net, blocks, seed=seed, progress=progress), "block"
    if found["block"].max() == 1:
        raise DataError(
            "The network shows no blocks: the block model does best with all nodes in one. Fit it with tw.ergm, "
            "or give blocks= a node attribute or a number."
        )
    while name in net.attribute_names:
        name = f".{name}"
    partition = Partition(net.with_attributes(**{name: found["block"].to_numpy()}), name)
    return partition, found["probability"].to_numpy()


def _notes(local: LocalDependence, within: Fit) -> list[str]:
    sizes, share = local.partition.sizes, within.network.n_edges / max(local.model.net.n_edges, 1)
    source = "were found" if local.found else f"are the levels of {local.partition.attribute!r}"
    unchecked = "A pseudo-likelihood does not show degeneracy. Check with diagnostics() or gof()."
    return [
        f"The {len(sizes):,} blocks {source}. The largest has {sizes.max():,} nodes, "
        f"and {share:.1%} of the ties are within one.",
        *[unchecked] * (within.likelihood == "pseudo"),
    ]

"""Networks from an ERGM at given coefficients, or with given statistics."""

from typing import Any

from tiewise.data.messages import warn
from tiewise.data.network import Network
from tiewise.errors import listing
from tiewise.estimators import targets
from tiewise.families.ergm import Ergm
from tiewise.families.options import given_offsets
from tiewise.families.pools import as_data
from tiewise.io import as_network
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Coefficients, Model, by_name
from tiewise.model.references import Reference, as_reference
from tiewise.results import process
from tiewise.results.pooled.fit import unpooled
from tiewise.results.valued.process import ValuedErgm
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.reading import FormulaLike


def san(
    net: Any,
    formula: FormulaLike,
    target_stats: Coefficients,
    *,
    constraints: FormulaLike | None = None,
    offset_coef: Coefficients | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Network:
    """Search by simulated annealing for a network on the nodes of ``net`` with given statistics.

    ``target_stats`` has a value for each statistic that is not an offset, in order or by name. The nearest
    network found is returned, with a warning if it misses a target by more than rounding.

    >>> tw.summary_stats(san(mesa, "edges + triangle", [150, 20], seed=1), "edges + triangle").tolist()
    [150.0, 20.0]
    """
    model = Model.bind(as_network(net, loops=True), formula, constraints)
    with Runner(n_jobs, progress) as runner:
        model, wanted = targets.stand_in(
            model, target_stats, given_offsets(model, offset_coef), seed_sequence(seed), runner
        )
    reached = observed_totals(model.net, model.blocks)
    rows = zip(model.names, reached, wanted, strict=True)
    if misses := [f"{name} is {a:g} for {b:g}" for name, a, b in rows if abs(a - b) > 0.5 + 0.005 * abs(b)]:
        warn(f"No network was found with these statistics. In the nearest, {listing(misses)}.")
    return model.net


def simulate(
    net: Any,
    formula: FormulaLike,
    coef: Coefficients,
    nsim: int = 1,
    output: process.Output = "network",
    monitor: FormulaLike | None = None,
    *,
    response: str | None = None,
    reference: str | Reference | None = None,
    constraints: FormulaLike | None = None,
    interval: int | None = None,
    burnin: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Any:
    """Draw networks from an ERGM on the nodes of ``net``.

    Parameters
    ----------
    coef
        One for each parameter, offsets included, in order or by name.
    output
        ``"network"`` gives a list of networks, and ``"stats"`` a frame of statistics with one row a draw.
    monitor
        A formula of further statistics for that frame.
    response, reference
        As for :func:`ergm`. The networks drawn hold their values under the name ``response``, which ``net`` need
        not have unless there are constraints.
    constraints
        As for :func:`ergm`. What they freeze or keep is taken from ``net``.
    interval, burnin
        The proposals between draws, and before the first. By default a trial run sets both so that the draws
        are nearly independent of each other and of ``net``. Independent dyads are drawn directly and need neither.

    Examples
    --------
    >>> simulate(flomarriage, "edges + triangle", [-1.7, 0.2], 100, "stats", monitor="isolates", seed=1).shape
    (100, 3)
    """
    measure = as_reference(reference, response)
    if measure and constraints is None and response not in (net := as_network(net)).edges.columns[2:]:
        net = net.with_ties(net.ties[:0])
    model = Model.bind(as_data(net, formula, response), formula, constraints, None, measure)
    simulated = process.simulate(
        (ValuedErgm if measure else Ergm)(model),
        by_name(coef, model.names, "coef"),
        nsim,
        output,
        monitor,
        interval=interval,
        burnin=burnin,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )
    return unpooled(simulated)

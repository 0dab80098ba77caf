"""Tie probabilities: of dyads, of described scenarios, and of several ties at once."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from tiewise.arrays import Floats, Ints
from tiewise.data.limits import MAX_MATRIX_CELLS
from tiewise.data.network import Network
from tiewise.data.pool import Pool
from tiewise.data.ties import as_pairs
from tiewise.errors import DataError, NotApplicableError, listing
from tiewise.model.dyads import all_dyads, dyad_positions, random_dyads
from tiewise.model.model import by_name
from tiewise.options import check_between, check_count
from tiewise.results.conditionals import Conditionals, Rows
from tiewise.results.process import Draws
from tiewise.results.record import Record
from tiewise.sampling.runner import Seed, seed_sequence

type Scenarios = Mapping[str, Any] | Sequence[Mapping[str, float]] | pd.DataFrame

# Up to this many evaluations, simulated probabilities average conditional ones instead of counting ties.
MOST_SMOOTHED = 50_000_000
MOST_JOINT = 12
# Sums in whole multiples of this do not depend on the order in which threads add to them.
GRAIN = 2.0**-40


def chosen_dyads(
    net: Network, dyads: Iterable[Any] | None, node: Any, sample: int | None = None, seed: Seed = None
) -> Ints:
    if sum(choice is not None for choice in (dyads, node, sample)) > 1:
        raise DataError("Give only one of dyads=, node= and sample=.")
    if sample is not None:
        return _sampled_dyads(net, sample, np.random.default_rng(seed_sequence(seed)))
    if dyads is not None:
        return dyad_positions(net, dyads)
    if node is not None and isinstance(net, Pool):
        found = [node in part.ids for part in net.parts]
        if not any(found):
            raise DataError(f"No modelled {net.unit} has the node {node!r}.")
        each = zip(net.parts, found, strict=True)
        return net.united([chosen_dyads(part, None, node) if has else part.ties[:0] for part, has in each])
    if node is None:
        if 5 * net.n_dyads > MAX_MATRIX_CELLS:
            raise DataError(
                f"The network has {net.n_dyads:,} dyads, and a table of them all would pass the limit of "
                f"{MAX_MATRIX_CELLS:,} cells. Ask for some: dyads=[(a, b), ...] by id, node= for one node's, or "
                "sample=10_000 for random ones. marginal_effects() averages over all of them."
            )
        return all_dyads(net)
    own, others = net.positions([node])[0], np.arange(net.n_nodes)
    others = others[
        others != own if net.bipartite is None else (others < net.bipartite) != (own < net.bipartite)
    ]
    pairs = np.column_stack([np.full(len(others), own), others])
    return np.vstack([pairs, *[pairs[:, ::-1]] * net.directed, *[[[own, own]]] * net.loops])


def _sampled_dyads(net: Network, count: int, rng: np.random.Generator) -> Ints:
    """Distinct dyads, each as likely as any other, sorted."""
    check_count(sample=count)
    if count > net.n_dyads:
        raise DataError(f"sample= is {count:,}, but the network has only {net.n_dyads:,} dyads.")
    if 4 * count > net.n_dyads:
        return all_dyads(net)[np.sort(rng.choice(net.n_dyads, count, replace=False))]
    keys = np.zeros(0, np.int64)
    while len(keys) < count:
        keys = np.union1d(keys, net.keys(random_dyads(net, count - len(keys), rng)))
    return as_pairs(keys, net.n_nodes)


def conditional(fit: Record, dyads: Ints, level: float | None) -> pd.DataFrame:
    """A dyad that the constraints fix has its observed state."""
    net, conditionals = fit.network, Conditionals(fit)
    if level is None:
        names, values = ["p"], conditionals.probabilities(dyads)[None]
    else:
        names, values = ["p", "se", "lower", "upper"], np.empty((4, len(dyads)))
        for place, rows in conditionals.of_dyads(dyads):
            values[:, place] = _probabilities(fit, rows, level).T
    if conditionals.space.frozen or isinstance(net, Pool):
        fixed = ~conditionals.space.is_free(net.oriented(dyads))
        values[:, fixed] = np.outer([n != "se" for n in names], net.is_among(dyads[fixed], net.ties))
    return pd.DataFrame({**net.named(dyads), **dict(zip(names, values, strict=True))}, copy=False)


def _probabilities(fit: Record, rows: Rows, level: float) -> Floats:
    """The columns of p, its standard error and its interval, which is found on the log-odds."""
    p = expit(rows.log_odds)
    check_between(0, 1, level=level)
    gradient = rows.gradient[:, fit.free]
    error = fit.estimate.errors_of(gradient)
    error[np.isinf(rows.log_odds)] = np.nan
    margin = fit.estimate.reach(level) * error
    return np.column_stack(
        [p, p * (1 - p) * error, expit(rows.log_odds - margin), expit(rows.log_odds + margin)]
    )


def simulated(
    fit: Record, dyads: Ints, draws: Draws, nsim: int, most_smoothed: float = MOST_SMOOTHED
) -> Floats:
    """The share of draws that hold each dyad's tie."""
    check_count(nsim=nsim)
    net, process = fit.network, fit.process
    keys, inverse = net.keys(dyads), slice(None)
    if not (keys[1:] > keys[:-1]).all():
        keys, inverse = np.unique(keys, return_inverse=True)  # type: ignore[assignment]
    smooth = not process.obstacle("conditionals") and len(keys) * nsim <= most_smoothed
    conditionals, pairs = (
        Conditionals(fit) if smooth else None,
        as_pairs(keys[: len(keys) * smooth].copy(), net.n_nodes),
    )
    free = process.model.space.is_free(pairs)
    free_pairs, sums, lock = pairs[free], np.zeros(len(keys) + 1, np.int64), threading.Lock()
    smoothed = np.zeros(len(free_pairs), np.int64)

    def look(draw: Any) -> None:
        ties = process.snapshot(draw).ties
        drawn = net.keys(ties)
        places = np.searchsorted(keys, drawn)
        places = places[places < np.searchsorted(keys, drawn, "right")]
        grains = (
            (conditionals.probabilities(free_pairs, ties) / GRAIN).astype(np.int64) if conditionals else 0
        )
        with lock:
            np.add(smoothed, grains, out=smoothed)
            sums[places] += round(1 / GRAIN)
            sums[-1] += 1

    draws.observe(nsim, look)
    sums[np.flatnonzero(free)] = smoothed
    return sums[:-1][inverse] * (GRAIN / sums[-1])


def of_scenarios(fit: Record, scenarios: Scenarios, level: float) -> pd.DataFrame:
    conditionals, frame = Conditionals(fit), scenario_frame(scenarios)
    names = conditionals.linear.names
    changes = np.array([by_name(dict(row), names, "The scenario", True) for _, row in frame.iterrows()])
    changes = np.where(np.isnan(changes), [name in ("edges", "offset(edges)") for name in names], changes)
    if not np.isfinite(changes).all():
        raise DataError("A scenario's change statistics must be finite numbers.")
    rows = conditionals.of_changes(changes)
    found = pd.DataFrame(_probabilities(fit, rows, level), frame.index, ["p", "se", "lower", "upper"])
    described = frame.fillna({name: int(name == "edges") for name in frame})
    return pd.concat([described.assign(log_odds=rows.log_odds), found], axis=1)


def scenario_frame(scenarios: Scenarios) -> pd.DataFrame:
    if isinstance(scenarios, Mapping | pd.Series):
        grid = product(*(np.atleast_1d(values).tolist() for _, values in scenarios.items()))
        scenarios = [dict(zip(scenarios.keys(), values, strict=True)) for values in grid]
    is_listed = isinstance(scenarios, list | tuple) and all(isinstance(row, Mapping) for row in scenarios)
    if not (is_listed or isinstance(scenarios, pd.DataFrame)) or not len(scenarios):
        raise DataError('A scenario gives change statistics by coefficient name, as in {"mutual": [0, 1]}.')
    return pd.DataFrame(scenarios, index=range(len(scenarios)) if is_listed else None)


def jointly(fit: Record, dyads: Ints) -> pd.DataFrame:
    """Every state of the dyads, one row each, weighed by its odds against the observed network."""
    if fit.process.model.space.bounds:
        raise NotApplicableError(
            "Under bounds on degrees, use predict() for one dyad at a time, or simulate()."
        )
    net, conditionals, pairs = fit.network, Conditionals(fit), fit.network.oriented(dyads)
    keys, named = net.keys(pairs), net.named(dyads)
    labels = [f"{a}{'->' if net.directed else '--'}{b}" for a, b, *_ in named.itertuples(index=False)]
    if not 0 < len(np.unique(keys)) == len(keys) <= MOST_JOINT:
        raise DataError(f"Give from 1 to {MOST_JOINT} different dyads; their states double with each.")
    if not (free := conditionals.space.is_free(pairs)).all():
        raise DataError(f"The constraints fix {listing(np.array(labels)[~free])}. Leave those dyads out.")
    rest = net.ties[~np.isin(net.keys(net.ties), keys)]
    states = np.array([*product([False, True], repeat=len(pairs))])
    evaluator, state = conditionals.evaluator, conditionals.evaluator.state(rest)
    totals = []
    for row, before in zip(states, [states[0], *states[:-1]], strict=True):
        state = evaluator.toggled(state, pairs[row != before])
        totals.append(state.totals[evaluator.slots])
    observed = conditionals.observed.totals[evaluator.slots]
    changes = np.array(totals) - observed
    changes[np.abs(changes) < 1e-9 * (1 + np.abs(observed))] = 0
    frame = pd.DataFrame(states.astype(int), columns=labels)
    return frame.assign(p=softmax(conditionals.of_changes(changes).log_odds))

"""Statistics of other networks on the same nodes: of all of them, or along a script of changes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.errors import DataError
from tiewise.io import as_network
from tiewise.model.dyads import dyad_positions
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.results.process import Output
from tiewise.sampling.census import Census
from tiewise.sampling.runner import Runner
from tiewise.terms.reading import FormulaLike


def all_stats(
    net: Any,
    formula: FormulaLike,
    *,
    constraints: FormulaLike | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Every row of statistics that a network on these nodes can have, and in ``networks`` how many have it.

    It lists the networks one by one, and so takes up to 30 dyads: 8 nodes, or 6 if directed.

    >>> all_stats(mesa.subnetwork([1, 2, 3]), "edges + triangle")
       edges  triangle  networks
    0    0.0       0.0         1
    1    1.0       0.0         3
    2    2.0       0.0         3
    3    3.0       1.0         1
    """
    model = Model.bind(as_network(net, loops=True), formula, constraints)
    with Runner(n_jobs, progress) as runner:
        census = Census(model.space, model.blocks, runner)
        table = model.listed(census.totals(model.blocks))
    order = np.lexsort(table.to_numpy(np.float32).T[::-1])
    table.insert(table.shape[1], "networks", census.counts, allow_duplicates=True)
    return table.iloc[order].reset_index(drop=True)


def apply_changes(net: Any, formula: FormulaLike, changes: Iterable[Any], output: Output = "stats") -> Any:
    """Change a network step by step, and count its statistics along the way.

    Parameters
    ----------
    changes
        The steps. A pair of node ids toggles that dyad, and ``(source, target, value)`` sets it to 1 or 0. A list
        or frame of those is one step. If ``changes`` itself is a frame or an array, each row is a step.
    output
        ``"stats"`` gives a frame with a row for each step, after row 0 for the start. ``"network"`` gives the
        last network, without edge attributes. An unobserved dyad counts as absent until a step names it.

    Examples
    --------
    >>> apply_changes(mesa, "edges + triangle", [(1, 2), [(1, 3), (1, 2, 0)]])
          edges  triangle
    step
    0     203.0      62.0
    1     204.0      64.0
    2     204.0      62.0
    """
    check_choice("output", output, Output)
    model = Model.bind(as_network(net, loops=True), formula)
    network = model.net
    steps = [_rows(step) if _is_group(step) else [step] for step in _rows(changes)]
    dyads, wanted = _read(network, [row for step in steps for row in step])
    tied, toggles = set(network.keys(network.ties).tolist()), np.zeros(len(dyads), bool)
    for k, key in enumerate(network.keys(dyads).tolist()):
        toggles[k] = wanted[k] != (key in tied)
        tied ^= {key} if toggles[k] else set()
    if output == "network":
        unseen = network.unobserved[~network.is_among(network.unobserved, dyads)]
        ties = np.column_stack(np.divmod(np.fromiter(tied, np.int64), network.n_nodes))
        return replace(network.with_ties(ties), unobserved=unseen)
    evaluator = Evaluator(network, model.blocks)
    state, start = evaluator.state(network.ties), 0
    totals = [state.totals[evaluator.slots]]
    for step in steps:
        piece = slice(start, start := start + len(step))
        state = evaluator.toggled(state, dyads[piece][toggles[piece]])
        totals.append(state.totals[evaluator.slots])
    return model.listed(np.array(totals)).rename_axis("step")


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple | np.ndarray)


def _is_group(step: Any) -> bool:
    return isinstance(step, pd.DataFrame) or (_is_row(step) and all(map(_is_row, step)))


def _rows(table: Any) -> list[Any]:
    if isinstance(table, pd.DataFrame):
        return list(table.itertuples(index=False))
    return list(table) if isinstance(table, Iterable) else [table]


def _read(net: Network, rows: list[Any]) -> tuple[Ints, list[Any]]:
    """The dyads, and the value that each is to take, which is ``None`` for a toggle."""
    for row in rows:
        if not _is_row(row) or list(row[2:]) not in ([], [0], [1]) or len(row) < 2:
            raise DataError(
                f"A change is (source, target), or (source, target, value) with 1 or 0, not {row!r}."
            )
    dyads = dyad_positions(net, [row[:2] for row in rows])
    return net.oriented(dyads), [row[2] if len(row) > 2 else None for row in rows]

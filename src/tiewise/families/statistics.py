"""A formula's statistics on a network, without fitting anything."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from tiewise.data.limits import check_matrix_size
from tiewise.families.pools import as_data
from tiewise.model.dyads import all_dyads, dyad_positions
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.terms.reading import FormulaLike


def summary_stats(net: Any, formula: FormulaLike, response: str | None = None) -> pd.Series:
    """Count a formula's statistics. Unobserved dyads count as absent.

    On a list of networks they are summed: over the waves that are modelled, if the formula has temporal terms.
    ``response`` names the edge attribute that holds the ties' values, for the terms of valued networks.

    >>> summary_stats(mesa, "edges + nodematch('Grade') + triangle").to_dict()
    {'edges': 203.0, 'nodematch.Grade': 163.0, 'triangle': 62.0}
    """
    return Model.bind(as_data(net, formula, response), formula).summary_stats()


def change_stats(net: Any, formula: FormulaLike, dyads: Iterable[Any] | None = None) -> pd.DataFrame:
    """For each dyad, the statistics with its tie minus those without it, the rest being as observed.

    ``dyads`` holds pairs of node ids, and defaults to all dyads. They index the frame.

    >>> change_stats(mesa, "edges + triangle", [(1, 2), (1, 3)]).to_numpy().tolist()
    [[1.0, 2.0], [1.0, 0.0]]
    """
    model = Model.bind(as_data(net, formula), formula)
    network, evaluator = model.net, Evaluator(model.net, model.blocks)
    if dyads is None:
        check_matrix_size(
            (network.n_dyads, len(evaluator.slots)), "The result", "List the dyads that you need."
        )
    pairs = all_dyads(network) if dyads is None else dyad_positions(network, dyads)
    changes = evaluator.changes(evaluator.state(network.ties), network.oriented(pairs))
    return model.listed(changes).set_axis(pd.MultiIndex.from_frame(network.named(pairs)))

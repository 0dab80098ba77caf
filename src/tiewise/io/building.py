"""Joining what a source holds with what the user adds to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data import roster
from tiewise.data.attributes import python_values
from tiewise.data.graphs import Tables, mode_column, nodes_with_modes
from tiewise.data.ids import locate
from tiewise.data.messages import shown_all, warn
from tiewise.data.network import Network
from tiewise.errors import DataError
from tiewise.io import sources
from tiewise.io.options import Options

_RULES = ("loops", "repeated", "unknown", "weight")


def built(
    held: Tables, nodes: pd.DataFrame | None, missing: pd.DataFrame | None, options: Options
) -> Network:
    directed = _direction(held.directed, options)
    if nodes is not None and held.nodes is not None:
        held = _joined(held, nodes, options.get("unknown"))
    elif nodes is not None:
        held = replace(held, nodes=nodes, bipartite=mode_column(nodes, "bipartite", directed is not False))
    asked = options.get("bipartite")
    bipartite = held.bipartite if asked is None or (asked is True and held.bipartite) else asked
    lists = [pairs.iloc[:, :2] for pairs in (held.missing, missing) if pairs is not None and len(pairs)]
    given: Mapping[str, Any] = options
    covariates = options.get("covariates", {})
    if isinstance(covariates, Mapping):
        covariates = {name: sources.covariate_in(source, options) for name, source in covariates.items()}
    net = Network.from_edges(
        held.edges,
        held.nodes,
        directed,
        bipartite=bipartite,
        missing=pd.concat(lists) if lists else None,
        covariates=covariates,
        **{rule: given[rule] for rule in _RULES if rule in given},
    )
    # A column that only marks the modes has done its work.
    if isinstance(held.bipartite, str) and held.bipartite != asked:
        net = net.without_attributes(held.bipartite)
    return _with_stored_covariates(net, held.covariates)


def _direction(recorded: bool | None, options: Options) -> bool | None:
    asked = options.get("directed")
    if asked is None:
        return False if options.get("bipartite") else recorded
    if asked is True and recorded is False:
        raise DataError(
            "directed=True was passed, but the source records an undirected network. Leave it out."
        )
    return asked


def _joined(held: Tables, nodes: pd.DataFrame, unknown: str | None) -> Tables:
    """The user's node table is the roster, and the source's own node attributes join it by id."""
    mode = held.bipartite if isinstance(held.bipartite, str) else "bipartite" if held.bipartite else None
    own, table = roster.from_table(nodes_with_modes(held, "bipartite")), roster.from_table(nodes)
    strangers = own.ids[locate(table.ids, own.ids) < 0]
    if len(strangers) and unknown not in ("add", "drop"):
        raise DataError(
            f"The network has nodes that are not in the node table: {shown_all(strangers)}. That table has "
            f"{shown_all(table.ids)}. Correct the ids, or pass unknown='add' or unknown='drop'."
        )
    if len(strangers) and unknown == "add":
        table = table.extended(strangers)
    places = locate(own.ids, table.ids)
    if (places < 0).any() and (own.attributes.shape[1] or held.directed is not None):
        warn(f"These nodes are only in the node table, and so isolates: {shown_all(table.ids[places < 0])}.")
    carried = roster.with_gaps(own.attributes, places.astype(np.intp))
    for name in set(carried) & set(table.attributes):
        if python_values(carried.pop(name)) != python_values(table.attributes[name]):
            raise DataError(
                f"The network and the node table disagree on {name!r}. Rename or remove that column."
            )
    joined = pd.concat([pd.DataFrame({"id": table.ids}), table.attributes, carried], axis=1)
    return replace(held, nodes=joined, bipartite=mode)


def _with_stored_covariates(net: Network, stored: Mapping[str, Any]) -> Network:
    """A matrix that came along in the file may not be wanted, so its faults stop nothing."""
    for name in stored:
        try:
            net = net if name in net.covariates else net.with_covariates({name: stored[name]})
        except DataError as error:
            warn(f"A matrix stored with the network was left out. {error}")
    return net

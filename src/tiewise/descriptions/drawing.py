"""Draw networks, coloured by an attribute."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.network import Network
from tiewise.data.ties import weights
from tiewise.descriptions.mixing import MISSING, levels_of
from tiewise.errors import DataError
from tiewise.io import as_network
lazy from tiewise.display.plots import networks
lazy from tiewise.display.plots.canvas import Figure

MOST_NODES, MOST_TIES = 20_000, 200_000
MOST_LEVELS, MOST_LABELLED = 16, 40


def draw(
    net: Any, color: str | None = None, *, labels: bool | str | None = None, width: str | None = None
) -> Figure:
    """Draw a network, or several side by side. One network always gives one picture.

    Parameters
    ----------
    net
        A network, a list of networks, or a dict of them by title.
    color
        A node attribute. Numbers with over 8 values get a colour scale. Of categories, the 15 commonest are
        told apart, by colour and shape.
    labels
        Whether to write the ids, or an attribute to write instead. By default ids are written up to 40 nodes.
    width
        An edge attribute, whose size sets the width of each line.

    Examples
    --------
    >>> figure = draw(mesa, color="Grade")
    """
    if isinstance(net, list | tuple):
        net = {f"Network {number}": each for number, each in enumerate(net, 1)}
    nets = {
        str(title): as_network(each, loops=True)
        for title, each in (net if isinstance(net, Mapping) else {"": net}).items()
    }
    if not nets:
        raise DataError("There is no network to draw.")
    for each in nets.values():
        if each.n_nodes > MOST_NODES or each.n_edges > MOST_TIES:
            raise DataError(
                f"A drawing holds up to {MOST_NODES:,} nodes and {MOST_TIES:,} ties, and this network has "
                f"{each.n_nodes:,} and {each.n_edges:,}. Draw a part of it: net.subnetwork(ids)."
            )
    values = _colours([*nets.values()], color)
    widths = _widths([*nets.values()], width)
    drawings = [
        networks.Drawing(
            title, each.n_nodes, each.ties, each.directed, each.bipartite, own, _labels(each, labels), thick
        )
        for (title, each), own, thick in zip(nets.items(), values, widths, strict=True)
    ]
    return networks.plot(drawings, color)


def _colours(nets: list[Network], color: str | None) -> list[Any]:
    """For each network, numbers for a scale, or categories that all the networks share."""
    if color is None:
        return [None] * len(nets)
    factors = [levels_of(net, color) for net in nets]
    values = pd.concat([net.attribute(color) for net in nets])
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > 8:
        return [net.attribute(color).to_numpy(float, na_value=np.nan) for net in nets]
    named = [np.array(factor.levels, object)[factor.codes] for factor in factors]
    levels = [*dict.fromkeys(level for factor in factors for level in factor.levels if level != MISSING)]
    if len(levels) > MOST_LEVELS:
        common = {*pd.Series(np.concatenate(named)).value_counts().index[: MOST_LEVELS - 1]}
        levels = [level for level in levels if level in common]
    # Nodes without a category are drawn grey.
    return [pd.Categorical.from_codes(pd.Index(levels).get_indexer(own), levels) for own in named]


def _widths(nets: list[Network], name: str | None) -> list[Any]:
    """Multiples of the usual width, on one scale for all the networks."""
    if name is None:
        return [1.0] * len(nets)
    sizes = [
        np.abs(weights(net.edges, name).to_numpy(float, na_value=0)) if net.n_edges else np.zeros(1)
        for net in nets
    ]
    largest = max(size.max() for size in sizes) or 1
    return [0.3 + 3 * size / largest for size in sizes]


def _labels(net: Network, labels: bool | str | None) -> list[str]:
    if isinstance(labels, str):
        return ["" if pd.isna(value) else str(value) for value in net.attribute(labels)]
    return [*map(str, net.ids)] if (net.n_nodes <= MOST_LABELLED if labels is None else labels) else []

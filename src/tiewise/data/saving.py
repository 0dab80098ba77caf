"""How a network is saved. Compiled code trusts its positions, so they are checked on the way back in."""

from typing import Any

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.graphs import graph_tables, is_graph
from tiewise.data.network import Network
from tiewise.data.storage import register, register_all


def _parts(net: Network) -> dict[str, Any]:
    return {name.lstrip("_"): part for name, part in vars(net).items() if name in net.__dataclass_fields__}


def _rebuild(node_attributes: Any, tie_attributes: Any, **parts: Any) -> Network:
    net = Network(**parts, _node_attributes=node_attributes, _tie_attributes=tie_attributes)
    n, first = net.n_nodes, net.bipartite
    cells = (n, n) if first is None else (first, n - first)
    sound = (
        net.ids.is_unique
        and min(cells) >= 0
        and (net.loops is False or (net.loops is True and first is None))
        and all(_are_dyads(net, pairs) for pairs in (net.ties, net.unobserved))
        and not np.isin(net.keys(net.unobserved), net.keys(net.ties) if len(net.unobserved) else []).any()
        and all(matrix.shape == cells for matrix in net.covariates.values())
        and (node_attributes.columns.empty or len(node_attributes) == n)
        and (tie_attributes.columns.empty or len(tie_attributes) == net.n_edges)
    )
    if not sound:
        raise ValueError("the network's ties, nodes and attributes do not agree")
    return net


def _are_dyads(net: Network, pairs: Ints) -> bool:
    if pairs.dtype.kind != "i" or pairs.shape[1:] != (2,):
        return False
    tails, heads = pairs.T
    if net.bipartite is not None:
        allowed = (tails < net.bipartite) & (heads >= net.bipartite)
    else:
        allowed = (tails != heads if net.directed else tails < heads) | (tails == heads) & net.loops
    inside = pairs.min(initial=0) >= 0 and pairs.max(initial=-1) < net.n_nodes
    return bool(inside and allowed.all() and (np.diff(net.keys(pairs)) > 0).all())


def _graph_parts(graph: Any) -> dict[str, Any]:
    """Another library's graph, as the argument of a term, comes back as a network."""
    held = graph_tables(graph)
    assert held is not None
    return {
        "network": Network.from_edges(
            held.edges, held.nodes, held.directed, missing=held.missing, loops="keep", weight=False
        )
    }


register("network", Network, _parts, _rebuild)
register_all("graph", is_graph, _graph_parts, lambda network: network)

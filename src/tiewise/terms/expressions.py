"""A term's attribute argument to labelled columns: names of attributes, or an expression of them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.network import Network
from tiewise.errors import FormulaError
from tiewise.formula.functions import node_values
from tiewise.formula.marks import Columns, I
from tiewise.formula.tree import Call, Constant, Name, Node
from tiewise.formula.values import NAMES, evaluate
from tiewise.terms.arguments import vector

_WRAPPERS = ("COLLAPSE_SMALLEST", "NA_LEVEL", "NA_UNMATCHED")


def _body(tree: Node) -> Node:
    return tree.args[-1] if isinstance(tree, Call) and tree.name in ("~", "function") else tree


def unwrapped(attr: Any) -> Any:
    """Bring out a wrapper that stands inside a formula: ``~NA_LEVEL(race)`` is ``NA_LEVEL(~race)``."""
    call = _body(attr) if isinstance(attr, Node) else None
    while isinstance(call, Call) and call.name == "(":
        call = call.args[0]
    if not (isinstance(call, Call) and call.name in _WRAPPERS and call.args):
        return attr
    inner = call.args[0]
    while isinstance(inner, Call) and inner.name in ("(", "~") and len(inner.args) == 1:
        inner = inner.args[0]
    return evaluate(replace(call, args=(Call(inner.span, "~", (inner,), (None,)), *call.args[1:])))


def _network_names(attr: Node) -> set[str]:
    """What an expression may call the network."""
    own = map(str, attr.args[:-1]) if isinstance(attr, Call) and attr.name == "function" else ()
    return {".", ".nw", *own}


def sources(net: Network, attr: Any) -> list[str]:
    """The node attributes that an argument reads."""
    if not isinstance(attr, Node):
        return [] if isinstance(attr, I | Columns) else vector(attr)
    tree = _body(attr)
    if isinstance(tree, Constant):
        return [tree.value] if isinstance(tree.value, str) else []
    calls = [node for node in tree.walk() if isinstance(node, Call)]
    bound = {str(arg) for call in calls if call.name == "function" for arg in call.args[:-1]}
    others = bound | _network_names(attr) | (NAMES.keys() - {*net.attribute_names})
    return sorted({node.name for node in tree.walk() if isinstance(node, Name)} - others)


def node_columns(net: Network, attr: Any, nodes: slice) -> tuple[str, dict[str, pd.Series]]:
    """The label of the whole, and each column by its own label, for some of the nodes. Values may be missing."""
    if isinstance(attr, I | Columns):
        return _labelled(net, "x", attr, nodes)
    names, tree = sources(net, attr), _body(attr) if isinstance(attr, Node) else None
    if isinstance(tree, Call) or (tree and not names):
        label, columns = _labelled(net, str(tree), _worked_out(net, attr, names), nodes)
    else:
        label, columns = ".".join(names), {name: net.attribute(name).iloc[nodes] for name in names}
    match attr:
        case Call(name="~", args=(Constant(value=str(given)), _)):
            keys = [given] if len(columns) == 1 else [f"{given}.{k + 1}" for k in range(len(columns))]
            return given, dict(zip(keys, columns.values(), strict=True))
    return label, columns


def _worked_out(net: Network, attr: Node, names: list[str]) -> Any:
    """As in R, an expression sees all the nodes, so that a mean in a b1 term is over both modes."""
    scope = dict.fromkeys(_network_names(attr), net) | {
        name: node_values(net.attribute(name)) for name in names
    }
    return evaluate(_body(attr), scope)


def _labelled(net: Network, label: str, values: Any, nodes: slice) -> tuple[str, dict[str, pd.Series]]:
    values = values.values if isinstance(values, I) else values
    if isinstance(values, Columns):
        vectors, label = values.vectors, next(iter(values.vectors)) if len(values.vectors) == 1 else label
    elif isinstance(values, np.ndarray) and values.ndim == 2:
        several = values.shape[1] > 1
        vectors = {f"{label}.{k + 1}" if several else label: column for k, column in enumerate(values.T)}
    else:
        vectors = {label: values}
    if not 0 < len(vectors) <= 100:
        raise FormulaError(f"{label} must give from 1 to 100 columns.")
    return label, {key: _column(net, key, part).iloc[nodes] for key, part in vectors.items()}


def _column(net: Network, label: str, values: Any) -> pd.Series:
    values = [values] * net.n_nodes if np.isscalar(values) else values
    listed = isinstance(values, list | tuple | range | np.ndarray | pd.Series | pd.Categorical)
    if not listed or len(values) != net.n_nodes or not all(map(pd.api.types.is_scalar, values)):
        raise FormulaError(f"{label} must give one value for each of the {net.n_nodes:,} nodes.")
    return pd.Series(values).reset_index(drop=True)

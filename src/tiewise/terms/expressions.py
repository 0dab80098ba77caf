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

MOST_COLUMNS = 100
Labelled = tuple[str, dict[str, pd.Series]]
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


def node_columns(net: Network, attr: Any, nodes: slice) -> Labelled:
    """The label of the whole, and each column by its own label, for some of the nodes. Values may be missing."""
    if isinstance(attr, I | Columns):
        label, columns = _labelled("x", attr, net.n_nodes)
    elif isinstance(attr, Node) and (isinstance(_body(attr), Call) or not sources(net, attr)):
        label, columns = _worked_out(net, attr, nodes)
    else:
        columns = {name: net.attribute(name) for name in sources(net, attr)}
        label = ".".join(columns)
    match attr:
        case Call(name="~", args=(Constant(value=str(label)), _)):
            keys = [label] if len(columns) == 1 else [f"{label}.{k + 1}" for k in range(len(columns))]
            columns = dict(zip(keys, columns.values(), strict=True))
    return label, {key: column.reindex(range(net.n_nodes)[nodes]) for key, column in columns.items()}


def _worked_out(net: Network, attr: Node, nodes: slice) -> Labelled:
    tree, names = _body(attr), sources(net, attr)
    table = pd.DataFrame({name: net.attribute(name) for name in names}, index=range(net.n_nodes))
    # As in R an expression sees both modes, unless one of its attributes is for this mode alone.
    if nodes != slice(None) and table.drop(table.index[nodes]).isna().all().any():
        table = table.iloc[nodes]
    scope = dict.fromkeys(_network_names(attr), net) | {name: node_values(table[name]) for name in names}
    label, columns = _labelled(str(tree), evaluate(_with_column_names(tree), scope), len(table))
    columns = {key: column.set_axis(table.index) for key, column in columns.items()}
    # %in% and paste would hide a missing value, which only is.na is taken to deal with.
    if not any(isinstance(node, Call) and node.name == "is.na" for node in tree.walk()):
        gaps = table.isna().any(axis=1)
        columns = {key: column.mask(gaps) if gaps.any() else column for key, column in columns.items()}
    return label, columns


def _with_column_names(tree: Node) -> Node:
    """``cbind`` names its columns if each has a keyword or is a name, or else with ``deparse.level=2``."""
    if not (isinstance(tree, Call) and tree.name == "cbind"):
        return tree
    pairs = [(key, arg) for key, arg in zip(tree.keywords, tree.args, strict=True) if key != "deparse.level"]
    named = len(pairs) < len(tree.args) or all(key or isinstance(arg, Name) for key, arg in pairs)
    keywords = tuple(key or str(arg) if named else None for key, arg in pairs)
    return replace(tree, args=tuple(arg for _, arg in pairs), keywords=keywords)


def _labelled(label: str, values: Any, count: int) -> Labelled:
    values = values.values if isinstance(values, I) else values
    if isinstance(values, Columns):
        vectors, label = values.vectors, next(iter(values.vectors)) if len(values.vectors) == 1 else label
    elif isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] <= MOST_COLUMNS:
        several = values.shape[1] > 1
        vectors = {f"{label}.{k + 1}" if several else label: column for k, column in enumerate(values.T)}
    else:
        vectors = {label: values}
    if not vectors:
        raise FormulaError(f"{label} gives no values.")
    return label, {key: _column(key, part, count) for key, part in vectors.items()}


def _column(label: str, values: Any, count: int) -> pd.Series:
    values = [values] * count if np.isscalar(values) else values
    listed = isinstance(values, list | tuple | range | np.ndarray | pd.Categorical)
    if not listed or len(values) != count or not all(map(pd.api.types.is_scalar, values)):
        raise FormulaError(f"{label} must give one value for each of {count:,} nodes, in node order.")
    return pd.Series(values)

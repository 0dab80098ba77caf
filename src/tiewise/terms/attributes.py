"""Node attributes as terms need them: categories, or numbers."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.errors import DataError, FormulaError, listing
from tiewise.formula.tree import Call, Name, Node, spell
from tiewise.formula.values import NAMES, Collapsed, evaluate
from tiewise.terms.arguments import Attribute, Levels, vector
from tiewise.terms.levels import choose, collation_key

ALL_NODES = slice(None)


@dataclass(frozen=True)
class Factor:
    """A categorical attribute. A node's code is the place of its level, or -1 if it has none that counts."""

    label: str
    levels: list[str]
    codes: Ints

    def select(self, levels: Levels, argument: str = "levels") -> "Factor":
        sizes = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]
        chosen = choose(self.levels, levels, sizes, argument)
        recoded = np.full(len(self.levels) + 1, -1)
        recoded[chosen] = range(len(chosen))
        return Factor(self.label, [self.levels[k] for k in chosen], recoded[self.codes])

    def names(self, prefix: str, joint: str = ".") -> list[str]:
        """One coefficient name for each level."""
        return [f"{prefix}.{self.label}{joint}{level}" for level in self.levels]


def mode_nodes(net: Network, mode: int) -> slice:
    """The positions of a two-mode network's first (1) or second (2) mode."""
    return slice(net.bipartite) if mode == 1 else slice(net.bipartite, None)


def categories(net: Network, attr: Attribute, nodes: slice = ALL_NODES) -> Factor:
    """The levels that ``nodes`` have. Several attributes are crossed."""
    if isinstance(attr, Collapsed):
        factor = categories(net, attr.attr, nodes)
        rare = np.argsort(np.bincount(factor.codes[nodes]), kind="stable")[: attr.count]
        merged = np.array(factor.levels, object)
        merged[rare] = attr.into
        columns = {factor.label: pd.Series(merged[factor.codes[nodes]])}
    else:
        columns = _columns(net, attr, nodes)
    values, *others = columns.values()
    if others:
        values = reduce(
            lambda a, b: a + "." + b, (column.astype(object).map(spell) for column in columns.values())
        )
    found, levels = pd.factorize(values)
    key = list(values.cat.categories).index if values.dtype == "category" else collation_key
    order = sorted(range(len(levels)), key=lambda k: key(levels[k]))
    codes = np.full(net.n_nodes, -1)
    codes[nodes] = np.argsort(order)[found]
    return Factor(".".join(columns), [spell(levels[k]) for k in order], codes)


def numbers(net: Network, attr: Attribute, nodes: slice = ALL_NODES) -> dict[str, Floats]:
    """Each attribute's values by its label, with zeros outside ``nodes``."""
    if isinstance(attr, Collapsed):
        raise FormulaError("needs numbers, and COLLAPSE_SMALLEST gives categories.")
    found: dict[str, Floats] = {}
    for label, column in _columns(net, attr, nodes).items():
        if not pd.api.types.is_numeric_dtype(column.infer_objects()):
            raise FormulaError(
                f"needs numbers, but {label!r} holds values such as {listing(map(repr, column.unique()[:3]))}. "
                "For categories use nodefactor or nodematch."
            )
        found[label] = np.zeros(net.n_nodes)
        found[label][nodes] = column.to_numpy(float)
        if not np.isfinite(found[label]).all():
            raise DataError(
                f"{label} is not finite at nodes {listing(net.ids[~np.isfinite(found[label])])}. "
                "Recode those values, or transform them another way."
            )
    return found


def number(net: Network, attr: Attribute, nodes: slice = ALL_NODES) -> tuple[str, Floats]:
    """The label and values of exactly one numeric attribute."""
    found = numbers(net, attr, nodes)
    if len(found) > 1:
        raise FormulaError(f"takes one attribute, not {len(found)}. Write a term for each.")
    return found.popitem()


def _columns(net: Network, attr: Any, nodes: slice) -> dict[str, pd.Series]:
    if not isinstance(attr, Node):
        return {name: _complete(net, name, net.attribute(name).iloc[nodes], nodes) for name in vector(attr)}
    tree = attr.args[-1] if isinstance(attr, Call) and attr.name == "~" else attr
    if isinstance(tree, Name):
        return _columns(net, tree.name, nodes)
    used = {node.name for node in tree.walk() if isinstance(node, Name)} - (
        NAMES.keys() - {*net.attribute_names}
    )
    scope = {name: net.attribute(name).iloc[nodes] for name in sorted(used)}
    # A comparison would turn a missing value into FALSE, unless the expression itself deals with them.
    if not any(isinstance(node, Call) and node.name == "is.na" for node in tree.walk()):
        scope = {name: _complete(net, name, column, nodes) for name, column in scope.items()}
    values = evaluate(tree, {name: np.asarray(column.tolist()) for name, column in scope.items()})
    count = len(net.ids[nodes])
    if np.shape(values) not in ((), (count,)):
        raise FormulaError(f"{tree} must give one value for each of {count} nodes.")
    return {str(tree): _complete(net, str(tree), pd.Series(np.broadcast_to(values, count)), nodes)}


def _complete(net: Network, label: str, column: pd.Series, nodes: slice) -> pd.Series:
    missing = column.isna().to_numpy()
    if missing.any():
        raise DataError(
            f"{label!r} is missing for {missing.sum():,} nodes: {listing(net.ids[nodes][missing])}. "
            "Fill those values in, or leave the nodes out with net.subnetwork(ids)."
        )
    return column

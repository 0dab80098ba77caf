"""Node attributes as terms need them: categories, or numbers."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.data.pool import Part
from tiewise.errors import DataError, FormulaError, listing
from tiewise.formula.collation import collation_key
from tiewise.formula.functions import node_values
from tiewise.formula.marks import Collapsed, WithMissing
from tiewise.formula.tree import Node, backticked, spell
from tiewise.formula.values import apply, write
from tiewise.terms.arguments import Attribute, Levels
from tiewise.terms.expressions import node_columns, sources, unwrapped
from tiewise.terms.levels import choose

ALL_NODES = slice(None)


@dataclass(frozen=True)
class Factor:
    """A categorical attribute. A node's code is the place of its level, or -1 if it has none that counts.

    ``levels`` are spelled as in coefficient names, and ``values`` are the levels as they were given.
    """

    label: str
    levels: list[str]
    codes: Ints
    values: list[Any] | None = None
    counts: Ints | None = None  # the levels' sizes, where they are those of a whole pool of networks

    @property
    def sizes(self) -> Ints:
        if self.counts is not None:
            return self.counts
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def raw_levels(self) -> list[Any]:
        return self.levels if self.values is None else self.values

    def select(self, levels: Levels, argument: str = "levels") -> Factor:
        values = self.raw_levels()
        if isinstance(levels, Node):
            known = node_values(pd.Series(values, dtype=object))
            levels = apply(
                levels, {".": known, ".attr": known[self.codes[self.codes >= 0]], ".levels": known}
            )
        chosen = choose(self.levels, levels, self.sizes, argument, values)
        if not chosen:
            raise FormulaError(
                f"{argument}= leaves none of the levels of {self.label}: {listing(self.levels, 30)}. "
                f"To keep them all, write {argument}=TRUE."
            )
        recoded = np.full(len(self.levels) + 1, -1)
        recoded[chosen] = range(len(chosen))
        return Factor(
            self.label, [self.levels[k] for k in chosen], recoded[self.codes], [values[k] for k in chosen]
        )

    def names(self, prefix: str, joint: str = ".") -> list[str]:
        """One coefficient name for each level."""
        return [f"{prefix}.{self.label}{joint}{level}" for level in self.levels]


def mode_nodes(net: Network, mode: int) -> slice:
    """The positions of a two-mode network's first (1) or second (2) mode."""
    return slice(net.bipartite) if mode == 1 else slice(net.bipartite, None)


def _spread(net: Network, nodes: slice, codes: Ints | int) -> Ints:
    spread = np.full(net.n_nodes, -1)
    spread[nodes] = codes
    return spread


def one_level(net: Network, nodes: slice) -> Factor:
    return Factor("", [""], _spread(net, nodes, 0))


def each_node(net: Network, nodes: slice) -> Factor:
    """Every node as a level, in node order."""
    ids = net.ids[nodes].tolist()
    return Factor("the nodes", [*map(spell, ids)], _spread(net, nodes, np.arange(len(ids))), ids)


def categories(net: Network, attr: Attribute, nodes: slice = ALL_NODES) -> Factor:
    """The levels that ``nodes`` have. Several attributes are crossed."""
    return _categories(net, attr, nodes, own_level=None)


def optional_categories(
    net: Network, attr: Attribute | None, levels: Levels, nodes: slice = ALL_NODES
) -> Factor | None:
    if attr is None and levels is not None:
        raise FormulaError("levels= needs an attribute to choose from.")
    return None if attr is None else categories(net, attr, nodes).select(levels)


def _categories(net: Network, attr: Any, nodes: slice, own_level: bool | None) -> Factor:
    """In a pool every network has the levels of all, so that a coefficient means the same in each."""
    own = _own_categories(net, attr, nodes, own_level)
    if not isinstance(net, Part):
        return own
    mode = 0 if nodes == ALL_NODES else 1 if nodes.start is None else 2

    def pooled() -> Factor:
        found = []
        for part in net.siblings.parts:
            # A part that cannot give them says so in its own turn.
            with suppress(DataError, FormulaError):
                found.append(
                    _own_categories(part, attr, mode_nodes(part, mode) if mode else nodes, own_level)
                )
        return _united(found or [own])

    whole = net.siblings.once(("levels", write(attr), mode, own_level), pooled)
    if new := [level for level in own.levels if level not in whole.levels]:
        raise DataError(f"{own.label} has levels that the fitted networks lack: {listing(new)}. Recode them.")
    return replace(whole, codes=np.array([*map(whole.levels.index, own.levels), -1])[own.codes])


def _united(factors: list[Factor]) -> Factor:
    values: dict[str, Any] = {}
    counts: Counter[str] = Counter()
    for factor in factors:
        values |= dict(zip(factor.levels, factor.raw_levels(), strict=True))
        counts.update(dict(zip(factor.levels, factor.sizes.tolist(), strict=True)))
    # A network with every level keeps its order, which may be a category's own.
    complete = (factor.levels for factor in factors if len(factor.levels) == len(values))
    levels = next(complete, None) or sorted(values, key=lambda at: (at == "NA", collation_key(values[at])))
    sizes = np.array([counts[level] for level in levels])
    return replace(factors[0], levels=levels, values=[values[level] for level in levels], counts=sizes)


def _own_categories(net: Network, attr: Any, nodes: slice, own_level: bool | None) -> Factor:
    attr = unwrapped(attr)
    if isinstance(attr, WithMissing):
        return _categories(net, attr.attr, nodes, attr.own_level)
    if isinstance(attr, Collapsed):
        return _collapsed(net, _categories(net, attr.attr, nodes, own_level), attr)
    label, columns = node_columns(net, attr, nodes)
    missing = np.any([column.isna() for column in columns.values()], axis=0)
    if missing.all() or (missing.any() and own_level is None):
        written = "~" * (isinstance(attr, Node) and not str(attr).startswith("~")) + write(attr)
        choices = (
            f"Write NA_LEVEL({written}) to make them a category of their own, NA_UNMATCHED({written}) to have "
            "them match nobody, or"
        )
        raise _missing_error(net, attr, label, nodes, missing, choices)
    values, *others = columns.values()
    if others:
        crossed = reduce(lambda a, b: a + "." + b, (_spelled(column) for column in columns.values()))
        values = crossed if own_level else crossed.mask(missing)
    return _factor(net, label, values, nodes, bool(own_level))


def _spelled(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "NA").map(spell).astype(object)


def _factor(net: Network, label: str, values: pd.Series, nodes: slice, own_level: bool) -> Factor:
    found, distinct = pd.factorize(values)
    levels = list(distinct)
    key = (
        {c: k for k, c in enumerate(values.cat.categories)}.get
        if values.dtype == "category"
        else collation_key
    )
    order = sorted(range(len(levels)), key=lambda k: key(levels[k]))  # type: ignore[arg-type,return-value]
    raw, with_na = [levels[k] for k in order], own_level and (found < 0).any()
    codes = np.append(np.argsort(order), len(order) if with_na else -1)[found]
    raw += [np.nan] * int(with_na)
    names = [*map(spell, raw)]
    if len(set(names)) < len(names):
        twice = pd.Index(names)[pd.Index(names).duplicated()][0]
        raise DataError(f"{label!r} has two levels that are both written {twice}. Round or recode it.")
    return Factor(label, names, _spread(net, nodes, codes), raw)


def _collapsed(net: Network, factor: Factor, rule: Collapsed) -> Factor:
    merged = np.array([*factor.raw_levels(), np.nan], object)
    merged[np.argsort(factor.sizes, kind="stable")[: rule.count]] = rule.into
    if isinstance(rule.into, str) or "NA" in factor.levels:
        merged[:-1] = [*map(spell, merged[:-1])]
    return _factor(net, factor.label, pd.Series(merged[factor.codes]), ALL_NODES, own_level=False)


def numbers(net: Network, attr: Attribute, nodes: slice = ALL_NODES) -> dict[str, Floats]:
    """Each attribute's values by its label, with zeros outside ``nodes``."""
    if isinstance(unwrapped(attr), Collapsed | WithMissing):
        raise FormulaError(f"needs numbers, and {write(attr)} gives categories.")
    found: dict[str, Floats] = {}
    for label, column in node_columns(net, attr, nodes)[1].items():
        if (missing := column.isna().to_numpy()).any():
            name = backticked(next(iter(sources(net, attr)), "x"))
            choices = f"Fill them in, as with ~ifelse(is.na({name}), mean({name}, na.rm=TRUE), {name}), or"
            raise _missing_error(net, attr, label, nodes, missing, choices)
        if column.dtype == "category" or not pd.api.types.is_numeric_dtype(column.infer_objects()):
            raise FormulaError(
                f"needs numbers, but {label!r} holds values such as {listing(map(repr, column.unique()[:3]))}. "
                "For categories use nodefactor or nodematch."
            )
        found[label] = np.zeros(net.n_nodes)
        found[label][nodes] = column.to_numpy(float)
        if (odd := ~(np.abs(found[label]) < 1e100)).any():
            raise DataError(
                f"{label} is infinite, or past 1e100, at nodes {listing(net.ids[odd])}. "
                "Recode those values, or transform them another way."
            )
    return found


def number(net: Network, attr: Attribute, nodes: slice = ALL_NODES) -> tuple[str, Floats]:
    """The label and values of exactly one numeric attribute."""
    found = numbers(net, attr, nodes)
    if len(found) > 1:
        raise FormulaError(f"takes one attribute, not {len(found)}. Write a term for each.")
    return found.popitem()


def _missing_error(
    net: Network, attr: Any, label: str, nodes: slice, missing: Any, choices: str
) -> DataError:
    count = int(missing.sum())
    opening = (
        f"{label!r} is missing for {count:,} node{'s' * (count > 1)}: {listing(net.ids[nodes][missing], 20)}."
    )
    gaps = [name for name in sources(net, attr) if net.attribute(name).iloc[nodes][missing].isna().any()]
    if not gaps:
        return DataError(
            f"{opening} The expression has no value there, as with the logarithm of a negative number."
        )
    sides = [missing] if nodes != ALL_NODES or net.bipartite is None else np.split(missing, [net.bipartite])
    if any(side.all() for side in sides):
        hint = "Use a b1 or b2 term for the mode that has it." if net.bipartite else "Fill it in."
        return DataError(f"{opening} {hint}")
    return DataError(
        f"{opening} {choices} leave those nodes out with net.dropna({', '.join(map(repr, gaps))})."
    )

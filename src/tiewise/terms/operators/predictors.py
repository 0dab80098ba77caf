"""R's linear-model formulas, worked out on the attributes of a pool's networks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.pool import Part
from tiewise.errors import DataError, FormulaError, listing, suggestion
from tiewise.formula.collation import collation_key
from tiewise.formula.functions import node_values
from tiewise.formula.marks import I
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Constant, Name, Node, spell
from tiewise.formula.values import NAMES, evaluate, write
from tiewise.terms.reading import right_side

Product = tuple[Node, ...]


def predictors(part: Part, lm: Any, subset: Any) -> tuple[list[str], Floats]:
    """The columns of the model matrix, and the part's row. Outside the subset, that row is zero."""
    if lm is None and subset is None:
        return ["1"], np.ones(1)
    parts = part.siblings.parts
    names, matrix = part.siblings.once(("lm", write(lm), write(subset)), lambda: _matrix(parts, lm, subset))
    rows = part.siblings.once("rows", lambda: {id(each.facts): k for k, each in enumerate(parts)})
    if id(part.facts) in rows:
        return names, matrix[rows[id(part.facts)]]
    more_names, more = _matrix([*parts, part], lm, subset)
    if more_names != names or not np.allclose(more[:-1], matrix):
        raise FormulaError(
            f"lm={write(lm)} has no value at {part.title}, since a further wave changes its columns. "
            "Use numbers that each wave has by itself, such as ~.Time."
        )
    return names, more[-1]


def _tree(value: Any, argument: str) -> Node:
    if not isinstance(value, str | Node):
        raise FormulaError(f"{argument}= takes a formula of the networks' attributes, such as ~log(n) > 3.")
    return right_side(parse(value) if isinstance(value, str) else value)


def _matrix(parts: Sequence[Part], lm: Any, subset: Any) -> tuple[list[str], Floats]:
    kept = np.ones(len(parts), bool) if subset is None else _column(_tree(subset, "subset"), parts).to_numpy()
    if kept.dtype != bool or not kept.any():
        raise FormulaError("subset= must be TRUE or FALSE for each network, and TRUE for some.")
    chosen = [part for part, wanted in zip(parts, kept, strict=True) if wanted]
    products = [()] if lm is None else _products(_tree(lm, "lm"))
    spelled = {tuple(sorted(map(str, product))): product for product in reversed(products)}
    keys = sorted(dict.fromkeys(tuple(sorted(map(str, product))) for product in products), key=len)
    columns: dict[str, Floats] = {}
    spanned = set(keys)
    for key in keys:
        made = {"": np.ones(len(chosen))}
        for factor in spelled[key]:
            # A factor loses its first level if the product without it is in the model, as in R.
            rest = tuple(name for name in key if name != str(factor))
            coded = _coded(str(factor), _column(factor, chosen), contrast=rest in spanned)
            spanned |= {()} if not rest and len(coded) > 1 else set()
            made = {f"{a}:{b}".lstrip(":"): x * y for b, y in coded.items() for a, x in made.items()}
        columns |= {name or "1": values for name, values in made.items()}
    if not columns:
        raise FormulaError("lm= leaves no predictors.")
    matrix = np.zeros((len(parts), len(columns)))
    matrix[kept] = np.column_stack([*columns.values()])
    return [*columns], matrix


def _products(tree: Node) -> list[Product]:
    """The model's terms, each a product of variables. The empty product is the intercept."""
    intercept = True

    def expand(node: Node) -> list[Product]:
        nonlocal intercept
        match node:
            case Constant(value=0 | 1):
                intercept = bool(node.value)
                return []
            case Call(name="-", args=(*left, Constant(value=1))):
                found = [product for side in left for product in expand(side)]
                intercept = False
                return found
            case Call(name="+" | "("):
                return [product for side in node.args for product in expand(side)]
            case Call(name=":" | "*", args=(first, second)):
                a, b = expand(first), expand(second)
                return (a + b) * (node.name == "*") + [x + y for y in b for x in a]
            case Call(name="-" | "/" | "^"):
                raise node.span.error("In lm=, arithmetic goes inside I(), as in ~I(n^2).")
        return [(node,)]

    found = expand(tree)
    return [()] * intercept + found


def _column(tree: Node, parts: Sequence[Part]) -> pd.Series:
    names = {node.name for node in tree.walk() if isinstance(node, Name)} - NAMES.keys()
    scope = {name: node_values(pd.Series([_fact(part, name) for part in parts])) for name in names}
    values = evaluate(tree, scope)
    values = values.values if isinstance(values, I) else values
    if np.shape(values) != (len(parts),):
        raise tree.span.error(f"{tree} must give one value for each network.")
    column = pd.Series(values).infer_objects()
    if (odd := column.isna() | column.isin([np.inf, -np.inf])).any():
        titles = [part.title for part, wanted in zip(parts, odd, strict=True) if wanted]
        raise DataError(f"{tree} is missing or infinite for {listing(titles)}. Fill it in, or use subset=.")
    return column


def _fact(part: Part, name: str) -> Any:
    """A node attribute that is the same throughout a network is an attribute of the network."""
    if name in part.facts:
        return part.facts[name]
    if name in part.attribute_names and len(values := part.attribute(name).unique()) == 1:
        return values[0]
    raise DataError(
        f"{part.title} has no attribute {name!r} as a whole.{suggestion(name, part.facts)} "
        f"It has {listing(part.facts, 20)}, and any node attribute that is the same for all its nodes."
    )


def _coded(label: str, column: pd.Series, contrast: bool) -> dict[str, Floats]:
    if column.dtype.kind in "iuf":
        return {label: column.to_numpy(float)}
    if column.dtype == "category":
        levels = [*column.cat.remove_unused_categories().cat.categories]
    else:
        levels = [False, True] if column.dtype == bool else sorted(column.unique(), key=collation_key)
    if len(levels) < 2:
        raise FormulaError(f"{label} is the same for every network. Leave it out of lm=.")
    return {label + spell(level): (column == level).to_numpy(float) for level in levels[contrast:]}

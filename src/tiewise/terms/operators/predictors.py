"""R's linear-model formulas, worked out on the attributes of a pool's networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats
from tiewise.data.pool import Part
from tiewise.errors import DataError, FormulaError, listing, suggestion
from tiewise.formula.functions import node_values
from tiewise.formula.marks import I
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Constant, Name, Node
from tiewise.formula.values import NAMES, evaluate, write
from tiewise.terms.operators.coding import coded
from tiewise.terms.reading import right_side

Product = tuple[Node, ...]


class Predictors(NamedTuple):
    """A model matrix and its offsets, or one network's row of each. Outside the subset, rows are zero."""

    names: list[str]
    values: Floats
    offsets: Floats


@dataclass(frozen=True)
class LinearModel:
    """The arguments that ``N`` shares with R's ``lm``."""

    lm: Any
    subset: Any
    contrasts: Any
    offset: Any

    def of(self, part: Part) -> Predictors:
        if all(value is None for value in vars(self).values()):
            return Predictors(["1"], np.ones(1), np.zeros(0))
        parts = part.siblings.parts
        whole = part.siblings.once(("lm", *map(write, vars(self).values())), lambda: self._over(parts))
        rows = part.siblings.once("rows", lambda: {id(each.facts): k for k, each in enumerate(parts)})
        if (row := rows.get(id(part.facts), -1)) < 0:
            known, whole = whole, self._over([*parts, part])
            if whole.names != known.names or not np.allclose(whole.values[:-1], known.values):
                raise FormulaError(
                    f"lm={write(self.lm)} has no value at {part.title}, since a further wave changes its columns. "
                    "Use numbers that each wave has by itself, such as ~.Time."
                )
        return Predictors(whole.names, whole.values[row], whole.offsets[row])

    def _over(self, parts: Sequence[Part]) -> Predictors:
        kept = _per_network(True if self.subset is None else self.subset, "subset", parts)
        if kept.dtype != bool or kept.ndim > 1 or not kept.any():
            raise FormulaError("subset= must be TRUE or FALSE for each network, and TRUE for some.")
        products = [()] if self.lm is None else _products(_tree(self.lm, "lm"))
        shifts = [product[0].args[0] for product in products if _is_offset(product)]  # type: ignore[attr-defined]
        columns = _columns(
            [product for product in products if not _is_offset(product)],
            [part for part, wanted in zip(parts, kept, strict=True) if wanted],
            self.contrasts,
        )
        matrix = np.zeros((len(parts), len(columns)))
        matrix[kept] = np.column_stack([*columns.values()])
        return Predictors([*columns], matrix, _offsets([*shifts, self.offset], parts, kept))


def _per_network(value: Any, argument: str, parts: Sequence[Part], kept: Any = slice(None)) -> np.ndarray:
    """A formula, a constant, or values in the networks' order, for the networks ``kept``."""
    places = np.arange(len(parts))[kept]
    if isinstance(value, str | Node):
        return _column(_tree(value, argument), [parts[k] for k in places]).to_numpy()
    if np.ndim(value) and len(value) != len(parts):
        raise FormulaError(
            f"{argument}= has {len(value)} values for {len(parts)} networks. Give one for each, or a formula of "
            "their attributes."
        )
    return np.asarray(value)[places] if np.ndim(value) else np.full(len(places), value)


def _is_offset(product: Product) -> bool:
    return len(product) == 1 and isinstance(product[0], Call) and product[0].name == "offset"


def _offsets(given: Sequence[Any], parts: Sequence[Part], kept: Flags) -> Floats:
    """Their sum, with one column for all coefficients or one for each, and with none if it is zero."""
    total = np.zeros((kept.sum(), 1))
    for values in (_per_network(value, "offset", parts, kept) for value in given if value is not None):
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise FormulaError("an offset must hold finite numbers.")
        total = total + values.reshape(len(total), -1)
    offsets = np.zeros((len(parts), total.shape[1]))
    offsets[kept] = total
    return offsets if offsets.any() else offsets[:, :0]


def _tree(value: Any, argument: str) -> Node:
    if not isinstance(value, str | Node):
        raise FormulaError(f"{argument}= takes a formula of the networks' attributes, such as ~log(n) > 3.")
    return right_side(parse(value) if isinstance(value, str) else value)


def _columns(products: Sequence[Product], parts: Sequence[Part], contrasts: Any) -> dict[str, Floats]:
    variables, contrasts = {str(factor) for product in products for factor in product}, contrasts or {}
    if not isinstance(contrasts, Mapping) or not contrasts.keys() <= variables:
        raise FormulaError("contrasts= names factors of lm=, as in list(school='contr.sum').")
    spelled = {tuple(sorted(map(str, product))): product for product in reversed(products)}
    keys = sorted(dict.fromkeys(tuple(sorted(map(str, product))) for product in products), key=len)
    columns: dict[str, Floats] = {}
    spanned = set(keys)
    for key in keys:
        made = {"": np.ones(len(parts))}
        for factor in spelled[key]:
            # A factor loses its first level if the product without it is in the model, as in R.
            rest = tuple(name for name in key if name != str(factor))
            codes = coded(str(factor), _column(factor, parts), rest in spanned, contrasts.get(str(factor)))
            spanned |= {()} if not rest and len(codes) > 1 else set()
            made = {f"{a}:{b}".lstrip(":"): x * y for b, y in codes.items() for a, x in made.items()}
        columns |= {name or "1": values for name, values in made.items()}
    if not columns:
        raise FormulaError("lm= leaves no predictors.")
    return columns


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

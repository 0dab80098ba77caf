"""One variable of a linear model as columns of numbers, with R's contrasts and their names."""

from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import FormulaError, listing
from tiewise.formula.collation import collation_key
from tiewise.formula.tree import spell

CONTRASTS = ("contr.treatment", "contr.SAS", "contr.sum", "contr.helmert", "contr.poly")


def coded(label: str, column: pd.Series, reduced: bool, contrast: Any = None) -> dict[str, Floats]:
    """Numbers stay as they are. A factor gives a column for each level, or its contrasts if it is ``reduced``."""
    if column.dtype.kind in "iuf":
        if contrast is not None:
            raise FormulaError(
                f"contrasts= applies to factors, and {label} holds numbers. Use factor({label})."
            )
        return {label: column.to_numpy(float)}
    if column.dtype == "category":
        levels = [*column.cat.remove_unused_categories().cat.categories]
    else:
        levels = [False, True] if column.dtype == bool else sorted(column.unique(), key=collation_key)
    if len(levels) < 2:
        raise FormulaError(f"{label} is the same for every network. Leave it out of lm=.")
    names, indicators = [*map(spell, levels)], np.column_stack([column == level for level in levels]) * 1.0
    contrasts = _contrasts(CONTRASTS[0] if contrast is None else contrast, names)
    names, matrix = contrasts if reduced else (names, np.eye(len(names)))
    return {label + name: values for name, values in zip(names, (indicators @ matrix).T, strict=True)}


def _contrasts(kind: Any, levels: list[str]) -> tuple[list[str], Floats]:
    """The columns' names, and a matrix with a row for each level."""
    count = len(levels)
    unit, numbers = np.eye(count), [str(k) for k in range(1, count)]
    match kind:
        case str("contr.treatment"):
            return levels[1:], unit[:, 1:]
        case str("contr.SAS"):
            return levels[:-1], unit[:, :-1]
        case str("contr.sum"):
            return numbers, unit[:, :-1] - unit[:, -1:]
        case str("contr.helmert"):
            return numbers, (unit * np.arange(count) - np.triu(np.ones(count), 1))[:, 1:]
        case str("contr.poly"):
            basis, factors = np.linalg.qr(np.vander(np.linspace(-1, 1, count), increasing=True))
            names = [".L", ".Q", ".C", *(f"^{k}" for k in numbers[3:])]
            return names[: count - 1], (basis * np.sign(factors.diagonal()))[:, 1:]
    matrix = np.asarray(kind)
    if matrix.dtype.kind not in "iuf" or matrix.shape not in [(count, k) for k in range(1, count)]:
        raise FormulaError(
            f"a contrast is one of {listing(map(repr, CONTRASTS))}, or a matrix with a row for each of "
            f"{listing(levels)} and fewer columns."
        )
    return numbers[: matrix.shape[1]], matrix

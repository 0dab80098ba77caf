"""The ``levels=`` language, which chooses among an attribute's sorted levels."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import FormulaError, listing, suggestion
from tiewise.formula.marks import BySize, I
from tiewise.formula.parser import parse
from tiewise.formula.tree import Node, spell
from tiewise.formula.values import apply, write
from tiewise.terms.arguments import Levels, vector


def choose(
    names: Sequence[str],
    levels: Levels,
    sizes: Ints | None = None,
    argument: str = "levels",
    values: Any = None,
) -> list[int]:
    """Which of the sorted levels are chosen, in the order asked for, counted from 0.

    Positive numbers are positions from 1, negative ones drop positions, text and ``I(...)`` give values,
    logical values are a mask, and ``LARGEST`` or ``SMALLEST`` go by ``sizes``. A formula or a function
    works out one of those from the levels' ``values``.
    """
    if isinstance(levels, str) and levels.startswith("~") and levels not in names:
        levels = parse(levels)
    if isinstance(levels, Node):
        levels = apply(levels, dict.fromkeys([".", ".levels"], np.array(names) if values is None else values))
    everything = range(len(names))
    if levels is None:
        return list(everything)
    if isinstance(levels, BySize):
        if sizes is None:
            raise FormulaError(f"{argument}= cannot choose by size here. Give positions or names.")
        if levels.count > len(names):
            raise FormulaError(
                f"{argument}= asks for {levels.count} levels of {len(names)}: {listing(names, 30)}."
            )
        picked = set(np.argsort(sizes, kind="stable")[:: -1 if levels.largest else 1][: levels.count])
        return [k for k in everything if (k in picked) != levels.dropped]
    items = vector(levels.values if isinstance(levels, I) else levels)
    if isinstance(levels, I) or any(isinstance(item, str) for item in items):
        places = {name: k for k, name in reversed([*enumerate(names)])}
        return _distinct([_place_of(spell(item), places, names, argument) for item in items], argument)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) > len(names):
            raise FormulaError(f"{argument}= has {len(items)} logical values for {len(names)} levels.")
        return [k for k in everything if items[k % len(items)]]
    return _by_position(items, names, argument)


def _place_of(name: str, places: Mapping[str, int], names: Sequence[str], argument: str) -> int:
    if name not in places:
        raise FormulaError(
            f"{argument}= asks for {name!r}, which is not a level.{suggestion(name, names[:2000])} "
            f"The levels are {listing(names, 30)}."
        )
    return places[name]


def _by_position(items: list[Any], names: Sequence[str], argument: str) -> list[int]:
    if not all(isinstance(item, Real) and float(item).is_integer() for item in items):
        raise FormulaError(
            f"{argument}= takes positions, names or logical values. To give values, use I(...)."
        )
    positions = [int(item) for item in items if item != 0]
    if any(abs(position) > len(names) for position in positions):
        raise FormulaError(
            f"numbers in {argument}= are positions, and there are only {len(names)} levels: {listing(names, 30)}. "
            f"To choose by value, write {argument}=I({write(items)[:80]})."
        )
    if all(position > 0 for position in positions):
        return _distinct([position - 1 for position in positions], argument)
    if any(position > 0 for position in positions):
        raise FormulaError(
            f"{argument}= mixes positive and negative positions. Either keep levels or drop them."
        )
    dropped = set(positions)
    return [k for k in range(len(names)) if -(k + 1) not in dropped]


def _distinct(places: list[int], argument: str) -> list[int]:
    if len(set(places)) < len(places):
        raise FormulaError(f"{argument}= names a level twice.")
    return places


def with_old_spelling(levels: Levels, default: Levels, *, keep: Levels = None, base: Levels = None) -> Levels:
    """Older papers write ``keep=`` for the positions to keep and ``base=`` for those to drop."""
    if levels is not default and write(levels) != write(default):
        return levels
    if base is not None:
        if not all(isinstance(item, Real) for item in vector(base)):
            raise FormulaError("base= takes positions. To choose by name, use levels=.")
        return [-position for position in vector(base) if position] or None
    return levels if keep is None else keep

"""What a term becomes once it meets a network: named statistics, and the way to compute their changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.jit import Combiner, Kernel


@dataclass(frozen=True, eq=False)
class Change:
    """Changes come from a kernel, which is handed ``data``."""

    kernel: Kernel
    data: Floats = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True, eq=False)
class Derived:
    """Statistics that are a function of others: of their changes, or of their totals if ``of_totals``."""

    function: Combiner
    data: Floats
    inputs: tuple["Statistics", ...]
    of_totals: bool = False


@dataclass(frozen=True, eq=False)
class View:
    """A second graph that follows the first, tie by tie.

    The first change statistic of ``rule`` is not zero where toggling a dyad toggles one in the view. That is
    the same dyad, unless the rule has two more statistics, which give its tail and head.
    """

    rule: "Statistics"
    n_nodes: int
    directed: bool
    bipartite: int | None = None


@dataclass(frozen=True, eq=False)
class Seen:
    """The statistics of a view."""

    view: View
    inner: "Statistics"


class Tangent(NamedTuple):
    """A curved term at given parameters: plain statistics, their coefficients, and the gradient of those."""

    statistics: "Statistics"
    coef: Floats
    jacobian: Floats  # one row a statistic, one column a parameter


@dataclass(frozen=True, eq=False)
class Curve:
    """Parameters that are not simply one coefficient for each statistic.

    ``shapes`` marks those, such as a decay, that enter non-linearly: estimation first holds them at ``start``,
    and then keeps them between ``lower`` and ``upper``.
    """

    names: Sequence[str]
    at: Callable[[Floats], Tangent]
    start: Sequence[float]
    shapes: Sequence[bool]
    lower: Sequence[float] | float = -np.inf
    upper: Sequence[float] | float = np.inf


@dataclass(frozen=True, eq=False)
class Statistics:
    """A block of statistics.

    Attributes
    ----------
    empty
        Their values on a network without ties.
    lower, upper
        Values that no network passes. A statistic observed there has an infinite coefficient.
    monotone
        Whether removing a tie never raises them.
    independent
        Whether a dyad's changes are the same whatever the other dyads are.
    keys
        For independent statistics, node values that decide the changes, or ``None`` if each dyad has its own.
    offsets
        Which parameters have given values and are not estimated.
    n_listed
        Statistics past this many are listed only up to the last that is not zero.
    """

    names: Sequence[str]
    source: Change | Derived | Seen
    empty: Floats | float = 0.0
    lower: Floats | float = -np.inf
    upper: Floats | float = np.inf
    monotone: bool = False
    independent: bool = False
    keys: tuple[Floats | Ints, ...] | None = None
    offsets: Sequence[bool] | bool = False
    curve: Curve | None = None
    n_listed: int | None = None

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def parameters(self) -> Sequence[str]:
        return self.curve.names if self.curve else self.names

    def at(self, parameters: Floats) -> Tangent:
        return self.curve.at(parameters) if self.curve else Tangent(self, parameters, np.eye(self.width))

    def renamed(self, rename: Callable[[str], str]) -> "Statistics":
        """With new names for the statistics and the parameters."""
        block = self.changed(lambda plain: replace(plain, names=[*map(rename, plain.names)]))
        return replace(
            block, curve=block.curve and replace(block.curve, names=[*map(rename, self.parameters)])
        )

    def changed(self, change: Callable[["Statistics"], "Statistics"]) -> "Statistics":
        """Apply a change that keeps the statistics' number and order, to a curved term's tangents too."""
        curve = self.curve
        if curve is None:
            return change(self)

        def at(parameters: Floats) -> Tangent:
            tangent = curve.at(parameters)
            return tangent._replace(statistics=change(tangent.statistics))

        return replace(change(self), curve=replace(curve, at=at))

    def seen_in(self, view: View) -> "Statistics":
        """The same statistics, counted in a view of the network."""
        rule = view.rule

        def wrap(inner: Statistics) -> Statistics:
            # A projection renumbers the nodes, so the inner keys would not line up with the network's.
            known = inner.keys is not None and rule.keys is not None and rule.width == 1
            return replace(
                inner,
                source=Seen(view, inner),
                independent=inner.independent and rule.independent,
                keys=(*(inner.keys or ()), *(rule.keys or ())) if known else None,
            )

        return self.changed(wrap)


def joined(blocks: Sequence[Statistics], attribute: str) -> Floats:
    """One of the blocks' per-statistic attributes, as a single vector."""
    parts = [np.broadcast_to(getattr(block, attribute), block.width) for block in blocks]
    return np.concatenate([np.zeros(0), *parts])


def keys_of(blocks: Sequence[Statistics]) -> list[Floats | Ints] | None:
    """The node values that decide all the blocks' changes, or ``None`` if those do not suffice."""
    if all(block.independent and block.keys is not None for block in blocks):
        return [key for block in blocks for key in block.keys or ()]
    return None

"""What a term becomes once it meets a network: named statistics, and the way to compute their changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.jit import Combiner, Kernel
from tiewise.terms.ceilings import Bound


@dataclass(frozen=True, eq=False)
class Change:
    """Changes come from a kernel, which is handed ``data``.

    A dependent term may declare a ``bound``. Without one, a growing network has to visit every dyad.
    It adds nothing for a self-loop, and does not know of any, unless it ``sees_loops``. An independent one always does.
    An independent one may list the few dyads ``marked`` by values of their own, which chains then know to guess.
    If ``far`` is given, only those node values and the degrees matter at any other dyad whose ends have no tie and no
    neighbour in common. That spares a pseudo-likelihood most dyads of a sparse network.
    """

    kernel: Kernel
    data: Floats = field(default_factory=lambda: np.zeros(0))
    bound: Bound | None = None
    sees_loops: bool = False
    marked: Ints | None = None
    pairwise: bool = False  # whether it reads no tie but the one back
    far: tuple[Floats | Ints, ...] | None = None


@dataclass(frozen=True, eq=False)
class ValuedChange(Change):
    """A kernel that reads the values of ties, all of which must lie within ``domain``."""

    domain: tuple[float, float] = (-np.inf, np.inf)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tallied(Change):
    """A kernel that adds 1 for each end of a tie. ``places`` says where, or holds -1, for each end and node."""

    places: Ints


@dataclass(frozen=True, eq=False)
class Derived:
    """Statistics that are a function of others: of their changes, or of their totals if ``of_totals``.

    The totals of the network that a model is bound to must lie within ``domain``.
    """

    function: Combiner
    data: Floats
    inputs: tuple[Statistics, ...]
    of_totals: bool = False
    domain: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Squares:
    """One statistic: a weighted sum of the squared gaps between others and their centres."""

    weights: Floats
    centres: Floats
    inputs: tuple[Statistics, ...]


@dataclass(frozen=True, eq=False)
class Stacked:
    """Several blocks, one after another."""

    parts: tuple[Statistics, ...]


@dataclass(frozen=True, eq=False)
class View:
    """A second graph that follows the first, tie by tie.

    The first change statistic of ``rule`` is not zero where toggling a dyad toggles one in the view. That is
    the same dyad, unless the rule has two more statistics, which give its tail and head. ``places`` then
    holds each node's position in the view, or -1. ``start`` holds the view's ties while the first graph has none.
    In a ``valued`` view, the rule's first statistic is the tie's value.
    ``side`` marks the two views of a separable transition, as ``"formation"`` or ``"persistence"``.
    """

    rule: Statistics
    n_nodes: int
    directed: bool
    bipartite: int | None = None
    places: Ints | None = None
    start: Ints | None = None
    valued: bool = False
    side: str = ""


@dataclass(frozen=True, eq=False)
class Seen:
    """The statistics of a view."""

    view: View
    inner: Statistics


@dataclass(frozen=True, eq=False)
class Summed:
    """The total over a pool of networks, with one block for each."""

    parts: tuple[Statistics, ...]


class Tangent(NamedTuple):
    """A curved term at given parameters: plain statistics, their coefficients, and the gradient of those."""

    statistics: Statistics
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
    source: Change | Derived | Seen | Squares | Stacked | Summed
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

    def renamed(self, rename: Callable[[str], str]) -> Statistics:
        """With new names for the statistics and the parameters. An offset's mark stays outermost."""
        bare = self.with_offsets(False)
        block = bare.changed(lambda plain: replace(plain, names=[*map(rename, plain.names)]))
        return block.named(block.names, [*map(rename, bare.parameters)]).with_offsets(self.offsets)

    def named(self, names: Sequence[str], parameters: Sequence[str]) -> Statistics:
        """With these names. Those of the parameters count only if there is a curve."""
        return replace(self, names=names, curve=self.curve and replace(self.curve, names=parameters))

    def with_offsets(self, offsets: Sequence[bool] | bool) -> Statistics:
        """With these parameters as the offsets, and ``offset(...)`` around just their names."""
        if not (np.any(offsets) or np.any(self.offsets)):
            return self

        def marked(names: Sequence[str], was: Any, now: Any) -> list[str]:
            bare = np.where(was, [name[len("offset(") : -1] for name in names], names)
            return np.where(now, [f"offset({name})" for name in bare], bare).tolist()

        parameters = marked(self.parameters, self.offsets, offsets)
        names = marked(self.names, np.all(self.offsets), np.all(offsets)) if self.curve else parameters
        return replace(self.named(names, parameters), offsets=offsets)

    def changed(self, change: Callable[[Statistics], Statistics]) -> Statistics:
        """Apply a change that keeps the statistics' number and order, to a curved term's tangents too."""
        curve = self.curve
        if curve is None:
            return change(self)

        def at(parameters: Floats) -> Tangent:
            tangent = curve.at(parameters)
            return tangent._replace(statistics=change(tangent.statistics))

        return replace(change(self), curve=replace(curve, at=at))

    def seen_in(self, view: View) -> Statistics:
        """The same statistics, counted in a view of the network."""
        rule = view.rule

        def wrap(inner: Statistics) -> Statistics:
            known = inner.keys is not None and rule.keys is not None
            known &= rule.width == 1 or view.places is not None
            keys = [key if view.places is None else key[view.places] for key in inner.keys or ()]
            return replace(
                inner,
                source=Seen(view, inner),
                independent=inner.independent and rule.independent,
                keys=(*keys, *(rule.keys or ())) if known else None,
            )

        return self.changed(wrap)


def combined(
    names: Sequence[str], source: Derived | Stacked, blocks: Sequence[Statistics], **facts: Any
) -> Statistics:
    """Statistics whose changes follow from the blocks' changes, and so are independent if those are."""
    keys = keys_of(blocks)
    independent = all(block.independent for block in blocks)
    return Statistics(
        names, source, independent=independent, keys=None if keys is None else (*keys,), **facts
    )


def stacked(blocks: Sequence[Statistics]) -> Statistics:
    """Several blocks' statistics as one block, without their curves and offsets."""
    return combined(
        names_of(blocks),
        Stacked(tuple(blocks)),
        blocks,
        monotone=all(block.monotone for block in blocks),
        **{fact: joined(blocks, fact) for fact in ("empty", "lower", "upper")},
    )


def valued_changes(block: Statistics) -> Iterator[ValuedChange]:
    """The kernels in a block that read the values of ties."""
    match block.source:
        case ValuedChange():
            yield block.source
        case Derived(inputs=parts) | Stacked(parts=parts):
            for part in parts:
                yield from valued_changes(part)
        case Seen(view=view, inner=inner):
            yield from valued_changes(view.rule)
            yield from valued_changes(inner)


def marked_dyads(blocks: Sequence[Statistics], directed: bool) -> Ints:
    """The pairs of nodes that any of the blocks' sparse covariates marks, each once."""
    dyads = np.vstack([np.empty((0, 2), np.int32), *(dyads for block in blocks for dyads in _marked(block))])
    dyads = np.unique(dyads if directed else np.sort(dyads, axis=1), axis=0)
    return dyads[dyads[:, 0] != dyads[:, 1]]


def _marked(block: Statistics) -> Iterator[Ints]:
    match block.source:
        case Change(marked=dyads) if dyads is not None:
            yield dyads
        case Derived(inputs=parts) | Stacked(parts=parts):
            for part in parts:
                yield from _marked(part)
        case Seen(view=view, inner=inner):
            yield from _marked(view.rule)
            if view.rule.width == 1:
                yield from _marked(inner)


def joined(blocks: Sequence[Statistics], attribute: str) -> Floats:
    """One of the blocks' per-statistic attributes, as a single vector."""
    parts = [np.broadcast_to(getattr(block, attribute), block.width) for block in blocks]
    return np.concatenate([np.zeros(0), *parts])


def names_of(blocks: Sequence[Statistics]) -> list[str]:
    return [name for block in blocks for name in block.names]


def keys_of(blocks: Sequence[Statistics]) -> list[Floats | Ints] | None:
    """The node values that decide all the blocks' changes, or ``None`` if those do not suffice."""
    if all(block.independent and block.keys is not None for block in blocks):
        return [key for block in blocks for key in block.keys or ()]
    return None


def far_keys_of(blocks: Sequence[Statistics]) -> list[Floats | Ints] | None:
    """The node values that, with the degrees, decide the changes between nodes far apart; or ``None``."""
    found: list[Floats | Ints] = []
    for block in blocks:
        keys: Sequence[Floats | Ints] | None = keys_of([block])
        match block.source if keys is None else None:
            case Change(far=far):
                keys = far
            case Derived(inputs=parts) | Stacked(parts=parts):
                keys = far_keys_of(parts)
        if keys is None:
            return None
        found += keys
    return found


def curve_of(block: Statistics) -> Curve:
    """The block's curve, or the straight one that gives each statistic a coefficient."""
    return block.curve or Curve(block.names, block.at, [0.0] * block.width, [False] * block.width)


def by_block(blocks: Sequence[Statistics], values: np.ndarray) -> list[tuple[Statistics, np.ndarray]]:
    """Each block with its share of a vector that has one value for each parameter."""
    ends = np.cumsum([len(block.parameters) for block in blocks])
    return list(zip(blocks, np.split(values, ends[:-1]), strict=True))

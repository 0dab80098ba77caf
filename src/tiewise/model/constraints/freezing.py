"""Constraints that freeze some dyads as they are observed."""

from typing import Annotated, Any

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, int64
from tiewise.errors import DataError, FormulaError, listing
from tiewise.model.constraints.base import _Constraint
from tiewise.model.dyads import dyad_positions
from tiewise.model.space import Space, listed
from tiewise.terms.arguments import Attribute, Flag, Levels, one_of
from tiewise.terms.attributes import categories, number
from tiewise.terms.homophily import of_matches
from tiewise.terms.mixing import nodemix
from tiewise.terms.reading import Inner, as_formula
from tiewise.terms.statistics import Change, Derived, Statistics, combined


@Combiner
def _any_change(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    found = False
    for k in range(int64(data[0])):
        found |= inputs[k] != 0
    out[0] = found == (data[1] > 0)


def _touched(blocks: list[Statistics], touched: bool) -> Statistics:
    """Marks the dyads at which some of these statistics change, or else those at which none does."""
    if not all(block.independent for block in blocks):
        raise FormulaError("its terms must be dyad-independent, such as nodematch or edgecov.")
    data = np.array([sum(block.width for block in blocks), touched], float)
    return combined(["frozen"], Derived(_any_change, data, tuple(blocks)), blocks)


class Dyads(_Constraint):
    """Freeze the dyads that the terms of ``fix`` count, or all but those that the terms of ``vary`` count.

    Given both, a dyad is free if either frees it.
    """

    fix: Inner = None  # type: ignore[assignment]
    vary: Inner = None  # type: ignore[assignment]

    def restrict(self, space: Space) -> Space:
        sides = [(self.fix, False), (self.vary, True)]
        freed = [
            _touched(as_formula(terms).blocks(space.net), flag) for terms, flag in sides if terms is not None
        ]
        if not freed:
            raise FormulaError("needs fix= or vary=, as in Dyads(fix=~nodematch('group')).")
        return space.freezing(_touched(freed, False))


class ChangeStats(_Constraint):
    """Freeze the dyads that the dyad-independent terms of ``fix`` count: the same as ``Dyads(fix=)``."""

    fix: Inner
    check_dind: Flag = True

    def restrict(self, space: Space) -> Space:
        return Dyads(self.fix).restrict(space)


class blocks(_Constraint):
    """Freeze the dyads in the cells of a mixing table that ``levels2`` picks, numbered as for ``nodemix``."""

    attr: Attribute
    levels: Levels = None
    levels2: Levels = False
    b1levels: Levels = None
    b2levels: Levels = None

    def restrict(self, space: Space) -> Space:
        options = {name: getattr(self, name) for name in ("levels", "levels2", "b1levels", "b2levels")}
        cells = nodemix(self.attr, **options).bind(space.net)
        return space.freezing(_touched([cells], True)) if cells.width else space


class blockdiag(_Constraint):
    """Allow ties only between nodes with the same level of an attribute."""

    attr: Attribute
    noncontig: Annotated[str, one_of("merge", "split")] = "merge"

    def restrict(self, space: Space) -> Space:
        net = space.net
        codes = categories(net, self.attr).codes
        if self.noncontig == "split":
            if net.bipartite is not None:
                raise FormulaError(
                    "noncontig='split' is for one-mode networks. Give each block its own level."
                )
            codes = np.cumsum(np.r_[0, np.diff(codes) != 0])
        tails, heads = codes[net.ties].T
        if (between := (tails != heads) | (tails < 0)).any():
            raise DataError(
                f"the observed network has ties between blocks: {_shown(net, net.ties[between])}. "
                "To hold those as they are, use Dyads(vary=~nodematch(...))."
            )
        space = space.freezing(_touched([of_matches(["same"], codes, False)], False), in_blocks=True)
        return space.among(_within(net, codes))


def _within(net: Network, codes: Ints) -> Ints | None:
    """The dyads inside blocks, if they are few enough for a list to beat a table."""
    sizes = np.bincount(codes + 1)[1:]
    if len(sizes) < 8 or (sizes**2).sum() > 20_000_000:
        return None
    members = np.split(np.argsort(codes, kind="stable")[(codes < 0).sum() :], sizes.cumsum()[:-1])
    pairs = np.vstack([np.stack(np.meshgrid(block, block), axis=-1).reshape(-1, 2) for block in members])
    tails, heads = pairs.T
    if net.bipartite is not None:
        return pairs[(tails < net.bipartite) & (heads >= net.bipartite)]
    return pairs[(tails != heads if net.directed else tails < heads) | (tails == heads) & net.loops]


def _shown(net: Network, dyads: Ints) -> str:
    return listing(f"{net.ids[i]}-{net.ids[j]}" for i, j in dyads[:1000])


def _dyads(net: Network, given: Any) -> Ints:
    """Dyads given as pairs of ids, or as the ties of a covariate or of another network."""
    if isinstance(given, str) or hasattr(given, "is_directed") or isinstance(given, Network):
        matrix = net.covariate(given) if isinstance(given, str) else net.align(given, "the dyads")
        pairs: Ints = np.add(np.argwhere(matrix), [0, net.bipartite or 0], dtype=int)
        pairs = pairs[(pairs[:, 0] != pairs[:, 1]) | net.loops]
    else:
        # A formula reads a list of pairs as one flat vector.
        flat = isinstance(given, np.ndarray) and given.ndim == 1 and len(given) % 2 == 0
        pairs = dyad_positions(net, [] if given is None else given.reshape(-1, 2) if flat else given)
    return np.unique(net.oriented(pairs), axis=0)


class fixedas(_Constraint):
    """Freeze the listed dyads. Those of ``present`` must be tied, and those of ``absent`` must not.

    Each is a list of pairs of ids, as in ``rbind(c(1, 2), c(1, 3))``, or a covariate that is not zero there.
    """

    fixed_dyads: Any = None
    present: Any = None
    absent: Any = None

    def restrict(self, space: Space) -> Space:
        net = space.net
        fixed, present, absent = (
            _dyads(net, given) for given in (self.fixed_dyads, self.present, self.absent)
        )
        for name, dyads, wanted in (("present", present, True), ("absent", absent, False)):
            if (wrong := net.is_among(dyads, net.ties) != wanted).any():
                raise DataError(
                    f"{name}= lists dyads that the observed network has otherwise: {_shown(net, dyads[wrong])}. "
                    "Correct the list or the network, or use fixed.dyads= to hold them as observed."
                )
        return space.freezing(listed(net, np.vstack([fixed, present, absent]), inside=True))


class fixallbut(_Constraint):
    """Freeze every dyad but the listed ones, given as for ``fixedas``."""

    free_dyads: Any

    def restrict(self, space: Space) -> Space:
        return space.only(_dyads(space.net, self.free_dyads))


class observed(_Constraint):
    """Freeze the observed dyads, so that simulation fills in the unobserved ones."""

    def restrict(self, space: Space) -> Space:
        if not len(space.net.unobserved):
            raise DataError(
                "the network has no unobserved dyads, so nothing would vary. List them with missing=."
            )
        return space.only(space.net.unobserved)


@Kernel
def _has_ego(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = max(data[0] * data[2 + i], data[1] * data[2 + j])


class egocentric(_Constraint):
    """Freeze the dyads of the nodes for which a logical attribute is true: those they send, receive, or both."""

    attr: Attribute
    direction: Annotated[str, one_of("both", "out", "in")] = "both"

    def restrict(self, space: Space) -> Space:
        if self.direction != "both" and not space.net.directed:
            raise FormulaError("direction= is for directed networks.")
        egos = 1.0 * (number(space.net, self.attr)[1] != 0)
        data = np.r_[self.direction != "in", self.direction != "out", egos]
        return space.freezing(Statistics(["frozen"], Change(_has_ego, data), independent=True, keys=(egos,)))

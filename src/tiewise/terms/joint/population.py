"""A network with a predictor, an outcome and neighbourhoods, and which of them are random."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.data.storage import saved_as
from tiewise.errors import DataError, listing
from tiewise.options import check_between
from tiewise.terms.attributes import number
from tiewise.terms.joint.neighbourhoods import Neighbourhoods, Relation
from tiewise.terms.statistics import View

Family = Literal["binomial", "poisson", "normal"]
X, Y = 0, 1
_SUPPORT = {"binomial": "0 or 1", "poisson": "whole numbers from 0 up"}


@saved_as("joint variable")
@dataclass(frozen=True)
class Variable:
    """The predictor or the outcome. ``scale`` is the known variance of a normal one."""

    column: str | None
    family: Family
    scale: float
    fixed: bool

    def read(self, net: Network, letter: str) -> Floats:
        """Its values as statistics use them, divided by the scale."""
        check_choice(f"type_{letter}", self.family, Family)
        check_between(0, np.inf, **{f"scale_{letter}": self.scale})
        if self.scale != 1 and self.family != "normal":
            raise DataError(
                f"scale_{letter}= is the variance of a normal attribute, and type_{letter} is {self.family!r}. "
                f"Leave it out, or give type_{letter}='normal'."
            )
        if self.column is None and letter == "x":
            return np.zeros(net.n_nodes)
        if not isinstance(self.column, str):
            raise DataError(
                f"{letter}= takes the name of a node attribute. Add one with net.with_attributes()."
            )
        net.attribute(self.column)
        values = number(net, self.column)[1]
        odd = (values < 0) | (values != values.round()) | ((values > 1) & (self.family == "binomial"))
        if self.family in _SUPPORT and odd.any():
            raise DataError(
                f"With type_{letter}={self.family!r}, {self.column!r} must hold {_SUPPORT[self.family]}, and does "
                f"not at the nodes {listing(net.ids[odd])}. Recode it, or choose another type_{letter}."
            )
        return np.asarray(values / self.scale)


@saved_as("population")
@dataclass(frozen=True, eq=False)
class Population:
    net: Network
    x: Variable
    y: Variable
    members: Relation | None = None
    fix_z: bool = False
    fix_z_alocal: bool = False
    offset_nonoverlap: float = 0.0

    def __post_init__(self) -> None:
        net = self.net
        if net.bipartite is not None or net.n_nodes < 3:
            raise DataError("A joint model needs a one-mode network of three units or more.")
        if count := len(net.unobserved):
            raise DataError(
                f"A joint model needs every tie to be known, and {count:,} dyads are unobserved. "
                "Leave out the nodes concerned with net.subnetwork()."
            )
        if self.x.column == self.y.column:
            raise DataError(
                f"x= and y= are both {self.x.column!r}. For a model without a predictor, give x=None."
            )
        flags = {"fix_x": self.x.fixed, "fix_z": self.fix_z, "fix_z_alocal": self.fix_z_alocal}
        for name, flag in flags.items():
            if not isinstance(flag, bool | np.bool_):
                raise DataError(f"{name}= takes True or False, not {flag!r}.")
        check_between(-np.inf, np.inf, offset_nonoverlap=self.offset_nonoverlap)
        _ = self.values

    @classmethod
    def read(
        cls,
        net: Network,
        x: str | None = "x",
        y: str = "y",
        type_x: Family = "binomial",
        type_y: Family = "binomial",
        neighborhood: Any = None,
        scale_x: float = 1,
        scale_y: float = 1,
        fix_x: bool = False,
        fix_z: bool = False,
        fix_z_alocal: bool = False,
        offset_nonoverlap: float = 0.0,
    ) -> Self:
        variables = Variable(x, type_x, scale_x, x is None or fix_x), Variable(y, type_y, scale_y, False)
        members = Neighbourhoods.read(net, neighborhood).own
        return cls(net, *variables, members, fix_z, fix_z_alocal, offset_nonoverlap)

    @property
    def variables(self) -> tuple[Variable, Variable]:
        return self.x, self.y

    @property
    def random(self) -> list[int]:
        return [Y] if self.x.fixed else [X, Y]

    @cached_property
    def values(self) -> Floats:
        """A row for x and one for y, scaled."""
        return np.array([self.x.read(self.net, "x"), self.y.read(self.net, "y")])

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self.net.n_nodes, self.members)

    @cached_property
    def views(self) -> dict[str, View]:
        n, directed, rule = self.net.n_nodes, self.net.directed, self.neighbourhoods.rule
        return {mode: View(rule(mode == "local"), n, directed) for mode in ("local", "alocal")}

    def overlaps(self, dyads: Ints) -> Flags:
        return self.neighbourhoods.overlap.holds(dyads[:, 0], dyads[:, 1])

    def has_same_random_part(self, other: Self) -> bool:
        """Whether two likelihoods would be of the same data, given that the ties are the same."""
        if (self.random, self.fix_z, self.fix_z_alocal) != (other.random, other.fix_z, other.fix_z_alocal):
            return False
        order = other.net.positions(self.net.ids)
        if self.fix_z_alocal and not self.fix_z:
            ours, theirs = (each.neighbourhoods.overlap.expanded() for each in (self, other))
            if (ours != theirs[order][:, order]).nnz:
                return False
        return all(
            a.family == b.family
            and np.allclose(self.values[v] * a.scale, other.values[v, order] * b.scale, 1e-12, 0)
            for v in self.random
            for a, b in [(self.variables[v], other.variables[v])]
        )

    def network_of(self, ties: Ints, values: Floats) -> Network:
        """A draw as a network, with its attributes in their own columns."""
        columns: dict[str, Any] = {}
        for variable, scaled in zip(self.variables, values, strict=False):
            if variable.column is not None and not variable.fixed:
                columns[variable.column] = (
                    scaled * variable.scale if variable.family == "normal" else scaled.astype(int)
                )
        return (self.net if self.fix_z else self.net.with_ties(ties)).with_attributes(**columns)

    def values_of(self, net: Network) -> Floats:
        """Those of a draw, which need no checking."""
        values = self.values.copy()
        for v in self.random:
            values[v] = net.attribute(str(self.variables[v].column)).to_numpy(float) / self.variables[v].scale
        return values

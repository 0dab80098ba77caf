"""The flags that give a joint model or an ALAAM its attributes and neighbourhoods."""

import os
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from tiewise.data.network import Network
from tiewise.errors import DataError
from tiewise.io.sources import pairs_in
from tiewise.terms.joint.population import Family

_COLUMN = Parameter(metavar="COLUMN")


@Parameter(name="*", group=Group("Outcomes (for iglm and alaam)", sort_key=2.5))
@dataclass(frozen=True, kw_only=True)
class Attributes:
    """The arguments of `iglm` that give the data.

    Parameters
    ----------
    y
        The node column of the outcome.
    x
        The node column of the predictor. Without it there is none.
    type_x
        The predictor's law. The default is binomial.
    type_y
        The outcome's law. The default is binomial.
    neighborhood
        A node column of blocks, or a file of pairs: a unit, and a member of its neighbourhood.
    scale_x
        The known variance of a normal predictor.
    scale_y
        The known variance of a normal outcome.
    fix_x
        Condition on the predictor.
    fix_z
        Condition on the ties.
    fix_z_alocal
        Condition on the ties that are not local.
    offset_nonoverlap
        Added to the log-odds of each tie that is not local.
    """

    y: Annotated[str | None, Parameter(name="--y"), _COLUMN] = None
    x: Annotated[str | None, Parameter(name="--x"), _COLUMN] = None
    type_x: Family | None = None
    type_y: Family | None = None
    neighborhood: Annotated[str | None, Parameter(metavar="COLUMN|FILE")] = None
    scale_x: float | None = None
    scale_y: float | None = None
    fix_x: bool | None = None
    fix_z: bool | None = None
    fix_z_alocal: bool | None = None
    offset_nonoverlap: float | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def check(self) -> None:
        if self.y is None:
            raise DataError("This model needs an outcome. Name its node column with y=.")

    def options(self, net: Network) -> dict[str, Any]:
        """A column wins over a file of the same name."""
        options, source = {"x": None, **self.given()}, self.neighborhood
        if source is not None and source not in net.attribute_names and os.path.isfile(source):
            options["neighborhood"] = pairs_in(source, {}, net.ids, what="neighbours").iloc[:, :2]
        return options

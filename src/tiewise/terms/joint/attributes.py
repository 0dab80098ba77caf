"""The joint terms that hold an attribute. Below, e is a tie of the term's mode, and u a local one."""

from typing import ClassVar

from tiewise.errors import FormulaError
from tiewise.terms.arguments import Attribute
from tiewise.terms.attributes import number
from tiewise.terms.base import DIRECTED
from tiewise.terms.joint.base import GlobalOrLocal, JointTerm, Local, Mode
from tiewise.terms.joint.population import Population, X, Y
from tiewise.terms.joint.products import BEYOND, SCALED, TIES, UNIT, WITHIN, Product


class _Fixed(JointTerm):
    """A term that is the same product for every population."""

    product: ClassVar[Product]

    def statistic(self, population: Population) -> Product:
        return self.product


class attribute_x(_Fixed):
    """The sum of x: the intercept of the predictor."""

    product = Product(UNIT, X, None)


class attribute_y(_Fixed):
    """The sum of y: the intercept of the outcome."""

    product = Product(UNIT, Y, None)


class cov_x(JointTerm):
    """The sum of x times the node attribute ``data``: its effect on the predictor."""

    data: Attribute

    def statistic(self, population: Population) -> Product:
        return Product(UNIT, X, number(population.net, self.data)[1])


class cov_y(JointTerm):
    """The sum of y times the node attribute ``data``: its effect on the outcome."""

    data: Attribute

    def statistic(self, population: Population) -> Product:
        return Product(UNIT, Y, number(population.net, self.data)[1])


class attribute_xy(JointTerm):
    """The sum of x_i y_i: the effect of a unit's predictor on its own outcome.

    In local mode it is the sum of x_i y_j + y_i x_j over each j in the neighbourhood of i, tied or not, and in
    alocal mode over each j outside it.
    """

    mode: Mode = "global"

    def statistic(self, population: Population) -> Product:
        return Product({"global": UNIT, "local": WITHIN, "alocal": BEYOND}[self.mode], X, Y)


class attribute_xz(_Fixed):
    """The sum of (x_i + x_j) u_ij: how the predictor goes with having local ties."""

    mode: Local = "local"
    product = Product(TIES, X, None, both_ways=True)


class attribute_yz(_Fixed):
    """The sum of (y_i + y_j) u_ij: how the outcome goes with having local ties."""

    mode: Local = "local"
    product = Product(TIES, Y, None, both_ways=True)


class outedges_x(_Fixed, applies_to=DIRECTED, instead="attribute_xz"):
    """The sum of x_i e_ij: how the predictor goes with sending ties."""

    mode: Mode = "global"
    product = Product(TIES, X, None)


class inedges_x(_Fixed, applies_to=DIRECTED, instead="attribute_xz"):
    """The sum of x_j e_ij: how the predictor goes with receiving ties."""

    mode: Mode = "global"
    product = Product(TIES, None, X)


class outedges_y(_Fixed, applies_to=DIRECTED, instead="attribute_yz"):
    """The sum of y_i e_ij: how the outcome goes with sending ties."""

    mode: Mode = "global"
    product = Product(TIES, Y, None)


class inedges_y(_Fixed, applies_to=DIRECTED, instead="attribute_yz"):
    """The sum of y_j e_ij: how the outcome goes with receiving ties."""

    mode: Mode = "global"
    product = Product(TIES, None, Y)


class _Match(JointTerm, keywords=["iglm", "homophily"]):
    mode: GlobalOrLocal = "global"
    variable: ClassVar[int]

    def statistic(self, population: Population) -> Product:
        letter, family = "xy"[self.variable], population.variables[self.variable].family
        if family != "binomial":
            raise FormulaError(
                f"needs a binary {letter}, and type_{letter} is {family!r}. A match is linear only in a value that "
                f"is 0 or 1, so any other {letter} would lose its conditional law. Use spillover_{letter * 2} instead."
            )
        # Two binary values match by 1/2 + 2 (a - 1/2) (b - 1/2).
        weight = 1.0 + population.net.directed
        return Product(TIES, self.variable, self.variable, weight, centre=0.5, constant=0.5)


class edges_x_match(_Match):
    """The number of ties between units with the same binary predictor."""

    variable = X


class edges_y_match(_Match):
    """The number of ties between units with the same binary outcome."""

    variable = Y


class _Spillover(JointTerm, keywords=["iglm", "spillover", "interference", "peer effect"]):
    mode: Local = "local"
    pair: ClassVar[tuple[int, int]]

    def statistic(self, population: Population) -> Product:
        a, b = self.pair
        return Product(TIES, a, b, 0.5 if a == b and not population.net.directed else 1.0)


class _Scaled(_Fixed, keywords=_Spillover.keywords):
    mode: GlobalOrLocal = "global"


class spillover_xx(_Spillover):
    """The sum of x_i x_j u_ij: how predictors go together along local ties."""

    pair = X, X


class spillover_yy(_Spillover):
    """The sum of y_i y_j u_ij: how outcomes go together along local ties."""

    pair = Y, Y


class spillover_xy(_Spillover):
    """The sum of x_i y_j u_ij, both ways if undirected: a sender's predictor and the receiver's outcome."""

    pair = X, Y


class spillover_yx(_Spillover, applies_to=DIRECTED, instead="spillover_xy"):
    """The sum of y_i x_j u_ij: a sender's outcome and the receiver's predictor."""

    pair = Y, X


class spillover_xx_scaled(_Scaled):
    """The sum over units of x times the mean x of those that they send ties to, or 0 if there are none."""

    product = Product(SCALED, X, X)


class spillover_yy_scaled(_Scaled):
    """The sum over units of y times the mean y of those that they send ties to, or 0 if there are none."""

    product = Product(SCALED, Y, Y)


class spillover_xy_scaled(_Scaled):
    """The sum over units of x times the mean y of those that they send ties to, or 0 if there are none."""

    product = Product(SCALED, X, Y)


class spillover_yx_scaled(_Scaled):
    """The sum over units of y times the mean x of those that they send ties to, or 0 if there are none."""

    product = Product(SCALED, Y, X)


class spillover_yc(JointTerm, aliases=["spillover_yc_symm"], keywords=_Spillover.keywords):
    """The sum of y_i v_j u_ij, both ways if undirected: partners' node attribute ``data`` and a unit's outcome."""

    data: Attribute
    mode: Local = "local"

    def statistic(self, population: Population) -> Product:
        return Product(TIES, Y, number(population.net, self.data)[1])

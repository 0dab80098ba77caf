"""The joint terms of ties alone. Most are terms of an ERGM, counted among the ties that ``mode`` selects."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from tiewise.engine.jit import Combiner, Numbers
from tiewise.errors import FormulaError
from tiewise.formula.tree import Call
from tiewise.terms import degrees as of_degrees
from tiewise.terms import dyadic, partners, reciprocity
from tiewise.terms.arguments import Attribute, Flag, NonNegative, one_of
from tiewise.terms.attributes import number
from tiewise.terms.base import DIRECTED, UNDIRECTED
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.geometric import DECAY
from tiewise.terms.joint.base import GlobalOrLocal, JointTerm, Mode
from tiewise.terms.joint.population import Population
from tiewise.terms.joint.products import TIES, Product
from tiewise.terms.statistics import Derived, Statistics


class degrees(JointTerm):
    """An effect of each unit on the log-odds of all its ties, or two if directed. A fit holds them in
    ``unit_effects``, apart from its coefficients."""


class edges(JointTerm):
    """The number of ties: all, those between units whose neighbourhoods overlap (local), or the others (alocal)."""

    mode: Mode = "global"

    def statistic(self, population: Population) -> Product:
        return Product(TIES, None, None, 1.0 if population.net.directed else 0.5)


class mutual(JointTerm, applies_to=DIRECTED):
    """The number of pairs tied in both directions."""

    mode: Mode = "global"

    def statistic(self, population: Population) -> Statistics:
        return reciprocity.of_pairs(population.net, self.name, False, True)


class cov_z(JointTerm):
    """The sum over ties of the dyadic covariate ``data``."""

    data: Any
    mode: Mode = "global"

    def statistic(self, population: Population) -> Statistics:
        return dyadic.edgecov(self.data).bind(population.net)


class cov_z_out(JointTerm, applies_to=DIRECTED):
    """The sum over ties of the sender's node attribute ``data``."""

    data: Attribute
    mode: Mode = "global"

    def statistic(self, population: Population) -> Product:
        return Product(TIES, number(population.net, self.data)[1], None)


class cov_z_in(JointTerm, applies_to=DIRECTED):
    """The sum over ties of the receiver's node attribute ``data``."""

    data: Attribute
    mode: Mode = "global"

    def statistic(self, population: Population) -> Product:
        return Product(TIES, None, number(population.net, self.data)[1])


class isolates(JointTerm):
    """The number of units without ties."""

    def statistic(self, population: Population) -> Statistics:
        return of_degrees.isolates().bind(population.net)


class nonisolates(JointTerm):
    """The number of units with a tie."""

    def statistic(self, population: Population) -> Statistics:
        alone = of_degrees.isolates().bind(population.net)
        return Statistics([self.name], Derived(_negated, np.zeros(0), (alone,)))


@Combiner
def _negated(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    out[0] = -inputs[0]


class transitive(JointTerm):
    """The number of ties i to j with a two-path from i to j through a member of both their neighbourhoods."""

    within_neighbourhoods = True

    def statistic(self, population: Population) -> Statistics:
        return population.neighbourhoods.transitive()


class _Geometric(JointTerm):
    decay: NonNegative = 0.0
    fixed: Flag = True
    mode: GlobalOrLocal = "global"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.fixed:
            raise FormulaError(f"{self.name}: a joint model's decays are always fixed. Leave out fixed=.")


class _Degree(_Geometric):
    ends: ClassVar[Ends] = TAIL

    def statistic(self, population: Population) -> Statistics:
        ends = self.ends if population.net.directed else BOTH
        return of_degrees.of_degree(population.net, ends, [self.name], DECAY.at(self.decay))


class gwdegree(_Degree):
    """The sum over units of a geometric weight of their degree, which is the out-degree if directed."""


class gwodegree(_Degree, applies_to=DIRECTED, instead="gwdegree"):
    """The sum over units of a geometric weight of their out-degree."""


class gwidegree(_Degree, applies_to=DIRECTED, instead="gwdegree"):
    """The sum over units of a geometric weight of their in-degree."""

    ends = HEAD


class _Partners(_Geometric):
    type: Annotated[str, one_of("OTP", "ITP", "OSP", "ISP")] = "OSP"
    pairs: ClassVar[str] = "esp"

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        return replace(call, keywords=tuple("type" if word == "variant" else word for word in call.keywords))

    def statistic(self, population: Population) -> Statistics:
        return partners.of_partners(population.net, self.pairs, self.type, [self.name], DECAY.at(self.decay))


class gwesp(_Partners):
    """The sum over ties of a geometric weight of their shared partners, of the given ``type`` if directed."""


class gwesp_symm(_Partners, applies_to=UNDIRECTED, instead="gwesp"):
    """The sum over undirected ties of a geometric weight of their shared partners."""


class gwdsp(_Partners):
    """The sum over all pairs of a geometric weight of their shared partners, of the given ``type`` if directed."""

    pairs = "dsp"


class gwdsp_symm(_Partners, applies_to=UNDIRECTED, instead="gwdsp"):
    """The sum over all unordered pairs of a geometric weight of their shared partners."""

    pairs = "dsp"

"""The names of PNet and EstimNetDirected: alternating statistics with their own ``lambda``, and plain companions."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import IN, OUT
from tiewise.engine.graph import degree as degree_of
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers
from tiewise.formula.tree import spell
from tiewise.terms import dyadic, reciprocity, stars
from tiewise.terms.arguments import Number, as_number
from tiewise.terms.base import DIRECTED, ONE_MODE, SYMMETRIC, UNDIRECTED, Term
from tiewise.terms.degrees import of_degree
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.geometric import geometric_sums
from tiewise.terms.looped import of_roles
from tiewise.terms.partners import of_partners
from tiewise.terms.statistics import Change, Derived, Statistics, combined


def _scale(value: Any) -> float:
    if as_number(value) < 1:
        raise ValueError("must be at least 1. It is exp(decay), so the usual 2 is a decay of 0.693")
    return as_number(value)


class _Alternating(Term):
    lambda_: Annotated[Number, _scale] = 2

    @property
    def names(self) -> list[str]:
        return [f"{self.name}({spell(self.lambda_)})"]


class _AltStars(_Alternating, keywords=["degree", "alternating", "PNet"]):
    ends: ClassVar[Ends]

    def bind(self, net: Network) -> Statistics:
        return of_degree(
            net, self.ends, self.names, lambda d: stars.alternating_weights(d, self.lambda_)[:, :1]
        )


class _AltPartners(_Alternating, keywords=["triad", "closure", "shared partners", "alternating", "PNet"]):
    pairs: ClassVar[str]
    orientation: ClassVar[str] = "OTP"

    def bind(self, net: Network) -> Statistics:
        # Two nodes share a source or a target whichever comes first, and count once.
        share = 0.5 if self.pairs == "dsp" and self.orientation in ("OSP", "ISP") else 1.0

        def weights(counts: Ints) -> Floats:
            return share * geometric_sums(counts, 1 - 1 / self.lambda_)[:, :1]

        return of_partners(net, self.pairs, self.orientation, self.names, weights)


@Combiner
def _mean_of_two(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    out[0] = (inputs[0] + inputs[1]) / 2


@Kernel
def _one_sided(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    """Count the nodes whose ties all come in, or all go out if ``data`` says so."""
    gainer, loser, side = (i, j, OUT) if data[0] else (j, i, IN)
    out[0] = (degree_of(graph, gainer, side) == tied) * (degree_of(graph, gainer, 1 - side) == 0)
    out[0] -= (degree_of(graph, loser, 1 - side) == tied) * (degree_of(graph, loser, side) > 0)


class _OneSided(Term, applies_to=DIRECTED, instead="degree", keywords=["degree", "PNet"]):
    sends: ClassVar[bool]

    def bind(self, net: Network) -> Statistics:
        source = Change(_one_sided, np.array([self.sends], float))
        source = of_roles(self.sends, not self.sends) if net.loops else source
        return Statistics([self.name], source, lower=0, upper=net.n_nodes - 1)


class _Plain(Term, keywords=["PNet"]):
    same: ClassVar[Term]

    def bind(self, net: Network) -> Statistics:
        return replace(self.same.blocks(net)[0], names=[self.name])


class AltStars(_AltStars, applies_to=SYMMETRIC, instead="AltInStars or AltOutStars"):
    """Alternating stars: 2-stars, less 3-stars over ``lambda``, plus 4-stars over its square, and so on.

    It equals ``lambda`` times (2 ``edges`` - ``gwdegree(log(lambda))``). A positive coefficient means hubs.

    >>> tw.summary_stats(flomarriage, "AltStars").round(2).to_dict()
    {'AltStars(2)': 33.56}
    """

    ends = BOTH


class AltInStars(_AltStars, applies_to=DIRECTED, instead="AltStars"):
    """Alternating in-stars: ``lambda`` times (``edges`` - ``gwidegree(log(lambda))``).

    >>> tw.summary_stats(samplike, "AltInStars").round(2).to_dict()
    {'AltInStars(2)': 110.3}
    """

    ends = HEAD


class AltOutStars(_AltStars, applies_to=DIRECTED, instead="AltStars"):
    """Alternating out-stars: ``lambda`` times (``edges`` - ``gwodegree(log(lambda))``).

    >>> tw.summary_stats(samplike, "AltOutStars").round(2).to_dict()
    {'AltOutStars(2)': 106.94}
    """

    ends = TAIL


class AltKTriangles(_AltPartners, applies_to=UNDIRECTED, instead="AltKTrianglesT or gwb1dsp"):
    """Alternating triangles: ``gwesp`` at the decay ``log(lambda)``.

    >>> tw.summary_stats(flomarriage, "AltKTriangles").round(2).to_dict()
    {'AltKTriangles(2)': 8.5}
    """

    pairs = "esp"


class AltKTrianglesT(_AltPartners, applies_to=DIRECTED, instead="AltKTriangles"):
    """Alternating transitive triangles: ``gwesp`` of type OTP.

    >>> tw.summary_stats(samplike, "AltKTrianglesT").round(2).to_dict()
    {'AltKTrianglesT(2)': 100.06}
    """

    pairs, orientation = "esp", "OTP"


class AltKTrianglesC(_AltPartners, applies_to=DIRECTED, instead="AltKTriangles"):
    """Alternating cyclic triangles: ``gwesp`` of type ITP.

    >>> tw.summary_stats(samplike, "AltKTrianglesC").round(2).to_dict()
    {'AltKTrianglesC(2)': 83.88}
    """

    pairs, orientation = "esp", "ITP"


class AltKTrianglesD(_AltPartners, applies_to=DIRECTED, instead="AltKTriangles"):
    """Alternating triangles on ties whose ends share senders: ``gwesp`` of type ISP.

    >>> tw.summary_stats(samplike, "AltKTrianglesD").round(2).to_dict()
    {'AltKTrianglesD(2)': 98.17}
    """

    pairs, orientation = "esp", "ISP"


class AltKTrianglesU(_AltPartners, applies_to=DIRECTED, instead="AltKTriangles"):
    """Alternating triangles on ties whose ends share receivers: ``gwesp`` of type OSP.

    >>> tw.summary_stats(samplike, "AltKTrianglesU").round(2).to_dict()
    {'AltKTrianglesU(2)': 104.0}
    """

    pairs, orientation = "esp", "OSP"


class AltTwoPaths(_AltPartners, applies_to=SYMMETRIC, instead="AltTwoPathsT"):
    """Alternating two-paths: ``gwdsp`` at the decay ``log(lambda)``.

    >>> tw.summary_stats(flomarriage, "AltTwoPaths").round(2).to_dict()
    {'AltTwoPaths(2)': 45.0}
    """

    pairs = "dsp"


class AltTwoPathsT(_AltPartners, applies_to=DIRECTED, instead="AltTwoPaths"):
    """Alternating directed two-paths: ``gwdsp`` of type OTP.

    >>> tw.summary_stats(samplike, "AltTwoPathsT").round(2).to_dict()
    {'AltTwoPathsT(2)': 273.12}
    """

    pairs, orientation = "dsp", "OTP"


class AltTwoPathsD(_AltPartners, applies_to=DIRECTED, instead="AltTwoPaths"):
    """Alternating shared senders, over unordered pairs: half of ``gwdsp`` of type ISP.

    >>> tw.summary_stats(samplike, "AltTwoPathsD").round(2).to_dict()
    {'AltTwoPathsD(2)': 122.55}
    """

    pairs, orientation = "dsp", "ISP"


class AltTwoPathsU(_AltPartners, applies_to=DIRECTED, instead="AltTwoPaths"):
    """Alternating shared receivers, over unordered pairs: half of ``gwdsp`` of type OSP.

    >>> tw.summary_stats(samplike, "AltTwoPathsU").round(2).to_dict()
    {'AltTwoPathsU(2)': 168.75}
    """

    pairs, orientation = "dsp", "OSP"


class AltTwoPathsTD(_AltPartners, applies_to=DIRECTED, instead="AltTwoPaths"):
    """The mean of ``AltTwoPathsT`` and ``AltTwoPathsD``.

    >>> tw.summary_stats(samplike, "AltTwoPathsTD").round(2).to_dict()
    {'AltTwoPathsTD(2)': 197.84}
    """

    def bind(self, net: Network) -> Statistics:
        parts = AltTwoPathsT(self.lambda_).bind(net), AltTwoPathsD(self.lambda_).bind(net)
        return combined(self.names, Derived(_mean_of_two, np.zeros(0), parts), parts, lower=0, monotone=True)


class Sink(_OneSided):
    """The number of nodes that receive ties and send none.

    >>> tw.summary_stats(samplike, "Sink").round(2).to_dict()
    {'Sink': 0.0}
    """

    sends = False


class Source(_OneSided):
    """The number of nodes that send ties and receive none.

    >>> tw.summary_stats(samplike, "Source").round(2).to_dict()
    {'Source': 0.0}
    """

    sends = True


class Edge(_Plain, applies_to=SYMMETRIC, instead="Arc"):
    """The number of undirected ties: ``edges``.

    >>> tw.summary_stats(flomarriage, "Edge").round(2).to_dict()
    {'Edge': 20.0}
    """

    same = dyadic.edges()


class Arc(_Plain, applies_to=DIRECTED, instead="Edge"):
    """The number of directed ties: ``edges``.

    >>> tw.summary_stats(samplike, "Arc").round(2).to_dict()
    {'Arc': 88.0}
    """

    same = dyadic.edges()


class Loop(_Plain, applies_to=ONE_MODE):
    """The number of self-loops: ``loops``.

    >>> ecoli = tw.datasets.load("ecoli1").with_loops("self")
    >>> tw.summary_stats(ecoli, "Loop").to_dict()
    {'Loop': 59.0}
    """

    same = dyadic.loops()


class Reciprocity(_Plain, applies_to=DIRECTED):
    """The number of pairs tied both ways: ``mutual``.

    >>> tw.summary_stats(samplike, "Reciprocity").round(2).to_dict()
    {'Reciprocity': 28.0}
    """

    same = reciprocity.mutual()


class TwoStars(_Plain, applies_to=SYMMETRIC, instead="InTwoStars or OutTwoStars"):
    """The number of 2-stars: ``kstar(2)``.

    >>> tw.summary_stats(flomarriage, "TwoStars").round(2).to_dict()
    {'TwoStars': 47.0}
    """

    same = stars.kstar(2)


class InTwoStars(_Plain, applies_to=DIRECTED, instead="TwoStars"):
    """The number of in-2-stars: ``istar(2)``.

    >>> tw.summary_stats(samplike, "InTwoStars").round(2).to_dict()
    {'InTwoStars': 233.0}
    """

    same = stars.istar(2)


class OutTwoStars(_Plain, applies_to=DIRECTED, instead="TwoStars"):
    """The number of out-2-stars: ``ostar(2)``.

    >>> tw.summary_stats(samplike, "OutTwoStars").round(2).to_dict()
    {'OutTwoStars': 178.0}
    """

    same = stars.ostar(2)

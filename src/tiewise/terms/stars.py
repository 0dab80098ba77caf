"""Terms for how unevenly the ties are spread: stars, powers of degree, and geometrically weighted degrees."""

from functools import partial

import numpy as np
from scipy.special import comb

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.errors import FormulaError
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Attribute, Count, Counts, Flag, Levels, Positive, vector
from tiewise.terms.attributes import optional_categories
from tiewise.terms.base import BIPARTITE, DIRECTED, SYMMETRIC, UNDIRECTED, Term
from tiewise.terms.degrees import _OfDegree, observed_degrees, of_degree, of_degree_by, of_degree_within
from tiewise.terms.ends import BOTH, HEAD, TAIL
from tiewise.terms.geometric import DECAY, Shape, _Geometric, geometric_sums, listed_counts
from tiewise.terms.statistics import Statistics
from tiewise.terms.weights import Weights

MOST_LISTED_DEGREES = 1000


def star_counts(sizes: list[int]) -> Weights:
    if min(sizes) < 1:
        raise FormulaError("k= must be 1 or more.")
    return lambda degrees: np.round(comb(degrees[:, None], sizes))


class _Stars(_OfDegree):
    k: Counts
    attr: Attribute | None = None
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        sizes, by = vector(self.k), optional_categories(net, self.attr, self.levels)
        names = [f"{self.name}{k}" for k in sizes]
        if by is None:
            return of_degree(net, self.ends, names, star_counts(sizes))
        return of_degree_within(
            net, self.ends, [f"{name}.{by.label}" for name in names], star_counts(sizes), by
        )


class kstar(_Stars, applies_to=SYMMETRIC, instead="istar or ostar"):
    """The number of stars with ``k`` ties: a node and ``k`` of its neighbours.

    With ``attr``, only those whose nodes all have one level.

    >>> tw.summary_stats(flomarriage, "kstar(2:3)").to_dict()
    {'kstar2': 47.0, 'kstar3': 34.0}
    """

    ends = BOTH


class istar(_Stars, applies_to=DIRECTED, instead="kstar"):
    """The number of in-stars: a node and ``k`` ties that it receives. See ``kstar`` for ``attr``.

    >>> tw.summary_stats(samplike, "istar(2)").to_dict()
    {'istar2': 233.0}
    """

    ends = HEAD


class ostar(_Stars, applies_to=DIRECTED, instead="kstar"):
    """The number of out-stars: a node and ``k`` ties that it sends. See ``kstar`` for ``attr``.

    >>> tw.summary_stats(samplike, "ostar(2)").to_dict()
    {'ostar2': 178.0}
    """

    ends = TAIL


class b1star(_Stars, applies_to=BIPARTITE, instead="kstar, istar or ostar"):
    """The number of stars with ``k`` ties around a first-mode node. See ``kstar`` for ``attr``.

    >>> tw.summary_stats(davis, "b1star(2:3)").to_dict()
    {'b1star2': 214.0, 'b1star3': 328.0}
    """

    ends = TAIL


class b2star(_Stars, applies_to=BIPARTITE, instead="kstar, istar or ostar"):
    """The number of stars with ``k`` ties around a second-mode node. See ``kstar`` for ``attr``.

    >>> tw.summary_stats(davis, "b2star(2:3)").to_dict()
    {'b2star2': 322.0, 'b2star3': 878.0}
    """

    ends = HEAD


class _Popularity(_OfDegree):
    def bind(self, net: Network) -> Statistics:
        return of_degree(net, self.ends, [self.name], lambda d: d[:, None] ** 1.5)


class degree1_5(_Popularity, name="degree1.5", applies_to=SYMMETRIC, instead="idegree1.5 or odegree1.5"):
    """The sum of the degrees, each raised to 3/2. A positive coefficient concentrates ties on few nodes.

    >>> tw.summary_stats(flomarriage, "degree1.5").round(2).to_dict()
    {'degree1.5': 71.53}
    """

    ends = BOTH


class idegree1_5(_Popularity, name="idegree1.5", applies_to=DIRECTED, instead="degree1.5"):
    """The sum of the in-degrees, each raised to 3/2. A positive coefficient makes the popular more popular.

    >>> tw.summary_stats(samplike, "idegree1.5").round(2).to_dict()
    {'idegree1.5': 214.65}
    """

    ends = HEAD


class odegree1_5(_Popularity, name="odegree1.5", applies_to=DIRECTED, instead="degree1.5"):
    """The sum of the out-degrees, each raised to 3/2. A positive coefficient makes the active more active.

    >>> tw.summary_stats(samplike, "odegree1.5").round(2).to_dict()
    {'odegree1.5': 196.94}
    """

    ends = TAIL


class _GeometricDegree(_Geometric, _OfDegree, keywords=["degree", "curved", "geometrically weighted"]):
    attr: Attribute | None = None
    cutoff: Count = 30
    levels: Levels = None

    def bind(self, net: Network) -> Statistics:
        decay, by = (
            self._fixed_decay(),
            optional_categories(net, self.attr, self.levels, self.ends.nodes(net)),
        )
        if decay is not None:
            stem = f"{self.name.removesuffix('ree')}{'' if by else '.fixed.'}{spell(decay)}"
            return of_degree_by(net, self.ends, [stem], DECAY.at(decay), by, ".")
        if by:
            raise FormulaError("attr= needs a fixed decay, as in (0.5, fixed=TRUE, attr=...).")
        tabulate = partial(of_degree, net, self.ends)
        reach = int(observed_degrees(net, self.ends).max(initial=0))
        listed = listed_counts(tabulate, self.name, self.cutoff, reach, self.ends.most_degree(net))
        return DECAY.curved(tabulate, self.name, self.decay, listed)


class gwdegree(
    _GeometricDegree, applies_to=UNDIRECTED, instead="gwidegree, gwodegree, gwb1degree or gwb2degree"
):
    """Geometrically weighted degrees: each further tie of a node adds less than the one before.

    A positive coefficient means more even degrees, and a negative one a few hubs. With ``attr``, each level has
    a statistic of its own.

    >>> tw.summary_stats(mesa, "gwdegree(0.5, fixed=TRUE)").round(4).to_dict()
    {'gwdeg.fixed.0.5': 199.5657}
    """

    ends = BOTH


class gwidegree(_GeometricDegree, applies_to=DIRECTED, instead="gwdegree"):
    """Geometrically weighted in-degrees. A positive coefficient means that ties are received more evenly.

    >>> tw.summary_stats(samplike, "gwidegree(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwideg.fixed.0.5': 28.31}
    """

    ends = HEAD


class gwodegree(_GeometricDegree, applies_to=DIRECTED, instead="gwdegree"):
    """Geometrically weighted out-degrees. A positive coefficient means that ties are sent more evenly.

    >>> tw.summary_stats(samplike, "gwodegree(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwodeg.fixed.0.5': 29.24}
    """

    ends = TAIL


class gwb1degree(_GeometricDegree, applies_to=BIPARTITE, instead="gwdegree, gwidegree or gwodegree"):
    """Geometrically weighted degrees of the first mode. A positive coefficient means more even degrees.

    >>> tw.summary_stats(davis, "gwb1degree(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwb1deg.fixed.0.5': 28.54}
    """

    ends = TAIL


class gwb2degree(_GeometricDegree, applies_to=BIPARTITE, instead="gwdegree, gwidegree or gwodegree"):
    """Geometrically weighted degrees of the second mode. A positive coefficient means more even degrees.

    >>> tw.summary_stats(davis, "gwb2degree(0.5, fixed=TRUE)").round(2).to_dict()
    {'gwb2deg.fixed.0.5': 22.57}
    """

    ends = HEAD


def alternating_weights(degrees: Ints, scale: float) -> Floats:
    """A node's next tie adds the geometric weight of the degree that it had."""
    steps = geometric_sums(np.arange(degrees.max(initial=0)), 1 - 1 / scale) * [1, 1 / scale / scale]
    return np.vstack([np.zeros(2), steps.cumsum(axis=0)])[degrees]


_LAMBDA = Shape("lambda", alternating_weights, start=2.0, lower=1.0, upper=100.0)


class altkstar(Term, applies_to=SYMMETRIC, instead="gwidegree or gwodegree", keywords=["degree", "curved"]):
    """Alternating stars: two-stars, minus three-stars over ``lambda``, plus four-stars over its square, and so on.

    A positive coefficient means a few hubs. Beside ``edges`` it gives the same models as ``gwdegree``, whose
    decay is the logarithm of ``lambda``.

    >>> tw.summary_stats(flomarriage, "altkstar(2, fixed=TRUE)").round(2).to_dict()
    {'altkstar.2': 33.56}
    """

    lambda_: Positive | None = None
    fixed: Flag | None = None

    def bind(self, net: Network) -> Statistics:
        tabulate, scale = partial(of_degree, net, BOTH), _LAMBDA.held(self.name, self.lambda_, self.fixed)
        if scale is not None:
            return tabulate([f"altkstar.{spell(scale)}"], _LAMBDA.at(scale))
        reach = int(observed_degrees(net, BOTH).max(initial=0))
        listed = listed_counts(
            tabulate, self.name, MOST_LISTED_DEGREES, reach, net.n_nodes - 1 + 2 * net.loops
        )
        return _LAMBDA.curved(tabulate, self.name, self.lambda_, listed)

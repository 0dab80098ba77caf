"""The base of all constraints, and the space that a formula of them leaves."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.network import Network
from tiewise.data.pool import Part, Pool
from tiewise.engine.jit import Combiner, Numbers, int64
from tiewise.errors import DataError, FormulaError, listing
from tiewise.model.dyads import all_dyads
from tiewise.model.pooled import PooledSpace
from tiewise.model.space import Keeps, Space, listed
from tiewise.terms.actors import of_end_levels
from tiewise.terms.base import Formula, Term, Vocabulary
from tiewise.terms.degrees import observed_degrees, of_degree
from tiewise.terms.dyadic import per_tie
from tiewise.terms.ends import BOTH, HEAD, TAIL, Ends
from tiewise.terms.reading import FormulaLike, as_formula
from tiewise.terms.statistics import Derived, Statistics

CONSTRAINTS: Vocabulary = {}


class _Constraint(Term, vocabulary=CONSTRAINTS, keywords=["constraint"]):
    def restrict(self, space: Space) -> Space:
        raise NotImplementedError


def constrained(
    net: Network, constraints: FormulaLike | None, observation: FormulaLike | None = None
) -> Space:
    """The networks that meet the constraints, which the observed one must.

    ``observation`` says what is known of the network: the data are the networks that meet it too.
    """
    if isinstance(net, Pool):
        if observation is not None:
            raise DataError(
                "obs_constraints= takes one network. Mark each network's unobserved dyads instead."
            )
        return PooledSpace.of(net, net.each(lambda part: constrained(part, constraints)))
    space = Space(net)
    if isinstance(net, Part) and len(net.held):
        space = space.freezing(listed(net, net.held, inside=True))
    space = _restricted(space, constraints)
    if observation is not None:
        known = _restricted(space.only(net.unobserved) if len(net.unobserved) else space, observation)
        if (known.keeps, known.bounds) == (space.keeps, space.bounds):
            dyads = all_dyads(net) if known.candidates is None else known.candidates
            return constrained(net.with_unobserved(dyads[known.is_free(dyads)]), constraints)
        space = replace(space, observation=reachable(known))
    if space.keeps and len(space.unobserved):
        raise DataError(
            f"The constraints {space.label} keep counts of ties, but with {len(space.unobserved):,} dyads unobserved "
            "those counts are not known. Use bd(...) to bound degrees, or leave out the nodes concerned."
        )
    return reachable(space)


def _restricted(space: Space, constraints: FormulaLike | None) -> Space:
    terms = () if constraints is None else as_formula(constraints, CONSTRAINTS | {".": _none}).terms
    for term in terms:
        if not isinstance(term, _Constraint):
            raise FormulaError(f"{term!r} is a term. The constraints are {listing(sorted(CONSTRAINTS), 30)}.")
        with term.blamed(space.net):
            space = term.restrict(space)
    return replace(space, constraints=Formula(tuple(term for term in terms if not isinstance(term, _none))))


def reachable(space: Space) -> Space:
    """The same networks, stated so that the sampler's moves are known to reach them all, or else a refusal."""
    keeps, both = space.keeps, Keeps.OUT_DEGREES | Keeps.IN_DEGREES
    safe = (Keeps.NOTHING, Keeps.EDGES, Keeps.OUT_DEGREES, Keeps.IN_DEGREES, *[both] * space.in_blocks)
    if space.frozen and keeps not in safe:
        raise FormulaError(
            f"The constraints {space.label} cannot be combined: with some dyads frozen, moves that keep these "
            "degrees may not reach every allowed network. Leave one out, or keep only edges or one side's degrees."
        )
    if space.net.directed and keeps != both and Keeps.OUT_DISTRIBUTION | Keeps.IN_DISTRIBUTION in keeps:
        # No known moves keep both sides here, so the chain keeps one and treats the other as a bound.
        ends, kept = (
            (TAIL, Keeps.IN_DEGREES) if Keeps.IN_DEGREES in keeps else (HEAD, keeps & Keeps.OUT_DEGREES)
        )
        return replace(
            space, keeps=kept, bounds=(*space.bounds, _distance_from_distribution(space.net, ends))
        )
    return space


@Combiner
def _total_gap(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    total = 0.0
    for k in range(int64(data[0])):
        total += abs(inputs[k] - data[1 + k])
    out[0] = total / 2


def _distance(counts: Statistics, wanted: Ints) -> Statistics:
    """Zero where the counts are as wanted. It grows with each tie's worth of difference."""
    source = Derived(_total_gap, np.r_[len(wanted), wanted].astype(float), (counts,), of_totals=True)
    return Statistics(["distance"], source, empty=wanted.sum() / 2, lower=0)


def _distance_from_distribution(net: Network, ends: Ends) -> Statistics:
    degrees = observed_degrees(net, ends)
    steps = np.arange(1, degrees.max() + 2)
    at_least = of_degree(net, ends, [*map(str, steps)], lambda d: d[:, None] >= steps)
    return _distance(at_least, (degrees[:, None] >= steps).sum(axis=0))


def departures(space: Space) -> list[Statistics]:
    """Statistics that are all zero on just those networks that keep what the space keeps, within its bounds."""
    net, found = space.net, list(space.bounds)
    one_sided = not net.directed and net.bipartite is None
    if space.keeps == Keeps.EDGES:
        found.append(_distance(per_tie("edges", 1.0), np.array([net.n_edges])))
    for ends, degrees, distribution in (
        (BOTH if one_sided else TAIL, Keeps.OUT_DEGREES, Keeps.OUT_DISTRIBUTION),
        (BOTH if one_sided else HEAD, Keeps.IN_DEGREES, Keeps.IN_DISTRIBUTION),
    ):
        if degrees in space.keeps:
            by_node = of_end_levels([*map(str, net.ids)], ends, np.arange(net.n_nodes))
            found.append(_distance(by_node, observed_degrees(net, ends)))
        elif distribution in space.keeps:
            found.append(_distance_from_distribution(net, ends))
    return found


class _none(_Constraint):
    def restrict(self, space: Space) -> Space:
        return space

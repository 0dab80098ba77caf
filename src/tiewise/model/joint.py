"""A joint model's formula, bound to a population."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy from scipy import sparse

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.storage import saved_as
from tiewise.errors import DataError, listing
from tiewise.model.constraints import constrained
from tiewise.model.evaluator import Evaluator, observed_totals
from tiewise.model.model import Model
from tiewise.model.pairs import Pairs
from tiewise.terms.base import Formula
from tiewise.terms.joint import JOINT_TERMS
from tiewise.terms.joint.base import JointTerm, Part
from tiewise.terms.joint.population import Population
from tiewise.terms.joint.products import TIES, no_change
from tiewise.terms.reading import FormulaLike, as_formula
from tiewise.terms.statistics import Change, Statistics

# Of pairs that are visited one by one, times the number of terms.
MOST_PAIR_VALUES = 100_000_000


@saved_as("joint model")
@dataclass(frozen=True, eq=False)
class JointModel(Model):
    """Its blocks are the statistics as functions of the ties, at the observed attributes.

    Random pairs are *near*, and visited one by one, or *far*. A far pair's log-odds are the sum of a number for
    each end, so far pairs are summed over and drawn without being listed.
    """

    population: Population
    terms: tuple[Part, ...]

    @classmethod
    def of(cls, population: Population, formula: FormulaLike) -> Self:
        read = cls.read(formula)
        terms = tuple(t.part(population) for t in read if isinstance(t, JointTerm) and t.name != "degrees")
        space = constrained(population.net, None, None)
        model = cls(read, (), space, population, terms)
        # Here a statistic is independent if it joins no two random variables, be they ties or attributes.
        return replace(model, blocks=tuple(replace(p.block, independent=not model.couples(p)) for p in terms))

    @staticmethod
    def read(formula: FormulaLike) -> Formula:
        """Terms built in Python are an ERGM's, and are read again by their spelling."""
        read = as_formula(formula, JOINT_TERMS)
        if all(isinstance(term, JointTerm) for term in read):
            return read
        return as_formula(repr(read), JOINT_TERMS)

    def recipe(self) -> dict[str, Any]:
        return {"population": self.population, "formula": repr(self.formula), "observed": self.observed}

    @classmethod
    def from_recipe(cls, population: Population, formula: str, observed: Floats) -> Self:
        model = cls.of(population, formula)
        if not np.allclose(model.observed, observed, rtol=1e-8, atol=1e-8):
            raise DataError("its model is no longer the one that was fitted. Use the version that wrote it.")
        return model

    def changed(self, **changes: Any) -> Self:
        """The same formula on a population that differs in these fields."""
        return self.of(replace(self.population, **changes), self.formula)

    @property
    def independent(self) -> bool:
        """Whether every random variable is independent of every other, so that conditionals are marginals."""
        return not any(map(self.couples, self.terms))

    def couples(self, part: Part) -> bool:
        population = self.population
        if part.product is None:
            return not (population.fix_z or part.block.independent)
        count = sum(variable in population.random for variable in part.product.variables)
        if part.product.over >= TIES and not population.fix_z:
            return count > 0 or not part.block.independent
        return count > 1

    @property
    def has_degrees(self) -> bool:
        return any(term.name == "degrees" for term in self.formula) and not self.population.fix_z

    @property
    def n_sides(self) -> int:
        """A unit of a directed network has one side as a tail and another as a head."""
        return 1 + self.net.directed

    @cached_property
    def all_local(self) -> bool:
        """Whether every tie is local that is not far."""
        overlaps = self.population.overlaps
        return bool(overlaps(self.near).all() and (self.has_far_pairs or overlaps(self.net.ties).all()))

    @cached_property
    def near_evaluator(self) -> Evaluator:
        """For a graph without the far ties. If the rest are all local, no term needs a view of them."""
        if not self.all_local:
            return Evaluator(self.net, self.blocks)
        nothing = (Statistics(part.bare.names, Change(no_change)) for part in self.terms)
        blocks = [none if p.mode == "alocal" else p.bare for p, none in zip(self.terms, nothing, strict=True)]
        return Evaluator(self.net, blocks)

    @cached_property
    def observed(self) -> Floats:
        return observed_totals(self.net, self.blocks)

    @property
    def has_far_pairs(self) -> bool:
        return (
            not (self.population.fix_z or self.population.fix_z_alocal) and len(self.near) < self.net.n_dyads
        )

    @property
    def n_random_pairs(self) -> int:
        return self.net.n_dyads if self.has_far_pairs else len(self.near)

    @property
    def has_outcomes_only(self) -> bool:
        """Whether nothing else is random."""
        return self.population.fix_z and self.population.x.fixed

    @property
    def n_random(self) -> int:
        """The number of random variables."""
        return self.n_random_pairs + len(self.population.random) * self.net.n_nodes

    @cached_property
    def near(self) -> Ints:
        """In the order of their keys."""
        population, n = self.population, self.net.n_nodes
        if population.fix_z:
            return np.zeros((0, 2), np.int32)
        relation = population.neighbourhoods.overlap
        tangled = [] if population.fix_z_alocal else [p.block.names[0] for p in self.terms if not p.simple]
        self._check_size(n * n if tangled else relation.sums(np.ones(n)).sum(), tangled)
        matrix = sparse.csr_array(np.ones((n, n), bool)) if tangled else relation.expanded()
        if not population.fix_z_alocal and any(getattr(t, "within_neighbourhoods", 0) for t in self.formula):
            members = population.neighbourhoods.members.expanded()
            matrix = matrix + members + members.T
        matrix.sort_indices()
        pairs = np.column_stack(matrix.tocoo().coords).astype(np.int32)
        return pairs[pairs[:, 0] != pairs[:, 1] if self.net.directed else pairs[:, 0] < pairs[:, 1]]

    def _check_size(self, ordered_pairs: float, tangled: list[str]) -> None:
        count, most = int(ordered_pairs) * self.n_sides // 2, MOST_PAIR_VALUES // (len(self.terms) + 5)
        if count > most:
            remedy = (
                f"Give {listing(tangled)} mode='local', or use fix_z_alocal=True."
                if tangled
                else "Give smaller neighbourhoods with neighborhood=, or use fix_z=True."
            )
            raise DataError(f"This model visits {count:,} pairs one by one; its limit is {most:,}. {remedy}")

    @cached_property
    def near_pairs(self) -> Pairs:
        return self.pairs(self.near)

    def pairs(self, dyads: Ints) -> Pairs:
        return Pairs(dyads, self.n_sides, self.net.n_nodes)

    @cached_property
    def near_starts(self) -> Ints:
        """Where each tail's near pairs begin."""
        return np.searchsorted(self.near[:, 0], np.arange(self.net.n_nodes + 1))

    @cached_property
    def near_keys(self) -> Ints:
        return self.net.keys(self.near)

    @cached_property
    def near_offsets(self) -> Floats:
        return self.offsets_of(self.near)

    def offsets_of(self, dyads: Ints) -> Floats:
        offset = self.population.offset_nonoverlap
        return offset * ~self.population.overlaps(dyads) if offset else np.zeros(len(dyads))

    def place_among_near(self, dyads: Ints) -> tuple[Ints, Flags]:
        """Where each dyad stands among the near pairs, and whether it is one."""
        keys = self.net.keys(dyads)
        places = np.searchsorted(self.near_keys, keys)
        return places, np.append(self.near_keys, -1)[places] == keys

    def far_rows(self, values: Floats) -> Floats:
        """A far pair's change statistics are the row of its tail plus that of its head, as (side, unit, term)."""
        if not self.far_ties_matter:
            return self._far_rows_at_zero
        moved = (values[v, :, None] * self.far_slopes[v][:, None] for v in self.population.random)
        return sum(moved, self._far_rows_at_zero)

    @cached_property
    def far_slopes(self) -> Floats:
        """What one more of x or y adds to a unit's far rows, as (variable, side, term)."""
        units = np.eye(2)[:, :, None].repeat(self.net.n_nodes, axis=2)
        return np.array([(self._far_rows(ones) - self._far_rows(0 * ones))[:, 0] for ones in units])

    @cached_property
    def far_ties_matter(self) -> bool:
        """Whether anything else that is random depends on them."""
        return self.has_far_pairs and bool(self.far_slopes[self.population.random].any())

    @cached_property
    def _far_rows_at_zero(self) -> Floats:
        values = self.population.values.copy()
        values[self.population.random] = 0
        return self._far_rows(values)

    def _far_rows(self, values: Floats) -> Floats:
        rows = np.zeros((self.n_sides, self.net.n_nodes, len(self.terms)))
        for k, part in enumerate(self.terms):
            if part.mode != "local" and part.product and part.product.is_additive:
                rows[:, :, k] = part.product.by_end(values, self.net.directed)[: self.n_sides]
        return rows

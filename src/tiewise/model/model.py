"""A formula bound to a network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats
from tiewise.data.network import Network
from tiewise.data.pool import Pool
from tiewise.errors import DataError, FormulaError, listing, suggestion
from tiewise.model.constraints import constrained
from tiewise.model.evaluator import Evaluator, observed_totals
from tiewise.model.layout import Layout
from tiewise.model.references import Reference, check_values
from tiewise.model.space import Space
from tiewise.terms.arguments import MOST_STATISTICS
from tiewise.terms.base import Formula
from tiewise.terms.reading import FormulaLike, as_formula, vocabulary_for
from tiewise.terms.statistics import Statistics, names_of
from tiewise.terms.summed import shares

type Coefficients = float | Sequence[float] | Floats | Mapping[str, float] | pd.Series


class Linear(NamedTuple):
    """A model at given parameters: plain statistics, their coefficients, and the gradient of those."""

    blocks: tuple[Statistics, ...]
    coef: Floats
    jacobian: Floats

    @property
    def names(self) -> list[str]:
        return names_of(self.blocks)


@dataclass(frozen=True, eq=False)
class Model:
    """Blocks of statistics, and the networks that they are weighed over."""

    formula: Formula
    blocks: tuple[Statistics, ...]
    space: Space

    @classmethod
    def bind(
        cls,
        net: Network,
        formula: FormulaLike,
        constraints: FormulaLike | None = None,
        observation: FormulaLike | None = None,
        reference: Reference | None = None,
    ) -> Self:
        """The model is of the ties' values if ``net`` has a response."""
        terms = cls.read(formula) if net.response is None else as_formula(formula, vocabulary_for(net))
        blocks = tuple(terms.blocks(net))
        if (count := sum(block.width for block in blocks)) > MOST_STATISTICS:
            raise FormulaError(f"The formula has {count:,} statistics; the limit is {MOST_STATISTICS:,}.")
        if net.response is None:
            space = constrained(net, constraints, observation)
        else:
            check_values(net, blocks, reference)
            space = _valued_space(net, constraints, observation, reference)
        _check_domains(net, blocks)
        return cls(terms, blocks, space)

    @staticmethod
    def read(formula: FormulaLike) -> Formula:
        """In the vocabulary of this kind of model."""
        return as_formula(formula)

    @property
    def net(self) -> Network:
        return self.space.net

    @cached_property
    def names(self) -> list[str]:
        """Of the parameters, offsets included."""
        return [name for block in self.blocks for name in block.parameters]

    @property
    def statistic_names(self) -> list[str]:
        return names_of(self.blocks)

    @property
    def independent(self) -> bool:
        """Whether the dyads are."""
        return self.space.independent and all(block.independent for block in self.blocks)

    @property
    def offsets(self) -> Flags:
        return self.per_parameter([block.offsets for block in self.blocks]).astype(bool)

    @property
    def shapes(self) -> Flags:
        """The parameters that enter non-linearly."""
        return self.of_curves("shapes", False).astype(bool)

    def per_parameter(self, values: Sequence[Any]) -> np.ndarray:
        """Spread a value or a vector for each block over that block's parameters."""
        pairs = zip(values, self.blocks, strict=True)
        return np.concatenate([np.zeros(0, bool), *(np.broadcast_to(v, len(b.parameters)) for v, b in pairs)])

    def of_curves(self, attribute: str, otherwise: float) -> Floats:
        """An attribute of the curves for each parameter, and ``otherwise`` where a term has no curve."""
        values = [getattr(block.curve, attribute) if block.curve else otherwise for block in self.blocks]
        return self.per_parameter(values).astype(float)

    def listed(self, values: Floats) -> pd.DataFrame:
        """Rows of statistics under their names, without the empty tail of a curved term's counts."""
        values, names = self._shown(values)
        return pd.DataFrame(values, columns=names)

    def summary_stats(self) -> pd.Series:
        """The statistics of the model's own network, by name."""
        values, names = self._shown(observed_totals(self.net, self.blocks)[None])
        return pd.Series(values[0], names)

    def _shown(self, values: Floats) -> tuple[Floats, list[str]]:
        shown, start = np.ones(values.shape[1], bool), 0
        for block in self.blocks:
            end = start + block.width
            if block.n_listed is not None:
                used = np.flatnonzero(values[:, start:end].any(axis=0))
                shown[start + max(block.n_listed, int(used.max(initial=-1)) + 1) : end] = False
            start = end
        # Running totals of weights come back to a whole number only up to rounding.
        whole = np.round(values) + 0.0
        values = np.where(
            np.abs(values - whole) < 1e-12 * np.abs(values).max(axis=0, initial=0), whole, values
        )
        return values[:, shown], [*compress(self.statistic_names, shown)]

    def parts(self) -> Iterator[tuple[Statistics, slice]]:
        """Each block, and where its parameters stand."""
        start = 0
        for block in self.blocks:
            yield block, slice(start, start := start + len(block.parameters))

    def at(self, theta: Floats) -> Linear:
        if not any(block.curve for block in self.blocks):
            return Linear(self.blocks, theta, np.eye(len(theta)))
        tangents = [(block.at(theta[place]), place) for block, place in self.parts()]
        jacobian = [np.pad(t.jacobian, [(0, 0), (at.start, len(theta) - at.stop)]) for t, at in tangents]
        return Linear(
            tuple(tangent.statistics for tangent, _ in tangents),
            np.concatenate([tangent.coef for tangent, _ in tangents]),
            np.vstack(jacobian),
        )


def _valued_space(
    net: Network,
    constraints: FormulaLike | None,
    observation: FormulaLike | None,
    reference: Reference | None,
) -> Space:
    if observation is not None:
        raise DataError("A valued model takes no obs_constraints=. List the unobserved dyads in missing=.")
    space = constrained(net.with_response(None), constraints)
    if not space.independent:
        raise FormulaError(
            f"The constraints {space.label} count ties, which a valued model cannot keep. "
            "It takes those that freeze dyads, such as blocks, blockdiag, Dyads and fixallbut."
        )
    return replace(space, net=net, reference=reference)


def _check_domains(net: Network, blocks: Sequence[Statistics]) -> None:
    """Refuse a logarithm or a power that the network's own statistics do not allow."""
    if isinstance(net, Pool):
        for k, part in enumerate(net.parts):
            _check_domains(part, shares(blocks, k))
        return
    restricted = Layout(blocks).restricted
    totals = Evaluator(net, blocks).state(net.ties).totals if restricted else np.zeros(0)
    for block, source, first in restricted:
        lowest, highest = source.domain or (-np.inf, np.inf)
        names = [name for part in source.inputs for name in part.names]
        for name, value in zip(names, totals[first:], strict=False):
            if not lowest <= value <= highest:
                problem = (
                    "negative. Shift it" if value < lowest else f"past the limit of {highest:g}. Rescale it"
                )
                raise DataError(
                    f"{listing(block.names)} cannot be computed: {name} is {value:g}, which is {problem}, "
                    "or leave the operator out."
                )
    if not np.isfinite(totals).all():
        names = [name for block, _, _ in restricted for name in block.names]
        raise DataError(f"One of {listing(names)} is too large to compute. Use smaller powers.")


def by_name(values: Coefficients, names: Sequence[str], argument: str, partial: bool = False) -> Floats:
    """Put values given by position or by name in the order of ``names``. With ``partial``, gaps are NaN."""
    if isinstance(values, pd.Series) and (list(values.index) == [*names] or values.index.dtype.kind == "i"):
        values = values.to_numpy()
    if isinstance(values, Mapping | pd.Series):
        spellings = {name[7:-1]: name for name in names if name.startswith("offset(")} | {n: n for n in names}
        for key in values.keys():  # noqa: SIM118 (a Series iterates over its values)
            if key not in spellings:
                hint = suggestion(str(key), names)
                raise DataError(f"{argument} names {key!r}, but takes {listing(names, 30)}.{hint}")
        named = {spellings[key]: value for key, value in values.items()}
        if not partial and (absent := [name for name in names if name not in named]):
            raise DataError(f"{argument} lacks a value for {listing(absent)}.")
        values = [named.get(name, np.nan) for name in names]
    try:
        vector = np.array(values, float, ndmin=1)
    except TypeError, ValueError:
        raise DataError(f"{argument} must hold numbers.") from None
    if vector.shape != (len(names),):
        raise DataError(f"{argument} has {vector.size} values, but needs {len(names)}: {listing(names, 30)}.")
    if not partial and np.isnan(vector).any():
        raise DataError(f"{argument} has no value for {listing(np.array(names)[np.isnan(vector)])}.")
    return vector

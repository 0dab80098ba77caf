"""Reference measures: the values that a tie may take, and the weight of each before any term has a say."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.data.network import Network
from tiewise.errors import DataError, FormulaError, listing, suggestion
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Name
from tiewise.terms.arguments import Count, Number
from tiewise.terms.base import Term, Vocabulary
from tiewise.terms.reading import as_formula, right_side
from tiewise.terms.statistics import Statistics, valued_changes
from tiewise.terms.valued.forms import IS_NONZERO, Form, factorials, power

REFERENCES: Vocabulary = {}
_CHOICES = (
    "'Poisson' or 'Geometric' for counts, 'Binomial(m)' for successes in m trials, 'DiscUnif(a, b)' for ranks and "
    "ratings, 'Unif(a, b)' for shares, or 'StdNormal' for any real number"
)


class Reference(
    Term, name="_Reference", vocabulary=REFERENCES, role="reference measure", keywords=["valued", "discrete"]
):
    """A value's log-weight is ``factor`` times ``form`` of it, within ``limits``."""

    discrete: ClassVar[bool] = True
    factor: ClassVar[float] = 0.0

    @property
    def form(self) -> Form:
        return IS_NONZERO

    @property
    def limits(self) -> tuple[float, float]:
        return 0.0, np.inf

    @property
    def log_total(self) -> float:
        """Of the weights of all values."""
        raise NotImplementedError

    @property
    def has_zeros(self) -> bool:
        """Whether a dyad can be exactly zero."""
        return self.discrete and self.limits[0] <= 0 <= self.limits[1]

    def log_weights(self, values: Floats) -> Floats:
        return self.factor * self.form(values)

    def allows(self, values: Floats) -> Flags:
        low, high = self.limits
        return (low <= values) & (values <= high) & ((values % 1 == 0) | (not self.discrete))

    @property
    def range_in_words(self) -> str:
        low, high = self.limits
        end = f"to {high:g}" if np.isfinite(high) else "up"
        return f"{'whole ' * self.discrete}numbers from {low:g} {end}"


class Poisson(Reference, keywords=["valued", "discrete", "counts"]):
    """Counts without a limit, weighted by 1/v!. With ``sum`` alone they are Poisson, with the mean exp(coefficient).

    >>> tw.ergm(samplk_total, "sum", response="nom", reference="Poisson").coef.round(4).to_dict()
    {'sum': -0.5996}
    """

    factor = -1.0

    @property
    def form(self) -> Form:
        return factorials()

    @property
    def log_total(self) -> float:
        return 1.0


class Geometric(Reference, keywords=["valued", "discrete", "counts"]):
    """Counts without a limit, all weighted alike. With ``sum`` alone, whose coefficient must be negative, they
    are geometric, which is more dispersed than Poisson."""

    @property
    def log_total(self) -> float:
        return math.inf


class Binomial(Reference, keywords=["valued", "discrete", "counts", "bounded"]):
    """Counts from 0 to ``trials``, weighted by the binomial coefficient. With ``sum`` alone they are binomial, and
    the coefficient is the log-odds of each trial."""

    factor = -1.0
    trials: Count

    @property
    def form(self) -> Form:
        return factorials(True, self.trials)

    @property
    def limits(self) -> tuple[float, float]:
        return 0.0, float(self.trials)

    @property
    def log_total(self) -> float:
        return self.trials * math.log(2)


class _Uniform(Reference):
    a: Number
    b: Number

    @property
    def limits(self) -> tuple[float, float]:
        return self.a, self.b

    @property
    def log_total(self) -> float:
        return math.log(self.b - self.a + self.discrete)


class DiscUnif(_Uniform, keywords=["valued", "discrete", "bounded"]):
    """Whole numbers from ``a`` to ``b``, all weighted alike, such as ratings."""


class Unif(_Uniform, keywords=["valued", "continuous", "bounded"]):
    """Real numbers from ``a`` to ``b``, all weighted alike, such as shares."""

    discrete = False


class StdNormal(Reference, keywords=["valued", "continuous"]):
    """Real numbers, weighted by the standard normal density. The coefficient of ``sum`` is then their mean.
    With ``sum(pow=2)`` too, whose coefficient c must be below 1/2, their variance is 1 / (1 - 2c)."""

    discrete = False
    factor = -0.5

    @property
    def form(self) -> Form:
        return power(2)

    @property
    def limits(self) -> tuple[float, float]:
        return -np.inf, np.inf

    @property
    def log_total(self) -> float:
        return math.log(2 * math.pi) / 2


def as_reference(reference: str | Reference | None, response: str | None) -> Reference | None:
    """Read ``reference=``. A binary model has none, though it may be called ``"Bernoulli"``."""
    tree = right_side(parse(reference)) if isinstance(reference, str) else None
    name = tree.name if isinstance(tree, Call | Name) else ""
    if reference is None or name == "Bernoulli":
        if response is None:
            return None
        raise DataError(f"response= needs reference=, which says what values a tie can take: {_CHOICES}.")
    if response is None:
        raise DataError("reference= needs response=, the name of the edge attribute that holds the values.")
    if tree is not None and name in REFERENCES:
        (reference,) = as_formula(tree, REFERENCES)  # type: ignore[assignment]
    if not isinstance(reference, Reference):
        raise FormulaError(
            f"There is no reference {reference!r}.{suggestion(name, REFERENCES)} Use {_CHOICES}."
        )
    low, high = reference.limits
    if low >= high or not reference.allows(np.array([end for end in (low, high) if np.isfinite(end)])).all():
        whole = ", and whole numbers as its limits" * reference.discrete
        raise FormulaError(f"The reference {reference!r} needs an upper limit above its lower one{whole}.")
    return reference


def check_values(net: Network, blocks: Sequence[Statistics], reference: Reference | None) -> None:
    """Refuse values that the reference rules out, and terms that are not defined on all that it allows."""
    values = net.valued(net.ties)[:, 2]
    if reference and (outside := ~reference.allows(values)).any():
        found = listing(f"{value:g}" for value in np.unique(values[outside]))
        raise DataError(
            f"The reference {reference!r} allows {reference.range_in_words}, but {net.response!r} is "
            f"{found} for the ties {net.described(net.ties[outside])}. "
            f"Correct those values, or use {_CHOICES}."
        )
    low, high = reference.limits if reference else (values.min(initial=0), values.max(initial=0))
    for block in blocks:
        for least, most in (source.domain for source in valued_changes(block)):
            if low < least or high > most:
                limit = f"below {least:g}" if low < least else f"above {most:g}"
                where = f"the reference {reference!r} allows" if reference else f"{net.response!r} has"
                raise FormulaError(
                    f"{listing(block.parameters, 3)} is not defined for values {limit}, which {where}. "
                    "Leave the term out, or change its arguments."
                )

"""Terms that add up a function of each dyad's value."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from tiewise.data.network import Network
from tiewise.errors import FormulaError
from tiewise.formula.tree import spell
from tiewise.terms.arguments import Count, Flag, NonNegative, Number, Positive, check_width, vector
from tiewise.terms.base import VALUED, Term
from tiewise.terms.operators.offsets import as_reals
from tiewise.terms.statistics import Statistics
from tiewise.terms.valued.forms import IS_NONZERO, Form, factorials, interval, of_form, power


def _limits(value: Any) -> float | tuple[float, ...]:
    return numbers[0] if len(numbers := as_reals(value)) == 1 else numbers


_Limits = Annotated[float | Sequence[float], _limits]


class _Valued(Term, vocabulary=VALUED, role="valued term", keywords=["valued"]):
    def blocks(self, net: Network) -> list[Statistics]:
        if net.response is None:
            raise FormulaError(f"{self.name} needs the values of ties. Name their column with response=.")
        return super().blocks(net)


class _OfValue(_Valued):
    def forms(self, net: Network) -> dict[str, Form]:
        raise NotImplementedError

    def bind(self, net: Network) -> list[Statistics]:
        return [of_form(name, net, form) for name, form in self.forms(net).items()]


class total(_OfValue, name="sum", keywords=["valued", "intercept"]):
    """The sum of the values, each raised to ``pow``. It is a valued model's intercept.

    >>> tw.summary_stats(zach, "sum + sum(pow=2)", response="contexts").to_dict()
    {'sum': 231.0, 'sum2': 797.0}
    """

    pow: Positive = 1

    def forms(self, net: Network) -> dict[str, Form]:
        return {f"sum{'' if self.pow == 1 else spell(self.pow)}": power(self.pow)}


class nonzero(_OfValue, aliases=["edges"], keywords=["valued", "density", "zero-inflation"]):
    """The number of dyads whose value is not zero. It lets a model have more zeros than its reference gives.

    >>> tw.summary_stats(zach, "nonzero", response="contexts").to_dict()
    {'nonzero': 78.0}
    """

    def forms(self, net: Network) -> dict[str, Form]:
        return {"nonzero": IS_NONZERO}


class _Threshold(_OfValue, keywords=["valued", "threshold"]):
    threshold: _Limits = 0.0

    def form(self, limit: float) -> Form:
        raise NotImplementedError

    def forms(self, net: Network) -> dict[str, Form]:
        check_width(len(limits := vector(self.threshold)))
        return {f"{self.name}.{spell(limit)}": self.form(limit) for limit in limits}


class atleast(_Threshold):
    """The number of dyads whose value is ``threshold`` or more.

    >>> tw.summary_stats(zach, "atleast(c(1, 3))", response="contexts").to_dict()
    {'atleast.1': 78.0, 'atleast.3': 48.0}
    """

    def form(self, limit: float) -> Form:
        return interval(limit, np.inf)


class atmost(_Threshold):
    """The number of dyads whose value is ``threshold`` or less. Zeros count.

    >>> tw.summary_stats(zach, "atmost(2)", response="contexts").to_dict()
    {'atmost.2': 513.0}
    """

    def form(self, limit: float) -> Form:
        return interval(-np.inf, limit)


class greaterthan(_Threshold):
    """The number of dyads whose value is above ``threshold``.

    >>> tw.summary_stats(zach, "greaterthan(2)", response="contexts").to_dict()
    {'greaterthan.2': 48.0}
    """

    def form(self, limit: float) -> Form:
        return interval(limit, np.inf, open_below=True)


class smallerthan(_Threshold):
    """The number of dyads whose value is below ``threshold``. Zeros count.

    >>> tw.summary_stats(zach, "smallerthan(2)", response="contexts").to_dict()
    {'smallerthan.2': 489.0}
    """

    def form(self, limit: float) -> Form:
        return interval(-np.inf, limit, open_above=True)


class equalto(_OfValue, keywords=["valued", "threshold"]):
    """The number of dyads whose value is ``value``, give or take ``tolerance``.

    >>> tw.summary_stats(zach, "equalto(2)", response="contexts").to_dict()
    {'equalto.2.pm.0': 24.0}
    """

    value: Number = 0
    tolerance: NonNegative = 0

    def forms(self, net: Network) -> dict[str, Form]:
        name = f"equalto.{spell(self.value)}.pm.{spell(self.tolerance)}"
        return {name: interval(self.value - self.tolerance, self.value + self.tolerance)}


def _open_ends(value: Any) -> tuple[bool, ...]:
    if isinstance(value, str) and value in ("()", "(]", "[)", "[]"):
        return value[0] == "(", value[1] == ")"
    if np.asarray(value).dtype != bool or np.size(value) not in (1, 2):
        raise ValueError("must be two logical values, or brackets such as '(]'")
    return tuple(np.resize(value, 2).tolist())


class ininterval(_OfValue, keywords=["valued", "threshold"]):
    """The number of dyads whose value lies between ``lower`` and ``upper``. ``open`` leaves either end out.

    >>> tw.summary_stats(zach, "ininterval(1, 3, open='[)')", response="contexts").to_dict()
    {'ininterval[1,3)': 30.0}
    """

    lower: _Limits = -np.inf
    upper: _Limits = np.inf
    open: Annotated[Any, _open_ends] = (True, True)

    def forms(self, net: Network) -> dict[str, Form]:
        if np.size(self.lower) + np.size(self.upper) > 2:
            raise FormulaError("takes one lower and one upper end. Write a term for each interval.")
        (low,), (high,), (left, right) = vector(self.lower), vector(self.upper), self.open
        name = f"ininterval{'(' if left else '['}{spell(low)},{spell(high)}{')' if right else ']'}"
        return {name: interval(low, high, left, right)}


class cdf(_OfValue, keywords=["valued", "threshold"]):
    """The number of dyads at or below each value from ``min`` to ``max``, in steps of ``by``.

    By default they span the observed values, widened by the share ``margin`` but not below zero if none is
    negative, in the smallest step between two values or in about ``nmax`` steps.

    >>> tw.summary_stats(zach, "cdf(min=0, max=1)", response="contexts").to_dict()
    {'.gof.cdf#0': 483.0, '.gof.cdf#1': 489.0}
    """

    min: Number | None = None
    max: Number | None = None
    by: Positive | None = None
    margin: NonNegative = 0.1
    nmax: Positive = 100

    def forms(self, net: Network) -> dict[str, Form]:
        limits = self.limits(
            np.unique(np.r_[net.valued(net.ties)[:, 2], [0.0] * (net.n_edges < net.n_dyads)])
        )
        return {f".gof.cdf#{spell(limit)}": interval(-np.inf, limit) for limit in limits}

    def limits(self, seen: Any) -> Sequence[float]:
        gap, span = np.diff(seen).min(initial=np.ptp(seen) or 1), np.ptp(seen)
        step = self.by or gap * np.ceil(max(span / gap / self.nmax, 1))
        margin = step * np.ceil(self.margin * span / step)
        low = max(seen[0] - margin, 0 if seen[0] >= 0 else -np.inf) if self.min is None else self.min
        count = int(((seen[-1] + margin if self.max is None else self.max) - low) / step + 1e-9) + 1
        check_width(count)
        return [round(low + step * k, 12) for k in range(count)]


class CMP(_OfValue, keywords=["valued", "dispersion"]):
    """The sum of the logarithms of the values' factorials, which makes Poisson counts Conway-Maxwell-Poisson.

    A negative coefficient means less dispersion than the Poisson's, and a positive one, up to 1, more.

    >>> tw.summary_stats(zach, "CMP", response="contexts").round(3).to_dict()
    {'CMP': 151.767}
    """

    def forms(self, net: Network) -> dict[str, Form]:
        return {"CMP": factorials()}


class CMB(_OfValue, keywords=["valued", "dispersion"]):
    """Minus the sum of the log binomial coefficients, which makes binomial counts Conway-Maxwell-binomial.

    Unless ``coupled``, the factorials of the successes and of the failures each have a statistic.

    >>> tw.summary_stats(zach, "CMB(7)", response="contexts").round(2).to_dict()
    {'CMB': -246.66}
    """

    trials: Count
    coupled: Flag = True

    def forms(self, net: Network) -> dict[str, Form]:
        if self.coupled:
            return {"CMB": factorials(True, self.trials)}
        return {"CMB.y": factorials(), "CMB.n-y": factorials(False, self.trials)}

"""Terms that look back on earlier waves, or at the time. To the modelled wave they are dyadic covariates."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
lazy from scipy.sparse import csr_array

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.data.pool import Part
from tiewise.engine.jit import Graph, Kernel, Numbers
from tiewise.engine.tables import sparse_cell, sparse_data
from tiewise.errors import FormulaError
from tiewise.formula.tree import Node
from tiewise.formula.values import write
from tiewise.terms.arguments import Count, Flag, Number, one_of
from tiewise.terms.base import DIRECTED, ONE_MODE, Formula, Term
from tiewise.terms.dyadic import dyadic_covariate, of_matrix, per_tie
from tiewise.terms.operators.functions import as_function, is_function
from tiewise.terms.reading import as_formula
from tiewise.terms.statistics import Change, Statistics


@Kernel
def _sparse_cell(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = sparse_cell(data, graph, i, j)


def of_dyad_values(
    name: str, net: Network, dyads: Ints, values: Floats | float, otherwise: float = 0
) -> Statistics:
    """The sum over ties of a covariate that has these values at a few dyads."""
    source = Change(_sparse_cell, sparse_data(net.n_nodes, dyads, values, otherwise), marked=dyads, far=())
    return Statistics([name], source, independent=True)


def as_wave(net: Network) -> Part:
    if not isinstance(net, Part) or ".Time" not in net.facts:
        raise FormulaError("needs the waves of a panel. Give a list of them to btergm, mtergm or tergm.")
    return net


def _lag(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise ValueError("must be a whole number from 1 up")
    return int(value)


Lag = Annotated[int, _lag]


class _Temporal(Term, role="temporal term", keywords=["temporal", "panel"]):
    # Whether it reads the past of the opposite tie.
    reverses: ClassVar[bool] = False

    @property
    def looks_back(self) -> int:
        """By how many waves."""
        return getattr(self, "lag", 0)

    def earlier(self, net: Network) -> Ints:
        return as_wave(net).earlier(self.looks_back)


def nested_terms(formula: Formula) -> Iterator[Term]:
    """A formula's terms, with those inside its operators."""

    def inside(value: Any) -> Iterator[Term]:
        value = getattr(value, "formula", value) if not isinstance(value, Term) else value
        if isinstance(value, list | tuple):
            for item in value:
                yield from inside(item)
        elif isinstance(value, Node | Term | Formula):
            # An operator's other arguments are trees too.
            with suppress(FormulaError):
                yield from nested_terms(as_formula(value))

    for term in formula:
        yield term
        for argument in term.arguments().values() if "operator" in term.role else ():
            yield from inside(getattr(term, argument.name))


def temporal_terms(formula: Formula) -> list[_Temporal]:
    return [term for term in nested_terms(formula) if isinstance(term, _Temporal)]


# The covariate where there was a tie, and where there was none.
_MEMORIES = {"stability": (1, -1), "autoregression": (1, 0), "innovation": (0, 1), "loss": (-1, 0)}


class memory(_Temporal):
    """The dyad's own state ``lag`` waves before.

    Where there was a tie and where there was none, the covariate is 1 and -1 for ``'stability'``, 1 and 0 for
    ``'autoregression'``, 0 and 1 for ``'innovation'``, and -1 and 0 for ``'loss'``. Beside ``edges`` the four are
    one model. Under ``'stability'`` an earlier tie raises the log-odds by twice the coefficient.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "memory('autoregression')").to_dict()
    {'edgecov.memory': 75.0}
    """

    type: Annotated[str, one_of(*_MEMORIES)] = "stability"
    lag: Lag = 1

    def bind(self, net: Network) -> Statistics:
        return of_dyad_values(f"edgecov.memory.lag{self.lag}", net, self.earlier(net), *_MEMORIES[self.type])


class delrecip(_Temporal, applies_to=DIRECTED, instead="memory"):
    """Delayed reciprocity: ties from i to j where j had a tie to i ``lag`` waves before.

    With ``mutuality``, a tie that had no such counterpart counts -1.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "delrecip").to_dict()
    {'edgecov.delrecip': 58.0}
    """

    reverses = True
    mutuality: Flag = False
    lag: Lag = 1

    def bind(self, net: Network) -> Statistics:
        name = f"edgecov.delrecip.lag{self.lag}"
        return of_dyad_values(name, net, self.earlier(net)[:, ::-1], 1, -self.mutuality)


class timecov(_Temporal):
    """A trend: each tie counts ``transform(t)`` from wave ``minimum`` to wave ``maximum``, and otherwise 0.

    The first wave given has t = 1, whether or not it is modelled. ``transform`` defaults to t itself, so a period's
    dummy needs ``function(t) 1``. With ``x``, a dyadic covariate as for ``edgecov``, the trend multiplies it.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "timecov(transform=function(t) t^2)").to_dict()
    {'edgecov.timecov1': 787.0}
    """

    x: Any = None
    minimum: Count = 1
    maximum: Count | None = None
    transform: Any = None

    def bind(self, net: Network) -> Statistics:
        t = as_wave(net).facts[".TimeID"]
        within = self.minimum <= t <= (t if self.maximum is None else self.maximum)
        weight = self._transformed(t) if within else 0.0
        if self.x is None:
            return per_tie("edgecov.timecov#", weight)
        label, matrix = dyadic_covariate(net, self.x)
        return of_matrix(f"edgecov.timecov#.{label}", net, weight * matrix)

    def _transformed(self, t: int) -> float:
        if self.transform is not None and not is_function(self.transform):
            raise FormulaError("transform= takes a function, such as function(t) t^2.")
        value = np.asarray(t if self.transform is None else as_function(self.transform)(t))
        if value.size != 1 or value.dtype.kind not in "biuf" or not np.isfinite(value).all():
            raise FormulaError(
                f"transform= must give one finite number, but at t = {t} gives {write(value)}."
            )
        return float(value.item())


def shared_partners_of(net: Network, ties: Ints, type: str = "OTP") -> tuple[Ints, Floats]:
    """The dyads that have shared partners of a type, and how many."""
    out = csr_array((np.ones(len(ties)), ties.T), shape=(net.n_nodes,) * 2)
    out = out if net.directed else out + out.T
    first, second = {"OTP": (out, out), "ITP": (out.T, out.T), "OSP": (out, out.T), "ISP": (out.T, out)}[type]
    paths = (first @ second).tocoo()
    kept = paths.row != paths.col if net.directed else paths.row < paths.col
    return np.column_stack([paths.row, paths.col])[kept], paths.data[kept]


class _Structure(_Temporal):
    def label(self, *details: str) -> str:
        return ".".join([self.name, *details, *[f"lag{self.looks_back}"] * (self.looks_back > 1)])


class lagtwopath(_Structure, applies_to=ONE_MODE, instead="Lagged(~cycle(4))"):
    """Lagged closure: for each tie from i to j, the two-paths from i to j ``lag`` waves before.

    ``type`` is as for ``gwesp``, and ``binary`` counts only whether there was one.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "lagtwopath").to_dict()
    {'lagtwopath': 83.0}
    """

    type: Annotated[str, one_of("OTP", "ITP", "OSP", "ISP")] = "OTP"
    binary: Flag = False
    lag: Lag = 1

    def bind(self, net: Network) -> Statistics:
        dyads, counts = shared_partners_of(net, self.earlier(net), self.type)
        name = self.label(*[self.type] * (self.type != "OTP"), *["binary"] * self.binary)
        return of_dyad_values(name, net, dyads, 1 if self.binary else counts)


@Kernel
def _of_ends(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = data[2 * i] + data[2 * j + 1]


class _Degree(_Structure):
    end: ClassVar[int]
    power: Number = 1
    lag: Lag = 1

    def bind(self, net: Network) -> Statistics:
        if self.power <= 0:
            raise FormulaError("power= must be above 0.")
        ends = [self.end] if net.directed or net.bipartite is not None else [0, 1]
        degrees = np.bincount(self.earlier(net)[:, ends].ravel(), minlength=net.n_nodes)
        values = np.zeros((net.n_nodes, 2))
        values[:, ends] = degrees[:, None] ** self.power
        name = self.label(*[write(self.power)] * (self.power != 1))
        return replace(per_tie(name, 0), source=Change(_of_ends, values.ravel()), keys=(degrees,))


class lagpopularity(_Degree):
    """For each tie, its receiver's in-degree ``lag`` waves before, raised to ``power``.

    In a two-mode network it is the second mode's degree, and in an undirected one the sum over both ends.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "lagpopularity").to_dict()
    {'lagpopularity': 470.0}
    """

    end = 1


class lagactivity(_Degree):
    """For each tie, its sender's out-degree ``lag`` waves before, raised to ``power``.

    In a two-mode network it is the first mode's degree, and in an undirected one the sum over both ends.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "lagactivity").to_dict()
    {'lagactivity': 352.0}
    """

    end = 0

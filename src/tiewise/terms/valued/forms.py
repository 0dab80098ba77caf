"""Functions of one tie's value. A dyad-independent statistic is a sum of such forms, each with its dyads' weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.engine.jit import F64s, Graph, Kernel, Numbers, Routine, buffer
from tiewise.engine.pointers import pointer
from tiewise.engine.values import FACTORIALS, INTERVAL, NONZERO, POWER, form_at, trial
from tiewise.terms.dyadic import per_tie
from tiewise.terms.statistics import Derived, Seen, Stacked, Statistics, ValuedChange, valued_changes

NON_NEGATIVE = (0.0, np.inf)


@Routine
def _tabulate(form: F64s, values: F64s, out: F64s) -> None:
    for k in range(len(values)):
        out[k] = form_at(pointer(form), values[k])


class Form(NamedTuple):
    """Make one with :func:`power`, :func:`interval` or :func:`factorials`."""

    kind: int
    a: float = 0.0
    b: float = 0.0
    c: float = 0.0
    d: float = 0.0

    def __call__(self, values: Floats | Sequence[float]) -> Floats:
        out = np.empty(len(values))
        _tabulate(np.array(self, float), buffer(values, float), out)
        return out

    @property
    def is_indicator(self) -> bool:
        return self.kind in (NONZERO, INTERVAL)

    @property
    def domain(self) -> tuple[float, float]:
        if self.kind == FACTORIALS:
            return 0.0, self.c if self.b else np.inf
        return NON_NEGATIVE if self.kind == POWER and self.a % 1 else (-np.inf, np.inf)

    @property
    def jumps(self) -> list[float]:
        """The values at which it is not smooth, apart from zero."""
        return [self.a, self.b] if self.kind == INTERVAL else []

    @property
    def growth(self) -> tuple[float, float]:
        """Far from zero it is a multiple of the value to one power times its logarithm to another."""
        return (0, 0) if self.is_indicator else (self.a, 0) if self.kind == POWER else (1, 1)


def power(exponent: float) -> Form:
    return Form(POWER, exponent)


def interval(lower: float, upper: float, open_below: bool = False, open_above: bool = False) -> Form:
    return Form(INTERVAL, lower, upper, open_below, open_above)


def factorials(of_value: bool = True, trials: int | None = None) -> Form:
    """log v! if ``of_value``, plus log (trials - v)! - log trials! if there are trials."""
    return Form(FACTORIALS, of_value, trials is not None, trials or 0)


VALUE, IS_NONZERO = power(1), Form(NONZERO)


@Kernel
def _of_value(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = form_at(data, trial(graph)) - data[5]


@dataclass(frozen=True, eq=False)
class _OfForm(ValuedChange):
    form: Form = VALUE


def of_form(name: str, net: Network, form: Form) -> Statistics:
    """The sum of a form over every dyad, those at zero included."""
    at_zero = float(form([0.0])[0])
    source = _OfForm(_of_value, np.array([*form, at_zero], float), domain=form.domain, form=form)
    return Statistics([name], source, empty=at_zero * net.n_dyads, independent=True, keys=())


def forms_of(blocks: Sequence[Statistics]) -> list[Form]:
    """Each form that the blocks use, once."""
    sources = (source for block in blocks for source in valued_changes(block))
    return [*dict.fromkeys(source.form for source in sources if isinstance(source, _OfForm))]


def weights_of(block: Statistics, form: Form) -> Statistics:
    """What multiplies one form in a dyad-independent block, as the changes of a binary block."""
    source = block.source
    if isinstance(source, _OfForm):
        source = per_tie("", float(source.form == form)).source
    elif isinstance(source, Derived):
        source = replace(source, inputs=tuple(weights_of(part, form) for part in source.inputs))
    elif isinstance(source, Stacked):
        source = Stacked(tuple(weights_of(part, form) for part in source.parts))
    elif isinstance(source, Seen):
        # A valued view hands each value on as it is, whatever the form.
        rule = weights_of(source.view.rule, VALUE if source.view.valued else form)
        source = Seen(replace(source.view, rule=rule, valued=False), weights_of(source.inner, form))
    return replace(block, source=source, curve=None)

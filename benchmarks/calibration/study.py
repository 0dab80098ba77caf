"""What a study declares, and the nodes that studies share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tiewise as tw

QUIET = {"n_jobs": 1, "progress": False}
Coefficients = Sequence[float] | Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Study:
    """Known coefficients, a way to draw data from them, and a way to get them back.

    Attributes
    ----------
    about
        The data and the model, in a few words.
    truth
        Every coefficient in order, or some by name; or a function that gives them.
    draw
        Gives independent data sets when called as ``draw(count, seed=, n_jobs=, progress=)``.
    fit
        Gives a ``Fit`` when called as ``fit(data, seed=, n_jobs=, progress=)``.
    null
        Like ``fit``, without some terms whose true coefficients are 0. It gives the likelihood-ratio test.
    other_intervals
        Intervals to score beside ``fit.confint()``, by name. Each maps a fit to ``lower`` and ``upper``.
    judged
        Whether coverage is expected: the settings are the defaults, and the data are not tiny.
    """

    about: str
    truth: Coefficients | Callable[[], Coefficients]
    draw: Callable[..., Iterable[Any]]
    fit: Callable[..., tw.Fit]
    null: Callable[..., tw.Fit] | None = None
    other_intervals: Mapping[str, Callable[[tw.Fit], pd.DataFrame]] = field(default_factory=dict)
    replicates: int = 200
    judged: bool = True


def of_terms(
    about: str,
    base: Any,
    terms: Mapping[str, float],
    simulate: Callable[..., Any] = tw.simulate,
    fit: Callable[..., tw.Fit] = tw.ergm,
    *,
    test: bool = True,
    replicates: int = Study.replicates,
    **shared: Any,
) -> Study:
    """A study of terms with one coefficient each, on the nodes of ``base``. Those at 0 are tested.

    ``shared`` are further arguments of both ``simulate`` and ``fit``, such as constraints.
    """
    formula, truth = " + ".join(terms), [*terms.values()]
    smaller = " + ".join(term for term, coef in terms.items() if coef)
    return Study(
        about=about,
        truth=truth,
        draw=partial(simulate, base, formula, truth, **shared),
        fit=partial(fit, formula=formula, **shared),
        null=partial(fit, formula=smaller, **shared) if test and smaller != formula else None,
        replicates=replicates,
    )


def nodes(count: int, directed: bool = False, **options: Any) -> tw.Network:
    """A network without ties. ``group`` has three levels, ``side`` two that cross them, and ``x`` is 0 to 1."""
    ids = np.arange(count)
    table = pd.DataFrame({"id": ids, "group": ids % 3, "side": ids // 3 % 2, "x": ids % 5 / 4})
    return tw.Network.from_edges(np.zeros((0, 2), int), table, directed=directed, **options)

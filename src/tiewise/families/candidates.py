"""Fit a list of candidate models to the same data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tiewise.data.messages import warn
from tiewise.errors import DataError, EstimationError
from tiewise.families.ergm import ergm
from tiewise.results.fit import Fit
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.reading import FormulaLike


def fit_each(
    net: Any,
    formulas: Sequence[FormulaLike] | Mapping[str, FormulaLike],
    family: Callable[..., Fit] = ergm,
    *,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> dict[str, Fit]:
    """Fit several formulas: side by side on a cluster, and in turn on one machine.

    The fits come back by name, as :func:`compare`, :func:`table` and :func:`hope` take them. Each is what
    ``family(net, formula, seed=seed, **options)`` gives. One that cannot be estimated is left out, with a warning
    that says why.

    Parameters
    ----------
    formulas
        A list, or a dict whose keys name the models.
    family
        The fitting function, such as :func:`tapered_ergm` or :func:`lolog`.

    Examples
    --------
    >>> fits = fit_each(mesa, {"null": "edges", "grades": "edges + nodematch('Grade')"})
    >>> {name: round(fit.aic) for name, fit in fits.items()}
    {'null': 2288, 'grades': 1944}
    """
    if not isinstance(formulas, Mapping | list | tuple) or not len(formulas):
        raise DataError("fit_each takes a list or a dict of one or more formulas.")
    if not callable(family):
        raise DataError(f"family= takes a fitting function, such as tw.lolog, not {family!r}.")
    if options.get("checkpoint") is not None:
        raise DataError("A checkpoint holds one fit. Fit the models one by one, each with a file of its own.")
    if not isinstance(formulas, Mapping):
        formulas = {f"Model {number}": formula for number, formula in enumerate(formulas, 1)}
    fit = partial(family, net, seed=seed_of(seed_sequence(seed)), n_jobs=n_jobs, progress=False, **options)
    with Runner(n_jobs, progress) as runner:
        outcomes = dict(
            zip(formulas, runner.jobs(partial(_tried, fit, runner), [*formulas.items()]), strict=True)
        )
    fits = {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, str)}
    failures = [f"{name} could not be fitted.\n{why}" for name, why in outcomes.items() if name not in fits]
    if not fits:
        raise EstimationError("\n\n".join(failures))
    for failure in failures:
        warn(failure)
    return fits


def _tried(fit: Callable[[FormulaLike], Fit], runner: Runner, model: tuple[str, FormulaLike]) -> Fit | str:
    runner.report(f"Fitting {model[0]}")
    try:
        return fit(model[1])
    except EstimationError as error:
        return str(error)

"""Go on with a fit that was interrupted or did not converge."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, cast

from tiewise.errors import ConvergenceError, DataError
from tiewise.results.fit import Fit

P = ParamSpec("P")

# At a prompt, nothing holds on to the exception, so the call that goes on from it is kept here.
_latest: list[Callable[..., Fit]] = []


def resumable(estimate: Callable[P, Fit]) -> Callable[P, Fit]:
    """For a family's fitting function, which takes ``init`` and ``max_iterations`` by keyword."""
    usual_limit = inspect.signature(estimate).parameters["max_iterations"].default

    @wraps(estimate)
    def wrapper(*args: P.args, **options: P.kwargs) -> Fit:
        try:
            return estimate(*args, **options)
        except (ConvergenceError, KeyboardInterrupt) as stop:
            later: dict[str, Any] = {**options}
            later["max_iterations"] = max(later.get("max_iterations") or 0, usual_limit)
            if (coef := getattr(stop, "coef", None)) is not None:
                later["init"] = coef
            _latest[:] = [partial(wrapper, *args, **later)]
            vars(stop)["resume"] = _latest[0]
            if isinstance(stop, KeyboardInterrupt):
                stop.add_note("tw.resume() goes on with this fit.")
            raise

    return wrapper


def resume(stopped: BaseException | None = None, /, **options: Any) -> Fit:
    """Go on from the last coefficients of a fit that Ctrl-C or a :class:`ConvergenceError` stopped.

    Parameters
    ----------
    stopped
        The exception. The default is that of the latest fit to stop.
    **options
        Arguments of the fit to change, such as ``samplesize``.

    Examples
    --------
    >>> try:
    ...     fit = tw.ergm(mesa, "edges + gwesp(0.25, fixed=TRUE)", max_iterations=1, eval_loglik=False, seed=1)
    ... except ConvergenceError:
    ...     fit = resume(precision=0.1)
    >>> fit.method
    'Monte Carlo MLE'
    """
    go_on = next(iter(_latest), None) if stopped is None else getattr(stopped, "resume", None)
    if go_on is None:
        raise DataError(
            "There is no stopped fit to resume. To refine a finished one, fit again with init=fit.coef."
        )
    return cast(Fit, go_on(**options))

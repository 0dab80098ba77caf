"""Go on with a fit that was interrupted, was killed or did not converge."""

import inspect
import os
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

from tiewise.data.paths import FilePath
from tiewise.errors import ConvergenceError, DataError
from tiewise.families import checkpoints
from tiewise.results.fit import Fit

# At a prompt, nothing holds on to the exception, so the call that goes on from it is kept here.
_latest: list[Callable[..., Fit]] = []
_families: dict[str, Callable[..., Fit]] = {}


def resumable[**P, F: Fit](estimate: Callable[P, F]) -> Callable[P, F]:
    """For a family's fitting function, which takes ``init``, ``max_iterations`` and ``checkpoint`` by keyword.

    The last is served here. The estimator only has to tell its runner what it has ``reached``.
    """
    signature = inspect.signature(estimate)
    usual_limit = signature.parameters["max_iterations"].default

    @wraps(estimate)
    def wrapper(*args: P.args, **options: P.kwargs) -> F:
        is_kept = options.get("checkpoint") is not None
        try:
            if not is_kept:
                return estimate(*args, **options)
            (call := signature.bind(*args, **options)).apply_defaults()
            return cast(F, checkpoints.fitted(estimate, call.arguments))
        except (ConvergenceError, KeyboardInterrupt) as stop:
            later: dict[str, Any] = {**options}
            later["max_iterations"] = max(later.get("max_iterations") or 0, usual_limit)
            if not is_kept and (coef := getattr(stop, "coef", None)) is not None:
                later["init"] = coef
            _latest[:] = [partial(wrapper, *args, **later)]
            vars(stop)["resume"] = _latest[0]
            if isinstance(stop, KeyboardInterrupt):
                stop.add_note("tw.resume() goes on with this fit.")
            raise

    _families[estimate.__name__] = wrapper
    return wrapper


def resume(stopped: BaseException | FilePath | None = None, /, **options: Any) -> Fit:
    """Go on from the last coefficients of a fit that Ctrl-C, a kill or a :class:`ConvergenceError` stopped.

    Parameters
    ----------
    stopped
        The exception, or the path of the fit's ``checkpoint=``. The default is the latest fit to stop.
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
    if isinstance(stopped, str | os.PathLike):
        kept = checkpoints.read(stopped)
        if kept.function not in _families:
            raise DataError(f"This version has no {kept.function}() to resume. Upgrade tiewise.")
        return _families[kept.function](
            **{**kept.arguments, "seed": kept.seed, "checkpoint": stopped, **options}
        )
    go_on = next(iter(_latest), None) if stopped is None else getattr(stopped, "resume", None)
    if go_on is None:
        raise DataError(
            "There is no stopped fit to resume. To refine a finished one, fit again with init=fit.coef."
        )
    return cast(Fit, go_on(**options))

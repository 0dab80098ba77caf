"""Every error that tiewise raises on purpose, and help with wording them."""

import difflib
import traceback
from collections.abc import Iterable
from typing import Any


class TiewiseError(Exception):
    """The base of all errors that tiewise raises on purpose."""

    def _render_traceback_(self) -> list[str]:
        """In a notebook, the user's own lines and the message. The frames in between would bury it."""
        frames = traceback.walk_tb(self.__traceback__)
        own = (each for each in frames if not _is_library(each[0].f_globals.get("__name__", "")))
        lines = traceback.StackSummary.extract(own).format()
        return [*(line.rstrip() for line in lines), f"{type(self).__name__}: {self}"]


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in ("tiewise", "IPython", "concurrent", "contextlib", "joblib")


class DataError(TiewiseError, ValueError):
    """The network, a file or an argument cannot be used as given."""


class FormulaError(TiewiseError, ValueError):
    """The formula is malformed, or does not suit the network."""


class NotApplicableError(TiewiseError):
    """The method has no meaning for this model. The message says why, and what to use instead."""


class EstimationError(TiewiseError):
    """The input is well formed, but the model could not be fitted."""


class NoEstimateError(EstimationError):
    """The data do not identify the coefficients, or put them at infinity together."""


class ConvergenceError(EstimationError):
    """Estimation stopped short of the estimate.

    Attributes
    ----------
    coef
        The last coefficients, by name. Pass them as ``init=`` to go on from there.
    statistics
        A frame of the observed statistics beside those last simulated.
    """

    def __init__(self, message: str, coef: Any = None, statistics: Any = None) -> None:
        super().__init__(message)
        self.coef = coef
        self.statistics = statistics


class DegeneracyError(ConvergenceError):
    """The model puts its probability on networks unlike the observed one."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items for a message, and count the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names nearest to a mistyped one, or nothing."""
    spellings = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), spellings, n=3)
    return f" Did you mean {' or '.join(repr(spellings[name]) for name in nearest)}?" if nearest else ""

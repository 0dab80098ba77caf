"""Checks on the numeric options of public functions."""

from numbers import Integral, Real

from tiewise.errors import DataError

MOST_DRAWS = 10_000_000
MOST_PROPOSALS = 10**12
_PROPOSALS = ("interval", "burnin")


def check_count(least: int = 1, /, **options: object) -> None:
    """Each option is a whole number of at least ``least`` and within its limit, or ``None``."""
    for name, value in options.items():
        if value is not None and (
            isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least
        ):
            raise DataError(f"{name}= takes a whole number from {least} up, not {value!r}.")
        most = MOST_PROPOSALS if name in _PROPOSALS else MOST_DRAWS
        if isinstance(value, Integral) and int(value) > most:
            raise DataError(f"{name}= is {int(value):,}; the limit is {most:,}.")


def check_between(low: float, high: float, /, **options: object) -> None:
    """Each option is a number strictly between the two."""
    for name, value in options.items():
        if not isinstance(value, Real) or not low < float(value) < high:
            raise DataError(f"{name}= takes a number between {low:g} and {high:g}, not {value!r}.")

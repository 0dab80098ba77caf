"""Checks on the numeric options of public functions."""

from numbers import Integral, Real

from tiewise.errors import DataError


def check_count(least: int = 1, /, **options: object) -> None:
    """Each option is a whole number of at least ``least``, or ``None``."""
    for name, value in options.items():
        if value is not None and (
            isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least
        ):
            raise DataError(f"{name}= takes a whole number from {least} up, not {value!r}.")


def check_between(low: float, high: float, /, **options: object) -> None:
    """Each option is a number strictly between the two."""
    for name, value in options.items():
        if not isinstance(value, Real) or not low < float(value) < high:
            raise DataError(f"{name}= takes a number between {low:g} and {high:g}, not {value!r}.")

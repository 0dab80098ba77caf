"""Wording shared by the checks on users' data."""

import importlib
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType, ModuleType
from typing import Any, get_args
from unicodedata import normalize

import numpy as np
import pandas as pd

from tiewise.errors import DataError, listing

_MOST_COMPARED = 20_000


class DataWarning(UserWarning):
    """The data were read, under an assumption that the user should know of."""


_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings instead of issuing them."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)


def warn(message: str) -> None:
    """Issue a :class:`DataWarning` that points at the user's own line."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("tiewise."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


def warn_of_lookalikes(values: Collection[Any], opening: str) -> None:
    """Point out texts that differ only in case, width, spacing or a full stop: most likely typing slips."""
    groups: dict[str, list[str]] = {}
    for text in values if len(values) <= _MOST_COMPARED else ():
        if isinstance(text, str):
            groups.setdefault("".join(normalize("NFKC", text).casefold().split()).rstrip("."), []).append(
                text
            )
    if alike := [" and ".join(map(repr, texts)) for texts in groups.values() if len(texts) > 1]:
        warn(f"{opening} that look alike: {listing(alike, 4)}. Spell them one way if they are the same.")


def shown(value: Any) -> str:
    """A value as the user would type it."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def shown_all(values: Iterable[Any]) -> str:
    return listing(map(shown, values))


def row_noun(labels: pd.Index) -> str:
    """Readers of formats that are not tables label rows by line, and name the index so."""
    return "line" if labels.name == "line" else "row"


def rows(labels: pd.Index) -> str:
    return f"{row_noun(labels)}{'s' * (len(labels) > 1)} {listing(labels)}"


def check_choice(option: str, value: object, choices: Any) -> None:
    """Refuse a value that the `Literal` type `choices` does not list."""
    if not isinstance(value, str) or value not in get_args(choices):
        raise DataError(f"{option}= takes one of {shown_all(get_args(choices))}, not {value!r}.")


def optional_module(name: str, purpose: str, requirement: str = "tiewise[all]") -> ModuleType:
    """Import a library that only some users need."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise DataError(f'{purpose} needs {name}. Install it with: pip install "{requirement}"') from error

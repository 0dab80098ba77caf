"""The order in which values sort."""

import unicodedata
from numbers import Real
from typing import Any

import numpy as np

_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


def collation_key(value: Any) -> tuple[Any, ...]:
    """Sort as R does in most locales: numbers by size, text ignoring accents and case until those alone differ."""
    if isinstance(value, Real | np.bool_):
        return (0, value)
    text = unicodedata.normalize("NFKD", str(value))
    letters = [letter for letter in text.casefold() if not unicodedata.combining(letter)]
    ranks = [_PUNCTUATION.find(letter) if letter in _PUNCTUATION else 100 + ord(letter) for letter in letters]
    return (1, ranks, text.casefold(), text.swapcase())

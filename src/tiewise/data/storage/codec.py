"""Objects to JSON and arrays, and back. Only registered kinds are built, so a file can name no code."""

import dataclasses
import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tiewise.errors import DataError

Parts = Callable[[Any], Mapping[str, Any]]

TAG = "$"


class Kind(NamedTuple):
    name: str
    parts: Parts
    rebuild: Callable[..., Any]


_BY_NAME: dict[str, Kind] = {}
_BY_TYPE: dict[type, Kind] = {}
_BY_TEST: list[tuple[Callable[[Any], object], Kind]] = []


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}


def register(
    name: str,
    cls: type,
    parts: Parts = _fields,
    rebuild: Callable[..., Any] | None = None,
) -> None:
    """Let a class, but not its subclasses, be saved: ``rebuild(**parts(value))`` gives the value again.

    The defaults suit a dataclass. The name and the parts' names are written to files, so they must not change,
    and a part that is added needs a default.
    """
    assert name not in _BY_NAME, f"two kinds are saved as {name!r}"
    _BY_NAME[name] = _BY_TYPE[cls] = Kind(name, parts, rebuild or cls)


def register_all(name: str, test: Callable[[Any], object], parts: Parts, rebuild: Callable[..., Any]) -> None:
    """The same for all values that pass a test, unless their own class is registered."""
    _BY_NAME[name] = Kind(name, parts, rebuild)
    _BY_TEST.append((test, _BY_NAME[name]))


def is_a(cls: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, cls)


def saved_as[T: type](name: str) -> Callable[[T], T]:
    """Register a class: by its method ``recipe`` and class method ``from_recipe``, or else by its fields."""

    def registered(cls: T) -> T:
        register(name, cls, getattr(cls, "recipe", _fields), getattr(cls, "from_recipe", cls))
        return cls

    return registered


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """A value in JSON's types. Its arrays are added to ``arrays``, under the names that stand for them."""
    if value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    if type(value) is list:
        return [encode(item, arrays) for item in value]
    if isinstance(value, Mapping) and all(type(key) is str and key != TAG for key in value):
        return {key: encode(item, arrays) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind not in "OT":
        name = next((name for name, seen in arrays.items() if seen is value), f"arrays/{len(arrays)}.npy")
        arrays[name] = value
        return {TAG: "array", "file": name}
    kind = _kind_of(value)
    return {TAG: kind.name, **encode(kind.parts(value), arrays)}


def digest(value: Any) -> str:
    """A short text that is the same for two values only if they would be saved alike."""
    arrays: dict[str, np.ndarray] = {}
    content = json.dumps(encode(value, arrays))
    cells = {
        name: f"{a.dtype}{a.shape}{hashlib.sha256(a.tobytes()).hexdigest()}" for name, a in arrays.items()
    }
    content = re.sub(r"arrays/\d+\.npy", lambda name: cells.get(name[0], name[0]), content)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def _kind_of(value: Any) -> Kind:
    if type(value) in _BY_TYPE:
        return _BY_TYPE[type(value)]
    for test, kind in _BY_TEST:
        if test(value):
            return kind
    if callable(value):
        raise DataError(
            f"it uses the Python function {getattr(value, '__name__', value)!r}, and a saved file holds no "
            'code. Write the function in the formula\'s text, as in "function(x, n) x[1] * (1:n)", or put it '
            "inside a term of your own, which is saved by name."
        )
    raise DataError(
        f"it holds a value of the type {type(value).__name__}, {repr(value)[:60]}, which the file has no form "
        "for. Convert such values to text, numbers or arrays."
    )


def decode(encoded: Any, array: Callable[[str], np.ndarray]) -> Any:
    if isinstance(encoded, list):
        return [decode(item, array) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    name = encoded.get(TAG)
    if name == "array":
        return array(encoded["file"])
    if name is not None and name not in _BY_NAME:
        raise DataError(f"it holds a {name!r}, which this version does not know. Upgrade tiewise.")
    parts = {key: decode(item, array) for key, item in encoded.items() if key != TAG}
    return parts if name is None else _BY_NAME[name].rebuild(**parts)

"""Users' paths, with errors in plain words."""

import os
from pathlib import Path
from typing import BinaryIO

from tiewise.errors import DataError, suggestion

FilePath = str | os.PathLike[str]


def _as_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"A file is named by text or a Path, not by a {type(path).__name__}.")
    return Path(os.path.expanduser(path))


def open_for_reading(path: FilePath) -> BinaryIO:
    source = _as_path(path)
    try:
        return source.open("rb")
    except FileNotFoundError:
        beside = [other.name for other in source.parent.glob("*")]
        raise DataError(f"There is no file {str(source)!r}.{suggestion(source.name, beside)}") from None
    except (OSError, ValueError) as error:
        raise DataError(
            f"{str(source)[:200]!r} cannot be read: {getattr(error, 'strerror', error)}."
        ) from error


def check_writable(path: FilePath) -> Path:
    """The file that a path leads to, provided that it can be created or replaced."""
    given = _as_path(path)
    try:
        target = Path(os.path.realpath(given))
        problem = _obstacle(target)
    except (OSError, ValueError) as error:
        problem = str(getattr(error, "strerror", error))
    if problem:
        raise DataError(f"{str(given)[:200]!r} cannot be written: {problem}.")
    return target


def _obstacle(target: Path) -> str:
    if not target.parent.is_dir():
        return f"there is no folder {str(target.parent)!r}"
    if target.exists() and not target.is_file():
        return "it is a folder. Name a file in it" if target.is_dir() else "it is not an ordinary file"
    if not all(os.access(place, os.W_OK) for place in (target, target.parent) if place.exists()):
        return "it or its folder is read-only"
    return ""

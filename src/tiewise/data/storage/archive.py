"""The zip archive around the saved values: its version, its limits, and writing it all or not at all."""

import json
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tiewise.data import limits
from tiewise.data.paths import FilePath, check_writable, open_for_reading
from tiewise.data.storage.codec import decode, encode
from tiewise.errors import DataError, TiewiseError

SUFFIX = ".tiewise"
FORMAT = 1
_MANIFEST = "tiewise.json"
_SUMMARY = "summary.txt"


def _encoded(value: Any, target: Path) -> tuple[Any, dict[str, np.ndarray], Any]:
    arrays: dict[str, np.ndarray] = {}
    try:
        content = encode(value, arrays)
        return content, arrays, decode(content, arrays.__getitem__)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise DataError(f"{target.name} cannot be saved: {error}") from error


def as_loaded(value: Any, target: Path) -> Any:
    """What reading would give, if the value were written."""
    return _encoded(value, target)[2]


def write(value: Any, path: FilePath) -> None:
    """Save a value, having made sure that it can be rebuilt."""
    target = check_writable(path)
    content, arrays, _ = _encoded(value, target)
    manifest = json.dumps(
        {"format": FORMAT, "written_by": version_of("tiewise"), "content": content}, indent=1
    )
    size = len(manifest) + sum(array.nbytes for array in arrays.values())
    # Left as it is, a large file is not mistaken for one that swells when unpacked.
    packing = zipfile.ZIP_DEFLATED if size < limits.MAX_UNPACKED_BYTES / 2 else zipfile.ZIP_STORED
    with _replacing(target) as stream, zipfile.ZipFile(stream, "w", packing, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, manifest)
        archive.writestr(_SUMMARY, f"{value!r}\n".encode(errors="replace"))
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    """Write beside the target and then rename, so that a failure leaves an earlier file as it was."""
    draft = target.with_name(f".tiewise-{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise DataError(f"{str(target)!r} cannot be written: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def read(path: FilePath) -> Any:
    with open_for_reading(path) as stream:
        name = Path(path).name
        try:
            return _unpacked(stream)
        except TiewiseError as error:
            raise DataError(f"{name} cannot be loaded: {error}") from error
        # zipfile, json, NumPy and pandas each fail on damaged input with errors of their own.
        except Exception as error:
            raise DataError(
                f"{name} cannot be loaded: it is damaged or incomplete ({str(error)[:200] or type(error).__name__})"
                ". Copy it again from the original."
            ) from error


def _unpacked(stream: BinaryIO) -> Any:
    foreign = DataError("it was not written by .save(). tiewise.read_network reads other formats.")
    if stream.read(2) != b"PK":
        raise foreign
    with zipfile.ZipFile(stream) as archive:
        if _MANIFEST not in archive.namelist():
            raise foreign
        growth = sum(member.file_size for member in archive.infolist()) - stream.seek(0, os.SEEK_END)
        if growth > limits.MAX_UNPACKED_BYTES:
            raise DataError(
                f"it would grow by {growth:,} bytes when unpacked, and the limit is "
                f"{limits.MAX_UNPACKED_BYTES:,}. No file that .save() wrote does so."
            )
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > FORMAT:
            raise DataError(
                f"it has format {manifest['format']}, from tiewise {manifest.get('written_by')}, and tiewise "
                f"{version_of('tiewise')} reads formats up to {FORMAT}. Upgrade tiewise."
            )

        @cache
        def array(name: str) -> np.ndarray:
            with archive.open(name) as member:
                values = np.lib.format.read_array(member, allow_pickle=False)
                # The checksum is compared only at a member's end.
                if member.read(1):
                    raise ValueError(f"{name} is too long")
            return values.astype(values.dtype.newbyteorder("="), copy=False)

        return decode(manifest["content"], array)


def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unreleased"

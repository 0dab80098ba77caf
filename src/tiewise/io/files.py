"""A file's bytes, format and text."""

import bz2
import codecs
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO, IncrementalNewlineDecoder
from os import PathLike
from pathlib import Path
from typing import Any

lazy from bs4 import UnicodeDammit

from tiewise.data import limits, storage
from tiewise.data.messages import warn
from tiewise.data.paths import open_for_reading
from tiewise.errors import DataError, TiewiseError, listing
from tiewise.io.options import Format, Options

FORMATS: dict[str, Format] = {
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".graphml": "graphml",
    ".xml": "graphml",
    ".gml": "gml",
    ".net": "pajek",
    ".paj": "pajek",
    ".dl": "dl",
    ".rds": "r",
    ".rda": "r",
    ".rdata": "r",
}
_UNREAD_SUFFIXES = (".xls", ".ods", ".numbers", ".json", ".gexf", ".##h", ".##d", ".dta", ".sav")
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    format: Format

    def text(self, encoding: str | None) -> str:
        """The content as text whose lines end in a line feed."""
        decoded = UnicodeDammit(
            self.content, [encoding] if encoding else [], user_encodings=["utf-8", "cp1252"]
        )
        text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        if "\0" in text or used != (encoding or used).lower() or decoded.contains_replacement_characters:
            raise DataError(
                f"{self.name} is not {encoding or 'UTF-8 or Windows'} text. Save it as CSV in UTF-8, or "
                "pass its encoding= (such as 'utf-16-le' or 'cp1251') or its format=."
            )
        if not encoding and not used.startswith("utf"):
            warn(f"{self.name} is not UTF-8, and was read as {used}. If names look wrong, pass encoding=.")
        return IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def load(source: str | PathLike[str], options: Options) -> File:
    """Read a file, unpacking it if it is compressed."""
    path = Path(source)
    with open_for_reading(source) as stream:
        if path.suffix.lower() == storage.SUFFIX:
            raise DataError(f"{path.name} was written by .save(). Open it with tiewise.load.")
        content = stream.read()
    inner = Path(path.stem) if path.suffix.lower() in _PACKED_SUFFIXES else path
    try:
        if path.suffix.lower() == ".zip":
            inner, content = _only_member(content, path.name)
        content = _decompressed(content, path.name)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise DataError(f"{path.name} is damaged and cannot be unpacked: {error}") from error
    if not content.removeprefix(codecs.BOM_UTF8):
        raise DataError(f"{path.name} is empty.")
    if inner.suffix.lower() in _UNREAD_SUFFIXES and "format" not in options:
        raise DataError(f"{inner.suffix} files are not read. Save {path.name} as .csv, .xlsx or .graphml.")
    return File(path.name, content, options.get("format") or FORMATS.get(inner.suffix.lower(), "csv"))


def check_unpacked_size(size: int, name: str) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise DataError(
            f"{name} unpacks to more than {limits.MAX_UNPACKED_BYTES:,} bytes, which is the limit. "
            "Unpack it yourself, or save only the part that you need."
        )


def _decompressed(content: bytes, name: str) -> bytes:
    """Measure in pieces first, so that an oversized archive is refused without being held in memory."""
    opener = next((opener for mark, opener in _DECOMPRESSORS.items() if content.startswith(mark)), None)
    if opener is None:
        return content
    with opener(BytesIO(content)) as stream:
        while stream.read(1 << 18):
            check_unpacked_size(stream.tell(), name)
        stream.seek(0)
        return bytes(stream.read())


def _only_member(content: bytes, name: str) -> tuple[Path, bytes]:
    with zipfile.ZipFile(BytesIO(content)) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")]
        if len(members) != 1:
            held = listing(member.filename for member in members) or "nothing"
            raise DataError(f"{name} holds {held}. Unpack it and pass the files themselves.")
        check_unpacked_size(members[0].file_size, name)
        return Path(members[0].filename), archive.read(members[0])


@contextmanager
def parsed_by_library(file: File, kind: str) -> Iterator[None]:
    """Other libraries' parsers fail on a damaged file with errors of every type."""
    try:
        yield
    except TiewiseError:
        raise
    except Exception as error:
        raise DataError(f"{file.name} cannot be read as {kind}: {error or type(error).__name__}") from error

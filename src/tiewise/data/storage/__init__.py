"""The .tiewise file: values as JSON and NumPy arrays in a zip archive. docs/files.md describes it."""

from tiewise.data.storage import values  # noqa: F401 (they register)
from tiewise.data.storage.archive import SUFFIX, as_loaded, read, write
from tiewise.data.storage.codec import digest, is_a, register, register_all, saved_as

__all__ = ["SUFFIX", "as_loaded", "digest", "is_a", "read", "register", "register_all", "saved_as", "write"]

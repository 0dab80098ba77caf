"""Classic networks that come with tiewise. Each has a citation and a licence of its own."""

from tiewise.datasets.catalogue import describe, load, names

__all__ = ["describe", "load", "names"]

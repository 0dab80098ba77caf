"""Files and other libraries' objects to a network, and back."""

from tiewise.io.reading import as_network

__all__ = ["as_network"]

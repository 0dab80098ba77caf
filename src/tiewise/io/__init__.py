"""Files and other libraries' objects to a network, and back."""

from tiewise.io.panels import read_panel
from tiewise.io.reading import as_network, read_network, read_table
from tiewise.io.writing import write_network, write_table

__all__ = ["as_network", "read_network", "read_panel", "read_table", "write_network", "write_table"]

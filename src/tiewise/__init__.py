"""Statistical models of networks."""

from tiewise import datasets
from tiewise.data.messages import DataWarning
from tiewise.data.network import Network
from tiewise.errors import (
    ConvergenceError,
    DataError,
    DegeneracyError,
    EstimationError,
    FormulaError,
    NoEstimateError,
    TiewiseError,
)
from tiewise.io import read_network, read_panel, read_table, write_network

__all__ = [
    "ConvergenceError",
    "DataError",
    "DataWarning",
    "DegeneracyError",
    "EstimationError",
    "FormulaError",
    "Network",
    "NoEstimateError",
    "TiewiseError",
    "datasets",
    "read_network",
    "read_panel",
    "read_table",
    "write_network",
]

"""Statistical models of networks."""

from tiewise import datasets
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

__all__ = [
    "ConvergenceError",
    "DataError",
    "DegeneracyError",
    "EstimationError",
    "FormulaError",
    "Network",
    "NoEstimateError",
    "TiewiseError",
    "datasets",
]

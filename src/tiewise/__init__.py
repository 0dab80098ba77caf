"""Statistical models of networks."""

from tiewise import datasets, terms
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
from tiewise.families.ergm import ergm, simulate
from tiewise.families.statistics import change_stats, summary_stats
from tiewise.io import read_network, read_panel, read_table, write_network
from tiewise.results.comparison import compare
from tiewise.results.fit import Fit

__all__ = [
    "ConvergenceError",
    "DataError",
    "DataWarning",
    "DegeneracyError",
    "EstimationError",
    "Fit",
    "FormulaError",
    "Network",
    "NoEstimateError",
    "TiewiseError",
    "change_stats",
    "compare",
    "datasets",
    "ergm",
    "read_network",
    "read_panel",
    "read_table",
    "simulate",
    "summary_stats",
    "terms",
    "write_network",
]

"""Statistical models of networks."""

from tiewise import datasets, terms
from tiewise.data.messages import DataWarning
from tiewise.data.network import Network
from tiewise.data.storage.archive import version_of as _version_of
from tiewise.descriptions.drawing import draw
from tiewise.descriptions.mixing import mixing_matrix
from tiewise.descriptions.overview import degree_table, describe
from tiewise.errors import (
    ConvergenceError,
    DataError,
    DegeneracyError,
    EstimationError,
    FormulaError,
    NoEstimateError,
    NotApplicableError,
    TiewiseError,
)
from tiewise.families.candidates import fit_each
from tiewise.families.checking import check_term
from tiewise.families.ergm import ergm
from tiewise.families.frailty import frailty_ergm
from tiewise.families.joint.alaam import alaam
from tiewise.families.joint.iglm import iglm
from tiewise.families.joint.simulation import joint_stats, simulate_iglm
from tiewise.families.local.fitting import find_blocks, local_ergm, simulate_local
from tiewise.families.lolog import lolog, lolog_stats, simulate_lolog
from tiewise.families.nulls import null_test
from tiewise.families.pools import Networks
from tiewise.families.resuming import resume
from tiewise.families.scripted import all_stats, apply_changes
from tiewise.families.search import search_terms
from tiewise.families.simulating import san, simulate
from tiewise.families.statistics import change_stats, summary_stats
from tiewise.families.tapered import tapered_ergm
from tiewise.families.temporal import audit, btergm, forecast, mtergm, tergm
from tiewise.io import read_network, read_panel, read_table, write_network
from tiewise.loading import load
from tiewise.model.own_terms import define_term
from tiewise.results.comparison import compare
from tiewise.results.contrasts import mediation
from tiewise.results.fit import Fit
from tiewise.results.holdout import hope
from tiewise.results.tables import table

__version__ = _version_of("tiewise")

__all__ = [
    "ConvergenceError",
    "DataError",
    "DataWarning",
    "DegeneracyError",
    "EstimationError",
    "Fit",
    "FormulaError",
    "Network",
    "Networks",
    "NoEstimateError",
    "NotApplicableError",
    "TiewiseError",
    "alaam",
    "all_stats",
    "apply_changes",
    "audit",
    "btergm",
    "change_stats",
    "check_term",
    "compare",
    "datasets",
    "define_term",
    "degree_table",
    "describe",
    "draw",
    "ergm",
    "find_blocks",
    "fit_each",
    "forecast",
    "frailty_ergm",
    "hope",
    "iglm",
    "joint_stats",
    "load",
    "local_ergm",
    "lolog",
    "lolog_stats",
    "mediation",
    "mixing_matrix",
    "mtergm",
    "null_test",
    "read_network",
    "read_panel",
    "read_table",
    "resume",
    "san",
    "search_terms",
    "simulate",
    "simulate_iglm",
    "simulate_local",
    "simulate_lolog",
    "summary_stats",
    "table",
    "tapered_ergm",
    "tergm",
    "terms",
    "write_network",
]

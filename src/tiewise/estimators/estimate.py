"""What an estimator hands back."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtr, stdtrit

from tiewise.arrays import Floats
from tiewise.data.storage import saved_as


@saved_as("estimate")
@dataclass(frozen=True)
class Estimate:
    """Every parameter, and the uncertainty of the free ones.

    Attributes
    ----------
    cov
        Monte Carlo error included.
    mc_variance
        The Monte Carlo part of its diagonal.
    errors
        How the standard errors were found, in a few words.
    replicates, df
        The refits behind a bootstrap's covariance, and the degrees of freedom of tests that use it.
    correlation_time
        The proposals that were worth one independent draw at the estimate, or 0 if that was not measured.
    """

    theta: Floats
    cov: Floats
    errors: str = "inverse information"
    mc_variance: Floats | float = 0.0
    loglik: float = np.nan
    loglik_se: float = 0.0
    iterations: int = 0
    notes: list[str] = field(default_factory=list)
    replicates: Floats | None = None
    df: float = np.inf
    correlation_time: float = 0.0

    def errors_of(self, gradients: Floats) -> Floats:
        """The standard errors of functions of the free parameters, by the delta method. Each has a row."""
        return np.sqrt(((gradients @ self.cov) * gradients).sum(axis=1).clip(min=0))

    def reach(self, level: float) -> float:
        """How many standard errors an interval extends to each side."""
        return float(stdtrit(self.df, (1 + level) / 2))

    def p_values(self, z: Floats) -> Floats:
        """Two-sided, for estimates that are ``z`` standard errors from zero."""
        return 2 * stdtr(self.df, -np.abs(z))

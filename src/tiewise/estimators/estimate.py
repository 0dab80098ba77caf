"""What an estimator hands back."""

from dataclasses import dataclass, field

import numpy as np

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

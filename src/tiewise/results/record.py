"""The numbers of a fitted model."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats
from tiewise.data.network import Network
from tiewise.estimators.estimate import Estimate
from tiewise.options import check_between
from tiewise.results.process import Process

Scale = Literal["true", "pseudo", "relative"] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Record:
    """Estimates, their uncertainty, and how they were found.

    Attributes
    ----------
    method
        The estimator, such as ``"Monte Carlo MLE"``.
    likelihood
        What ``loglik`` is: the ``"true"`` log-likelihood, a ``"pseudo"`` one, or one ``"relative"`` to all
        coefficients at zero. It is ``None`` for a family that has none.
    n_obs
        The dyads that are free and observed. ``n_bic`` leaves out those that an infinite coefficient decides.
    infinite
        Why each infinite coefficient is so, by name.
    seed, settings
        What repeats the fit.
    """

    process: Process
    estimate: Estimate
    method: str
    likelihood: Scale
    n_obs: int
    n_bic: int
    infinite: Mapping[str, str] = field(default_factory=dict)
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def network(self) -> Network:
        return self.process.model.net

    @property
    def formula(self) -> str:
        return repr(self.process.model.formula)

    @property
    def dyad_independent(self) -> bool:
        """Whether the model's dyads are independent, which makes the fit exact."""
        return self.process.independent

    @property
    def tapering(self) -> pd.DataFrame:
        """One row a tapered statistic: the ``tau`` that was used, its ``centre``, and the ``r`` that those imply."""
        return self.process.tapering()

    @property
    def baseline(self) -> float:
        """The density of the dyads that are free and observed."""
        space = self.process.model.space
        return float(space.is_free(self.network.ties).sum() / space.n_observed)

    @property
    def free(self) -> Flags:
        """Which coefficients were estimated and are finite."""
        return ~self.process.model.offsets & np.isfinite(self.estimate.theta)

    @property
    def coef(self) -> pd.Series:
        return pd.Series(self.estimate.theta, self.process.model.names, name="coef", copy=True)

    @property
    def corrected(self) -> pd.Series:
        """Where intervals and tests are centred: on ``coef``, unless the family measures its bias."""
        return self.coef

    @property
    def cov(self) -> pd.DataFrame:
        """The covariance of the estimates, Monte Carlo error included. It is NaN for offsets and infinite ones."""
        names = self.process.model.names
        full = np.full((len(names), len(names)), np.nan)
        full[np.ix_(self.free, self.free)] = self.estimate.cov
        return pd.DataFrame(full, names, names)

    @property
    def se(self) -> pd.Series:
        return self._for_free(np.sqrt(self.estimate.cov.diagonal()), "se")

    @property
    def mc_se(self) -> pd.Series:
        """How much the coefficients would vary from seed to seed."""
        return self._for_free(np.sqrt(self.estimate.mc_variance), "mc_se")

    def _for_free(self, values: Floats | float, name: str) -> pd.Series:
        full = np.full(len(self.free), np.nan)
        full[self.free] = values
        return pd.Series(full, self.process.model.names, name=name)

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals, as the columns ``lower`` and ``upper``. An estimated decay has Fieller's."""
        check_between(0, 1, level=level)
        reach = self.estimate.reach(level)
        margin = reach * self.se.to_numpy()
        frame = pd.DataFrame({"lower": self.corrected - margin, "upper": self.corrected + margin})
        for weight, shape, limits in self._weighted_shapes():
            places = self.free.cumsum()[[weight, shape]] - 1
            cov, (size, centre) = (
                self.estimate.cov[np.ix_(places, places)],
                self.corrected.iloc[[weight, shape]],
            )
            frame.iloc[shape] = (centre + _fieller(size, reach**2 * cov)).clip(*limits)
        return frame

    def _weighted_shapes(self) -> Iterator[tuple[int, int, tuple[float, float]]]:
        """The places of each free pair of a weight and the shape that it multiplies, and that shape's range."""
        model = self.process.model
        for block, place in model.parts():
            if block.curve and [*block.curve.shapes] == [False, True] and self.free[place].all():
                lower, upper = (model.of_curves(end, 0)[place.stop - 1] for end in ("lower", "upper"))
                yield place.start, place.stop - 1, (lower, upper)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """What one more unit of each change statistic multiplies a tie's odds by, the rest of the network being
        held: ``odds_ratio``, ``lower`` and ``upper``. A decay is no log-odds, and is left out."""
        frame = pd.DataFrame({"odds_ratio": self.coef, **self.confint(level)})
        with np.errstate(over="ignore"):
            return np.exp(frame[~self.process.model.shapes])

    def vif(self) -> pd.Series:
        """Variance inflation factors: the diagonal of the inverse correlation matrix of the estimates other than
        intercepts such as ``edges``. Above 20, a term is nearly a combination of others, and above 100
        severely so."""
        kept = ~self.process.intercepts[self.free]
        cov = self.estimate.cov[np.ix_(kept, kept)]
        correlation = cov / np.sqrt(np.outer(cov.diagonal(), cov.diagonal())).clip(min=1e-300)
        # A covariance from few resamples may be singular.
        values, vectors = np.linalg.eigh(np.nan_to_num(correlation))
        factors = vectors**2 @ (1 / values.clip(min=1e-15))
        return pd.Series(factors, self.coef.index[self.free][kept], name="vif")

    def to_frame(self) -> pd.DataFrame:
        """One row a coefficient: ``coef``, ``se``, ``z``, ``p``, ``lower``, ``upper`` and ``mc_se``."""
        z = self.corrected / self.se.to_numpy()
        return pd.DataFrame(
            {
                "coef": self.coef,
                "se": self.se,
                "z": z,
                "p": self.estimate.p_values(z.to_numpy()),
                **self.confint(),
                "mc_se": self.mc_se,
            }
        )

    @property
    def df(self) -> int:
        """The number of finite estimates."""
        return int(self.free.sum())

    @property
    def loglik(self) -> float:
        """NaN if it was not evaluated."""
        return self.estimate.loglik

    @property
    def loglik_se(self) -> float:
        """Its Monte Carlo standard error, which is 0 if it is exact."""
        return math.nan if math.isnan(self.loglik) else self.estimate.loglik_se

    @property
    def deviance(self) -> float:
        return -2 * self.loglik + 0.0

    @property
    def null_deviance(self) -> float:
        """With every coefficient at zero, so that each tie has probability one half."""
        return 0.0 if self.likelihood == "relative" else 2 * self.n_obs * math.log(2)

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.df

    @property
    def bic(self) -> float:
        return self.deviance + self.df * math.log(max(self.n_bic, 1))


def _fieller(weight: float, cov: Floats) -> Floats:
    """How far a shape's interval reaches down and up, where ``cov`` is scaled to the level.

    The data show the weight, and the weight times a change of shape, so the shape is a ratio. Where the weight may be
    zero, it may be anything.
    """
    (own, joint), (_, shapes) = cov
    if weight**2 <= own:
        return np.array([-np.inf, np.inf])
    return np.sort(np.roots([weight**2 - own, 2 * weight * joint, -(weight**2) * shapes]).real)

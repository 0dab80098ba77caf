"""The process and the fit of a frailty ERGM."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
lazy from scipy.optimize import minimize

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.data.storage import saved_as
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.model.pairs import Pairs
from tiewise.results.fit import Fit
from tiewise.results.process import Process
from tiewise.results.traces import Trace
from tiewise.sampling.frailty import FrailtyDraws
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import Sample
from tiewise.terms.degrees import observed_degrees, of_degree
from tiewise.terms.ends import BOTH, HEAD, TAIL
from tiewise.terms.statistics import Curve, Statistics

SIDES = {"sociality": BOTH, "sender": TAIL, "receiver": HEAD}
STARTING_VARIANCE = 0.1


@saved_as("frailty")
@dataclass(frozen=True)
class Frailty(Process):
    """``model`` is the ``plain`` one with a variance for each kind of effect."""

    model: Model
    plain: Model
    kinds: list[str]
    family = "Frailty ERGM"

    @classmethod
    def from_recipe(cls, plain: Model, kinds: list[str]) -> Self:
        blocks = tuple(_unevenness(plain.net, kind) for kind in kinds)
        return cls(replace(plain, blocks=plain.blocks + blocks), plain, kinds)

    def recipe(self) -> dict[str, Any]:
        return {"plain": self.plain, "kinds": self.kinds}

    def draws(
        self,
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None,
        burnin: int | None,
        n_chains: int = 1,
    ) -> FrailtyDraws:
        sides = [SIDES[kind] for kind in self.kinds]
        return FrailtyDraws(self.model, sides, theta, seed, runner, interval, burnin, n_chains)

    def bends(self) -> Floats:
        """For each variance, the second derivative of its statistic in the share of the ties kept at random."""
        degrees = np.array([observed_degrees(self.model.net, SIDES[kind]) for kind in self.kinds])
        return (degrees * (degrees - 1) * np.log1p(-1 / degrees.clip(min=2) ** 2)).sum(axis=1)

    def trace(self, theta: Floats, size: int, seed: np.random.SeedSequence, runner: Runner) -> Trace:
        """A variance that stopped at 0 leaves its statistic unmatched, so that one is left out."""
        whole = super().trace(theta, size, seed, runner)
        matched = (theta > 0) | (np.arange(len(theta)) < len(self.plain.names))
        free, given = (Sample(part.draws[..., matched]) for part in (whole.free, whole.given))
        return Trace([*compress(whole.names, matched)], free, given)


def _unevenness(net: Network, kind: str) -> Statistics:
    """The statistic that a variance is matched by. For a given number of ties, it falls as degrees spread."""
    block = of_degree(net, SIDES[kind], [f"logdegree.{kind}"], lambda degrees: np.log1p(degrees)[:, None])
    return replace(block, curve=Curve([f"variance.{kind}"], block.at, [STARTING_VARIANCE], [False]))


@saved_as("frailty fit")
class FrailtyFit(Fit):
    """Its simulations, goodness of fit and predictions draw new effects for each network."""

    process: Frailty

    @property
    def _variances(self) -> slice:
        return slice(-len(self.process.kinds), None)

    @property
    def _noise(self) -> float:
        """The variance with which a node's ties measure its effect."""
        net = self.network
        density = net.n_edges / net.n_dyads
        return 1 / ((net.n_nodes - 1) * density * (1 - density))

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals, as the columns ``lower`` and ``upper``.

        A variance's standard error is proportional to the variance plus the noise of one node's degree. So its
        interval is found on the logarithm of that sum, reaches further up than down, and stops at 0.
        """
        frame, total = super().confint(level).copy(), self.estimate.theta[self._variances, None] + self._noise
        margins = frame.to_numpy()[self._variances] - self.estimate.theta[self._variances, None]
        frame.iloc[self._variances] = (total * np.exp(margins / total) - self._noise).clip(min=0)
        return frame

    def to_frame(self) -> pd.DataFrame:
        """As for any fit. A variance is tested on the scale of its interval."""
        frame = super().to_frame()
        names, variances = frame.index[self._variances], self.estimate.theta[self._variances]
        z = np.log1p(variances / self._noise) * (variances + self._noise) / frame.loc[names, "se"]
        frame.loc[names, "z"], frame.loc[names, "p"] = z, 2 * ndtr(-z)
        return frame

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """As for any fit, given the nodes' effects. A variance is no log-odds, and is left out."""
        return super().odds_ratios(level).iloc[: self._variances.start]

    @property
    def unit_effects(self) -> pd.DataFrame:
        """Each node's most probable effects, by id: their normal density times the pseudo-likelihood is highest."""
        net, kinds, theta = self.network, self.process.kinds, self.estimate.theta
        dyads = np.argwhere(
            ~np.eye(net.n_nodes, dtype=bool) if net.directed else ~np.tri(net.n_nodes, dtype=bool)
        )
        evaluator = Evaluator(net, self.process.plain.blocks)
        state, pairs = evaluator.state(net.ties), Pairs(dyads, 1 + net.directed, net.n_nodes)
        base = np.concatenate(
            [evaluator.changes(state, part) @ theta[: -len(kinds)] for part in np.array_split(dyads, 64)]
        )
        tied, spreads = (
            net.is_among(dyads, net.ties),
            np.zeros((1 + net.directed, net.n_nodes)),
        )
        rows = [int(kind == "receiver") for kind in kinds]
        spreads[rows] = np.sqrt(theta[-len(kinds) :, None])

        def loss(standard: Floats) -> tuple[float, Floats]:
            eta = base + pairs.of(spreads.ravel() * standard)
            slope = standard + spreads.ravel() * pairs.by_end(expit(eta) - tied)
            return standard @ standard / 2 + np.logaddexp(0, eta).sum() - eta[tied].sum(), slope

        found = minimize(loss, np.zeros(spreads.size), jac=True, method="L-BFGS-B", tol=1e-12).x
        return pd.DataFrame((spreads * found.reshape(spreads.shape))[rows].T, net.ids.rename("id"), kinds)

"""The method of moments for a model with exact draws, generalised where there are more statistics than coefficients.

Each iteration takes a Gauss-Newton step within a trusted region. Samples stay small until the data are near.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tiewise.arrays import Floats
from tiewise.display import text
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.estimators.equations import FAR, NEAR, REMOTE, Equations, Point, measure
from tiewise.estimators.estimate import Estimate
from tiewise.sampling.growth import Exploded
from tiewise.sampling.runner import Runner

LONGEST_LAST_STEP = 4.0
# The draws behind the standard errors: as many as this much work buys, between these limits.
WORK, LEAST_DRAWS, MOST_DRAWS = 3e7, 250, 2000
# The search has stalled if this many iterations in a row come no nearer than this share of the best so far.
PATIENCE, PROGRESS = 12, 0.9


@dataclass(frozen=True)
class Controls:
    precision: float = 0.05
    samplesize: int = 0
    max_iterations: int = 200


Sampler = Callable[[Floats, int, Sequence[Floats]], Point | None]


def estimate(
    equations: Equations,
    starts: Sequence[Sequence[Floats]],
    controls: Controls,
    seed: np.random.SeedSequence,
    runner: Runner,
) -> tuple[Estimate, Floats | None]:
    """Search once for each list of ``starts``, from its first whose draws do not explode, until a root is found.

    With more statistics than coefficients, it also returns the combinations of them that the estimate matches.
    """

    def sample(coef: Floats, size: int, probes: Sequence[Floats]) -> Point | None:
        try:
            return measure(equations, coef, max(size, controls.samplesize), probes, seed.spawn(1)[0], runner)
        except Exploded:
            return None

    tiny, iteration, searches = 16 + 4 * len(equations.names), 0, []
    for candidates in starts:
        first = next(filter(None, (sample(coef, tiny, ()) for coef in candidates)), None)
        if first is None:
            continue
        if first.distance > REMOTE and (probes := first.probes(first.distance / 8)):
            # The first step is the longest, and a wrong slope along a ridge can send it off a cliff.
            first = sample(first.coef, tiny, probes) or first
        searches.append(search := _Search(first))
        while search.stalled < PATIENCE:
            point, wanted, iteration = search.point, _final_size(search.point, controls), iteration + 1
            runner.report(f"Iteration {iteration}: {point.distance:.2f} standard deviations from the data")
            runner.reached = _named(point)
            if point.size >= 0.8 * wanted and _is_near(point):
                spare = len(point.mean) > len(point.basis)
                return _conclude(point, iteration), point.influence @ point.whitener if spare else None
            if iteration >= controls.max_iterations:
                raise _failure(searches, iteration)
            # A stall near the data may be only noise.
            small = tiny if point.distance > REMOTE else (tiny + 24) * (1 + search.stalled // 2)
            search.advance(sample, min(small if point.distance > FAR else 6 * point.size, wanted))
    if not searches:
        raise DegeneracyError(
            f"Even without its dependent terms, the model grows over {equations.most_ties:,} ties. "
            "Add an edges term, or check offset_coef=."
        )
    raise _failure(searches, iteration)


class _Search:
    """The last point accepted, the one nearest to the data, and how long a step is trusted."""

    def __init__(self, point: Point) -> None:
        self.point = self.best = point
        self.radius = max(point.distance, 1.0)
        self.stalled = self.explosions = 0
        self._straight = False
        self._records = np.array([point.distance, point.relative_error])

    def advance(self, sample: Sampler, size: int) -> None:
        point = guide = self.point
        # Where not all statistics can be matched, only their covariance says which matter most.
        if point.distance > REMOTE and (len(point.mean) == len(point.basis) or self.stalled < PATIENCE // 3):
            guide = replace(point, tolerance=min(point.relative_error, 1) / 4)
        step = guide.limited(guide.straight_step(self.radius) if self._straight else guide.step(self.radius))
        length = float(np.linalg.norm(step))
        trial = sample(point.moved(step), size, point.probes(length / 2))
        self.stalled, self.explosions = self.stalled + 1, self.explosions + (trial is None)
        self._straight = trial is None and not self._straight
        gain = -1.0 if trial is None else _gain(guide, step, trial, np.linalg.norm)
        # A step along a curved ridge slides off it a little, which the next step mends.
        if trial is not None and np.linalg.norm(point.gap(trial.mean)) < 1.2 * point.distance + 2:
            gain = max(gain, _gain(point, step, trial, point.steps_left))
        self.radius = max(self.radius, 2 * length) if gain > 0.5 else length if gain > 0 else length / 2.5
        if trial is not None and gain > 0:
            self._accept(trial)

    def _accept(self, trial: Point) -> None:
        scores = np.array([trial.distance, trial.relative_error])
        if (broken := scores < PROGRESS * self._records).any():
            self.stalled, self._records = 0, np.where(broken, scores, self._records)
        self.point, self.best = trial, min(trial, self.best, key=lambda each: each.relative_error)


def _is_near(point: Point) -> bool:
    """Whether the last step can be taken on trust. At a fold it is long, however near the data are."""
    noise = math.sqrt(len(point.basis) / point.size)
    return point.distance < NEAR + noise and bool(np.linalg.norm(point.step(np.inf)) < LONGEST_LAST_STEP)


def _gain(point: Point, step: Floats, trial: Point, size_of: Callable[[Floats], Any]) -> float:
    """How much of the gain that was foreseen a step brought, with the benefit of the doubt that noise leaves."""
    gap = point.gap(point.mean)
    foreseen = size_of(gap) - size_of(gap - point.whitener @ point.gradient @ step)
    noise = min(math.sqrt(np.trace(point.whitener @ (point.noise + trial.noise) @ point.whitener.T)), 0.5)
    return float((size_of(gap) - size_of(point.gap(trial.mean)) + 1.5 * noise) / max(foreseen, noise, 1e-9))


def _final_size(point: Point, controls: Controls) -> int:
    share = (point.mc_variance().diagonal() / point.variance.diagonal()).max()
    affordable = np.clip(WORK / max(point.work, 1), LEAST_DRAWS, MOST_DRAWS)
    return int(
        max(affordable, 20 * len(point.mean), controls.samplesize, point.size * share / controls.precision**2)
    )


def _conclude(point: Point, iterations: int) -> Estimate:
    spare, misfit, notes = len(point.mean) - len(point.basis), point.misfit, []
    mc_variance = point.mc_variance(misfit)
    if spare:
        notes.append(
            f"There are more statistics than coefficients, so not all can be matched. Hansen's test of what is left: "
            f"chi-square {misfit:.2f} on {spare} df, p = {chdtrc(spare, misfit):.2g}."
        )
    return Estimate(
        point.moved(point.step(np.inf)),
        point.variance + mc_variance,
        f"sandwich, from {point.size:,} draws",
        mc_variance.diagonal(),
        iterations=iterations,
        notes=notes,
    )


def _named(point: Point) -> pd.Series:
    return pd.Series(point.coef[: len(point.equations.parameters)], point.equations.parameters)


def _failure(searches: Sequence[_Search], iterations: int) -> ConvergenceError:
    best = min((search.best for search in searches), key=lambda point: point.relative_error)
    equations, explosions = best.equations, sum(search.explosions for search in searches)
    table = pd.DataFrame(
        {"observed": equations.observed, "simulated": best.statistics.mean(axis=0)}, equations.names
    )
    table["sd"] = best.statistics.std(axis=0, ddof=1)
    table["t_ratio"] = (table["simulated"] - table["observed"]) / table["sd"]
    coef = _named(best)
    shown = table.map(text.amount).assign(t_ratio=table["t_ratio"].round(1)).to_string(max_rows=40)
    if searches[-1].stalled < PATIENCE:
        opening = f"Estimation did not converge in {iterations} iterations. The nearest that it came:"
        advice = "Go on from there with init=error.coef and a larger max_iterations."
        return ConvergenceError(_worded(opening, shown, advice), coef, table)
    opening = (
        f"No root of the moment equations was found: in {iterations} iterations from {len(searches)} starts, no "
        "coefficients gave the observed statistics on average. The nearest:"
    )
    advice = (
        "A search cannot prove that there is no root, and init= starts one elsewhere. More likely these terms cannot "
        "produce this network. Try preferentialAttachment for its hubs, and gwesp or sharedNbrs in place of "
        "triangles, or covariates."
    )
    if explosions < PATIENCE // 3:
        return ConvergenceError(_worded(opening, shown, advice), coef, table)
    cliff = (
        f"In {explosions} of the steps tried, a draw exploded to many times the observed counts: "
        "the model runs away before it reaches the data. "
    )
    return DegeneracyError(_worded(opening, shown, cliff + advice), coef, table)


def _worded(opening: str, table: str, advice: str) -> str:
    return f"{text.paragraph(opening)}\n\n{table}\n\n{text.paragraph(advice)}"

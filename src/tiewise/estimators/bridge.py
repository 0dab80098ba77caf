r"""The log-likelihood of a dependent model, by path sampling.

Along the straight path from coefficients whose log-likelihood is known to the estimate, the slope is the mean of
a statistic and the second derivative is minus its variance. The trapezoid rule with the Euler-Maclaurin correction
uses both, and its error falls with the fourth power of the spacing. A first pass places the points, and a second
spends its draws where they cut the variance most.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.polynomial import legendre

from tiewise.arrays import Floats
from tiewise.estimators import reciprocal
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.likelihood import Likelihood, Samples
from tiewise.estimators.screening import DYADS_PER_TIE, Problem
from tiewise.model.design import N_BATCHES, SAMPLED_DYADS, Design, Designer
from tiewise.model.dyads import PIECE
from tiewise.model.model import Linear
from tiewise.model.valued.summation import exact_loglik
from tiewise.sampling.chain import ChainTrouble
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import Sample, variance_of_mean
from tiewise.terms.statistics import joined

# The standard error aimed at. It is less where that is cheap, and more where the path is very long: lengths are
# in standard deviations of the slope, and the cost goes with the square of length over error.
ERROR = 0.145
LEAST_EFFORT, MOST_EFFORT = 40**2, 95**2
TRIAL_SIZE = 50
LONGEST_GAP = 2.5
MOST_POINTS, GAUSS_POINTS = 64, 7
# The path from all coefficients at zero is too long to follow if networks there have more ties than this.
MOST_TIES_AT_ZERO = 50_000


@dataclass(frozen=True)
class _Station:
    """A point on the path. ``series`` holds the free and the given draws of the statistic that gives the slope."""

    samples: Samples
    series: tuple[Floats, Floats]

    @property
    def slope(self) -> float:
        return float(self.series[1].mean() - self.series[0].mean())

    @property
    def variance(self) -> float:
        return float(self.series[0].var() - self.series[1].var())

    def noise(self, of_slope: float, of_variance: float) -> float:
        """The Monte Carlo variance of a weighted sum of the two."""
        centred = [draws - draws.mean() for draws in self.series]
        return sum(variance_of_mean(of_variance * draws**2 - of_slope * draws).item() for draws in centred)


def with_loglik(
    found: Estimate,
    problem: Problem,
    likelihood: Likelihood,
    runner: Runner,
    points: int | None,
    draws: int | None,
    sparing: bool = False,
) -> Estimate:
    """Bridge from the fit of the independent terms and reciprocity, whose log-likelihood is exact. Under constraints
    that tie dyads together none is, and the result is relative to all coefficients at zero."""
    model = problem.model
    linear = model.at(found.theta)
    if not (points or draws) and (paired := reciprocal.known_point(problem, found.theta)):
        if not np.array_equal(paired[0], linear.coef):
            return bridged(found, paired[1], linear, paired[0], likelihood, runner, None, None, sparing)
        # It is exact at the estimate, which its own Monte Carlo error leaves about this far below the maximum.
        shortfall = np.sum(found.mc_variance / found.cov.diagonal())
        return replace(found, loglik=paired[1], loglik_se=float(shortfall))
    start, known, known_error = np.zeros(len(linear.coef)), 0.0, 0.0
    if model.space.independent:
        independent = joined(linear.blocks, "independent") > 0
        start[independent] = model.at(np.where(model.shapes, found.theta, problem.baseline)).coef[independent]
        blocks = [block for block in linear.blocks if block.independent]
        if model.space.reference:
            known = exact_loglik(model.space, blocks, start[independent])
        else:
            count = min(DYADS_PER_TIE * model.net.n_edges, SAMPLED_DYADS) if sparing else SAMPLED_DYADS
            known, known_error = _binary_loglik(
                Designer(model.space, blocks), start[independent], count, problem.seed
            )
    return bridged(
        replace(found, loglik_se=known_error),
        known,
        linear,
        start,
        likelihood,
        runner,
        points,
        draws,
        sparing,
    )


def bridged(
    found: Estimate,
    known: float,
    linear: Linear,
    start: Floats,
    likelihood: Likelihood,
    runner: Runner,
    points: int | None,
    draws: int | None,
    sparing: bool = False,
) -> Estimate:
    """The estimate with its log-likelihood, given the ``known`` one at ``start``, or with a note of why not.

    ``found`` carries the error of the known one.
    """
    try:
        gain, error = difference(linear, start, likelihood, runner, points, draws, sparing)
    except ChainTrouble:
        note = (
            "The log-likelihood could not be estimated: between the estimate and a model whose likelihood is known, "
            "the chains stuck or filled with ties. Check the fit's simulations before relying on it."
        )
        return replace(found, notes=[*found.notes, note])
    return replace(found, loglik=known + gain, loglik_se=float(np.hypot(error, found.loglik_se)))


def _binary_loglik(designer: Designer, coef: Floats, count: int, seed: int) -> tuple[float, float]:
    """And its standard error, which is 0 unless the dyads are so many that ``count`` stand for them."""
    total, variance, ties = 0.0, 0.0, designer.space.net.ties
    designs: Iterable[Design]
    if designer.n_evaluations > 10 * count:
        designs = [designer.sampled(ties, count, np.random.default_rng(seed), N_BATCHES)]
    else:
        designs = designer.pieces(ties) if designer.n_evaluations > PIECE else [designer.full(ties)]
    for design in designs:
        log_odds = design.log_odds(coef)
        design, log_odds = design.where(np.isfinite(log_odds)), log_odds[np.isfinite(log_odds)]
        total, variance = total + design.loglik(log_odds), variance + design.loglik_se(log_odds) ** 2
    return total, variance**0.5


def difference(
    linear: Linear,
    start: Floats,
    likelihood: Likelihood,
    runner: Runner,
    points: int | None,
    draws: int | None,
    sparing: bool = False,
) -> tuple[float, float]:
    """The log-likelihood at ``linear`` minus that at the coefficients ``start``, and its standard error.

    ``points`` fixes the number of equal gaps, and ``draws`` the least number of draws at each point. If
    ``sparing``, the path is taken to be smooth, and the likelihood's own effort limits the samples.
    """
    linear, tail, tail_variance = _made_finite(linear, start, likelihood)
    moving = linear.coef != start
    direction = np.subtract(linear.coef, start, where=moving, out=np.zeros(len(start)))

    def visit(place: float, like: list[Samples], size: float, earlier: Samples | None = None) -> _Station:
        def draw() -> list[Sample]:
            likelihood.aim(linear._replace(coef=start + place * direction), like)
            return [*likelihood.sample(size, earlier, (draws or 0) if earlier else 0)]

        samples = Samples(*runner.stage(draw, start, linear.coef, place, size, earlier is None))
        free, given = ((sample.draws - samples.given.mean) @ direction[:, None] for sample in samples)
        return _Station(samples, (free, given))

    if sparing and start.any() and not tail:
        # Paths from zero and towards an infinite coefficient turn too sharply for this.
        gain, variance = _by_gauss(lambda place: visit(place, [], MOST_EFFORT / GAUSS_POINTS), runner)
        return gain, float(np.sqrt(variance))
    runner.report("Log-likelihood: placing the path")
    trial = {1.0: visit(1.0, [], TRIAL_SIZE)}
    likelihood.restart()
    trial[0.0] = visit(0.0, [], TRIAL_SIZE)
    wanted = list(np.linspace(0, 1, (points or 2) + 1)[1:-1])
    while wanted:
        for place in wanted:
            neighbours = max(p for p in trial if p < place), min(p for p in trial if p > place)
            trial[place] = visit(place, [trial[p].samples for p in neighbours], TRIAL_SIZE)
        wanted = [] if points or len(trial) >= MOST_POINTS else _midpoints_wanted(trial)
    places = sorted(trial, reverse=True)
    stations, weights = [trial[place] for place in places], _weights(np.array(places[::-1]))[::-1]
    sizes = np.full(len(places), draws / 2) if draws else _allocated(stations, weights, _length(trial))

    total, variance = tail, tail_variance
    likelihood.restart()
    for k, (place, found) in enumerate(zip(places, stations, strict=True)):
        runner.report(f"Log-likelihood: point {k + 1} of {len(places)}")
        if draws or sizes[k] > found.samples.free.size:
            found = visit(place, [found.samples], sizes[k], found.samples)
        total += weights[k] @ [found.slope, found.variance]
        variance += found.noise(*weights[k])
    return float(total), float(np.sqrt(variance))


def _by_gauss(visit: Callable[[float], _Station], runner: Runner) -> tuple[float, float]:
    """The integral and its variance. On a large network the path is hundreds of standard deviations long and each
    point is dear, so the few of Gauss's rule are worth more than the variances at many."""
    nodes, weights = legendre.leggauss(GAUSS_POINTS)
    stations = []
    for k, node in enumerate(nodes):
        runner.report(f"Log-likelihood: point {k + 1} of {GAUSS_POINTS}")
        stations.append(visit((1 - node) / 2))
    slopes = np.array([station.slope for station in stations])
    # The rule first errs at the degree 2 GAUSS_POINTS, to which the slopes' series is extended geometrically.
    series = np.abs(legendre.legfit(nodes, slopes, GAUSS_POINTS - 1))
    falls = (series / max(series.max(), 1e-300))[-2:] ** (1 / np.arange(GAUSS_POINTS)[-2:])
    bias = series.max() * falls.max() ** (2 * GAUSS_POINTS)
    noise = sum(station.noise(weight / 2, 0) for station, weight in zip(stations, weights, strict=True))
    return float(weights @ slopes / 2), noise + bias**2


def _weights(places: Floats) -> Floats:
    """Of each point's slope and variance in the corrected trapezoid rule."""
    gaps = np.pad(np.diff(places), 1)
    return np.column_stack([(gaps[:-1] + gaps[1:]) / 2, (gaps[:-1] ** 2 - gaps[1:] ** 2) / 12])


def _gap_lengths(trial: dict[float, _Station]) -> dict[tuple[float, float], float]:
    return {
        (a, b): np.sqrt((b - a) * abs(trial[a].slope - trial[b].slope)) for a, b in pairwise(sorted(trial))
    }


def _length(trial: dict[float, _Station]) -> float:
    return sum(_gap_lengths(trial).values())


def _midpoints_wanted(trial: dict[float, _Station]) -> list[float]:
    """Split gaps that are long, or over which the variance changes so fast that the rule would be biased."""
    longest = max(LONGEST_GAP, _length(trial) / 12)
    wanted = []
    for (a, b), length in _gap_lengths(trial).items():
        low, high = sorted(trial[place].series[0].var() * (b - a) ** 2 + 1e-3 for place in (a, b))
        bias = (high - low) * np.log(high / low) ** 2 / 720  # exact if the variance grows exponentially
        if max(length, np.sqrt(high)) > longest or bias > 0.001 * longest:
            wanted.append((a + b) / 2)
    return wanted


def _allocated(stations: list[_Station], weights: Floats, length: float) -> Floats:
    """The effective sizes that reach the error aimed at with the fewest proposals."""
    sizes = np.array([station.samples.free.size for station in stations])
    spreads = np.sqrt([station.noise(*pair) for station, pair in zip(stations, weights, strict=True)] * sizes)
    costs = np.sqrt(
        [len(station.samples.free.flat) * station.samples.free.interval for station in stations] / sizes
    )
    error = max(np.clip(ERROR, length / MOST_EFFORT**0.5, length / LEAST_EFFORT**0.5), 0.03)
    return spreads / costs * (spreads @ costs) / error**2


def _made_finite(linear: Linear, start: Floats, likelihood: Likelihood) -> tuple[Linear, float, float]:
    """No path reaches an infinite coefficient. But that model is a finite one conditioned on the statistic's
    bound, so the log-likelihoods differ by the log of that event's probability, which is returned with its variance."""
    infinite = np.isinf(linear.coef) & np.isfinite(start)
    if not infinite.any():
        return linear, 0.0, 0.0
    bounds = np.where(linear.coef < 0, joined(linear.blocks, "lower"), joined(linear.blocks, "upper"))[
        infinite
    ]

    def at_bound(samples: Samples) -> list[Floats]:
        values = np.where(np.isfinite(bounds), bounds, samples.given.mean[infinite])
        hits = (np.isclose(sample.draws[..., infinite], values, atol=1e-7) for sample in samples)
        return [np.prod(hit, axis=2, keepdims=True, dtype=float) for hit in hits]

    for size in 2.0 * 1.5 ** np.arange(12):
        finite = linear._replace(coef=np.where(infinite, np.sign(linear.coef) * size, linear.coef))
        likelihood.aim(finite)
        samples = likelihood.sample(TRIAL_SIZE)
        if at_bound(samples)[0].mean() > 0.6:
            break
    free, given = at_bound(likelihood.sample(1000, samples))
    variance = sum(variance_of_mean(hits).item() / hits.mean() ** 2 for hits in (free, given))
    return finite, np.log(given.mean() / free.mean()), variance

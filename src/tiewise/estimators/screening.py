"""Before any sampling: which coefficients are infinite, and whether the others can be estimated at all."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.errors import DataError, NoEstimateError, listing
from tiewise.estimators import verdicts
from tiewise.estimators.logistic import Collinear, Regression, Separated, regress, whitening
from tiewise.model.design import Design, Designer
from tiewise.model.dyads import random_dyads
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Model
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import varies
from tiewise.sampling.simulation import Simulation
from tiewise.terms.statistics import joined, names_of

# A start for Monte Carlo estimation needs no more dyads than this.
DYADS_FOR_A_START = 1_000_000
DYADS_PER_TIE = 20


@dataclass(frozen=True)
class Problem:
    """A model whose free parameters are identified.

    Attributes
    ----------
    theta
        Every parameter. Offsets and infinite estimates are final, and the rest is the pseudo-likelihood
        estimate with any decays at their starts, or ``baseline`` if that estimate does not exist.
    baseline
        The fit of the dyad-independent terms alone, with the other free coefficients at zero.
    basis
        Directions in the free linear parameters, each about one standard error long.
    infinite
        Why each infinite estimate is so, by name.
    doubt
        Why no pseudo-likelihood estimate exists. Where one does, so does the maximum likelihood estimate.
    seed
        Of any further sample of dyads.
    """

    model: Model
    design: Design
    theta: Floats
    baseline: Floats
    free: Flags
    basis: Floats
    infinite: dict[str, str]
    doubt: NoEstimateError | None
    seed: int = 0

    @property
    def linear(self) -> Flags:
        """The free parameters that are no shapes, which are those that ``basis`` moves."""
        return self.free & ~self.model.shapes

    @property
    def n_decided(self) -> int:
        """The dyads whose state an infinite coefficient settles, whatever the others are."""
        if not self.model.independent:
            return 0
        return int(self.design.trials[np.isinf(self.design.log_odds(self.model.at(self.theta).coef))].sum())

    @property
    def direct_method(self) -> str:
        """The name of the estimate that the design gives if the dyads are independent."""
        return "exact MLE" if self.design.batches is None else "MLE from a sample of the dyads"

    def names(self, chosen: Flags) -> list[str]:
        return [name for name, wanted in zip(self.model.names, chosen, strict=True) if wanted]


def screen(model: Model, offset_coef: Floats, rng: np.random.Generator, exact: bool) -> Problem:
    """The design is a sample of the dyads if they are very many, or unless ``exact``, if that is quicker."""
    theta = model.of_curves("start", 0.0)
    theta[model.offsets] = offset_coef
    designer, ties = Designer(replace(model.space, bounds=()), model.at(theta).blocks), model.net.ties
    seed = int(rng.integers(2**53))
    size = int(np.clip(DYADS_PER_TIE * len(ties), DYADS_FOR_A_START / 20, DYADS_FOR_A_START))
    if not exact and designer.n_evaluations > 3 * size:
        # Finding nothing amiss in a sample settles it. Anything else may be due to the dyads left out.
        with suppress(NoEstimateError):
            problem = _screen(model, theta.copy(), designer, designer.sampled(ties, size, rng), rng)
            if not problem.doubt and not _is_full_cell(problem).any():
                return replace(problem, seed=seed)
    problem = _screen(model, theta, designer, designer.best(ties, seed), rng)
    if problem.design.batches is not None and (unsure := problem.names(_is_full_cell(problem))):
        raise DataError(
            f"This network has too many dyads to visit, and a sample of them holds none without a tie that counts "
            f"for {listing(unsure)}. Leave that out, merge rare levels, or round the continuous attributes."
        )
    return replace(problem, seed=seed)


def _is_full_cell(problem: Problem) -> Flags:
    return np.isposinf(problem.theta) & ~problem.model.offsets


def _screen(
    model: Model, theta: Floats, designer: Designer, design: Design, rng: np.random.Generator
) -> Problem:
    if not design.trials.sum():
        raise verdicts.nothing_to_fit()
    independent = model.per_parameter([block.independent for block in model.blocks])
    _check_offsets(model, theta, design)
    infinite = _find_infinite(model, theta, design)
    free = ~model.offsets & np.isfinite(theta)
    linear = free & ~model.shapes
    problem = Problem(model, design, theta, theta, free, np.zeros((0, 0)), infinite, None)

    # What rules out an estimate for the independent terms alone rules it out beside any others.
    alone = np.where(independent | model.shapes, theta, 0)
    fit = _regress(problem, alone, linear & independent)
    baseline = theta.copy()
    baseline[linear & independent] += fit.coef
    if model.independent:
        return replace(problem, theta=baseline, baseline=baseline, basis=fit.basis)
    if model.space.keeps:
        return _start_from_uniform(problem, rng)
    if model.space.bounds:
        problem = replace(problem, design=Designer(model.space, designer.blocks).best(model.net.ties, 0))
    try:
        fit = _regress(problem, theta, linear)
    except NoEstimateError as doubt:
        basis = _basis_from_other_networks(problem, designer, baseline, linear, rng)
        return replace(problem, theta=baseline, baseline=baseline, basis=basis, doubt=doubt)
    estimate = theta.copy()
    estimate[linear] += fit.coef
    return replace(problem, theta=estimate, baseline=baseline, basis=fit.basis)


def _start_from_uniform(problem: Problem, rng: np.random.Generator) -> Problem:
    """Single toggles leave a space that keeps edges or degrees, so there is no pseudo-likelihood to go by.
    Networks drawn from it uniformly show what is constant there, and how far the rest spreads."""
    model, chosen = problem.model, problem.linear
    linear, seed = model.at(problem.theta), np.random.SeedSequence(rng.integers(2**53))
    coef = np.where(np.isinf(linear.coef), linear.coef, 0)
    with Runner(1) as runner:
        draws = Simulation(model.space, linear.blocks, coef, seed, runner).statistics(
            100 + 5 * int(chosen.sum())
        )
    observed = observed_totals(model.net, linear.blocks)
    draws = np.vstack([draws, observed])
    rows = np.where(varies(draws), draws - draws.mean(axis=0), 0) @ linear.jacobian[:, chosen]
    try:
        basis = whitening(rows, 1 / len(rows), tolerance=1e-9)
    except Collinear as found:
        raise verdicts.unidentified(problem.names(chosen), found.relation, constrained=True) from None
    doubt = NoEstimateError(f"Under {model.space.label}, no dyad can change alone.")
    return replace(problem, basis=basis, doubt=doubt)


def local_design(model: Model, design: Design, theta: Floats, chosen: Flags) -> tuple[Design, Floats]:
    """The regression for a step from ``theta`` in the chosen parameters, over the dyads left open, and its offset."""
    linear = model.at(theta)
    log_odds = design.log_odds(linear.coef)
    kept = np.isfinite(log_odds)
    design = design.where(kept)
    return replace(design, rows=design.rows @ linear.jacobian[:, chosen]), log_odds[kept]


def _regress(problem: Problem, theta: Floats, chosen: Flags) -> Regression:
    return explained_regression(
        problem.names(chosen), *local_design(problem.model, problem.design, theta, chosen)
    )


def explained_regression(
    names: list[str], design: Design, offset: Floats, tilt: Floats | None = None
) -> Regression:
    try:
        return regress(design, offset, tilt)
    except Collinear as found:
        raise verdicts.unidentified(names, found.relation) from None
    except Separated as found:
        why = verdicts.separation(names, found.direction, design)
        raise verdicts.no_finite_estimate(names, found.direction, why) from None


def _check_offsets(model: Model, theta: Floats, design: Design) -> None:
    blocks, coef, _ = model.at(theta)
    names = names_of(blocks)
    for k in np.flatnonzero(np.isinf(coef)):
        log_odds = design.log_odds(np.where(np.arange(len(coef)) == k, coef, 0))
        broken = (
            design.ties[log_odds == -np.inf].sum() + (design.trials - design.ties)[log_odds == np.inf].sum()
        )
        if broken:
            raise DataError(
                f"The coefficient {coef[k]} of {names[k]} rules out the observed network, at {broken:,.0f} "
                "dyads. Give a finite value, or correct those dyads."
            )


def _find_infinite(model: Model, theta: Floats, design: Design) -> dict[str, str]:
    """Set to infinity each coefficient whose statistic is as small, or as large, as it can be."""
    if model.space.observation:
        # The network given is only one of those that the data allow.
        return {}
    blocks, coef, _ = model.at(theta)
    open_dyads, reasons, column = design.where(np.isfinite(design.log_odds(coef))), {}, 0
    for (block, place), plain in zip(model.parts(), blocks, strict=True):
        for k in range(place.start, place.stop) if block.independent and block.curve is None else ():
            sign, reason = _extreme_column(open_dyads, column + k - place.start)
            if sign and not model.offsets[k]:
                theta[k], reasons[model.names[k]] = sign * np.inf, reason
        column += plain.width
    return reasons | find_at_bounds(model, theta)


def find_at_bounds(model: Model, theta: Floats) -> dict[str, str]:
    """The same for the dependent statistics, by the bounds that their terms declare."""
    chosen = [not block.independent and block.curve is None for block in model.blocks]
    if not (blocks := [*compress(model.blocks, chosen)]):
        return {}
    observed = observed_totals(model.net, blocks)
    low, high = np.isclose(
        observed, [joined(blocks, "lower"), joined(blocks, "upper")], rtol=1e-12, atol=1e-9
    )
    if model.space.given is not None:
        # An unobserved tie might lift a statistic off its bound, and then the likelihood decides.
        low, high = low & (joined(blocks, "monotone") > 0), np.zeros_like(high)
    reasons, places = {}, np.flatnonzero(model.per_parameter(chosen)).tolist()
    for k, value, sign in zip(places, observed, 1 * high - low, strict=True):
        if sign and not model.offsets[k]:
            why = f"the observed value, {value:g}, is the {'largest' if sign > 0 else 'smallest'} possible"
            theta[k], reasons[model.names[k]] = sign * np.inf, why
    return reasons


def _extreme_column(design: Design, column: int) -> tuple[int, str]:
    values, gaps = design.rows[:, column], design.trials - design.ties
    up, down = values > 0, values < 0
    counted = f"{design.trials[up].sum():,.0f} dyads that it counts"
    if (up | down).any() and not design.ties[up].any() and not gaps[down].any():
        return -1, f"its cell is empty: there is no tie among the {counted}"
    if (up | down).any() and not gaps[up].any() and not design.ties[down].any():
        return 1, f"its cell is full: there is a tie at each of the {counted}"
    return 0, ""


def _basis_from_other_networks(
    problem: Problem, designer: Designer, theta: Floats, chosen: Flags, rng: np.random.Generator
) -> Floats:
    """A relation among the changes at the observed network may be a coincidence. One that random networks
    of several densities share is taken to hold everywhere."""
    model, net = problem.model, problem.model.net
    designs = [local_design(model, problem.design, theta, chosen)[0]]
    sizes = np.geomspace(max(net.n_nodes / 4, 1), min(2 * net.n_dyads, 8 * (net.n_nodes + net.n_edges)), 12)
    for size in sizes.astype(int):
        ties = net.with_ties(np.unique(random_dyads(net, size, rng), axis=0)).ties
        designs.append(local_design(model, designer.sampled(ties, 2000, rng), theta, chosen)[0])
    rows = np.vstack([design.rows for design in designs])
    weights = [design.trials / design.trials.sum() / (20 if k else 1) for k, design in enumerate(designs)]
    try:
        return whitening(rows, np.concatenate(weights) * max(min(net.n_edges, net.n_dyads - net.n_edges), 1))
    except Collinear as found:
        raise verdicts.unidentified(problem.names(chosen), found.relation) from None

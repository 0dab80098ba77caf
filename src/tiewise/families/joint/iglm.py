"""Joint models: a predictor, an outcome and ties that depend on one another within overlapping neighbourhoods."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.messages import check_choice
from tiewise.data.paths import FilePath
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.joint import pseudolikelihood, uncertainty
from tiewise.estimators.joint.shrinking import shrunk_effects
from tiewise.families.joint import notes
from tiewise.families.options import given_start
from tiewise.families.resuming import resumable
from tiewise.io import as_network
from tiewise.model.joint import JointModel
from tiewise.model.model import Coefficients
from tiewise.options import check_count
from tiewise.results.joint.fit import JointFit
from tiewise.results.joint.process import Joint
from tiewise.sampling.joint.chains import JointDraws
from tiewise.sampling.runner import Runner, Seed, seed_of, seed_sequence
from tiewise.terms.joint.population import Family, Population
from tiewise.terms.reading import FormulaLike

Errors = Literal["godambe", "bootstrap", "hessian"]


@resumable
def iglm(
    net: Any,
    formula: FormulaLike,
    x: str | None = "x",
    y: str = "y",
    type_x: Family = "binomial",
    type_y: Family = "binomial",
    neighborhood: Any = None,
    scale_x: float = 1,
    scale_y: float = 1,
    fix_x: bool = False,
    fix_z: bool = False,
    *,
    fix_z_alocal: bool = False,
    offset_nonoverlap: float = 0.0,
    errors: Errors | None = None,
    nsim: int = 200,
    init: Coefficients | None = None,
    max_iterations: int = pseudolikelihood.MOST_ITERATIONS,
    checkpoint: FilePath | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> JointFit:
    """Fit a joint model of a predictor x, an outcome y and the ties z, by maximum pseudo-likelihood.

    Parameters
    ----------
    net
        A :class:`Network`, or a networkx or igraph graph.
    formula
        Joint terms, spelled as in R's iglm: ``"attribute_y + edges(mode='local') + spillover_xy + degrees"``.
    x, y
        Node attributes. ``x=None`` leaves the predictor out.
    type_x, type_y
        ``"binomial"``, ``"poisson"`` or ``"normal"``.
    neighborhood
        A node attribute of blocks, a frame of pairs (unit, member), or a dense or sparse matrix with a row for
        each unit. By default everybody else is a neighbour. A tie is *local* if the neighbourhoods of its ends
        have a member in common.
    scale_x, scale_y
        The known variance of a normal attribute, given all else. Statistics use its values divided by that.
    fix_x, fix_z, fix_z_alocal
        Whether to condition on x, on all ties, or on the ties that are not local.
    offset_nonoverlap
        Added to the log-odds of each tie that is not local.
    errors
        ``"godambe"`` by default. With ``degrees`` it is ``"bootstrap"``, which corrects intervals for bias. The
        inverse information, ``"hessian"``, is right only where all variables are independent, and the default there.
    nsim
        The number of simulated populations behind the errors.
    init, max_iterations, checkpoint, seed, n_jobs, progress
        As for :func:`ergm`.

    Raises
    ------
    NoEstimateError
        If terms are linearly dependent or do not vary, or no finite estimate exists.
    DegeneracyError
        If the fitted model cannot be normalised, and so has no simulated errors.

    Examples
    --------
    >>> school = mesa.with_attributes(girl=mesa.attribute("Sex") == "F")
    >>> formula = "attribute_y + edges(mode='local') + edges(mode='alocal') + edges_y_match"
    >>> iglm(school, formula, x=None, y="girl", neighborhood="Grade", nsim=20).coef.round(1).tolist()
    [-0.2, -3.5, -6.3, 0.5]
    """
    check_count(20, nsim=nsim)
    check_count(max_iterations=max_iterations)
    attributes = x, y, type_x, type_y, neighborhood, scale_x, scale_y
    population = Population.read(as_network(net), *attributes, fix_x, fix_z, fix_z_alocal, offset_nonoverlap)
    model, root = JointModel.of(population, formula), seed_sequence(seed)
    start = given_start(model, init)
    if errors is None:
        errors = "bootstrap" if model.has_degrees else "hessian" if model.independent else "godambe"
    check_choice("errors", errors, Errors)
    with Runner(n_jobs, progress) as runner:
        found = pseudolikelihood.estimate(model, runner, start, max_iterations)
        estimate, bias = _with_errors(found, errors, nsim, root, runner)
        shrunk = None if bias is None else shrunk_effects(found, found.coef - bias)
    return JointFit(
        process=Joint(model, found.effects, bias, shrunk),
        estimate=estimate,
        method="exact MLE" if model.independent else "maximum pseudo-likelihood",
        likelihood="true" if model.independent else "pseudo",
        n_obs=model.n_random,
        n_bic=model.n_random,
        seed=seed_of(root),
        settings={"errors": errors, "nsim": nsim},
    )


def _with_errors(
    found: pseudolikelihood.Solution, errors: Errors, nsim: int, seed: np.random.SeedSequence, runner: Runner
) -> tuple[Estimate, Floats | None]:
    """The estimate with its covariance and notes, and its bias if that is measured."""
    model, coef = found.data.model, found.coef
    told = [
        *notes.data_in_words(model),
        *notes.decided_units(found.data),
        *notes.dispersion(found.data, coef),
    ]
    told += notes.check_normalisable(model, coef, simulating=errors != "hessian")
    plain = Estimate(coef, found.cov, loglik=found.loglik, iterations=found.iterations)
    if errors == "hessian":
        if not model.independent:
            told.append(
                "The inverse information ignores the dependence, so these standard errors are too small."
            )
        return replace(plain, notes=told), None

    def simulate(
        theta: Floats, effects: Floats | None, interval: int | None, burnin: int | None
    ) -> JointDraws:
        return Joint(model, effects).draws(theta, seed, runner, interval, burnin)

    check_count(2 * len(model.terms), nsim=nsim)
    spread = (uncertainty.godambe if errors == "godambe" else uncertainty.bootstrap)(found, simulate, nsim)
    label = f"{'Godambe' if errors == 'godambe' else errors}, from {nsim} simulated populations"
    told += notes.from_simulations(model, spread)
    # Draws that have collapsed elsewhere hardly vary, which would pass for great precision.
    drifted = spread.drifts(model.observed).max() > notes.MOST_DRIFT
    return replace(plain, cov=spread.cov + drifted * found.cov, errors=label, notes=told), spread.bias

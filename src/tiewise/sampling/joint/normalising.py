"""Whether a joint model's weights have a finite sum. Only products of two unbounded values can prevent it."""

import numpy as np
lazy from scipy.sparse.linalg import LinearOperator, eigsh

from tiewise.arrays import Floats, Ints
from tiewise.errors import listing
from tiewise.model.joint import JointModel
from tiewise.sampling.joint.configuration import Configuration


def why_not_normalisable(model: JointModel, coef: Floats, ties: Ints | None = None) -> str:
    """The reason, on the observed ties or on these, or nothing."""
    population, among_normals = model.population, []
    for name, part, value in zip(model.names, model.terms, coef, strict=True):
        variables = part.product.variables if part.product else []
        families = sorted(population.variables[v].family for v in variables if v in population.random)
        if families == ["poisson", "poisson"] and value > 0:
            return (
                f"{name} is {value:.3g}, and a positive coefficient on a product of two counts favours ever larger "
                "counts. Recode the counts as binary, or transform them and treat them as normal"
            )
        if families == ["normal", "poisson"] and value:
            return (
                f"{name} multiplies a count by a normal value, which at any coefficient but 0 favours ever larger "
                "values of both. Use fix_x=True"
            )
        among_normals += [name] * (families == ["normal", "normal"])
    if among_normals and (feedback := _feedback(model, coef, ties)) >= 1:
        return (
            f"through {listing(among_normals)}, normal values feed back on each other by a factor of {feedback:.3g}, "
            "which must stay below 1. Check that scale_x and scale_y are the residual variances, or use a scaled "
            "spillover term"
        )
    return ""


def _feedback(model: JointModel, coef: Floats, ties: Ints | None) -> float:
    """The largest eigenvalue of the map from standardised normal values to their conditional means."""
    population, state = model.population, Configuration(model, ties)
    normal = [v for v in population.random if population.variables[v].family == "normal"]
    spreads = np.sqrt([[population.variables[v].scale] for v in normal])

    def means(standardised: Floats) -> Floats:
        state.values[normal] = standardised.reshape(len(normal), -1) / spreads
        return np.ravel([state.unit_rows(v) @ coef for v in normal] / spreads)

    size = len(normal) * model.net.n_nodes
    at_zero, start = means(np.zeros(size)), np.random.default_rng(0).random(size)
    # The shift keeps the solver going where the map is zero.
    operator = LinearOperator((size, size), lambda v: means(v) - at_zero + v.ravel(), dtype=float)
    return float(eigsh(operator, 1, which="LA", v0=start, tol=1e-6, return_eigenvectors=False)[0] - 1)

"""The two sides of a model with local dependence, within and between blocks, each fitted as an ERGM."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from tiewise.data.network import Network
from tiewise.data.partition import Partition
from tiewise.errors import DataError, FormulaError, TiewiseError, listing
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.jackknife import jackknife
from tiewise.families.ergm import ergm
from tiewise.model.local import between_data
from tiewise.model.model import Model
from tiewise.results.fit import Fit
from tiewise.results.local import LocalDependence
from tiewise.terms.base import Formula
from tiewise.terms.dyadic import edges
from tiewise.terms.reading import FormulaLike


def bound(
    partition: Partition, formula: Formula, between: FormulaLike | None, found: bool
) -> LocalDependence:
    net, name = partition.net, partition.attribute
    if not 1 < len(partition.sizes) < net.n_nodes:
        how = "all nodes in one block" if len(partition.sizes) == 1 else "each node in a block of its own"
        raise DataError(f"{name!r} puts {how}. Choose another attribute, or use tw.ergm.")
    within = Model.bind(partition.pool(), formula)
    across = Model.bind(net, _independent_terms(net, formula) if between is None else between)
    if dependent := [name for block in across.blocks if not block.independent for name in block.parameters]:
        raise FormulaError(
            f"Ties between blocks are independent, so between= cannot hold {listing(dependent)}. "
            "It takes terms such as edges, nodematch, nodecov and edgecov."
        )
    return LocalDependence.from_recipe(name, within, across, found)


def _independent_terms(net: Network, formula: Formula) -> Formula:
    kept: list[Any] = [edges()]
    for term in formula:
        # What needs a block, such as N(), does not bind to the whole network.
        with suppress(FormulaError):
            if all(block.independent and not np.any(block.offsets) for block in term.blocks(net)):
                kept += [term] * ("intercept" not in term.keywords)
    return Formula(tuple(kept))


@contextmanager
def blamed(side: str, names: Mapping[str, str]) -> Iterator[None]:
    """Say which side failed, and give any last coefficients the whole model's names."""
    try:
        yield
    except (TiewiseError, KeyboardInterrupt) as stop:
        if (coef := getattr(stop, "coef", None)) is not None:
            vars(stop)["coef"] = coef.rename(names)
        if isinstance(stop, TiewiseError):
            stop.args = (f"{side}: {stop}",)
        raise


def fit_pool(model: Model, options: dict[str, Any]) -> Fit:
    # The bare function leaves nothing of its own to resume.
    fit: Fit = inspect.unwrap(ergm)(model.net, model.formula, **options)
    return fit


def fit_within(model: Model, options: dict[str, Any]) -> tuple[Fit, Estimate]:
    """Many blocks give a pseudo-likelihood estimate its errors without any simulation."""
    fit = fit_pool(model, options | {"errors": "hessian"})
    if fit.likelihood != "pseudo":
        return fit, fit.estimate
    if found := jackknife(fit.process.model, fit.estimate, fit.free, "block"):
        return fit, found
    return fit, fit_pool(model, options).estimate


def joined(within: Estimate, between: Estimate, notes: list[str]) -> Estimate:
    """The two sides share no dyad and no parameter, so their estimates are independent."""
    sides = (within, between)
    return Estimate(
        theta=np.r_[within.theta, between.theta],
        cov=block_diag(within.cov, between.cov),
        errors=within.errors,
        mc_variance=np.concatenate([np.broadcast_to(side.mc_variance, len(side.cov)) for side in sides]),
        loglik=within.loglik + between.loglik,
        loglik_se=float(np.hypot(within.loglik_se, between.loglik_se)),
        iterations=within.iterations,
        notes=[*notes, *within.notes, *between.notes],
        df=within.df,
    )


def fit_between(local: LocalDependence, options: dict[str, Any]) -> Fit:
    data, constraint = between_data(local.partition, local.within.net)
    fit: Fit = inspect.unwrap(ergm)(data, local.between.formula, constraints=constraint, **options)
    return fit

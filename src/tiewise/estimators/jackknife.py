"""Standard errors of a pseudo-likelihood estimate from the spread among many independent networks."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Flags
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.screening import local_design
from tiewise.model.model import Model
from tiewise.model.pooled import PooledDesigner, PooledSpace

LEAST_NETWORKS = 30


def jackknife(model: Model, found: Estimate, free: Flags, unit: str) -> Estimate | None:
    """Leave each network out in turn, by one Newton step. ``found`` holds the inverse Hessian.

    There is no result if some coefficient rests on fewer than ``LEAST_NETWORKS`` networks' worth of information.
    """
    assert isinstance(model.space, PooledSpace)
    if len(model.space.parts) < LEAST_NETWORKS or not free.any():
        return None
    hessians, scores = [], []
    for design in PooledDesigner(model.space, model.at(found.theta).blocks).by_part(model.net.ties):
        local, offset = local_design(model, design, found.theta, free)
        hessians.append((local.rows.T * local.variances(offset)) @ local.rows)
        scores.append(local.rows.T @ local.residuals(offset))
    shares = np.einsum("ij,kjl,li->ki", found.cov, hessians, found.cov, optimize=True) / found.cov.diagonal()
    if (count := 1 / (shares**2).sum(axis=0).max()) < LEAST_NETWORKS:
        return None
    moves = np.linalg.solve(np.sum(hessians, axis=0) - hessians, np.array(scores)[..., None])[..., 0]
    errors = f"jackknife over {len(moves):,} {unit}s"
    return replace(found, cov=moves.T @ moves * (1 - 1 / len(moves)), errors=errors, df=count - 1)

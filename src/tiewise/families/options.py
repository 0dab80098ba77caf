"""The arguments that the families' fitting functions share."""

from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import DataError, listing
from tiewise.model.model import Coefficients, Model, by_name
from tiewise.options import check_between, check_count

FINEST_PRECISION = 0.0005


def checked_effort(precision: float | None, **counts: int | None) -> dict[str, Any]:
    """How hard a Monte Carlo estimator is to work, as a fit's ``settings`` record it."""
    if precision is not None:
        check_between(FINEST_PRECISION, 1, precision=precision)
    check_count(**counts)
    return {"precision": precision, **counts}


def given_start(model: Model, init: Coefficients | None) -> Floats | None:
    """It is NaN for the coefficients that ``init`` leaves out."""
    return None if init is None else by_name(init, model.names, "init", partial=True)


def given_offsets(model: Model, offset_coef: Coefficients | None) -> Floats:
    names = [name for name, given in zip(model.names, model.offsets, strict=True) if given]
    if names and offset_coef is None:
        raise DataError(f"The formula has offsets. Give offset_coef= a value for {listing(names)}.")
    if not names and offset_coef is not None and np.asarray(offset_coef).size:
        raise DataError("offset_coef= is given, but the formula has no offset(...) term.")
    return by_name([] if offset_coef is None else offset_coef, names, "offset_coef")

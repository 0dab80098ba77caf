"""Draw a study's data sets and fit them. The result has one row for each coefficient of each fit."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import tiewise as tw

from .study import QUIET, Study

# Data sets come in batches with a seed each, so a longer run extends a shorter one.
BATCH = 50
# Every fourth data set is fitted under a second seed.
REFIT_EVERY = 4
# Data, fits, refits and null fits never share a seed.
DATA_SEEDS, REFIT_SEEDS, NULL_SEEDS = 10**6, 2 * 10**6, 3 * 10**6


def batch(study: Study, number: int) -> pd.DataFrame:
    started = time.process_time()
    drawn = study.draw(BATCH, seed=DATA_SEEDS + number, **QUIET)
    rows = pd.concat(trial(study, data, k) for k, data in enumerate(drawn, number * BATCH))
    return rows.assign(seconds=(time.process_time() - started) / len(rows))


def trial(study: Study, data: Any, replicate: int) -> pd.DataFrame:
    """If any of a replicate's fits fails, it has one row, which says how."""
    try:
        rows = _fitted(study, data, replicate)
    except tw.EstimationError as error:
        rows = pd.DataFrame({"failure": [f"{type(error).__name__}: {str(error).splitlines()[0]}"]})
    return rows.assign(replicate=replicate)


def _fitted(study: Study, data: Any, replicate: int) -> pd.DataFrame:
    fit = study.fit(data, seed=replicate, **QUIET)
    known = study.truth() if callable(study.truth) else study.truth
    truth = pd.Series(known, None if isinstance(known, Mapping) else fit.coef.index)
    rows = fit.to_frame().loc[truth.index, ["coef", "se", "mc_se", "lower", "upper"]]
    if not np.isfinite(rows[["lower", "upper"]]).all(axis=None):
        raise tw.NoEstimateError("A coefficient has no finite interval.")
    rows = rows.assign(truth=truth, loglik=fit.loglik, loglik_se=fit.loglik_se)
    others = {name: interval(fit).loc[truth.index] for name, interval in study.other_intervals.items()}
    for name, ends in {"default": rows, **others}.items():
        rows[f"covers {name}"] = truth.between(ends["lower"], ends["upper"]).astype(float)
    if study.null:
        null = study.null(data, seed=NULL_SEEDS + replicate, **QUIET)
        if np.isnan(fit.loglik + null.loglik):
            raise tw.ConvergenceError("A log-likelihood could not be estimated.")
        rows["p"] = tw.compare(null, fit).to_frame()["p"].iloc[-1]
    if replicate % REFIT_EVERY == 0 and (fit.mc_se.any() or fit.loglik_se > 0):
        again = study.fit(data, seed=REFIT_SEEDS + replicate, **QUIET)
        rows["coef_gap"] = (fit.coef - again.coef) / np.hypot(fit.mc_se, again.mc_se)
        if fit.loglik_se > 0:
            rows["loglik_gap"] = (fit.loglik - again.loglik) / np.hypot(fit.loglik_se, again.loglik_se)
    return rows.rename_axis("term").reset_index()

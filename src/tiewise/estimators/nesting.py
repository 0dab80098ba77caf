"""Whether one model is a special case of another."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators.screening import DYADS_FOR_A_START
from tiewise.model.design import Design, Designer
from tiewise.model.model import Model


def is_nested(small: Model, small_theta: Floats, large: Model, large_theta: Floats) -> bool:
    """Whether the larger model's change statistics span the smaller's, whatever the terms are called.

    So uniform homophily is nested in homophily by level. Curved and valued models go by names.
    """
    if any(
        model.shapes.any() or model.space.reference for model in (small, large)
    ) or not small.net.ids.equals(large.net.ids):
        return set(small.names) <= set(large.names) and small.offsets.sum() == large.offsets.sum() == 0
    net, inner, outer = large.net, small.at(small_theta), large.at(large_theta)
    designer = Designer(large.space, [*inner.blocks, *outer.blocks])
    if designer.n_evaluations > DYADS_FOR_A_START:
        design = designer.sampled(net.ties, DYADS_FOR_A_START, np.random.default_rng(0))
    else:
        design = designer.full(net.ties)
    small_rows, large_rows = np.split(design.rows, [len(inner.coef)], axis=1)
    small_odds, large_odds = (
        Design(rows, design.trials, design.ties).log_odds(linear.coef)
        for rows, linear in ((small_rows, inner), (large_rows, outer))
    )
    if (np.isinf(small_odds) & np.isfinite(large_odds)).any():
        return False
    open_rows = np.isfinite(large_odds)
    span = (large_rows @ outer.jacobian[:, ~large.offsets])[open_rows]
    wanted = np.column_stack(
        [(small_rows @ inner.jacobian[:, ~small.offsets])[open_rows], small_odds[open_rows]]
    )
    wanted[:, -1] -= large_odds[open_rows]
    span = span / np.maximum(np.abs(span).max(axis=0, initial=0), 1e-300)
    left = wanted - span @ np.linalg.lstsq(span, wanted, rcond=1e-13)[0]
    return bool((np.abs(left) <= 1e-7 * np.abs(wanted).max(axis=0, initial=0) + 1e-300).all())

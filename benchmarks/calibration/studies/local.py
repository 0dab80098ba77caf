"""Local dependence, with the blocks given and with the blocks found."""

from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw

from ..study import Study, nodes

FORMULA = "edges + nodematch('side') + gwesp(0.25, fixed=TRUE)"


def uncorrected(fit: tw.Fit) -> pd.DataFrame:
    return fit.confint().add(fit.coef - fit.corrected, axis=0)


def of_blocks(about: str, count: int, size: int, within: float, replicates: int = 200, **options) -> Study:
    """A node has about one tie to other blocks."""
    base = nodes(count * size).with_attributes(team=np.arange(count * size) // size)
    truth = [within, 0.5, 0.4, -np.log(1.3 * count * size), 0.5]
    return Study(
        about=f"{about}, {count} blocks of {size}",
        truth=truth,
        draw=partial(tw.simulate_local, base, FORMULA, truth, blocks="team"),
        fit=partial(tw.local_ergm, formula=FORMULA, eval_loglik=False, **options),
        other_intervals={} if "blocks" in options else {"uncorrected": uncorrected},
        replicates=replicates,
    )


STUDIES = {
    "local-given": of_blocks("Local dependence by MLE", 8, 15, -1.9, blocks="team"),
    "local-jackknife": of_blocks("Local dependence by MPLE", 50, 15, -1.9, blocks="team", estimate="MPLE"),
    "local-found": of_blocks("Local dependence by MLE, blocks found", 8, 25, -2.2, replicates=50, n_refits=5),
}

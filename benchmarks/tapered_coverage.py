"""How often a tapered ERGM's 95% intervals hold the coefficients that made the data.

    python benchmarks/tapered_coverage.py [networks for each model]

Each truth is a fit to a bundled network. Networks drawn from it are fitted at r = 2, centred on their own
statistics, as a user would fit them.
"""

import sys

import numpy as np
import pandas as pd

import tiewise as tw

TRUTHS = [
    (tw.ergm, "samplike", "edges + mutual + gwesp(0.5, fixed=TRUE)"),
    (tw.ergm, "faux.mesa.high", "edges + nodematch('Grade') + gwesp(0.25, fixed=TRUE)"),
    (tw.tapered_ergm, "samplike", "edges + ttriple"),
    (tw.tapered_ergm, "faux.mesa.high", "edges + nodematch('Grade') + triangle + kstar(2)"),
]
QUIET = {"n_jobs": 1, "progress": False}


def both_errors(fit: tw.Fit) -> dict[str, np.ndarray]:
    """The delta errors follow from the same covariance, which saves a second fit."""
    cov = fit.cov.to_numpy()
    response = cov - 2 * np.diag(fit.tapering["tau"].reindex(fit.coef.index, fill_value=0))
    delta = np.diag(response @ np.linalg.solve(cov, response))
    return {"information": fit.se.to_numpy(), "delta": np.sqrt(delta)}


def coverage(truth: tw.Fit, count: int) -> pd.DataFrame:
    hits = []
    for seed, net in enumerate(truth.simulate(count, seed=2, **QUIET)):
        try:
            fit = tw.tapered_ergm(net, truth.formula, 2, eval_loglik=False, seed=seed, **QUIET)
        except tw.EstimationError:
            continue
        hits.append({name: abs(fit.coef - truth.coef) < 1.96 * se for name, se in both_errors(fit).items()})
    return (sum(pd.DataFrame(hit).astype(float) for hit in hits) / len(hits)).assign(fits=len(hits))


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for family, name, formula in TRUTHS:
        truth = family(tw.datasets.load(name), formula, eval_loglik=False, seed=1, **QUIET)
        print(f"\n{truth.process.family} on {name}\n{coverage(truth, count).round(2)}", flush=True)

"""CPU seconds and peak memory of marginal effects, prediction and goodness of fit on a very large network.

Run it with `python benchmarks/results_at_scale.py --nodes 1000000 --nsim 10`. The mean degree is about 4.
"""

import argparse
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import tiewise as tw

QUIET = {"seed": 1, "progress": False}


def timed(step: str, task: Callable[[], Any]) -> Any:
    start = time.process_time()
    result = task()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"| {step} | {time.process_time() - start:.2f} | {peak:.2f} |", flush=True)
    return result


def widened(fit: tw.Fit, terms: str) -> tw.Fit:
    """With two more terms at set coefficients, which spares this benchmark their estimation."""
    model = fit.process.model.bind(fit.network, f"{fit.formula} + {terms}")
    estimate = replace(fit.estimate, theta=np.r_[fit.coef, -0.5, 3], cov=np.pad(fit.estimate.cov, (0, 2)))
    return replace(fit, process=replace(fit.process, model=model), estimate=estimate)


def main(n: int, nsim: int) -> None:
    rng, plain = np.random.default_rng(n), "edges + nodematch('g')"
    nodes = pd.DataFrame({"id": range(n), "g": rng.integers(5, size=n), "x": rng.normal(size=n)})
    empty = tw.Network.from_edges(np.zeros((0, 2), int), nodes, directed=False)
    net = tw.simulate(empty, plain, [np.log(3 / n), 1], **QUIET)[0]
    print(f"{n:,} nodes, {net.n_edges:,} ties\n\n| Step | CPU seconds | Peak GB so far |\n|---|--:|--:|")
    fit = tw.ergm(net, plain, **QUIET)
    timed(f"`gof(nsim={nsim})`", lambda: fit.gof(nsim=nsim, **QUIET))
    fits = {
        "`nodematch`": fit,
        "`absdiff` and `gwesp` too": widened(fit, "absdiff('x') + gwesp(0.25, fixed=TRUE)"),
    }
    for name, each in fits.items():
        timed(f"`marginal_effects()`, {name}", lambda each=each: each.marginal_effects(progress=False))
        timed(f"`predict(sample=1_000_000)`, {name}", lambda each=each: each.predict(sample=1_000_000))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--nsim", type=int, default=40)
    main(*vars(parser.parse_args()).values())

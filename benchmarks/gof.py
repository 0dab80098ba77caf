"""CPU seconds of the default goodness of fit beside ergmx's, and what each one's 100 draws are worth.

Run it with `python benchmarks/gof.py`. Both packages simulate from tiewise's estimate. ergmx runs twice: with its
default spacing, and with the least doubling of it at which its draws are as good as independent.
"""

import argparse
import importlib.util
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

import tiewise as tw

HOMOPHILY = "edges + nodematch('Grade') + nodematch('Sex')"
CLOSURE = f"{HOMOPHILY} + gwesp(0.25, fixed=TRUE)"
CASES = {
    "mesa, independent": ("faux.mesa.high", HOMOPHILY),
    "mesa, gwesp": ("faux.mesa.high", CLOSURE),
    "magnolia, independent": ("faux.magnolia.high", HOMOPHILY),
    "magnolia, gwesp": ("faux.magnolia.high", CLOSURE),
    "3,000 nodes, independent": ("random", "edges"),
}
ERGMX_INTERVAL = 1024
MOST_CORRELATION = 0.15


def network(name: str) -> tw.Network:
    if name != "random":
        return tw.datasets.load(name)
    empty = tw.Network.from_edges(pd.DataFrame(columns=["a", "b"]), [*range(3000)], directed=False)
    return tw.simulate(empty, "edges", [np.log(4 / 3000)], seed=1)[0]


def measure(gof: Callable[[int], np.ndarray], repeats: int) -> tuple[float, float]:
    """The median time, and the largest correlation of a model statistic between successive draws."""
    seconds, draws = [], []
    for seed in range(repeats):
        start = time.process_time()
        draws.append(gof(seed))
        seconds.append(time.process_time() - start)
    centred = np.array(draws) - np.mean(draws, axis=(0, 1))
    correlations = (centred[:, 1:] * centred[:, :-1]).mean(axis=(0, 1)) / centred.var(axis=(0, 1))
    return float(np.median(seconds)), float(correlations.max())


def ergmx_runs(fit: tw.Fit, repeats: int, patience: float) -> list[tuple[float, float]]:
    """Time and correlation at each doubling, until the draws are independent or a run outlasts the patience."""
    import ergmx

    graph, runs = fit.network.to_igraph(), []

    def gof(seed: int) -> np.ndarray:
        interval = ERGMX_INTERVAL << len(runs)
        found = ergmx.gof(graph, fit.formula, fit.coef.to_numpy(), interval=interval, seed=seed)
        return found.tables["model"].simulated

    while not runs or (runs[-1][1] > MOST_CORRELATION and runs[-1][0] < patience):
        runs.append(measure(gof, repeats))
    return runs


def row(case: str, repeats: int, patience: float, with_peer: bool) -> str:
    name, formula = CASES[case]
    fit = tw.ergm(network(name), formula, eval_loglik=False, seed=1, progress=False)
    fit.gof(nsim=4, progress=False)
    ours, correlation = measure(lambda seed: fit.gof(seed=seed, progress=False).simulated("model"), repeats)
    cells = [case, f"{ours:.3f} ({correlation:.2f})"]
    if with_peer:
        runs = ergmx_runs(fit, repeats, patience)
        for seconds, correlation in (runs[0], runs[-1]):
            cells += [f"{seconds:.2f} ({correlation:.2f})", f"{seconds / ours:.1f}"]
        if len(runs) == 1 and correlation > MOST_CORRELATION:
            cells[-2:] = "not run", ""
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[*CASES], choices=CASES)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--patience", type=float, default=5, help="seconds of one ergmx run that end the doubling"
    )
    arguments = parser.parse_args()
    with_peer = importlib.util.find_spec("ergmx") is not None
    if not with_peer:
        print("ergmx is not installed, so only tiewise is timed.\n")
    headings = ["Case", "tiewise", *["ergmx, default", "Ratio", "ergmx, spaced", "Ratio"] * with_peer]
    print("CPU seconds, with the correlation of successive draws in parentheses.\n")
    print(f"| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for case in arguments.cases:
        print(row(case, arguments.repeats, arguments.patience, with_peer), flush=True)


if __name__ == "__main__":
    main()

"""CPU seconds of goodness of fit, prediction and marginal effects beside ergmx's, each at its defaults.

Run it with `python benchmarks/gof.py`. Each package uses its own fit, and ergmx's sets the spacing of its draws.
It also simulates from bare coefficients, at a fixed spacing that leaves its draws correlated.
"""

import argparse
import importlib.util
import time
from collections.abc import Callable
from typing import Any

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
# A task is repeated until it has taken this long, and its median counts.
SECONDS = 0.6


def network(name: str) -> tw.Network:
    if name != "random":
        return tw.datasets.load(name)
    empty = tw.Network.from_edges(pd.DataFrame(columns=["a", "b"]), [*range(3000)], directed=False)
    return tw.simulate(empty, "edges", [np.log(4 / 3000)], seed=1)[0]


def measure(task: Callable[[int], Any], draws: bool) -> tuple[float, str]:
    """The median time and its cell. For ``draws``, that has their largest correlation from one to the next."""
    seconds, results = [], []
    while sum(seconds) < SECONDS:
        start = time.process_time()
        result = task(len(seconds))
        seconds.append(time.process_time() - start)
        results += [result] * draws
    median, remark = float(np.median(seconds)), ""
    if draws:
        centred = np.array(results) - np.mean(results, axis=(0, 1))
        remark = f" ({((centred[:, 1:] * centred[:, :-1]).mean(axis=(0, 1)) / centred.var(axis=(0, 1))).max():.2f})"
    return median, f"{median:.2g}{remark}"


def ours(fit: tw.Fit) -> dict[str, Callable[[int], Any]]:
    def gof(seed: int) -> Any:
        return fit.gof(seed=seed, progress=False).simulated("model")

    return {
        "gof": gof,
        "gof, ergmx from coefficients": gof,
        "predict": lambda _: fit.predict(),
        "predict from 100 draws": lambda seed: fit.predict(
            conditional=False, nsim=100, seed=seed, progress=False
        ),
        "marginal effects": lambda _: fit.marginal_effects(progress=False),
    }


def theirs(fit: tw.Fit) -> dict[str, Callable[[int], Any]]:
    import ergmx

    graph, coef = fit.network.to_igraph(), fit.coef.to_numpy()
    own = ergmx.ergm(graph, fit.formula, init=coef, eval_loglik=False, seed=1)
    return {
        "gof": lambda seed: own.gof(seed=seed).tables["model"].simulated,
        "gof, ergmx from coefficients": lambda s: (
            ergmx.gof(graph, fit.formula, coef, seed=s).tables["model"].simulated
        ),
        "predict": lambda _: own.predict().to_frame(),
        "predict from 100 draws": lambda seed: own.predict(conditional=False, seed=seed).to_frame(),
        "marginal effects": lambda _: own.marginal_effects().to_frame(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=[*CASES][:4], choices=CASES)
    parser.add_argument("--alone", action="store_true", help="leave ergmx out")
    arguments = parser.parse_args()
    if not (with_peer := not arguments.alone and importlib.util.find_spec("ergmx")):
        print("ergmx is not run, so only tiewise is timed.\n")
    print("CPU seconds, with the correlation of successive draws in parentheses.\n")
    print("| Case | Task | tiewise | ergmx | Ratio |\n|---|---|--:|--:|--:|")
    for case in arguments.cases:
        name, formula = CASES[case]
        fit = tw.ergm(network(name), formula, eval_loglik=False, seed=1, progress=False)
        fit.gof(nsim=4, progress=False), fit.predict(sample=1)
        peer = theirs(fit) if with_peer else {}
        for task, run in ours(fit).items():
            if task.endswith("coefficients") and (fit.dyad_independent or not peer):
                continue
            seconds, cell = measure(run, task.startswith("gof"))
            other, its_cell = measure(peer[task], task.startswith("gof")) if peer else (np.nan, "not run")
            print(f"| {case} | {task} | {cell} | {its_cell} | {other / seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()

"""Valued fits against R's ergm.count and ergmx, in CPU seconds on one core, with the log-likelihood.

python benchmarks/valued.py peers     dependent models, with each peer that is found
python benchmarks/valued.py large     recover known coefficients from a sparse network of counts
"""

import argparse
import importlib.util
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw

CASES = [
    ("samplk_total", "nom", "Binomial(3)", "sum + nonzero + nodematch('group') + mutual('min')"),
    (
        "samplk_total",
        "nom",
        "Binomial(3)",
        "sum + nonzero + mutual('min') + transitiveweights('min', 'max', 'min')",
    ),
    (
        "zach",
        "contexts",
        "Poisson",
        "sum + nonzero + absdiff('faction.id') + transitiveweights('min', 'max', 'min')",
    ),
]
IN_R = """
suppressMessages(library(ergm.count))
net <- as.network(read.csv("{folder}/edges.csv"), directed = {directed}, vertices = read.csv("{folder}/nodes.csv"))
time <- system.time(suppressMessages(
  fit <- ergm(net ~ {formula}, response = "{response}", reference = ~{reference}, control = control.ergm(seed = 1))
))
cat(time[[1]] + time[[2]])
"""
# The kernel ends a process that passes its limit of CPU time.
IN_ERGMX = """
import resource, time, ergmx, tiewise as tw
graph, started = tw.datasets.load("{name}").to_igraph(), time.process_time()
resource.setrlimit(resource.RLIMIT_CPU, [int(started) + 1 + {patience}] * 2)
ergmx.ergm(graph, "{formula}", response="{response}", reference="{reference}", seed=1)
print(time.process_time() - started)
"""


def timed(call, *args, **options):
    started = time.process_time()
    return call(*args, **options), time.process_time() - started


def seconds_of(command: list[str]) -> float:
    """What the command prints last, or infinity if it ran out of time."""
    one_thread = {**os.environ, "RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=one_thread)
    if done.returncode > 0:
        raise RuntimeError(done.stderr)
    return math.inf if done.returncode else float(done.stdout.split()[-1])


def peers(rscript: str | None, with_ergmx: bool) -> None:
    for peer in [name for name, found in (("R's ergm.count", rscript), ("ergmx", with_ergmx)) if not found]:
        print(f"{peer} was not run.")
    for name, response, reference, formula in CASES:
        net, options = tw.datasets.load(name), {"response": response, "reference": reference}
        runs = [
            timed(tw.ergm, net, formula, **options, seed=seed, n_jobs=1, progress=False) for seed in range(4)
        ]
        # The first run loads the compiled code.
        ours, theirs = float(np.median([seconds for _, seconds in runs[1:]])), {}
        if rscript:
            with tempfile.TemporaryDirectory() as folder:
                net.edges.to_csv(Path(folder, "edges.csv"), index=False)
                net.nodes.to_csv(Path(folder, "nodes.csv"), index=False)
                script = IN_R.format(
                    folder=folder, directed=str(net.directed).upper(), formula=formula, **options
                )
                theirs["R"] = seconds_of([rscript, "-e", script])
        if with_ergmx:
            patience = math.ceil(min(theirs.get("R", math.inf), max(15 * ours, 8)))
            script = IN_ERGMX.format(name=name, formula=formula, patience=patience, **options)
            seconds = seconds_of([sys.executable, "-c", script])
            theirs["ergmx" if seconds < math.inf else "ergmx unfinished after"] = (
                seconds if seconds < math.inf else patience
            )
        fit, others = runs[-1][0], "".join(f", {peer} {seconds:.1f} s" for peer, seconds in theirs.items())
        ratio = f", at least {min(theirs.values()) / ours:.0f} times faster" if theirs else ""
        print(
            f"{name}, {reference}, {formula}\n  tiewise {ours:.3f} s ({fit.method}){others}{ratio}",
            flush=True,
        )


def large(n: int) -> None:
    formula = "sum + nonzero + nodematch('group') + transitiveweights"
    truth = [-0.3, -5.6 - math.log(n / 1000), 0.4, 0.5]
    nodes = pd.DataFrame({"id": range(n), "group": np.arange(n) % 2})
    options = {"response": "count", "reference": "Poisson", "seed": 1, "n_jobs": 1, "progress": False}
    (net,) = tw.simulate(tw.Network.from_edges([], nodes, directed=False), formula, truth, **options)
    tw.ergm(net, "sum", **options)  # loads the compiled code
    tracemalloc.start()
    fit, seconds = timed(tw.ergm, net, formula, **options, eval_loglik=False)
    print(net, fit.to_frame()[["coef", "se"]].assign(truth=truth).round(3), sep="\n")
    print(f"{seconds:.1f} s, at most {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MB allocated")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["peers", "large"])
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has ergm.count")
    parser.add_argument("--no-ergmx", action="store_true")
    parser.add_argument("--nodes", type=int, default=1000)
    given = parser.parse_args()
    if given.what == "large":
        large(given.nodes)
    else:
        peers(given.rscript, not given.no_ergmx and importlib.util.find_spec("ergmx") is not None)


if __name__ == "__main__":
    main()

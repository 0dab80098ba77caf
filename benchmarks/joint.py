"""CPU seconds and memory of joint fits, standard errors included, beside R's iglm if Rscript finds it.

Each tool runs at its defaults: 200 simulated populations here, and 100 in iglm. A run of iglm is
stopped at the limit, which then gives a lower bound on its time.

    python benchmarks/joint.py [--rscript PATH] [--limit SECONDS] [SIZE ...]
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw

TERMS = "attribute_x + attribute_y + attribute_xy(mode = 'global') + edges(mode = 'local') + transitive"
FORMULAS = {
    "plain": f"{TERMS} + spillover_yy(mode = 'local') + edges(mode = 'alocal')",
    "degrees": f"{TERMS} + spillover_yy(mode = 'local') + degrees",
}
PEER = """
suppressMessages(library(iglm)); set.seed(1)
nodes <- read.csv("nodes.csv"); ties <- as.matrix(read.csv("edges.csv")) + 1; n <- nrow(nodes)
z <- matrix(0, n, n); z[ties] <- 1; z <- z + t(z); blocks <- outer(nodes$block, nodes$block, "==") * 1
cat(sum(proc.time()[1:2]), "\\n"); flush(stdout())
spent <- system.time({{
  data <- iglm.data(x_attribute = nodes$x, y_attribute = nodes$y, z_network = z, neighborhood = blocks,
                    directed = FALSE, type_x = "binomial", type_y = "binomial")
  model <- iglm(data ~ {formula}, control = control.iglm(return_samples = FALSE))
  invisible(capture.output(model$estimate()))
}})
stopifnot(model$sampler$n_simulation == 100)
cat("\\n", spent[[1]] + spent[[2]], model$coef)
"""


def population(n):
    """Neighbourhoods of 20, with a tie probability near 0.2 inside them and 4/n between."""
    nodes = pd.DataFrame({"id": range(n), "block": np.arange(n) // 20})
    empty = tw.Network.from_edges(np.zeros((0, 2), int), nodes, directed=False)
    coef = [-0.2, -0.4, 0.4, -1.5, 0.05, 0.1, np.log(4 / n)]
    return tw.simulate_iglm(empty, FORMULAS["plain"], coef, neighborhood="block", seed=1, progress=False)[0]


def ours(net, formula):
    start = time.process_time()
    fit = tw.iglm(net, formula, neighborhood="block", seed=1, n_jobs=1, progress=False)
    return time.process_time() - start, fit.coef.to_numpy()


def peer(rscript, net, formula, limit, seconds, coef):
    """How iglm does beside our ``seconds`` and ``coef``, in words."""
    with tempfile.TemporaryDirectory() as folder:
        net.nodes.to_csv(Path(folder, "nodes.csv"), index=False)
        net.edges.to_csv(Path(folder, "edges.csv"), index=False)
        Path(folder, "fit.R").write_text(PEER.format(formula=formula))
        limited = partial(resource.setrlimit, resource.RLIMIT_CPU, (limit, limit))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run = subprocess.run(
            [rscript, "fit.R"], cwd=folder, capture_output=True, text=True, check=False, preexec_fn=limited
        )
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    if run.returncode < 0 and used > 0.9 * limit:
        theirs = used - float(run.stdout.split()[0])
        return f"iglm stopped after {theirs:.0f} s, over {theirs / seconds:.1f} times as long"
    if run.returncode:
        return f"iglm was not run: {run.stderr.strip()[-200:]}"
    theirs, *found = map(float, run.stdout.splitlines()[-1].split())
    gap = np.abs(found - coef).max()
    return f"iglm {theirs:.1f} s, {theirs / seconds:.1f} times as long, estimates within {gap:.0e}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[500, 2000])
    parser.add_argument("--limit", type=int, default=65, help="CPU seconds for one run of iglm")
    parser.add_argument("--models", nargs="+", choices=FORMULAS, default=[*FORMULAS])
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    options = parser.parse_args()
    ours(population(200), FORMULAS["degrees"])  # loads the compiled code
    for n in options.sizes:
        net = population(n)
        for name in options.models:
            seconds, coef = ours(net, FORMULAS[name])
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            line = f"{n:>6} units, {name:<7}: tiewise {seconds:.2f} s, peak {peak:.0f} MB; "
            given = net, FORMULAS[name], options.limit, seconds, coef
            found = peer(options.rscript, *given) if options.rscript else "no Rscript"
            print(line + found, flush=True)


if __name__ == "__main__":
    main()

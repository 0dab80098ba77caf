"""Time ERGM sampling and fitting beside ergmx and R's ergm, whichever are installed.

    python benchmarks/fitting.py [sampler] [fits] [features] [precision] [startup] [--rscript PATH]

ergmx needs igraph. Run it with nothing else running: each ratio compares two timings made one after the other.
"""

import argparse
import importlib.util
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.sampling.sample import correlation_times

ergmx = importlib.import_module("ergmx") if importlib.util.find_spec("ergmx") else None


class Case(NamedTuple):
    data: str
    formula: str
    constraints: str | None = None
    hidden: float = 0.0  # the share of dyads to treat as unobserved

    @property
    def label(self):
        return f"{self.data}: {self.formula}" + f" | {self.constraints}" * bool(self.constraints)

    def network(self):
        net = tw.datasets.load(self.data)
        if not self.hidden:
            return net
        dyads = np.column_stack(np.triu_indices(net.n_nodes, 1))
        return net.with_unobserved(dyads[np.random.default_rng(0).random(len(dyads)) < self.hidden])


def gwesp(decay):
    return f"gwesp({decay}, fixed=TRUE)"


MODELS = [
    Case("flomarriage", f"edges + nodecov('wealth') + {gwesp(0.25)}"),
    Case("samplike", "edges + nodematch('group') + mutual"),
    Case("samplike", f"edges + nodematch('group') + mutual + idegree1.5 + {gwesp(0.5)}"),
    Case("zach", f"edges + absdiff('faction.id') + gwdegree(0.5, fixed=TRUE) + {gwesp(0.25)}"),
    Case("kapferer", f"edges + {gwesp(0.25)} + gwdsp(0.25, fixed=TRUE)"),
    Case("faux.desert.high", f"edges + mutual + absdiff('grade') + nodematch('sex') + {gwesp(0.1)}"),
    Case("faux.mesa.high", f"edges + nodematch('Grade') + nodematch('Race') + {gwesp(0.5)}"),
    Case("ecoli2", "edges + degree(2:5) + gwdegree(0.25, fixed=TRUE)"),
    Case(
        "faux.magnolia.high",
        f"edges + nodematch('Grade') + nodematch('Race') + nodematch('Sex') + {gwesp(0.25)}",
    ),
]
FEATURES = [
    Case("faux.mesa.high", "edges + nodematch('Grade') + gwesp"),
    Case("samplk3", "edges + mutual + nodematch('group')", "bd(maxout=4)"),
    Case("samplike", "mutual + nodematch('group')", "odegrees"),
    Case("zach", f"nodematch('club') + {gwesp(0.25)}", "degrees"),
    Case("faux.mesa.high", f"nodematch('Grade') + {gwesp(0.25)}", "edges"),
    Case("davis", "edges + b1star(2) + gwb2degree(1, fixed=TRUE)"),
    Case("faux.mesa.high", f"edges + nodematch('Grade') + {gwesp(0.25)}", hidden=0.05),
]
R_FIT = """
suppressMessages(library(ergm))
given <- commandArgs(TRUE)
nodes <- read.csv(file.path(given[1], "nodes.csv"))
ties <- as.matrix(read.csv(file.path(given[1], "ties.csv")))
net <- network.initialize(nrow(nodes), directed = as.logical(given[2]))
add.edges(net, ties[, 1], ties[, 2])
for (name in names(nodes)[-1]) set.vertex.attribute(net, name, nodes[[name]])
set.seed(1)
cat(system.time(suppressMessages(ergm(as.formula(paste("net ~", given[3])))))[["elapsed"]])
"""


def timed(call, *args, clock=time.perf_counter, **options):
    started = clock()
    return call(*args, **options), clock() - started


def our_fit(case, net, seed=1, **options):
    return tw.ergm(net, case.formula, constraints=case.constraints, seed=seed, progress=False, **options)


def their_fit(case, net):
    modes = {} if net.bipartite is None else {"bipartite": True}
    return ergmx.ergm(net.to_igraph(), case.formula, constraints=case.constraints, seed=1, **modes)


def r_seconds(rscript, case, net):
    """NaN if R does not fit the model within five minutes."""
    with tempfile.TemporaryDirectory() as folder:
        net.nodes.to_csv(Path(folder, "nodes.csv"), index=False)
        pd.DataFrame(net.ties + 1).to_csv(Path(folder, "ties.csv"), index=False)
        Path(folder, "fit.R").write_text(R_FIT)
        command = [rscript, Path(folder, "fit.R"), folder, str(net.directed), case.formula]
        try:
            return float(subprocess.run(command, capture_output=True, timeout=300, check=True).stdout)
        except subprocess.SubprocessError:
            return np.nan


def sampler_row(case, _):
    """Effective samples of the slowest statistic per CPU second, with the same spacing for both."""
    net = case.network()
    coef = our_fit(case, net, eval_loglik=False).coef.to_numpy()
    spacing = {"interval": net.n_edges * (1 if net.n_nodes < 30 else 4), "burnin": 200 * net.n_edges}
    nsim = min(100_000, 25_000_000 // spacing["interval"])

    def rate(simulate, graph, **options):
        draws, seconds = timed(
            simulate,
            graph,
            case.formula,
            coef,
            nsim,
            output="stats",
            seed=1,
            clock=time.process_time,
            **spacing,
            **options,
        )
        return nsim / correlation_times(np.asarray(draws)[None]).max() / seconds

    row = {"tiewise": rate(tw.simulate, net, progress=False, n_jobs=1)}
    if ergmx:
        row["ergmx"] = rate(ergmx.simulate, net.to_igraph())
        row["ratio"] = row["tiewise"] / row["ergmx"]
    return row


def fit_row(case, rscript):
    """Seconds for a default fit with its log-likelihood, on all cores; ours is the mean of three seeds."""
    net = case.network()
    our_fit(case, net, precision=0.5, eval_loglik=False)
    fits, seconds = zip(*(timed(our_fit, case, net, seed) for seed in range(3)), strict=True)
    row = {"tiewise": np.mean(seconds), "error": np.mean([fit.loglik_se for fit in fits])}
    if ergmx:
        try:
            theirs, row["ergmx"] = timed(their_fit, case, net)
        except ergmx.DegeneracyError, RuntimeError:
            return row
        row |= {"its error": theirs.loglik_se, "ratio": row["ergmx"] / row["tiewise"]}
    if rscript and case in MODELS:
        row["R"] = r_seconds(rscript, case, net)
    return row


def precision_row(case, _):
    """The spread over 20 seeds: of the coefficients in standard errors, and of the log-likelihood."""
    net = case.network()
    fits = [our_fit(case, net, seed) for seed in range(20)]
    se = np.mean([fit.se for fit in fits], axis=0)
    return {
        "coefficients": (np.std([fit.coef for fit in fits], axis=0, ddof=1) / se).max(),
        "stated": (np.mean([fit.mc_se for fit in fits], axis=0) / se).max(),
        "log-likelihood": np.std([fit.loglik for fit in fits], ddof=1),
        "its stated": np.mean([fit.loglik_se for fit in fits]),
    }


def startup():
    def seconds(code, cache):
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        return timed(subprocess.run, [sys.executable, "-c", code], env=environment, check=True)[1]

    def fit(case):
        return f"import tiewise as tw; tw.ergm(tw.datasets.load({case.data!r}), {case.formula!r}, seed=1)"

    with tempfile.TemporaryDirectory() as cache:
        imports = min(seconds("import numba, pandas, scipy.linalg", cache) for _ in range(3))
        first, later = seconds(fit(MODELS[6]), cache), seconds(fit(MODELS[2]), cache)
        seconds(fit(MODELS[-1]), cache)
    print(f"Importing numba, pandas and scipy.linalg: {imports:.2f} s")
    print(f"The first fit ever: {first:.1f} s, or {first / imports:.1f} times that")
    print(f"A new formula in a new process: {later:.2f} s, or {later / imports:.1f} times that")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"Peak memory of those and of a fit of {MODELS[-1].data}: {peak:.0f} MB")


TABLES = {
    "sampler": (sampler_row, MODELS),
    "fits": (fit_row, MODELS),
    "features": (fit_row, FEATURES),
    "precision": (precision_row, MODELS + FEATURES),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["sampler", "fits"], help=", ".join([*TABLES, "startup"]))
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has ergm")
    parser.add_argument("--data", help="only the models of this data set")
    given = parser.parse_args()
    print("Not found:", ", ".join(["ergmx"] * (not ergmx) + ["R"] * (not given.rscript)) or "no peer")
    # A child's peak memory starts from this process's, which the tables would raise.
    for part in sorted(given.parts, key=lambda part: part != "startup"):
        if part == "startup":
            startup()
            continue
        measure, cases = TABLES[part]
        print(f"\n{measure.__doc__}")
        ratios = []
        for case in [case for case in cases if given.data in (None, case.data)]:
            row = measure(case, given.rscript)
            ratios += [row["ratio"]] if "ratio" in row else []
            print(
                case.label,
                "\n   ",
                ", ".join(f"{name} {value:.3g}" for name, value in row.items()),
                flush=True,
            )
        if ratios:
            print(f"Geometric mean of the ratios: {geometric_mean(ratios):.1f}; least: {min(ratios):.1f}")


if __name__ == "__main__":
    main()

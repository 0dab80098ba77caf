"""Large networks: recovery, time and memory, beside ergmx and EstimNetDirected where they are found.

    python benchmarks/large.py sizes [--nodes 10000 100000 1000000]   simulate, fit and check known coefficients
    python benchmarks/large.py hubs [--nodes 100000]                  the same with heavy-tailed degrees
    python benchmarks/large.py ergmx [--nodes 10000]                  one default fit each
    python benchmarks/large.py proteins [--only yeast_ppi]            a verdict, and then the tapered fit
    python benchmarks/large.py estimnet --estimnet PATH               the yeast regulatory network

The last two read networks from the folder given by --shared.
"""

import argparse
import importlib.util
import io
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import lolog
import numpy as np
import pandas as pd
import stivala2023

import tiewise as tw
from tiewise.sampling.sample import variance_of_mean

QUIET = {"progress": False}
PROTEINS = "edges + gwdegree(log(2), fixed=TRUE) + gwesp(log(2), fixed=TRUE)"
REGULATION = ["AltInStars(2)", "AltOutStars(4.5)", "AltTwoPathsT(3)", "AltKTrianglesT(3)"]
# The published settings for this network: 2e8 proposals, of which the first twentieth is dropped.
ESTIMNET = """
useIFDsampler = True
useBorisenkoUpdate = True
learningRate = 0.001
samplerSteps = 1000
Ssteps = 100
EEsteps = 2000
EEinnerSteps = 100
outputAllSteps = True
arclistFile = network.net
thetaFilePrefix = theta
dzAFilePrefix = gaps
structParams = {%s}
"""


def timed(label, call, *args, **options):
    """The result or the estimation error, and the seconds on the clock."""
    wall, cpu = time.perf_counter(), time.process_time()
    try:
        outcome = call(*args, **options)
    except tw.EstimationError as error:
        outcome = error
    wall, peak = time.perf_counter() - wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{label}: {wall:.1f} s, {time.process_time() - cpu:.1f} CPU s; peak so far {peak:.0f} MB", flush=True
    )
    return outcome, wall


def simulated(n, hubs=False):
    """A network with about two ties a node, whose share of ties in triangles does not depend on its size."""
    rng = np.random.default_rng(0)
    x = np.log(1 + rng.pareto(1.7, n)) if hubs else rng.normal(size=n)
    nodes = pd.DataFrame({"id": np.arange(n), "group": rng.integers(5, size=n), "x": x})
    empty = tw.Network.from_edges(pd.DataFrame([(0, 1)]), nodes, directed=False)
    formula = f"edges + nodematch('group') + {'nodecov' if hubs else 'absdiff'}('x') + gwesp(0.5, fixed=TRUE)"
    coef = [np.log(0.5 / n), 1, 1, 0.3] if hubs else [np.log(3 / n), 1, -0.5, np.log(n / 20) / 3]
    (net,), _ = timed("simulate", tw.simulate, empty, formula, coef, seed=1, **QUIET)
    print(f"{n:,} nodes, {net.n_edges:,} ties, largest degree {np.bincount(net.ties.ravel()).max():,}")
    return net, formula, coef


def recover(given):
    for n in given.nodes or ([100_000] if given.part == "hubs" else [10_000, 100_000]):
        net, formula, coef = simulated(n, given.part == "hubs")
        fit, _ = timed("fit", tw.ergm, net, formula, seed=2, **QUIET)
        frame = fit.to_frame()[["coef", "se", "mc_se"]].assign(true=coef, z=(fit.coef - coef) / fit.se)
        print(f"{frame.round(4)}\n{fit.method}; log-likelihood {fit.loglik:.1f} ({fit.loglik_se:.1f})")
        gof, _ = timed("gof", fit.gof, nsim=given.nsim, seed=3, **QUIET)
        cells = gof.to_frame()
        print(f"Cells of the goodness of fit: {len(cells)}\n{cells.head(8)}\n")


def beside_ergmx(given):
    net, formula, _ = simulated((given.nodes or [10_000])[0])
    fit, ours = timed("tiewise", tw.ergm, net, formula, seed=2, **QUIET)
    print(fit.summary())
    if not importlib.util.find_spec("ergmx"):
        print("Not found: ergmx")
        return
    theirs, seconds = timed("ergmx", importlib.import_module("ergmx").ergm, net.to_igraph(), formula, seed=2)
    print(f"{theirs.summary()}\nRatio: {seconds / ours:.1f}")


def proteins(given):
    for name in given.only or ["yeast_ppi", "hippie_ppi"]:
        net = lolog.network(given.shared, name)
        print(timed(name, tw.ergm, net, PROTEINS, seed=1, **QUIET)[0])
        for terms in ["dependent", "all"]:
            options = {"taper_terms": terms, "eval_loglik": False, "seed": 1, **QUIET}
            fit, _ = timed(f"{terms} terms tapered", tw.tapered_ergm, net, PROTEINS, **options)
            print(fit)
            if isinstance(fit, tw.Fit):
                print(f"Largest t ratio in fresh chains: {lolog.t_ratio(fit, 200, 2, 2):.2f}", flush=True)
                break


def estimnet_trace(program, net):
    """Its coefficients after burning in, without that of the arcs, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        arcs = io.StringIO()
        np.savetxt(arcs, net.ties + 1, "%d")
        Path(folder, "network.net").write_text(f"*vertices {net.n_nodes}\n*arcs\n{arcs.getvalue()}")
        Path(folder, "config.txt").write_text(ESTIMNET % ", ".join(REGULATION))
        subprocess.run([program.resolve(), "config.txt"], cwd=folder, check=True, capture_output=True)
        trace = pd.read_csv(Path(folder, "theta_0.txt"), sep=r"\s+")
    kept = trace[trace["t"] > 10_000].filter(like="Alt")
    return kept.to_numpy(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime


def beside_estimnet(given):
    """The model is degenerate, so both programs give the coefficients that hold a steered chain at the data.

    Their precision is the Monte Carlo error of the worst coefficient, in the standard errors of a tapered fit.
    """
    net, formula = lolog.network(given.shared, "alon_yeast"), " + ".join(["edges", *REGULATION])
    options = {"estimate": "EE", "eval_loglik": False, "n_jobs": 1, **QUIET}
    runs = [timed("EE", tw.ergm, net, formula, seed=seed, **options) for seed in range(10)]
    fit, _ = timed("tapered EE", tw.tapered_ergm, net, formula, stivala2023.R, seed=1, **options)
    held, ours = pd.DataFrame([verdict.coef for verdict, _ in runs]), np.mean([took for _, took in runs])
    frame = pd.DataFrame({"tapered": fit.coef, "se": fit.se, "EE": held.mean(), "spread": held.std()})[1:]
    error = (frame["spread"] / frame["se"]).max()
    print(f"{runs[0][0]}\nEE: {ours:.1f} s a run, with an error of {error:.2f}")
    if given.estimnet:
        trace, seconds = estimnet_trace(given.estimnet, net)
        frame = frame.assign(theirs=trace.mean(axis=0), their_mc_se=variance_of_mean(trace[None]) ** 0.5)
        theirs = (frame["their_mc_se"] / frame["se"]).max()
        print(f"EstimNetDirected: {seconds:.1f} CPU s, with an error of {theirs:.2f}")
        print(
            f"Ratio: {seconds / ours:.1f}; at equal precision {seconds * theirs**2 / (ours * error**2):.1f}"
        )
    else:
        print("Not found: EstimNetDirected")
    print(frame.round(4))


PARTS = {
    "sizes": recover,
    "hubs": recover,
    "ergmx": beside_ergmx,
    "proteins": proteins,
    "estimnet": beside_estimnet,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--nodes", type=int, nargs="+")
    parser.add_argument("--nsim", type=int, default=20, help="draws for the goodness of fit")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--estimnet", type=Path, help="the EstimNetDirected program")
    parser.add_argument("--shared", type=Path, default=lolog.SHARED)
    arguments = parser.parse_args()
    # Compile, or read the cache, before any timing.
    tw.ergm(tw.datasets.load("samplike"), "edges + mutual", "EE", seed=1).gof(nsim=4)
    PARTS[arguments.part](arguments)

"""Temporal models and samples of networks, beside ergmx if it is installed.

    python benchmarks/temporal.py tergm        Form + Persist with gwesp, on s50
    python benchmarks/temporal.py mtergm       the stability model on s50; R's figure is on record
    python benchmarks/temporal.py btergm       alliances with continuous covariates, 1,000 resamples
    python benchmarks/temporal.py classrooms   500 simulated classrooms
    python benchmarks/temporal.py large        mtergm on three simulated waves of 1,000 nodes

The panels are read from the folder given by --shared. Times are CPU seconds on one core, with default settings.
"""

import argparse
import os
import resource
import time
from pathlib import Path

for variable in ("OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

import tiewise as tw  # noqa: E402
from tiewise.datasets.catalogue import folder_contents  # noqa: E402

SHARED = Path(__file__).resolve().parents[2] / "shared"
QUIET = {"seed": 1, "n_jobs": 1, "progress": False}
GWESP = "gwesp(0.25, fixed=TRUE)"
SEPARABLE = f"Form(~edges + mutual + {GWESP} + absdiff('drink')) + Persist(~edges + mutual + {GWESP})"
STABILITY = f"edges + mutual + {GWESP} + nodecov('drink') + absdiff('drink') + nodematch('smoke') + memory()"
ALLIANCES = (
    "edges + gwesp(0, fixed=TRUE) + edgecov('war') + nodecov('polity') + nodecov('cinc') + absdiff('polity')"
    " + absdiff('cinc') + edgecov('contig') + memory()"
)
LARGE = f"edges + mutual + {GWESP} + memory"
CLASSROOMS = f"N(~edges, lm=~log(n)) + N(~mutual + nodematch('sex') + {GWESP})"


def panel(shared, name, count):
    waves = []
    for number in range(1, count + 1):
        contents = folder_contents(shared / "data" / f"{name}_{number}")
        if not contents["directed"]:
            contents["covariates"] = {
                key: np.triu(m) + np.triu(m, 1).T for key, m in contents["covariates"].items()
            }
        waves.append(tw.Network.from_edges(**contents))
    return waves


def classrooms(count):
    rng, rooms = np.random.default_rng(1), []
    for size in rng.integers(15, 26, count):
        nodes = pd.DataFrame({"id": range(size), "sex": rng.choice(["f", "m"], size)})
        rooms.append(tw.Network.from_edges([(0, 1)], nodes, directed=True))
    return tw.simulate(
        rooms, CLASSROOMS, [-0.5, -1.0, 1.5, 0.8, 0.3], burnin=20_000 * count, interval=count, **QUIET
    )[0]


def large_panel(n):
    start = tw.simulate(tw.Network.from_edges([(0, 1)], range(n), True), "edges", [np.log(3 / n)], **QUIET)[0]
    return tw.forecast(start, LARGE, [np.log(1 / n) + 3.2, 2.0, 0.8, 3.5], 3, **QUIET)[0]


def timed(label, call):
    started = time.process_time()
    fit = call()
    seconds = time.process_time() - started
    print(f"{label}: {seconds:.2f} s", np.round([*dict(fit.coef).values()], 3), flush=True)
    return seconds


def beside(ours, theirs, networks, peers):
    seconds = timed("tiewise", ours)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    try:
        import ergmx
    except ImportError:
        peers = False
    if not peers:
        print("ergmx was not run.")
        return
    graphs = [net.to_igraph() for net in networks]
    for graph, net in zip(graphs, networks, strict=True):
        for name, matrix in net.covariates.items():
            graph[name] = np.array(matrix)
    print(f"tiewise is {timed('ergmx', lambda: theirs(ergmx, graphs)) / seconds:.1f} times as fast")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", choices=["tergm", "mtergm", "btergm", "classrooms", "large"])
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--count", type=int, help="of resamples, classrooms or nodes")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    given = parser.parse_args()
    # Compile, or read the cache, outside the timings.
    warm = f"Form(~edges + mutual + {GWESP} + absdiff('cloisterville') + nodematch('group'), lm=~0+.Time)"
    tw.tergm(
        tw.datasets.load("samplk"), f"{warm} + Persist(~edges)", eval_loglik=False, precision=0.2, **QUIET
    )
    if given.case == "tergm":
        waves = panel(given.shared, "s50", 3)
        beside(
            lambda: tw.tergm(waves, SEPARABLE, **QUIET),
            lambda x, g: x.tergm(g, SEPARABLE, seed=1),
            waves,
            given.peers,
        )
    elif given.case == "mtergm":
        waves = panel(given.shared, "s50", 3)
        seconds = timed("tiewise", lambda: tw.mtergm(waves, STABILITY, **QUIET))
        print(f"R's mtergm was not run. Its 74.6 s on record is {74.6 / seconds:.1f} times as long.")
    elif given.case == "large":
        waves = large_panel(given.count or 1000)
        print(f"ties: {[wave.n_edges for wave in waves]}")
        timed("tiewise", lambda: tw.mtergm(waves, LARGE, eval_loglik=False, **QUIET))
    elif given.case == "btergm":
        waves, count = panel(given.shared, "alliances", 20), given.count or 1000
        beside(
            lambda: tw.btergm(waves, ALLIANCES, count, **QUIET),
            lambda x, g: x.btergm(g, ALLIANCES, R=count, seed=1),
            waves,
            given.peers,
        )
    else:
        rooms = classrooms(given.count or 500)
        beside(
            lambda: tw.ergm(rooms, CLASSROOMS, **QUIET),
            lambda x, g: x.ergm(x.Networks(g), CLASSROOMS, seed=1),
            rooms,
            given.peers,
        )


if __name__ == "__main__":
    main()

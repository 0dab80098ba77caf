"""Local dependence at size: CPU seconds, and how well blocks and coefficients come back.

Run it with `python benchmarks/local.py --nodes 10000`. With `--peer`, ergmx's bigergm finds and fits
the blocks too, told their number. R's bigergm is not run.
"""

import argparse
import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.families.local.refits import misplaced_share

FORMULA = "edges + nodematch('x') + gwesp(0.5, fixed=TRUE)"
BLOCK_SIZE = 50
QUIET = {"seed": 1, "progress": False}


def timed(step: str, task: Callable[[], Any]) -> Any:
    start = time.process_time()
    result = task()
    print(f"{step}: {time.process_time() - start:.1f} s", flush=True)
    return result


def peer(net: tw.Network) -> None:
    import ergmx

    graph, known = net.to_igraph(), net.attribute("team").to_numpy()
    timed("ergmx, blocks given", lambda: ergmx.bigergm(graph, FORMULA, blocks=known, seed=1))
    fit = timed("ergmx, blocks found", lambda: ergmx.bigergm(graph, FORMULA, int(known.max()) + 1, seed=1))
    print(f"ergmx misplaced {misplaced_share(known, np.asarray(fit.blocks)):.1%} of the nodes")


def run(n: int, simulating: bool, with_peer: bool) -> None:
    rng, truth = np.random.default_rng(n), [-3, 0.5, 0.5, -np.log(1.3 * n), 0.5]
    nodes = pd.DataFrame(
        {"id": range(n), "team": rng.permutation(n) // BLOCK_SIZE, "x": rng.integers(2, size=n)}
    )
    empty = tw.Network.from_edges(np.zeros((0, 2), int), nodes, directed=False)
    print(f"\n{n:,} nodes in blocks of {BLOCK_SIZE}")
    net = timed("simulate", lambda: tw.simulate_local(empty, FORMULA, truth, blocks="team", **QUIET)[0])
    found = timed("find blocks", lambda: tw.find_blocks(net, **QUIET))["block"].to_numpy()
    misplaced = misplaced_share(nodes["team"].to_numpy(), found)
    print(f"{net.n_edges:,} ties; {found.max():,} blocks found; {misplaced:.1%} of the nodes misplaced")
    given = timed("fit, blocks given", lambda: tw.local_ergm(net, FORMULA, "team", **QUIET))
    fit = timed("fit, blocks found, no refits", lambda: tw.local_ergm(net, FORMULA, n_refits=0, **QUIET))
    if simulating:
        fit = timed("fit, blocks found, with its refits", lambda: tw.local_ergm(net, FORMULA, **QUIET))
    columns = {
        "given": given.coef,
        "se": given.se,
        "found": fit.coef,
        "corrected": fit.corrected,
        "its se": fit.se,
    }
    print(pd.DataFrame({"truth": truth, **columns}).round(4).to_string())
    if simulating:
        print("panels missed:", timed("gof", lambda: given.gof(**QUIET)).failed)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")
    if with_peer:
        peer(net)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[10_000])
    parser.add_argument("--quick", action="store_true", help="leave out the refits and gof")
    parser.add_argument("--peer", action="store_true")
    arguments = parser.parse_args()
    for count in arguments.nodes:
        run(count, not arguments.quick, arguments.peer)

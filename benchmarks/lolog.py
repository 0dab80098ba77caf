"""The LOLOG models of Stivala (2023), beside the published estimates and R's lolog.

    python benchmarks/lolog.py tables   Tables 3, 5, 7 and 9, each checked by fresh draws
    python benchmarks/lolog.py large    the two protein networks that the paper could not fit; --only picks one
    python benchmarks/lolog.py starts   the paper's formula on one of them, from starts far from the default ones
    python benchmarks/lolog.py peer     Table 3 in R's lolog, if Rscript has it; this takes ten minutes

The networks and published figures are read from the folder given by --shared. Times are CPU seconds on one core.
"""

import argparse
import json
import resource
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.datasets.catalogue import folder_contents

SHARED = Path(__file__).resolve().parents[2] / "shared"
PAPER = "edges + twoPath + triangles + gwdegree(0.2)"
LARGE = [
    ("yeast_ppi", PAPER, None),
    ("yeast_ppi", "edges + gwesp(0.25) + gwdegree(0.2)", None),
    ("hippie_ppi", PAPER, None),
    (
        "hippie_ppi",
        "edges + twoPath + gwdegree(0.2) + preferentialAttachment + sharedNbrs",
        "triangles + star(3)",
    ),
]
TABLE_3_IN_R = """
suppressMessages({library(network); library(lolog)})
folder <- commandArgs(TRUE)[1]
nodes <- read.csv(file.path(folder, "nodes.csv")); ties <- read.csv(file.path(folder, "edges.csv"))
net <- network.initialize(nrow(nodes), directed = TRUE)
net <- add.edges(net, match(ties[[1]], nodes$id), match(ties[[2]], nodes$id))
net %v% "self" <- nodes$self
set.seed(1)
took <- system.time(fit <- lolog(net ~ edges + twoPath + triangles + gwdegree(0.2, direction = "in") +
  gwdegree(0.2, direction = "out") + nodeCov("self") + nodeMatch("self"), verbose = FALSE))
print(summary(fit))
cat("R's lolog:", took[[1]] + took[[2]], "CPU seconds\\n")
"""


def network(shared: Path, name: str) -> tw.Network:
    return tw.Network.from_edges(**folder_contents(shared / "data" / name))


def warm_up() -> None:
    """Compile, or read the cache, outside the timings."""
    tw.lolog(tw.datasets.load("samplike"), "edges + mutual + twoPath + triangles", seed=1, progress=False)


def tables(shared: Path = SHARED, seed: int = 1, n_jobs: int | None = 1) -> pd.DataFrame:
    """One row a model. ``gap`` is the largest distance from a published estimate, in its standard errors, and
    ``t_ratio`` the largest from a statistic's mean over 1,000 fresh draws to its observed value, in their sd."""
    warm_up()
    rows = {}
    for case in json.loads((shared / "reference" / "stivala2023.json").read_text("utf-8"))["cases"]:
        if case["family"] != "lolog" or not case.get("runnable", True):
            continue
        net, start = network(shared, case["network"]), time.process_time()
        fit = tw.lolog(net, case["formula"], case.get("order"), seed=seed, n_jobs=n_jobs, progress=False)
        seconds = time.process_time() - start
        # The paper codes a logical as 1 and 2, which moves only the coefficient of edges.
        recoding = np.eye(fit.df)
        if "coef_edges_with_01_coding" in case:
            recoding[0, case["names"].index("nodecov.self")] = -2
        coef, se = recoding @ fit.coef, np.sqrt(np.diag(recoding @ fit.cov.to_numpy() @ recoding.T))
        rows[case["id"]] = {
            "network": case["network"],
            "seconds": seconds,
            "paper_minutes": case["reported_minutes"],
            "gap": np.abs((coef - case["coef"]) / case["se"]).max(),
            "least_se_ratio": (se / case["se"]).min(),
            "most_se_ratio": (se / case["se"]).max(),
            "t_ratio": t_ratio(fit, 1000, seed + 1, n_jobs),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def t_ratio(fit: tw.Fit, size: int, seed: int, n_jobs: int | None) -> float:
    checked = fit.diagnostics(size, gof=False, seed=seed, n_jobs=n_jobs, progress=False)
    return checked.to_frame()["t_ratio"].abs().max()


def large(shared: Path, seed: int, only: str) -> None:
    warm_up()
    for name, formula, auxiliary in (case for case in LARGE if case[0].startswith(only)):
        print(f"\n== {name}: {formula}")
        net, start = network(shared, name), time.process_time()
        try:
            outcome = tw.lolog(net, formula, auxiliary=auxiliary, seed=seed, n_jobs=1, progress=False)
        except tw.EstimationError as error:
            outcome = error
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{outcome}\n{seconds:.0f} CPU seconds; the process has peaked at {peak:.0f} MB", flush=True)
        if isinstance(outcome, tw.Fit):
            print(f"Largest t ratio in 200 fresh draws: {t_ratio(outcome, 200, seed + 1, 1):.2f}")


def starts(shared: Path, seed: int, only: str) -> None:
    """A negative twoPath keeps draws from exploding, so that triangles can have a large coefficient."""
    net, rows = network(shared, f"{only or 'yeast'}_ppi"), {}
    for slope, closure in ((-0.03, 4), (-0.1, 7), (-0.4, 12)):
        init = [np.log(net.n_edges / net.n_dyads), slope, closure, -1]
        try:
            print(tw.lolog(net, PAPER, init=init, max_iterations=20, seed=seed, n_jobs=1, progress=False))
        except tw.ConvergenceError as error:
            shares = error.statistics["simulated"] / error.statistics["observed"]
            rows[f"{slope}, {closure}"] = pd.concat({"coefficient": error.coef, "share of observed": shares})
    print(pd.DataFrame(rows).round(2).to_string())


def peer(shared: Path) -> None:
    rscript = shutil.which("Rscript")
    if not rscript or subprocess.run([rscript, "-e", "library(lolog)"], capture_output=True).returncode:
        print("R's lolog was not run: no Rscript on the path has it.")
        return
    subprocess.run([rscript, "-", shared / "data" / "alon_ecoli"], input=TABLE_3_IN_R, text=True, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["tables", "large", "starts", "peer"], nargs="?", default="tables")
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["yeast", "hippie"], default="")
    options = parser.parse_args()
    if not (options.shared / "data").is_dir():
        parser.error(f"{options.shared} holds no data folder. Give --shared.")
    if options.part == "tables":
        print(tables(options.shared, options.seed).round(2).to_string())
    elif options.part != "peer":
        {"large": large, "starts": starts}[options.part](options.shared, options.seed, options.only)
    else:
        peer(options.shared)

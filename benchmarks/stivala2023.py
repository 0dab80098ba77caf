"""The eleven reproducible models of Stivala (2023), arXiv:2312.06047, beside the published estimates.

    python benchmarks/stivala2023.py            Tables 2 to 9, tapered and LOLOG, from default starts
    python benchmarks/stivala2023.py --check    the same, and each tapered estimate checked by fresh chains
    python benchmarks/stivala2023.py large      the two tapered models that the paper could not fit
    python benchmarks/stivala2023.py condensed  the goodness of fit of Table 2, whose draws form a near-clique
    python benchmarks/stivala2023.py peer       Table 4, model 1, here and in ergmx; this takes several minutes

Tables 10 and 11 need coordinates that are not public. The networks and published figures are read from the
folder given by --shared. Times are CPU seconds on one core, without the log-likelihood.
"""

import argparse
import importlib.util
import json
import resource
import time
from pathlib import Path

import lolog
import pandas as pd

import tiewise as tw

# The paper's package printed an r above 3 for each model, but its sampler was at this limit.
R = 2 / 3**0.5
# How far from a published estimate ours may lie, in its standard errors. Those are not exact roots.
LIMITS = {"lolog": 0.75, "tapered": 1.5, "table2": 3, "table8_model2": 3}
LARGE = {
    "kaiser_celegans": "edges + gwidegree(0.2, fixed=TRUE) + gwodegree(0.2, fixed=TRUE) + ttriple + twopath",
    "hippie_ppi": "edges + gwdegree(0, fixed=TRUE) + triangle + twopath",
}


def cases(shared: Path) -> dict[str, dict]:
    published = json.loads((shared / "reference" / "stivala2023.json").read_text("utf-8"))["cases"]
    return {c["id"]: c for c in published if c["family"] == "tapered" and c.get("runnable", True)}


def timed(net: tw.Network, formula: str, seed: int) -> tuple[tw.Fit | tw.EstimationError, float]:
    options = {"eval_loglik": False, "seed": seed, "n_jobs": 1, "progress": False}
    tw.tapered_ergm(
        tw.datasets.load("samplike"), "edges + ttriple", **options
    )  # compiles, or reads the cache
    start = time.process_time()
    try:
        outcome = tw.tapered_ergm(net, formula, R, errors="information", **options)  # as in the paper
    except tw.EstimationError as error:
        outcome = error
    return outcome, time.process_time() - start


def tapered_row(shared: Path, case: dict, seed: int, check: bool) -> dict:
    fit, seconds = timed(lolog.network(shared, case["network"]), case["formula"], seed)
    row = {"network": case["network"], "seconds": seconds, "paper_minutes": case["reported_minutes"]}
    if not isinstance(fit, tw.Fit):
        print(f"\n{case['id']}: {fit}")
        return row
    published = pd.DataFrame({"published": case["coef"], "published_se": case["se"]}, case["names"])
    frame = fit.to_frame()[["coef", "se", "mc_se"]].join(published)
    print(f"\n{case['id']}, {seconds:.1f} s\n{frame.round(4)}", flush=True)
    ratios = frame["se"] / frame["published_se"]
    return row | {
        "gap": ((frame["coef"] - frame["published"]) / frame["published_se"]).abs().max(),
        "least_se_ratio": ratios.min(),
        "most_se_ratio": ratios.max(),
        "t_ratio": lolog.t_ratio(fit, 200, seed + 1, 1) if check else None,
    }


def tables(shared: Path, seed: int, check: bool, only: list[str] | None) -> None:
    chosen = {name: case for name, case in cases(shared).items() if not only or name in only}
    rows = {name: tapered_row(shared, case, seed, check) for name, case in chosen.items()}
    parts = [pd.DataFrame.from_dict(rows, orient="index").assign(family="tapered")]
    if not only or "lolog" in only:
        parts.append(lolog.tables(shared, seed).assign(family="lolog"))
    frame = pd.concat(parts).sort_index()
    frame["limit"] = [LIMITS.get(name, LIMITS[family]) for name, family in frame["family"].items()]
    frame["within"] = frame["gap"] <= frame["limit"]
    seconds, minutes = frame["seconds"].sum(), frame["paper_minutes"].sum()
    print(f"\n{frame.round(2).to_string()}")
    print("\ngap: the largest distance from a published estimate, in its standard errors.")
    print("t_ratio: the largest distance from a mean of fresh draws to the observed value, in their sd.")
    print(f"{len(frame)} models in {seconds:.0f} s, 1/{60 * minutes / seconds:.0f} of the paper's time.")


def large(shared: Path, seed: int, check: bool, only: list[str] | None) -> None:
    for name in only or LARGE:
        print(f"\n== {name}: {LARGE[name]}")
        outcome, seconds = timed(lolog.network(shared, name), LARGE[name], seed)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{outcome}\n{seconds:.0f} CPU seconds; the process has peaked at {peak:.0f} MB", flush=True)
        if check and isinstance(outcome, tw.Fit):
            print(f"Largest t ratio in fresh chains: {lolog.t_ratio(outcome, 200, seed + 1, 1):.2f}")


def condensed(shared: Path, seed: int) -> None:
    case = cases(shared)["table2"]
    fit, _ = timed(lolog.network(shared, case["network"]), case["formula"], seed)
    print(fit.gof("degree + espartners", 40, burnin=4_000_000, interval=200_000, seed=seed, progress=False))


def peer(shared: Path, seed: int) -> None:
    case = cases(shared)["table4_model1"]
    net = lolog.network(shared, case["network"])
    fit, seconds = timed(net, case["formula"], seed)
    print(f"{fit}\ntiewise: {seconds:.1f} CPU seconds", flush=True)
    if not importlib.util.find_spec("ergmx"):
        print("ergmx was not run: it is not installed.")
        return
    import ergmx

    graph, start = net.to_igraph(), time.process_time()
    theirs = ergmx.ergm_tapered(
        graph, case["formula"], r=R, taper_terms="dependent", eval_loglik=False, seed=seed
    )
    print(f"{theirs.summary()}\nergmx: {time.process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["tables", "large", "condensed", "peer"], nargs="?", default="tables")
    parser.add_argument("--shared", type=Path, default=lolog.SHARED)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--check", action="store_true", help="draw afresh at each tapered estimate")
    parser.add_argument("--only", nargs="+", help="some models, such as table4_model1, lolog or hippie_ppi")
    options = parser.parse_args()
    if not (options.shared / "data").is_dir():
        parser.error(f"{options.shared} holds no data folder. Give --shared.")
    if options.part in ("tables", "large"):
        {"tables": tables, "large": large}[options.part](
            options.shared, options.seed, options.check, options.only
        )
    else:
        {"condensed": condensed, "peer": peer}[options.part](options.shared, options.seed)

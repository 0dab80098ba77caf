"""Time the other calls that ergmx also has, on a small and a large network: python benchmarks/calls.py [WORD ...].

Each call runs with its defaults, until a second has passed or five times, and the quickest run counts. The peak is
of the memory that our call allocates. Words choose the calls whose names hold them.
"""

import importlib.util
import sys
import time
import tracemalloc
import warnings
from contextlib import suppress

import tiewise as tw

ergmx = importlib.import_module("ergmx") if importlib.util.find_spec("ergmx") else None

GWESP = "gwesp(0.25, fixed=TRUE)"
CASES = {
    "kapferer2": ("edges", f"edges + {GWESP}"),
    "faux.magnolia.high": (
        "edges + nodematch('Race') + absdiff('Grade')",
        f"edges + nodematch('Grade') + {GWESP}",
    ),
}


def calls(package, net, independent, dependent, coef, targets):
    quiet = {"seed": 1, **({"progress": False} if package is tw else {})}
    return {
        "summary_stats": lambda: package.summary_stats(net, f"{dependent} + triangle"),
        "independent fit": lambda: package.ergm(net, independent),
        "MPLE, Hessian errors": lambda: package.ergm(
            net, dependent, estimate="MPLE", **({"errors": "hessian"} if package is tw else {})
        ),
        "CD": lambda: package.ergm(net, dependent, estimate="CD", eval_loglik=False, **quiet),
        "simulate 1": lambda: package.simulate(net, dependent, coef, 1, **quiet),
        "simulate 100": lambda: package.simulate(net, dependent, coef, 100, **quiet),
        "san": lambda: package.san(net, dependent, targets, **quiet),
        "target_stats": lambda: package.ergm(
            net, dependent, target_stats=targets, eval_loglik=False, **quiet
        ),
        "degenerate verdict": lambda: package.ergm(net, "edges + triangle", **quiet),
    }


def seconds(call):
    times = []
    while len(times) < 5 and sum(times) < 1:
        started = time.perf_counter()
        with suppress(tw.EstimationError, (ergmx or tw).DegeneracyError):
            call()
        times.append(time.perf_counter() - started)
    return min(times)


def main(words):
    print("Not found:", "no peer" if ergmx else "ergmx")
    for name, (independent, dependent) in CASES.items():
        net = tw.datasets.load(name)
        coef = tw.ergm(net, dependent, eval_loglik=False, precision=0.2, seed=1, progress=False).coef.tolist()
        given = independent, dependent, coef, (1.1 * tw.summary_stats(net, dependent)).round().tolist()
        theirs = calls(ergmx, net.to_igraph(), *given) if ergmx else {}
        for label, call in calls(tw, net, *given).items():
            if words and not any(word in f"{name} {label}" for word in words):
                continue
            tracemalloc.start()
            seconds(call)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            ours, peer = seconds(call), seconds(theirs[label]) if ergmx else float("nan")
            row = f"{name:20}{label:22}{ours:9.4f} s {peak:6.1f} MB  ergmx {peer:9.4f} s"
            print(f"{row}  ratio {peer / ours:6.1f}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])

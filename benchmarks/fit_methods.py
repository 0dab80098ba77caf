"""Valued and tapered fits and their methods, on a small and a large network, beside ergmx if it is installed.

    python benchmarks/fit_methods.py [CASE ...]

Times are CPU seconds on one core, with default settings. ergmx gets --patience seconds for all the calls of a case.
"""

import argparse
import importlib.util
import multiprocessing
import os
import resource
import time

for variable in ("OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

import tiewise as tw  # noqa: E402

QUIET = {"seed": 1, "n_jobs": 1, "progress": False}
COUNTS, VALUED = "sum + nonzero + nodematch('group')", {"response": "count", "reference": "Poisson"}
PLAIN = "edges + nodematch('Grade') + triangle + kstar(2)"
CASES = {
    "valued-small": (COUNTS, 40),
    "valued-large": (COUNTS, 1000),
    "tapered-small": ("edges + triangle + kstar(2)", "kapferer"),
    "tapered-large": (PLAIN, "faux.magnolia.high"),
}


def truth(n: int) -> list[float]:
    return [0.2, np.log(3 / n), 0.3]


def network(source: int | str) -> tw.Network:
    if isinstance(source, str):
        return tw.datasets.load(source)
    nodes = pd.DataFrame({"id": range(source), "group": np.arange(source) % 3})
    return tw.simulate(tw.Network.from_edges([], nodes, False), COUNTS, truth(source), **VALUED, **QUIET)[0]


def calls(library, formula: str, source: int | str):
    """Each call by name. It is given the fit, once there is one."""
    net, ours = network(source), library is tw
    data, quiet = (net, QUIET) if ours else (net.to_igraph(), {"seed": 1})
    if isinstance(source, int):
        yield "summary_stats", lambda _: library.summary_stats(data, formula, response="count")
        yield "simulate 1", lambda _: library.simulate(data, formula, truth(source), **VALUED, **quiet)
        yield "fit", lambda _: library.ergm(data, formula, **VALUED, **quiet)
    else:
        family = tw.tapered_ergm if ours else library.ergm_tapered
        yield "fit", lambda _: family(data, formula, taper_terms="dependent", eval_loglik=False, **quiet)
    yield "simulate 100", lambda fit: fit.simulate(100, output="stats", **quiet)
    yield "gof", lambda fit: fit.gof(**quiet)
    yield "marginal_effects", lambda fit: fit.marginal_effects()
    yield "predict", lambda fit: fit.predict()


def run(name: str, case: tuple, patience: int, report) -> None:
    """In a process of its own, which the kernel ends when a peer's patience runs out."""
    library, fit = importlib.import_module(name), None
    if library is tw:
        # The first run loads the compiled code.
        for call, action in calls(tw, case[0], 40 if case[0] == COUNTS else "faux.mesa.high"):
            result = action(fit)
            fit = result if call == "fit" else fit
    steps = [*calls(library, *case)]
    if library is not tw:
        resource.setrlimit(resource.RLIMIT_CPU, [int(time.process_time()) + 1 + patience] * 2)
    for call, action in steps:
        report.put((call, "unfinished"))
        started = time.process_time()
        try:
            result = action(fit)
        except (AttributeError, NotImplementedError, ValueError, RuntimeError) as error:
            report.put((call, type(error).__name__))
            if call == "fit":
                return
            continue
        report.put((call, f"{time.process_time() - started:.3f}"))
        fit = result if call == "fit" else fit
    report.put(("peak MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024))


def timings(name: str, case: tuple, patience: int) -> dict[str, str]:
    context, found = multiprocessing.get_context("spawn"), {}
    report = context.SimpleQueue()
    process = context.Process(target=run, args=(name, case, patience, report))
    process.start()
    process.join()
    while not report.empty():
        found.update([report.get()])
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=[*CASES], help=", ".join(CASES))
    parser.add_argument("--patience", type=int, default=15)
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    names = ["tiewise", *["ergmx"] * bool(importlib.util.find_spec("ergmx"))]
    print("ergmx was not run: it is not installed.\n" * (len(names) == 1), end="")
    for case in given.cases:
        table = pd.DataFrame({name: timings(name, CASES[case], given.patience) for name in names})
        print(f"{case}: {CASES[case]}\n{table.fillna('').to_string()}\n", flush=True)

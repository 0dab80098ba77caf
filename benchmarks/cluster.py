"""What a Dask cluster of two local processes, and a checkpoint, add to a fit. Needs tiewise[cluster]."""

import _thread
import logging
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import joblib
from distributed import Client, LocalCluster

import tiewise as tw
from tiewise.sampling.runner import Runner

FORMULA = "edges + nodematch('Grade') + nodematch('Race') + gwesp(0.25, fixed=TRUE)"


def timed(work):
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def seconds_to_interrupt(net):
    threading.Timer(2, _thread.interrupt_main).start()
    started = time.perf_counter()
    with suppress(KeyboardInterrupt):
        tw.simulate(net, "edges + triangle", [-6, 0.1], burnin=10**12, interval=1, progress=False)
    return time.perf_counter() - started - 2


def main():
    net = tw.datasets.load("faux.magnolia.high")

    def fit(**options):
        return tw.ergm(net, FORMULA, seed=1, progress=False, **options)

    fit(precision=0.5, eval_loglik=False)
    here, seconds = timed(fit)
    print(f"threads: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fit.tiewise")
        print(f"with a checkpoint: {timed(lambda: fit(checkpoint=path))[1]:.2f} s")
    local = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )
    with local, Client(local), joblib.parallel_config(backend="dask"):
        fit(precision=0.5, eval_loglik=False)
        there, seconds = timed(fit)
        same = there.coef.equals(here.coef) and there.loglik == here.loglik
        print(f"cluster: {seconds:.2f} s; the same numbers: {same}")
        with Runner() as runner:
            trips = [timed(lambda: runner.spread(abs, range(4)))[1] for _ in range(20)]
        print(f"an empty batch of four tasks: {1000 * statistics.median(trips):.0f} ms")
        print(f"Ctrl-C answers in {seconds_to_interrupt(net):.2f} s")
        with Runner() as runner:
            print(f"the workers are free {timed(lambda: runner.spread(abs, range(4)))[1]:.2f} s later")


if __name__ == "__main__":
    main()

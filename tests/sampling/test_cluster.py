"""On a real Dask cluster of two processes."""

import _thread
import logging
import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest

import tiewise as tw
from tiewise.sampling import cluster, runner

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("error:Some work stays")

samplike = tw.datasets.load("samplike")
FORMULA = "edges + nodematch('group') + mutual + idegree1.5"
WEIGHT = 1.0
QUICK = {"seed": 1, "precision": 0.2, "eval_loglik": False}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as local,
        distributed.Client(local) as own,
    ):
        yield own


@pytest.fixture
def on_cluster(client, monkeypatch):
    """Calls a function under Dask, and checks that the workers ran tasks."""
    monkeypatch.setattr(runner, "SECONDS_TO_SEND", 0.001)
    client.wait_for_workers(2)

    def run(work):
        with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
            result = work()
        assert stream.data
        return result

    return run


def when_busy(client, action):
    """Act, from another thread, on the address of a worker that is running a task."""

    def watch():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            if busy := [address for address, keys in client.processing().items() if keys]:
                return action(busy[0])
            time.sleep(0.01)
        return None

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    return thread


def assert_same(fit, other):
    assert fit.coef.equals(other.coef)
    assert np.array_equal(fit.estimate.cov, other.estimate.cov)
    assert np.array_equal(fit.estimate.loglik, other.estimate.loglik, equal_nan=True)


def test_chains_and_bridges(on_cluster):
    def fit():
        return tw.ergm(samplike, FORMULA, seed=1)

    assert_same(on_cluster(fit), fit())


def test_bootstrap_replicates(on_cluster):
    def fit():
        return tw.ergm(samplike, "edges + mutual", "MPLE", errors="bootstrap", seed=1)

    assert_same(on_cluster(fit), fit())


def test_lolog_draws(on_cluster):
    def draws():
        return tw.simulate_lolog(samplike, "edges + triangles", [-1, 0.05], 200, "stats", seed=1)

    assert on_cluster(draws).equals(draws())


def test_candidates_and_their_folds(on_cluster):
    def both():
        fits = tw.fit_each(samplike, ["edges", "edges + mutual"], **QUICK)
        return fits, tw.hope(fits, folds=2, nsim=20, seed=1)

    (there, held_there), (here, held_here) = on_cluster(both), both()
    assert held_there.predictions.equals(held_here.predictions)
    assert_same(there["Model 2"], tw.ergm(samplike, "edges + mutual", **QUICK))
    # A fit that comes back is whole: its compiled program runs here.
    assert there["Model 2"].simulate(8, "stats", seed=2).equals(here["Model 2"].simulate(8, "stats", seed=2))


def test_users_terms_travel_as_they_were_compiled(on_cluster, monkeypatch):
    def fits():
        options = {**QUICK, "interval": 500}
        each = tw.fit_each(samplike, ["edges + returned"], **options)
        return tw.ergm(samplike, "edges + returned", **options), each["Model 1"]

    for weight in (1.0, 2.0):
        monkeypatch.setitem(globals(), "WEIGHT", weight)

        @tw.define_term(networks="directed")
        def returned(net, i, j):
            return WEIGHT * net.has_tie(j, i)

        here, _ = fits()
        monkeypatch.setitem(globals(), "WEIGHT", 5.0)
        for there in on_cluster(fits):
            assert_same(there, here)
        assert here.coef.iloc[1] == pytest.approx(2.32 / weight, abs=0.3)
        assert tw.terms.returned is returned


def test_errors_and_warnings_come_back(on_cluster):
    with pytest.warns(tw.DataWarning, match="Model 2 could not be fitted"):
        assert [*on_cluster(lambda: tw.fit_each(samplike, ["edges", "edges + density"]))] == ["Model 1"]
    with pytest.raises(tw.FormulaError, match="Did you mean 'edges'"):
        on_cluster(lambda: tw.fit_each(samplike, ["edges", "egdes"]))


def test_a_worker_is_killed_in_the_middle_of_a_fit(on_cluster, client):
    def fit():
        return tw.ergm(samplike, FORMULA, seed=1, eval_loglik=False, interval=5000, precision=0.2)

    pids = client.run(os.getpid)
    killer = when_busy(
        client, lambda address: os.kill(pids[address], getattr(signal, "SIGKILL", signal.SIGTERM))
    )
    assert_same(on_cluster(fit), fit())
    killer.join()
    client.wait_for_workers(2)
    assert len(set(pids.values()) - set(client.run(os.getpid).values())) == 1


def test_ctrl_c_stops_the_workers_too(on_cluster, client):
    """The chains asked for would run for days."""
    when_busy(client, lambda _: _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt):
        on_cluster(lambda: tw.simulate(samplike, "edges + mutual", [-1, 1], burnin=10**12, interval=1))
    for address in client.run(os.getpid):
        assert client.submit(cluster.is_chosen, workers=address, pure=False).result(timeout=60) is False

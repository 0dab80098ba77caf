"""Every family gives the same numbers when each task runs on a pickled copy of what it holds."""

import pickle
import threading

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest
from joblib.parallel import ThreadingBackend

import tiewise as tw
from tiewise.engine.program import ADDRESS, STEP
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.sampling import cluster, runner
from tiewise.sampling.runner import Runner
from tiewise.terms.base import vocabularies

load = tw.datasets.load
QUICK = {"seed": 1, "precision": 0.2}


class Copying(ThreadingBackend):
    """Threads that claim to share no memory."""

    supports_sharedmem = False


@pytest.fixture
def parcels(monkeypatch):
    """Sends even the shortest tasks, and lists them."""
    sent, work = [], cluster.work
    monkeypatch.setattr(runner, "SECONDS_TO_SEND", 0)
    monkeypatch.setattr(cluster, "PARCELS_PER_CORE", 2)
    monkeypatch.setattr(cluster, "work", lambda *parcel: sent.append(parcel) or work(*parcel))
    return sent


def elsewhere():
    # With one job, joblib runs each parcel at once, without its 10 ms between looks at the results.
    return joblib.parallel_config(backend=Copying(), n_jobs=1)


def numbers(fit):
    return [fit.coef, fit.estimate.cov, fit.estimate.loglik]


def ergm():
    fit = tw.ergm(load("samplike"), "edges + mutual + F(~ttriple, ~nodematch('group'))", **QUICK)
    return [
        *numbers(fit),
        fit.gof(nsim=12, seed=2).to_frame()["mean"],
        fit.predict(conditional=False, nsim=8, seed=3)["p"],
    ]


def curved_with_missing_dyads():
    net = load("faux.mesa.high")
    net = net.with_unobserved(net.ties[:5])
    return numbers(
        tw.ergm(net, "edges + nodematch('Grade') + gwesp(0.25, fixed=FALSE)", eval_loglik=False, **QUICK)
    )


def equilibrium():
    return numbers(tw.ergm(load("samplike"), "edges + mutual + idegree1.5", "EE", eval_loglik=False, **QUICK))


def constrained():
    return numbers(tw.ergm(load("samplike"), "mutual", constraints="odegrees", **QUICK))


def direct_draws():
    return [tw.simulate(load("flomarriage"), "edges + nodecov('wealth')", [-2, 0.01], 20, "stats", seed=1)]


def parametric_bootstrap():
    return numbers(tw.ergm(load("flomarriage"), "edges + triangle", "MPLE", errors="bootstrap", seed=1))


def contrastive():
    return numbers(tw.ergm(load("samplike"), "edges + mutual", "CD", **QUICK))


def valued():
    fit = tw.ergm(load("samplk_total"), "sum + mutual", response="nom", reference="Binomial(3)", **QUICK)
    return [*numbers(fit), fit.predict(conditional=False, nsim=8, seed=3)["expected"]]


def tapered():
    return numbers(tw.tapered_ergm(load("flomarriage"), "edges + kstar(2)", eval_loglik=False, **QUICK))


def pooled():
    fit = tw.ergm([load("samplike")] * 9, "edges + mutual", eval_loglik=False, n_jobs=2, **QUICK)
    return [*numbers(fit), fit.gof(nsim=8, seed=2, n_jobs=2).to_frame()["mean"]]


def temporal_bootstrap():
    return [tw.btergm(load("samplk"), "edges + mutual + memory", R=20, seed=1).estimate.replicates]


def growth():
    return numbers(tw.lolog(load("flomarriage"), "edges + triangles", **QUICK))


def joint():
    units = pd.DataFrame({"id": range(60), "village": np.arange(60) // 15})
    empty = tw.Network.from_edges(np.zeros((0, 2), int), units, directed=False)
    formula = "attribute_x + attribute_y + edges(mode='local') + spillover_xy"
    (net,) = tw.simulate_iglm(empty, formula, [-0.5, -0.6, -1.6, 0.2], neighborhood="village", seed=1)
    fit = tw.iglm(net, formula, x="x", y="y", neighborhood="village", seed=1)
    return [*numbers(fit), fit.predict(target="y", conditional=False, nsim=8, seed=2)["mean"]]


def local():
    fit = tw.local_ergm(load("samplike"), "edges + mutual", "group", eval_loglik=False, **QUICK)
    return [*numbers(fit), fit.simulate(8, "stats", seed=2)]


def held_out():
    fits = [
        tw.ergm(load("samplike"), formula, eval_loglik=False, **QUICK)
        for formula in ("edges", "edges + mutual")
    ]
    return [tw.hope(*fits, folds=2, nsim=8, seed=1).predictions[["Model 1", "Model 2"]]]


@pytest.mark.filterwarnings("error:Some work stays")
@pytest.mark.parametrize(
    "work",
    [
        ergm,
        pytest.param(curved_with_missing_dyads, marks=pytest.mark.slow),
        equilibrium,
        constrained,
        direct_draws,
        parametric_bootstrap,
        contrastive,
        valued,
        pytest.param(tapered, marks=pytest.mark.slow),
        pooled,
        temporal_bootstrap,
        growth,
        joint,
        local,
        held_out,
    ],
)
def test_copies_give_the_same_numbers(work, parcels):
    here = work()
    assert not parcels
    with elsewhere():
        there = work()
    assert parcels
    for own, other in zip(here, there, strict=True):
        np.testing.assert_array_equal(own, other)


def test_a_program_travels_without_its_addresses():
    model = Model.bind(load("flomarriage"), "edges + triangle")
    evaluator = Evaluator(model.net, model.blocks)
    rebuild, (kernels, steps, *rest) = evaluator.program.__reduce__()
    stale = steps.copy()
    stale[ADDRESS::STEP] = 1
    assert np.array_equal(rebuild(pickle.loads(pickle.dumps(kernels)), stale, *rest).steps, steps)


@pytest.mark.parametrize("family", [tw.ergm, tw.lolog])
def test_every_built_in_term_is_pickled_by_name(family):
    (term,) = family(load("flomarriage"), "edges").process.model.formula
    classes = [
        each for known in (term.found_in, *vocabularies()) for each in known.values() if each.is_built_in()
    ]
    assert pickle.loads(pickle.dumps(classes)) == classes


def test_a_users_term_is_the_same_after_a_round_trip():
    @tw.define_term(name="weighted_ends")
    def weighted(net, i, j, x, power=1.0):
        return (x[i] + x[j]) ** power

    assert cloudpickle.loads(cloudpickle.dumps(weighted)) is weighted is tw.terms.weighted_ends
    assert weighted.usage() == "weighted_ends(x, power=1)"


def test_a_task_with_a_lock_stays_here(parcels):
    lock, seen = threading.Lock(), []

    def add(item):
        with lock:
            seen.append(item)

    with elsewhere(), Runner() as own:
        own.spread(add, range(5))
    assert (sorted(seen), parcels) == ([0, 1, 2, 3, 4], [])


def test_a_task_that_cannot_be_pickled_stays_here_with_a_warning(parcels):
    unpicklable = (k for k in range(3))
    with elsewhere(), Runner() as own, pytest.warns(tw.DataWarning, match="stays on this machine.*generator"):
        assert own.spread(lambda item: unpicklable and item, range(3)) == [0, 1, 2]


def test_one_job_stays_here(parcels):
    with elsewhere(), Runner(1) as own:
        assert own.spread(abs, [-1, -2]) == [1, 2]
    assert not parcels


def test_the_first_error_in_order_is_raised():
    def fail(item):
        raise tw.DataError(f"item {item}")

    with (
        joblib.parallel_config(backend=Copying()),
        Runner(2) as own,
        pytest.raises(tw.DataError, match=r"^item 0$"),
    ):
        own.spread(fail, range(6))


def test_a_worker_with_other_code_refuses():
    with pytest.raises(tw.DataError, match="another version of tiewise"):
        cluster.work("call", "other digest", b"")

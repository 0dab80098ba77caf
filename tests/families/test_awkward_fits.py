"""Estimates that are infinite, do not exist, or that arithmetic could lose."""

import _thread
import signal
import threading

import numpy as np
import pandas as pd
import pytest

import tiewise as tw

MESA = tw.datasets.load("faux.mesa.high")
SAMPLIKE = tw.datasets.load("samplike")
FLORENCE = tw.datasets.load("flomarriage")
POPULARITY = "edges + nodematch('group') + mutual + idegree1.5 + gwesp(0.5, fixed=TRUE)"


def small(n, ties, directed=False, **attributes):
    nodes = pd.DataFrame({"id": range(1, n + 1), **attributes})
    return tw.Network.from_edges(pd.DataFrame(ties, columns=["a", "b"]), nodes, directed=directed)


def test_an_empty_cell_is_infinite_and_costs_no_degree_of_freedom():
    fit = tw.ergm(small(5, [(1, 2), (1, 4), (3, 5)], g=[*"aaabb"]), "edges + nodematch('g', diff=TRUE)")
    assert fit.coef.tolist() == pytest.approx([-0.693147, 0, -np.inf], abs=1e-6)
    assert fit.se.tolist() == pytest.approx([0.866025, 1.5, np.nan], abs=1e-6, nan_ok=True)
    assert (fit.loglik, fit.df) == (pytest.approx(-5.728628), 2)
    row = next(line for line in fit.summary().splitlines() if line.startswith("nodematch.g.b "))
    assert row.split() == ["nodematch.g.b", "-Inf"]
    assert "nodematch.g.b is -Inf: its cell is empty" in fit.summary()


@pytest.mark.parametrize(
    ("net", "term", "edges", "loglik"),
    [
        (small(6, [(1, 2), (2, 3), (3, 4), (4, 5), (5, 6)]), "triangle", -0.091878, -8.656864),
        (small(5, [(1, 2), (2, 3), (3, 4), (4, 5), (5, 1)], True), "mutual", -np.log(2), -15 * np.log(2)),
    ],
)
def test_an_infinite_dependent_term(net, term, edges, loglik):
    fit = tw.ergm(net, f"edges + {term}", seed=1)
    assert fit.coef.tolist() == pytest.approx([edges, -np.inf], abs=4 * fit.mc_se["edges"])
    assert fit.loglik == pytest.approx(loglik, abs=4 * fit.loglik_se)


@pytest.mark.parametrize("more", ["", " + kstar(2)"])
def test_a_combination_at_its_bound_is_refused_with_the_reason(more):
    net = small(6, [(1, 2), (2, 3), (4, 5)], g=[*"aaabbb"])
    with pytest.raises(
        tw.NoEstimateError, match=r"edges runs to -Inf, nodematch.g runs to \+Inf.*no tie joins"
    ):
        tw.ergm(net, "edges + nodematch('g')" + more)


@pytest.mark.parametrize("formula", ["edges", "edges + triangle"])
def test_empty_and_complete_networks(formula):
    assert (tw.ergm(small(6, []), formula).coef == -np.inf).all()
    complete = tw.ergm(small(6, [(i, j) for j in range(1, 7) for i in range(1, j)]), "edges")
    assert (complete.coef["edges"], complete.loglik) == (np.inf, 0)


def test_one_node_is_refused():
    with pytest.raises(tw.DataError, match="nothing to fit"):
        tw.ergm(small(1, []), "edges")


@pytest.mark.parametrize(
    ("formula", "relation"),
    [
        ("edges + nodematch('k')", "nodematch.k = edges"),
        ("edges + edges", "edges = edges"),
        ("edges + kstar(1)", r"kstar1 = 2 \* edges"),
        ("edges + nodefactor('Sex', levels=TRUE)", r"nodefactor.Sex.M = 2 \* edges - nodefactor.Sex.F"),
        ("edges + twopath + kstar(2)", "kstar2 = twopath"),
        ("edges + isolates + degree(0) + gwesp(0.5, fixed=TRUE)", "degree0 = isolates"),
    ],
)
def test_collinear_terms_are_refused_with_the_relation(formula, relation):
    with pytest.raises(tw.NoEstimateError, match=relation):
        tw.ergm(MESA.with_attributes(k=[1] * 205), formula)


def test_a_term_that_a_constraint_holds_constant_is_refused():
    with pytest.raises(tw.NoEstimateError, match=r"edges is not identified.*constraints allow"):
        tw.ergm(SAMPLIKE, "edges + mutual", constraints="odegrees")


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("estimate", ["MLE", "MPLE"])
def test_a_covariate_of_any_scale(scale, estimate):
    net = small(5, [(1, 2), (2, 4), (3, 5), (4, 5)], w=scale * np.arange(1, 6))
    fit = tw.ergm(net, "edges + nodecov('w')", estimate)
    assert (fit.coef * [1, scale]).tolist() == pytest.approx([-2.17145, 0.290236], rel=1e-5)
    assert fit.loglik == pytest.approx(-6.446248)
    assert " 0.0000 " not in fit.summary()


@pytest.mark.parametrize("expression", ["wealth * 1e8", "wealth * 1e-8", "wealth + 1.7e9"])
@pytest.mark.parametrize("estimate", ["MLE", "MPLE"])
def test_units_do_not_matter_in_a_dependent_model(expression, estimate):
    plain, scaled = (
        tw.ergm(FLORENCE, f"edges + nodecov(~{x}) + triangle", estimate, seed=1)
        for x in ("wealth", expression)
    )
    assert scaled.to_frame()["z"].iloc[1:].tolist() == pytest.approx(
        plain.to_frame()["z"].iloc[1:].tolist(), abs=0.2
    )
    assert scaled.loglik == pytest.approx(plain.loglik, abs=0.2)


@pytest.mark.parametrize("seed", range(10))
def test_a_bad_start_is_not_blamed_on_the_model(seed):
    fit = tw.ergm(SAMPLIKE, POPULARITY, seed=seed, eval_loglik=False)
    assert np.all(np.abs(fit.coef - [-5.03, 2.92, 1.40, 1.03, -0.55]) < 0.3 * fit.se)


def test_a_wild_start_is_backed_away_from():
    near, far = (
        tw.ergm(FLORENCE, "edges + triangle", init=init, seed=1) for init in (None, {"triangle": 30})
    )
    assert np.all(np.abs(near.coef - far.coef) < 0.15 * near.se)


def test_a_degenerate_model_names_the_runaway_term():
    with pytest.raises(tw.DegeneracyError, match="triangle") as caught:
        tw.ergm(MESA, "edges + triangle", seed=1)
    assert caught.value.statistics.loc["triangle", "observed"] == 62


def test_an_unconverged_fit_raises_and_can_go_on():
    with pytest.raises(tw.ConvergenceError, match="did not converge") as caught:
        tw.ergm(SAMPLIKE, POPULARITY, seed=1, max_iterations=2)
    fit = tw.ergm(SAMPLIKE, POPULARITY, seed=1, init=caught.value.coef, eval_loglik=False)
    assert fit.coef["mutual"] == pytest.approx(1.4, abs=0.1)


def test_an_infinite_offset_that_rules_out_the_data_is_refused():
    with pytest.raises(tw.DataError, match="rules out the observed network"):
        tw.ergm(SAMPLIKE, "edges + offset(mutual)", offset_coef=[-np.inf])


def test_a_decay_that_the_data_cannot_tell_gets_a_verdict():
    with pytest.raises(tw.NoEstimateError, match=r"gwesp.decay is not identified.*fixed=TRUE"):
        tw.ergm(FLORENCE, "edges + gwesp", seed=1)


def test_a_decay_on_a_ridge_is_not_called_degenerate():
    """No member of the club is an isolate, so the degree term's weight grows without end as its decay shrinks."""
    with pytest.raises(tw.NoEstimateError, match=r"gwdegree.decay is not identified"):
        tw.ergm(tw.datasets.load("zach"), "edges + gwdegree + gwesp", seed=1)


def test_one_seed_gives_one_result_on_any_number_of_cores():
    one, three = (tw.ergm(SAMPLIKE, POPULARITY, seed=5, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert (one.coef.tolist(), one.loglik) == (three.coef.tolist(), three.loglik)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_run_that_would_take_days(n_jobs, request):
    # A shell starts background jobs with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    tw.simulate(MESA, "edges + triangle", [-5, 0.1])
    before = set(threading.enumerate())
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        tw.simulate(MESA, "edges + triangle", [-5, 0.1], burnin=10**12, interval=1, n_jobs=n_jobs)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()

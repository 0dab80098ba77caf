from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tiewise as tw

MESA = tw.datasets.load("faux.mesa.high")
SAMPLIKE = tw.datasets.load("samplike")
HOMOPHILY = "edges + nodematch('Grade') + nodematch('Race')"
CLOSURE = f"{HOMOPHILY} + gwesp(0.5, fixed=TRUE)"


def noisy(fit, error):
    """As on a large network, with its log-likelihood one standard error off."""
    return replace(fit, estimate=replace(fit.estimate, loglik=fit.loglik + error, loglik_se=abs(error)))


def test_noisy_likelihoods_do_not_decide_a_test():
    net, base = tw.datasets.load("faux.magnolia.high"), "edges + nodematch('Grade')"
    small, large = (tw.ergm(net, formula) for formula in (base, f"{base} + nodefactor('Race', levels=1:2)"))
    exact = tw.compare(small, large).to_frame().loc[2]
    shown = tw.compare(noisy(small, -5), noisy(large, 5))
    assert (exact["test"], shown.to_frame().loc[2, "test"]) == ("likelihood ratio", "Wald")
    assert shown.to_frame().loc[2, "lr"] == pytest.approx(exact["lr"], rel=0.2)
    assert "Wald's" in str(shown)

    uniform, by_level = (tw.ergm(net, f"edges + nodematch('Sex', diff={each})") for each in (False, True))
    assert np.isnan(tw.compare(noisy(uniform, 20), noisy(by_level, 20)).to_frame().loc[2, "p"])


def test_a_comparison_of_nested_models_matches_published_figures():
    formulas = [HOMOPHILY, CLOSURE, f"{HOMOPHILY} + gwdegree(0.5, fixed=TRUE) + gwesp(0.5, fixed=TRUE)"]
    frame = tw.compare(*(tw.ergm(MESA, formula, seed=1) for formula in formulas)).to_frame()
    # The figures of ergmx 0.5.0, with their own Monte Carlo errors.
    errors = np.hypot(frame["loglik_se"], [0, 0.222, 0.186])
    assert np.all(np.abs(frame["loglik"] - [-965.330, -868.478, -865.203]) < 3 * errors + 1e-3)
    assert frame["df"].tolist() == [3, 4, 5]
    assert frame["lr_df"].tolist()[1:] == [1, 1]
    assert (frame["aic"].idxmin(), frame["bic"].idxmin()) == (3, 2)


@pytest.mark.parametrize(
    ("small", "large", "df"),
    [
        ("nodematch('Grade')", "nodematch('Grade', diff=TRUE)", 5),
        ("nodecov('Grade')", "nodefactor('Grade')", 4),
        ("nodematch('Grade')", "nodematch('Sex') + absdiff('Grade')", np.nan),
        ("nodematch('Grade', levels=1)", "nodematch('Grade', levels=2) + nodecov('Grade')", np.nan),
    ],
)
def test_nesting_goes_by_what_terms_count_and_not_by_their_names(small, large, df):
    frame = tw.compare(tw.ergm(MESA, f"edges + {small}"), tw.ergm(MESA, f"edges + {large}")).to_frame()
    assert frame.loc[2, "lr_df"] == pytest.approx(df, nan_ok=True)


@pytest.mark.parametrize(
    ("net", "options", "reason"),
    [
        (SAMPLIKE, {"estimate": "MPLE"}, "pseudo-likelihood"),
        (SAMPLIKE, {"eval_loglik": False}, "eval_loglik=True"),
        (SAMPLIKE, {"constraints": "bd(maxout=6)"}, "constraints"),
        (tw.datasets.load("samplk1"), {}, "another network"),
    ],
)
def test_comparisons_that_mean_nothing_are_refused(net, options, reason):
    with pytest.raises(tw.DataError, match=reason):
        tw.compare(tw.ergm(SAMPLIKE, "edges"), tw.ergm(net, "edges + mutual", seed=1, **options))


def test_the_path_can_be_given_more_points_and_draws():
    fit = tw.ergm(SAMPLIKE, "edges + nodematch('group') + mutual", bridges=16, bridge_samplesize=2048, seed=1)
    assert fit.loglik_se < 0.03
    assert fit.loglik == pytest.approx(-134.116630, abs=4 * fit.loglik_se + 0.005)


def test_default_draws_forget_the_start_and_each_other():
    fit = tw.ergm(MESA, CLOSURE, seed=1, eval_loglik=False)
    empty, observed = MESA.with_ties(MESA.ties[:0]), tw.summary_stats(MESA, CLOSURE)
    draws = tw.simulate(
        empty, CLOSURE, fit.coef[::-1].to_dict(), 300, "stats", monitor="triangle + edges", seed=1
    )
    assert list(draws) == [*observed.index, "triangle"]
    assert np.all(np.abs(draws[observed.index].mean() - observed) < 0.35 * draws[observed.index].std())
    assert abs(draws["edges"].autocorr()) < 0.25


def test_networks_and_statistics_are_the_same_draws():
    networks, draws = (
        tw.simulate(SAMPLIKE, "edges + mutual", [-1, 1], 7, out, seed=3) for out in ("network", "stats")
    )
    assert [tw.summary_stats(net, "edges + mutual").tolist() for net in networks] == draws.to_numpy().tolist()


def test_a_graph_of_another_library_is_taken_as_it_is():
    assert tw.ergm(nx.florentine_families_graph(), "edges").coef["edges"] == pytest.approx(np.log(20 / 85))


@pytest.fixture(scope="module")
def large():
    nodes = pd.DataFrame({"id": range(100_000), "group": np.arange(100_000) % 10})
    return tw.Network.from_edges(pd.DataFrame({"a": [0], "b": [1]}), nodes, directed=False)


def test_independent_dyads_are_drawn_and_fitted_past_32_bits(large):
    (net,) = tw.simulate(large, "edges + nodematch('group')", [-12, 2], seed=1)
    within = 10 * 10_000 * 9_999 / 2
    expected = within * expit(-10) + (large.n_dyads - within) * expit(-12)
    assert abs(net.n_edges - expected) < 4 * np.sqrt(expected)
    fit = tw.ergm(net, "edges + nodematch('group')")
    assert np.all(np.abs(fit.coef - [-12, 2]) < 4 * fit.se)
    assert fit.n_obs == 4_999_950_000


def test_burn_in_grows_with_the_network(large):
    nodes = large.subnetwork(range(10_000))
    draws = tw.simulate(nodes, "edges + triangle", [-9, 0], 4, "stats", seed=1)
    expected = nodes.n_dyads * expit(-9)
    assert np.all(np.abs(draws["edges"] - expected) < 4 * np.sqrt(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coef": [1]}, "needs 2"),
        ({"coef": {"edges": 1, "mutal": 1}}, "Did you mean 'mutual'"),
        ({"coef": [1, np.nan]}, "no value for mutual"),
        ({"nsim": 0}, "nsim"),
        ({"output": "graph"}, "output"),
        ({"seed": -1}, "seed"),
        ({"constraints": "bd(maxout=3)"}, r"bd: the observed network breaks maxout= at nodes 1 \(degree 6\)"),
        ({"constraints": "odegree"}, "Did you mean 'odegrees'"),
        ({"constraints": "b1degrees"}, "b1degrees: needs two-mode"),
        ({"constraints": "degrees + blocks('group', levels2=1)"}, "cannot be combined"),
        ({"constraints": "blockdiag('group')"}, "ties between blocks"),
        ({"constraints": "Dyads(fix=~mutual)"}, "dyad-independent"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.simulate(SAMPLIKE, "edges + mutual", **{"coef": [-1, 1], **options})

"""Local dependence: against enumeration, known blocks and coefficients, and each method of a fit."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import chisquare

import tiewise as tw
from tests.enumeration import Universe, network
from tiewise.families.local.refits import misplaced_share

FORMULA = "edges + nodematch('x') + gwesp(0.5, fixed=TRUE)"
QUIET = {"progress": False, "n_jobs": 1}


def truth(n):
    return [-2.3, 0.5, 0.4, -np.log(1.3 * n), 0.5]


@cache
def planted(count, size, directed=False):
    """Ids are not positions, and blocks are not runs of them."""
    rng, n = np.random.default_rng(count), count * size
    nodes = {"id": [f"n{k}" for k in range(n)], "g": rng.permutation(n) % count, "x": rng.integers(2, size=n)}
    base = tw.Network.from_edges([("n0", "n1")], pd.DataFrame(nodes), directed)
    return tw.simulate_local(base, FORMULA, truth(n), blocks="g", seed=1, **QUIET)[0]


@cache
def small_fit():
    return tw.local_ergm(planted(4, 15), FORMULA, "g", seed=1, **QUIET)


@cache
def tiny():
    """A block of four, one of a single node, and one of another. Statistics come from the adjacency matrices."""
    net = network(6, [(0, 2), (2, 3), (0, 3), (3, 5), (1, 2), (1, 4), (4, 5)]).with_attributes(b=[*"pqpprp"])
    universe, blocks, x = Universe(net), net.attribute("b").to_numpy(), net.attribute("x").to_numpy()
    inside = universe.y * (blocks[:, None] == blocks)
    across, paths = universe.y - inside, inside @ inside
    columns = [inside / 2, inside * paths / 6, across / 2, across * abs(x[:, None] - x) / 2]
    stats = np.column_stack([column.sum(axis=(1, 2)) for column in columns])
    universe.statistics = lambda _: stats
    return net, universe, stats


def test_the_fit_is_the_maximum_of_the_enumerated_likelihood():
    net, universe, _ = tiny()
    fit = tw.local_ergm(net, "edges + triangle", "b", "edges + absdiff('x')", seed=1, **QUIET)
    coef, se, loglik = universe.fit("")
    assert fit.n_obs == 15
    np.testing.assert_array_less(abs(fit.coef - coef), 4 * fit.mc_se + 1e-5)
    np.testing.assert_allclose(fit.se, se, rtol=0.1)
    assert fit.loglik == pytest.approx(loglik, abs=4 * fit.loglik_se)


def test_draws_follow_the_enumerated_distribution():
    (net, universe, stats), coef = tiny(), np.array([-0.5, 0.7, -0.3, -0.4])
    model = {"blocks": "b", "between": "edges + absdiff('x')", "seed": 1, "interval": 100, **QUIET}
    drawn = [
        universe.number(each) for each in tw.simulate_local(net, "edges + triangle", coef, 3000, **model)
    ]
    cells = pd.factorize(stats[:, 0] * 100 + stats[:, 1] * 10 + stats[:, 2].clip(1, 4))[0]
    expected = np.bincount(cells, universe.probabilities("", coef)) * len(drawn)
    assert chisquare(np.bincount(cells[drawn], minlength=len(expected)), expected).pvalue > 0.001
    frame = tw.simulate_local(net, "edges + triangle", coef, 3000, "stats", **model)
    gaps = frame.mean() - universe.probabilities("", coef) @ stats
    np.testing.assert_array_less(abs(gaps), 4 * frame.sem())


def test_predictions_are_the_enumerated_conditionals():
    net, universe, stats = tiny()
    fit = tw.local_ergm(net, "edges + triangle", "b", "edges + absdiff('x')", seed=1, **QUIET)
    bits = 1 << np.arange(15)
    expected = expit((stats[universe.observed | bits] - stats[universe.observed & ~bits]) @ fit.coef)
    np.testing.assert_allclose(fit.predict()["p"], expected)
    jointly = fit.predict_jointly([(0, 1), (0, 2)])["p"]
    np.testing.assert_allclose(jointly, np.outer(*([1 - p, p] for p in expected[:2])).ravel())


@pytest.mark.parametrize("count", [None, 20])
@pytest.mark.parametrize("directed", [False, True])
def test_planted_blocks_are_found(count, directed):
    net = planted(20, 30, directed)
    found = tw.find_blocks(net, count, seed=1)
    assert found.index.tolist() == net.ids.tolist()
    # Left to choose, the search may give a few nodes with hardly any ties a block of their own.
    assert (found["block"].value_counts() > 10).sum() == 20
    wrong = misplaced_share(net.attribute("g").to_numpy(), found["block"].to_numpy())
    assert wrong < 0.03
    if found["block"].nunique() == 20:  # the probabilities take the number of blocks as right
        assert wrong == pytest.approx(1 - found["probability"].mean(), abs=0.01)


def test_known_groups_are_found():
    for name, attribute, most_wrong in [("samplike", "group", 0), ("zach", "club", 2)]:
        net = tw.datasets.load(name)
        known, found = pd.factorize(net.attribute(attribute))[0], tw.find_blocks(net, seed=1)["block"]
        assert round(misplaced_share(known, found.to_numpy()) * net.n_nodes) <= most_wrong


@pytest.mark.parametrize("count", [2, 7, 40, 148])
def test_as_many_blocks_as_asked_for(count):
    found = tw.find_blocks(tw.datasets.load("faux.mesa.high"), count, seed=1)
    assert sorted(set(found["block"])) == [*range(1, count + 1)]
    assert found["probability"].between(0, 1).all()


@pytest.mark.parametrize("blocks", ["g", None])
def test_coefficients_are_recovered(blocks):
    fit = tw.local_ergm(planted(40, 30), FORMULA, blocks, estimate="MPLE", n_refits=4, seed=1, **QUIET)
    assert fit.estimate.errors == "jackknife over 40 blocks"
    np.testing.assert_array_less(abs(fit.corrected - truth(1200)), 3.5 * fit.se)
    if blocks is None:
        assert fit.corrected["Between~edges"] > fit.coef["Between~edges"]
        assert (fit.se.to_numpy()[:3] > fit.within.se.to_numpy()).all()


@pytest.mark.parametrize(("count", "size"), [(2, 30), (20, 4)], ids=["frozen", "hidden"])
def test_independent_dyads_give_the_two_densities(count, size):
    net = planted(count, size)
    inside = tw.summary_stats(net, "nodematch('g')").item(), count * size * (size - 1) / 2
    shares = [inside[0] / inside[1], (net.n_edges - inside[0]) / (net.n_dyads - inside[1])]
    fit, plain = tw.local_ergm(net, "edges", "g"), tw.ergm(net, "edges + nodematch('g')")
    np.testing.assert_allclose(fit.coef, logit(shares))
    assert tw.compare(fit, plain).to_frame()["delta_aic"].max() < 1e-6


def test_effects_are_averaged_over_their_own_side():
    fit = small_fit()
    dyads, effects = fit.predict(), fit.marginal_effects()
    ends = (fit.blocks["block"][dyads[end]].to_numpy() for end in ("source", "target"))
    slopes = (dyads["p"] * (1 - dyads["p"])).groupby(np.equal(*ends)).mean()
    expected = [fit.coef[name] * slopes[name.startswith("Within")] for name in effects.index]
    assert len(effects) == 3
    np.testing.assert_allclose(effects["ame"], expected)
    p = fit.probability({"Between~nodematch.x": [0, 1]})["p"]
    np.testing.assert_allclose(p, expit(fit.coef.iloc[3:].cumsum()))


def test_every_method_works_or_says_why_not(tmp_path):
    fit = small_fit()
    assert fit.diagnostics(200, seed=1, **QUIET).converged
    assert "model" not in fit.gof("degree + triangle", seed=1, **QUIET).failed
    drawn = fit.simulate(8, "stats", "edges", seed=1)
    assert (drawn["edges"] == drawn["Within~edges"] + drawn["Between~edges"]).all()
    assert fit.predict(node="n3", conditional=False, nsim=8)["p"].between(0, 1).all()
    assert len(fit.within.gof_by_network(nsim=20, seed=1).to_frame()) == 4 * 3
    assert "Within~gwesp" in str(tw.table(fit, scale="ame"))
    smaller = tw.local_ergm(fit.network, "edges + nodematch('x')", "g")
    assert tw.compare(smaller, fit).to_frame()["lr_df"].iloc[1] == 1
    with pytest.raises(tw.NotApplicableError, match=r"\.within"):
        tw.mediation(smaller, fit, "Within~nodematch.x")
    with pytest.raises(tw.NotApplicableError, match="held out"):
        tw.hope(fit)
    with pytest.raises(tw.DataError, match="one side only"):
        fit.moderation("Within~nodematch.x", "Between~nodematch.x")
    fit.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert repr(loaded) == repr(fit)
    assert loaded.simulate(2, seed=2) == fit.simulate(2, seed=2, n_jobs=1)


@pytest.mark.slow
def test_report():
    assert "Between~edges" in small_fit().report(nsim=8, **QUIET).html


@pytest.mark.slow
def test_sizes_curves_offsets_and_moderation():
    net = planted(20, 30).subnetwork([f"n{k}" for k in range(500)]).with_attributes(z=np.arange(500) % 2)
    formula = (
        "N(~edges, ~log(n)) + nodematch('x') * nodematch('z') + offset(degree(1)) + gwesp(0.5, fixed=FALSE)"
    )
    fit = tw.local_ergm(net, formula, "g", offset_coef=[0.1], eval_loglik=False, precision=0.2, seed=1)
    assert fit.coef["offset(Within~degree1)"] == 0.1
    assert fit.coef.index[-4:].str.startswith("Between~").all()
    assert "model" not in fit.gof("degree", nsim=40, seed=1).failed
    assert len(fit.moderation("Between~nodematch.x", "Between~nodematch.z").to_frame()) == 3


def test_found_blocks_compare_only_with_themselves(tmp_path):
    net = planted(4, 15).with_attributes(block=["taken"] * 60)
    fit = tw.local_ergm(net, "edges", 4, n_refits=3, seed=1)
    assert fit.network.attribute("block").tolist() == ["taken"] * 60
    fit.save(tmp_path / "fit.tiewise")
    pd.testing.assert_frame_equal(tw.load(tmp_path / "fit.tiewise").confint(), fit.confint())
    assert (
        len(tw.compare(fit, tw.local_ergm(fit.network, "edges + nodematch('x')", ".block")).to_frame()) == 2
    )
    with pytest.raises(tw.DataError, match="does not pay for them"):
        tw.compare(tw.ergm(net, "edges"), fit)
    with pytest.raises(tw.DataError, match="blocks differ"):
        tw.compare(tw.local_ergm(net, "edges", "x"), fit)


def test_a_stopped_fit_resumes_as_a_whole():
    with pytest.raises(tw.ConvergenceError, match=r"^Within blocks") as stopped:
        tw.local_ergm(planted(4, 15), FORMULA, "g", init={"Within~edges": -3.5}, max_iterations=1, seed=1)
    assert stopped.value.coef.index[0] == "Within~edges"
    np.testing.assert_allclose(tw.resume(eval_loglik=False).coef, small_fit().coef, atol=0.05)


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (None, ("edges", "nothing"), "no node attribute 'nothing'"),
        (None, ("edges", 1), "a number from 2 up"),
        (None, ("edges", [1, 2]), "with_attributes"),
        (None, ("edges", 100), "too few for 100 blocks"),
        (None, ("edges", "g", "edges + triangle"), "cannot hold triangle"),
        (None, ("edges + nodematch('g')", "g", "edges"), "^Within blocks"),
        ([0] * 60, ("edges", "b"), "all nodes in one block"),
        (range(60), ("edges", "b"), "a block of its own"),
        ([None, *range(59)], ("edges", "b"), "nodes n0 have no 'b'"),
    ],
)
def test_bad_input(change, arguments, message):
    net = planted(4, 15) if change is None else planted(4, 15).with_attributes(b=list(change))
    with pytest.raises(tw.TiewiseError, match=message):
        tw.local_ergm(net, *arguments)


def test_networks_without_blocks():
    with pytest.raises(tw.DataError, match="shows no blocks"):
        tw.local_ergm(tw.simulate(planted(20, 30), "edges", [-4.5], seed=1)[0], "edges", seed=1)
    with pytest.raises(tw.DataError, match="one-mode"):
        tw.find_blocks(tw.datasets.load("davis"))

"""One model over many networks."""

import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logit, logsumexp, softmax

import tiewise as tw
from tests.families.temporal.test_against_enumeration import every_network

QUIET = {"seed": 1, "n_jobs": 1}


def rooms(sizes, directed=False):
    return [tw.Network.from_edges([(0, 1)], range(size), directed) for size in sizes]


def test_nothing_leaks_between_networks(flomarriage):
    nets = [flomarriage, tw.datasets.load("molecule"), *rooms([3])]
    formula = "edges + isolates + dsp(0:1) + nsp(0) + triadcensus(0:3) + density + meandeg + Log(~edges)"
    expected = sum(tw.summary_stats(net, formula) for net in nets)
    pd.testing.assert_series_equal(tw.summary_stats(nets, formula), expected)
    sample = tw.simulate(nets, "edges + dsp(0)", [-1, 0.05], 3, **QUIET)
    counted = tw.simulate(nets, "edges + dsp(0)", [-1, 0.05], 3, "stats", monitor="isolates", **QUIET)
    for draw, (_, row) in zip(sample, counted.iterrows(), strict=True):
        assert (
            row.tolist() == sum(tw.summary_stats(net, "edges + dsp(0) + isolates") for net in draw).tolist()
        )


def test_memory_follows_the_networks_own_sizes():
    nets = rooms([400] * 50)
    tracemalloc.start()
    fit = tw.ergm(nets, "edges")
    fit.simulate(1, **QUIET)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.coef.item() == pytest.approx(logit(1 / 79_800))
    assert peak < 20_000**2 / 16


def test_the_linear_model(monks):
    nets = [*monks, monks[0].subnetwork(range(1, 11))]
    table = pd.DataFrame({"kind": [*"baab"], "x": [1.0, 2, 3, 5]}, [*"wxyz"])
    sample = tw.Networks(dict(zip("wxyz", nets, strict=True)), table[::-1])
    edges, n, b, x = (
        np.array([net.n_edges for net in nets]),
        np.array([18, 18, 18, 10]),
        table.kind == "b",
        table.x,
    )

    def found(arguments):
        return {
            name[2:-7]: value for name, value in tw.summary_stats(sample, f"N(~edges, {arguments})").items()
        }

    def expected(columns):
        return pytest.approx({name: (edges * column).sum() for name, column in columns.items()})

    assert found("lm=~log(n) + kind*x") == expected(
        {"1": 1, "log(n)": np.log(n), "kindb": b, "x": x, "kindb:x": b * x}
    )
    assert found("lm=~0 + kind") == expected({"kinda": ~b, "kindb": b})
    assert found("lm=~I(x^2) - 1, subset=~n > 10") == expected({"I(x^2)": x**2 * (n > 10)})
    fit = tw.ergm(sample, "N(~edges, lm=~0 + factor(.NetworkID))")
    np.testing.assert_allclose(fit.coef, logit(edges / (n * (n - 1))))


@pytest.mark.parametrize(
    ("arguments", "coef"),
    [
        ("~w, label='L'", {"L,1": -1.507041, "L,w": 0.004680}),
        ("~1 + offset(log(w))", {"1": -2.289176}),
        ("offset=~log(w)", {"1": -2.289176}),
        ("~g, contrasts=list(g='contr.sum')", {"1": -1.496210, "g1": -0.021910, "g2": 0.021809}),
        ("~g, contrasts=list(g='contr.helmert')", {"1": -1.496210, "g1": 0.021859, "g2": 0.000050}),
        ("~g, contrasts=list(g='contr.poly')", {"1": -1.496210, "g.L": 0.015564, "g.Q": -0.026710}),
        ("~g, contrasts=list(g='contr.SAS')", {"1": -1.496109, "gx": -0.022011, "gy": 0.021708}),
        (
            "~g, TRUE, 1, list(g=matrix(c(1,0,-1,0,1,-1), 3, 2))",
            {"1": -1.49621, "g1": -0.02191, "g2": 0.021809},
        ),
    ],
)
def test_labels_offsets_and_contrasts_give_the_fits_of_ergm_multi(monks, arguments, coef):
    fit = tw.ergm(tw.Networks(monks, {"w": [1, 2, 4], "g": [*"xyz"]}), f"N(~edges, {arguments})")
    assert fit.coef.to_dict() == pytest.approx({f"N({name})~edges": x for name, x in coef.items()}, abs=2e-6)


def test_an_offset_shifts_each_network_s_coefficients(monks, tmp_path):
    options = {"estimate": "MPLE", "errors": "hessian"}
    fit = tw.ergm(monks, "N(~edges + mutual, offset=c(1, 2, 3))", **options)
    np.testing.assert_allclose(fit.coef, [-4.374225, 0.514019], atol=1e-5)
    fit.save(tmp_path / "fit.tiewise")
    drawn = tw.load(tmp_path / "fit.tiewise").simulate(30, **QUIET)
    assert (np.diff(np.mean([[net.n_edges for net in draw] for draw in drawn], axis=0)) > 20).all()
    curved = "N(~Offset(~edges + mutual + ttriple, 0.1, 3), subset=c(FALSE, TRUE, TRUE){})"
    plain, shifted = (
        tw.ergm(monks, curved.format(more), **options).coef
        for more in ("", ", offset=matrix(1:2, 3, 2, TRUE)")
    )
    np.testing.assert_allclose(plain - shifted, [1, 2], atol=1e-5)


def test_graph_attributes_and_constant_node_attributes(flomarriage):
    graphs = [nx.path_graph(3), nx.path_graph(5)]
    graphs[0].graph["age"], graphs[1].graph["age"] = 1, 10
    assert tw.summary_stats(graphs, "N(~edges, ~0 + age)").item() == 42
    nets = [flomarriage.with_attributes(age=[age] * 16) for age in (1, 2)]
    assert tw.summary_stats(nets, "N(~edges, ~0 + age)").item() == 60


def test_copies_of_one_network(flomarriage):
    """They have its estimate, with the errors and the log-likelihood of that many times the data."""
    net = flomarriage.subnetwork([2, 3, 4, 7, 9, 11, 15])
    one, many = tw.ergm(net, "edges + triangle", "exact"), tw.ergm([net] * 9, "edges + triangle", **QUIET)
    assert (np.abs(many.coef - one.coef) < 0.12 * many.se).all()
    np.testing.assert_allclose(many.se, one.se / 3, rtol=0.08)
    assert abs(many.loglik - 9 * one.loglik) < 4 * many.loglik_se


@pytest.mark.parametrize("lm", ["", ", lm=~I(n > 5)"])
def test_a_shared_decay_against_enumeration(lm):
    formula = f"N(~edges) + N(~gwesp(0.3, fixed=FALSE){lm})"

    def counts(ys):
        """Of the ties with 0 to 4 shared partners."""
        return np.stack([(ys * (ys @ ys == k)).sum(axis=(-1, -2)) / 2 for k in range(5)], axis=-1)

    def typical(n, count):
        """Networks at evenly spaced quantiles of a model, so that the decay has an estimate."""
        ys = every_network(n, False)
        ys = ys[np.lexsort(counts(ys).T)]
        shares = softmax(counts(ys) @ (-1.6 + 0.7 * np.array([0, 1, 1.4, 1.56, 1.62]))).cumsum()
        picked = ys[np.searchsorted(shares, (np.arange(count) + 0.5) / count)]
        return [empty.with_ties(np.argwhere(np.triu(y))) for empty in rooms([n]) for y in picked]

    nets = typical(5, 10) + typical(6, 30)
    possible = {n: np.unique(counts(every_network(n, False)), axis=0, return_counts=True) for n in (5, 6)}
    seen = {
        n: counts(np.array([net.to_sparse().toarray() for net in nets if net.n_nodes == n])) for n in (5, 6)
    }

    def loss(theta):
        weights, total = np.exp(theta[-1]) * (1 - (1 - np.exp(-theta[-1])) ** np.arange(5)), 0
        for n, (rows, repeats) in possible.items():
            eta = theta[0] + (theta[1] + (theta[2] * (n > 5) if lm else 0)) * weights
            total += (logsumexp(rows @ eta, b=repeats) - seen[n] @ eta).sum()
        return total

    best = minimize(loss, np.full(3 + bool(lm), 0.5))
    fit = tw.ergm(nets, formula, precision=0.06, eval_loglik=False, **QUIET)
    assert fit.coef.index[-1] == "N(1)~gwesp.decay"
    assert (np.abs(fit.coef - best.x) < 0.25 * fit.se).all()


def test_an_odd_network_stands_out():
    [nets] = tw.simulate(rooms([12] * 30), "edges", [-1.5], **QUIET)
    nets[6] = tw.simulate(nets[6], "edges", [0], **QUIET)[0]
    checked = tw.ergm(nets, "edges").gof_by_network("edges + triangle", 200, **QUIET)
    frame = checked.to_frame().query("statistic == 'edges'").set_index("network")
    p = frame["observed"].mean() / 66
    np.testing.assert_allclose(frame["sd"].mean(), np.sqrt(66 * p * (1 - p)), rtol=0.05)
    assert frame["residual"].idxmax() == 7
    assert "7: triangle" in repr(checked)


def test_networks_without_dyads_and_constraints(flomarriage):
    lone = flomarriage.subnetwork([1])
    fit = tw.ergm([flomarriage, lone], "edges + triangle", "MPLE", errors="hessian")
    np.testing.assert_allclose(
        fit.coef, tw.ergm(flomarriage, "edges + triangle", "MPLE", errors="hessian").coef
    )
    for draw in tw.simulate([flomarriage, *rooms([5])], "triangle", [0.2], 3, constraints="edges", **QUIET):
        assert [net.n_edges for net in draw] == [20, 1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: tw.ergm(w[0], "N(~edges)"), "several networks"),
        (lambda w: tw.ergm(w, "N(~edges, lm=~size)"), "no attribute 'size'"),
        (lambda w: tw.ergm(w, "N(~edges, lm=~n^2)"), "inside I"),
        (lambda w: tw.ergm(w, "N(~edges, lm=~n)"), "linearly dependent"),
        (lambda w: tw.ergm(w, "N(~edges, subset=~n > 50)"), "TRUE for some"),
        (lambda w: tw.ergm(w, "N(~edges, weights=2)"), "must be 1"),
        (lambda w: tw.ergm(w, "N(~edges, offset=1:2)"), "2 values for 3 networks"),
        (lambda w: tw.ergm(w, "N(~edges, offset=-Inf)"), "finite numbers"),
        (lambda w: tw.ergm(w, "N(~edges, offset=matrix(1, 3, 2))"), "2 columns for 1"),
        (lambda w: tw.ergm(w, "N(~edges, ~n, contrasts=list(m='contr.sum'))"), "names factors of lm"),
        (lambda w: tw.ergm(w, "N(~edges, ~n, contrasts=list(n='contr.sum'))"), "holds numbers"),
        (
            lambda w: tw.ergm(w, "N(~edges, ~.NetworkID > 1, contrasts=list(`.NetworkID>1`='sum'))"),
            "is one of",
        ),
        (lambda w: tw.ergm(w, "edges + mutual", "exact"), "'MLE' or 'MPLE'"),
        (lambda w: tw.tapered_ergm(tw.Networks(w), "edges + mutual"), "takes one network"),
        (lambda w: tw.Networks(w, {"x": [1, 2]}), "2 rows for 3"),
        (lambda w: tw.ergm(tw.Networks(w, {"x": [1, None, 2]}), "N(~edges, ~x)"), "missing.*network 2"),
        (lambda w: tw.ergm([w[0], w[1].subnetwork(range(2, 9))], "sender"), "same statistics"),
    ],
)
def test_refusals(monks, call, words):
    with pytest.raises(tw.TiewiseError, match=words):
        call(monks)

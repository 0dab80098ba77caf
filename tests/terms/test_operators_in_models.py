"""Operators in chains and in fits."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit, softmax

import tiewise as tw
from tiewise import terms as t
from tiewise.model.model import Model

mesa, monks = map(tw.datasets.load, ["faux.mesa.high", "samplike"])


def tiny(n, directed=False, bipartite=None):
    net = tw.Network.from_edges([(0, n - 1)], range(n), directed, bipartite=bipartite)
    return net.with_attributes(g=[0, 1, 0, 0, 1, 0, 1][:n], x=[0.5, 1.5, 1, 2, 0.5, 1, 2][:n])


@pytest.mark.parametrize(
    ("net", "formula", "coef"),
    [
        (
            tiny(6),
            "edges + F(~triangle + isolates, ~absdiff('x') < 1.2) + nodecov('x'):nodematch('g')",
            [-1, 1, 0.5, 0.3],
        ),
        (
            tiny(6),
            "Log(~edges) + S(~Exp(~Sum(-0.5~kstar(2), 's')), ~g == 0) + Prod(c(~edges, ~isolates), 'p')",
            [-2, 1, 0.1],
        ),
        (tiny(6), "edges + S(~edges, (g == 1) ~ (g == 0)) + S(~absdiff('x'), ~x > 0.5)", [-1, 1, -1]),
        (tiny(6), "edges + Offset(~F(~triangle, ~nodematch('g')) + triangle, -Inf, 1)", [-0.5, 0.4]),
        (
            tiny(4, True),
            "edges + Symmetrize(~triangle + isolates) + Symmetrize(~kstar(2), 'strong')",
            [-1, 0.5, 1, 0.7],
        ),
        (tiny(4, True), "Symmetrize(~edges, 'upper') + Symmetrize(~nodematch('g'), 'lower')", [-1, 1]),
        (
            tiny(7, bipartite=3),
            "edges + Proj2(~nonzero + nodematch('g')) + F(~Proj1(~sum), ~nodecov('x') > 1.5)",
            [-1, 0.5, -0.5, 0.4],
        ),
    ],
    ids=range(7),
)
def test_draws_match_enumeration(net, formula, coef):
    table = tw.all_stats(net, formula)
    counts, rows = table.pop("networks").to_numpy(), table.to_numpy()
    canonical = Model.bind(net, formula).at(np.array(coef, float)).coef.clip(min=-1e9)
    chances = softmax(rows @ canonical + np.log(counts))
    mean = chances @ rows
    # The draws are nearly independent, so five standard errors leave room for what dependence remains.
    margin = 5 * np.sqrt(chances @ (rows - mean) ** 2 / 10_000)
    draws = tw.simulate(net, formula, coef, 10_000, "stats", seed=1)
    assert (np.abs(draws.mean().to_numpy() - mean) <= margin + 1e-12).all()


def same_fit(a, b):
    assert a.coef.to_numpy() == pytest.approx(b.coef.to_numpy(), abs=1e-5)
    assert a.se.to_numpy() == pytest.approx(b.se.to_numpy(), rel=1e-4)
    assert (a.loglik, a.df, a.method) == (pytest.approx(b.loglik), b.df, b.method)


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("F(~edges, ~nodematch('Grade'))", "nodematch('Grade')"),
        ("S(~edges, ~Grade == 7)", "nodematch('Grade', levels=1)"),
        ("S(~edges, (Sex == 'M') ~ (Sex == 'F'))", "nodemix('Sex', levels2=2)"),
        ("nodematch('Sex'):nodematch('Grade')", "nodematch(c('Sex', 'Grade'))"),
        ("Sum('sum'~nodematch('Grade', diff=TRUE), 's')", "nodematch('Grade')"),
        ("Curve(~nodematch('Grade', diff=TRUE), 'same', 'rep')", "nodematch('Grade')"),
        ("Curve(~absdiff('Grade') + nodecov('Grade'), 'b', function(x, n) x * c(1, 0))", "absdiff('Grade')"),
        (
            "Curve(~nodefactor('Grade'), 'slope', function(x, n, ...) x * seq_len(n), rbind(1:5))",
            "nodecov(~Grade - 7)",
        ),
        (
            "Curve(~nodefactor('Grade'), 'slope', function(x, cov, ...) x * cov, cov=1:5)",
            "nodecov(~Grade - 7)",
        ),
    ],
)
def test_operators_on_independent_terms_fit_exactly_and_by_class(formula, plain):
    same_fit(tw.ergm(mesa, f"edges + {formula}"), tw.ergm(mesa, f"edges + {plain}"))
    assert all(block.keys is not None for block in Model.bind(mesa, formula).blocks)


@pytest.mark.parametrize(
    ("inline", "given", "coef"),
    [
        (
            "Offset(~nodefactor('Race'), c(-1, 0.5), c(3, 1))",
            "offset(nodefactor('Race'), c(1, 3))",
            [0.5, -1],
        ),
        (
            "Offset(~nodematch('Race', levels='Black'), -Inf)",
            "offset(nodematch('Race', levels='Black'))",
            -np.inf,
        ),
        ("Curve(~nodematch('Sex'), NULL, 0.3)", "offset(nodematch('Sex'))", 0.3),
    ],
)
def test_inline_offsets_equal_given_ones(inline, given, coef):
    a, b = tw.ergm(mesa, f"edges + {inline}"), tw.ergm(mesa, f"edges + {given}", offset_coef=coef)
    assert a.to_frame().to_numpy() == pytest.approx(b.to_frame()[b.free].to_numpy())
    assert (a.loglik, a.bic) == pytest.approx((b.loglik, b.bic))
    assert "edges" in str(a.summary())


def test_an_inline_offset_that_forbids_an_observed_tie_is_refused():
    with pytest.raises(tw.DataError, match=r"-inf of nodematch\.Sex rules out the observed network, at 132"):
        tw.ergm(mesa, "edges + Offset(~nodematch('Sex'), -Inf)")


GAPS = "For(~F(~edges, ~absdiff('Grade') == k), k=0:5)"


@pytest.mark.parametrize(
    "term",
    [
        f"Parametrise(~{GAPS}, c('near', 'rate'), function(x, n) x[1] * exp(-x[2] * (0:(n - 1))))",
        t.Parametrise(
            GAPS, ["near", "rate"], lambda x, n: x[0] * np.exp(-x[1] * np.arange(n)), minpar=[-np.inf, 0]
        ),
    ],
    ids=["text", "callable"],
)
def test_a_non_linear_map_reaches_the_maximum(term):
    grade, upper = mesa.attribute("Grade").to_numpy(), np.triu_indices(mesa.n_nodes, 1)
    gaps, signs = abs(grade[:, None] - grade)[upper], 2 * mesa.to_sparse().toarray()[upper] - 1
    plain = minimize(
        lambda x: -log_expit(signs * (x[0] + x[1] * np.exp(-x[2] * gaps))).sum(), [-6, 3, 1], jac="3-point"
    )
    fit = tw.ergm(mesa, t.edges() + t.I(term))
    assert [*fit.coef, fit.loglik] == pytest.approx([*plain.x, -plain.fun], abs=1e-4)


@pytest.mark.parametrize(
    "wrapped",
    [
        "F(~gwesp(), ~edges)",
        "S(~Label(~gwesp(), 'a'), ~Grade > 0)",
        "Sum(list(0.25~gwesp(), 0.75~gwesp()), 's')",
        "Curve(~gwesp(), c('weight', 'decay'), 'rep')",
    ],
)
def test_a_free_decay_inside_an_operator(wrapped):
    a, b = (tw.ergm(mesa, f"edges + {term}", "MPLE", errors="hessian") for term in (wrapped, "gwesp()"))
    same_fit(a, b)


def test_a_held_decay_is_a_fixed_one():
    terms = ("Offset(~gwesp(), 0.25, 'gwesp.decay')", "gwesp(0.25, fixed=TRUE)")
    same_fit(*(tw.ergm(mesa, f"edges + {term}", "MPLE", errors="hessian") for term in terms))


@pytest.mark.parametrize(
    "formula",
    [
        "edges + Symmetrize(~edges, 'strong')",
        "Curve(~edges + mutual, c('a', 'b'), function(x, n) c(x[1], x[2]))",
        "edges + Offset(~mutual + ttriple, 0, 2)",
    ],
)
def test_monte_carlo_fits_reach_the_closed_form(formula):
    """Of the monks' 153 pairs, 28 are mutual and 32 have one tie."""
    one_way = np.log(32 / 2 / 93)
    fit = tw.ergm(monks, formula, seed=1)
    assert (np.abs(fit.coef - [one_way, np.log(28 / 93) - 2 * one_way]) < 4 * fit.mc_se + 1e-3).all()
    loglik = 28 * np.log(28 / 153) + 32 * np.log(16 / 153) + 93 * np.log(93 / 153)
    assert fit.loglik == pytest.approx(loglik, abs=4 * fit.loglik_se + 0.01)

"""Each kind of move draws every network with its exact probability."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import tiewise as tw
from tests.enumeration import Universe, network
from tiewise.engine import graph
from tiewise.model import evaluator
from tiewise.sampling import moves, sampler

UNDIRECTED = network(5, [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
SIX = network(6, [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (1, 4)])
DIRECTED = network(4, [(0, 1), (1, 2), (2, 0), (3, 0), (0, 3)], directed=True)
CYCLE = network(4, [(0, 1), (1, 2), (2, 0), (3, 0), (3, 1), (3, 2)], directed=True)
TWO_MODE = network(6, [(0, 3), (0, 4), (1, 4), (2, 4), (2, 5)], bipartite=3)
MODELS = {
    "undirected": (
        "edges + nodematch('g') + absdiff('x') + gwesp(0.5, fixed=TRUE) + kstar(2)",
        [-0.5, 0.8, -0.3, 0.5, -0.2],
    ),
    "directed": ("edges + nodecov('x') + mutual + ttriple + idegree1.5", [-1.0, 0.3, 1.2, 0.4, -0.2]),
    "two-mode": ("edges + absdiff('x') + nodematch('g') + kstar(2)", [-0.3, -0.4, 0.7, 0.3]),
}


def model_of(net):
    return MODELS["two-mode" if net.bipartite else "directed" if net.directed else "undirected"]


def assert_exact(net, allowed=lambda universe: True, coef=None, model=None, nsim=6000, **options):
    """A chi-square test over whole networks, with the rare ones pooled."""
    universe, (formula, finite) = Universe(net), model or model_of(net)
    expected = nsim * universe.probabilities(formula, finite, allowed(universe))
    draws = tw.simulate(net, formula, coef or finite, nsim, seed=1, n_jobs=1, **{"interval": 150, **options})
    counts = np.bincount([universe.number(draw) for draw in draws], minlength=len(expected))
    assert not counts[expected == 0].any()
    order = np.argsort(expected)[(expected == 0).sum() :]
    pools = np.unique((expected[order].cumsum() - 1e-9) // 25, return_inverse=True)[1]
    seen, wanted = np.bincount(pools, counts[order]), np.bincount(pools, expected[order])
    assert len(wanted) > 1
    assert chi2.sf(((seen - wanted) ** 2 / wanted).sum(), len(wanted) - 1) > 1e-4


def use_guesses(monkeypatch, shares):
    monkeypatch.setattr(moves, "SWEEP_SPARSITY", 0)

    def choose_move(plan, target, _, n_ties):
        return moves.choose_move(plan, target, np.array(shares, float), n_ties)

    monkeypatch.setattr(sampler, "choose_move", choose_move)


@pytest.mark.parametrize("net", [UNDIRECTED, DIRECTED, TWO_MODE])
def test_sweeps(net):
    assert_exact(net)


@pytest.mark.parametrize(
    ("net", "shares"),
    [
        (UNDIRECTED, [1, 0, 0, 0]),
        (UNDIRECTED, [0.3, 0.7, 0, 0]),
        (UNDIRECTED, [0.3, 0, 0, 0.7]),
        (DIRECTED, [1, 0, 0, 0]),
        (DIRECTED, [0.3, 0.7, 0, 0]),
        (DIRECTED, [0.3, 0, 0.7, 0]),
        (DIRECTED, [0.3, 0, 0, 0.7]),
        (TWO_MODE, [0.3, 0, 0, 0.7]),
    ],
)
def test_each_kind_of_guess(monkeypatch, net, shares):
    use_guesses(monkeypatch, shares)
    assert_exact(net)


@pytest.mark.parametrize("net", [UNDIRECTED, DIRECTED])
def test_as_in_a_large_network(monkeypatch, net):
    """No bit rows, and a covariate that is not folded but only guides the guesses, in two bands."""
    monkeypatch.setattr(evaluator, "MOST_BANDS", 2)
    monkeypatch.setattr(graph, "MOST_NODES_WITH_BIT_ROWS", 0)
    monkeypatch.setattr(evaluator, "MOST_CELLS", (net.n_nodes - 1) ** 2)
    use_guesses(monkeypatch, [0.3, 0.4, 0.15 * net.directed, 0.3 - 0.15 * net.directed])
    assert_exact(net)


@pytest.mark.parametrize("constraints", [None, "edges"])
@pytest.mark.parametrize("net", [UNDIRECTED, DIRECTED, TWO_MODE])
def test_dyads_that_a_sparse_covariate_favours(monkeypatch, net, constraints):
    monkeypatch.setattr(evaluator, "MOST_CELLS", 9)
    use_guesses(monkeypatch, [0.7, 0, 0, 0.3])
    net = net.with_covariates(before=net.with_ties(net.ties[1:4]))
    stars = "idegree1.5" if net.directed else "kstar(2)"
    model = (f"edges + nodematch('g') + edgecov('before') + {stars}", [-1.2, 0.5, 2.0, 0.1])
    allowed = edges if constraints else lambda universe: True
    assert_exact(net, allowed, model=model, constraints=constraints, nsim=3000)


@pytest.mark.parametrize("most_cells", [4, 1000])
@pytest.mark.parametrize("net", [UNDIRECTED, DIRECTED, TWO_MODE])
def test_independent_dyads_are_drawn_directly(monkeypatch, net, most_cells):
    monkeypatch.setattr(evaluator, "MOST_CELLS", most_cells)
    assert_exact(
        net, model=("edges + nodematch('g') + absdiff('x')", [-0.5, 1.0, -0.4]), nsim=3000, interval=1
    )


@pytest.mark.parametrize("term", ["triangle", "degree(1)", "isolates", "nodematch('g')"])
def test_an_infinite_coefficient_forbids_and_all_the_rest_is_reached(term):
    model = (f"edges + kstar(2) + {term}", [-0.6, 0.1, 0])
    assert_exact(UNDIRECTED, lambda u: u.statistic(term) == 0, [-0.6, 0.1, -np.inf], model, nsim=3000)


def same_group(universe):
    g = universe.net.attribute("g").to_numpy()
    return g[:, None] == g


def at(universe, *dyads):
    mask = np.zeros(universe.y.shape[1:], bool)
    mask[*np.array(dyads).T] = True
    return mask if universe.net.directed else mask | mask.T


def edges(u):
    return u.same(u.out.sum(axis=1))


def degrees(u):
    return u.same(u.out) & u.same(u.into)


def distribution(u, values):
    return u.same(np.sort(values))


CONSTRAINED = [
    (UNDIRECTED, "edges", edges),
    (DIRECTED, "edges", edges),
    (TWO_MODE, "edges", edges),
    (SIX, "degrees", degrees),
    (DIRECTED, "degrees", degrees),
    (CYCLE, "degrees", degrees),
    (TWO_MODE, "b1degrees + b2degrees", degrees),
    (DIRECTED, "odegrees", lambda u: u.same(u.out)),
    (DIRECTED, "idegrees", lambda u: u.same(u.into)),
    (TWO_MODE, "b1degrees", lambda u: u.same(u.out[:, :3])),
    (TWO_MODE, "b2degrees", lambda u: u.same(u.out[:, 3:])),
    (UNDIRECTED, "degreedist", lambda u: distribution(u, u.out)),
    (DIRECTED, "idegreedist", lambda u: distribution(u, u.into)),
    (DIRECTED, "odegreedist", lambda u: distribution(u, u.out)),
    (DIRECTED, "degreedist", lambda u: distribution(u, u.out) & distribution(u, u.into)),
    (DIRECTED, "idegrees + odegreedist", lambda u: distribution(u, u.out) & u.same(u.into)),
    (TWO_MODE, "degreedist", lambda u: distribution(u, u.out[:, :3]) & distribution(u, u.out[:, 3:])),
    (UNDIRECTED, "bd(maxout=3)", lambda u: (u.out <= 3).all(axis=1)),
    (
        UNDIRECTED,
        "bd(minout=c(2,2,2,2,1), maxout=c(2,2,3,2,2))",
        lambda u: ((u.out >= [2, 2, 2, 2, 1]) & (u.out <= [2, 2, 3, 2, 2])).all(axis=1),
    ),
    (DIRECTED, "bd(maxout=2, minin=1)", lambda u: ((u.out <= 2) & (u.into >= 1)).all(axis=1)),
    (
        DIRECTED,
        "bd(attribs='g', maxout=1)",
        lambda u: (u.y.reshape(-1, 4, 2, 2).sum(axis=3) <= 1).all(axis=(1, 2)),
    ),
    (UNDIRECTED, "edges + bd(maxout=3)", lambda u: edges(u) & (u.out <= 3).all(axis=1)),
    (DIRECTED, "odegrees + bd(maxin=2)", lambda u: u.same(u.out) & (u.into <= 2).all(axis=1)),
    (UNDIRECTED, "blocks('g', levels2=2)", lambda u: u.same(u.y * ~same_group(u))),
    (DIRECTED, "Dyads(fix=~nodematch('g'))", lambda u: u.same(u.y * same_group(u))),
    (DIRECTED, "Dyads(vary=~nodematch('g'))", lambda u: u.same(u.y * ~same_group(u))),
    (UNDIRECTED, "edges + Dyads(fix=~nodematch('g'))", lambda u: edges(u) & u.same(u.y * same_group(u))),
    (
        DIRECTED,
        "odegrees + fixedas(present=rbind(c(0,1)), absent=[(1,0)])",
        lambda u: u.same(u.out) & u.same(u.y * at(u, (0, 1), (1, 0))),
    ),
    (
        UNDIRECTED,
        "fixallbut([(1,0), (0,3), (1,3), (2,4)])",
        lambda u: u.same(u.y * ~at(u, (0, 1), (0, 3), (1, 3), (2, 4))),
    ),
    (network(6, [(0, 1), (2, 3), (3, 5)]), "blockdiag('g')", lambda u: u.same(u.y * ~same_group(u))),
    (DIRECTED, "egocentric(~x > 1, 'out')", lambda u: u.same(u.y[:, [1, 3]])),
    (
        network(5, [(0, 1), (1, 2)], missing=pd.DataFrame([(0, 2), (2, 3), (1, 3)])),
        "observed",
        lambda u: u.same(u.y * ~at(u, (0, 2), (2, 3), (1, 3))),
    ),
]


@pytest.mark.parametrize(
    ("net", "constraints", "allowed"), CONSTRAINED, ids=[case[1] for case in CONSTRAINED]
)
def test_constraints(monkeypatch, net, constraints, allowed):
    use_guesses(monkeypatch, [0.5, 0 if net.bipartite else 0.3, 0, 0.5 if net.bipartite else 0.2])
    assert_exact(net, allowed, constraints=constraints, nsim=2500, interval=600)


@pytest.mark.parametrize("constraints", ["edges + Dyads(fix=~nodematch('g'))", "Dyads(fix=~nodematch('g'))"])
def test_frozen_dyads_that_are_not_folded(monkeypatch, constraints):
    monkeypatch.setattr(evaluator, "MOST_CELLS", 1)
    kept = edges if constraints.startswith("edges") else lambda u: True
    assert_exact(
        UNDIRECTED, lambda u: kept(u) & u.same(u.y * same_group(u)), constraints=constraints, nsim=2500
    )

"""Monte Carlo fits of tiny networks against the likelihood summed over every network."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.enumeration import Universe, network

TIES = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (1, 4)]
SIX = network(6, TIES)
HIDDEN = [(0, 3), (2, 5), (1, 3)]
PARTLY = network(6, TIES, missing=pd.DataFrame(HIDDEN))
DIRECTED = network(4, [(0, 1), (1, 2), (2, 0), (3, 0), (0, 3), (3, 1)], directed=True)
TWO_MODE = network(6, [(0, 3), (0, 4), (1, 4), (2, 4), (2, 5)], bipartite=3)
GWESP = "gwesp(0.5, fixed=TRUE)"


def assert_matches(fit, coef, se, loglik):
    free = fit.free
    exact = fit.method.startswith("exact")
    assert np.all(np.abs(fit.coef[free] - coef) < (1e-5 if exact else 4 * fit.mc_se[free]))
    assert fit.se[free].to_numpy() == pytest.approx(se, rel=1e-4 if exact else 0.12)
    assert fit.loglik == pytest.approx(loglik, abs=4 * fit.loglik_se + 1e-6)
    assert fit.loglik_se < 0.2
    assert np.all(fit.mc_se[free] < 0.031 * fit.se[free])


def observed_part(universe):
    seen = np.ones(universe.y.shape[1:], bool)
    seen[*universe.net.unobserved.T] = seen[*universe.net.unobserved.T[::-1]] = False
    return universe.same(universe.y * seen)


@pytest.fixture(params=["MLE", "exact"])
def fit(request):
    return lambda *args, **options: tw.ergm(*args, estimate=request.param, seed=1, **options)


@pytest.mark.parametrize(
    ("net", "formula"),
    [
        (SIX, "edges + triangle"),
        (SIX, f"edges + nodematch('g') + absdiff('x') + {GWESP}"),
        (DIRECTED, "edges + mutual + ttriple"),
        (TWO_MODE, "edges + kstar(2)"),
    ],
)
def test_unconstrained(fit, net, formula):
    assert_matches(fit(net, formula), *Universe(net).fit(formula))


def test_unobserved_dyads(fit):
    universe, formula = Universe(PARTLY), f"edges + nodecov('x') + {GWESP}"
    assert_matches(fit(PARTLY, formula), *universe.fit(formula, data=observed_part(universe)))


def test_an_offset_with_unobserved_dyads(fit):
    universe = Universe(PARTLY)
    wanted = universe.fit(
        "edges + absdiff('x')", data=observed_part(universe), offset=0.4 * universe.statistic("triangle")
    )
    assert_matches(fit(PARTLY, "edges + absdiff('x') + offset(triangle)", offset_coef=[0.4]), *wanted)


@pytest.mark.parametrize(
    ("net", "formula", "constraints", "allowed"),
    [
        (SIX, f"absdiff('x') + {GWESP}", "edges", lambda u: u.same(u.out.sum(axis=1))),
        (SIX, "absdiff('x') + triangle", "degrees", lambda u: u.same(u.out)),
        (SIX, "edges + triangle", "bd(maxout=3)", lambda u: (u.out <= 3).all(axis=1)),
        (
            SIX,
            "edges + absdiff('x')",
            "bd(minout=1, maxout=3)",
            lambda u: ((u.out <= 3) & (u.out > 0)).all(axis=1),
        ),
        (PARTLY, "edges + triangle", "bd(maxout=4)", lambda u: (u.out <= 4).all(axis=1)),
        (DIRECTED, "mutual + absdiff('x')", "odegrees", lambda u: u.same(u.out)),
        (TWO_MODE, "absdiff('x')", "b1degrees", lambda u: u.same(u.out[:, :3])),
    ],
)
def test_constraints_give_a_likelihood_relative_to_zero(fit, net, formula, constraints, allowed):
    universe = Universe(net)
    inside, data = allowed(universe), observed_part(universe)
    coef, se, loglik = universe.fit(formula, inside, data)
    assert_matches(
        fit(net, formula, constraints=constraints),
        coef,
        se,
        loglik - np.log((inside & data).sum() / inside.sum()),
    )


def test_frozen_and_unobserved_dyads(fit):
    universe = Universe(PARTLY)
    allowed = universe.same(universe.y[:, [0, 4], [1, 5]])
    found = fit(PARTLY, "edges + triangle", constraints="fixedas(rbind(c(0, 1), c(4, 5)))")
    assert_matches(found, *universe.fit("edges + triangle", allowed, observed_part(universe)))
    assert found.n_obs == 10


def test_observation_constraints(fit):
    universe = Universe(SIX)
    egos_only = fit(SIX, "edges + triangle", obs_constraints="egocentric(~x > 0.1)")
    assert_matches(egos_only, *universe.fit("edges + triangle", data=universe.same(universe.y[:, [0, 1, 3]])))
    data = universe.same(universe.out)
    coef, se, loglik = universe.fit("edges + nodecov('x')", data=data)
    degrees_only = fit(SIX, "edges + nodecov('x')", obs_constraints="degrees")
    assert_matches(degrees_only, coef, se, loglik - np.log(data.mean()))


@pytest.mark.parametrize(
    ("ties", "term"),
    [
        ([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)], "triangle"),
        ([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)], "degree(1)"),
        (TIES, "isolates"),
    ],
)
def test_the_rest_is_fitted_where_one_coefficient_is_infinite(fit, ties, term):
    net = network(6, ties)
    universe, found = Universe(net), fit(net, f"edges + {term}")
    assert found.coef.iloc[1] == -np.inf
    assert_matches(found, *universe.fit("edges", universe.statistic(term) == 0))


def test_an_empty_cell_under_fixed_degrees(fit):
    net = network(6, [(0, 3), (1, 2), (4, 5)])
    universe, found = Universe(net), fit(net, "nodematch('g') + absdiff('x')", constraints="degrees")
    inside = universe.same(universe.out)
    coef, se, loglik = universe.fit("absdiff('x')", inside & (universe.statistic("nodematch('g')") == 0))
    assert_matches(found, coef, se, loglik + np.log(inside.sum()))


def test_an_estimate_exists_where_the_pseudo_likelihood_has_none(fit):
    net = network(6, [(0, 1), (1, 2), (0, 2), (3, 4)])
    with pytest.raises(tw.NoEstimateError, match="pseudo-likelihood"):
        tw.ergm(net, "edges + triangle", estimate="MPLE")
    assert_matches(fit(net, "edges + triangle"), *Universe(net).fit("edges + triangle"))


def test_a_combination_of_dependent_statistics_at_its_limit_is_refused(fit):
    """For its number of ties, a regular graph has the fewest two-stars possible."""
    cycle = network(6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 5)])
    with pytest.raises(tw.NoEstimateError, match=r"edges runs to \+Inf, kstar2 runs to -Inf"):
        fit(cycle, "edges + kstar(2)")

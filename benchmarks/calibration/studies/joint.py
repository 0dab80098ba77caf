"""Joint models of attributes and ties, their spillover effects, and ALAAMs."""

from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd

import tiewise as tw

from ..study import QUIET, Study, nodes, of_terms

N, BLOCK = 200, 20
CHOSEN = np.arange(N) % 4 == 0
# Far enough apart, in sweeps, for data sets to be independent.
simulate = partial(tw.simulate_iglm, interval=10, burnin=50)


def units(directed: bool = False, density: float = 0) -> tw.Network:
    """Neighbourhoods of 20, with ties at this density inside them."""
    rng, block = np.random.default_rng(1), np.arange(N) // BLOCK
    net = nodes(N, directed).with_attributes(block=block, x=rng.integers(2, size=N))
    return net.with_ties(np.argwhere(np.triu((block[:, None] == block) & (rng.random((N, N)) < density), 1)))


def joint(about: str, terms: dict[str, float], directed: bool = False, **data) -> Study:
    return of_terms(about, units(directed), terms, simulate, tw.iglm, neighborhood="block", **data)


def with_degrees(about: str, terms: dict[str, float], level: float, directed: bool = False) -> Study:
    """The units' effects are normal about ``level``, and the same in every data set."""
    effects = np.random.default_rng(2).normal(level, 0.4, (N, 1 + directed))
    formula, data = " + ".join([*terms, "degrees"]), {"neighborhood": "block", "fix_x": True}
    return Study(
        about=about,
        truth=terms,
        draw=partial(simulate, units(directed), formula, terms, unit_effects=effects, **data),
        fit=partial(tw.iglm, formula=formula, **data),
    )


def outcomes(about: str, terms: dict[str, float], **options) -> Study:
    fixed = partial(simulate, fix_x=True, fix_z=True)
    return of_terms(about, units(density=0.21), terms, fixed, partial(tw.alaam, x="x", **options))


def spillover(about: str, terms: dict[str, float], **data) -> Study:
    """The effects of setting a quarter of the units' x from 0 to 1, less the true effects.

    Those are differences between plain long simulations of the two worlds.
    """
    net, formula = units(density=0.21).with_attributes(other=~CHOSEN * 1.0), " + ".join(terms)
    data |= {"fix_x": True, "fix_z": True}

    @cache
    def true_effects() -> pd.Series:
        def expected(value: int) -> np.ndarray:
            world = net.with_attributes(x=np.where(CHOSEN, value, net.attribute("x")))
            watched, coef = f"{formula} + cov_y('other')", [*terms.values(), 0]
            drawn = simulate(world, watched, coef, 200_000, "stats", interval=1, seed=value, **data, **QUIET)
            return drawn[["attribute_y", "cov_y('other')"]].mean().to_numpy()

        return pd.Series(expected(1) - expected(0), ["total", "spillover on others"])

    def fit(drawn: tw.Network, **run) -> SimpleNamespace:
        found = tw.iglm(drawn, formula, **data, **run).spillover(net.ids[CHOSEN], 1, 0, **run)
        frame = found.loc[true_effects().index].rename(columns={"effect": "coef"})
        frame[["coef", "lower", "upper"]] = frame[["coef", "lower", "upper"]].sub(true_effects(), axis=0)
        return SimpleNamespace(to_frame=frame.copy, loglik=np.nan, loglik_se=np.nan, **frame)

    study = of_terms(about, net, terms, simulate, **data)
    return replace(study, truth={"total": 0, "spillover on others": 0}, fit=fit)


OUTCOME = {"attribute_y": -1.0, "attribute_xy": 0.6}
TIES = {"edges('local')": -1.5, "edges('alocal')": -4.5}
CONTAGION = {"attribute_y": -0.5, "attribute_yz": -0.2, "spillover_yy": 0.4}

STUDIES = {
    "joint-binary": joint(
        "binary x and y with transitive ties, 200 units",
        {"attribute_x": -0.3, **OUTCOME, **TIES, "transitive": 0.2, "spillover_yy": 0.15},
    ),
    "joint-mixed": joint(
        "Poisson x and normal y, 200 units",
        {
            "attribute_x": 0.5,
            "attribute_xz": -0.05,
            "attribute_y": -0.3,
            **TIES,
            "spillover_yy_scaled('local')": 0.2,
        },
        type_x="poisson",
        type_y="normal",
    ),
    "joint-directed": joint(
        "directed, with reciprocity and outcomes that send far ties, 200 units",
        {
            **OUTCOME,
            "edges('local')": -2.2,
            "edges('alocal')": -5.0,
            "mutual('local')": 1.0,
            "outedges_y('global')": 0.15,
            "spillover_xy": 0.2,
        },
        directed=True,
        fix_x=True,
    ),
    "joint-degrees": with_degrees(
        "an effect for each of 200 units",
        {**OUTCOME, "edges('local')": 2.5, "transitive": 0.2, "spillover_yy": 0.15},
        level=-2.0,
    ),
    "joint-directed-degrees": with_degrees(
        "two effects for each of 200 units, of mean out-degree 4",
        {
            "attribute_y": -0.5,
            "edges('local')": 2.5,
            "mutual('local')": 1.0,
            "transitive": 0.2,
            "spillover_xy": 0.15,
        },
        level=-2.4,
        directed=True,
    ),
    "joint-spillover": spillover(
        "total and indirect effects on a binary outcome, 200 units",
        {"attribute_y": -1.5, "attribute_xy": 0.8, "spillover_xy": 0.15, "spillover_yy": 0.2},
    ),
    "alaam": outcomes("contagion, 200 nodes", {**CONTAGION, "attribute_xy": 0}),
    "alaam-tapered": outcomes("the same outcomes, fitted with r=2", CONTAGION, r=2, eval_loglik=False),
}

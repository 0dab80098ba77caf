"""How often the 95% intervals of joint models, ALAAMs and frailty ERGMs cover known coefficients.

python benchmarks/joint_coverage.py MODEL [--replicates 100] [--nsim 100]
"""

import argparse

import numpy as np
import pandas as pd

import tiewise as tw

N = 200
OUTCOME = {"attribute_y": -1.0, "attribute_xy": 0.6, "edges('local')": -1.5}
MODELS = {
    "binary": {
        "attribute_x": -0.3,
        **OUTCOME,
        "edges('alocal')": -4.5,
        "transitive": 0.2,
        "spillover_yy": 0.15,
    },
    "mixed": {
        "attribute_x": 0.5,
        "attribute_xz": -0.05,
        "attribute_y": -0.3,
        "edges('local')": -1.5,
        "edges('alocal')": -4.5,
        "spillover_yy_scaled('local')": 0.2,
    },
    "degrees": {**OUTCOME, "edges('local')": 2.5, "transitive": 0.2, "spillover_yy": 0.15},
    "alaam": {"attribute_y": -0.5, "attribute_yz": -0.2, "spillover_yy": 0.4},
}
FRAILTIES = {
    "sociality": ("edges + nodematch('g') + gwesp(0.25, fixed=TRUE)", "nodecov('a')", [-3.6, 0.7, 0.3, 0.36]),
    "directed": (
        "edges + nodematch('g') + mutual",
        "nodeocov('a') + nodeicov('b')",
        [-3.4, 0.7, 1.5, 0.25, 0.5],
    ),
}


def fits(name, replicates, nsim):
    truth, rng = MODELS[name], np.random.default_rng(1)
    nodes = pd.DataFrame({"id": range(N), "block": np.arange(N) // 20, "x": rng.integers(2, size=N)})
    net = tw.Network.from_edges(np.zeros((0, 2), int), nodes, directed=False)
    formula, data, given = " + ".join(truth), {"neighborhood": "block", "n_jobs": 1, "progress": False}, {}
    if name == "mixed":
        data |= {"type_x": "poisson", "type_y": "normal"}
    if name == "degrees":
        formula, data, given = (
            f"{formula} + degrees",
            data | {"fix_x": True},
            {"unit_effects": rng.normal(-2, 0.4, N)},
        )
    if name == "alaam":
        net = tw.simulate_iglm(net, "edges('local')", [-1.3], fix_z_alocal=True, seed=1, **data)[0]
        given = {"fix_z": True, "fix_x": True}
    populations = tw.simulate_iglm(
        net, formula, truth, replicates, interval=20, burnin=50, seed=2, **data, **given
    )
    for seed, drawn in enumerate(populations):
        if name == "alaam":
            yield truth, tw.alaam(drawn, formula, precision=0.1, seed=seed, **data)
        else:
            yield truth, tw.iglm(drawn, formula, nsim=nsim, seed=seed, **data)


def frailty_fits(name, replicates, nsim):
    """Each network has effects of its own, which enter an ordinary ERGM as node covariates."""
    formula, covariates, truth = FRAILTIES[name]
    rng, n, count = np.random.default_rng(1), 80, covariates.count("cov")
    for seed in range(replicates):
        nodes = pd.DataFrame(
            {"id": range(n), "g": np.arange(n) % 2, "a": rng.normal(size=n), "b": rng.normal(size=n)}
        )
        net = tw.Network.from_edges(np.zeros((0, 2), int), nodes, directed=count == 2)
        coef = [*truth[:-count], *np.sqrt(truth[-count:])]
        drawn = tw.simulate(net, f"{formula} + {covariates}", coef, seed=seed, n_jobs=1, progress=False)[0]
        fit = tw.frailty_ergm(drawn, formula, nsim=nsim, seed=seed, n_jobs=1, progress=False)
        yield dict(zip(fit.coef.index, truth, strict=True)), fit


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=[*MODELS, *FRAILTIES])
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--nsim", type=int, default=100)
    options = parser.parse_args()
    frames, drifts = [], 0
    for truth, fit in (fits if options.model in MODELS else frailty_fits)(
        options.model, options.replicates, options.nsim
    ):
        frame = fit.to_frame().assign(truth=pd.Series(truth))
        frames.append(frame.assign(covered=frame["truth"].between(frame["lower"], frame["upper"])))
        drifts += any("drift" in note for note in fit.estimate.notes)
    by_term = pd.concat(frames).groupby(level=0, sort=False)
    table = by_term[["truth", "coef", "se", "covered"]].mean().assign(spread=by_term["coef"].std())
    print(
        table.round(3),
        f"\n{options.model}: covered {table['covered'].mean():.3f}; {drifts} fits told of drift",
    )


if __name__ == "__main__":
    main()

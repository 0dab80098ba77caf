import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.model.design import Designer
from tiewise.model.model import Model

N = 340
FORMULAS = {
    "undirected": [
        "edges + nodematch('g') + gwesp(0.3, fixed=TRUE) + gwdegree(0.5, fixed=TRUE) + isolates",
        "triangle + kstar(2:3) + degree(1:2, by='g') + esp(0:2) + edgecov('near') + concurrent",
        "edges + edgecov('near')",
    ],
    "directed": [
        "edges + mutual + asymmetric + ttriple + ctriple + twopath + isolates",
        "nodeofactor('g') + idegree(0:1) + ostar(2) + edgecov('near')",
        *(f"esp(0:2, type='{kind}')" for kind in ("OTP", "ITP", "OSP", "ISP")),
    ],
    "two modes": ["edges + b1star(2) + gwb2degree(0.4, fixed=TRUE) + b1factor('g')"],
}


def network(kind, seed):
    """Sparse, with a hub, unobserved dyads and a sparse covariate."""
    rng, split = np.random.default_rng(seed), 100 if kind == "two modes" else None
    pairs = np.column_stack([rng.integers(split or N, size=220), rng.integers(split or 0, N, size=220)])
    pairs[:20, 0] = 0
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    if kind == "directed":
        pairs = np.vstack([pairs, pairs[:30, ::-1]])
    pairs = rng.permutation(np.unique(pairs if kind == "directed" else np.sort(pairs), axis=0))
    near = rng.integers(1, 3, (N, N)) * (rng.random((N, N)) < 0.002) * (1 - np.eye(N))
    return tw.Network.from_edges(
        pairs[8:],
        pd.DataFrame({"id": range(N), "g": rng.integers(2, size=N), "second": np.arange(N) >= (split or 0)}),
        directed=kind == "directed",
        missing=pairs[:8],
        **({"bipartite": "second"} if split else {"covariates": {"near": near + near.T}}),
    )


def totals(rows, trials, ties):
    return pd.DataFrame({"trials": trials, "ties": ties}).groupby([*rows.round(9).T]).sum()


@pytest.mark.parametrize(("kind", "formula"), [(k, f) for k, each in FORMULAS.items() for f in each])
def test_grouping_gives_the_design_of_every_dyad(kind, formula):
    net = network(kind, 1)
    model = Model.bind(net, formula)
    designer = Designer(model.space, model.blocks)
    assert designer.n_evaluations < net.n_dyads
    design = designer.full(net.ties)

    changes = tw.change_stats(net, formula)
    dyads = np.array(changes.index.tolist())
    seen = ~net.is_among(dyads, net.unobserved)
    expected = totals(changes.to_numpy()[seen], 1.0, 1.0 * net.is_among(dyads[seen], net.ties))
    pd.testing.assert_frame_equal(totals(design.rows, design.trials, design.ties), expected)


@pytest.mark.parametrize("term", ["gwdsp(0.3, fixed=TRUE)", "cycle(4)", "threetrail", "triangle('g')"])
def test_terms_that_reach_further_visit_every_dyad(term):
    model = Model.bind(net := network("undirected", 2), f"edges + {term}")
    assert Designer(model.space, model.blocks).n_evaluations == net.n_dyads

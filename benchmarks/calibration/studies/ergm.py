"""Binary ERGMs of one network: each estimator, and each kind of model or data under the default one."""

from dataclasses import replace
from functools import partial

import numpy as np

import tiewise as tw

from ..study import Study, nodes, of_terms

GWESP = "gwesp(0.25, fixed=TRUE)"
CLUSTERED = {"edges": -3.6, "nodematch('group')": 0.8, "nodematch('side')": 0, GWESP: 0.5}
RECIPROCAL = {"nodematch('group')": 0.7, "nodematch('side')": 0, "mutual": 1.5}


def by(estimate: str, test: bool = True) -> Study:
    fit = partial(tw.ergm, estimate=estimate)
    return of_terms(f"{estimate} with gwesp, 60 nodes", nodes(60), CLUSTERED, fit=fit, test=test)


def partly_observed(*model, seed, **options):
    """Each dyad is unobserved with probability 0.15."""
    rng = np.random.default_rng(seed)
    for net in tw.simulate(*model, seed=seed, **options):
        hidden = np.triu(rng.random((net.n_nodes,) * 2) < 0.15, 1)
        yield net.with_unobserved(np.argwhere(hidden))


def ring(count: int, degree: int) -> tw.Network:
    """Each node names the next few."""
    tails, steps = np.divmod(np.arange(count * degree), degree)
    return nodes(count, directed=True).with_ties(np.column_stack([tails, (tails + steps + 1) % count]))


# A decay is identified only by ties with several shared partners, which small dense groups supply.
CURVED, CURVED_TRUTH = "edges + nodematch('room') + gwesp(0.5, fixed=FALSE)", [-6.5, 4.8, 0.5, 0.6]
ROOMS = nodes(200).with_attributes(room=np.arange(200) // 10)

STUDIES = {
    "ergm-independent": of_terms(
        "Exact MLE of independent dyads, 60 nodes",
        nodes(60),
        {"edges": -3, "nodematch('group')": 0.8, "nodematch('side')": 0, "nodecov('x')": 0.4},
        replicates=1000,
    ),
    "ergm-exact": replace(
        of_terms(
            "Enumeration with mutual, 5 nodes",
            nodes(5, directed=True),
            {"edges": -0.3, "mutual": 0},
            fit=partial(tw.ergm, estimate="exact"),
        ),
        judged=False,
    ),
    "ergm-mle": by("MLE"),
    "ergm-ee": by("EE", test=False),
    "ergm-mple": by("MPLE", test=False),
    "ergm-cd": by("CD", test=False),
    "ergm-curved": Study(
        about="gwesp with an estimated decay, 200 nodes in rooms of 10",
        truth=CURVED_TRUTH,
        draw=partial(tw.simulate, ROOMS, CURVED, CURVED_TRUTH),
        fit=partial(tw.ergm, formula=CURVED),
    ),
    "ergm-constrained": of_terms(
        "mutual with fixed out-degrees, 30 nodes",
        ring(30, 3),
        RECIPROCAL,
        constraints="odegrees",
    ),
    "ergm-missing": of_terms(
        "gwesp with 15% of dyads unobserved, 60 nodes", nodes(60), CLUSTERED, partly_observed
    ),
    "ergm-two-mode": of_terms(
        "gwb1degree, 80 by 20 nodes",
        nodes(100, bipartite=80),
        {"edges": -2.0, "b1cov('x')": 0, "b2cov('x')": 0.6, "gwb1degree(0.7, fixed=TRUE)": -1.0},
    ),
}

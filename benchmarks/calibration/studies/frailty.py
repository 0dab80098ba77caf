"""Frailty ERGMs. Each network has effects of its own, which enter an ordinary ERGM as node covariates."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import tiewise as tw

from ..study import Study, nodes

N = 80


def frailties(about: str, terms: dict[str, float], variances: dict[str, float]) -> Study:
    """``variances`` is by the term that the effects enter through."""
    formula, base = " + ".join(terms), nodes(N, directed=len(variances) == 2)
    given_effects = " + ".join([formula, *(f"{term}('{term}')" for term in variances)])

    def draw(count: int, seed: int, **run) -> Iterator[tw.Network]:
        rng = np.random.default_rng(seed)
        for _ in range(count):
            net = base.with_attributes(**{term: rng.normal(0, v**0.5, N) for term, v in variances.items()})
            yield tw.simulate(net, given_effects, [*terms.values(), *[1] * len(variances)], seed=rng, **run)[
                0
            ]

    truth = [*terms.values(), *variances.values()]
    return Study(about=about, truth=truth, draw=draw, fit=partial(tw.frailty_ergm, formula=formula))


STUDIES = {
    "frailty-sociality": frailties(
        "sociality effects with gwesp, 80 nodes",
        {"edges": -3.6, "nodematch('side')": 0.7, "gwesp(0.25, fixed=TRUE)": 0.3},
        {"nodecov": 0.36},
    ),
    "frailty-directed": frailties(
        "sender and receiver effects with reciprocity, 80 nodes",
        {"edges": -3.4, "nodematch('side')": 0.7, "mutual": 1.5},
        {"nodeocov": 0.25, "nodeicov": 0.5},
    ),
}

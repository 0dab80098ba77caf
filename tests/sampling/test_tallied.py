"""A wide count of the ends of ties is kept slot by slot, and must give the draws that its kernel gives."""

import numpy as np
import pytest

import tiewise as tw
from tiewise.model import evaluator
from tiewise.model.model import Model
from tiewise.sampling import plan

DIRECTED = "mutual + sender + edges + receiver + nodematch('g')"
CASES = [
    ("samplike", DIRECTED, None),
    ("samplike", f"{DIRECTED} + loops", None),
    ("samplike", "sender + edges + receiver", None),
    ("samplike", "receiver + mutual", "odegrees"),
    ("kapferer", "edges + sociality + kstar(2)", None),
    ("kapferer", "edges + sociality + F(~kstar(2), ~nodematch('g')) + Sum(~sociality, 'all')", None),
    ("davis", "b2sociality + edges + b1sociality + b1star(2)", None),
]


@pytest.mark.parametrize(("name", "formula", "constraints"), CASES)
def test_the_draws_are_the_same_and_their_statistics_true(name, formula, constraints, monkeypatch):
    net = tw.datasets.load(name)
    net = net.with_attributes(g=np.arange(net.n_nodes) % 2)
    net = net.with_loops("g") if "loops" in formula else net
    monkeypatch.setattr(evaluator, "MOST_CELLS", 16)
    model = Model.bind(net, formula, constraints)
    assert plan.Plan(model.space, model.blocks).evaluator.program.n_tallied > 10
    coef = np.random.default_rng(1).normal(-0.1, 0.1, len(model.names)) - 1.5 * (
        np.array(model.names) == "edges"
    )

    def draw(output):
        run = {"constraints": constraints, "burnin": 2000, "interval": 500, "seed": 1, "n_jobs": 1}
        return tw.simulate(net, formula, coef, 8, output, **run)

    networks, statistics = draw("network"), draw("stats")
    np.testing.assert_allclose(statistics, [tw.summary_stats(each, formula) for each in networks])
    monkeypatch.setattr(evaluator, "LEAST_TALLIED_WIDTH", 10**6)
    assert plan.Plan(model.space, model.blocks).evaluator.program.n_tallied == 0
    assert draw("network") == networks

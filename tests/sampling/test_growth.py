"""Draws that skip dyads, against enumeration, against draws that visit every dyad, and against R's lolog."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import tiewise as tw
from tests import growth_by_hand as by_hand
from tests import shared
from tests.terms.test_definitions import CASES, empty_pair
from tiewise.engine.graph import IN, OUT
from tiewise.model.ceiling import Ceilings
from tiewise.model.dyads import all_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.growth import GrowthModel
from tiewise.sampling.growth import Grower, Growth
from tiewise.sampling.runner import Runner
from tiewise.terms.base import Term
from tiewise.terms.ceilings import OF_HEAD, OF_TAIL, TOTAL
from tiewise.terms.reading import as_formula
from tiewise.terms.statistics import Change, Statistics
from tiewise.terms.triads import triples


def nodes(n, directed, split=None):
    rng = np.random.default_rng(n)
    table = pd.DataFrame({"id": range(n), "g": np.arange(n) % 3, "x": np.arange(n) / n})
    w = rng.random((n, n))
    net = tw.Network.from_edges([(0, n - 1)], table, directed, bipartite=split, covariates={"w": w + w.T})
    return net.with_ties(net.ties[:0])


def grower(net, formula, ranks=None, skips=True):
    return Grower(
        net, GrowthModel.bind(net, formula).blocks, None if ranks is None else np.array(ranks), skips
    )


def markov(y):
    degrees = y.sum(axis=0)
    return [y.sum() / 2, (degrees * (degrees - 1)).sum() / 2, np.trace(y @ y @ y) / 6]


def directed_markov(y):
    paths = y @ y
    return [y.sum(), (y * y.T).sum() / 2, paths.sum() - paths.trace(), (paths * y).sum()]


def attachment_and_closure(y, i, j, entering, n_entered):
    degrees = y.sum(axis=0)
    closed = (y[i] @ y[j]) / max(1, min(degrees[i], degrees[j]))
    return [1, np.log((1 + degrees[i + j - entering]) / (n_entered + y.sum())), np.log(1 + closed)]


MARKOV, ARCS = by_hand.change_in(markov, False), by_hand.change_in(directed_markov, True)
TINY = {
    "undirected": (4, False, "edges + twoPath + triangles", MARKOV, [-1.7, 0.5, 2.0], None, 0),
    "ranked": (5, False, "edges + twoPath + triangles", MARKOV, [-1.9, 0.6, 1.5], [0, 1, 1, 2, 3], 0),
    "directed": (3, True, "edges + mutual + twoPath + ttriple", ARCS, [-1.6, 1.5, 0.4, 1.0], None, 0),
    "two-mode": (5, False, "edges + twoPath", lambda *at: MARKOV(*at)[:2], [-1.8, 0.9], None, 2),
    "order-dependent": (
        *(4, False, "edges + preferentialAttachment + sharedNbrs"),
        *(attachment_and_closure, [0.3, 1.5, 3.0], [0, 0, 1, 1], 0),
    ),
}


@pytest.mark.parametrize("skips", [True, False])
@pytest.mark.parametrize("case", TINY)
def test_networks_have_the_probabilities_of_the_definition(case, skips):
    n, directed, formula, change, coef, ranks, split = TINY[case]
    exact, count = by_hand.distribution(n, directed, change, coef, ranks, split), 8000
    draws = Growth(
        grower(nodes(n, directed, split or None), formula, ranks, skips),
        *(np.array(coef), np.random.SeedSequence(1), Runner(1)),
    )
    seen = (
        pd.Series(draws.observe(count, lambda ties: frozenset(map(tuple, ties.tolist()))))
        .value_counts()
        .to_dict()
    )
    table = np.array([(seen.get(ties, 0), count * chance) for ties, chance in exact.items()])
    rare = table[:, 1] < max(8, np.sort(table[:, 1])[1])
    assert (
        chisquare(*np.vstack([table[~rare], table[rare].sum(axis=0)] if rare.any() else table).T).pvalue
        > 0.001
    )


@pytest.mark.parametrize(
    ("directed", "split", "formula", "coef"),
    [
        (
            False,
            None,
            "edges + twoPath + triangles + gwdegree(0.5) + nodematch('g')",
            [-3.5, -0.1, 2.5, -1.5, 1],
        ),
        (False, None, "edges + gwesp(0.3) + gwdsp(0.5) + isolates + edgecov('w')", [-3, 1.5, -0.1, 1, -1]),
        (False, None, "edges + preferentialAttachment(2) + sharedNbrs + nodecov('x')", [0.5, 1.2, 4, 0.5]),
        (False, None, "edges + twoPath + triangles", [-3.9, 0.12, 1.5]),
        (True, None, "edges + twoPath + ttriple", [-4.2, 0.12, 1]),
        (True, None, "edges + mutual + triangles + twoPath + gwdegree(0.2, 'in')", [-4, 2, 1.5, -0.2, -1.5]),
        (
            True,
            None,
            "edges + preferentialAttachment(1, 'undirected') + degree(1) + diff('x')",
            [0, 1, 0.5, 1],
        ),
        (False, 25, "edges + b1star(2) + gwb2degree(0.5) + b1factor('g')", [-3, 0.15, -1, 0.5, -0.5]),
    ],
)
def test_skipping_changes_neither_the_statistics_nor_their_gradient(directed, split, formula, coef):
    net, count, summaries = nodes(60, directed, split), 1000, []
    for skips in (True, False):
        own = grower(net, formula, skips=skips)
        draws = own.draw(
            own.rules(np.array(coef, float), 10**6), count, np.random.SeedSequence(2), Runner(1), tuple
        )
        statistics, scores, information, work = (np.array([draw[k] for draw in draws]) for k in range(4))
        assert (np.abs(scores.mean(axis=0)) < 4 * scores.std(axis=0) / count**0.5).all()
        np.testing.assert_allclose(scores.var(axis=0), information.mean(axis=0).diagonal(), rtol=0.25)
        centred = statistics - statistics.mean(axis=0)
        products = (centred[:, :, None] * scores[:, None, :]).reshape(count, -1)
        summaries.append((np.hstack([statistics, centred**2, products]), work.mean()))
    (quick, quick_work), (plain, plain_work) = summaries
    z = (quick.mean(axis=0) - plain.mean(axis=0)) / np.sqrt((quick.var(axis=0) + plain.var(axis=0)) / count)
    assert np.abs(z).max() < 4
    assert quick_work < plain_work / 2


@pytest.mark.filterwarnings("ignore:.*depends on the order of the nodes")
@pytest.mark.parametrize(("formula", "kind"), CASES)
def test_no_tie_passes_the_ceiling_of_any_term(formula, kind):
    net, rng = empty_pair(kind)[1], np.random.default_rng(3)
    blocks = [
        block.at(np.ones(len(block.parameters))).statistics for block in as_formula(formula).blocks(net)
    ]
    if not all(block.independent or getattr(block.source, "bound", None) for block in blocks):
        return
    evaluator, dyads = Evaluator(net, blocks), all_dyads(net)
    ceilings = Ceilings(evaluator)
    for density in (0.1, 0.2, 0.3, 0.5, 0.7):
        ties, coef = dyads[rng.random(len(dyads)) < density], rng.normal(size=len(evaluator.columns))
        y = by_hand.matrix(net.n_nodes, net.directed, ties).astype(int)
        either = y + y.T * net.directed
        i, j = dyads[either[*dyads.T] == 0].T
        for signed in (coef, -coef):
            ceiling = ceilings.of_stepped(signed)
            bound = ceiling.by_node[OF_TAIL, i] + ceiling.by_node[OF_HEAD, j]
            bound += ceiling.per_path * (either @ either)[i, j]
            for side, degrees in {OUT: y.sum(axis=1), IN: y.sum(axis=0), TOTAL: either.sum(axis=0)}.items():
                bound += (
                    ceiling.by_degree[OF_TAIL, side, degrees[i]]
                    + ceiling.by_degree[OF_HEAD, side, degrees[j]]
                )
            assert (
                evaluator.changes(evaluator.state(ties), np.column_stack([i, j])) @ signed <= bound + 1e-9
            ).all()


def test_the_ceiling_of_shared_neighbours_follows_the_lesser_degree():
    net = nodes(9, False)
    ceiling = Ceilings(Evaluator(net, GrowthModel.bind(net, "sharedNbrs(2) + triangles").blocks))
    table = ceiling.of_stepped(np.array([3.0, 0.5])).by_paths(6)
    assert table[2, 5] == pytest.approx(3 * np.log(1 + 2 / 5 / 2) + 0.5 * 2)
    assert (np.diff(table[:-1], axis=1) <= 0).all()
    assert np.isinf(table[-1]).all()


def test_a_term_without_a_bound_has_every_dyad_visited():
    @tw.define_term(networks="undirected")
    def grown_triangles(net, i, j):
        return net.shared_partners(i, j)

    net, coef = nodes(40, False), np.array([-3.0, 2.0])
    assert not grower(net, "edges + grown_triangles").rules(coef, 1000).skips
    plain = Growth(grower(net, "edges + triangles", skips=False), coef, np.random.SeedSequence(4), Runner(1))
    own = tw.simulate_lolog(net, "edges + grown_triangles", coef, 20, "stats", seed=4)
    np.testing.assert_array_equal(own, plain.statistics(20))


def test_a_bound_that_is_too_low_is_caught():
    class understated(Term):
        def bind(self, net):
            honest = triples("understated").source
            return Statistics(["understated"], Change(honest.kernel, honest.data, lambda coef, ceiling: None))

    with pytest.raises(tw.FormulaError, match="than the bound that it declares"):
        tw.simulate_lolog(nodes(60, False), "edges + understated", [-3, 3], 20, seed=1)


def test_work_follows_ties_and_not_dyads():
    works = []
    for n in (2_500, 10_000):
        net = tw.Network.from_edges([(0, 1)], pd.DataFrame({"id": range(n)}), False)
        own = grower(net, "edges + triangles + gwdegree(0.5)")
        rules = own.rules(np.array([np.log(4 / n), 3, -0.5]), 10**6)
        works += own.draw(rules, 1, np.random.SeedSequence(5), Runner(1), lambda draw: draw.work)
    assert works[1] < 5 * works[0]


@pytest.mark.parametrize(
    "case",
    [case for case in shared.reference("lolog").get("simulations", []) if "mean" in case],
    ids=lambda case: case["id"],
)
def test_draws_agree_with_those_of_r(case):
    net, coef, count = (
        shared.network(case["network"]),
        pd.Series(case["coef"], case["names"]),
        min(case["draws"], 2000),
    )
    # R counts a logical as 1 or 2.
    shift = 2 * (coef.index == "nodecov.self")
    coef["edges"] += shift @ coef
    drawn = tw.simulate_lolog(
        net, case["formula"], coef.to_numpy(), count, "stats", order=case.get("order"), seed=6
    )
    means = drawn.mean() + shift * drawn["edges"].mean()
    assert (np.abs(means - case["mean"]) < 4 * np.array(case["sd"]) * (2 / count) ** 0.5).all()

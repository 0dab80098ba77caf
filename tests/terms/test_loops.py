"""Every term on a network with self-loops: its naive definition, or a refusal."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import tiewise as tw
from tests.terms.naive import DEFINITIONS, Graph
from tests.terms.test_definitions import empty_pair, term_of
from tiewise.engine import graph as engine_graph
from tiewise.model.evaluator import Evaluator
from tiewise.terms.base import ONE_MODE, Kind
from tiewise.terms.statistics import joined

pytestmark = pytest.mark.filterwarnings("ignore:.*depends on the order of the nodes")

OF_DEGREES = (
    "degree",
    "degrange",
    "kstar",
    "istar",
    "ostar",
    "Stars",
    "concurrent",
    "isolates",
    "Sink",
    "Source",
)
REFUSED = ("covrange", "factordistinct", "isolatededges", "degcor", "degcrossprod")


class Looped(Graph):
    """A loop is a tie, and its node is its own neighbour: twice, if ties have no direction."""

    @property
    def pairs(self):
        return super().pairs + [(i, i) for i in self.nodes]

    def alters(self, node, end=""):
        return np.append(super().alters(node, end), [node] * (self.y[node, node] * (not self.directed)))


def loop_free(G):
    return Graph(**{**vars(G), "y": G.y * (1 - np.eye(len(G.y), dtype=int))})


def first_levels(G):
    kept = np.isin(G.g, ["a", "b"])
    return replace(G, y=G.y[kept][:, kept], g=G.g[kept])


OWN = {
    "loops": lambda G: G.y.trace(),
    "Loop": lambda G: G.y.trace(),
    "meandeg": lambda G: np.mean(G.degrees()),
    "loops:nodecov('x')": lambda G: 2 * G.y.diagonal() @ G.x,
    "Sum(~loops + edges, 'sum')": lambda G: [G.y.trace(), len(G.ties)],
    "Exp(~loops)": lambda G: np.exp(G.y.trace()),
    "F(~edges + isolates, ~!loops)": lambda G: [
        DEFINITIONS[name](loop_free(G)) for name in ("edges", "isolates")
    ],
    "F(~loops + triangle + isolates, ~nodematch('g'))": lambda G: [
        G.y.trace(),
        DEFINITIONS["triangle"](loop_free(G.within())),
        DEFINITIONS["isolates"](G.within()),
    ],
    "S(~loops + edges + isolates, ~g != 'c')": lambda G: [
        first_levels(G).y.trace(),
        *(DEFINITIONS[name](first_levels(G)) for name in ("edges", "isolates")),
    ],
    "S(~edges + b1degree(1), g == 'a' ~ g == 'b')": lambda G: [
        G.y[G.g == "a"][:, G.g == "b"].sum(),
        (G.y[G.g == "a"][:, G.g == "b"].sum(axis=1) == 1).sum(),
    ],
}


def named(formula, words):
    return any(word in term_of(formula).name for word in words)


def definition(formula, kind):
    if formula in OWN:
        return OWN[formula]
    plain = empty_pair(kind)[1]
    if named(formula, OF_DEGREES) or all(block.independent for block in term_of(formula).blocks(plain)):
        return DEFINITIONS[formula]
    return lambda G: DEFINITIONS[formula](loop_free(G))


def cases(refused):
    return [
        pytest.param(formula, kind, id=f"{formula}-{kind.name}")
        for formula in DEFINITIONS | OWN
        for kind in term_of(formula).applies_to & ONE_MODE
        if named(formula, REFUSED) == refused
    ]


@cache
def walk(kind):
    """A network without ties, toggles that fill it and go on at random, and the naive graphs along the way."""
    (plain, net), rng = empty_pair(kind), np.random.default_rng(2)
    graphs = [replace(Looped(**vars(plain)), near=plain.near + np.diag(plain.x > 2))]
    loops, dyads = [(i, i) for i in plain.nodes], graphs[0].dyads
    dyads = np.vstack(
        [loops[:3], loops[:1], rng.permutation(dyads), loops[1:3], rng.choice(dyads + loops, 40)]
    )
    for i, j in dyads:
        y = graphs[-1].y.copy()
        y[i, j] ^= 1
        graphs.append(replace(graphs[0], y=y if net.directed else np.triu(y) + np.triu(y, 1).T))
    return net.with_loops().with_covariates(near=graphs[0].near), dyads, graphs


@pytest.mark.parametrize(("formula", "kind"), cases(refused=False))
def test_totals_changes_and_claims_follow_the_definition(formula, kind, monkeypatch):
    net, dyads, graphs = walk(kind)
    expected = np.array([*map(definition(formula, kind), graphs)], float).reshape(len(graphs), -1)
    signs = np.array([1 - 2 * before.y[i, j] for before, (i, j) in zip(graphs, dyads, strict=False)])
    steps, blocks = signs[:, None] * np.diff(expected, axis=0), term_of(formula).blocks(net)
    for fold in (False, True):
        monkeypatch.setattr(engine_graph, "MOST_NODES_WITH_BIT_ROWS", 1024 * fold)
        evaluator = Evaluator(net, blocks, fold)
        state = evaluator.state(net.ties)
        changes, totals = [], [state.totals[evaluator.slots]]
        for dyad in dyads[:, None]:
            changes.append(evaluator.changes(state, dyad)[0])
            state = evaluator.toggled(state, dyad)
            totals.append(state.totals[evaluator.slots])
        np.testing.assert_allclose(totals, expected, atol=1e-6)
        np.testing.assert_allclose(changes, steps, atol=1e-6)
        np.testing.assert_allclose(evaluator.totals(np.array(graphs[-1].ties)), expected[-1], atol=1e-6)
    assert (expected >= joined(blocks, "lower") - 1e-9).all()
    assert (expected <= joined(blocks, "upper") + 1e-9).all()
    assert (steps[:, joined(blocks, "monotone") > 0] >= -1e-9).all()


@pytest.mark.parametrize(
    ("formula", "kind"), [*cases(refused=True), ("Symmetrize(~edges, 'lower')", Kind.DIRECTED)]
)
def test_a_term_whose_meaning_is_unsettled_is_refused(formula, kind):
    with pytest.raises(tw.FormulaError, match=r"not available on a network with self-loops.*without_loops"):
        tw.summary_stats(walk(kind)[0], formula)


@pytest.mark.parametrize("name", ["gwdegree", "altkstar"])
def test_a_curved_term_lists_the_largest_degree(name):
    net, _, graphs = walk(Kind.UNDIRECTED)
    counts = tw.summary_stats(net.with_ties(np.array(graphs[0].dyads)), name)
    assert counts[f"{name}#{net.n_nodes + 1}"] == net.n_nodes


def test_a_users_term_is_taken_only_if_it_does_not_read_the_network():
    @tw.define_term
    def ends_summed(net, i, j):
        return i + j

    @tw.define_term
    def returned_ties(net, i, j):
        return net.has_tie(j, i)

    net = walk(Kind.DIRECTED)[0].with_ties(np.array([[0, 1], [2, 2]]))
    assert tw.summary_stats(net, ends_summed()).item() == 5
    with pytest.raises(tw.FormulaError, match="not available on a network with self-loops"):
        tw.summary_stats(net, returned_ties())


def test_a_loop_has_no_log_distance():
    with pytest.raises(tw.DataError, match="self-loop has the length 0"):
        tw.summary_stats(walk(Kind.DIRECTED)[0], "distance(c('x', 'z'), log=TRUE)")


@pytest.mark.parametrize("name", ["loops", "Loop"])
def test_counting_loops_without_any_says_how_to_get_them(name):
    with pytest.raises(tw.FormulaError, match="loops='keep'"):
        tw.summary_stats(empty_pair(Kind.DIRECTED)[1], name)

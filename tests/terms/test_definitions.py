"""Every registered term against its naive definition, and the claims that estimators trust."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.terms.naive import DEFINITIONS, Graph
from tiewise.engine import graph as engine_graph
from tiewise.model.evaluator import Evaluator
from tiewise.terms.base import TERMS, Kind
from tiewise.terms.reading import as_formula
from tiewise.terms.statistics import joined

pytestmark = pytest.mark.filterwarnings("ignore:.*depends on the order of the nodes")

BUILT_IN = {term.name: term for term in TERMS.values() if term.role == "term" and term.is_built_in()}
# These need a network that keeps self-loops, and are tested with those.
del BUILT_IN["loops"], BUILT_IN["Loop"]
LEVELS = {Kind.UNDIRECTED: "abacabab", Kind.DIRECTED: "abacabb", Kind.BIPARTITE: "abacb" + "bacab" + "a"}


def term_of(formula):
    return as_formula(formula).terms[0]


CASES = [
    pytest.param(formula, kind, id=f"{formula}-{kind.name}")
    for formula in DEFINITIONS
    for kind in term_of(formula).applies_to
]


@cache
def empty_pair(kind):
    """The same network without ties, as the naive definitions take it and as tiewise does."""
    rng, n, directed = np.random.default_rng(7), len(LEVELS[kind]), kind == Kind.DIRECTED
    w, near = rng.normal(size=(n, n)), np.triu(rng.random((n, n)) < 0.8, 1) * 1
    naive = Graph(
        y=np.zeros((n, n), int),
        directed=directed,
        first=5 * (kind == Kind.BIPARTITE),
        g=np.array(list(LEVELS[kind])),
        x=rng.choice([1.0, 2.0, 4.0, 7.0], n),
        z=rng.uniform(-170, 170, n),
        w=w if directed else w + w.T,
        near=near + near.T,
    )
    net = tw.Network.from_edges(
        [(0, n - 1)],
        pd.DataFrame({"id": range(n), "g": naive.g, "x": naive.x, "z": naive.z}),
        directed,
        bipartite=naive.first or None,
        covariates={"w": naive.w, "near": naive.near},
    )
    return naive, net.with_ties(net.ties[:0])


def toggled(naive, i, j):
    y = naive.y.copy()
    y[i, j] ^= 1
    return replace(naive, y=y if naive.directed else np.triu(y) + np.triu(y).T)


@cache
def walk(formula, kind):
    """Toggles that fill the network and then go on at random, and the naive statistics before and after each."""
    naive, rng = empty_pair(kind)[0], np.random.default_rng(1)
    dyads = rng.permutation(naive.dyads)
    dyads = np.vstack([dyads[:6], dyads[:3], dyads[:3], dyads[6:], rng.permutation(dyads)[: len(dyads) // 2]])
    dyads = np.vstack([dyads, rng.choice(naive.dyads, 15)])
    signs, totals = [], [DEFINITIONS[formula](naive)]
    for i, j in dyads:
        signs.append(1 - 2 * naive.y[i, j])
        naive = toggled(naive, i, j)
        totals.append(DEFINITIONS[formula](naive))
    return dyads, np.array(signs), np.array(totals, float).reshape(len(totals), -1)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_term_has_a_naive_definition_and_an_example(name):
    assert any(term_of(formula).name == name for formula in DEFINITIONS)
    assert re.search(rf'>>> tw.summary_stats\(\w+, "{re.escape(name)}\b', BUILT_IN[name].description())
    assert BUILT_IN[name].keywords


@pytest.mark.parametrize("layout", ["bit rows", "lists", "folded"])
@pytest.mark.parametrize(("formula", "kind"), CASES)
def test_totals_and_changes_follow_the_definition(formula, kind, layout, monkeypatch):
    if layout == "lists":
        monkeypatch.setattr(engine_graph, "MOST_NODES_WITH_BIT_ROWS", 0)
    net, (dyads, signs, expected) = empty_pair(kind)[1], walk(formula, kind)
    evaluator = Evaluator(net, term_of(formula).blocks(net), fold=layout == "folded")
    state = evaluator.state(net.ties)
    changes, totals = [], [state.totals[evaluator.slots]]
    for dyad in dyads[:, None]:
        changes.append(evaluator.changes(state, dyad)[0])
        state = evaluator.toggled(state, dyad)
        totals.append(state.totals[evaluator.slots])
    np.testing.assert_allclose(totals, expected, atol=1e-7)
    np.testing.assert_allclose(changes, signs[:, None] * np.diff(expected, axis=0), atol=1e-7)


@pytest.mark.parametrize(("formula", "kind"), CASES)
def test_what_a_term_declares_is_true(formula, kind):
    net, (dyads, signs, totals) = empty_pair(kind)[1], walk(formula, kind)
    blocks, changes = term_of(formula).blocks(net), signs[:, None] * np.diff(totals, axis=0)
    assert (totals >= joined(blocks, "lower") - 1e-9).all()
    assert (totals <= joined(blocks, "upper") + 1e-9).all()
    assert (changes[:, joined(blocks, "monotone") > 0] >= -1e-9).all()
    np.testing.assert_allclose(joined(blocks, "empty"), totals[0], atol=1e-9)
    assert len({name for block in blocks for name in block.names}) == totals.shape[1]
    if all(block.independent for block in blocks):
        keys, seen = blocks[0].keys, {}
        classes = (
            range(net.n_nodes)
            if keys is None
            else [*zip(np.arange(net.n_nodes) < (net.bipartite or 0), *keys, strict=True)]
        )
        for (i, j), change in zip(dyads, changes, strict=True):
            cell = (classes[i], classes[j]) if net.directed else frozenset([classes[i], classes[j]])
            np.testing.assert_allclose(change, seen.setdefault(cell, change), atol=1e-7)
    else:
        assert all(block.keys is None for block in blocks)


@pytest.mark.parametrize(("formula", "kind"), CASES)
def test_a_term_is_written_as_it_is_read(formula, kind):
    term, net = term_of(formula), empty_pair(kind)[1].with_ties(walk(formula, kind)[0][12:22])
    assert repr(term_of(repr(term))) == repr(term)
    pd.testing.assert_series_equal(tw.summary_stats(net, repr(term)), tw.summary_stats(net, term))


@pytest.mark.parametrize("name", [name for name, term in BUILT_IN.items() if len(term.applies_to) < 3])
def test_the_wrong_kind_of_network_is_refused_with_a_remedy(name):
    formula = next(formula for formula in DEFINITIONS if term_of(formula).name == name)
    for kind in ~BUILT_IN[name].applies_to:
        with pytest.raises(tw.FormulaError, match=rf"{name}: needs .* (Use .* instead|Leave it out)"):
            tw.summary_stats(empty_pair(kind)[1], formula)


CURVED = [
    (name, kind) for name, term in BUILT_IN.items() if "fixed" in term.arguments() for kind in term.applies_to
]


@pytest.mark.parametrize(("name", "kind"), CURVED)
def test_a_curved_term_tracks_its_fixed_form_and_the_slope_of_that(name, kind):
    net = empty_pair(kind)[1].with_ties(walk("edges", kind)[0][12:28])
    tangent = term_of(name).blocks(net)[0].at(np.array([2.0, 1.3]))
    below, at, above = (
        tw.summary_stats(net, f"{name}({shape}, fixed=TRUE)").item() for shape in (1.2999, 1.3, 1.3001)
    )
    totals = Evaluator(net, [tangent.statistics]).totals(net.ties)
    assert totals @ tangent.coef == pytest.approx(2 * at)
    assert totals @ tangent.jacobian == pytest.approx([at, 2 * (above - below) / 0.0002], rel=1e-6)

"""Applying a script of changes."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw

FORMULA = "edges + triangle + F(~isolates, ~absdiff('wealth') > 20)"
flo = tw.datasets.load("flomarriage")


@pytest.mark.parametrize(("name", "formula"), [("flomarriage", FORMULA), ("samplike", "mutual + ttriple")])
def test_each_row_equals_a_recount(name, formula):
    net, rng = tw.datasets.load(name), np.random.default_rng(0)
    script = [tuple(rng.choice(net.ids[:6], 2, replace=False)) for _ in range(25)]
    found, ties = tw.apply_changes(net, formula, script), set(map(tuple, net.ties.tolist()))
    for step, pair in enumerate(script, 1):
        ends = net.positions(pair).tolist()
        ties ^= {tuple(ends if net.directed else sorted(ends))}
        now = net.with_ties(np.array(list(ties)))
        assert found.loc[step].tolist() == tw.summary_stats(now, formula).tolist()
    assert tw.apply_changes(net, formula, script, "network") == now


def test_values_set_a_dyad_and_groups_are_one_step():
    a, b = flo.edges.iloc[0, :2]
    frame = pd.DataFrame({"source": [a, b, a], "target": [b, a, b], "value": [0, 0, 1]})
    assert tw.apply_changes(flo, "edges", frame)["edges"].tolist() == [20, 19, 19, 20]
    assert tw.apply_changes(flo, "edges", [frame, [], [(a, b)], (a, b, True)])["edges"].tolist() == [
        20,
        20,
        20,
        19,
        20,
    ]
    assert tw.apply_changes(flo, "edges", [])["edges"].tolist() == [20]


def test_a_dyad_that_is_named_becomes_observed():
    net = tw.Network.from_edges([("a", "b")], list("abc"), False, missing=[("a", "c"), ("b", "c")])
    last = tw.apply_changes(net, "edges", [("c", "a", 0)], "network")
    assert (last.n_edges, last.missing.to_numpy().tolist()) == (1, [["b", "c"]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([(9, "Nobody")], "not nodes"),
        ([(9, 9)], "a node with itself"),
        ([(9, 10, 2)], "with 1 or 0"),
        ((9, 10), "A change is"),
        (None, "A change is"),
    ],
)
def test_bad_changes_are_refused(changes, message):
    with pytest.raises(tw.DataError, match=message):
        tw.apply_changes(flo, "edges", changes)

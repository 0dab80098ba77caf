import math
import random

import igraph
import numpy as np
import pytest

import tiewise as tw

mesa, samplike = map(tw.datasets.load, ["faux.mesa.high", "samplike"])


def test_erdos_renyi_has_the_expected_triangles():
    found = tw.null_test(mesa, "triangle + transitivity + edges", "erdos-renyi", 2000, seed=1).to_frame()
    expected = math.comb(205, 3) * math.perm(203, 3) / math.perm(20910, 3)
    assert found.loc["triangle", "mean"] == pytest.approx(expected, abs=0.1)
    assert found.loc["edges", ["sd", "p"]].tolist() == [0, 1]
    assert found.loc["transitivity", "p_greater"] == 1 / 2001
    # Two-paths close with about the density's probability, which makes the ratio 0.2822 / 0.0096.
    assert found.loc["transitivity", "ratio"] == pytest.approx(29.4, rel=0.08)


def test_the_degree_preserving_null_agrees_with_igraph():
    test = tw.null_test(mesa, "transitivity + degree", "degrees", 1000, seed=1)
    graph, theirs = mesa.to_igraph(), []
    igraph.set_random_number_generator(random.Random(1))
    for _ in range(1000):
        graph.rewire(n=1000)
        theirs.append(graph.transitivity_undirected())
    igraph.set_random_number_generator(random)
    found = test.to_frame()
    assert found.loc["transitivity", "mean"] == pytest.approx(np.mean(theirs), abs=0.002)
    assert (found.filter(like="degree.", axis=0)["sd"] == 0).all()
    assert test.plot().to_svg()


def test_motifs_against_a_fitted_model():
    fit = tw.ergm(samplike, "edges + mutual", eval_loglik=False, precision=0.1, seed=1)
    assert tw.null_test(samplike, "mutual", "degrees", 200, seed=1).to_frame().loc["mutual", "z"] > 4
    test = tw.null_test(samplike, "mutual", fit, 200, seed=1)
    assert test.to_frame().loc["mutual", "p"] > 0.5
    assert test.plot().to_svg()
    assert len(tw.null_test(samplike, "triadcensus", fit, 50, seed=1).to_frame()) == 16
    with pytest.raises(tw.DataError, match="another network"):
        tw.null_test(mesa, "triangle", fit)


def test_unobserved_dyads_stay_empty():
    net = samplike.with_unobserved(np.array([(0, j) for j in range(1, 18)]))
    found = tw.null_test(net, {"first": lambda drawn: (drawn.ties[:, 0] == 0).sum()}, nsim=50, seed=1)
    assert found.to_frame().loc["first", "mean"] == 0


def test_an_unknown_null():
    with pytest.raises(tw.TiewiseError, match="degrees"):
        tw.null_test(mesa, "triangle", "degres")

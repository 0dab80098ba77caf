"""Searching the vocabulary."""

import pytest

import tiewise as tw
from tiewise.terms.base import TERMS, Term


def names(*args, **options):
    return tw.search_terms(*args, **options).to_frame()["name"].tolist()


def test_every_term_is_listed_once_with_a_summary():
    frame = tw.search_terms().to_frame()
    assert {term.name for term in TERMS.values()} <= set(frame["name"])
    assert not frame.duplicated(["name", "role"]).any()
    assert frame["summary"].str.contains(" ").all()


def test_names_come_before_keywords_and_descriptions():
    assert names("ESP")[0] == "esp"
    assert names("triangles")[0] == "triangle"
    assert "ttriple" in names("feed-forward loops")
    assert names("triangle").index("triangle") < names("triangle").index("gwesp")


def test_keywords_and_networks_narrow_the_search():
    assert {"nodematch", "absdiff"} <= set(names(keywords="Homophily"))
    assert "edges" not in names(keywords="homophily")
    assert "mutual" in names("reciprocity", ["directed"])
    assert names("reciprocity", ["undirected"]) == []
    assert "mutual" not in names(net=tw.datasets.load("davis"))
    assert "Proj1" in names(keywords=["operator", "bipartite"], net=tw.datasets.load("davis"))


def test_other_registries_are_searched_under_their_own_role():
    registry = {}

    class _SpeedLimit(Term, vocabulary=registry):
        pass

    class edges(_SpeedLimit, keywords=["quixotic"]):
        """No more than so many."""

        most: int = 3

    try:
        assert repr(tw.search_terms("quixotic")) == "edges(most=3)  [speed limit]\n    No more than so many."
        assert names(keywords="speed limit") == ["edges"]
    finally:
        registry.clear()


def test_constraints_are_found_beside_terms():
    assert tw.search_terms("edges").to_frame()["role"].tolist()[:3].count("constraint") == 1
    assert "blockdiag" in names(keywords="constraint")


def test_a_term_asked_for_by_name_is_printed_in_full():
    assert ">>> tw.summary_stats" in repr(tw.search_terms("gwesp"))
    assert ">>>" not in repr(tw.search_terms("closure"))


def test_near_misses_get_a_suggestion():
    assert "Did you mean 'triangle'" in repr(tw.search_terms("traingle"))
    assert len(tw.search_terms("[(")) == 0
    with pytest.raises(tw.DataError, match="Did you mean 'homophily'"):
        tw.search_terms(keywords="homofily")

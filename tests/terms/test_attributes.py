"""Attribute arguments, the levels language, missing values, and options that are refused."""

import re

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.terms.reading import as_formula

NODES = pd.DataFrame(
    {
        "id": ["ann", "bo", "cy", "di", "ed", "flo"],
        "team": ["red", "Blue", "red", "amber", "red", "Blue"],
        "year": [10, 5, 10, 40, 5, 5],
        "race": ["x", None, "x", "y", None, "y"],
        "age": [20, 30, None, 40, 50, 60],
    }
)
TIES = [("ann", "cy"), ("ann", "bo"), ("bo", "ed"), ("di", "flo"), ("bo", "flo"), ("cy", "ed")]
NET = tw.Network.from_edges(TIES, NODES, directed=False)
TWO_MODE = tw.Network.from_edges(
    [("ann", "di"), ("bo", "di"), ("bo", "ed"), ("cy", "flo")],
    NODES.assign(own=[1, 2, 6, None, None, None]),
    directed=False,
    bipartite=3,
)


def stats(formula, net=NET):
    return tw.summary_stats(net, formula).to_dict()


@pytest.mark.parametrize(
    ("attr", "levels", "expected"),
    [
        ("team", "TRUE", "amber Blue red"),
        ("team", "NULL", "amber Blue red"),
        ("team", "c(3, 1)", "red amber"),
        ("team", "-(1:2)", "red"),
        ("team", "c(TRUE, FALSE)", "amber red"),
        ("team", "c('red', 'Blue')", "red Blue"),
        ("team", "-LARGEST", "amber Blue"),
        ("team", "SMALLEST(2)", "amber Blue"),
        ("team", "~. != 'Blue'", "amber red"),
        ("team", "function(levels) rev(levels)[-1]", "Blue amber"),
        ("team", "~unique(.attr)", "red Blue amber"),
        ("year", "TRUE", "5 10 40"),
        ("year", "I(c(40, 5))", "40 5"),
        ("year", "'10'", "10"),
        ("year", "~.levels > 7", "10 40"),
    ],
)
def test_levels(attr, levels, expected):
    ends = NODES.set_index("id")[attr].astype(str)[np.ravel(TIES)].value_counts()
    found = stats(f"nodefactor('{attr}', levels={levels})")
    assert [*found.items()] == [(f"nodefactor.{attr}.{level}", ends[level]) for level in expected.split()]


@pytest.mark.parametrize(
    ("levels2", "expected"),
    [
        ("c(6, 5)", {"red.red": 2, "Blue.red": 2}),
        ("c('red.Blue', 'amber.Blue')", {"Blue.red": 2, "amber.Blue": 1}),
        ("cbind(3, 2)", {"Blue.red": 2}),
        ("diag(3) == 1", {"amber.amber": 0, "Blue.Blue": 1, "red.red": 2}),
        ("I(list(list(row='Blue', col='Blue')))", {"Blue.Blue": 1}),
        ("~sapply(., function(l) l$row == l[[2]])", {"amber.amber": 0, "Blue.Blue": 1, "red.red": 2}),
        ("matrix(c('in', NA, NA, '', 'in', NA, NA, NA, 'in'), 3)", {"in": 3, "amber.Blue": 1}),
    ],
)
def test_cells(levels2, expected):
    found = stats(f"nodemix('team', levels2={levels2})")
    assert [*found.items()] == [(f"mix.team.{cell}", count) for cell, count in expected.items()]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("nodecov(~cbind(year, square=year^2))", {"nodecov.year": 115, "nodecov.square": 2175}),
        ("nodecov('Half' ~ year / 2)", {"nodecov.Half": 57.5}),
        ("nodecov(~structure(year, name='t'))", {"nodecov.t": 115}),
        ("nodecov(function(nw) nw %v% 'year')", {'nodecov.nw%v%"year"': 115}),
        ("nodecov(net %v% 'year')", {"nodecov.year": 115}),
        ("nodecov(~6 / network.size(.))", {"nodecov.6/network.size(.)": 12}),
        ("nodecov(I(c(1, 0, 0, 0, 0, 0)))", {"nodecov.x": 2}),
        ("nodefactor('team' |> COLLAPSE_SMALLEST(2, 'other'))", {"nodefactor.team.red": 6}),
        ("nodefactor(COLLAPSE_SMALLEST(~year, 2, 0))", {"nodefactor.year.5": 7}),
        (
            "nodefactor('t' ~ factor(team, levels=c('red', 'amber', 'Blue')), levels=1)",
            {"nodefactor.t.red": 6},
        ),
        ("nodefactor('t' ~ cut(year, c(0, 7, 99), labels=c('new', 'old')))", {"nodefactor.t.old": 5}),
        ("sociality(nodes=c('flo', 'bo'))", {"sociality.flo": 2, "sociality.bo": 3}),
        ("nodematch(NA_LEVEL('race'), diff=TRUE)", {f"nodematch.race.{k}": 1 for k in ("x", "y", "NA")}),
        ("nodematch(NA_UNMATCHED('race'))", {"nodematch.race": 2}),
        ("nodematch(~NA_UNMATCHED(race))", {"nodematch.race": 2}),
        ("nodematch(NA_UNMATCHED(~age > 0))", {"nodematch.age>0": 4}),
        ("nodematch(NA_UNMATCHED(c('race', 'team')))", {"nodematch.race.team": 1}),
        ("nodefactor(NA_LEVEL(~race %in% 'x'), levels='NA')", {'nodefactor.race%in%"x".NA': 5}),
        ("kstar(1, NA_UNMATCHED('race'))", {"kstar1.race": 4}),
        ("nodecov('a' ~ ifelse(is.na(age), 0, age))", {"nodecov.a": 390}),
    ],
)
def test_attribute_arguments(formula, expected):
    assert stats(formula) == expected
    assert stats(repr(as_formula(formula))) == expected


def test_pandas_types():
    ordered = pd.Categorical(NODES["team"], ["red", "unused", "amber", "Blue"])
    net = NET.with_attributes(
        team=ordered, year=NODES["year"].astype("Int64"), race=NODES["race"].astype("string")
    )
    assert [*stats("nodefactor('team')", net)] == ["nodefactor.team.amber", "nodefactor.team.Blue"]
    formula = "nodecov(~log(year)) + nodematch(NA_LEVEL(~race == 'x')) + nodefactor('year')"
    assert stats(formula, net) == stats(formula)


def test_python_arguments():
    terms = tw.terms.nodefactor("team", levels=["red"]) + tw.terms.nodematch("~NA_LEVEL(race)")
    terms += tw.terms.degrange(range(1, 3), by="year", levels="~. > 20") + tw.terms.altkstar(2, fixed=True)
    assert [*stats(terms).values()] == [6, 3, 1, 0, 6.5]
    other = tw.Network.from_edges(
        pd.DataFrame({"a": ["cy"], "b": ["ann"], "km": [2.5]}), NODES, directed=False
    )
    assert stats(tw.terms.edgecov(other, "km") + tw.terms.hamming(other)) == {
        "edgecov.km": 2.5,
        "hamming.x": 5,
    }


@pytest.mark.parametrize("formula", ["nodematch('race')", "nodefactor(~race == 'x')", "mm(team ~ race)"])
def test_missing_categories_are_listed_with_choices_that_run(formula):
    with pytest.raises(tw.DataError, match="missing for 2 nodes: bo, ed") as caught:
        stats(formula)
    own, nobody = re.search(r"Write (.*) to make .* own, (.*) to have", str(caught.value)).groups()
    assert stats(f"nodematch({own})").popitem()[1] == 3
    assert stats(f"nodematch({nobody})").popitem()[1] == 2
    assert "net.dropna('race')" in str(caught.value)
    assert stats(formula, NET.dropna("race")) == stats(formula, NET.subnetwork(["ann", "cy", "di", "flo"]))


def test_missing_numbers_are_listed_with_choices_that_run():
    with pytest.raises(tw.DataError, match=r"missing for 1 node: cy.*net.dropna\('age'\)") as caught:
        stats("absdiff(~log(age))")
    filled = re.search(r"as with (.*), or leave", str(caught.value))[1]
    assert stats(f"nodecov({filled})").popitem()[1] == 390 + 2 * 40


def test_an_attribute_of_one_mode():
    assert stats("b1cov(~own - mean(own))", TWO_MODE) == {"b1cov.own-mean(own)": -1}
    assert stats("b1cov(~year - mean(year))", TWO_MODE) == {"b1cov.year-mean(year)": 30 - 4 * 12.5}
    assert TWO_MODE.dropna("own", "age").ids.tolist() == ["ann", "bo", "di", "ed", "flo"]
    assert stats("coincidence(active=1)", TWO_MODE) == {"coincidence.di.ed": 1}
    with pytest.raises(tw.DataError, match="b1 or b2 term"):
        stats("nodecov('own')", TWO_MODE)


def test_differences_ignore_rounding():
    net = NET.with_attributes(dose=[0.1, 0.3, 0.2, 0.2, 0.4, 0.4])
    assert stats("absdiffcat('dose', levels=1:2)", net) == {"absdiff.dose.0.1": 3, "absdiff.dose.0.2": 3}
    assert stats("smalldiff('dose', 0.2)", net) == {"smalldiff.dose0.2": 3}


def test_a_signed_difference_without_direction_warns():
    with pytest.warns(tw.DataWarning, match="order of the nodes"):
        stats("diff('year')")


def test_distance_needs_no_matrix():
    n = 200_000
    places = pd.DataFrame({"id": range(n), "lat": 0.0, "lon": np.linspace(0, 90, n)})
    net = tw.Network.from_edges([(0, n - 1)], places, directed=False)
    quarter = stats("distance(c('lat', 'lon'), sphere=TRUE)", net)["distance.lat.lon"]
    assert quarter == pytest.approx(10_007.6, abs=0.1)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("nodematch('team', levels='rde')", "Did you mean 'red'.*amber, Blue, red"),
        ("nodefactor('year', levels=c(5, 10))", r"positions.*I\(c\(5, 10\)\)"),
        ("nodefactor('team', levels=c(-1, 2))", "mixes positive and negative"),
        ("nodefactor('team', levels=c(2, 2))", "twice"),
        ("nodefactor('team', levels=FALSE)", "leaves none"),
        ("nodemix('team', levels2='red.green')", "not a level"),
        ("nodecov('team')", "use nodefactor"),
        ("nodecov(~log(year - 5))", "infinite.*bo, ed, flo"),
        ("nodecov(~sqrt(year - 6))", "bo, ed, flo.*no value there"),
        ("nodecov(NA_LEVEL('age'))", "needs numbers"),
        ("absdiff(c('year', 'age'))", "missing"),
        ("nodematch(c('team', 'team'))", "twice"),
        ("triangle(diff=TRUE)", "needs an attribute"),
        ("degree(1, levels=1)", "needs an attribute"),
        ("degree(1, homophily=TRUE)", "needs an attribute"),
        ("degrange(3, 2)", "larger to="),
        ("gwdegree(attr='team')", "fixed decay"),
        ("altkstar(2)", "is the lambda fixed"),
        ("triadcensus(4)", "from 0 to 3"),
        ("cycle(2)", "between 3 and 32"),
        ("diff('year', 0.5)", "fractional power"),
        ("attrcov('team', diag(2))", "3 by 3"),
        ("attrcov('team', matrix(1:9, 3))", "symmetric"),
        ("distance('year', log=TRUE)", "ann and cy.*distoff"),
        ("distance(~cbind(a=year * 3, year), sphere=TRUE)", "di are not on the globe"),
    ],
)
def test_refusals(formula, words):
    with pytest.raises((tw.FormulaError, tw.DataError), match=f"^{formula.split('(')[0]}: .*{words}"):
        stats(formula)


def test_an_endless_search_for_cycles_is_refused():
    with pytest.raises(tw.FormulaError, match="shorter"):
        stats("cycle(16)", tw.datasets.load("kapferer"))

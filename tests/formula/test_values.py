"""R's syntax and functions, against what R prints for the same text."""

import numpy as np
import pytest

import tiewise as tw
from tiewise.formula.parser import MOST_CHARACTERS, parse
from tiewise.formula.values import evaluate, write

NA = float("nan")
VALUES = {
    "-2^2": -4,
    "2^-1": 0.5,
    "2^3^2": 512,
    "1 - 2 - 3": -4,
    "-1:2": [-1, 0, 1, 2],
    "-(1:2)": [-1, -2],
    "1:3 * 2": [2, 4, 6],
    "7 %% 4 + 7 %/% 4": 4,
    "1:4 + c(10, 20)": [11, 22, 13, 24],
    "!1 == 2": True,
    "c(1, NA, 3) > 2": [0, NA, 1],
    "c(NA, NA) & c(TRUE, FALSE)": [NA, 0],
    "c(NA, NA) | c(TRUE, FALSE)": [1, NA],
    "c('apple', 'Cherry') < 'banana'": [True, False],
    "c(1, 'a')": ["1", "a"],
    "[1, 2L, 3e0]": [1, 2, 3],
    "range(1, 6, 2)": [1, 3, 5],
    "seq(0, 1, by=0.5)": [0, 0.5, 1],
    "seq(from=2, to=8, length.out=3)": [2, 5, 8],
    "seq(3)": [1, 2, 3],
    "rep(1:2, 2, each=2)": [1, 1, 2, 2, 1, 1, 2, 2],
    "rep(c('a', 'b'), c(2, 1))": ["a", "a", "b"],
    "(11:14)[-c(1, 3)]": [12, 14],
    "(11:14)[c(TRUE, FALSE)]": [11, 13],
    "list(row=7, col=8)[[2]] - list(row=7)$row": 1,
    "matrix(1:4, 2)": [[1, 3], [2, 4]],
    "matrix(1:4, ncol=2, byrow=TRUE)": [[1, 2], [3, 4]],
    "cbind(1:2, 5)": [[1, 5], [2, 5]],
    "rbind(1:2, 3:4) %*% diag(2)": [[1, 2], [3, 4]],
    "c(7, 9) %in% c('7', '8')": [True, False],
    "ifelse(c(1, 0), 'yes', 'no')": ["yes", "no"],
    "cut(c(1, 2, 3), c(0, 2, 4))": [1, 1, 2],
    "as.numeric(factor(c('b', 'C', 'a')))": [2, 3, 1],
    "scale(1:3)": [-1, 0, 1],
    "rank(c(5, 1, 5))": [2.5, 1, 2.5],
    "mean(c(1, NA, 3), na.rm=TRUE)": 2,
    "toupper(substr(c('abc', 'de'), 2, 3))": ["BC", "E"],
    "sapply(1:3, function(k) k^2)": [1, 4, 9],
    "1:3 |> rev() %>% paste0('x')": ["3x", "2x", "1x"],
    "\u22121 # pasted from a paper": -1,
    "\u201cit's\u201d": "it's",
}


@pytest.mark.parametrize(("text", "expected"), VALUES.items())
def test_values(text, expected):
    value = evaluate(parse(text))
    np.testing.assert_array_equal(value, expected, strict=False)
    assert np.shape(value) == np.shape(expected)
    np.testing.assert_array_equal(evaluate(parse(write(value))), value)


def test_orthogonal_polynomials():
    expected = [[-0.7071068, 0.4082483], [0, -0.8164966], [0.7071068, 0.4082483]]
    np.testing.assert_allclose(evaluate(parse("poly(1:3, 2)")), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("text", "spelled"),
    [("x / 100000", "x/1e+05"), ("0.0001 * x", "1e-04*x"), ("g == 'a'", 'g=="a"'), ("`a b` + 1", "`a b`+1")],
)
def test_expressions_are_spelled_as_in_r(text, spelled):
    assert str(parse(text)) == spelled


@pytest.mark.parametrize(
    ("formula", "words", "place"),
    [
        ("edges + gwsep(0.5)", "'gwesp'", "gwsep(0.5)"),
        ("edges triangle", "joined with +", "triangle"),
        ("edges + degree(1", "never closed", "degree"),
        ("nodematch('Sex)", "quote is never closed", "'"),
        ("nodematch('Sex', dif=T, levls=1)", "Did you mean 'levels'", "1"),
        ("edges + nodematch('Rcae')", "Did you mean 'Race'", "nodematch('Rcae')"),
        ("nodecov(~lgo(Grade))", "Did you mean 'log'", "lgo(Grade)"),
        ("nodecov(~1 + log(Sex))", "needs numbers", "log(Sex)"),
        ("edges + degree(-1)", "whole numbers", "degree(-1)"),
        ("edges + mutual", "needs directed", "mutual"),
        ("degree(1:1e9)", "1,000,000 values", "1:1e9"),
        ("nodecov(~__import__('os'))", "no function", "__import__('os')"),
    ],
)
def test_an_error_points_at_its_place(formula, words, place):
    with pytest.raises(tw.TiewiseError) as caught:
        tw.summary_stats(tw.datasets.load("faux.mesa.high"), formula)
    *message, line, carets = str(caught.value).split("\n")
    assert words in message[0]
    assert line[carets.index("^") : len(carets)] == place


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000 + "1" + ")" * 5000,
        "-" * 5000 + "1",
        "1" + "-1" * 5000,
        "x" * (MOST_CHARACTERS + 1),
        "rep(1:1000, 1e6)",
        "matrix(1, 1e6, 1) %*% matrix(1, 1, 1e6)",
        "matrix(1, 1e6, 1) + matrix(1, 1, 1e6)",
        "diag(1:1e5)",
        "sapply(1:1e3, function(a) sapply(1:1e3, function(b) b))",
    ],
    ids=lambda text: text[:30],
)
def test_limits(text):
    with pytest.raises(tw.FormulaError):
        evaluate(parse(text))


def test_a_long_sum_is_not_a_deep_one():
    assert evaluate(parse("+".join(["1"] * 5000))) == 5000

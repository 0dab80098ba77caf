"""Operators' names and values: against R's figures, and against plain counts from the adjacency matrix."""

import re

import numpy as np
import pytest

import tiewise as tw
from tests import shared
from tiewise import terms as t
from tiewise.engine.graph import ties_of
from tiewise.model.dyads import all_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model

OPERATOR = re.compile(
    r"\b(F|S|NodematchFilter|Symmetrize|Sum|Prod|Log|Exp|Label|[Oo]ffset|Curve|Parametri.e|For|Passthrough|Proj\w+)\("
    r"|^I\(|\)[:*][a-z]\w+\("
)


def cases(file):
    found = shared.reference(file).get("cases", [])
    return [pytest.param(case, id=case["id"]) for case in found if OPERATOR.search(case["formula"])]


@pytest.mark.parametrize("case", cases("statistics"))
def test_statistics_match_r(case):
    net = shared.network(case["network"])
    model, found = Model.bind(net, case["formula"]), tw.summary_stats(net, case["formula"])
    assert list(found.index) == case["names"]
    assert found.to_numpy() == pytest.approx(case["values"], rel=case.get("tolerance", 1e-9), abs=1e-9)
    assert model.names == case.get("coef_names", case["names"])
    # R takes a logarithm of independent terms for independent, and so fits it by the wrong likelihood.
    assert model.independent == (case["dyad_independent"] and not re.match("Log|Exp|Prod", case["formula"]))
    assert tw.summary_stats(net, repr(model.formula)).equals(found)


@pytest.mark.parametrize("case", cases("changestats"))
def test_changes_match_r(case):
    found = tw.change_stats(shared.network(case["network"]), case["formula"], case["dyads"])
    assert found.to_numpy() == pytest.approx(np.array(case["values"]), abs=1e-9)


N, N_FIRST = 11, 5
GROUP = np.array([0, 1, 2, 0, 1, 0, 0, 2, 1, 0, 1])
X = np.array([0.3, 1.5, 0.7, 2.0, 0.1, 0.9, 1.1, 0.3, 2.5, 0.6, 1.5])
SAME, GAP, W = GROUP[:, None] == GROUP, abs(X[:, None] - X), np.add.outer(X**2, X**2) % 1
BIG, ZERO = X > 0.65, GROUP == 0


def network(kind):
    two_mode = kind == "two-mode"
    net = tw.Network.from_edges(
        [(0, N - 1)],
        range(N),
        kind == "directed",
        bipartite=N_FIRST if two_mode else None,
        covariates={"w": W},
    )
    return net.with_attributes(g=GROUP, x=X)


def ties(a):
    return a.sum() / 2


def triangles(a):
    return np.trace(a @ a @ a) / 6


def isolates(a):
    return ((a + a.T).sum(axis=0) == 0).sum()


def stars(degrees):
    return (degrees * (degrees - 1) / 2).sum()


def gwesp(a, decay=0.5):
    return (a * np.exp(decay) * (1 - (1 - np.exp(-decay)) ** (a @ a))).sum() / 2


def among(a, rows, columns=None):
    return a[np.ix_(rows, rows if columns is None else columns)]


def log(value):
    return np.log(value) if value > 1e-9 else -(2.0**26)


def pairs(a, mode):
    """Shared partners within a mode, each pair's twice."""
    side = (np.arange(N) < N_FIRST) == (mode == 1)
    return among(a @ a, side) * (1 - np.eye(side.sum()))


DEFINITIONS = {
    "undirected": {
        "nodecov('x'):nodematch('g')": lambda a: [ties(a * SAME * np.add.outer(X, X))],
        "absdiff('x')*edgecov('w')": lambda a: [ties(a * GAP), ties(a * W), ties(a * GAP * W)],
        "F(~triangle + isolates, ~!nodematch('g'))": lambda a: [triangles(a * ~SAME), isolates(a * ~SAME)],
        "F(~edges, ~nodematch('g') | absdiff('x') > 1.05)": lambda a: [ties(a * (SAME | (GAP > 1.05)))],
        "F(~edges, ~!(absdiff('x') & nodematch('g')))": lambda a: [ties(a * ~(SAME & (GAP > 0)))],
        "F(~F(~kstar(2), ~edgecov('w') <= .5), ~absdiff('x') < 1.05)": lambda a: [
            stars((a * (W <= 0.5) * (GAP < 1.05)).sum(axis=0))
        ],
        "NodematchFilter(~gwesp(.5, fixed=T), 'g')": lambda a: [gwesp(a * SAME)],
        "S(~triangle + isolates + absdiff('x') + edgecov('w'), ~x > .65)": lambda a: [
            triangles(among(a, BIG)),
            isolates(among(a, BIG)),
            ties(among(a * GAP, BIG)),
            ties(among(a * W, BIG)),
        ],
        "S(~S(~nodecov('x') + isolates, ~g == 0), ~x > .65)": lambda a: [
            among(a * X, BIG & ZERO).sum(),
            isolates(among(a, BIG & ZERO)),
        ],
        "S(~edgecov('w') + nodemix('g', levels2=1), (g != 0) ~ (g == 0))": lambda a: [
            among(a * W, ~ZERO, ZERO).sum(),
            among(a, GROUP == 1, ZERO).sum(),
        ],
        "S(~edges, ~I(c(0, 3, 4))) + S(~edges, ~-1)": lambda a: [ties(among(a, [0, 3, 4])), ties(a[1:, 1:])],
        "S(~edges, ~g == 0):absdiff('x')": lambda a: [ties(among(a * GAP, ZERO))],
        "S(~Proj1(~nonzero), (g != 0) ~ (g == 0))": lambda a: [
            np.triu(among(a, ~ZERO, ZERO) @ among(a, ZERO, ~ZERO) > 0, 1).sum()
        ],
        "Sum(list(2~edges, -1~triangle, 'mean'~isolates + edges), 's')": lambda a: [
            2.5 * ties(a) - triangles(a) + isolates(a) / 2
        ],
        "Log(~gwesp(.5, fixed=T) + isolates)": lambda a: [log(gwesp(a)), log(isolates(a))],
        "F(~Log(~edges), ~nodematch('g'))": lambda a: [log(ties(a * SAME))],
        "Sum(list(~Log(~triangle), ~edges), 's')": lambda a: [log(triangles(a)) + ties(a)],
        "Exp(~Sum(-0.1~S(~edges + isolates, ~g == 0), 's'))": lambda a: np.exp(
            [-0.1 * ties(among(a, ZERO)), -0.1 * isolates(among(a, ZERO))]
        ),
        "Prod(list(.5~edges, 2~triangle), 'p')": lambda a: [ties(a) ** 0.5 * triangles(a) ** 2],
        "Curve(~edges + F(~triangle, ~nodematch('g')), 'c', 'rep')": lambda a: [ties(a), triangles(a * SAME)],
    },
    "directed": {
        "Symmetrize(~edges + triangle)": lambda a: [ties(a | a.T), triangles(a | a.T)],
        "Symmetrize(~gwesp(.5, fixed=T), 'strong')": lambda a: [gwesp(a & a.T)],
        "Symmetrize(~nodematch('g') + isolates, 'upper')": lambda a: [
            np.triu(a * SAME).sum(),
            isolates(np.triu(a)),
        ],
        "Symmetrize(~nodematch('g'), 'lower')": lambda a: [np.tril(a * SAME).sum()],
        "F(~Symmetrize(~edges, 'strong'), ~nodeocov('x') > .65)": lambda a: [ties(among(a & a.T, BIG))],
        "Symmetrize(~S(~Log(~edges), ~g == 0))": lambda a: [log(ties(among(a | a.T, ZERO)))],
        "S(~mutual + nodeicov('x'), ~x > .65)": lambda a: [
            ties(among(a & a.T, BIG)),
            among(a * X, BIG).sum(),
        ],
        "S(~edges + absdiff('x') + kstar(2), (g == 1) ~ (g == 0))": lambda a: [
            (b := among(a, GROUP == 1, ZERO)).sum(),
            among(a * GAP, GROUP == 1, ZERO).sum(),
            stars(b.sum(axis=0)) + stars(b.sum(axis=1)),
        ],
    },
    "two-mode": {
        "S(~edgecov('w') + isolates, ~x > .65)": lambda a: [ties(among(a * W, BIG)), isolates(among(a, BIG))],
        "Proj1(~sum + sum(2) + nonzero + atmost(1))": lambda a: [
            ties(p := pairs(a, 1)),
            ties(p**2),
            ties(p > 0),
            10 - ties(p > 1),
        ],
        "Proj2(~nodematch('g') + absdiff('x', form='nonzero') + equalto(2) + ininterval(0, 3))": lambda a: [
            ties((p := pairs(a, 2)) * SAME[N_FIRST:, N_FIRST:]),
            ties((p > 0) * GAP[N_FIRST:, N_FIRST:]),
            ties(p == 2),
            ties((p > 0) & (p < 3)),
        ],
        "F(~Proj1(~sum), ~!nodematch('g'))": lambda a: [ties(pairs(a * ~SAME, 1))],
    },
}


def adjacency(net, state):
    a = np.zeros((N, N), int)
    a[tuple(ties_of(state.graphs[0]).T)] = 1
    return a if net.directed else a + a.T


@pytest.mark.parametrize(
    ("kind", "formula"), [(kind, formula) for kind, table in DEFINITIONS.items() for formula in table]
)
@pytest.mark.parametrize("fold", [False, True])
def test_running_totals_equal_plain_counts(kind, formula, fold):
    """Fill the network, stir it, and empty it again."""
    net, rng = network(kind), np.random.default_rng(0)
    evaluator = Evaluator(net, Model.bind(net, formula).blocks, fold)
    dyads, state = all_dyads(net), evaluator.state(net.ties[:0])
    stirred = rng.choice(dyads, 40)
    for dyad in [*rng.permutation(dyads), *stirred, *stirred, *rng.permutation(dyads)]:
        before, change = state.totals[evaluator.slots], evaluator.changes(state, dyad[None])[0]
        state = evaluator.toggled(state, dyad[None])
        a, totals = adjacency(net, state), state.totals[evaluator.slots]
        assert totals == pytest.approx(DEFINITIONS[kind][formula](a), rel=1e-10, abs=1e-10)
        assert change * (2 * a[tuple(dyad)] - 1) == pytest.approx(totals - before, rel=1e-10, abs=1e-10)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (t.nodecov("x") @ t.nodematch("g"), "nodecov('x'):nodematch('g')"),
        (t.edges() + t.nodecov("x") * t.nodematch("g"), "edges + nodecov('x')*nodematch('g')"),
        (
            (t.nodecov("x") + t.absdiff("x")) @ t.nodematch("g"),
            "(nodecov('x') + absdiff('x')):nodematch('g')",
        ),
        (t.F(t.edges() + t.triangle(), t.nodematch("g")), "F(~edges + triangle, ~nodematch('g'))"),
        (t.F("edges", "!nodematch('g')"), "F(~edges, ~!nodematch('g'))"),
        (t.S(t.edges(), "x > 1"), "S(~edges, ~x > 1)"),
        (
            t.Sum([t.edges(), (2, t.triangle()), "-1~isolates"], "s"),
            "Sum(c(~edges, 2~triangle, -1~isolates), 's')",
        ),
        (t.For("~degree(d)", {"d": range(3)}), "degree(0:2)"),
        (t.I(["edges", "~triangle"]), "edges + triangle"),
        (t.Log(t.offset(t.edges())), "Log(~offset(edges))"),
        (t.Offset(t.edges() + t.triangle(), -np.inf, "triangle"), "edges + triangle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_python_spellings_match_the_text_and_read_back(term, text):
    net = network("undirected")
    net = net.with_ties(all_dyads(net)[::2])
    assert tw.summary_stats(net, term).equals(tw.summary_stats(net, text))
    assert tw.summary_stats(net, repr(term)).equals(tw.summary_stats(net, text))


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("F(~offset(edges), ~nodematch('g'))", ['offset(F(nodematch("g"))~edges)']),
        ("Label(~offset(edges), 'a', 'replace') + Sum(2~offset(edges), 'b')", ["offset(a)", "offset(Sum~b)"]),
        ("offset(edges + edges, 2)", ["edges", "offset(edges)"]),
        ("offset(gwesp(), 2)", ["gwesp", "offset(gwesp.decay)"]),
        ("Offset(~offset(edges) + gwesp(), 0.5, 3)", ["offset(edges)", "gwesp"]),
        ("Label(~edges + triangle, ~paste0(., '!'))", ["edges!", "triangle!"]),
        ("Label(~edges + triangle, c('a', NA), 'replace')", ["a", "triangle"]),
        ("Label(~edges + gwesp(), c('a', 'b', 'c'), 'replace')", ["a", "b", "c"]),
        ("Label(~gwesp(), list(c('a', 'b'), NULL), 'replace')", ["a", "b"]),
        ("For('~degree(d)', d=1) + F('edges', 'edges')", ["degree1", "F(edges)~edges"]),
        ("Passthrough(~edges, label=TRUE)", ["Passthrough~edges"]),
        ("Sum(~edges + triangle, I(c('a', 'b')))", ["a", "b"]),
        ("Sum(list(~gwesp(), ~gwdsp()), 's')", ["Sum~s1", "Sum~s2"]),
        ("NodematchFilter(~edges, c('g', 'x'))", ["NodematchFilter(g,x)~edges"]),
        ("For(. = ~sort(unique(. %v% 'g')) + 1, ~degree(.))", ["degree1", "degree2", "degree3"]),
        ("For(~Label(~degree(d), 'a'), d=list(0:1, 4))", ["a(degree0)", "a(degree1)", "a(degree4)"]),
        (t.Label(t.edges(), lambda names: [name.upper() for name in names]), ["EDGES"]),
        (t.F(t.edges(), t.edgecov(W)), ["F(edgecov.x)~edges"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_parameter_names(formula, names):
    assert Model.bind(network("undirected"), formula).names == names


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("edges:triangle", "triangle depends on other ties"),
        ("F(~edges, ~triangle)", "filter triangle depends on other ties"),
        ("F(~edges, ~nodefactor('g'))", "one statistic, not 2"),
        ("F(~edges, ~absdiff('x') < 'a')", "with one number"),
        ("F(~mutual, ~nodematch('g'))", "mutual: needs directed"),
        ("S(~edges, 1:3 ~ 3:6)", "both hold 2"),
        ("S(~edges, ~x > 9)", "picks no nodes"),
        ("S(~edges, ~x)", "TRUE or FALSE"),
        ("S(~edges, ~height > 1)", "no node attribute 'height'"),
        ("Symmetrize(~edges)", "needs directed"),
        ("Sum(list(~edges, ~degree(1:2)), 's')", "equally many statistics, not 1, 2"),
        ("Sum(c(1, 2, 3)~degree(1:2), 's')", "for each of degree1, degree2"),
        ("Sum(~edges, c('a', 'b'))", "2 labels for 1"),
        ("Sum(3, 's')", "must be a formula"),
        ("Log(~gwesp())", "cannot hold a curved term"),
        ("Log(~nodecov(~-x))", "is -1.8, which is negative"),
        ("Exp(~nodecov(~1000 * x))", "past the limit of 300"),
        ("Label(~edges + triangle, 'a', 'replace')", "1 labels for 2 names"),
        ("Offset(~edges + triangle, 1:3)", "3 values"),
        ("Offset(~gwesp(), -1, 2)", "at least 0"),
        ("Curve(~degree(1:3), 'a', function(x, n) c(x, x))", "must give 3 numbers"),
        ("Curve(~degree(1:2), 'a', function(x, n) c(x, x^2), function(x, n) c(1, x))", "not the derivative"),
        ("For(~degree(d), k=1:2)", "never uses k"),
        ("For(~degree(d))", "named values"),
        ("Prod(900~nodecov('x') + isolates, 'p')", "too large to compute"),
        ("Curve(~edges, 'a', function(x) x, 'other')", "not the derivative"),
        ("Curve(~edges, NULL, NA)", "not finite"),
        ("S(~Proj1(~ininterval(0, 2, 'x')), 1:3 ~ 4:9)", "brackets such as"),
        ("For(~degree(d + k), d=1:200, k=1:200)", "limit is 10,000"),
        ("S(~Proj1(~triangle), 1:3 ~ 4:9)", "cannot be counted in a projection"),
    ],
)
def test_misuse_is_explained(formula, message):
    with pytest.raises(tw.TiewiseError, match=re.escape(message)):
        tw.summary_stats(network("undirected"), formula)

"""Users' own terms, and the checker."""

import math
import re

import numpy as np
import pytest

import tiewise as tw
from tiewise.engine.jit import INTERPRETED
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.model.own_terms import untried

flo, monks, davis = map(tw.datasets.load, ["flomarriage", "samplike", "davis"])


@pytest.fixture(autouse=True, scope="module")
def own_terms():
    @tw.define_term(networks="undirected", lower=0, keywords=["closure"])
    def closed(net, i, j):
        """Triangles, the plain way."""
        return net.shared_partners(i, j)

    @tw.define_term(empty=lambda net, d: net.n_nodes * (d == 0))
    def of_degree(net, i, j, d: int = 1):
        change = 0
        for node in (i, j):
            change += (net.degree(node) + 1 == d) - (net.degree(node) == d)
        return change

    @tw.define_term
    def weighed(net, i, j, x, w, power=1):
        return w[j, i] * (x[i] * x[j]) ** power


def test_the_network_seen_lacks_the_tie_in_every_method():
    """A sum of everything that the methods say about the rest of the network."""

    @tw.define_term
    def everything(net, i, j):
        total = 0.0
        for a in range(net.n_nodes()):
            total += math.sin(a) * (net.degree(a) + 3 * net.out_degree(a) + 7 * net.in_degree(a))
            for b in net.neighbours(a):
                total += math.cos(a + 2 * b)
            for b in net.in_neighbours(a):
                total += math.cos(3 * a + b)
            for b in range(net.n_nodes()):
                total += math.sin(a + 5 * b) * (net.has_tie(a, b) + 11 * net.shared_partners(a, b))
                for k in net.shared_neighbours(a, b):
                    total += math.sin(a + 5 * b) * math.sqrt(k)
        return total

    for net in (flo, monks, davis):
        with untried():
            evaluator = Evaluator(net, Model.bind(net, "everything").blocks)
        r, c = np.indices((net.n_nodes, net.n_nodes))
        for (i, j), found in zip(
            net.ties, evaluator.changes(evaluator.state(net.ties), net.ties), strict=True
        ):
            a = net.to_sparse().toarray()
            a[i, j], a[j, i] = 0, a[j, i] * net.directed
            degrees = a.sum(1) + net.directed * a.sum(0) + 3 * a.sum(1) + 7 * a.sum(0)
            cells = a * np.cos(r + 2 * c) + a.T * np.cos(3 * r + c) + np.sin(r + 5 * c) * (a + 11 * a @ a)
            cells += np.sin(r + 5 * c) * (a * np.sqrt(c) @ a)
            assert found[0] == pytest.approx(np.sin(r[:, 0]) @ degrees + cells.sum())


def test_it_equals_the_built_in_term_inside_operators_and_fits():
    for template in ("{}", "F(~{}, ~absdiff('wealth') > 5)", "S(~Exp(~{}), ~wealth > 9)"):
        own, ours = (tw.change_stats(flo, template.format(name)) for name in ("closed", "triangle"))
        assert np.array_equal(own, ours)
    own, ours = (tw.ergm(flo, f"edges + {name}", "MPLE", errors="hessian") for name in ("closed", "triangle"))
    assert own.coef.to_numpy() == pytest.approx(ours.coef.to_numpy())
    draws = tw.simulate(
        flo, tw.terms.edges() + tw.terms.closed(), [-1.5, 0.2], 50, "stats", "triangle", seed=1
    )
    assert draws["closed"].equals(draws["triangle"])
    assert draws["closed"].std() > 0


def test_a_vector_gives_a_statistic_for_each_value():
    found = tw.summary_stats(flo, "of_degree(0:2) + of_degree")
    assert list(found.index) == ["of_degree.0", "of_degree.1", "of_degree.2", "of_degree.1"]
    assert found.tolist() == tw.summary_stats(flo, "degree(0:2) + degree(1)").tolist()


def test_attributes_and_covariates_arrive_as_arrays():
    x, w = flo.attribute("wealth").to_numpy(), flo.covariate("flobusiness")
    assert "agrees" in tw.check_term(
        flo,
        "weighed(~log(wealth), 'flobusiness', 0.5)",
        lambda a: (a * w * np.outer(np.log(x), np.log(x)) ** 0.5).sum() / 2,
    )
    two_mode = davis.with_attributes(x=np.arange(32.0)).with_covariates(w=np.arange(252.0).reshape(18, 14))
    i, j = davis.ties.T
    assert tw.summary_stats(two_mode, "weighed('x', 'w')").to_dict() == {
        "weighed.x.w.1": ((14 * i + j - 18) * i * j).sum()
    }


def test_a_function_that_ignores_the_network_is_fitted_exactly():
    @tw.define_term
    def alike(net, i, j, attr):
        return attr[i] == attr[j]

    own, ours = (tw.ergm(monks, f"edges + {name}('group')") for name in ("alike", "nodematch"))
    assert own.method == "exact MLE"
    assert own.to_frame().to_numpy() == pytest.approx(ours.to_frame().to_numpy())
    assert not Model.bind(flo, "closed").independent


def test_defining_again_replaces_the_term_but_not_in_earlier_fits():
    first = tw.define_term(lambda net, i, j: 1, name="again")
    fit = tw.ergm(flo, "again")
    tw.define_term(lambda net, i, j: 2, name="again")
    assert tw.summary_stats(flo, first() + tw.terms.again()).tolist() == [20, 40]
    assert tw.summary_stats(flo, "again").tolist() == [40]
    assert fit.simulate(200, output="stats", seed=1)["again"].mean() == pytest.approx(20, abs=1.5)


def test_its_bounds_and_description_are_used():
    assert (
        tw.ergm(flo.with_ties(flo.ties[:4]), "edges + closed", "MPLE", errors="hessian").coef["closed"]
        == -np.inf
    )
    assert tw.search_terms("plain way", "own").to_frame()["name"].tolist() == ["closed"]


def helper(x):
    return x


def calls_python(net, i, j):
    return helper(i)


def misspelt(net, i, j):
    return net.neighbors(i)


def returns_text(net, i, j):
    return "none"


def runs_off(net, i, j):
    return net.degree(j + 1)


def runs_off_an_attribute(net, i, j, x="wealth"):
    return x[i + j]


def one_end_only(net, i, j):
    return net.degree(i) * net.degree(j)


@pytest.mark.skipif(INTERPRETED, reason="nothing compiles")
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (calls_python, r"(?s)calls_python: its function does not compile.*'helper'.*return helper\(i\)"),
        (misspelt, r"(?s)'neighbors' of the network.*offers .*neighbours\(\)"),
        (returns_text, "must return one number"),
        (runs_off, "position outside 0 to 15"),
        (runs_off_an_attribute, "position outside 0 to 15"),
        (one_end_only, "depends on the order"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_faulty_function_is_explained(function, message):
    with pytest.raises(tw.FormulaError, match=message):
        tw.summary_stats(flo, tw.define_term(function)())


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (runs_off, {"name": "edges"}, "already has a term 'edges'"),
        (runs_off, {"name": "triangles"}, "already has a term 'triangles'"),
        (runs_off, {"name": "TRUE"}, "cannot stand in a formula"),
        (lambda net, i, j: 1, {}, "cannot stand in a formula"),
        (helper, {}, "must take (net, i, j)"),
        (lambda net, i, j, name: 1, {"name": "named"}, "called 'name'"),
        (runs_off, {"networks": "signed"}, "networks= takes one of"),
        ("edges", {}, "takes a Python function"),
    ],
)
def test_a_bad_definition_is_refused(function, options, message):
    with pytest.raises(tw.TiewiseError, match=re.escape(message)):
        tw.define_term(function, **options)
    assert tw.summary_stats(flo, "edges + triangles").tolist() == [20, 3]


@pytest.mark.parametrize(
    ("net", "formula", "message"),
    [
        (monks, "closed", "needs undirected"),
        (flo, "of_degree(1.5)", "must be a whole number"),
        (flo, "weighed('welth', 'flobusiness')", "Did you mean 'wealth'"),
        (flo, "weighed(1:2, 1:3)", "equally many"),
    ],
)
def test_a_bad_use_is_refused(net, formula, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.summary_stats(net, formula)


def test_the_checker_finds_the_smallest_network_that_shows_a_fault():
    with pytest.raises(
        tw.FormulaError, match=r"closed gives 1, but its definition gives 3,.*are: \w+ -- \w+, \w+ -- \w+\.$"
    ):
        tw.check_term(flo, "closed", lambda a: (a @ a * a).sum() / 2)
    with pytest.raises(tw.FormulaError, match="Set its empty="):
        tw.check_term(flo, "closed", lambda a: (a @ a * a).sum() / 6 + 1)
    with pytest.raises(tw.FormulaError, match="one_end_only gives"):
        tw.check_term(flo, tw.define_term(one_end_only)(), lambda a: a.sum(0) @ a @ a.sum(0) / 2)
    with pytest.raises(tw.DataError, match="one finite number for each of edges, closed"):
        tw.check_term(flo, "edges + closed", np.sum)
    with pytest.raises(tw.DataError, match="up to 500 nodes"):
        tw.check_term(tw.datasets.load("faux.magnolia.high"), "closed", np.sum)


def in_own_module(source):
    namespace = {"__name__": "script"}
    exec(source, namespace)
    return tw.define_term(namespace["per_tie"]), namespace


@pytest.mark.parametrize(
    "source",
    [
        "def per_tie(net: KnownOnlyToMypy, i, j, k: int = 3): return k",
        "lazy from math import sqrt\ndef per_tie(net, i, j): return sqrt(9.0)",
        "lazy import cmath\ndef per_tie(net, i, j): return cmath.sqrt(9.0).real",
    ],
)
def test_a_term_may_use_names_that_python_has_not_resolved(source):
    term, _ = in_own_module(source)
    assert tw.summary_stats(flo, term()).tolist() == [3 * flo.n_edges]


@pytest.mark.skipif(INTERPRETED, reason="nothing is compiled")
def test_a_term_works_once_the_global_that_it_lacked_is_defined():
    term, namespace = in_own_module("def per_tie(net, i, j): return WEIGHT")
    with pytest.raises(tw.FormulaError, match="WEIGHT"):
        tw.summary_stats(flo, term())
    namespace["WEIGHT"] = 3
    assert tw.summary_stats(flo, term()).tolist() == [3 * flo.n_edges]

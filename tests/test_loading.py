"""A loaded fit behaves as the one that was saved."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import tiewise as tw
from tiewise import terms as t
from tiewise.data import storage
from tiewise.formula.values import BySize, I
from tiewise.model.constraints import CONSTRAINTS
from tiewise.results.process import Process
from tiewise.terms.base import TERMS, Term
from tiewise.terms.reading import as_formula

flo, business, monks, davis = map(tw.datasets.load, ["flomarriage", "flobusiness", "samplike", "davis"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.tiewise"


@pytest.fixture
def own_terms():
    before = dict(TERMS)
    yield
    TERMS.clear()
    TERMS.update(before)


def assert_survives(fit, path):
    fit.save(path)
    loaded = tw.load(path)
    assert repr(loaded) == repr(fit)
    assert (loaded.network, loaded.seed, loaded.settings) == (fit.network, fit.seed, fit.settings)
    assert loaded.simulate(2, seed=3) == fit.simulate(2, seed=3)
    for frame in (lambda f: f.to_frame(), lambda f: f.cov, lambda f: f.predict()):
        pd.testing.assert_frame_equal(frame(loaded), frame(fit), check_exact=True)
    return loaded


@pytest.mark.parametrize(
    ("net", "formula", "options"),
    [
        (flo, "edges + edgecov('flobusiness') + nodecov(~log(wealth))", {}),
        (monks, "monks ~ edges + mutual  # reciprocity", {"eval_loglik": False}),
        (monks, "edges + mutual + nodematch('group', diff=T)", {"estimate": "MPLE"}),
        (flo, "edges + offset(triangle)", {"offset_coef": [0.2], "precision": 0.2}),
        (flo, "edges + nodematch('wealth')", {}),
        (flo, "edges + Parametrise(~nodecov('wealth'), 'b', function(x) x / 100)", {}),
        (davis, "edges", {}),
        (monks, "edges + mutual", {"constraints": "bd(maxout=6)", "eval_loglik": False}),
        (monks, "mutual", {"constraints": "~ . + odegrees", "eval_loglik": False}),
        (flo, "edges", {"constraints": CONSTRAINTS["fixallbut"](business)}),
        (flo, "edges", {"obs_constraints": "Dyads(~edgecov('flobusiness'))"}),
        (tw.Network.from_edges(flo.edges, flo.nodes, False, missing=[(1, 2), (3, 4)]), "edges", {}),
    ],
)
def test_formulas_in_text(net, formula, options, path):
    assert_survives(tw.ergm(net, formula, **options, seed=2**70), path)


def test_the_seed_and_settings_repeat_the_fit(path):
    loaded = assert_survives(fit := tw.ergm(monks, "edges + mutual", precision=0.1), path)
    again = tw.ergm(loaded.network, loaded.formula, seed=loaded.seed, **loaded.settings)
    assert again.coef.equals(fit.coef)
    assert tw.compare(tw.ergm(monks, "edges"), loaded).to_frame()["lr_df"].iloc[1] == 1
    assert repr(loaded.gof(nsim=20, seed=1)) == repr(fit.gof(nsim=20, seed=1))


CELLS = business.to_sparse().toarray()
BACKWARDS = pd.DataFrame(CELLS, business.ids, business.ids).iloc[::-1, ::-1]


@pytest.mark.parametrize(
    "x",
    [
        CELLS,
        BACKWARDS,
        pl.DataFrame(CELLS, [*map(str, flo.ids)]),
        sparse.csr_matrix(CELLS),
        business,
        business.to_networkx(),
        business.to_igraph(),
    ],
    ids=lambda x: type(x).__module__,
)
def test_a_matrix_or_network_as_an_argument(x, path):
    loaded = assert_survives(tw.ergm(flo, t.edges() + t.edgecov(x)), path)
    assert loaded.coef.tolist() == tw.ergm(flo, "edges + edgecov('flobusiness')").coef.tolist()
    assert re.fullmatch(
        r"edges \+ edgecov\((<network>|<16 x 16 matrix>|matrix\(.*, 16, 16\))\)", loaded.formula
    )


@pytest.mark.parametrize(
    "term",
    [
        t.nodefactor("group", levels=-BySize(True)),
        t.nodefactor("group", levels=I(np.array(["Loyal"]))),
        t.nodefactor("group", levels=range(2, 4)),
        t.nodecov("~ifelse(group == 'Turks', 0.12345678901234568, 2)"),
        t.nodematch("group") @ t.nodeicov("cloisterville"),
        t.Sum(
            [
                t.nodematch("group") + t.nodematch("cloisterville"),
                "2 ~ nodematch('group', diff=TRUE, levels=1:2)",
            ],
            "s",
        ),
        t.For("~nodeifactor('group', levels=k)", {"k": [1, 2]}),
    ],
    ids=repr,
)
def test_terms_built_in_python(term, path):
    assert_survives(tw.ergm(monks, t.edges() + term), path)


def test_every_terms_example_survives_term_by_term(path):
    examples = {
        formula
        for term in TERMS.values()
        for formula in re.findall(r'summary_stats\(\w+, "([^"]+)"\)', term.description())
    }
    assert len(examples) > 30
    storage.write(formulas := [as_formula(text) for text in examples], path)
    assert repr(tw.load(path)) == repr(formulas)


def test_every_family_can_be_saved():
    families = [Process]
    for family in families:
        families += [child for child in family.__subclasses__() if child.__module__.startswith("tiewise.")]
    assert {family for family in families if "family" in vars(family)} <= storage.codec._BY_TYPE.keys()


@pytest.mark.parametrize("formula", ["edges + richer('wealth')", "edges + Sum(~richer('wealth'), 'r')", None])
def test_ones_own_term_must_be_defined_as_it_was(formula, path, own_terms):
    def define(factor):
        @tw.define_term
        def richer(net, i, j, x):
            return factor * max(x[i], x[j])

        return richer

    richer = define(1.0)
    fit = tw.ergm(flo, formula or t.edges() + richer("wealth"))
    assert_survives(fit, path)
    del TERMS["richer"]
    with pytest.raises(tw.DataError, match=r"uses 'richer'.*run or import the definition.*summary.txt"):
        tw.load(path)
    assert zipfile.ZipFile(path).read("summary.txt").decode().strip() == repr(fit)
    define(2.0)
    total = flo.attribute("wealth").to_numpy()[flo.ties].max(axis=1).sum()
    with pytest.raises(tw.DataError, match=f"was {total} and is now {2 * total}. Define richer as before"):
        tw.load(path)
    define(1.0)
    assert repr(tw.load(path)) == repr(fit)


def test_a_term_whose_arguments_changed(path, own_terms):
    def define(**fields):
        return type("mine", (Term,), {"__annotations__": fields, "bind": lambda _, net: t.edges().bind(net)})

    tw.ergm(flo, define(k=int)(1)).save(path)
    define(size=int)
    with pytest.raises(tw.DataError, match=r"arguments \(k\), and is now mine\(size\)"):
        tw.load(path)


def test_a_python_function_cannot_be_saved(path):
    def hundredth(x):
        return x / 100

    fit = tw.ergm(flo, t.edges() + t.Parametrise(t.nodecov("wealth"), "b", hundredth))
    with pytest.raises(tw.DataError, match=r"Python function 'hundredth'.*in the formula's text"):
        fit.save(path)
    assert not path.exists()


def test_a_file_of_format_1():
    """Version 0.1.0 wrote this file. Every later version must read it as it is."""
    path = Path(__file__).with_name("format-1.tiewise")
    fit = tw.load(path)
    assert fit.formula == "edges + edgecov(<network>) + nodecov(~log(wealth)) + gwesp(0.25, fixed=TRUE)"
    assert fit.coef.round(4).tolist() == [-4.5193, 2.0097, 0.3637, -0.0307]
    assert (fit.seed, fit.method, fit.settings["estimate"]) == (1, "Monte Carlo MLE", "MLE")
    assert fit.network.edges.equals(flo.edges)
    assert fit.network.missing.to_numpy().tolist() == [[1, 2]]
    assert fit.network.attribute("band").cat.categories.tolist() == ["poor", "rich"]
    assert np.array_equal(fit.network.covariate("business"), CELLS)
    means = fit.simulate(400, "stats", seed=1).mean()
    assert means["edges"] == pytest.approx(20, abs=1)

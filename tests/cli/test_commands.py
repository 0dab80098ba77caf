"""Each command gives what the library gives, and each mistake a message and its exit status."""

import json
import math
import re
from dataclasses import fields
from pathlib import Path

import pytest

import tiewise as tw
from tiewise.cli import fitting
from tiewise.cli.inputs import Inputs
from tiewise.cli.wording import with_flags
from tiewise.io.options import ReadOptions

flo, monks = map(tw.datasets.load, ["flomarriage", "samplike"])
PEOPLE = "id,age\na,30\nb,41\nc,25\nd,52\n"
TIES = "from,to\na,b\nb,c\n"


def counts(result):
    assert result.status == 0, result.err
    return [record["value"] for record in json.loads(result.out)["statistics"]]


def test_fit_prints_and_saves_what_the_library_fits(run):
    tw.write_network(monks, "e.csv", "n.csv")
    result = run("fit e.csv --nodes n.csv --directed --formula 'edges + mutual' --seed 4 --save f.tiewise")
    expected = tw.ergm(tw.read_network("e.csv", "n.csv", True), "edges + mutual", seed=4)
    assert (result.status, result.out) == (0, f"{expected}\n")
    assert tw.load("f.tiewise").coef.equals(expected.coef)
    assert run("show f.tiewise").out == result.out
    assert counts(run("stats f.tiewise --formula mutual --json")) == [28]


def test_a_fit_without_a_seed_says_which_repeats_it(run):
    line = "fit samplike --formula 'edges + mutual' --no-eval-loglik --precision 0.2 --n-jobs 1"
    first = run(line)
    assert run(f"{line} {re.search(r'--seed [0-9]+', first.err)[0]}").out == first.out


@pytest.mark.parametrize(
    "given", ["-Inf,0.01", "-inf --offset-coef 0.01", "nodecov.wealth=0.01,nodematch.wealth=-Inf"]
)
def test_offsets_and_strict_json(given, run):
    formula = "edges + offset(nodematch('wealth')) + offset(nodecov('wealth'))"
    result = run(f'fit flomarriage --formula "{formula}" --offset-coef {given} --json')
    facts = json.loads(result.out, parse_constant=pytest.fail)
    expected = tw.ergm(flo, formula, offset_coef=[-math.inf, 0.01])
    assert [row["coef"] for row in facts["coefficients"]] == [expected.coef["edges"], "-Infinity", 0.01]
    assert [row["se"] for row in facts["coefficients"]] == [expected.se["edges"], None, None]
    assert (facts["aic"], facts["network"]["n_edges"]) == (expected.aic, 20)


def test_the_estimator_and_its_errors(run):
    facts = json.loads(run("fit samplike --formula edges+mutual --estimate MPLE --errors hessian --json").out)
    assert (facts["method"], facts["settings"]["errors"]) == ("MPLE", "hessian")


def test_constraints(run):
    facts = json.loads(
        run("fit flobusiness --formula edges --constraints \"Dyads(fix=~edgecov('flomarriage'))\" --json").out
    )
    assert facts["n_obs"] == 100
    assert facts["coefficients"][0]["coef"] == pytest.approx(math.log(7 / 93))


def test_a_report(run):
    assert run("fit flomarriage --formula edges --report r.html --seed 1").status == 0
    assert "-1.609" in Path("r.html").read_text("utf-8")


def test_stats_as_text(run):
    assert run("stats flomarriage --formula 'edges + triangle'").out == "edges     20\ntriangle   3\n"


def test_covariates_and_unobserved_dyads(run):
    flags = "--nodes n.csv --undirected --missing m.csv --covariate km=k.csv"
    km = ",d,c,b,a\nd,0,1,2,3\nc,1,0,40,5\nb,2,40,0,600\na,3,5,600,0\n"
    result = run(
        f"stats e.csv {flags} --formula \"edgecov('km')\" --json",
        e_csv=TIES,
        n_csv=PEOPLE,
        k_csv=km,
        m_csv="from,to\na,d\n",
    )
    assert counts(result) == [640]
    assert json.loads(result.out)["network"]["n_unobserved"] == 1
    assert counts(run("stats flobusiness --covariate m=flomarriage --formula \"edgecov('m')\" --json")) == [8]


@pytest.mark.parametrize(
    ("content", "given", "remedy", "edges"),
    [
        (TIES, "", "--undirected", 2),
        (TIES + "a,a\n", "--directed", "--loops drop", 2),
        (TIES + "b,a\n", "--undirected", "--repeated merge", 2),
        (TIES + "a,z\n", "--directed", "--unknown add", 3),
        ("from,to,weight\na,b,0\nb,c,2\n", "--directed", "--weight weight", 1),
        ("from,to,weight\na,b,0\nb,c,2\n", "--directed", "--no-weight", 2),
        ('from,to,km\na,b,"1,234"\nb,c,2\n', "--directed", "--decimal ','", 2),
        (",a,b,c,d\na,0,1,0,0\nb,0,0,1,0\nc,0,1,0,0\nd,0,0,0,0\n", "--undirected", "--symmetrize both", 1),
        (",a,b,c,d\na,0,1,,0\nb,0,0,1,0\nc,0,1,0,0\nd,0,0,0,0\n", "--directed", "--blank unobserved", 3),
    ],
)
def test_the_flag_that_a_message_names_settles_it(content, given, remedy, edges, run):
    line = f"stats e.csv --nodes n.csv --formula edges --json {given}"
    refused = run(line, e_csv=content, n_csv=PEOPLE)
    assert (refused.status, refused.out) == (2, "")
    assert remedy in refused.err
    assert "=" not in refused.err
    assert counts(run(f"{line} {remedy}")) == [edges]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (
            "note\nx:giver:taker\n1:a:b\n2:b:c\nend\n",
            "--directed --skip 1 --footer 1 --sep : --ends giver taker",
        ),
        ("a\tb\nb\tc\n", "--directed --no-header --sep '\\t' --layout edges --encoding ascii --format csv"),
        ("a,b,c\nd\n", "--directed --layout lists --no-header"),
        ("who,event\na,x\nb,x\n", "--two-mode --header"),
        ("from,to,km\na,b,-99\nb,c,?\n", "--directed --na-values -99,?"),
    ],
)
def test_reader_flags(content, flags, run):
    assert counts(run(f"stats e.txt {flags} --formula edges --json", e_txt=content)) == [2]


def test_every_reader_option_has_a_flag():
    assert ReadOptions.__optional_keys__ - {field.name for field in fields(Inputs)} == {"covariates"}


def test_a_warning_is_one_line_with_flags(run):
    result = run("stats e.csv --directed --formula edges", e_csv=TIES)
    assert result.status == 0
    assert re.fullmatch(r"tiewise: warning: .* Pass --nodes to list everyone.*\n", result.err)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fit flomarriage --formula 'edges + offset(edges) + edges' --offset-coef 1", 1, "edges"),
        (
            "fit faux.mesa.high --formula 'edges + triangle' --seed 1",
            1,
            '--model ergm --formula "edges + gwesp(',
        ),
        ("fit flomarriage", 2, "--formula"),
        ("fit --formula edges", 2, "needs EDGES"),
        ("fit flomarriage --formula edges --init 1,2", 2, "--init has 2 values"),
        ("stats e.csv --nodes n.csv --directed --formula \"nodecov('age')\"", 2, "pass --unknown drop"),
        ("stats e.csv --directed --formula edges --covariate k=e.csv", 2, "node ids in the first row"),
        ("fitt", 2, 'Did you mean "fit"'),
        ("fit flomarriage --formula edges + triangle", 2, "in quotes"),
        ("fit flomarriage --formula edgs", 2, "Did you mean 'edges'"),
        ("fit flomarriage --formula ''", 2, "ends too soon"),
        ("fit flomarriage --formula edges --seed x", 2, "--seed"),
        ("fit flomarriage --formula edges --seed -1", 2, "--seed takes a whole number"),
        ("fit flomarriage --formula edges --n-jobs 0", 2, "--n-jobs takes"),
        ("fit flomarriage --formula edges --estimate best", 2, "--estimate takes one of 'MLE'"),
        ("fit flomarriage --formula edges --model saom", 2, "--model takes ergm"),
        ("fit flomarriage --formula 'offset(edges)'", 2, "Give --offset-coef a value"),
        ("fit flomarriage --formula 'offset(edges)' --offset-coef a=1,2", 2, "--offset-coef takes numbers"),
        ("fit flomarriage --formula edges --init one", 2, "--init takes numbers"),
        ("fit flomarriage --formula edges --directed", 2, "--directed was passed"),
        ("fit e.csv --formula edges --directed --undirected", 2, "directed"),
        ("stats flomarriage --formula \"edgecov('km')\"", 2, "--covariate km=FILE"),
        ("stats e.csv --directed --formula \"nodecov('age')\"", 2, "--nodes"),
        ("stats e.csv --directed --formula edges --covariate k.csv", 2, "NAME=FILE"),
        ("stats e.csv --formula edges --weight w --no-weight", 2, "not both"),
        ("stats e.csv --directed --formula edges --encoding klingon", 2, "--encoding"),
        ("stats e.csv --directed --formula edges --nodes nobody.csv", 2, "no file 'nobody.csv'"),
        ("stats f.csv --directed --formula edges", 2, "'e.csv'"),
        ("stats . --directed --formula edges", 2, "cannot be read"),
        ("stats flomariage --formula edges", 2, "Did you mean 'flomarriage'"),
        ("stats samplk --formula edges", 2, "samplk1"),
        ("show e.csv", 2, "not written by"),
        ("terms --keyword nonsense", 2, "no keyword"),
        ("datasets mesa", 2, "faux.mesa.high"),
    ],
)
def test_mistakes(line, status, message, run):
    result = run(line, e_csv=TIES, n_csv=PEOPLE.replace("41", ""))
    assert (result.status, result.out) == (status, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--save nowhere/f.tiewise", "no folder"),
        ("--report .", "is a folder"),
        ("--save ./e.csv", "would overwrite"),
        ("--save x --report x", "would overwrite"),
        ("--bridges 4", "--bridges does not apply to --model ergm"),
    ],
)
def test_flags_are_checked_before_the_fit(flags, message, run, monkeypatch):
    monkeypatch.setitem(fitting.FAMILIES, "ergm", lambda net, formula: pytest.fail("the fit started"))
    result = run(f"fit e.csv --directed --formula edges {flags}", e_csv=TIES)
    assert result.status == 2
    assert message in result.err
    assert Path("e.csv").read_text() == TIES


def test_searching_and_listing(run):
    assert run("terms mutual").out == f"{tw.search_terms('mutual')}\n"
    assert "gwesp" in [row["name"] for row in json.loads(run("terms shared partners --json").out)]
    assert run("datasets").out.split() == tw.datasets.names()
    assert "BY-NC-ND" in run("datasets faux.mesa.high").out.upper()


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("as in ends=('a b', 'c').", "as in --ends 'a b' c."),
        ("Pass na_values=['-', '?'] or na_values=[].", "Pass --na-values '-,?' or --na-values ''."),
        ("Pass node_header=False, or bipartite=True.", "Pass --no-node-header, or --two-mode."),
        ("The table's id 'a skip=3' is odd. Use levels=.", None),
        ("It fails.\n    Label(~edges, sep='x')", None),
    ],
)
def test_rewording(message, reworded):
    assert with_flags(message) == (reworded or message)


def test_the_manual_names_every_flag(run):
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text("utf-8")
    shown = {
        flag
        for command in ("fit", "terms")
        for flag in re.findall(r"--[a-z-]+", run(f"{command} --help").out)
    }
    assert len(shown) > 40
    assert shown - set(re.findall(r"--[a-z-]+", manual)) == {"--edges"}
    for line in re.findall(
        r"^tiewise ((?:fit|stats) (?:flo|faux|samp).*|show.*|terms.*)", manual, re.MULTILINE
    ):
        assert run(line).status == 0, line


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ("--r 1", "r = 1;"),
        ("--r estimate", "r was estimated"),
        ("--tau 0.2 --taper-terms edges", "edges 0.2."),
    ],
)
def test_a_tapered_model_takes_its_own_flags(flags, shown, run):
    result = run(f"fit flomarriage --formula 'edges + triangle' --model tapered --seed 1 {flags}")
    assert result.status == 0
    assert shown in " ".join(result.out.split())


def test_fit_takes_a_lolog_with_its_order_and_auxiliary_statistics(run):
    formula = "edges + preferentialAttachment"
    result = run(
        f"fit flomarriage --model lolog --formula '{formula}' --order wealth --auxiliary twoPath --seed 2"
    )
    assert (result.status, result.out) == (0, f"{tw.lolog(flo, formula, 'wealth', 'twoPath', seed=2)}\n")

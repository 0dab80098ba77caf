"""Each further family on the command line gives what its function does."""

import json
from pathlib import Path

import numpy as np
import pytest

import tiewise as tw

JOINT = "attribute_y + attribute_xy + edges('local') + edges('alocal') + spillover_yy"


@pytest.fixture
def school(run):
    mesa = tw.datasets.load("faux.mesa.high")
    net = mesa.with_attributes(girl=mesa.attribute("Sex") == "F", white=mesa.attribute("Race") == "White")
    net.save("school.tiewise")
    return net


def estimates(done):
    assert done.status == 0, done.err
    return [[row["coef"], row["se"]] for row in json.loads(done.out)["coefficients"]]


@pytest.mark.parametrize(
    ("flags", "function", "formula", "options"),
    [
        (
            "iglm --y girl --x white --fix-x --neighborhood Grade --nsim 20",
            tw.iglm,
            JOINT,
            {"y": "girl", "x": "white", "fix_x": True, "neighborhood": "Grade", "nsim": 20},
        ),
        ("alaam --y girl --r 3", tw.alaam, "attribute_y + spillover_yy", {"y": "girl", "r": 3}),
        (
            "ergm --estimate EE --no-eval-loglik",
            tw.ergm,
            "edges + concurrent",
            {"estimate": "EE", "eval_loglik": False},
        ),
        ("ergm --target-stats edges=300", tw.ergm, "edges", {"target_stats": [300]}),
        ("frailty --effects sociality --nsim 20", tw.frailty_ergm, "edges", {"nsim": 20}),
        (
            "local --blocks Grade --between edges",
            tw.local_ergm,
            "edges",
            {"blocks": "Grade", "between": "edges"},
        ),
    ],
)
def test_fits_match_the_library(flags, function, formula, options, school, run):
    done = run(f'fit school.tiewise --formula "{formula}" --json --seed 1 --model {flags}')
    expected = function(school, formula, seed=1, **options).to_frame()[["coef", "se"]]
    np.testing.assert_array_equal(estimates(done), expected)
    assert ("unit_effects" in json.loads(done.out)) == (function is tw.frailty_ergm)


def test_loops_are_modelled_or_refused(run):
    line = "fit ties.csv --directed --loops keep --json --formula"
    done = run(f"{line} 'edges + loops'", ties_csv="from,to\na,a\nb,b\na,b\nb,c\n")
    np.testing.assert_allclose(np.array(estimates(done))[:, 0], np.log([1 / 2, 4]), atol=1e-6)
    refused = run(f"{line} edges --model frailty")
    assert refused.status == 2
    assert "--loops" in refused.err


def test_neighbourhoods_from_a_file(school, run):
    grade = school.attribute("Grade").to_numpy()
    school.named(np.argwhere(grade[:, None] == grade)).to_csv("members.csv", index=False)
    line = "stats school.tiewise --y girl --formula \"attribute_y + edges('local')\" --neighborhood"
    assert (
        run(f"{line} members.csv").out.split()[1::2]
        == run(f"{line} Grade").out.split()[1::2]
        == ["99", "163"]
    )


@pytest.mark.parametrize("model", ["iglm --errors hessian", "alaam --no-eval-loglik"])
def test_a_stopped_fit_resumes_from_its_checkpoint(model, school, run):
    line = (
        f"fit school.tiewise --y girl --formula 'attribute_y + spillover_yy' --seed 1 --json --model {model}"
    )
    assert run(f"{line} --init 3,2 --max-iterations 1 --checkpoint kept.tiewise").status == 1
    assert Path("kept.tiewise").exists()
    resumed, direct = (
        np.array(estimates(run(each))) for each in ("resume kept.tiewise --json --max-iterations 40", line)
    )
    assert (abs(resumed - direct)[:, 0] < 0.2 * direct[:, 1]).all()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--model iglm --formula attribute_y", "with --y"),
        ("--formula edges --y girl", "--y does not apply to --model ergm"),
        ("--model alaam --y girl --formula attribute_y --fix-z", "--fix-z does not apply"),
        ("--model iglm --y girl --formula attribute_xy", "needs a predictor. Name one with --x"),
        ("--model iglm --y Grade --formula attribute_y", "another --type-y"),
        ("--model iglm --y girl --x girl --formula attribute_y", "leave out --x"),
        ("--model alaam --y girl --formula attribute_y --r estimate", "--r"),
        ("--formula edges --checkpoint school.tiewise", "would overwrite"),
    ],
)
def test_bad_flags_are_named(flags, words, school, run):
    done = run(f"fit school.tiewise {flags}")
    assert done.status == 2
    assert words in done.err

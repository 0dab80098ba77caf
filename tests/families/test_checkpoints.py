import inspect
import os
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest

import tiewise as tw
from tiewise.data import storage
from tiewise.estimators import equilibrium, mcmle
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.families import resuming
from tiewise.sampling import checkpoint
from tiewise.sampling.runner import Runner

samplike = tw.datasets.load("samplike")
FORMULA = "edges + nodematch('group') + mutual + idegree1.5"
PUBLISHED = [-4.43, 2.19, 1.40, 0.63]
mesa = tw.datasets.load("faux.mesa.high")
SCHOOL = mesa.with_attributes(girl=mesa.attribute("Sex") == "F")
QUICK = {"seed": 1, "precision": 0.2}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.tiewise"


def interrupted(words, fit, *args, **options):
    def interrupt(runner, status):
        if words in status:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Runner, "report", interrupt)
        with pytest.raises(KeyboardInterrupt):
            fit(*args, **options)


def test_a_killed_process_is_resumed_from_its_file(path):
    # Any compiling happens here, outside the deadline.
    tw.ergm(samplike, FORMULA, eval_loglik=False, **QUICK)
    # At this precision the fit would take many minutes.
    script = (
        "import sys, tiewise as tw\n"
        f"tw.ergm(tw.datasets.load('samplike'), {FORMULA!r}, init=[-2, 0, 0, 0], precision=0.00051,"
        "interval=5000, checkpoint=sys.argv[1], seed=1, n_jobs=1, progress=False)"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script, path], env=environment) as process:
        try:
            deadline, reached = time.monotonic() + 90, None
            while reached is None or np.abs(reached - PUBLISHED).max() > 0.5:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
                reached = tw.load(path).reached if path.exists() else None
        finally:
            process.kill()
    assert tw.load(path).fit is None
    fit = tw.resume(path, precision=0.03, interval=None)
    assert fit.coef.tolist() == pytest.approx(PUBLISHED, abs=0.1)
    assert fit.estimate.iterations <= 4
    assert fit.seed == 1


def test_a_checkpoint_changes_no_number_and_then_holds_the_fit(path, monkeypatch):
    plain, kept = (tw.ergm(samplike, FORMULA, checkpoint=file, **QUICK) for file in (None, path))
    monkeypatch.setattr(mcmle, "estimate", None)
    spaced = FORMULA.replace("+", " + ").replace("'", '"')
    for fit in (kept, tw.ergm(samplike, spaced, checkpoint=path, precision=0.2), tw.resume(path)):
        assert (fit.coef.tolist(), fit.loglik) == (plain.coef.tolist(), plain.loglik)
    assert [file.name for file in path.parent.iterdir()] == [path.name]
    assert all(name.endswith((".npy", ".json", ".txt")) for name in zipfile.ZipFile(path).namelist())


def test_the_estimate_and_the_finished_points_of_the_path_are_not_drawn_again(path, monkeypatch):
    plain = tw.ergm(samplike, FORMULA, **QUICK)
    interrupted("point 3", tw.ergm, samplike, FORMULA, checkpoint=path, **QUICK)
    held, aims, aim = len(tw.load(path).stages), [], NetworkLikelihood.aim
    monkeypatch.setattr(mcmle, "estimate", None)
    monkeypatch.setattr(NetworkLikelihood, "aim", lambda *args: aims.append(args) or aim(*args))
    fit = tw.resume()
    assert fit.coef.equals(plain.coef)
    assert fit.loglik == pytest.approx(
        plain.loglik, abs=4 * np.hypot(fit.estimate.loglik_se, plain.estimate.loglik_se)
    )
    # Every point has its trial in the file, so at most the later ones are visited, once each.
    assert 0 < len(aims) <= held - 3


def test_a_stage_is_not_taken_for_one_that_surrounds_it(path):
    def inner(runner):
        return runner.stage(lambda: "inner", "the same")

    def outer(runner):
        return runner.stage(lambda: [inner(runner), "outer"], "the same")

    kept = checkpoint.Checkpoint("ergm", {}, 1)
    for work, expected in [(inner, "inner"), (outer, ["inner", "outer"])]:
        with checkpoint.Keeper(kept, path).keeping(), Runner() as runner:
            assert work(runner) == expected


def test_equilibrium_expectation_is_not_run_again_for_its_free_run(path, monkeypatch):
    interrupted(
        "Running freely", tw.ergm, samplike, FORMULA, "EE", checkpoint=path, eval_loglik=False, seed=1
    )
    monkeypatch.setattr(equilibrium, "Steering", None)
    assert tw.resume(path).coef.tolist() == pytest.approx(PUBLISHED, abs=0.1)


def test_more_precision_goes_on_from_a_finished_fit(path):
    rough = tw.ergm(samplike, FORMULA, checkpoint=path, eval_loglik=False, **QUICK)
    fine = tw.resume(path, precision=0.01)
    assert fine.estimate.mc_variance.max() < rough.estimate.mc_variance.max() / 4
    assert tw.load(path).fit.coef.equals(fine.coef)


@pytest.mark.parametrize(
    ("family", "arguments", "options"),
    [
        (tw.tapered_ergm, [tw.datasets.load("flomarriage"), "edges + kstar(2)"], {"eval_loglik": False}),
        (tw.ergm, [samplike, FORMULA, "EE"], {"eval_loglik": False}),
        (tw.lolog, [samplike, "edges + triangles"], {}),
        (tw.frailty_ergm, [samplike, "edges + mutual", "receiver"], {"nsim": 40}),
        (
            tw.local_ergm,
            [samplike, "edges + mutual + offset(ttriple)", "group"],
            {"offset_coef": [0.05], "eval_loglik": False},
        ),
        (tw.alaam, [SCHOOL, "attribute_y + spillover_yy", "girl"], {"eval_loglik": False, "precision": 0.2}),
        (tw.mtergm, [tw.datasets.load("samplk"), "edges + mutual + memory"], {"eval_loglik": False}),
        (
            tw.ergm,
            [tw.datasets.load("samplk_total"), "sum + nonzero + nodematch('group') + transitiveweights"],
            {"response": "nom", "reference": "Binomial(3)", "precision": 0.2, "eval_loglik": False},
        ),
    ],
)
def test_every_iterative_family_resumes(family, arguments, options, path, monkeypatch):
    def interrupt(runner, status):
        if runner.reached is not None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Runner, "report", interrupt)
        with pytest.raises(KeyboardInterrupt):
            family(*arguments, checkpoint=path, seed=1, **options)
    assert tw.load(path).reached is not None
    fit, plain = tw.resume(path), family(*arguments, seed=1, **options)
    assert type(fit) is type(plain)
    assert ((fit.coef - plain.coef).abs() <= plain.to_frame()["se"].fillna(0)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"formula": "edges + mutual"}, r"its formula= is .*idegree1\.5.*, not 'edges \+ mutual'"),
        ({"constraints": "edges"}, "its constraints= is None, not 'edges'"),
        ({"net": samplike.with_ties(samplike.ties[1:])}, "has 18 nodes and 88 ties, not 18 and 87"),
        ({"net": samplike.with_ties(samplike.ties[:, ::-1])}, "its network has other ties"),
        ({"net": samplike.with_attributes(group=np.arange(18) % 3)}, "other ids, attributes or covariates"),
        ({"family": tw.tapered_ergm}, r"written by ergm\(\), not tapered_ergm\(\)"),
    ],
)
def test_the_checkpoint_of_another_fit_is_refused_and_left(change, cause, path):
    interrupted("final sample", tw.ergm, samplike, FORMULA, checkpoint=path, seed=1)
    before, call = path.read_bytes(), {"net": samplike, "formula": FORMULA, "checkpoint": path, **change}
    with pytest.raises(tw.DataError, match=f"checkpoint of another fit: .*{cause}"):
        call.pop("family", tw.ergm)(**call)
    assert path.read_bytes() == before


def test_every_resumable_function_takes_a_checkpoint():
    assert all("checkpoint" in inspect.signature(family).parameters for family in resuming._families.values())


def test_a_refused_call_does_not_claim_the_file(path):
    with pytest.raises(tw.FormulaError):
        tw.ergm(samplike, "egdes", checkpoint=path)
    assert tw.ergm(samplike, "edges", checkpoint=path).coef.index.tolist() == ["edges"]


def test_other_files_are_not_overwritten(path):
    samplike.save(path)
    with pytest.raises(tw.DataError, match="holds a saved Network, not a checkpoint"):
        tw.ergm(samplike, "edges", checkpoint=path)
    path.write_text("notes")
    with pytest.raises(tw.DataError, match="cannot be loaded"):
        tw.ergm(samplike, "edges", checkpoint=path)
    assert path.read_text() == "notes"


def test_a_path_that_cannot_be_written_is_refused_at_once(path):
    with pytest.raises(tw.DataError, match="there is no folder"):
        tw.ergm(samplike, FORMULA, checkpoint=path / "below")
    with pytest.raises(tw.DataError, match="There is no file"):
        tw.resume(path)


def test_a_disk_that_fills_does_not_cost_the_fit(path, monkeypatch):
    write = storage.write

    def write_once(value, target):
        if target.exists():
            raise tw.DataError("no space left")
        write(value, target)

    monkeypatch.setattr(storage, "write", write_once)
    with pytest.warns(tw.DataWarning, match="checkpoint is out of date: no space left"):
        fit = tw.ergm(samplike, FORMULA, checkpoint=path, eval_loglik=False, seed=1)
    assert fit.coef.tolist() == pytest.approx(PUBLISHED, abs=0.1)


def test_an_estimate_is_not_reused_once_a_term_has_changed(path):
    def fit_with(weight):
        tw.define_term(lambda net, i, j: weight * net.has_tie(j, i), name="returned")
        return tw.ergm(samplike, "edges + returned", checkpoint=path, **QUICK)

    interrupted("Log-likelihood", fit_with, 1.0)
    assert fit_with(2.0).coef["returned"] == pytest.approx(2.32 / 2, abs=0.1)

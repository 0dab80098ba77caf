import pytest

import tiewise as tw
from tiewise.families import resuming
from tiewise.sampling.runner import Runner

samplike = tw.datasets.load("samplike")
FORMULA = "edges + nodematch('group') + mutual + idegree1.5"
PUBLISHED = [-4.43, 2.19, 1.40, 0.63]


def test_an_unconverged_fit_goes_on():
    with pytest.raises(tw.ConvergenceError, match=r"tw\.resume") as caught:
        tw.ergm(samplike, FORMULA, init=[-2, 0, 0, 0], max_iterations=2, eval_loglik=False, seed=1)
    fit = tw.resume(caught.value, precision=0.04)
    assert fit.coef.tolist() == pytest.approx(PUBLISHED, abs=0.1)
    assert fit.settings["precision"] == 0.04


def test_an_interrupted_fit_goes_on_from_where_it_was(monkeypatch):
    def interrupt(runner, status):
        if "final sample" in status:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Runner, "report", interrupt)
        with pytest.raises(KeyboardInterrupt, match="resume") as caught:
            tw.ergm(samplike, FORMULA, init=[-2, 0, 0, 0], eval_loglik=False, seed=1)
    assert caught.value.coef.tolist() == pytest.approx(PUBLISHED, abs=0.5)
    assert caught.value.resume.keywords["init"] is caught.value.coef
    assert tw.resume().coef.tolist() == pytest.approx(PUBLISHED, abs=0.1)


def test_nothing_to_resume(monkeypatch):
    monkeypatch.setattr(resuming, "_latest", [])
    with pytest.raises(tw.DataError, match="no stopped fit"):
        tw.resume()

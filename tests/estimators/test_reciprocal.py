"""The exact log-likelihood of models whose pairs are independent, and paths that start from one."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import tiewise as tw
from tests.enumeration import Universe, network
from tiewise.estimators.reciprocal import is_pairwise, loglik
from tiewise.model.model import Model

TIES = [(0, 1), (1, 0), (1, 2), (2, 0), (3, 0), (0, 3)]


@pytest.mark.parametrize("constraints", [None, "fixedas(present=[(0,1)], absent=[(2,1), (2,3), (3,2)])"])
@pytest.mark.parametrize("missing", [[], [(0, 2), (1, 3), (3, 1)]])
def test_against_enumeration(missing, constraints):
    net = network(4, TIES, directed=True, missing=pd.DataFrame(missing) if missing else None)
    formula, coef = "edges + absdiff('x') + mutual", np.array([-0.7, 0.3, 1.4])
    universe, model = Universe(net), Model.bind(net, formula, constraints)
    y, seen, scores = universe.y, net.to_sparse().toarray(), universe.statistics(formula) @ coef
    allowed = (y[:, 0, 1] > y[:, 2, 1] + y[:, 2, 3] + y[:, 3, 2]) | (constraints is None)
    agree = ((y == seen) | np.isnan(seen)).all(axis=(1, 2))
    assert loglik(model.space, model.at(coef)) == pytest.approx(
        logsumexp(scores[agree]) - logsumexp(scores[allowed])
    )


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("mutual(by='group') + asymmetric('group') + F(~mutual, ~nodematch('group'))", True),
        ("Form(~mutual) + Diss(~asymmetric) + Change(~mutual)", True),
        (
            "ttriple + Log(~mutual) + Symmetrize(~kstar(2)) + Form(~ttriple) + Sum(~mutual + twopath, 'x')",
            False,
        ),
    ],
)
def test_which_terms_leave_pairs_independent(formula, expected):
    fit = tw.btergm(tw.datasets.load("samplk"), "edges + memory")
    assert {is_pairwise(block) for block in Model.bind(fit.network, formula).blocks} == {expected}


def test_the_shorter_path_agrees_with_the_longer():
    waves, formula = tw.datasets.load("samplk"), "Form(~edges + mutual + ctriple) + Persist(~edges + mutual)"
    short, long = (tw.tergm(waves, formula, bridges=bridges, seed=1, n_jobs=1) for bridges in (None, 8))
    assert short.loglik == pytest.approx(long.loglik, abs=4 * np.hypot(short.loglik_se, long.loglik_se))
    assert short.loglik_se < long.loglik_se

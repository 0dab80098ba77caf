import pytest

import tiewise as tw


@pytest.fixture(scope="session")
def mesa():
    return tw.datasets.load("faux.mesa.high")


@pytest.fixture(scope="session")
def samplike():
    return tw.datasets.load("samplike")


@pytest.fixture(scope="session")
def homophily(mesa):
    return tw.ergm(mesa, "edges + nodematch('Grade') + nodematch('Sex') + nodecov('Grade')")


@pytest.fixture(scope="session")
def closure(mesa):
    formula = "edges + nodematch('Grade') + nodematch('Sex') + gwesp(0.25, fixed=TRUE)"
    return tw.ergm(mesa, formula, eval_loglik=False, seed=1)


@pytest.fixture(scope="session")
def reciprocity(samplike):
    return tw.ergm(samplike, "edges + nodematch('group') + mutual", seed=1)

import pandas as pd
import pytest

import tiewise as tw


@pytest.fixture(scope="session")
def monks():
    return tw.datasets.load("samplk")


@pytest.fixture(scope="session")
def shuffled():
    def shuffle(net, seed=0):
        nodes = net.nodes.sample(frac=1, random_state=seed)
        tables = net.tables()
        return tw.Network.from_edges(
            tables.edges, nodes, net.directed, missing=tables.missing, covariates=tables.covariates
        )

    return shuffle


@pytest.fixture(scope="session")
def wave():
    """A network from text: ``wave("abc", "ab bc")``."""

    def build(nodes, ties, directed=True, missing="", bipartite=None, **attributes):
        edges, unobserved = (
            pd.DataFrame([[*pair] for pair in pairs.split()], columns=["source", "target"])
            for pairs in (ties, missing)
        )
        table = pd.DataFrame({"id": [*nodes], **{name: [*values] for name, values in attributes.items()}})
        return tw.Network.from_edges(edges, table, directed, missing=unobserved, bipartite=bipartite)

    return build


@pytest.fixture(scope="session")
def flomarriage():
    return tw.datasets.load("flomarriage")

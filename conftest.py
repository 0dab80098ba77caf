"""What the examples in docstrings may use without importing it."""

import pytest

import tiewise as tw


@pytest.fixture(autouse=True, scope="session")
def _example_names(doctest_namespace):
    networks = {
        "mesa": "faux.mesa.high",
        "samplike": "samplike",
        "flomarriage": "flomarriage",
        "davis": "davis",
    }
    doctest_namespace.update({name: tw.datasets.load(data) for name, data in networks.items()}, tw=tw)

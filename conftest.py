"""What the examples in docstrings may use without importing it."""

import pytest

import tiewise as tw
from tiewise.terms.base import TERMS


@pytest.fixture(autouse=True, scope="session")
def _example_names(doctest_namespace):
    networks = {
        "mesa": "faux.mesa.high",
        "samplike": "samplike",
        "flomarriage": "flomarriage",
        "davis": "davis",
        "zach": "zach",
        "samplk_total": "samplk_total",
    }
    doctest_namespace.update({name: tw.datasets.load(data) for name, data in networks.items()}, tw=tw)


@pytest.fixture(autouse=True, scope="module")
def _forget_own_terms():
    yield
    for name in [name for name, term in TERMS.items() if not term.is_built_in()]:
        del TERMS[name]

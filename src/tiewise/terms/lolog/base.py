"""What the terms of a LOLOG share."""

from dataclasses import replace

from tiewise.formula.tree import Call
from tiewise.terms.base import Term, Vocabulary

LOLOG_TERMS: Vocabulary = {}


class _LologTerm(Term, vocabulary=LOLOG_TERMS, role="LOLOG term", keywords=["lolog"]):
    pass


def with_decay(call: Call) -> Call:
    """lolog calls the decay ``alpha``."""
    return replace(call, keywords=tuple("decay" if word == "alpha" else word for word in call.keywords))

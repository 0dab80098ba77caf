"""How a LOLOG reads the terms of an ERGM: with their decays fixed."""

import dataclasses
from functools import cache

from tiewise.formula.tree import Call
from tiewise.terms.arguments import Flag
from tiewise.terms.base import TERMS, Term, Vocabulary
from tiewise.terms.lolog.base import LOLOG_TERMS, with_decay


def vocabulary() -> Vocabulary:
    """Every term that a LOLOG's formula may hold."""
    return {name: _with_fixed_shape(term) for name, term in TERMS.items()} | LOLOG_TERMS  # type: ignore[arg-type]


@cache
def _with_fixed_shape(definition: type[Term]) -> type[Term]:
    """The same term, with ``fixed=TRUE`` as its default and ``alpha`` as a name for its decay."""
    if "fixed" not in definition.arguments() or not definition.is_built_in():
        return definition

    class _Fixed(definition):  # type: ignore[misc,valid-type]
        fixed: Flag = True

        @classmethod
        def standard_call(cls, call: Call) -> Call:
            return with_decay(call)

    _Fixed.name, _Fixed.__doc__ = definition.name, definition.__doc__
    _Fixed.__qualname__ = f"_Fixed_{definition.name}"
    return _Fixed


def __getattr__(name: str) -> type[Term]:
    """Lets those classes be pickled by name."""
    if not name.startswith("_Fixed_"):
        raise AttributeError(name)
    return _with_fixed_shape(TERMS[name.removeprefix("_Fixed_")])  # type: ignore[arg-type]


def with_fixed_shape(term: Term) -> Term:
    """A term that was built in Python, as a LOLOG reads it."""
    is_open = term.is_built_in() and getattr(term, "fixed", True) is None
    return dataclasses.replace(term, fixed=True) if is_open else term  # type: ignore[type-var]

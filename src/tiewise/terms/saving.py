"""How formulas are saved: as their text, or term by term if they were built in Python."""

import re
from typing import Any

from tiewise.data.storage import is_a, register, register_all
from tiewise.errors import DataError
from tiewise.formula.marks import BySize, Collapsed, Columns, I, WithMissing
from tiewise.formula.tree import Call, Constant, Name, Node, Span
from tiewise.terms.base import Formula, Term, vocabularies
from tiewise.terms.reading import InnerFormula, as_formula


def as_given(formula: Formula) -> str | Formula:
    """The text that a formula was read from, if there is one, for its family to read again."""
    first = next(iter(formula), None)
    if first is None or first.span is None or first.found_in is None:
        return formula
    spans = [term.span for term in as_formula(first.span.text, first.found_in)]
    return first.span.text if spans == [term.span for term in formula] else formula


def own_terms(formula: Formula) -> list[str]:
    """The names in a formula that a user has defined."""
    words = set(re.findall(r"[\w.]+", repr(formula)))
    return sorted(
        {name for known in vocabularies() for name in words & known.keys() if not known[name].is_built_in()}
    )


def require(names: list[str]) -> None:
    if absent := [name for name in names if not any(name in known for known in vocabularies())]:
        raise DataError(
            f"its formula uses {' and '.join(map(repr, absent))}, which tiewise does not define. A saved file "
            "holds no code, so run or import the definition first, and then load the file. The estimates can "
            "be read without it: the file is a zip archive, and they are in its summary.txt."
        )


def _term_parts(term: Term) -> dict[str, Any]:
    values = {field.name: (getattr(term, field.name), field.default) for field in term.arguments().values()}
    arguments = {name: value for name, (value, default) in values.items() if value is not default}
    return {"name": term.name, "role": term.role, "arguments": arguments}


def _term(name: str, role: str, arguments: dict[str, Any]) -> Term:
    require([name])
    found = [known[name] for known in vocabularies() if name in known]
    definition = next((definition for definition in found if definition.role == role), found[0])
    try:
        return definition(**arguments)
    except TypeError:
        raise DataError(
            f"{name} was saved with the arguments ({', '.join(arguments)}), and is now {definition.usage()}."
        ) from None


def _register_node(name: str, cls: type[Node]) -> None:
    def rebuild(**parts: Any) -> Node:
        text = str(cls(Span("", 0, 0), **parts))
        return cls(Span(text, 0, len(text)), **parts)

    register(
        name, cls, lambda node: {key: part for key, part in vars(node).items() if key != "span"}, rebuild
    )


register_all("term", is_a(Term), _term_parts, _term)
register("formula", Formula, lambda formula: {"terms": [*formula]}, lambda terms: Formula(tuple(terms)))
register(
    "inner formula",
    InnerFormula,
    lambda inner: {"terms": [*inner]},
    lambda terms: InnerFormula(Formula(tuple(terms))),
)
register("as is", I)
register("by size", BySize)
register("collapsed", Collapsed)
register("with missing", WithMissing)
register("columns", Columns)
_register_node("constant", Constant)
_register_node("name", Name)
_register_node("call", Call)

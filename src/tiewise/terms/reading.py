"""A formula's text to its terms."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from tiewise.data.network import Network
from tiewise.errors import FormulaError, suggestion
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Constant, Name, Node
from tiewise.formula.values import evaluate
from tiewise.terms.base import TERMS, VALUED, Formula, Term, Vocabulary
from tiewise.terms.statistics import Statistics

FormulaLike = str | Term | Formula


def as_formula(formula: FormulaLike | Node, vocabulary: Mapping[str, type[Term]] = TERMS) -> Formula:
    """Read a formula, dropping anything left of its ``~``. Terms and formulas pass through."""
    if isinstance(formula, Term | Formula):
        return Formula(()) + formula
    if not isinstance(formula, str | Node):
        raise FormulaError(f'A formula is text such as "edges + mutual", not a {type(formula).__name__}.')
    tree = parse(formula) if isinstance(formula, str) else formula
    return Formula(tuple(_terms(right_side(tree), dict(vocabulary))))


def vocabulary_for(net: Network, otherwise: Vocabulary = TERMS) -> Vocabulary:
    """The terms that a formula on this network may use."""
    return otherwise if net.response is None else dict.fromkeys(TERMS, VALUED["weighted"]) | VALUED


def right_side(tree: Node) -> Node:
    """The terms of a formula, which inside another may stand in quotes."""
    tree = tree.args[-1] if isinstance(tree, Call) and tree.name == "~" else tree
    return (
        right_side(parse(tree.value)) if isinstance(tree, Constant) and isinstance(tree.value, str) else tree
    )


def as_inner_formula(value: Any) -> Any:
    """The terms inside an operator stay a tree, because the operator decides which vocabulary reads them."""
    if isinstance(value, Term | Formula):
        return InnerFormula(value)
    tree = parse(value) if isinstance(value, str) else value
    if not isinstance(tree, Node | InnerFormula):
        raise ValueError("must be a formula, such as ~edges + triangle")
    return tree


class InnerFormula(Formula):
    """Terms given to an operator from Python, which are written with their ``~``."""

    def __init__(self, terms: Term | Formula) -> None:
        super().__init__(as_formula(terms).terms)

    def __repr__(self) -> str:
        return f"~{super().__repr__()}"


Inner = Annotated[FormulaLike | Node, as_inner_formula]


class _Operator(Term, role="operator"):
    """A term that holds other terms."""

    def inner(self, formula: FormulaLike | Node, net: Network) -> list[Statistics]:
        """Bind a formula, read in the vocabulary that this operator was read in."""
        return as_formula(formula, vocabulary_for(net, self.found_in or self.vocabulary)).blocks(net)


def _terms(node: Node, vocabulary: Vocabulary) -> Iterator[Term]:
    if isinstance(node, Call) and node.name in ("+", "("):
        for arg in node.args:
            yield from _terms(arg, vocabulary)
    elif isinstance(node, Name):
        yield _term(Call(node.span, node.name, (), ()), vocabulary)
    elif isinstance(node, Call) and (node.name in vocabulary or node.name[0].isalpha()):
        yield _term(node, vocabulary)
    else:
        raise node.span.error("This is not a term. A formula joins terms with +, as in edges + mutual.")


def _term(call: Call, vocabulary: Vocabulary) -> Term:
    if call.name not in vocabulary:
        if call.name in VALUED and "edges" in vocabulary:
            raise call.span.error(f"{call.name} needs the values of ties. Name their column with response=.")
        hint = suggestion(call.name, vocabulary) or " `tiewise terms WORD` searches the vocabulary."
        role = "constraint" if {term.role for term in vocabulary.values()} == {"constraint"} else "term"
        raise call.span.error(f"There is no {role} {call.name!r}.{hint}")
    definition = vocabulary[call.name]
    values = {
        # `offset(edges)` and `a:b` take terms without a `~`.
        field.name: node if field.type is Inner else evaluate(node)
        for field, node in _matched_arguments(definition.standard_call(call), definition)
    }
    try:
        term = definition(**values)
    except FormulaError as error:
        raise error if str(error).endswith("^") else call.span.error(str(error)) from None
    object.__setattr__(term, "span", call.span)
    object.__setattr__(term, "found_in", vocabulary)
    return term


def _matched_arguments(call: Call, definition: type[Term]) -> list[tuple[dataclasses.Field[Any], Node]]:
    """Match as R does: by name or the start of one, and then the rest in order."""
    fields, usage = definition.arguments(), f"Usage: {definition.usage()}"
    given: dict[str, Node] = {}
    for keyword, node in zip(call.keywords, call.args, strict=True):
        if keyword is not None:
            spelling = keyword.rstrip("_").replace("_", ".")
            spelling = "attr" if spelling == "attrname" and spelling not in fields else spelling
            found = (
                [spelling] if spelling in fields else [name for name in fields if name.startswith(spelling)]
            )
            if len(found) != 1:
                hint = suggestion(keyword, fields)
                raise node.span.error(f"{call.name} has no argument {keyword!r}.{hint} {usage}")
            if found[0] in given:
                raise node.span.error(f"{call.name} is given {found[0]!r} twice.")
            given[found[0]] = node
    unnamed = [node for keyword, node in zip(call.keywords, call.args, strict=True) if keyword is None]
    places = [name for name in fields if name not in given]
    if len(unnamed) > len(places):
        raise unnamed[len(places)].span.error(f"{call.name} is given too many arguments. {usage}")
    given.update(zip(places, unnamed, strict=False))
    for name, field in fields.items():
        if name not in given and field.default is dataclasses.MISSING:
            raise call.span.error(f"{call.name} needs its argument {name!r}. {usage}")
    return [(fields[name], node) for name, node in given.items()]

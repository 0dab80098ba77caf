"""The base of all terms, the registry that they join, and the formula that they add up to."""

import dataclasses
import enum
import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform, get_args

import numpy as np

from tiewise.data.graphs import is_graph
from tiewise.data.network import Network
from tiewise.data.pool import Pool
from tiewise.data.series import Series
from tiewise.errors import DataError, FormulaError
from tiewise.formula.tree import Call, Span
from tiewise.formula.values import write
from tiewise.terms.statistics import Statistics
from tiewise.terms.summed import summed_blocks, with_final_names


class Kind(enum.Flag):
    """The kinds of network that a term applies to."""

    UNDIRECTED = enum.auto()
    DIRECTED = enum.auto()
    BIPARTITE = enum.auto()

    @classmethod
    def of(cls, net: Network) -> Kind:
        return (
            cls.BIPARTITE if net.bipartite is not None else cls.DIRECTED if net.directed else cls.UNDIRECTED
        )

    def __str__(self) -> str:
        words = {"UNDIRECTED": "undirected one-mode", "DIRECTED": "directed", "BIPARTITE": "two-mode"}
        return " or ".join(words[str(kind.name)] for kind in self)


UNDIRECTED, DIRECTED, BIPARTITE = Kind
ONE_MODE = UNDIRECTED | DIRECTED
SYMMETRIC = UNDIRECTED | BIPARTITE
ANY = ONE_MODE | BIPARTITE

Vocabulary = dict[str, type["Term"]]
TERMS: Vocabulary = {}
# The terms of networks whose ties have values. Its `weighted` stands in for the terms that only TERMS has.
VALUED: Vocabulary = {}
_NO_LOOPS = (
    "is not available on a network with self-loops. Leave it out, or leave those out: use net.without_loops(), "
    "or read the network with loops='drop'."
)


class _Interacting:
    """Python has no ``:`` operator, so a formula's ``a:b`` is ``a @ b``."""

    def __matmul__(self, other: Term | Formula) -> Term:
        return TERMS[":"](self, other) if isinstance(other, _Interacting) else NotImplemented  # type: ignore[call-arg]

    def __mul__(self, other: Term | Formula) -> Term:
        return TERMS["*"](self, other) if isinstance(other, _Interacting) else NotImplemented  # type: ignore[call-arg]


@dataclass_transform(frozen_default=True, eq_default=False)
class Term(_Interacting):
    """One entry of a formula. A subclass's name is its spelling, its fields are its arguments, and its
    docstring is its reference page.

    Class options: ``applies_to`` (kinds of network), ``instead`` (what to use on the other kinds),
    ``takes_loops`` (whether it has a meaning on a network with self-loops), ``name`` and
    ``aliases`` (spellings), ``keywords`` (for search), ``vocabulary`` (the registry to join) and ``role`` (what
    search and the manual call it, which for a new registry defaults to the name of its first class). A class whose
    name starts with an underscore only shares code, and is not registered.
    """

    name: ClassVar[str]
    aliases: ClassVar[Sequence[str]] = ()
    applies_to: ClassVar[Kind] = ANY
    instead: ClassVar[str] = ""
    takes_loops: ClassVar[bool] = True
    keywords: ClassVar[Sequence[str]] = ()
    vocabulary: ClassVar[Vocabulary] = TERMS
    role: ClassVar[str] = "term"
    # Where the parser found this term, if it did, and among which others. An operator reads its formula in those.
    span: ClassVar[Span | None] = None
    found_in: ClassVar[Vocabulary | None] = None

    def __init_subclass__(cls, name: str = "", aliases: Sequence[str] = (), **options: Any) -> None:
        cls.name, cls.aliases = name or cls.__name__, aliases
        if not any(options.get("vocabulary", TERMS) is known for known in vocabularies()):
            cls.role = re.sub(r"\B(?=[A-Z])", " ", cls.__name__.strip("_")).lower()
        for option, value in options.items():
            if option not in ("applies_to", "instead", "takes_loops", "keywords", "vocabulary", "role"):
                raise TypeError(f"{option!r} is not an option of a term class")
            setattr(cls, option, value)
        dataclass(frozen=True, eq=False, repr=False)(cls)
        if not cls.name.startswith("_"):
            cls.register()

    @classmethod
    def register(cls) -> None:
        """A user's term may replace an earlier one of theirs, as when a notebook's cell runs again."""
        for name in (cls.name, *cls.aliases):
            if not cls.is_built_in() and name in cls.vocabulary and cls.vocabulary[name].is_built_in():
                raise FormulaError(
                    f"tiewise already has a term {name!r}. Give yours another name, such as 'my_{name}'."
                )
        cls.vocabulary.update(dict.fromkeys([cls.name, *cls.aliases], cls))

    @classmethod
    def is_built_in(cls) -> bool:
        return cls.__module__.startswith("tiewise.")

    def __post_init__(self) -> None:
        for spelling, field in self.arguments().items():
            value = getattr(self, field.name)
            if value is field.default:
                continue
            for kind in (field.type, *get_args(field.type)):
                for check in getattr(kind, "__metadata__", ()):
                    try:
                        object.__setattr__(self, field.name, check(value))
                    except (TypeError, ValueError) as error:
                        raise FormulaError(f"{self.name}: {spelling}={write(value)[:60]} {error}.") from None

    @classmethod
    def arguments(cls) -> dict[str, dataclasses.Field[Any]]:
        """The fields, by their spelling in a formula: ``from_`` is ``from``, and ``sign_action`` has a dot."""
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        return {field.name.rstrip("_").replace("_", "."): field for field in fields}

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        """A term that takes any number of arguments gathers them into its fields here."""
        return call

    @classmethod
    def usage(cls) -> str:
        """The term with its arguments and their defaults."""
        arguments = [
            spelling if field.default is dataclasses.MISSING else f"{spelling}={write(field.default)}"
            for spelling, field in cls.arguments().items()
        ]
        return f"{cls.name}({', '.join(arguments)})" if arguments else cls.name

    @classmethod
    def description(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "")

    def bind(self, net: Network) -> Statistics | Sequence[Statistics]:
        """This term's statistics on a network of a kind that it applies to."""
        raise NotImplementedError

    def blocks(self, net: Network) -> list[Statistics]:
        """Check the network and bind."""
        if isinstance(net, Pool):
            return summed_blocks(net, net.each(self.blocks))
        if net.response is not None and type(self) not in VALUED.values():
            return VALUED["weighted"].standing_for(self).blocks(net)  # type: ignore[attr-defined]
        with self.blamed(net):
            bound = self.bind(net)
            blocks = [bound] if isinstance(bound, Statistics) else list(bound)
            if not any(block.width for block in blocks):
                raise FormulaError(
                    "gives no statistics on this network. Select more levels, or leave it out."
                )
            if net.loops and not (self.is_built_in() or all(block.independent for block in blocks)):
                raise FormulaError(_NO_LOOPS)
        return blocks

    @contextmanager
    def blamed(self, net: Network) -> Iterator[None]:
        """Check the kind of network, and name this term in any error that follows."""
        try:
            if Kind.of(net) not in self.applies_to:
                remedy = f"Use {self.instead} instead." if self.instead else "Leave it out."
                raise FormulaError(
                    f"needs {self.applies_to} networks, and this one is {Kind.of(net)}. {remedy}"
                )
            if net.loops and not self.takes_loops:
                raise FormulaError(_NO_LOOPS)
            yield
        except (DataError, FormulaError) as error:
            message = f"{self.name}: {error}"
            if self.span and not message.endswith("^"):
                message = str(self.span.error(message))
            raise type(error)(message) from None

    def __add__(self, other: Term | Formula) -> Formula:
        return Formula((self,)) + other

    def __repr__(self) -> str:
        """The term as it is written in a formula."""
        written: list[str] = []
        for place, (spelling, field) in enumerate(self.arguments().items()):
            text = _shown(getattr(self, field.name))
            if field.default is dataclasses.MISSING:
                written.append(text)
            elif text != write(field.default):
                written.append(text if place == 0 else f"{spelling}={text}")
        return f"{self.name}({', '.join(written)})" if written else self.name


def _shown(value: Any) -> str:
    """An argument as a formula spells it. Networks, frames and large matrices are only named."""
    if isinstance(value, Network) or is_graph(value):
        return "<network>"
    shape: Sequence[int] = getattr(value, "shape", ())
    if len(shape) == 2 and not (isinstance(value, np.ndarray) and value.size <= 400):
        return f"<{shape[0]} x {shape[1]} matrix>"
    return write(value)


def vocabularies() -> list[Vocabulary]:
    """Every registry: that of the terms, and those of constraints and the like."""
    found, classes = {id(TERMS): TERMS}, [Term]
    for definition in classes:
        found[id(definition.vocabulary)] = definition.vocabulary
        classes += definition.__subclasses__()
    return list(found.values())


@dataclass(frozen=True, repr=False)
class Formula(_Interacting):
    """A sum of terms."""

    terms: tuple[Term, ...]

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms)

    def __add__(self, other: Term | Formula) -> Formula:
        if not isinstance(other, Term | Formula):
            return NotImplemented
        return Formula((*self, *(other if isinstance(other, Formula) else [other])))

    def blocks(self, net: Network) -> list[Statistics]:
        blocks = [block for term in self for block in term.blocks(net)]
        return with_final_names(blocks, net.suffix) if isinstance(net, Series) else blocks

    def __repr__(self) -> str:
        return " + ".join(map(repr, self))

"""Terms that users define by one Python function."""

import copyreg
import dataclasses
import dis
import inspect
import math
import pkgutil
import re
import types
from annotationlib import Format
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple, overload

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.limits import check_matrix_size
from tiewise.data.messages import check_choice
from tiewise.data.network import Network
from tiewise.errors import FormulaError
from tiewise.formula.parser import parse
from tiewise.formula.tree import Name, Node, spell
from tiewise.model.dyads import random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.terms import own_kernels
from tiewise.terms.arguments import MOST_STATISTICS, vector
from tiewise.terms.attributes import categories, number
from tiewise.terms.base import BIPARTITE, DIRECTED, UNDIRECTED, Kind, Term
from tiewise.terms.dyadic import dyadic_covariate
from tiewise.terms.own_kernels import OwnKernel
from tiewise.terms.statistics import Change, Statistics

Networks = Literal["undirected", "directed", "two-mode"]
_KINDS = {"undirected": UNDIRECTED, "directed": DIRECTED, "two-mode": BIPARTITE}
# How many of the network's ties a term is tried on before each use.
TRIAL_TIES = 3000
_trying = ContextVar("trying", default=True)
# A user's term is pickled with its fields, and a required one is known by this very object.
copyreg.pickle(type(dataclasses.MISSING), lambda _: (pkgutil.resolve_name, ("dataclasses:MISSING",)))


@contextmanager
def untried() -> Iterator[None]:
    """Bind users' terms without trying them out, for a caller that will find their faults itself."""
    token = _trying.set(False)
    try:
        yield
    finally:
        _trying.reset(token)


class _Argument(NamedTuple):
    label: str
    values: Any
    kind: str


class _Own(Term):
    own_function: ClassVar[Callable[..., Any]]
    kernels_by_kinds: ClassVar[dict[tuple[str, ...], OwnKernel]]
    whole_numbers: ClassVar[set[str]]
    reads_network: ClassVar[bool]
    empty_value: ClassVar[float | Callable[..., float]]
    bounds: ClassVar[tuple[float, float]]

    @classmethod
    def register(cls) -> None:
        # Unpickling first builds a bare class, which must not take the place of the real one.
        if "own_function" in vars(cls):
            super().register()

    def bind(self, net: Network) -> list[Statistics]:
        """One statistic, or one for each value of an argument that is a vector."""
        options = [self._options(net, field.name) for field in self.arguments().values()]
        count = max(map(len, options), default=1)
        if count > MOST_STATISTICS or any(len(own) not in (1, count) for own in options):
            raise FormulaError(
                f"arguments with several values must have equally many, up to {MOST_STATISTICS:,}."
            )
        blocks = [self._block(net, [own[k % len(own)] for own in options]) for k in range(count)]
        _try_out(net, blocks)
        return blocks

    def _options(self, net: Network, name: str) -> list[_Argument]:
        value = getattr(self, name)
        if isinstance(value, Network) or np.ndim(value) == 2:
            return [_dyadic(net, value)]
        return [_argument(net, name, item, name in self.whole_numbers) for item in vector(value) or [None]]

    def _block(self, net: Network, arguments: Sequence[_Argument]) -> Statistics:
        kernels, kinds = self.kernels_by_kinds, tuple(argument.kind for argument in arguments)
        if kinds not in kernels:
            kernel = OwnKernel(type(self).own_function, kinds)
            # One that fails is not kept, since the user may go on to define what it lacks.
            _ = kernel.compiled
            kernels[kinds] = kernel
        values, empty = [argument.values for argument in arguments], type(self).empty_value
        return Statistics(
            [".".join([self.name, *(argument.label for argument in arguments)])],
            Change(kernels[kinds], own_kernels.packed(values)),
            float(empty(net, *values) if callable(empty) else empty),
            *self.bounds,
            independent=not self.reads_network,
        )


def _argument(net: Network, name: str, value: Any, whole: bool) -> _Argument:
    if whole:
        if not isinstance(value, Real) or value != value // 1:
            raise FormulaError(f"{name}= must be a whole number, not {spell(value)}.")
        return _Argument(spell(value), int(float(value)), "whole")
    if isinstance(value, Real | np.bool_):
        return _Argument(spell(value), float(value), "number")
    if not isinstance(value, str | Node):
        raise FormulaError(
            f"{name}= takes numbers, a node attribute or a dyadic covariate, not {spell(value)}."
        )
    if value in net.covariates and value not in net.attribute_names:
        return _dyadic(net, value)
    attr = parse(value) if isinstance(value, str) and value.startswith("~") else value
    try:
        return _Argument(*number(net, attr), "vector")
    except FormulaError:
        factor = categories(net, attr)
        return _Argument(factor.label, factor.codes.astype(float), "vector")


def _dyadic(net: Network, given: Any) -> _Argument:
    label, matrix = dyadic_covariate(net, given)
    if net.bipartite is not None:
        check_matrix_size((net.n_nodes, net.n_nodes), label, "Use edgecov, or node attributes.")
        square: Floats = np.zeros((net.n_nodes, net.n_nodes))
        square[: net.bipartite, net.bipartite :] = matrix
        matrix = square + square.T
    return _Argument(label, matrix, "matrix")


def _try_out(net: Network, blocks: Sequence[Statistics]) -> None:
    """Changes that belong to a statistic add up to the same total in whichever order the ties arrive."""
    evaluator, rng = Evaluator(net, [replace(block, empty=0.0) for block in blocks]), np.random.default_rng(0)
    if not net.n_dyads or not _trying.get():
        return
    # Random ties make every configuration likely on a small network, and the observed ones do on a large one.
    extra = random_dyads(net, min(net.n_dyads, TRIAL_TIES // 3), rng)
    ties = np.unique(np.vstack([net.ties[:TRIAL_TIES], extra]), axis=0)
    totals = np.array([evaluator.totals(rng.permutation(ties)) for _ in range(3)])
    if not np.isfinite(totals).all():
        raise FormulaError(
            "its function fails, or gives no finite number, for some dyads. Look for a position outside 0 to "
            f"{net.n_nodes - 1}, a division by zero, the logarithm of zero or a missing return."
        )
    sizes = np.abs(evaluator.changes(evaluator.state(ties), ties[:100])).mean(axis=0) * len(ties)
    if (np.ptp(totals, axis=0) > 1e-8 * (sizes + np.abs(totals).max(axis=0))).any():
        raise FormulaError(
            "its function is not the change in any statistic: the total depends on the order in which ties are "
            "added. It must return everything that the tie from i to j adds, at both ends and to other ties. "
            "tw.check_term finds a small network on which it goes wrong."
        )


def _reads_first_argument(function: Callable[..., Any]) -> bool:
    code = function.__code__
    name = code.co_varnames[0]
    return name in code.co_cellvars or any(
        "FAST" in step.opname and name in vector(step.argval) for step in dis.get_instructions(code)
    )


def _own_parameters(function: Any, name: str) -> list[inspect.Parameter]:
    if not inspect.isfunction(function):
        raise FormulaError(f"define_term takes a Python function, not a {type(function).__name__}.")
    if not re.fullmatch(r"[^\W\d_][\w.]*", name) or name == "function" or not isinstance(parse(name), Name):
        raise FormulaError(
            f"{name!r} cannot stand in a formula. Give define_term a name= that starts with a letter."
        )
    parameters = list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values())
    if len(parameters) < 3 or any(p.kind > p.POSITIONAL_OR_KEYWORD for p in parameters):
        raise FormulaError(f"{name} must take (net, i, j) and then its own arguments, with no * or **.")
    for parameter in parameters[3:]:
        if hasattr(_Own, parameter.name) or parameter.name in _Own.__annotations__ | Term.__annotations__:
            raise FormulaError(f"{name} cannot have an argument called {parameter.name!r}. Rename it.")
    return parameters[3:]


@overload
def define_term(function: Callable[..., Any], **options: Any) -> type[Term]: ...
@overload
def define_term(**options: Any) -> Callable[[Callable[..., Any]], type[Term]]: ...
def define_term(  # type: ignore[misc]
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    networks: Networks | Sequence[Networks] = ("undirected", "directed", "two-mode"),
    empty: float | Callable[..., float] = 0.0,
    lower: float = -math.inf,
    upper: float = math.inf,
    keywords: Sequence[str] = (),
) -> Any:
    """Make a function a term that every formula can use. It is compiled at its first use.

    The function takes ``(net, i, j)`` and returns what a tie from ``i`` to ``j`` would add to the statistic.
    ``net`` is the network without that tie, and has the methods ``has_tie(a, b)``, ``degree(a)``,
    ``in_degree(a)``, ``out_degree(a)``, ``neighbours(a)``, ``in_neighbours(a)``, ``shared_partners(a, b)``,
    ``shared_neighbours(a, b)`` and ``n_nodes()``. A function that never uses ``net`` is dyad-independent.

    Further parameters are the term's arguments. A number arrives as a float, unless the parameter is annotated
    ``int``; a node attribute as an array ``x[i]``, with text as codes from 0; and a dyadic covariate as ``x[i, j]``.

    Parameters
    ----------
    name
        Its spelling in formulas, if not the function's name. Defining a name again replaces the term.
    networks
        The kinds of network that it is right for.
    empty
        The statistic on a network without ties, or a function of the :class:`Network` and the arguments.
    lower, upper
        Values that the statistic cannot pass. Observed there, its coefficient is infinite.
    keywords
        For :func:`search_terms`.

    Examples
    --------
    >>> @define_term(networks="directed")
    ... def returned(net, i, j):
    ...     return net.has_tie(j, i)
    >>> tw.summary_stats(samplike, "returned + mutual").to_dict()
    {'returned': 28.0, 'mutual': 28.0}
    """
    if function is None:
        return partial(
            define_term,
            name=name,
            networks=networks,
            empty=empty,
            lower=lower,
            upper=upper,
            keywords=keywords,
        )
    function = getattr(function, "py_func", function)
    name = name or getattr(function, "__name__", "")
    parameters, kinds = _own_parameters(function, name), Kind(0)
    for word in vector(networks) or [None]:
        check_choice("networks", word, Networks)
        kinds |= _KINDS[word]
    if not (isinstance(empty, Real) or callable(empty)) or not lower < upper:
        raise FormulaError(f"{name} needs a number or a function as empty=, and lower= below upper=.")
    options = {"applies_to": kinds, "keywords": [*vector(keywords), "own"]}
    facts = {"empty_value": empty, "bounds": (lower, upper)}
    return _term_class(name, function, parameters, options, facts)


def _term_class(
    name: str,
    function: Callable[..., Any],
    parameters: list[inspect.Parameter],
    options: dict[str, Any],
    facts: dict[str, Any],
) -> type[Term]:
    """What a class statement would make, with a field for each of the function's own parameters."""
    body = {
        "__module__": "user",
        "__doc__": function.__doc__ or "A term of your own.",
        "__annotations__": {parameter.name: Any for parameter in parameters},
        **{
            p.name: tuple(p.default) if isinstance(p.default, list) else p.default
            for p in parameters
            if p.default is not p.empty
        },
        "own_function": function,
        "kernels_by_kinds": {},
        "whole_numbers": {p.name for p in parameters if p.annotation in (int, "int")},
        "reads_network": _reads_first_argument(function),
        **facts,
    }
    term = types.new_class(name, (_Own,), options, lambda namespace: namespace.update(body))
    # Without a module, the methods that dataclass wrote would be pickled as names in tiewise.terms.
    for method in filter(inspect.isfunction, vars(term).values()):
        method.__module__ = method.__module__ or "user"
    return term

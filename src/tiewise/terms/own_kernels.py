"""A user's Python function as a kernel, and the network as that function sees it.

Users' code must not be able to read outside an array, so here, unlike in the engine, every index is checked.
"""

import inspect
import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, wraps
from types import FunctionType, LazyImportType
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import overload_method

from tiewise.engine import graph as engine
from tiewise.engine.graph import IN, OUT
from tiewise.engine.jit import INTERPRETED, Graph, Kernel, Numbers, int64
from tiewise.engine.pipeline import Pipeline
from tiewise.engine.pointers import shift
from tiewise.errors import FormulaError

_OPTIONS = {"error_model": "numpy", "pipeline_class": Pipeline}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def inline[F: Callable[..., Any]](function: F) -> F:
    """Unlike the engine's helpers, these have Numba's runtime, which arrays and exceptions need."""
    return cast(F, numba.njit(**_INLINED)(function))


class Rest(NamedTuple):
    """The network without the tie in question, whether or not it holds that tie now. Nodes are positions."""

    graph: Graph
    # The ends of the tie to hide, or -1.
    tail: int
    head: int

    def n_nodes(self) -> int:
        return engine.n_nodes(self.graph)

    def has_tie(self, a: int, b: int) -> int:
        """1 if there is a tie from ``a`` to ``b``, else 0."""
        return engine.has_tie(self.graph, _node(self, a), _node(self, b)) & (_hidden(self, a, OUT) != b)

    def degree(self, a: int) -> int:
        """In a directed network, the ties sent and received."""
        return _degree(self, a, OUT) + (_degree(self, a, IN) if engine.is_directed(self.graph) else 0)

    def out_degree(self, a: int) -> int:
        return _degree(self, a, OUT)

    def in_degree(self, a: int) -> int:
        return _degree(self, a, IN)

    def neighbours(self, a: int) -> Iterator[int]:
        """In a directed network, those to whom ``a`` sends a tie."""
        listed, hidden = engine.neighbours(self.graph, _node(self, a), OUT), _hidden(self, a, OUT)
        for place in range(engine.degree(self.graph, a, OUT)):
            if listed[place] != hidden:
                yield int64(listed[place])

    def in_neighbours(self, a: int) -> Iterator[int]:
        listed, hidden = engine.neighbours(self.graph, _node(self, a), IN), _hidden(self, a, IN)
        for place in range(engine.degree(self.graph, a, IN)):
            if listed[place] != hidden:
                yield int64(listed[place])

    def shared_partners(self, a: int, b: int) -> int:
        """In a directed network, the number of two-paths from ``a`` to ``b``."""
        graph, of_a, of_b = self.graph, _hidden(self, a, OUT), _hidden(self, b, IN)
        count = engine.count_shared(graph, _node(self, a), OUT, _node(self, b), IN)
        if of_a >= 0:
            count -= engine.is_neighbour(graph, b, IN, of_a)
        if of_b >= 0 and of_b != of_a:
            count -= engine.is_neighbour(graph, a, OUT, of_b)
        return count

    def shared_neighbours(self, a: int, b: int) -> Iterator[int]:
        """The nodes that :meth:`shared_partners` counts. Counting first is quick, and often spares the search."""
        left, place = self.shared_partners(a, b), 0
        listed, of_a, of_b = (
            engine.neighbours(self.graph, a, OUT),
            _hidden(self, a, OUT),
            _hidden(self, b, IN),
        )
        while left:
            node, place = int64(listed[place]), place + 1
            if engine.is_neighbour(self.graph, b, IN, node) & (node != of_a) & (node != of_b):
                left -= 1
                yield node


@inline
def _node(rest: Rest, node: int) -> int:
    if not 0 <= node < engine.n_nodes(rest.graph):
        raise IndexError("no such node")
    return node


@inline
def _hidden(rest: Rest, node: int, side: int) -> int:
    """The neighbour that a node owes to the hidden tie, or -1."""
    either = not engine.is_directed(rest.graph)
    if node == rest.tail and (either or side == OUT):
        return rest.head
    return rest.tail if node == rest.head and (either or side == IN) else -1


@inline
def _degree(rest: Rest, node: int, side: int) -> int:
    return int(engine.degree(rest.graph, _node(rest, node), side) - (_hidden(rest, node, side) >= 0))


METHODS = {
    name: method for name, method in vars(Rest).items() if inspect.isfunction(method) and name[0] != "_"
}


def _offer(name: str, method: Callable[..., Any]) -> None:
    @wraps(method)
    def choose(*args: Any) -> Any:
        return method if args[0].instance_class is Rest else None

    overload_method(numba.types.NamedTuple, name, strict=False, jit_options=_INLINED)(choose)


for _name, _method in METHODS.items():
    _offer(_name, _method)


def _as_array(start: Any, shape: Any) -> Any:
    return start[: np.prod(shape)].reshape(shape)


as_array = _as_array if INTERPRETED else numba.carray


@inline
def read_whole(start: Numbers, n: int) -> Any:
    return int64(start[0])


@inline
def read_number(start: Numbers, n: int) -> Any:
    return start[0]


@inline
def read_vector(start: Numbers, n: int) -> Any:
    return as_array(start, n)


@inline
def read_matrix(start: Numbers, n: int) -> Any:
    return as_array(start, (n, n))


_READERS = {"whole": read_whole, "number": read_number, "vector": read_vector, "matrix": read_matrix}


def packed(arguments: Sequence[Any]) -> np.ndarray:
    """The kernel's data: where each argument starts, and then their values."""
    starts = np.cumsum([len(arguments), *map(np.size, arguments)])[:-1]
    return np.concatenate([starts, *map(np.ravel, arguments)], dtype=float)


@inline
def _no_arguments(data: Numbers, n: int) -> Any:
    return ()


def _with_argument(earlier: Callable[..., Any], place: int, read: Callable[..., Any]) -> Callable[..., Any]:
    @inline
    def arguments(data: Numbers, n: int) -> Any:
        return earlier(data, n) + (read(shift(data, int64(data[place])), n),)  # noqa: RUF005 (Numba needs the sum)

    return arguments


def _as_it_stands(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy that keeps today's globals, as compiling does, so that a worker compiles the same function later.

    It has no annotations, and its lazy imports are done, since Numba can resolve neither.
    """
    code, known = function.__code__, {**function.__globals__}
    for name in code.co_names:
        if isinstance(known.get(name), LazyImportType):
            known[name] = known[name].resolve()
    return FunctionType(code, known, None, function.__defaults__, function.__closure__)


class OwnKernel(Kernel):
    """Calls ``change(rest, i, j, *arguments)``, and gives NaN where that raises. It is never cached on disk."""

    def __init__(self, change: Callable[..., Any], kinds: Sequence[str]) -> None:
        change = _as_it_stands(change)
        compiled = numba.njit(boundscheck=True, **_INLINED)(change)
        arguments: Callable[..., Any] = _no_arguments
        for place, kind in enumerate(kinds):
            arguments = _with_argument(arguments, place, _READERS[kind])

        def kernel(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
            first = Rest(graph, i if tied else -1, j if tied else -1), i, j
            values = first + arguments(data, engine.n_nodes(graph))
            try:
                out[0] = compiled(*values)
            except Exception:
                out[0] = math.nan

        super().__init__(kernel)
        self._recipe = change, kinds

    @property
    def _is_ours(self) -> bool:
        return False

    @cached_property
    def compiled(self) -> Any:
        if INTERPRETED:
            return self.function
        try:
            return numba.cfunc(self._signature({}), **_OPTIONS)(self.function)
        except (NumbaError, UnsupportedBytecodeError) as error:
            raise FormulaError(_explained(str(error))) from error


def _explained(report: str) -> str:
    """Numba's report, cut down to its cause and the user's line."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", report)
    if "setitem(float64*" in report or re.search(r"Cannot cast .* to float64", report):
        return "its function must return one number, in every case."
    lines = [line for line in report.splitlines() if line.strip() and not line.startswith("Failed in")]
    cause = re.sub(r"(of type )?Rest\(int32\*, int64, int64\)", "of the network", lines[0].strip())
    places = re.findall(r'File "(.*)", line (\d+):\n(?:.*\n){0,2}?(.*)\n *\^', report)
    own = [
        f'\n  File "{file}", line {line}\n    {code.strip()}'
        for file, line, code in places
        if file != __file__
    ]
    return (
        f"its function does not compile. {cause}{own[0] if own else ''}\n"
        "It may use numbers, loops, math, NumPy and functions marked @numba.njit, but no other Python objects. "
        f"The network offers {', '.join(f'{name}()' for name in METHODS)}."
    )

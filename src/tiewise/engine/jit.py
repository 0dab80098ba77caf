"""How code gets compiled: three decorators and a disk cache.

Numba notices edits to a function's own file only. So compiled code may call into its own file and into this
package alone, and the cache folder is named after a digest of this package.
"""

import hashlib
import pkgutil
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, cast, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core import event
from numpy.typing import NDArray
from platformdirs import user_cache_dir

from tiewise.engine.pipeline import Pipeline

# Annotations double as signatures, so each function compiles once, and a wrong dtype is an error.
F64s = Annotated[NDArray[Any], types.float64[::1]]
F64Table = Annotated[NDArray[Any], types.float64[:, ::1]]
I32s = Annotated[NDArray[Any], types.int32[::1]]
I32Table = Annotated[NDArray[Any], types.int32[:, ::1]]
I64s = Annotated[NDArray[Any], types.int64[::1]]
U64s = Annotated[NDArray[Any], types.uint64[::1]]
Graph = Annotated[Any, types.CPointer(types.int32)]
Numbers = Annotated[Any, types.CPointer(types.float64)]

# Truncates a float, and widens a 32-bit integer.
int64 = cast(Callable[[Any], int], np.int64)

INTERPRETED = bool(numba.config.DISABLE_JIT)

_SCALARS: dict[Any, Any] = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    type(None): types.void,
}
_SCALARS[tuple[int, int]] = types.UniTuple(types.int64, 2)
# Without the runtime nothing allocates or counts references: callers bring every array.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "pipeline_class": Pipeline}
_INTERNAL = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_lock = threading.RLock()
_common: list[_Lazy] = []
_compiled_any = False
_travelled: dict[str, _Lazy] = {}
_said: set[str] = set()
_FIRST_RUN = "tiewise is compiling for this machine; later runs start at once."
_EVERY_RUN = (
    "tiewise is compiling for this machine, and will in every run, because no cache folder can be written. "
    "Set NUMBA_CACHE_DIR to one that can."
)


def inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper into the compiled functions that call it."""
    return cast(F, numba.njit(forceinline=True, **_INTERNAL)(function))


def outline[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper that is too large or too rarely reached to inline."""
    return cast(F, numba.njit(forceinline=False, no_rewrites=True, **_INTERNAL)(function))


class _Lazy:
    """A function that is compiled, or read from the cache, when first needed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._token = secrets.token_hex(8)
        self._recipe: tuple[Any, ...] = (function,)

    def __reduce__(self) -> tuple[Any, ...]:
        """Ours travel by name. A user's travels as its source, and compiles once in each process."""
        name = self.function.__qualname__
        if self._is_ours and "<locals>" not in name:
            return pkgutil.resolve_name, (f"{self.function.__module__}:{name}",)
        _travelled[self._token] = self
        return _arrived, (self._token, type(self), *self._recipe)

    @property
    def _is_ours(self) -> bool:
        return self.function.__module__.startswith("tiewise.")

    def _compile(self, signature: Any, cached: bool) -> Any:
        raise NotImplementedError

    @cached_property
    def compiled(self) -> Any:
        if INTERPRETED:
            return self.function
        hints = {name: _numba_type(hint) for name, hint in _hints(self.function).items()}
        signature = self._signature(hints)
        with _lock:
            first_ever = not _compiled_any
            try:
                # A user's function may read globals that the cache would freeze.
                with _configured(_FIRST_RUN if self._is_ours else ""):
                    result = self._compile(signature, self._is_ours)
            except RuntimeError, OSError:
                with _configured(_EVERY_RUN):
                    result = self._compile(signature, False)
            if first_ever and _compiled_any and self in _common:
                _compile_common(self)
        return result

    def _signature(self, hints: dict[str, Any]) -> Any:
        return hints.pop("return")(*hints.values())


def _arrived(token: str, kind: type[_Lazy], *recipe: Any) -> _Lazy:
    if token not in _travelled:
        lazy = kind(*recipe)
        lazy._token = token
        _travelled.setdefault(token, lazy)
    return _travelled[token]


class Routine[**P, R](_Lazy):
    """A compiled function that Python calls. It releases the GIL, and fills its caller's arrays."""

    def __init__(self, function: Callable[P, R]) -> None:
        super().__init__(function)

    def _compile(self, signature: Any, cached: bool) -> Any:
        return numba.njit(signature, cache=cached, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(
            self.function
        )

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return cast(R, self.compiled(*args, **kwargs))


class Kernel(_Lazy):
    """A function ``(graph, i, j, tied, data, out)`` that compiled code calls by its address.

    It adds to ``out`` the statistics with the tie from ``i`` to ``j`` minus those without it, whether or not
    the graph holds that tie now (``tied`` is 1 if it does). In an undirected graph, ``i < j``.
    """

    arguments: tuple[Any, ...] = (Graph, int, int, int, Numbers, Numbers)

    def _signature(self, hints: dict[str, Any]) -> Any:
        return types.void(*map(_numba_type, self.arguments))

    def _compile(self, signature: Any, cached: bool) -> Any:
        return numba.cfunc(signature, cache=cached, **_OPTIONS)(self.function)

    @property
    def address(self) -> int:
        """Valid in this process only."""
        address = id(self) if INTERPRETED else int(self.compiled.address)
        BY_ADDRESS[address] = self
        return address


class Combiner(Kernel):
    """A function ``(inputs, data, out)`` that derives statistics from others, called by its address."""

    arguments = (Numbers, Numbers, Numbers)


BY_ADDRESS: dict[int, Kernel] = {}


def common[L: _Lazy](lazy: L) -> L:
    """Mark what ordinary models need: it all compiles at first use, so that later formulas never wait."""
    _common.append(lazy)
    return lazy


def _compile_common(done: _Lazy) -> None:
    for lazy in _common:
        if lazy is not done:
            _ = lazy.compiled


def _hints(function: Any) -> dict[str, Any]:
    return get_type_hints(function, include_extras=True)


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "__metadata__"):
        return hint.__metadata__[0]
    if hasattr(hint, "_fields"):
        return types.BaseTuple.from_types([_numba_type(field) for field in _hints(hint).values()], hint)
    return _SCALARS.get(hint)


@cache
def _cache_folder() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return str(Path(numba.config.CACHE_DIR or user_cache_dir("tiewise"), digest.hexdigest()[:16]))


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, notice: str) -> None:
        self.notice = notice

    def on_start(self, _: Any) -> None:
        global _compiled_any
        if self.notice and not _said & {self.notice, _EVERY_RUN}:
            _compiled_any = True
            _said.add(self.notice)
            print(self.notice, file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def _configured(notice: str) -> Iterator[None]:
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
    try:
        with event.install_listener("numba:run_pass", _Announcer(notice)):
            yield
    finally:
        numba.config.CACHE_DIR = theirs


def buffer(values: Any, dtype: type) -> NDArray[Any]:
    """An array that compiled code accepts: contiguous and writable, copied only if need be."""
    return np.require(values, dtype, ["C", "W"])

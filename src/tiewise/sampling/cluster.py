"""Send tasks to the processes that the user has chosen through joblib, and bring their results back.

A task is packed with all that it holds, so a worker keeps no state, and a lost task can simply run again.
"""

import dataclasses
import hashlib
import io
import pickle
import secrets
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
from threadpoolctl import ThreadpoolController

from tiewise.data.messages import held_warnings, warn
from tiewise.errors import DataError, TiewiseError
from tiewise.terms.base import Term, vocabularies

PARCELS_PER_CORE = 4

# Set while a worker runs a task: whether the caller has stopped waiting for it.
abandoned: ContextVar[Callable[[], bool] | None] = ContextVar("abandoned", default=None)
_abandoned_calls: set[str] = set()
# The pickle from which each of the user's terms last arrived. Unpickling it again would lose its compiled code.
_terms: dict[type[Term], bytes] = {}
_defining = threading.RLock()


class Constant:
    """No task changes it. Like a frozen dataclass, it comes back from a worker as itself and not as a copy."""


class _SharesMemory(Exception):
    """The task holds a lock."""


def is_chosen() -> bool:
    """Whether ``joblib.parallel_config`` names a backend of other processes."""
    return not getattr(_backend(), "supports_sharedmem", False)


def _backend() -> Any:
    return joblib.parallel.get_active_backend(prefer="threads")[0]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded_blas() -> Any:
    """BLAS's idle threads spin on the cores that the chains need, and its sums vary with their number."""
    return _thread_pools().limit(limits=1, user_api="blas")


def run[T, R](
    task: Callable[[T], R], items: Sequence[T], n_jobs: int | None, check: Callable[[], None]
) -> list[R] | None:
    """The results in order, or ``None`` if the task cannot leave this process."""
    n_jobs = n_jobs or joblib.parallel.get_active_backend()[1] or -1
    count = min(len(items), PARCELS_PER_CORE * joblib.effective_n_jobs(n_jobs))
    cuts = [len(items) * k // count for k in range(count + 1)]
    try:
        parcels = [_Parcel(task, items[first:last]) for first, last in pairwise(cuts)]
    except _SharesMemory:
        return None
    except (pickle.PicklingError, TypeError) as error:
        warn(f"Some work stays on this machine, because it cannot be sent to the cluster: {error}.")
        return None
    results: list[R] = []
    with _call() as call, warnings.catch_warnings():
        # Users can act on neither: a large network makes a large task, and an error leaves results unread.
        warnings.filterwarnings("ignore", "Sending large graph|.*adjusting the input task iterator")
        parallel = joblib.Parallel(n_jobs, batch_size=1, pre_dispatch="all", return_as="generator")
        replies = parallel(joblib.delayed(work)(call, _source_digest(), each.content) for each in parcels)
        with closing(replies):
            for reply, parcel in zip(replies, parcels, strict=True):
                results += parcel.opened(reply)
                check()
    return results


@contextmanager
def _call() -> Iterator[str]:
    """A name for one batch. Dask cannot cancel a running task, so its workers are told when to give up."""
    call, client = secrets.token_hex(8), getattr(_backend(), "client", None)

    def tell_workers() -> None:
        with suppress(Exception):  # the cluster may be what failed
            client.run(_abandon, call, on_error="ignore")  # type: ignore[union-attr]

    try:
        yield call
    except BaseException:
        if client is not None:
            threading.Thread(target=tell_workers, daemon=True).start()
        raise


def _abandon(call: str) -> None:
    _abandoned_calls.add(call)


def work(call: str, digest: str, content: bytes) -> bytes:
    """What a worker does with a parcel. An error is sent back as a value, so that the first in order is raised."""
    if digest != _source_digest():
        raise DataError("A worker has another version of tiewise. Install the same one on every machine.")
    # The limit stays, since a worker's other threads may be in the middle of a task.
    single_threaded_blas()
    token, constants, results, failure = abandoned.set(lambda: call in _abandoned_calls), [], [], None
    with held_warnings() as notes:
        try:
            unpickler = pickle.Unpickler(io.BytesIO(content))
            (_, task, items), constants = unpickler.load(), unpickler.load()
            results = [task(item) for item in items if call not in _abandoned_calls]
        except (Exception, KeyboardInterrupt) as error:
            if not isinstance(error, TiewiseError):
                error.add_note(f"On a worker:\n{traceback.format_exc()}")
            failure = error
        finally:
            abandoned.reset(token)
    _Replier(stream := io.BytesIO(), constants).dump((results, failure, notes))
    return stream.getvalue()


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256("".join(source.read_text("utf-8") for source in sources).encode()).hexdigest()


class _Parcel(cloudpickle.Pickler):  # type: ignore[misc]
    """A task, some of its items and the user's terms, followed by a list of the constants among all that."""

    def __init__[T](self, task: Callable[[T], Any], items: Sequence[T]) -> None:
        super().__init__(stream := io.BytesIO())
        self.constants: list[Any] = []
        own = [term for known in vocabularies() for term in known.values() if _is_users_term(term)]
        self.dump((own, task, items))
        self.dump(self.constants.copy())
        self.content = stream.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if type(value) is _LOCK:
            raise _SharesMemory
        if _is_users_term(value):
            self.constants.append(value)
            _terms[value] = cloudpickle.dumps(value)
            return _defined, (_terms[value], value.vocabulary.get(value.name) is value)
        if isinstance(value, Constant) or _is_frozen(value):
            self.constants.append(value)
        return super().reducer_override(value)

    def opened(self, reply: bytes) -> list[Any]:
        results, failure, notes = _Opener(reply, self.constants).load()
        for note in notes:
            warn(note)
        if failure is not None:
            raise failure
        return results


_LOCK = type(threading.Lock())


def _is_frozen(value: Any) -> bool:
    return dataclasses.is_dataclass(type(value)) and value.__dataclass_params__.frozen


def _is_users_term(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Term) and not value.is_built_in()


def _defined(content: bytes, is_current: bool) -> type[Term]:
    with _defining:
        term = next((term for term, known in _terms.items() if known == content), None) or pickle.loads(
            content
        )
        _terms[term] = content
        if is_current:
            term.register()
        return term


class _Replier(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, constants: Sequence[Any]) -> None:
        super().__init__(stream)
        self._places = {id(constant): place for place, constant in enumerate(constants)}

    def persistent_id(self, value: Any) -> int | None:
        return self._places.get(id(value))


class _Opener(pickle.Unpickler):
    def __init__(self, reply: bytes, constants: Sequence[Any]) -> None:
        super().__init__(io.BytesIO(reply))
        self._constants = constants

    def persistent_load(self, place: int) -> Any:
        return self._constants[place]

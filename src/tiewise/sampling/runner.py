"""Run independent tasks side by side, on threads or on a cluster; show progress; stop promptly on Ctrl-C."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
lazy from tqdm import tqdm

from tiewise.errors import DataError
from tiewise.sampling import checkpoint, cluster

Seed = int | np.random.Generator | np.random.SeedSequence | None

QUIET_SECONDS = 2.0
SECONDS_BETWEEN_LOG_LINES = 10.0
# Shorter tasks are not worth waking a thread for, or sending to another process.
SECONDS_TO_WAKE, SECONDS_TO_SEND = 3e-4, 0.02


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """The root of every random stream of one call."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if seed is None or isinstance(seed, np.random.Generator):
        seed = int(np.random.default_rng(seed).integers(2**53))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise DataError(f"seed= takes a whole number from 0 up or a NumPy Generator, not {seed!r}.")
    return np.random.SeedSequence(int(seed))


def seed_of(root: np.random.SeedSequence) -> int:
    """The ``seed=`` that repeats a call."""
    return int(root.entropy)  # type: ignore[arg-type]


def _with_state[T, R](task: Callable[[T], R], chain: T) -> tuple[R, dict[str, Any]]:
    return task(chain), vars(chain)


class Runner(cluster.Constant):
    """The threads and the progress line of one call, as a context manager. Quick calls print nothing.

    :meth:`map` runs tasks on threads. :meth:`spread`, :meth:`advance` and :meth:`jobs` use the cluster too, if the
    user has chosen one through joblib. Their tasks may be closures, but act there on copies of all that they hold:
    one that writes to something shared must hold a ``threading.Lock``, which keeps it on this machine.

    Under ``checkpoint=``, what an estimator gives to :attr:`reached` and :meth:`stage` outlasts the process.
    """

    def __init__(self, n_jobs: int | None = None, progress: bool = False) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
            raise DataError(f"n_jobs= takes a number of cores, or -1 for all of them, not {n_jobs!r}.")
        self._abandoned = cluster.abandoned.get()
        n_jobs = self._n_jobs = 1 if self._abandoned else n_jobs
        self._has_cluster = n_jobs != 1 and cluster.is_chosen()
        self.n_threads = n_jobs if n_jobs and n_jobs > 0 else max(1, joblib.cpu_count() + 1 + (n_jobs or -1))
        self._pool = ThreadPoolExecutor(self.n_threads, "tiewise")
        self._stopped = threading.Event()
        self._owner = threading.current_thread()
        self._shown_from = time.monotonic() + QUIET_SECONDS if progress else np.inf
        self._line: Any = None
        self._status = ""
        self._reached: Any = None
        self._keeper = checkpoint.keeper.get()

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, (1,)

    def __enter__(self) -> Self:
        self._blas = cluster.single_threaded_blas()
        return self

    def __exit__(self, _: object, stop: BaseException | None, __: object) -> None:
        if isinstance(stop, KeyboardInterrupt) and self.reached is not None:
            vars(stop)["coef"] = self.reached
        self._stopped.set()
        self._blas.restore_original_limits()
        self._pool.shutdown(wait=False, cancel_futures=True)
        if self._line is not None:
            self._line.close()

    def map[T, R](self, task: Callable[[T], R], items: Iterable[T], brief: bool = False) -> list[R]:
        """The results in order. ``brief`` tasks are not worth waking a thread for."""
        if brief or self.n_threads == 1 or threading.current_thread() is not self._owner:
            return [task(item) for item in items]
        futures = [self._pool.submit(task, item) for item in items]
        while wait(futures, timeout=0.1).not_done:
            self.check()
        return [future.result() for future in futures]

    def spread[T, R](self, task: Callable[[T], R], items: Iterable[T], seconds: float = math.inf) -> list[R]:
        """The results in order, of tasks that return all they make. ``seconds`` is a rough guess for one task."""
        items = list(items)
        results = self._sent(task, items) if seconds >= SECONDS_TO_SEND else None
        return self.map(task, items, seconds < SECONDS_TO_WAKE) if results is None else results

    def advance[T, R](
        self, task: Callable[[T], R], chains: Sequence[T], seconds: float = math.inf
    ) -> list[R]:
        """The same, for tasks that also change the object that they are given."""
        outcomes = self.spread(partial(_with_state, task), chains, seconds)
        for chain, (_, state) in zip(chains, outcomes, strict=True):
            vars(chain).update(state)
        return [result for result, _ in outcomes]

    def jobs[T, R](self, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """The same, for tasks such as whole fits that use the cores themselves. One machine takes them in turn."""
        results = self._sent(task, items)
        return [task(item) for item in items] if results is None else results

    def _sent[T, R](self, task: Callable[[T], R], items: Sequence[T]) -> list[R] | None:
        if not self._has_cluster or not items or threading.current_thread() is not self._owner:
            return None
        return cluster.run(task, items, self._n_jobs, self.check)

    @property
    def reached(self) -> Any:
        """An estimator's latest coefficients, as a series by name. A stopped fit resumes with them as ``init``."""
        return self._reached

    @reached.setter
    def reached(self, coef: Any) -> None:
        self._reached = coef
        if self._keeper:
            self._keeper.note(reached=coef)

    def stage[R](self, work: Callable[[], R], *given: Any) -> R:
        """The result of ``work``, unless the checkpoint holds it from an earlier run with the same ``given``.

        Both must be values that can be saved, and what follows must not count on anything else that it does.
        """
        return self._keeper.stage(work, given) if self._keeper else work()

    def report(self, status: str) -> None:
        self._status = status
        self.check()

    def check(self) -> None:
        """Tasks call this several times a second."""
        if self._stopped.is_set() or (self._abandoned and self._abandoned()):
            raise KeyboardInterrupt
        if threading.current_thread() is not self._owner:
            return
        if self._keeper:
            self._keeper.catch_up()
        if self._status and time.monotonic() >= self._shown_from:
            self._show()

    def _show(self) -> None:
        """Rewrite one line on a screen. A log gets a line of its own now and then."""
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            if self._line is None:
                self._line = tqdm(bar_format="{desc} [{elapsed}]", desc=self._status, leave=False)
            self._line.set_description_str(self._status)
            self._shown_from = time.monotonic() + 0.2
        else:
            print(self._status, file=sys.stderr)
            self._shown_from = time.monotonic() + SECONDS_BETWEEN_LOG_LINES

"""Run independent tasks side by side, show progress, and stop promptly on Ctrl-C."""

import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, Self, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from tiewise.errors import DataError

T = TypeVar("T")
R = TypeVar("R")
Seed = int | np.random.Generator | np.random.SeedSequence | None

QUIET_SECONDS = 2.0
SECONDS_BETWEEN_LOG_LINES = 10.0


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """The root of every random stream of one call. Its ``entropy`` is a seed that repeats the call."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if seed is None or isinstance(seed, np.random.Generator):
        seed = int(np.random.default_rng(seed).integers(2**53))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise DataError(f"seed= takes a whole number from 0 up or a NumPy Generator, not {seed!r}.")
    return np.random.SeedSequence(int(seed))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class Runner:
    """The threads and the progress line of one call, as a context manager. Quick calls print nothing.

    Attributes
    ----------
    reached
        The latest coefficients of an estimator, which Ctrl-C carries out as ``coef``.
    """

    def __init__(self, n_jobs: int | None = None, progress: bool = False) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
            raise DataError(f"n_jobs= takes a number of cores, or -1 for all of them, not {n_jobs!r}.")
        self.n_threads = n_jobs if n_jobs and n_jobs > 0 else max(1, joblib.cpu_count() + 1 + (n_jobs or -1))
        self._pool = ThreadPoolExecutor(self.n_threads, "tiewise")
        self._stopped = threading.Event()
        self._owner = threading.current_thread()
        self._shown_from = time.monotonic() + QUIET_SECONDS if progress else np.inf
        self._line: Any = None
        self._status = ""
        self.reached: Any = None

    def __enter__(self) -> Self:
        # BLAS's idle threads spin on the cores that the chains need, and its sums vary with their number.
        self._blas = _thread_pools().limit(limits=1, user_api="blas")
        return self

    def __exit__(self, _: object, stop: BaseException | None, __: object) -> None:
        if isinstance(stop, KeyboardInterrupt) and self.reached is not None:
            vars(stop)["coef"] = self.reached
        self._stopped.set()
        self._blas.restore_original_limits()
        self._pool.shutdown(wait=False, cancel_futures=True)
        if self._line is not None:
            self._line.close()

    def map(self, task: Callable[[T], R], items: Iterable[T], brief: bool = False) -> list[R]:
        """The results in order. ``brief`` tasks are not worth waking a thread for."""
        if brief or self.n_threads == 1 or threading.current_thread() is not self._owner:
            return [task(item) for item in items]
        futures = [self._pool.submit(task, item) for item in items]
        while wait(futures, timeout=0.1).not_done:
            self.check()
        return [future.result() for future in futures]

    def report(self, status: str) -> None:
        self._status = status
        self.check()

    def check(self) -> None:
        """Tasks call this several times a second."""
        if self._stopped.is_set():
            raise KeyboardInterrupt
        if (
            self._status
            and time.monotonic() >= self._shown_from
            and threading.current_thread() is self._owner
        ):
            self._show()

    def _show(self) -> None:
        """Rewrite one line on a screen. A log gets a line of its own now and then."""
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            from tqdm import tqdm

            if self._line is None:
                self._line = tqdm(bar_format="{desc} [{elapsed}]", desc=self._status, leave=False)
            self._line.set_description_str(self._status)
            self._shown_from = time.monotonic() + 0.2
        else:
            print(self._status, file=sys.stderr)
            self._shown_from = time.monotonic() + SECONDS_BETWEEN_LOG_LINES

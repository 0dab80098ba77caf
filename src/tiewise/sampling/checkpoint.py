"""How far a fit has come, in a file that outlasts its process."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from tiewise.data import storage
from tiewise.data.messages import warn
from tiewise.errors import DataError

# Writing takes at most this share of a fit's time.
SHARE_OF_TIME = 0.05

keeper: ContextVar[Keeper | None] = ContextVar("keeper", default=None)


@storage.saved_as("checkpoint")
@dataclass(repr=False)
class Checkpoint:
    """A call of a fitting function, and its progress. :func:`tiewise.resume` takes the path of its file.

    Attributes
    ----------
    attempts
        How many runs came before this one.
    reached
        The latest coefficients.
    stages
        The results of finished stages, by a digest of what each was given.
    """

    function: str
    arguments: dict[str, Any]
    seed: int
    attempts: int = 0
    reached: pd.Series | None = None
    stages: dict[str, Any] = field(default_factory=dict)
    fit: Any = None

    @property
    def has_progress(self) -> bool:
        return self.reached is not None or bool(self.stages) or self.fit is not None

    def __repr__(self) -> str:
        progress = (
            self.fit if self.fit is not None else "No step yet." if self.reached is None else self.reached
        )
        return f"A checkpoint of {self.function}(), for tiewise.resume(path).\n{progress}"


class Keeper:
    """Keeps a checkpoint's file up to date."""

    def __init__(self, checkpoint: Checkpoint, path: Path) -> None:
        self.checkpoint, self._path = checkpoint, path
        # Only an earlier run's stages are recalled, so keeping a checkpoint does not change a fit.
        self._earlier = dict(checkpoint.stages)
        self._behind, self._has_failed, self._due = False, False, 0.0

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Serve the runners inside. A first write shows at once whether the file can be kept."""
        self._write()
        token = keeper.set(self)
        try:
            yield
        finally:
            keeper.reset(token)
            self._due = 0.0
            self.catch_up()

    def note(self, **progress: Any) -> None:
        vars(self.checkpoint).update(progress)
        self._behind = True
        self.catch_up()

    def stage[R](self, work: Callable[[], R], given: Any) -> R:
        # Stages in different functions may be given the same, as when one lies inside another.
        key = storage.digest([work.__module__, work.__qualname__, given])
        if key in self._earlier:
            return self._earlier.pop(key)
        result = work()
        self.note(stages={**self.checkpoint.stages, key: result})
        return result

    def catch_up(self) -> None:
        """A full disk should not cost the fit itself."""
        if self._behind and time.monotonic() >= self._due:
            try:
                self._write()
            except DataError as error:
                if not self._has_failed:
                    warn(f"The fit goes on, but its checkpoint is out of date: {error}")
                self._has_failed = True

    def _write(self) -> None:
        started = time.monotonic()
        try:
            storage.write(self.checkpoint, self._path)
        finally:
            self._due = started + (time.monotonic() - started) / SHARE_OF_TIME
        self._behind = False

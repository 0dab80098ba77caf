"""Let a subclass stand in for a class, wherever the arguments are of the kind that it serves."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

Served = type | Callable[..., bool]


class Specialised:
    """Construction picks the subclass, as ``Path(...)`` does. So estimators and results serve pools unchanged.

    A subclass ``serves`` a type of first argument, or the positional arguments that pass a test.
    """

    _specialists: ClassVar[list[tuple[Served, type]]] = []

    def __init_subclass__(cls, serves: Served | None = None) -> None:
        if serves is not None:
            cls._specialists.append((serves, cls))

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        for served, specialist in cls._specialists:
            if (
                args
                and issubclass(specialist, cls)
                and (isinstance(args[0], served) if isinstance(served, type) else served(*args))
            ):
                return super().__new__(specialist)
        return super().__new__(cls)

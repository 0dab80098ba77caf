"""Let a subclass stand in for a class, wherever the first argument is of the kind that it serves."""

from typing import Any, ClassVar, Self


class Specialised:
    """Construction picks the subclass, as ``Path(...)`` does. So estimators and results serve pools unchanged."""

    _specialists: ClassVar[list[tuple[type, type]]] = []

    def __init_subclass__(cls, serves: type | None = None) -> None:
        if serves is not None:
            cls._specialists.append((serves, cls))

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        for served, specialist in cls._specialists:
            if args and isinstance(args[0], served) and issubclass(specialist, cls):
                return super().__new__(specialist)
        return super().__new__(cls)

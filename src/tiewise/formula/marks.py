"""Values that say how an argument is to be read."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class I:  # noqa: E742 (R's name)
    """Marks values as themselves: numbers in ``levels=``, which would be positions, or a vector as an attribute."""

    values: Any


@dataclass(frozen=True)
class BySize:
    """Levels chosen by how many nodes have them: ``LARGEST``, ``SMALLEST(2)``, ``-LARGEST``."""

    largest: bool
    count: int = 1
    dropped: bool = False

    def __post_init__(self) -> None:
        _check_count(self.count)

    def __neg__(self) -> BySize:
        return replace(self, dropped=not self.dropped)


@dataclass(frozen=True)
class Collapsed:
    """An attribute whose ``count`` rarest levels are merged into one."""

    attr: Any
    count: int
    into: str | float

    def __post_init__(self) -> None:
        _check_count(self.count)
        if not isinstance(self.into, str | int | float):
            raise ValueError("the merged level needs one name")


@dataclass(frozen=True)
class WithMissing:
    """An attribute whose missing values are a level of their own, or else belong to none."""

    attr: Any
    own_level: bool


@dataclass(frozen=True)
class Columns:
    """Several vectors, by their labels."""

    vectors: dict[str, Any]


def _check_count(count: Any) -> None:
    if not isinstance(count, int) or count < 1:
        raise ValueError("the number of levels must be a whole number from 1 up")

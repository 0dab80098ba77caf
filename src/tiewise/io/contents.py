"""Files that can hold several networks, and choosing among them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from tiewise.data.messages import shown_all, warn
from tiewise.errors import DataError, suggestion

Item = Callable[[], Any]
"""Reads the tables of one network, or a frame or matrix. Until it is called, its faults stop nothing."""

Contents = Mapping[str, Item | list[Item]]


def chosen[Entry](contents: Mapping[str, Entry], name: Any, file: str) -> Entry:
    if not contents:
        raise DataError(f"{file} holds no network.")
    if name is None and len(contents) == 1:
        return next(iter(contents.values()))
    if name is None:
        raise DataError(f"{file} holds {shown_all(contents)}. Choose with name=, or use tiewise.read_panel.")
    if str(name) not in contents:
        raise DataError(
            f"{file} has no {name!r}.{suggestion(str(name), contents)} It has {shown_all(contents)}."
        )
    return contents[str(name)]


def identified(labels: Sequence[Any], numbers: Sequence[Any], file: str) -> tuple[list[Any], bool]:
    """The labels if they can serve as ids, and otherwise the file's own numbers; and whether they could."""
    given = pd.Index([label for label in labels if label is not None and label != ""], object)
    if len(given) == len(labels) and given.is_unique:
        return list(labels), True
    if len(given):
        repeats = shown_all(given[given.duplicated()].unique())
        fault = f"more than one node is labelled {repeats}" if repeats else "some nodes have no label"
        warn(f"In {file}, {fault}. The ids are the file's node numbers, and the labels a node attribute.")
    return list(numbers), False

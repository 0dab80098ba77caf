"""The options of the readers, as types. `read_network` documents them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, cast

from tiewise.data.messages import check_choice
from tiewise.data.roster import Unknown
from tiewise.data.ties import Loops, Repeated
from tiewise.errors import DataError, suggestion

Format = Literal["csv", "xlsx", "parquet", "graphml", "gml", "pajek", "dl", "r"]
Layout = Literal["edges", "matrix", "lists"]
Blank = Literal["absent", "unobserved"]
Symmetrize = Literal["either", "both"]
Decimal = Literal[".", ","]


class TableOptions(TypedDict, total=False):
    format: Format
    encoding: str
    sep: str
    decimal: Decimal
    na_values: Sequence[str]
    header: bool
    skip: int
    footer: int
    sheet: str


class ReadOptions(TableOptions, total=False):
    layout: Layout
    ends: Sequence[str]
    name: str
    blank: Blank
    symmetrize: Symmetrize
    node_id: str
    node_header: bool
    node_skip: int
    node_footer: int
    node_sheet: str
    bipartite: str | int
    missing: Any
    covariates: Mapping[str, Any]
    loops: Loops
    repeated: Repeated
    unknown: Unknown
    weight: str | bool


class Options(ReadOptions, total=False):
    """What readers see: the options that were given, and in whose name a message should ask for more."""

    directed: bool
    prefix: str


_CHOICES = {"format": Format, "layout": Layout, "blank": Blank, "symmetrize": Symmetrize, "decimal": Decimal}
_SHARED_BY_FILES = ("encoding", "decimal", "na_values")
_OWN_TO_A_FILE = ("header", "skip", "footer", "sheet")


def checked(given: Mapping[str, Any], allowed: Any, directed: bool | None = None) -> Options:
    """Refuse unknown options and values. `None` stands for an option that was not given."""
    known = allowed.__optional_keys__
    options: Any = {name: value for name, value in given.items() if value is not None}
    if options.get("bipartite") is False:
        del options["bipartite"]
    for name, value in options.items():
        if name not in known:
            raise DataError(f"There is no option {name!r}.{suggestion(name, known)}")
        if name in _CHOICES:
            check_choice(name, value, _CHOICES[name])
        if name.endswith("header") and not isinstance(value, bool):
            raise DataError(f"{name}= takes True or False. To pass over rows above the table, use skip=.")
        if name.endswith(("skip", "footer")) and not (isinstance(value, int) and value >= 0):
            raise DataError(f"{name}= takes a number of rows, not {value!r}.")
    if len(options.get("sep", ",").encode()) != 1 or options.get("sep") in ('"', "\n", "\r"):
        raise DataError("sep= takes one character, such as ',', ';' or '\\t'; ' ' stands for any spaces.")
    return cast(Options, options if directed is None else {**options, "directed": directed})


def for_side_file(options: Mapping[str, Any], prefix: str = "") -> Options:
    """The options for a file beside the main one: how it is written, and its own under `prefix`."""
    own = {name: options[prefix + name] for name in _OWN_TO_A_FILE if prefix and prefix + name in options}
    shared = {name: options[name] for name in _SHARED_BY_FILES if name in options}
    return cast(Options, {**shared, **own, "prefix": prefix})

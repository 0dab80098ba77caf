"""The flags that say which network to read, and how."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from tiewise import datasets
from tiewise.data import storage
from tiewise.data.network import Network
from tiewise.data.roster import Unknown
from tiewise.data.ties import Loops, Repeated
from tiewise.errors import DataError, suggestion
from tiewise.io import read_network
from tiewise.io.options import Blank, Decimal, Format, Layout, Symmetrize
from tiewise.loading import load

NETWORK = Group("The network", sort_key=1)
_RULES = Parameter(group=Group("Ties in doubt (an error names the flag that you need)", sort_key=5))
_FILES = Parameter(group=Group("Files in doubt", sort_key=6))
File = Annotated[str | None, Parameter(metavar="FILE")]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@Parameter(name="*", group=NETWORK)
@dataclass(frozen=True)
class Inputs:
    """The arguments of `read_network`.

    Parameters
    ----------
    edges
        An edge list, a matrix, another network file, or a bundled data set (see: tiewise datasets).
    nodes
        The node table: ids, then attributes. It lists isolates too.
    directed
        Whether ties have a direction. Required unless EDGES records it.
    bipartite
        Two modes, by the node column that names the mode, or the number of first-mode nodes.
    two_mode
        Two modes, by the edge list's two columns, or the matrix's rows and columns.
    missing
        A file of unobserved dyads, as pairs of ids.
    covariate
        A matrix for edgecov('NAME'). Repeat the flag for more.
    name
        Which network to take from a file that holds several.
    unknown
        For ids that the node table lacks.
    repeated
        For a tie in several rows, or listed both ways though undirected.
    loops
        For self-loops. With keep they are ties, which the term loops counts.
    weight
        The edge column in which 0 is no tie and a blank is unobserved.
    no_weight
        Every row is a tie, even with a weight of 0.
    blank
        What a matrix's empty cells mean.
    symmetrize
        Make a matrix undirected: which sides must have the tie.
    format
        The kind of file, if its name does not tell.
    layout
        What the table is. In lists, a row is a sender and everyone whom it names.
    ends
        The names of the two columns with an edge's ends.
    node_id
        The name of the node table's id column.
    encoding
        Such as cp1251.
    sep
        The separator: one character, tab or space.
    decimal
        The decimal mark: . or ,
    na_values
        Further texts that mean a missing value, such as NA,-99.
    header
        Whether the first row names the columns.
    skip
        How many rows stand above the table.
    footer
        How many filled rows stand below it.
    sheet
        The sheet of a workbook.
    node_header
        As --header, for the node table.
    node_skip
        As --skip, for the node table.
    node_footer
        As --footer, for the node table.
    node_sheet
        As --sheet, for the node table.
    """

    edges: str
    _: KW_ONLY
    nodes: File = None
    directed: Annotated[bool | None, Parameter(negative="--undirected")] = None
    bipartite: Annotated[str | None, Parameter(metavar="COLUMN")] = None
    two_mode: bool = False
    missing: File = None
    covariate: Annotated[list[str] | None, Parameter(metavar="NAME=FILE")] = None
    name: str | None = None
    unknown: Annotated[Unknown | None, _RULES] = None
    repeated: Annotated[Repeated | None, _RULES] = None
    loops: Annotated[Loops | None, _RULES] = None
    weight: Annotated[str | None, _RULES] = None
    no_weight: Annotated[bool, _RULES] = False
    blank: Annotated[Blank | None, _RULES] = None
    symmetrize: Annotated[Symmetrize | None, _RULES] = None
    format: Annotated[Format | None, _FILES] = None
    layout: Annotated[Layout | None, _FILES] = None
    ends: Annotated[tuple[str, str] | None, _FILES] = None
    node_id: Annotated[str | None, _FILES] = None
    encoding: Annotated[str | None, _FILES] = None
    sep: Annotated[str | None, _FILES] = None
    decimal: Annotated[Decimal | None, _FILES, Parameter(show_choices=False)] = None
    na_values: Annotated[list[str] | None, _FILES, Parameter(allow_leading_hyphen=True)] = None
    header: Annotated[bool | None, _FILES, Parameter(negative="--no-header")] = None
    skip: Annotated[int | None, _FILES] = None
    footer: Annotated[int | None, _FILES] = None
    sheet: Annotated[str | None, _FILES] = None
    node_header: Annotated[bool | None, _FILES, Parameter(negative="--no-node-header")] = None
    node_skip: Annotated[int | None, _FILES] = None
    node_footer: Annotated[int | None, _FILES] = None
    node_sheet: Annotated[str | None, _FILES] = None

    def network(self) -> Network:
        source, options = _source(self.edges), self._options()
        return source if isinstance(source, Network) and not options else read_network(source, **options)

    def files(self) -> list[str]:
        return [path for path in (self.edges, self.nodes, self.missing, *self._covariates().values()) if path]

    def _options(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self).items() if value is not None and name != "edges"}
        if self.bipartite is not None and self.bipartite.isdecimal():
            options["bipartite"] = int(self.bipartite)
        for switch, option, value in (("two_mode", "bipartite", True), ("no_weight", "weight", False)):
            if options.pop(switch) and options.setdefault(option, value) is not value:
                raise DataError(f"Give --{option} or --{switch.replace('_', '-')}, not both.")
        if options.pop("covariate", None):
            options["covariates"] = {name: _source(path) for name, path in self._covariates().items()}
        if self.na_values is not None:
            options["na_values"] = split(self.na_values)
        if self.sep in _SEPARATORS:
            options["sep"] = _SEPARATORS[self.sep]
        return options

    def _covariates(self) -> dict[str, str]:
        paths: dict[str, str] = {}
        for given in self.covariate or ():
            name, _, path = given.partition("=")
            if not name or not path or name in paths:
                raise DataError(f"--covariate takes NAME=FILE, with a new name each time, not {given!r}.")
            paths[name] = path
        return paths


def split(values: list[str]) -> list[str]:
    """The items of a flag that may be repeated, or hold several between commas."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _source(name: str) -> Network | str:
    """A saved or bundled network, or else the path to read. A file wins over a data set of the same name."""
    if name.lower().endswith(storage.SUFFIX):
        saved = load(name)
        return saved if isinstance(saved, Network) else saved.network
    if os.path.isfile(name):
        return name
    if name in datasets.catalogue.PANELS:
        raise DataError(f"{name} has several waves. Name one: {', '.join(datasets.catalogue.PANELS[name])}.")
    if name in datasets.names():
        return datasets.load(name)
    if (
        not os.path.exists(name)
        and not name.endswith(".csv")
        and (hint := suggestion(name, datasets.names()))
    ):
        raise DataError(f"There is no file or bundled data set {name!r}.{hint}")
    return name

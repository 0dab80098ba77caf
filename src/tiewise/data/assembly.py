"""The checks on an edge list, a node table and unobserved dyads, in order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.data import roster as rosters
from tiewise.data import ties
from tiewise.data.ids import distinct_ids, locate
from tiewise.data.messages import check_choice
from tiewise.data.roster import Roster, Unknown
from tiewise.data.ties import Loops, Repeated, Rows
from tiewise.errors import DataError

DIRECTION_NEEDED = (
    "Say whether ties have a direction: pass directed=True or directed=False. "
    "It changes every model, so it is never guessed."
)

_EDGES = "The edge list"
_MISSING = "The list of unobserved dyads"


@dataclass(frozen=True)
class Rules:
    """How the user settled what the tables leave open."""

    directed: Any
    bipartite: Any
    loops: Loops
    repeated: Repeated
    unknown: Unknown
    weight: str | bool | None

    def __post_init__(self) -> None:
        if not isinstance(self.directed, bool | np.bool_):
            raise DataError(DIRECTION_NEEDED)
        if self.directed and self.bipartite is not None and self.bipartite is not False:
            raise DataError("A two-mode network is undirected. Pass directed=False, or bipartite=None.")
        check_choice("loops", self.loops, Loops)
        if self.loops == "keep" and self.bipartite is not None and self.bipartite is not False:
            raise DataError("A two-mode network has no self-loops. Leave out loops='keep'.")
        check_choice("repeated", self.repeated, Repeated)
        check_choice("unknown", self.unknown, Unknown)


@dataclass(frozen=True)
class Parts:
    """The checked contents of a network. `given_order` has the ids before the modes were sorted."""

    roster: Roster
    given_order: pd.Index
    ties: Ints
    tie_attributes: pd.DataFrame
    unobserved: Ints


def assemble(edges: Any, nodes: Any, missing: Any, rules: Rules) -> Parts:
    edge_table = ties.pair_table(edges, _EDGES)
    missing_table = ties.pair_table([] if missing is None else missing, _MISSING)
    given = _roster(nodes, [edge_table, missing_table], rules)
    roster = rosters.with_modes(given, rules.bipartite, edge_table["source"], edge_table["target"])

    listed = ties.located(edge_table, roster, _EDGES, rules.unknown == "drop")
    declared = ties.located(missing_table, roster, _MISSING, rules.unknown == "drop")
    observed, flagged = ties.split_unobserved(listed, rules.weight, _n_dyads(roster, rules.directed))
    observed, loops = ties.without_loops(observed, roster, rules.loops)
    for part, what in ((observed, _EDGES), (flagged, _EDGES), (declared, _MISSING)):
        ties.check_modes(part, roster, what)

    pairs, attributes = ties.distinct_ties(observed, roster.ids, rules.directed, rules.repeated)
    if rules.loops == "attribute":
        distinct_loops = ties.distinct_ties(loops, roster.ids, rules.directed, rules.repeated)
        roster = ties.with_loop_attributes(roster, *distinct_loops)
    unobserved = _unobserved([flagged, declared], observed, roster.ids, rules)
    return Parts(roster, given.ids, pairs, attributes, unobserved)


def count_dyads(n: int, directed: bool, bipartite: int | None, loops: bool = False) -> int:
    if bipartite is not None:
        return bipartite * (n - bipartite)
    return n * (n - 1) // (1 if directed else 2) + n * loops


def _n_dyads(roster: Roster, directed: bool) -> int:
    return count_dyads(len(roster.ids), directed, roster.bipartite)


def _roster(nodes: Any, tables: list[pd.DataFrame], rules: Rules) -> Roster:
    ends = [table[end] for table in tables if len(table) for end in ("source", "target")]
    if nodes is None and not ends:
        raise DataError("The edge list is empty and there is no node table, so the network has no nodes.")
    roster = rosters.from_ends(*ends) if nodes is None else rosters.from_table(nodes)
    if rules.unknown == "add" and ends:
        named = distinct_ids(*ends)
        roster = roster.extended(named[locate(roster.ids, named) < 0])
    if not len(roster.ids):
        raise DataError("The node table is empty, so the network has no nodes.")
    return roster


def _unobserved(lists: list[Rows], observed: Rows, ids: pd.Index, rules: Rules) -> Ints:
    """Sorted distinct pairs. Unless loops are kept, a node and itself are no dyad, so such a row says nothing."""
    n, directed = len(ids), rules.directed
    lists = lists if rules.loops == "keep" else [part[part.tails != part.heads] for part in lists]
    keys = np.unique(np.concatenate([part.keys(n, directed) for part in lists]))
    if len(keys) and (both := np.isin(observed.keys(n, directed), keys)).any():
        raise DataError(
            f"These ties of the edge list are also marked as unobserved: {observed[both].described(ids)}. "
            "A dyad is one or the other: remove it from one of the lists."
        )
    return ties.as_pairs(keys, n)

"""Who is in whose neighbourhood, and which pairs of neighbourhoods overlap. Alike units share one row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from scipy import sparse

from tiewise.arrays import Flags, Floats, Ints
from tiewise.data.covariates import check_numbering
from tiewise.data.frames import as_pandas, is_frame
from tiewise.data.matrices import as_matrix, is_sparse
from tiewise.data.network import Network
from tiewise.data.storage import saved_as
from tiewise.engine.graph import IN, OUT, count_shared, degree, has_tie, is_directed, list_shared, neighbours
from tiewise.engine.jit import Graph, Kernel, Numbers, inline, int64
from tiewise.engine.pointers import shift
from tiewise.errors import DataError
from tiewise.terms.attributes import categories
from tiewise.terms.statistics import Change, Statistics


@saved_as("relation")
@dataclass(frozen=True, eq=False)
class Relation:
    """Unit i relates to j if row ``rows[i]`` of a sparse table lists ``columns[j]``."""

    rows: Ints
    columns: Ints
    starts: Ints
    listed: Ints

    @classmethod
    def of(cls, rows: Ints, columns: Ints, table: Any) -> Self:
        table = sparse.csr_array(table)
        table.sum_duplicates()
        return cls(rows, columns, table.indptr, table.indices)

    @cached_property
    def table(self) -> Any:
        shape = len(self.starts) - 1, self.columns.max() + 1
        return sparse.csr_array((np.ones(len(self.listed)), self.listed, self.starts), shape)

    @property
    def packed(self) -> Floats:
        """As a kernel reads it."""
        first = 1 + 2 * len(self.rows) + len(self.starts)
        parts: list[Any] = [[len(self.rows)], self.rows, self.columns, first + self.starts, self.listed]
        return np.concatenate(parts, dtype=float)

    def holds(self, tails: Ints, heads: Ints) -> Flags:
        return np.asarray(self.table[self.rows[tails], self.columns[heads]] > 0) if len(tails) else tails > 0

    def sums(self, values: Floats) -> Floats:
        """For each unit, over those that it relates to."""
        return np.asarray(self.table @ np.bincount(self.columns, values))[self.rows]

    def reverse_sums(self, values: Floats) -> Floats:
        return np.asarray(self.table.T @ np.bincount(self.rows, values))[self.columns]

    def expanded(self) -> Any:
        """A sparse matrix with a row and a column for each unit."""
        return self.table[self.rows][:, self.columns]


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Without ``members`` of their own, everybody else is a neighbour."""

    n: int
    own: Relation | None

    @classmethod
    def read(cls, net: Network, given: Any) -> Self:
        n = net.n_nodes
        if given is None or isinstance(given, Relation):
            return cls(n, given)
        if isinstance(given, str):
            blocks = categories(net, given).codes
            return cls(n, Relation.of(blocks, blocks, sparse.eye_array(blocks.max() + 1)))
        matrix = _as_matrix(net, given)
        matrix.sum_duplicates()
        rows = pd.factorize(
            np.array([r.tobytes() for r in np.split(matrix.indices, matrix.indptr[1:-1])], "O")
        )[0]
        return cls(n, Relation.of(rows, np.arange(n), matrix[np.unique(rows, return_index=True)[1]]))

    @cached_property
    def members(self) -> Relation:
        one = np.zeros(self.n, int)
        return self.own or Relation.of(one, one, np.ones((1, 1)))

    @cached_property
    def overlap(self) -> Relation:
        members = self.members
        return Relation.of(members.rows, members.rows, members.table @ members.table.T)

    @cached_property
    def lists_itself(self) -> Flags:
        units = np.arange(self.n)
        return self.members.holds(units, units) & (self.own is not None)

    def around(self, values: Floats) -> Floats:
        """For each unit, the sum over its neighbourhood plus that over the units whose neighbourhood it is in."""
        total = self.members.sums(values) + self.members.reverse_sums(values)
        return total if self.own else total - 2 * values

    def rule(self, overlapping: bool) -> Statistics:
        """One for each tie between units that overlap, or between units that do not."""
        source = Change(_is_related, np.append(float(not overlapping), self.overlap.packed))
        return Statistics(["overlap"], source, independent=True, keys=(self.overlap.rows,))

    def transitive(self) -> Statistics:
        return Statistics(["transitive"], Change(_transitive, self.members.packed), lower=0, monotone=True)


def _as_matrix(net: Network, given: Any) -> Any:
    n = net.n_nodes
    if is_frame(given):
        given = as_pandas(given, "neighborhood=")
    elif not hasattr(given, "shape"):
        given = np.array(given, object)
    if len(given.shape) != 2 or (given.shape[1] != 2 and given.shape[0] != n):
        raise DataError(
            "neighborhood= takes the name of a node attribute of blocks, a frame of pairs (unit, member), "
            f"or a {n} x {n} matrix of 0 and 1, but this has the shape {given.shape}."
        )
    if given.shape[1] == 2 and not is_sparse(given):
        frame = pd.DataFrame(given).infer_objects()
        ends = tuple(net.positions(frame.iloc[:, end]) for end in range(2))
        return sparse.csr_array((np.ones(len(frame)), ends), (n, n))
    if is_sparse(given) and given.shape == (n, n):
        matrix = sparse.csr_array(given, dtype=float, copy=True)
    else:
        matrix = sparse.csr_array(_dense_in_node_order(net, given))
    matrix.eliminate_zeros()
    if (matrix.data != 1).any():
        raise DataError(f"neighborhood= must hold only 0 and 1, not {matrix.data[matrix.data != 1][0]:g}.")
    return matrix


def _dense_in_node_order(net: Network, given: Any) -> Floats:
    """A covariate's alignment would drop the diagonal, and refuse one-sided neighbourhoods if undirected."""
    matrix, n = as_matrix(given, "neighborhood="), net.n_nodes
    if matrix.values.shape != (n, n):
        raise DataError(f"neighborhood= has the shape {matrix.values.shape}, but there are {n} units.")
    if matrix.numbered:
        check_numbering(net.ids, "neighborhood=")
    rows, columns = (
        np.arange(n) if ids is None else net.positions(ids) for ids in (matrix.rows, matrix.columns)
    )
    if len({*rows}) < n or len({*columns}) < n:
        raise DataError("neighborhood= must name each unit once in its rows and once in its columns.")
    return np.asarray(matrix.values[np.ix_(np.argsort(rows), np.argsort(columns))], float)


@inline
def _relates(data: Numbers, i: int, j: int) -> Any:
    n = int64(data[0])
    bounds, wanted = shift(data, 1 + 2 * n + int64(data[1 + i])), data[1 + n + j]
    low, count = int64(bounds[0]), int64(bounds[1] - bounds[0])
    while count > 1:
        half = count >> 1
        low += half * (data[low + half] <= wanted)
        count -= half
    return count > 0 and data[low] == wanted


@Kernel
def _is_related(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = 1 - data[0] if _relates(shift(data, 1), i, j) else data[0]


@inline
def _is_bridged(graph: Graph, data: Numbers, tail: int, head: int, without: int, known: int) -> bool:
    """Whether a two-path runs through a member of both neighbourhoods, other than ``known`` through ``without``."""
    if count_shared(graph, tail, OUT, head, IN) <= known:
        return False
    own, side, other = tail, OUT, head
    if degree(graph, tail, OUT) > degree(graph, head, IN):
        own, side, other = head, IN, tail
    listed = neighbours(graph, own, side)
    for k in range(degree(graph, own, side)):
        h = int64(listed[k])
        closes = has_tie(graph, h, other) if side == OUT else has_tie(graph, other, h)
        if closes and h != without and _relates(data, tail, h) and _relates(data, head, h):
            return True
    return False


@Kernel
def _transitive(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    total, (shared, count) = 0, list_shared(graph, i, OUT, j, IN)
    for place in range(count):
        if _relates(data, i, int64(shared[place])) and _relates(data, j, int64(shared[place])):
            total = 1
            break
    if count == 0 and not is_directed(graph):
        return
    # The tie is the first leg of a path from i, or the second of a path to j.
    for side in range(2):
        own, middle = (i, j) if side == OUT else (j, i)
        if _relates(data, own, middle):
            if is_directed(graph):
                shared, count = list_shared(graph, i, side, j, side)
            for place in range(count):
                other = int64(shared[place])
                tail, head = (own, other) if side == OUT else (other, own)
                if _relates(data, other, middle) and not _is_bridged(graph, data, tail, head, middle, tied):
                    total += 1
    out[0] = total

"""Lay blocks of statistics out as the engine's steps and slots."""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.jit import Kernel
from tiewise.engine.program import CHANGE, COMBINE, FILTER, PROJECT, SQUARES, TRANSFORM
from tiewise.terms.statistics import Change, Derived, Seen, Squares, Stacked, Statistics, View, joined


class Layout:
    """Steps in the order that they run, so that each follows those whose slots it reads.

    The ``tallied`` blocks get the first slots, and no steps.
    """

    def __init__(self, blocks: Sequence[Statistics], tallied: Sequence[Statistics] = ()) -> None:
        self.kernels: list[Kernel | None] = []
        self.steps: list[list[int]] = []
        self.data: list[Floats] = []
        self.empty: list[float] = [*joined(tallied, "empty")]
        self.views: list[View] = []
        self.restricted: list[
            tuple[Statistics, Derived, int]
        ] = []  # with a domain, and the inputs' first slot
        self._graphs: dict[tuple[View, int], int] = {}
        self._slots: dict[tuple[Statistics, int], int] = {}
        self._data_size = 0
        self.parents = [0]  # of each graph
        # For each slot, the graph on which its total starts at ``empty``.
        self.homes = [0] * len(self.empty)
        self._place_all(blocks, graph=0)

    def _place_all(self, blocks: Sequence[Statistics], graph: int) -> int:
        """Give blocks neighbouring slots, and return the first."""
        first = len(self.empty)
        self.empty.extend(joined(blocks, "empty"))
        self.homes += [graph] * (len(self.empty) - first)
        self._place_from(blocks, graph, first)
        return first

    def _place_from(self, blocks: Sequence[Statistics], graph: int, slot: int) -> None:
        for block in blocks:
            self._place(block, graph, slot)
            self._slots[block, graph] = slot
            slot += block.width

    def _inputs(self, blocks: Sequence[Statistics], graph: int) -> int:
        """The first of neighbouring slots that hold the blocks, which earlier steps may fill already."""
        slots = [self._slots.get((block, graph), -1) for block in blocks]
        ends = [slot + block.width for slot, block in zip(slots, blocks, strict=True)]
        if slots and min(slots) >= 0 and slots[1:] == ends[:-1]:
            return slots[0]
        return self._place_all(blocks, graph)

    def _place(self, block: Statistics, graph: int, slot: int) -> None:
        source = block.source
        if isinstance(source, Change):
            sees_loops = block.independent or source.sees_loops
            self._add(CHANGE, source.kernel, graph, source.data, int(sees_loops), slot, block.width)
        elif isinstance(source, Derived):
            inputs = self._inputs(source.inputs, graph)
            kind = TRANSFORM if source.of_totals else COMBINE
            self._add(kind, source.function, graph, source.data, inputs, slot, block.width)
            if source.domain:
                self.restricted.append((block, source, inputs))
        elif isinstance(source, Squares):
            data = np.append(len(source.centres), np.column_stack([source.weights, source.centres]))
            self._add(SQUARES, None, graph, data, self._inputs(source.inputs, graph), slot, 1)
        elif isinstance(source, Stacked):
            self._place_from(source.parts, graph, slot)
        else:
            assert isinstance(source, Seen)
            self._place(source.inner, self._graph_of(source.view, graph), slot)

    def _graph_of(self, view: View, parent: int) -> int:
        if (view, parent) not in self._graphs:
            rule = self._place_all([view.rule], parent)
            self.views.append(view)
            self.parents.append(parent)
            graph = self._graphs[view, parent] = len(self.views)
            self._add(FILTER if view.rule.width == 1 else PROJECT, None, graph, np.zeros(0), rule, parent, 0)
        return self._graphs[view, parent]

    def _add(self, kind: int, kernel: Kernel | None, graph: int, data: Floats, *slots: int) -> None:
        self.kernels.append(kernel)
        self.steps.append([kind, 0, graph, self._data_size, *slots])
        self.data.append(data)
        self._data_size += len(data)

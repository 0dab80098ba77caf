"""Compute statistics and their changes on any network with the same nodes."""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.dyads import read_changes, toggle_dyads
from tiewise.engine.graph import new_graph, ties_of
from tiewise.engine.jit import buffer
from tiewise.engine.pointers import LINE
from tiewise.engine.program import ADDRESS, FILTER, GRAPH, KIND, OUTPUT, SQUARES, STEP, Program, State
from tiewise.engine.revaluing import read_value_changes, set_values, valued_ties
from tiewise.engine.values import with_values
from tiewise.model.dyads import PIECE, Classes, banded
from tiewise.model.layout import Layout
from tiewise.model.special import Specialised
from tiewise.terms.statistics import Statistics, Tallied, View, joined, keys_of, valued_changes

# A folded table must stay quick to rebuild, and near enough to the processor's cache to beat the kernels.
MOST_CELLS = 1 << 17
MOST_FOLDED_VALUES = 1 << 22
BANDED_CLASSES, MOST_BANDS, MOST_BANDED_WIDTH = 150, 16, 8
LEAST_TALLIED_WIDTH = 12


class Evaluator(Specialised):
    """Blocks of statistics as a program. With ``fold``, dyad-independent ones become a table where that fits.

    With ``tally``, a wide one that does not fit, such as ``sender``, is spared a pass over all its slots at each step.
    If any block reads the values of ties, then ties and dyads are rows of tail, head and value.

    Attributes
    ----------
    slots
        Where each statistic stands among a state's totals.
    columns
        Where it stands in a row of changes, and in a vector of the shown and then the folded coefficients.
    """

    # Whether every statistic is folded, so that totals need no graph.
    _is_table = False

    def __init__(
        self, net: Network, blocks: Sequence[Statistics], fold: bool = False, tally: bool = False
    ) -> None:
        self.net, self.blocks = net, blocks
        binary = [block for block in blocks if not any(valued_changes(block))]
        self.valued = len(binary) < len(blocks)
        folded, self.classes = _choose_folded(net, binary if fold else ())
        unfolded = [block for block in blocks if block not in folded]
        tallied, tallies = _choose_tallied(net, unfolded if tally and not self.valued else ())
        self.layout = layout = Layout([block for block in unfolded if block not in tallied], tallied)
        steps = np.array(layout.steps, np.int64).reshape(-1, STEP)
        steps[:, ADDRESS] = [kernel.address if kernel else 0 for kernel in layout.kernels]
        n_shown, n_stepped = sum(block.width for block in unfolded), len(layout.empty)
        self.program = Program(
            steps=steps.ravel(),
            data=np.concatenate([np.zeros(1), *layout.data], dtype=float)[1:],
            nested=bool(tallied or (steps[:, KIND] > SQUARES).any()),
            tallies=tallies,
            n_tallied=sum(block.width for block in tallied),
            n_stepped=n_stepped,
            n_shown=n_shown,
            classes=self.classes.codes,
            n_classes=len(self.classes),
            rows=rows_by_cell(net, folded, self.classes),
        )
        self._is_table = not unfolded
        turns = [(block in folded) - (block in tallied) for block in blocks for _ in block.names]
        self.columns = np.argsort(np.argsort(turns, kind="stable"))
        self.slots = self.columns + (n_stepped - n_shown) * (self.columns >= n_shown)
        self._shapes: list[Network | View] = [net, *layout.views]
        self._empty = np.concatenate([layout.empty, joined(folded, "empty")])
        self._started: dict[int, Ints] = {}
        for graph, view in enumerate(layout.views, 1):
            if view.start is not None:
                self._start(graph, view.start, layout)

    def _start(self, root: int, ties: Ints, layout: Layout) -> None:
        """Give a view its first ties, by running the steps of that view and of those that follow it."""
        family = [root]
        for graph in range(root + 1, len(layout.parents)):
            family += [graph] * (layout.parents[graph] in family)
        steps = self.program.steps.reshape(-1, STEP)
        finds = steps[:, KIND] >= FILTER
        steps = steps[np.isin(np.where(finds, steps[:, OUTPUT], steps[:, GRAPH]), family)]
        finds = steps[:, KIND] >= FILTER
        steps[:, GRAPH], steps[finds, OUTPUT] = (
            np.searchsorted(family, at) for at in (steps[:, GRAPH], steps[finds, OUTPUT])
        )
        state = self._blank(len(ties), family)
        state = _toggled(self.program._replace(steps=steps.ravel()), state, ties)
        self._started |= dict(zip(family, state.graphs, strict=True))
        inner = np.flatnonzero(np.isin(layout.homes, family))
        self._empty[inner] = state.totals[inner]

    def state(self, ties: Ints) -> State:
        """A fresh state that holds the given ties."""
        return self.toggled(self._blank(len(ties), range(len(self._shapes))), ties)

    def _blank(self, n_ties: int, wanted: Sequence[int]) -> State:
        graphs = [
            self._started[g]
            if g in self._started
            else new_graph(shape.n_nodes, shape.directed, shape.bipartite or 0, self.net.loops)
            for g in wanted
            for shape in [self._shapes[g]]
        ]
        for k, shape in enumerate(self._shapes if self.valued else ()):
            if isinstance(shape, Network) or shape.valued:
                graphs[k] = with_values(graphs[k], shape.n_nodes, n_ties)
        # What `room_wanted` keeps free, and what the ties' lists may take.
        room = 16 * self.net.n_nodes + 8 * n_ties + 1024
        arena = _arena(len(graphs), max(map(len, graphs)) + room)
        for row, graph in zip(arena, graphs, strict=True):
            row[: len(graph)] = graph
        totals, change, after = (padded(self._empty) for _ in range(3))
        ends = padded(np.zeros(3 * len(graphs), np.int64))
        return State(arena, totals, change, after, ends)

    def toggled(self, state: State, dyads: Ints) -> State:
        """Toggle dyads in order, or set their values. Use the state returned, which may have had to grow."""
        return _toggled(self.program, state, self.net.valued(dyads) if self.valued else dyads, self.valued)

    def ties(self, state: State) -> Ints:
        return valued_ties(state.graphs[0]) if self.valued else ties_of(state.graphs[0])

    def totals(self, ties: Ints) -> Floats:
        """The statistics of the network with these ties."""
        if not self._is_table:
            return self.state(ties).totals[self.slots]
        program = self.program
        tails, heads = self.classes.cells_of(ties)
        counts = np.bincount(tails * program.n_classes + heads, minlength=len(program.rows))
        totals: Floats = self._empty + counts @ program.rows
        return totals[self.slots]

    def changes(self, state: State, dyads: Ints) -> Floats:
        """For each dyad, the statistics with its tie minus those without it."""
        out = np.empty((len(dyads), len(self.columns)))
        routine, dtype = (read_value_changes, np.float64) if self.valued else (read_changes, np.int32)
        for start in range(0, len(dyads), PIECE):
            piece = slice(start, start + PIECE)
            routine(self.program, state, buffer(dyads[piece], dtype), out[piece])
        return out[:, self.columns]


def observed_totals(net: Network, blocks: Sequence[Statistics]) -> Floats:
    """The statistics of the network itself, in which unobserved dyads count as absent."""
    return Evaluator(net, blocks).totals(net.ties)


def _toggled(program: Program, state: State, dyads: Ints, valued: bool = False) -> State:
    routine, dtype = (set_values, np.float64) if valued else (toggle_dyads, np.int32)
    dyads, done = buffer(dyads, dtype), 0
    while done < len(dyads):
        piece = dyads[done : done + PIECE // 8]
        count = routine(program, state, piece)
        state = state if count == len(piece) else grown(state)
        done += count
    return state


def grown(state: State) -> State:
    """The same state with more room for ties."""
    count, length = state.graphs.shape
    arena = _arena(count, length + length // 2)
    arena[:, :length] = state.graphs
    return state._replace(graphs=arena)


def _arena(count: int, length: int) -> Ints:
    """Zeroed rows for graphs, each of which starts on a cache line."""
    length += -length % LINE
    cells = np.zeros(count * length + LINE, np.int32)
    first = -cells.ctypes.data // cells.itemsize % LINE
    return cells[first : first + count * length].reshape(count, length)


def padded(values: np.ndarray) -> np.ndarray:
    """A copy on cache lines of its own: chains on different cores write to theirs at every step."""
    space = np.zeros(len(values) + 32, values.dtype)
    space[16:-16] = values
    return space[16:-16]


def _choose_folded(net: Network, blocks: Sequence[Statistics]) -> tuple[list[Statistics], Classes]:
    """Fold the blocks with the fewest classes first, for as long as the table stays small."""

    def classes_of(chosen: Sequence[Statistics]) -> Classes:
        return Classes(net, keys_of(chosen))

    def fits(chosen: Sequence[Statistics], classes: Classes) -> bool:
        cells = len(classes) ** 2
        return cells <= MOST_CELLS and cells * sum(block.width for block in chosen) <= MOST_FOLDED_VALUES

    candidates = [block for block in blocks if block.independent]
    if not fits(candidates, classes := classes_of(candidates)):
        folded: list[Statistics] = []
        for block in sorted(candidates, key=lambda block: len(classes_of([block]))):
            if fits([*folded, block], classes_of([*folded, block])):
                folded.append(block)
        left = [block for block in candidates if block not in folded]
        candidates, classes = [block for block in blocks if block in folded], classes_of(folded)
        if fits(candidates, finer := _with_bands(classes, left)):
            classes = finer
    return candidates, classes


def _choose_tallied(net: Network, blocks: Sequence[Statistics]) -> tuple[list[Statistics], Ints]:
    """The wide blocks that count ends of ties, and their slots as the engine takes them."""
    chosen, slots, first = [], [np.empty((0, net.n_nodes))], 0
    for block in blocks:
        if isinstance(block.source, Tallied) and block.width >= LEAST_TALLIED_WIDTH:
            chosen.append(block)
            slots.append(np.where(block.source.places < 0, -1, first + block.source.places))
            first += block.width
    return chosen, np.vstack(slots).astype(np.int32)


def approximable(blocks: Sequence[Statistics]) -> list[Statistics]:
    """The blocks whose changes are much alike for nodes with similar keys, as with a continuous attribute."""
    return [
        block for block in blocks if block.independent and block.keys and block.width <= MOST_BANDED_WIDTH
    ]


def _with_bands(classes: Classes, unfolded: Sequence[Statistics]) -> Classes:
    """Split the classes by bands of the keys that could not be folded, so that guesses can follow those too."""
    keys = keys_of(approximable(unfolded)) or []
    most = min(BANDED_CLASSES / len(classes), MOST_BANDS ** min(len(keys), 3))
    return Classes(classes.net, [classes.codes, *banded(keys, most)]) if most >= 2 else classes


def rows_by_cell(net: Network, blocks: Sequence[Statistics], classes: Classes) -> Floats:
    """The changes of independent statistics at one dyad of each pair of classes."""
    rows = np.zeros((len(classes), len(classes), sum(block.width for block in blocks)))
    if blocks:
        evaluator = Evaluator(net, blocks)
        empty = evaluator.state(net.ties[:0])
        for tails, heads in classes.cells():
            rows[tails, heads] = evaluator.changes(empty, classes.example(tails, heads))
            if not net.directed:
                rows[heads, tails] = rows[tails, heads]
    return rows.reshape(len(classes) ** 2, rows.shape[2])

"""Every network of a tiny space, grouped by its statistics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.engine.dyads import Distinct, find_or_insert
from tiewise.engine.graph import is_tied
from tiewise.engine.jit import F64s, F64Table, I32Table, I64s, Routine, buffer, inline, int64
from tiewise.engine.pointers import count_bits, pointer
from tiewise.engine.program import Program, State, commit, evaluate, has_room
from tiewise.errors import DataError
from tiewise.model.constraints import departures
from tiewise.model.design import enlarged
from tiewise.model.dyads import dyads_in_pieces
from tiewise.model.evaluator import Evaluator, grown
from tiewise.model.space import Space
from tiewise.sampling.runner import Runner
from tiewise.terms.statistics import Statistics

MOST_DYADS = 30
MOST_VALUES = 1 << 24
# Totals are recounted after this many networks, so that their rounding errors stay far below the resolution.
STRIDE = 1 << 19
RESOLUTION = 2.0**-30
N_TASKS = 8


class _Groups(NamedTuple):
    slots: I64s
    scales: F64s  # totals are alike if they round to the same whole number at these scales
    counts: I64s
    examples: I64s


@inline
def _flip(program: Program, state: State, dyads: I32Table, bits: int) -> None:
    """Toggle the dyad of the lowest bit."""
    place = count_bits(np.uint64((bits & -bits) - 1))
    i, j = int64(dyads[place, 0]), int64(dyads[place, 1])
    tied = is_tied(pointer(state.graphs), i, j)
    evaluate(program, state, i, j, tied)
    commit(program, state, i, j, tied)


@Routine
def _count_networks(
    program: Program,
    state: State,
    dyads: I32Table,
    groups: _Groups,
    seen: Distinct,
    count: int,
    first: int,
    end: int,
) -> tuple[int, int]:
    """Walk the Gray code, in which one toggle leads to the next network, until the table or a graph is full."""
    for step in range(first, end):
        if count == len(seen.rows) or not has_room(state):
            return step, count
        for k in range(len(groups.slots)):
            seen.rows[count, k] = np.rint(state.totals[groups.slots[k]] * groups.scales[k])
        group = find_or_insert(seen, count)
        if group == count:
            groups.examples[group] = step ^ (step >> 1)
            count += 1
        groups.counts[group] += 1
        if step + 1 < end:
            _flip(program, state, dyads, step + 1)
    return end, count


@Routine
def _read_totals(program: Program, state: State, dyads: I32Table, networks: I64s, out: F64Table) -> int:
    """Go from the network without free ties to each of ``networks``. Return 0 if a graph ran out of room."""
    now = 0
    for row in range(len(networks)):
        while now != networks[row]:
            if not has_room(state):
                return 0
            bits = now ^ networks[row]
            _flip(program, state, dyads, bits)
            now ^= bits & -bits
        for slot in range(out.shape[1]):
            out[row, slot] = state.totals[slot]
    return 1


def check_size(space: Space) -> None:
    count = space.n_observed + len(space.unobserved)
    if count > MOST_DYADS:
        raise DataError(
            f"Listing every network is limited to {MOST_DYADS} free dyads (8 nodes, or 6 if directed), and here "
            f"there are {count:,}. Use Monte Carlo instead: estimate='MLE' to fit, or simulate()."
        )


class Census:
    """The networks of a space, in groups that agree in the statistics of ``blocks``.

    Attributes
    ----------
    examples
        One network of each group, as a number whose bits say which free dyads are tied.
    counts
        How many networks each group has.
    """

    def __init__(self, space: Space, blocks: Sequence[Statistics], runner: Runner) -> None:
        check_size(space)
        self.net, self.runner = space.net, runner
        pieces = dyads_in_pieces(self.net) if space.candidates is None else [space.candidates]
        self.dyads = buffer(
            np.vstack([self.net.ties[:0], *(part[space.is_free(part)] for part in pieces)]), np.int32
        )
        self._frozen_ties = self.net.ties[~space.is_free(self.net.ties)]
        checks = departures(space)
        evaluator, total = Evaluator(self.net, [*blocks, *checks], fold=True), 1 << len(self.dyads)
        share = total // N_TASKS if total > 4 * STRIDE else total
        scales = self._scales(evaluator)
        tallies = [_Tally(evaluator, scales, range(first, first + share)) for first in range(0, total, share)]
        runner.map(lambda tally: self._count(tally, tallies), tallies)
        self.examples, self.counts = _merged(tallies)
        if checks:
            inside = (self.totals(checks) == 0).all(axis=1)
            self.examples, self.counts = self.examples[inside], self.counts[inside]

    def _ties(self, network: int) -> Ints:
        return np.vstack([self._frozen_ties, self.dyads[network >> np.arange(len(self.dyads)) & 1 > 0]])

    def _scales(self, evaluator: Evaluator) -> Floats:
        """From the size of a toggle's effect, where that is least: near a logarithm's zero it is huge."""
        networks = (0, 0x15555555, 0x1B6DB6DB, -1)
        changes = [
            evaluator.changes(evaluator.state(self._ties(network)), self.dyads) for network in networks
        ]
        sizes = np.abs(changes).max(axis=1, initial=0)
        least = np.where(sizes > 1e-12 * sizes.max(axis=0).clip(max=1), sizes, np.inf).min(axis=0)
        return 2.0 ** -np.floor(np.log2(np.where(np.isfinite(least), least, 1))) / RESOLUTION

    def _count(self, tally: _Tally, everyone: Sequence[_Tally]) -> None:
        for first in tally.steps[::STRIDE]:
            state = tally.evaluator.state(self._ties(first ^ (first >> 1)))
            tally.add(state, self.dyads, first, min(first + STRIDE, tally.steps.stop))
            if sum(other.count for other in everyone) * len(tally.groups.slots) > MOST_VALUES:
                raise DataError(
                    f"The statistics take too many different values to list: the limit is {MOST_VALUES:,} numbers. "
                    "Round continuous attributes, use fewer terms, or use Monte Carlo (estimate='MLE')."
                )
            done = sum(other.done for other in everyone) / (1 << len(self.dyads))
            self.runner.report(f"Listing every network: {done:.0%}")

    def totals(self, blocks: Sequence[Statistics]) -> Floats:
        """The statistics of each group's example."""
        evaluator = Evaluator(self.net, blocks, fold=True)
        out = np.empty((len(self.examples), len(evaluator.state(self._frozen_ties).totals)))
        for start in range(0, len(out), STRIDE // 64):
            piece, state = slice(start, start + STRIDE // 64), evaluator.state(self._frozen_ties)
            while not _read_totals(evaluator.program, state, self.dyads, self.examples[piece], out[piece]):
                size, state = state.graphs.shape[1], evaluator.state(self._frozen_ties)
                while state.graphs.shape[1] <= size:
                    state = grown(state)
            self.runner.check()
        return out[:, evaluator.slots]


class _Tally:
    """The groups among some steps of the Gray code."""

    def __init__(self, evaluator: Evaluator, scales: Floats, steps: range) -> None:
        self.evaluator, self.steps, self.count, self.done = evaluator, steps, 0, 0
        self.groups = _Groups(buffer(evaluator.slots, np.int64), scales, *np.zeros((2, 0), np.int64))
        self.seen = Distinct(np.empty((0, len(scales))), np.empty(0, np.int32))

    def add(self, state: State, dyads: Ints, first: int, end: int) -> None:
        self.done += end - first
        while first < end:
            first, self.count = _count_networks(
                self.evaluator.program, state, dyads, self.groups, self.seen, self.count, first, end
            )
            if self.count == len(self.seen.rows):
                self.seen = enlarged(self.seen, max(1024, 2 * self.count))
                more = (0, len(self.seen.rows) - self.count)
                counts, examples = np.pad(self.groups.counts, more), np.pad(self.groups.examples, more)
                self.groups = self.groups._replace(counts=counts, examples=examples)
            elif first < end:
                state = grown(state)


def _merged(tallies: Sequence[_Tally]) -> tuple[Ints, Ints]:
    """Join the tallies, and the groups that rounding has split."""
    rows = np.vstack([tally.seen.rows[: tally.count] for tally in tallies])
    counts, examples = np.hstack([np.array(tally.groups[2:])[:, : tally.count] for tally in tallies])
    codes = np.zeros(len(rows), np.int64)
    for column in rows.T:
        values, places = np.unique(column, return_inverse=True)
        levels = np.cumsum(np.diff(values, prepend=values[0]) > 1)[places]
        codes = pd.factorize(codes * len(values) + levels)[0]
    return examples[np.unique(codes, return_index=True)[1]], np.bincount(codes, counts).astype(np.int64)

"""Exact, independent draws of a network that grows node by node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import ties_of
from tiewise.engine.jit import buffer
from tiewise.engine.program import DATA, Program, State
from tiewise.errors import DegeneracyError, FormulaError
from tiewise.model.ceiling import Ceilings
from tiewise.model.design import Design
from tiewise.model.dyads import all_dyads, random_dyads
from tiewise.model.evaluator import Evaluator, grown
from tiewise.sampling import growing
from tiewise.sampling.growing import Rules, Scratch
from tiewise.sampling.runner import SECONDS_TO_WAKE, Runner
from tiewise.sampling.sampler import MOST_TIES
from tiewise.terms.ceilings import Ceiling
from tiewise.terms.lolog.ordered import OrderedKernel
from tiewise.terms.statistics import Statistics

# An infinite coefficient acts through this one, which times a change of 0 is 0.
AS_INFINITE = 1e9
WORK_BETWEEN_CHECKS = 2_000_000
N_BATCHES = 16
# A pair that more two-paths join is always a candidate.
MOST_PATHS = 64


class Exploded(Exception):
    """A draw passed the most ties allowed, or the limit on a statistic."""


class Draw(NamedTuple):
    """One network's statistics, their coefficients' score, and an estimate of that score's variance."""

    statistics: Floats
    score: Floats
    information: Floats
    work: int
    graph: Ints  # valid until the next draw


class Grower:
    """Blocks of statistics, and the ranks by which nodes enter. Nodes of one rank enter in a random order."""

    def __init__(
        self, net: Network, blocks: Sequence[Statistics], ranks: Ints | None, skips: bool = True
    ) -> None:
        self.net, self.ranks, self.evaluator = net, ranks, Evaluator(net, blocks, fold=True)
        self._ceilings, self._skips = Ceilings(self.evaluator), skips
        layout = self.evaluator.layout
        steps = zip(layout.kernels, layout.steps, strict=True)
        self._clocks = np.array(
            [step[DATA] for kernel, step in steps if isinstance(kernel, OrderedKernel)], np.int64
        )

    def rules(self, coef: Floats, most_ties: int) -> Rules:
        program, coef = self.evaluator.program, np.nan_to_num(coef, posinf=AS_INFINITE, neginf=-AS_INFINITE)
        shown, folded = np.split(coef[np.argsort(self.evaluator.columns)], [program.n_shown])
        cell_odds = program.rows @ folded
        found = self._ceilings.of_stepped(coef) if self._skips else None
        ceiling, (by_node, slack) = (
            found or Ceiling.zero(self.net.n_nodes),
            self._ceilings.of_folded(cell_odds),
        )
        by_paths = ceiling.by_paths(MOST_PATHS)
        # In a two-mode network, two-paths join only nodes that cannot be tied.
        closes = by_paths.any() and not self.net.bipartite
        return Rules(
            coef=buffer(shown, float),
            cell_odds=cell_odds,
            clocks=self._clocks,
            most_ties=most_ties,
            skips=found is not None,
            by_degree=ceiling.by_degree.reshape(9, len(ceiling.degrees)),
            by_node=ceiling.by_node + by_node,
            cell_shares=np.exp(-slack.clip(0, 50)),
            boosts=np.exp(by_paths.clip(max=700)) if closes else np.ones((1, 1)),
            dilutions=np.array(ceiling.dilutions, float).reshape(-1, 2),
        )

    def draw[R](
        self,
        rules: Rules,
        count: int,
        seed: np.random.SeedSequence,
        runner: Runner,
        look: Callable[[Draw], R],
        limits: Floats | float = np.inf,
    ) -> list[R]:
        """What ``look`` makes of each draw. Several threads call it at once. Raises ``Exploded``.

        The statistics are held to their ``limits`` only at pauses, which is enough to cut a costly draw short.
        """
        failures: list[Exception] = []  # only to spare the other threads their draws

        def run(batch: tuple[Ints, np.random.SeedSequence]) -> list[R]:
            worker, rng = _Worker(self, rules, limits, runner), np.random.default_rng(batch[1])
            try:
                return [look(worker.draw(rng)) for _ in batch[0] if not failures]
            except Exploded as failure:
                failures.append(failure)
                raise

        shares = np.array_split(np.arange(count), min(count, N_BATCHES))
        seconds = max(len(shares[0]) * (self.net.n_nodes + self.net.n_edges) * 2e-6, SECONDS_TO_WAKE)
        batches = runner.spread(run, zip(shares, seed.spawn(len(shares)), strict=True), seconds)
        return [result for batch in batches for result in batch]

    def order(self, rng: np.random.Generator) -> Ints:
        shuffled = rng.permutation(self.net.n_nodes).astype(np.int32)
        return shuffled if self.ranks is None else shuffled[np.argsort(self.ranks[shuffled], kind="stable")]

    def own_program(self) -> Program:
        """One whose clocks a thread may write to."""
        program = self.evaluator.program
        return program._replace(data=program.data.copy()) if len(self._clocks) else program

    def replayed(self, n_gaps: int, rng: np.random.Generator) -> Design:
        """The regression of the observed network, grown in one random order, with a sample of its untied dyads."""
        net = self.net
        gaps = all_dyads(net) if net.n_dyads <= n_gaps else random_dyads(net, n_gaps, rng)
        gaps = gaps[~net.is_among(gaps, net.ties)]
        dyads = np.concatenate([net.ties, gaps])
        tied = np.arange(len(dyads)) < net.n_edges
        turns = np.argsort(self.order(rng))[dyads]
        pairs = np.unique(net.keys(np.sort(dyads, axis=1)), return_inverse=True)[1]
        head_enters = turns.argmax(axis=1)
        sequence = np.lexsort([head_enters, rng.random(len(dyads))[pairs], turns.max(axis=1)])
        entering = dyads[np.arange(len(dyads)), head_enters]
        meetings = np.column_stack([dyads, tied, entering, turns.max(axis=1) + 1])[sequence]
        tied = tied[sequence]
        meetings = buffer(np.column_stack([meetings, tied.cumsum() - tied]), np.int32)
        rows, done = np.empty((len(dyads), len(self.evaluator.columns))), 0
        program, state = self.own_program(), self.evaluator.state(dyads[:0])
        while (
            done := done + growing.replay(program, state, self._clocks, meetings[done:], rows[done:])
        ) < len(rows):
            state = grown(state)
        trials = np.where(tied, 1.0, (net.n_dyads - net.n_edges) / max(len(gaps), 1))
        return Design(rows[:, self.evaluator.columns], trials, tied.astype(float))


class _Worker:
    """One thread's arrays, which serve draw after draw."""

    def __init__(self, grower: Grower, rules: Rules, limits: Floats | float, runner: Runner) -> None:
        self._grower, self._rules, self._runner, self._program = grower, rules, runner, grower.own_program()
        n, width = grower.net.n_nodes, len(grower.evaluator.columns)
        self._state = grower.evaluator.state(grower.net.ties[:0])
        self._empty = State(*(array.copy() for array in self._state))
        self._limits = limits
        # A draw that runs out of room starts again.
        while self._state.graphs.shape[1] < self._empty.graphs.shape[1] + 8 * grower.net.n_edges:
            self._state = grown(self._state)
        self._scratch = Scratch(
            counts=np.zeros(growing.N_COUNTS, np.int64),
            marks=np.zeros((growing.N_MARKS, n), np.int32),
            trees=np.zeros((2, 2 << n.bit_length())),
            levels=np.zeros(growing.N_LEVELS),
            boosts=np.zeros(n),
            row=np.zeros(width),
            score=np.zeros(width),
            information=np.zeros((width, width)),
        )

    def draw(self, rng: np.random.Generator) -> Draw:
        order, stream = self._grower.order(rng), rng.bit_generator.random_raw(16)
        while (outcome := self._grow(order, stream.copy())) == growing.NO_ROOM:
            self._state = grown(grown(self._state))
        if outcome == growing.TOO_MANY_TIES:
            raise Exploded
        if outcome == growing.CEILING_BROKEN:
            raise FormulaError(
                "A term added more to a tie's log-odds than the bound that it declares, so the draws would be "
                "wrong. Correct that bound, or leave it out."
            )
        evaluator, scratch = self._grower.evaluator, self._scratch
        information = (scratch.information + scratch.information.T)[evaluator.columns][:, evaluator.columns]
        information.flat[:: len(information) + 1] /= 2
        return Draw(
            self._state.totals[evaluator.slots],
            scratch.score[evaluator.columns],
            information,
            int(scratch.counts[growing.WORK]),
            self._state.graphs[0],
        )

    def _grow(self, order: Ints, stream: Ints) -> int:
        self._state.graphs[:, : self._empty.graphs.shape[1]] = self._empty.graphs
        self._state.totals[:] = self._empty.totals
        for array in self._scratch:
            array.fill(0)
        outcome = growing.PAUSED
        while outcome == growing.PAUSED:
            self._runner.check()
            if (self._state.totals[self._grower.evaluator.slots] > self._limits).any():
                raise Exploded
            outcome = growing.grow(
                self._program, self._state, self._rules, self._scratch, order, stream, WORK_BETWEEN_CHECKS
            )
        return outcome


@dataclass(frozen=True)
class Growth:
    """A growth model at given coefficients, and a seed to draw from it."""

    grower: Grower
    coef: Floats
    seed: np.random.SeedSequence
    runner: Runner

    def statistics(self, count: int) -> Floats:
        return np.array(self._each(count, lambda draw: draw.statistics))

    def observe[R](self, count: int, look: Callable[[Ints], R]) -> list[R]:
        return self._each(count, lambda draw: look(ties_of(draw.graph)))

    def _each[R](self, count: int, look: Callable[[Draw], R]) -> list[R]:
        self.runner.report("Simulating")
        try:
            return self.grower.draw(
                self.grower.rules(self.coef, MOST_TIES), count, self.seed, self.runner, look
            )
        except Exploded:
            raise DegeneracyError(
                f"A simulated network passed {MOST_TIES:,} ties. Check the coefficients."
            ) from None

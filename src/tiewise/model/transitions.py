"""Operators that count their terms in a network made from two waves, or in an earlier wave."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from tiewise.arrays import Ints
from tiewise.data.limits import check_matrix_size
from tiewise.data.network import Network
from tiewise.engine.jit import Combiner, Numbers, int64
from tiewise.errors import FormulaError
from tiewise.model.dyads import all_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.layout import Layout
from tiewise.terms.dyadic import of_matrix, per_tie
from tiewise.terms.operators.arithmetic import weighted_sums
from tiewise.terms.operators.networks import _ByNetwork
from tiewise.terms.reading import Inner, _Operator
from tiewise.terms.statistics import Derived, Seen, Statistics, View, stacked
from tiewise.terms.temporal import Lag, _Temporal, as_wave, of_dyad_values


class _Transition(_ByNetwork, _Temporal, role="temporal operator"):
    # Whether a dyad's tie is in the derived network: by its state before, and then by its state now.
    truth: ClassVar[tuple[tuple[int, int], tuple[int, int]]]

    @property
    def looks_back(self) -> int:
        return 1

    def bind(self, net: Network) -> list[Statistics]:
        before = self.earlier(net)
        then, now = net.keys(before), net.keys(net.ties)
        keys = np.union1d(then, now)
        keys = keys[np.array(self.truth, bool)[np.isin(keys, then) * 1, np.isin(keys, now) * 1]]
        # Terms size their tables by the network that they are bound to.
        derived = net.with_ties(np.column_stack(np.divmod(keys, net.n_nodes)))
        return self.weighted(as_wave(net), self.counted(self.inner(self.formula, derived), net, before))

    def counted(self, blocks: list[Statistics], net: Network, before: Ints) -> list[Statistics]:
        raise NotImplementedError


def _from_start(
    blocks: list[Statistics], net: Network, rule: Statistics, start: Ints, side: str = ""
) -> list[Statistics]:
    """In a view that holds the ties ``start`` while the wave has none."""
    view = View(rule, net.n_nodes, net.directed, net.bipartite, start=start, side=side)

    def started(seen: Statistics) -> Statistics:
        assert isinstance(seen.source, Seen)
        return replace(seen, empty=Evaluator(net, [seen.source.inner]).totals(start))

    return [block.seen_in(view).changed(started) for block in blocks]


class Form(_Transition):
    """Formation: terms counted in the union of a wave and the one before. Only new ties change them.

    ``lm`` and ``subset`` let the coefficients vary over the waves, as in ``N``, by ``.Time``, ``.TimeID``,
    ``.TimeDelta`` and ``n``.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "Form(~edges)").to_dict()
    {'Form(1)~edges': 150.0}
    """

    truth = ((0, 1), (1, 1))

    def counted(self, blocks: list[Statistics], net: Network, before: Ints) -> list[Statistics]:
        return _from_start(blocks, net, of_dyad_values("new", net, before, 0, 1), before, "formation")


class Persist(_Transition):
    """Persistence: terms counted among the ties that a wave shares with the one before. Only old ties change them.

    A positive coefficient means that ties last. The arguments are those of ``Form``.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "Persist(~edges)").to_dict()
    {'Persist(1)~edges': 75.0}
    """

    truth = ((0, 0), (0, 1))

    def counted(self, blocks: list[Statistics], net: Network, before: Ints) -> list[Statistics]:
        view = View(
            of_dyad_values("old", net, before, 1),
            net.n_nodes,
            net.directed,
            net.bipartite,
            side="persistence",
        )
        return [block.seen_in(view) for block in blocks]


class Diss(Persist):
    """Dissolution: the statistics of ``Persist`` with their signs turned, so that a positive coefficient ends ties.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "Diss(~edges)").to_dict()
    {'Diss(1)~edges': -75.0}
    """

    def counted(self, blocks: list[Statistics], net: Network, before: Ints) -> list[Statistics]:
        return [block.changed(_negated) for block in super().counted(blocks, net, before)]


def _negated(block: Statistics) -> Statistics:
    turned = weighted_sums(block.names, -np.eye(block.width), replace(block, curve=None))
    return replace(turned, offsets=block.offsets, n_listed=block.n_listed)


class Cross(_Transition):
    """Terms counted in the wave itself, as a term outside any operator is. The arguments are those of ``Form``.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "Cross(~edges)").to_dict()
    {'Cross(1)~edges': 113.0}
    """

    truth = ((0, 1), (0, 1))

    def counted(self, blocks: list[Statistics], net: Network, before: Ints) -> list[Statistics]:
        return blocks


@Combiner
def _signed(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    for k in range(int64(data[0])):
        out[k] = inputs[0] * inputs[1 + k]


class Change(_Transition):
    """Terms counted among the dyads that differ from the wave before. The arguments are those of ``Form``.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "Change(~edges)").to_dict()
    {'Change(1)~edges': 75.0}
    """

    truth = ((0, 1), (1, 0))

    def counted(self, blocks: list[Statistics], net: Network, before: Ints) -> list[Statistics]:
        if Layout(blocks).restricted:
            raise FormulaError("cannot hold Log, Exp or Prod. Put that operator around this one.")
        # Where there was a tie, a tie now is none in the view.
        sign = of_dyad_values("sign", net, before, -1, 1)

        def signed(seen: Statistics) -> Statistics:
            source = Derived(_signed, np.array([seen.width], float), (sign, seen))
            return replace(seen, source=source, monotone=False, keys=None)

        return [block.changed(signed) for block in _from_start(blocks, net, per_tie("all", 1), before)]


class Lagged(_Operator, _Temporal, role="temporal operator"):
    """Any structure of an earlier wave: a tie counts what it would have added to the terms ``lag`` waves before.

    So ``Lagged(~gwesp(0.5, fixed=TRUE))`` is lagged closure, and ``Lagged(~nodecov('x'))`` reads that wave's ``x``.
    Each statistic takes a full matrix for each wave.

    >>> tw.summary_stats(tw.datasets.load("samplk"), "Lagged(~mutual)").to_dict()
    {'Lagged(1)~mutual': 58.0}
    """

    formula: Inner
    lag: Lag = 1

    def bind(self, net: Network) -> list[Statistics]:
        then = as_wave(net).looking_back(self.lag)
        blocks = self.inner(self.formula, then)
        if any(block.curve or np.any(block.offsets) for block in blocks):
            raise FormulaError("cannot hold curved terms or offsets. Give a decay with fixed=TRUE.")
        names, first = stacked(blocks).names, net.bipartite
        shape = (first or net.n_nodes, net.n_nodes - (first or 0))
        check_matrix_size((shape[0] * len(names), shape[1]), "It", "Use lagtwopath or lagpopularity.")
        dyads, evaluator = all_dyads(net), Evaluator(then, blocks)
        matrices = np.zeros((len(names), *shape))
        matrices[:, dyads[:, 0], dyads[:, 1] - (first or 0)] = evaluator.changes(
            evaluator.state(then.ties), dyads
        ).T
        return [
            of_matrix(f"Lagged({self.lag})~{name}", net, matrix)
            for name, matrix in zip(names, matrices, strict=True)
        ]

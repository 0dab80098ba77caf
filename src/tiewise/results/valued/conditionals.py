"""The distribution of each dyad's value given the rest of the observed network."""

from collections.abc import Callable, Iterator

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.dyads import Classes, random_dyads
from tiewise.model.evaluator import Evaluator
from tiewise.model.valued.grid import N_LEVELS, grid_of, tabulated
from tiewise.model.valued.laws import Moments, factored, moments, slopes_of
from tiewise.results.record import Record
from tiewise.terms.statistics import joined, keys_of
from tiewise.terms.valued.forms import IS_NONZERO, VALUE, forms_of

# Dependent terms are evaluated at every value of a dyad. Past this many evaluations, an average samples the dyads.
MOST_EVALUATIONS, EVALUATIONS_AT_ONCE = 20_000_000, 1 << 19
N_BATCHES, N_PROBED = 20, 100
STEP = 1e-4


class ValueConditionals:
    """``forms`` are the features whose moments are found. They include the value itself, and its being non-zero."""

    def __init__(self, fit: Record) -> None:
        self.space, self.net = fit.process.model.space, fit.network
        self.linear = fit.process.model.at(fit.estimate.theta)
        self._single = joined(self.linear.blocks, "independent") > 0
        own, binary = factored([block for block in self.linear.blocks if block.independent])
        self._n_sloped, self.forms = (
            len(own),
            [*dict.fromkeys([*own, VALUE, IS_NONZERO, *forms_of(self.linear.blocks)])],
        )
        self._weights = Evaluator(self.net, binary)
        self._dependent = Evaluator(
            self.net, [block for block in self.linear.blocks if not block.independent]
        )
        self._states = self._weights.state(self.net.ties[:0]), self._dependent.state(self.net.ties)
        self._choose_grid()

    def _choose_grid(self) -> None:
        """The first that agrees with the next, at the ties of the largest values and at some other dyads."""
        assert self.space.reference is not None
        values = self.net.valued(self.net.ties)[:, 2]
        largest = self.net.ties[np.argsort(-np.abs(values))[:N_PROBED]]
        probes, last = np.vstack([largest, random_dyads(self.net, N_PROBED, np.random.default_rng(0))]), None
        for level in range(N_LEVELS if self.space.reference.discrete else 3):
            grid = self._grid = grid_of(self.space.reference, self.forms, values, level)
            means = np.concatenate(
                [self.of_dyads(probes[piece], lambda m: m.mean)[0] for piece in self.pieces(probes)]
            )
            if last is not None and np.allclose(means, last[1], rtol=1e-6, atol=1e-9):
                self._grid = last[0]
                return
            last = grid, means

    @property
    def _cost(self) -> int:
        return 8 if self._single.all() else len(self._grid.values)

    def pieces(self, dyads: Ints) -> Iterator[slice]:
        length = max(1, 8 * EVALUATIONS_AT_ONCE // (self._cost * max(len(self._single), 8)))
        return (slice(start, start + length) for start in range(0, len(dyads), length))

    def of_dyads(
        self, dyads: Ints, read: Callable[[Moments], Floats], gradient: bool = False
    ) -> tuple[Floats, list[tuple[Floats, Floats]]]:
        """Rows of what ``read`` takes from the moments. Their gradient in the coefficients comes as pairs: the
        derivatives in one direction, and for each dyad how far each coefficient moves it that way."""
        grid, coef, single = self._grid, self.linear.coef, self._single
        weights = self._weights.changes(self._states[0], dyads).reshape(
            len(dyads), self._n_sloped, single.sum()
        )
        features, (slopes, pulls) = tabulated(self.forms, grid.values), slopes_of(weights, coef[single])
        changes, extra = np.zeros((0, 0, 0)), None
        if not single.all():
            trials = np.c_[np.repeat(dyads, len(grid.values), axis=0), np.tile(grid.values, len(dyads))]
            changes = self._dependent.changes(self._states[1], trials).reshape(
                len(dyads), len(grid.values), -1
            )
            extra, vetoes = slopes_of(changes, coef[~single])
            extra[vetoes < vetoes.max(axis=1, keepdims=True) - 1e-9] = -np.inf

        def at(slopes: Floats, extra: Floats | None) -> Floats:
            return read(moments(grid, features, slopes, pulls, extra))

        parts = []
        for r in range(self._n_sloped * gradient):
            step = STEP / max(np.ptp(features[:, r]), 1e-9) * (np.arange(self._n_sloped) == r)
            moved = np.zeros((len(dyads), len(coef)))
            moved[:, single] = weights[:, r]
            parts.append(((at(slopes + step, extra) - at(slopes - step, extra)) / (2 * step[r]), moved))
        for k, column in enumerate(np.flatnonzero(~single & gradient)):
            assert extra is not None
            length = STEP / max(np.ptp(changes[..., k]), 1e-9)
            ahead, behind = (at(slopes, extra + sign * length * changes[..., k]) for sign in (1, -1))
            parts.append(
                ((ahead - behind) / (2 * length), np.tile(np.arange(len(coef)) == column, (len(dyads), 1)))
            )
        return at(slopes, extra), parts

    def weighted_dyads(self, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats, int]]:
        """The free and observed dyads, how many each stands for, and their batch, which is from 1 up if sampled."""
        net, space = self.net, self.space
        classes = Classes(net, keys_of([*self.linear.blocks, *space.frozen]))
        sources: list[tuple[Ints, Ints | float, int]] = [(net.unobserved, -1.0, 0)]
        if space.candidates is not None:
            sources.append((space.candidates, 1.0, 0))
        elif min(len(classes) ** 2, net.n_dyads) * self._cost <= MOST_EVALUATIONS:
            sources += [(classes.example(*cells), classes.n_dyads(*cells), 0) for cells in classes.cells()]
        else:
            count = max(MOST_EVALUATIONS // (self._cost * N_BATCHES), 10)
            share = net.n_dyads / (count * N_BATCHES)
            sources += [(random_dyads(net, count, rng), share, batch + 1) for batch in range(N_BATCHES)]
        for dyads, weight, batch in sources:
            free = space.is_free(dyads)
            dyads, weights = dyads[free], np.broadcast_to(weight, len(free))[free]
            yield from ((dyads[piece], weights[piece], batch) for piece in self.pieces(dyads))

"""Whether coefficients give a distribution at all. Where values have no limit, their weights may sum to infinity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import listing
from tiewise.model.evaluator import Evaluator
from tiewise.model.space import Space
from tiewise.model.valued.laws import Factors, slopes_of
from tiewise.terms.statistics import Statistics, joined, names_of

# A value so large that only the fastest-growing part of a log-weight shows, yet its square keeps its digits.
FAR = 1e9
LARGEST_CLIQUE, MOST_PROBED_TIES = 40, 50_000


class Existence:
    """Independent terms are judged by how fast their forms grow. Dependent ones are probed with huge values on a
    few patterns of ties, so a fault that is found is real, though a rare one may be missed."""

    def __init__(self, space: Space, blocks: Sequence[Statistics]) -> None:
        assert space.reference is not None
        self.space, self.reference = space, space.reference
        self.sides = [side for side, end in zip((-1, 1), self.reference.limits, strict=True) if np.isinf(end)]
        self.names = np.array(names_of(blocks))
        self.independent = joined(blocks, "independent") > 0
        if not self.sides:
            return
        self.factors = Factors.of(space, [block for block in blocks if block.independent])
        self.probes = np.zeros((0, len(self.names) + 1))
        if not self.independent.all():
            evaluator = Evaluator(space.net, blocks)
            self.probes = np.array(
                [
                    [
                        *evaluator.totals(ties) - joined(blocks, "empty"),
                        self.reference.log_weights(ties[:, 2]).sum(),
                    ]
                    for ties in self._patterns()
                ]
            ).reshape(-1, len(self.names) + 1)

    def fault(self, coef: Floats) -> str:
        """Why no distribution exists, in words, or nothing if one does."""
        if not self.sides or (blamed := self._blamed(coef)) is None:
            return ""
        named = listing(
            f"{name} = {value:.4g}" for name, value in zip(self.names[blamed], coef[blamed], strict=True)
        )
        return (
            f"with the reference {self.reference!r} and {named or 'these terms'}, ever larger values "
            "do not lose weight, so no distribution exists"
        )

    def _blamed(self, coef: Floats) -> Ints | None:
        finite, gains = np.isfinite(coef), self.probes[:, :-1]
        parts = gains * np.where(finite, coef, 0)
        possible = gains[:, ~finite] @ np.sign(coef[~finite]) >= 0
        for row in np.flatnonzero(possible & (parts.sum(axis=1) + self.probes[:, -1] >= 0)):
            return np.flatnonzero(parts[row] > 0.01 * np.abs(parts[row]).max())
        # Dependent terms that punish even a lone tie can hold independent ones in check.
        if len(parts) and parts[0, ~self.independent].sum() < -1e-6 * FAR:
            return None
        for side in self.sides:
            if (blamed := self._growing(coef[self.independent], side)) is not None:
                return np.flatnonzero(self.independent)[blamed]
        return None

    def _growing(self, coef: Floats, side: int) -> Ints | None:
        """The statistics that let some dyad's weight grow, or stay level, as its value runs to one side."""
        forms, weights, _ = self.factors
        slopes, pulls = slopes_of(weights, coef)
        far = np.array([(form([side * FAR]) - form([0.0]))[0] for form in forms])
        by_growth: dict[tuple[float, float], Floats] = defaultdict(lambda: np.zeros(len(weights)))
        by_growth[self.reference.form.growth] += self.reference.factor
        for r, form in enumerate(forms):
            by_growth[form.growth] += np.sign(far[r]) * slopes[:, r]
        undecided = pulls @ far >= 0
        for growth in sorted(by_growth.keys() - {(0, 0)}, reverse=True):
            if (rising := undecided & (by_growth[growth] > 0)).any():
                fastest = [form.growth == growth for form in forms]
                return np.flatnonzero(weights[rising.argmax(), fastest].any(axis=0))
            undecided &= by_growth[growth] == 0
        unbounded = [not form.is_indicator for form in forms]
        return np.flatnonzero(weights[undecided.argmax(), unbounded].any(axis=0)) if undecided.any() else None

    def _patterns(self) -> Iterator[Floats]:
        """A lone tie first; then cliques, stars and the observed ties, with each sign that values can take."""
        net = self.space.net
        split, n = net.bipartite or 0, net.n_nodes
        tails, heads = np.arange(split or n), np.arange(split, n)
        sides = [(tails[:size], heads[:size]) for size in (2, 3, LARGEST_CLIQUE)]
        sides = [(tails[:1], heads[-1:]), *sides, (tails[:1], heads[:2000]), (tails[:2000], heads[-1:])]
        for dyads in [*(np.array([*product(*side)]) for side in sides), net.ties[:MOST_PROBED_TIES]]:
            dyads = dyads[dyads[:, 0] != dyads[:, 1] if net.directed else dyads[:, 0] < dyads[:, 1]]
            if len(dyads := dyads[self.space.is_free(dyads)]):
                signs = [np.full(len(dyads), side) for side in self.sides]
                signs += [np.sign(dyads[:, 1] - dyads[:, 0])] * (len(signs) > 1 and net.directed)
                yield from (np.column_stack([dyads, FAR * sign]) for sign in signs)

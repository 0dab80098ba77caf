"""The likelihood of the outcomes on a fixed network, as Monte Carlo estimation asks for it."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tiewise.arrays import Floats
from tiewise.estimators.likelihood import Samples
from tiewise.model.model import Linear
from tiewise.sampling.chain import Stuck
from tiewise.sampling.joint.chains import JointDraws
from tiewise.sampling.joint.updates import Law
from tiewise.sampling.sample import Sample
from tiewise.sampling.sampler import N_CHAINS

# Chains that need more than this many draws for one effective draw are taken to be stuck.
MOST_CORRELATION_TIME = 40


class OutcomeLikelihood:
    """``start`` gives chains that have burnt in from the data under a law.

    A coefficient beyond the model's own multiplies the taper's penalty, which then counts as one more statistic.
    """

    def __init__(self, start: Callable[[Law], JointDraws], law: Law, observed: Floats) -> None:
        self._start, self._law, self._observed = start, law, observed
        self.is_tapered = bool(len(law.taper))

    def _statistics(self, own: Floats) -> Floats:
        if not self._scales_taper:
            return own
        return np.concatenate([own, -((own - self._law.centre) ** 2) @ self._law.taper[:, None]], axis=-1)

    def aim(self, linear: Linear, like: Sequence[Samples] = ()) -> None:
        coef, strength = np.split(linear.coef, [len(self._observed)])
        self._scales_taper = bool(len(strength))
        self._draws = self._start(Law(coef.copy(), self._law.taper * strength.prod(), self._law.centre))
        if not self._draws.settled:
            raise Stuck(self._draws.statistics(N_CHAINS).mean(axis=0))

    def sample(self, size: float, earlier: Samples | None = None, least_draws: int = 0) -> Samples:
        observed = self._statistics(self._observed)
        width = len(observed)
        found = earlier.free if earlier else Sample(np.zeros((N_CHAINS, 0, width)))
        wanted = max(1.3 * size, least_draws)
        while True:
            if (length := math.ceil(wanted / N_CHAINS) - found.draws.shape[1]) > 0:
                more = self._statistics(self._draws.statistics(N_CHAINS * length)).reshape(
                    N_CHAINS, length, width
                )
                found = Sample(np.concatenate([found.draws, more], axis=1), self._draws.interval)
            if found.size >= size:
                return Samples(found, Sample.exactly(observed))
            if found.slowest > MOST_CORRELATION_TIME:
                raise Stuck(found.mean)
            wanted = 1.1 * size * found.slowest

    def restart(self) -> None:
        """Every aim starts from the data."""

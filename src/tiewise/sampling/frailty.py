"""Networks from an ERGM in which each node has a normal effect, drawn anew for each network."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.evaluator import Evaluator
from tiewise.model.model import Model
from tiewise.sampling.runner import Runner
from tiewise.sampling.sampler import N_CHAINS, Sampler, ties_allowed
from tiewise.sampling.simulation import TRIAL_SIZE, Simulation
from tiewise.terms.actors import of_end_values
from tiewise.terms.dyadic import per_tie
from tiewise.terms.ends import Ends

# In correlation times. New effects move each node's degree far, so the chains need more than usual.
BURNIN = 5
# Chains at one set of effects in a hundred may find many times the observed ties, and that is no runaway.
HEADROOM = 3


class FrailtyDraws:
    """The model's last parameters are the variances of the effects at ``sides``. Their statistics are only watched.

    Given the effects, a network is an ERGM with one more term for each side: the standardised effects as a node
    covariate, with their standard deviation as its coefficient.
    """

    def __init__(
        self,
        model: Model,
        sides: Sequence[Ends],
        theta: Floats,
        seed: np.random.SeedSequence,
        runner: Runner,
        interval: int | None = None,
        burnin: int | None = None,
        n_chains: int = N_CHAINS,
    ) -> None:
        self.model, self._sides, self._burnin = model, sides, max(interval or 0, burnin or 0)
        self._blocks, count = model.at(theta).blocks, len(sides)
        self._coef = np.concatenate([theta[:-count], np.zeros(count), np.sqrt(theta[-count:]), [0]])
        effects_seed, chain_seed = seed.spawn(2)
        self._rng = np.random.default_rng(effects_seed)
        self._sampler = Sampler(
            model.space, chain_seed, runner, HEADROOM * ties_allowed(model.net), n_chains=n_chains
        )
        self._explained = Simulation(
            model.space, (), theta, seed, runner, most_ties=self._sampler.most_ties
        ).explained

    def _renew(self) -> int:
        """Draw new effects and burn in. Returns the correlation time."""
        sampler, is_first = self._sampler, not self._sampler.chains
        effects = self._rng.standard_normal((len(self._sides), self.model.net.n_nodes))
        own = map(of_end_values, ["frailty"] * len(effects), self._sides, effects, strict=True)
        blocks = (*self._blocks, *own, per_tie("ties", 1.0))
        sampler.aim(blocks, self._coef, self._burnin or math.ceil(BURNIN * sampler.correlation_time))
        if is_first and not self._burnin:
            sampler.sample(TRIAL_SIZE)
        return math.ceil(sampler.correlation_time)

    def clusters(self, count: int, length: int) -> Floats:
        """Statistics as (effects, chain, draw, statistic): the model's, the effects' own, and the number of ties.

        Raises ``ChainTrouble``.
        """
        return np.array([self._sampler.draw(length, self._renew() // 2 + 1) for _ in range(count)])

    def observe[R](self, count: int, look: Callable[[Ints], R]) -> list[R]:
        seen = []
        with self._explained():
            for _ in range(count):
                self._renew()
                seen.append(look(self._sampler.chains[0].ties()))
        return seen

    def statistics(self, count: int) -> Floats:
        return np.array(self.observe(count, Evaluator(self.model.net, self._blocks).totals))

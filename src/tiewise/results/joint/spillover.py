"""What setting some units' predictor does to the expected outcomes, of those units and of the others."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Flags, Floats
from tiewise.estimators.estimate import Estimate
from tiewise.estimators.joint.point import conditional_mean
from tiewise.results.joint.process import Joint
from tiewise.sampling.joint.chains import Chain
from tiewise.sampling.runner import Runner
from tiewise.sampling.sample import variance_of_mean
from tiewise.sampling.sampler import N_CHAINS
from tiewise.terms.joint.population import X, Y
from tiewise.terms.joint.products import BEYOND, UNIT, WITHIN

EFFECTS = ["direct", "spillover on chosen", "spillover on others", "spillover", "total"]
# Derivatives in the coefficients are differences over this many standard errors to either side.
STEP = 0.5


class Intervention:
    """Two worlds that differ in the ``chosen`` units' x, drawn with the same random numbers."""

    def __init__(self, process: Joint, chosen: Flags, value: Any, baseline: Any, hold_ties: bool) -> None:
        population = process.model.population
        column, self.chosen = str(population.x.column), chosen
        observed = population.net.attribute(column).to_numpy(float)
        self.worlds = []
        for level in (baseline, value):
            net = population.net.with_attributes(
                **{column: observed if level is None else np.where(chosen, level, observed)}
            )
            model = process.model.changed(
                net=net, x=replace(population.x, fixed=True), fix_z=population.fix_z or hold_ties
            )
            self.worlds.append(replace(process, model=model))

    def _own_pull(self, theta: Floats) -> Floats:
        """What each unit's own change of x adds to the linear predictor of its y."""
        before, after = (world.model for world in self.worlds)
        inside = before.population.neighbourhoods.lists_itself
        shares = {UNIT: 1.0, WITHIN: 2.0 * inside, BEYOND: 2.0 * ~inside}
        products = [
            (coef, part.product) for coef, part in zip(theta, before.terms, strict=True) if part.product
        ]
        slope = sum(
            coef * shares.get(product.over, 0.0) for coef, product in products if product.variables == [X, Y]
        )
        return np.asarray(slope * (after.population.values[X] - before.population.values[X]))

    def sample(self, theta: Floats, count: int, entropy: Any, runner: Runner, interval: int) -> Floats:
        """The effects, as (chain, draw, effect). Conditional means stand in for the outcomes, having less noise."""
        outcome, pull = self.worlds[0].model.population.y, self._own_pull(theta)

        def look(chain: Chain) -> list[float]:
            means, alone = (conditional_mean(outcome, chain.etas[Y] + shift) for shift in (0, pull))
            return [means[self.chosen].sum(), means[~self.chosen].sum(), (alone - means).sum()]

        before, after = (
            np.array(
                world.draws(theta, np.random.SeedSequence(entropy), runner, interval, 16 * interval).visit(
                    count, look
                )
            )
            for world in self.worlds
        )
        direct, (own, others, _) = before[:, 2], (after - before).T
        effects = np.column_stack([direct, own - direct, others, own + others - direct, own + others])
        return effects.reshape(N_CHAINS, -1, len(EFFECTS))

    def table(
        self,
        theta: Floats,
        estimate: Estimate,
        nsim: int,
        level: float,
        seed: np.random.SeedSequence,
        runner: Runner,
    ) -> pd.DataFrame:
        """Standard errors are by the delta method, with the Monte Carlo error added."""
        entropy, count = seed.generate_state(4), -(-nsim // N_CHAINS) * N_CHAINS
        interval = max(world.draws(theta, seed, runner, None, None).interval for world in self.worlds)
        drawn = self.sample(theta, count, entropy, runner, interval)
        effect, noise = drawn.mean(axis=(0, 1)), variance_of_mean(drawn)
        model = self.worlds[0].model
        acting = np.array(
            [not model.population.fix_z or bool(p.product and Y in p.product.variables) for p in model.terms]
        )
        variance = noise.copy()
        for direction in np.linalg.cholesky(estimate.cov[np.ix_(acting, acting)]).T:
            step = np.zeros(len(theta))
            step[acting] = STEP * direction
            high, low = (
                self.sample(theta + sign * step, count, entropy, runner, interval) for sign in (1, -1)
            )
            slopes = (high - low) / (2 * STEP)
            variance += (slopes.mean(axis=(0, 1)) ** 2 - variance_of_mean(slopes)).clip(min=0)
        se, n, n_chosen = np.sqrt(variance), len(self.chosen), self.chosen.sum()
        margin, sizes = estimate.reach(level) * se, np.array([n_chosen, n_chosen, n - n_chosen, n, n])
        columns = {
            "effect": effect,
            "se": se,
            "lower": effect - margin,
            "upper": effect + margin,
            "mc_se": np.sqrt(noise),
        }
        frame = pd.DataFrame({**columns, "units": sizes, "per_unit": effect / sizes.clip(min=1)}, EFFECTS)
        # What cancels between the two worlds does so only up to rounding.
        return frame.mask(frame.abs() < 1e-11 * np.abs(effect).max(), 0)

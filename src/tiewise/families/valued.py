"""Exponential-family random graph models of networks whose ties have values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import DataError
from tiewise.estimators import bridge, mcmle, verdicts
from tiewise.estimators.likelihood import NetworkLikelihood
from tiewise.estimators.valued.exact import ExactSearch
from tiewise.estimators.valued.screening import screen
from tiewise.model.model import Model
from tiewise.model.space import Space
from tiewise.model.valued.summation import PairSummation, Summation
from tiewise.results.valued.fit import ValuedFit
from tiewise.results.valued.process import ValuedErgm, check_existence
from tiewise.sampling.runner import Runner, seed_of


def fit(
    model: Model,
    offsets: Floats,
    init: Floats | None,
    controls: mcmle.Controls,
    eval_loglik: bool,
    settings: Mapping[str, Any],
    seed: np.random.SeedSequence,
    runner: Runner,
) -> ValuedFit:
    """Exactly if dyads or pairs are independent. Otherwise the independent terms' exact fit starts a search."""
    space, theta = model.space, model.of_curves("start", 0.0)
    _check_data(space)
    theta[model.offsets] = offsets
    blocks = model.at(theta).blocks
    in_pairs = not model.independent and PairSummation.suits(space, blocks)
    used = [block.independent or in_pairs for block in blocks]
    if not all(used) and settings["estimate"] != "MLE":
        raise DataError(
            f"estimate={settings['estimate']!r} is not available for a valued model with dependent terms. Use 'MLE'."
        )
    summation = (PairSummation if in_pairs else Summation)(
        space, [b for b, u in zip(blocks, used, strict=True) if u]
    )
    found, infinite = ExactSearch(model, summation, used, theta, runner).run()
    if not all(used):
        screen_seed, chain_seed = seed.spawn(2)
        problem = screen(model, found.theta, infinite, np.random.default_rng(screen_seed))
        if init is not None:
            check_existence(model, np.where(problem.free & np.isfinite(init), init, problem.baseline), "init")
        likelihood = NetworkLikelihood(space, chain_seed, runner, settings["interval"])
        found = runner.stage(lambda: mcmle.estimate(problem, init, likelihood, controls, runner), model)
        infinite = problem.infinite
        if eval_loglik:
            path = settings["bridges"], settings["bridge_samplesize"]
            found = bridge.with_loglik(found, problem, likelihood, runner, *path)
    return ValuedFit(
        process=ValuedErgm(model),
        estimate=found,
        method="exact MLE" if all(used) else mcmle.NAME,
        likelihood="true",
        n_obs=space.n_observed,
        n_bic=space.n_observed,
        infinite=infinite,
        seed=seed_of(seed),
        settings=settings,
    )


def _check_data(space: Space) -> None:
    assert space.reference is not None
    if not space.n_observed:
        raise verdicts.nothing_to_fit()
    n_zeros = space.n_observed - space.is_free(space.net.ties).sum()
    if n_zeros and not space.reference.allows(np.zeros(1)).all():
        raise DataError(
            f"The reference {space.reference!r} allows {space.reference.range_in_words}, but {n_zeros:,} dyads are 0, "
            "as is any that is not listed. Widen the reference, or list those dyads in missing=."
        )

"""A fit of valued ties, whose predictions and effects are on the scale of the values."""

import math
import threading
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.data.storage import saved_as
from tiewise.errors import NotApplicableError
from tiewise.options import check_between
from tiewise.results.averages import Averages, tested
from tiewise.results.fit import Fit
from tiewise.results.valued.conditionals import N_BATCHES, ValueConditionals
from tiewise.sampling.runner import Runner, seed_sequence
from tiewise.terms.statistics import Statistics, ValuedChange
from tiewise.terms.valued.forms import IS_NONZERO, VALUE, Form, forms_of

# Sums in whole multiples of this do not depend on the order in which threads add to them.
GRAIN = 2.0**-20


@saved_as("valued fit")
class ValuedFit(Fit):
    """A :class:`~tiewise.Fit` of valued ties. Its log-likelihood is the log of the data's probability or density.

    ``predict`` gives the probability ``p`` of a non-zero value and the ``expected`` value, which ``level`` is about.

    >>> fit = tw.ergm(samplk_total, "sum + nonzero", response="nom", reference="Poisson")
    >>> fit.predict([(1, 2)]).round(4)
       source  target       p  expected
    0       1       2  0.2876     0.549
    """

    _has_conditionals = True

    @property
    def null_deviance(self) -> float:
        """With every coefficient at zero. It is NaN for ``Geometric``, which is no distribution there."""
        reference = self.process.model.space.reference
        assert reference is not None
        loglik = reference.log_weights(self._values).sum() - self.n_obs * reference.log_total
        return -2 * float(loglik) if math.isfinite(loglik) else math.nan

    @property
    def _values(self) -> Floats:
        net = self.network
        return net.valued(net.ties[self.process.model.space.is_free(net.ties)])[:, 2]

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        raise NotApplicableError(
            "The coefficients of a valued ERGM are not the log-odds of a tie. marginal_effects() gives their "
            "effects on the expected value."
        )

    def _simulated(self, wanted: Ints, draws: Any, nsim: int) -> pd.DataFrame:
        net = self.network
        keys, inverse = np.unique(net.keys(wanted), return_inverse=True)
        sums, lock, counts = np.zeros((2, len(keys))), threading.Lock(), []

        def look(ties: Floats) -> None:
            ties = ties[np.isin(net.keys(ties), keys)]
            with lock:
                sums[:, np.searchsorted(keys, net.keys(ties))] += (
                    np.ones(len(ties)),
                    np.round(ties[:, 2] / GRAIN),
                )
                counts.append(1)

        draws.observe(nsim, look)
        p, expected = sums[:, inverse] / len(counts)
        return net.named(wanted).assign(p=p, expected=expected * GRAIN)

    def _conditional(self, wanted: Ints, level: float | None) -> pd.DataFrame:
        dyads = wanted if self.network.directed else np.sort(wanted, axis=1)
        return self.network.named(wanted).assign(**self._conditional_means(dyads, level))

    def _conditional_means(self, dyads: Ints, level: float | None) -> dict[str, Floats]:
        """A dyad that the constraints fix has its observed value."""
        net, laws = self.network, ValueConditionals(self)
        if level is not None:
            check_between(0, 1, level=level)
        wanted = [laws.forms.index(IS_NONZERO), laws.forms.index(VALUE)]
        means, errors = np.empty((len(dyads), 2)), np.zeros(len(dyads))
        for piece in laws.pieces(dyads):
            means[piece], parts = laws.of_dyads(dyads[piece], lambda m: m.mean[:, wanted], level is not None)
            if parts:
                gradient = (
                    sum(slope[:, 1:] * moved for slope, moved in parts) @ laws.linear.jacobian[:, self.free]
                )
                errors[piece] = self.estimate.errors_of(gradient)
        fixed = ~laws.space.is_free(dyads)
        tied = fixed & net.is_among(dyads, net.ties)
        means[fixed] = errors[fixed] = 0
        means[tied, 0], means[tied, 1] = 1, net.valued(dyads[tied])[:, 2]
        p, expected = means.T
        if level is None:
            return {"p": p, "expected": expected}
        assert laws.space.reference is not None
        margin = self.estimate.reach(level) * errors
        lower, upper = np.clip([expected - margin, expected + margin], *laws.space.reference.limits)
        return {"p": p, "expected": expected, "se": errors, "lower": lower, "upper": upper}

    def marginal_effects(self, level: float = 0.95, *, progress: bool = True) -> pd.DataFrame:
        """Each term's effect on a dyad's expected value given the rest of the network, averaged over the dyads.

        ``ame`` is the derivative in the term's covariate: in what a unit of value, or for ``form='nonzero'`` and
        ``B()`` a counted tie, adds to the statistic. ``baseline`` is the mean value, and ``relative`` is ``ame`` as a
        multiple of it. Terms such as ``sum`` and ``nonzero``, which have no covariate, are left out.

        >>> fit = tw.ergm(samplk_total, "sum + nodematch('group')", response="nom", reference="Poisson")
        >>> fit.marginal_effects()["ame"].round(3).to_dict()
        {'nodematch.sum.group': 0.922}
        """
        check_between(0, 1, level=level)
        model, laws, theta = self.process.model, ValueConditionals(self), self.estimate.theta
        has_covariate = model.per_parameter([not _is_bare(block) for block in model.blocks])
        listed = np.flatnonzero(has_covariate & ~model.offsets & ~model.shapes)
        places = listed[self.free[listed]]
        forms = model.per_parameter([laws.forms.index(_form_of(block)) for block in model.blocks])[places]
        with Runner(1, progress) as runner:
            covs, dyads = self._mean_covariances(laws, runner)
        gradients = covs.values[forms, None] * np.eye(len(theta))[places][:, self.free]
        scaled = covs.combined(theta[places, None] * np.eye(len(laws.forms))[forms])
        found = scaled._replace(gradients=scaled.gradients + gradients)
        frame = pd.DataFrame(
            tested("ame", found.values, found.errors(self.estimate.cov), level, self.estimate), places
        )
        frame = frame.reindex(listed).set_axis(self.coef.index[listed])
        frame["baseline"] = self._values.sum() / self.n_obs
        frame["relative"] = frame["ame"] / frame["baseline"]
        frame.attrs["dyads"] = dyads
        return frame

    def _mean_covariances(self, laws: ValueConditionals, runner: Runner) -> tuple[Averages, str]:
        """Of a dyad's value with each form of it, which is how its mean answers to that form's weight."""
        value = laws.forms.index(VALUE)
        sums, gradients = (
            np.zeros((1 + N_BATCHES, len(laws.forms))),
            np.zeros((len(laws.forms), len(laws.linear.coef))),
        )
        for dyads, weights, batch in laws.weighted_dyads(np.random.default_rng(seed_sequence(self.seed))):
            runner.report("Averaging over dyads")
            covs, parts = laws.of_dyads(dyads, lambda m: m.cov[:, value], gradient=True)
            sums[batch] += weights @ covs / self.n_obs
            gradients += sum((weights * slope.T) @ moved for slope, moved in parts) / self.n_obs
        noise = (sums[1:] - sums[1:].mean(axis=0)).T * math.sqrt(N_BATCHES / (N_BATCHES - 1))
        which = (
            "random dyads, with their sampling error allowed for"
            if noise.any()
            else f"all {self.n_obs:,} dyads"
        )
        return Averages(sums.sum(axis=0), gradients @ laws.linear.jacobian[:, self.free], noise), which


def _is_bare(block: Statistics) -> bool:
    """Whether it is a function of the value alone."""
    return block.independent and isinstance(block.source, ValuedChange)


def _form_of(block: Statistics) -> Form:
    others = [form for form in forms_of([block]) if form != VALUE]
    return others[0] if len(others) == 1 else VALUE

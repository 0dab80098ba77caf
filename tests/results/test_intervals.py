import numpy as np
import pytest

import tiewise as tw


def test_a_decay_has_the_interval_of_a_ratio():
    """At either end, the weight times the change of decay is 1.96 of its standard errors from zero."""
    fit = tw.ergm(
        tw.datasets.load("faux.mesa.high"), "edges + nodematch('Grade') + gwesp", "MPLE", errors="hessian"
    )
    weight, decay = fit.coef[["gwesp", "gwesp.decay"]]
    ends = fit.confint()
    for change in ends.loc["gwesp.decay"] - decay:
        gradient = np.array([0, 0, -change, weight])
        assert abs(weight * change) / np.sqrt(gradient @ fit.cov.to_numpy() @ gradient) == pytest.approx(
            1.96, abs=1e-3
        )
    assert ends.loc["gwesp.decay"].mean() > decay
    assert ends.loc["gwesp"].mean() == pytest.approx(weight)

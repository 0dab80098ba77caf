"""The calibration harness sees the faults that it is there to find."""

from dataclasses import replace

import pytest

import tiewise as tw
from benchmarks.calibration.__main__ import families, run
from benchmarks.calibration.scores import table
from benchmarks.calibration.study import nodes, of_terms

SOUND = of_terms("", nodes(20), {"edges": -1.0, "nodematch('side')": 0})


def altered(change):
    def fit(net, seed, **options):
        found = SOUND.fit(net, seed=seed, **options)
        return replace(found, estimate=change(found.estimate, seed))

    return replace(SOUND, fit=fit, null=None)


def test_names_are_distinct():
    names = [name for studies in families().values() for name in studies]
    assert len(set(names)) == len(names)


def test_narrow_intervals_bias_and_understated_noise_show():
    def spoil(estimate, seed):
        theta = estimate.theta + 0.2 + 0.02 * (seed > 1000)
        return replace(estimate, theta=theta, cov=estimate.cov / 4, mc_variance=0.01**2 / 2)

    scores = run(altered(spoil), 50, None)
    assert scores.faults == ["edges", "nodematch.side"]
    assert (scores.by_term()["bias"] > 0.4).all()
    assert scores.by_term()["mc"].tolist() == pytest.approx([2, 2])


def test_failures_are_counted_and_shown():
    def fail(estimate, seed):
        if seed % 10 == 0:
            raise tw.DegeneracyError("It ran away.")
        return estimate

    scores = run(altered(fail), 50, None)
    assert "5 failed with DegeneracyError: It ran away." in str(scores)
    assert "| `some` | 50 | 5 |" in table({"some": scores})


def test_a_kept_run_is_extended(tmp_path):
    first = run(SOUND, 50, tmp_path / "kept.csv").replicates
    both = run(SOUND, 100, tmp_path / "kept.csv").replicates
    assert both["replicate"].tolist() == [*range(100)]
    assert both["p"][:50].tolist() == pytest.approx(first["p"].tolist())
    assert both["p"][50:].tolist() != pytest.approx(first["p"].tolist())
    assert 0.35 < both["p"].mean() < 0.65

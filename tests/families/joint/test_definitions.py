"""Statistics, slopes and samplers against definitions and enumeration."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax

import tiewise as tw
from tests.families.joint.populations import blocks, definitions, network
from tiewise.estimators.joint.pairs import AllPairs
from tiewise.model.joint import JointModel
from tiewise.sampling.joint.configuration import Configuration
from tiewise.terms.joint import JOINT_TERMS
from tiewise.terms.joint.population import Population


def random_case(directed, n=9):
    rng = np.random.default_rng(directed)
    z = (rng.random((n, n)) < 0.5) * (1 - np.eye(n))
    z = z if directed else np.triu(z) + np.triu(z).T
    x, y = rng.integers(2, size=(2, n)) * 1.0
    return x, y, z, (rng.random((n, n)) < 0.33) * 1.0, rng.normal(size=n)


@pytest.mark.parametrize("far", [False, True])
@pytest.mark.parametrize("kind", ["ragged", "blocks", "everybody"])
@pytest.mark.parametrize("directed", [False, True])
def test_statistics_and_slopes(directed, kind, far):
    x, y, z, members, v = random_case(directed)
    members = {"blocks": np.kron(np.eye(3), np.ones((3, 3))), "everybody": 1 - np.eye(9)}.get(kind, members)
    expected = definitions(x, y, z, members, v, directed)
    population = Population.read(
        network(z, directed, x=x, y=y, v=v), neighborhood=None if kind == "everybody" else members
    )
    model = JointModel.of(population, " + ".join(expected.index))
    if far:
        expected = expected[[part.simple for part in model.terms]]
        model = JointModel.of(population, " + ".join(expected.index))
    assert model.has_far_pairs == (far and kind != "everybody")
    state = Configuration(model)
    np.testing.assert_allclose([model.observed, state.statistics], [expected] * 2, atol=1e-10)

    def slope(array, *cells):
        ends, kept = [], array.copy()
        for value in (0, 1):
            for cell in cells:
                array[cell] = value
            ends.append(definitions(x, y, z, members, v, directed))
        array[:] = kept
        return (ends[1] - ends[0])[expected.index]

    for variable, values in enumerate((x, y)):
        np.testing.assert_allclose(
            state.unit_rows(variable), [slope(values, i) for i in range(len(z))], atol=1e-10
        )
    dyads = np.argwhere(1 - np.eye(9) if directed else 1 - np.tri(9))
    naive = [slope(z, (i, j), (i, j) if directed else (j, i)) for i, j in dyads]
    np.testing.assert_allclose(state.pair_rows(dyads), naive, atol=1e-10)


def test_every_term_has_a_definition():
    known = {name.split("(")[0] for name in definitions(*random_case(True), True).index}
    spellings = {"gwodegree", "gwesp_symm", "gwdsp_symm", "spillover_yc_symm"}
    assert set(JOINT_TERMS) - known == {"degrees", "cov_z", *spellings}


def test_neighbourhoods_in_every_form():
    x, y, z, _, v = random_case(False)
    block = np.arange(9) // 4
    net, matrix = network(z, False, x=x, y=y, v=v, block=block), block[:, None] == block
    expected = definitions(x, y, z, matrix * 1.0, v, False)
    labelled = net.with_covariates(m=matrix).tables().covariates["m"] * 0 + matrix
    for given in (
        "block",
        matrix,
        sparse.csr_array(matrix),
        net.named(np.argwhere(matrix)),
        labelled.iloc[::-1],
    ):
        np.testing.assert_allclose(
            tw.joint_stats(net, " + ".join(expected.index), neighborhood=given), expected, atol=1e-10
        )


ADDITIVE = {"attribute_y": -0.4, "attribute_xy": 0.5, "spillover_xy": -0.4, "edges(mode='global')": -0.3}
ENUMERATED = [
    (
        False,
        ADDITIVE
        | {"transitive": 0.5, "spillover_yy_scaled(mode='local')": 0.6, "edges_x_match(mode='local')": 0.4},
    ),
    (
        False,
        ADDITIVE
        | {"gwesp(0.7, type='OTP', mode='global')": 0.3, "attribute_xy('local')": -0.2, "nonisolates": 0.4},
    ),
    (
        True,
        ADDITIVE
        | {"mutual(mode='local')": 0.8, "outedges_y(mode='alocal')": 0.7, "inedges_x(mode='global')": -0.5},
    ),
]


@pytest.mark.parametrize(("directed", "coef"), ENUMERATED)
def test_sampler_matches_enumeration(directed, coef):
    n = 3 if directed else 4
    members = np.array([[1.0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 1, 0, 1]])[:n, :n]
    members[-1, 0] = not directed
    pairs = np.argwhere(1 - np.eye(n) if directed else np.triu(np.ones((n, n)), 1))
    x, effects = np.array([1.0, 0, 1, 0])[:n], np.linspace(-0.6, 0.5, n * (1 + directed)).reshape(n, -1)
    rows, extras = [], []
    xs = product([0.0, 1.0], repeat=n) if directed else [x]
    for own_x, y, tied in product(xs, product([0.0, 1.0], repeat=n), product([0.0, 1.0], repeat=len(pairs))):
        z = np.zeros((n, n))
        z[tuple(pairs.T)] = tied
        found = definitions(np.array(own_x), np.array(y), z if directed else z + z.T, members, x, directed)
        rows.append(found[[*coef]].to_numpy())
        extras.append(
            effects[:, 0] @ z.sum(1) + effects[:, -1] @ z.sum(0) - 0.5 * found["edges(mode='alocal')"]
        )
    rows = np.array(rows)
    chances = softmax(rows @ [*coef.values()] + extras)
    mean = chances @ rows
    spread = np.sqrt(chances @ (rows - mean) ** 2)
    net, formula = network(np.zeros((n, n)), directed, x=x), " + ".join([*coef, "degrees"])
    options = {
        "neighborhood": members,
        "fix_x": not directed,
        "offset_nonoverlap": -0.5,
        "unit_effects": effects,
    }
    drawn = tw.simulate_iglm(net, formula, coef, 5000, "stats", interval=2, seed=1, **options)
    assert (abs(drawn.mean() - mean) < 4.5 * spread / np.sqrt(len(drawn))).all()
    np.testing.assert_allclose(drawn.std(), spread, rtol=0.06)


@pytest.mark.parametrize("level", [0.3, 4.0, 8.0])
def test_counts_have_their_law(level):
    drawn = tw.simulate_iglm(
        blocks(20_000, 5), "attribute_y", [level], x=None, type_y="poisson", fix_z=True, seed=1
    )
    y, mean = drawn[0].attribute("y"), np.exp(level)
    assert y.mean() == pytest.approx(mean, abs=4 * np.sqrt(mean / len(y)))
    assert y.var() == pytest.approx(mean, rel=0.05)


def test_normal_outcomes_have_their_joint_law():
    z = random_case(False)[2]
    options = {"x": None, "type_y": "normal", "scale_y": 0.5, "fix_z": True, "seed": 1}
    drawn = tw.simulate_iglm(
        network(z, False), "attribute_y + spillover_yy", [0.4, 0.06], 3000, "stats", **options
    )
    cov = np.linalg.inv(0.5 * np.eye(9) - 0.06 * z)
    assert drawn["attribute_y"].mean() == pytest.approx(0.4 * cov.sum(), abs=5 * np.sqrt(cov.sum() / 3000))
    assert drawn["attribute_y"].var() == pytest.approx(cov.sum(), rel=0.1)


@pytest.mark.parametrize("sides", [1, 2])
def test_sums_over_all_pairs(sides):
    rng = np.random.default_rng(0)
    ends, active = rng.normal(-2, 2, (sides, 60)), rng.random((sides, 60)) < 0.9
    p = expit(ends[0][:, None] + ends[-1]) * np.outer(active[0], active[-1]) * (1 - np.eye(60))
    expected = np.concatenate([p.sum(1), p.sum(0)][:sides])
    np.testing.assert_allclose(AllPairs(ends, active).expected_degrees(), expected, atol=1e-9)
    assert AllPairs(ends, active).log_normaliser() == pytest.approx(
        -np.log1p(-p).sum() * sides / 2, rel=1e-10
    )

import pytest

import tiewise as tw
from tests import shared
from tiewise.datasets.catalogue import BUNDLED, PANELS

NETWORKS = [name for name in tw.datasets.names() if name not in PANELS]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("samplike", (18, 88, True, None)),
        ("flomarriage", (16, 20, False, None)),
        ("zach", (34, 78, False, None)),
        ("davis", (32, 89, False, 18)),
        ("ecoli1", (423, 519, True, None)),
        ("faux.mesa.high", (205, 203, False, None)),
        ("faux.magnolia.high", (1461, 974, False, None)),
    ],
)
def test_published_sizes(name, size):
    net = tw.datasets.load(name)
    assert (net.n_nodes, net.n_edges, net.directed, net.bipartite) == size


def test_columns_have_their_types():
    monks = tw.datasets.load("samplike")
    assert [monks.nodes[name].dtype.kind for name in ("id", "cloisterville")] == ["i", "b"]
    assert monks.edges["nominations"].dtype.kind == "i"


def test_panels_are_lists_of_waves():
    assert tw.datasets.load("coleman") == [tw.datasets.load("coleman_1"), tw.datasets.load("coleman_2")]


@pytest.mark.filterwarnings("ignore:.*'vertex.names' was read as text")
@pytest.mark.parametrize("name", NETWORKS)
def test_each_set_has_its_notice_and_reads_as_a_users_files_would(name):
    net, folder, notice = tw.datasets.load(name), BUNDLED / name, tw.datasets.describe(name)
    assert "Citation: " in notice
    assert ("Licence: CC BY-NC-ND" in notice) == name.startswith("faux.")
    assert net == tw.read_network(
        folder / "edges.csv",
        folder / "nodes.csv",
        net.directed,
        bipartite=net.bipartite,
        covariates={covariate: folder / f"{covariate}.csv" for covariate in net.covariates},
    )


@pytest.mark.parametrize("name", NETWORKS)
def test_bundled_files_are_unchanged_copies(name):
    shared.network(name)
    for path in (BUNDLED / name).iterdir():
        assert path.read_bytes() == (shared.SHARED / "data" / name / path.name).read_bytes()


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(tw.DataError, match=r"Did you mean 'faux\.mesa\.high'"):
        tw.datasets.load("faux_mesa_high")

"""The compiled counts against networkx and plain matrix algebra."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

import tiewise as tw
from tiewise.descriptions import snapshot
from tiewise.descriptions.snapshot import TRIADS, Snapshot


def random_network(n, p, directed):
    graph = nx.gnp_random_graph(n, p, seed=n, directed=directed)
    net = tw.Network.from_edges([*graph.edges], nodes=[*graph], directed=directed)
    return graph, Snapshot(net, net.ties)


@pytest.fixture(params=[(3, 1.0), (9, 0.0), (12, 0.6), (40, 0.1), (150, 0.012), (600, 0.002)], ids=str)
def size(request):
    return request.param


@pytest.mark.parametrize("directed", [False, True])
def test_counts(size, directed):
    graph, seen = random_network(*size, directed)
    n, ways = len(graph), 1 if directed else 2
    lengths = Counter(d for _, row in nx.shortest_path_length(graph) for d in row.values())
    lengths[0] = n * n - sum(lengths.values())
    assert (seen.distances() * ways).tolist() == [lengths[d] for d in range(max(lengths) + 1)]

    matrix = nx.to_numpy_array(graph, dtype=int)
    paths, on_ties, on_dyads = matrix @ matrix, seen.tie_partners(), seen.pair_partners()
    assert (on_ties * ways).tolist() == np.bincount(paths[matrix > 0], minlength=1).tolist()
    assert (on_dyads * ways).tolist() == np.bincount(paths[~np.eye(n, dtype=bool)]).tolist()

    assert seen.transitivity() == pytest.approx((paths * matrix).sum() / max(paths.sum() - paths.trace(), 1))

    census = nx.triadic_census(graph.to_directed())
    assert seen.triads().tolist() == [
        census[name] for name in (TRIADS if directed else ["003", "102", "201", "300"])
    ]
    assert sorted(seen.component_sizes()) == sorted(map(len, nx.connected_components(graph.to_undirected())))
    if not directed:
        assert seen.transitivity() == pytest.approx(nx.transitivity(graph))
    elif graph.edges:
        assert seen.reciprocity() == pytest.approx(nx.reciprocity(graph))


def test_sampled_sources_estimate_the_distances(monkeypatch):
    _, seen = random_network(2000, 0.002, False)
    exact = seen.distances()
    monkeypatch.setattr(snapshot, "MOST_SOURCES", 1000)
    sampled = seen.distances()
    assert sampled.sum() == pytest.approx(exact.sum())
    assert sampled[1] != exact[1]
    assert sampled[3:8] == pytest.approx(exact[3:8], rel=0.1)


def test_a_hub_is_counted_without_visiting_its_two_paths():
    n = 200_000
    ties = np.r_[np.column_stack([np.zeros(n - 1, int), np.arange(1, n)]), [[1, 2]]]
    net = tw.Network.from_edges(ties, [*range(n)], directed=False)
    seen, paths = Snapshot(net, net.ties), (n - 1) * (n - 2) // 2
    assert seen.tie_partners().tolist() == [n - 3, 3]
    assert seen.triads()[1:].tolist() == [n - 3, paths - 1, 1]
    assert snapshot.partner_sources(net) == snapshot.SAMPLED_SOURCES
    assert seen.pair_partners(100)[1] == pytest.approx(paths, rel=0.02)


def test_distances_from_sampled_sources_are_those_of_plain_searches():
    n, rng = 6000, np.random.default_rng(1)
    ties = np.unique(rng.integers(n, size=(2 * n, 2)), axis=0)
    net = tw.Network.from_edges(ties[ties[:, 0] != ties[:, 1]], [*range(n)], directed=True)
    sources = snapshot._sampled_sources(n, snapshot.SAMPLED_SOURCES)
    lengths = shortest_path(net.to_sparse(), unweighted=True, indices=sources)
    expected = np.bincount(lengths[np.isfinite(lengths)].astype(int))[1:] * n / len(sources)
    np.testing.assert_allclose(Snapshot(net, net.ties).distances()[1:], expected)

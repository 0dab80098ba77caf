"""Where to put a network's nodes: each component so that a tie is about one unit long, and then all on shelves."""

from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csgraph, csr_array
from scipy.spatial.distance import cdist

from tiewise.arrays import Floats, Ints

N_PIVOTS = 50
# Refining a layout takes a full matrix of distances.
MOST_REFINED = 1500
GAP, AREA, NEAREST = 1.0, 5.0, 0.4


def positions(n: int, ties: Ints) -> Floats:
    graph = csr_array((np.ones(len(ties)), tuple(ties.T)), shape=(n, n))
    components = csgraph.connected_components(graph, directed=False)[1]
    groups = np.split(np.argsort(components, kind="stable"), np.bincount(components).cumsum()[:-1])
    groups.sort(key=len, reverse=True)
    rng = np.random.default_rng(0)
    shapes = [
        _component(graph[nodes][:, nodes], rng) if len(nodes) > 2 else _SMALL[len(nodes)] for nodes in groups
    ]
    placed = np.empty((n, 2))
    placed[np.concatenate(groups)] = np.concatenate(_shelved(shapes))
    return placed


_SMALL = {1: np.zeros((1, 2)), 2: np.array([[0.0, 0.0], [0.0, 1.0]])}


def _component(graph: Any, rng: np.random.Generator) -> Floats:
    """Classical scaling on the distances to a few pivots, refined by stress majorisation."""
    n = graph.shape[0]
    sources = rng.permutation(n)[: n if n <= MOST_REFINED else N_PIVOTS]
    distances = csgraph.shortest_path(graph, "D", directed=False, unweighted=True, indices=sources)
    squares = distances[:N_PIVOTS].T ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    points = np.linalg.svd(centred, full_matrices=False)[0][:, :2]
    points /= np.linalg.norm(np.subtract(*(points[ends] for ends in graph.nonzero())), axis=1).mean()
    # Nodes with the same neighbours would otherwise coincide.
    points += rng.normal(0, 0.15, points.shape)
    if n <= MOST_REFINED:
        points = _refined(points, distances[np.argsort(sources)])
    points -= points.mean(axis=0)
    # A large component needs more room for each node than an isolate does.
    points *= max(1, np.sqrt(AREA * n) / np.ptp(points, axis=0).max())
    return points @ np.linalg.svd(points, full_matrices=False)[2].T


def _refined(points: Floats, distances: Floats) -> Floats:
    pull = 1 / np.where(distances > 0, distances, np.inf)
    factor = cho_factor(np.diag((pull**2).sum(axis=1)) - pull**2 + 1 / len(points))
    for _ in range(40):
        ratios = pull / cdist(points, points).clip(min=1e-9)
        points = cho_solve(factor, ratios.sum(axis=1)[:, None] * points - ratios @ points, check_finite=False)
    # Stress lets nodes with the same distances to the others sit on one another.
    for _ in range(5):
        overlaps = (NEAREST / cdist(points, points).clip(min=1e-9) - 1).clip(min=0) / 2
        np.fill_diagonal(overlaps, 0)
        push = overlaps.sum(axis=1)[:, None] * points - overlaps @ points
        points = points + push / (overlaps > 0).sum(axis=1, keepdims=True).clip(min=1)
    return points


def _shelved(shapes: list[Floats]) -> list[Floats]:
    """The tallest first, left to right and top to bottom, in about a square."""
    sizes = np.array([np.ptp(shape, axis=0) for shape in shapes]) + GAP
    width = max(sizes[:, 0].max(), 1.1 * np.sqrt(sizes.prod(axis=1).sum()))
    placed, left, top, height = [*shapes], 0.0, 0.0, 0.0
    for k in np.argsort(-sizes[:, 1], kind="stable"):
        if left + sizes[k, 0] > width + 1e-9 or sizes[k, 1] < height / 3:
            left, top, height = 0.0, top + height, 0.0
        placed[k] = (shapes[k] - shapes[k].min(axis=0) + (left, top)) * (1, -1)
        left, height = left + sizes[k, 0], max(height, sizes[k, 1])
    return placed

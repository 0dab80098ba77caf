"""Files that R wrote, by make_r_files.R."""

from pathlib import Path

import numpy as np
import pytest

from tiewise import DataError, Network, read_network, read_panel

pytestmark = pytest.mark.filterwarnings("error")

FILES = Path(__file__).parent / "r_files"
WORKSPACE = FILES / "workspace.RData"


def test_a_network_with_deleted_and_unobserved_ties_and_missing_values():
    expected = Network.from_edges(
        {"source": ["Zoë", "NA", "7", "007"], "target": ["NA", "007", "Zoë", "7"], "hours": [2, 0.5, 1, 3]},
        {
            "id": ["Zoë", "NA", "007", "7", "alone"],
            "grade": [7, 8, 7, 9, None],
            "score": [1.5, 2, None, 4, 5],
            "club": ["red", None, "blue", "red", "blue"],
            "prefect": [True, False, None, False, True],
        },
        directed=True,
        missing=[("NA", "7")],
        covariates={"distance": np.add.outer(np.arange(10, 60, 10), np.arange(1, 6))},
    )
    net = read_network(FILES / "class.rds")
    assert net == expected == read_network(WORKSPACE, name="class")
    assert [net.attribute(name).dtype.kind for name in ("grade", "score", "prefect")] == ["i", "f", "b"]


def test_two_modes_without_vertex_names():
    net = read_network(WORKSPACE, name="events")
    assert (net.bipartite, net.edges.values.tolist()) == (3, [[1, 4], [1, 5], [2, 5], [3, 4]])


def test_a_list_of_networks_is_a_panel():
    waves = read_panel(FILES / "waves.rds")
    assert [net.edges.values.tolist() for net in waves] == [[["a", "b"]], [["b", "c"]]]
    assert read_panel(WORKSPACE, name="waves") == waves
    with pytest.raises(DataError, match="read_panel"):
        read_network(FILES / "waves.rds")


def test_matrices_and_data_frames():
    matrix = read_network(WORKSPACE, name="adjacency", directed=True)
    assert (matrix.ties.tolist(), matrix.missing.values.tolist()) == ([[0, 1], [1, 2], [2, 0]], [["c", "b"]])
    assert read_network(WORKSPACE, list("abc"), True, name="pairs").ties.tolist() == [[0, 1], [1, 2]]


def test_a_workspace_lists_its_objects():
    with pytest.raises(DataError, match="'class', 'events', 'waves', 'adjacency', 'pairs'"):
        read_network(WORKSPACE)


def test_a_damaged_file(saved):
    with pytest.raises(DataError, match="cannot be read as R data"):
        read_network(saved(b"X\n\x00\x00", "a.rds"))

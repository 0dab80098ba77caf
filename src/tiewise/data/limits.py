"""Sizes past which tiewise refuses at once, instead of running out of memory."""

from tiewise.errors import DataError

MAX_NODES = 10_000_000
MAX_MATRIX_CELLS = 250_000_000
MAX_UNPACKED_BYTES = 2_000_000_000


def check_node_count(count: int, what: str) -> None:
    if not 0 <= count <= MAX_NODES:
        raise DataError(f"{what} declares {count:,} nodes; a network can have up to {MAX_NODES:,}.")


def check_matrix_size(shape: tuple[int, ...], what: str, remedy: str) -> None:
    cells = int(shape[0]) * int(shape[1])
    if cells > MAX_MATRIX_CELLS:
        raise DataError(
            f"{what} would be a full {shape[0]:,} x {shape[1]:,} matrix of {cells * 8 / 1e9:,.1f} GB; "
            f"the limit is {MAX_MATRIX_CELLS:,} cells. {remedy}"
        )

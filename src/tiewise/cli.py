"""The command line."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

import tiewise as tw
from tiewise.errors import EstimationError, TiewiseError

app = App(name="tiewise", help="Statistical models of networks.")


@Parameter(name="*")
@dataclass
class Inputs:
    """Parameters
    ----------
    edges
        An edge list or another network file, or the name of a bundled data set.
    nodes
        The node table.
    directed
        Whether ties have a direction.
    """

    edges: str
    nodes: Path | None = None
    directed: Annotated[bool | None, Parameter(negative="--undirected")] = None

    def network(self) -> tw.Network:
        if self.edges in tw.datasets.names() and not Path(self.edges).is_file():
            return tw.datasets.load(self.edges)
        return tw.read_network(self.edges, self.nodes, self.directed)


@app.command
def fit(inputs: Inputs, *, formula: str, seed: int | None = None) -> None:
    """Fit a model and print its summary."""
    print(tw.ergm(inputs.network(), formula, seed=seed).summary())


@app.command
def stats(inputs: Inputs, *, formula: str) -> None:
    """Count a formula's statistics."""
    print(tw.summary_stats(inputs.network(), formula).to_string())


def main() -> int:
    try:
        app(exit_on_error=False, result_action="return_value")
    except CycloptsError:
        return 2
    except TiewiseError as error:
        print(f"tiewise: {error}", file=sys.stderr)
        return 1 if isinstance(error, EstimationError) else 2
    return 0

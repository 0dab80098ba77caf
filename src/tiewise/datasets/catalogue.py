"""Finding and reading the bundled networks."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tiewise.data.network import Network
from tiewise.errors import DataError, suggestion

BUNDLED = Path(__file__).parent / "bundled"
PANELS = {"coleman": ("coleman_1", "coleman_2"), "samplk": ("samplk1", "samplk2", "samplk3")}


def names() -> list[str]:
    """The names that :func:`load` takes."""
    return sorted([*PANELS, *(meta.parent.name for meta in BUNDLED.glob("*/meta.json"))])


def load(name: str) -> Any:
    """Load a bundled network, or a panel ('samplk', 'coleman') as a list of networks.

    Examples
    --------
    >>> load("faux.mesa.high").n_edges
    203
    >>> [wave.n_edges for wave in load("samplk")]
    [55, 57, 56]
    """
    networks = [Network.from_edges(**folder_contents(folder)) for folder in _folders(name)]
    return networks if name in PANELS else networks[0]


def describe(name: str) -> str:
    """What a data set holds, whom to cite, and the terms under which it may be used."""
    return "\n\n".join(_notice(folder) for folder in _folders(name))


def _folders(name: str) -> list[Path]:
    known = names()
    if name not in known:
        raise DataError(
            f"No bundled data set is named {name!r}.{suggestion(str(name), known)} "
            f"There are: {', '.join(known)}."
        )
    return [BUNDLED / folder for folder in PANELS.get(name, [name])]


def _metadata(folder: Path) -> Any:
    return json.loads((folder / "meta.json").read_text("utf-8"))


def _notice(folder: Path) -> str:
    meta = _metadata(folder)
    facts = (f"{key.title()}: {meta[key]}" for key in ("citation", "origin", "licence"))
    return "\n".join([f"{folder.name}: {meta['description']}", *facts])


def folder_contents(folder: Path) -> dict[str, Any]:
    """The arguments of `Network.from_edges` for a folder of tables, bare matrices and a meta.json."""
    meta = _metadata(folder)
    tables = {
        path.stem: pd.read_csv(path, keep_default_na=False, na_values=[""])
        for name in ("edges", "nodes", "missing")
        if (path := folder / f"{name}.csv").exists()
    }
    matrices = {name: np.loadtxt(folder / f"{name}.csv", delimiter=",") for name in meta["matrices"]}
    return {**tables, "directed": meta["directed"], "bipartite": meta["bipartite"], "covariates": matrices}

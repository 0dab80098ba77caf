"""Networks and reference figures kept beside the repository. Tests that need them skip without them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from tiewise import Network
from tiewise.datasets.catalogue import folder_contents

SHARED = Path(__file__).resolve().parents[2] / "shared"


@cache
def network(name: str) -> Network:
    folder = SHARED / "data" / name
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    contents = folder_contents(folder)
    if not contents["directed"]:
        # The reference figures come from R, which reads only the upper triangle of an asymmetric matrix.
        for covariate, matrix in contents["covariates"].items():
            contents["covariates"][covariate] = np.triu(matrix) + np.triu(matrix, 1).T
    return Network.from_edges(**contents)


@cache
def reference(name: str) -> Any:
    """The figures of one reference file, or an empty dict, which leaves a parametrised test no cases."""
    path = SHARED / "reference" / f"{name.removesuffix('.json')}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}

"""Saved networks and fits. This sits above the families, because importing one registers what rebuilds it."""

from typing import Any

import tiewise.data.saving
import tiewise.families.ergm
import tiewise.families.frailty
import tiewise.families.joint.alaam
import tiewise.families.local.fitting
import tiewise.families.lolog
import tiewise.families.tapered
import tiewise.model.saving  # noqa: F401
from tiewise.data import storage
from tiewise.data.paths import FilePath


def load(path: FilePath) -> Any:
    """Load the network or fit that ``.save(path)`` wrote. Nothing in the file is run as code.

    A loaded fit prints, simulates and predicts as it did before. If its formula uses terms of your own, define
    them first.

    Raises
    ------
    DataError
        If the file is damaged or from a newer version, or a term is missing or has changed.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "mesa.tiewise"
    >>> tw.ergm(mesa, "edges").save(path)
    >>> load(path).coef.round(3).to_dict()
    {'edges': -4.625}
    """
    return storage.read(path)

"""How a model is saved: as what it was bound from, with what shows that binding again gives the same model."""

from functools import partial
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.data.storage import register
from tiewise.errors import DataError, FormulaError, listing
from tiewise.model.evaluator import observed_totals
from tiewise.model.model import Model
from tiewise.model.references import Reference
from tiewise.terms.reading import FormulaLike
from tiewise.terms.saving import as_given, own_terms, require


def _parts(model: Model) -> dict[str, Any]:
    return {
        "network": model.net,
        "formula": as_given(model.formula),
        "own_terms": own_terms(model.formula + model.space.constraints),
        "names": model.names,
        "observed": observed_totals(model.net, model.blocks),
        "space": model.space.label,
        "constraints": as_given(model.space.constraints),
        "observation": model.space.observation and as_given(model.space.observation.constraints),
        **(
            {"response": model.net.response, "reference": model.space.reference} if model.net.response else {}
        ),
    }


def _rebuild(
    cls: type[Model],
    /,
    network: Network,
    formula: FormulaLike,
    own_terms: list[str],
    names: list[str],
    observed: Floats,
    space: str,
    constraints: FormulaLike | None = None,
    observation: FormulaLike | None = None,
    response: str | None = None,
    reference: Reference | None = None,
) -> Model:
    try:
        model = cls.bind(network.with_response(response), formula, constraints, observation, reference)
    except FormulaError:
        require(own_terms)
        raise
    if changes := _changes(model, names, observed, space):
        remedy = f"Define {listing(own_terms)} as before." if own_terms else "Use the version that wrote it."
        raise DataError(f"its model is no longer the one that was fitted: {changes}. {remedy}")
    return model


def _changes(model: Model, names: list[str], observed: Floats, space: str) -> str:
    now = observed_totals(model.net, model.blocks)
    if model.names != names or now.shape != observed.shape:
        return f"the coefficients were {listing(names)} and are now {listing(model.names)}"
    if model.space.label != space:
        return f"the constraints were {space!r} and are now {model.space.label!r}"
    differing = np.flatnonzero(~np.isclose(now, observed, rtol=1e-8, atol=1e-8, equal_nan=True)).tolist()
    return listing(f"{model.statistic_names[k]} was {observed[k]:g} and is now {now[k]:g}" for k in differing)


def register_model(name: str, cls: type[Model]) -> None:
    register(name, cls, _parts, partial(_rebuild, cls))


register_model("model", Model)

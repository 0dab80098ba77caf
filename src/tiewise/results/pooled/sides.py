"""Effects in a separable model, where a term acts only on the dyads that can form, or only on those that can last."""

import re
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from tiewise.model.pooled import PooledSpace
from tiewise.model.space import listed
from tiewise.results.fit import Fit
from tiewise.sampling.pieces import side_of

_INTERCEPT = re.compile(r"(Form|Persist|Diss|Cross|N)\(1\)~edges")
_DYADS = {"whole": "", "formation": " that could form", "persistence": " that could last"}


def sides(fit: Fit) -> pd.Series:
    """By coefficient: ``"formation"``, ``"persistence"`` or ``"whole"``."""
    model = fit.process.model
    found = side_of(model.blocks, len(cast(PooledSpace, model.space).parts))
    return pd.Series(np.repeat(found, [len(block.parameters) for block in model.blocks]), model.names)


def on_side(fit: Fit, side: str) -> Fit:
    """The same estimates as a plain fit, in which the dyads of the other side are frozen."""
    model, space = fit.process.model, cast(PooledSpace, fit.process.model.space)
    if side != "whole":
        parts = (
            own.freezing(listed(wave, wave.earlier(1), inside=True))
            if side == "formation"
            else own.only(wave.earlier(1))
            for own, wave in zip(space.parts, space.net.parts, strict=True)
        )
        model = replace(model, space=replace(space, parts=tuple(parts)))
    record: dict[str, Any] = {field.name: getattr(fit, field.name) for field in fields(Fit)}
    record["process"] = replace(fit.process, model=model)
    return Fit(**record)


def marginal_effects(fit: Fit, of_all: Callable[[Fit], pd.DataFrame]) -> pd.DataFrame:
    """Each term's row comes from its own side. The baseline of ``Diss`` is the share of ties that end."""
    by_name, frames, words = sides(fit), [], []
    for side in by_name.unique():
        frame = of_all(own := on_side(fit, side))
        frames.append(
            frame[
                [by_name[[name]].iloc[0] == side and not _INTERCEPT.fullmatch(name) for name in frame.index]
            ]
        )
        words.append(
            frame.attrs["dyads"] + _DYADS[side] + f" (baseline {own.baseline:.3g})" * (side != "whole")
        )
    frame = pd.concat(frames).sort_index(key=lambda names: names.map([*by_name.index].index), kind="stable")
    frame["baseline"] = frame["baseline"].mask(
        [name.startswith("Diss(") for name in frame.index], 1 - frame["baseline"]
    )
    frame["relative"] = frame["ame"] / frame["baseline"]
    frame.attrs["dyads"] = ", or ".join(words)
    return frame

"""The statistics of a pool of networks, which are the sums of each network's own."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tiewise.arrays import Floats
from tiewise.data.pool import Pool
from tiewise.errors import FormulaError, listing
from tiewise.terms.statistics import Statistics, Summed, Tangent


def summed_blocks(pool: Pool, bound: Sequence[Sequence[Statistics]]) -> list[Statistics]:
    """Add up what a term gave on each part."""
    names = [[name for block in blocks for name in block.parameters] for blocks in bound]
    for part, own in zip(pool.parts, names, strict=True):
        if own != names[0]:
            odd = [name for name in own + names[0] if name not in own or name not in names[0]]
            raise FormulaError(
                f"A term must give the same statistics on every network, but {pool.parts[0].title} and "
                f"{part.title} differ in {listing(odd or own)}. Choose levels that all of them have."
            )
    return [summed(blocks) for blocks in zip(*bound, strict=True)]


def summed(blocks: Sequence[Statistics]) -> Statistics:
    """A curved term may list fewer counts in a small network than in a large one. The rest are zero there."""
    widest = max(blocks, key=lambda block: block.width)

    def total(fact: str) -> Floats:
        values = np.zeros(widest.width)
        for block in blocks:
            values[: block.width] += getattr(block, fact)
        return values

    def at(parameters: Floats) -> Tangent:
        tangents = [block.at(parameters) for block in blocks]
        if not all(np.array_equal(tangent.coef, tangents[0].coef) for tangent in tangents):
            raise FormulaError(
                f"{listing(widest.parameters)} must give the same coefficients on every network."
            )
        return tangents[0]._replace(statistics=summed([tangent.statistics for tangent in tangents]))

    return replace(
        widest,
        source=Summed(tuple(blocks)),
        monotone=all(block.monotone for block in blocks),
        independent=all(block.independent for block in blocks),
        keys=None,
        curve=widest.curve and replace(widest.curve, at=at),
        **{fact: total(fact) for fact in ("empty", "lower", "upper")},  # type: ignore[arg-type]
    )


def shares(blocks: Sequence[Statistics], part: int) -> list[Statistics]:
    """One part's own blocks."""
    return [block.source.parts[part] for block in blocks if isinstance(block.source, Summed)]


_LAGGED = re.compile(r"(edgecov\.(?:memory|delrecip))\.lag(\d+)")


def with_final_names(blocks: Sequence[Statistics], suffix: str) -> list[Statistics]:
    """As in btergm, time trends are numbered in order, and a lag is not named unless it tells two terms apart."""
    seen = {found for block in blocks for name in block.parameters for found in _LAGGED.findall(name)}
    lags = Counter(stem for stem, _ in seen)

    def rename(number: int, name: str) -> str:
        name = _LAGGED.sub(lambda found: found[0] if lags[found[1]] > 1 else found[1], name)
        name = name.replace("edgecov.timecov#", f"edgecov.timecov{number}")
        return re.sub(r"(edgecov\.[^:]*)", lambda found: found[0] + suffix, name)

    trends = np.cumsum([any("edgecov.timecov#" in name for name in block.names) for block in blocks])
    return [
        block.renamed(partial(rename, number)) if any("edgecov." in name for name in block.names) else block
        for block, number in zip(blocks, trends, strict=True)
    ]

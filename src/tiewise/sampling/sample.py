"""Draws from several chains, and how much they are worth."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.arrays import Flags, Floats
from tiewise.data.storage import saved_as


def varies(draws: Floats) -> Flags:
    """Which columns change by more than the rounding in running totals."""
    flat = draws.reshape(math.prod(draws.shape[:-1]), draws.shape[-1])
    return np.ptp(flat, axis=0) > 1e-10 * np.abs(flat).max(axis=0) + 1e-300


def correlation_times(series: Floats) -> Floats:
    """How many draws of each column of (chain, draw, column) are worth one independent draw.

    This is Geyer's initial positive sequence about the grand mean, so chains that disagree count for little.
    """
    length = series.shape[1]
    if length < 4:
        return np.ones(series.shape[2])
    centred = series - series.mean(axis=(0, 1))
    size = 1 << (2 * length - 1).bit_length()
    spectrum = np.fft.rfft(centred, size, axis=1)
    covariances = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=0), size, axis=0)
    pairs = covariances[0 : length - 1 : 2] + covariances[1:length:2]
    total = (np.minimum.accumulate(pairs).clip(min=0)).sum(axis=0)
    moving = varies(series)
    return np.maximum(
        0.25, 2 * total / np.where(moving, covariances[0], 1) - 1, where=moving, out=np.ones(len(total))
    )


def variance_of_mean(series: Floats) -> Floats:
    """Of each column of (chain, draw, column)."""
    return series.var(axis=(0, 1)) * correlation_times(series) / (series.shape[0] * series.shape[1])


@saved_as("sample")
@dataclass(frozen=True, eq=False)
class Sample:
    """Statistics as (chain, draw, statistic), ``interval`` proposals apart. Known values are a single draw."""

    draws: Floats
    interval: int = 0

    @classmethod
    def exactly(cls, statistics: Floats) -> Sample:
        return cls(statistics[None, None, :])

    @property
    def flat(self) -> Floats:
        return self.draws.reshape(-1, self.draws.shape[2])

    @cached_property
    def mean(self) -> Floats:
        return self.flat.mean(axis=0)

    @cached_property
    def slowest(self) -> float:
        """The longest correlation time, in draws."""
        return float(correlation_times(self.draws).max(initial=0.25))

    @property
    def size(self) -> float:
        """The effective sample size of the slowest statistic, and no more than the draws."""
        return len(self.flat) / max(1.0, self.slowest)

"""Estimates and their intervals, for one model or several."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tiewise.display import text
from tiewise.display.plots import canvas
from tiewise.display.plots.canvas import COLOURS, GREY, MARKERS, Figure


def plot(models: Mapping[str, pd.DataFrame], label: str, ratios: bool = False) -> Figure:
    """Each frame has ``estimate``, ``lower`` and ``upper``. What has no place on the axis is written at its edge."""
    names = pd.Index(dict.fromkeys(name for frame in models.values() for name in frame.index))
    figure = canvas.new_figure(7.5, 1.1 + 0.3 * (len(models) > 1) + len(names) * (0.2 + 0.12 * len(models)))
    axes, entries = canvas.tidy(figure.subplots(), x=label), {}
    axes.axvline(int(ratios), color=GREY, linewidth=0.8, linestyle="--")
    for k, (model, frame) in enumerate(models.items()):
        at = names.get_indexer(frame.index) + (k - (len(models) - 1) / 2) * 0.7 / len(models)
        colour, values = COLOURS[k % len(COLOURS)], frame["estimate"].to_numpy()
        shown = np.isfinite(values) & ((values > 0) | (not ratios))
        axes.hlines(at[shown], frame["lower"][shown], frame["upper"][shown], color=colour, linewidth=1.8)
        (entries[model],) = axes.plot(values[shown], at[shown], MARKERS[k % len(MARKERS)], color=colour, ms=5)
        for row, value in zip(at[~shown], values[~shown], strict=True):
            edge, side = (0.99, "right") if value > 0 else (0.01, "left")
            place = axes.get_yaxis_transform()
            axes.text(
                edge,
                row,
                text.amount(value) or "no estimate",
                ha=side,
                va="center",
                color=colour,
                transform=place,
            )
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", linewidth=0, zorder=0)
    axes.set_yticks(range(len(names)), [*map(canvas.literal, names)])
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    if ratios:
        axes.set_xscale("log")
    if len(models) > 1:
        canvas.legend_below(figure, entries)
    return figure

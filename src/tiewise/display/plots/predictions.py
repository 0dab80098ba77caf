"""Predictions against what was observed."""

import numpy as np
import pandas as pd

from tiewise.display.plots import canvas
from tiewise.display.plots.canvas import BLUE, COLOURS, GREY, MISS, Figure


def plot(calibration: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """A reliability diagram, and precision against recall for each group of dyads."""
    figure, cells = canvas.grid(2, 2, 3.8, 3.4)
    left = canvas.tidy(figure.add_subplot(cells[0]), "Calibration", "Predicted probability", "Share tied")
    left.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    left.plot(calibration["predicted"], calibration["observed"], "o-", color=BLUE, ms=4)
    right, entries = (
        canvas.tidy(figure.add_subplot(cells[1]), "Precision and recall", "Recall", "Precision"),
        {},
    )
    for colour, (name, curve) in zip(COLOURS, curves.groupby("group", sort=False), strict=False):
        precision = curve["precision"].to_numpy()
        (entries[name],) = right.step(np.r_[0, curve["recall"]], np.r_[precision[0], precision], color=colour)
    right.set(xlim=(0, 1), ylim=(0, 1.02))
    canvas.legend_below(figure, entries)
    return figure


def residuals(frame: pd.DataFrame) -> Figure:
    """For each statistic, the networks' Pearson residuals against their fitted values."""
    groups = frame.groupby("statistic", sort=False)
    figure, cells = canvas.grid(len(groups), 3, 3.3, 2.6)
    for cell, (name, group) in zip(cells, groups, strict=True):
        axes = canvas.tidy(figure.add_subplot(cell), str(name), "Fitted", "Pearson residual")
        axes.axhline(0, color=GREY, linewidth=0.8, linestyle="--")
        axes.locator_params(axis="x", nbins=4)
        axes.axhspan(-2, 2, color=canvas.OUTER, zorder=0)
        axes.update_datalim([(0, -3), (0, 3)], updatex=False)
        axes.scatter(
            group["fitted"], group["residual"], 12, np.where(group["residual"].abs() > 3, MISS, BLUE)
        )
    return figure

"""A table of counts, shaded by density."""

import numpy as np
import pandas as pd
from matplotlib.patches import Patch, Rectangle

from tiewise.display.plots import canvas
from tiewise.display.plots.canvas import MISS, Figure

MOST_WRITTEN, MOST_NAMED = 20, 50


def plot(counts: pd.DataFrame, density: pd.DataFrame) -> Figure:
    rows, columns = counts.shape
    figure = canvas.new_figure(3.4 + min(0.55 * columns, 8), 2.2 + min(0.5 * rows, 8))
    axes = canvas.tidy(figure.subplots(), "Ties between levels", counts.columns.name, counts.index.name)
    top = np.nanmax(density.to_numpy(), initial=0) or 1
    shades = axes.imshow(density, cmap="Blues", vmin=0, vmax=top, aspect="auto", interpolation="nearest")
    figure.colorbar(shades, shrink=0.8, label="Density")
    for axis, levels in ((axes.xaxis, counts.columns), (axes.yaxis, counts.index)):
        step = -(-len(levels) // MOST_NAMED)
        axis.set_ticks(range(0, len(levels), step), [canvas.literal(level, 24) for level in levels[::step]])
    if max(map(len, counts.columns)) * columns > 7 * min(columns, 14):
        axes.tick_params("x", labelrotation=90)
    if max(rows, columns) <= MOST_WRITTEN:
        for (row, column), share in np.ndenumerate(density.to_numpy()):
            words = "-" if np.isnan(share) else f"{counts.iat[row, column]:,}"
            axes.text(
                column, row, words, ha="center", va="center", color="white" if share > 0.6 * top else "black"
            )
            if share == 0:
                axes.add_patch(
                    Rectangle((column - 0.42, row - 0.42), 0.84, 0.84, fill=False, color=MISS, lw=1.5)
                )
        if (density == 0).any(axis=None):
            canvas.legend_below(figure, {"Empty cell": Patch(fill=False, color=MISS, linewidth=1.5)})
    return figure

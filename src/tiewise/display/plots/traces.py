"""Chains over time, each beside the distribution of its draws."""

from collections.abc import Sequence

import numpy as np
from matplotlib.lines import Line2D

from tiewise.arrays import Floats
from tiewise.display.plots import canvas
from tiewise.display.plots.canvas import COLOURS, INNER, Figure

MOST_POINTS = 400


def plot(names: Sequence[str], deviations: Floats) -> Figure:
    """``deviations`` is (chain, draw, statistic), with the observed value at zero."""
    columns = 1 if len(names) <= 3 else 2
    figure, places = canvas.grid(len(names), columns, 7.5 if columns == 1 else 5.2, 1.75)
    shown = np.arange(0, deviations.shape[1], -(-deviations.shape[1] // MOST_POINTS))
    entries = {}
    for k, (place, name) in enumerate(zip(places, names, strict=True)):
        trace, density = place.subgridspec(1, 2, width_ratios=[5, 1], wspace=0).subplots(sharey=True)
        canvas.tidy(trace, name, "Draw" if k >= len(names) - columns else "")
        for chain, values in enumerate(deviations[:, :, k]):
            colour = COLOURS[chain % len(COLOURS)]
            trace.plot(shown + 1, values[shown], color=colour, linewidth=0.6, alpha=0.85)
            entries[f"Chain {chain + 1}"] = Line2D([], [], color=colour)
        values = deviations[:, :, k].ravel()
        density.hist(
            values, canvas.bins(values), orientation="horizontal", color=INNER, histtype="stepfilled"
        )
        density.set_axis_off()
        trace.margins(x=0)
        for axes in (trace, density):
            axes.axhline(0, color="black", linewidth=1, linestyle="--")
    figure.supylabel("Simulated minus observed", fontsize=10)
    canvas.legend_below(figure, {**entries, "Observed": Line2D([], [], color="black", linestyle="--")})
    return figure

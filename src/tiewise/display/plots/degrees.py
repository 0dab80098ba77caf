"""Degree distributions."""

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from tiewise.display.plots import canvas
from tiewise.display.plots.canvas import BLUE, Figure


def plot(counts: pd.DataFrame) -> Figure:
    """One row of the figure for each column, which counts the nodes of degree 0, 1, 2..."""
    figure, places = canvas.grid(2 * counts.shape[1], 2, 4.6, 2.7)
    for k, (name, column) in enumerate(counts.items()):
        nodes, words = np.trim_zeros(column.to_numpy(), "b"), str(name).capitalize()
        degrees, used = np.arange(len(nodes)), nodes > 0
        bars = canvas.tidy(figure.add_subplot(places[2 * k]), words, words, "Nodes")
        bars.bar(degrees[used], nodes[used], 0.8, color=BLUE, edgecolor=BLUE, linewidth=0.4)
        for axis in (bars.xaxis, bars.yaxis):
            axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        tail = canvas.tidy(
            figure.add_subplot(places[2 * k + 1]), "Its tail, on log scales", words, "Share at or above"
        )
        used[0] = False
        if used.any():
            tail.loglog(
                degrees[used], nodes[::-1].cumsum()[::-1][used] / nodes.sum(), "o", color=BLUE, markersize=4
            )
            for axis, span in ((tail.xaxis, len(nodes)), (tail.yaxis, nodes.sum())):
                axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 500 else (1,)))
                axis.set_minor_formatter(NullFormatter())
                canvas.with_commas(axis)
    return figure

"""Simulated values of a few statistics, each with its observed value."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from tiewise.arrays import Floats
from tiewise.display import text
from tiewise.display.plots import canvas
from tiewise.display.plots.canvas import INNER, MISS, Figure


def plot(observed: pd.Series, simulated: Floats) -> Figure:
    figure, places = canvas.grid(len(observed), 2, 4.8, 2.8)
    for place, (name, value), values in zip(places, observed.items(), simulated.T, strict=True):
        axes = canvas.tidy(figure.add_subplot(place), f"{name}: {text.amount(value)} observed", y="Networks")
        *_, bars = axes.hist(values, canvas.bins(values), color=INNER)
        line = axes.axvline(value, color=MISS, linewidth=2)
        axes.xaxis.set_major_locator(MaxNLocator(6))
    canvas.legend_below(figure, {"Under the null model": bars, "Observed": line})
    return figure

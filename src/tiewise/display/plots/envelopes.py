"""Observed values against the range of simulated ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from tiewise.display.plots import canvas
from tiewise.display.plots.canvas import BLUE, GREY, INNER, MISS, OUTER, Figure

MOST_ROWS = 40
# Standardised values are drawn no further out than this, so that one gross miss does not hide the rest.
FURTHEST = 8.0
_OBSERVED: dict[str, Any] = {"color": "black", "marker": "o", "markersize": 3.5, "linewidth": 1.3}
_MISSED: dict[str, Any] = {"color": MISS, "marker": "D", "markersize": 6.5, "linestyle": "", "mec": "white"}
_NEARLY: dict[str, Any] = {**_MISSED, "mec": MISS, "mfc": "white", "markersize": 5, "mew": 1.3}


class Envelope(NamedTuple):
    """One panel. ``cells`` has ``observed``, ``mean``, ``sd``, ``p`` and the quantiles ``lower`` to ``upper``.

    Without a ``unit`` the rows share no scale, and are standardised. ``apart`` names a row with an axis of its own.
    """

    title: str
    cells: pd.DataFrame
    unit: str
    axis: str
    ordered: bool
    apart: str

    @property
    def shares_scale(self) -> bool:
        """Categories whose counts differ by orders of magnitude, as triads do, would hide each other's spread."""
        tops = self.cells["upper"]
        return bool(self.unit) and (self.ordered or tops.max() <= 10 * max(tops.min(), 1))


def plot(envelopes: Sequence[Envelope]) -> Figure:
    rows = max((min(len(panel.cells), MOST_ROWS) for panel in envelopes if not panel.shares_scale), default=0)
    columns = 2 if len(envelopes) != 3 else 3
    figure, places = canvas.grid(len(envelopes), columns, 6.5 if len(envelopes) == 1 else 10.4 / columns, 3.0)
    if rows > 12:
        spec = places[0].get_gridspec()
        heights = np.full(spec.nrows, 3.0)
        heights[[k // columns for k, panel in enumerate(envelopes) if not panel.shares_scale]] = (
            0.9 + 0.18 * rows
        )
        spec.set_height_ratios(heights)
        figure.set_figheight(heights.sum() + 0.4)
    for place, panel in zip(places, envelopes, strict=True):
        # A subfigure's margins are its own, so long names beside one panel do not squeeze the others.
        (_counts if panel.shares_scale else _standardised)(figure.add_subfigure(place), panel)
    entries = {
        "Observed": Line2D([], [], **_OBSERVED),
        "Miss (p < 0.05)": Line2D([], [], **_MISSED),
        "Near miss (p < 0.1)": Line2D([], [], **_NEARLY),
        "Simulated: median": Line2D([], [], color=BLUE),
        "middle 50%": Patch(color=INNER),
        "middle 95%": Patch(color=OUTER),
    }
    canvas.legend_below(figure, entries)
    return figure


def _counts(figure: Any, panel: Envelope) -> None:
    cells = panel.cells
    if panel.apart in cells.index and len(cells) > 1:
        last = cells.index[-1] == panel.apart
        axes, side = figure.subplots(1, 2, width_ratios=[8, 1][:: 1 if last else -1])[:: 1 if last else -1]
        _bars(canvas.tidy(side), cells.loc[[panel.apart]])
        side.set_xticks([0], ["no path" if panel.apart == "Inf" else panel.apart])
        side.use_sticky_edges = False
        side.margins(0.3, 0.1)
        side.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        canvas.with_commas(side.yaxis)
        cells = cells.drop(panel.apart)
    else:
        axes = figure.subplots()
    canvas.tidy(axes, panel.title, panel.axis, panel.unit.capitalize())
    if panel.ordered and len(cells) > 1:
        _bands(axes, cells)
    else:
        _bars(axes, cells)
        upright = sum(map(len, cells.index)) > 36
        axes.set_xticks(range(len(cells)), [*map(canvas.literal, cells.index)], rotation=90 * upright)
    top = max(cells["upper"].max(), cells["observed"].max(), 1)
    axes.set_ylim(-0.03 * top, 1.06 * top)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    canvas.with_commas(axes.yaxis)


def _bands(axes: Any, cells: pd.DataFrame) -> None:
    at = cells.index.astype(float).to_numpy()
    axes.fill_between(at, cells["lower"], cells["upper"], color=OUTER, linewidth=0)
    axes.fill_between(at, cells["q1"], cells["q3"], color=INNER, linewidth=0)
    axes.plot(at, cells["median"], color=BLUE, linewidth=1.2)
    axes.plot(at, cells["observed"], **{**_OBSERVED, "markersize": 3.5 if len(at) < 60 else 0})
    _mark(axes, at, cells)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]))


def _bars(axes: Any, cells: pd.DataFrame, across: bool = False) -> None:
    at = np.arange(len(cells))
    bar, line, order = (axes.barh, axes.vlines, -1) if across else (axes.bar, axes.hlines, 1)
    bar(at, cells["upper"] - cells["lower"], 0.6, cells["lower"], color=OUTER)
    bar(at, cells["q3"] - cells["q1"], 0.6, cells["q1"], color=INNER)
    line(cells["median"], at - 0.3, at + 0.3, color=BLUE, linewidth=1.2)
    axes.plot(*(at, cells["observed"])[::order], **_OBSERVED, linestyle="")
    _mark(axes, at, cells, order)


def _mark(axes: Any, at: Any, cells: pd.DataFrame, order: int = 1) -> None:
    p, scale = cells["p"].to_numpy(), 1 if len(at) < 60 else 0.65
    for chosen, style in (((p >= 0.05) & (p < 0.1), _NEARLY), (p < 0.05, _MISSED)):
        sized = {**style, "markersize": scale * style["markersize"]}
        axes.plot(*(at[chosen], cells["observed"][chosen])[::order], **sized)


def _standardised(figure: Any, panel: Envelope) -> None:
    cells, title = panel.cells, panel.title
    values = cells[["observed", "lower", "q1", "median", "q3", "upper"]].sub(cells["mean"], axis=0)
    scaled = values.div(cells["sd"].clip(lower=1e-9 * (1 + cells["mean"].abs())), axis=0)
    if len(cells) > MOST_ROWS:
        title += f": the {MOST_ROWS} furthest of {len(cells)}"
    kept = np.sort(np.argsort(-scaled["observed"].abs().to_numpy(), kind="stable")[:MOST_ROWS])
    scaled = scaled.assign(p=cells["p"].to_numpy()).iloc[kept]
    axes = canvas.tidy(figure.subplots(), title, "Standard deviations from the simulated mean", panel.axis)
    for row, value in enumerate(scaled["observed"]):
        if abs(value) > FURTHEST:
            words = f"{value:+.0f}" if abs(value) < 1e6 else "never simulated"
            side = "right" if value > 0 else "left"
            axes.text(np.sign(value) * (FURTHEST - 0.4), row, words, ha=side, va="center", color=GREY, size=8)
    _bars(axes, scaled.assign(observed=scaled["observed"].clip(-FURTHEST, FURTHEST)), across=True)
    axes.set_yticks(range(len(scaled)), [*map(canvas.literal, scaled.index)])
    axes.set_ylim(len(scaled) - 0.4, -0.6)
    reach = max(3.0, min(scaled["observed"].abs().max(), FURTHEST) + 0.5)
    axes.set_xlim(-reach, reach)

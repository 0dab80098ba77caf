"""Nodes and ties."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps, patheffects
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D

from tiewise.arrays import Floats, Ints
from tiewise.display.plots import canvas, layout
from tiewise.display.plots.canvas import BLUE, COLOURS, Figure

SIDE = 5.2
TIE, NO_VALUE = "#8C8C8C", "#CCCCCC"
MOST_VECTOR_TIES = 3000
# A self-loop, in radii from its node's centre.
_RING = 1.1 * np.column_stack([wave(np.linspace(0, 2 * np.pi, 25)) for wave in (np.cos, np.sin)]) + (
    1.2,
    -1.2,
)


class Drawing(NamedTuple):
    """``values`` colour the nodes: a ``pandas.Categorical``, numbers, or ``None``. ``widths`` scale the lines."""

    title: str
    n_nodes: int
    ties: Ints
    directed: bool
    bipartite: int | None
    values: Any
    labels: Sequence[str]
    widths: Floats | float


def plot(drawings: Sequence[Drawing], attribute: str | None) -> Figure:
    side = SIDE * (1.4 if len(drawings) == 1 else 1)
    figure, places = canvas.grid(len(drawings), 2 if len(drawings) == 4 else 3, side, side)
    first, scale = drawings[0], None
    if isinstance(first.values, np.ndarray):
        numbers = np.ma.masked_invalid(np.concatenate([drawing.values for drawing in drawings]))
        scale = ScalarMappable(
            Normalize(numbers.min(), numbers.max()), colormaps["viridis"].with_extremes(bad=NO_VALUE)
        )
    for place, drawing in zip(places, drawings, strict=True):
        _network(canvas.tidy(figure.add_subplot(place), drawing.title), drawing, side, scale)
    if scale:
        figure.colorbar(scale, ax=figure.axes, shrink=0.5, label=canvas.literal(attribute))
    if entries := _legend(drawings):
        canvas.legend_below(figure, entries, None if scale else attribute)
    return figure


def _look(code: int) -> tuple[str, str]:
    """A category's colour and shape. Squares are kept for the second mode."""
    return (NO_VALUE, "o") if code < 0 else (COLOURS[code % len(COLOURS)], "o^"[code // len(COLOURS)])


def _legend(drawings: Sequence[Drawing]) -> dict[str, Any]:
    first, looks = drawings[0], {}
    if isinstance(first.values, pd.Categorical):
        looks = {level: _look(code) for code, level in enumerate(first.values.categories)}
    if first.values is not None and any(pd.isna(drawing.values).any() for drawing in drawings):
        looks["other or missing"] = _look(-1)
    if first.bipartite is not None:
        colours = COLOURS[:2] if first.values is None else ("white",) * 2
        looks |= {"first mode": (colours[0], "o"), "second mode": (colours[1], "s")}
    return {
        name: Line2D([], [], linestyle="", marker=shape, mfc=colour, mec="#333333", mew=0.5, markersize=8)
        for name, (colour, shape) in looks.items()
    }


def _network(axes: Any, drawing: Drawing, side: float, scale: ScalarMappable | None) -> None:
    looped = drawing.ties[:, 0] == drawing.ties[:, 1]
    points, n = layout.positions(drawing.n_nodes, drawing.ties[~looped]), drawing.n_nodes
    span = max(np.ptp(points, axis=0).max(), 1) * 1.12
    diameter = float(np.clip(17 * side / np.sqrt(n), 2.8 if n < 3000 else 1.5, 12))
    radius = diameter / 2 * span / (72 * side)
    dense = len(drawing.ties) > MOST_VECTOR_TIES
    style: dict[str, Any] = {"color": TIE, "alpha": 0.35 if dense else 0.8, "rasterized": dense, "zorder": 1}
    segments = points[drawing.ties]
    lines = [ends[0] + radius * _RING if loop else ends for ends, loop in zip(segments, looped, strict=True)]
    axes.add_collection(LineCollection(lines, linewidths=min(0.8, diameter / 7) * drawing.widths, **style))
    if drawing.directed:
        axes.add_collection(PolyCollection([*_arrowheads(segments[~looped], radius)], linewidths=0, **style))
    second = np.arange(n) >= (drawing.bipartite or n)
    colours, shapes = to_rgba_array([BLUE, COLOURS[1]])[second.astype(int)], np.full(n, "o")
    if isinstance(drawing.values, pd.Categorical):
        names, marks = zip(*map(_look, drawing.values.codes), strict=True)
        colours, shapes = to_rgba_array(names), np.array(marks)
    elif scale:
        colours = np.asarray(scale.to_rgba(np.ma.masked_invalid(drawing.values)))
    shapes[second] = np.where(shapes[second] == "o", "s", "v")
    for shape in np.unique(shapes):
        own = shapes == shape
        axes.scatter(*points[own].T, diameter**2, colours[own], marker=shape, ec="#333333", lw=diameter / 24)
    halo = [patheffects.withStroke(linewidth=2, foreground="white")]
    for (x, y), label in zip(points, drawing.labels, strict=False):
        axes.text(
            x,
            y + 1.3 * radius,
            canvas.literal(label, 24),
            ha="center",
            va="bottom",
            size=8,
            path_effects=halo,
        )
    centre, reach = (points.min(axis=0) + points.max(axis=0)) / 2, np.array([-span, span]) / 2
    axes.set(xlim=centre[0] + reach, ylim=centre[1] + reach, aspect="equal")
    axes.set_axis_off()


def _arrowheads(segments: Floats, radius: float) -> Floats:
    along = segments[:, 1] - segments[:, 0]
    along *= radius / np.linalg.norm(along, axis=1, keepdims=True).clip(min=1e-9)
    tip, across = segments[:, 1] - 1.1 * along, 0.45 * along[:, ::-1] * (1, -1)
    return np.stack([tip, tip - 1.5 * along + across, tip - 1.5 * along - across], axis=1)

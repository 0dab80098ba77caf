"""The figure that every plot returns, and the look that they share."""

import io
import math
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure as BaseFigure
from matplotlib.ticker import FuncFormatter
lazy from matplotlib import pyplot

from tiewise.arrays import Floats
from tiewise.display import text
from tiewise.display.tables import one_line

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
MARKERS = "os^Dv"
BLUE, MISS = COLOURS[0], COLOURS[5]
OUTER, INNER, GREY = "#D3E6F3", "#93C1E0", "#666666"
LONGEST_LABEL = 40


class Figure(BaseFigure):
    """A matplotlib figure that shows once in a notebook, and stays out of pyplot until it is shown."""

    def _repr_png_(self) -> bytes:
        return self._encoded(format="png", dpi=110)

    def to_svg(self) -> bytes:
        """With its text kept as text, which the viewer's own fonts draw in any script."""
        with (
            matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tiewise"}),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph .* missing")
            return self._encoded(format="svg", dpi=150, metadata={"Date": None})

    def _encoded(self, **options: Any) -> bytes:
        self.savefig(content := io.BytesIO(), **options)
        return content.getvalue()

    def show(self, warn: bool = True) -> None:
        canvas = pyplot.figure(figsize=tuple(self.get_size_inches())).canvas
        canvas.figure = self
        self.set_canvas(canvas)
        pyplot.show()


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained", facecolor="white")


def grid(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    """A figure with ``count`` cells, each of the given size in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = new_figure(width * columns, height * rows + 0.4)
    cells = figure.add_gridspec(rows, columns)
    return figure, [cells[divmod(k, columns)] for k in range(count)]


def tidy(axes: Any, title: str = "", x: str = "", y: str = "") -> Any:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    axes.set_title(literal(title, 70), loc="left", fontsize=10.5, fontweight="bold")
    axes.set_xlabel(literal(x, 90), fontsize=9.5)
    axes.set_ylabel(literal(y, 90), fontsize=9.5)
    return axes


def with_commas(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: text.amount(round(value, 9))))


def literal(words: object, longest: int = LONGEST_LABEL) -> str:
    """A label of bounded length that matplotlib does not read as mathematics."""
    line = one_line(str(words))
    if len(line) > longest:
        line = f"{line[: longest // 2]}…{line[1 - longest // 2 :]}"
    return line.replace("$", r"\$")


def legend_below(figure: Figure, entries: dict[str, Any], title: str | None = None) -> None:
    labels = [*map(literal, entries)]
    fitting = int(figure.get_figwidth() / (0.55 + 0.072 * sum(map(len, labels)) / len(labels)))
    legend = figure.legend(
        [*entries.values()],
        [" " * label.startswith("_") + label for label in labels],
        loc="outside lower center",
        ncols=max(1, min(len(labels), fitting)),
        frameon=False,
        fontsize=9,
    )
    if title:
        legend.set_title(literal(title))


def bins(values: Floats) -> Floats:
    """Bins of a whole width for counts, which would otherwise alternate between full and empty."""
    low, span = values.min(), np.ptp(values)
    if np.allclose(values - low, np.round(values - low), rtol=0, atol=1e-7):
        width = max(1, round(span / 25))
        return np.arange(low - 0.5, low + span + width, width)
    return np.linspace(low, low + span, 26)

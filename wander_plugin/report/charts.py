"""What all pictures share. Each is drawn by matplotlib and goes into the page as an image."""

from __future__ import annotations

import base64
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from ..arrays import Array, Floats
from .markup import Html, tag

Axes = Any
WIDTH_IN = 7.2
BLUE, RED, ORANGE, PURPLE, GREY, DARK = "#0072b2", "#c4161c", "#e69f00", "#8e4b9e", "#9a9a9a", "#333333"
KIND_COLOURS = {"detour": RED, "deviation": RED, "random": PURPLE, "lapping": ORANGE, "loop": ORANGE, "pacing": DARK}
STYLE = {
    "font.size": 8.5,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "xtick.color": "#555555",
    "ytick.color": "#555555",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "wander",
}
_DRAWING = threading.Lock()


@contextmanager
def house_style() -> Iterator[None]:
    """In place of whatever the user or another plugin has set. The style is global, so two reports take turns."""
    with _DRAWING, matplotlib.style.context(["default", STYLE]):
        yield


def chart(height_in: float, columns: int = 1, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """With fixed margins, since fitting them would take longer than drawing."""
    figure = Figure((WIDTH_IN, height_in))
    margins = {"left": 0.1, "right": 0.98, "top": 1 - 0.28 / height_in, "bottom": 0.45 / height_in}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw={**margins, "wspace": 0.28, "hspace": 0.55})
    for axes in grid.ravel():
        axes.locator_params(nbins=4)
    return figure, list(grid.ravel())


def picture(figure: Figure, description: str) -> Html:
    svg = io.BytesIO()
    FigureCanvasSVG(figure).print_svg(svg, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return tag("img", src=f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}", alt=description)


def legend(axes: Axes) -> None:
    """In one row above the plot."""
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=6, borderaxespad=0, columnspacing=1.2, handlelength=1.5)


def instants(day: Array) -> Array:
    return (day * 24).astype(np.int64).astype("datetime64[h]")


def date_axis(axes: Axes, days: Array) -> None:
    """From the first of these days to the end of the last, and at least a week."""
    axes.set_xlim(*instants(np.array([days[0], max(days[-1] + 1, days[0] + 7)])))
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=9))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def dots(axes: Axes, x: Floats, y: Floats, colour: str = BLUE) -> None:
    """Of dots that would hide each other, one is drawn."""
    points = np.column_stack((x, y))[np.isfinite(x) & np.isfinite(y)]
    if len(points):
        pixels = np.rint((points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12) * 150)
        points = points[np.unique(pixels @ (1, 1000), return_index=True)[1]]
    axes.plot(*points.T, "o", color=colour, markersize=2.8, markeredgewidth=0, alpha=0.65)

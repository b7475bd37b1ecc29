"""A table of rectangles, as the pieces of a floor plan."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Array, Bools, Floats
from ..errors import WanderError
from ..formats import names
from ..formats.cells import listed
from ..labels import as_numbers, encode_labels

ROOM = "room roomname name label roomid roomnumber raum zimmer id"
FLOOR = "floor level storey story etage stockwerk"
CORNERS = ("x1 y1 x2 y2 x3 y3 x4 y4", "x0 y0 x1 y1 x2 y2 x3 y3")
OPPOSITE = (
    "xmin ymin xmax ymax",
    "minx miny maxx maxy",
    "left bottom right top",
    "west south east north",
    "x0 y0 x1 y1",
    "x1 y1 x2 y2",
)
SIZED = ("x y width height", "x y width depth", "x y width length", "x y w h")
TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt")
UNITS = ("", "m", "cm", "mm", "ft")


class Layout(NamedTuple):
    """The columns that give each rectangle: x and y in turn."""

    columns: list[str]
    sized: bool = False  # The second pair is a size, not a corner.

    @classmethod
    def of(cls, header: Sequence[str], chosen: Sequence[str] = ()) -> Layout:
        if chosen:
            if len(chosen) not in (4, 8):
                raise WanderError("CORNER_FIELDS must list x and y of two opposite corners, or of all four, in turn.")
            return cls(list(chosen))
        for usual in (*CORNERS, *OPPOSITE, *SIZED):
            found = [usual_column(header, " ".join(name + unit for unit in UNITS)) for name in usual.split()]
            if None not in found:
                return cls(list(filter(None, found)), usual in SIZED)
        raise WanderError(
            "The rectangles need columns such as xmin, ymin, xmax, ymax; x1, y1 to x4, y4; or x, y, width, height. "
            f"Otherwise set CORNER_FIELDS. {listed(header)}"
        )

    def corners(self, values: dict[str, Array]) -> tuple[Floats, Floats]:
        """x and y of four corners for each row; NaN where a number is missing."""
        numbers = np.array([as_numbers(values[name]) for name in self.columns])
        x, y = numbers[::2], numbers[1::2]
        if self.sized:
            x, y = x.cumsum(axis=0), y.cumsum(axis=0)
        return (x.T, y.T) if len(x) == 4 else (x[[0, 1, 1, 0]].T, y[[0, 0, 1, 1]].T)


def usual_column(header: Sequence[str], usual: str) -> str | None:
    return None if (index := names.recognise(header, usual)) is None else header[index]


def room_names(values: Array) -> Array:
    """`Hall`, `HALL` and `hall.` are one room, under its first spelling. None for a blank."""
    texts, codes = encode_labels(values)
    first: dict[str, str] = {}
    spelled = (texts[code].strip() if code >= 0 else "" for code in codes.tolist())
    return np.array([first.setdefault(_plain(name), name) or None for name in spelled], dtype=object)


def is_total(rooms: Array) -> Bools:
    """A spreadsheet's last row of sums would make a room as large as the house."""
    total = np.zeros(len(rooms), dtype=bool)
    total[-1:] = len(rooms) > 1 and _plain(rooms[-1] or "") in TOTALS
    return total


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".:").split())


def rectangles(x: Floats, y: Floats, rooms: Array) -> Array:
    """A polygon for each row's corners, in whatever order they come. A plan with a room missing would mislead."""
    corners = np.stack((x, y), axis=-1)
    readable = np.isfinite(corners).all(axis=(1, 2))
    polygons: Array = shapely.convex_hull(shapely.multipoints(np.where(readable[:, None, None], corners, 0)))
    unnamed = np.array([name is None for name in rooms], dtype=bool)
    for faulty, fault in (
        (~readable, "a corner that is not a number"),
        (shapely.area(polygons) == 0, "no area"),
        (unnamed, "no room name"),
    ):
        if len(rows := np.flatnonzero(faulty)):
            name = "" if unnamed[rows[0]] else f" ('{rooms[rows[0]][:60]}')"
            raise WanderError(f"Rectangle {rows[0] + 1}{name} has {fault}. Rows like it: {len(rows):,}.")
    return polygons

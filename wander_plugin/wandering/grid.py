"""The one definition of a cell. The grid depends on its cell size alone, so cells match between runs and tools.

On the Earth, rows are bands of latitude one cell high, each cut into a whole number of cells from 180 degrees
west. Neighbouring rows share that number until it would be off by a quarter of a percent, so columns line up
for tens of kilometres and cells are square in true metres right up to the last few rows around the poles.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Ints, factorize, ranges
from ..errors import WanderError
from ..table import Shapes, Table
from ..tracks.boxes import Boxes
from ..tracks.space import Space

MAX_CELLS = 1_000_000
SMALLEST_CELL_M = 0.05  # Rows and columns then still fit 32 bits.
COLUMN_STEP = 0.005
# WGS 84.
EQUATOR_RADIUS_M = 6_378_137.0
ECCENTRICITY_SQUARED = 0.00669438
MERIDIAN_RADIUS_M = 6_367_449.146
MERIDIAN_BULGE = 0.002518826


@dataclass(frozen=True)
class Grid:
    space: Space
    cell_size_m: float

    def __post_init__(self) -> None:
        if not self.cell_size_m >= SMALLEST_CELL_M:
            raise WanderError(f"CELL_SIZE_M must be at least {SMALLEST_CELL_M}.")

    def cells(self, x: Floats, y: Floats) -> Ints:
        """The cell of each point. A point on a border belongs to the cell north or east of it."""
        row = self._row(y)
        return _cell(row, self._column(self.space.wrap(x), row))

    def table(self, cells: Ints) -> Table:
        """Each cell's name, row and column, and its square."""
        row, column = cells >> 32, (cells & 0xFFFFFFFF) - 2**31
        names = np.array([f"{r}:{c}" for r, c in zip(row.tolist(), column.tolist())], dtype=object)
        width, origin = self._width(row), -180 * self.space.geographic
        west, east = origin + column * width, origin + (column + 1) * width
        squares = Shapes.rectangles(west, self._south(row), east, self._south(row + 1))
        return Table({"cell": names, "row": row, "col": column}, squares)

    def covering(self, boxes: Boxes) -> Ints:
        """Every cell that any of the boxes reaches into."""
        # A box that ends on a border does not reach into the next cell.
        hair = 1e-6 * self.cell_size_m / self.space.metres_per_unit(boxes.north)[1]
        south = self._row(boxes.south)
        heights = np.maximum(self._row(boxes.north - hair) - south, 0) + 1
        widths = (boxes.east - boxes.west) / self._width(south + heights // 2)
        self._refuse_over((heights * np.maximum(widths, 1)).max(initial=0))
        box, row = np.repeat(np.arange(len(heights)), heights), ranges(south, heights)
        west = self._column(boxes.west[box], row)
        east = np.maximum(self._column(boxes.east[box] - hair, row), west)
        # Overlapping boxes are merged row by row first, so that the work follows the result.
        first, last = _cell(row, west), _cell(row, east)
        order = np.argsort(first)
        first, stop = first[order], np.maximum.accumulate(last[order]) + 1
        first[1:] = np.maximum(first[1:], stop[:-1])
        counts = np.maximum(stop - first, 0)
        self._refuse_over(counts.sum())
        cells = ranges(first, counts)
        if self.space.geographic:
            row = cells >> 32
            cells = _cell(row, ((cells & 0xFFFFFFFF) - 2**31) % np.rint(360 / self._width(row)).astype(np.int64))
        return np.unique(cells)

    def _refuse_over(self, count: float) -> None:
        if count > MAX_CELLS:
            raise WanderError(
                f"This grid needs about {count:,.0f} cells or more, and the limit is {MAX_CELLS:,}. Raise CELL_SIZE_M "
                f"to {1.1 * self.cell_size_m * (count / MAX_CELLS) ** 0.5 + 1:.0f} or more, or cover less ground."
            )

    def _row(self, y: Floats) -> Ints:
        if self.space.geographic:
            latitude = np.radians(np.clip(y, -90, 90))
            y = MERIDIAN_RADIUS_M * (latitude - MERIDIAN_BULGE * np.sin(2 * latitude))
        return np.floor(y / self.cell_size_m).astype(np.int64)

    def _south(self, row: Array) -> Floats:
        north_m: Floats = row * float(self.cell_size_m)
        if not self.space.geographic:
            return north_m
        latitude = along = north_m / MERIDIAN_RADIUS_M
        for _ in range(5):
            latitude = along + MERIDIAN_BULGE * np.sin(2 * latitude)
        return np.clip(np.degrees(latitude), -90, 90)

    def _width(self, row: Ints) -> Floats:
        """A cell's width in each row, in units of x."""
        if not self.space.geographic:
            return np.full(len(row), float(self.cell_size_m))
        rows, index = factorize(row)
        latitude = np.radians(self._south(rows + 0.5))
        radius_m = EQUATOR_RADIUS_M * np.cos(latitude) / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
        fitting = np.maximum(2 * np.pi * radius_m / self.cell_size_m, 1)
        widths: Floats = 360 / np.rint(np.exp(np.rint(np.log(fitting) / COLUMN_STEP) * COLUMN_STEP))
        return widths[index]

    def _column(self, x: Floats, row: Ints) -> Ints:
        return np.floor((x + 180 * self.space.geographic) / self._width(row)).astype(np.int64)


def _cell(row: Ints, column: Ints) -> Ints:
    return (row << 32) + column + 2**31

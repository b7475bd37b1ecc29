"""Trips as sequences of cells."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Ints, changes, offsets_from_starts, range_sums
from ..table import Table
from ..tracks.tracks import Tracks
from .grid import Grid

CLIPPED_SHARE = 0.25  # Of a cell's side.


@dataclass(frozen=True)
class Visits:
    """Each run of a trip's fixes in one cell, in order."""

    trips: Tracks
    grid: Grid
    trip: Ints
    cell: Ints
    first: Ints
    last: Ints

    @cached_property
    def offsets(self) -> Ints:
        return np.searchsorted(self.trip, np.arange(len(self.trips) + 1))

    @cached_property
    def first_visit(self) -> Ints:
        """For each visit, the trip's earliest visit to the same cell."""
        order = np.lexsort((self.cell, self.trip))
        offsets = offsets_from_starts(changes(self.trip[order], self.cell[order]))
        earliest = np.empty_like(order)
        earliest[order] = np.repeat(order[offsets[:-1]], np.diff(offsets))
        return earliest

    @property
    def is_first(self) -> Bools:
        is_first: Bools = self.first_visit == np.arange(len(self.cell))
        return is_first

    def without_clipped(self) -> Visits:
        """Without the cells that a trip only clips. The way through a cell counts half of the steps in and out."""
        step_m = np.append(self.trips.step_m, 0)
        through_m = range_sums(step_m, self.first + 1, self.last + 1) + (step_m[self.first] + step_m[self.last + 1]) / 2
        kept = np.flatnonzero(through_m >= CLIPPED_SHARE * self.grid.cell_size_m)
        offsets = offsets_from_starts(changes(self.trip[kept], self.cell[kept]))
        begin, end = kept[offsets[:-1]], kept[offsets[1:] - 1]
        return Visits(self.trips, self.grid, self.trip[begin], self.cell[begin], self.first[begin], self.last[end])

    def table(self, index: Ints | slice = slice(None)) -> Table:
        cells = self.grid.table(self.cell[index])
        first, last = self.first[index], self.last[index]
        sequence = (np.arange(len(self.cell)) - self.offsets[self.trip] + 1)[index]
        columns = {**self.trips.spans(first, last), **cells.columns, "sequence": sequence, "fixes": last - first + 1}
        return Table(columns, cells.shapes)


def symbolize(trips: Tracks, cell_size_m: float) -> Visits:
    grid = Grid(trips.space, cell_size_m)
    cell = grid.cells(trips.x, trips.y)
    offsets = offsets_from_starts(changes(cell) | trips.starts)
    first = offsets[:-1]
    return Visits(trips, grid, trips.track[first], cell[first], first, offsets[1:] - 1)

"""The Markov model's contexts: how many of a trip's latest cells each earlier trip went through, in that order."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, changes, offsets_from_starts, ranges, reduce_groups
from ..errors import WanderError
from ..progress import Progress, silent
from ..tracks.tracks import Tracks
from ..wandering.grid import Grid

MAX_ORDER = 16
FADING = 0.85  # What a cell counts for, against the one after it.
POINTS_PER_STEP = 64  # Across a longer step, such as a flight, the way is unknown anyway.
MAX_POINTS = 50_000_000
MAX_CROSSINGS = 5_000_000
NEVER = np.iinfo(np.int64).max


class Crossings(NamedTuple):
    """The cells that trips cross, in order, with a point in each."""

    trip: Ints
    cell: Ints
    x: Floats
    y: Floats


class Match(NamedTuple):
    """One value for each earlier trip as it was travelled, then one for each taken backwards."""

    order: Ints  # How many of the latest cells it passed through or next to, without a miss.
    exact: Floats  # The share of them that it passed through, the latest counting most.


def crossings(trips: Tracks, grid: Grid) -> Crossings:
    """Includes the cells between far-apart fixes, so that the sampling rate matters little."""
    counts = np.clip(np.ceil(2 * trips.step_m / grid.cell_size_m), 1, POINTS_PER_STEP).astype(np.int64)
    _refuse_over(int(counts.sum()) - len(counts), MAX_POINTS)
    fix = np.repeat(np.arange(len(counts)), counts)
    back = 1 - ranges(np.ones_like(counts), counts) / counts[fix]
    x, y = (axis[fix] - back * (axis[fix] - axis[fix - 1]) for axis in (trips.unwrapped_x, trips.y))
    trip, cell = trips.track[fix], grid.cells(x, y)
    new = np.flatnonzero(changes(trip, cell))
    return Crossings(trip[new], cell[new], x[new], y[new])


def latest_cells(cells: Ints) -> Ints:
    """The context: distinct cells, the latest first. Jitter across a border therefore adds nothing."""
    backwards = cells[::-1]
    return backwards[np.sort(np.unique(backwards, return_index=True)[1])[:MAX_ORDER]]


class Passes:
    """For each cell, the trips that crossed it or a neighbour, and where on their way they first and last did."""

    def __init__(self, trips: Tracks, grid: Grid, progress: Progress = silent) -> None:
        crossed, self.trips = crossings(trips, grid), len(trips)
        _refuse_over(len(crossed.cell), MAX_CROSSINGS)
        steps = (0.0, -grid.cell_size_m, grid.cell_size_m)
        around: list[Ints] = []
        for east in steps:
            for north in steps:
                progress(len(around) / 18)
                around.append(grid.cells(*grid.space.moved(crossed.x, crossed.y, east, north)))
        cell = np.column_stack(around).ravel()
        order = np.argsort(cell, kind="stable")
        progress(0.8)
        cell, position, own = cell[order], order // len(around), order % len(around) == 0
        offsets = offsets_from_starts(changes(cell, crossed.trip[position]))
        self.first, self.last = position[offsets[:-1]], position[offsets[1:] - 1]
        self.trip, self.through = crossed.trip[self.first], reduce_groups(np.logical_or, own, offsets)
        new = changes(cell[offsets[:-1]])
        self.cells = np.append(cell[offsets[:-1]][new], NEVER)
        self.key = (np.cumsum(new) - 1) * self.trips + self.trip

    def match(self, context: Ints, first: int, stop: int) -> Match:
        """Against the trips from `first` up to `stop`. Nothing that is known of other trips has any effect."""
        index = np.searchsorted(self.cells, context)
        low, high = (np.searchsorted(self.key, index * self.trips + trip) for trip in (first, stop))
        counts = (high - low) * (self.cells[index] == context)
        passes, shape = ranges(low, counts), (len(context), stop - first)
        at = np.repeat(np.arange(len(context)), counts), self.trip[passes] - first
        entered, left, through = np.full(shape, NEVER), np.full(shape, -1), np.zeros(shape, dtype=bool)
        entered[at], left[at], through[at] = self.first[passes], self.last[passes], self.through[passes]
        near = left >= 0
        forwards = entered <= np.minimum.accumulate(np.where(near, left, NEVER))
        backwards = left >= np.maximum.accumulate(np.where(near, entered, -1))
        in_order = np.hstack((near & forwards, near & backwards))
        worth = FADING ** np.arange(len(context))
        exact = (worth[:, None] * (in_order & np.tile(through, 2))).sum(axis=0) / worth.sum()
        return Match(np.logical_and.accumulate(in_order).sum(axis=0), exact)


def _refuse_over(count: int, limit: int) -> None:
    if count > limit:
        raise WanderError(
            f"The trips cross too many cells: about {count:,}, and the limit is {limit:,}. Raise CELL_SIZE_M, or run "
            "fewer people at a time."
        )

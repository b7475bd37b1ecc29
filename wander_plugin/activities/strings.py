"""Trips as strings. Each pass of a trip through a cell is one string, which spells the subcells that it visits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, changes, offsets_from_starts
from ..errors import WanderError
from ..progress import Progress, silent
from ..tracks.boxes import bounding_boxes
from ..tracks.tracks import Tracks
from .geohash import BITS, MAX_LEVEL, SYMBOLS, cell_codes, cell_name, cell_size, divisions, grid_position

LAST_COARSE_LEVEL = 4  # Down to this level, strings are thinned and learnt with RPNI.
COARSE_INTERVAL_S = 60
BORDER_SHARE = 0.25  # A trip has changed cell once it is this share of a cell past the border.
CELLS_PER_TRIP = 6
MAX_CELLS = 200_000
GPS_CELL_M = 50  # In smaller cells, one route gives other strings every day.


class Pass(NamedTuple):
    cell: str  # A geohash; empty for the whole Earth.
    string: str
    terminal: bool  # Whether the trip begins or ends in this pass.


Passes = list[Pass]  # One trip's, from coarse to fine and then in order of time.


def choose_finest_level(trips: Tracks) -> int:
    """The first level at which three trips in four span several cells, but not finer than GPS can bear."""
    boxes = bounding_boxes(trips)
    short_m, usual_m = np.percentile(np.hypot(*trips.space.offset_m(*boxes)), (25, 50))
    across, up = trips.space.metres_per_unit(np.asarray(np.median(boxes.south)))
    sizes = (cell_size(trips.space, level) for level in range(MAX_LEVEL + 1))
    side_m = [np.sqrt(width * across * height * up) for width, height in sizes]
    for level in range(1, MAX_LEVEL):
        noisy_below = trips.space.geographic and side_m[level + 1] < GPS_CELL_M
        if short_m >= CELLS_PER_TRIP * side_m[level] or (noisy_below and usual_m >= 2 * side_m[level]):
            return level
    return MAX_LEVEL


def refuse_too_fine(trips: Tracks, level: int) -> None:
    """For a level that the user chose."""
    column, row = (each.astype(np.int64) for each in grid_position(trips.space, trips.x, trips.y, level))
    cells = len(np.unique(column * divisions(level)[1] + row))
    if cells > MAX_CELLS and level > choose_finest_level(trips):
        raise WanderError(
            f"At FINEST_LEVEL {level} the trips cross {cells:,} cells, and the limit is {MAX_CELLS:,}. "
            "Lower it, or set it to 0 to have it chosen."
        )


def encode_trips(trips: Tracks, finest_level: int, progress: Progress = silent) -> list[Passes]:
    """Repeated symbols are written once, so that a string depends on the way and not on the speed."""
    encoded: list[Passes] = [[] for _ in range(len(trips))]
    position = grid_position(trips.space, trips.unwrapped_x, trips.y, finest_level)
    column, row = (_steady_cells(each, trips) for each in position)
    entering = changes(trips.track, column, row)
    codes = cell_codes(column[entering], row[entering], finest_level)
    sampled = changes(trips.track, (trips.time - trips.time[trips.first][trips.track]) // COARSE_INTERVAL_S)
    sampled[trips.last] = True
    thinned = (np.cumsum(entering) - 1)[sampled]
    for level in range(1, finest_level + 1):
        kept = thinned if level <= LAST_COARSE_LEVEL else slice(None)
        trip, cell = trips.track[entering][kept], codes[kept] >> (BITS * (finest_level - level))
        moved = changes(trip, cell)
        trip, cell = trip[moved], cell[moved]
        text = "".join(np.array(list(SYMBOLS))[cell % len(SYMBOLS)].tolist())
        offsets, starts = offsets_from_starts(changes(trip, cell >> BITS)), np.append(changes(trip), True)
        parents, parent = np.unique(cell[offsets[:-1]] >> BITS, return_inverse=True)
        names = [cell_name(code, level - 1) for code in parents.tolist()]
        first, stop = offsets[:-1], offsets[1:]
        columns = trip[first], parent, first, stop, starts[first], starts[stop]
        for owner, name, begin, end, opens, closes in zip(*(each.tolist() for each in columns)):
            if opens:
                progress((level - 1 + owner / len(trips)) / finest_level)
            encoded[owner].append(Pass(names[name], text[begin:end], opens or closes))
    return encoded


def trip_ends(passes: Passes) -> tuple[str, str]:
    """The finest cells in which a trip begins and ends."""
    last = passes[-1]
    first = next(each for each in passes if len(each.cell) == len(last.cell))
    return first.cell + first.string[0], last.cell + last.string[-1]


def _steady_cells(position: Floats, trips: Tracks) -> Ints:
    """The column or row of each fix. One near a border counts on the side where the trip was last clear of it."""
    cell, border = np.floor(position).astype(np.int64), np.rint(position).astype(np.int64)
    clear: Bools = np.abs(position - border) >= BORDER_SHARE
    fixes = np.arange(len(cell))
    before = np.maximum.accumulate(np.where(clear, fixes, -1))
    after = np.minimum.accumulate(np.where(clear, fixes, len(cell))[::-1])[::-1]
    # A trip that begins on a border takes the side to which it leaves.
    first, last = trips.first[trips.track], trips.last[trips.track]
    guide = np.where(before >= first, before, np.where(after <= last, after, first))
    return np.where(clear, cell, np.clip(cell[guide], border - 1, border))

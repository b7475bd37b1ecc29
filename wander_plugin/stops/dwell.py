"""How long each person spent in each cell."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, changes, factorize, offsets_from_starts
from ..progress import Progress, silent
from ..tracks.tracks import Tracks
from ..tracks.zones import DAY_S
from ..wandering.grid import Grid

LONGEST_SILENCE_S = DAY_S  # After longer, being back at the same spot says nothing of the time between.
BATCH_FIXES = 1_000_000


@dataclass(frozen=True)
class DwellGrid:
    """One row for each owner's cell that has any time, in order of owner."""

    grid: Grid
    owner: Ints  # The person, or 0 where all share one grid.
    cell: Ints
    dwell_s: Floats
    rest_s: Floats  # The part of it spent in stays.


def counted_s(tracks: Tracks, resting: Bools, gap_s: float) -> Floats:
    """Each step's seconds, or 0 where the person's whereabouts during it are unknown."""
    return np.where(tracks.step_s <= np.where(resting, max(LONGEST_SILENCE_S, gap_s), gap_s), tracks.step_s, 0)


def dwell_grid(
    tracks: Tracks, grid: Grid, step_s: Floats, resting: Bools, *, shared: bool, progress: Progress = silent
) -> DwellGrid:
    """Half of each step's time goes to the cell at either end. `resting` marks the steps within stays."""
    cell = np.empty(len(step_s), dtype=np.int64)
    for start in range(0, len(cell), BATCH_FIXES):
        progress(start / len(cell))
        rows = slice(start, start + BATCH_FIXES)
        cell[rows] = grid.cells(tracks.x[rows], tracks.y[rows])
    heads = offsets_from_starts(changes(cell) | tracks.starts)[:-1]
    cells, code = factorize(cell[heads])
    owner = np.zeros(len(heads), dtype=np.int64) if shared else tracks.person[tracks.track[heads]]
    keys, row = factorize(owner * len(cells) + code)

    def total(seconds: Floats) -> Floats:
        if not len(heads):
            return seconds
        return np.bincount(row, np.add.reduceat((seconds + np.roll(seconds, -1)) / 2, heads))

    dwell_s, rest_s = total(step_s), total(step_s * resting)
    used = dwell_s > 0
    owner, code = np.divmod(keys[used], max(len(cells), 1))
    return DwellGrid(grid, owner, cells[code], dwell_s[used], rest_s[used])

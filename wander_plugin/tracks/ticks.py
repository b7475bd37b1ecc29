"""Tracks averaged over short intervals: less noise, fewer points, and the same for any faster sampling rate."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes, differences, offsets_from_starts, owners, ranges, ratio
from .space import Space
from .tracks import Tracks


@dataclass(frozen=True)
class Points:
    """Points in order, cut into tracks by `offsets`. Each carries the step that ends at it. x is unwrapped."""

    space: Space
    offsets: Ints
    time: Floats
    x: Floats
    y: Floats

    @cached_property
    def track(self) -> Ints:
        return owners(self.offsets)

    @cached_property
    def starts(self) -> Bools:
        return changes(self.track)

    @cached_property
    def step_s(self) -> Floats:
        return differences(self.time, self.offsets)

    @cached_property
    def step(self) -> Array:
        """Metres east + 1j * metres north."""
        across, up = self.space.metres_per_unit(self.y)
        step = np.empty(len(self.time), dtype=complex)
        step.real, step.imag = differences(self.x, self.offsets) * across, differences(self.y, self.offsets) * up
        return step

    @cached_property
    def step_m(self) -> Floats:
        return np.abs(self.step)

    @cached_property
    def speed_mps(self) -> Floats:
        return ratio(self.step_m, self.step_s, 0)

    @cached_property
    def place(self) -> Array:
        """The steps added up: positions that can be compared within a track."""
        return np.cumsum(self.step)

    def chord_m(self, first: Ints, last: Ints) -> Floats:
        return np.abs(self.place[last] - self.place[first])

    def shifted(self, points: Ints, by: int) -> Ints:
        """The points this many further on, or the end of their track."""
        if by < 0:
            return np.maximum(points + by, self.offsets[self.track[points]])
        return np.minimum(points + by, self.offsets[1:][self.track[points]] - 1)

    def windows(self, size: int, hop: int, widest_m: float, tracks: Bools | bool = True) -> tuple[Ints, Array]:
        """Runs of `size` points, `hop` apart in these tracks, within a root mean square distance of their centre.

        Gives the first point of each, and a column of its places, measured from that centre.
        """
        counts = np.maximum((np.diff(self.offsets) - size) // hop + 1, 0) * tracks
        first = np.repeat(self.offsets[:-1], counts) + hop * ranges(0 * counts, counts)
        first = first[self.chord_m(first, first + size - 1) < 3 * widest_m]
        away = self.place[first + np.arange(size)[:, None]]
        away -= away.mean(axis=0)
        narrow = (away.real**2 + away.imag**2).mean(axis=0) <= widest_m**2
        return first[narrow], away[:, narrow]


@dataclass(frozen=True)
class Ticks(Points):
    """The mean time and position of a track's fixes in each interval that has any."""

    fixes: Ints  # Cuts the tracks' fixes into ticks.


def average_ticks(tracks: Tracks | Ticks, interval_s: float) -> Ticks:
    """Ticks of fixes, or longer ticks of ticks."""
    fixes = offsets_from_starts(changes(np.floor(tracks.time / interval_s)) | tracks.starts)
    tick, counts = owners(fixes), np.diff(fixes)
    columns = tracks.time, tracks.unwrapped_x if isinstance(tracks, Tracks) else tracks.x, tracks.y
    time, x, y = (np.bincount(tick, column, len(counts)) / counts for column in columns)
    return Ticks(tracks.space, np.searchsorted(fixes, tracks.offsets), time, x, y, fixes)

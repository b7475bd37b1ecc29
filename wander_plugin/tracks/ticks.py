"""Tracks averaged over short intervals: less noise, fewer points, and the same for any faster sampling rate."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, changes, differences, group_means, offsets_from_starts, owners
from .space import Space
from .tracks import Tracks


@dataclass(frozen=True)
class Ticks:
    """The mean time and position of a track's fixes in each interval that has any. x is unwrapped."""

    space: Space
    offsets: Ints  # Cuts the ticks into tracks.
    fixes: Ints  # Cuts the tracks' fixes into ticks.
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
    def step(self) -> tuple[Floats, Floats]:
        """Metres east and north from the tick before."""
        across, up = self.space.metres_per_unit(self.y)
        return differences(self.x, self.offsets) * across, differences(self.y, self.offsets) * up

    @cached_property
    def step_m(self) -> Floats:
        east, north = self.step
        return np.sqrt(east * east + north * north)

    @cached_property
    def speed_mps(self) -> Floats:
        return self.step_m / np.maximum(self.step_s, 1e-3)


def average_ticks(tracks: Tracks, interval_s: float) -> Ticks:
    fixes = offsets_from_starts(changes(np.floor(tracks.time / interval_s)) | tracks.starts)
    time, x, y = (group_means(column, fixes) for column in (tracks.time, tracks.unwrapped_x, tracks.y))
    return Ticks(tracks.space, np.searchsorted(fixes, tracks.offsets), fixes, time, x, y)

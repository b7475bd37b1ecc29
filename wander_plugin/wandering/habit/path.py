"""Trips as calm paths with a point every few steps, so that noise, pace and sampling rate matter little."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats, Ints, changes, dot, offsets_from_starts
from ...tracks.settings import Scale
from ...tracks.ticks import Points

FILLED = 1.15  # Ground counts as covered up to this many times the fastest speed that is judged.


@dataclass(frozen=True)
class Path(Points):
    """Each track is a trip."""

    scale: Scale
    seen: Bools  # False for a step across a signal gap.

    @cached_property
    def along_m(self) -> Floats:
        return np.cumsum(self.step_m)

    @cached_property
    def judged(self) -> Bools:
        """The steps that can be evidence."""
        return self.seen & (self.speed_mps <= self.scale.fastest_mps) & ~self.starts

    @cached_property
    def ground(self) -> Ints:
        """The points that stand for ground covered."""
        return np.flatnonzero(self.speed_mps <= FILLED * self.scale.fastest_mps)

    def heading(self, points: Ints) -> Floats:
        """In turns, anticlockwise from east."""
        step, after = self.step[points], self.step[np.minimum(points + 1, len(self.time) - 1)]
        return np.angle(step + after * (dot(step, after) > 0)) / (2 * np.pi)

    def length_m(self, first: Ints, last: Ints) -> Floats:
        return self.along_m[last] - self.along_m[first]

    def chains(self, points: Ints, bridged_m: float) -> Ints:
        """The offsets that cut these points wherever a trip ends, or the next is more than `bridged_m` further on."""
        apart = changes(self.track[points])
        apart[1:] |= np.diff(self.along_m[points]) > bridged_m
        return offsets_from_starts(apart)

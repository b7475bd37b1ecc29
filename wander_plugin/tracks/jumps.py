"""Finds fixes that a person cannot have been at, and only those."""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, Ints, covered, ranges
from .settings import CleanSettings
from .tracks import Tracks

# Setting off and turning back takes time: the speed that it allows starts at a run and grows with the interval.
SPRINT_MPS = 5.0
SPEED_GAIN_MPS2 = 0.25
ABRUPT = 3.0  # A jump is this many times faster than the travel beside it.
LONGEST_EXCURSION = 5  # Fixes.
AIRLINER_MPS = 350.0
SILENCE_S = 300.0  # After this long without a fix, a receiver starts afresh.
NEAR = 4 * LONGEST_EXCURSION  # Fixes. Nothing further away bears on whether a fix is a jump.
PASSES = 8  # Removing one jump can lay bare another; noise without end must not take time without end.


def remove_jumps(tracks: Tracks, settings: CleanSettings, near: Ints | None = None) -> tuple[Tracks, Ints]:
    """The tracks without spikes, short excursions and bad first or last fixes, and the input rows that went.

    Sustained fast travel, such as a train or a flight, stays. `near` limits the search to around these fixes.
    """
    removed = [tracks.row[:0]]
    for _ in range(PASSES):
        bad = _Jumps(tracks, settings, near).bad_fixes()
        if not len(bad):
            break
        wanted = np.ones(len(tracks.time), dtype=bool)
        wanted[bad] = False
        removed.append(tracks.row[~wanted])
        tracks, near = tracks.keep(wanted), bad - np.arange(len(bad))
    return tracks, np.concatenate(removed)


def impossible_steps(tracks: Tracks) -> Bools:
    """Steps faster than any travel. No trip runs across one."""
    return tracks.step_m > AIRLINER_MPS * np.maximum(tracks.step_s, 1)


class _Jumps:
    """The suspiciously fast steps. A step is known by the fix that it ends at."""

    def __init__(self, tracks: Tracks, settings: CleanSettings, near: Ints | None) -> None:
        self.tracks, count = tracks, len(tracks.time)
        is_long = tracks.step_m > settings.min_jump_m
        if near is not None:
            is_long &= covered(count, np.maximum(near - NEAR, 0), np.minimum(near + NEAR, count - 1))
        long = np.flatnonzero(is_long)
        limit = np.minimum(SPRINT_MPS + SPEED_GAIN_MPS2 * tracks.step_s[long], settings.max_speed_mps)
        self.steps = long[tracks.step_m[long] > limit * tracks.step_s[long]]
        self.speed = tracks.step_m[self.steps] / tracks.step_s[self.steps]
        self.before, self.after = (self._speed_beside(self.steps + side) for side in (-1, 1))
        # Nearly all fast steps are a vehicle's, between others as fast.
        self.sudden_start, self.sudden_end = (
            np.flatnonzero(~(ABRUPT * beside > self.speed)) for beside in (self.before, self.after)
        )

    def bad_fixes(self) -> Ints:
        bad = np.zeros(len(self.tracks.time), dtype=bool)
        for fixes in range(1, LONGEST_EXCURSION + 1):
            out = self._excursions(fixes)
            # The way back from one spike and the way out to the next are no excursion.
            out = out[~bad[out - 1] & ~bad[out + fixes] & ~bad[out] & ~bad[out + fixes - 1]]
            bad[ranges(out, np.full(len(out), fixes))] = True
        spikes = bad.copy()
        for direction, sudden in ((-1, self.sudden_end), (1, self.sudden_start)):
            free = sudden[~spikes[self.steps[sudden] - 1] & ~spikes[self.steps[sudden]]]
            bad[self._strays(self.steps[free], self.speed[free], direction)] = True
        return np.flatnonzero(bad)

    def _speed_beside(self, steps: Ints) -> Floats:
        """NaN where there is no such step, or it spans a silence."""
        steps = np.where(steps < len(self.tracks.time), steps, 0)
        seconds = self.tracks.step_s[steps]
        return self.tracks.step_m[steps] / np.where((seconds > 0) & (seconds <= SILENCE_S), seconds, np.nan)

    def _excursions(self, fixes: int) -> Ints:
        """Steps that jump away, to jump back after this many fixes."""
        tracks = self.tracks
        out = np.union1d(self.steps[self.sudden_start], self.steps[self.sudden_end] - fixes)
        away, home = (np.minimum(np.searchsorted(self.steps, out + by), len(self.steps) - 1) for by in (0, fixes))
        paired = (self.steps[away] == out) & (self.steps[home] == out + fixes)
        speed = np.minimum(self.speed[away], self.speed[home])
        out = out[paired & ~(ABRUPT * np.fmin(self.before[away], self.after[home]) > speed)]
        back = out + fixes
        returns = 2 * tracks.distance_m(out - 1, back) < np.minimum(tracks.step_m[out], tracks.step_m[back])
        out = out[returns & (tracks.track[out] == tracks.track[back])]
        # Between two spikes lies a good fix that looks like a third.
        return out[~(np.isin(out - fixes, out) & np.isin(out + fixes, out))]

    def _strays(self, steps: Ints, speed: Floats, direction: int) -> Ints:
        """The few fixes between a jump and the start (-1) or end (1) of a recording that is otherwise calm."""
        inward = np.fmax(
            self._speed_beside(steps - direction), self._speed_beside(np.maximum(steps - 2 * direction, 0))
        )
        abrupt = (ABRUPT * inward < speed) & ~np.isnan(self._speed_beside(steps - direction))
        steps, speed = steps[abrupt], speed[abrupt]
        found = []
        for fixes in range(1, LONGEST_EXCURSION + 1):
            outward = self._speed_beside(steps + direction * fixes)
            ends = steps[np.isnan(outward)]
            # Which side is the stray one? The shorter.
            other = np.clip(ends - direction * fixes, 0, len(self.tracks.time) - 1)
            own = (other == ends - direction * fixes) & (self.tracks.track[other] == self.tracks.track[ends])
            ends = ends[own & ~np.isnan(self._speed_beside(other))]
            found.append(ranges(ends if direction == 1 else ends - fixes, np.full(len(ends), fixes)))
            calm = ABRUPT * outward < speed
            steps, speed = steps[calm], speed[calm]
        return np.concatenate(found)

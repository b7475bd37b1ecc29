"""Tells real movement within a small area from a receiver's jitter."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Bools, Floats, covered, dot, range_sums, ratio, runs
from .settings import Scale
from .ticks import Ticks, average_ticks
from .tracks import Tracks

QUICK_TICKS, SLOW_TICKS = (
    2,
    6,
)  # Averages over few ticks keep quick turns; over many, a slow walker shows through noise.
REACH = 8  # Averages on each side of the one that is judged.
HALT_TICKS = 11
MIN_PERSISTENCE = 0.35
MAX_UNEVENNESS = 0.5
LINE_STEPS = (7, 9)  # This many of that many steps are long and keep to the line of the one before.
LINE_SINE = 0.3
RHYTHM_WINDOW = 32  # Averages. It holds three rounds at least, because jitter can fake two.
MIN_RHYTHM = 0.5
SWING = (0.3, 3.0)  # Tolerances from the centre.
BLOB_WINDOWS = (24, 8, 6)  # Ticks: one length where fixes are frequent, and two where they are rare.
RARE_TICKS = 2.5
BLOB_RADIUS = (1.1, 2.75)  # Tolerances: the widest blob at a pace as even as a walker's, and as uneven as jitter's.
BLOB_UNEVENNESS = (0.33, 0.58)
BLOB_ROUNDNESS = 0.35
BLOB_PERSISTENCE = 0.3
BLOB_ADVANCE = 1.3  # Radii between the centres of its two halves.


def steadily_moving(tracks: Tracks, scale: Scale = Scale()) -> Bools:
    """Whether each fix is part of minutes of travel at an even pace, or in a rhythm."""
    quick = average_ticks(tracks, QUICK_TICKS * scale.tick_s)
    slow = average_ticks(quick, SLOW_TICKS * scale.tick_s)
    moving = np.repeat(_steady(slow, scale) | _rhythmic(slow, scale) | _to_and_fro(slow, scale), np.diff(slow.fixes))
    return np.repeat(moving | _steady(quick, scale) | _rhythmic(quick, scale), np.diff(quick.fixes))


def resting(ticks: Ticks, interval_s: Floats, scale: Scale) -> Bools:
    """Whether each tick is inside a small round blob that leads nowhere. `interval_s` is each track's usual one."""
    rest = np.zeros(len(ticks.time), dtype=bool)
    rare = interval_s >= RARE_TICKS * scale.tick_s
    for size, suited in zip(BLOB_WINDOWS, (~rare, rare, rare)):
        if suited.any():
            first, away = ticks.windows(size, max(size // 8, 1), BLOB_RADIUS[1] * scale.tolerance_m, suited)
            first = first[_is_blob(away, scale)]
            rest |= covered(len(rest), first + 1, first + size - 2)
    for count in (QUICK_TICKS, SLOW_TICKS) if rest.any() else ():
        longer = average_ticks(ticks, count * scale.tick_s)
        rest &= ~np.repeat(_rhythmic(longer, scale), np.diff(longer.fixes))
    return rest


def _steady(ticks: Ticks, scale: Scale) -> Bools:
    """Each step goes on where the last one led."""
    index = np.arange(len(ticks.time))
    first = np.maximum(index - REACH, ticks.offsets[ticks.track] + 1)
    stop = ticks.shifted(index, REACH) + 1
    weight = ratio(np.ones(1), stop - first, 0)

    def mean(values: Floats) -> Floats:
        running = np.concatenate(([0], np.cumsum(values)))
        means: Floats = (running[stop] - running[first]) * weight
        return means

    speed = np.minimum(ticks.speed_mps, 50)
    velocity = ticks.step * ratio(speed, ticks.step_m, 0)
    pace, energy = mean(speed), mean(speed * speed)
    onward = mean(dot(velocity, np.roll(velocity, 1))) >= MIN_PERSISTENCE * energy
    steady = (pace >= scale.slowest_mps) & onward & (energy <= (1 + MAX_UNEVENNESS**2) * pace**2)
    begin, end = runs(steady, ticks.starts)
    lasting = end - begin >= REACH
    return covered(len(index), begin[lasting], end[lasting]) & ~_halted(ticks, scale)


def _halted(ticks: Ticks, scale: Scale) -> Bools:
    """A halt is too few steps to make a long walk uneven, and a silent one is a single step."""
    begin, end = runs((ticks.speed_mps < scale.slowest_mps) & ~ticks.starts)
    lasting = ticks.time[end] - ticks.time[begin - 1] >= HALT_TICKS * scale.tick_s
    return covered(len(ticks.time), ticks.shifted(begin[lasting], -2), ticks.shifted(end[lasting], 1))


def _to_and_fro(ticks: Ticks, scale: Scale) -> Bools:
    """Long steps along one line: all that rare fixes show of pacing."""
    sine = ratio(np.abs((ticks.step * np.roll(ticks.step, 1).conj()).imag), ticks.step_m * np.roll(ticks.step_m, 1), 1)
    kept = (sine <= LINE_SINE) & (ticks.step_m >= scale.tolerance_m) & (ticks.speed_mps >= scale.slowest_mps)
    first = np.flatnonzero(kept)
    last = ticks.shifted(first, LINE_STEPS[1] - 1)
    enough = (range_sums(kept, first, last + 1) >= LINE_STEPS[0]) & kept[last]
    enough &= ticks.chord_m(first, last) < range_sums(ticks.step_m, first + 1, last + 1) / 2
    return covered(len(kept), first[enough], last[enough])


def _rhythmic(ticks: Ticks, scale: Scale) -> Bools:
    """The track is across from where it was half a round ago, and back after a whole one."""
    size = RHYTHM_WINDOW
    first, away = ticks.windows(size, size // 4, SWING[1] * scale.tolerance_m)
    spread = dot(away, away).mean(axis=0)
    swinging = spread > (SWING[0] * scale.tolerance_m) ** 2
    first, away, spread = first[swinging], away[:, swinging], spread[swinging]
    likeness = [dot(away[lag:], away[: size - lag]).mean(axis=0) / spread for lag in range(size // 3 + 2)]
    found = np.zeros(len(first), dtype=bool)
    for lag in range(3, len(likeness)):
        across = np.minimum(likeness[lag // 2], likeness[(lag + 1) // 2])
        found |= (likeness[lag] >= MIN_RHYTHM) & (across <= -MIN_RHYTHM)
    return covered(len(ticks.time), first[found], first[found] + size - 1)


def _is_blob(away: Array, scale: Scale) -> Bools:
    size = len(away)
    spread = dot(away, away).mean(axis=0)
    stretched = ratio(np.abs((away * away).mean(axis=0)), spread, 0)
    blob: Bools = 1 - stretched >= BLOB_ROUNDNESS**2 * (1 + stretched)
    blob &= np.abs(2 * away[: size // 2].mean(axis=0)) ** 2 <= BLOB_ADVANCE**2 * spread
    step_m = np.abs(np.diff(away[:, blob], axis=0))
    radius = np.interp(ratio(step_m.std(axis=0), step_m.mean(axis=0), 1), BLOB_UNEVENNESS, BLOB_RADIUS)
    blob[blob] = spread[blob] <= (radius * scale.tolerance_m) ** 2
    for lag in (1, 2, 4)[: 1 + size // 12]:
        steps = away[lag:, blob] - away[:-lag, blob]
        blob[blob] = dot(steps[lag:], steps[:-lag]).mean(axis=0) <= BLOB_PERSISTENCE * dot(steps, steps).mean(axis=0)
    return blob

"""From fixes to a path: rests are left out, noise is averaged away, and points are set at even distances."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import (
    Bools,
    Floats,
    Ints,
    differences,
    group_argmax,
    group_medians,
    offsets_from_counts,
    owners,
    range_sums,
    ranges,
    ratio,
)
from ...tracks.motion import resting
from ...tracks.settings import Scale
from ...tracks.ticks import Points, average_ticks
from ...tracks.tracks import Tracks
from .path import FILLED, Path

LONG_GAP = (4, 8)  # A step is a signal gap if it is longer than this many usual intervals, and this many ticks;
WIDE_GAP = (2.5, 3, 4)  # or than these, and it covers this many tolerances.
NEIGHBOUR_TICKS = 13  # Ticks further apart than this, from the one before to the one after, are not averaged.
PACE_REACH = 6  # Ticks on each side over which the pace is judged.
MOST_NOISE = 0.6  # Tolerances. More than this is the shape of the trip.
SMOOTHING = 1.5  # The averaging is this many times as wide as the noise.
MOST_PASSES = 16
LONGEST_WAIT = 24  # Ticks. A point is set after this many even if the person has not moved.
MOST_PIECES = 60  # A step that needs more points than this says nothing of the way taken.


def calm_path(trips: Tracks, scale: Scale) -> Path:
    ticks = average_ticks(trips, scale.tick_s)
    interval_s = group_medians(ticks.step_s, ticks.offsets)
    moving = np.flatnonzero(~resting(ticks, interval_s, scale.at_rest))
    gaps = np.cumsum(_gaps(ticks, interval_s, scale))[moving]
    calm = _smoothed(_only(ticks, moving), scale)
    kept = _with_turns(calm, _strides(calm, scale.stride_m), scale.stride_m)
    return _filled(_only(calm, kept), np.diff(gaps[kept], prepend=0) == 0, scale)


def _only(points: Points, kept: Ints) -> Points:
    return Points(
        points.space, np.searchsorted(kept, points.offsets), points.time[kept], points.x[kept], points.y[kept]
    )


def _gaps(ticks: Points, interval_s: Floats, scale: Scale) -> Bools:
    long_s, wide_s = (np.maximum(gap[0] * interval_s, gap[1] * scale.tick_s) for gap in (LONG_GAP, WIDE_GAP))
    wide = ticks.step_m > WIDE_GAP[2] * scale.tolerance_m
    gaps: Bools = ticks.step_s > np.where(wide, wide_s[ticks.track], long_s[ticks.track])
    return gaps


def _smoothed(ticks: Points, scale: Scale) -> Points:
    """Averages over about as many metres of the way as the trip's noise is wide. Clean corners stay sharp."""
    step, step_s = ticks.step, ticks.step_s
    next_step, next_s = np.roll(step, -1), np.roll(step_s, -1)
    inner = (step_s > 0) & (next_s > 0) & (step_s + next_s <= NEIGHBOUR_TICKS * scale.tick_s)
    forward = ratio(step_s, step_s + next_s, 0)
    aside_m = np.abs(step * (1 - forward) - next_step * forward) * inner
    # For white noise, the median distance from the line between neighbours is 1.44 standard deviations.
    noise_m = np.minimum(group_medians(aside_m, ticks.offsets) / 1.44, MOST_NOISE * scale.tolerance_m)[ticks.track]
    # The true step shows over several ticks; at quick turns, in what is left of a step's length without the noise.
    index = np.arange(len(step))
    first, stop = ticks.shifted(index, -PACE_REACH), ticks.shifted(index, PACE_REACH) + 1
    advance_m = range_sums(ticks.chord_m(ticks.shifted(index, -2), ticks.shifted(index, 2)) / 4, first, stop)
    energy = range_sums(np.minimum(ticks.step_m, 10 * scale.tolerance_m) ** 2, first, stop) / (stop - first)
    true_step2 = np.maximum((advance_m / (stop - first)) ** 2, energy - 8 * noise_m**2)
    passes = np.minimum(2 * ratio((SMOOTHING * noise_m) ** 2, true_step2, 0), MOST_PASSES) * inner
    x, y = ticks.x.copy(), ticks.y.copy()
    rough = np.flatnonzero(passes > 0.1)
    while len(rough):
        pull, weight = np.minimum(passes[rough], 1) / 2, forward[rough]
        for values in (x, y):
            values[rough] += pull * (values[rough - 1] * (1 - weight) + values[rough + 1] * weight - values[rough])
        passes[rough] -= 1
        rough = rough[passes[rough] > 0.1]
    return replace(ticks, x=x, y=y)


def _strides(ticks: Points, stride_m: float) -> Ints:
    """From each trip's start, the next tick that is a stride away, and so on. Standing still adds no length."""
    count = len(ticks.time)
    ends = np.roll(ticks.starts, -1)
    following = np.arange(1, count + 1)
    waiting = np.flatnonzero(~ends[:-1] & ~ends[1:] & (ticks.step_m[1:] < stride_m))
    for ahead in range(2, LONGEST_WAIT + 1):
        following[waiting] = there = waiting + ahead
        waiting = waiting[(ticks.chord_m(waiting, there) < stride_m) & ~ends[there]]
    # No stride passes over these, so every chain meets them: the chains between are short.
    passed_over = np.zeros(count, dtype=bool)
    passed_over[1:] = np.maximum.accumulate(following)[:-1] > np.arange(1, count)
    following = np.append(np.where(np.append(passed_over, False)[following], following, count), count)
    # Each round doubles the part of every chain that is known.
    kept = ~passed_over
    heads = np.flatnonzero(kept & (following[:-1] < count))
    while len(heads):
        reached = following[heads]
        kept[reached] = True
        following = following[following]
        heads = np.concatenate((heads, reached))
        heads = heads[following[heads] < count]
    return np.flatnonzero(kept)


def _with_turns(ticks: Points, kept: Ints, stride_m: float) -> Ints:
    """Adds the tick at which the person turned back within a stride."""
    long = np.flatnonzero(np.diff(kept) > 1)
    first, last = kept[long], kept[long + 1]
    inner, offsets = ranges(first + 1, last - first - 1), offsets_from_counts(last - first - 1)
    stride = owners(offsets)
    way_m = ticks.chord_m(first[stride], inner) + ticks.chord_m(inner, last[stride])
    furthest = group_argmax(way_m, offsets)
    turned = way_m[furthest] > ticks.chord_m(first, last) + stride_m / 2
    return np.insert(kept, long[turned] + 1, inner[furthest[turned]])


def _filled(rough: Points, seen: Bools, scale: Scale) -> Path:
    """Puts points into long steps."""
    pieces = np.rint(rough.step_m / (1.25 * scale.stride_m)).astype(np.int64)
    seen = seen & (pieces <= MOST_PIECES)
    pieces = np.where(seen & (rough.speed_mps <= FILLED * scale.fastest_mps), np.maximum(pieces, 1), 1)
    end = np.repeat(np.arange(len(pieces)), pieces)
    back = ranges(1 - pieces, pieces) / pieces[end]
    time, x, y = (each[end] + back * differences(each, rough.offsets)[end] for each in (rough.time, rough.x, rough.y))
    return Path(rough.space, np.searchsorted(end, rough.offsets), time, x, y, scale, seen[end])

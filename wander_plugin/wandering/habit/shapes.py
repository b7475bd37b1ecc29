"""What the shape of a stretch says about its purpose."""

from __future__ import annotations

import numpy as np

from ...arrays import Bools, Floats, group_argmax, ramp, range_sums, ratio, reduce_groups
from .stretches import Stretches

SLIGHT_TURN = 0.09  # Of a full turn. Noise and the bends of a street stay below it.
TURN_POINTS = 48  # Turns count together if they lie within this many points.
PACE_SPREAD = (0.6, 0.35)  # Of the logarithm of speed around a turn: from jitter to walking.
STILL_MPS = 1.0
STOP_TICKS = (12, 24)
RETRACED = (0.1, 0.06)  # Distance between the way out and the way back, over the length. A circle has 0.2.
ROUND_TRIP = 0.25  # It ends within this share of its greatest distance from the start.


def turn_angles(stretches: Stretches) -> Floats:
    """The change of course at each point, in turns, over two steps either way."""
    path, points = stretches.path, stretches.points
    here = path.place[points]
    before, after = here - path.place[path.shifted(points, -2)], path.place[path.shifted(points, 2)] - here
    angles: Floats = np.abs(np.angle(after * before.conj())) / (2 * np.pi) * path.judged[points]
    return angles


def turning(stretches: Stretches) -> Floats:
    """About how many full turns the sharp turns add up to, where they are thickest. Darting ones do not count."""
    path, points = stretches.path, stretches.points
    turn = np.maximum(turn_angles(stretches) - SLIGHT_TURN, 0)
    sharp = np.flatnonzero(turn)
    speeds = np.array([path.speed_mps[path.shifted(points[sharp], by)] for by in range(-4, 5)])
    # Each corner shows at several points; the factor gives a right angle its quarter turn.
    turn[sharp] *= 0.76 * ramp(np.log(np.maximum(speeds, 0.01)).std(axis=0), PACE_SPREAD)
    first = np.arange(len(points))
    stop = np.minimum(first + TURN_POINTS, stretches.offsets[1:][stretches.stretch])
    return reduce_groups(np.maximum, range_sums(turn, first, stop), stretches.offsets)


def stops_midway(stretches: Stretches) -> Floats:
    """From 0 to 1: whether the person stood still, or was indoors, in its middle half, as on an errand."""
    path, points, stretch = stretches.path, stretches.points, stretches.stretch
    midway = np.abs(ratio(path.length_m(stretches.first[stretch], points), stretches.length_m[stretch]) - 0.5) < 0.25
    idle = (path.speed_mps[points] < min(path.scale.slowest_mps, STILL_MPS)) | ~path.seen[points]
    return ramp(stretches.total(path.step_s[points] * (idle & midway)) / path.scale.tick_s, STOP_TICKS)


def there_and_back(stretches: Stretches) -> Floats:
    """From 0 to 1: whether its second half retraces its first."""
    path, points = stretches.path, stretches.points
    first, last = stretches.first[stretches.stretch], stretches.last[stretches.stretch]
    opposite = np.clip(np.searchsorted(path.along_m, path.along_m[last] - path.length_m(first, points)), first, last)
    return ramp(ratio(stretches.mean(path.chord_m(points, opposite)), stretches.length_m, 1), RETRACED)


def holds_destination(stretches: Stretches) -> Bools:
    """Whether it holds the far end of a round trip, which is what the trip was for."""
    path = stretches.path
    out_m = np.abs(path.place - path.place[path.offsets[:-1]][path.track])
    far = group_argmax(out_m, path.offsets)[stretches.trip]
    returns = out_m[path.offsets[1:] - 1][stretches.trip] < ROUND_TRIP * out_m[far]
    holds: Bools = returns & (stretches.first <= far) & (far <= stretches.last)
    return holds

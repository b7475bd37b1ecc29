"""Tells real movement within a small area from a receiver's jitter."""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, covered, ratio, runs
from .ticks import average_ticks
from .tracks import Tracks

TICK_S = 10.0
REACH = 9  # Ticks on each side of the one that is judged.
SLOWEST_MPS = 0.5
MIN_PERSISTENCE = 0.35
MAX_UNEVENNESS = 0.5


def steadily_moving(tracks: Tracks) -> Bools:
    """Whether each fix is part of minutes of travel at an even pace, each step going on where the last one led."""
    ticks = average_ticks(tracks, TICK_S)
    index = np.arange(len(ticks.time))
    first = np.maximum(index - REACH, ticks.offsets[ticks.track] + 1)
    stop = np.minimum(index + REACH + 1, ticks.offsets[ticks.track + 1])

    def mean(values: Floats) -> Floats:
        running = np.concatenate(([0], np.cumsum(values)))
        return ratio(running[stop] - running[first], stop - first, 0)

    speed = np.minimum(ticks.speed_mps, 50)
    east, north = (each * ratio(speed, ticks.step_m, 0) for each in ticks.step)
    pace, energy = mean(speed), mean(speed * speed)
    onward = mean(east * np.roll(east, 1) + north * np.roll(north, 1))
    steady = (
        (pace >= SLOWEST_MPS) & (onward >= MIN_PERSISTENCE * energy) & (energy <= (1 + MAX_UNEVENNESS**2) * pace**2)
    )
    begin, end = runs(steady, ticks.starts)
    lasting = end - begin >= REACH
    return np.repeat(covered(len(index), begin[lasting], end[lasting]), np.diff(ticks.fixes))

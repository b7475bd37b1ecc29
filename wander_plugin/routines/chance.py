"""How likely it is that a person's stray events only look like a break."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Array, Floats
from ..tracks.zones import DAY_S
from .behaviours import Night

WAKING_S = 16 * 3600  # Stray events are taken to fall within this much of a day.
STIR_S = 1800


def coincidences_per_day(stray_per_day: Sequence[float], duration_s: Floats) -> Floats:
    """How often independent actions all fall within so short a time."""
    count = len(stray_per_day)
    return count * math.prod(stray_per_day) * (np.maximum(duration_s, 60) / WAKING_S) ** (count - 1)


def usual_count(mean: float, chance: float) -> int:
    """The least Poisson count that is exceeded with no more than this chance."""
    if mean <= 0:
        return 0
    counts = np.arange(int(mean + 10 * math.sqrt(mean)) + 20)
    log_factorial = np.cumsum(np.log(np.maximum(counts, 1)))
    return int(np.searchsorted(np.cumsum(np.exp(counts * math.log(mean) - mean - log_factorial)), 1 - chance))


def night_stirs(time: Floats, night: Night) -> tuple[Floats, Array, Array]:
    """Those of some sorted times that fall in a night, which night that is, and how many follow within STIR_S."""
    time = time[(time - night.start_s) % DAY_S < night.length_s]
    return time, (time - night.start_s) // DAY_S, np.searchsorted(time, time + STIR_S, "right") - np.arange(len(time))

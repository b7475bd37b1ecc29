"""How each trip was made."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Bools, commonest
from ..labels import encode_labels
from .ticks import average_ticks
from .tracks import Tracks

TICK_S = 30.0
FASTEST_WALK_MPS = 2.2
FASTEST_BIKE_MPS = 7.0


def trip_modes(trips: Tracks, given: Array | None = None) -> Array:
    """The given mode (one for each input row) that lasts longest in each trip; without one, a guess from speed."""
    modes = _guess(trips)
    if given is not None:
        names, codes = encode_labels(given)
        longest, _ = commonest(trips.track, codes[trips.row], len(trips), trips.step_s)
        modes[longest >= 0] = names[longest[longest >= 0]]
    return modes


def is_one_of(modes: Array, wanted: str) -> Bools:
    """Whether each mode is in a list such as `Walk, bike`. An empty list allows all."""
    names = {name.strip().lower() for name in wanted.replace(";", ",").split(",")} - {""}
    return np.array([not names or mode.strip().lower() in names for mode in modes.tolist()], dtype=bool)


def _guess(trips: Tracks) -> Array:
    """`vehicle` if a third of the way is too fast for a bicycle, `bike` if half is too fast for a walk."""
    ticks = average_ticks(trips, TICK_S)

    def metres_above(speed_mps: float) -> Array:
        return np.bincount(ticks.track, ticks.step_m * (ticks.speed_mps > speed_mps), len(trips))

    whole = metres_above(0)
    modes = np.full(len(trips), "walk", dtype=object)
    modes[metres_above(FASTEST_WALK_MPS) > whole / 2] = "bike"
    modes[metres_above(FASTEST_BIKE_MPS) > whole / 3] = "vehicle"
    return modes

"""Defaults for rooms, and those that change indoors."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from ..mobility.settings import MobilitySettings
from ..tracks.settings import INDOOR_SCALE


class Environment(IntEnum):
    AUTOMATIC = 0
    OUTDOORS = 1
    INDOORS = 2


@dataclass(frozen=True)
class RoomSettings:
    wall_margin_m: float = 0.3
    max_gap_s: float = 120.0
    night_start_h: float = MobilitySettings.night_start_h
    night_end_h: float = MobilitySettings.night_end_h


# By the name of the setting that each replaces. The first hold up to `USUAL_NOISE_M`, and grow with noise above it.
USUAL_NOISE_M = 0.35
INDOOR_LENGTHS = {
    "stay_radius_m": 0.8,
    "min_trip_m": 2.0,
    "tolerance_m": INDOOR_SCALE.tolerance_m,
    "cell_size_m": 1.0,
    "wall_margin_m": RoomSettings.wall_margin_m,
}
INDOOR_DEFAULTS = {
    **INDOOR_LENGTHS,
    "min_jump_m": 2.0,
    "gap_s": 60.0,
    "stay_duration_s": 20.0,
    "tick_s": INDOOR_SCALE.tick_s,
    "slowest_mps": INDOOR_SCALE.slowest_mps,
    "fastest_mps": INDOOR_SCALE.fastest_mps,
    "indoors": True,
}

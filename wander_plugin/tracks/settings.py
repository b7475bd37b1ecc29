"""Defaults for reading, cleaning and splitting tracks."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class TimeSettings:
    time_zone: str = ""
    time_format: str = ""


@dataclass(frozen=True)
class CleanSettings:
    max_speed_mps: float = 55.0
    min_jump_m: float = 30.0
    max_accuracy_m: float = 100.0


@dataclass(frozen=True)
class Scale:
    """How finely movement is looked at. The lengths and times that judge it are multiples of the first two."""

    tolerance_m: float = 20.0  # Two tracks this close are on the same ground.
    tick_s: float = 5.0  # Fixes are averaged over this long.
    slowest_mps: float = 0.3
    fastest_mps: float = 14.0

    @property
    def stride_m(self) -> float:
        return self.tolerance_m / 2


@dataclass(frozen=True)
class TripSettings:
    gap_s: float = 600.0
    stay_radius_m: float = 50.0
    stay_duration_s: float = 300.0
    min_trip_m: float = 50.0

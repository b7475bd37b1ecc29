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
class TripSettings:
    gap_s: float = 600.0
    stay_radius_m: float = 50.0
    stay_duration_s: float = 300.0
    min_trip_m: float = 50.0

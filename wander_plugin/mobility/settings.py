"""Defaults for daily mobility."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class MobilitySettings:
    min_coverage: float = 0.66
    home_radius_m: float = 100.0
    place_radius_m: float = 100.0
    night_start_h: float = 22.0
    night_end_h: float = 6.0
    max_gap_s: float = 1800.0
    max_home_silence_s: float = 10_800.0
    max_silence_s: float = 64_800.0

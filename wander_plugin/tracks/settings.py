"""Defaults for reading, cleaning and splitting tracks."""

from __future__ import annotations

from dataclasses import dataclass, replace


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
    indoors: bool = False  # All ground is known there, so only the shape of a way tells anything.

    @property
    def stride_m(self) -> float:
        return self.tolerance_m / 2

    @property
    def at_rest(self) -> Scale:
        """For telling jitter from movement. Indoors, a lap of a table is little wider than the tolerance."""
        return replace(self, tolerance_m=0.45 * self.tolerance_m) if self.indoors else self


INDOOR_SCALE = Scale(tolerance_m=0.7, tick_s=0.5, slowest_mps=0.2, fastest_mps=4.0, indoors=True)


@dataclass(frozen=True)
class TripSettings:
    gap_s: float = 600.0
    stay_radius_m: float = 50.0
    stay_duration_s: float = 300.0
    min_trip_m: float = 50.0
    indoors: bool = False

    @property
    def scale(self) -> Scale:
        """For telling steady walking from a stay."""
        return INDOOR_SCALE if self.indoors else Scale()

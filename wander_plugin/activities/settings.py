"""Defaults for labelling trips, and for learning, comparing and applying activity models."""

from __future__ import annotations

from dataclasses import dataclass

WORK, LEISURE, TRAVEL, UNKNOWN = "work", "leisure", "travel", "unknown"


@dataclass(frozen=True)
class LabelSettings:
    near_m: float = 75.0
    crossing_s: float = 60.0
    travel_m: float = 50_000.0
    min_visits: int = 3


@dataclass(frozen=True)
class FitSettings:
    min_fit: float = 0.5


@dataclass(frozen=True)
class LearnSettings:
    pooled: bool = False
    finest_level: int = 0  # 0: chosen from the trips.
    min_coverage: float = 0.01
    min_trips: int = 2
    significance: float = 0.25
    search_significance: bool = False
    runs: int = 10
    seed: int = 0
    fit: FitSettings = FitSettings()


@dataclass(frozen=True)
class CompareSettings:
    gamma: float = 0.5
    extra_states: int = 0

"""Defaults for comparing trips and predicting routes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class Measure(IntEnum):
    FRECHET = 0
    DTW = 1
    HAUSDORFF = 2


@dataclass(frozen=True)
class DistanceSettings:
    measure: Measure = Measure.FRECHET
    ignore_direction: bool = False
    spacing_m: float = 0.0


@dataclass(frozen=True)
class CompareSettings:
    nearest: int = 5
    route_distance_m: float = 200.0
    across_people: bool = False


@dataclass(frozen=True)
class CloseSettings:
    max_distance_m: float | None = None


@dataclass(frozen=True)
class PredictSettings:
    prefix_share: float = 0.5
    unfinished: bool = False
    top_k: int = 3
    cell_size_m: float = 100.0
    destination_m: float = 200.0
    frechet_m: float = 200.0
    use_time: bool = True
    min_history: int = 1
    min_probability: float = 0.01

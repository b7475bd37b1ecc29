"""Defaults for stops, sensor graphs and places. None means that the value is chosen from the data."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from ..tracks.settings import TripSettings


class Dwell(IntEnum):
    AUTOMATIC = 0
    AT_REST = 1
    ALL_TIME = 2


@dataclass(frozen=True)
class PlaceSettings:
    cell_size_m: float | None = None
    percentile: float = 90.0
    shared: bool = False
    dwell_time: Dwell = Dwell.AUTOMATIC
    cluster_distance_m: float | None = None
    min_cells: int | None = None
    trips: TripSettings = TripSettings()


@dataclass(frozen=True)
class VisitSettings:
    min_visit_s: float = 0.0

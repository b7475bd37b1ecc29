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


class Method(IntEnum):
    STAY_POINTS = 0
    CB_SMOT = 1
    DB_SMOT = 2


@dataclass(frozen=True)
class StopSettings:
    method: Method = Method.STAY_POINTS
    radius_m: float = TripSettings.stay_radius_m
    min_duration_s: float = 120.0
    max_move_gap_s: float = 1800.0
    gap_s: float = TripSettings.gap_s
    min_turn_deg: float = 45.0
    max_straight: int = 2


class Graph(IntEnum):
    DIS = 0
    CON = 1
    SIM = 2
    SEQ = 3


@dataclass(frozen=True)
class GraphSettings:
    graph: Graph = Graph.CON
    threshold: float | None = None
    same_time_s: float = 1.0


@dataclass(frozen=True)
class SensorStopSettings:
    min_duration_s: float = 600.0
    max_move_gap_s: float = StopSettings.max_move_gap_s
    gap_s: float = StopSettings.gap_s
    neighbours: GraphSettings = GraphSettings()


@dataclass(frozen=True)
class PrivacySettings:
    hash_devices: bool = True
    salt: str = ""


@dataclass(frozen=True)
class ScoreSettings:
    stop_labels: str = "stop, stopped, stay, still, stationary"
    sweep_values: str = ""

"""A detector with its input, ready to be run again with other settings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..arrays import Array, Floats
from ..progress import Progress, silent
from ..tracks.tracks import Tracks
from .detection import detect_stops
from .detections import Detections
from .graph import SensorGraph
from .scoring import Spans
from .sensorstops import detect_sensor_stops
from .settings import SensorStopSettings, StopSettings
from .sweep import Grid, graph_grid, usual_grid


@dataclass(frozen=True)
class FixTrial:
    tracks: Tracks
    settings: StopSettings = StopSettings()

    def observations(self) -> tuple[Array, Array, Floats]:
        """The people, and each observation's person and time."""
        return self.tracks.people, self.tracks.person[self.tracks.track], self.tracks.time

    def grid(self) -> Grid:
        return usual_grid(self.settings.method)

    def adjustable(self) -> list[str]:
        return sorted({*self.grid(), "radius_m", "max_move_gap_s"})

    def moves(self, changed: dict[str, Any], progress: Progress = silent) -> Spans:
        tracks = self.tracks
        first, last = detect_stops(tracks, replace(self.settings, **changed), progress).moves
        return Spans(tracks.person[tracks.track[first]], tracks.time[first], tracks.time[last])


@dataclass(frozen=True)
class SensorTrial:
    detections: Detections
    graph: SensorGraph
    settings: SensorStopSettings = SensorStopSettings()

    def observations(self) -> tuple[Array, Array, Floats]:
        return self.detections.devices, self.detections.device, self.detections.time

    def grid(self) -> Grid:
        neighbours = self.settings.neighbours
        return graph_grid(self.graph.weight(neighbours.graph), self.graph.threshold(neighbours))

    def adjustable(self) -> list[str]:
        return sorted({*self.grid(), "max_move_gap_s"})

    def moves(self, changed: dict[str, Any], progress: Progress = silent) -> Spans:
        changed, neighbours = dict(changed), self.settings.neighbours
        neighbours = replace(neighbours, threshold=changed.pop("threshold", neighbours.threshold))
        settings = replace(self.settings, neighbours=neighbours, **changed)
        found = detect_sensor_stops(self.detections, self.graph, settings, progress)
        first, last = found.periods.moves
        return Spans(found.detections.device[first], found.detections.time[first], found.detections.time[last])

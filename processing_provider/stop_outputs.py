"""What the outputs of the stop tools have in common."""

from __future__ import annotations

from .outputs import Field, Kind

OBSERVED = Field("observed_s", Kind.REAL, "Of which observed (s)")
SENSOR = Field("sensor", Kind.TEXT, "Sensor")

"""What the outputs of the stop tools have in common."""

from __future__ import annotations

from .outputs import DURATION, END_TIME, PERSON, START_TIME, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from .styles import BLUE, GREY, ORANGE, PURPLE, line, marker

OBSERVED = Field("observed_s", Kind.REAL, "Of which observed (s)")
PERIOD_FIELDS = (PERSON, START_TIME, END_TIME, DURATION, OBSERVED, Field("bridged_s", Kind.REAL, "Of which silent (s)"))
SENSOR = Field("sensor", Kind.TEXT, "Sensor")
SEEN, SILENT = "observed_s >= bridged_s", "observed_s < bridged_s"
PERIOD_FIGURES = (
    Figure("STOP_COUNT", "Stops"),
    Figure("MOVE_COUNT", "Moves"),
    Figure("UNKNOWN_SHARE", "Share of the time that is neither"),
)

EDGE_FIELDS = (
    Field("sensor_a", Kind.TEXT, "Sensor"),
    Field("sensor_b", Kind.TEXT, "Other sensor"),
    Field("distance_m", Kind.REAL, "DIS: distance (m)"),
    Field("consecutive", Kind.INTEGER, "CON: consecutive detections"),
    Field("simultaneous", Kind.INTEGER, "SIM: simultaneous detections"),
    Field("same_frame", Kind.INTEGER, "SEQ: detections of the same frame"),
    Field("ping_pong", Kind.INTEGER, "Ping-pong steps"),
)
THRESHOLD = Figure("THRESHOLD_USED", "Threshold for neighbours")


def stops_output(help_text: str, *fields: Field) -> LayerOutput:
    style = [
        marker("Stop, mostly silent", SILENT, PURPLE, 3.6, "diamond"),
        marker("Stop of an hour or more", f"{SEEN} AND duration_s >= 3600", ORANGE, 5),
        marker("Stop of 10 to 60 min", f"{SEEN} AND duration_s >= 600 AND duration_s < 3600", ORANGE, 3.4),
        marker("Stop under 10 min", f"{SEEN} AND duration_s < 600", ORANGE, 2.1),
    ]
    return LayerOutput("STOPS", "Stops", help_text, Geometry.POINT, (*PERIOD_FIELDS, *fields, UTC_OFFSET), style)


def moves_output(help_text: str, *fields: Field) -> LayerOutput:
    style = [line("Move, mostly silent", SILENT, GREY, 0.3, "dash"), line("Move", SEEN, BLUE, 0.4)]
    return LayerOutput("MOVES", "Moves", help_text, Geometry.LINE, (*PERIOD_FIELDS, *fields, UTC_OFFSET), style)

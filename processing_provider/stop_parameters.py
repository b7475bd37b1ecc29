"""The parameters that the stop tools have in common."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..wander_plugin.stops.settings import GraphSettings, StopSettings
from .parameters import ANY_TABLE, POINTS, Parameter, field, layer, setting
from .track_parameters import planar_unit_parameter, time_parameters


def method_parameters() -> list[Parameter]:
    stop = partial(setting, StopSettings)
    return [
        stop(
            "method",
            "Method",
            "Stay points suit most data. CB-SMoT looks for low speed, and DB-SMoT for changes of direction.",
            options=("Stay points", "CB-SMoT (speed)", "DB-SMoT (direction)"),
            advanced=False,
        ),
        stop(
            "radius_m",
            "Radius (m)",
            "How far fixes may scatter during a stop; raise it for noisy devices. For CB-SMoT it is a distance along "
            "the path, and for DB-SMoT the longest step within a stop.",
            minimum=0.01,
            advanced=False,
        ),
        stop("min_turn_deg", "DB-SMoT: least turn (degrees)", "Raise it if bends count as stops.", maximum=180),
        stop(
            "max_straight",
            "DB-SMoT: most straight fixes in a row",
            "A stop goes on through this many fixes that do not turn. Raise it if stops fall apart.",
        ),
    ]


def duration_parameter(settings: Any, more_help: str = "") -> Parameter:
    help_text = f"A shorter halt, as at traffic lights, is part of its move. Raise it for slow walkers. {more_help}"
    return setting(settings, "min_duration_s", "Shortest stop (s)", help_text.strip(), minimum=1, advanced=False)


def move_gap_parameter() -> Parameter:
    return setting(
        StopSettings,
        "max_move_gap_s",
        "Longest silence within a move (s)",
        "A longer silence between two different spots is neither stop nor move. Raise it for very sparse data.",
    )


def observed_gap_parameter() -> Parameter:
    return setting(
        StopSettings,
        "gap_s",
        "Longest silence that counts as observed (s)",
        "Longer silences go to bridged_s, not observed_s. Keep it well above the usual interval.",
    )


def detection_parameters() -> list[Parameter]:
    """What `read_detections` reads."""
    return [
        layer("INPUT", "Detections", "One row for each time that a sensor heard a device, in any order.", ANY_TABLE),
        field(
            "TIME_FIELD",
            "Time field",
            "A DateTime field, text, or epoch seconds or milliseconds.",
            optional=False,
            usual="time",
        ),
        field(
            "PERSON_FIELD",
            "Device field",
            "The address or id of the device that was heard.",
            optional=False,
            usual="person",
        ),
        field("SENSOR_FIELD", "Sensor field", "The id of the sensor that heard it.", optional=False, usual="sensor"),
        *graph_parameters(advanced=False),
        *time_parameters(),
        planar_unit_parameter(),
    ]


def graph_parameters(*, advanced: bool) -> list[Parameter]:
    graph = partial(setting, GraphSettings, advanced=advanced)
    return [
        field("SEQUENCE_FIELD", "Sequence number field", "The frame's number. Only SEQ needs it.", advanced=advanced),
        layer(
            "SENSORS",
            "Sensors",
            "One point for each sensor. Needed for DIS, and to put results on the map; they take its CRS.",
            POINTS,
            optional=True,
            advanced=advanced,
        ),
        field(
            "SENSOR_ID_FIELD",
            "Sensors' id field",
            "If empty, the field of the sensors that is named like the sensor field.",
            of="SENSORS",
            advanced=advanced,
        ),
        graph(
            "graph",
            "Graph",
            "What makes two sensors neighbours. CON suits sparse data; SIM and SEQ need many detections.",
            options=("DIS: distance", "CON: consecutive detections", "SIM: simultaneous ones", "SEQ: the same frame"),
        ),
        graph(
            "threshold",
            "Threshold",
            "Neighbours are at most this many metres apart (DIS), or share at least this many detections. "
            "Leave empty to have it proposed from the ping-pong in the data.",
        ),
        graph(
            "same_time_s",
            "Simultaneous within (s)",
            "Detections less than this far apart are simultaneous. Lower it if the sensors' clocks agree closely.",
            advanced=True,
        ),
    ]

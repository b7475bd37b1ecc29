"""The crowd of Simulate tracks: its parameters, its outputs and its run."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..wander_plugin.simulate.settings import CrowdSettings
from .outputs import PERSON, TIME, Field, Geometry, Kind, LayerOutput
from .parameters import LINES, Parameter, layer, setting
from .stop_outputs import SENSOR
from .styles import DARK, ORANGE, marker
from .tool import Results

if TYPE_CHECKING:
    from .run import Run

DETECTIONS = LayerOutput(
    "DETECTIONS",
    "Detections (crowd)",
    "Who was heard when, as a point at the sensor.",
    Geometry.POINT,
    (
        PERSON,
        TIME,
        SENSOR,
        Field("sequence", Kind.INTEGER, "Frame's sequence number"),
        Field("speed_mps", Kind.REAL, "Person's walking speed (m/s)"),
    ),
    [marker("Detection", "", ORANGE, 1.5)],
    by_default=False,
)
SENSORS = LayerOutput(
    "SENSORS",
    "Sensors (crowd)",
    "One point for each sensor.",
    Geometry.POINT,
    (SENSOR,),
    [marker("Sensor", "", DARK, 3, "triangle")],
    by_default=False,
)


def crowd_parameters() -> list[Parameter]:
    crowd = partial(setting, CrowdSettings)
    speeds = "People are in ten groups, with speeds evenly from the lowest to the highest."
    return [
        layer(
            "STREETS",
            "Crowd: streets",
            "The lines to walk on; the outputs are then in their CRS. If empty, a grid about 630 m wide.",
            LINES,
            optional=True,
            advanced=True,
        ),
        crowd("sensor_count", "Crowd: sensors", "They are spread over the streets.", minimum=1, maximum=2000),
        crowd("range_m", "Crowd: range of a sensor (m)", "About 100 for WiFi, and 10 for Bluetooth.", minimum=0.1),
        crowd(
            "detection_share",
            "Crowd: share of detections kept",
            "At 1, every sensor in range hears a person every second. Outdoors, 0.001 to 0.01 is realistic.",
            minimum=1e-6,
            maximum=1,
        ),
        crowd("min_speed_mps", "Crowd: lowest speed (m/s)", speeds, minimum=0.001),
        crowd("max_speed_mps", "Crowd: highest speed (m/s)", speeds, minimum=0.001),
        crowd("period_s", "Crowd: length of a move or stop (s)", "Everyone begins with a move.", minimum=1),
        crowd("still_people", "Crowd: further people who never move", "To see whether any move is found for them."),
    ]


def simulate_crowd(run: Run) -> Results:
    from ..wander_plugin.simulate.crowd import Crowd
    from .polygons import read_geometries

    streets = None
    if "STREETS" in run.sources:
        run.frame = run.frame_of(run.sources["STREETS"].crs)
        streets = read_geometries(run, "STREETS")[1]
    crowd = Crowd(run.settings(CrowdSettings), streets, run.frame.space, run.stage(0, 40))
    if crowd.streets.kept_share < 0.9:
        run.warn(f"STREETS is in pieces. The crowd walks the largest: {crowd.streets.kept_share:.0%} of the whole.")
    if not run.given("DETECTIONS"):
        run.log("Choose a destination for DETECTIONS to get what the sensors heard.")
    truth = crowd.truth()
    return {
        "OUTPUT": lambda: crowd.fixes(run.stage(40, 60)),
        "DETECTIONS": lambda: crowd.detections(run.stage(60, 80)),
        "SENSORS": crowd.sensors,
        "TRUTH": lambda: truth,
        "FIX_COUNT": len(crowd.people) * len(crowd.fix_seconds()),
        "TRIP_COUNT": int((truth["kind"] == "move").sum()),
    }

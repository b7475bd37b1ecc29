from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.stops.settings import PrivacySettings, SensorStopSettings
from ..outputs import Field, Kind
from ..parameters import ANY_TABLE, Parameter, layer, setting
from ..stop_outputs import PERIOD_FIGURES, SENSOR, THRESHOLD, moves_output, stops_output
from ..stop_parameters import detection_parameters, duration_parameter, move_gap_parameter, observed_gap_parameter
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run


class DetectSensorStops(Tool):
    """Finds each device's stops and moves in the detections of WiFi or Bluetooth sensors.

    A still device is heard by several sensors in turn, and seems to jump between them. Here it has moved only when it
    is heard by a sensor that is no neighbour of the one where it stopped. Neighbours are learnt from the detections,
    so positions are needed only for the map.

    Device addresses come out as salted hashes, unless you turn that off.
    """

    title = "Detect stops at sensors"
    toolbox_group = Group.STOPS
    keywords = "wifi,bluetooth,stay points,stops and moves,ping-pong,crowd,mac address"
    outputs = (
        stops_output(
            "One row for each stop, at the sensor that heard it most.",
            SENSOR,
            Field("sensors", Kind.INTEGER, "Sensors that heard it"),
        ),
        moves_output(
            "One row for each move, as a line from sensor to sensor.",
            Field("from_sensor", Kind.TEXT, "From sensor"),
            Field("to_sensor", Kind.TEXT, "To sensor"),
        ),
        *PERIOD_FIGURES,
        THRESHOLD,
    )

    def inputs(self) -> list[Parameter]:
        return [
            *detection_parameters(),
            duration_parameter(SensorStopSettings, "It must be longer than a walk past three sensors takes."),
            setting(
                PrivacySettings,
                "hash_devices",
                "Hash the device addresses",
                "An address identifies a person. Turn this off only if the ids are anonymous already.",
                advanced=False,
            ),
            setting(
                PrivacySettings,
                "salt",
                "Salt",
                "A long secret that gives the same hashes in every run. QGIS keeps it in its log and history. "
                "If empty, a random one is used, and no two runs can be linked by id.",
            ),
            layer(
                "EDGES",
                "Sensor pairs",
                "From Build sensor graph, to use a graph learnt from more data. If empty, it is built from this input.",
                ANY_TABLE,
                optional=True,
                advanced=True,
            ),
            move_gap_parameter(),
            observed_gap_parameter(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.stops.detections import hashed
        from ...wander_plugin.stops.sensorstops import detect_sensor_stops
        from ..detections import read_detections, read_graph

        settings, privacy = run.settings(SensorStopSettings), run.settings(PrivacySettings)
        detections = read_detections(run)
        graph = read_graph(run, detections)
        found = detect_sensor_stops(detections, graph, settings, run.stage(55, 80))
        names = hashed(detections.devices, privacy.salt) if privacy.hash_devices else detections.devices
        return {
            "STOPS": lambda: found.stop_table(names),
            "MOVES": lambda: found.move_table(names),
            **{name.upper(): value for name, value in found.periods.figures(found.detections.step_s).items()},
            THRESHOLD.name: graph.threshold(settings.neighbours),
        }

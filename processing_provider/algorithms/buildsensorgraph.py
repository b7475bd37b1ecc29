from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.stops.settings import GraphSettings
from ..outputs import Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter
from ..stop_outputs import EDGE_FIELDS, THRESHOLD
from ..stop_parameters import detection_parameters
from ..styles import BLUE, GREY, line, translucent
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run

FIELDS = (*EDGE_FIELDS, Field("neighbours", Kind.BOOLEAN, "Neighbours in the chosen graph"))


class BuildSensorGraph(Tool):
    """Measures how close each two WiFi or Bluetooth sensors are, from the devices that they heard.

    It gives four weights for each pair: the distance (DIS), and how often a device was heard by one and then the other
    (CON), at the same time (SIM), or with the same frame number too (SEQ). Only DIS needs positions.

    The chosen graph and threshold decide which pairs are neighbours. No device's address is in the results.
    """

    title = "Build sensor graph"
    toolbox_group = Group.STOPS
    keywords = "wifi,bluetooth,sensors,neighbourhood,network,ping-pong,probe requests"
    outputs = (
        LayerOutput(
            "EDGES", "Sensor pairs", "One row for each pair, for Detect stops at sensors.", Geometry.NONE, FIELDS
        ),
        LayerOutput(
            "LINES",
            "Sensor graph",
            "A line between neighbours, and between any two sensors that a device went between. Needs the sensors.",
            Geometry.LINE,
            FIELDS,
            [
                line("Other pair", "NOT neighbours", translucent(GREY, 0.4), 0.1),
                line("Neighbours", "neighbours", BLUE, 0.6),
            ],
        ),
        Figure("SENSOR_COUNT", "Sensors"),
        Figure("NEIGHBOUR_COUNT", "Pairs of neighbours"),
        THRESHOLD,
    )

    def inputs(self) -> list[Parameter]:
        return detection_parameters()

    def compute(self, run: Run) -> Results:
        from ..detections import read_detections, read_graph

        graph, settings = read_graph(run, read_detections(run)), run.settings(GraphSettings)
        return {
            "EDGES": lambda: graph.table(settings),
            "LINES": lambda: graph.lines(settings),
            "SENSOR_COUNT": len(graph.sensors),
            "NEIGHBOUR_COUNT": graph.neighbours(settings).sum(),
            THRESHOLD.name: graph.threshold(settings),
        }

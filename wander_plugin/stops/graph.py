"""How close each two sensors are, by four measures, and which of them count as neighbours."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..errors import WanderError
from ..progress import Progress, silent
from ..table import Shapes, Table
from .detections import Detections, Sensors
from .settings import Graph, GraphSettings

WEIGHTS = {Graph.DIS: "distance_m", Graph.CON: "consecutive", Graph.SIM: "simultaneous", Graph.SEQ: "same_frame"}
MAX_COMPLETE = 1000  # Sensors whose every pair is listed.
RETURN_DETECTIONS, RETURN_S = 4, 600.0  # Hearing the first sensor again within both of these is ping-pong.
PING_PONG_COVERED = 0.995
LEAST_PING_PONG = 0.1  # Of a pair's consecutive detections.


@dataclass(frozen=True)
class SensorGraph:
    """One row for each pair of sensors. `weights` has the columns of `WEIGHTS`, NaN where unknown, and `ping_pong`."""

    sensors: Sensors
    one: Ints
    other: Ints
    weights: dict[str, Array]

    def weight(self, graph: Graph) -> Floats:
        if graph == Graph.DIS and len(self.sensors) > MAX_COMPLETE:
            raise WanderError(f"DIS takes at most {MAX_COMPLETE:,} sensors. Choose another GRAPH.")
        weight = self.weights[WEIGHTS[graph]]
        if len(weight) and np.isnan(weight).all():
            needed = "SENSORS, with their positions" if graph == Graph.DIS else "SEQUENCE_FIELD"
            raise WanderError(f"The {Graph(graph).name} graph needs {needed}. Give that, or choose another GRAPH.")
        return weight

    def threshold(self, settings: GraphSettings) -> float:
        """The given one, or else the strictest that puts nearly all ping-pong between neighbours."""
        weight = self.weight(settings.graph)
        if settings.threshold is not None:
            return settings.threshold
        by_distance = settings.graph == Graph.DIS
        usable = np.flatnonzero((self.weights["ping_pong"] > 0) & (weight >= (0 if by_distance else 1)))
        if not len(usable):
            return 0.0 if by_distance else float(weight.max(initial=0) + 1)
        closest_first = usable[np.argsort(weight[usable] if by_distance else -weight[usable])]
        covered = np.cumsum(self.weights["ping_pong"][closest_first])
        return float(weight[closest_first[np.searchsorted(covered, PING_PONG_COVERED * covered[-1])]])

    def neighbours(self, settings: GraphSettings) -> Bools:
        weight, threshold = self.weight(settings.graph), self.threshold(settings)
        near = weight <= threshold if settings.graph == Graph.DIS else weight >= max(threshold, 1)
        if settings.threshold is None and settings.graph == Graph.CON:
            # Two sensors at the ends of a busy way have many consecutive detections too, but none goes back and forth.
            near &= self.weights["ping_pong"] >= LEAST_PING_PONG * weight
        return near

    def ping_pong_missed(self, settings: GraphSettings) -> float:
        """The share of it that is not between neighbours."""
        steps = self.weights["ping_pong"]
        return float(steps[~self.neighbours(settings)].sum() / max(steps.sum(), 1))

    def table(self, settings: GraphSettings) -> Table:
        names = self.sensors.names
        pairs = {"sensor_a": names[self.one], "sensor_b": names[self.other]}
        return Table({**pairs, **self.weights, "neighbours": self.neighbours(settings)})

    def lines(self, settings: GraphSettings) -> Table:
        """The pairs with positions that are neighbours, or that some device went between."""
        table, sensors = self.table(settings), self.sensors
        shown = ~np.isnan(table["distance_m"]) & (table["neighbours"] | (table["consecutive"] > 0))
        ends = np.column_stack((self.one[shown], self.other[shown])).ravel()
        offsets = np.arange(0, len(ends) + 1, 2)
        shapes = Shapes(sensors.space.unwrap(sensors.x[ends], offsets), sensors.y[ends], offsets)
        return Table({name: column[shown] for name, column in table.columns.items()}, shapes)


def build_graph(
    detections: Detections, same_time_s: float = GraphSettings.same_time_s, progress: Progress = silent
) -> SensorGraph:
    """Counts each change of sensor between a device's consecutive detections, in either direction."""
    sensors, sensor, device, time = detections.sensors, detections.sensor, detections.device, detections.time
    before = np.flatnonzero(~detections.starts[1:] & (sensor[1:] != sensor[:-1]))
    pair = _pair(sensor[before], sensor[before + 1], len(sensors))
    complete = len(sensors) <= MAX_COMPLETE
    pairs = np.arange(len(sensors) ** 2) if complete else np.unique(pair)
    pair = pair if complete else np.searchsorted(pairs, pair)
    progress(0.4)
    simultaneous = detections.step_s[before + 1] < max(same_time_s, 1e-4)
    returns = np.zeros(len(sensor), dtype=bool)
    for ahead in range(2, RETURN_DETECTIONS + 2):
        progress(0.4 + 0.1 * ahead)
        again = (sensor[ahead:] == sensor[:-ahead]) & (device[ahead:] == device[:-ahead])
        returns[:-ahead] |= again & (time[ahead:] - time[:-ahead] <= RETURN_S)

    def count(counted: Bools | slice) -> Floats:
        return np.bincount(pair[counted], minlength=len(pairs)).astype(float)

    weights = {
        "consecutive": count(slice(None)),
        "simultaneous": count(simultaneous),
        "same_frame": np.full(len(pairs), np.nan),
        "ping_pong": count(simultaneous | returns[before]),
    }
    if (sequence := detections.sequence) is not None and not np.isnan(sequence).all():
        weights["same_frame"] = count(simultaneous & (sequence[1:] == sequence[:-1])[before])
    one, other = np.divmod(pairs, max(len(sensors), 1))
    listed = (weights["consecutive"] > 0) | ((one < other) & sensors.placed[one] & sensors.placed[other])
    one, other = one[listed], other[listed]
    distance_m = sensors.space.distance_m(sensors.x[one], sensors.y[one], sensors.x[other], sensors.y[other])
    weights = {"distance_m": distance_m.round(2), **{name: each[listed] for name, each in weights.items()}}
    return SensorGraph(sensors, one, other, weights)


def stored_graph(sensors: Sensors, edges: Table) -> SensorGraph:
    """The graph in a table that `SensorGraph.table` made. Pairs with a sensor that is not in use are left out."""
    graph = SensorGraph(sensors, sensors.index(edges["sensor_a"]), sensors.index(edges["sensor_b"]), {})
    known = (graph.one >= 0) & (graph.other >= 0)
    if len(known) and not known.any() and len(sensors) > 1:
        raise WanderError("No pair in EDGES is of the sensors in INPUT. Check SENSOR_FIELD.")
    weights = {name: edges[name][known] for name in (*WEIGHTS.values(), "ping_pong")}
    return replace(graph, one=graph.one[known], other=graph.other[known], weights=weights)


def _pair(one: Array, other: Array, sensors: int) -> Ints:
    return np.minimum(one, other).astype(np.int64) * sensors + np.maximum(one, other)

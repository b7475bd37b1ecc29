"""Reads the detections of fixed sensors, the sensors' positions and their graph."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..wander_plugin.errors import WanderError
from ..wander_plugin.labels import encode_labels
from ..wander_plugin.stops.detections import Detections, Sensors, sort_detections
from ..wander_plugin.stops.graph import SensorGraph, build_graph, stored_graph
from ..wander_plugin.stops.settings import GraphSettings
from ..wander_plugin.tracks.settings import TimeSettings
from .run import Run
from .stop_outputs import EDGE_FIELDS
from .tables import read_table

COLUMNS = {"time": "TIME_FIELD", "device": "PERSON_FIELD", "sensor": "SENSOR_FIELD", "sequence": "SEQUENCE_FIELD"}


def read_detections(run: Run) -> Detections:
    chosen = {key: field for key, parameter in COLUMNS.items() if (field := run.value(parameter))}
    values = run.sources["INPUT"].read(list(chosen.values()), progress=run.stage(0, 20)).values
    columns = {key: values[field] for key, field in chosen.items()}
    del values
    detections, warnings = sort_detections(columns, run.settings(TimeSettings), run.stage(20, 45))
    for warning in warnings:
        run.warn(f"INPUT: {warning}")
    run.log(
        f"INPUT: {len(detections.time):,} usable detections; devices: {len(detections.devices):,}; "
        f"sensors: {len(detections.sensors):,}. {detections.clock}"
    )
    if "SENSORS" not in run.sources:
        run.log("Without SENSORS, the results have no geometry.")
        return detections
    return replace(detections, sensors=_placed(run, detections.sensors))


def read_graph(run: Run, detections: Detections) -> SensorGraph:
    """The one in EDGES if that is given, or else the detections' own. Logs what it makes of the threshold."""
    settings = run.settings(GraphSettings)
    if "EDGES" in run.sources:
        graph = stored_graph(detections.sensors, read_table(run, "EDGES", EDGE_FIELDS))
    else:
        graph = build_graph(detections, settings.same_time_s, run.stage(45, 55))
    near, threshold = np.count_nonzero(graph.neighbours(settings)), graph.threshold(settings)
    pairs = len(graph.sensors) * (len(graph.sensors) - 1) // 2
    how = "proposed" if settings.threshold is None else "given"
    run.log(f"{settings.graph.name} graph, {how} threshold {threshold:g}: {near:,} of {pairs:,} pairs are neighbours.")
    if near > 0.9 * pairs:
        run.warn("Nearly all sensors are neighbours of each other, so a move can hardly be told from ping-pong.")
    elif (missed := graph.ping_pong_missed(settings)) > 0.1:
        run.warn(
            f"{missed:.0%} of the ping-pong is between sensors that are not neighbours, and will look like moves. "
            "Choose the CON graph, or change THRESHOLD."
        )
    return graph


def _placed(run: Run, sensors: Sensors) -> Sensors:
    source = run.sources["SENSORS"]
    field = run.value("SENSOR_ID_FIELD") or run.value("SENSOR_FIELD")
    if not source.has(field):
        raise WanderError(f"Choose the SENSOR_ID_FIELD of SENSORS, among: {', '.join(source.fields.names())}.")
    read = source.read([field], points=True)
    names, codes = encode_labels(read.values[field])
    run.frame = run.frame_of(source.crs)
    sensors = sensors.at(run.frame.space, np.append(names, [""])[codes], *run.frame.to_space(read.x, read.y))
    if len(lost := sensors.names[~sensors.placed]):
        message = f"SENSORS has no position for {len(lost):,} of {len(sensors):,} sensors, such as '{lost[0]}'."
        if len(lost) == len(sensors):
            raise WanderError(f"{message} Its ids begin: {', '.join(names[:3])}. Check SENSOR_ID_FIELD.")
        run.warn(message)
    return sensors

"""Reads tables of events, and of labelled stretches of time."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import Qgis, QgsWkbTypes

from ..wander_plugin.arrays import Array
from ..wander_plugin.errors import WanderError
from ..wander_plugin.labels import encode_labels
from ..wander_plugin.routines.events import EventRows, Events, clean_events
from ..wander_plugin.table import Table
from ..wander_plugin.tracks.settings import TimeSettings
from .outputs import END_TIME, PERSON, START_TIME, UTC_OFFSET
from .routine_parts import DUE_TIME, OCCURRENCE_FIELDS, REASON, ROUTINE
from .run import Run
from .tables import read_table


def read_events(run: Run, label_field: str | None = None, time_zone: str = "") -> tuple[Events, Array | None]:
    """INPUT, and each of its rows' value of `label_field`. `time_zone` holds unless TIME_ZONE is given."""
    source = run.sources["INPUT"]
    chosen = {
        "time": run.value("TIME_FIELD"),
        "name": run.value("EVENT_FIELD"),
        "end": run.value("END_FIELD") or _first(run, "INPUT", END_TIME.name),
        "person": run.value("PERSON_FIELD"),
        "utc_offset_s": _first(run, "INPUT", UTC_OFFSET.name),
    }
    on_earth = QgsWkbTypes.geometryType(source.wkb_type) == Qgis.GeometryType.Point and run.frame.space.geographic
    fields = [field for field in (*chosen.values(), label_field) if field]
    columns = source.read(fields, points=on_earth, progress=run.stage(0, 20))
    values = {key: columns.values[field] for key, field in chosen.items() if field}
    longitude = run.frame.to_space(columns.x, columns.y)[0] if on_earth else None
    events = _cleaned(run, "INPUT", EventRows(**values, longitude=longitude), time_zone)
    run.log(
        f"INPUT: the ends are in {chosen['end'] or 'no field'}, and the people in {chosen['person'] or 'no field'}."
    )
    run.log(f"INPUT: {len(events.time):,} usable events; people: {len(events.people):,}. {events.clock}")
    return events, columns.values[label_field] if label_field else None


def read_stretches(run: Run, name: str, events: Events) -> Events:
    """A layer whose fields are named as in INPUT, or start_time, end_time and person."""
    chosen = {
        "time": _first(run, name, START_TIME.name, run.value("TIME_FIELD")),
        "end": _first(run, name, END_TIME.name, run.value("END_FIELD")),
        "name": run.value("LABEL_FIELD") or _first(run, name, ROUTINE.name),
        "person": _first(run, name, run.value("PERSON_FIELD"), PERSON.name),
        "due": _first(run, name, DUE_TIME.name),
    }
    if not chosen["time"] or not chosen["end"]:
        raise WanderError(f"{name} needs start_time and end_time, or fields named like TIME_FIELD and END_FIELD.")
    if not chosen["name"]:
        raise WanderError(f"Choose the LABEL_FIELD of {name}.")
    if not chosen["person"] and len(events.people) > 1:
        raise WanderError(f"INPUT holds several people, so {name} needs a person field of the same name.")
    read = run.sources[name].read([field for field in chosen.values() if field], progress=run.stage(20, 25))
    values = {key: read.values[field] for key, field in chosen.items() if field}
    if values.pop("due", None) is not None:
        # A missed occurrence has no start.
        began = encode_labels(values["time"])[1] >= 0
        values = {key: column[began] for key, column in values.items()}
    if len(events.people) == 1:
        values.setdefault("person", np.repeat(events.people, len(values["time"])))
    return _cleaned(run, name, EventRows(**values))


def read_checks(run: Run, people: Array) -> Table | None:
    """For the report, which is about these people."""
    if "ROUTINE_CHECKS" not in run.sources:
        return None
    checks = read_table(run, "ROUTINE_CHECKS", (*OCCURRENCE_FIELDS, UTC_OFFSET), optional=(REASON,))
    if others := sorted(map(str, {*checks["person"]} - {*people})):
        run.warn(f"ROUTINE_CHECKS: people left out, as they have no fixes: {len(others):,} (first: '{others[0]:.60}').")
    return checks


def _first(run: Run, name: str, *fields: str | None) -> str | None:
    return next((field for field in fields if field and run.sources[name].has(field)), None)


def _cleaned(run: Run, name: str, rows: EventRows, time_zone: str = "") -> Events:
    times = run.settings(TimeSettings)
    events = clean_events(rows, replace(times, time_zone=times.time_zone.strip() or time_zone), run.stage(25, 40))
    for warning in events.warnings:
        run.warn(f"{name}: {warning}")
    return events

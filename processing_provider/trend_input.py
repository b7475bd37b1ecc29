"""Reads a table of trips or of days for Score trend."""

from __future__ import annotations

import numpy as np
from qgis.PyQt.QtCore import QMetaType

from ..wander_plugin.errors import WanderError
from ..wander_plugin.table import Table
from ..wander_plugin.tracks.cleaning import UNNAMED_PERSON
from ..wander_plugin.tracks.days import read_dates
from ..wander_plugin.tracks.settings import TimeSettings
from ..wander_plugin.tracks.zones import find_zone, utc_offsets
from ..wander_plugin.trend.model import FEATURES
from ..wander_plugin.trend.series import RECORDING_MEASURES, local_days
from .outputs import DURATION, PERSON, START_TIME, TRIP, UTC_OFFSET, Field, Kind
from .run import Run
from .tables import read_table
from .wandering_outputs import SCORE, WANDERING

DATE = Field("date", Kind.TEXT, "")
KNOWN = (
    *(PERSON, TRIP, SCORE, WANDERING, DURATION, UTC_OFFSET, Field("status", Kind.TEXT, "")),
    *(Field(name, Kind.REAL, "") for name in (*FEATURES, *RECORDING_MEASURES)),
)


def read_series_table(run: Run) -> tuple[Table, str]:
    """INPUT, and the name of the column to follow: empty where that is left to the core."""
    source, times = run.sources["INPUT"], run.settings(TimeSettings)
    of_days = source.has(DATE.name) and not (source.has(TRIP.name) and source.has(START_TIME.name))
    if not of_days and not source.has(START_TIME.name):
        raise WanderError(
            "INPUT needs start_time, as in the scores of Detect wandering, or date, as in a daily table. "
            f"Its fields are: {', '.join(source.fields.names())}."
        )
    when = DATE if of_days else START_TIME
    fields = {each.name: each for each in (when, *KNOWN) if source.has(each.name)}
    measure = (run.value("VALUE_FIELD") or "").lower()
    if measure:
        is_flag = source.fields[source.index(run.value("VALUE_FIELD"))].type() == QMetaType.Type.Bool
        followed = fields.setdefault(measure, Field(measure, Kind.BOOLEAN if is_flag else Kind.REAL, ""))
        if followed.kind not in (Kind.REAL, Kind.INTEGER, Kind.BOOLEAN):
            raise WanderError(f"VALUE_FIELD '{measure}' is no measure. Choose a field of numbers.")
    elif SCORE.name not in fields and WANDERING.name not in fields:
        raise WanderError(f"INPUT has no score. Choose a VALUE_FIELD among: {', '.join(source.fields.names())}.")
    columns = dict(read_table(run, "INPUT", list(fields.values())).columns)
    columns.setdefault(PERSON.name, np.full(len(columns[when.name]), UNNAMED_PERSON, dtype=object))
    if of_days:
        columns[DATE.name] = read_dates(columns[DATE.name], times.time_format)
    elif times.time_zone.strip():
        columns[UTC_OFFSET.name] = utc_offsets(find_zone(times.time_zone), np.nan_to_num(columns[START_TIME.name]))
    table = Table(columns)
    if len(lost := np.flatnonzero(~columns[PERSON.name].astype(bool) | np.isnan(local_days(table)))):
        run.warn(f"INPUT: skipped {len(lost):,} rows without a person or {when.name}. The first is row {lost[0] + 1}.")
    return table, measure

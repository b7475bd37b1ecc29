"""Declarations of outputs: a layer's fields, their types and its style stand together."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
)

from .parameters import Parameter, described
from .styles import ByValue, Style


class Kind(Enum):
    TEXT = "text"
    INTEGER = "integer"
    REAL = "real"
    BOOLEAN = "boolean"
    TIME = "DateTime, UTC"
    LABEL = "integer, or text as given"


class Geometry(Enum):
    NONE = (Qgis.WkbType.NoGeometry, Qgis.ProcessingSourceType.Vector)
    POINT = (Qgis.WkbType.Point, Qgis.ProcessingSourceType.VectorPoint)
    LINE = (Qgis.WkbType.LineString, Qgis.ProcessingSourceType.VectorLine)
    POLYGON = (Qgis.WkbType.Polygon, Qgis.ProcessingSourceType.VectorPolygon)
    MULTIPOLYGON = (Qgis.WkbType.MultiPolygon, Qgis.ProcessingSourceType.VectorPolygon)
    # The input's own rows, with their geometry and all their fields.
    INPUT_FIXES = (Qgis.WkbType.Unknown, Qgis.ProcessingSourceType.VectorPoint)


class Field(NamedTuple):
    name: str
    kind: Kind
    alias: str


class LayerOutput(NamedTuple):
    name: str
    label: str
    help_text: str
    geometry: Geometry
    fields: Sequence[Field]
    style: Style | ByValue = ()
    by_default: bool = True
    carries: str = ""  # The parameter that lists the input's fields to bring along.
    labelled_by: str = ""  # The field that is written on the map.

    def definition(self) -> Parameter:
        sink = QgsProcessingParameterFeatureSink(
            self.name, self.label, self.geometry.value[1], optional=True, createByDefault=self.by_default
        )
        return described(sink, self.help_text)


class FileOutput(NamedTuple):
    """A text file."""

    name: str
    label: str
    help_text: str
    file_filter: str
    by_default: bool = True

    def definition(self) -> Parameter:
        file = QgsProcessingParameterFileDestination(
            self.name, self.label, self.file_filter, optional=True, createByDefault=self.by_default
        )
        return described(file, self.help_text)


class Figure(NamedTuple):
    """A count or a measure, for models and the log."""

    name: str
    label: str
    is_text: bool = False

    def definition(self) -> Parameter:
        return (QgsProcessingOutputString if self.is_text else QgsProcessingOutputNumber)(self.name, self.label)


PERSON = Field("person", Kind.TEXT, "Person")
TRIP = Field("trip", Kind.LABEL, "Trip")
TIME = Field("time", Kind.TIME, "Time (UTC)")
START_TIME = Field("start_time", Kind.TIME, "Start (UTC)")
END_TIME = Field("end_time", Kind.TIME, "End (UTC)")
DURATION = Field("duration_s", Kind.REAL, "Duration (s)")
LENGTH = Field("length_m", Kind.REAL, "Length (m)")
SPEED = Field("speed_mps", Kind.REAL, "Mean speed (m/s)")
FIXES = Field("fixes", Kind.INTEGER, "Fixes")
MODE = Field("mode", Kind.TEXT, "Mode")
UTC_OFFSET = Field("utc_offset_s", Kind.INTEGER, "Local time minus UTC (s)")
CELL_FIELDS = (
    Field("cell", Kind.TEXT, "Cell"),
    Field("row", Kind.INTEGER, "Row"),
    Field("col", Kind.INTEGER, "Column"),
)
TRIP_SPAN = (PERSON, TRIP, START_TIME, END_TIME)
TRIP_FIELDS = (*TRIP_SPAN, DURATION, LENGTH, SPEED, FIXES, MODE, UTC_OFFSET)

"""The one reader: any input layer as columns.

Files are read in bulk through GDAL where that is sure to give what QGIS would; all else goes feature by feature.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import (
    NULL,
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QTime

from ..wander_plugin.arrays import Array, Floats, Ints
from ..wander_plugin.errors import WanderError
from ..wander_plugin.progress import Progress, silent
from .bulk import BulkFile, point_coordinates

INTEGERS = (QMetaType.Type.Int, QMetaType.Type.UInt, QMetaType.Type.LongLong, QMetaType.Type.ULongLong)
PROGRESS_ROWS = 10_000


@dataclass(frozen=True)
class Columns:
    """Numbers are numeric arrays, masked where NULL. Text, dates and times are bytes or objects, times in ISO form."""

    feature_ids: Ints
    values: dict[str, Array]
    x: Floats  # In the layer's CRS; NaN without a single point.
    y: Floats


class Source:
    """An input layer, with its selection, filter and limit, in a form that a worker thread may read."""

    def __init__(self, name: str, features: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, value: Any):
        self.name = name
        self.fields = features.fields()
        self.crs = features.sourceCrs()
        self.wkb_type = features.wkbType()
        self._features = features
        self._count = features.featureCount()
        parts = {} if layer is None else QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        self.path: str = parts.get("path") or ""
        self.table: str = parts.get("layerName") or ""
        self.key_fields: list[int] = [] if layer is None else layer.primaryKeyAttributes()
        definition = value if isinstance(value, QgsProcessingFeatureSourceDefinition) else None
        self._bulk = None if layer is None else BulkFile.of(layer, parts, definition)

    def has(self, field: str) -> bool:
        return bool(self.fields.lookupField(field) >= 0)

    def index(self, field: str) -> int:
        if not self.has(field):
            raise WanderError(f"{self.name} has no field '{field}'. Its fields are: {', '.join(self.fields.names())}.")
        return int(self.fields.lookupField(field))

    def read(self, fields: Sequence[str], *, points: bool = False, progress: Progress = silent) -> Columns:
        """These fields, under the names that were asked for, and each feature's point if `points`."""
        indices = sorted({self.index(field) for field in fields})
        read = None if self._bulk is None else self._bulk.read([self.fields[i] for i in indices], points, progress)
        if read is None or len(read[0]) != self._count:
            read = self._read_features(indices, points, progress)
        feature_ids, values, x, y = read
        return Columns(feature_ids, {field: values[indices.index(self.index(field))] for field in fields}, x, y)

    def features(self, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
        # An empty or NaN point is ours to count, not a reason for QGIS to stop.
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        return iter(self._features.getFeatures(request or QgsFeatureRequest(), unchecked))

    def _read_features(
        self, indices: list[int], points: bool, progress: Progress
    ) -> tuple[Ints, list[Array], Floats, Floats]:
        request = QgsFeatureRequest().setSubsetOfAttributes(indices)
        if not points:
            request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
        feature_ids, wkb = [], []
        cells: list[list[Any]] = [[] for _ in indices]
        readers = [
            (i, column.append, self.fields[i].type() == QMetaType.Type.QDateTime) for i, column in zip(indices, cells)
        ]
        for feature in self.features(request):
            feature_ids.append(feature.id())
            for index, append, is_time in readers:
                append(_iso(feature[index]) if is_time else feature[index])
            if points:
                wkb.append(feature.geometry().asWkb().data())
            if len(feature_ids) % PROGRESS_ROWS == 0:
                progress(len(feature_ids) / max(self._count, len(feature_ids)))
        values = [_column(column, self.fields[index].type()) for index, column in zip(indices, cells)]
        return np.array(feature_ids, dtype=np.int64), values, *point_coordinates(np.array(wkb, dtype=object))


def open_sources(
    tool: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, Source]:
    """Every layer parameter that has a value."""
    sources = {}
    for definition in tool.parameterDefinitions():
        name = definition.name()
        value = parameters.get(name)
        if definition.type() == "source" and value not in (None, "", NULL):
            features = tool.parameterAsSource(parameters, name, context)
            if features is None:
                raise QgsProcessingException(tool.invalidSourceError(parameters, name))
            plain = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
            sources[name] = Source(name, features, tool.parameterAsVectorLayer({name: plain}, name, context), value)
    return sources


def _iso(value: Any) -> str | None:
    """Keeps the offset, and never lets the computer's own zone touch a time that has none."""
    iso = Qt.DateFormat.ISODateWithMs
    if isinstance(value, QDateTime):
        if value.timeSpec() != Qt.TimeSpec.LocalTime:
            return value.toString(iso) or None
        return None if value.isNull() else f"{value.date().toString(iso)}T{value.time().toString(iso)}"
    if isinstance(value, (QDate, QTime)):
        return value.toString(iso) or None
    return None if value is None or value == NULL else str(value)


def _column(values: list[Any], kind: QMetaType.Type) -> Array:
    if kind in (*INTEGERS, QMetaType.Type.Double, QMetaType.Type.Bool):
        missing = [not isinstance(value, (int, float)) for value in values]
        numbers = [0 if absent else value for value, absent in zip(values, missing)]
        return np.ma.masked_array(numbers, missing, dtype=float if kind == QMetaType.Type.Double else np.int64)
    return np.array([value if isinstance(value, str) else _iso(value) for value in values], dtype=object)

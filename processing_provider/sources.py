"""The one reader: any input layer as columns.

Files are read in bulk where that is sure to give what QGIS would; all else goes feature by feature. A table without
geometry is read from its file as it was saved, and gets its points from its columns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from qgis.core import (
    NULL,
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ..wander_plugin.arrays import Array, Floats, Ints
from ..wander_plugin.errors import WanderError
from ..wander_plugin.formats import names
from ..wander_plugin.formats.cells import Position, find_position, plain_labels, refuse_bare_degrees
from ..wander_plugin.formats.datetimes import TimeColumns
from ..wander_plugin.labels import as_text
from ..wander_plugin.progress import Progress, silent
from .bulk import BulkFile, NotInBulk, Stored, point_wkb, selected_ids
from .chunking import joined_chunks, read_alike
from .features import as_stored
from .frame import WGS84
from .sheets import TEXTS, WORKBOOKS, DelimitedPoints, SheetFile, delimited_options, is_whole_file
from .staging import wait_for_turn
from .table_parameters import is_file

AXES = ("X_FIELD", "Y_FIELD")
PROGRESS_ROWS = 4000
Result = TypeVar("Result")


@dataclass(frozen=True)
class Columns:
    """Numbers are numeric arrays, masked where NULL. Text, dates and times are bytes or objects, times in ISO form."""

    feature_ids: Ints
    values: dict[str, Array]
    x: Floats  # In the layer's CRS; NaN without a single point.
    y: Floats


class Source:
    """An input layer, with its selection, filter and limit, in a form that a worker thread may read."""

    warn: Callable[[str], None]  # The run puts its log here.
    _position: Position | None = None
    _from_text = False

    def __init__(self, name: str, features: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, value: Any):
        self.name = name
        self.fields = features.fields()
        self.crs = features.sourceCrs()
        self.wkb_type = features.wkbType()
        self._features = features
        self._count = features.featureCount()
        self.most_rows: int = layer.featureCount() if self._count < 0 and layer is not None else self._count
        parts = {} if layer is None else QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        self.path: str = parts.get("path") or ""
        self.table: str = parts.get("layerName") or ""
        self.key_fields: list[int] = [] if layer is None else layer.primaryKeyAttributes()
        definition = value if isinstance(value, QgsProcessingFeatureSourceDefinition) else None
        self._bulk: BulkFile | DelimitedPoints | None = None if layer is None else BulkFile.of(layer, parts, definition)
        self._from_text = Path(self.path).suffix.lower() in (*TEXTS, ".ods")

    def has(self, field: str) -> bool:
        return self._find(field) is not None

    def index(self, field: str) -> int:
        if (index := self._find(field)) is None:
            raise WanderError(f"{self.name} has no field '{field}'. Its fields are: {', '.join(self.fields.names())}.")
        return index

    def read(self, fields: Sequence[str], *, points: bool = False, progress: Progress = silent) -> Columns:
        """These fields, under the names that were asked for, and each feature's point if `points`.

        A date whose time of day is in another field comes joined with it, and the other way round.
        """
        (columns,) = self.stream(fields, list, np.inf, points=points, progress=progress)
        return columns

    def stream(
        self,
        fields: Sequence[str],
        use: Callable[[Iterator[Columns]], Result],
        size: float,
        *,
        points: bool = False,
        progress: Progress = silent,
    ) -> Result:
        """As `read`, in chunks of about `size` rows. `use` starts again if the layer turns out not to read in bulk."""
        header, position = self.fields.names(), self._position if points else None
        wanted = {field: TimeColumns.of(header, self.index(field)) for field in fields}
        indices = sorted({index for each in (*wanted.values(), position) if each for index in each.indices})

        def meaning(stored: Stored) -> Stored:
            columns = dict(zip(indices, stored.values))
            x, y = (stored.x, stored.y) if position is None else position.read(header, columns)
            if position is not None and not self.crs.isValid():
                refuse_bare_degrees(x, y)
            values = [self._as_typed(field, times.read(columns)) for field, times in wanted.items()]
            return Stored(stored.feature_ids, values, x, y)

        def as_columns(chunks: Iterator[Stored]) -> Iterator[Columns]:
            for read in read_alike(chunks, meaning, self.name):
                yield Columns(read.feature_ids, dict(zip(wanted, read.values)), read.x, read.y)

        arguments = indices, points and position is None, progress, size
        with suppress(NotInBulk):
            return use(as_columns(self._in_bulk(*arguments)))
        return use(as_columns(self._read_features(*arguments)))

    def copy(self, indices: list[int], progress: Progress, size: float) -> Iterator[Stored]:
        """These fields as they are stored, and the geometry as WKB, in chunks. It may raise `NotInBulk`."""
        header, position = self.fields.names(), self._position
        needed = sorted({*indices, *(position.indices if position else ())})

        def meaning(stored: Stored) -> Stored:
            columns = dict(zip(needed, stored.values))
            x, y = (stored.x, stored.y) if position is None else position.read(header, columns)
            return stored._replace(values=[self._as_typed(header[i], columns[i]) for i in indices], x=x, y=y)

        chunks = self._in_bulk(needed, False, progress, size, to_copy=position is None)
        if position is None:
            return map(meaning, chunks)
        return (read._replace(wkb=point_wkb(read.x, read.y)) for read in read_alike(chunks, meaning, self.name))

    def features(self, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
        request = request or QgsFeatureRequest()
        if self._position is None or request.flags() & Qgis.FeatureRequestFlag.NoGeometry:
            return self._own_features(request)
        return self._with_points(self._own_features(request))

    def take_positions(self, x_field: str, y_field: str, crs: QgsCoordinateReferenceSystem) -> None:
        """Makes a table without geometry a point layer, if it has columns for that."""
        self._position = find_position(self.fields.names(), x_field, y_field)
        if self._position is not None:
            self.wkb_type = Qgis.WkbType.Point
            usual = QgsCoordinateReferenceSystem(WGS84 if self._position.in_degrees else "")
            self.crs = crs if crs.isValid() else self.crs if self.crs.isValid() else usual

    def _find(self, field: str) -> int | None:
        index = self.fields.lookupField(field)
        return int(index) if index >= 0 else names.find(self.fields.names(), field or "")

    def _as_typed(self, field: str, values: Array) -> Array:
        return plain_labels(values, f"The field {field} of {self.name}") if self._from_text else values

    def _in_bulk(
        self, indices: list[int], points: bool, progress: Progress, size: float, to_copy: bool = False
    ) -> Iterator[Stored]:
        if self.path.lower().endswith(".gpkg"):
            wait_for_turn(Path(self.path), progress)
        if self._bulk is None:
            raise NotInBulk
        done = 0
        for stored in self._bulk.chunks([self.fields[i] for i in indices], points, progress, size, to_copy=to_copy):
            done += len(stored.feature_ids)
            yield stored
        if done != self._count:
            raise NotInBulk

    def _own_features(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        # An empty or NaN point is ours to count, not a reason for QGIS to stop.
        return iter(self._features.getFeatures(request, Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks))

    def _with_points(self, features: Iterator[QgsFeature]) -> Iterator[QgsFeature]:
        read = self.read([], points=True)
        order = np.argsort(read.feature_ids, kind="stable")
        while batch := list(islice(features, PROGRESS_ROWS)):
            rows = order[np.searchsorted(read.feature_ids, [feature.id() for feature in batch], sorter=order)]
            for feature, x, y in zip(batch, read.x[rows].tolist(), read.y[rows].tolist()):
                if x == x and y == y:
                    feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(x, y)))
                yield feature

    def _read_features(self, indices: list[int], points: bool, progress: Progress, size: float) -> Iterator[Stored]:
        request = QgsFeatureRequest().setSubsetOfAttributes(indices)
        if not points:
            request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
        features, parts, done = self._own_features(request), [], 0
        while True:
            parts.append(as_stored(list(islice(features, PROGRESS_ROWS)), self.fields, indices, points))
            done += (count := len(parts[-1].feature_ids))
            progress(done / max(self.most_rows, done, 1))
            if count < PROGRESS_ROWS or len(parts) * PROGRESS_ROWS >= size:
                yield joined_chunks(parts)
                parts = []
            if count < PROGRESS_ROWS:
                break
        if done < self._count and self.path.lower().endswith(".gpkg"):  # QGIS only logs why it stopped.
            raise WanderError(f"Only {done:,} of the {self._count:,} rows of {self.name} could be read. Is it locked?")


class SheetSource(Source):
    """A text file or a sheet, with the header that it really has. All fields are text, and ids are line numbers."""

    _from_text = True

    def __init__(self, name: str, file: SheetFile, shown: Source | None) -> None:
        self.name, self.path, self.table, self.key_fields = name, str(file.path), "", []
        self.fields = QgsFields()
        for each in file.names:
            self.fields.append(QgsField(each, QMetaType.Type.QString))
        self.crs = QgsCoordinateReferenceSystem() if shown is None else shown.crs
        self.wkb_type = Qgis.WkbType.NoGeometry
        self._file, self._warned = file, False
        self.most_rows = file.rough_rows()
        # Under a title, the dialog offers the title's cells as the fields.
        self._shown: list[str] = [] if shown is None or len(shown.fields) != len(file.names) else shown.fields.names()

    def _find(self, field: str) -> int | None:
        index = super()._find(field)
        return self._shown.index(field) if index is None and field in self._shown else index

    def _in_bulk(
        self, indices: list[int], points: bool, progress: Progress, size: float, to_copy: bool = False
    ) -> Iterator[Stored]:
        broken, done = np.zeros(0, dtype=np.int64), 0
        for rows in self._file.chunks(indices, progress, size):
            broken, done = np.append(broken, rows.broken), done + len(rows.line)
            nowhere = np.full(len(rows.line) if points else 0, np.nan)
            yield Stored(rows.line, rows.columns, nowhere, nowhere)
        if len(broken) and not self._warned:
            self._warned = True
            lost = f"{self.name}: rows that do not match the header are skipped: {len(broken):,}."
            lost += f" The first is line {broken[0]} of {self._file.path.name}."
            if not done:
                raise WanderError(lost)
            self.warn(lost)

    def _own_features(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        chosen = request.filterType() == Qgis.FeatureRequestFilterType.Fids
        feature_ids = list(request.filterFids())
        for stored in self._in_bulk(list(range(len(self.fields))), False, silent, PROGRESS_ROWS):
            rows = np.isin(stored.feature_ids, feature_ids) if chosen else slice(None)
            columns = (self._as_typed(name, column[rows]) for name, column in zip(self.fields.names(), stored.values))
            for feature_id, *cells in zip(stored.feature_ids[rows].tolist(), *(column.tolist() for column in columns)):
                feature = QgsFeature(self.fields, feature_id)
                feature.setAttributes([as_text(cell) or None for cell in cells])
                yield feature


def open_sources(
    tool: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, Source]:
    """Every layer parameter that has a value."""

    def text(name: str) -> str:
        return str(tool.parameterAsString(parameters, name, context)) if tool.parameterDefinition(name) else ""

    sources = {}
    for name in (each.name() for each in tool.parameterDefinitions() if each.type() == "source"):
        if parameters.get(name) not in (None, "", NULL):
            sources[name] = source = _open(tool, parameters, name, context, text("ENCODING"))
            if source.wkb_type == Qgis.WkbType.NoGeometry:
                x_field, y_field = (field if name == "INPUT" or source.has(field) else "" for field in map(text, AXES))
                stated = name in ("INPUT", "HISTORY") and tool.parameterDefinition("TABLE_CRS")
                crs = tool.parameterAsCrs(parameters, "TABLE_CRS", context) if stated else None
                source.take_positions(x_field, y_field, crs or QgsCoordinateReferenceSystem())
    return sources


def _open(
    tool: QgsProcessingAlgorithm, parameters: dict[str, Any], name: str, context: QgsProcessingContext, encoding: str
) -> Source:
    value = parameters[name]
    definition = value if isinstance(value, QgsProcessingFeatureSourceDefinition) else None
    file = SheetFile(Path(value), encoding=encoding) if is_file(value) else None
    if file is not None and _is_plain_table(file):
        return SheetSource(name, file, None)  # QGIS would only read it all once more, to count its rows.
    layer = tool.parameterAsVectorLayer({name: value if definition is None else definition.source}, name, context)
    # Given its address again, QGIS would scan a delimited text file a second time.
    opened = layer if layer is not None and isinstance(value, str) else value
    features = tool.parameterAsSource({name: opened}, name, context)
    if features is None:
        if file is None or not file.is_text():
            raise QgsProcessingException(tool.invalidSourceError(parameters, name))
        return SheetSource(name, file, None)
    source = Source(name, features, layer, value)
    if layer is None or not is_file(source.path) or not is_whole_file(layer, definition):
        return source
    own = (
        delimited_options(layer).get("encoding", "")
        if layer.providerType() != "ogr"
        else layer.dataProvider().encoding()
    )
    file = SheetFile(Path(source.path), source.table, encoding or ("" if own.lower() in ("utf-8", "system") else own))
    selected = selected_ids(layer, definition)
    if not layer.isSpatial():
        return SheetSource(name, file, source) if selected is None else source
    source._bulk = source._bulk or DelimitedPoints.of(layer, file, selected)
    return source


def _is_plain_table(file: SheetFile) -> bool:
    suffix = file.path.suffix.lower()
    if suffix not in TEXTS or file.path.with_suffix(".csvt").exists() or file.path.with_suffix(".prj").exists():
        return suffix in WORKBOOKS
    return not any(name.lower().startswith(("wkt", "_wkt")) for name in file.names)

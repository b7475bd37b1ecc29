"""The one writer: result tables to sinks, and text to files."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
)
from qgis.PyQt.QtCore import QDateTime, QMetaType, Qt

from ..wander_plugin.arrays import Array, offsets_from_counts
from ..wander_plugin.errors import WanderError
from ..wander_plugin.formats.formulas import escaped
from ..wander_plugin.labels import as_text
from ..wander_plugin.progress import Progress, part
from ..wander_plugin.table import Shapes, Table
from .appending import LAYER_OPTIONS, Packed, append
from .bulk import GDAL_VERSION, point_wkb
from .destinations import Place, place_of, refuse_clashes
from .frame import geometry_from_wkb
from .outputs import PERSON, TIME, UTC_OFFSET, Figure, FileOutput, Geometry, Kind, LayerOutput
from .run import Run

if TYPE_CHECKING:
    from ..wander_plugin.polygons import Areas

TYPES = {
    Kind.TEXT: QMetaType.Type.QString,
    Kind.INTEGER: QMetaType.Type.LongLong,
    Kind.REAL: QMetaType.Type.Double,
    Kind.BOOLEAN: QMetaType.Type.Bool,
    Kind.TIME: QMetaType.Type.QDateTime,
}
RESERVED = ("fid", "geom")  # A GeoPackage's own columns.
SPREADSHEETS = (".csv", ".tsv", ".psv", ".ods")  # In xlsx a cell's type keeps it text.
BULK_ROWS = 2000
INDEX_ROWS = 1_500_000
APPEND_ROWS = 20_000
BATCH_ROWS = 5000


class Writer:
    """Made before the work starts, so that a bad destination is refused at once."""

    def __init__(self, run: Run, outputs: Sequence[LayerOutput | FileOutput | Figure]) -> None:
        self.run = run
        self.figures = [output for output in outputs if isinstance(output, Figure)]
        self.wanted = [output for output in outputs if not isinstance(output, Figure) and run.given(output.name)]
        self.places: dict[str, Place] = {}
        for output in self.wanted:
            suffix = f".{run.context.preferredVectorFormat()}" if isinstance(output, LayerOutput) else ""
            if place := place_of(output.name, run.parameters[output.name], run.context.expressionContext(), suffix):
                self.places[output.name] = place
        inputs = [Place(source.name, Path(source.path), source.table) for source in run.sources.values() if source.path]
        files = (each.name() for each in run.tool.parameterDefinitions() if each.type() == "file")
        inputs += [Place(name, Path(run.value(name))) for name in files if run.value(name)]
        run.destinations = list(self.places.values())
        refuse_clashes(run.destinations, inputs)
        self._begun: list[str] = []

    def write(self, results: dict[str, Any]) -> dict[str, Any]:
        """Everything is computed before the first file is touched, and a failure leaves no output behind."""
        contents = [results[output.name]() for output in self.wanted]
        written: dict[str, Any] = {}
        try:
            for index, (output, content) in enumerate(zip(self.wanted, contents)):
                progress = part(self.run.stage(80, 100), index / len(contents), (index + 1) / len(contents))
                progress(0)
                if isinstance(output, FileOutput):
                    written[output.name] = self._write_text(output, content)
                else:
                    written[output.name] = self._write_layer(output, content, progress)
        except BaseException:
            for name in self._begun:
                if name in self.places:
                    self.places[name].remove()
            raise
        for figure in self.figures:
            value = results[figure.name]
            value = value.item() if isinstance(value, np.generic) else value
            written[figure.name] = value = None if value != value else value
            shown = "none" if value is None else f"{value:.4g}" if isinstance(value, float) else value
            self.run.log(f"{figure.label}: {shown}")
        return written

    def _write_text(self, output: FileOutput, text: str) -> str:
        path = self.run.tool.parameterAsFileOutput(self.run.parameters, output.name, self.run.context)
        try:
            with Path(path).open("w", encoding="utf-8") as file:
                self._begun.append(output.name)
                file.write(text)
        except OSError as error:
            raise WanderError(f"Could not write {output.name} to {path}: {error.strerror}.") from None
        return str(path)

    def _write_layer(self, output: LayerOutput, table: Table, progress: Progress) -> str:
        run, copies_input = self.run, output.geometry is Geometry.INPUT_FIXES
        kinds = [_kind(field.kind, table[field.name]) for field in output.fields]
        own = [QgsField(field.name, TYPES[kind]) for field, kind in zip(output.fields, kinds)]
        carried = self._carried(output)
        fields = QgsFields()
        for field in (*carried.values(), *own) if copies_input else (*own, *carried.values()):
            fields.append(field)
        wkb_type = run.sources["INPUT"].wkb_type if copies_input else output.geometry.value[0]
        columns = [(table[field.name], kind) for field, kind in zip(output.fields, kinds)]
        place = self.places.get(output.name)
        suffix = "" if place is None else place.path.suffix.lower()
        if suffix in SPREADSHEETS:
            for index, name in enumerate(fields.names()):
                fields.rename(index, escaped(name))
        options = LAYER_OPTIONS.get(suffix, []) if wkb_type != Qgis.WkbType.NoGeometry else []
        if place is not None and suffix == ".csv" and not options:
            place.path.with_suffix(".csvt").unlink(missing_ok=True)  # It would give the new columns the old types.
        sink, destination = run.tool.parameterAsSink(
            run.parameters, output.name, run.context, fields, wkb_type, run.frame.crs, layerOptions=options
        )
        value = run.parameters[output.name]
        appends = isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping()
        if not appends:  # A failure must not take the user's own layer with it.
            self._begun.append(output.name)
        try:
            in_bulk = (
                (suffix == ".gpkg" or options)
                and not appends
                and len(table) >= BULK_ROWS
                and GDAL_VERSION >= 3_08_00_00
            )
            batches = self._batches(output, table, columns, list(carried), progress) if in_bulk else None
            if batches is None:
                make = self._input_features if copies_input else self._new_features
                features = make(output, table, columns, list(carried))
                features = map(_without_formulas, features) if suffix in SPREADSHEETS else features
                _add_features(sink, features, output.name, part(progress, 0, 1 / max(len(table), 1)))
        finally:
            del sink  # Closes the file, even while an exception holds this frame.
        if batches is not None and place is not None:
            if suffix in SPREADSHEETS:
                batches = ((list(map(_column_without_formulas, values)), wkb) for values, wkb in batches)
            # An import may be of any size. A tool that read a layer has had more memory in use than the index takes.
            append(place.path, place.table, fields.names(), batches, np.inf if run.sources else INDEX_ROWS)
        if not len(table):
            run.log(f"{output.name} is empty: there was nothing to write.")
        return str(destination)

    def _batches(
        self,
        output: LayerOutput,
        table: Table,
        columns: list[tuple[Array, Kind]],
        carried: list[int],
        progress: Progress,
    ) -> Iterator[tuple[list[Array], Packed | None]] | None:
        """The rows for `append`; None if the input's own fields cannot be had in bulk."""
        stored, copies_input = None, output.geometry is Geometry.INPUT_FIXES
        if carried and not copies_input:
            return None
        if copies_input:
            stored = self.run.sources["INPUT"].copy(carried, part(progress, 0, 0.2))
            if (
                stored is None
                or self.run.input_ids is None
                or not np.array_equal(stored.feature_ids, self.run.input_ids)
            ):
                return None
        order = np.argsort(table.source_rows, kind="stable") if stored and table.source_rows is not None else None

        def batch(start: int) -> tuple[list[Array], Packed | None]:
            progress(0.2 + 0.7 * start / len(table))
            rows = slice(start, start + APPEND_ROWS)
            if stored is None or order is None or table.source_rows is None:
                shaped = table.shapes is not None and output.geometry is not Geometry.NONE
                wkb = self._wkb(table.shapes, output.geometry, rows) if shaped and table.shapes else None
                return [values[rows] for values, _ in columns], None if wkb is None else _packed(wkb)
            source_rows = table.source_rows[order[rows]]
            values = [*(each[source_rows] for each in stored.values), *(each[order[rows]] for each, _ in columns)]
            return values, None if stored.wkb is None else _packed(stored.wkb[source_rows])

        return map(batch, range(0, len(table), APPEND_ROWS))

    def _carried(self, output: LayerOutput) -> dict[int, QgsField]:
        """The input's fields that go along, by index. One whose name is taken becomes `source_` and its name."""
        if output.geometry is not Geometry.INPUT_FIXES and not output.carries:
            return {}
        source = self.run.sources["INPUT"]
        names = (self.run.value(output.carries) or []) if output.carries else source.fields.names()
        own = {field.name for field in output.fields}
        taken, carried = {*own, *RESERVED, *(name.lower() for name in names)}, {}
        for index in map(source.index, names):
            field = QgsField(source.fields[index])
            name = field.name().lower()
            if name in own and self._restates(field):
                continue
            if name in own or (name in RESERVED and (output.carries or source.key_fields != [index])):
                while name in taken:
                    name = f"source_{name}"
                self.run.log(f"{output.name}: the input's field {field.name()} is kept as {name}.")
                field.setName(name)
                taken.add(name)
            carried[index] = field
        return carried

    def _restates(self, field: QgsField) -> bool:
        """Whether our field of the same name says all that this one does."""
        name, kind = field.name().lower(), field.type()
        chosen = {PERSON.name: ("PERSON_FIELD", TYPES[Kind.TEXT]), TIME.name: ("TIME_FIELD", TYPES[Kind.TIME])}
        if name in chosen:
            return (self.run.value(chosen[name][0]) or "").lower() == name and kind == chosen[name][1]
        return bool(name == UTC_OFFSET.name)

    def _new_features(
        self, output: LayerOutput, table: Table, columns: list[tuple[Array, Kind]], carried: list[int]
    ) -> Iterator[QgsFeature]:
        shaped = table.shapes is not None and output.geometry is not Geometry.NONE
        geometries = self._geometries(table.shapes, output.geometry) if shaped and table.shapes else None
        extra = self._carried_values(table, carried)
        for start in range(0, len(table), BATCH_ROWS):
            for row, values in enumerate(_rows(columns, slice(start, start + BATCH_ROWS)), start):
                feature = QgsFeature()
                feature.setAttributes([*values, *extra[row]] if carried else list(values))
                if geometries is not None:
                    feature.setGeometry(next(geometries))
                yield feature

    def _input_features(
        self, _output: LayerOutput, table: Table, columns: list[tuple[Array, Kind]], carried: list[int]
    ) -> Iterator[QgsFeature]:
        """In the input's own order."""
        row_of = {feature_id: row for row, feature_id in enumerate(self._feature_ids(table))}
        features = self.run.sources["INPUT"].features()
        while read := list(islice(features, BATCH_ROWS)):
            self.run.stage(80, 80)(0)
            batch = [feature for feature in read if feature.id() in row_of]
            rows = np.array([row_of[feature.id()] for feature in batch], dtype=np.int64)
            for feature, values in zip(batch, _rows(columns, rows)):
                attributes = feature.attributes()
                feature.setAttributes([*[attributes[index] for index in carried], *values])
                yield feature

    def _feature_ids(self, table: Table) -> list[int]:
        if self.run.input_ids is None or table.source_rows is None:
            raise TypeError("Fields can be carried only from rows of INPUT.")
        feature_ids: list[int] = self.run.input_ids[table.source_rows].tolist()
        return feature_ids

    def _carried_values(self, table: Table, carried: list[int]) -> list[list[Any]]:
        if not carried:
            return []
        feature_ids = self._feature_ids(table)
        features = self.run.sources["INPUT"].features(QgsFeatureRequest().setFilterFids(feature_ids))
        values = {feature.id(): [feature[index] for index in carried] for feature in features}
        return [values[feature_id] for feature_id in feature_ids]

    def _geometries(self, shapes: Shapes, geometry: Geometry) -> Iterator[QgsGeometry]:
        for start in range(0, len(shapes.offsets) - 1, APPEND_ROWS):
            data, lengths = _packed(self._wkb(shapes, geometry, slice(start, start + APPEND_ROWS)))
            wkb, offsets = data.tobytes(), offsets_from_counts(lengths).tolist()
            for first, stop in zip(offsets, offsets[1:]):
                yield geometry_from_wkb(wkb[first:stop]) if stop > first else QgsGeometry()

    def _wkb(self, shapes: Shapes, geometry: Geometry, rows: slice) -> Array:
        offsets = shapes.offsets[rows.start : rows.stop + 1]
        x, y = self.run.frame.to_layer(shapes.x[offsets[0] : offsets[-1]], shapes.y[offsets[0] : offsets[-1]])
        offsets = offsets - offsets[0]
        if geometry is Geometry.MULTIPOLYGON:
            return cast("Areas", shapes).wkb(rows, x, y)
        if geometry is Geometry.POINT:
            first = np.where(np.diff(offsets) > 0, offsets[:-1], -1)
            return point_wkb(np.append(x, np.nan)[first], np.append(y, np.nan)[first])
        header = struct.pack("<BI", 1, 2) if geometry is Geometry.LINE else struct.pack("<BII", 1, 3, 1)
        points, spans = np.column_stack((x, y)).astype("<f8"), zip(offsets.tolist(), offsets[1:].tolist())
        wkb = (header + struct.pack("<I", b - a) + points[a:b].tobytes() if b > a else None for a, b in spans)
        return np.array(list(wkb), dtype=object)


def _packed(wkb: Array) -> Packed:
    if wkb.dtype == object:
        return Packed.of([each or b"" for each in wkb.tolist()])
    known = ~(np.isnan(wkb["x"]) | np.isnan(wkb["y"]))
    return Packed(wkb[known].view(np.uint8), known * wkb.itemsize)


def _add_features(sink: QgsFeatureSink, features: Iterator[QgsFeature], name: str, report_rows: Progress) -> None:
    try:
        done = 0
        while batch := list(islice(features, BATCH_ROWS)):
            if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
                raise WanderError(f"Could not write {name}: {sink.lastError()}")
            report_rows(done := done + len(batch))
        if not sink.flushBuffer():
            raise WanderError(f"Could not write {name}: {sink.lastError()}")
    finally:
        del sink


def _kind(kind: Kind, values: Array) -> Kind:
    if kind is not Kind.LABEL:
        return kind
    is_text = values.dtype.kind in "OSU" and isinstance(next(filter(None, values), 0), (str, bytes))
    return Kind.TEXT if is_text else Kind.INTEGER


def _rows(columns: list[tuple[Array, Kind]], rows: Array | slice) -> Iterator[tuple[Any, ...]]:
    return zip(*(_values(values[rows], kind) for values, kind in columns))


def _values(values: Array, kind: Kind) -> list[Any]:
    plain = values.tolist()
    if kind is Kind.TEXT:
        return [value if value is None or isinstance(value, str) else as_text(value) for value in plain]
    if kind is Kind.TIME:
        from_epoch, utc = QDateTime.fromMSecsSinceEpoch, Qt.TimeSpec.UTC
        return [None if value is None or value != value else from_epoch(round(value * 1000), utc) for value in plain]
    convert = {Kind.INTEGER: int, Kind.REAL: float, Kind.BOOLEAN: bool}[kind]
    return [None if value is None or value != value else convert(value) for value in plain]


def _without_formulas(feature: QgsFeature) -> QgsFeature:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    for index, value in enumerate(feature.attributes()):
        if isinstance(value, str) and (safe := escaped(value)) is not value:
            feature.setAttribute(index, safe)
    return feature


def _column_without_formulas(values: Array) -> Array:
    if values.dtype.kind not in "SOU":
        return values
    plain = values.tolist()
    safe = {each: escaped(as_text(each)) for each in set(plain) if isinstance(each, (str, bytes))}
    return np.array([safe.get(each, each) for each in plain], dtype=object)

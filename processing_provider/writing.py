"""The one writer: result tables to sinks, and text to files."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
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
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import QDateTime, QMetaType, Qt

from ..wander_plugin.arrays import Array, batches, offsets_from_counts
from ..wander_plugin.errors import WanderError
from ..wander_plugin.formats.formulas import escaped
from ..wander_plugin.labels import as_text
from ..wander_plugin.pieces import Pieces
from ..wander_plugin.progress import Progress, part
from ..wander_plugin.spill import Spill
from ..wander_plugin.table import Shapes, Share, Table
from .appending import LAYER_OPTIONS, Batch, Packed, append
from .bulk import GDAL_VERSION, NotInBulk, point_wkb
from .destinations import Place, place_of, refuse_clashes
from .frame import geometry_from_wkb
from .outputs import PERSON, TIME, UTC_OFFSET, Figure, FileOutput, Geometry, Kind, LayerOutput
from .run import Run
from .staging import Staging, can_stage, refuse_unwritable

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
STUDY_INDEX_ROWS = 15_000_000  # About as much memory as a group of people has taken.
APPEND_ROWS = 20_000
APPEND_VERTICES = 500_000
COPY_ROWS = 250_000
BATCH_ROWS = 5000


class Writer:
    """Made before the work starts, so that a bad destination is refused at once."""

    def __init__(
        self, run: Run, outputs: Sequence[LayerOutput | FileOutput | Figure], spill: Spill | None = None
    ) -> None:
        self.run, self._spill = run, spill
        self.figures: dict[Figure, list[Any]] = {output: [] for output in outputs if isinstance(output, Figure)}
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
        self._staged = {name for name, place in self.places.items() if can_stage(place) and not self._appends(name)}
        for name in self._staged:
            refuse_unwritable(self.places[name], run.stage(0, 0))
        self._tables = {output.name: Pieces(spill) for output in self.wanted}
        self._texts: dict[str, str] = {}
        self._begun: list[Place] = []

    def take(self, results: dict[str, Any]) -> None:
        """Computes the outputs that are asked for: all of each, or the next people's rows."""
        for output in self.wanted:
            content = results[output.name]()
            if isinstance(output, FileOutput):
                self._texts[output.name] = content
            else:
                self._tables[output.name].add(self._by_feature(output, content))
            self.run.stage(80, 80)(0)
        for figure, values in self.figures.items():
            values.append(results[figure.name])

    def write(self) -> dict[str, Any]:
        """Files take their places only when all are whole, so a failure leaves what was there before."""
        written: dict[str, Any] = {}
        # What cannot wait beside its destination goes last.
        outputs = sorted(self.wanted, key=lambda output: output.name not in self._staged)
        to_load = self.run.context.layersToLoadOnCompletion()
        try:
            with closing(Staging()) as staging:
                for index, output in enumerate(outputs):
                    progress = part(self.run.stage(80, 97), index / len(outputs), (index + 1) / len(outputs))
                    progress(0)
                    written[output.name] = self._write_one(output, staging, progress)
                staging.publish(self.run.stage(97, 100))
        except BaseException:
            self.run.context.setLayersToLoadOnCompletion(to_load)  # The dialog loads them even after a failure.
            for place in self._begun:
                place.remove()
            raise
        for output in outputs:
            if isinstance(output, LayerOutput) and output.name in self._staged:
                self._load_when_done(output, written[output.name])
        for figure, values in self.figures.items():
            written[figure.name] = value = _total(values)
            shown = "none" if value is None else f"{value:.4g}" if isinstance(value, float) else value
            self.run.log(f"{figure.label}: {shown}")
        return written

    def _appends(self, name: str) -> bool:
        value = self.run.parameters[name]
        return isinstance(value, QgsProcessingOutputLayerDefinition) and bool(value.useRemapping())

    def _by_feature(self, output: LayerOutput, table: Table) -> Table:
        """With feature ids for `source_rows`, where the input's fields go along."""
        if output.geometry is not Geometry.INPUT_FIXES and not (output.carries and self.run.value(output.carries)):
            return table
        if self.run.input_ids is None or table.source_rows is None:
            raise TypeError("Fields can be carried only from rows of INPUT.")
        feature_ids = self.run.input_ids[table.source_rows]
        if output.geometry is not Geometry.INPUT_FIXES:
            return replace(table, source_rows=feature_ids)
        order = slice(None) if (np.diff(feature_ids) > 0).all() else np.argsort(feature_ids, kind="stable")
        return Table({field.name: table[field.name][order] for field in output.fields}, None, feature_ids[order])

    def _write_one(self, output: LayerOutput | FileOutput, staging: Staging, progress: Progress) -> str:
        place = self.places.get(output.name)
        stand_in = staging.stand_in(place) if place and output.name in self._staged else None
        try:
            if isinstance(output, FileOutput):
                written = self._write_text(output, stand_in)
            else:
                written = self._write_layer(output, stand_in, progress)
        except (WanderError, QgsProcessingException) as error:
            if place is None or stand_in is None:
                raise
            if not self.run.feedback.isCanceled():
                staging.refuse_cut_short(place)  # It names the cause more plainly.
            raise WanderError(str(error).replace(str(stand_in.path), str(place.path))) from None
        if place is None or stand_in is None:
            return written
        staging.refuse_cut_short(place)
        return f"{place.path}|layername={place.table}" if place.table else str(place.path)

    def _load_when_done(self, output: LayerOutput, destination: str) -> None:
        value = self.run.parameters[output.name]
        if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject is not None:
            details = QgsProcessingContext.LayerDetails(
                value.destinationName or output.label,
                value.destinationProject,
                output.name,
                QgsProcessingUtils.LayerHint.Vector,
            )
            self.run.context.addLayerToLoadOnCompletion(destination, details)

    def _write_text(self, output: FileOutput, stand_in: Place | None) -> str:
        path = self.run.tool.parameterAsFileOutput(self.run.parameters, output.name, self.run.context)
        try:
            (Path(path) if stand_in is None else stand_in.path).write_text(self._texts[output.name], encoding="utf-8")
        except OSError as error:
            raise WanderError(f"Could not write {output.name} to {path}: {error.strerror}.") from None
        return str(path)

    def _write_layer(self, output: LayerOutput, stand_in: Place | None, progress: Progress) -> str:
        run, copies_input, pieces = self.run, output.geometry is Geometry.INPUT_FIXES, self._tables[output.name]
        kinds = {field.name: _kind(field.kind, pieces.column(field.name)) for field in output.fields}
        own = [QgsField(name, TYPES[kind]) for name, kind in kinds.items()]
        carried = self._carried(output)
        fields = QgsFields()
        for field in (*carried.values(), *own) if copies_input else (*own, *carried.values()):
            fields.append(field)
        wkb_type = run.sources["INPUT"].wkb_type if copies_input else output.geometry.value[0]
        place, spatial = stand_in or self.places.get(output.name), wkb_type != Qgis.WkbType.NoGeometry
        suffix = "" if place is None else place.path.suffix.lower()
        if suffix in SPREADSHEETS:
            for index, name in enumerate(fields.names()):
                fields.rename(index, escaped(name))
        options = LAYER_OPTIONS.get(suffix, []) if spatial else []
        parameters = run.parameters
        if stand_in is not None:
            value = QgsProcessingOutputLayerDefinition(stand_in.destination(spatial))
            value.createOptions = getattr(parameters[output.name], "createOptions", {})
            parameters = {output.name: value}

        def opened() -> tuple[QgsFeatureSink, str]:
            arguments = parameters, output.name, run.context, fields, wkb_type, run.frame.crs
            sink, destination = run.tool.parameterAsSink(*arguments, layerOptions=options)
            # A failure must not take the user's own layer with it.
            if place is not None and stand_in is None and not self._appends(output.name):
                self._begun.append(place)
            return sink, str(destination)

        if not len(pieces):
            run.log(f"{output.name} is empty: there was nothing to write.")
        in_bulk = (suffix == ".gpkg" or options) and len(pieces) >= BULK_ROWS and GDAL_VERSION >= 3_08_00_00
        if in_bulk and stand_in is not None and (copies_input or not carried):
            with suppress(NotInBulk):
                destination = opened()[1]
                pack = self._input_batches if copies_input else self._new_batches
                batches = pack(output, list(kinds), list(carried), part(progress, 0, 0.9))
                if suffix in SPREADSHEETS:
                    batches = ((list(map(_column_without_formulas, values)), wkb) for values, wkb in batches)
                # A tool that held a whole layer has had more memory in use than the index takes.
                index_at = STUDY_INDEX_ROWS if self._spill else np.inf if run.sources else INDEX_ROWS
                append(stand_in.path, stand_in.table, fields.names(), batches, index_at)
                return destination
        sink, destination = opened()
        try:
            features = (self._input_features if copies_input else self._new_features)(output, kinds, list(carried))
            features = map(_without_formulas, features) if suffix in SPREADSHEETS else features
            _add_features(sink, features, output.name, part(progress, 0, 1 / max(len(pieces), 1)))
        finally:
            del sink  # Closes the file, even while an exception holds this frame.
        return destination

    def _new_batches(self, output: LayerOutput, names: list[str], _: list[int], progress: Progress) -> Iterator[Batch]:
        pieces, done = self._tables[output.name], 0
        for table in pieces:
            shapes = None if output.geometry is Geometry.NONE else table.shapes
            for rows in _slices(table):
                progress((done + rows.start) / len(pieces))
                wkb = None if shapes is None else _packed(self._wkb(shapes, output.geometry, rows))
                yield [table[name][rows] for name in names], wkb
            done += len(table)

    def _input_batches(
        self, output: LayerOutput, names: list[str], carried: list[int], progress: Progress
    ) -> Iterator[Batch]:
        """In the input's own order."""
        pieces, done = self._tables[output.name], 0
        size = np.inf if self._spill is None else COPY_ROWS
        for stored in self.run.sources["INPUT"].copy(carried, part(progress, 0, 0), size):
            for start in range(0, len(stored.feature_ids), APPEND_ROWS):
                progress(done / max(len(pieces), 1))
                rows, own = pieces.find(stored.feature_ids[start : start + APPEND_ROWS])
                rows, done = rows + start, done + len(rows)
                if len(rows):
                    values = [*(each[rows] for each in stored.values), *(own[name] for name in names)]
                    yield values, None if stored.wkb is None else _packed(stored.wkb[rows])
        if done != len(pieces):
            raise NotInBulk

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

    def _new_features(self, output: LayerOutput, kinds: dict[str, Kind], carried: list[int]) -> Iterator[QgsFeature]:
        for table in self._tables[output.name]:
            shapes = None if output.geometry is Geometry.NONE else table.shapes
            extra = self._carried_values(table, carried)
            for rows in _slices(table):
                self.run.stage(80, 80)(0)
                geometries = None if shapes is None else self._geometries(shapes, output.geometry, rows)
                for row, values in enumerate(_rows(table.columns, kinds, rows), rows.start):
                    feature = QgsFeature()
                    feature.setAttributes([*values, *extra[row]] if carried else list(values))
                    if geometries is not None:
                        feature.setGeometry(next(geometries))
                    yield feature

    def _input_features(self, output: LayerOutput, kinds: dict[str, Kind], carried: list[int]) -> Iterator[QgsFeature]:
        """In the input's own order."""
        pieces, features, done = self._tables[output.name], self.run.sources["INPUT"].features(), 0
        while done < len(pieces) and (batch := list(islice(features, BATCH_ROWS))):
            self.run.stage(80, 80)(0)
            rows, own = pieces.find(np.array([feature.id() for feature in batch]))
            done += len(rows)
            for row, values in zip(rows.tolist(), _rows(own, kinds, slice(None))):
                attributes = batch[row].attributes()
                batch[row].setAttributes([*[attributes[index] for index in carried], *values])
                yield batch[row]
        if done < len(pieces):
            raise WanderError(f"Could not write {output.name}: INPUT was changed or locked while the tool ran.")

    def _carried_values(self, table: Table, carried: list[int]) -> list[list[Any]]:
        if not carried or table.source_rows is None:
            return []
        feature_ids = table.source_rows.tolist()
        features = self.run.sources["INPUT"].features(QgsFeatureRequest().setFilterFids(feature_ids))
        values = {feature.id(): [feature[index] for index in carried] for feature in features}
        return [values[feature_id] for feature_id in feature_ids]

    def _geometries(self, shapes: Shapes, geometry: Geometry, rows: slice) -> Iterator[QgsGeometry]:
        data, lengths = _packed(self._wkb(shapes, geometry, rows))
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


def _total(values: list[Any]) -> Any:
    """A figure from its value for each group of people."""
    if isinstance(values[0], Share):
        part, whole = map(sum, zip(*values))
        return round(float(part / whole), 6) if whole else None
    value = values[0] if len(values) == 1 else sum(values)
    value = value.item() if isinstance(value, np.generic) else value
    return None if value != value else value


def _slices(table: Table) -> Iterator[slice]:
    """Runs of rows, short enough in rows and in vertices to keep Cancel quick."""
    cuts = {*range(0, len(table), APPEND_ROWS), len(table)}
    if table.shapes is not None:
        cuts.update(start for start, _ in batches(table.shapes.offsets, APPEND_VERTICES))
    return map(slice, (edges := sorted(cuts)), edges[1:])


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


def _kind(kind: Kind, columns: Iterator[Array]) -> Kind:
    if kind is not Kind.LABEL:
        return kind
    firsts = (next(filter(None, values), 0) for values in columns if values.dtype.kind in "OSU")
    return Kind.TEXT if any(isinstance(first, (str, bytes)) for first in firsts) else Kind.INTEGER


def _rows(columns: dict[str, Array], kinds: dict[str, Kind], rows: slice) -> Iterator[tuple[Any, ...]]:
    return zip(*(_values(columns[name][rows], kind) for name, kind in kinds.items()))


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

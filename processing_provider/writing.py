"""The one writer: result tables to sinks, and text to files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSink,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ..wander_plugin.errors import WanderError
from ..wander_plugin.formats.formulas import escaped
from ..wander_plugin.progress import Progress, part
from ..wander_plugin.study.pieces import Pieces
from ..wander_plugin.study.spill import Spill
from ..wander_plugin.table import Share, Table
from .appending import LAYER_OPTIONS, append
from .bulk import GDAL_VERSION, NotInBulk
from .contents import BATCH_ROWS, Contents
from .destinations import Place, destination_text, place_of, refuse_clashes
from .encoding import column_without_formulas, without_formulas
from .outputs import Figure, FileOutput, Geometry, LayerOutput
from .run import Run
from .staging import Staging, can_stage, refuse_unwritable

if TYPE_CHECKING:
    pass

SPREADSHEETS = (".csv", ".tsv", ".psv", ".ods")  # In xlsx a cell's type keeps it text.
BULK_ROWS = 2000
TEMPORARY_FILE_ROWS = 50_000
INDEX_ROWS = 1_500_000
STUDY_INDEX_ROWS = 15_000_000  # About as much memory as a group of people has taken.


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
        if isinstance(output, LayerOutput) and self._is_large_and_temporary(output):
            return self._write_temporary(output, progress)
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

    def _is_large_and_temporary(self, output: LayerOutput) -> bool:
        """Where QGIS would choose a memory layer. One that the user asked for by name stays in memory."""
        run = self.run
        default = run.tool.parameterDefinition(output.name).generateTemporaryDestination(run.context)
        text = destination_text(run.parameters[output.name], run.context.expressionContext())
        return text in ("TEMPORARY_OUTPUT", default) and len(self._tables[output.name]) >= TEMPORARY_FILE_ROWS

    def _write_temporary(self, output: LayerOutput, progress: Progress) -> str:
        """A memory layer goes feature by feature, several times slower, for this tool and for the next."""
        context = self.run.context
        place = Place(output.name, Path(QgsProcessingUtils.generateTempFilename(f"{output.name}.gpkg", context)))
        self._begun.append(place)
        options = QgsVectorLayer.LayerOptions(context.transformContext(), loadDefaultStyle=False)
        options.skipCrsValidation = True
        layer = QgsVectorLayer(self._write_layer(output, place, progress), output.label, "ogr", options)
        context.temporaryLayerStore().addMapLayer(layer)
        self._load_when_done(output, layer.id())
        return str(layer.id())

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
        run, pieces = self.run, self._tables[output.name]
        contents = Contents(run, output, pieces, self._spill is not None)
        fields = contents.fields()
        wkb_type = run.sources["INPUT"].wkb_type if contents.copies_input else output.geometry.value[0]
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
        # To copy a few of the input's rows, all of them are read.
        scanned = run.input_ids if contents.copies_input and len(pieces) else None
        rows = max(len(pieces), 0 if scanned is None else len(scanned))
        in_bulk = (suffix == ".gpkg" or options) and rows >= BULK_ROWS and GDAL_VERSION >= 3_08_00_00
        if in_bulk and stand_in is not None:
            with suppress(NotInBulk):
                batches, destination = contents.batches(part(progress, 0, 0.9)), opened()[1]
                if suffix in SPREADSHEETS:
                    batches = ((list(map(column_without_formulas, values)), wkb) for values, wkb in batches)
                # A tool that held a whole layer has had more memory in use than the index takes.
                index_at = STUDY_INDEX_ROWS if self._spill else np.inf if run.sources else INDEX_ROWS
                append(stand_in.path, stand_in.table, fields.names(), batches, index_at)
                return destination
        sink, destination = opened()
        try:
            features = contents.features()
            features = map(without_formulas, features) if suffix in SPREADSHEETS else features
            _add_features(sink, features, output.name, part(progress, 0, 1 / max(len(pieces), 1)))
        finally:
            del sink  # Closes the file, even while an exception holds this frame.
        return destination


def _total(values: list[Any]) -> Any:
    """A figure from its value for each group of people."""
    if isinstance(values[0], Share):
        part, whole = map(sum, zip(*values))
        return round(float(part / whole), 6) if whole else None
    value = values[0] if len(values) == 1 else sum(values)
    value = value.item() if isinstance(value, np.generic) else value
    return None if value != value else value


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

"""What goes into an output layer: its fields, with those of the input that go along, and its rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
)
from qgis.PyQt.QtCore import QMetaType

from ..wander_plugin.arrays import Array, batches
from ..wander_plugin.errors import WanderError
from ..wander_plugin.progress import Progress, part
from ..wander_plugin.study.pieces import Pieces
from ..wander_plugin.table import Table
from .appending import Batch
from .bulk import NotInBulk
from .encoding import geometries_of, packed, rows_of, wkb_of
from .outputs import PERSON, TIME, UTC_OFFSET, Geometry, Kind, LayerOutput
from .run import Run

if TYPE_CHECKING:
    pass

TYPES = {
    Kind.TEXT: QMetaType.Type.QString,
    Kind.INTEGER: QMetaType.Type.LongLong,
    Kind.REAL: QMetaType.Type.Double,
    Kind.BOOLEAN: QMetaType.Type.Bool,
    Kind.TIME: QMetaType.Type.QDateTime,
}
RESERVED = ("fid", "geom", "wkt")  # The own columns of a GeoPackage and of a CSV file.
APPEND_ROWS = 20_000
APPEND_VERTICES = 500_000
COPY_ROWS = 250_000
BATCH_ROWS = 5000


@dataclass(frozen=True)
class Contents:
    run: Run
    output: LayerOutput
    pieces: Pieces
    spilled: bool

    @property
    def copies_input(self) -> bool:
        return self.output.geometry is Geometry.INPUT_FIXES

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {field.name: _kind(field.kind, self.pieces.column(field.name)) for field in self.output.fields}

    def fields(self) -> QgsFields:
        fields, own = QgsFields(), [QgsField(name, TYPES[kind]) for name, kind in self.kinds.items()]
        for field in (*self.carried.values(), *own) if self.copies_input else (*own, *self.carried.values()):
            fields.append(field)
        return fields

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """For writing in bulk. Raises `NotInBulk` where the input's fields cannot be had so."""
        if self.carried and not self.copies_input:
            raise NotInBulk
        return (self._input_batches if self.copies_input else self._new_batches)(progress)

    def features(self) -> Iterator[QgsFeature]:
        return self._input_features() if self.copies_input else self._new_features()

    def _new_batches(self, progress: Progress) -> Iterator[Batch]:
        pieces, done = self.pieces, 0
        for table in pieces:
            shapes = None if self.output.geometry is Geometry.NONE else table.shapes
            for rows in _slices(table):
                progress((done + rows.start) / len(pieces))
                wkb = None if shapes is None else packed(wkb_of(self.run.frame, shapes, self.output.geometry, rows))
                yield [table[name][rows] for name in self.kinds], wkb
            done += len(table)

    def _input_batches(self, progress: Progress) -> Iterator[Batch]:
        """In the input's own order."""
        pieces, done = self.pieces, 0
        size = np.inf if not self.spilled else COPY_ROWS
        for stored in self.run.sources["INPUT"].copy(list(self.carried), part(progress, 0, 0), size):
            for start in range(0, len(stored.feature_ids), APPEND_ROWS):
                progress(done / max(len(pieces), 1))
                rows, own = pieces.find(stored.feature_ids[start : start + APPEND_ROWS])
                rows, done = rows + start, done + len(rows)
                if len(rows):
                    values = [*(each[rows] for each in stored.values), *(own[name] for name in self.kinds)]
                    yield values, None if stored.wkb is None else packed(stored.wkb[rows])
        if done != len(pieces):
            raise NotInBulk

    @cached_property
    def carried(self) -> dict[int, QgsField]:
        """The input's fields that go along, by index. One whose name is taken becomes `source_` and its name."""
        if self.output.geometry is not Geometry.INPUT_FIXES and not self.output.carries:
            return {}
        source = self.run.sources["INPUT"]
        names = (self.run.value(self.output.carries) or []) if self.output.carries else source.fields.names()
        own = {field.name for field in self.output.fields}
        taken, carried = {*own, *RESERVED, *(name.lower() for name in names)}, {}
        for index in map(source.index, names):
            field = QgsField(source.fields[index])
            name = field.name().lower()
            if name in own and self._restates(field):
                continue
            if name in own or (name in RESERVED and (self.output.carries or source.key_fields != [index])):
                while name in taken:
                    name = f"source_{name}"
                self.run.log(f"{self.output.name}: the input's field {field.name()} is kept as {name}.")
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

    def _new_features(self) -> Iterator[QgsFeature]:
        for table in self.pieces:
            shapes = None if self.output.geometry is Geometry.NONE else table.shapes
            extra = self._carried_values(table)
            for rows in _slices(table):
                self.run.stage(80, 80)(0)
                geometries = (
                    None if shapes is None else geometries_of(self.run.frame, shapes, self.output.geometry, rows)
                )
                for row, values in enumerate(rows_of(table.columns, self.kinds, rows), rows.start):
                    feature = QgsFeature()
                    feature.setAttributes([*values, *extra[row]] if self.carried else list(values))
                    if geometries is not None:
                        feature.setGeometry(next(geometries))
                    yield feature

    def _input_features(self) -> Iterator[QgsFeature]:
        """In the input's own order."""
        pieces, features, done = self.pieces, self.run.sources["INPUT"].features(), 0
        while done < len(pieces) and (batch := list(islice(features, BATCH_ROWS))):
            self.run.stage(80, 80)(0)
            rows, own = pieces.find(np.array([feature.id() for feature in batch]))
            done += len(rows)
            for row, values in zip(rows.tolist(), rows_of(own, self.kinds, slice(None))):
                attributes = batch[row].attributes()
                batch[row].setAttributes([*[attributes[index] for index in self.carried], *values])
                yield batch[row]
        if done < len(pieces):
            raise WanderError(f"Could not write {self.output.name}: INPUT was changed or locked while the tool ran.")

    def _carried_values(self, table: Table) -> list[list[Any]]:
        if not self.carried or table.source_rows is None:
            return []
        feature_ids = table.source_rows.tolist()
        features = self.run.sources["INPUT"].features(QgsFeatureRequest().setFilterFids(feature_ids))
        values = {feature.id(): [feature[index] for index in self.carried] for feature in features}
        return [values[feature_id] for feature_id in feature_ids]


def _slices(table: Table) -> Iterator[slice]:
    """Runs of rows, short enough in rows and in vertices to keep Cancel quick."""
    cuts = {*range(0, len(table), APPEND_ROWS), len(table)}
    if table.shapes is not None:
        cuts.update(start for start, _ in batches(table.shapes.offsets, APPEND_VERTICES))
    return map(slice, (edges := sorted(cuts)), edges[1:])


def _kind(kind: Kind, columns: Iterator[Array]) -> Kind:
    if kind is not Kind.LABEL:
        return kind
    firsts = (next(filter(None, values), 0) for values in columns if values.dtype.kind in "OSU")
    return Kind.TEXT if any(isinstance(first, (str, bytes)) for first in firsts) else Kind.INTEGER

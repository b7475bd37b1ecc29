"""Reads one tool's output as another's input."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest

from ..wander_plugin.arrays import Array, offsets_from_counts
from ..wander_plugin.errors import WanderError
from ..wander_plugin.labels import as_flags, as_numbers, encode_labels
from ..wander_plugin.table import Shapes, Table
from ..wander_plugin.tracks.settings import TimeSettings
from ..wander_plugin.tracks.times import read_times
from .outputs import Field, Kind
from .run import Run

LINE_HEADER_BYTES = 9


def read_table(run: Run, name: str, fields: Sequence[Field], optional: Sequence[Field] = ()) -> Table:
    """The declared fields of a layer parameter, as the core holds them: text as objects, all else as floats.

    Its `source_rows` are the features' ids.
    """
    source = run.sources[name]
    present = [*fields, *(field for field in optional if source.has(field.name))]
    read = source.read([field.name for field in present], progress=run.stage(0, 20))
    columns = {field.name: _converted(run, name, field, read.values[field.name]) for field in present}
    missing = {f.name: None if f.kind in (Kind.TEXT, Kind.LABEL) else np.nan for f in optional if f not in present}
    nulls = {key: np.full(len(read.feature_ids), null) for key, null in missing.items()}
    return Table({**columns, **nulls}, source_rows=read.feature_ids)


def with_lines(run: Run, name: str, table: Table) -> Table:
    """Rows from `read_table`, with each feature's vertices."""
    source = run.sources[name]
    feature_ids = [] if table.source_rows is None else table.source_rows.tolist()
    vertices = {}
    for feature in source.features(QgsFeatureRequest().setNoAttributes().setFilterFids(feature_ids)):
        run.stage(20, 20)(0)
        geometry = feature.geometry()
        lines = geometry.coerceToType(Qgis.WkbType.LineString)
        vertices[feature.id()] = b"".join(each.asWkb().data()[LINE_HEADER_BYTES:] for each in lines)
    parts = [vertices[each] for each in feature_ids]
    x, y = run.frame_of(source.crs).to_space(*np.frombuffer(b"".join(parts), "<f8").reshape(-1, 2).T.copy())
    offsets = offsets_from_counts(np.array([len(part) // 16 for part in parts], dtype=np.int64))
    return Table(table.columns, Shapes(run.frame.space.unwrap(x, offsets), y, offsets))


def _converted(run: Run, name: str, field: Field, values: Array) -> Array:
    names, codes = encode_labels(values)
    if field.kind in (Kind.TEXT, Kind.LABEL):
        return np.append(names, np.array([None]))[codes]
    if field.kind is Kind.TIME:
        column = read_times(values, run.settings(TimeSettings))[0]
    else:
        column = (as_flags if field.kind is Kind.BOOLEAN else as_numbers)(values)
    if len(unread := np.flatnonzero(np.isnan(column) & (codes >= 0))):
        row = unread[0]
        raise WanderError(f"{name}, row {row + 1}: '{names[codes[row]][:60]}' cannot be read as {field.name}.")
    return column

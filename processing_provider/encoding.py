"""Columns and shapes in the forms that QGIS and GDAL take."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from qgis.core import (
    QgsFeature,
    QgsGeometry,
)
from qgis.PyQt.QtCore import QDateTime, Qt

from ..wander_plugin.arrays import Array, offsets_from_counts
from ..wander_plugin.formats.formulas import escaped
from ..wander_plugin.labels import as_text
from ..wander_plugin.table import Shapes
from .appending import Packed
from .bulk import point_wkb
from .frame import Frame, geometry_from_wkb
from .outputs import Geometry, Kind

if TYPE_CHECKING:
    from ..wander_plugin.polygons import Areas


def geometries_of(frame: Frame, shapes: Shapes, geometry: Geometry, rows: slice) -> Iterator[QgsGeometry]:
    data, lengths = packed(wkb_of(frame, shapes, geometry, rows))
    wkb, offsets = data.tobytes(), offsets_from_counts(lengths).tolist()
    for first, stop in zip(offsets, offsets[1:]):
        yield geometry_from_wkb(wkb[first:stop]) if stop > first else QgsGeometry()


def wkb_of(frame: Frame, shapes: Shapes, geometry: Geometry, rows: slice) -> Array:
    offsets = shapes.offsets[rows.start : rows.stop + 1]
    x, y = frame.to_layer(shapes.x[offsets[0] : offsets[-1]], shapes.y[offsets[0] : offsets[-1]])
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


def packed(wkb: Array) -> Packed:
    if wkb.dtype == object:
        return Packed.of([each or b"" for each in wkb.tolist()])
    known = ~(np.isnan(wkb["x"]) | np.isnan(wkb["y"]))
    return Packed(wkb[known].view(np.uint8), known * wkb.itemsize)


def rows_of(columns: dict[str, Array], kinds: dict[str, Kind], rows: slice) -> Iterator[tuple[Any, ...]]:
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


def without_formulas(feature: QgsFeature) -> QgsFeature:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    for index, value in enumerate(feature.attributes()):
        if isinstance(value, str) and (safe := escaped(value)) is not value:
            feature.setAttribute(index, safe)
    return feature


def column_without_formulas(values: Array) -> Array:
    if values.dtype.kind not in "SOU":
        return values
    plain = values.tolist()
    safe = {each: escaped(as_text(each)) for each in set(plain) if isinstance(each, (str, bytes))}
    return np.array([safe.get(each, each) for each in plain], dtype=object)

"""QGIS features as columns. Each step maps one of QGIS's methods over a list: a Python loop takes longer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
from qgis.core import NULL, QgsFeature, QgsFields, QgsGeometry
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QTime

from ..wander_plugin.arrays import Array, Floats, factorize
from .bulk import Stored, point_coordinates

INTEGERS = (QMetaType.Type.Int, QMetaType.Type.UInt, QMetaType.Type.LongLong, QMetaType.Type.ULongLong)
ISO = Qt.DateFormat.ISODateWithMs
ISO_PARTS = np.dtype([("date", "S11"), ("clock", "S8"), ("fraction", "S4"), ("zone", "S6")])
DAY_MS = 86_400_000
MULTI_HEADER = 9  # Bytes of WKB.


def as_stored(features: list[QgsFeature], fields: QgsFields, indices: list[int], points: bool) -> Stored:
    values = [_column(list(map(itemgetter(index), features)), fields[index].type()) for index in indices]
    x, y = _coordinates(list(map(QgsFeature.geometry, features)) if points else [])
    return Stored(_mapped(QgsFeature.id, features), values, x, y)


def _mapped(method: Callable[[Any], Any], values: Sequence[Any]) -> Array:
    return np.fromiter(map(method, values), np.int64, len(values))


def _coordinates(geometries: list[QgsGeometry]) -> tuple[Floats, Floats]:
    if geometries and not any(map(QgsGeometry.isMultipart, geometries)):
        wkb = QgsGeometry.collectGeometry(geometries).asWkb().data()
        is_multipoint = int.from_bytes(wkb[1:3], "little") % 1000 == 4
        if is_multipoint and int.from_bytes(wkb[5:MULTI_HEADER], "little") == len(geometries):
            size = (len(wkb) - MULTI_HEADER) // len(geometries)
            return point_coordinates(np.frombuffer(wkb, f"S{size}", offset=MULTI_HEADER))
    return point_coordinates(np.array([each.asWkb().data() for each in geometries], dtype=object))


def _column(values: list[Any], kind: QMetaType.Type) -> Array:
    types = set(map(type, values))
    if kind in (*INTEGERS, QMetaType.Type.Double, QMetaType.Type.Bool):
        dtype = float if kind == QMetaType.Type.Double else np.int64
        if types <= {int, float, bool}:
            return np.array(values, dtype=dtype)
        missing = [not isinstance(value, (int, float)) for value in values]
        return np.ma.masked_array([0 if absent else value for value, absent in zip(values, missing)], missing, dtype)
    if kind == QMetaType.Type.QDateTime and not types & {str, QDate}:
        return _times(
            values if types == {QDateTime} else [v if isinstance(v, QDateTime) else QDateTime() for v in values]
        )
    return np.array(values if types == {str} else list(map(_text, values)), dtype=object)


def _text(value: Any) -> str | None:
    if isinstance(value, QDateTime):
        return _times([value]).astype(str).tolist()[0] or None
    if isinstance(value, (QDate, QTime)):
        return value.toString(ISO) or None
    return None if value is None or value == NULL else str(value)


def _times(values: list[QDateTime]) -> Array:
    """In ISO form. It keeps the offset, and never lets the computer's own zone touch a time that has none."""
    specs = list(map(QDateTime.timeSpec, values))
    zones, offset_s = np.full(len(values), b"Z", "S6"), np.zeros(len(values), dtype=np.int64)
    if specs.count(Qt.TimeSpec.UTC) < len(specs):
        zoneless = np.array([spec == Qt.TimeSpec.LocalTime for spec in specs])
        for row in np.flatnonzero(zoneless).tolist():
            values[row].setTimeSpec(Qt.TimeSpec.UTC)  # The same date and clock time. The value is our own copy.
        offset_s = _mapped(QDateTime.offsetFromUtc, values)
        minutes, codes = factorize(offset_s // 60)
        spelled = (f"{'+-'[m < 0]}{abs(m) // 60:02}:{abs(m) % 60:02}" if m else "Z" for m in minutes.tolist())
        zones, offset_s = np.where(zoneless, b"", np.array(list(spelled), "S6")[codes]), minutes[codes] * 60
    day, milliseconds = np.divmod(_mapped(QDateTime.toMSecsSinceEpoch, values) + 1000 * offset_s, DAY_MS)
    days, codes = factorize(day)
    parts, (clocks, fractions) = np.empty(len(values), ISO_PARTS), _spellings()
    parts["date"] = np.char.add(days.astype("M8[D]").astype("S20"), b"T")[codes]
    parts["clock"], parts["fraction"], parts["zone"] = (
        clocks[milliseconds // 1000],
        fractions[milliseconds % 1000],
        zones,
    )
    texts, missing = parts.view(f"S{parts.itemsize}"), _mapped(QDateTime.isValid, values) == 0
    return np.ma.masked_array(np.where(missing, b"", texts), missing) if missing.any() else texts


@cache
def _spellings() -> tuple[Array, Array]:
    """Of each second of a day, and of each millisecond."""
    stamps = np.arange(86_400).astype("M8[s]").astype("S19").view([("date", "S11"), ("clock", "S8")])
    return stamps["clock"].copy(), np.array([f".{each:03}" for each in range(1000)], "S4")

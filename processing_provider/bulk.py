"""Reads a file's columns in bulk through GDAL, about thirty times faster than feature by feature."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr
from qgis.core import Qgis, QgsField, QgsProcessingFeatureSourceDefinition, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType

from ..wander_plugin.arrays import Array, Floats, Ints
from ..wander_plugin.progress import Progress
from ..wander_plugin.table import join_columns

ALWAYS_UTF8 = ("GPKG", "FlatGeobuf")
DRIVERS = (*ALWAYS_UTF8, "ESRI Shapefile", "CSV")
GDAL_VERSION = int(gdal.VersionInfo())
KINDS = {QMetaType.Type.Int, QMetaType.Type.LongLong, QMetaType.Type.Double, QMetaType.Type.QString}
KINDS |= {QMetaType.Type.Bool, QMetaType.Type.QDate}
if GDAL_VERSION >= 3_11_00_00:  # Older ones drop a time's offset.
    KINDS.add(QMetaType.Type.QDateTime)
WKB_BYTES = 30  # Up to the end of y in a multipoint's first point.
POINT_WKB = np.dtype([("order", "u1"), ("kind", "<u4"), ("x", "<f8"), ("y", "<f8")])


class NotInBulk(Exception):
    """The file alone does not say what the layer holds. It may show only after some chunks."""


class Stored(NamedTuple):
    """Columns as a layer holds them."""

    feature_ids: Ints
    values: list[Array]
    x: Floats
    y: Floats
    wkb: Array | None = None  # Only for copying: objects, or from `point_wkb`.


@dataclass(frozen=True)
class BulkFile:
    driver: str
    parts: dict[str, Any]
    condition: str
    own_fields: frozenset[str]
    selected: Ints | None
    limit: int | None

    @classmethod
    def of(
        cls, layer: QgsVectorLayer, parts: dict[str, Any], definition: QgsProcessingFeatureSourceDefinition | None
    ) -> BulkFile | None:
        """None where the file alone does not say what the layer holds."""
        if layer.providerType() != "ogr" or layer.storageType() not in DRIVERS or GDAL_VERSION < 3_08_00_00:
            return None
        if layer.isEditable() or parts.get("vsiPrefix") or layer.subsetString().lstrip().upper().startswith("SELECT"):
            return None
        selected, limit = selected_ids(layer, definition), None
        if definition is not None:
            limit = definition.featureLimit if definition.featureLimit >= 0 else None
            if definition.filterExpression or (selected is not None and limit is not None):
                return None
        fields = layer.fields()
        own = (fields[i].name() for i in range(len(fields)) if fields.fieldOrigin(i) == Qgis.FieldOrigin.Provider)
        return cls(layer.storageType(), parts, layer.subsetString(), frozenset(own), selected, limit)

    def chunks(
        self, fields: list[QgsField], points: bool, progress: Progress, size: float, *, to_copy: bool = False
    ) -> Iterator[Stored]:
        """One or more, each of about `size` rows."""
        if not all(field.name() in self.own_fields and field.type() in KINDS for field in fields):
            raise NotInBulk
        stream = self._batches([field.name() for field in fields], points, to_copy, progress)
        done = 0
        while batches := _next_batches(stream, size):
            feature_ids, x, y, *values = map(join_columns, zip(*(batch[1:] for batch in batches)))
            wkb = np.concatenate([batch[0] for batch in batches])
            del batches
            if self.driver not in ALWAYS_UTF8 and not all(map(_is_ascii, values)):
                raise NotInBulk  # The layer may have been given another encoding than the file states.
            room = slice(None if self.limit is None else self.limit - done)
            rows = room if self.selected is None else among(feature_ids, self.selected)
            done += len(feature_ids)
            x, y = (x[rows], y[rows]) if points else (x, y)
            yield Stored(feature_ids[rows], [column[rows] for column in values], x, y, wkb[rows] if to_copy else None)
        if not done:
            raise NotInBulk

    def _batches(self, names: list[str], points: bool, to_copy: bool, progress: Progress) -> Iterator[list[Array]]:
        options = self.parts.get("openOptions") or []
        dataset = gdal.OpenEx(self.parts["path"], gdal.OF_VECTOR, [self.driver], options)
        table = self.parts.get("layerName")
        layer = dataset.GetLayerByName(table) if table else dataset.GetLayer(self.parts.get("layerId") or 0)
        if self.condition:
            layer.SetAttributeFilter(self.condition)
        else:
            unused = [field.name for field in layer.schema if field.name not in names]
            layer.SetIgnoredFields(unused if points or to_copy else [*unused, "OGR_GEOMETRY"])
        key, geometry = layer.GetFIDColumn() or "OGC_FID", layer.GetGeometryColumn() or "wkb_geometry"
        total, done = max(layer.GetFeatureCount(force=0), 1), 0
        for batch in layer.GetArrowStreamAsNumPy(["DATETIME_AS_STRING=YES"]):
            x, y = point_coordinates(batch[geometry] if points else np.zeros(0, dtype=object))
            wkb = _as_objects(batch[geometry]) if to_copy else np.zeros(0)
            yield [wkb, batch[key].copy(), x, y, *(_plain(batch[name]) for name in names)]
            done += len(batch[key])
            progress(done / max(total, done))
            if self.limit is not None and done >= self.limit:
                break


def _next_batches(stream: Iterator[list[Array]], size: float) -> list[list[Array]]:
    batches, rows = [], 0
    try:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr(), gdal.quiet_errors():
            while rows < size and (batch := next(stream, None)):
                batches.append(batch)
                rows += len(batch[1])
    except (RuntimeError, UnicodeError):
        raise NotInBulk from None
    return batches


def selected_ids(layer: QgsVectorLayer, definition: QgsProcessingFeatureSourceDefinition | None) -> Ints | None:
    """In order; None if the selection does not count."""
    if definition is None or not definition.selectedFeaturesOnly:
        return None
    return np.sort(np.array(layer.selectedFeatureIds(), dtype=np.int64))


def among(feature_ids: Ints, selected: Ints) -> Array:
    found: Array = np.searchsorted(selected, feature_ids, side="right") > np.searchsorted(selected, feature_ids)
    return found


def point_coordinates(wkb: Array) -> tuple[Floats, Floats]:
    """x and y of little-endian points and one-point multipoints, with or without Z and M. NaN for all else."""
    missing, wkb = np.ma.getmaskarray(wkb), np.ma.getdata(wkb)
    if wkb.dtype == object:
        wkb = np.array([bytes(each or b"") for each in wkb.tolist()], dtype=f"S{WKB_BYTES}")
    x, y = np.full(len(wkb), np.nan), np.full(len(wkb), np.nan)

    def at(offset: int, dtype: str) -> Array:
        return np.ndarray(len(wkb), dtype, np.ascontiguousarray(wkb), offset, (wkb.itemsize,))

    if len(wkb) and wkb.itemsize >= 21:
        kind = (at(1, "<u4") & 0xFFFF) % 1000
        layouts = [((kind == 1) & ~missing, 5)]
        if wkb.itemsize >= WKB_BYTES:
            layouts.append(((kind == 4) & (at(5, "<u4") == 1) & ~missing, 14))
        for rows, offset in layouts:
            np.copyto(x, at(offset, "<f8"), where=rows)
            np.copyto(y, at(offset + 8, "<f8"), where=rows)
    return x, y


def point_wkb(x: Floats, y: Floats) -> Array:
    wkb = np.ones(len(x), POINT_WKB)
    wkb["x"], wkb["y"] = x, y
    return wkb


def _as_objects(wkb: Array) -> Array:
    plain = np.ma.getdata(wkb)
    objects = (plain if plain.dtype == object else plain.view(f"V{plain.itemsize}")).astype(object)
    objects[np.ma.getmaskarray(wkb)] = None
    return objects


def _plain(column: Array) -> Array:
    """A copy, with yes and no as numbers and dates as text."""
    kinds: dict[str, Any] = {"b": np.int64, "M": "S10"}
    copy: Array = column.astype(kinds.get(column.dtype.kind, column.dtype))
    return copy


def _is_ascii(column: Array) -> bool:
    if column.dtype == object:
        return all(text is None or text.isascii() for text in column.tolist())
    return column.dtype.kind != "S" or np.ma.getdata(column).tobytes().isascii()

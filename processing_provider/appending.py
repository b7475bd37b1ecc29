"""Appends whole columns to a layer that QGIS has created, several times faster than feature by feature.

GDAL takes columns through Arrow's C data interface. QGIS does not ship pyarrow, so its two structs are filled here.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple, Optional

import numpy as np
from osgeo import gdal, ogr

from ..wander_plugin.arrays import Array, offsets_from_counts
from ..wander_plugin.errors import WanderError
from ..wander_plugin.labels import as_text
from ..wander_plugin.progress import checkpoint

NUMBERS = {ogr.OFTInteger: (b"i", "i4"), ogr.OFTInteger64: (b"l", "i8"), ogr.OFTReal: (b"g", "f8")}
QUICK = {"OGR_SQLITE_SYNCHRONOUS": "OFF"}  # No wait for the disk after each batch.
DRIVERS = {".gpkg": "GPKG", ".fgb": "FlatGeobuf", ".csv": "CSV"}
# Without these a CSV file loses its positions, and a FlatGeobuf its order and its rows without a position.
LAYER_OPTIONS = {".csv": ["GEOMETRY=AS_WKT", "CREATE_CSVT=YES"], ".fgb": ["SPATIAL_INDEX=NO"]}
NULLABLE = 2
WAIT_S = 0.1
_Release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class _Schema(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("format", "name", "metadata")),
        *((name, ctypes.c_int64) for name in ("flags", "n_children")),
        *((name, ctypes.c_void_p) for name in ("children", "dictionary")),
        ("release", _Release),
        ("private_data", ctypes.c_void_p),
    )


class _Array(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        *((name, ctypes.c_void_p) for name in ("buffers", "children", "dictionary")),
        ("release", _Release),
        ("private_data", ctypes.c_void_p),
    )


@_Release
def _keep(_struct: int) -> None:
    """numpy owns the memory."""


class Packed(NamedTuple):
    """Values of varying length, end to end."""

    data: Array
    lengths: Array

    @classmethod
    def of(cls, values: Sequence[bytes]) -> Packed:
        return cls(np.frombuffer(b"".join(values), np.uint8), np.fromiter(map(len, values), np.int64, len(values)))


Batch = tuple[list[Array], Optional[Packed]]


class _Column(NamedTuple):
    name: str
    format: bytes
    missing: Array
    buffers: list[Array]


def append(path: Path, table: str, names: list[str], batches: Iterable[Batch], index_at: float) -> None:
    """Each batch holds a column for each of the table's fields, and the rows' WKB. A column named fid is the key.

    The spatial index is built at the end, which is quick but takes memory; or after `index_at` rows, and then kept up.
    """
    dataset = layer = None
    try:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr(), gdal.config_options(QUICK):
            dataset = _opened(path)
            layer = dataset.GetLayerByName(table) if table else dataset.GetLayer(0)
            key, indexed = layer.GetFIDColumn(), layer.GetGeometryColumn() if layer.GetFIDColumn() else ""
            geometry = layer.GetGeometryColumn() or "wkb_geometry"
            stored = iter([(field.name, field.type) for field in layer.schema])
            fields = [(key, ogr.OFTInteger64) if name.lower() == key else next(stored) for name in names]
            _on_index(dataset, "Disable", layer.GetName(), indexed)
            done = 0
            for values, wkb in batches:
                columns = [_column(*field, column) for field, column in zip(fields, values)]
                if wkb is not None:
                    columns.append(_varying(geometry, b"z", wkb, wkb.lengths == 0))
                layer.StartTransaction()
                _write(layer, columns, [f"FID={key or 'OGC_FID'}", f"GEOMETRY_NAME={geometry}"])
                layer.CommitTransaction()
                if done < index_at <= (done := done + len(values[0])):
                    _on_index(dataset, "Create", layer.GetName(), indexed)
            if done < index_at:
                _on_index(dataset, "Create", layer.GetName(), indexed)
            layer = None
            dataset.Close()  # Here, because some formats write only now, and may fail.
            dataset = None
    except RuntimeError as error:
        raise WanderError(f"Could not write {path}: {error}") from None
    finally:
        layer = None
        if dataset is not None:
            dataset.Close()


def _opened(path: Path) -> gdal.Dataset:
    suffix = path.suffix.lower()
    if suffix == ".gpkg":
        return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE, [DRIVERS[suffix]])
    # The other formats are streams, so the empty layer is made again and written in one go.
    with gdal.OpenEx(
        str(path), gdal.OF_VECTOR, [DRIVERS[suffix]], ["KEEP_GEOM_COLUMNS=NO"] * (suffix == ".csv")
    ) as empty:
        if (like := empty.GetLayer(0)) is None:
            raise RuntimeError("the file was cut short")
        layer = like.GetName(), like.GetSpatialRef() and like.GetSpatialRef().Clone(), like.GetGeomType()
        fields = [(field.name, field.type, field.GetSubType(), field.width, field.precision) for field in like.schema]
    path.unlink()
    dataset = gdal.GetDriverByName(DRIVERS[suffix]).Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
    made = dataset.CreateLayer(*layer, LAYER_OPTIONS[suffix])
    for name, kind, subtype, width, precision in fields:
        field = ogr.FieldDefn(name, kind)
        field.SetSubType(subtype)
        field.SetWidth(width)
        field.SetPrecision(precision)
        made.CreateField(field)
    return dataset


def _on_index(dataset: gdal.Dataset, verb: str, table: str, geometry: str) -> None:
    if geometry:
        arguments = ", ".join("'" + name.replace("'", "''") + "'" for name in (table, geometry))
        _interruptibly(dataset, f"SELECT {verb}SpatialIndex({arguments})")


def _interruptibly(dataset: gdal.Dataset, sql: str) -> None:
    """Building an index takes a second for each million rows, so another thread does it while this one can cancel."""

    def execute() -> None:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr(), gdal.quiet_errors():
            dataset.ReleaseResultSet(dataset.ExecuteSQL(sql))

    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(execute)
        try:
            while not wait([job], WAIT_S).done:
                checkpoint()
        finally:
            while not wait([job], WAIT_S / 10).done:
                dataset.AbortSQL()
        job.result()


def _column(name: str, kind: int, values: Array) -> _Column:
    missing, values = np.ma.getmaskarray(values), np.ma.getdata(values)
    if kind in NUMBERS or (kind == ogr.OFTDateTime and values.dtype.kind in "iuf"):
        if values.dtype.kind not in "iub":
            values = values.astype(float)
            missing = missing | np.isnan(values)
        values = np.where(missing, 0, values)
        if kind == ogr.OFTDateTime:
            return _Column(name, b"tsm:UTC", missing, [np.rint(values * 1000).astype("i8")])
        return _Column(name, NUMBERS[kind][0], missing, [values.astype(NUMBERS[kind][1])])
    if kind == ogr.OFTDate:
        days = np.array([as_text(each) or "NaT" for each in values.tolist()], dtype="M8[D]")
        return _Column(name, b"tdD", missing | np.isnat(days), [days.astype("i4")])
    if values.dtype.kind != "S":
        plain = values.tolist()
        missing = missing | np.fromiter((each is None for each in plain), bool, len(plain))
        encoded = {each: as_text(each).encode(errors="replace") for each in set(plain)}
        packed = Packed.of([encoded.get(each, b"") for each in plain])
    else:
        characters = np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1)
        packed = Packed(characters[characters != 0], np.count_nonzero(characters, axis=1))
    return _varying(name, b"u", packed, missing if kind == ogr.OFTString else missing | (packed.lengths == 0))


def _varying(name: str, format_: bytes, packed: Packed, missing: Array) -> _Column:
    return _Column(
        name, format_, missing, [offsets_from_counts(packed.lengths).astype("i4"), np.append(packed.data, np.uint8(0))]
    )


def _write(layer: ogr.Layer, columns: list[_Column], options: list[str]) -> None:
    alive: list[Any] = []  # Until GDAL has read them.

    def pointers(targets: Sequence[Any]) -> int:
        addresses = (each.ctypes.data if isinstance(each, np.ndarray) else ctypes.addressof(each) for each in targets)
        alive.extend((targets, listed := (ctypes.c_void_p * len(targets))(*addresses)))
        return ctypes.addressof(listed)

    rows, schemas, arrays = len(columns[0].missing), [], []
    for name, format_, missing, buffers in columns:
        buffers = [np.packbits(~missing, bitorder="little"), *buffers]
        schemas.append(_Schema(format_, name.encode(), None, NULLABLE, 0, None, None, _keep))
        arrays.append(_Array(rows, int(missing.sum()), 0, len(buffers), 0, pointers(buffers), None, None, _keep))
    schema = _Schema(b"+s", b"", None, 0, len(columns), pointers(schemas), None, _keep)
    all_valid = pointers([np.packbits(np.ones(rows, dtype=bool))])
    array = _Array(rows, 0, 0, 1, len(columns), all_valid, pointers(arrays), None, _keep)
    capsules = _capsule(ctypes.addressof(schema), _SCHEMA, None), _capsule(ctypes.addressof(array), _ARRAY, None)
    layer.WriteArrowSchemaAndArrowArrayCapsule(*capsules, 0, options)


# A capsule keeps only a pointer to its name.
_SCHEMA, _ARRAY = b"arrow_schema", b"arrow_array"

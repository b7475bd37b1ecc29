"""The sheets of an xlsx, xls or ods workbook, through GDAL."""

from __future__ import annotations

import io
import re
import uuid
import zipfile
from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING

import numpy as np

from ..errors import WanderError
from ..progress import Progress, silent
from .settings import MAX_WORKBOOK_BYTES
from .sheets import HEAD_ROWS, Rows, find_header

if TYPE_CHECKING:
    from osgeo import ogr

XLS_MARK = b"\xd0\xcf\x11\xe0"
AS_CELLS = {f"OGR_{kind}_HEADERS": "DISABLE" for kind in ("XLSX", "XLS", "ODS")}
AS_CELLS |= {f"OGR_{kind}_FIELD_TYPES": "STRING" for kind in ("XLSX", "XLS", "ODS")}
DAYS_1900_TO_1904 = 1462


class Worksheet:
    def __init__(self, title: str, lines: list[int], rows: list[list[str]]) -> None:
        header = find_header(rows[:HEAD_ROWS])
        self.title, self.names, self.known = title, header.names, header.known
        kept = [index for index in range(header.first_row, len(rows)) if any(rows[index])]
        self._lines, self._rows = np.array(lines, dtype=np.int64)[kept], [rows[index] for index in kept]

    def read(self, indices: Sequence[int], progress: Progress = silent) -> Rows:
        progress(0)
        columns = [np.array([row[index] for row in self._rows], dtype=object) for index in indices]
        return Rows(self._lines, columns, self._lines[:0])


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = set(archive.namelist())
    return "xl/workbook.xml" in names or {"mimetype", "content.xml"} <= names


def worksheets(data: bytes, progress: Progress = silent) -> list[Worksheet]:
    from osgeo import gdal, ogr  # Here, so that text files can be read without it.

    driver, from_1904 = ("XLS", False) if data.startswith(XLS_MARK) else _inspect(data)
    path = f"/vsimem/{uuid.uuid4().hex}.{driver.lower()}"
    gdal.FileFromMemBuffer(path, data)
    try:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr(), gdal.quiet_errors(), gdal.config_options(AS_CELLS):
            dataset = gdal.OpenEx(path, gdal.OF_VECTOR, [driver])
            layers = map(dataset.GetLayer, range(dataset.GetLayerCount()))
            return [_worksheet(layer, from_1904, progress) for layer in layers]
    except RuntimeError as error:
        raise WanderError(f"The workbook cannot be read: {str(error).replace(path, 'it')}") from None
    finally:
        gdal.Unlink(path)


def _inspect(data: bytes) -> tuple[str, bool]:
    """The driver, and whether dates count from 1904, which GDAL overlooks."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise WanderError(f"The workbook unpacks past the limit of {MAX_WORKBOOK_BYTES >> 30} GB. Save it as CSV.")
        for member in archive.infolist():
            with archive.open(member) as stream:
                if member.filename.endswith(".xml") and b"<!ENTITY" in stream.read(2**16):
                    raise WanderError("The workbook declares XML entities, which are not expanded.")
        if "xl/workbook.xml" not in archive.namelist():
            return "ODS", False
        return "XLSX", bool(re.search(rb"""date1904=["'](1|true)""", archive.read("xl/workbook.xml")))


def _worksheet(layer: ogr.Layer, from_1904: bool, progress: Progress) -> Worksheet:
    columns, lines, rows = range(layer.GetLayerDefn().GetFieldCount()), [], []
    for feature in layer:
        lines.append(feature.GetFID())
        row = [feature.GetFieldAsString(index).strip() for index in columns]
        rows.append([re.sub(r"^(\d{4})/(\d\d)/(\d\d)", _later, cell) for cell in row] if from_1904 else row)
        if len(rows) % 10_000 == 0:
            progress(0)
    return Worksheet(layer.GetName(), lines, rows)


def _later(day: re.Match[str]) -> str:
    return (date(int(day[1]), int(day[2]), int(day[3])) + timedelta(DAYS_1900_TO_1904)).isoformat()

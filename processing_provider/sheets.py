"""Text files and workbooks behind a layer, read as they were saved and not as QGIS guesses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from qgis.core import QgsField, QgsProcessingFeatureSourceDefinition, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType, QUrl, QUrlQuery

from ..wander_plugin.arrays import Array, Ints
from ..wander_plugin.errors import WanderError
from ..wander_plugin.formats.delimited import TABLE_MARK, Delimited, as_text_stream
from ..wander_plugin.formats.files import DAMAGE, described
from ..wander_plugin.formats.sheets import Rows, Sheet
from ..wander_plugin.formats.workbooks import Worksheet, worksheets
from ..wander_plugin.labels import as_numbers
from ..wander_plugin.progress import Progress
from .bulk import KINDS, NotInBulk, Stored, among, point_wkb

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
HEAD_BYTES = 2**18
TEXTS = (".csv", ".tsv", ".psv", ".txt")


@dataclass(frozen=True)
class SheetFile:
    path: Path
    title: str = ""
    encoding: str = ""

    @cached_property
    def names(self) -> list[str]:
        with self._opened() as sheet:
            return sheet.names

    def is_text(self) -> bool:
        with self.path.open("rb") as stream, as_text_stream(stream, self.encoding) as text:
            return bool(re.match(TABLE_MARK, text.read(300))) and len(self.names) > 1

    def rough_rows(self) -> int:
        if self.path.suffix.lower() in WORKBOOKS:
            return 0  # A workbook is held whole in any case.
        with self.path.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
        return self.path.stat().st_size * max(head.count(b"\n"), head.count(b"\r")) // max(len(head), 1)

    def chunks(self, indices: Sequence[int], progress: Progress, size: float) -> Iterator[Rows]:
        """Empty cells are NULL."""
        with self._opened() as sheet:
            parts = (
                sheet.chunks(indices, size, progress)
                if isinstance(sheet, Delimited)
                else [sheet.read(indices, progress)]
            )
            for rows in parts:
                yield rows._replace(columns=[_with_nulls(column) for column in rows.columns])

    @cached_property
    def _worksheet(self) -> Worksheet:
        sheets = worksheets(self.path.read_bytes())
        named = [sheet for sheet in sheets if sheet.title == self.title] or [sheet for sheet in sheets if sheet.names]
        if not named:
            raise WanderError(f"{self.path.name} is empty.")
        return max(named, key=lambda sheet: sheet.known > 0)

    @contextmanager
    def _opened(self) -> Iterator[Sheet]:
        try:
            if self.path.suffix.lower() in WORKBOOKS:
                yield self._worksheet
            else:
                with self.path.open("rb") as stream, as_text_stream(stream, self.encoding) as text:
                    yield Delimited(text, self.path.stat().st_size)
        except DAMAGE as error:
            raise WanderError(f"{self.path.name}: {described(error)}") from None


@dataclass(frozen=True)
class DelimitedPoints:
    """A point layer from QGIS's Delimited Text dialog. Its feature ids are line numbers."""

    file: SheetFile
    names: list[str]
    x_and_y: list[int]
    selected: Ints | None

    @classmethod
    def of(cls, layer: QgsVectorLayer, file: SheetFile, selected: Ints | None) -> DelimitedPoints | None:
        options, names = delimited_options(layer), layer.fields().names()
        plain = not {"xyDms", "zField", "mField", "wktField", "quote", "escape"} & options.keys()
        if not plain or not {options.get("xField"), options.get("yField")} <= set(names):
            return None
        return cls(file, names, [names.index(options[axis]) for axis in ("xField", "yField")], selected)

    def chunks(
        self, fields: list[QgsField], points: bool, progress: Progress, size: float, *, to_copy: bool = False
    ) -> Iterator[Stored]:
        if self.file.names != self.names or (to_copy and not all(field.type() in KINDS for field in fields)):
            raise NotInBulk
        for rows in self.file.chunks([*self.x_and_y, *(self.names.index(f.name()) for f in fields)], progress, size):
            x, y = map(as_numbers, rows.columns[:2])
            values = [_typed(column, field, to_copy) for column, field in zip(rows.columns[2:], fields)]
            known = [column for column in values if column is not None]
            if len(known) < len(values):
                raise NotInBulk
            kept = slice(None) if self.selected is None else among(rows.line, self.selected)
            x, y = x[kept], y[kept]
            yield Stored(rows.line[kept], [each[kept] for each in known], x, y, point_wkb(x, y) if to_copy else None)


def delimited_options(layer: QgsVectorLayer) -> dict[str, str]:
    items = QUrlQuery(QUrl(layer.source())).queryItems(QUrl.ComponentFormattingOption.FullyDecoded)
    defaults = {"xyDms": "no", "quote": '"', "escape": '"'}
    return {key: value for key, value in items if defaults.get(key) != value}


def is_whole_file(layer: QgsVectorLayer, definition: QgsProcessingFeatureSourceDefinition | None) -> bool:
    """Whether the layer shows its text file or workbook with nothing added or, but for a selection, taken away."""
    if layer.providerType() == "delimitedtext":
        saved = delimited_options(layer).get("type") != "regexp"
    else:
        saved = layer.providerType() == "ogr" and layer.storageType() in ("CSV", "XLSX", "XLS", "ODS")
    narrowed = definition is not None and (definition.featureLimit >= 0 or definition.filterExpression)
    changed = layer.isModified() or layer.subsetString() or len(layer.fields()) != len(layer.dataProvider().fields())
    return saved and not narrowed and not changed


def _with_nulls(column: Array) -> Array:
    if column.dtype == object:
        return np.where(column == "", np.array([None]), column)
    empty = column.view(np.uint8)[:: column.itemsize] == 0
    return np.ma.masked_array(column, empty) if empty.any() else column


def _typed(column: Array, field: QgsField, to_copy: bool) -> Array | None:
    """As QGIS types it, but `007` stays text. None where only QGIS knows the answer."""
    if field.type() == QMetaType.Type.Bool or column.dtype == object:
        return column if field.type() == QMetaType.Type.QString else None
    if not field.isNumeric():
        return column
    whole, texts = field.type() != QMetaType.Type.Double, np.ma.getdata(column)
    starts = texts.astype("S2")
    if not to_copy and ((starts >= b"00") & (starts <= b"09")).any():
        return column
    numbers = as_numbers(column)
    if whole and np.nanmax(np.abs(numbers), initial=0) >= 2**53:
        return None
    return np.ma.masked_array(np.nan_to_num(numbers).astype(np.int64) if whole else numbers, np.isnan(numbers))

"""Keeps outputs away from the inputs and from each other, and takes back what a failed run wrote."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderConnectionException,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)

from ..wander_plugin.errors import WanderError


class Place(NamedTuple):
    """A file, or one table in it."""

    parameter: str
    path: Path
    table: str = ""
    geometry_column: str = "geom"

    def clashes(self, other: Place) -> bool:
        exist = self.path.exists() and other.path.exists()
        same_file = self.path.samefile(other.path) if exist else self.path.resolve() == other.path.resolve()
        return same_file and (not self.table or not other.table or self.table.lower() == other.table.lower())

    def destination(self, spatial: bool) -> str:
        """As a sink takes it."""
        if not self.table:
            return str(self.path)
        uri = QgsDataSourceUri()
        uri.setDatabase(str(self.path))
        uri.setDataSource("", self.table, self.geometry_column if spatial else "")
        return f"ogr:{uri.uri()}"

    def remove(self) -> None:
        with suppress(OSError, QgsProviderConnectionException):
            if self.table:
                connection = QgsProviderRegistry.instance().providerMetadata("ogr").createConnection(str(self.path), {})
                connection.dropVectorTable("", self.table)
            elif self.path.suffix.lower() == ".shp":
                QgsVectorFileWriter.deleteShapeFile(str(self.path))
            elif self.path.is_file():
                self.path.unlink()
                if self.path.suffix.lower() == ".csv":
                    self.path.with_suffix(".csvt").unlink(missing_ok=True)


def destination_text(value: Any, expressions: Any) -> str:
    value = value.sink if isinstance(value, QgsProcessingOutputLayerDefinition) else value
    return str(value.valueAsString(expressions)[0] if isinstance(value, QgsProperty) else value)


def place_of(parameter: str, value: Any, expressions: Any, default_suffix: str = "") -> Place | None:
    """Where an output parameter's value points; None for temporary layers and databases."""
    text = destination_text(value, expressions)
    if text.startswith("ogr:dbname="):
        uri = QgsDataSourceUri(text.removeprefix("ogr:"))
        return Place(parameter, Path(uri.database()), uri.table(), uri.geometryColumn() or "geom")
    if text == "TEMPORARY_OUTPUT" or re.match(r"(?!ogr:)\w{3,}:|/vsi", text):
        return None
    path, _, table = text.removeprefix("ogr:").partition("|layername=")
    named = QgsVectorFileWriter.driverForExtension(Path(path).suffix) if Path(path).suffix else ""
    return Place(parameter, Path(path if named else path + default_suffix), table)


def refuse_clashes(outputs: list[Place], inputs: Iterable[Place]) -> None:
    for source in inputs:
        for output in outputs:
            if output.clashes(source):
                raise WanderError(
                    f"{output.parameter} would overwrite {source.parameter}. Choose another file or table."
                )
    for index, output in enumerate(outputs):
        for other in outputs[:index]:
            if output.clashes(other):
                raise WanderError(
                    f"{output.parameter} would overwrite {other.parameter}. Give each its own file, or its own table, "
                    f"as in: ogr:dbname='{output.path}' table=\"{output.parameter.lower()}\" (geom)"
                )

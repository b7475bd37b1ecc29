"""Making layers, running tools and reading their results, through real QGIS."""

import functools
import subprocess

import processing
from qgis.core import (
    NULL,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingFeedback,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDateTime, Qt
from walks import degrees


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.infos, self.warnings = [], []

    def pushInfo(self, message):
        self.infos.append(message)

    def pushWarning(self, message):
        self.warnings.append(message)


def run(tool, *wanted, log=None, **parameters):
    """Run a tool; the outputs named in `wanted` come back as memory layers."""
    name = tool if ":" in tool else f"wander:{tool}"
    definition = QgsApplication.processingRegistry().algorithmById(name).parameterDefinition
    defaults = {"TIME_FIELD": "time"} if definition("TIME_FIELD") and "INPUT" in parameters else {}
    return processing.run(name, {**defaults, **dict.fromkeys(wanted, "memory:"), **parameters}, feedback=log or Log())


@functools.cache
def enable_plugin():
    """In the profile that pytest-qgis sets up. The command exits with 1 if an earlier run has done it."""
    listed = subprocess.run(["qgis_process", "plugins"], capture_output=True, text=True, check=True).stdout
    if "* wander" not in listed:
        subprocess.run(["qgis_process", "plugins", "enable", "wander"], capture_output=True, check=True)


def qgis_process(tool, env=None, **parameters):
    enable_plugin()
    words = (f"{name}={value}" for name, value in parameters.items())
    return subprocess.run(["qgis_process", "run", tool, "--", *words], capture_output=True, text=True, env=env)


def utc(seconds):
    return QDateTime.fromMSecsSinceEpoch(round(seconds * 1000), Qt.TimeSpec.UTC)


def table(fields, rows, geometries=None, kind="Point", crs="EPSG:4326"):
    """A memory layer. `fields` is like `time:datetime,person:string`; a geometry is (x, y), WKT or None."""
    declared = "&".join(f"field={field}" for field in fields.split(","))
    layer = QgsVectorLayer(f"{'None' if geometries is None else kind}?{declared}", "input", "memory")
    layer.setCrs(QgsCoordinateReferenceSystem(crs))
    features = []
    for index, row in enumerate(rows):
        feature = QgsFeature(layer.fields())
        feature.setAttributes(list(row))
        if geometries is not None and (shape := geometries[index]) is not None:
            is_text = isinstance(shape, str)
            feature.setGeometry(QgsGeometry.fromWkt(shape) if is_text else QgsGeometry.fromPointXY(QgsPointXY(*shape)))
        features.append(feature)
    assert layer.dataProvider().addFeatures(features)[0] or not features
    return layer


def points(rows, at=(10, 50), crs="EPSG:4326"):
    """Rows in metres as coordinates in the CRS; without a CRS, as they are."""
    if not crs:
        return [tuple(each) for each in rows[:, 1:].tolist()]
    systems = QgsCoordinateReferenceSystem("EPSG:4326"), QgsCoordinateReferenceSystem(crs)
    transform = QgsCoordinateTransform(*systems, QgsCoordinateTransformContext())
    return [tuple(transform.transform(x, y)) for x, y in zip(*degrees(rows, at))]


def fix_layer(rows, at=(10, 50), crs="EPSG:4326", **columns):
    """A memory layer of rows from `walks`. Each further column is `name=(type, values)`."""
    fields = ",".join(["time:datetime", *(f"{name}:{kind}" for name, (kind, _) in columns.items())])
    values = zip(map(utc, rows[:, 0]), *(each for _, each in columns.values()))
    return table(fields, values, points(rows, at, crs), crs=crs)


def saved(layer, path):
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), QgsCoordinateTransformContext(), options
    )
    assert not error, message
    return QgsVectorLayer(str(path), "input")


def opened(layer):
    return QgsVectorLayer(str(layer), "output") if not isinstance(layer, QgsVectorLayer) else layer


def rows_of(layer, *names):
    """Rows as dicts, with NULL as None and times as epoch seconds."""

    def plain(value):
        if isinstance(value, QDateTime):
            return value.toMSecsSinceEpoch() / 1000 if value.isValid() else None
        return None if value == NULL else value

    layer = opened(layer)
    return [{name: plain(feature[name]) for name in names or layer.fields().names()} for feature in layer.getFeatures()]


def column(layer, name):
    return [row[name] for row in rows_of(layer, name)]


def write_logger_file(layer, path):
    """A layer in degrees as a CSV file with latitude and longitude."""
    features = opened(layer).getFeatures()
    rows = (
        (each["person"], each["time"].toString(Qt.DateFormat.ISODate), *each.geometry().asPoint()) for each in features
    )
    path.write_text("\n".join(["person,time,lon,lat", *(",".join(map(str, row)) for row in rows)]))

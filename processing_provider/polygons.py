"""The one reader of a user's polygon layer: places, rooms, zones."""

from __future__ import annotations

import numpy as np
import shapely
from qgis.core import QgsFeatureRequest, QgsGeometry, QgsWkbTypes

from ..wander_plugin.arrays import Array
from ..wander_plugin.errors import WanderError
from ..wander_plugin.labels import encode_labels
from ..wander_plugin.polygons import Polygons, repaired
from .run import Run

NAME_FIELDS = ("place", "room", "name", "label")
LONGEST_EDGE = 1000  # In a projected CRS's units. A longer edge bends on its way to degrees.


def read_polygons(run: Run, name: str, name_parameter: str = "") -> Polygons:
    """A layer parameter's polygons, in the space of INPUT.

    Names come from the field that `name_parameter` chooses, else from one of `NAME_FIELDS`, else from the feature's
    id. A `person` field, as Find places writes it, makes each polygon that person's alone.
    """
    return read_labelled_polygons(run, name, name_parameter, None)[0]


def read_labelled_polygons(run: Run, name: str, name_parameter: str, label_field: str | None) -> tuple[Polygons, Array]:
    """The polygons, and one more field of each as text."""
    source = run.sources[name]
    feature_ids, geometries = read_geometries(run, name)
    geometries = repaired(geometries)
    usable = shapely.area(geometries) > 0
    if not usable.all():
        run.warn(
            f"{name}: skipped {np.count_nonzero(~usable):,} of {len(usable):,} features that have no area, or lie "
            f"outside their CRS. The first has the id {feature_ids[~usable][0]}."
        )
    elif not len(usable):
        run.warn(f"{name} is empty.")

    def labels(field: str | None) -> Array:
        if not field:
            return np.full(len(feature_ids), None)
        columns = source.read([field])
        texts, codes = encode_labels(columns.values[field])
        text_of = dict(zip(columns.feature_ids.tolist(), np.append(texts, np.array([None]))[codes]))
        return np.array([text_of[each] for each in feature_ids.tolist()], dtype=object)

    given = labels(run.value(name_parameter) or next(filter(source.has, NAME_FIELDS), None))
    names = np.array([(text or str(number)).strip() for text, number in zip(given, feature_ids)], dtype=object)
    person = labels("person")[usable] if source.has("person") else None
    return Polygons(run.frame.space, geometries[usable], names[usable], person), labels(label_field)[usable]


def read_geometries(run: Run, name: str) -> tuple[Array, Array]:
    """Each feature's id and flat shapely geometry in the space of `run.frame`; empty where it has none that fits."""
    source = run.sources[name]
    frame = run.frame_of(source.crs)
    if frame.space is not run.frame.space:
        lacking, other = ("INPUT", name) if frame.space.geographic else (name, "INPUT")
        raise WanderError(
            f"{other} has a CRS on the Earth but {lacking} has none, so they cannot be matched. Assign one."
        )
    feature_ids, shapes = [], []
    for feature in source.features(QgsFeatureRequest().setNoAttributes()):
        run.stage(0, 0)(0)
        geometry = feature.geometry()
        if QgsWkbTypes.isCurvedType(geometry.wkbType()):
            geometry = QgsGeometry(geometry.constGet().segmentize())
        feature_ids.append(feature.id())
        shapes.append(_shapely(geometry) or _shapely(geometry.makeValid()))  # Shapely cannot load an open ring.
    geometries = shapely.force_2d(np.array(shapes, dtype=object))
    geometries[shapely.is_missing(geometries)] = shapely.Polygon()
    projected = frame.space.geographic and not source.crs.isGeographic()
    if projected:
        length = shapely.length(geometries)
        long = np.isfinite(length) & (length > LONGEST_EDGE)
        geometries[long] = shapely.segmentize(geometries[long], np.maximum(length[long] / 1000, LONGEST_EDGE))
    points, owner = shapely.get_coordinates(geometries, return_index=True)
    x, y = frame.corners_to_space(*points.T)
    lost = ~(np.isfinite(x) & np.isfinite(y)) | (frame.space.geographic & ((np.abs(y) > 90) | (np.abs(x) > 360)))
    x, y = np.where(lost, 0, x), np.where(lost, 0, y)
    if projected:
        x = frame.space.unwrap(x, np.searchsorted(owner, np.arange(len(geometries) + 1)))
    geometries = shapely.set_coordinates(geometries, np.column_stack((x, y)))
    geometries[owner[lost]] = shapely.Polygon()
    return np.array(feature_ids, dtype=np.int64), geometries


def _shapely(geometry: QgsGeometry) -> shapely.Geometry | None:
    return shapely.from_wkb(geometry.asWkb().data() or None, on_invalid="ignore")

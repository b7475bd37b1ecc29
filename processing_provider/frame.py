"""Between a layer's CRS and the core's space."""

from __future__ import annotations

import struct

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDatumTransform,
    QgsGeometry,
    QgsLineString,
    QgsUnitTypes,
)

from ..wander_plugin.arrays import Floats
from ..wander_plugin.progress import checkpoint
from ..wander_plugin.tracks.space import EARTH, PLANE

WGS84 = "EPSG:4326"
BLOCK = 200_000


class Frame:
    """A CRS on the Earth maps to longitude and latitude; any other, or none, to metres on a plane."""

    def __init__(
        self, crs: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext, planar_unit_m: float = 1.0
    ) -> None:
        self.crs = crs
        on_earth = crs.isValid() and crs.type() != Qgis.CrsType.Engineering and "Undefined" not in crs.description()
        self.space = EARTH if on_earth else PLANE
        self.unit_m = planar_unit_m
        if not on_earth and crs.type() == Qgis.CrsType.Engineering and planar_unit_m == 1:
            self.unit_m = QgsUnitTypes.fromUnitToUnitFactor(crs.mapUnits(), Qgis.DistanceUnit.Meters)
        self._transform = None
        if on_earth and crs.authid() != WGS84:
            self._transform = _offline_transform(crs, QgsCoordinateReferenceSystem(WGS84), context)

    def to_space(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Infinite where a point is outside what the CRS can express."""
        if self.space is PLANE:
            return x * self.unit_m, y * self.unit_m
        longitude, latitude = self._transformed(x, y, Qgis.TransformDirection.Forward)
        if self._transform is not None:
            # A logger's 0/0 is no place in any CRS.
            zero = (x == 0) & (y == 0)
            longitude[zero] = latitude[zero] = 0
        return longitude, latitude

    def corners_to_space(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """For what was drawn, where 0/0 is a corner like any other and no logger's blank."""
        return self.to_space(x + 1e-9 * ((x == 0) & (y == 0) & (self._transform is not None)), y)

    def to_layer(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.space is PLANE:
            return x / self.unit_m, y / self.unit_m
        return self._transformed(x, y, Qgis.TransformDirection.Reverse)

    def _transformed(self, x: Floats, y: Floats, direction: Qgis.TransformDirection) -> tuple[Floats, Floats]:
        """Through one long line, so that QGIS does the work in bulk and the project's datum choices hold."""
        if self._transform is None:
            return x, y
        points = np.column_stack((x, y)).astype("<f8")
        known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        for start in range(0, len(known), BLOCK):
            checkpoint()
            rows = known[start : start + BLOCK]
            geometry = geometry_from_wkb(struct.pack("<BII", 1, 2, len(rows)) + points[rows].tobytes())
            line: QgsLineString = geometry.get()
            try:
                line.transform(self._transform, direction)
                points[rows] = np.frombuffer(line.asWkb().data(), "<f8", offset=9).reshape(-1, 2)
            except QgsCsException:
                points[rows] = np.inf
        return points[:, 0].copy(), points[:, 1].copy()


def _offline_transform(
    source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext
) -> QgsCoordinateTransform:
    """The project's choice of datum shift, or else one without a grid file.

    PROJ may fetch a grid's tiles from the network, which would tell a server roughly where the person is.
    """
    if not context.hasTransform(source, target):
        operations = QgsDatumTransform.operations(source, target)
        gridless = [each.proj for each in operations if not each.grids]
        if gridless and len(gridless) < len(operations):
            context = QgsCoordinateTransformContext()
            context.addCoordinateOperation(source, target, gridless[0])
    return QgsCoordinateTransform(source, target, context)


def geometry_from_wkb(wkb: bytes) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry

"""A benchmark's layer as the core's `Tracks`, without QGIS."""

import numpy as np
import shapely
from osgeo import ogr

from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes

ogr.UseExceptions()


def read_streams(path):
    return clean_fixes(read_fixes(path)).tracks


def read_fixes(path):
    """Points in degrees, with the fields person and time."""
    with ogr.Open(str(path)) as source:
        layer = source.GetLayer()
        names = (layer.GetGeometryColumn(), "time", "person")
        blocks = [[block[name].copy() for name in names] for block in layer.GetArrowStreamAsNumPy()]
    shapes, time, person = map(np.concatenate, zip(*blocks))
    x, y = shapely.get_coordinates(shapely.from_wkb([bytes(shape) for shape in shapes])).T
    return Fixes(x, y, time, person.astype("S"))

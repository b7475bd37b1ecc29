"""Reads the layer of homes."""

from __future__ import annotations

import numpy as np
import shapely

from ..wander_plugin.errors import WanderError
from ..wander_plugin.table import Shapes, Table
from .outputs import PERSON, Field, Kind
from .polygons import read_geometries
from .run import Run
from .tables import read_table


def read_homes(run: Run) -> Table | None:
    """A point for each feature of HOMES, with its `person` where the layer says whose it is."""
    if "HOMES" not in run.sources:
        return None
    feature_ids, geometries = read_geometries(run, "HOMES")
    if (empty := shapely.is_empty(geometries)).any():
        raise WanderError(f"HOMES: feature {feature_ids[empty][0]} has no geometry, or lies outside its CRS.")
    x, y = shapely.get_coordinates(shapely.centroid(geometries)).T
    likely = filter(run.sources["HOMES"].has, (run.value("PERSON_FIELD") or PERSON.name, PERSON.name))
    whose = run.value("HOME_PERSON_FIELD") or next(likely, None)
    columns = {"id": np.asarray(feature_ids)}
    if whose and (run.value("PERSON_FIELD") or len(x) > 1):
        columns[PERSON.name] = read_table(run, "HOMES", [Field(whose, Kind.TEXT, "")])[whose]
    return Table(columns, Shapes.points(run.frame.space.wrap(x), y))

"""Named areas, such as places and rooms, and which of them each point is in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from .arrays import Array, Floats, Ints, changes, offsets_from_counts, offsets_from_starts, ranges, reduce_groups
from .progress import Progress, silent
from .table import Shapes
from .tracks.space import Space
from .tracks.tracks import Tracks

BATCH_POINTS = 200_000
EVERYONE, NOBODY = -1, -2


@dataclass(frozen=True)
class Polygons:
    """Valid shapely polygons and multipolygons in the space's coordinates. One across 180 degrees runs past it."""

    space: Space
    geometries: Array
    names: Array  # Text. Several polygons may share a name.
    person: Array | None = None  # Whose each polygon is, as text; None means everyone's.

    def __len__(self) -> int:
        return len(self.geometries)

    @cached_property
    def centres(self) -> tuple[Floats, Floats]:
        """A point inside each polygon."""
        x, y = shapely.get_coordinates(shapely.point_on_surface(self.geometries)).T
        return x, y

    @cached_property
    def area_m2(self) -> Floats:
        return area_m2(self.space, self.geometries)

    def outlines(self) -> Shapes:
        """The outer ring of each polygon's largest part."""
        parts, owner = shapely.get_parts(self.geometries, return_index=True)
        order = np.lexsort((-shapely.area(parts), owner))
        rings = shapely.get_exterior_ring(parts[order[changes(owner[order])]])
        x, y = shapely.get_coordinates(rings).T
        return Shapes(x, y, offsets_from_counts(shapely.get_num_coordinates(rings)))

    def names_at(self, index: Ints) -> Array:
        """The names for a result of `locate`: None for -1."""
        return np.append(self.names, np.array([None]))[index]

    def locate_fixes(self, tracks: Tracks, fixes: Ints | slice = slice(None), progress: Progress = silent) -> Ints:
        """`locate` for these fixes, among the polygons that are their person's or everyone's."""
        person = tracks.person[tracks.track[fixes]]
        return self.locate(tracks.x[fixes], tracks.y[fixes], progress, person=person, people=tracks.people)

    def locate(
        self,
        x: Floats,
        y: Floats,
        progress: Progress = silent,
        *,
        person: Ints | None = None,
        people: Array | None = None,
    ) -> Ints:
        """The polygon that each point is in or on, or -1. Where several hold it, the smallest does.

        With `person`, each point's index into `people`, a polygon that is someone's holds only their points.
        """
        owner = np.full(len(self), EVERYONE)
        if self.person is not None and people is not None:
            number = {None: EVERYONE, **{name: index for index, name in enumerate(people.tolist())}}
            owner = np.array([number.get(name, NOBODY) for name in self.person.tolist()], dtype=np.int64)
        by_size = np.argsort(self.area_m2, kind="stable")
        geometries, owner = self.geometries[by_size], owner[by_size]
        shapely.prepare(geometries)
        rank = np.full(len(x), len(self))
        for chosen, personal in ((owner == EVERYONE, False), (owner >= 0, True)):
            if not chosen.any():
                continue
            index, ranks = _Index(geometries[chosen], np.maximum(owner[chosen], 0)), np.flatnonzero(chosen)
            for start in range(0, len(x), BATCH_POINTS):
                progress(start / len(x))
                rows = slice(start, start + BATCH_POINTS)
                sheet = person[rows] if personal and person is not None else np.zeros(len(x[rows]), dtype=np.int64)
                for turn in (0, -360, 360) if self.space.geographic else (0,):
                    point, polygon = index.hits(x[rows] + turn, y[rows], sheet)
                    np.minimum.at(rank, start + point, ranks[polygon])
        return np.append(by_size, -1)[rank]


@dataclass(frozen=True)
class Areas(Shapes):
    """One multipolygon for each row, holes and all. x and y are their corners."""

    geometries: Array

    @classmethod
    def of(cls, geometries: Array) -> Areas:
        x, y = shapely.get_coordinates(geometries).T
        return cls(x, y, offsets_from_counts(shapely.get_num_coordinates(geometries)), geometries)

    def wkb(self, rows: slice, x: Floats, y: Floats) -> Array:
        """These rows, with their corners moved to x and y."""
        wkb: Array = shapely.to_wkb(shapely.set_coordinates(self.geometries[rows].copy(), np.column_stack((x, y))))
        return wkb


class _Index:
    """Asks the tree once for each patch of points, which spares making a geometry of every point.

    Each person's polygons lie on a sheet of their own, so that a crowd with places at one spot stays quick.
    """

    def __init__(self, geometries: Array, sheet: Ints) -> None:
        self.geometries = geometries
        west, south, east, north = self.bounds = shapely.bounds(geometries).T
        self.extent = west.min(), south.min(), east.max(), north.max()
        span = max(east.max() - west.min(), north.max() - south.min())
        self.patch = max(float(np.median(np.maximum(east - west, north - south))), span / 2**20)
        self.lift = 2 * span
        self.tree = shapely.STRtree(shapely.box(west, south + sheet * self.lift, east, north + sheet * self.lift))

    def hits(self, x: Floats, y: Floats, sheet: Ints) -> tuple[Ints, Ints]:
        """Every pair of a point and a polygon that holds it."""
        west, south, east, north = self.extent
        point = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        column, row = (((each[point] - low) / self.patch).astype(np.int64) for each, low in ((x, west), (y, south)))
        patch = (sheet[point] << 42) + (row << 21) + column
        order = np.argsort(patch, kind="stable")
        point, offsets = point[order], offsets_from_starts(changes(patch[order]))
        sides = x[point], y[point] + sheet[point] * self.lift
        boxes = shapely.box(
            *(reduce_groups(pick, each, offsets) for pick in (np.minimum, np.maximum) for each in sides)
        )
        box, polygon = self.tree.query(boxes)
        counts = np.diff(offsets)[box]
        point, polygon = point[ranges(offsets[box], counts)], np.repeat(polygon, counts)
        x, y = x[point], y[point]
        west, south, east, north = self.bounds[:, polygon]
        near = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        inside = near[shapely.intersects_xy(self.geometries[polygon[near]], x[near], y[near])]
        return point[inside], polygon[inside]


def area_m2(space: Space, geometries: Array) -> Floats:
    """Ground area, at the scale of each geometry's middle latitude. An empty one has none."""
    across, up = space.metres_per_unit(np.nan_to_num(shapely.bounds(geometries)[:, 1::2].mean(axis=1)))
    areas: Floats = shapely.area(geometries) * across * up
    return areas


def repaired(geometries: Array) -> Array:
    """Valid polygons for what was drawn: a twisted ring keeps both lobes, and overlapping parts are joined."""
    geometries = geometries.copy()
    for index in np.flatnonzero(~shapely.is_valid(geometries) | (shapely.get_type_id(geometries) == 7)):
        pieces = shapely.get_parts(shapely.make_valid(shapely.get_parts(geometries[index])))
        geometries[index] = shapely.union_all(pieces[shapely.get_dimensions(pieces) == 2])
    return geometries

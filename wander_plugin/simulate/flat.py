"""A made-up furnished flat, and the ways through it. Positions are complex numbers, in metres."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import shapely
from numpy.random import Generator

from ..arrays import Array

CLEARANCE_M = 0.4  # From a walker's middle to a wall,
FURNITURE_CLEARANCE_M = 0.3  # and to a piece of furniture.
DOOR_M = 0.9


def _xy(points: Array) -> Array:
    return np.stack((points.real, points.imag), axis=-1)


def _box(corner: complex, opposite: complex) -> shapely.Polygon:
    return shapely.envelope(shapely.linestrings(_xy(np.array([corner, opposite]))))


class Flat:
    """A hall with the kitchen and living room on one side, joined by a door, and three rooms on the other."""

    def __init__(self, rng: Generator) -> None:
        self._random = rng
        kitchen_m, living_m, hall_m = rng.uniform((3.0, 5.2, 1.2), (4.0, 7.0, 1.8))
        width, north, south = kitchen_m + living_m, hall_m + rng.uniform(4.4, 5.4), -rng.uniform(3.2, 4.2)
        self.rooms = {
            "hall": _box(0, complex(width, hall_m)),
            "kitchen": _box(1j * hall_m, complex(kitchen_m, north)),
            "living room": _box(complex(kitchen_m, hall_m), complex(width, north)),
        }
        table = complex(kitchen_m + rng.uniform(2.1, 2.5), (hall_m + north) / 2 + rng.uniform(-0.2, 0.2))
        half = complex(*rng.uniform((0.5, 0.4), (0.8, 0.55)))
        self._furniture = [
            _box(table - half, table + half),
            _box(1j * (hall_m + 1), complex(0.6, north)),
            _box(complex(width - 0.3, north - 2.6), complex(width, north - 0.4)),
        ]
        self.spots = {
            "entrance": complex(0.5, hall_m / 2),
            "fridge": complex(1.0, hall_m + 1.2),
            "stove": complex(1.0, north - rng.uniform(0.6, 1.2)),
            "sink": complex(kitchen_m - 0.9, north - 0.7),
            "table": table + 1j * (half.imag + 0.35),
            "sofa": complex(width - 0.65, north - rng.uniform(1, 2)),
        }
        doors = [
            complex(rng.uniform(1.3, kitchen_m - 0.7), hall_m),
            complex(kitchen_m, north - rng.uniform(1.4, 2.2)),
            complex(kitchen_m + rng.uniform(0.8, living_m - 1), hall_m),
        ]
        around = half + (1 + 1j) * rng.uniform(0.5, 0.7)
        self.circuits = [
            table + np.array([around, -around.conjugate(), -around, around.conjugate()]),
            np.array([doors[0], doors[1], doors[2], (doors[0] + doors[2]) / 2 - 0.5j * hall_m]),
        ]
        self.doors = [*doors, *self._add_south_rooms(width, south)]

    def _add_south_rooms(self, width: float, south: float) -> list[complex]:
        rng, west, doors = self._random, 0.0, []
        bathroom_m = rng.uniform(1.9, 2.4)
        bedroom_m = (width - bathroom_m) * rng.uniform(0.54, 0.6)
        widths = {"bathroom": bathroom_m, "bedroom": bedroom_m, "study": width - bathroom_m - bedroom_m}
        for name in rng.permutation(list(widths)).tolist():
            east = west + widths[name]
            self.rooms[name] = _box(west, complex(east, south))
            doors.append(complex(rng.uniform(west + 0.7, east - 0.7)))
            by_wall, in_corner = {"bathroom": ("basin", "toilet"), "bedroom": ("wardrobe", "bed")}.get(
                name, ("shelf", "desk")
            )
            self.spots[by_wall] = complex(east - 0.65, rng.uniform(-1.6, -1.1))
            self.spots[in_corner] = complex(west + rng.uniform(0.45, 0.7), south + rng.uniform(0.6, 1))
            self._furniture.append(_box(complex(east - 0.3, -0.9), complex(east, -2)))
            west = east
        return doors

    @cached_property
    def _free(self) -> shapely.Geometry:
        """Where a walker's middle can be."""
        walls = shapely.union_all(shapely.boundary(list(self.rooms.values())))
        openings = shapely.buffer(shapely.points(_xy(np.array(self.doors))), DOOR_M / 2, cap_style="square")
        walls = walls.difference(shapely.union_all(openings)).buffer(CLEARANCE_M, quad_segs=2)
        furniture = shapely.union_all(self._furniture).buffer(FURNITURE_CLEARANCE_M, quad_segs=1)
        return shapely.union_all(list(self.rooms.values())).difference(walls).difference(furniture)

    @cached_property
    def _graph(self) -> tuple[Array, Array, Array]:
        """The corners of the free floor, and the length and next corner of the shortest way between each two."""
        corners = np.unique(shapely.get_coordinates(self._free) @ (1, 1j))
        metres = self._sight_m(corners[:, None], corners[None, :])
        following = np.tile(np.arange(len(corners)), (len(corners), 1))
        for via in range(len(corners)):
            around = metres[:, [via]] + metres[[via]]
            following = np.where(around < metres - 1e-9, following[:, [via]], following)
            metres = np.minimum(metres, around)
        return corners, metres, following

    @cached_property
    def _visible(self) -> shapely.Geometry:
        shapely.prepare(visible := self._free.buffer(0.01, join_style="mitre"))
        return visible

    def _sight_m(self, these: Array, those: Array) -> Array:
        """Infinite where something is in the way."""
        lines = shapely.linestrings(_xy(np.stack(np.broadcast_arrays(these, those), axis=-1)))
        return np.where(shapely.covers(self._visible, lines) | (these == those), np.abs(these - those), np.inf)

    def way(self, *points: complex) -> Array:
        """The shortest way through these points in turn."""
        corners, metres, following = self._graph
        path = [points[0]]
        for start, end in zip(points, points[1:]):
            if np.isinf(self._sight_m(np.array([start]), np.array([end]))[0]):
                out, back = (self._sight_m(np.array([each]), corners) for each in (start, end))
                here, last = divmod(int(np.argmin(out[:, None] + metres + back)), len(corners))
                path.append(corners[here])
                while here != last:
                    path.append(corners[here := following[here, last]])
            path.append(end)
        return np.array(path)

    def somewhere(self, room: str | None = None) -> complex:
        """A free point in this room, or in any."""
        area = self.rooms[room or str(self._random.choice(list(self.rooms)))]
        while True:
            x, y = self._random.uniform(area.bounds[:2], area.bounds[2:])
            if shapely.contains_xy(self._free, x, y):
                return complex(x, y)

    def near(self, point: complex, spread_m: float) -> complex:
        """Nobody walks quite the same way twice."""
        moved = point + complex(*self._random.normal(0, spread_m, 2))
        return moved if np.isfinite(self._sight_m(np.array([point]), np.array([moved]))[0]) else point

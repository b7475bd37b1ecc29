"""Weighted points in groups, such as the stays of each day: their places, centre, spread and hull."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, changes, ratio
from ..tracks.space import METRES_PER_DEGREE, Space

EARTH_RADIUS_M = float(np.degrees(METRES_PER_DEGREE))
MAX_ROUNDS = 300


@dataclass(frozen=True)
class Spots:
    space: Space
    groups: int
    group: Ints
    x: Floats
    y: Floats
    weight: Floats

    def only(self, wanted: Bools) -> Spots:
        return Spots(self.space, self.groups, self.group[wanted], self.x[wanted], self.y[wanted], self.weight[wanted])

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.group, values, self.groups).astype(float)

    def means(self, values: Floats) -> Floats:
        return ratio(self.sums(values * self.weight), self.sums(self.weight))

    def places(self, radius_m: float) -> Ints:
        """The leader of each spot: the heaviest of its group takes all within the radius, then the next, and so on.

        What is left after `MAX_ROUNDS` is light, and each is a place of its own.
        """
        leader = np.arange(len(self.group))
        left = np.lexsort((-self.weight, self.group))
        for _ in range(MAX_ROUNDS):
            if not len(left):
                break
            heads = changes(self.group[left])
            head = left[heads][np.cumsum(heads) - 1]
            near = self.space.distance_m(self.x[left], self.y[left], self.x[head], self.y[head]) <= radius_m
            leader[left[near]] = head[near]
            left = left[~near]
        return leader

    def centres(self) -> tuple[Floats, Floats]:
        """NaN for a group without weight."""
        if not self.space.geographic:
            return self.means(self.x), self.means(self.y)
        east, north = np.radians(self.x), np.radians(self.y)
        a, b, c = map(self.means, (np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)))
        return np.degrees(np.arctan2(b, a)), np.degrees(np.arctan2(c, np.hypot(a, b)))

    def spread(self) -> tuple[Floats, Floats]:
        """Each group's radius of gyration in metres, and the area of its convex hull in square metres."""
        import shapely

        x, y = (centre[self.group] for centre in self.centres())
        gyration_m = np.sqrt(self.means(self.space.distance_m(self.x, self.y, x, y) ** 2))
        flat = _equal_area(self.x, self.y, x, y) if self.space.geographic else (self.x - x, self.y - y)
        # Lines are far quicker to make than sets of points. The centre, twice, gives each the two that it needs.
        group = np.concatenate((self.group, np.repeat(np.arange(self.groups), 2)))
        points = np.vstack((np.column_stack(flat), np.zeros((2 * self.groups, 2))))
        order = np.argsort(group, kind="stable")
        hulls = shapely.convex_hull(shapely.linestrings(points[order], indices=group[order]))
        return gyration_m, shapely.area(hulls)


def _equal_area(x: Floats, y: Floats, x0: Floats, y0: Floats) -> tuple[Floats, Floats]:
    """Lambert's azimuthal projection, each point about its own centre."""
    east, north, middle = np.radians(x - x0), np.radians(y), np.radians(y0)
    towards = np.cos(north) * np.cos(east)
    closeness = np.maximum(1 + np.sin(middle) * np.sin(north) + np.cos(middle) * towards, 1e-12)
    scale = EARTH_RADIUS_M * np.sqrt(2 / closeness)
    return scale * np.cos(north) * np.sin(east), scale * (np.cos(middle) * np.sin(north) - np.sin(middle) * towards)

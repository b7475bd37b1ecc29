"""Bounding boxes of trips."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, reduce_groups
from ..errors import WanderError
from .space import Space
from .tracks import Tracks


class Boxes(NamedTuple):
    """West is never above east: a box across 180 degrees runs past it."""

    west: Floats
    south: Floats
    east: Floats
    north: Floats

    def take(self, index: Ints | slice) -> Boxes:
        return Boxes(*(side[index] for side in self))

    def widened(self, space: Space, share: float, least_m: float) -> Boxes:
        """Grown on each side by a share of the size, and by `least_m` at least: a straight trip has no width."""
        across, up = space.metres_per_unit((self.south + self.north) / 2)
        wider = np.maximum(share * (self.east - self.west), least_m / across)
        higher = np.maximum(share * (self.north - self.south), least_m / up)
        if space.geographic:
            wider = np.minimum(wider, 180)
        return Boxes(self.west - wider, self.south - higher, self.east + wider, self.north + higher)


def bounding_boxes(tracks: Tracks, offsets: Ints | None = None) -> Boxes:
    """The box of each track, or of each group of fixes that `offsets` cuts."""
    offsets = tracks.offsets if offsets is None else offsets
    corners = ((pick, values) for pick in (np.minimum, np.maximum) for values in (tracks.unwrapped_x, tracks.y))
    return Boxes(*(reduce_groups(pick, values, offsets) for pick, values in corners))


def rectangle_outline(west: float, south: float, east: float, north: float) -> tuple[Floats, Floats]:
    """Many points around a rectangle, whose sides may bend in another CRS. None is exactly 0/0, which means no fix."""
    along = np.linspace(0, 4, 257)
    x = np.interp(along, range(5), (west, east, east, west, west))
    y = np.interp(along, range(5), (south, south, north, north, south))
    return np.where((x == 0) & (y == 0), 1e-12, x), y


def box_around(space: Space, x: Floats, y: Floats) -> Boxes:
    """The box of a closed outline. One that goes around a pole reaches up to it."""
    if not (np.isfinite(x).all() and np.isfinite(y).all()) or (space.geographic and np.abs(y).max() > 90):
        raise WanderError("EXTENT lies outside what its CRS can express. Check the CRS.")
    x = space.unwrap(x, np.array([0, len(x)]))
    if space.geographic and abs(x[-1] - x[0]) > 180:
        y = np.append(y, np.copysign(90, y.mean()))
    return Boxes(*(np.array([side]) for side in (x.min(), y.min(), x.max(), y.max())))

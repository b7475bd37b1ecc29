"""The one definition of distance: great circles on the Earth, straight lines on a plane."""

from __future__ import annotations

import numpy as np
from haversine import Unit, haversine_vector

from ..arrays import Floats, Ints, owners
from ..progress import checkpoint

METRES_PER_DEGREE = 111_195.08  # On the sphere that haversine uses.
BLOCK = 16_384  # Rows whose intermediate arrays stay in the processor's cache.


class Space:
    """A plane, with x and y in metres."""

    geographic = False

    def distance_m(self, x0: Floats, y0: Floats, x1: Floats, y1: Floats) -> Floats:
        return np.hypot(x1 - x0, y1 - y0)

    def metres_per_unit(self, y: Floats) -> tuple[Floats | float, float]:
        """The length of one unit of x and of y, at this y."""
        return 1.0, 1.0

    def wrap(self, x: Floats) -> Floats:
        """An x, or a difference of two, in its usual range."""
        return x

    def unwrap(self, x: Floats, offsets: Ints) -> Floats:
        """x without jumps inside each group, so that it can be averaged and drawn."""
        return x

    def offset_m(self, x0: Floats, y0: Floats, x1: Floats, y1: Floats) -> tuple[Floats, Floats]:
        """Metres east and north from the first points to the second, which are nearby."""
        across, up = self.metres_per_unit((y0 + y1) / 2)
        return self.wrap(x1 - x0) * across, (y1 - y0) * up

    def flat_m(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Metres on a map that is true to scale and angle around every point, with a seam at each degree of y."""
        across, up = self.metres_per_unit(np.floor(y) + 0.5)
        return self.wrap(x) * across, y * up

    def moved(self, x: Floats, y: Floats, east_m: Floats | float, north_m: Floats | float) -> tuple[Floats, Floats]:
        """The points a short way east and north of these."""
        across, up = self.metres_per_unit(y)
        return self.wrap(x + east_m / across), y + north_m / up


class Earth(Space):
    """x is longitude and y is latitude, in degrees on WGS 84."""

    geographic = True

    def distance_m(self, x0: Floats, y0: Floats, x1: Floats, y1: Floats) -> Floats:
        metres = np.empty(len(x0))
        for start in range(0, len(x0), BLOCK):
            checkpoint()
            rows = slice(start, start + BLOCK)
            here, there = np.array((y0[rows], x0[rows])).T, np.array((y1[rows], x1[rows])).T
            metres[rows] = haversine_vector(here, there, Unit.METERS, check=False)
        return metres

    def metres_per_unit(self, y: Floats) -> tuple[Floats | float, float]:
        return METRES_PER_DEGREE * np.maximum(np.cos(np.radians(y)), 1e-9), METRES_PER_DEGREE

    def wrap(self, x: Floats) -> Floats:
        outside = (x < -180) | (x >= 180)
        return np.where(outside, (x + 180) % 360 - 180, x) if outside.any() else x

    def unwrap(self, x: Floats, offsets: Ints) -> Floats:
        if not len(x) or x.max() - x.min() < 180:
            return x
        turns = np.concatenate(([0], np.cumsum(np.rint(np.diff(x) / 360))))
        unwrapped: Floats = x - 360 * (turns - turns[offsets[owners(offsets)]])
        return unwrapped


PLANE = Space()
EARTH = Earth()
